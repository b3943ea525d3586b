// Inference for the two slices of indexing.h.
#include <algorithm>
#include <bit>

#include "graph/ops/checks.h"
#include "graph/ops/indexing.h"
#include "support/limits.h"

namespace flatlite::ops {
namespace {

constexpr int kMaxSliceEntries = 31;

bool HasBit(int mask, int entry) { return ((mask >> entry) & 1) != 0; }

// How many axes of the input the entries name, the ellipsis aside.
int NamedAxes(const StridedSlice& op, int entries) {
  int named = 0;
  for (int entry = 0; entry < entries; ++entry) {
    if (!HasBit(op.ellipsis_mask | op.new_axis_mask, entry)) ++named;
  }
  return named;
}

// Calls visit(entry, axis) in the result's order. A new axis has axis -1, and an axis that is taken
// whole because no entry names it has entry -1.
template <class Visitor>
void WalkEntries(const StridedSlice& op, int entries, int rank, Visitor visit) {
  int axis = 0;
  for (int entry = 0; entry < entries; ++entry) {
    if (HasBit(op.ellipsis_mask, entry)) {
      for (int skipped = rank - NamedAxes(op, entries); skipped > 0; --skipped) visit(-1, axis++);
    } else {
      visit(entry, HasBit(op.new_axis_mask, entry) ? -1 : axis++);
    }
  }
  while (axis < rank) visit(-1, axis++);
}

AxisSlice ResolveAxis(const StridedSlice& op, int entry, int64_t size, int64_t begin, int64_t end,
                      int64_t step) {
  // Clamping this far out changes no result, and keeps the arithmetic below from overflowing.
  constexpr int64_t kFar = int64_t{1} << 40;
  begin = std::clamp(begin, -kFar, kFar);
  end = std::clamp(end, -kFar, kFar) + (op.end_is_offset ? begin : 0);
  step = std::clamp(step, -kFar, kFar);
  if (HasBit(op.shrink_mask, entry)) return {begin < 0 ? begin + size : begin, 1, 1};
  const int64_t first = step > 0 ? 0 : size - 1;
  const int64_t past_last = step > 0 ? size : -1;
  const auto place = [&](int64_t index) {
    return std::clamp(index < 0 ? index + size : index, std::min(first, past_last),
                      std::max(first, past_last));
  };
  const int64_t start = HasBit(op.begin_mask, entry) ? first : place(begin);
  const int64_t stop = HasBit(op.end_mask, entry) ? past_last : place(end);
  const int64_t span = step > 0 ? stop - start : start - stop;
  return {start, step, span > 0 ? (span + std::abs(step) - 1) / std::abs(step) : 0};
}

// Where the axis or a bound is not a number, only a slice of the whole axis has a known size.
Dim SymbolicCount(const StridedSlice& op, int entry, Dim size, Dim begin, Dim end, Dim step) {
  const bool open_begin = HasBit(op.begin_mask, entry);
  const bool open_end = HasBit(op.end_mask, entry);
  if (step == -1) return open_begin && open_end ? size : Dim();
  const bool whole = (open_begin || begin == 0) &&
                     (open_end || end == size || end.number_or(0) >= limits::kDimension);
  return whole && step.number_or(0) > 0 ? ExactQuotient(size, step) : Dim();
}

}  // namespace

void ResolveStridedSlice(const StridedSlice& op, std::span<const int64_t> dims, const Tensor& begin,
                         const Tensor& end, const Tensor& strides, std::span<AxisSlice> axes) {
  const auto entries = static_cast<int>(begin.size());
  WalkEntries(op, entries, static_cast<int>(dims.size()), [&](int entry, int axis) {
    if (axis < 0) return;
    axes[axis] = entry < 0 ? AxisSlice{0, 1, dims[axis]}
                           : ResolveAxis(op, entry, dims[axis], begin.IntAt(entry),
                                         end.IntAt(entry), strides.IntAt(entry));
  });
}

absl::Status StridedSlice::Infer(Inference& in) const {
  const Shape& x = in[0].shape();
  const Dim length = in[1].shape().element_count();
  if (!length.is_number()) return in.YieldLike(in[0], Shape::Unranked());
  FL_REQUIRE(length.number() <= kMaxSliceEntries, "the slice has ", length, " entries");
  const auto entries = static_cast<int>(length.number());
  FL_ASSIGN_OR_RETURN(const Dims begins, ElementsOf(in[1], entries, "begin"));
  FL_ASSIGN_OR_RETURN(const Dims ends, ElementsOf(in[2], entries, "end"));
  FL_ASSIGN_OR_RETURN(const Dims steps, ElementsOf(in[3], entries, "strides"));
  FL_REQUIRE(std::popcount(static_cast<unsigned>(ellipsis_mask)) <= 1, "there are two ellipses");
  FL_REQUIRE(std::count(steps.begin(), steps.end(), Dim(0)) == 0, "a stride is 0");
  if (!x.has_rank()) return in.YieldLike(in[0], x);
  FL_REQUIRE(NamedAxes(*this, entries) <= x.rank(), "the slice has more axes than ", Describe(x));

  Dims dims;
  std::optional<AxisSlice> last;
  absl::Status status;
  WalkEntries(*this, entries, x.rank(), [&](int entry, int axis) {
    if (axis < 0 || entry < 0) return dims.push_back(axis < 0 ? 1 : x[axis]);
    const bool shrinks = HasBit(shrink_mask, entry);
    const bool needs_begin = shrinks || end_is_offset || !HasBit(begin_mask, entry);
    const bool needs_end = !shrinks && !HasBit(end_mask, entry);
    if (!x[axis].is_number() || !steps[entry].is_number() ||
        (needs_begin && !begins[entry].is_number()) || (needs_end && !ends[entry].is_number())) {
      if (shrinks) return;
      return dims.push_back(
          SymbolicCount(*this, entry, x[axis], begins[entry], ends[entry], steps[entry]));
    }
    last = ResolveAxis(*this, entry, x[axis].number(), begins[entry].number(), ends[entry].number(),
                       steps[entry].number());
    if (!shrinks) return dims.push_back(last->count);
    if (last->start < 0 || last->start >= x[axis].number()) {
      status = Damaged("index ", begins[entry], " is outside axis ", axis, " of ", Describe(x));
    }
  });
  FL_RETURN_IF_ERROR(status);

  std::optional<Dims> picked;
  if (const auto elements = x.rank() == 1 && last ? Tracked(in[0]) : std::nullopt) {
    picked.emplace();
    for (int64_t i = 0; i < last->count; ++i) {
      picked->push_back((*elements)[last->start + i * last->step]);
    }
  }
  return in.YieldLike(in[0], std::move(dims), std::move(picked));
}

absl::Status Slice::Infer(Inference& in) const {
  const Shape& x = in[0].shape();
  FL_ASSIGN_OR_RETURN(const Shape declared, ShapeFrom(in[2]));
  const int rank = x.has_rank() ? x.rank() : declared.rank();
  if (rank < 0) return in.YieldLike(in[0], x);
  FL_ASSIGN_OR_RETURN(const Dims begins, ElementsOf(in[1], rank, "begin"));
  FL_ASSIGN_OR_RETURN(const Dims sizes, ElementsOf(in[2], rank, "size"));
  Dims dims = sizes;
  for (int axis = 0; axis < rank; ++axis) {
    if (sizes[axis] == -1) dims[axis] = x[axis] - begins[axis];
    const int64_t begin = begins[axis].number_or(0);
    const int64_t size = dims[axis].number_or(0);
    FL_REQUIRE(begin >= 0 && size >= 0 && size <= x[axis].number_or(INT64_MAX) - begin,
               "a slice of ", Describe(sizes), " at ", Describe(begins), " does not fit ",
               Describe(x));
  }
  std::optional<Dims> picked;
  const std::optional<Dims> elements = rank == 1 ? Tracked(in[0]) : std::nullopt;
  if (elements && begins[0].is_number() && dims[0].is_number()) {
    const auto first = elements->begin() + begins[0].number();
    picked.emplace(first, first + dims[0].number());
  }
  return in.YieldLike(in[0], std::move(dims), std::move(picked));
}

}  // namespace flatlite::ops
