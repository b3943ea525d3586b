#include "passes/new_nans.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "graph/ops/elementwise.h"

namespace flatlite {
namespace {

constexpr auto kIsNan = [](auto number) { return std::isnan(number); };

bool HasFloat32Parts(const Tensor& tensor) {
  return tensor.dtype() == DType::kF32 || tensor.dtype() == DType::kC64;
}

bool HoldsNan(const Tensor& tensor) {
  if (HasFloat32Parts(tensor)) return std::ranges::any_of(tensor.values<float>(), kIsNan);
  return tensor.dtype() == DType::kF64 && std::ranges::any_of(tensor.values<double>(), kIsNan);
}

template <class T>
void ReplaceNans(Tensor& tensor) {
  std::ranges::replace_if(tensor.mutable_values<T>(), kIsNan, std::numeric_limits<T>::quiet_NaN());
}

}  // namespace

void UnifyNewNans(const Node& node, std::span<Tensor> results) {
  if (node.op().Is<ops::Bitcast>() || node.op().Is<ops::Cast>()) return;
  const auto passes_one = [](const Value* operand) { return HoldsNan(*operand->constant()); };
  for (Tensor& result : results) {
    if (!HoldsNan(result) || std::ranges::any_of(node.inputs(), passes_one)) continue;
    (HasFloat32Parts(result) ? ReplaceNans<float> : ReplaceNans<double>)(result);
  }
}

}  // namespace flatlite
