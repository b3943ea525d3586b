#include "tests/runtime/fast/differential.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>
#include <string>

#include "runtime/kernels/fast/kernels.h"
#include "support/status.h"

namespace flatlite::fast {
namespace {

// Memory that starts as junk, and shows any write just past its end.
class GuardedBytes {
 public:
  explicit GuardedBytes(size_t size) : size_(size), lines_(size / sizeof(Line) + 2) {
    std::memset(lines_.data(), kJunk, lines_.size() * sizeof(Line));
  }

  std::byte* data() { return lines_.data()->bytes; }
  bool intact() {
    return std::count(data() + size_, data() + size_ + sizeof(Line), std::byte{kJunk}) ==
           sizeof(Line);
  }

 private:
  struct alignas(64) Line {
    std::byte bytes[64];
  };
  static constexpr int kJunk = 0x7B;

  size_t size_;
  std::vector<Line> lines_;
};

std::string DescribeTrial(const Trial& trial) {
  std::string text = Cat(trial.op.name(), AttributesToString(trial.op));
  for (const Tensor& input : trial.inputs) text += Cat(" ", ToString(input.dtype()), input.dims());
  return text;
}

absl::StatusOr<Tensor> UnboundResult(const Trial& trial) {
  std::vector<Type> types;
  for (const Tensor& input : trial.inputs) types.push_back(input.type());
  std::vector<Operand> operands;
  for (size_t i = 0; i < types.size(); ++i) operands.push_back({&types[i], &trial.inputs[i]});
  FL_ASSIGN_OR_RETURN(const std::vector<Fact> facts, trial.op.Infer(operands));
  const Type& type = facts[0].type;
  return Tensor::Unbound(type.dtype, *type.shape.numbers(),
                         trial.result_quantization ? trial.result_quantization : type.quantization);
}

// With the reference kernel where `routines` is null. Unsupported if they decline.
absl::StatusOr<Tensor> RunTrial(const Trial& trial, const Routines* routines, ThreadPool& threads) {
  FL_ASSIGN_OR_RETURN(Tensor result, UnboundResult(trial));
  std::vector<Tensor> operands = trial.inputs;
  std::vector<bool> constant(operands.size(), true);
  for (const int i : trial.varying) {
    constant[i] = false;
    operands[i] =
        Tensor::Unbound(operands[i].dtype(), operands[i].dims(), operands[i].quantization());
  }
  std::vector<const Tensor*> inputs;
  for (const Tensor& operand : operands) inputs.push_back(&operand);
  const std::array outputs{&result};

  Setup setup(Call(inputs, outputs, threads), constant);
  FL_ASSIGN_OR_RETURN(Kernel kernel, PrepareReferenceKernel(trial.op, setup));
  if (routines != nullptr) kernel = PrepareWith(*routines, trial.op, setup);
  if (!kernel) return Unsupported("declined");

  GuardedBytes scratch(setup.scratch_bytes());
  GuardedBytes bytes(result.byte_size());
  result.Bind(bytes.data());
  for (const int i : trial.varying) operands[i].Bind(trial.inputs[i].raw());
  FL_RETURN_IF_ERROR(kernel(Call(inputs, outputs, threads, scratch.data())));
  if (!scratch.intact() || !bytes.intact()) return InternalError("wrote out of bounds");
  return result.Clone();
}

// Empty if they match.
std::string FirstMismatch(const Trial& trial, const Tensor& actual, const Tensor& expected) {
  if (Identical(actual, expected)) return "";
  double largest = trial.term_size;
  for (int64_t i = 0; i < expected.size(); ++i) {
    const double magnitude = std::abs(expected.NumberAt(i));
    if (std::isfinite(magnitude)) largest = std::max(largest, magnitude);
  }
  for (int64_t i = 0; i < expected.size(); ++i) {
    const double got = actual.NumberAt(i);
    const double wanted = expected.NumberAt(i);
    if (got == wanted || (std::isnan(got) && std::isnan(wanted))) continue;
    const double allowed = trial.tolerance * (trial.relative ? std::abs(wanted) : largest) +
                           std::numeric_limits<float>::min();
    if (expected.dtype() != DType::kF32 || !std::isfinite(wanted) ||
        !(std::abs(got - wanted) <= allowed)) {
      return Cat("element ", i, " is ", got, ", not ", wanted);
    }
  }
  return "";
}

}  // namespace

void ExpectLikeReference(const Trial& trial) {
  static ThreadPool one(1);
  static ThreadPool three(3);
  SCOPED_TRACE(DescribeTrial(trial));
  const absl::StatusOr<Tensor> expected = RunTrial(trial, nullptr, one);
  ASSERT_TRUE(expected.ok()) << expected.status();
  for (const Routines* routines : AvailableRoutines()) {
    SCOPED_TRACE(std::string(routines->name));
    const absl::StatusOr<Tensor> alone = RunTrial(trial, routines, one);
    ASSERT_TRUE(alone.ok()) << alone.status();
    ASSERT_EQ(FirstMismatch(trial, *alone, *expected), "");
    const absl::StatusOr<Tensor> shared = RunTrial(trial, routines, three);
    ASSERT_TRUE(shared.ok()) << shared.status();
    ASSERT_TRUE(Identical(*shared, *alone)) << "threads change the result";
  }
}

void ExpectDeclined(const Trial& trial) {
  ThreadPool one(1);
  SCOPED_TRACE(DescribeTrial(trial));
  ASSERT_TRUE(RunTrial(trial, nullptr, one).ok());
  for (const Routines* routines : AvailableRoutines()) {
    EXPECT_EQ(MessageOf(RunTrial(trial, routines, one).status()), "declined");
  }
}

float Dice::ScaleNear(double scale) {
  return static_cast<float>(Flip() ? std::exp2(std::round(std::log2(scale)))
                                   : scale * Real(0.5F, 2));
}

QuantizationPtr Dice::QuantizationNear(double scale) {
  const float chosen = ScaleNear(scale);
  return PerTensor(chosen, OneOf<int64_t>({-128, Between(-128, 127), Between(-20, 20), 0}));
}

Tensor Dice::Floats(Ints dims, float bound) {
  Tensor tensor = Tensor::Uninitialized(DType::kF32, std::move(dims));
  for (float& element : tensor.mutable_values<float>()) element = Real(-bound, bound);
  return tensor;
}

Tensor Dice::Levels(Ints dims, QuantizationPtr quantization) {
  Tensor tensor = Tensor::Uninitialized(DType::kI8, std::move(dims));
  for (int8_t& element : tensor.mutable_values<int8_t>()) element = static_cast<int8_t>(engine_());
  return tensor.WithQuantization(std::move(quantization));
}

Tensor Dice::Int32s(Ints dims, int32_t bound) {
  Tensor tensor = Tensor::Uninitialized(DType::kI32, std::move(dims));
  for (int32_t& element : tensor.mutable_values<int32_t>()) element = Between(-bound, bound);
  return tensor;
}

Tensor Dice::Reals(bool int8, Ints dims, float bound) {
  return int8 ? Levels(std::move(dims), QuantizationNear(bound / 128))
              : Floats(std::move(dims), bound);
}

Tensor IndexTensor(const Ints& numbers) {
  return Tensor::OfInts(DType::kI32, {std::ssize(numbers)}, numbers);
}

}  // namespace flatlite::fast
