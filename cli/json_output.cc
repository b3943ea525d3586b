#include "cli/json_output.h"

#include <nlohmann/json.hpp>
#include <optional>

namespace flatlite::cli {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kJsonVersion = 1;

std::string_view KindName(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::kBadInput: return "bad_input";
    case ErrorKind::kWrongUsage: return "wrong_usage";
    case ErrorKind::kUnsupported: return "unsupported";
    case ErrorKind::kBudgetMissed: return "budget_missed";
    case ErrorKind::kInternal: break;
  }
  return "internal";
}

// A struct, so that its overloads can call each other in any order.
struct Encoder {
  template <class T>
  static Json Of(const T& plain) {
    return plain;
  }
  template <class T>
  static Json Of(const std::optional<T>& value) {
    return value ? Of(*value) : Json();
  }
  template <class T>
  static Json Of(const std::vector<T>& items) {
    Json array = Json::array();
    for (const T& item : items) array.push_back(Of(item));
    return array;
  }

  static Json Of(const QuantizationSpec& spec) {
    return {{"scale", spec.scale}, {"zero_point", spec.zero_point}};
  }
  static Json Of(const TensorSpec& spec) {
    return {{"name", spec.name},
            {"type", NameOf(spec.type)},
            {"shape", Of(spec.shape)},
            {"quantization", Of(spec.quantization)}};
  }
  static Json Of(const SignatureSpec& spec) {
    return {{"name", spec.name}, {"inputs", Of(spec.inputs)}, {"outputs", Of(spec.outputs)}};
  }
  static Json Of(const OperatorCount& op) { return {{"name", op.name}, {"count", op.count}}; }
  static Json Of(const LayerSummary& layer) {
    return {{"name", layer.name},
            {"op", layer.op},
            {"composite", layer.composite},
            {"type", NameOf(layer.type)},
            {"constant_bytes", layer.constant_bytes}};
  }
  static Json Of(const OutputLabels& labels) {
    return {{"output", labels.output}, {"names", labels.names}};
  }
  static Json Of(const MetadataSummary& metadata) {
    return {{"name", metadata.name},
            {"description", metadata.description},
            {"author", metadata.author},
            {"license", metadata.license},
            {"image_mean", metadata.images.mean},
            {"image_std", metadata.images.deviation},
            {"image_resize", metadata.images.crop ? "crop" : "stretch"},
            {"image_channels", metadata.images.bgr ? "bgr" : "rgb"},
            {"labels", Of(metadata.labels)}};
  }
  static Json Of(const FileSummary& file) {
    return {{"bytes", file.bytes},
            {"constant_bytes", file.constant_bytes},
            {"arena_bytes", file.arena ? Json(file.arena->bytes) : Json()},
            {"variables", file.variables},
            {"signatures", Of(file.signatures)},
            {"operators", Of(file.operators)},
            {"layers", Of(file.layers)},
            {"metadata", Of(file.metadata)}};
  }
  static Json Of(const AgreementCount& count) {
    return {{"same", count.same}, {"total", count.total}};
  }

  static Json Of(const ClassAccuracy& one) {
    return {{"label", one.label},
            {"name", one.name},
            {"rows", one.rows},
            {"expected_right", one.expected_right},
            {"actual_right", one.actual_right}};
  }

  static Json Of(const LabelAccuracy& labels) {
    return {{"rows", labels.rows},
            {"expected_right", labels.expected_right},
            {"actual_right", labels.actual_right},
            {"worst_classes", Of(labels.worst_classes)}};
  }

  static Json Of(const InputRange& input) {
    return {{"signature", input.signature},
            {"name", input.name},
            {"min", input.min},
            {"max", input.max}};
  }

  static Json Of(const RepairSummary& repair) {
    return {{"sqnr_before", repair.sqnr_before},
            {"culprits", Of(repair.culprits)},
            {"float_operators", repair.float_operators},
            {"hybrid_products", repair.hybrid_products},
            {"added_bytes", repair.added_bytes}};
  }

