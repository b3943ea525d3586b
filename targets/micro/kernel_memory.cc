#include "targets/micro/kernel_memory.h"

#include <algorithm>
#include <set>
#include <string>
#include <utility>

#include "graph/ops/carried.h"
#include "graph/ops/layout.h"
#include "graph/ops/neural.h"
#include "graph/ops/opaque.h"
#include "graph/ops/reduction.h"
#include "tflite/writer.h"

namespace flatlite::micro {
namespace {

constexpr uint64_t kNodeBytes = 64;

// A kernel's options and own record, as measured with 64-bit pointers and rounded up.
uint64_t RecordBytes(const Node& node) {
  constexpr uint64_t kAnyOther = 128;
  static const std::pair<uint64_t, std::set<std::string>> kMeasured[] = {
      {8,
       {"ARG_MAX", "ARG_MIN", "CAST", "MAXIMUM", "MINIMUM", "NEG", "PACK", "READ_VARIABLE", "SLICE",
        "SPLIT", "SPLIT_V", "TRANSPOSE", "UNPACK"}},
      {16, {"ASSIGN_VARIABLE", "LOGISTIC", "RELU6", "SELECT_V2", "TANH"}},
      {40,
       {"CALL_ONCE", "DEQUANTIZE", "DIV", "GATHER", "LEAKY_RELU", "QUANTIZE", "RELU", "RESHAPE",
        "RSQRT", "VAR_HANDLE"}},
      {56, {"MUL"}},
      {72, {"ADD", "AVERAGE_POOL_2D", "MAX_POOL_2D", "MEAN", "PAD", "PADV2", "SUB", "SUM"}},
      {88, {"CONCATENATION", "SOFTMAX"}},
      {112, {"CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED"}},
      {256, {"ELU"}},
      {1024, {"UNIDIRECTIONAL_SEQUENCE_LSTM"}}};
  const std::string name = BuiltinName(node);
  for (const auto& [bytes, names] : kMeasured) {
    if (names.contains(name)) return bytes;
  }
  return kAnyOther;
}

uint64_t ElementsOf(const Value& value) { return value.shape().element_count().number_or(0); }

// A multiplier and a shift for each channel, in float too.
uint64_t ChannelBytes(const Node& node) {
  if (node.op().traits().scale != Scale::kWeighted) return 0;
  const Quantization* weights = node.input(1)->quantization().get();
  if (node.op().Is<ops::FullyConnected>() && (weights == nullptr || !weights->per_channel())) {
    return 0;
  }
  return 2 * Aligned(sizeof(int32_t) * node.output()->dim(-1).number_or(0));
}

// It keeps a transposed copy of each operand that is not laid out as it multiplies.
uint64_t TransposedBytes(const Node& node, const ops::BatchMatMul& op) {
  constexpr uint64_t kCopyRecordBytes = 64;
  return (op.transpose_a ? kCopyRecordBytes + BytesOf(*node.input(0)) : 0) +
         (op.transpose_b ? 0 : kCopyRecordBytes + BytesOf(*node.input(1)));
}

uint64_t StateBytes(const Type& state) {
  return Aligned(ByteSize(state.dtype, state.shape.element_count().number_or(0)));
}

// Its lists are of bytes, boxes, scores and indices, some of them for every detection or class.
std::vector<uint64_t> DetectorScratch(const Node& node, const ops::DetectBoxes& op) {
  const int64_t boxes = node.input(2)->dim(0).number_or(0);
  const int64_t most = op.max_detections;
  std::vector<uint64_t> blocks{static_cast<uint64_t>(boxes)};
  for (const int64_t words : Ints{4, node.input(1)->dim(2).number_or(0), 1, 1, most, most, 1, most,
                                  std::max<int64_t>(op.classes, most), std::min(boxes, most)}) {
    blocks.push_back(sizeof(int32_t) * words * boxes);
  }
  return blocks;
}

std::vector<uint64_t> ScratchOf(const Node& node) {
  if (node.outputs().empty()) return {};
  const Op& meaning = MeaningOf(node);
  if (const auto* op = meaning.As<ops::DetectBoxes>()) return DetectorScratch(node, *op);
  if (const auto* op = meaning.As<ops::Lstm>()) {
    return std::vector<uint64_t>(ops::Lstm::kGateCount, StateBytes(op->states.types[1]));
  }
  if (const auto* op = meaning.As<ops::Svdf>()) {
    const uint64_t sums = sizeof(int32_t) * ElementsOf(*node.output());
    return {sums * op->rank, sums};
  }
  const Value& result = *node.output();
  const bool quantized = result.quantization() != nullptr;
  if (const auto* reduce = node.As<ops::Reduce>()) {
    std::vector<uint64_t> blocks{sizeof(int32_t) * node.input(0)->rank(),
                                 sizeof(int32_t) * ElementsOf(*node.input(1))};
    if (quantized && (reduce->kind == ops::Reduce::kSum || reduce->kind == ops::Reduce::kMean)) {
      blocks.insert(blocks.begin(), sizeof(int32_t) * ElementsOf(result));
    }
    return blocks;
  }
  if (node.op().Is<ops::TransposeConv2D>() && quantized) {
    return {(result.dtype() == DType::kI16 ? 8 : 4) * ElementsOf(result)};
  }
  if (node.op().Is<ops::MirrorPad>()) {
    return {sizeof(int32_t) * result.rank(), sizeof(int32_t) * result.rank()};
  }
  return {};
}

}  // namespace

uint64_t BytesOf(const Value& value) {
  if (value.dtype() == DType::kHandle) return kAlignment;
  return Aligned(ByteSize(value.dtype(), ElementsOf(value)));
}

KernelMemory KernelMemoryOf(const Node& node) {
  uint64_t kept = kNodeBytes + RecordBytes(node) + ChannelBytes(node);
  if (const auto* op = node.As<ops::BatchMatMul>()) kept += TransposedBytes(node, *op);
  if (node.op().Is<ops::Softmax>() && node.input(0)->dtype() == DType::kI16) {
    kept += 2 * Aligned(513 * sizeof(int16_t));  // Tables of exp(x) and of 1 / (1 + x).
  }
  if (const ops::VariableTensors* states = ops::VariableTensorsOf(MeaningOf(node))) {
    for (const Type& state : states->types) kept += StateBytes(state);
  }
  return {kept, ScratchOf(node)};
}

}  // namespace flatlite::micro
