#include <algorithm>
#include <filesystem>

#include "cli/json_output.h"
#include "cli/manifest.h"
#include "cli/markdown_summary.h"
#include "cli/stamp.h"
#include "cli/values.h"
#include "support/paths.h"

namespace flatlite::cli {
namespace {

// A folder that cannot be made is reported when its file is opened.
void MakeOutputFolders(const ConvertRequest& request) {
  const ConvertOptions& options = request.options;
  for (const std::string& path :
       {request.output, options.emit_c, options.report, options.depfile}) {
    std::error_code ignored;
    std::filesystem::create_directories(PathOf(path).parent_path(), ignored);
  }
}

ConversionReport ConvertAndStamp(ConvertRequest request, Stamp& stamp, MarkdownSummary& summary) {
  MakeOutputFolders(request);
  stamp.NoteFolders();
  request.options.before_replacing = [&](const ConversionReport& report) {
    stamp.NoteInputs(report);
    summary.AddConversion(report);
  };
  ConversionReport report = Convert(request.model, request.output, request.options);
  try {
    stamp.Write(report);
  } catch (const Error& error) {
    request.options.callbacks.on_warning(Cat("it will be converted again: ", error.what()));
  }
  return report;
}

Outcome BuildEntry(ManifestEntry& entry, bool force, MarkdownSummary& summary, Console& console) {
  ConvertRequest& request = entry.request;
  Outcome outcome{request.model, request.output};
  request.options.callbacks = console.callbacks();
  request.options.callbacks.on_warning = [&](const std::string& message) {
    outcome.warnings.push_back(message);
    console.Warn(Cat(Printable(request.output), ": ", message));
  };
  try {
    Stamp stamp(entry);
    if (const auto warnings = force ? std::nullopt : stamp.WarningsIfUpToDate()) {
      for (const std::string& warning : *warnings) request.options.callbacks.on_warning(warning);
    } else {
      outcome.report = ConvertAndStamp(request, stamp, summary);
    }
    std::error_code ignored;
    outcome.bytes = std::filesystem::file_size(PathOf(request.output), ignored);
  } catch (const Error& error) {
    outcome.error = error;
    console.PrintError(Cat(Printable(request.output), ": ", error.what()));
  }
  if (!outcome.report) summary.AddRow(outcome);
  return outcome;
}

std::string DescribeOutcome(const Outcome& outcome) {
  if (outcome.error) return Cat("failed      ", Printable(outcome.output), '\n');
  if (!outcome.report) return Cat("up to date  ", Printable(outcome.output), '\n');
  const std::optional<double> sqnr = LowestSqnr(*outcome.report);
  return Cat("converted   ", Headline(*outcome.report), sqnr ? ", SQNR " + Decibels(*sqnr) : "",
             outcome.report->repair ? ", " + DescribeRepair(*outcome.report->repair) : "", '\n');
}

class BuildCommand final : public Command {
 public:
  Help help() const override {
    return {"build",
            "Convert the models that flatlite.toml lists, skipping those that are up to date",
            "  flatlite build\n  flatlite build models/flatlite.toml --summary "
            "\"$GITHUB_STEP_SUMMARY\"\n"};
  }

  std::vector<OptionGroup> Options() override {
    return {{"Options",
             {{"MANIFEST", "", "Paths in it start at its folder (default: flatlite.toml)",
               SetText(manifest_)},
              {"--force", "", "Convert even what is up to date", SetSwitch(force_)},
              SummaryOption(summary_)}}};
  }

  int Run(Console& console) override {
    std::vector<ManifestEntry> entries = EnterManifest();
    std::vector<std::string> paths{manifest_};
    for (const ManifestEntry& entry : entries) {
      for (const std::string& path : entry.request.Paths()) paths.push_back(path);
    }
    MarkdownSummary summary(summary_, paths);
    std::vector<Outcome> outcomes;
    for (ManifestEntry& entry : entries) {
      outcomes.push_back(BuildEntry(entry, force_, summary, console));
      if (!console.json()) console.Print(DescribeOutcome(outcomes.back()));
    }
    summary.Finish(outcomes);
    if (console.json()) console.Print(ToJson(outcomes, console));

    const auto failed = [](const Outcome& outcome) { return outcome.error.has_value(); };
    const auto first = std::find_if(outcomes.begin(), outcomes.end(), failed);
    if (first == outcomes.end()) return 0;
    console.PrintError(Cat(std::count_if(outcomes.begin(), outcomes.end(), failed), " of ",
                           Counted(outcomes.size(), "model"), " failed"));
    return static_cast<int>(first->error->kind);
  }

 private:
  // Reads the manifest, and makes its folder the current one.
  std::vector<ManifestEntry> EnterManifest() {
    namespace fs = std::filesystem;
    std::error_code error;
    if (IsFolder(manifest_)) manifest_ = TextOf(PathOf(manifest_) / "flatlite.toml");
    std::vector<ManifestEntry> entries = ReadManifest(manifest_);
    if (!summary_.empty()) summary_ = TextOf(fs::absolute(PathOf(summary_), error));
    const fs::path manifest = fs::absolute(PathOf(manifest_), error);
    fs::current_path(manifest.parent_path(), error);
    if (error) throw Error(ErrorKind::kBadInput, Cat(Quoted(manifest_), ": ", error.message()));

    for (const ManifestEntry& entry : entries) {
      for (const std::string& path : entry.request.Paths()) {
        if (AreSameFile(path, TextOf(manifest)))
          throw UsageError(Quoted(manifest_), " names itself");
      }
    }
    manifest_ = TextOf(manifest);
    return entries;
  }

  std::string manifest_ = "flatlite.toml";
  bool force_ = false;
  std::string summary_;
};

}  // namespace

std::unique_ptr<Command> MakeBuildCommand() { return std::make_unique<BuildCommand>(); }

}  // namespace flatlite::cli
