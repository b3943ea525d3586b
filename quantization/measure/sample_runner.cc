#include "quantization/measure/sample_runner.h"

#include <algorithm>
#include <utility>

#include "graph/ops/random.h"
#include "quantization/numbers.h"
#include "support/status.h"

namespace flatlite::quantization {
namespace {

// Each slot has an arena of its own.
constexpr int kMostSlots = 16;
// Rounding may keep a loop from ever reaching its end.
constexpr int64_t kLoopIterationsPerSample = 10'000'000;

template <class T>
bool IsUnseeded(const Node& node) {
  const T* op = node.As<T>();
  return op != nullptr && op->seed == 0 && op->seed2 == 0;
}

template <class T>
void Seed(Function& function, Node& node) {
  if (!IsUnseeded<T>(node)) return;
  T op = *node.As<T>();
  op.seed = op.seed2 = 1;
  function.SetOp(node, op);
}

std::optional<Model> SeededCopy(const Model& model) {
  bool needed = false;
  for (const auto& function : model.functions()) {
    for (const Node& node : function->nodes()) {
      needed = needed || IsUnseeded<ops::Random>(node) || IsUnseeded<ops::Multinomial>(node);
    }
  }
  if (!needed) return std::nullopt;
  Model copy = model.Clone();
  for (const auto& function : copy.functions()) {
    for (Node* node = function->first_node(); node != nullptr; node = node->next()) {
      Seed<ops::Random>(*function, *node);
      Seed<ops::Multinomial>(*function, *node);
    }
  }
  return copy;
}

}  // namespace

Crew CrewFor(std::initializer_list<const Model*> models, int threads) {
  if (threads <= 0) threads = AvailableThreads();
  for (const Model* model : models) {
    for (const auto& function : model->functions()) {
      for (const Node& node : function->nodes()) {
        if (node.op().traits().effect != Effect::kNone) return {1, threads};
      }
    }
  }
  const int slots = std::min(threads, kMostSlots);
  return {slots, threads / slots};
}

SlotInterpreters::SlotInterpreters(const Model& model, const Signature& signature, Crew crew,
                                   KernelSet kernels, std::span<RunObserver* const> observers)
    : seeded_(SeededCopy(model)), signature_(signature) {
  for (const Value* input : model.FunctionOf(signature).inputs()) {
    input_types_.push_back(input->type());
  }
  for (int slot = 0; slot < crew.slots; ++slot) {
    const InterpreterOptions options{.kernels = kernels,
                                     .threads = crew.threads_per_slot,
                                     .observer = observers.empty() ? nullptr : observers[slot],
                                     .max_loop_iterations = kLoopIterationsPerSample};
    interpreters_.push_back(std::make_unique<Interpreter>(seeded_ ? *seeded_ : model, options));
  }
}

absl::StatusOr<std::span<const Tensor>> SlotInterpreters::Run(int slot, Sample sample) {
  for (size_t i = 0; i < std::min(sample.size(), input_types_.size()); ++i) {
    const Type& type = input_types_[i];
    Tensor& tensor = sample[i];
    if (tensor.dtype() != DType::kF32 && tensor.quantization() == nullptr) continue;
    if (type.dtype == DType::kF32) {
      tensor = RealTensor(tensor);
    } else if (type.quantization != nullptr && SizeOf(type.dtype) <= 2) {
      tensor = QuantizeTensor(RealTensor(tensor), type.dtype, type.quantization);
    }
  }
  return interpreters_[slot]->Run(signature_, sample);
}

absl::StatusOr<int64_t> RunInWaves(
    SampleStream& stream, int64_t begin, int64_t end, Crew crew,
    absl::FunctionRef<absl::Status(int slot, int64_t index, const Sample& sample)> run,
    absl::FunctionRef<void(int slot, int64_t index, const Sample& sample)> merge) {
  ThreadPool pool(crew.slots);
  std::vector<Sample> samples(crew.slots);
  std::vector<absl::Status> statuses(crew.slots);
  for (bool more = true; more && begin < end;) {
    int count = 0;
    while (count < crew.slots && begin + count < end) {
      FL_ASSIGN_OR_RETURN(more, stream.Next(samples[count]));
      if (!more) break;
      ++count;
    }
    pool.ParallelFor(count, [&](int64_t slot, int) {
      statuses[slot] = run(static_cast<int>(slot), begin + slot, samples[slot]);
    });
    for (int slot = 0; slot < count; ++slot, ++begin) {
      if (!statuses[slot].ok()) return InContext(statuses[slot], stream.Describe(begin));
      merge(slot, begin, samples[slot]);
    }
  }
  return begin;
}

}  // namespace flatlite::quantization
