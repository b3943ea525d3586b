#include "samples/random_samples.h"

#include <random>
#include <string_view>

#include "samples/adapters.h"
#include "samples/fitting.h"
#include "samples/sample_limits.h"
#include "support/status.h"

namespace flatlite {
namespace {

constexpr int64_t kUnknownSampleSize = 32;

Ints RandomSampleDims(const Shape& shape) {
  if (!shape.has_rank()) return {1, kUnknownSampleSize};
  Ints dims;
  for (const Dim& dim : shape.dims())
    dims.push_back(dim.number_or(dims.empty() ? 1 : kUnknownSampleSize));
  return dims;
}

// Uses only the engine's raw output, since the standard's distributions differ between libraries.
absl::StatusOr<Tensor> RandomInput(const SampleInput& input, std::mt19937& random) {
  const DType dtype = input.type.dtype;
  const Ints dims = RandomSampleDims(input.type.shape);
  if (dtype == DType::kString) {
    std::vector<std::string_view> words(Product(dims));
    for (std::string_view& word : words) word = random() % 2 == 0 ? "a" : "b";
    return Tensor::OfStrings(dims, words);
  }
  const bool real = IsFloat(dtype) || dtype == DType::kC64 || input.type.quantization;
  const int span = dtype == DType::kI8 || dtype == DType::kU8 ? 256 : 2;
  const int low = dtype == DType::kI8 ? -128 : 0;
  Tensor numbers = Tensor::Uninitialized(DType::kF32, dims);
  for (float& number : numbers.mutable_values<float>()) {
    const auto bits = static_cast<int>(random() >> 8);
    number = real ? bits * 0x1p-23f - 1 : low + bits % span;
  }
  return ConvertElements(numbers, input, /*saturate=*/true);
}

}  // namespace

absl::StatusOr<std::unique_ptr<SampleStream>> RandomSamples(const std::vector<SampleInput>& inputs,
                                                            int64_t count) {
  for (const SampleInput& input : inputs) {
    if (Product(RandomSampleDims(input.type.shape)) > limits::kSampleBytes / 16) {
      return Unsupported("a random sample for ", input, " would be past the limit of ",
                         FormatBytes(limits::kSampleBytes));
    }
  }
  const auto draw = [inputs](int64_t index, Sample& sample) -> absl::StatusOr<bool> {
    std::mt19937 random(index);
    sample.clear();
    for (const SampleInput& input : inputs) {
      FL_ASSIGN_OR_RETURN(Tensor tensor, RandomInput(input, random));
      sample.push_back(std::move(tensor));
    }
    return true;
  };
  return Capped(std::make_unique<CallbackSamples>(draw), {.max_samples = count});
}

}  // namespace flatlite
