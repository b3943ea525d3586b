#include "graph/text_scanner.h"

#include <algorithm>
#include <cctype>

#include "support/parse_number.h"
#include "support/status.h"

namespace flatlite {

void TextScanner::Fail(const absl::Status& status) {
  if (status.ok() || !ok()) return;
  status_ = InContext(status, Cat("line ", line_));
  rest_ = {};
}

char TextScanner::Peek() {
  rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r"), rest_.size()));
  if (rest_.starts_with('#')) rest_.remove_prefix(std::min(rest_.find('\n'), rest_.size()));
  return rest_.empty() || rest_[0] == ';' ? '\n' : rest_[0];
}

bool TextScanner::NextLine() {
  for (bool ends_line = false; (ends_line = Take("\n")) || Take(";");) line_ += ends_line ? 1 : 0;
  return !rest_.empty();
}

bool TextScanner::Take(std::string_view punctuation) {
  Peek();
  if (!rest_.starts_with(punctuation)) return false;
  rest_.remove_prefix(punctuation.size());
  return true;
}

void TextScanner::Expect(std::string_view punctuation) {
  if (!Take(punctuation)) Fail(Damaged("expected ", Quoted(punctuation)));
}

std::string_view TextScanner::PeekWord() {
  Peek();
  size_t end = 0;
  while (end < rest_.size() && !rest_.substr(end).starts_with("->") &&
         (std::isalnum(static_cast<unsigned char>(rest_[end])) != 0 ||
          std::string_view("_.+-").find(rest_[end]) != std::string_view::npos)) {
    ++end;
  }
  return rest_.substr(0, end);
}

std::string TextScanner::Word() {
  const bool quoted = Take("\"");
  std::string word(quoted ? rest_.substr(0, rest_.find('"')) : PeekWord());
  rest_.remove_prefix(word.size());
  if (quoted) {
    Expect("\"");
  } else if (word.empty()) {
    Fail(Damaged("expected a word"));
  }
  return word;
}

double TextScanner::Number() {
  const std::string word = Word();
  double number = word == "true" ? 1 : 0;
  if (word != "true" && word != "false" && !ParseNumber(word, number)) {
    Fail(Damaged(Quoted(word), " is no number"));
  }
  return number;
}

int64_t TextScanner::Integer() {
  const std::string word = Word();
  int64_t number = 0;
  if (!ParseNumber(word, number)) Fail(Damaged(Quoted(word), " is no integer"));
  return number;
}

}  // namespace flatlite
