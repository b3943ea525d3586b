// Describes a platform that runs .tflite files. The other stages query a Target, and never test for
// a particular one.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "graph/builder.h"
#include "graph/memory/planner.h"
#include "graph/rewriter.h"
#include "targets/kernels.h"

namespace flatlite {

struct Target;

// Avoids what a kernel refuses or gets wrong. Legalize applies it, while the graph is float.
struct Workaround {
  std::string_view name;
  std::string_view reason;
  // Builds the node's result in another way, or returns null if the node is fine as it is.
  std::function<Value*(Builder&, const Node&, const Target&)> replacement;
  // Whether this workaround made the node, so that Legalize does not undo it. May be null.
  bool (*has_made)(const Node&, const Target&) = nullptr;
};

// Adapts a function for one operator into a `replacement`. It may also take the target.
template <class T, class... Context>
auto ForOperator(Value* (*function)(Builder&, const Node&, const T&, const Context&...)) {
  return [function](Builder& builder, const Node& node, [[maybe_unused]] const Target& target) {
    const T* op = node.As<T>();
    return op != nullptr ? function(builder, node, *op, static_cast<const Context&>(target)...)
                         : nullptr;
  };
}

// A workaround that must see the final graph, or that any other stage would undo.
struct LateWorkaround {
  std::string_view name;
  std::string_view reason;
  absl::Status (*apply)(Model&) = nullptr;
};

struct TargetArena {
  uint64_t bytes = 0;  // With the interpreter's own records.
  uint64_t bytes_with_fast_kernels = 0;
  MemoryPlan tensors;
  bool is_offline = false;  // Whether the file must hold these offsets.
};

// A lower bound on any plan. It is quick to compute, so that many graphs can be tried.
struct ArenaDemand {
  uint64_t kept = 0;                    // For as long as the interpreter lives.
  std::vector<uint64_t> while_running;  // For each node of the first signature.
};

struct MemoryModel {
  TargetArena (*plan)(const Model&) = nullptr;
  ArenaDemand (*demand)(const Model&) = nullptr;
};

// What becomes of a loop of known length, unless the user has it unrolled.
enum class Loops : uint8_t {
  kUnrolledForIntegers,  // So that each step gets its own scales.
  kUnrolled,
  kSmall,  // It stays a loop, in as little memory as can be.
};

struct Target {
  std::string name;  // For messages.
  KernelTable kernels;
  bool pins_batch_size = false;  // An unknown one is taken to be 1.
  bool needs_static_shapes = false;
  bool runs_only_first_signature = false;
  bool widens_weights = false;  // Whether it computes in float from float16 or int8 weights.
  Loops loops = Loops::kUnrolledForIntegers;
  bool has_releases = false;   // Whether its kernels are those of TensorFlow's numbered releases.
  std::optional<int> release;  // As 2'14, if the file may need no later one.

  // Checks that the table of kernels cannot express. Each may be null, and gives nothing for a node
  // that is fine.
  //
  // Why the target cannot run this node of a finished graph.
  std::string_view (*obstacle)(const Node& node) = nullptr;
  // Why the quantized kernel fails on this float node, whose first operand reaches this magnitude.
  std::string_view (*quantized_fault)(const Node& node, DType dtype, float magnitude) = nullptr;
  // Whether the float node's weights must be quantized per tensor, with activations of this type.
  std::function<bool(const Node& node, DType activations)> needs_one_scale;

  // In both lists the earlier goes first.
  std::vector<Workaround> workarounds;
  std::vector<LateWorkaround> late_workarounds;

  // Runs the nodes that it can, and leaves the others to this target. May be null.
  std::shared_ptr<const Target> accelerator;
  // Whether Legalize also rewrites nodes into forms that the accelerator takes, where it can.
  bool rewrites_for_accelerator = false;

  // For a model that it runs. Empty if its interpreter allocates as it goes.
  std::optional<MemoryModel> memory;
  // Why no arena can be promised, for a target that another tool plans. Else empty.
  std::string_view planned_elsewhere;

  KernelLimits KernelFor(const Op& op) const;
  bool Has(const Op& op) const { return KernelFor(op).types != 0; }
  // The type of the node's data, if the kernel does not take it.
  std::optional<DType> MissingType(const Node& node) const;
};

absl::Status ApplyLateWorkarounds(Model& model, const Target& target);

// Makes a late workaround of a rule, which sees quantized nodes too.
absl::Status RewriteEveryFunction(Model& model, const Rule& rule);
template <auto kFunction>
absl::Status Everywhere(Model& model) {
  return RewriteEveryFunction(model, MakeRule<kFunction>("workaround"));
}

// Why the target does not run the node. Empty if it does.
std::string ObstacleOf(const Node& node, const Target& target);

// Refuses a model that the target cannot run, and lists every kind of obstacle at once.
absl::Status CheckRunsOn(const Model& model, const Target& target);

}  // namespace flatlite
