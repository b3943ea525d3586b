#include "cli/convert_request.h"

#include "cli/shared_options.h"
#include "cli/values.h"

namespace flatlite::cli {
namespace {

using RuleAction = ConvertOptions::Rule::Action;

Setter AddRule(ConvertOptions& options, RuleAction action) {
  return [&options, action](const std::string& text) { options.rules.push_back({text, action}); };
}

Setter AddSamples(std::vector<SampleSource>& sources) {
  return [&sources](const std::string& text) { SetText(sources.emplace_back().path)(text); };
}

Setter SetByteCount(std::optional<uint64_t>& field) {
  return [&field](const std::string& text) { field = ParseByteCount(text); };
}

Setter SetReal(std::optional<double>& field) {
  return [&field](const std::string& text) { field = ParseReal(text); };
}

template <class Field>
Option IoTypeOption(std::string name, std::string help, Field& type) {
  static constexpr std::string_view kWords = "float32|int8|uint8|int16";
  static constexpr ElementType kTypes[] = {ElementType::kFloat32, ElementType::kInt8,
                                           ElementType::kUInt8, ElementType::kInt16};
  return {std::move(name), std::string(kWords), std::move(help),
          [&type](const std::string& text) { type = kTypes[ParseChoice(text, kWords)]; }};
}

// For a choice whose words the library lists.
template <class T>
Option ListedOption(const char* flag, const std::vector<std::pair<std::string, T>>& choices,
                    const char* help, T& field) {
  std::vector<std::string> names;
  for (const auto& choice : choices) names.push_back(choice.first);
  const std::string words = Join(names, "|");
  return {flag, words, help, [&field, choices, words](const std::string& text) {
            field = choices[ParseChoice(text, words)].second;
          }};
}

OptionGroup MainOptions(ConvertRequest& request) {
  ConvertOptions& options = request.options;
  return {"Options",
          {{"MODEL", "",
            "A SavedModel's folder, a folder of numbered versions, a frozen graph or a .tflite",
            SetText(request.model)},
           {"-o,--output", "OUT.tflite", "The file to write", SetText(request.output)},
           ListedOption("--target", Targets(), "The runtime that will run it (default: litert)",
                        options.target),
           {"--min-runtime", "RELEASE", "The oldest TensorFlow release that must run it, as 2.14",
            SetText(options.min_runtime)},
           {"--unroll", "", "Unroll loops of known length", SetSwitch(options.unroll)},
           {"--state-as-io", "", "Turn variables into extra inputs and outputs",
            SetSwitch(options.state_as_io)},
           {"--strip", "", "Drop the names of tensors, for the smallest file",
            SetSwitch(options.strip)},
           {"--labels", "[OUTPUT=]FILE...",
            "The classes' names, one a line, for the metadata (default: class folders)",
            [&options](const std::string& text) { SetText(options.labels.emplace_back())(text); }},
           ThreadsOption(options.threads)}};
}

OptionGroup QuantizationOptions(ConvertOptions& options) {
  return {"Quantization",
          {ListedOption("--quantize", QuantizeModes(),
                        "Integer arithmetic needs --calibration (default: none)", options.quantize),
           {"--block-size", "N",
            "For int4: give each N weights a scale, a multiple of 32 (default: each row)",
            SetInteger(options.block_size, 1)},
           {"--calibration", "[SIGNATURE=]SAMPLES...",
            "Typical inputs: an .npz, .npy or CSV file, or a folder of arrays or images",
            AddSamples(options.calibration)},
           {"--validation", "[SIGNATURE=]SAMPLES...",
            "Other inputs to measure on, with class folders or a labels array for top-1",
            AddSamples(options.validation)},
           {"--max-samples", "N",
            "Calibrate on at most this many, spread over the set; 0 is all (default: 512)",
            SetInteger(options.max_samples, 0)},
           IoTypeOption("--io-type", "The type of inputs and outputs (default: float32)",
                        options.io_type),
           IoTypeOption("--input-type", "Of the inputs alone", options.input_type),
           IoTypeOption("--output-type", "Of the outputs alone", options.output_type),
           ChoiceOption("--effort", "normal|max", "max is more accurate, and may take minutes",
                        options.effort),
           {"--integer-only", "", "Fail if any arithmetic would stay in float",
            SetSwitch(options.integer_only)},
           {"--keep-float", "PATTERN...", "Leave the matching layers in float",
            AddRule(options, RuleAction::kKeepFloat)},
           {"--per-tensor", "PATTERN...", "Give the matching layers' weights one scale",
            AddRule(options, RuleAction::kPerTensor)},
           {"--int8-weights", "PATTERN...", "With int4, give the matching layers 8 bits",
            AddRule(options, RuleAction::kInt8Weights)},
           {"--int4-weights", "PATTERN...", "With int4, never widen the matching layers",
            AddRule(options, RuleAction::kInt4Weights)},
           {"--quantize-layer", "PATTERN...", "Quantize the matching layers after all",
            AddRule(options, RuleAction::kDefault)}}};
}

OptionGroup BudgetOptions(ConvertOptions& options) {
  return {
      "Checks (missing one is exit code 4, and writes only the report)",
      {{"--max-size", "BYTES",
        "Of the file, as 300kB or 1.5MiB. For int4, the model is fitted into it",
        SetByteCount(options.max_size)},
       {"--max-arena", "BYTES",
        "Of the memory that a run needs. For micro, the model is fitted into it",
        SetByteCount(options.max_arena)},
       {"--min-sqnr", "DB", "Reach this accuracy, keeping layers in float if need be (default: 15)",
        SetReal(options.min_sqnr)},
       {"--max-accuracy-drop", "POINTS", "Of top-1, on labelled --validation samples",
        SetReal(options.max_accuracy_drop)},
       {"--verify", "", "Run the file against the graph as imported", SetSwitch(options.verify)},
       {"--expect", "FILE.npz", "Run the file against inputs and outputs recorded from TensorFlow",
        SetText(options.expect)},
       {"--expect-input", "SAMPLES", "The inputs, if that file has only outputs",
        SetText(options.expect_input)},
       {"--expect-sqnr", "DB", "How close they must be (default: 60, or 20 if quantized)",
        SetReal(options.expect_sqnr)}}};
}

OptionGroup FurtherFileOptions(ConvertOptions& options) {
  return {
      "Further files",
      {{"--emit-c", "NAME", "The model as a C array, in NAME.c and NAME.h",
        SetText(options.emit_c)},
       {"--report", "FILE.html", "A page with size and error by layer, and the memory plan",
        SetText(options.report)},
       {"--depfile", "FILE.d", "The files that were read, as a Makefile rule",
        SetText(options.depfile)},
       {"--dump-ir", "FOLDER", "The graph as text after each stage", SetText(options.dump_ir)}}};
}

}  // namespace

std::vector<std::string> ConvertRequest::Paths() const {
  std::vector<std::string> paths{
      model, output, options.expect, options.expect_input, options.report, options.depfile};
  for (const SampleSource& source : options.calibration) paths.push_back(source.path);
  for (const SampleSource& source : options.validation) paths.push_back(source.path);
  paths.insert(paths.end(), options.labels.begin(), options.labels.end());
  std::erase(paths, "");
  return paths;
}

std::vector<OptionGroup> ConvertRequestOptions(ConvertRequest& request) {
  ConvertOptions& options = request.options;
  return {MainOptions(request),         SelectionOptions(options.select),
          QuantizationOptions(options), ImageOptionGroup(options.images),
          BudgetOptions(options),       FurtherFileOptions(options)};
}

std::string Headline(const ConversionReport& report) {
  return Cat(Printable(report.output), ": ", FormatBytes(report.file.bytes), ", ",
             Counted(report.file.layers.size(), "operator"),
             report.quantize == "none" ? "" : ", " + report.quantize);
}

}  // namespace flatlite::cli