  static Json Of(const OutputAccuracy& output) {
    return {{"signature", output.signature},
            {"name", output.name},
            {"sqnr", Of(output.sqnr)},
            {"max_error", output.max_error},
            {"elements", output.elements},
            {"unequal", output.unequal},
            {"top1_agreement", Of(output.top1_agreement)},
            {"agreement", Of(output.agreement)},
            {"deciding_sqnr", Of(output.deciding_sqnr)},
            {"judged_sqnr", Of(output.judged_sqnr)},
            {"too_few_samples", output.too_few_samples},
            {"other_sizes", output.other_sizes},
            {"labels", Of(output.labels)}};
  }
  static Json Of(const LayerAccuracy& layer) {
    return {{"name", layer.name},
            {"op", layer.op},
            {"sqnr", layer.sqnr},
            {"max_error", layer.max_error}};
  }
  static Json Of(const AccuracyReport& report) {
    return {{"samples", report.samples},
            {"held_out", report.held_out},
            {"outputs", Of(report.outputs)},
            {"layers", Of(report.layers)}};
  }
  static Json Of(const FloatLayer& layer) {
    return {{"name", layer.name}, {"op", layer.op}, {"reason", layer.reason}};
  }
  static Json Of(const Fallback& layer) {
    return {{"name", layer.name}, {"op", layer.op}, {"reason", layer.reason}};
  }
  static Json Of(const StripRun& run) {
    return {
        {"first_layer", run.first_layer}, {"last_layer", run.last_layer}, {"strips", run.strips}};
  }
  static Json Of(const ArenaFitting& fitting) {
    return {{"bytes_before", fitting.bytes_before},
            {"added_multiplications", fitting.added_multiplications},
            {"added_operators", fitting.added_operators},
            {"runs", Of(fitting.runs)}};
  }
  static Json Of(const ConversionReport& report) {
    return {{"model", report.model},
            {"output", report.output},
            {"quantize", report.quantize},
            {"file", Of(report.file)},
            {"min_runtime_version", report.min_runtime_version},
            {"micro_arena_bytes", Of(report.micro_arena_bytes)},
            {"cmsis_nn_arena_bytes", Of(report.cmsis_nn_arena_bytes)},
            {"fitting", Of(report.fitting)},
            {"accelerator", report.accelerator},
            {"fallbacks", Of(report.fallbacks)},
            {"composites", report.composites},
            {"quantized_composites", report.quantized_composites},
            {"calibration_samples", report.calibration_samples},
            {"available_samples", Of(report.available_samples)},
            {"input_ranges", Of(report.input_ranges)},
            {"repair", Of(report.repair)},
            {"methods", Of(report.methods)},
            {"in_float", Of(report.in_float)},
            {"in_int8", Of(report.in_int8)},
            {"accuracy", Of(report.accuracy)},
            {"verification", Of(report.verification)},
            {"expectation", Of(report.expectation)},
            {"files_read", Of(report.files_read)},
            {"files_written", Of(report.files_written)}};
  }
  static Json Of(const ModeTrial& trial) {
    const auto unless_failed = [&](auto figure) {
      return trial.failure.empty() ? Json(figure) : Json();
    };
    return {{"quantize", trial.quantize},
            {"block_size", Of(trial.block_size)},
            {"failure", trial.failure.empty() ? Json() : Json(trial.failure)},
            {"bytes", unless_failed(trial.bytes)},
            {"sqnr", Of(trial.sqnr)},
            {"agreement", Of(trial.agreement)},
            {"seconds", unless_failed(trial.seconds)},
            {"fallbacks", Of(trial.fallbacks)}};
  }
  static Json Of(const ModesReport& report) {
    return {{"accelerator", report.accelerator},
            {"trials", Of(report.trials)},
            {"recommended", report.recommended},
            {"reason", report.reason}};
  }
  static Json Of(const RefusedOperation& refused) {
    return {{"operation", refused.operation},
            {"node_count", refused.node_count},
            {"first_layer", refused.first_layer},
            {"advice", refused.advice}};
  }
  static Json Of(const MissedBudget& missed) {
    return {{"budget", missed.budget}, {"limit", missed.limit}, {"actual", missed.actual}};
  }
  static Json Of(const Error& error) {
    return {{"kind", KindName(error.kind)},
            {"exit_code", static_cast<int>(error.kind)},
            {"message", error.what()},
            {"operations", Of(error.operations)},
            {"convertible_signatures", Of(error.convertible_signatures)},
            {"budgets", Of(error.budgets)}};
  }
  static Json Of(const Outcome& outcome) {
    return {{"model", outcome.model},
            {"output", outcome.output},
            {"status", outcome.error    ? "failed"
                       : outcome.report ? "converted"
                                        : "up_to_date"},
            {"result", Of(outcome.report)},
            {"error", Of(outcome.error)}};
  }
  static Json Of(const SavedModelDetails& model) {
    return {{"tensorflow_version", model.tensorflow_version},
            {"tags", Of(model.tags)},
            {"tag_sets", Of(model.tag_sets)},
            {"signatures", Of(model.signatures)},
            {"graph_bytes", model.graph_bytes},
            {"checkpoint_bytes", model.checkpoint_bytes}};
  }
  static Json Of(const Inspection& inspection) {
    return {{"saved_model", Of(inspection.saved_model)},
            {"file", Of(inspection.file)},
            {"refusal", Of(inspection.refusal)}};
  }
  static Json Of(const ClassScore& one) {
    return {{"label", one.label}, {"name", one.name}, {"score", one.score}};
  }
  static Json Of(const Classification& one) {
    return {{"row", one.row}, {"file", one.file}, {"output", one.output}, {"best", Of(one.best)}};
  }
  static Json Of(const RunReport& report) {
    return {{"signature", report.signature},
            {"samples", report.samples},
            {"arrays", Of(report.arrays)},
            {"classes", Of(report.classes)}};
  }
  static Json Of(const TimeShare& share) {
    return {
        {"name", share.name}, {"op", share.op}, {"count", share.count}, {"seconds", share.seconds}};
  }
  static Json Of(const BenchReport& report) {
    return {{"signature", report.signature},
            {"inputs", Of(report.inputs)},
            {"threads", report.threads},
            {"runs", report.runs},
            {"first_seconds", report.first_seconds},
            {"min_seconds", report.min_seconds},
            {"median_seconds", report.median_seconds},
            {"p90_seconds", report.p90_seconds},
            {"arena_bytes", report.arena_bytes},
            {"scratch_bytes", report.scratch_bytes},
            {"operators", Of(report.operators)},
            {"layers", Of(report.layers)}};
  }
};

