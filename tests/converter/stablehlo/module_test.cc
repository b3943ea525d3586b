#include "converter/stablehlo/bytecode/module.h"

#include <gtest/gtest.h>

#include "converter/stablehlo/handlers.h"
#include "converter/stablehlo/import.h"
#include "converter/tensorflow/inliner/inliner.h"
#include "support/mapped_file.h"
#include "tests/testing/graphs.h"

namespace flatlite::stablehlo {
namespace {

using testing::ExpectError;
using testing::Must;

// It takes one 4 by 4 matrix, and negates it or gives its logistic function.
std::string RecordedModule() {
  const auto model = Must(SavedModel::Open(testing::TestData("stablehlo")));
  const SourceGraph source = Must(InlineSignatures(*model, {.signatures = {"if_and_tuple"}}));
  for (const SourceNode& node : source.functions[source.signatures[0].function].nodes) {
    if (node.op == "XlaCallModule") return node.attributes->at("module").strings.at(0);
  }
  return "";
}

absl::Status StatusOfImport(const std::string& bytecode, const Shape& shape = {4, 4}) {
  Model model;
  Function& function = model.AddFunction("main");
  const ModuleCall call{.bytecode = bytecode,
                        .arguments = {{function.AddInput("x", {DType::kF32, shape})}},
                        .origin = std::make_shared<Origin>()};
  return ImportModule(call, function).status();
}

std::string Renamed(std::string_view name, std::string_view other) {
  std::string bytecode = RecordedModule();
  return bytecode.replace(bytecode.find(name), name.size(), other);
}

TEST(StablehloModule, RefusesWhatItDoesNotKnowByName) {
  constexpr auto kUnsupported = absl::StatusCode::kUnimplemented;
  Must(StatusOfImport(RecordedModule()));
  ExpectError(StatusOfImport(Renamed("negate_v1", "negate_v9")), kUnsupported, "negate_v9");
  ExpectError(StatusOfImport(Renamed("negate_v1", "wobble_v1")), kUnsupported, "wobble");
  ExpectError(StatusOfImport(Renamed("func_v1", "func_v7")), kUnsupported, "func_v7");
  std::string later = RecordedModule();
  later[4] = 2 * 20 + 1;
  ExpectError(StatusOfImport(later), kUnsupported, "version 20");
}

TEST(StablehloModule, TakesOnlyTheShapeThatItDeclares) {
  EXPECT_FALSE(StatusOfImport(RecordedModule(), {4, 5}).ok());
}

TEST(StablehloModule, ThatIsCutShortIsDamaged) {
  const std::string bytecode = RecordedModule();
  for (size_t size = 0; size < bytecode.size(); ++size) {
    EXPECT_FALSE(StatusOfImport(bytecode.substr(0, size)).ok()) << size;
  }
}

TEST(StablehloModule, HasItsOperationsDocumented) {
  const auto page = Must(MappedFile::Open(testing::TestData("../docs/stablehlo.md")));
  for (const std::string_view name : NamesOfHandlers()) {
    EXPECT_NE(page->text().find(Cat('`', name, '`')), std::string_view::npos) << name;
  }
}

}  // namespace
}  // namespace flatlite::stablehlo
