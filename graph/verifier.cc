#include "graph/verifier.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "graph/ops/control.h"
#include "graph/ops/indexing.h"
#include "graph/ops/neural.h"
#include "graph/ops/opaque.h"
#include "support/limits.h"
#include "support/status.h"

namespace flatlite {
namespace {

absl::Status VerifyQuantization(const Type& type) {
  const Quantization* quantization = type.quantization.get();
  if (quantization == nullptr) return absl::OkStatus();
  const auto count = static_cast<int64_t>(quantization->scales.size());
  FL_REQUIRE(IsInteger(type.dtype), "a ", NumpyName(type.dtype), " tensor has a scale");
  FL_REQUIRE(count > 0 && quantization->zero_points.size() == quantization->scales.size(),
             "a tensor has ", count, " scales but ", quantization->zero_points.size(),
             " zero points");
  if (const int64_t block = quantization->block_size; block != 0) {
    const Ints dims = type.shape.numbers().value_or(Ints());
    FL_REQUIRE(type.dtype == DType::kI4 && dims.size() == 2 && block > 0 && dims[1] % block == 0 &&
                   dims[0] * (dims[1] / block) == count,
               count, " blocks of ", block, " do not fit ", NumpyName(type.dtype), ' ',
               Describe(type.shape));
  } else {
    FL_REQUIRE(count == 1 || (quantization->axis >= 0 && type.shape[quantization->axis] == count),
               count, " scales do not fit axis ", quantization->axis, " of ", Describe(type.shape));
  }
  for (const float scale : quantization->scales) {
    FL_REQUIRE(std::isfinite(scale) && scale >= 0, "a tensor has the scale ", scale);
  }
  const int bits = std::min(BitsOf(type.dtype), 32);
  const int64_t lowest = IsUnsigned(type.dtype) ? 0 : -(int64_t{1} << (bits - 1));
  for (const int64_t zero_point : quantization->zero_points) {
    FL_REQUIRE(zero_point >= lowest && zero_point < lowest + (int64_t{1} << bits),
               "the zero point ", zero_point, " is outside ", NumpyName(type.dtype));
  }
  return absl::OkStatus();
}

// Shapes may differ from one iteration or branch to another, so only element types are checked.
absl::Status VerifyPassed(std::span<Value* const> given, std::span<Value* const> taken,
                          const Function& callee, std::string_view role) {
  FL_REQUIRE(std::equal(given.begin(), given.end(), taken.begin(), taken.end(),
                        [](const Value* a, const Value* b) { return a->dtype() == b->dtype(); }),
             "the ", role, " of ", Quoted(callee.name()), " differ in number or type");
  return absl::OkStatus();
}

absl::Status VerifyCallee(const Function& callee, std::span<Value* const> arguments,
                          std::span<Value* const> results) {
  FL_RETURN_IF_ERROR(VerifyPassed(arguments, callee.inputs(), callee, "arguments"));
  return VerifyPassed(callee.outputs(), results, callee, "results");
}

absl::Status VerifyCall(const Model& model, const Node& node) {
  const std::span<Value* const> inputs = node.inputs();
  if (const auto* loop = node.As<ops::While>()) {
    const Function& condition = *model.FindFunction(loop->condition.name);
    FL_RETURN_IF_ERROR(VerifyPassed(inputs, condition.inputs(), condition, "arguments"));
    FL_REQUIRE(condition.outputs().size() == 1 && condition.outputs()[0]->dtype() == DType::kBool,
               "the condition ", Quoted(condition.name()), " does not give one bool");
    return VerifyCallee(*model.FindFunction(loop->body.name), inputs, node.outputs());
  }
  for (const std::string& callee : node.op().callees()) {
    FL_RETURN_IF_ERROR(VerifyCallee(*model.FindFunction(callee),
                                    inputs.subspan(node.As<ops::If>() ? 1 : 0), node.outputs()));
  }
  return absl::OkStatus();
}

class FunctionVerifier {
 public:
  using Depths = std::map<const Function*, int>;

  FunctionVerifier(const Function& function, const Depths& depths)
      : function_(function), depths_(depths), defined_(function.value_id_limit()) {}

