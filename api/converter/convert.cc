#include <algorithm>
#include <utility>

#include "api/converter/budgets.h"
#include "api/converter/callback_monitor.h"
#include "api/converter/conversion_samples.h"
#include "api/converter/expectation.h"
#include "api/converter/metadata_summary.h"
#include "api/converter/output_set.h"
#include "api/converter/refusals.h"
#include "api/converter/sample_sources.h"
#include "api/converter/summaries.h"
#include "flatlite/converter.h"
#include "quantization/tune/judge.h"
#include "reports/c_source.h"
#include "reports/depfile.h"
#include "reports/html_report.h"
#include "reports/wording.h"
#include "support/errors.h"
#include "support/mapped_file.h"
#include "support/paths.h"
#include "support/status.h"
#include "targets/list.h"

namespace flatlite {
namespace {

// Opened before the work starts, so that a path that cannot be written is reported at once.
class ConversionOutputs {
 public:
  ConversionOutputs(const std::string& output, const ConvertOptions& options)
      : model_(OrThrow(set_.Add(output))), c_files_(options.emit_c) {
    if (!options.emit_c.empty()) {
      c_source_ = OrThrow(set_.Add(c_files_.source_path));
      c_header_ = OrThrow(set_.Add(c_files_.header_path));
    }
    if (!options.depfile.empty()) depfile_ = OrThrow(set_.Add(options.depfile));
    if (!options.report.empty()) html_ = OrThrow(set_.Add(options.report));
  }

  OutputFile& model() { return *model_; }
  const OutputSet& set() const { return set_; }

  absl::Status Finish(const ConversionReport& report, const ConvertOptions& options) {
    if (c_source_ != nullptr) {
      FL_ASSIGN_OR_RETURN(const auto written, MappedFile::Open(model_->pending_path()));
      FL_RETURN_IF_ERROR(WriteCSource(c_files_, written->bytes(), *c_source_));
      FL_RETURN_IF_ERROR(c_header_->Append(CHeader(c_files_, report)));
    }
    if (depfile_ != nullptr) FL_RETURN_IF_ERROR(depfile_->Append(Depfile(report, options.depfile)));
    if (html_ != nullptr) FL_RETURN_IF_ERROR(html_->Append(HtmlReport(report)));
    return set_.Commit([&] {
      if (options.before_replacing) options.before_replacing(report);
    });
  }

  // The page shows where the accuracy or the room went, which matters most when a budget is missed.
  absl::Status FinishReportAlone(const ConversionReport& report) {
    if (html_ == nullptr) return absl::OkStatus();
    FL_RETURN_IF_ERROR(html_->Append(HtmlReport(report)));
    return html_->Commit();
  }

