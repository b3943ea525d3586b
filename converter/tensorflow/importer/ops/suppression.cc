// Non-max suppression, of one class and of many.
#include "graph/compose/suppression.h"

#include <algorithm>
#include <functional>
#include <limits>

#include "converter/tensorflow/importer/operation.h"
#include "graph/compose/axes.h"
#include "graph/compose/filling.h"
#include "graph/compose/looping.h"
#include "graph/compose/sizes.h"
#include "graph/ops/indexing.h"
#include "graph/ops/shaping.h"
#include "graph/ops/signal.h"

namespace flatlite::importer {
namespace {

constexpr float kLowestScore = std::numeric_limits<float>::lowest();

Expr FirstElements(NodeImporter& in, Value* x, Value* count) {
  return in(in.Emit(ops::Slice{}, {x, in.IntVector({0}), in.Reshape(count, Ints{1})}));
}

Results ImportSuppression(NodeImporter& in) {
  const int inputs = in.input_count();
  const Suppression task{
      in.Input(0), in.Input(1), AsScalar(in, in.IndexInput(2)),
      inputs > 3 ? in.Input(3) : in(in.Scalar(in.FloatAttr("iou_threshold", 0.5F))),
      inputs > 4 ? in.Input(4) : in(in.Scalar(kLowestScore))};
  if (!ExpectRank(in, task.boxes, 2, "boxes") || !ExpectRank(in, task.scores, 1, "scores")) {
    return task.boxes;
  }
  const bool may_be_soft = inputs == 6 && UniformNumber(in.Input(5)) != 0.0;
  Values results = may_be_soft ? SuppressSoftly(in, task, in.Input(5)) : SuppressHard(in, task);
  const Expr count = in(results.back());
  if (inputs == 6 && !may_be_soft) {
    Value* scores = in.Gather(PadAxis(in, task.scores, 0, 0, 1), results[0]);
    results.insert(results.begin() + 1, Where(Iota(in, task.most) < count, scores, 0));
  }
  if (!in.BoolAttr("pad_to_max_output_size", false)) {
    for (size_t i = 0; i + 1 < results.size(); ++i)
      results[i] = FirstElements(in, results[i], count);
  }
  return results;
}

// (boxes [n, 1 or classes, 4], scores [n, classes]) -> (boxes, scores, classes, count)
Values SuppressOneImage(NodeImporter& in, Value* boxes, Value* scores, int classes, int per_class,
                        int total) {
  const auto box_sets = static_cast<int>(KnownDim(in, boxes, 1));
  if (box_sets != 1 && box_sets != classes) Reject(in, "its boxes do not fit its classes");
  if (!in.ok()) return {boxes, boxes, boxes, boxes};
  const Values class_boxes =
      Unstack(in, WithoutFlatBoxes(in, in(boxes), 3, in.Input(4)), 1, box_sets);
  const Values class_scores = Unstack(in, scores, 1, classes);
  Value* overlap = JustAbove(in, in.Input(4));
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

// A loop that gives the four results of `one_image` for each image. Its state is the image's
// number, the batch size, the node's inputs that are not constant, and those results.
Values SuppressInLoop(NodeImporter& in, int64_t total,
                      const std::function<Values(NodeImporter&, Value*)>& one_image) {
  const Expr batch = SizeAlong(in, in.Input(0), 0);
  Values state{in.Int(0), batch};
  for (Value* input : in.Inputs(0, in.input_count())) {
    if (input->constant() == nullptr) state.push_back(input);
  }
  const size_t first_result = state.size();
  for (const Sizes& sizes :
       {Sizes{batch, total, 4}, Sizes{batch, total}, Sizes{batch, total}, Sizes{batch}}) {
    state.push_back(
        in.Emit(ops::Fill{}, {VectorOf(in, sizes), sizes.size() == 1 ? in.Int(0) : in.Scalar(0)}));
  }
  const auto step = [&](Builder& at, Values next) {
    Results inputs;
    auto carried = next.begin() + 2;
    for (const Value* input : in.Inputs(0, in.input_count())) {
      inputs.emplace_back(input->constant() != nullptr ? at.Constant(*input->constant())
                                                       : *carried++);
    }
    NodeImporter body(in.parent(), at.function(), in.node(), inputs);
    const Values found = one_image(body, next[0]);
    at.Fail(body.status());
    for (size_t i = 0; i < found.size() && at.ok(); ++i) {
      Value*& all = next[first_result + i];
      Sizes start(all->rank(), ValueOrNumber(0));
      start[0] = next[0];
      all = at.Emit(ops::DynamicUpdateSlice{},
                    {all, at.ExpandDims(found[i], 0), VectorOf(at, start)});
    }
    next[0] = Expr(at, next[0]) + 1;
    return next;
  };
  const Values results = RepeatWhile(
      in, "suppress_image", state,
      [](Builder& at, const Values& now) { return Expr(at, now[0]) < now[1]; }, step);
  return {results.end() - 4, results.end()};
}

Results ImportCombinedSuppression(NodeImporter& in) {
  const Expr boxes = in.Input(0);
  const Expr scores = in.Input(1);
  ExpectRank(in, boxes, 4, "boxes");
  ExpectRank(in, scores, 3, "scores");
  const int64_t batch = boxes->dim(0).number_or(1);
  const int64_t classes = KnownDim(in, scores, 2);
  const int per_class = in.KnownInt(2, "max_output_size_per_class");
  int64_t total = in.KnownInt(3, "max_total_size");
  if (batch < 1 || classes < 1 || per_class < 1 || total < 1) Refuse(in, "it would find nothing");
  if (!WithinStepLimit(in, batch * classes)) return boxes;
  if (in.BoolAttr("pad_per_class", false)) total = std::min(total, classes * per_class);

  const auto one_image = [&](NodeImporter& at, Value* image) {
    const auto part = [&](int input) {
      const std::optional<double> known = UniformNumber(image);
      return known ? at.IndexAxis(at.Input(input), 0, static_cast<int64_t>(*known))
                   : at.Gather(at.Input(input), image);
    };
    return SuppressOneImage(at, part(0), part(1), static_cast<int>(classes),
                            static_cast<int>(std::min<int64_t>(per_class, total)),
                            static_cast<int>(total));
  };
  if (!boxes->dim(0).is_number()) return SuppressInLoop(in, total, one_image);
  std::vector<Values> results(4);
  for (int64_t image = 0; image < batch; ++image) {
    const Values one = one_image(in, in.Int(image));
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
      {"NonMaxSuppressionV5", 6, ImportSuppression, "Soft suppression makes a loop."},
      {"CombinedNonMaxSuppression", 6, ImportCombinedSuppression,
       "A known number of classes. An unknown batch size makes a loop."},
  };
}

}  // namespace flatlite::importer
