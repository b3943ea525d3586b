#include <gtest/gtest.h>

#include "targets/litert/workarounds.h"
#include "tests/passes/expect_rewrite.h"

namespace flatlite::testing {
namespace {

// clang-format off
TEST(SharedBuffers, AreSeparatedOnlyWhereLiteRtWouldOverwriteOne) {
  const std::string m = "x = input f32[n,6]; m = add(tanh(x), x); ";
  ExpectOperators(litert::SeparateSharedBuffers, {
    {"a sum that is read again", m + "return exp(mul(reshape(m, [-1]), 2.0)), exp(m)", "tanh add reshape slice mul exp exp"},
    {"a reshape that is", "x = input f32[n,6]; m = reshape(tanh(x), [-1,3]); return exp(softmax(expand_dims(m, 0))), exp(m)",
     "tanh reshape expand_dims slice softmax exp exp"},
    {"five axes", m + "return exp(mul(reshape(m, [-1,1,2,3,1]), 2.0)), exp(m)",
     "tanh add reshape reshape slice shape reshape mul exp exp"},
    {"no second reader", m + "return exp(mul(reshape(m, [-1]), 2.0)), shape(m)", kUnchanged},
    {"no reshape", m + "return exp(mul(m, 2.0)), exp(m)", kUnchanged},
    {"a writer whose result is returned", m + "return mul(reshape(m, [-1]), 2.0), exp(m)", kUnchanged},
    {"a shared value that is returned", m + "return exp(mul(reshape(m, [-1]), 2.0)), m", kUnchanged},
    {"the first in its buffer", "x = input f32[n,6]; m = tanh(x); return exp(mul(reshape(m, [-1]), 2.0)), exp(m)", kUnchanged},
  });
}
// clang-format on

}  // namespace

}  // namespace flatlite::testing
