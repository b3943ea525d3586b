#include "converter/refusal.h"

#include <algorithm>

#include "support/status.h"

namespace flatlite {
namespace {

constexpr size_t kDetailedListBytes = 850;
constexpr size_t kShortListBytes = 200;

std::string PaddedTo(std::string text, size_t width) {
  text.resize(std::max(text.size(), width), ' ');
  return text;
}

// As many as fit, and how many do not.
std::string ShortList(const std::vector<std::string>& names) {
  std::string text;
  for (size_t i = 0; i < names.size(); ++i) {
    const std::string name = Printable(names[i]);
    if (i > 0 && text.size() + name.size() > kShortListBytes) {
      return Cat(text, " and ", names.size() - i, " more");
    }
    text += Cat(i > 0 ? ", " : "", name);
  }
  return text;
}

}  // namespace

absl::Status RefusalError(const ImportRefusal& refusal) {
  const auto count = static_cast<int64_t>(refusal.operations.size());
  std::string message =
      Cat(Counted(count, "operation"), count == 1 ? " has" : " have", " no .tflite equivalent");

  size_t name_width = 0;
  for (const RefusedOperation& operation : refusal.operations) {
    name_width = std::max(name_width, std::min<size_t>(operation.operation.size(), 30));
  }
  std::vector<std::string> others;
  for (const RefusedOperation& operation : refusal.operations) {
    const std::string line = Cat(
        "\n  ", PaddedTo(Printable(operation.operation), name_width), "   ",
        Counted(operation.node_count, "node"), operation.node_count == 1 ? ", at " : ", first at ",
        Printable(operation.first_layer), operation.advice.empty() ? "" : "   ", operation.advice);
    if (others.empty() && message.size() + line.size() <= kDetailedListBytes) {
      message += line;
    } else {
      others.push_back(operation.operation);
    }
  }
  if (!others.empty()) message += Cat("\n  also ", ShortList(others));

  if (!refusal.convertible_signatures.empty()) {
    message += Cat("\nThese signatures do convert, if chosen with --signature: ",
                   ShortList(refusal.convertible_signatures));
  }
  return Unsupported(message,
                     "\nTo leave out a part of the model, cut it off with --cut-input NAME=TENSOR "
                     "or --cut-output NAME=TENSOR.");
}

}  // namespace flatlite
