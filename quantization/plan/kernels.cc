#include "quantization/plan/kernels.h"

#include <set>

#include "graph/compose/matching.h"
#include "graph/ops/control.h"
#include "graph/ops/elementwise.h"
#include "graph/ops/indexing.h"
#include "graph/ops/layout.h"
#include "graph/ops/neural.h"
#include "graph/ops/reduction.h"
#include "graph/ops/shaping.h"
#include "graph/ops/signal.h"
#include "graph/ops/state.h"
#include "quantization/layer.h"

namespace flatlite::quantization {
namespace {

template <class... Operators>
bool IsAnyOf(const Node& node) {
  return (node.op().Is<Operators>() || ...);
}

bool LacksInt16Kernel(const Node& node) {
  if (const auto* unary = node.As<ops::Unary>()) {
    return unary->kind == ops::Unary::kElu || unary->kind == ops::Unary::kHardSwish ||
           unary->kind == ops::Unary::kGelu || unary->kind == ops::Unary::kGeluTanh;
  }
  if (const auto* binary = node.As<ops::Binary>()) {
    return binary->is_comparison() || binary->kind == ops::Binary::kSquaredDifference ||
           binary->kind == ops::Binary::kPrelu;
  }
  if (const auto* clamp = node.As<ops::Clamp>()) return clamp->hi == 1;
  return IsAnyOf<ops::L2Normalize, ops::LogSoftmax, ops::ArgReduce, ops::Tile, ops::SpaceToDepth,
                 ops::DepthToSpace>(node);
}

bool HasLayerKernel(const Node& node, DType dtype) {
  const std::optional<Layer> layer = Layer::Of(node);
  if (!layer || layer->weights()->dtype() != DType::kF32) return false;
  if (layer->input()->constant() != nullptr) return false;
  if (layer->bias() != nullptr && layer->bias()->constant() == nullptr) return false;
  return layer->weights()->constant() != nullptr || dtype == DType::kI8;
}

}  // namespace

Scale IntegerScale(const Node& node, DType dtype) {
  const Scale scale = node.op().traits().scale;
  if (scale == Scale::kWeighted && !HasLayerKernel(node, dtype)) return Scale::kNone;
  if (node.op().Is<ops::BatchMatMul>() && node.input(1)->dtype() != DType::kF32)
    return Scale::kNone;
  return dtype == DType::kI16 && LacksInt16Kernel(node) ? Scale::kNone : scale;
}

std::string_view ReductionFault(const Node& node, DType dtype) {
  const auto* reduce = node.As<ops::Reduce>();
  if (reduce == nullptr || reduce->kind > ops::Reduce::kProd) return "";
  const Dim count = ReducedCount(node);
  if (reduce->kind == ops::Reduce::kProd) {
    return count.number_or(1) > 1 ? "" : "its kernel does not rescale a product of one factor";
  }
  const int64_t longest = dtype == DType::kI16 ? kLongestInt16Sum : 128 * kLongestInt16Sum;
  // An unknown count is taken to fit only in int8, where that needs millions of elements.
  const bool fits = count.is_number() ? count.number() <= longest : dtype == DType::kI8;
  return fits ? "" : "its kernel's sum could overflow";
}

Dim ReducedCount(const Node& reduction) {
  const Value& x = *reduction.input(0);
  const std::optional<Ints> axes = AxesOf(reduction.input(1), x.rank());
  if (!axes) return {};
  Dim count = 1;
  for (const int64_t axis : std::set(axes->begin(), axes->end())) count = count * x.dim(axis);
  return count;
}

QuantizationPtr FixedParameters(const Node& node, DType dtype) {
  if (dtype == DType::kI16) return PerTensor(1.0F / 32768, 0);
  if (node.op().Is<ops::LogSoftmax>()) return PerTensor(1.0F / 16, 127);
  const auto* unary = node.As<ops::Unary>();
  const bool is_signed =
      unary ? unary->kind == ops::Unary::kTanh : node.op().Is<ops::L2Normalize>();
  return is_signed ? PerTensor(1.0F / 128, 0) : PerTensor(1.0F / 256, -128);
}

bool PicksElements(const Node& node) {
  if (const auto* pool = node.As<ops::Pool2D>()) return pool->kind == ops::Pool2D::kMax;
  if (const auto* resize = node.As<ops::Resize>()) return resize->kind == ops::Resize::kNearest;
  // The order among elements decides an index.
  if (IsAnyOf<ops::TopK, ops::ArgReduce>(node)) return false;
  return node.op().traits().scale == Scale::kSame && !node.outputs().empty() &&
         node.output()->dtype() == DType::kF32;
}

bool CutsData(const Node& node) {
  return IsAnyOf<ops::Slice, ops::StridedSlice, ops::Split, ops::SplitV, ops::Unpack>(node);
}

bool MovesData(const Node& node) {
  return CutsData(node) || IsAnyOf<ops::Reshape, ops::ExpandDims, ops::Squeeze, ops::Transpose,
                                   ops::Concat, ops::Pack>(node);
}

bool OnlyCarriesData(const Node& node) {
  return IsAnyOf<ops::If, ops::While, ops::ReadVariable, ops::AssignVariable, ops::Quantize,
                 ops::Dequantize>(node);
}

}  // namespace flatlite::quantization
