// Non-max suppression, of one class and of many.
#include <algorithm>
#include <bit>
#include <functional>
#include <limits>

#include "converter/tensorflow/importer/operation.h"
#include "converter/tensorflow/importer/ops/composing.h"
#include "converter/tensorflow/importer/ops/looping.h"
#include "graph/ops/indexing.h"
#include "graph/ops/shaping.h"
#include "graph/ops/signal.h"

namespace flatlite::importer {
namespace {

constexpr float kLowestScore = std::numeric_limits<float>::lowest();

// TensorFlow suppresses a box whose overlap is above the threshold, LiteRT also one that equals it.
Expr JustAbove(Site& in, Expr threshold) {
  const Expr next = in(in.Emit(ops::Bitcast{DType::kI32}, {Max(threshold, 1e-30)})) + 1;
  return Min(in(in.Emit(ops::Bitcast{DType::kF32}, {next})), 1);
}

// LiteRT offers a chosen box again, and counts on it to suppress itself. One without area does not,
// and fills the result. So each such box stands in as a sliver of its own, far from all others.
// So does every box if the threshold is 1, which no overlap is above.
Expr WithoutFlatBoxes(Site& in, Expr boxes, int rank, Expr threshold) {
  if (!in.ExpectRank(boxes, rank, "boxes")) return boxes;
  const Values corners = SplitEvenly(in, boxes, rank - 1, 2);
  Value* is_flat =
      in.Reduce(ops::Reduce::kAny, Equal(in(corners[0]), corners[1]), {rank - 1}, true);
  // Made of bits, which quantization leaves alone. Sliver i lies between two neighbouring floats.
  const auto bits = [](float number) -> int64_t { return std::bit_cast<int32_t>(number); };
  const Expr numbers = AlongAxis(in, Iota(in, SizeAlong(in, boxes, 0)), rank - 1);
  const Expr slivers = numbers * in.IntVector({0, 1, 0, 1}) +
                       in.IntVector({bits(0x1p70F), bits(1), bits(0x1p71F), bits(1) + 1});
  return Where(Or(threshold >= 1, is_flat), in.Emit(ops::Bitcast{DType::kF32}, {slivers}), boxes);
}

Expr FirstElements(Site& in, Value* x, Value* count) {
  return in(in.Emit(ops::Slice{}, {x, in.IntVector({0}), in.Reshape(count, Ints{1})}));
}

// Of equal scores TensorFlow takes the earliest, and LiteRT any. So it is given places instead:
// 1 for the worst and so on, and 0 for a score that is not above the threshold.
Expr PlacesOfScores(Site& in, Expr scores, Expr threshold) {
  const Expr count = SizeAlong(in, scores, 0);
  const auto order_of = [&](Value* keys) {
    return in(in.EmitAll(ops::TopK{}, {keys, count}, 2)[1]);
  };
  // Sorted by their bits, which quantization leaves alone.
  const Expr bits = in(in.Emit(ops::Bitcast{DType::kI32}, {scores}));
  const Expr order = order_of(Where(bits < 0, INT32_MIN - Min(bits, -1), bits));
  return CastTo(Where(scores > threshold, count - order_of(-order), 0), DType::kF32);
}

// What all versions of the operation have in common.
struct Suppression {
  Expr boxes;
  Expr scores;
  Expr most;
  Expr overlap;
  Expr lowest_score;
};

// Gives (indices, count), with zeros after the count.
Values SuppressHard(Site& in, const Suppression& task) {
  return in.EmitAll(ops::NonMaxSuppression{},
                    {WithoutFlatBoxes(in, task.boxes, 2, task.overlap),
                     PlacesOfScores(in, task.scores, task.lowest_score), task.most,
                     JustAbove(in, task.overlap), in.Scalar(0)},
                    2);
}

// Of each box with one of them.
Expr OverlapsWith(Site& in, Value* boxes, Value* index) {
  const Values corners = SplitEvenly(in, boxes, 1, 2);
  const Expr lo = Min(in(corners[0]), corners[1]);
  const Expr hi = Max(in(corners[0]), corners[1]);
  const auto area = [&](Expr sides) {
    return in(in.IndexAxis(sides, 1, 0)) * in.IndexAxis(sides, 1, 1);
  };
  const Expr areas = area(hi - lo);
  const Expr top = Min(hi, in.Gather(hi, index));
  const Expr shared = area(Max(top - Max(lo, in.Gather(lo, index)), 0));
  return Where(shared > 0, shared / (areas + in.Gather(areas, index) - shared), 0);
}

// Gives (indices, scores, count). LiteRT's kernel would drop a copy of a chosen box, and choose
// freely among equal scores, so this is a loop that chooses one box each time.
Values SuppressSoftly(Site& in, const Suppression& task, Expr sigma) {
  enum : uint8_t {
    kPicks,
    kKept,
    kCount,
    kScores,
    kIsLeft,
    kFirstScores,
    kBoxes,
    kMost,
    kOverlap,
    kLowest,
    kSigma
  };
  // With one more box, which is never chosen, no tensor is empty.
  const Expr scores = PadAxis(in, task.scores, 0, 0, 1);
  const Expr is_given = Iota(in, SizeAlong(in, scores, 0)) < SizeAlong(in, task.scores, 0);
  Value* room = VectorOf(in, {task.most});
  const Values first{in.Emit(ops::Fill{}, {room, in.Int(0)}),
                     in.Emit(ops::Fill{}, {room, in.Scalar(0)}),
                     in.Int(0),
                     scores,
                     And(scores > task.lowest_score, is_given),
                     scores,
                     PadAxis(in, task.boxes, 0, 0, 1),
                     task.most,
                     task.overlap,
                     task.lowest_score,
                     sigma};
  const auto goes_on = [](Site& at, const Values& state) {
    Value* is_any_left = at.Reduce(ops::Reduce::kAny, state[kIsLeft], {0});
    return And(at(state[kCount]) < state[kMost], is_any_left);
  };
  const auto choose = [](Site& at, Values state) {
    // A negative score rises as it fades, but keeps its turn.
    const Expr turns =
        Where(at(state[kIsLeft]), Min(at(state[kScores]), state[kFirstScores]), -kInfinity);
    Value* best = at.Emit(ops::ArgReduce{ops::ArgReduce::kMax, DType::kI32}, {turns, at.Int(0)});
    const Expr is_next = Equal(Iota(at, SizeAlong(at, state[kPicks], 0)), state[kCount]);
    state[kPicks] = Where(is_next, best, state[kPicks]);
    state[kKept] = Where(is_next, at.Gather(state[kScores], best), state[kKept]);
    state[kCount] = at(state[kCount]) + 1;

    const Expr overlaps = OverlapsWith(at, state[kBoxes], best);
    const Expr is_soft = at(state[kSigma]) > 0;
    const Expr faded =
        Exp(Where(is_soft, -0.5 / at(state[kSigma]), 0) * overlaps * overlaps) * state[kScores];
    const Expr is_other = NotEqual(Iota(at, SizeAlong(at, faded, 0)), best);
    const Expr survives = Or(is_soft, overlaps <= state[kOverlap]);
    const Expr is_above = faded > state[kLowest];
    state[kIsLeft] = And(And(And(is_other, state[kIsLeft]), survives), is_above);
    state[kScores] = faded;
    return state;
  };
  const Values last = RepeatWhile(in, "choose_box", first, goes_on, choose);
  return {last[kPicks], last[kKept], last[kCount]};
}

Results ImportSuppression(Site& in) {
  const int inputs = in.input_count();
  const Suppression task{
      in.Input(0), in.Input(1), AsScalar(in, in.IndexInput(2)),
      inputs > 3 ? in.Input(3) : in(in.Scalar(in.FloatAttr("iou_threshold", 0.5F))),
      inputs > 4 ? in.Input(4) : in(in.Scalar(kLowestScore))};
  if (!in.ExpectRank(task.boxes, 2, "boxes") || !in.ExpectRank(task.scores, 1, "scores")) {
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
Values SuppressOneImage(Site& in, Value* boxes, Value* scores, int classes, int per_class,
                        int total) {
  const auto box_sets = static_cast<int>(in.KnownDim(boxes, 1));
  if (box_sets != 1 && box_sets != classes) in.Reject("its boxes do not fit its classes");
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
  const auto step = [&](Site& at, Values next) {
    Results inputs;
    auto carried = next.begin() + 2;
    for (const Value* input : in.Inputs(0, in.input_count())) {
      inputs.emplace_back(input->constant() != nullptr ? at.Constant(*input->constant())
                                                       : *carried++);
    }
    Site body(in.session(), at.function(), in.node(), inputs);
    const Values found = one_image(body, next[0]);
    at.Fail(body.status());
    for (size_t i = 0; i < found.size() && at.ok(); ++i) {
      Value*& all = next[first_result + i];
      Sizes start(all->rank(), Term(0));
      start[0] = next[0];
      all = at.Emit(ops::DynamicUpdateSlice{},
                    {all, at.ExpandDims(found[i], 0), VectorOf(at, start)});
    }
    next[0] = at(next[0]) + 1;
    return next;
  };
  const Values results = RepeatWhile(
      in, "suppress_image", state, [](Site& at, const Values& now) { return at(now[0]) < now[1]; },
      step);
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
      {"NonMaxSuppressionV5", 6, ImportSuppression, "Soft suppression makes a loop."},
      {"CombinedNonMaxSuppression", 6, ImportCombinedSuppression,
       "A known number of classes. An unknown batch size makes a loop."},
  };
}

}  // namespace flatlite::importer
