#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/status.h"

namespace flatlite {

// Reads words and punctuation from the text form. The first failure is kept and skips to the end of
// the text, so that every parsing loop stops.
class TextScanner {
 public:
  explicit TextScanner(std::string_view text) : rest_(text) {}

  const absl::Status& status() const { return status_; }
  bool ok() const { return status_.ok(); }
  // Adds the line number.
  void Fail(const absl::Status& status);

  // Skips empty lines. False at the end of the text.
  bool NextLine();
  bool AtLineEnd() { return Peek() == '\n'; }

  // The next character that is no space or comment; a line break at the end of the text.
  char Peek();
  bool Take(std::string_view punctuation);
  void Expect(std::string_view punctuation);

  // Letters, digits and "_.+-", or anything in double quotes.
  std::string Word();
  std::string_view PeekWord();
  double Number();
  int64_t Integer();

 private:
  std::string_view rest_;
  int line_ = 1;
  absl::Status status_;
};

}  // namespace flatlite
