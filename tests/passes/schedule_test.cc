#include "passes/schedule/schedule.h"

#include <gtest/gtest.h>

#include <random>

#include "passes/schedule/strips.h"
#include "tests/passes/expect_legalized.h"

namespace flatlite::testing {
namespace {

const MemoryModel& Memory() { return *MicroTarget().memory; }

absl::Status Order(Model& model) {
  OrderForLowestPeak(model, Memory());
  return absl::OkStatus();
}

std::vector<Node*> NodesOf(const Model& model) {
  std::vector<Node*> nodes;
  for (Node* node = model.functions()[0]->first_node(); node != nullptr; node = node->next())
    nodes.push_back(node);
  return nodes;
}

// clang-format off
TEST(Order, FinishesALargeBranchBeforeTheNext) {
  ExpectOperators(Order, {
    {"two branches", "x = input f32[1,8]; u = constant f32[900,8] random; w = constant f32[900,8] random\n"
     "a = fully_connected(x, u); b = fully_connected(x, w); return add(mean(a, [1]), sum(b, [1]))",
     "fully_connected mean fully_connected sum add"},
    {"no gain", "x = input f32[1,8]; a = abs(x); b = neg(x); return concat(tanh(a), exp(b))", kUnchanged},
    {"a read that would be cheaper last", "x = input f32[900]; h = var_handle() name=v; assign_variable(h, x)\n"
     "old = read_variable(h) results=(f32[900]); assign_variable(h, reverse(x, [0])); return old", "var_handle assign_variable reverse read_variable assign_variable"},
  });
}
// clang-format on

// A layer from `x` to `y`, both of three channels.
std::string RandomLayer(std::mt19937& random, const std::string& x, const std::string& y) {
  const auto pick = [&](int count) { return static_cast<int>(random() % count); };
  const int size = 1 + pick(4);
  const int stride = 1 + pick(5) / 3;
  const std::string window =
      Cat(" strides=[", stride, ",1] padding=", pick(3) > 0 ? "same" : "valid");
  const std::string dilation = Cat(" dilations=[", stride == 1 ? 1 + pick(2) : 1, ",1]");
  const std::string weights = Cat(y, "w = constant f32[");
  switch (pick(8)) {
    case 0:
      return Cat(weights, "3,", size, ",1,3] random; ", y, " = conv2d(", x, ", ", y, "w)", window,
                 dilation);
    case 1:
      return Cat(weights, "1,", size, ",1,3] random; ", y, " = depthwise_conv2d(", x, ", ", y, "w)",
                 window, dilation);
    case 2: return Cat(y, " = max_pool2d(", x, ") size=[", size, ",1]", window);
    case 3: return Cat(y, " = average_pool2d(", x, ") size=[", size, ",1]", window);
    case 4:
      return Cat(y, " = pad(", x, ", [[0,0],[", pick(9), ',', pick(9), "],[0,1],[0,0]], 0.5)");
    case 5: return Cat(y, " = mul(tanh(", x, "), f32[3]=[1,2,3])");
    case 6:
      return Cat(weights, "9,", size, ",2,3] random; ", y, "v = constant f32[3,1,1,9] random; ", y,
                 "c = conv2d(", x, ", ", y, "w) padding=same strides=[", stride, ",1]", dilation,
                 "; ", y, " = conv2d(", y, "c, ", y, "v)");
    default:
      return Cat(weights, "3,", size, ",3,3] random; ", y, "c = conv2d(", x, ", ", y,
                 "w) padding=same; ", y, " = add(", x, ", ", y, "c)");
  }
}

TEST(Strips, GiveTheSameBitsForAnyRunOfLayers) {
  for (uint32_t seed = 0; seed < 300; ++seed) {
    std::mt19937 random(seed);
    std::string graph = Cat("v0 = input f32[", 1 + seed % 2, ',', 64 + random() % 8, ",3,3]\n");
    for (int i = 0; i < 3; ++i) graph += RandomLayer(random, Cat('v', i), Cat('v', i + 1)) + '\n';
    graph += "return v3";
    SCOPED_TRACE(graph);
    const auto cut = [&](Model& model) {
      const std::vector<Node*> run = NodesOf(model);
      EXPECT_TRUE(HasOneResult(run));
      for (const Node* node : run) EXPECT_TRUE(WorksByRows(*node));
      const int64_t height = run.back()->output()->dim(1).number();
      const auto first = static_cast<int64_t>(1 + random() % (height - 2));
      return ComputeInStrips(*model.functions()[0], run, {first, first + 1, height});
    };
    ExpectKeepsNumbers(cut, graph, 0);
  }
}

TEST(Strips, LeaveWhatMixesRows) {
  for (const std::string_view layer :
       {"mean(x, [1]) keep_dims=true", "concat(x, x) axis=1", "transpose(x, [0,2,1,3])",
        "resize_nearest(x, [8,8])", "add(x, f32[4,1,1]=[1,2,3,4])", "less(x, 0.0)",
        "conv2d(x, x) padding=same"}) {
    EXPECT_FALSE(WorksByRows(*NodesOf(ModelOf(Cat("x = input f32[1,4,4,2]; return ", layer)))[0]))
        << layer;
  }
  EXPECT_FALSE(
      HasOneResult(NodesOf(ModelOf("x = input f32[1,4,4,2]; y = abs(x); return y, neg(y)"))));
}

// The first layer's result takes 64 x 64 x 16 bytes, and the input and the last 4 KiB each.
constexpr char kBottleneck[] = R"(
  x = input i8[1,64,64,1]{0.01:3}
  u = constant i8[16,3,3,1]{0.01:0} [7]
  wide = conv2d(x, u) padding=same activation=relu -> {0.002:-128}
  w = constant i8[4,3,3,16]{0.01:0} [-3]
  return conv2d(wide, w) padding=same strides=[2,2] -> {0.01:100})";

TEST(Fitting, MeetsTheLimitWithTheSameBits) {
  constexpr uint64_t kLimit = 32'000;
  std::optional<ArenaFitting> fitting;
  const auto fit = [&](Model& model) {
    fitting = Must(FitIntoArena(model, Memory(), kLimit));
    return absl::OkStatus();
  };
  const Model model = ExpectKeepsNumbers(fit, kBottleneck, 0);
  ASSERT_TRUE(fitting);
  EXPECT_LE(Memory().plan(model).bytes, kLimit);
  EXPECT_GT(fitting->bytes_before, 64 * 64 * 16);
  EXPECT_GT(fitting->added_multiplications, 0);
  EXPECT_LE(fitting->added_multiplications, 0.15);
  EXPECT_EQ(fitting->added_operators, std::ssize(NodesOf(model)) - 2);
}

TEST(Fitting, LeavesAModelThatFitsOrWouldCostTooMuch) {
  for (const uint64_t limit : {100'000, 1'000}) {
    Model model = ModelOf(kBottleneck);
    EXPECT_FALSE(Must(FitIntoArena(model, Memory(), limit))) << limit;
    EXPECT_EQ(OperatorsOf(model), "conv2d conv2d");
  }
  // Two strips would fit, but their windows reach 8 rows into each other.
  Model tall = ModelOf(R"(
    x = input f32[1,32,32,1]; u = constant f32[16,17,1,1] random; w = constant f32[1,17,1,16] random
    wide = conv2d(x, u) padding=same
    return conv2d(wide, w) padding=same)");
  Model cut = tall.Clone();
  Must(ComputeInStrips(*cut.functions()[0], NodesOf(cut), {16, 32}));
  ASSERT_LT(Memory().plan(cut).bytes, Memory().plan(tall).bytes);
  EXPECT_FALSE(Must(FitIntoArena(tall, Memory(), Memory().plan(cut).bytes)));
}

TEST(Fitting, AimsToWinBackTheRoomOfAGate) {
  Model model = ModelOf(R"(
    x = input f32[1,32,32,1]; w = constant f32[16,1,1,1] random
    gate = conv2d(x, w) activation=relu6
    y = mul(conv2d(x, w), gate)
    return max_pool2d(y) size=[8,8] strides=[8,8])");
  EXPECT_FALSE(ArenaWithoutGates(model, Memory()));
  Node& gate = *NodesOf(model)[0];
  model.functions()[0]->SetOrigin(gate, AsPart(gate.origin(), Origin::Part::kGate));
  constexpr uint64_t kLayerBytes = 32 * 32 * 16 * 4;
  const uint64_t goal = ArenaWithoutGates(model, Memory()).value_or(0);
  EXPECT_GT(goal, kLayerBytes);
  EXPECT_LT(goal, kLayerBytes * 3 / 2);
}

}  // namespace
}  // namespace flatlite::testing
