// A tensor list or a tensor array, held as one dense tensor whose rows are the elements.
#pragma once

#include <functional>
#include <string_view>

#include "converter/tensorflow/importer/node_importer.h"

namespace flatlite::importer {

// A list is often made before anything says the shape of its elements. Until one is written, it is
// only a length.
struct TensorList final : NonTensor {
  std::string_view description() const override { return "a tensor list"; }

  DType dtype = DType::kF32;
  Value* rows = nullptr;                    // Elements that were never written are zeros.
  Value* length = nullptr;                  // An int32 scalar, while `rows` is null.
  Shape element_shape = Shape::Unranked();  // As declared.
  bool grows = false;                       // Whether writing past its end lengthens it.
  // Bit i is set if the elements may differ along their axis i. `rows` then pads them to the
  // largest, and `shapes` is an int32 matrix with the shape of each, or -1s if it was never
  // written.
  uint32_t uneven_axes = 0;
  Value* shapes = nullptr;

  Imported Share() const { return {std::make_shared<const TensorList>(*this)}; }
  Value* Length(Builder& builder) const;
  // That of `rows` without its first axis.
  Shape RowShape() const;
};

// Gives a list without rows zeros for elements of that shape, which must have a rank. A symbol's
// size is read from one of `witnesses`; if none has it, the list is left to be padded when written.
TensorList WithZeroRows(Builder& builder, TensorList list, const Shape& element,
                        const Values& witnesses);

TensorList WithElement(NodeImporter& in, TensorList list, Value* index, Value* element,
                       bool may_grow);

// Lets the elements of a list that has rows differ along these axes too.
TensorList WithUnevenAxes(Builder& builder, TensorList list, uint32_t axes);

// Adds unwritten elements to a list that has rows, so that there are at least `length`.
TensorList Lengthened(Builder& builder, TensorList list, Value* length);

// Applies `pick`, which chooses among the rows of any tensor, to a list that has rows.
TensorList Picked(TensorList list, const std::function<Value*(Value*)>& pick);

// The rows, padded only as far as the largest element needs. TensorFlow stacks only equal ones.
Value* Stacked(Builder& builder, const TensorList& list);

// Element by element, as gradients add up. A list that was never written counts as zeros.
TensorList SumOfLists(NodeImporter& in);

// One element of a list that has rows.
Value* ElementOf(Builder& builder, const TensorList& list, Value* index);

}  // namespace flatlite::importer
