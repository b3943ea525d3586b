#include "converter/stablehlo/lowered.h"

#include "converter/xla/axes.h"
#include "graph/compose/reshaping.h"
#include "graph/ops/shaping.h"

namespace flatlite::stablehlo {

Shape Lowered::shape() const {
  if (!spread) return value->shape();
  Dims dims;
  for (const ValueOrNumber& size : *spread) dims.push_back(xla::DimOfSize(size));
  return dims;
}

Lowered Spread(Lowered x, const Sizes& sizes) {
  x.spread.emplace();
  // They outlive the builder that made them.
  for (const ValueOrNumber& size : sizes) {
    const std::optional<int64_t> number = NumberOfSize(size);
    x.spread->push_back(number ? ValueOrNumber(*number) : ValueOrNumber(size.value));
  }
  if (x.shape() == x.value->shape() &&
      (x.imaginary == nullptr || x.imaginary->shape() == x.value->shape()))
    x.spread.reset();
  return x;
}

Lowered Whole(Builder& builder, const Lowered& x) {
  if (!x.spread) return x;
  const Shape shape = x.shape();
  Lowered whole = x.WithParts([&](Value* part) {
    Value* expanded = ExpandToRank(builder, part, x.rank());
    if (expanded->shape() == shape) return expanded;
    Value* sizes = VectorOf(builder, *x.spread);
    return part->rank() == 0 ? builder.Emit(ops::Fill{}, {sizes, part})
                             : builder.Emit(ops::BroadcastTo{}, {expanded, sizes});
  });
  whole.spread.reset();
  return whole;
}

Sizes WholeSizes(Builder& builder, const Lowered& x) {
  return x.spread ? *x.spread : Sizes(SizesOf(builder, x.value));
}

}  // namespace flatlite::stablehlo
