// A tensor list or a tensor array, held as one dense tensor whose rows are the elements.
#pragma once

#include <string_view>

#include "converter/importer/site.h"

namespace flatlite::importer {

// A list is often made before anything says the shape of its elements. Until one is written, it is
// only a length.
struct TensorList final : Extension {
  std::string_view description() const override { return "a tensor list"; }

  DType dtype = DType::kF32;
  Value* rows = nullptr;                    // Elements that were never written are zeros.
  Value* length = nullptr;                  // An int32 scalar, while `rows` is null.
  Shape element_shape = Shape::Unranked();  // As declared.
  bool grows = false;                       // Whether writing past its end lengthens it.
  // Whether the elements may differ in shape, in which case `rows` pads them to the largest. That
  // is harmless where they are stacked, which TensorFlow allows only if they do not differ.
  bool is_padded = false;

  Imported Share() const { return {std::make_shared<const TensorList>(*this)}; }
  Value* Length(Builder& builder) const;
  // That of `rows` without its first axis.
  Shape RowShape() const;
};

// Gives a list without rows zeros for elements of that shape, which must have a rank. A symbol's
// size is read from one of `witnesses`; if none has it, the list is left to be padded when written.
TensorList WithZeroRows(Builder& builder, TensorList list, const Shape& element,
                        const Values& witnesses);

TensorList WithElement(Site& site, TensorList list, Value* index, Value* element, bool may_grow);

// Adds rows of zeros, so that there are at least `length`.
Value* Lengthened(Builder& builder, Value* rows, Value* length);

}  // namespace flatlite::importer
