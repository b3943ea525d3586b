// Kernels that pick or place elements by indices or conditions that are data.
#include <algorithm>
#include <cstdint>
#include <cstring>

#include "runtime/kernels/reference/arithmetic.h"
#include "runtime/kernels/reference/elements.h"
#include "runtime/kernels/reference/operators.h"
#include "runtime/kernels/reference/walk.h"

namespace flatlite::reference {
namespace {

absl::Status IndexOutOfRange(int64_t index, int64_t size) {
  return Damaged("index ", index, " is out of range for a dimension of ", size);
}

// Which of the slices below the first `depth` axes of `tensor` is meant by row `row` of `indices`.
absl::StatusOr<int64_t> AddressedSlice(const Tensor& tensor, const Integers& indices, int64_t row,
                                       int depth) {
  int64_t slice = 0;
  for (int axis = 0; axis < depth; ++axis) {
    const int64_t index = indices[row * depth + axis];
    if (index < 0 || index >= tensor.dim(axis)) return IndexOutOfRange(index, tensor.dim(axis));
    slice = slice * tensor.dim(axis) + index;
  }
  return slice;
}

absl::Status GatherSlices(const Tensor& x, const Tensor& index_tensor, int axis, int batch_dims,
                          Tensor& y) {
  const AroundAxis around = Around(x, axis);
  const int64_t per_batch = CountOf(x, batch_dims, axis);
  const int64_t count = CountOf(index_tensor, batch_dims, index_tensor.rank());
  const size_t bytes = around.inner * SizeOf(x.dtype());
  const Integers indices(index_tensor);
  const std::byte* from = x.raw();
  std::byte* to = y.mutable_raw();
  for (int64_t outer = 0; outer < around.outer; ++outer, from += around.size * bytes) {
    const int64_t first = outer / per_batch * count;
    for (int64_t i = 0; i < count; ++i, to += bytes) {
      const int64_t index = indices[first + i];
      if (index < 0 || index >= around.size) return IndexOutOfRange(index, around.size);
      std::memcpy(to, from + index * bytes, bytes);
    }
  }
  return absl::OkStatus();
}

absl::Status LookUpAndDequantize(const Call& call) {
  const Integers ids(call.input(0));
  const Tensor& table = call.input(1);
  const Integers levels(table);
  const Quantization& quantization = *table.quantization();
  const int64_t width = CountOf(table, 1, table.rank());
  const int64_t run = quantization.block_size != 0 ? quantization.block_size : width;
  auto* y = call.output().mutable_data<float>();
  for (int64_t i = 0; i < call.input(0).size(); ++i) {
    const int64_t id = ids[i];
    if (id < 0 || id >= table.dim(0)) return IndexOutOfRange(id, table.dim(0));
    for (int64_t column = 0; column < width; ++column) {
      const int64_t position = id * width + column;
      const int64_t level = levels[position] - quantization.zero_point(position / run);
      *y++ = quantization.scale(position / run) * static_cast<float>(level);
    }
  }
  return absl::OkStatus();
}

absl::Status ScatterAndAdd(BinaryRow add, const Call& call) {
  const Tensor& index_tensor = call.input(0);
  const Tensor& updates = call.input(1);
  Tensor& y = call.output();
  const auto depth = static_cast<int>(index_tensor.dim(-1));
  const int64_t rows = CountOf(index_tensor, 0, index_tensor.rank() - 1);
  const int64_t width = CountOf(y, depth, y.rank());
  FL_REQUIRE(updates.size() % width == 0 && updates.size() / width == rows, "updates of shape ",
             updates.dims(), " do not fit ", y.dims());
  FillWithZero(y);
  const size_t bytes = width * SizeOf(y.dtype());
  for (int64_t row = 0; row < rows; ++row) {
    FL_ASSIGN_OR_RETURN(const int64_t slice, AddressedSlice(y, Integers(index_tensor), row, depth));
    std::byte* const to = y.mutable_raw() + slice * bytes;
    add({to, to, updates.raw() + row * bytes, width});
  }
  return absl::OkStatus();
}

absl::Status ListNonZero(const Call& call) {
  const Tensor& x = call.input(0);
  Tensor& y = call.output();
  const PerAxis strides = StridesOf(x);
  auto* coordinate = y.mutable_data<int64_t>();
  int64_t found = 0;
  for (int64_t i = 0; i < x.size(); ++i) {
    if (x.NumberAt(i) == 0 || ++found > y.dim(0)) continue;
    for (int axis = 0; axis < x.rank(); ++axis) *coordinate++ = i / strides[axis] % x.dim(axis);
  }
  FL_REQUIRE(found == y.dim(0), found, " elements are not zero, where ", y.dim(0), " should be");
  return absl::OkStatus();
}

// Takes all by value, since a store of bytes might change anything else and force it to be
// reloaded.
template <class T>
void SelectRow(Walk::Loop row, Walk::Offsets at, const uint8_t* condition, const std::byte* if_true,
               const std::byte* if_false, std::byte* y) {
  for (int64_t i = 0; i < row.count; ++i) {
    const T a = LoadElement<T>(if_true, at[2] + i * row.strides[2]);
    const T b = LoadElement<T>(if_false, at[3] + i * row.strides[3]);
    StoreElement(y, at[0] + i, condition[at[1] + i * row.strides[1]] != 0 ? a : b);
  }
}

// Along a walk over (result, condition, if_true, if_false).
template <class T>
void SelectAlong(Walk walk, const Call& call) {
  const Walk::Loop row = walk.TakeInnermost();
  const auto* condition = call.input(0).data<uint8_t>();
  const std::byte* if_true = call.input(1).raw();
  const std::byte* if_false = call.input(2).raw();
  std::byte* y = call.output().mutable_raw();
  walk.ForEach([&](const Walk::Offsets& offsets) {
    SelectRow<T>(row, offsets, condition, if_true, if_false, y);
  });
}

absl::Status SelectElements(const Walk& walk, const Call& call) {
  VisitSize(SizeOf(call.output().dtype()), [&]<class T>(T) { SelectAlong<T>(walk, call); });
  return absl::OkStatus();
}

}  // namespace

absl::Status Move(const ops::Select&, const Call& call) {
  return SelectElements(
      Walk::Broadcasting(call.output(), {&call.input(0), &call.input(1), &call.input(2)}), call);
}

absl::Status Move(const ops::SelectRows&, const Call& call) {
  const int64_t rows = call.input(0).size();
  const int64_t width = call.output().size() / rows;
  Walk walk;
  walk.Add(rows, {width, 1, width, width});
  walk.Add(width, {1, 0, 1, 1});
  return SelectElements(walk, call);
}

absl::Status Move(const ops::Gather& op, const Call& call) {
  const Tensor& indices = call.input(1);
  FL_ASSIGN_OR_RETURN(const int axis, AxisOf(op.axis, call.input(0).rank()));
  const int batch_dims = op.batch_dims < 0 ? op.batch_dims + indices.rank() : op.batch_dims;
  return GatherSlices(call.input(0), indices, axis, batch_dims, call.output());
}

absl::Status Move(const ops::GatherNd&, const Call& call) {
  const Tensor& x = call.input(0);
  const Integers indices(call.input(1));
  Tensor& y = call.output();
  const auto depth = static_cast<int>(call.input(1).dim(-1));
  const size_t bytes = CountOf(x, depth, x.rank()) * SizeOf(x.dtype());
  for (int64_t row = 0; row * bytes < y.byte_size(); ++row) {
    FL_ASSIGN_OR_RETURN(const int64_t slice, AddressedSlice(x, indices, row, depth));
    std::memcpy(y.mutable_raw() + row * bytes, x.raw() + slice * bytes, bytes);
  }
  return absl::OkStatus();
}

absl::Status Move(const ops::OneHot& op, const Call& call) {
  const Integers indices(call.input(0));
  const Tensor& on = call.input(2);
  const Tensor& off = call.input(3);
  Tensor& y = call.output();
  FL_ASSIGN_OR_RETURN(const int axis, AxisOf(op.axis, y.rank()));
  const AroundAxis around = Around(y, axis);
  const size_t size = SizeOf(y.dtype());
  FillElements(y.mutable_raw(), off.raw(), size, y.size());
  for (int64_t outer = 0; outer < around.outer; ++outer) {
    for (int64_t inner = 0; inner < around.inner; ++inner) {
      const int64_t index = indices[outer * around.inner + inner];
      if (index < 0 || index >= around.size) continue;
      const int64_t position = (outer * around.size + index) * around.inner + inner;
      std::memcpy(y.mutable_raw() + position * size, on.raw(), size);
    }
  }
  return absl::OkStatus();
}

absl::Status Move(const ops::SparseToDense&, const Call& call) {
  const Tensor& indices = call.input(0);
  const Tensor& values = call.input(2);
  Tensor& y = call.output();
  const int64_t rows = indices.rank() == 0 ? 1 : indices.dim(0);
  const size_t size = SizeOf(y.dtype());
  FillElements(y.mutable_raw(), call.input(3).raw(), size, y.size());
  for (int64_t row = 0; row < rows; ++row) {
    FL_ASSIGN_OR_RETURN(const int64_t at, AddressedSlice(y, Integers(indices), row, y.rank()));
    std::memcpy(y.mutable_raw() + at * size, values.raw() + (values.size() == 1 ? 0 : row * size),
                size);
  }
  return absl::OkStatus();
}

Prepared Prepare(const ops::EmbeddingLookup&, Setup& setup) {
  const Tensor& table = setup.input(1);
  if (table.dtype() == setup.output().dtype()) {
    return Kernel([](const Call& call) {
      return GatherSlices(call.input(1), call.input(0), 0, 0, call.output());
    });
  }
  if (table.dtype() == DType::kI4) return Kernel(LookUpAndDequantize);
  if (!IsQuantized(table) || setup.output().dtype() != DType::kF32) return NoKernel(setup);
  if (!IsPerTensor(table) && table.quantization()->axis != 0) {
    return Unsupported("a table needs one scale, or one for each row");
  }
  return Kernel(LookUpAndDequantize);
}

Prepared Prepare(const ops::ScatterNd&, Setup& setup) {
  const DType dtype = setup.output().dtype();
  const BinaryRow add =
      FindBinaryRow(dtype == DType::kBool ? ops::Binary::kLogicalOr : ops::Binary::kAdd, dtype);
  if (add == nullptr || ZeroPointOf(setup.output()) != 0) return NoKernel(setup);
  return Kernel([add](const Call& call) { return ScatterAndAdd(add, call); });
}

Prepared Prepare(const ops::Where&, Setup&) { return Kernel(ListNonZero); }

}  // namespace flatlite::reference
