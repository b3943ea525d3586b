// float64 arithmetic on constants is done while converting, in float64.
#include <algorithm>
#include <cfloat>
#include <cmath>
#include <map>

#include "converter/tensorflow/importer/model_importer.h"
#include "converter/tensorflow/importer/operation.h"
#include "converter/tensorflow/importer/precision/float64.h"
#include "passes/new_nans.h"
#include "runtime/node_runner.h"

namespace flatlite::importer {
namespace {

// For one model, in elements. A table of more is computed as the model runs.
struct Float64Budget {
  int64_t left = int64_t{1} << 23;
};

// Computes values that follow from constants alone, whether or not folding has left them as nodes.
class Evaluator {
 public:
  // `forbidden` is a type that no result may have.
  Evaluator(NodeImporter& in, int most_nodes, DType forbidden)
      : budget_(in.parent().State<Float64Budget>()),
        nodes_left_(most_nodes),
        forbidden_(forbidden) {}

  std::optional<Tensor> Evaluate(const Value* value) {
    if (value->constant() != nullptr) return *value->constant();
    const Node* node = value->producer();
    if (node == nullptr || (!known_.contains(node) && !Run(*node))) return std::nullopt;
    return known_[node][value->index()];
  }

 private:
  bool Run(const Node& node) {
    if (--nodes_left_ < 0 || node.inputs().empty() || node.op().traits().effect != Effect::kNone ||
        !node.op().callees().empty()) {
      return false;
    }
    Model scratch;
    Builder builder(scratch.AddFunction("constants"));
    Values operands;
    for (const Value* input : node.inputs()) {
      const std::optional<Tensor> tensor = Evaluate(input);
      if (!tensor) return false;
      operands.push_back(builder.Constant(*tensor));
    }
    // With constant operands, inference knows the sizes.
    const absl::StatusOr<Node*> sized =
        builder.function().AddNode(node.op(), operands, node.origin());
    if (!sized.ok()) return false;
    for (const Value* output : (*sized)->outputs()) {
      const int64_t count = output->shape().element_count().number_or(INT64_MAX);
      if (output->dtype() == forbidden_ || count > budget_.left) return false;
      budget_.left -= count;
    }
    absl::StatusOr<std::vector<Tensor>> results = NodeRunner(**sized, KernelSet::kReference).Run();
    if (!results.ok()) return false;
    UnifyNewNans(**sized, *results);
    known_[&node] = *std::move(results);
    return true;
  }

  Float64Budget& budget_;
  int nodes_left_;
  DType forbidden_;
  std::map<const Node*, std::vector<Tensor>> known_;
};

// The node's inputs as constants of `into`, with all their digits.
std::optional<Results> ExactConstantInputs(NodeImporter& in, Function& into) {
  constexpr int kLookBehind = 16;
  Evaluator evaluator(in, kLookBehind, DType::kHandle);
  const bool is_lengthened = DeclaredType(in.node(), "SrcT").value_or(DType::kF64) != DType::kF64;
  Results inputs;
  for (const Imported& input : in.imported()) {
    if (input.value == nullptr) return std::nullopt;
    Imported exact = input;
    if (const Float64* known = Float64Of(input); known != nullptr && known->exact != nullptr) {
      exact.value = known->exact;
      exact.imaginary = known->exact_imaginary;
    } else if (IsFloat(input.value->dtype()) && !is_lengthened) {
      return std::nullopt;  // Only its stand-in is left.
    }
    for (Value** part : {&exact.value, &exact.imaginary}) {
      if (*part == nullptr) continue;
      const std::optional<Tensor> tensor = evaluator.Evaluate(*part);
      if (!tensor) return std::nullopt;
      *part = into.AddConstant(*tensor);
    }
    inputs.push_back(exact);
  }
  return inputs;
}

Imported ImportResult(NodeImporter& in, const Tensor& real,
                      const std::optional<Tensor>& imaginary) {
  if (real.dtype() != DType::kF64) {
    Imported result = in.Constant(real);
    if (imaginary) result.imaginary = in.Constant(*imaginary);
    return result;
  }
  Imported result = ImportFloat64Constant(in, real);
  if (!imaginary) return result;
  result.imaginary = ImportConstant(in, *imaginary).value;
  result.float64 = std::make_shared<Float64>(
      Float64{result.value, result.float64->exact, in.Constant(*imaginary)});
  return result;
}

// A large tensor of repeated numbers stays an operator, as it would in float32.
void KeepRepetitions(NodeImporter& in, Results& results) {
  const std::string& op = in.node().op;
  if ((op != "Fill" && op != "Tile" && op != "BroadcastTo") || !results[0].float64) return;
  Float64 known = *results[0].float64;
  results = RunHandler(in);
  known.stand_in = results[0].value;
  results[0].float64 = std::make_shared<Float64>(known);
}

}  // namespace

Imported ImportFloat64Constant(Builder& builder, const Tensor& exact) {
  constexpr int64_t kMostExamined = int64_t{1} << 16;
  Imported result = ImportConstant(builder, exact);
  const bool fits = exact.size() <= kMostExamined &&
                    std::ranges::all_of(exact.values<double>(), [](double number) {
                      return std::isinf(number) ||
                             (std::abs(number) <= FLT_MAX && number == static_cast<float>(number));
                    });
  result.float64 = std::make_shared<Float64>(
      Float64{.stand_in = result.value, .exact = builder.Constant(exact), .fits_float32 = fits});
  return result;
}

std::optional<Results> FoldInFloat64(NodeImporter& in) {
  constexpr int kLongestFormula = 256;
  if (in.node().has_effects || in.input_count() == 0) return std::nullopt;
  Model scratch;
  Function& function = scratch.AddFunction("float64");
  std::optional<Results> inputs = ExactConstantInputs(in, function);
  if (!inputs) return std::nullopt;
  NodeImporter wide(in.parent(), function, in.node(), *std::move(inputs), DType::kF64);
  const Results formulas = RunHandler(wide);
  if (!wide.ok() || formulas.empty()) return std::nullopt;

  // Forbids float32 results: a handler that computes in float32 would lose the extra digits.
  Evaluator evaluator(in, kLongestFormula, in.node().op == "Cast" ? DType::kHandle : DType::kF32);
  Results results;
  for (const Imported& formula : formulas) {
    if (formula.value == nullptr) return std::nullopt;
    const std::optional<Tensor> real = evaluator.Evaluate(formula.value);
    const std::optional<Tensor> imaginary =
        formula.is_complex() ? evaluator.Evaluate(formula.imaginary) : std::nullopt;
    if (!real || formula.is_complex() != imaginary.has_value()) return std::nullopt;
    results.push_back(ImportResult(in, *real, imaginary));
    results.back().narrowed_to = formula.narrowed_to;
  }
  KeepRepetitions(in, results);
  return results;
}

}  // namespace flatlite::importer
