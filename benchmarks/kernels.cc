// Times single layers of well-known networks on one thread, as a share of the measured peak: of
// arithmetic for the layers with weights, and of copying for the others.
#include <benchmark/benchmark.h>

#include <cmath>
#include <cstdint>
#include <ctime>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "benchmarks/peak.h"
#include "graph/builder.h"
#include "graph/ops/layout.h"
#include "graph/ops/neural.h"
#include "graph/ops/signal.h"
#include "runtime/interpreter.h"
#include "runtime/kernels/fast/routines.h"
#include "support/status.h"

namespace flatlite::benchmarks {
namespace {

struct Argument {
  enum Kind : uint8_t { kInput, kWeights, kIndices };

  Kind kind;
  Ints numbers;  // Its dimensions, or the indices themselves.
};

Argument In(Ints dims) { return {Argument::kInput, std::move(dims)}; }
Argument Weights(Ints dims) { return {Argument::kWeights, std::move(dims)}; }
Argument Indices(Ints numbers) { return {Argument::kIndices, std::move(numbers)}; }

struct Layer {
  std::string name;
  Op op;
  std::vector<Argument> arguments;
  int64_t depth = 0;  // The products in each element of the result.
};

Layer Convolution(int64_t size, int64_t in, int64_t out, int64_t filter, int64_t stride = 1) {
  return {
      Cat("conv_", filter, "x", filter, "_s", stride, "/", size, "x", size, "x", in, "_to_", out),
      ops::Conv2D{{Padding::kSame, {stride, stride}}, Activation::kRelu},
      {In({1, size, size, in}), Weights({out, filter, filter, in})},
      filter * filter * in};
}

Layer Depthwise(int64_t size, int64_t channels, int64_t filter, int64_t stride = 1) {
  return {Cat("depthwise_", filter, "x", filter, "_s", stride, "/", size, "x", size, "x", channels),
          ops::DepthwiseConv2D{{Padding::kSame, {stride, stride}}, Activation::kRelu6},
          {In({1, size, size, channels}), Weights({1, filter, filter, channels})},
          filter * filter};
}

Layer Dense(int64_t rows, int64_t in, int64_t out) {
  return {Cat("fully_connected/", rows, "x", in, "_to_", out),
          ops::FullyConnected{},
          {In({rows, in}), Weights({out, in})},
          in};
}

std::vector<Layer> Layers() {
  const Argument image = In({1, 28, 28, 48});
  const Window halving{.strides = {2, 2}};
  return {
      Convolution(224, 3, 32, 3, 2),
      Convolution(224, 3, 64, 7, 2),
      Convolution(112, 16, 96, 1),
      Convolution(56, 144, 24, 1),
      Convolution(14, 1024, 256, 1),
      Convolution(96, 16, 16, 3),
      Convolution(56, 64, 64, 3),
      Convolution(7, 512, 512, 3),
      Depthwise(112, 32, 3),
      Depthwise(112, 96, 3, 2),
      Depthwise(14, 384, 3),
      Depthwise(7, 576, 5),
      Dense(1, 1280, 1000),
      Dense(64, 96, 384),
      {"transpose_conv",
       ops::TransposeConv2D{halving},
       {Indices({1, 48, 48, 32}), Weights({32, 2, 2, 64}), In({1, 24, 24, 64})},
       64},
      {"batch_matmul/scores",
       ops::BatchMatMul{.transpose_b = true},
       {In({4, 64, 24}), In({4, 64, 24})},
       24},
      {"batch_matmul/values", ops::BatchMatMul{}, {In({4, 64, 64}), In({4, 64, 24})}, 64},
      {"add", ops::Binary{ops::Binary::kAdd}, {image, image}},
      {"mul_by_channel", ops::Binary{ops::Binary::kMul}, {image, In({48})}},
      {"hard_swish", ops::Unary{ops::Unary::kHardSwish}, {image}},
      {"logistic", ops::Unary{ops::Unary::kLogistic}, {image}},
      {"gelu", ops::Unary{ops::Unary::kGelu}, {image}},
      {"softmax", ops::Softmax{}, {In({4, 64, 64})}},
      {"max_pool", ops::Pool2D{ops::Pool2D::kMax, {3, 3}, halving}, {image}},
      {"mean", ops::Reduce{ops::Reduce::kMean}, {image, Indices({1, 2})}},
      {"transpose", ops::Transpose{}, {image, Indices({0, 3, 1, 2})}},
      {"resize_bilinear", ops::Resize{}, {image, Indices({56, 56})}},
  };
}

Tensor RandomReals(const Ints& dims, bool int8, QuantizationPtr quantization) {
  std::minstd_rand engine;
  Tensor tensor = Tensor::Uninitialized(int8 ? DType::kI8 : DType::kF32, dims);
  for (int64_t i = 0; i < tensor.size(); ++i) {
    const auto level = static_cast<int8_t>(engine());
    if (int8) {
      tensor.mutable_data<int8_t>()[i] = level;
    } else {
      tensor.mutable_data<float>()[i] = static_cast<float>(level) / 64;
    }
  }
  return int8 ? tensor.WithQuantization(std::move(quantization)) : tensor;
}

// Makes `model` of the one layer, and returns inputs for it.
absl::StatusOr<std::vector<Tensor>> BuildLayer(const Layer& layer, bool int8, Model& model) {
  Function& function = model.AddFunction("main");
  Signature signature{.name = "main", .function = "main", .outputs = {"y"}};
  Builder builder(function);
  std::vector<Tensor> inputs;
  Values operands;
  for (const Argument& argument : layer.arguments) {
    if (argument.kind == Argument::kIndices) {
      operands.push_back(builder.IntVector(argument.numbers));
    } else if (argument.kind == Argument::kWeights) {
      operands.push_back(
          builder.Constant(RandomReals(argument.numbers, int8, PerTensor(1e-4F, 0))));
    } else {
      const float scale = 0.01F * static_cast<float>(inputs.size() + 2);
      inputs.push_back(RandomReals(argument.numbers, int8, PerTensor(scale, -3)));
      signature.inputs.push_back(Cat("x", inputs.size()));
      operands.push_back(function.AddInput(signature.inputs.back(), inputs.back().type()));
    }
  }
  const bool own_scale = int8 && layer.op.traits().scale != Scale::kSame;
  Value* result = own_scale ? builder.EmitQuantized(layer.op, operands, PerTensor(1.0F / 256, -128))
                            : builder.Emit(layer.op, operands);
  FL_RETURN_IF_ERROR(builder.status());
  function.SetOutputs({result});
  model.signatures().push_back(std::move(signature));
  return inputs;
}

absl::Status TimeLayer(benchmark::State& state, const Layer& layer, bool int8, const Peak& peak) {
  Model model;
  FL_ASSIGN_OR_RETURN(const std::vector<Tensor> inputs, BuildLayer(layer, int8, model));
  Interpreter interpreter(model);
  FL_ASSIGN_OR_RETURN(const auto outputs, interpreter.Run(model.signatures()[0], inputs));
  const double operations = 2.0 * outputs[0].size() * layer.depth;
  double bytes = outputs[0].byte_size();
  for (const Tensor& input : inputs) bytes += input.byte_size();

  const std::clock_t start = std::clock();
  while (state.KeepRunning()) {
    FL_RETURN_IF_ERROR(interpreter.Run(model.signatures()[0], inputs).status());
  }

  const double seconds = 1.0 * (std::clock() - start) / CLOCKS_PER_SEC / state.iterations();
  const double seconds_at_peak =
      layer.depth > 0 ? operations / (int8 ? peak.int8_operations : peak.float_operations)
                      : bytes / peak.bytes_copied;
  state.counters["percent_of_peak"] = std::round(100 * seconds_at_peak / seconds);
  return absl::OkStatus();
}

void RegisterLayers(const Peak& peak) {
  for (const bool int8 : {false, true}) {
    for (const Layer& layer : Layers()) {
      const std::string name = Cat(int8 ? "int8/" : "float32/", layer.name);
      benchmark::RegisterBenchmark(name.c_str(), [=](benchmark::State& state) {
        const absl::Status status = TimeLayer(state, layer, int8, peak);
        if (!status.ok()) state.SkipWithError(MessageOf(status).c_str());
      })->Unit(benchmark::kMicrosecond);
    }
  }
}

void DescribeProcessor(const Peak& peak) {
  const auto billions = [](double rate) { return Cat(static_cast<int64_t>(rate / 1e9)); };
  const auto routines = fast::AvailableRoutines();
  benchmark::AddCustomContext("instruction set",
                              routines.empty() ? "none" : Cat(routines[0]->name));
  benchmark::AddCustomContext("peak float32 GOP/s", billions(peak.float_operations));
  benchmark::AddCustomContext("peak int8 GOP/s", billions(peak.int8_operations));
  benchmark::AddCustomContext("peak copying GB/s", billions(peak.bytes_copied));
}

}  // namespace
}  // namespace flatlite::benchmarks

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  const flatlite::benchmarks::Peak peak = flatlite::benchmarks::MeasurePeak();
  flatlite::benchmarks::DescribeProcessor(peak);
  flatlite::benchmarks::RegisterLayers(peak);
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
}
