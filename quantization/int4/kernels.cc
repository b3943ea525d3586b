#include "quantization/int4/kernels.h"

#include "graph/compose/reshaping.h"
#include "graph/compose/weighted.h"
#include "graph/ops/elementwise.h"
#include "graph/ops/indexing.h"
#include "graph/ops/neural.h"
#include "quantization/int4/levels.h"
#include "support/status.h"

namespace flatlite::quantization {
namespace {

Value* Int4Product(Builder& builder, const Node& node, const Int4Matrix& matrix) {
  const Weighted layer = *Weighted::Of(node);
  const ops::FullyConnected& op = *node.As<ops::FullyConnected>();
  Value* x = layer.input();
  // A delegate finds a scale for each row of the last axis.
  if (!op.keep_dims && x->dim(-1) != layer.depth) x = builder.Reshape(x, Ints{-1, layer.depth});
  Value* bias = layer.bias();
  if (!matrix.bias_change.empty()) {
    std::vector<double> numbers = layer.BiasNumbers();
    for (size_t c = 0; c < numbers.size(); ++c) numbers[c] += matrix.bias_change[c];
    bias = builder.Constant(Tensor::OfNumbers(DType::kF32, {layer.outputs}, numbers));
  }
  // Before LiteRT 2.4, the kernel for blocks ignores its activation.
  const bool fuses = matrix.levels.quantization()->block_size == 0;
  Value* y = builder.Emit(
      ops::FullyConnected{op.keep_dims, fuses ? op.activation : Activation::kNone, true},
      {x, builder.Constant(matrix.levels), bias});
  return fuses ? y : builder.Activate(y, op.activation);
}

// A lookup with block scales crashes the GPU. So rows are looked up with one unit scale each, and
// each block is then multiplied by its own scale as a multiple of that unit.
Value* LookUpBlocks(Builder& builder, const Tensor& table, Value* ids) {
  const Quantization& parameters = *table.quantization();
  const int64_t blocks = table.dim(1) / parameters.block_size;
  std::vector<float> units(table.dim(0));
  Tensor counts = Tensor::Uninitialized(DType::kI8, {table.dim(0), blocks, 1});
  for (int64_t row = 0; row < table.dim(0); ++row) {
    const std::span<const float> scales =
        std::span(parameters.scales).subspan(row * blocks, blocks);
    units[row] = UnitOfBlockScales(scales);
    for (int64_t b = 0; b < blocks; ++b) {
      counts.mutable_data<int8_t>()[row * blocks + b] =
          static_cast<int8_t>(scales[b] / units[row] + INT8_MIN);
    }
  }
  const OriginPtr origin = builder.origin();
  builder.SetOrigin(AsPart(origin, Origin::Part::kRescaled));
  Value* rows = builder.Emit(
      ops::EmbeddingLookup{true},
      {ids, builder.Constant(table.WithQuantization(PerChannel(std::move(units), 0)))});
  rows = builder.Reshape(rows, Ints{-1, blocks, parameters.block_size});
  builder.SetOrigin(AsPart(origin, Origin::Part::kFactors));
  const QuantizationPtr whole_numbers = PerTensor(1, INT8_MIN);
  Value* factors = builder.EmitQuantized(
      ops::Gather{}, {builder.Constant(counts.WithQuantization(whole_numbers)), ids},
      whole_numbers);
  factors = builder.Emit(ops::Dequantize{}, {factors});
  builder.SetOrigin(origin);
  return builder.Mul(rows, factors);
}

Value* Int4Lookup(Builder& builder, const Node& node, const Int4Matrix& matrix) {
  const Tensor& table = matrix.levels;
  Value* ids = node.input(1);
  Value* list = builder.Cast(ids->rank() == 1 ? ids : builder.Reshape(ids, Ints{-1}), DType::kI32);
  Value* rows = table.quantization()->block_size != 0
                    ? LookUpBlocks(builder, table, list)
                    : builder.Emit(ops::EmbeddingLookup{true}, {list, builder.Constant(table)});
  if (rows->shape() == node.output()->shape()) return rows;
  if (Value* shaped = TryReshape(builder, rows, node.output()->shape())) return shaped;
  return builder.Reshape(
      rows, builder.Concat({builder.ShapeOf(ids), builder.IntVector({table.dim(1)})}, 0));
}

}  // namespace

absl::Status UseInt4Kernels(Model& model, std::span<const Int4Matrix* const> chosen) {
  std::map<MatrixKey, const Int4Matrix*> by_key;
  for (const Int4Matrix* matrix : chosen) by_key[matrix->key] = matrix;
  for (const Matrix& matrix : FindMatrices(model)) {
    const auto found = by_key.find(KeyOf(matrix.weights));
    if (found == by_key.end()) continue;
    for (const auto& [function, node] : matrix.readers()) {
      Builder builder(*function);
      builder.InsertBefore(node);
      builder.SetOrigin(node->origin());
      Value* result =
          (LooksUpRows(*node) ? Int4Lookup : Int4Product)(builder, *node, *found->second);
      FL_RETURN_IF_ERROR(builder.status());
      function->ReplaceUses(node->output(), result);
    }
  }
  for (const auto& function : model.functions()) function->RemoveDeadNodes();
  return absl::OkStatus();
}

}  // namespace flatlite::quantization
