// Runs samples in parallel, in such a way that no result depends on the number of threads.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "graph/model.h"
#include "runtime/interpreter.h"
#include "samples/sample_stream.h"
#include "support/thread_pool.h"

namespace flatlite {

// Rounding may keep a loop from ending, and even a valid model may loop forever.
inline constexpr int64_t kLoopIterationsPerSample = 10'000'000;

// Those that the signature reaches, each after those that it runs.
std::vector<const Function*> FunctionsOf(const Model& model, const Signature& signature);

// How threads are divided: among samples that run in parallel, one to a slot, and within each run.
struct Crew {
  int slots = 1;
  int threads_per_slot = 1;
  bool keeps_state = false;  // Whether a run depends on those before it.
  int64_t max_loop_iterations = kLoopIterationsPerSample;
  const Model* model = nullptr;  // Its memory use decides how many slots run at once.
  const Signature* signature = nullptr;
};

// Gives one slot if the model has state, since its samples must then run in order.
Crew CrewFor(const Model& model, const Signature& signature, int threads);

// What the tensors of one run take, as far as their shapes are known ahead of it.
int64_t MemoryOfRun(const Model& model, const Signature& signature, const Sample& sample);

int64_t BytesOf(std::span<const Tensor> tensors);

// An interpreter for each slot. Random operators draw the same numbers every time.
class SlotInterpreters {
 public:
  // `observers` is empty, or has one for each slot. They may see a copy of the model.
  SlotInterpreters(const Model& model, const Signature& signature, Crew crew, KernelSet kernels,
                   std::span<RunObserver* const> observers = {});

  // Takes real numbers for a quantized input too. The results last until the slot's next run.
  absl::StatusOr<std::span<const Tensor>> Run(int slot, Sample sample);

 private:
  std::optional<Model> seeded_;
  Signature signature_;
  std::vector<Type> input_types_;
  std::vector<std::unique_ptr<Interpreter>> interpreters_;
};

// Reads the stream from where it stands, up to the sample before `end`. Calls `run` on all slots at
// once, and then `merge` for each in the samples' order. Large samples fill fewer slots. Returns
// the index that it reached. A `light` sample takes no slot: it runs at once on the calling thread,
// and `run` and `merge` must not use the slot that they are given for it.
absl::StatusOr<int64_t> RunInWaves(
    SampleStream& stream, int64_t begin, int64_t end, Crew crew,
    absl::FunctionRef<absl::Status(int slot, int64_t index, const Sample& sample)> run,
    absl::FunctionRef<void(int slot, int64_t index, const Sample& sample)> merge,
    absl::FunctionRef<bool(int64_t index)> light = [](int64_t) { return false; });

}  // namespace flatlite
