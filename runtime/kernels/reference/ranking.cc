// Kernels that order elements or find equal ones.
#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <tuple>

#include "runtime/kernels/reference/elements.h"
#include "runtime/kernels/reference/operators.h"
#include "runtime/kernels/reference/strings.h"

namespace flatlite::reference {
namespace {

template <class T>
absl::Status FindExtremes(bool largest, const Call& call) {
  const Tensor& x = call.input(0);
  Tensor& y = call.output();
  FL_ASSIGN_OR_RETURN(const int axis, AxisOf(call.input(1), x.rank()));
  const AroundAxis around = Around(x, axis);
  FL_REQUIRE(around.size > 0 && around.outer * around.inner == y.size(), "axis ", axis,
             " does not reduce shape ", x.dims(), " to ", y.dims());
  for (int64_t position = 0; position < y.size(); ++position) {
    const int64_t inner = position % around.inner;
    const T* line = x.data<T>() + (position - inner) * around.size + inner;
    int64_t best = 0;
    T extreme = *line;
    for (int64_t i = 1; i < around.size; ++i) {
      const T element = line[i * around.inner];
      if (largest ? element > extreme : element < extreme) {
        extreme = element;
        best = i;
      }
    }
    StoreIndex(y, position, best);
  }
  return absl::OkStatus();
}

struct Ranked {
  int64_t key = 0;
  int64_t index = 0;

  bool operator<(const Ranked& other) const {
    return std::tie(key, index) < std::tie(other.key, other.index);
  }
};

// An integer that orders as the element does, and gives NaN a place too.
int64_t SortKey(const Tensor& x, int64_t index) {
  if (x.dtype() == DType::kU64) return x.data<int64_t>()[index] ^ INT64_MIN;
  if (!IsFloat(x.dtype())) return x.IntAt(index);
  const auto bits = std::bit_cast<int64_t>(x.NumberAt(index));
  return bits < 0 ? INT64_MIN - bits : bits;
}

bool IsSortable(DType dtype) { return IsFloat(dtype) || IsInteger(dtype) || dtype == DType::kBool; }

absl::Status RunTopK(const Call& call) {
  const Tensor& x = call.input(0);
  Tensor& values = call.output(0);
  const int64_t width = x.dim(-1);
  const int64_t k = values.dim(-1);
  FL_REQUIRE(k <= width, "it cannot take ", k, " of ", width, " elements");
  const size_t size = SizeOf(x.dtype());
  const std::span row(reinterpret_cast<Ranked*>(call.scratch()), width);
  int64_t written = 0;
  for (int64_t first = 0; first < x.size(); first += width) {
    for (int64_t i = 0; i < width; ++i) row[i] = {~SortKey(x, first + i), i};
    std::partial_sort(row.begin(), row.begin() + k, row.end());
    for (const Ranked& ranked : row.first(k)) {
      std::memcpy(values.mutable_raw() + written * size, x.raw() + (first + ranked.index) * size,
                  size);
      StoreIndex(call.output(1), written++, ranked.index);
    }
  }
  return absl::OkStatus();
}

absl::Status RunUnique(const Call& call) {
  const Tensor& x = call.input(0);
  Tensor& values = call.output(0);
  Tensor& indices = call.output(1);
  const std::span sorted(reinterpret_cast<Ranked*>(call.scratch()), x.size());
  for (int64_t i = 0; i < x.size(); ++i) sorted[i] = {SortKey(x, i), i};
  std::sort(sorted.begin(), sorted.end());
  // Each element points at the first that equals it. NaN equals nothing.
  int64_t first = 0;
  for (size_t i = 0; i < sorted.size(); ++i) {
    const auto [key, index] = sorted[i];
    if (i == 0 || key != sorted[i - 1].key || std::isnan(x.NumberAt(index))) first = index;
    StoreIndex(indices, index, first);
  }
  const size_t size = SizeOf(x.dtype());
  int64_t found = 0;
  for (int64_t i = 0; i < x.size(); ++i) {
    first = indices.IntAt(i);
    if (first == i && found < values.size()) {
      std::memcpy(values.mutable_raw() + found * size, x.raw() + i * size, size);
    }
    StoreIndex(indices, i, first == i ? found++ : indices.IntAt(first));
  }
  FL_REQUIRE(found == values.size(), found, " elements differ, where ", values.size(), " should");
  return absl::OkStatus();
}

template <class T>
void FindBuckets(const Call& call) {
  const std::span<const float> boundaries = call.input(1).values<float>();
  auto* bucket = call.output().mutable_data<int32_t>();
  for (const T element : call.input(0).values<T>()) {
    const auto is_below = [element](float boundary) { return element < boundary; };
    *bucket++ = static_cast<int32_t>(std::find_if(boundaries.begin(), boundaries.end(), is_below) -
                                     boundaries.begin());
  }
}

}  // namespace

Prepared Prepare(const ops::ArgReduce& op, Setup& setup) {
  const DType dtype = setup.input(0).dtype();
  const auto find = VisitNumber(dtype == DType::kBool ? DType::kU8 : dtype,
                                []<class T>(T) { return &FindExtremes<T>; });
  if (find == nullptr) return NoKernel(setup);
  return Kernel([find, largest = op.kind == ops::ArgReduce::kMax](const Call& call) {
    return find(largest, call);
  });
}

Prepared Prepare(const ops::Bucketize&, Setup& setup) {
  const auto find = VisitNumber(setup.input(0).dtype(), []<class T>(T) { return &FindBuckets<T>; });
  if (find == nullptr || setup.input(0).quantization() != nullptr) return NoKernel(setup);
  return Infallible(find);
}

Prepared Prepare(const ops::TopK&, Setup& setup) {
  if (!IsSortable(setup.input(0).dtype())) return NoKernel(setup);
  setup.ReserveScratch(setup.input(0).dim(-1) * sizeof(Ranked));
  return Kernel(RunTopK);
}

Prepared Prepare(const ops::Unique& op, Setup& setup) {
  if (setup.input(0).dtype() == DType::kString) {
    return OnNumberedStrings([op](Setup& numbered) { return Prepare(op, numbered); });
  }
  if (!IsSortable(setup.input(0).dtype())) return NoKernel(setup);
  setup.ReserveScratch(setup.input(0).size() * sizeof(Ranked));
  return Kernel(RunUnique);
}

}  // namespace flatlite::reference
