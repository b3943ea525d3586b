// Goes through a module's regions, and hands each operation to its handler.
#pragma once

#include <map>
#include <string>

#include "converter/stablehlo/bytecode/module.h"
#include "converter/stablehlo/import.h"
#include "converter/stablehlo/lowered.h"

namespace flatlite::stablehlo {

// The values from around a region, by their numbers.
using Captures = std::map<int, Lowered>;

// Where a region's nodes go, and what they are called.
struct Site {
  Function* function = nullptr;
  OriginPtr caller;
  std::string prefix;
};

// One pass through a region.
struct Frame {
  const Lowered& At(int value) const {
    return value < region.first_value ? captures.at(value) : own[value - region.first_value];
  }

  const Region& region;
  const Captures& captures;
  const Site& site;
  std::vector<Lowered> own;  // As far as they are made.
};

class Lowering {
 public:
  Lowering(Module& module, const ModuleCall& call) : module_(module), call_(call) {}

  Module& module() const { return module_; }
  const ModuleCall& call() const { return call_; }

  // Any number of times for one region. An error names the operation at fault.
  absl::StatusOr<Outcome> Run(const Region& region, const Site& site, const Captures& captures,
                              const Outcome& arguments);

  // Counts steps against the limit on a model's nodes.
  absl::Status Spend(int64_t steps);

  // Those in the region itself.
  const std::vector<const Operation*>& UsersOf(const Region& region, int value);

 private:
  const std::vector<bool>& NeededOperations(const Region& region);
  absl::StatusOr<Outcome> RunOperations(Frame& frame);
  absl::StatusOr<Outcome> RunOperation(const Operation& operation, const Frame& frame);

  Module& module_;
  const ModuleCall& call_;
  int depth_ = 0;
  int64_t steps_ = 0;
  absl::Status located_error_;  // The last error that was given its operation's name.
  std::map<const Region*, std::map<int, std::vector<const Operation*>>> users_;
  std::map<const Region*, std::vector<bool>> needed_;
};

}  // namespace flatlite::stablehlo
