#include "quantization/measure/patches.h"

#include <algorithm>
#include <map>

#include "graph/ops/filter_axis.h"
#include "graph/rounding.h"

namespace flatlite::quantization {
namespace {

// A fully connected layer is an image of one pixel.
struct PatchGeometry {
  int64_t images = 0;
  FilterAxis y;
  FilterAxis x;
};

PatchGeometry GeometryOf(const Weighted& layer, const Tensor& input, const Ints& output_dims) {
  if (layer.kind == Weighted::kDense) return {.images = input.size() / layer.inputs};
  if (input.dim(-1) != layer.inputs) return {};
  const auto axis = [&](int index, int64_t taps) {
    FilterAxis result{.input = input.dim(index + 1),
                      .output = output_dims[index + 1],
                      .taps = taps,
                      .stride = layer.window.strides[index],
                      .dilation = layer.window.dilations[index],
                      .transposed = layer.kind == Weighted::kTransposed};
    const int64_t padded = result.transposed ? result.output : result.input;
    result.padding = SlideWindow(layer.window, index, padded, taps).pad_before;
    return result;
  };
  return {input.dim(0), axis(0, layer.height), axis(1, layer.width)};
}

// Positions that the same taps read are summed together, so that the input is read only once.
struct PositionClasses {
  std::vector<int> of_position;
  std::vector<std::vector<int64_t>> taps;  // That read each class.
};

PositionClasses ClassesOf(const FilterAxis& axis) {
  std::vector<std::vector<int64_t>> readers(axis.input);
  for (int64_t tap = 0; tap < axis.taps; ++tap) {
    for (int64_t position = 0; position < axis.output; ++position) {
      const int64_t source = axis.Source(position, tap);
      if (source >= 0) readers[source].push_back(tap);
    }
  }
  PositionClasses classes;
  std::map<std::vector<int64_t>, int> numbers;
  for (const std::vector<int64_t>& taps : readers) {
    const auto [entry, is_new] = numbers.try_emplace(taps, classes.taps.size());
    if (is_new) {
      classes.taps.push_back(taps);
    }
    classes.of_position.push_back(entry->second);
  }
  return classes;
}

// Gives [row class][column class][channels], without the zero point.
template <class T>
std::vector<float> SumByClass(const Tensor& input, int64_t channels, const PositionClasses& rows,
                              const PositionClasses& columns) {
  std::vector<float> sums(rows.taps.size() * columns.taps.size() * channels);
  const float zero = input.quantization() ? input.quantization()->zero_point() : 0;
  const T* pixel = input.data<T>();
  const T* end = pixel + input.size();
  while (pixel < end) {
    for (const int row : rows.of_position) {
      for (const int column : columns.of_position) {
        float* sum = sums.data() + (row * columns.taps.size() + column) * channels;
#pragma omp simd
        for (int64_t c = 0; c < channels; ++c) sum[c] += static_cast<float>(pixel[c]) - zero;
        pixel += channels;
      }
    }
  }
  return sums;
}

template <class T>
void AppendReal(const Tensor& input, int64_t first, int64_t count, std::vector<float>& numbers) {
  const float scale = input.quantization() ? input.quantization()->scale() : 1;
  const float zero = input.quantization() ? input.quantization()->zero_point() : 0;
  numbers.resize(numbers.size() + count);
  const T* from = input.data<T>() + first;
  float* to = numbers.data() + numbers.size() - count;
#pragma omp simd
  for (int64_t i = 0; i < count; ++i) to[i] = (static_cast<float>(from[i]) - zero) * scale;
}

}  // namespace

void PatchSum::Add(const PatchSum& other) {
  if (other.count == 0) return;
  sums.resize(other.sums.size());
  for (size_t i = 0; i < sums.size(); ++i) sums[i] += other.sums[i];
  count += other.count;
}

std::vector<double> PatchSum::Mean() const {
  std::vector<double> mean = sums;
  for (double& number : mean) number /= static_cast<double>(count);
  return mean;
}

PatchSum SumPatches(const Weighted& layer, const Tensor& input, const Ints& output_dims) {
  const PatchGeometry geometry = GeometryOf(layer, input, output_dims);
  if (geometry.images == 0 || input.size() == 0) return {};
  const PositionClasses rows = ClassesOf(geometry.y);
  const PositionClasses columns = ClassesOf(geometry.x);
  const auto sum_by_class = input.dtype() == DType::kF32  ? SumByClass<float>
                            : input.dtype() == DType::kI8 ? SumByClass<int8_t>
                                                          : SumByClass<int16_t>;
  const std::vector<float> by_class = sum_by_class(input, layer.inputs, rows, columns);

  PatchSum total{std::vector<double>(layer.taps() * layer.inputs),
                 geometry.images * geometry.y.output * geometry.x.output};
  const double scale = input.quantization() ? input.quantization()->scale() : 1;
  const float* part = by_class.data();
  std::vector<double> line(layer.width * layer.inputs);
  for (const std::vector<int64_t>& row_taps : rows.taps) {
    std::fill(line.begin(), line.end(), 0);
    for (const std::vector<int64_t>& column_taps : columns.taps) {
      for (const int64_t tap : column_taps) {
        for (int64_t c = 0; c < layer.inputs; ++c) line[tap * layer.inputs + c] += part[c];
      }
      part += layer.inputs;
    }
    for (const int64_t tap : row_taps) {
      for (size_t i = 0; i < line.size(); ++i) total.sums[tap * line.size() + i] += line[i] * scale;
    }
  }
  return total;
}

void SamplePatches(const Weighted& layer, const Tensor& input, const Ints& output_dims,
                   int64_t count, int64_t seed, std::vector<float>& patches) {
  const PatchGeometry geometry = GeometryOf(layer, input, output_dims);
  const FilterAxis& y = geometry.y;
  const FilterAxis& x = geometry.x;
  const int64_t total = geometry.images * y.output * x.output;
  count = std::min(count, total);
  const auto append = input.dtype() == DType::kF32  ? AppendReal<float>
                      : input.dtype() == DType::kI8 ? AppendReal<int8_t>
                                                    : AppendReal<int16_t>;
  for (int64_t i = 0; i < count; ++i) {
    // One from each stretch, at an offset that lines up with neither rows nor other samples.
    const int64_t stretch = total / count;
    const int64_t position = i * total / count + (seed * 7919 + i * 104729) % stretch;
    const int64_t image = position / (y.output * x.output);
    for (int64_t tap = 0; tap < layer.taps(); ++tap) {
      const int64_t row = y.Source(position / x.output % y.output, tap / layer.width);
      const int64_t column = x.Source(position % x.output, tap % layer.width);
      if (row < 0 || column < 0) {
        patches.insert(patches.end(), layer.inputs, 0.0F);
        continue;
      }
      append(input, ((image * y.input + row) * x.input + column) * layer.inputs, layer.inputs,
             patches);
    }
  }
}

}  // namespace flatlite::quantization
