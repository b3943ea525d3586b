#include "tests/passes/random_graph.h"

#include <algorithm>
#include <random>
#include <utility>

#include "graph/builder.h"
#include "graph/compose/reshaping.h"
#include "graph/ops/layout.h"
#include "graph/ops/neural.h"
#include "tests/testing/graphs.h"

namespace flatlite::testing {
namespace {

using ops::Binary;
using ops::Unary;

class GraphGrower {
 public:
  GraphGrower(Function& function, uint32_t seed) : b_(function), random_(seed) {}

  // std::uniform_int_distribution differs between libraries.
  int Below(int64_t count) { return static_cast<int>(random_() % std::max<int64_t>(count, 1)); }
  bool OneIn(int count) { return Below(count) == 0; }

  void Offer(Value* value) { values_.push_back(value); }
  const Values& values() const { return values_; }

  // Steps that do not fit their operand are dropped.
  void Grow() {
    static constexpr Value* (GraphGrower::*kSteps[])(Value*) = {
        &GraphGrower::Activate,     &GraphGrower::WithConstant, &GraphGrower::WithConstant,
        &GraphGrower::WithConstant, &GraphGrower::Combine,      &GraphGrower::Regroup,
        &GraphGrower::UnitAxis,     &GraphGrower::Permute,      &GraphGrower::Pad,
        &GraphGrower::Slice,        &GraphGrower::Repeat,       &GraphGrower::Reduce,
        &GraphGrower::Dense,        &GraphGrower::Convolve,     &GraphGrower::Convolve,
        &GraphGrower::Multiply,
    };
    Value* x = OneIn(6) ? values_[Below(values_.size())] : values_.back();
    Value* y = (this->*kSteps[Below(std::size(kSteps))])(x);
    if (!b_.TakeStatus().ok() || y == nullptr || y->rank() < 1 || y->rank() > 7) return;
    int64_t elements = 1;
    for (const Dim& dim : y->shape().dims()) elements *= dim.number_or(6);
    if (elements > 0 && elements < 3000) Offer(y);
  }

 private:
  template <class T>
  T Choose(std::initializer_list<T> choices) {
    return choices.begin()[Below(choices.size())];
  }

  Value* Weights(const Ints& dims, double lo = -1, double hi = 1) {
    return b_.Constant(RandomTensor(DType::kF32, dims, random_(), lo, hi));
  }

  Value* Activate(Value* x) {
    switch (Below(6)) {
      case 0: return b_.Activate(x, Choose({Activation::kRelu, Activation::kRelu6}));
      case 1: return b_.Emit(ops::Clamp{Choose({-1.0F, -0.5F, 0.0F}), Choose({0.5F, 1.0F})}, {x});
      case 2: return b_.Mul(x, b_.Unary(Unary::kLogistic, x));
      case 3: return b_.Mul(x, b_.Activate(b_.Add(x, b_.Scalar(3)), Activation::kRelu6));
      case 4: return b_.Emit(ops::Softmax{}, {x});
      default: return b_.Unary(Choose({Unary::kNeg, Unary::kAbs, Unary::kTanh, Unary::kGelu}), x);
    }
  }

  Value* WithConstant(Value* x) {
    Ints dims;
    for (int axis = -Below(OneIn(2) ? 2 : x->rank() + 2); axis < 0; ++axis) {
      const int64_t size = x->dim(axis).number_or(1);
      dims.push_back(size == 1 && x->dim(axis) == 1 && OneIn(4) ? 2 : OneIn(3) ? 1 : size);
    }
    const auto kind = Choose({Binary::kAdd, Binary::kAdd, Binary::kMul, Binary::kMul, Binary::kSub,
                              Binary::kDiv, Binary::kMaximum});
    if (kind == Binary::kDiv) return b_.Div(x, Weights(dims, 0.5, 2));
    Value* constant = OneIn(8) ? Weights(dims, 1, 1) : Weights(dims, -0.7, 1.5);
    return OneIn(4) ? b_.Binary(kind, constant, x) : b_.Binary(kind, x, constant);
  }

  Value* Combine(Value* x) {
    Value* y = values_[values_.size() - 1 - Below(std::min<size_t>(values_.size(), 5))];
    for (int axis = -1; axis >= -std::min(x->rank(), y->rank()); --axis) {
      if (x->dim(axis) != y->dim(axis) && x->dim(axis) != 1 && y->dim(axis) != 1) return nullptr;
    }
    if (x->shape() == y->shape() && OneIn(2)) {
      return OneIn(3) ? b_.Pack({x, y}, Below(x->rank())) : b_.Concat({x, y}, Below(x->rank()));
    }
    return b_.Binary(Choose({Binary::kAdd, Binary::kMul, Binary::kMinimum}), x, y);
  }

  // Merges two axes, or splits one, with a shape computed at run time.
  Value* Regroup(Value* x) {
    Values sizes;
    for (int axis = 0; axis < x->rank(); ++axis)
      sizes.push_back(b_.IndexAxis(b_.ShapeOf(x), 0, axis));
    const int axis = Below(x->rank());
    const int64_t factor = Choose({2, 3});
    if (x->dim(axis).number_or(1) % factor == 0) {
      sizes[axis] = b_.Int(factor);
      sizes.insert(sizes.begin() + axis, b_.Int(-1));
    } else if (axis > 0) {
      sizes[axis - 1] = b_.Mul(sizes[axis - 1], sizes[axis]);
      sizes.erase(sizes.begin() + axis);
    }
    return ReshapeToSizes(b_, x, sizes);
  }

