#include "quantization/on_samples.h"

#include <algorithm>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "quantization/assessment.h"
#include "quantization/int4/widths.h"
#include "quantization/plan/bounds.h"
#include "quantization/plan/fragile.h"
#include "quantization/plan/placement.h"
#include "quantization/plan/unseen_state.h"
#include "quantization/repair/repair.h"
#include "quantization/rewrite/channel_norms.h"
#include "quantization/rewrite/substitutes.h"
#include "quantization/tune/search.h"
#include "support/status.h"

namespace flatlite::quantization {
namespace {

// A repair is judged on part of the validation samples. It is repeated if it fails on the full set.
constexpr int kMostRepairs = 3;
// An SQNR that only float arithmetic reaches.
constexpr double kSqnrOfFloat = 100;

std::vector<std::string> MethodsOf(const Recipe& recipe) {
  std::vector<std::string> methods;
  if (recipe.correct_biases) methods.emplace_back("bias correction");
  if (recipe.equalize) methods.emplace_back("equalization");
  if (recipe.headroom) methods.emplace_back("headroom");
  if (recipe.gate_splits > 0) methods.push_back(Counted(recipe.gate_splits, "split gate"));
  if (recipe.normalize_by_l2) methods.emplace_back("exact sums in normalizations");
  if (recipe.clipping_caution > 0) methods.emplace_back("clipping");
  if (recipe.refit_weights) methods.emplace_back("refitted weights");
  if (recipe.only_products) methods.emplace_back("float between the products");
  if (recipe.input_changes) methods.emplace_back("outliers moved into the weights");
  if (recipe.compensates) methods.emplace_back("compensated rounding");
  return methods;
}

void WarnOfFlatInputs(const Model& model, const Statistics& statistics, Monitor& monitor) {
  for (const Signature& signature : model.signatures()) {
    const Function& function = model.FunctionOf(signature);
    for (size_t i = 0; i < signature.inputs.size(); ++i) {
      const Value& input = *function.inputs()[i];
      const ValueStatistics& seen = statistics.at(function)[input.id()];
      if (input.uses().empty() || seen.range.width() != 0) continue;
      monitor.Warn(Cat("the input ", Quoted(signature.inputs[i]), " is ", seen.range.lo,
                       " throughout the samples, so the ranges will not fit other data"));
    }
  }
}

int64_t ConstantBytesOf(const Model& model) {
  std::set<const void*> counted;
  int64_t bytes = 0;
  for (const auto& function : model.functions()) {
    for (const Node& node : function->nodes()) {
      for (const Value* input : node.inputs()) {
        const Tensor* constant = input != nullptr ? input->constant() : nullptr;
        if (constant && counted.insert(constant->identity()).second) bytes += constant->byte_size();
      }
    }
  }
  return bytes;
}

RepairReport ReportOnRepair(const Judged& before, const RepairOutcome& outcome) {
  const Candidate& mended = *outcome.mended;
  RepairReport report{
      .sqnr_before = before.verdict.worst_sqnr,
      .culprits = outcome.culprits,
      .added_bytes = ConstantBytesOf(mended.model) - ConstantBytesOf(before.candidate.model)};
  for (const FloatOperator& op : mended.in_float) {
    if (op.reason == kSparedAsHybrid) ++report.hybrid_products;
    if (op.reason == kSparedInFloat || op.reason == kSparedInput || op.reason == kSparedRows ||
        op.reason == kBetweenProducts)
      ++report.float_operators;
  }
  return report;
}

// Readies the float model for integers, and learns its ranges.
absl::StatusOr<Calibration> CalibrateForIntegers(Model& model, const Policy& policy,
                                                 const ConvertOptions& options,
                                                 const QuantizeSamples& samples, Monitor& monitor) {
  FL_RETURN_IF_ERROR(SubstituteForIntegers(model, policy.activations, *policy.target));
  FL_ASSIGN_OR_RETURN(Calibration calibration, Calibrate(model, samples, options, monitor));
  if (policy.carried->empty() && BalanceNormalizedChannels(model, calibration.statistics) > 0) {
    FL_ASSIGN_OR_RETURN(calibration, Calibrate(model, samples, options, monitor));
  }
  WarnOfFlatInputs(model, calibration.statistics, monitor);
  if (!policy.integer_only) MarkFragileNodes(model, policy.activations, calibration.statistics);
  MarkReadersOfUnseenState(model, calibration.statistics);
  BoundByConsumers(model, policy.activations, calibration.statistics);
  return calibration;
}

absl::StatusOr<Judged> BestCandidate(const MeasuredModel& measured, const Judge& judge,
                                     const ConvertOptions& options, Monitor& monitor) {
  if (options.quantize != QuantizeMode::kInt4) {
    return SearchRecipes(measured, judge, options.effort, BarOf(options), monitor);
  }
  FL_ASSIGN_OR_RETURN(Candidate candidate,
                      ChooseWidths(measured, &judge, options, BarOf(options), monitor));
  FL_ASSIGN_OR_RETURN(const Verdict verdict, judge.Measure(candidate.model));
  return Judged{std::move(candidate), verdict};
}

}  // namespace

absl::Status Validate(const Model& real, const Model& quantized, const ConvertOptions& options,
                      const SamplesBySignature& validation, Monitor& monitor,
                      QuantizationReport& report) {
  Calibration none;
  for (const Signature& signature : real.signatures()) {
    if (validation.contains(signature.name)) none.kept.push_back({signature});
  }
  FL_ASSIGN_OR_RETURN(report.accuracy, Assess(real, quantized, none, validation,
                                              {.threads = options.threads}, monitor));
  if (!Verdict::On(report.accuracy.outputs).Meets(options.min_sqnr.value_or(kPoorSqnr))) {
    report.shortfall = ShortfallOf(report.accuracy, {}, options);
  }
  return absl::OkStatus();
}

absl::Status QuantizeOnSamples(Model& model, const Policy& policy, const ConvertOptions& options,
                               const QuantizeSamples& samples, Monitor& monitor,
                               QuantizationReport& report) {
  const bool calibrated = IsCalibrated(options.quantize);
  FL_ASSIGN_OR_RETURN(const Calibration calibration,
                      calibrated ? CalibrateForIntegers(model, policy, options, samples, monitor)
                                 : Calibrate(model, samples, options, monitor));
  const KernelLimits hard_swish = policy.target->KernelFor(ops::Unary{ops::Unary::kHardSwish});
  const MeasuredModel measured{
      &model,
      &calibration,
      options.quantize,
      policy,
      hard_swish.is_slow_quantized || !hard_swish.TakesQuantized(policy.activations),
      calibrated ? policy.target->widens_weights && !policy.integer_only
                 : ModeOf(options.quantize).hybrid};
  FL_ASSIGN_OR_RETURN(const Judge judge, Judge::Create(model, calibration, policy.threads));
  const CompareOptions how{.threads = options.threads,
                           .max_loop_iterations = samples.validation.empty()
                                                      ? judge.max_loop_iterations()
                                                      : kLoopIterationsPerSample};
  const auto assess = [&](const Candidate& candidate) {
    return Assess(model, candidate.model, calibration, samples.validation, how, monitor);
  };
  const double bar = BarOf(options);
  FL_ASSIGN_OR_RETURN(Judged best, BestCandidate(measured, judge, options, monitor));

  Candidate* result = &best.candidate;
  std::optional<Comparison> accuracy;
  if (best.verdict.Meets(bar) || FillsASize(options)) {
    // The search has run these very samples, and only the layers' figures would be new.
    if (!options.measure_layers && options.report.empty() && samples.validation.empty())
      accuracy = judge.AsComparison(best.verdict);
    if (!accuracy) {
      FL_ASSIGN_OR_RETURN(accuracy, assess(*result));
    }
  }
  const auto is_good = [&] { return accuracy && Verdict::On(accuracy->outputs).Meets(bar); };
  RepairOutcome repair;
  RepairGoal goal{bar, options.min_sqnr.has_value()};
  for (int round = 0; round < kMostRepairs && !is_good() && !FillsASize(options); ++round) {
    if (accuracy) {
      const double reached = round == 0 ? best.verdict.worst_sqnr : goal.bar;
      goal.bar = std::max(
          std::min(reached + std::max(bar - Verdict::On(accuracy->outputs).worst_sqnr, 0.0) + 1,
                   kSqnrOfFloat),
          bar);
    }
    FL_ASSIGN_OR_RETURN(repair, Repair(measured, judge, best.candidate.recipe, goal, monitor));
    result = repair.mended ? &*repair.mended : &best.candidate;
    FL_ASSIGN_OR_RETURN(accuracy, assess(*result));
    if (!repair.mended) break;
  }

  if (repair.mended) report.repair = ReportOnRepair(best, repair);
  if (!is_good()) report.shortfall = ShortfallOf(*accuracy, repair, options);
  if (!report.shortfall && !options.min_sqnr && !Verdict::On(accuracy->outputs).Meets(kPoorSqnr)) {
    monitor.Warn(
        "within --max-size the result is rough. Check it on your own task, or allow more bytes");
  }
  for (const std::string& warning : result->warnings) monitor.Warn(warning);
  report.accuracy = *std::move(accuracy);
  report.calibration_samples = calibration.samples;
  report.inputs = calibration.inputs;
  for (const KeptSamples& kept : calibration.kept)
    report.checking[kept.signature.name] = kept.checking;
  report.methods = MethodsOf(result->recipe);
  report.in_float.insert(report.in_float.end(), result->in_float.begin(), result->in_float.end());
  report.in_int8 = result->in_int8;
  model = std::move(result->model);
  return absl::OkStatus();
}

}  // namespace flatlite::quantization
