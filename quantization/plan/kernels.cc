#include "quantization/plan/kernels.h"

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

bool HasLayerKernel(const Node& node, DType dtype) {
  const std::optional<Weighted> layer = Weighted::Of(node);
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
  return scale;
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
