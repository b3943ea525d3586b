// The node that holds a whole module of StableHLO, as JAX exports it.
#include <algorithm>

#include "converter/stablehlo/import.h"
#include "converter/tensorflow/importer/model_importer.h"
#include "converter/tensorflow/importer/operation.h"

namespace flatlite::importer {
namespace {

constexpr int kOldestCallVersion = 4;
constexpr int kNewestCallVersion = 10;

std::vector<stablehlo::Parts> TensorsOf(NodeImporter& in, const Results& imported) {
  std::vector<stablehlo::Parts> tensors;
  for (const Imported& x : imported)
    tensors.push_back({x.is_complex() ? x.value : in.ValueOf(x), x.imaginary});
  return tensors;
}

Results ResultsOf(const std::vector<stablehlo::Parts>& tensors) {
  Results results;
  for (const stablehlo::Parts& parts : tensors)
    results.emplace_back(parts.real).imaginary = parts.imaginary;
  return results;
}

// Where there are several, the one for the CPU is what TensorFlow would run beside flatlite.
std::optional<int> PlatformOf(const SourceAttribute* platforms) {
  if (platforms == nullptr || platforms->strings.size() < 2) return std::nullopt;
  const auto cpu = std::ranges::find(platforms->strings, "CPU");
  return cpu == platforms->strings.end() ? 0 : cpu - platforms->strings.begin();
}

Results ImportModuleCall(NodeImporter& in) {
  const int version = in.IntAttr("version");
  if (version < kOldestCallVersion || version > kNewestCallVersion) {
    return Refuse(in, "it has the version ", version, ", and flatlite knows ", kOldestCallVersion,
                  " to ", kNewestCallVersion);
  }
  if (const SourceAttribute* sizes = in.FindAttr("dim_args_spec");
      sizes != nullptr && !sizes->strings.empty()) {
    return Refuse(in, "export it with a JAX of 2023 or later, or with known shapes");
  }
  const SourceAttribute* module = in.FindAttr("module");
  if (module == nullptr || module->strings.size() != 1) return Reject(in, "it holds no module");
  const auto call_back = [&](int64_t number, Function& into,
                             const std::vector<stablehlo::Parts>& arguments)
      -> absl::StatusOr<std::vector<stablehlo::Parts>> {
    const std::vector<int>& functions = in.node().computations;
    FL_REQUIRE(number >= 0 && number < std::ssize(functions), "there is no function ", number,
               " to call back");
    FL_ASSIGN_OR_RETURN(const Results results,
                        in.parent().ImportFunction(functions[number], into, ResultsOf(arguments)));
    std::vector<stablehlo::Parts> tensors = TensorsOf(in, results);
    FL_RETURN_IF_ERROR(in.status());
    return tensors;
  };
  stablehlo::ModuleCall call{module->strings[0], in.node().attributes, TensorsOf(in, in.imported()),
                             PlatformOf(in.FindAttr("platforms")), in.origin()};
  if (!in.node().computations.empty()) call.call_back = call_back;
  if (!in.ok()) return {};
  const absl::StatusOr<std::vector<stablehlo::Parts>> results =
      stablehlo::ImportModule(call, in.function());
  return results.ok() ? ResultsOf(*results) : in.Fail(results.status());
}

}  // namespace

Operations XlaModuleOperations() {
  return {{"XlaCallModule", AtLeast(0), ImportModuleCall, "See [StableHLO](stablehlo.md)."}};
}

}  // namespace flatlite::importer
