#include "reports/comparison/sample_runner.h"

#include <algorithm>
#include <set>
#include <utility>

#include "graph/ops/random.h"
#include "graph/rounding.h"
#include "support/status.h"

namespace flatlite {
namespace {

// Each slot has an arena of its own.
constexpr int kMostSlots = 16;
// What the runs of one wave may take together, unless one alone takes more.
constexpr int64_t kWaveBytes = int64_t{512} << 20;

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

std::optional<Model> SeededCopy(const Model& model, const Signature& signature) {
  bool needed = false;
  for (const Function* function : FunctionsOf(model, signature)) {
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

// Plans only for a sample that is larger than all before it, and scales that figure for the others.
class MemoryEstimate {
 public:
  explicit MemoryEstimate(Crew crew) : crew_(crew) {}

  int64_t Of(const Sample& sample) {
    const int64_t bytes = BytesOf(sample);
    if (crew_.slots == 1 || bytes == 0) return 0;
    if (bytes > largest_) {
      largest_ = bytes;
      ratio_ = static_cast<double>(MemoryOfRun(*crew_.model, *crew_.signature, sample)) /
               static_cast<double>(bytes);
    }
    return static_cast<int64_t>(ratio_ * static_cast<double>(bytes));
  }

 private:
  Crew crew_;
  int64_t largest_ = 0;
  double ratio_ = 0;
};

}  // namespace

std::vector<const Function*> FunctionsOf(const Model& model, const Signature& signature) {
  std::vector<const Function*> functions;
  std::set<const Function*> seen;
  // Calls nest no deeper than limits::kCallDepth.
  const auto visit = [&](const auto& self, const Function* function) -> void {
    if (!seen.insert(function).second) return;
    for (const Node& node : function->nodes()) {
      for (const std::string& callee : node.op().callees()) self(self, model.FindFunction(callee));
    }
    functions.push_back(function);
  };
  visit(visit, &model.FunctionOf(signature));
  return functions;
}

Crew CrewFor(const Model& model, const Signature& signature, int threads) {
  if (threads <= 0) threads = AvailableThreads();
  Crew crew{.model = &model, .signature = &signature};
  for (const Function* function : FunctionsOf(model, signature)) {
    for (const Node& node : function->nodes()) {
      crew.keeps_state = crew.keeps_state || node.op().traits().effect != Effect::kNone;
    }
  }
  crew.slots = crew.keeps_state ? 1 : std::min(threads, kMostSlots);
  crew.threads_per_slot = threads / crew.slots;
  return crew;
}

int64_t MemoryOfRun(const Model& model, const Signature& signature, const Sample& sample) {
  std::vector<Ints> dims;
  for (const Tensor& tensor : sample) dims.push_back(tensor.dims());
  // These kernels pack no weights. A sample that cannot be planned runs alone, and says why then.
  const absl::StatusOr<MemoryPlan> plan =
      Interpreter(model, {.kernels = KernelSet::kReference}).Plan(signature, dims);
  return plan.ok() ? static_cast<int64_t>(plan->arena_bytes + plan->scratch_bytes) : kWaveBytes;
}

int64_t BytesOf(std::span<const Tensor> tensors) {
  int64_t bytes = 0;
  for (const Tensor& tensor : tensors) bytes += static_cast<int64_t>(tensor.byte_size());
  return bytes;
}

SlotInterpreters::SlotInterpreters(const Model& model, const Signature& signature, Crew crew,
                                   KernelSet kernels, std::span<RunObserver* const> observers)
    : seeded_(SeededCopy(model, signature)), signature_(signature) {
  for (const Value* input : model.FunctionOf(signature).inputs()) {
    input_types_.push_back(input->type());
  }
  for (int slot = 0; slot < crew.slots; ++slot) {
    const InterpreterOptions options{.kernels = kernels,
                                     .threads = crew.threads_per_slot,
                                     .observer = observers.empty() ? nullptr : observers[slot],
                                     .max_loop_iterations = crew.max_loop_iterations};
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
    absl::FunctionRef<void(int slot, int64_t index, const Sample& sample)> merge,
    absl::FunctionRef<bool(int64_t index)> light) {
  struct Member {
    Sample sample;
    int slot = 0;
    absl::Status status;
  };
  ThreadPool pool(crew.slots);
  MemoryEstimate memory(crew);
  std::optional<Sample> waiting;  // Read, but too large for the wave before.
  for (bool more = true; (more || waiting) && begin < end;) {
    std::vector<Member> wave;
    Ints member_in_slot;
    // Light samples wait in memory until the wave is merged, so their number is limited too.
    const int64_t wave_end = std::min(end, begin + 2 * int64_t{crew.slots});
    for (int64_t bytes = 0, index = begin;
         index < wave_end && std::ssize(member_in_slot) < crew.slots; ++index) {
      if (!waiting) {
        Sample next;
        FL_ASSIGN_OR_RETURN(more, stream.Next(next));
        if (!more) break;
        waiting = std::move(next);
      }
      bytes += light(index) ? BytesOf(*waiting) : memory.Of(*waiting);
      if (!wave.empty() && bytes > kWaveBytes) break;
      Member& member = wave.emplace_back(Member{*std::exchange(waiting, std::nullopt)});
      if (light(index)) {
        member.status = run(0, index, member.sample);
      } else {
        member.slot = static_cast<int>(member_in_slot.size());
        member_in_slot.push_back(index - begin);
      }
    }
    pool.ParallelFor(std::ssize(member_in_slot), [&](int64_t slot, int) {
      Member& member = wave[member_in_slot[slot]];
      member.status = run(member.slot, begin + member_in_slot[slot], member.sample);
    });
    for (const Member& member : wave) {
      if (!member.status.ok()) return InContext(member.status, stream.Describe(begin));
      merge(member.slot, begin++, member.sample);
    }
  }
  return begin;
}

}  // namespace flatlite
