// The post-processing of an SSD detector: decodes boxes against their anchors, and keeps the best
// that do not overlap.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

#include "runtime/kernels/reference/box_overlap.h"
#include "runtime/kernels/reference/elements.h"
#include "runtime/kernels/reference/operators.h"

namespace flatlite::reference {
namespace {

struct Detection {
  float score = 0;
  int32_t label = 0;
  int32_t box = 0;

  // Ties, which are common in uint8, go to the earlier class and then the earlier box.
  bool operator<(const Detection& other) const {
    if (score != other.score) return score > other.score;
    return label != other.label ? label < other.label : box < other.box;
  }
};

using Corners = std::array<float, 4>;

float DetectorNumberAt(const Tensor& tensor, int64_t index) {
  if (tensor.dtype() == DType::kF32) return tensor.data<float>()[index];
  const Quantization& q = *tensor.quantization();
  return static_cast<float>(tensor.data<uint8_t>()[index] - q.zero_point()) * q.scale();
}

class Detector {
 public:
  static size_t ScratchBytes(const ops::DetectBoxes& op, int64_t boxes) {
    return boxes * sizeof(Corners) +
           (2 * boxes + op.max_detections + op.classes) * sizeof(Detection);
  }

  Detector(const ops::DetectBoxes& op, const Call& call)
      : op_(op),
        call_(call),
        boxes_(static_cast<int32_t>(call.input(2).dim(0))),
        corners_(reinterpret_cast<Corners*>(call.scratch())),
        candidates_(reinterpret_cast<Detection*>(corners_ + boxes_)),
        ranked_(candidates_ + boxes_) {}

  absl::Status Run() {
    for (int32_t box = 0; box < boxes_; ++box) FL_RETURN_IF_ERROR(Decode(box));
    for (int i = 0; i < call_.output_count(); ++i) FillWithZero(call_.output(i));
    const int64_t count = op_.suppresses_by_class ? DetectByClass() : DetectByBestScore();
    *call_.output(3).mutable_data<float>() = static_cast<float>(count);
    return absl::OkStatus();
  }

 private:
  absl::Status Decode(int32_t box) {
    const Tensor& encodings = call_.input(0);
    const std::array<float, 4> divisors{op_.y_scale, op_.x_scale, op_.height_scale,
                                        op_.width_scale};
    const auto code = [&](int i) {
      return double{DetectorNumberAt(encodings, box * encodings.dim(2) + i)} / divisors[i];
    };
    const auto anchor = [&](int i) {
      return DetectorNumberAt(call_.input(2), box * int64_t{4} + i);
    };
    for (int axis = 0; axis < 2; ++axis) {
      const auto centre = static_cast<float>(code(axis) * anchor(axis + 2) + anchor(axis));
      const auto half = static_cast<float>(0.5 * std::exp(code(axis + 2)) * anchor(axis + 2));
      FL_REQUIRE(!(half < 0), "anchor ", box, " has a size below zero");
      corners_[box][axis] = centre - half;
      corners_[box][axis + 2] = centre + half;
    }
    return absl::OkStatus();
  }

  // NaN, which could not be sorted, counts as the lowest.
  float ScoreOf(int32_t box, int32_t label) const {
    const int64_t end = (box + int64_t{1}) * call_.input(1).dim(2);
    const float score = DetectorNumberAt(call_.input(1), end - op_.classes + label);
    return std::isnan(score) ? -kInfinity : score;
  }

  // Takes a candidate for each box, and moves those that it keeps to the front.
  int64_t KeepApart(int64_t most) {
    Detection* end = std::remove_if(candidates_, candidates_ + boxes_, [&](const Detection& one) {
      return one.score < op_.score_threshold;
    });
    std::sort(candidates_, end);
    int64_t kept = 0;
    for (const Detection* next = candidates_; next != end && kept < most; ++next) {
      const auto overlaps = [&](const Detection& better) {
        return IntersectionOverUnion(corners_[better.box].data(), corners_[next->box].data()) >
               op_.iou_threshold;
      };
      if (std::none_of(candidates_, candidates_ + kept, overlaps)) candidates_[kept++] = *next;
    }
    return kept;
  }

  int64_t DetectByClass() {
    int64_t count = 0;
    for (int32_t label = 0; label < op_.classes; ++label) {
      for (int32_t box = 0; box < boxes_; ++box)
        candidates_[box] = {ScoreOf(box, label), label, box};
      const int64_t kept = KeepApart(std::min(op_.detections_per_class, op_.max_detections));
      std::sort(ranked_, std::copy_n(candidates_, kept, ranked_ + count));
      count = std::min<int64_t>(count + kept, op_.max_detections);
    }
    for (int64_t row = 0; row < count; ++row) Report(row, ranked_[row]);
    return count;
  }

  int64_t DetectByBestScore() {
    for (int32_t box = 0; box < boxes_; ++box) {
      float best = -kInfinity;
      for (int32_t label = 0; label < op_.classes; ++label)
        best = std::max(best, ScoreOf(box, label));
      candidates_[box] = {best, 0, box};
    }
    const int64_t count = KeepApart(op_.max_detections);
    for (int64_t i = 0; i < count; ++i) {
      const int32_t box = candidates_[i].box;
      for (int32_t label = 0; label < op_.classes; ++label) {
        ranked_[label] = {ScoreOf(box, label), label, box};
      }
      std::sort(ranked_, ranked_ + op_.classes);
      for (int place = 0; place < std::min(op_.classes_per_detection, op_.classes); ++place) {
        Report(i * op_.classes_per_detection + place, ranked_[place]);
      }
    }
    return count;
  }

  void Report(int64_t row, const Detection& detection) {
    std::ranges::copy(corners_[detection.box], call_.output(0).mutable_data<float>() + 4 * row);
    call_.output(1).mutable_data<float>()[row] = static_cast<float>(detection.label);
    call_.output(2).mutable_data<float>()[row] = detection.score;
  }

  const ops::DetectBoxes& op_;
  const Call& call_;
  int32_t boxes_;
  Corners* corners_;
  Detection* candidates_;
  Detection* ranked_;
};

}  // namespace

Prepared Prepare(const ops::DetectBoxes& op, Setup& setup) {
  for (int i = 0; i < setup.input_count(); ++i) {
    const Tensor& x = setup.input(i);
    if (x.dtype() != DType::kF32 && !(x.dtype() == DType::kU8 && IsPerTensor(x))) {
      return NoKernel(setup);
    }
  }
  setup.ReserveScratch(Detector::ScratchBytes(op, setup.input(2).dim(0)));
  return Kernel([op](const Call& call) { return Detector(op, call).Run(); });
}

}  // namespace flatlite::reference
