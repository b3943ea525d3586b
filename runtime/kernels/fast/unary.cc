// Kernels that map each element of one operand.
#include <array>
#include <numeric>
#include <vector>

#include "runtime/kernels/fast/kernels.h"
#include "runtime/kernels/fast/work.h"
#include "runtime/kernels/reference/elements.h"

namespace flatlite::fast {
namespace {

// `map` takes (from, count, to).
template <class From, class To, class Map>
Kernel MapInParts(int input, double cycles_each, Map map) {
  return reference::Infallible([=](const Call& call) {
    const From* from = call.input(input).data<From>();
    To* to = call.output().mutable_data<To>();
    const int64_t count = call.output().size();
    SplitRange(call.threads(), count, cycles_each * count, [&](int64_t begin, int64_t end, int) {
      map(from + begin, end - begin, to + begin);
    });
  });
}

}  // namespace

Kernel LookupKernel(const Routines& routines, const Tensor& table, int input) {
  return MapInParts<uint8_t, uint8_t>(
      input, 0.4, [&routines, table](const uint8_t* from, int64_t count, uint8_t* to) {
        routines.look_up(from, count, table.data<uint8_t>(), to);
      });
}

Kernel PrepareLookup(const Routines& routines, const Op& op, Setup& setup, int input) {
  constexpr int kLevels = 256;
  const Tensor& x = setup.input(input);
  const Tensor& y = setup.output();
  for (const Tensor* tensor : {&x, &y}) {
    if (SizeOf(tensor->dtype()) != 1 || !reference::IsPerTensor(*tensor)) return {};
  }
  if (x.size() < kLevels) return {};

  Tensor levels = Tensor::Uninitialized(x.dtype(), {kLevels}).WithQuantization(x.quantization());
  std::iota(levels.mutable_data<uint8_t>(), levels.mutable_data<uint8_t>() + kLevels, 0);
  Tensor table = Tensor::Uninitialized(y.dtype(), {kLevels}).WithQuantization(y.quantization());
  std::vector<Tensor> operands;
  for (int i = 0; i < setup.input_count(); ++i) {
    if (i != input && (!setup.is_constant(i) || setup.input(i).size() != 1)) return {};
    operands.push_back(i == input ? levels : setup.input(i).Reshaped({}));
  }
  std::vector<const Tensor*> inputs;
  for (const Tensor& operand : operands) inputs.push_back(&operand);
  const std::array outputs{&table};
  const std::vector<bool> constant(inputs.size(), true);
  Setup on_levels(Call(inputs, outputs, setup.threads()), constant);
  const absl::StatusOr<Kernel> kernel = PrepareReferenceKernel(op, on_levels);
  if (!kernel.ok() || on_levels.scratch_bytes() > 0 || !(*kernel)(on_levels).ok()) return {};

  return LookupKernel(routines, table, input);
}

Kernel Prepare(const Routines& routines, const ops::Unary& op, Setup& setup) {
  if (!AllFloat(setup)) return PrepareLookup(routines, op, setup);
  const FloatMap map = routines.find_float_map(op.kind);
  return map != nullptr ? MapInParts<float, float>(0, 0.7, map) : Kernel();
}

Kernel Prepare(const Routines& routines, const ops::Clamp& op, Setup& setup) {
  if (!AllFloat(setup)) return PrepareLookup(routines, op, setup);
  return MapInParts<float, float>(0, 0.3,
                                  [&routines, op](const float* from, int64_t count, float* to) {
                                    routines.clamp(from, count, {op.lo, op.hi}, to);
                                  });
}

Kernel Prepare(const Routines& routines, const ops::LeakyRelu& op, Setup& setup) {
  if (!AllFloat(setup)) return PrepareLookup(routines, op, setup);
  return MapInParts<float, float>(0, 0.3,
                                  [&routines, op](const float* from, int64_t count, float* to) {
                                    routines.leaky_relu(from, count, op.alpha, to);
                                  });
}

Kernel Prepare(const Routines& routines, const ops::Quantize& op, Setup& setup) {
  const Tensor& y = setup.output();
  if (setup.input(0).dtype() != DType::kF32) return PrepareLookup(routines, op, setup);
  if (!IsInt8(y)) return {};
  const float scale = y.quantization()->scale();
  const int32_t zero_point = reference::ZeroPointOf(y);
  return MapInParts<float, int8_t>(0, 0.5,
                                   [=, &routines](const float* from, int64_t count, int8_t* to) {
                                     routines.quantize(from, count, scale, zero_point, to);
                                   });
}

Kernel Prepare(const Routines& routines, const ops::Dequantize&, Setup& setup) {
  const Tensor& x = setup.input(0);
  if (!IsInt8(x)) return {};
  const float scale = x.quantization()->scale();
  const int32_t zero_point = reference::ZeroPointOf(x);
  return MapInParts<int8_t, float>(0, 0.3,
                                   [=, &routines](const int8_t* from, int64_t count, float* to) {
                                     routines.dequantize(from, count, scale, zero_point, to);
                                   });
}

}  // namespace flatlite::fast
