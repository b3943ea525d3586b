// Calls of every kind, and operations that only hand values on.
#include <algorithm>

#include "converter/stablehlo/handlers.h"
#include "converter/xla/axes.h"
#include "converter/xla/reductions.h"
#include "converter/xla/windows.h"
#include "graph/compose/formulas.h"
#include "graph/compose/matching.h"
#include "graph/ops/reduction.h"

namespace flatlite::stablehlo {
namespace {

Outcome PassOn(Step& step) { return step.operands(); }

Outcome Elementwise(Step& step, Expr (*formula)(Expr)) {
  Lowered result(formula(step.Small(0)));
  result.spread = step.TensorAt(0).spread;
  return result;
}

Expr Erf(Expr x) { return Apply(ops::Unary::kErf, x); }

Outcome Largest(Step& step, Value* count) {
  return step.EmitAll(ops::TopK{}, {step.Full(0), count}, 2);
}

// What a composite computes is what its function does. Only a few have a builtin.
Outcome LowerComposite(Step& step) {
  const std::string_view name = step.TextAttr("name");
  if (step.IntAttr("version") == 1 && step.operand_count() == 1 &&
      step.TensorAt(0).declared != DType::kF64) {
    if (name == "chlo.erf") return Elementwise(step, Erf);
    if (name == "chlo.top_k")
      return Largest(step, step.Int(step.EntryAttr("composite_attributes", "k")));
  }
  return step.Call(step.TextAttr("decomposition"), step.operands());
}

// One that can only be checked as the model runs is dropped, as TensorFlow's assertions are.
Outcome CheckShapes(Step& step) {
  if (ScalarOf(step.Small(0)) == 0)
    Reject(step,
           "the module does not take these shapes: ", Printable(step.TextAttr("error_message")));
  return {};
}

Outcome CallBack(Step& step) {
  std::vector<Parts> arguments;
  Outcome results;
  for (const Lowered& operand : step.operands()) {
    if (operand.members != nullptr || operand.declared == DType::kF64)
      return Refuse(step, "it takes no tuples, and no float64");
    const Lowered whole = Whole(step, operand);
    // A token operand gives a token result, before the others.
    if (operand.value == nullptr) results.emplace_back();
    if (operand.value != nullptr) arguments.push_back({whole.value, whole.imaginary});
  }
  const int64_t number = step.EntryAttr("tf.backend_config", "called_index");
  if (!step.lowering().call().call_back) Refuse(step, "there is no function to call back");
  if (!step.ok()) return {};
  const absl::StatusOr<std::vector<Parts>> given =
      step.lowering().call().call_back(number, step.function(), arguments);
  if (!given.ok()) return step.Fail(given.status());
  for (const Parts& parts : *given) results.emplace_back(parts.real).imaginary = parts.imaginary;
  return results;
}

// (x, initial, sizes, strides, input dilations, window dilations, padding)
Outcome ReduceWindowsOfGivenSizes(Step& step) {
  const Attribute& callees = step.Attr("called_computations", Attribute::kList);
  Module& module = step.lowering().module();
  const Region* region =
      callees.items.size() == 1
          ? module.FindFunction(module.tables().AttributeAt(callees.items[0]).bytes)
          : nullptr;
  if (region == nullptr || step.operand_count() != 7)
    return Refuse(step, "it takes one operand at a time");
  const xla::Combiner combiner = xla::RequireCombiner(step, step.Computation(*region));
  const Values operands = step.Fulls(0, 2);
  const Sizes sizes = step.SizesIn(2);
  xla::Windows windows{.padding = step.SizesIn(6)};
  int operand = 3;
  for (Ints* list : {&windows.strides, &windows.input_dilations, &windows.window_dilations}) {
    const std::optional<Ints> numbers = step.Full(operand++)->Numbers();
    if (!numbers) return Refuse(step, "its strides and dilations must be constant");
    *list = *numbers;
  }
  return xla::ReduceWindowsOfSizes(step, operands[0], operands[1], combiner, sizes, windows);
}

Outcome LowerCustomCall(Step& step) {
  const std::string_view target = step.TextAttr("call_target_name");
  for (const std::string_view hint : {"Sharding", "LayoutConstraint", "annotate_device_placement",
                                      "xla.sdy.FuncResultSharding"}) {
    if (target == hint) return step.operands();
  }
  if (target == "shape_assertion") return CheckShapes(step);
  if (target == "tf.call_tf_function") return CallBack(step);
  if (step.result_dtype() == DType::kF64)
    return Refuse(step, "it computes in float64: export without jax_enable_x64");
  if (target == "mhlo.erf") return Elementwise(step, Erf);
  if (target == "mhlo.tan") return Elementwise(step, Tan);
  if (target == "mhlo.topk" && step.EntryAttr("mhlo.attributes", "largest", 1) != 0)
    return Largest(step, step.Int(step.EntryAttr("mhlo.attributes", "k")));
  if (target == "stablehlo.dynamic_top_k")
    return Largest(step, AsScalar(step, xla::AsIndex(step.Full(1))));
  if (target == "stablehlo.dynamic_reduce_window") return ReduceWindowsOfGivenSizes(step);
  return Refuse(step, "its target ", Quoted(target),
                " is native code, which a .tflite file cannot hold");
}

Outcome LowerTuple(Step& step) {
  if (std::ranges::any_of(step.operands(), [](const Lowered& x) { return x.members != nullptr; }))
    return Refuse(step, "it holds a tuple");
  Lowered tuple;
  tuple.members = std::make_shared<const std::vector<Lowered>>(step.operands());
  return tuple;
}

Outcome LowerTupleElement(Step& step) {
  const auto& members = step.operands()[0].members;
  const int64_t index = step.IntAttr("index");
  if (members == nullptr || index < 0 || index >= members->size())
    return Reject(step, "there is no such element");
  return (*members)[index];
}

Outcome NewToken(Step& /*step*/) { return Lowered(); }

}  // namespace

Handlers CallHandlers() {
  constexpr Treats kPasses = Treats::kPassesOn;
  return {
      {"call", kAnyCount, kPasses,
       [](Step& step) { return step.Call(step.TextAttr("callee"), step.operands()); }},
      {"composite", kAnyCount, kPasses, LowerComposite},
      {"custom_call", kAnyCount, kPasses, LowerCustomCall},
      {"optimization_barrier", kAnyCount, kPasses, PassOn},
      {"sdy.sharding_constraint", 1, kPasses, PassOn},
      {"sdy.reshard", 1, kPasses, PassOn},
      {"builtin.unrealized_conversion_cast", 1, kPasses, PassOn},
      {"tuple", kAnyCount, kPasses, LowerTuple},
      {"get_tuple_element", 1, kPasses, LowerTupleElement},
      {"create_token", 0, kPasses, NewToken},
      {"after_all", kAnyCount, kPasses, NewToken},
  };
}

}  // namespace flatlite::stablehlo
