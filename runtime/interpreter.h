#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "graph/memory/planner.h"
#include "graph/model.h"

namespace flatlite {

enum class KernelSet : uint8_t { kFast, kReference };

// Watches a run, inside branches and loops too: for calibration, comparison and profiling.
// A tensor's bytes are valid only during the call.
class RunObserver {
 public:
  virtual ~RunObserver() = default;
  // Each input of a function as it is entered, and each result of a node just after it ran.
  virtual void OnValue(const Function& /*function*/, const Value& /*value*/,
                       const Tensor& /*tensor*/) {}
  virtual void BeforeNode(const Node& /*node*/) {}
  // An input that the node changed in place, as a loop does its state, shows the change.
  virtual void AfterNode(const Node& /*node*/, std::span<const Tensor* const> /*inputs*/) {}
  // False lets a run skip the steps inside an int8 swish, whose values it then shows as garbage.
  virtual bool ReadsEveryValue() const { return true; }
};

struct InterpreterOptions {
  KernelSet kernels = KernelSet::kFast;
  int threads = 1;  // Zero means all that are available.
  RunObserver* observer = nullptr;
  int64_t max_loop_iterations = 0;            // Of all loops together in one run. Zero is no bound.
  const std::atomic<bool>* cancel = nullptr;  // Stops a run at the next node once it is true.
  int64_t max_tensor_bytes = 0;               // Of one computed tensor or arena. Zero is no bound.
};

// Runs a model, which must have passed Verify, stay unchanged and outlive it. A function is planned
// when it first runs and again whenever its inputs' shapes change. Variables and tables keep their
// contents from run to run. One thread at a time may use an interpreter; many may share a model.
class Interpreter {
 public:
  explicit Interpreter(const Model& model, const InterpreterOptions& options = {});
  Interpreter(const Interpreter&) = delete;
  Interpreter& operator=(const Interpreter&) = delete;
  ~Interpreter();

  // Takes the inputs in the signature's order. The outputs' bytes are valid until the next call:
  // Clone those that must last. Where all shapes are static, only the first run allocates.
  absl::StatusOr<std::span<const Tensor>> Run(const Signature& signature,
                                              std::span<const Tensor> inputs);

  // Plans the signature for inputs of these shapes, without running it. The byte count includes the
  // functions that it calls, but the list of blocks does not.
  absl::StatusOr<MemoryPlan> Plan(const Signature& signature, std::span<const Ints> input_dims);

  // The outputs' shapes for inputs of these, as far as they are known without a run.
  absl::StatusOr<std::vector<Shape>> OutputShapes(const Signature& signature,
                                                  std::span<const Ints> input_dims);

  // Forgets variables and tables, as if nothing had run.
  void ResetState();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace flatlite
