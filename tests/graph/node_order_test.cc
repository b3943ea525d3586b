#include "graph/node_order.h"

#include <gtest/gtest.h>

#include <memory>
#include <string>

#include "graph/rewriter.h"
#include "graph/verifier.h"
#include "tests/testing/graphs.h"

namespace flatlite::testing {
namespace {

// The last `apart` nodes keep origins of their own, and the others share one.
std::string OrderedWithOneOrigin(const std::string& text, int apart = 0) {
  const Model model = ModelOf(text);
  Function& function = *model.functions()[0];
  const auto shared = std::make_shared<const Origin>();
  for (Node* node = function.last_node(); node != nullptr; node = node->previous()) {
    if (apart-- <= 0) function.SetOrigin(*node, shared);
  }
  OrderWithinOrigins(function);
  Must(Verify(model));
  return OperatorsOf(model);
}

TEST(NodeOrder, FollowsOperandsFromLeftToRight) {
  for (const std::string parts : {"a = sin(x); b = cos(x);", "b = cos(x); a = sin(x);"}) {
    const std::string head = "x = input f32[2];" + parts;
    EXPECT_EQ(OrderedWithOneOrigin(head + "return sub(a, b)"), "sin cos sub");
    EXPECT_EQ(OrderedWithOneOrigin(head + "return b, a"), "cos sin");
    EXPECT_EQ(OrderedWithOneOrigin(head + "c = neg(b); d = abs(a); return d, c", 2),
              "cos sin neg abs");
  }
}

TEST(NodeOrder, KeepsTheOrderOfEffects) {
  EXPECT_EQ(OrderedWithOneOrigin("x = input f32[2]; h = var_handle() name=v; a = sin(x);"
                                 "old = read_variable(h) results=(f32[2]); assign_variable(h, a);"
                                 "return add(x, old)"),
            "var_handle read_variable sin assign_variable add");
}

TEST(NodeOrder, IsGivenToAPatchAndToTheUsesOfItsOperands) {
  const Rule rule{"from_the_right", kOpId<ops::Clamp>, [](const Node& node, Patch& patch) {
                    Value* right = patch.Unary(ops::Unary::kCos, node.input(0));
                    Value* left = patch.Unary(ops::Unary::kSin, node.input(0));
                    patch.Replace(patch.Sub(left, right));
                  }};
  const Model model = ModelOf("x = input f32[2]; return clamp(x) lo=0");
  Function& function = *model.functions()[0];
  Must(Rewrite(function, {&rule, 1}, nullptr));
  EXPECT_EQ(OperatorsOf(model), "sin cos sub");
  // Erasing the clamp has moved the last use into its place.
  EXPECT_EQ(function.inputs()[0]->uses().front().node->op().name(), "cos");
}

}  // namespace
}  // namespace flatlite::testing
