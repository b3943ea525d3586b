// Non-max suppression, hard and soft.
#include <algorithm>
#include <cmath>
#include <cstdint>

#include "runtime/kernels/reference/box_overlap.h"
#include "runtime/kernels/reference/elements.h"
#include "runtime/kernels/reference/operators.h"

namespace flatlite::reference {
namespace {

struct CandidateBox {
  float score = 0;
  int32_t index = 0;
  int32_t compared = 0;  // With how many of the selected boxes.

  bool operator<(const CandidateBox& other) const {
    return score != other.score ? score < other.score : index > other.index;
  }
};

void Suppress(const Call& call) {
  const bool soft = call.input_count() == 6;
  const auto* boxes = call.input(0).data<float>();
  const float iou_threshold = *call.input(3).data<float>();
  const float score_threshold = *call.input(4).data<float>();
  const float sigma = soft ? *call.input(5).data<float>() : 0;
  for (int i = 0; i < call.output_count(); ++i) FillWithZero(call.output(i));
  auto* selected = call.output(0).mutable_data<int32_t>();
  int32_t& count = *call.output(soft ? 2 : 1).mutable_data<int32_t>();

  auto* const heap = reinterpret_cast<CandidateBox*>(call.scratch());
  CandidateBox* end = heap;
  const auto offer = [&](const CandidateBox& candidate) {
    if (!(candidate.score > score_threshold)) return;
    *end++ = candidate;
    std::push_heap(heap, end);
  };
  for (int32_t i = 0; i < call.input(1).size(); ++i) offer({call.input(1).data<float>()[i], i});

  while (end != heap && count < call.output(0).size()) {
    std::pop_heap(heap, end);
    const CandidateBox best = *--end;
    float score = best.score;
    bool suppressed = false;
    for (int32_t i = count - 1; i >= best.compared && !suppressed; --i) {
      const float iou =
          IntersectionOverUnion(boxes + 4 * int64_t{best.index}, boxes + 4 * int64_t{selected[i]});
      if (sigma > 0) score *= static_cast<float>(std::exp(double{-0.5F / sigma * iou * iou}));
      suppressed = iou >= iou_threshold || score <= score_threshold;
    }
    if (suppressed) continue;
    if (score != best.score) {
      offer({score, best.index, count});
      continue;
    }
    if (soft) call.output(1).mutable_data<float>()[count] = score;
    selected[count++] = best.index;
  }
}

}  // namespace

Prepared Prepare(const ops::NonMaxSuppression&, Setup& setup) {
  setup.ReserveScratch(setup.input(1).size() * sizeof(CandidateBox));
  return Infallible(&Suppress);
}

}  // namespace flatlite::reference
