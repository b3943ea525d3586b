#include "tests/runtime/reference/kernel_cases.h"

#include <gtest/gtest.h>

#include <vector>

#include "graph/text_form.h"
#include "tests/testing/graphs.h"

namespace flatlite::testing {
namespace {

absl::StatusOr<std::vector<Tensor>> EvaluateText(std::string_view results) {
  FL_ASSIGN_OR_RETURN(const Model model, Parse(Cat("return ", results)));
  return TryRun(model, {});
}

}  // namespace

void ExpectKernelResults(std::initializer_list<KernelCase> cases) {
  for (const KernelCase& each : cases) {
    SCOPED_TRACE(each.call);
    const absl::StatusOr<std::vector<Tensor>> actual = EvaluateText(each.call);
    EXPECT_TRUE(actual.ok()) << actual.status();
    if (!actual.ok()) continue;
    const std::vector<Tensor> expected = Must(EvaluateText(each.expected));
    ASSERT_EQ(actual->size(), expected.size());
    for (size_t i = 0; i < expected.size(); ++i) {
      ExpectClose((*actual)[i].WithQuantization(nullptr), expected[i], 1e-6);
    }
  }
}

void ExpectKernelErrors(absl::StatusCode code, std::initializer_list<KernelCase> cases) {
  for (const KernelCase& each : cases) {
    SCOPED_TRACE(each.call);
    // Parsing must succeed, so that the error is the kernel's.
    const Model model = Must(Parse(Cat("return ", each.call)));
    ExpectError(TryRun(model, {}).status(), code, each.expected);
  }
}

}  // namespace flatlite::testing
