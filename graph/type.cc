#include "graph/type.h"

#include <utility>

#include "support/text.h"

namespace flatlite {

QuantizationPtr PerTensor(float scale, int64_t zero_point) {
  return std::make_shared<const Quantization>(Quantization{{scale}, {zero_point}});
}

QuantizationPtr PerChannel(std::vector<float> scales, int axis) {
  std::vector<int64_t> zero_points(scales.size());
  return std::make_shared<const Quantization>(
      Quantization{std::move(scales), std::move(zero_points), axis});
}

QuantizationPtr InBlocks(std::vector<float> scales, int block_size) {
  std::vector<int64_t> zero_points(scales.size());
  return std::make_shared<const Quantization>(
      Quantization{std::move(scales), std::move(zero_points), 0, block_size});
}

bool SameQuantization(const QuantizationPtr& a, const QuantizationPtr& b) {
  if (a == b || a == nullptr || b == nullptr) return a == b;
  return a->scales == b->scales && a->zero_points == b->zero_points &&
         a->block_size == b->block_size && (!a->per_channel() || a->axis == b->axis);
}

std::string ToString(const Type& type) {
  std::string text = Cat(type.dtype, type.shape);
  if (const Quantization* quantization = type.quantization.get()) {
    for (size_t i = 0; i < quantization->scales.size(); ++i) {
      text += Cat(i == 0 ? '{' : ',', quantization->scales[i], ':', quantization->zero_points[i]);
    }
    if (quantization->block_size != 0) {
      text += Cat('/', quantization->block_size);
    } else if (quantization->per_channel()) {
      text += Cat('@', quantization->axis);
    }
    text += '}';
  }
  return text;
}

}  // namespace flatlite
