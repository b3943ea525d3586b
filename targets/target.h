// All that is known of a place where files run. The other stages ask it, and name none.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "graph/builder.h"
#include "graph/memory/planner.h"
#include "targets/kernels.h"

namespace flatlite {

struct Target;

// Avoids what a kernel refuses or gets wrong. Legalize applies it, while the graph is float.
struct Workaround {
  std::string_view name;
  std::string_view reason;
  // The node's result by other means, or null if the node is right as it is.
  std::function<Value*(Builder&, const Node&, const Target&)> replacement;
  // Whether the node is its own work, which Legalize would undo. May be null.
  bool (*has_made)(const Node&, const Target&) = nullptr;
};

// Makes the replacement of a function for one operator, which may also ask for the target.
template <class T, class... Context>
auto ForOperator(Value* (*function)(Builder&, const Node&, const T&, const Context&...)) {
  return [function](Builder& builder, const Node& node, [[maybe_unused]] const Target& target) {
    const T* op = node.As<T>();
    return op != nullptr ? function(builder, node, *op, static_cast<const Context&>(target)...)
                         : nullptr;
  };
}

// One that must see the graph as it is written, or whose work any other stage would remove.
struct LateWorkaround {
  std::string_view name;
  std::string_view reason;
  absl::Status (*apply)(Model&) = nullptr;
};

struct TargetArena {
  uint64_t bytes = 0;  // With the interpreter's own records.
  MemoryPlan tensors;
};

struct Target {
  std::string_view name;  // For messages.
  KernelTable kernels;
  bool needs_static_shapes = false;  // An unknown batch size is then taken to be 1.
  bool runs_only_first_signature = false;
  bool widens_weights = false;  // Whether it computes in float from float16 or int8 weights.

  // What the table cannot say: why the quantized kernel fails on this float node, whose first
  // operand reaches this magnitude. Empty if it does not. May be null.
  std::string_view (*quantized_fault)(const Node& node, DType dtype, float magnitude) = nullptr;

  // In both lists the earlier goes first.
  std::vector<Workaround> workarounds;
  std::vector<LateWorkaround> late_workarounds;

  // The memory for a model that it runs. Null if its interpreter allocates as it goes.
  TargetArena (*plan_arena)(const Model&) = nullptr;

  KernelLimits KernelFor(const Op& op) const;
  bool Has(const Op& op) const { return KernelFor(op).types != 0; }
  // The type of the node's data, if the kernel does not take it.
  std::optional<DType> MissingType(const Node& node) const;
};

absl::Status ApplyLateWorkarounds(Model& model, const Target& target);

// Refuses a model that the target cannot run, and lists every kind of obstacle at once.
absl::Status CheckRunsOn(const Model& model, const Target& target);

}  // namespace flatlite
