// The fused LSTM: in float, with weights in bytes, and wholly in integers.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

#include "runtime/kernels/reference/elements.h"
#include "runtime/kernels/reference/fixed_point.h"
#include "runtime/kernels/reference/gate_functions.h"
#include "runtime/kernels/reference/operators.h"
#include "runtime/kernels/reference/recurrent_steps.h"

namespace flatlite::reference {
namespace {

using ops::Lstm;

// One call's tensors by their roles. Each is null if it is left out.
struct LstmTensors {
  LstmTensors(const Lstm& op, const Call& call)
      : last(StateOf(op, call, Lstm::kOutputState, 1)),
        cell(StateOf(op, call, Lstm::kCellState, call.output_count() - 1)) {
    const auto part = [&](int number) {
      return op.PlaceOf(number) >= 0 ? &call.input(op.PlaceOf(number)) : nullptr;
    };
    for (int i = 0; i < Lstm::kGateCount; ++i) {
      gates[i] = {part(Lstm::kInputWeights + i), part(Lstm::kRecurrentWeights + i),
                  part(Lstm::PeepholeOf(i)), part(Lstm::kBiases + i),
                  part(Lstm::kNormalizations + i)};
    }
    projection = part(Lstm::kProjection);
    projection_bias = part(Lstm::kProjectionBias);
    cells = gates[Lstm::kOutputGate].recurrent->dim(0);
    outputs = gates[Lstm::kOutputGate].recurrent->dim(1);
  }

  static const Tensor& StateOf(const Lstm& op, const Call& call, int part, int output) {
    return op.PlaceOf(part) >= 0 ? call.input(op.PlaceOf(part)) : call.output(output);
  }

  // The scratch starts with room for a copy of each state, and the kernel's own follows.
  size_t cell_offset() const { return (last.byte_size() + 7) / 8 * 8; }
  size_t work_offset() const { return cell_offset() + (cell.byte_size() + 7) / 8 * 8; }

  bool has_input_gate() const { return gates[Lstm::kInputGate].weights != nullptr; }

