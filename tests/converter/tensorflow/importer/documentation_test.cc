// Writes docs/operators.md from the tables, and checks that the page is current.
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <set>
#include <sstream>

#include "converter/tensorflow/importer/operation.h"
#include "tests/testing/graphs.h"
#include "tflite/builtins.h"

namespace flatlite::importer {
namespace {

constexpr std::string_view kIntroduction = R"(# Operators

<!-- Generated: run build/tests/converter_test with FLATLITE_UPDATE_DOCS=1. -->

The TensorFlow operations that flatlite converts. Each becomes a `.tflite` builtin or a composition of
builtins, never a Flex or custom operator. `flatlite inspect MODEL` says whether a model converts.

- Calls are inlined and variables are read from the checkpoint. Operations that only pass a value on,
  check it or print it (`Identity`, `StopGradient`, `CheckNumerics`, `Assert`) are dropped.
- float16, bfloat16 and [float64](#float64) are computed as float32. Inputs and outputs keep their types.
- Complex numbers are computed as their real and imaginary parts, by the operations marked ℂ.
- Where a note asks for known sizes, `--input-shape` or `--batch-size` can supply them.
- An operation that no output depends on, or that lies in a branch that is never taken, is not refused.
  To leave out an operation that is refused, use `--cut-input` or `--cut-output`.

## float64

LiteRT has no float64 arithmetic. Where the lost digits would be more than rounding, flatlite is exact or
refuses.

| What | Result |
|---|---|
| Arithmetic on constants, such as a table of sines | Done in float64 while converting, for up to 2²³ elements in a model |
| A float64 input, or a slice, maximum or minimum of one, that is compared, cast to integers, returned or given to `ArgMax` | Exact |
| The difference of two such values, or of one and a constant, as in `t - 1.7e9` | Subtracted with all digits, and then rounded to float32 |
| A floor, ceiling, rounding, comparison or integer cast of a quotient of integers, as in `size / 2` | Exact |
| Any other floor, ceiling, rounding, comparison or integer cast, and any remainder. Any other `ArgMax` or `TopK`, unless its input comes from a layer's weighted sums | Refused. Compute it in integers, or cast to float32 first |
| Other arithmetic | Done in float32, with a warning |
)";

std::string WrappedList(const std::vector<std::string>& items) {
  constexpr size_t kColumns = 100;
  std::string text;
  size_t line_start = 0;
  for (const std::string& item : items) {
    const bool fits = text.size() - line_start + item.size() + 3 <= kColumns;
    if (!text.empty()) text += fits ? ", " : ",\n";
    if (!fits) line_start = text.size();
    text += item;
  }
  return text + "\n";
}

std::string SectionOf(const Family& family) {
  std::vector<std::string> names;
  std::vector<std::pair<std::string_view, std::vector<std::string>>> notes;
  for (const Operation& operation : family.operations) {
    const bool inliners_own =
        operation.name.starts_with('_') && !operation.name.starts_with("_Fused");
    if (inliners_own) continue;
    const std::string name = Cat('`', operation.name, '`');
    names.push_back(FindComplexForm(operation.name) != nullptr ? name + " ℂ" : name);
    if (operation.note.empty()) continue;
    const auto same = std::find_if(notes.begin(), notes.end(),
                                   [&](const auto& note) { return note.first == operation.note; });
    if (same == notes.end()) {
      notes.push_back({operation.note, {name}});
    } else {
      same->second.push_back(name);
    }
  }
  std::string text = Cat("\n## ", family.title, "\n\n", WrappedList(names));
  if (!notes.empty()) text += "\n| Operations | Note |\n|---|---|\n";
  for (const auto& [note, noted] : notes) text += Cat("| ", Join(noted), " | ", note, " |\n");
  return text;
}

std::string OperatorsPage() {
  std::string page(kIntroduction);
  for (const Family& family : Families()) page += SectionOf(family);
  std::set<std::string> builtins;
  for (const Builtin& builtin : AllBuiltins()) {
    builtins.insert(Cat('`', schema::EnumNameBuiltinOperator(builtin.code), '`'));
  }
  return Cat(page, "\n## Builtins\n\nThe `.tflite` operators that flatlite reads and runs:\n\n",
             WrappedList({builtins.begin(), builtins.end()}));
}

TEST(OperationTable, HasEachNameOnce) {
  for (const Family& family : Families()) {
    for (const Operation& operation : family.operations) {
      EXPECT_EQ(FindOperation(operation.name), &operation) << operation.name;
    }
  }
}

TEST(OperationTable, IsDocumented) {
  const std::string path = testing::TestData("../docs/operators.md");
  if (std::getenv("FLATLITE_UPDATE_DOCS") != nullptr) std::ofstream(path) << OperatorsPage();
  std::stringstream page;
  page << std::ifstream(path).rdbuf();
  EXPECT_EQ(page.str(), OperatorsPage()) << "Run this test with FLATLITE_UPDATE_DOCS=1.";
}

}  // namespace
}  // namespace flatlite::importer
