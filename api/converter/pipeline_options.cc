#include "api/converter/pipeline_options.h"

#include "support/errors.h"
#include "api/runtime/public_types.h"

namespace flatlite {
namespace {

// Each enum of the API lists its values in the order of the one inside.
template <auto kPublic, auto kInside>
constexpr bool kSameValue = static_cast<int>(kPublic) == static_cast<int>(kInside);
static_assert(kSameValue<ConvertOptions::Quantize::kInt16x8, QuantizeMode::kInt16x8>);
static_assert(kSameValue<ConvertOptions::Effort::kMax, Effort::kMax>);
static_assert(kSameValue<ConvertOptions::Target::kMicro, Target::kMicro>);
static_assert(kSameValue<ConvertOptions::Rule::Action::kDefault, LayerRule::kDefault>);

std::vector<Cut> ToCuts(const std::vector<ModelSelection::Cut>& cuts) {
  std::vector<Cut> result;
  for (const ModelSelection::Cut& cut : cuts) result.push_back({cut.name, cut.tensor});
  return result;
}

QuantizeOptions ToQuantizeOptions(const ConvertOptions& options) {
  QuantizeOptions result;
  result.mode = static_cast<QuantizeMode>(options.quantize);
  result.io_type = ToDType(options.io_type);
  if (options.input_type) result.input_type = ToDType(*options.input_type);
  if (options.output_type) result.output_type = ToDType(*options.output_type);
  result.effort = static_cast<Effort>(options.effort);
  result.min_sqnr = options.min_sqnr;
  result.integer_only = options.integer_only;
  for (const ConvertOptions::Rule& rule : options.rules) {
    result.rules.push_back({rule.pattern, static_cast<LayerRule::Action>(rule.action)});
  }
  result.threads = options.threads;
  return result;
}

}  // namespace

PipelineOptions ToPipelineOptions(const ConvertOptions& options) {
  PipelineOptions result;
  result.tags = options.select.tags;
  result.inlining.signatures = options.select.signatures;
  result.inlining.cut_inputs = ToCuts(options.select.cut_inputs);
  result.inlining.cut_outputs = ToCuts(options.select.cut_outputs);
  result.importing.input_shapes = options.select.input_shapes;
  result.importing.batch_size = options.select.batch_size;
  result.unroll = options.unroll;
  result.state_as_io = options.state_as_io;
  result.target = static_cast<Target>(options.target);
  result.quantizing = ToQuantizeOptions(options);
  result.writing.strip_names = options.strip;
  result.verify = options.verify;
  result.dump_folder = options.dump_ir;
  return result;
}

Error ToError(const absl::Status& status, const ImportRefusal& refusal) {
  Error error = ToError(status);
  for (const UnsupportedOperation& refused : refusal.operations) {
    error.operations.push_back(
        {refused.operation, refused.node_count, refused.first_layer, refused.advice});
  }
  error.convertible_signatures = refusal.convertible_signatures;
  return error;
}

}  // namespace flatlite
