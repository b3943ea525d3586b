// Turns a StableHLO module into nodes of the typed graph.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "graph/model.h"

namespace flatlite::stablehlo {

// A tensor as the typed graph holds it: in float32 if it is of any kind of float.
struct Parts {
  Value* real = nullptr;
  Value* imaginary = nullptr;  // Null unless it is complex.
};

struct ModuleCall {
  std::string_view bytecode;
  std::shared_ptr<const void> owner;  // Keeps it alive, for the weights that it holds.
  std::vector<Parts> arguments;
  // Which of the module's platforms is meant, if it takes that as a first argument.
  std::optional<int> platform;
  OriginPtr origin;
  // Adds to a function the nodes of one of the caller's own, which the module names by number.
  // Empty if it has none.
  std::function<absl::StatusOr<std::vector<Parts>>(int64_t number, Function& into,
                                                   const std::vector<Parts>& arguments)>
      call_back;
};

// Adds the nodes of the module's `main` to the end of `into`, and returns its results.
absl::StatusOr<std::vector<Parts>> ImportModule(const ModuleCall& call, Function& into);

}  // namespace flatlite::stablehlo
