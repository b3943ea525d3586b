// Non-max suppression, of one class and of many.
#include <algorithm>
#include <limits>

#include "converter/importer/operation.h"
#include "converter/importer/ops/composing.h"
#include "graph/ops/indexing.h"
#include "graph/ops/signal.h"

namespace flatlite::importer {
namespace {

constexpr float kLowestScore = std::numeric_limits<float>::lowest();

// TensorFlow suppresses a box whose overlap is above the threshold, LiteRT also one that equals it.
Expr JustAbove(Expr threshold) {
  return Min(Max(threshold * (1 + std::numeric_limits<float>::epsilon()), 1e-30), 1);
}

Expr FirstElements(Site& in, Value* x, Value* count) {
  return in(in.Emit(ops::Slice{}, {x, in.IntVector({0}), in.Reshape(count, Ints{1})}));
}

Results ImportSuppression(Site& in) {
  const int count = in.input_count();
  const Expr overlap = count > 3 ? in.Input(3) : in(in.Scalar(in.FloatAttr("iou_threshold", 0.5F)));
  Values inputs{in.Input(0), in.Input(1), AsScalar(in, in.IndexInput(2)), JustAbove(overlap),
                count > 4 ? in.Input(4) : in(in.Scalar(kLowestScore))};
  if (count == 6) {  // Soft suppression ignores the overlap's threshold.
    inputs[3] = Where(in.Input(5) > 0, 1, inputs[3]);
    inputs.push_back(in.Input(5));
  }
  Values results = in.EmitAll(ops::NonMaxSuppression{}, inputs, count == 6 ? 3 : 2);
  if (!in.BoolAttr("pad_to_max_output_size", false)) {
    for (size_t i = 0; i + 1 < results.size(); ++i) {
      results[i] = FirstElements(in, results[i], results.back());
    }
  }
  return results;
}

// (boxes [n, 1 or classes, 4], scores [n, classes]) -> (boxes, scores, classes, count)
Values SuppressOneImage(Site& in, Value* boxes, Value* scores, int classes, int per_class,
                        int total) {
  const auto box_sets = static_cast<int>(in.KnownDim(boxes, 1));
  if (box_sets != 1 && box_sets != classes) in.Reject("its boxes do not fit its classes");
  if (!in.ok()) return {boxes, boxes, boxes, boxes};
  const Values class_boxes = Unstack(in, boxes, 1, box_sets);
  const Values class_scores = Unstack(in, scores, 1, classes);
  Value* overlap = JustAbove(in.Input(4));
  Values picks;
  Values counts;
  for (int i = 0; i < classes; ++i) {
    const Values kept = in.EmitAll(
        ops::NonMaxSuppression{},
        {class_boxes[i % box_sets], class_scores[i], in.Int(per_class), overlap, in.Input(5)}, 2);
    picks.push_back(kept[0]);
    counts.push_back(kept[1]);
  }

  // A candidate is a position in the flattened scores.
  const Expr all_counts = in(in.Pack(counts));
  const Expr candidates = in(in.Pack(picks)) * classes + AlongAxis(in, Iota(in, classes), 1);
  const Expr ranked = Where(Iota(in, per_class) < AlongAxis(in, all_counts, 1),
                            in.Gather(ReshapeTo(in, scores, {-1}), candidates), kLowestScore);
  const auto found = static_cast<int>(std::min<int64_t>(total, int64_t{classes} * per_class));
  const Values best = in.EmitAll(ops::TopK{}, {ReshapeTo(in, ranked, {-1}), in.Int(found)}, 2);
  const Expr chosen = in(in.Gather(ReshapeTo(in, candidates, {-1}), best[1]));
  const Expr count = Min(SumOver(in, all_counts, {0}), found);
  const Expr is_valid = Iota(in, found) < count;

  Expr corners = in(
      in.Gather(ReshapeTo(in, boxes, {-1, 4}), box_sets == 1 ? FloorDiv(chosen, classes) : chosen));
  if (in.BoolAttr("clip_boxes", true)) corners = Clamp(corners, 0, 1);
  const auto padded = [&](Expr mask, Value* x) {
    return PadAxis(in, Where(mask, x, 0), 0, 0, total - found);
  };
  return {padded(AlongAxis(in, is_valid, 1), corners), padded(is_valid, best[0]),
          padded(is_valid, CastTo(FloorMod(chosen, classes), DType::kF32)), count};
}

Results ImportCombinedSuppression(Site& in) {
  const Expr boxes = in.Input(0);
  const Expr scores = in.Input(1);
  in.ExpectRank(boxes, 4, "boxes");
  in.ExpectRank(scores, 3, "scores");
  const int64_t batch = in.KnownDim(boxes, 0);
  const int64_t classes = in.KnownDim(scores, 2);
  const int per_class = in.KnownInt(2, "max_output_size_per_class");
  int64_t total = in.KnownInt(3, "max_total_size");
  if (batch < 1 || classes < 1 || per_class < 1 || total < 1) in.Refuse("it would find nothing");
  if (!WithinStepLimit(in, batch * classes)) return boxes;
  if (in.BoolAttr("pad_per_class", false)) total = std::min(total, classes * per_class);

  std::vector<Values> results(4);
  for (int64_t image = 0; image < batch; ++image) {
    const Values one = SuppressOneImage(in, in.IndexAxis(boxes, 0, image),
                                        in.IndexAxis(scores, 0, image), static_cast<int>(classes),
                                        static_cast<int>(std::min<int64_t>(per_class, total)),
                                        static_cast<int>(total));
    for (size_t i = 0; i < results.size(); ++i) results[i].push_back(one[i]);
  }
  return Values{in.Pack(results[0]), in.Pack(results[1]), in.Pack(results[2]), in.Pack(results[3])};
}

}  // namespace

Operations SuppressionOperations() {
  return {
      {"NonMaxSuppression", 3, ImportSuppression},
      {"NonMaxSuppressionV2", 4, ImportSuppression},
      {"NonMaxSuppressionV3", 5, ImportSuppression},
      {"NonMaxSuppressionV4", 5, ImportSuppression},
      {"NonMaxSuppressionV5", 6, ImportSuppression},
      {"CombinedNonMaxSuppression", 6, ImportCombinedSuppression,
       "A known batch size and number of classes."},
  };
}

}  // namespace flatlite::importer
