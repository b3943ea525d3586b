// Non-max suppression, of one class and of many.
#include <algorithm>
#include <bit>
#include <functional>
#include <limits>

#include "converter/importer/operation.h"
#include "converter/importer/ops/composing.h"
#include "converter/importer/session.h"
#include "graph/ops/control.h"
#include "graph/ops/indexing.h"
#include "graph/ops/shaping.h"
#include "graph/ops/signal.h"

namespace flatlite::importer {
namespace {

constexpr float kLowestScore = std::numeric_limits<float>::lowest();

// TensorFlow suppresses a box whose overlap is above the threshold, LiteRT also one that equals it.
Expr JustAbove(Expr threshold) {
  return Min(Max(threshold * (1 + std::numeric_limits<float>::epsilon()), 1e-30), 1);
}

// LiteRT offers a chosen box again, and counts on it to suppress itself. One without area does not,
// and fills the result. So each such box stands in as a sliver of its own, far from all others.
Expr WithoutFlatBoxes(Site& in, Expr boxes, int rank) {
  if (!in.ExpectRank(boxes, rank, "boxes")) return boxes;
  const Values corners = SplitEvenly(in, boxes, rank - 1, 2);
  Value* is_flat =
      in.Reduce(ops::Reduce::kAny, Equal(in(corners[0]), corners[1]), {rank - 1}, true);
  // Made of bits, which quantization leaves alone. Sliver i lies between two neighbouring floats.
  const auto bits = [](float number) -> int64_t { return std::bit_cast<int32_t>(number); };
  const Expr numbers = AlongAxis(in, Iota(in, SizeAlong(in, boxes, 0)), rank - 1);
  const Expr slivers = numbers * in.IntVector({0, 1, 0, 1}) +
                       in.IntVector({bits(0x1p70F), bits(1), bits(0x1p71F), bits(1) + 1});
  return Where(in(is_flat), in.Emit(ops::Bitcast{DType::kF32}, {slivers}), boxes);
}

Expr FirstElements(Site& in, Value* x, Value* count) {
  return in(in.Emit(ops::Slice{}, {x, in.IntVector({0}), in.Reshape(count, Ints{1})}));
}

Results ImportSuppression(Site& in) {
  const int count = in.input_count();
  const Expr overlap = count > 3 ? in.Input(3) : in(in.Scalar(in.FloatAttr("iou_threshold", 0.5F)));
  Values inputs{WithoutFlatBoxes(in, in.Input(0), 2), in.Input(1), AsScalar(in, in.IndexInput(2)),
                JustAbove(overlap), count > 4 ? in.Input(4) : in(in.Scalar(kLowestScore))};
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
  const Values class_boxes = Unstack(in, WithoutFlatBoxes(in, in(boxes), 3), 1, box_sets);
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

// A loop that gives the four results of `one_image` for each image. Its state is the image's
// number, the batch size, the node's inputs that are not constant, and those results.
Values SuppressInLoop(Site& in, int64_t total,
                      const std::function<Values(Site&, Value*)>& one_image) {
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
  if (!in.ok()) return state;

  Function& test = in.session().model().AddFunction("more_images");
  Function& step = in.session().model().AddFunction("suppress_image");
  ops::While loop{{test.name()}, {step.name()}};
  for (const Value* value : state) {
    loop.results.push_back(value->type());
    test.AddInput("", value->type());
    step.AddInput("", value->type());
  }
  Site condition(in.session(), test, in.node(), {});
  test.SetOutputs({condition(test.inputs()[0]) < test.inputs()[1]});

  Values next = step.inputs();
  Results inputs;
  auto carried = next.begin() + 2;
  for (const Value* input : in.Inputs(0, in.input_count())) {
    inputs.emplace_back(input->constant() != nullptr ? step.AddConstant(*input->constant())
                                                     : *carried++);
  }
  Site body(in.session(), step, in.node(), inputs);
  const Values found = one_image(body, next[0]);
  for (size_t i = 0; i < found.size() && body.ok(); ++i) {
    Value*& all = next[first_result + i];
    Sizes start(all->rank(), Term(0));
    start[0] = next[0];
    all = body.Emit(ops::DynamicUpdateSlice{},
                    {all, body.ExpandDims(found[i], 0), VectorOf(body, start)});
  }
  next[0] = body(next[0]) + 1;
  step.SetOutputs(next);
  in.Fail(body.status());
  const Values results = in.EmitAll(loop, state, static_cast<int>(state.size()));
  return {results.end() - 4, results.end()};
}

Results ImportCombinedSuppression(Site& in) {
  const Expr boxes = in.Input(0);
  const Expr scores = in.Input(1);
  in.ExpectRank(boxes, 4, "boxes");
  in.ExpectRank(scores, 3, "scores");
  const int64_t batch = boxes->dim(0).number_or(1);
  const int64_t classes = in.KnownDim(scores, 2);
  const int per_class = in.KnownInt(2, "max_output_size_per_class");
  int64_t total = in.KnownInt(3, "max_total_size");
  if (batch < 1 || classes < 1 || per_class < 1 || total < 1) in.Refuse("it would find nothing");
  if (!WithinStepLimit(in, batch * classes)) return boxes;
  if (in.BoolAttr("pad_per_class", false)) total = std::min(total, classes * per_class);

  const auto one_image = [&](Site& at, Value* image) {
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
      {"NonMaxSuppressionV5", 6, ImportSuppression,
       "Soft suppression drops an exact copy of a chosen box."},
      {"CombinedNonMaxSuppression", 6, ImportCombinedSuppression,
       "A known number of classes. An unknown batch size makes a loop."},
  };
}

}  // namespace flatlite::importer
