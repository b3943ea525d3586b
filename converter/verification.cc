#include "converter/verification.h"

#include <cmath>
#include <random>

#include "graph/ops/random.h"
#include "support/status.h"

namespace flatlite {
namespace {

constexpr int kRandomSamples = 4;
constexpr int64_t kMaxVerifiedSamples = 16;
// For sizes that the model leaves open. The second is large enough for most stacks of strides.
constexpr int64_t kOpenBatchSize = 2;
constexpr int64_t kOpenSize = 64;

// Integers are 0 or 1, which any table of ids has.
Tensor RandomInput(const Type& type, std::mt19937& bits) {
  Ints dims = type.shape.has_rank() ? Ints() : Ints{kOpenBatchSize, 3};
  for (const Dim& dim : type.shape.dims()) {
    dims.push_back(dim.number_or(dims.empty() ? kOpenBatchSize : kOpenSize));
  }
  if (type.dtype == DType::kString) return Tensor::Zeros(type.dtype, dims);
  std::vector<double> numbers(Product(dims));
  for (double& number : numbers) {
    const double share = static_cast<double>(bits()) / 0x1p32;
    number =
        IsFloat(type.dtype) ? 2 * share - 1 : std::floor(share * (type.quantization ? 128 : 2));
  }
  return Tensor::OfNumbers(type.dtype, dims, numbers).WithQuantization(type.quantization);
}

std::vector<Sample> RandomSamplesFor(const Function& function) {
  std::mt19937 bits(1);
  std::vector<Sample> samples(kRandomSamples);
  for (Sample& sample : samples) {
    for (const Value* input : function.inputs()) sample.push_back(RandomInput(input->type(), bits));
  }
  return samples;
}

bool DrawsRandomNumbers(const Model& model) {
  for (const auto& function : model.functions()) {
    for (const Node& node : function->nodes()) {
      if (node.As<ops::Random>() || node.As<ops::Multinomial>()) return true;
    }
  }
  return false;
}

absl::Status Judge(const Comparison& comparison, double tolerance, std::string_view what) {
  for (const OutputDifference& output : comparison.outputs) {
    const Difference& difference = output.difference;
    if (output.real ? difference.max_error <= tolerance * difference.max_magnitude
                    : difference.unequal == 0) {
      continue;
    }
    const LayerDifference* layer = FirstDifferentLayer(comparison, tolerance);
    return BudgetMissed("--verify: ", what, " changed the output ", Quoted(output.name),
                        " by up to ", static_cast<float>(difference.max_error),
                        ", where it reaches ", static_cast<float>(difference.max_magnitude),
                        layer ? Cat("; the first layer that differs is ", Quoted(layer->layer),
                                    " (", layer->op, ')')
                              : "");
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Comparison> VerifySameResults(const Model& expected, const Model& actual,
                                             const SamplesBySignature& samples, double tolerance,
                                             std::string_view what, int threads, Monitor& monitor) {
  if (DrawsRandomNumbers(expected)) {
    return WrongUsage("--verify cannot check a model that draws random numbers");
  }
  std::optional<Comparison> first;
  for (const Signature& signature : expected.signatures()) {
    const auto given = samples.find(signature.name);
    const bool random = given == samples.end();
    MemorySamples made(random ? RandomSamplesFor(expected.FunctionOf(signature))
                              : std::vector<Sample>());
    SampleStream& stream = random ? made : *given->second;
    FL_RETURN_IF_ERROR(stream.Rewind());
    const absl::StatusOr<Comparison> comparison = Compare(
        expected, actual, stream,
        {.signature = signature.name, .max_samples = kMaxVerifiedSamples, .threads = threads},
        monitor);
    FL_RETURN_IF_ERROR(InContext(
        comparison.status(),
        random ? "--verify, on random inputs (give real ones with --calibration)" : "--verify"));
    FL_RETURN_IF_ERROR(Judge(*comparison, tolerance, what));
    if (!first) first = *comparison;
  }
  return first.value_or(Comparison());
}

}  // namespace flatlite
