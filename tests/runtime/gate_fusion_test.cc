#include <gtest/gtest.h>

#include <string>

#include "runtime/interpreter.h"
#include "tests/testing/graphs.h"

namespace flatlite::testing {
namespace {

constexpr char kGateStart[] = R"(
  x = input i8[n,700]{0.05:3}
  other = input i8[n,700]{0.03:-9}
  three = constant i8[]{0.03:0} [100]
  sixth = constant i8[1,1]{0.002:0} [83]
  shifted = add(x, three) activation=relu6 -> {0.0235:-128}
  gate = mul(shifted, sixth) -> {0.0039:-128}
)";

TEST(GateFusion, GivesWhatTheReferenceKernelsDo) {
  for (const char* end : {
           "return mul(x, gate) -> {0.03:-110}",
           "return mul(gate, x) -> {0.03:-110}",
           "y = mul(x, gate) -> {0.03:-110}; s = logistic(y) -> {0.00390625:-128};"
           "return mul(s, y) -> {0.02:-100}",
           // None of these is a gate.
           "return mul(other, gate) -> {0.03:-110}",
           "y = mul(x, gate) -> {0.03:-110}; return y, shifted",
           "y = mul(x, gate) -> {0.03:-110}; return add(y, gate) -> {0.04:0}",
           "g = add(gate, other) -> {0.04:0}; return mul(x, g) -> {0.1:0}",
           "c = constant i8[700]{0.01:0} random(-99, 99); g = add(gate, c) -> {0.02:0};"
           "return mul(x, g) -> {0.1:0}",
       }) {
    SCOPED_TRACE(end);
    const Model model = ModelOf(std::string(kGateStart) + end);
    const std::vector<Tensor> inputs = RandomInputs(model, 1);
    const std::vector<Tensor> expected = RunModel(model, inputs);
    const std::vector<Tensor> actual = RunModel(model, inputs, KernelSet::kFast);
    for (size_t i = 0; i < expected.size(); ++i) ExpectClose(actual[i], expected[i], 0);
  }
}

TEST(GateFusion, HidesNoValueFromAnObserver) {
  struct Recorder : RunObserver {
    void OnValue(const Function&, const Value&, const Tensor& tensor) override {
      values.push_back(NumbersOf(tensor));
    }
    bool ReadsEveryValue() const override { return reads_every_value; }
    bool reads_every_value = true;
    std::vector<std::vector<double>> values;
  };
  const Model model = ModelOf(std::string(kGateStart) + "return mul(x, gate) -> {0.03:-110}");
  const auto observed = [&](KernelSet kernels, bool reads_every_value = true) {
    Recorder recorder;
    recorder.reads_every_value = reads_every_value;
    Interpreter interpreter(model, {.kernels = kernels, .observer = &recorder});
    Must(interpreter.Run(model.signatures()[0], RandomInputs(model, 1)));
    return recorder.values;
  };
  EXPECT_EQ(observed(KernelSet::kFast), observed(KernelSet::kReference));
  EXPECT_EQ(observed(KernelSet::kFast, false).back(), observed(KernelSet::kReference).back());
}

}  // namespace
}  // namespace flatlite::testing