 private:
  OutputSet set_;
  OutputFile* model_;
  CFiles c_files_;
  OutputFile* c_source_ = nullptr;
  OutputFile* c_header_ = nullptr;
  OutputFile* depfile_ = nullptr;
  OutputFile* html_ = nullptr;
};

// In a folder of numbered versions, a new version changes what is converted.
bool IsFolderOfVersions(const std::string& path) {
  return IsFolder(path) && !Exists(path + "/saved_model.pb") &&
         !Exists(path + "/saved_model.pbtxt");
}

std::vector<std::string> AllFilesRead(const std::string& model, const ConvertOptions& options,
                                      const std::vector<std::string>& model_files,
                                      const ConversionSamples& samples) {
  std::vector<std::string> files = model_files;
  if (IsFolderOfVersions(model)) files.push_back(model);
  for (const auto& more :
       {samples.FilesRead(), SampleFilesAt(options.expect), SampleFilesAt(options.expect_input)}) {
    files.insert(files.end(), more.begin(), more.end());
  }
  std::sort(files.begin(), files.end());
  files.erase(std::unique(files.begin(), files.end()), files.end());
  return files;
}

ConversionReport ReportOn(const PipelineResult& result, const ConvertOptions& options) {
  ConversionReport report;
  report.quantize = ModeOf(options.quantize).name;
  report.file = SummarizeFile(result.model, result.file.bytes);
  report.file.constant_bytes = result.file.constant_bytes;
  report.min_runtime_version = result.file.min_runtime_version;
  report.fitting = result.fitting;
  SummarizeFallbacks(result.model, TargetFor(options.target), report);
  if (result.arena) {
    report.micro_arena_bytes = result.arena->bytes;
    report.cmsis_nn_arena_bytes = result.arena->bytes_with_fast_kernels;
    report.file.arena = SummarizePlan(result.arena->tensors);
  } else if (options.max_arena || !options.report.empty()) {
    report.file.arena = SummarizeArena(result.model);
  }

  SummarizeQuantization(result.quantization, report);
  if (result.verification) report.verification = SummarizeComparison(*result.verification);
  return report;
}

// Warns of options that had no effect, and of signatures that cannot be run.
void WarnOfWaste(const ConversionReport& report, const ConvertOptions& options, Monitor& monitor) {
  const bool calibrated =
      report.calibration_samples > 0 &&
      (IsCalibrated(options.quantize) || options.quantize == QuantizeMode::kInt4);
  if (!report.accuracy && !options.verify) {
    const bool may_name_classes =
        report.file.metadata && !report.file.metadata->labels.empty() && options.labels.empty();
    if (!options.calibration.empty() && !may_name_classes)
      monitor.Warn("--calibration has no effect without --quantize");
    if (!options.validation.empty()) monitor.Warn("--validation has no effect without --quantize");
  }
  if (options.max_samples && options.calibration.empty()) {
    monitor.Warn("--max-samples has no effect without --calibration");
  }
  if (options.effort != ConvertOptions::Effort::kNormal && !calibrated) {
    monitor.Warn(
        "--effort has no effect without --quantize int8, int16x8 or int4, and --calibration");
  }
  const bool states_pixels = report.file.metadata && !report.file.metadata->images.mean.empty();
  if (!states_pixels || !options.calibration.empty() || !options.validation.empty()) {
    WarnOfUnusedImageSettings(options.images, report.files_read, monitor);
  }
  const std::vector<SignatureSpec>& signatures = report.file.signatures;
  const Target& target = TargetFor(options.target);
  if (target.runs_only_first_signature && signatures.size() > 1) {
    monitor.Warn(Cat(target.name, " runs only the first signature, ", Quoted(signatures[0].name),
                     ", and the others take up room. Choose one with --signature"));
  }
}

void WarnOfTightArena(const ConversionReport& report, const ConvertOptions& options,
                      Monitor& monitor) {
  if (!options.max_arena || report.micro_arena_bytes > options.max_arena ||
      report.cmsis_nn_arena_bytes <= options.max_arena) {
    return;
  }
  monitor.Warn(
      Cat("--max-arena is met with the reference kernels. With CMSIS-NN the arena may need ",
          *report.cmsis_nn_arena_bytes, " bytes"));
}

// Random inputs are too unlike real ones to refuse a file on.
void WarnOfPoorVerification(const ConversionReport& report, Monitor& monitor) {
  if (report.accuracy || !report.verification) return;
  for (const OutputAccuracy& output : report.verification->outputs) {
    if (output.judged_sqnr.value_or(kMaxSqnr) >= quantization::kPoorSqnr) continue;
    monitor.Warn(Cat("on random inputs the output ", Quoted(output.name),
                     " is poor: ", DescribeAccuracy(output),
                     ". Give --calibration, and the result is measured and mended"));
  }
}

ConversionReport ConvertOrThrow(const std::string& model, const std::string& output,
                                const ConvertOptions& options) {
  const Target target = OrThrow(TargetFor(options));
  OrThrow(CheckQuantizeOptions(options, target));
  OrThrow(CheckBudgetOptions(options));
  if (options.max_samples.value_or(0) < 0) {
    throw Error(ErrorKind::kWrongUsage, "the number of samples cannot be negative");
  }
  ConversionSamples samples(options);
  const auto open_samples = [&](const Model& imported) { return samples.Open(imported); };
  ConversionOutputs outputs(output, options);
  OrThrow(outputs.set().RefuseToReplace(AllFilesRead(model, options, {model}, samples)));

  CallbackMonitor monitor(options.callbacks);
  ImportRefusal refusal;
  const absl::StatusOr<PipelineResult> result =
      RunPipelineFor(target, model, options, &outputs.model(), monitor, &refusal, open_samples);
  if (!result.ok()) throw ToError(result.status(), refusal);

  ConversionReport report = ReportOn(*result, options);
  if (DescriptionOf(result->model)) {
    const auto written = OrThrow(MappedFile::Open(outputs.model().pending_path()));
    report.file.metadata = SummarizeMetadata(result->model, written->bytes(), monitor);
  }
  report.model = model;
  report.output = output;
  report.files_read = AllFilesRead(model, options, result->files_read, samples);
  report.files_written = outputs.set().paths();
  OrThrow(outputs.set().RefuseToReplace(report.files_read));
  WarnOfWaste(report, options, monitor);
  WarnOfTightArena(report, options, monitor);
  WarnOfPoorVerification(report, monitor);
  samples.WarnOfUnusableLabels(monitor);
  if (report.calibration_samples > 0) report.available_samples = samples.CountBeforeCap();
  try {
    if (!options.expect.empty()) {
      report.expectation =
          OrThrow(MeasureExpectation(outputs.model().pending_path(), options, monitor));
    }
    report.warnings = monitor.warnings();
    EnforceBudgets(report, result->quantization.shortfall, options);
  } catch (const Error& error) {
    if (error.kind != ErrorKind::kBudgetMissed) throw;
    report.warnings.insert(report.warnings.begin(),
                           Cat("The file was not written: ", error.what()));
    const absl::Status written = outputs.FinishReportAlone(report);
    if (!written.ok()) monitor.Warn(MessageOf(written));
    throw;
  }
  OrThrow(outputs.Finish(report, options));
  return report;
}

}  // namespace

std::vector<std::pair<std::string, ConvertOptions::Quantize>> v1::QuantizeModes() {
  std::vector<std::pair<std::string, ConvertOptions::Quantize>> modes;
  for (const Mode& mode : kModes) modes.emplace_back(mode.name, mode.id);
  return modes;
}

std::vector<std::pair<std::string, ConvertOptions::Target>> v1::Targets() {
  std::vector<std::pair<std::string, ConvertOptions::Target>> targets;
  for (const TargetRow& row : TargetRows()) targets.emplace_back(row.word, row.id);
  return targets;
}

ConversionReport v1::Convert(const std::string& model, const std::string& output,
                             const ConvertOptions& options) {
  return Guarded([&] { return ConvertOrThrow(model, output, options); });
}

}  // namespace flatlite
