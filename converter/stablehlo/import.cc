#include "converter/stablehlo/import.h"

#include "converter/stablehlo/lowering.h"
#include "passes/passes.h"
#include "support/status.h"

namespace flatlite::stablehlo {

absl::StatusOr<std::vector<Parts>> ImportModule(const ModuleCall& call, Function& into) {
  FL_ASSIGN_OR_RETURN(Module module, Module::Read(call.bytecode));
  const Region* main = module.FindFunction("main");
  FL_REQUIRE(main != nullptr, "its module has no function 'main'");
  Builder builder(into, FoldConstants);
  builder.SetOrigin(call.origin);

  // The platform and the tokens come first, and the caller knows neither.
  Outcome arguments;
  auto given = call.arguments.begin();
  for (const int index : main->argument_types) {
    const DeclaredType& type = module.tables().TypeAt(index);
    if (type.kind == DeclaredType::kTensor && type.dtype == DType::kF64)
      return Unsupported("its module takes float64: export without jax_enable_x64");
    if (type.levels != nullptr)
      return Unsupported("its module takes a quantized type: export it with float inputs");
    if (call.platform && arguments.empty()) {
      FL_REQUIRE(IsIndex(type.dtype), "its module takes no platform, but it names several");
      arguments.emplace_back(builder.Scalar(*call.platform, type.dtype));
    } else if (type.kind == DeclaredType::kToken) {
      arguments.emplace_back();
    } else {
      FL_REQUIRE(given != call.arguments.end(), "its module takes more than ",
                 Counted(std::ssize(call.arguments), "tensor"));
      arguments.emplace_back(given->real).imaginary = given->imaginary;
      ++given;
    }
  }
  FL_REQUIRE(given == call.arguments.end(), "its module takes fewer than ",
             Counted(std::ssize(call.arguments), "tensor"));

  FL_ASSIGN_OR_RETURN(const Outcome results,
                      Lowering(module, call).Run(*main, {&into, call.origin, ""}, {}, arguments));
  std::vector<Parts> tensors;
  for (const Lowered& result : results) {
    FL_REQUIRE(result.members == nullptr, "its module gives a tuple");
    if (result.value == nullptr) continue;
    if (result.declared == DType::kF64)
      return Unsupported("its module gives float64: export without jax_enable_x64");
    const Lowered whole = Whole(builder, result);
    tensors.push_back({whole.value, whole.imaginary});
  }
  FL_RETURN_IF_ERROR(builder.status());
  return tensors;
}

}  // namespace flatlite::stablehlo
