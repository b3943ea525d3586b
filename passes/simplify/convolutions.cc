// Folds padding and dilation into convolutions.
#include <algorithm>
#include <cfloat>

#include "graph/compose/matching.h"
#include "graph/compose/reshaping.h"
#include "graph/compose/weighted.h"
#include "graph/ops/indexing.h"
#include "graph/ops/layout.h"
#include "graph/ops/neural.h"
#include "passes/simplify/rules.h"

namespace flatlite {
namespace {

// Whether a valid window over the padded image sees what a SAME one sees over the image itself.
bool PadsAsSame(const Node& pad, Window window, const Ints& filter) {
  const Value* x = pad.input(0);
  const std::optional<Ints> amounts = pad.input(1)->Numbers();
  const size_t rank = filter.size() + 2;
  if (!amounts || amounts->size() != 2 * rank || window.padding != Padding::kValid) return false;
  for (const size_t i : {size_t{0}, size_t{1}, 2 * rank - 2, 2 * rank - 1}) {
    if ((*amounts)[i] != 0) return false;
  }
  Window same = window;
  same.padding = Padding::kSame;
  for (int axis = 0; axis < filter.size(); ++axis) {
    // With a stride of 1 the size makes no difference.
    const int64_t size = x->dim(axis + 1).number_or(window.strides[axis] == 1 ? 1 : 0);
    const int64_t before = (*amounts)[2 * axis + 2];
    const int64_t after = (*amounts)[2 * axis + 3];
    if (size == 0 || std::max(before, after) > INT32_MAX) return false;
    const WindowExtent wanted = SlideWindow(same, axis, size, filter[axis]);
    if (wanted.pad_before != before ||
        wanted.output != SlideWindow(window, axis, size + before + after, filter[axis]).output) {
      return false;
    }
  }
  return true;
}

void PadIntoConvolution(const Node& node, Patch& patch) {
  const auto pad = Producer<ops::Pad>(node.input(0));
  std::optional<Weighted> conv = pad ? Weighted::InFloat(&node) : std::nullopt;
  if (!conv || !conv->slides() || pad.input(2) != nullptr) return;
  Ints filter;
  for (int axis = 0; axis < conv->window.strides.size(); ++axis) {
    filter.push_back(conv->filter_size(axis));
  }
  if (!PadsAsSame(*pad.node, conv->window, filter)) return;
  conv->SetInput(pad.input(0));
  conv->window.padding = Padding::kSame;
  patch.SetOrigin(Covering(*pad.node->origin(), *node.origin()));
  patch.Replace(conv->Emit(patch));
}

// Padding that is no larger than any real element cannot change a maximum.
void PadIntoMaxPool(const Node& node, const ops::Pool2D& op, Patch& patch) {
  const auto pad = Producer<ops::Pad>(node.input(0));
  if (op.kind != ops::Pool2D::kMax || !pad || !IsFloat32(node.output())) return;
  const std::optional<double> filler = pad.input(2) != nullptr ? ScalarOf(pad.input(2)) : 0;
  const auto clamp = Producer<ops::Clamp>(pad.input(0));
  const double lowest = clamp ? std::max(clamp.op->lo, -FLT_MAX) : -FLT_MAX;
  if (!filler || *filler > lowest || !PadsAsSame(*pad.node, op.window, op.size)) return;
  ops::Pool2D same = op;
  same.window.padding = Padding::kSame;
  patch.Replace(patch.Emit(same, {pad.input(0)}));
}

// A convolution with a group for each input channel is a depthwise one.
void RecogniseDepthwise(const Node& node, const ops::Conv2D& op, Patch& patch) {
  Value* filter = node.input(1);
  if (filter->dim(3) != 1 || node.input(0)->dim(3).number_or(0) <= 1 || !IsWeight(filter)) return;
  patch.Replace(patch.Emit(ops::DepthwiseConv2D{op.window, op.activation},
                           InputsWith(node, 1, patch.Transpose(filter, {3, 1, 2, 0}))));
}

// Whether the constant holds, for each window of the convolution, how many pixels it sees.
bool CountsPixels(const Value* counts, const Weighted& sums) {
  const Value* image = sums.input();
  const int64_t taps = sums.taps();
  if (sums.window.padding == Padding::kValid) return SplatOf(counts) == static_cast<double>(taps);
  const Tensor* given = counts->constant();
  const Shape& result = sums.node->output()->shape();
  if (given == nullptr || !IsFloat32(counts) || image->dim(1).number_or(0) == 0 ||
      image->dim(2).number_or(0) == 0)
    return false;
  const auto seen = [&](int axis, int64_t place) {
    const int64_t size = image->dim(axis + 1).number();
    const int64_t first = place * sums.window.strides[axis] -
                          SlideWindow(sums.window, axis, size, sums.filter_size(axis)).pad_before;
    return std::min(first + sums.filter_size(axis), size) - std::max<int64_t>(first, 0);
  };
  const auto size = [&](int axis) { return counts->dim(axis).number_or(1); };
  if (size(-4) != 1) return false;
  for (int64_t row = 0; row < result[1].number(); ++row) {
    for (int64_t column = 0; column < result[2].number(); ++column) {
      const float* first =
          given->data<float>() + (row % size(-3) * size(-2) + column % size(-2)) * size(-1);
      if (std::count(first, first + size(-1), seen(0, row) * seen(1, column)) != size(-1))
        return false;
    }
  }
  return true;
}

// The sum over each window, divided by its number of pixels.
void RecogniseAveragePool(const Node& node, const ops::Binary& op, Patch& patch) {
  constexpr int64_t kMostPixels = 1 << 22;
  const std::optional<Weighted> sums =
      op.kind == ops::Binary::kDiv ? Weighted::LinearProducer(node.input(0)) : std::nullopt;
  if (!sums || sums->kind != Weighted::kDepthwise || sums->bias() != nullptr ||
      sums->window.dilations != Ints{1, 1} || sums->weights()->constant() == nullptr ||
      sums->input()->dim(3) != sums->outputs || node.output()->shape() != node.input(0)->shape() ||
      (node.output()->dim(1) * node.output()->dim(2)).number_or(0) > kMostPixels ||
      !CountsPixels(node.input(1), *sums) ||
      std::ranges::count(sums->weights()->constant()->values<float>(), 1) !=
          sums->weights()->constant()->size()) {
    return;
  }
  patch.SetOrigin(Covering(*sums->node->origin(), *node.origin()));
  patch.Replace(patch.Emit(
      ops::Pool2D{ops::Pool2D::kAverage, {sums->height, sums->width}, sums->window, op.activation},
      {sums->input()}));
}

// One element of an index tensor: a number, plus perhaps an element known only at run time.
struct Term {
  int64_t number = 0;
  const Value* value = nullptr;
  int64_t index = 0;
};

Term ElementOf(const Value* value, int64_t index, int depth = 12) {
  const Term opaque{0, value, index};
  if (const Tensor* constant = value->constant()) {
    const int64_t number = constant->IntAt(index);
    return number >= INT32_MIN && number <= INT32_MAX ? Term{number} : opaque;
  }
  const Node* node = value->producer();
  if (node == nullptr || depth == 0 ||
      !std::all_of(node->inputs().begin(), node->inputs().end(),
                   [](const Value* input) { return input->shape().is_static(); })) {
    return opaque;
  }
  if (const Value* source = ReshapedFrom(value)) return ElementOf(source, index, depth - 1);
  const auto* pack = node->As<ops::Pack>();
  const auto* concat = node->As<ops::Concat>();
  if ((pack != nullptr && pack->axis == 0) || (concat != nullptr && concat->axis == 0)) {
    for (const Value* part : node->inputs()) {
      const int64_t count = part->shape().element_count().number();
      if (index < count) return ElementOf(part, index, depth - 1);
      index -= count;
    }
  }
  if (const std::optional<PlainSlice> slice = PlainSlice::Of(*node);
      slice && slice->ranges.size() == 1 && slice->ranges[0].step == 1 &&
      slice->ranges[0].begin.value_or(0) >= 0) {
    return ElementOf(node->input(0), slice->ranges[0].begin.value_or(0) + index, depth - 1);
  }
  if (BinaryOf(value, ops::Binary::kAdd) == nullptr) return opaque;
  for (const int side : {0, 1}) {
    const Value* addend = node->input(side);
    const Value* rest = node->input(1 - side);
    const bool single = addend->shape().element_count() == 1;
    if (addend->constant() == nullptr || rest->shape() != value->shape() ||
        (!single && addend->shape() != value->shape())) {
      continue;
    }
    const Term number = ElementOf(addend, single ? 0 : index);
    Term sum = ElementOf(rest, index, depth - 1);
    sum.number += number.number;
    return number.value == nullptr ? sum : opaque;
  }
  return opaque;
}

// paddings - crops, for every axis of the image. For an image of unknown size both hold the same
// run-time term, which rounds that size up to a multiple of the block.
std::optional<Ints> NetPadding(const Value* paddings, const Value* crops, int64_t spatial_rank) {
  const Shape expected{spatial_rank, 2};
  if (paddings->shape() != expected || crops->shape() != expected) return std::nullopt;
  Ints net{0, 0};
  for (int64_t i = 0; i < 2 * spatial_rank; ++i) {
    const Term added = ElementOf(paddings, i);
    const Term removed = ElementOf(crops, i);
    if (added.value != removed.value || added.index != removed.index ||
        added.number < removed.number || added.number - removed.number > INT32_MAX) {
      return std::nullopt;
    }
    net.push_back(added.number - removed.number);
  }
  net.insert(net.end(), {0, 0});
  return net;
}

bool IsSequenceAsImage(const Value* sequence, const Value* image, int unit_axis) {
  Dims dims = sequence->shape().dims();
  if (dims.size() != 3) return false;
  dims.insert(dims.begin() + unit_axis, 1);
  return image->shape() == Shape(dims);
}

// TensorFlow dilates a convolution by running it between SpaceToBatch and BatchToSpace.
void RecogniseDilation(const Node& node, const ops::BatchToSpace& /*op*/, Patch& patch) {
  const Value* result = node.input(0);
  const bool one_dimensional = ReshapedFrom(result) != nullptr;
  const Value* convolved = one_dimensional ? ReshapedFrom(result) : result;
  std::optional<Weighted> conv = Weighted::InFloat(convolved->producer());
  if (!conv || !conv->slides() || !HasOneUse(result) || !HasOneUse(convolved)) {
    return;
  }
  Window& window = conv->window;
  const Ints ones(window.strides.size(), 1);
  const Value* blocks = one_dimensional ? ReshapedFrom(conv->input()) : conv->input();
  const auto split = Producer<ops::SpaceToBatch>(blocks);
  const std::optional<Ints> block = node.input(1)->Numbers();
  if (!split || !block || split.input(1)->Numbers() != block || window.strides != ones ||
      window.dilations != ones || window.padding != Padding::kValid ||
      block->size() != (one_dimensional ? 1 : ones.size())) {
    return;
  }
  const std::optional<Ints> net = NetPadding(split.input(2), node.input(2), block->size());
  if (!net) return;
  conv->SetInput(patch.Emit(ops::Pad{}, {split.input(0), PaddingsConstant(patch, *net)}));
  patch.SetOrigin(Covering(*conv->node->origin(), *node.origin()));
  if (!one_dimensional) {
    window.dilations = *block;
    return patch.Replace(conv->Emit(patch));
  }
  for (const int unit_axis : {1, 2}) {
    if (!IsSequenceAsImage(blocks, conv->node->input(0), unit_axis) ||
        !IsSequenceAsImage(result, convolved, unit_axis)) {
      continue;
    }
    window.dilations[2 - unit_axis] = block->front();
    conv->SetInput(patch.ExpandDims(conv->input(), unit_axis));
    return patch.Replace(patch.Squeeze(conv->Emit(patch), {unit_axis}));
  }
}

}  // namespace

Rules ConvolutionRules() {
  static constexpr Rule kRules[] = {
      PlainRule<PadIntoConvolution>("pad_into_convolution"),
      PlainRule<PadIntoMaxPool>("pad_into_max_pool"),
      PlainRule<RecogniseAveragePool>("recognise_average_pool"),
      PlainRule<RecogniseDepthwise>("recognise_depthwise"),
      PlainRule<RecogniseDilation>("recognise_dilation"),
  };
  return kRules;
}

}  // namespace flatlite
