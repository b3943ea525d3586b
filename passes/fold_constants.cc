#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <functional>
#include <memory>
#include <set>
#include <string>
#include <string_view>

#include "graph/compose/matching.h"
#include "graph/compose/reshaping.h"
#include "graph/ops/indexing.h"
#include "graph/ops/layout.h"
#include "graph/ops/neural.h"
#include "passes/fold_budget.h"
#include "passes/new_nans.h"
#include "passes/passes.h"
#include "runtime/node_runner.h"
#include "support/limits.h"
#include "support/status.h"

namespace flatlite {
namespace {

// How many more elements a fold may give than it takes.
constexpr int64_t kAllowedGrowth = int64_t{1} << 14;
// The longest chain of deferred folds that reading one tensor may trigger.
constexpr int kMaxDeferredFolds = 12;
// Multiplications, beyond which a fold would look like a hang.
constexpr double kMaxFoldWork = 4e9;

// Whether it is a few factors that turn no number into NaN.
bool AreOrdinaryFactors(const Value* operand) {
  const Tensor& factors = *operand->constant();
  return factors.dtype() == DType::kF32 && factors.byte_size() <= kSmallConstantBytes &&
         std::ranges::all_of(factors.values<float>(), [](float x) { return std::isnormal(x); });
}

absl::StatusOr<std::vector<Tensor>> Evaluate(const Op& op, const std::vector<Tensor>& inputs) {
  Model scratch;
  Function& function = scratch.AddFunction("fold");
  Values operands;
  for (const Tensor& input : inputs) operands.push_back(function.AddConstant(input.Materialized()));
  FL_ASSIGN_OR_RETURN(const Node* node, function.AddNode(op, operands, std::make_shared<Origin>()));
  // The other fast kernels round differently from one CPU to the next.
  const bool moves = op.Is<ops::Transpose>() || op.Is<ops::Concat>();
  const bool multiplies = BinaryOf(node->output(), ops::Binary::kMul) != nullptr;
  const KernelSet kernels = moves || multiplies ? KernelSet::kFast : KernelSet::kReference;
  FL_ASSIGN_OR_RETURN(std::vector<Tensor> results, NodeRunner(*node, kernels).Run());
  // Moving or scaling makes no new NaN, so most weights need no scan.
  const bool scales = multiplies && std::ranges::any_of(operands, AreOrdinaryFactors);
  if (!moves && !scales) UnifyNewNans(*node, results);
  return results;
}

// These are never folded, since the quantizer needs their parameters.
bool MarksQuantization(const Op& op) {
  return op.Is<ops::FakeQuant>() || op.Is<ops::Quantize>() || op.Is<ops::Dequantize>();
}

// Whether the kernel runs on any data, once the operands have passed inference.
bool CannotFail(const Node& node) {
  const Op& op = node.op();
  const DType to = node.output()->dtype();
  if (op.traits().elementwise) {
    // Float arithmetic fails only if there is no kernel, so a trial on scalars is enough.
    std::vector<Tensor> scalars;
    for (const Value* input : node.inputs()) scalars.push_back(Tensor::Zeros(input->dtype(), {}));
    return IsFloat(to) && Evaluate(op, scalars).ok();
  }
  const bool moves = op.Is<ops::Transpose>() || op.Is<ops::Concat>() || op.Is<ops::Pack>() ||
                     op.Is<ops::Slice>() || op.Is<ops::StridedSlice>() || op.Is<ops::Reverse>() ||
                     op.Is<ops::Pad>() || op.Is<ops::Split>() || op.Is<ops::SplitV>() ||
                     op.Is<ops::Unpack>();
  return moves && to != DType::kString;
}

const Tensor& LargestOf(const std::vector<Tensor>& tensors) {
  return *std::max_element(tensors.begin(), tensors.end(), [](const Tensor& a, const Tensor& b) {
    return a.byte_size() < b.byte_size();
  });
}

struct FoldCost {
  int64_t elements = 0;
  double multiplications = 0;
};

// Empty if this fold alone is too much.
std::optional<FoldCost> CostOfFold(const Node& node, const std::vector<Tensor>& inputs) {
  std::set<const void*> seen;
  int64_t taken = 0;
  for (const Tensor& input : inputs) {
    if (seen.insert(input.identity()).second) taken += input.size();
  }
  const Tensor& largest = LargestOf(inputs);
  int64_t given = 0;
  for (const Value* output : node.outputs()) {
    // Where only the data tells the size, as in Where or Unique, it is near that of the input.
    const int64_t count = output->shape().element_count().number_or(largest.size());
    const int64_t bytes = std::max<int64_t>(ByteSize(output->dtype(), count), count);
    if (count > largest.size() && bytes > limits::kExpandedConstantBytes) return std::nullopt;
    given += count;
  }
  if (given > taken + kAllowedGrowth) return std::nullopt;

  double work_per_result = 0;
  if (node.op().traits().scale == Scale::kWeighted || node.op().Is<ops::Conv3D>() ||
      node.op().Is<ops::TransposeConv3D>()) {
    work_per_result = static_cast<double>(inputs[1].size()) /
                      std::max<int64_t>(node.output()->dim(-1).number_or(1), 1);
  } else if (node.op().Is<ops::BatchMatMul>()) {
    work_per_result = std::max(inputs[0].dim(-1), inputs[0].dim(-2));
  } else if (const auto* pool = node.As<ops::Pool2D>()) {
    work_per_result = Product(pool->size);
  }
  if (work_per_result * given > kMaxFoldWork) return std::nullopt;
  return FoldCost{given, work_per_result * given};
}

// Equal for equal folds of the same weights. Reads only small tensors.
uint64_t RecipeOf(const Op& op, const std::vector<Tensor>& inputs, size_t result) {
  std::string text = Cat(op.name(), AttributesToString(op), '#', result);
  for (const Tensor& input : inputs) {
    Append(text, input.dims());
    if (input.byte_size() <= kSmallConstantBytes) {
      text.append(reinterpret_cast<const char*>(input.raw()), input.byte_size());
    } else {
      const auto lineage = input.lineage();
      text += Cat(reinterpret_cast<uintptr_t>(lineage.source), ':', lineage.recipe);
    }
  }
  return std::hash<std::string>()(text);
}

std::optional<std::vector<Tensor>> Defer(const Node& node, const std::vector<Tensor>& inputs) {
  const Tensor& largest = LargestOf(inputs);
  if (largest.byte_size() <= kSmallConstantBytes || !CannotFail(node)) return std::nullopt;
  int64_t folds = node.outputs().size();
  for (const Tensor& input : inputs) folds += input.deferred_depth();
  if (folds > kMaxDeferredFolds) return std::nullopt;

  std::vector<Tensor> results;
  for (const Value* output : node.outputs()) {
    const std::optional<Ints> dims = output->shape().numbers();
    if (!dims || ByteSize(output->dtype(), Product(*dims)) <= kSmallConstantBytes) {
      return std::nullopt;
    }
    auto fill = [op = node.op(), inputs, index = results.size()](Tensor& tensor) {
      // The buffer that was given is freed first, for the fold to use.
      const size_t bytes = std::exchange(tensor, Tensor()).byte_size();
      const absl::StatusOr<std::vector<Tensor>> computed = Evaluate(op, inputs);
      // CannotFail was wrong: write no file.
      if (!computed.ok() || (*computed)[index].byte_size() != bytes) std::abort();
      tensor = (*computed)[index];
    };
    results.push_back(
        Tensor::Deferred(output->dtype(), *dims, static_cast<int>(folds), std::move(fill),
                         {largest.lineage().source, RecipeOf(node.op(), inputs, results.size())}));
  }
  return results;
}

}  // namespace

std::optional<std::vector<Tensor>> FoldConstants(const Node& node) {
  const Op& op = node.op();
  if (node.inputs().empty() || node.outputs().empty() || op.traits().effect != Effect::kNone ||
      MarksQuantization(op) || TouchesQuantized(node)) {
    return std::nullopt;
  }
  std::vector<Tensor> inputs;
  for (const Value* input : node.inputs()) {
    if (input->constant() == nullptr) return std::nullopt;
    inputs.push_back(*input->constant());
  }
  if (!op.callees().empty()) return std::nullopt;

  if (const auto dims = node.output()->shape().numbers(); dims && ReshapedFrom(node.output())) {
    return std::vector<Tensor>{inputs[0].Reshaped(*dims)};
  }
  const std::optional<FoldCost> cost = CostOfFold(node, inputs);
  if (!cost) return std::nullopt;
  std::optional<std::vector<Tensor>> results = Defer(node, inputs);
  FoldBudget& budget = FoldBudget::Of(node);
  const FoldBudget::Bill bill =
      budget.BillFor(op, inputs, cost->elements, cost->multiplications, results.has_value());
  if (!budget.Allows(bill)) return std::nullopt;
  if (!results) {
    // A node that fails, as on an index out of range, stays: it may lie in a branch never taken.
    absl::StatusOr<std::vector<Tensor>> computed = Evaluate(op, inputs);
    if (!computed.ok()) return std::nullopt;
    results = *std::move(computed);
  }
  budget.Pay(bill, inputs, *results);
  return results;
}

}  // namespace flatlite