  Value* UnitAxis(Value* x) {
    const int axis = Below(x->rank());
    return x->dim(axis) == 1 ? b_.Squeeze(x, {axis}) : b_.ExpandDims(x, Below(x->rank() + 1));
  }

  Value* Permute(Value* x) {
    if (x->rank() >= 2 && OneIn(3)) return b_.Transpose(x, SwapLastTwo(x->rank()));
    Ints order = IdentityPermutation(x->rank());
    for (int i = OneIn(2) ? 1 : 0; i < x->rank(); ++i) {
      std::swap(order[i], order[i + Below(x->rank() - i)]);
    }
    return b_.Transpose(x, order);
  }

  Value* Pad(Value* x) {
    Ints amounts(2 * x->rank());
    for (int i = 2; i + 2 < amounts.size() || (i < amounts.size() && OneIn(4)); ++i) {
      amounts[i] = Below(2);
    }
    return b_.Emit(ops::Pad{},
                   {x, PaddingsConstant(b_, amounts), OneIn(4) ? b_.Scalar(1) : nullptr});
  }

  Value* Slice(Value* x) {
    const int axis = Below(x->rank());
    const int64_t size = x->dim(axis).number_or(1);
    if (OneIn(3)) return b_.IndexAxis(x, axis, Below(2 * size) - size);
    return b_.SliceAxis(x, axis, Below(size), OneIn(2) ? Builder::kToEnd : size);
  }

  Value* Repeat(Value* x) {
    Ints multiples(x->rank(), 1);
    multiples[Below(x->rank())] = 2;
    return b_.Emit(ops::Tile{}, {x, b_.IntVector(multiples)});
  }

  Value* Reduce(Value* x) {
    Ints axes{Below(x->rank())};
    if (const int other = Below(x->rank()); other != axes[0] && OneIn(2)) axes.push_back(other);
    const auto kind = Choose({ops::Reduce::kMean, ops::Reduce::kSum, ops::Reduce::kMax});
    return b_.Reduce(kind, x, axes, OneIn(2));
  }

  Value* Dense(Value* x) {
    const int64_t in = x->dim(-1).number_or(0);
    if (in == 0) return nullptr;
    const int64_t out = 1 + Below(4);
    if (OneIn(3)) return b_.Emit(ops::BatchMatMul{}, {x, Weights({in, out})});
    return b_.Emit(ops::FullyConnected{.keep_dims = x->rank() > 1 && OneIn(2)},
                   {x, Weights({out, in}), OneIn(2) ? Weights({out}) : nullptr});
  }

  Value* Convolve(Value* x) {
    if (x->rank() == 3) x = b_.ExpandDims(x, 1);
    const int64_t in = x->dim(3).number_or(0);
    if (x->rank() != 4 || in == 0) return nullptr;
    const Window window{OneIn(2) ? Padding::kSame : Padding::kValid, {1 + Below(2), 1 + Below(3)}};
    const bool same = window.padding == Padding::kSame;
    const int64_t height = 1 + Below(same ? 3 : std::min<int64_t>(x->dim(1).number_or(1), 3));
    const int64_t width = 1 + Below(same ? 3 : std::min<int64_t>(x->dim(2).number_or(1), 3));
    switch (Below(4)) {
      case 0:
        return b_.Emit(ops::DepthwiseConv2D{window},
                       {x, Weights({1, height, width, in * (1 + Below(2))})});
      case 1:
        return b_.Emit(
            ops::Pool2D{
                Choose({ops::Pool2D::kMax, ops::Pool2D::kAverage}), {height, width}, window},
            {x});
      case 2:
        return b_.Emit(ops::Conv2D{window}, {x, Weights({in, height, width, OneIn(2) ? 1 : in})});
      default:
        return b_.Emit(ops::Conv2D{window, Choose({Activation::kNone, Activation::kRelu})},
                       {x, Weights({2, height, width, in}), Weights({2})});
    }
  }

  Value* Multiply(Value* x) {
    if (x->rank() < 2) return nullptr;
    Value* y = b_.Unary(Unary::kTanh, x);
    if (OneIn(2)) return b_.Emit(ops::BatchMatMul{}, {x, b_.Transpose(y, SwapLastTwo(x->rank()))});
    const bool left = OneIn(2);
    return b_.Emit(ops::BatchMatMul{left, !left}, {x, y});
  }

  Builder b_;
  std::mt19937 random_;
  Values values_;
};

}  // namespace

Model RandomGraph(uint32_t seed, bool unknown_sizes) {
  Model model;
  Function& function = model.AddFunction("main");
  GraphGrower grower(function, seed);
  Dims dims(2 + grower.Below(3));
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    const bool unknown = unknown_sizes && (axis == 0 || (axis == 1 && grower.OneIn(3)));
    dims[axis] = unknown ? model.NewSymbol() : Dim(1 + grower.Below(6));
  }
  grower.Offer(function.AddInput("x", {DType::kF32, dims}));
  for (int step = 0; step < 24; ++step) grower.Grow();

  const Values& values = grower.values();
  function.SetOutputs({values.back(), values[grower.Below(values.size())]});
  function.RemoveDeadNodes();
  model.signatures().push_back({"serving_default", "main", {"x"}, {"output_0", "output_1"}});
  return model;
}

}  // namespace flatlite::testing