std::string JsonDocument(const Json& result, const Json& error, const Console& console) {
  const Json document{{"version", kJsonVersion}, {"flatlite", Version()},
                      {"ok", error.is_null()},   {"result", result},
                      {"error", error},          {"warnings", Encoder::Of(console.warnings())}};
  // A model's names need not be UTF-8, and may hold terminal control codes.
  return document.dump(2, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace) + '\n';
}

template <class Report>
std::string JsonResult(const Report& report, const Console& console) {
  return JsonDocument(Encoder::Of(report), Json(), console);
}

}  // namespace

std::string ToJson(const ConversionReport& report, const Console& console) {
  return JsonResult(report, console);
}
std::string ToJson(const ModesReport& report, const Console& console) {
  return JsonResult(report, console);
}
std::string ToJson(const Inspection& inspection, const Console& console) {
  return JsonResult(inspection, console);
}
std::string ToJson(const RunReport& report, const Console& console) {
  return JsonResult(report, console);
}
std::string ToJson(const AccuracyReport& report, const Console& console) {
  return JsonResult(report, console);
}
std::string ToJson(const BenchReport& report, const Console& console) {
  return JsonResult(report, console);
}

std::string ToJson(const std::vector<Outcome>& outcomes, const Console& console) {
  Json result;
  result["models"] = Encoder::Of(outcomes);
  for (const Outcome& outcome : outcomes) {
    if (outcome.error) return JsonDocument(result, Encoder::Of(*outcome.error), console);
  }
  return JsonDocument(result, Json(), console);
}

std::string ToJson(const Error& error, const Console& console) {
  return JsonDocument(Json(), Encoder::Of(error), console);
}

}  // namespace flatlite::cli
