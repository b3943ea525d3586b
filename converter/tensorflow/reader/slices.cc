#include "converter/tensorflow/reader/slices.h"

#include <algorithm>
#include <cstring>
#include <set>
#include <sstream>
#include <utility>

#include "support/status.h"

namespace flatlite {
namespace {

Ints LengthsOf(const SliceBox& box) {
  Ints lengths;
  for (const SliceExtent& extent : box) lengths.push_back(extent.length);
  return lengths;
}

SliceBox CommonBox(const SliceBox& a, const SliceBox& b) {
  SliceBox common;
  for (size_t axis = 0; axis < a.size(); ++axis) {
    const int64_t start = std::max(a[axis].start, b[axis].start);
    const int64_t end = std::min(a[axis].start + a[axis].length, b[axis].start + b[axis].length);
    common.push_back({start, std::max<int64_t>(end - start, 0)});
  }
  return common;
}

// Big-endian, after as many one bits as it has bytes, so that keys sort as their numbers do.
void AppendOrderedNumber(std::string& key, int64_t number) {
  if (number == SliceExtent::kWholeAxis) {
    key += '\x7f';
    return;
  }
  int size = 1;
  while (number >> (7 * size - 1) != 0) ++size;
  const uint64_t code = number | (((uint64_t{1} << size) - 1) << (7 * size));
  for (int i = size - 1; i >= 0; --i) key += static_cast<char>(code >> (8 * i));
}

// Copies the rows of `common` from `piece` to `target`, which holds the box `wanted`.
void CopyRows(const SlicePiece& piece, const SliceBox& common, const SliceBox& wanted,
              Tensor& target) {
  const Tensor source = piece.tensor.Materialized();
  const size_t width = SizeOf(target.dtype());
  const int64_t row_length = common.empty() ? 1 : common.back().length;
  const int64_t count = Product(LengthsOf(common));
  for (int64_t first = 0; first < count; first += row_length) {
    int64_t rest = first, from = 0, to = 0, from_stride = 1, to_stride = 1;
    for (int axis = std::ssize(common) - 1; axis >= 0; --axis) {
      const int64_t position = common[axis].start + rest % common[axis].length;
      rest /= common[axis].length;
      from += (position - piece.box[axis].start) * from_stride;
      to += (position - wanted[axis].start) * to_stride;
      from_stride *= piece.box[axis].length;
      to_stride *= wanted[axis].length;
    }
    std::memcpy(target.mutable_raw() + to * width, source.raw() + from * width, row_length * width);
  }
}

}  // namespace

absl::StatusOr<SliceBox> ResolveSlice(SliceBox box, const Ints& dims) {
  FL_REQUIRE(box.size() == dims.size(), "a slice of rank ", box.size(), " does not fit shape ",
             dims);
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    SliceExtent& extent = box[axis];
    if (extent.length == SliceExtent::kWholeAxis) extent.length = dims[axis];
    FL_REQUIRE(
        extent.start >= 0 && extent.length >= 0 && extent.start <= dims[axis] - extent.length,
        "a slice lies outside shape ", dims);
  }
  return box;
}

absl::StatusOr<SliceBox> ParseSlice(std::string_view text, const Ints& dims) {
  SliceBox box(dims.size());
  if (text.empty()) return ResolveSlice(box, dims);
  std::istringstream in{std::string(text)};
  const auto take = [&](char wanted) { return (in >> std::ws).peek() == wanted && in.ignore(); };
  bool fits = true;
  for (const int64_t dim : dims) {
    int64_t declared = 0;
    fits = fits && in >> declared && declared == dim;
  }
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    fits = fits && (axis == 0 || take(':')) &&
           (take('-') || (in >> box[axis].start && take(',') && in >> box[axis].length));
  }
  FL_REQUIRE(fits && in.peek() == std::istringstream::traits_type::eof(), "the slice ",
             Quoted(text), " does not fit shape ", dims);
  return ResolveSlice(box, dims);
}

bool SlicesOverlap(const SliceBox& a, const SliceBox& b) {
  return Product(LengthsOf(CommonBox(a, b))) > 0;
}

std::string SliceKey(std::string_view name, const SliceBox& box) {
  std::string key(1, '\0');
  for (const char c : name) {
    key += c;
    if (c == '\0' || c == '\xff') key += static_cast<char>(~c);
  }
  key += {'\0', '\1'};
  // The rank follows the number of bytes that it takes.
  if (!box.empty()) key += '\1';
  key += static_cast<char>(box.size());
  for (const SliceExtent& extent : box) {
    AppendOrderedNumber(key, extent.start);
    AppendOrderedNumber(key, extent.length);
  }
  return key;
}

absl::StatusOr<Tensor> AssembleSlices(DType dtype, const SliceBox& wanted,
                                      std::vector<SlicePiece> pieces) {
  const Ints dims = LengthsOf(wanted);
  int64_t missing = Product(dims);
  int depth = 1;
  std::set<const void*> distinct;  // Else a small file could stand for a huge tensor.
  for (const SlicePiece& piece : pieces) {
    FL_REQUIRE(piece.tensor.dtype() == dtype && piece.tensor.dims() == LengthsOf(piece.box),
               "a slice's type or shape is not the declared one");
    missing -= Product(LengthsOf(CommonBox(piece.box, wanted)));
    FL_REQUIRE(missing >= 0 && distinct.insert(piece.tensor.identity()).second,
               "its slices overlap");
    depth = std::max(depth, piece.tensor.deferred_depth() + 1);
  }
  FL_REQUIRE(missing == 0, "some of its slices are missing");
  if (pieces.size() == 1 && pieces[0].tensor.dims() == dims) return pieces[0].tensor;
  return Tensor::Deferred(dtype, dims, depth, [wanted, pieces = std::move(pieces)](Tensor& whole) {
    std::fill_n(whole.mutable_raw(), whole.byte_size(), std::byte{0});
    for (const SlicePiece& piece : pieces) {
      CopyRows(piece, CommonBox(piece.box, wanted), wanted, whole);
    }
  });
}

}  // namespace flatlite
