#include "runtime/kernels/reference/elements.h"

#include <optional>
#include <string>
#include <vector>

namespace flatlite::reference {
namespace {

std::string DescribeElements(const Tensor& tensor) {
  if (!IsQuantized(tensor)) return std::string(NumpyName(tensor.dtype()));
  return Cat(IsPerTensor(tensor) ? "quantized " : "per-channel ", NumpyName(tensor.dtype()));
}

}  // namespace

absl::Status NoKernel(const Call& call) {
  constexpr int kMostNamed = 4;
  std::vector<std::string> operands;
  for (int i = 0; i < std::min(call.input_count(), kMostNamed); ++i) {
    operands.push_back(DescribeElements(call.input(i)));
  }
  return Unsupported("there is no kernel from (", Join(operands), ") to ",
                     DescribeElements(call.output()));
}

bool IsQuantized(const Tensor& tensor) {
  const DType dtype = tensor.dtype();
  return tensor.quantization() != nullptr &&
         (dtype == DType::kI8 || dtype == DType::kU8 || dtype == DType::kI16);
}

bool IsPerTensor(const Tensor& tensor) {
  return IsQuantized(tensor) && !tensor.quantization()->per_channel();
}

bool AllPerTensor(const Call& call, int inputs) {
  for (int i = 0; i < inputs; ++i) {
    if (!IsPerTensor(call.input(i)) || call.input(i).dtype() != call.output().dtype()) return false;
  }
  return IsPerTensor(call.output());
}

int32_t ZeroPointOf(const Tensor& tensor) {
  return IsQuantized(tensor) ? static_cast<int32_t>(tensor.quantization()->zero_point()) : 0;
}

int64_t CountOf(const Tensor& tensor, int first, int last) {
  int64_t count = 1;
  for (int axis = first; axis < last; ++axis) count *= tensor.dim(axis);
  return count;
}

AroundAxis Around(const Tensor& tensor, int axis) {
  return {CountOf(tensor, 0, axis), tensor.dim(axis), CountOf(tensor, axis + 1, tensor.rank())};
}

absl::StatusOr<int> AxisOf(int64_t axis, int rank) {
  const std::optional<int> normal = NormalizeAxis(axis, rank);
  FL_REQUIRE(normal, "axis ", axis, " is out of range for rank ", rank);
  return *normal;
}

absl::StatusOr<int> AxisOf(const Tensor& axis, int rank) { return AxisOf(axis.IntAt(0), rank); }

void FillElements(std::byte* to, const std::byte* element, size_t element_size, int64_t count) {
  if (count == 0) return;
  // Doubles the filled part, up to a block that stays in the cache.
  constexpr size_t kBlock = 4096;
  const size_t total = element_size * count;
  std::memcpy(to, element, element_size);
  for (size_t filled = element_size; filled < total;) {
    const size_t more = std::min({filled, kBlock, total - filled});
    std::memcpy(to + filled, to, more);
    filled += more;
  }
}

void FillWithZero(Tensor& tensor) {
  // On a little-endian machine, the first bytes of a number are that number in a narrower type.
  const int64_t zero = ZeroPointOf(tensor);
  FillElements(tensor.mutable_raw(), reinterpret_cast<const std::byte*>(&zero),
               SizeOf(tensor.dtype()), tensor.size());
}

}  // namespace flatlite::reference
