#include "samples/class_names.h"

#include <utf8/checked.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "samples/attached_files.h"
#include "support/status.h"
#include "tflite/description.h"

namespace flatlite {
namespace {

constexpr size_t kMostClassNames = 1 << 22;

absl::StatusOr<std::vector<std::string>> LinesOfLabels(std::string_view text) {
  if (utf8::starts_with_bom(text.begin(), text.end())) text.remove_prefix(3);
  std::string plain =
      absl::StrReplaceAll({text.data(), text.size()}, {{"\r\n", "\n"}, {"\r", "\n"}});
  absl::StripTrailingAsciiWhitespace(&plain);
  if (std::cmp_greater(std::ranges::count(plain, '\n'), kMostClassNames)) {
    return Unsupported("it is past the limit of ", kMostClassNames, " lines");
  }
  std::vector<std::string> lines;
  if (!plain.empty()) lines = absl::StrSplit(plain, '\n');
  for (std::string& line : lines) absl::StripAsciiWhitespace(&line);
  return lines;
}

}  // namespace

absl::StatusOr<std::vector<std::string>> ParseClassNames(std::string_view text) {
  FL_REQUIRE(utf8::is_valid(text.begin(), text.end()) && text.find('\0') == std::string_view::npos,
             "it is not text in UTF-8. Save it as that");
  FL_ASSIGN_OR_RETURN(std::vector<std::string> names, LinesOfLabels(text));
  FL_REQUIRE(!names.empty(), "it is empty");
  const auto gap = std::ranges::find(names, "");
  FL_REQUIRE(gap == names.end(), "line ", gap - names.begin() + 1,
             " is empty. Remove it, or name that class too");
  return names;
}

absl::StatusOr<std::vector<std::vector<std::string>>> AttachedClassNames(
    const Model& model, const Signature& signature, std::span<const std::byte> file) {
  constexpr int kMostLabelledOutputs = 64;
  std::vector<std::vector<std::string>> names(signature.outputs.size());
  const std::optional<ModelDescription> description = DescriptionOf(model);
  if (!description || !Describes(*description, model, signature) ||
      description->outputs.size() != names.size())
    return names;
  int labelled = 0;
  for (size_t i = 0; i < names.size(); ++i) {
    const std::string& wanted = description->outputs[i].labels_file;
    if (wanted.empty()) continue;
    if (++labelled > kMostLabelledOutputs)
      return Unsupported("more than ", kMostLabelledOutputs, " outputs have labels");
    FL_ASSIGN_OR_RETURN(const AttachedFiles files, ReadAttachedFiles(file, &wanted));
    FL_REQUIRE(!files.empty(), "the metadata names the file ", Quoted(wanted),
               ", which is not attached");
    FL_ASSIGN_OR_RETURN(names[i], LinesOfLabels(files.begin()->second));
  }
  return names;
}

}  // namespace flatlite
