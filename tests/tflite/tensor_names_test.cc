#include "tflite/tensor_names.h"

#include <gtest/gtest.h>

#include "tests/testing/graphs.h"

namespace flatlite::testing {
namespace {

TEST(TensorNames, GoToPortsFirstAndThenToEachLayersLastNode) {
  const Model model = ModelOf("x = input f32[2]\nreturn neg(abs(cos(sin(exp(x)))))");
  Function& function = *model.functions()[0];
  Values results;
  Node* node = function.first_node();
  for (const char* layer : {"", "x", "dense", "dense", "dense"}) {
    function.SetOrigin(*node, std::make_shared<const Origin>(Origin{layer}));
    function.SetName(results.emplace_back(node->output()), "");
    node = node->next();
  }
  TensorNames names(model, {function.name()});
  std::string given = *names.Of(function, *function.inputs()[0]);
  for (const Value* result : results) given += ' ' + *names.Of(function, *result);
  EXPECT_EQ(given, "x ;1 x;1 dense;1 dense output_0");
  EXPECT_EQ(names.Claim("c1"), "c1");
  EXPECT_EQ(names.Claim(""), "c2");
  EXPECT_EQ(names.Claim("dense"), "dense;2");
}

}  // namespace
}  // namespace flatlite::testing
