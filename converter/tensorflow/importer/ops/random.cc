// Random numbers. The file draws its own, of the same distribution.
#include "converter/tensorflow/importer/ops/random.h"

#include <cmath>
#include <optional>

#include "converter/tensorflow/importer/model_importer.h"
#include "converter/tensorflow/importer/operation.h"
#include "graph/compose/axes.h"
#include "graph/compose/filling.h"
#include "graph/compose/sizes.h"
#include "graph/ops/random.h"
#include "graph/ops/shaping.h"
#include "graph/rewriter.h"

namespace flatlite::importer {
namespace {

// Numbers in [lo, hi), of the given shape.
struct UniformDraw {
  double lo = 0;
  double hi = 1;
  Value* shape = nullptr;
};

std::optional<UniformDraw> AsUniformDraw(const Value* x, int depth = 4) {
  if (const auto random = Producer<ops::Random>(x)) {
    if (random.op->kind != ops::Random::kUniform) return std::nullopt;
    return UniformDraw{.shape = random.input(0)};
  }
  const auto binary = Producer<ops::Binary>(x);
  if (!binary || depth == 0) return std::nullopt;
  for (const int side : {0, 1}) {
    const std::optional<double> number = UniformNumber(binary.input(side));
    if (!number || binary.input(side)->rank() != 0) continue;
    const std::optional<UniformDraw> draw = AsUniformDraw(binary.input(1 - side), depth - 1);
    if (draw && binary.op->kind == ops::Binary::kAdd) {
      return UniformDraw{draw->lo + *number, draw->hi + *number, draw->shape};
    }
    if (draw && binary.op->kind == ops::Binary::kMul && *number > 0) {
      return UniformDraw{draw->lo * *number, draw->hi * *number, draw->shape};
    }
  }
  return std::nullopt;
}

int64_t SeedAttr(NodeImporter& in, std::string_view name) {
  const SourceAttribute* seed = in.FindAttr(name);
  return seed != nullptr && seed->ints.size() == 1 ? seed->ints[0] : 0;
}

Expr Draw(NodeImporter& in, ops::Random::Kind kind) {
  const ops::Random op{kind, SeedAttr(in, "seed"), SeedAttr(in, "seed2")};
  return in(in.Emit(op, {in.IndexInput(0)}));
}

Handler DrawFloats(ops::Random::Kind kind) {
  return [kind](NodeImporter& in) -> Results {
    if (in.TypeAttr("dtype", DType::kF32) != DType::kF32) {
      return Reject(in, "the attribute 'dtype' must be a floating-point type");
    }
    return Draw(in, kind);
  };
}

// The bounds are the last two inputs.
Results DrawIntegers(NodeImporter& in) {
  const Expr lo = in.Input(in.input_count() - 2);
  const Expr count = in.Input(in.input_count() - 1) - lo;
  const Expr scaled = Floor(Draw(in, ops::Random::kUniform) * CastTo(count, DType::kF32));
  return Min(CastTo(scaled, lo->dtype()), count - 1) + lo;
}

// Draws again where a number lies beyond two standard deviations. One in five million still does
// after the last draw, and is clipped.
Results DrawTruncatedNormal(NodeImporter& in) {
  constexpr int kDraws = 5;
  const Expr shape = in.IndexInput(0);
  const ops::Random op{ops::Random::kNormal, SeedAttr(in, "seed"), SeedAttr(in, "seed2")};
  const Values draws =
      Unstack(in, in.Emit(op, {in.Concat({in.IntVector({kDraws}), shape}, 0)}), 0, kDraws);
  Expr x = in(draws[0]);
  for (int i = 1; i < kDraws; ++i) x = Where(Abs(x) < 2, x, draws[i]);
  return Clamp(x, -2, 2);
}

Results DrawOrder(NodeImporter& in) {
  const Expr x = in.Input(0);
  if (x->rank() == 0) return x;
  const Expr count = SizeAlong(in, x, 0);
  const ops::Random op{ops::Random::kUniform, SeedAttr(in, "seed"), SeedAttr(in, "seed2")};
  return in.Gather(x, in.EmitAll(ops::TopK{}, {in.Emit(op, {VectorOf(in, {count})}), count}, 2)[1]);
}

Results DrawClasses(NodeImporter& in) {
  const ops::Multinomial op{SeedAttr(in, "seed"), SeedAttr(in, "seed2"),
                            in.TypeAttr("output_dtype", DType::kI64)};
  return in.Emit(op, {in.Input(0), in.IndexInput(1)});
}

// Whether the node's seed may change from call to call, as that of a Keras seed generator does.
bool HasChangingSeed(NodeImporter& in, size_t seed_input) {
  constexpr size_t kMaxVisited = 256;
  const Neighbours& neighbours = in.parent().neighbours();
  std::vector<const SourceNode*> pending{&neighbours.ProducerOf(in.node().inputs[seed_input])};
  for (size_t i = 0; i < pending.size() && i < kMaxVisited; ++i) {
    const SourceNode& node = *pending[i];
    if (node.op == "ReadVariableOp" || node.op.starts_with("Random")) return true;
    for (const SourceEdge& edge : node.inputs) pending.push_back(&neighbours.ProducerOf(edge));
  }
  return false;
}

// If the model or its caller fixes the seed, only TensorFlow's exact numbers would be correct.
Handler Stateless(Handler draw, size_t seed_input = 1) {
  return [draw = std::move(draw), seed_input](NodeImporter& in) -> Results {
    if (HasChangingSeed(in, seed_input)) return draw(in);
    return Refuse(in, "LiteRT cannot repeat the numbers of a seed: feed them as an input");
  };
}

}  // namespace

Value* FloorOfRandom(NodeImporter& in, Value* x) {
  const std::optional<UniformDraw> draw = AsUniformDraw(x);
  if (!draw || !(draw->hi <= std::floor(draw->lo) + 1)) return nullptr;
  return in.Emit(ops::Fill{}, {draw->shape, in.Scalar(std::floor(draw->lo))});
}

Value* RandomIsAtLeast(NodeImporter& in, Value* x, Value* threshold) {
  const std::optional<UniformDraw> draw = AsUniformDraw(x);
  const std::optional<double> number = UniformNumber(threshold);
  if (!draw || !number || threshold->rank() != 0 || !(*number <= draw->lo)) return nullptr;
  return in.Emit(ops::Fill{}, {draw->shape, in.Scalar(1, DType::kBool)});
}

Operations RandomOperations() {
  constexpr std::string_view kDiffers = "Not TensorFlow's numbers; converts with a warning.";
  constexpr std::string_view kNoSeed = "The same, if the seed changes with each call.";
  return {
      {"RandomUniform", 1, DrawFloats(ops::Random::kUniform), kDiffers},
      {"RandomStandardNormal", 1, DrawFloats(ops::Random::kNormal), kDiffers},
      {"RandomUniformInt", 3, DrawIntegers, kDiffers},
      {"TruncatedNormal", 1, DrawTruncatedNormal, kDiffers},
      {"RandomShuffle", 1, DrawOrder, kDiffers},
      {"Multinomial", 2, DrawClasses, kDiffers},
      {"StatelessRandomUniform", 2, Stateless(DrawFloats(ops::Random::kUniform)), kNoSeed},
      {"StatelessRandomUniformV2", 4, Stateless(DrawFloats(ops::Random::kUniform)), kNoSeed},
      {"StatelessRandomNormal", 2, Stateless(DrawFloats(ops::Random::kNormal)), kNoSeed},
      {"StatelessRandomNormalV2", 4, Stateless(DrawFloats(ops::Random::kNormal)), kNoSeed},
      {"StatelessRandomUniformInt", 4, Stateless(DrawIntegers), kNoSeed},
      {"StatelessRandomUniformIntV2", 6, Stateless(DrawIntegers), kNoSeed},
      {"StatelessMultinomial", 3, Stateless(DrawClasses, 2), kNoSeed},
  };
}

}  // namespace flatlite::importer