  struct Gate {
    const Tensor* weights;
    const Tensor* recurrent;
    const Tensor* peephole;
    const Tensor* bias;
    const Tensor* normalization;
  };
  std::array<Gate, Lstm::kGateCount> gates{};
  const Tensor* projection;
  const Tensor* projection_bias;
  const Tensor& last;
  const Tensor& cell;
  int64_t cells;
  int64_t outputs;
};

// Calls step(x, last output, cell) for each row of the input, and collects the outputs.
template <class T, class Cell, class Step>
void ForEachLstmStep(const Lstm& op, const Call& call, const LstmTensors& t, const Step& step) {
  const Tensor& x = call.input(0);
  const int64_t rows = CountOf(x, 0, x.rank() - 1);
  const auto changeable = [&](const Tensor& state, int part, int output, size_t offset) {
    if (op.PlaceOf(part) < 0) return call.output(output).mutable_raw();
    CopyBytes(call.scratch() + offset, state.raw(), state.byte_size());
    return call.scratch() + offset;
  };
  auto* const lasts = reinterpret_cast<T*>(changeable(t.last, Lstm::kOutputState, 1, 0));
  auto* const cells = reinterpret_cast<Cell*>(
      changeable(t.cell, Lstm::kCellState, call.output_count() - 1, t.cell_offset()));
  for (int64_t row = 0; row < rows; ++row) {
    const int64_t sequence = x.rank() == 2 ? row : op.time_major ? row % x.dim(1) : row / x.dim(1);
    T* last = lasts + sequence * t.outputs;
    step(x.data<T>() + row * x.dim(-1), last, cells + sequence * t.cells);
    std::copy_n(last, t.outputs, call.output().mutable_data<T>() + row * t.outputs);
  }
}

float Clipped(float x, float clip) { return clip > 0 ? std::clamp(x, -clip, clip) : x; }

void NormalizeGate(std::span<float> gate, const float* factors) {
  const auto count = static_cast<float>(gate.size());
  float sum = 0;
  for (const float x : gate) sum += x;
  const float mean = sum / count;
  float squares = 0;
  for (const float x : gate) squares += (x - mean) * (x - mean);
  const float inverse = 1 / std::sqrt(squares / count + 1e-8F);
  for (float& x : gate) x = (x - mean) * inverse * *factors++;
}

void RunRealLstm(const Lstm& op, const Call& call) {
  const LstmTensors t(op, call);
  auto* const all_gates = reinterpret_cast<float*>(call.scratch() + t.work_offset());
  auto* const levels = reinterpret_cast<int8_t*>(all_gates + Lstm::kGateCount * t.cells);
  ForEachLstmStep<float, float>(op, call, t, [&](const float* x, float* last, float* cell) {
    const auto compute = [&](int number) {
      const LstmTensors::Gate& gate = t.gates[number];
      const std::span sums(all_gates + number * t.cells, t.cells);
      const auto* bias = gate.bias->data<float>();
      for (int64_t i = 0; i < t.cells; ++i) sums[i] = gate.normalization ? 0 : bias[i];
      AddRowProducts(*gate.weights, x, op.asymmetric_inputs, levels, sums.data());
      AddRowProducts(*gate.recurrent, last, op.asymmetric_inputs, levels, sums.data());
      for (int64_t i = 0; gate.peephole && i < t.cells; ++i) {
        sums[i] += RealWeightAt(*gate.peephole, i) * cell[i];
      }
      if (gate.normalization) NormalizeGate(sums, gate.normalization->data<float>());
      for (int64_t i = 0; i < t.cells; ++i) {
        const float sum = gate.normalization ? sums[i] + bias[i] : sums[i];
        sums[i] =
            number == Lstm::kCellGate ? ActivateCell(op.activation, sum) : 1 / (1 + std::exp(-sum));
      }
      return sums.data();
    };
    const float* input = t.has_input_gate() ? compute(Lstm::kInputGate) : nullptr;
    const float* forget = compute(Lstm::kForgetGate);
    const float* fresh = compute(Lstm::kCellGate);
    for (int64_t i = 0; i < t.cells; ++i) {
      const float taken = input ? input[i] : 1 - forget[i];
      cell[i] = Clipped(forget[i] * cell[i] + taken * fresh[i], op.cell_clip);
    }
    float* hidden = compute(Lstm::kOutputGate);
    for (int64_t i = 0; i < t.cells; ++i) hidden[i] *= ActivateCell(op.activation, cell[i]);
    if (t.projection == nullptr) return CopyBytes(last, hidden, t.cells * sizeof(float));
    for (int64_t i = 0; i < t.outputs; ++i) {
      last[i] = t.projection_bias ? t.projection_bias->data<float>()[i] : 0;
    }
    AddRowProducts(*t.projection, hidden, op.asymmetric_inputs, levels, last);
    for (int64_t i = 0; i < t.outputs; ++i) last[i] = Clipped(last[i], op.projection_clip);
  });
}

Prepared PrepareRealLstm(const Lstm& op, Setup& setup) {
  const LstmTensors t(op, setup);
  for (int i = 1; i < setup.input_count(); ++i) {
    const Tensor& part = setup.input(i);
    const bool is_weights = op.parts[i] < Lstm::kBiases || op.parts[i] == Lstm::kProjection;
    if (is_weights && IsQuantized(part) && !IsPerTensor(part)) {
      return Unsupported("its weights have a scale for each channel");
    }
    if (is_weights ? !IsRealWeights(part) : part.dtype() != DType::kF32) return NoKernel(setup);
  }
  if (t.last.dtype() != DType::kF32 || t.cell.dtype() != DType::kF32) return NoKernel(setup);
  setup.ReserveScratch(t.work_offset() + Lstm::kGateCount * t.cells * sizeof(float) +
                       std::max({setup.input(0).dim(-1), t.cells, t.outputs}));
  return Infallible([op](const Call& call) { RunRealLstm(op, call); });
}

// The gates' sums are int16, in units of 2^-12.
constexpr int kGateIntegerBits = 3;

struct IntegerLstm {
  struct Gate {
    Multiplier weights;
    Multiplier recurrent;
    Multiplier peephole;
  };
  std::array<Gate, Lstm::kGateCount> gates{};
  Multiplier hidden;
  int cell_integer_bits = 0;
  int32_t cell_clip = 0;
};

int32_t ShortSum(int64_t a, int64_t b) {
  return static_cast<int32_t>(std::clamp<int64_t>(a + b, INT16_MIN, INT16_MAX));
}

// Like LiteRT, this takes tanh for the activation, whatever the options say.
void RunIntegerLstm(const Lstm& op, const IntegerLstm& plan, const Call& call) {
  const LstmTensors t(op, call);
  const int32_t x_zero_point = ZeroPointOf(call.input(0));
  const int32_t last_zero_point = ZeroPointOf(t.last);
  auto* const next = reinterpret_cast<int8_t*>(call.scratch() + t.work_offset());
  ForEachLstmStep<int8_t, int16_t>(op, call, t, [&](const int8_t* x, int8_t* last, int16_t* cell) {
    for (int64_t i = 0; i < t.cells; ++i) {
      const auto compute = [&](int number) {
        const LstmTensors::Gate& gate = t.gates[number];
        const IntegerLstm::Gate& scales = plan.gates[number];
        const auto biased = static_cast<int32_t>(int64_t{gate.bias->data<int32_t>()[i]} +
                                                 LevelDot(*gate.weights, i, x, x_zero_point));
        int32_t sum = ShortSum(0, Rescale(biased, scales.weights));
        sum = ShortSum(
            sum, Rescale(LevelDot(*gate.recurrent, i, last, last_zero_point), scales.recurrent));
        if (gate.peephole) {
          sum =
              ShortSum(sum, Rescale(gate.peephole->data<int16_t>()[i] * cell[i], scales.peephole));
        }
        return (number == Lstm::kCellGate ? GateTanh : GateLogistic)(sum, kGateIntegerBits);
      };
      const int32_t forget = compute(Lstm::kForgetGate);
      const int32_t taken = t.has_input_gate() ? compute(Lstm::kInputGate) : INT16_MAX - forget;
      const int32_t level = ShortSum(
          RoundingShiftRight(forget * cell[i], 15),
          RoundingShiftRight(taken * compute(Lstm::kCellGate), 15 + plan.cell_integer_bits));
      cell[i] = static_cast<int16_t>(
          plan.cell_clip > 0 ? std::clamp(level, -plan.cell_clip, plan.cell_clip) : level);
      const int32_t hidden = compute(Lstm::kOutputGate) * GateTanh(cell[i], plan.cell_integer_bits);
      next[i] = SaturatingCast<int8_t>(1.0 * Rescale(hidden, plan.hidden) + op.hidden_zero_point);
    }
    CopyBytes(last, next, t.cells);
  });
}

bool HasLevels(const Tensor& tensor, DType dtype) {
  return tensor.dtype() == dtype && IsPerTensor(tensor);
}

Prepared PrepareIntegerLstm(const Lstm& op, Setup& setup) {
  const LstmTensors t(op, setup);
  if (t.projection || t.gates[Lstm::kForgetGate].normalization) {
    return Unsupported("an integer LSTM has a projection or layer normalization");
  }
  if (!HasLevels(t.last, DType::kI8) || !HasLevels(t.cell, DType::kI16)) return NoKernel(setup);
  FL_REQUIRE(op.hidden_scale > 0 && std::isfinite(op.hidden_scale),
             "its fifth intermediate tensor has no scale");
  const auto scale = [](const Tensor& tensor) { return tensor.quantization()->scale(); };
  const float exponent = std::round(std::log2(scale(t.cell)));
  if (std::abs(std::log2(scale(t.cell)) - exponent) >= 1e-3F || exponent < -15 || exponent > -9) {
    return Unsupported("its cell's scale is ", scale(t.cell),
                       ", which is no power of two from 2^-15 to 2^-9");
  }
  IntegerLstm plan{.hidden = QuantizeMultiplier(static_cast<float>(0x1p-30 / op.hidden_scale)),
                   .cell_integer_bits = 15 + static_cast<int>(exponent),
                   .cell_clip = SaturatingCast<int16_t>(op.cell_clip / scale(t.cell))};
  const auto to_gate = [&](const Tensor& weights, float operand_scale) {
    return QuantizeMultiplier(scale(weights) * operand_scale / 0x1p-12F);
  };
  for (int i = t.has_input_gate() ? 0 : 1; i < Lstm::kGateCount; ++i) {
    const LstmTensors::Gate& gate = t.gates[i];
    if (!HasLevels(*gate.weights, DType::kI8) || !HasLevels(*gate.recurrent, DType::kI8) ||
        (gate.peephole && !HasLevels(*gate.peephole, DType::kI16)) ||
        gate.bias->dtype() != DType::kI32) {
      return Unsupported("an integer LSTM needs int8 weights of one scale each, and int32 biases");
    }
    plan.gates[i] = {to_gate(*gate.weights, scale(setup.input(0))),
                     to_gate(*gate.recurrent, scale(t.last)),
                     gate.peephole ? to_gate(*gate.peephole, std::exp2(exponent)) : Multiplier()};
  }
  setup.ReserveScratch(t.work_offset() + t.cells);
  return Infallible([op, plan](const Call& call) { RunIntegerLstm(op, plan, call); });
}

}  // namespace

Prepared Prepare(const ops::Lstm& op, Setup& setup) {
  if (setup.input(0).dtype() == DType::kF32) return PrepareRealLstm(op, setup);
  return HasLevels(setup.input(0), DType::kI8) ? PrepareIntegerLstm(op, setup) : NoKernel(setup);
}

}  // namespace flatlite::reference