  // Returns how deep calls nest below the function.
  absl::StatusOr<int> Run() {
    for (const Value* input : function_.inputs()) FL_RETURN_IF_ERROR(Define(*input));
    for (const Node& node : function_.nodes()) {
      const absl::Status status = VerifyNode(node);
      if (!status.ok()) return InContext(status, Cat("at ", *node.origin()));
    }
    for (const Value* output : function_.outputs()) FL_RETURN_IF_ERROR(Read(*output));
    return depth_;
  }

 private:
  absl::Status Define(const Value& value) {
    defined_[value.id()] = &value;
    if (value.dtype() == DType::kI4 && !std::ranges::all_of(value.uses(), TakesAsInt4)) {
      return Unsupported("int4 is only for the weights of a dense layer or a table's rows");
    }
    return VerifyQuantization(value.type());
  }

  absl::Status Read(const Value& value) {
    FL_REQUIRE(value.id() < function_.value_id_limit(), "a value belongs to another function");
    if (value.constant() != nullptr && defined_[value.id()] == nullptr) return Define(value);
    FL_REQUIRE(defined_[value.id()] == &value, "a value is used before it is computed");
    return absl::OkStatus();
  }

  absl::Status VerifyNode(const Node& node) {
    std::vector<Operand> operands;
    for (const Value* input : node.inputs()) {
      FL_RETURN_IF_ERROR(Read(*input));
      operands.push_back(input->operand());
    }
    FL_ASSIGN_OR_RETURN(const std::vector<Fact> results, node.op().Infer(operands));
    FL_REQUIRE(results.size() == node.outputs().size(), "the number of results is wrong");
    for (size_t i = 0; i < results.size(); ++i) {
      const Value& output = *node.outputs()[i];
      const Type& inferred = results[i].type;
      FL_REQUIRE(output.dtype() == inferred.dtype && MayEqual(output.shape(), inferred.shape),
                 node.op().name(), " gives ", inferred, ", not ", output.type());
      FL_RETURN_IF_ERROR(Define(output));
    }
    for (const std::string& name : node.op().callees()) {
      const Function* callee = function_.model().FindFunction(name);
      FL_REQUIRE(callee != nullptr, "there is no function ", Quoted(name));
      const auto below = depths_.find(callee);
      FL_REQUIRE(below != depths_.end(), "the function ", Quoted(name), " is recursive");
      depth_ = std::max(depth_, below->second + 1);
      if (depth_ > limits::kCallDepth) {
        return Unsupported("branches and loops nest beyond the limit of ", limits::kCallDepth);
      }
    }
    return VerifyCall(function_.model(), node);
  }

  const Function& function_;
  const Depths& depths_;
  std::vector<const Value*> defined_;
  int depth_ = 0;
};

bool AllDistinct(const std::vector<std::string>& names) {
  return std::set<std::string_view>(names.begin(), names.end()).size() == names.size();
}

}  // namespace

bool TakesAsInt4(const Use& use) {
  if (use.node == nullptr) return false;
  const Node& node = *use.node;
  const Value& weights = *node.input(use.index);
  if (weights.constant() == nullptr) return false;
  if (node.op().Is<ops::Opaque>()) return true;
  const Quantization* parameters = weights.quantization().get();
  const bool is_reader =
      node.op().Is<ops::FullyConnected>() || node.op().Is<ops::EmbeddingLookup>();
  return is_reader && use.index == 1 && node.output()->dtype() == DType::kF32 &&
         weights.rank() == 2 && parameters != nullptr && parameters->axis == 0 &&
         std::ranges::all_of(parameters->zero_points, [](int64_t zero) { return zero == 0; });
}

absl::Status Verify(const Model& model) {
  std::vector<std::string> names;
  for (const Signature& signature : model.signatures()) {
    const Function* function = model.FindFunction(signature.function);
    FL_REQUIRE(function != nullptr && function->inputs().size() == signature.inputs.size() &&
                   function->outputs().size() == signature.outputs.size(),
               "the signature ", Quoted(signature.name), " does not fit its function");
    FL_REQUIRE(AllDistinct(signature.inputs) && AllDistinct(signature.outputs), "the signature ",
               Quoted(signature.name), " has a name twice");
    names.push_back(signature.name);
  }
  FL_REQUIRE(AllDistinct(names), "two signatures have the same name");
  FunctionVerifier::Depths depths;
  for (const Function* function : model.CalleesFirst()) {
    FL_ASSIGN_OR_RETURN(const int depth, FunctionVerifier(*function, depths).Run());
    depths[function] = depth;
  }
  return absl::OkStatus();
}

}  // namespace flatlite
