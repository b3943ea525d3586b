#include "cli/tflite_convert_flags.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "cli/shared_options.h"
#include "cli/values.h"

namespace flatlite::cli {
namespace {

constexpr std::string_view kCalibrate = "Use --quantize int8 with --calibration and --io-type";

// Accepts only the value that asks for what flatlite does anyway.
Option OnlyValue(const std::string& name, std::string_view accepted, std::string_view way_out) {
  return {name, "VALUE", "", [accepted, way_out](const std::string& text) {
            if (absl::AsciiStrToUpper(text) != accepted) {
              throw UsageError("only ", accepted, " is supported. ", way_out);
            }
          }};
}

std::vector<std::string> ListedNames(const std::string& text) {
  std::vector<std::string> names = SplitAt(text, ',');
  std::erase(names, "");
  return names;
}

// flatlite's own flags have no underscore.
bool IsTfliteConvertFlag(std::string_view word) {
  return word.starts_with("--") && word.find('_') < word.find('=');
}

bool IsSwitchWithValue(std::string_view flag, const std::string& next) {
  const std::string value = absl::AsciiStrToLower(next);
  return (flag == "--allow_custom_ops" || flag == "--experimental_new_converter" ||
          flag == "--experimental_new_quantizer") &&
         (value == "true" || value == "false");
}

void TakeOver(std::string& field, const std::string& value, std::string_view flags) {
  if (value.empty()) return;
  if (!field.empty()) throw UsageError(flags, " mean the same. Give only one");
  field = value;
}

}  // namespace

std::vector<std::string> RespellTfliteConvertCall(const std::vector<std::string>& arguments) {
  const auto flags_end = std::ranges::find(arguments, "--");
  if (std::none_of(arguments.begin(), flags_end, IsTfliteConvertFlag)) return arguments;
  std::vector<std::string> words;
  if (arguments[0].starts_with('-')) words.emplace_back("convert");
  for (auto word = arguments.begin(); word != flags_end; ++word) {
    if (!words.empty() && IsSwitchWithValue(words.back(), *word)) {
      words.back() += '=' + *word;
    } else if (IsTfliteConvertFlag(*word) && word->find('=') == word->size() - 1) {
      // The parser would take the next word in place of the empty value.
      words.insert(words.end(), {word->substr(0, word->size() - 1), ""});
    } else {
      words.push_back(*word);
    }
  }
  words.insert(words.end(), flags_end, arguments.end());
  return words;
}

Option TfliteConvertFlags::WithoutEffect(const std::string& name, const std::string& value,
                                         const std::string& why) {
  return {name, value, "", [this, name, why](const std::string&) {
            warnings_.push_back(Cat(name, " has no effect: ", why));
          }};
}

OptionGroup TfliteConvertFlags::Options() {
  ModelSelection& select = request_.options.select;
  const std::string ranges = Cat("ranges are measured, not given. ", kCalibrate);
  const std::string one_quantizer = "flatlite has one quantizer";
  const std::string dumps = "--dump-ir writes the graph as text, and --report a summary";
  const std::string one_converter = "flatlite has one converter, for every kind of SavedModel";
  const std::string builtins = "flatlite writes only builtin operators";
  return {"tflite_convert's flags",
          {{"--saved_model_dir", "MODEL", "As MODEL", SetText(model_)},
           {"--graph_def_file", "GRAPH.pb", "As MODEL, for a frozen graph", SetText(frozen_graph_)},
           {"--output_file", "OUT.tflite", "As --output", SetText(output_)},
           {"--saved_model_tag_set", "A,B", "As --tags", TagsOption(select.tags).set},
           {"--saved_model_signature_key", "A,B", "As --signature",
            [&select](const std::string& text) {
              for (const std::string& name : ListedNames(text)) select.signatures.push_back(name);
            }},
           {"--input_arrays", "A,B",
            "The inputs that --input_shapes is for. With --graph_def_file, as --cut-input",
            SetText(input_arrays_)},
           {"--output_arrays", "A,B", "As --cut-output",
            [&select](const std::string& text) {
              for (const std::string& name : ListedNames(text))
                select.cut_outputs.push_back({name, name});
            }},
           {"--input_shapes", "1,2:3,4", "As --input-shape", SetText(input_shapes_)},
           {"--post_training_quantize", "", "As --quantize dynamic", SetSwitch(quantize_)},
           {"--quantize_weights", "", "", SetSwitch(quantize_)},
           {"--quantize_to_float16", "", "As --quantize float16", SetSwitch(float16_)},
           WithoutEffect("--enable_v1_converter", "", one_converter),
           WithoutEffect("--experimental_new_converter", "", one_converter),
           WithoutEffect("--experimental_new_quantizer", "", one_quantizer),
           WithoutEffect("--reorder_across_fake_quant", "", one_quantizer),
           WithoutEffect("--change_concat_input_ranges", "VALUE", one_quantizer),
           WithoutEffect("--drop_control_dependency", "",
                         "operations with effects always keep their order"),
           WithoutEffect("--dump_graphviz_dir", "VALUE", dumps),
           WithoutEffect("--dump_graphviz_video", "", dumps),
           WithoutEffect("--conversion_summary_dir", "VALUE", dumps),
           WithoutEffect("--mean_values", "VALUE", ranges),
           WithoutEffect("--std_dev_values", "VALUE", ranges),
           WithoutEffect("--default_ranges_min", "VALUE", ranges),
           WithoutEffect("--default_ranges_max", "VALUE", ranges),
           WithoutEffect("--custom_opdefs", "VALUE", builtins),
           WithoutEffect("--allow_custom_ops", "", builtins),
           WithoutEffect("--experimental_select_user_tf_ops", "VALUE", builtins),
           {"--target_ops", "VALUE", "",
            [this, builtins](const std::string& text) {
              for (const std::string& set : SplitAt(text, ',')) {
                if (set == "SELECT_TF_OPS") {
                  warnings_.push_back("SELECT_TF_OPS has no effect: " + builtins);
                } else if (set != "TFLITE_BUILTINS") {
                  throw UsageError(Quoted(set),
                                   " is not supported. Use --quantize and --integer-only");
                }
              }
            }},
           OnlyValue("--output_format", "TFLITE", "--dump-ir writes the graph as text"),
           {"--inference_type", "VALUE", "", SetText(inference_type_)},
           OnlyValue("--inference_input_type", "FLOAT", kCalibrate),
           // The package's command replaces it before the program starts.
           {"--keras_model_file", "FILE", "A .keras or .h5 file, with the Python package's command",
            [](const std::string&) {
              throw UsageError(
                  "a Keras file needs Keras to read it. Install flatlite's Python package beside "
                  "Keras and run 'python -m flatlite', or call model.export(folder) first");
            }}}};
}

void TfliteConvertFlags::ApplyShapes() {
  if (input_arrays_.empty() && input_shapes_.empty()) return;
  const std::vector<std::string> names = ListedNames(input_arrays_);
  if (!frozen_graph_.empty() && !input_arrays_.empty()) {
    for (const std::string& name : names)
      request_.options.select.cut_inputs.push_back({name, name});
    if (input_shapes_.empty()) return;
  }
  const std::vector<std::string> shapes = SplitAt(input_shapes_, ':');
  if (input_arrays_.empty() || input_shapes_.empty() || names.size() != shapes.size()) {
    throw UsageError(
        "--input_arrays and --input_shapes go together, with a shape for each name. "
        "To start inside the graph, use --cut-input NAME=TENSOR");
  }
  for (size_t i = 0; i < names.size(); ++i) {
    if (!request_.options.select.input_shapes.emplace(names[i], ParseShape(shapes[i])).second) {
      throw UsageError("there are two shapes for ", Quoted(names[i]));
    }
  }
}

void TfliteConvertFlags::ApplyQuantization() {
  using Quantize = ConvertOptions::Quantize;
  // As in tflite_convert, --post_training_quantize overrides the type.
  if (!quantize_ && !inference_type_.empty() && absl::AsciiStrToUpper(inference_type_) != "FLOAT") {
    throw UsageError("--inference_type: only FLOAT is supported. ", kCalibrate);
  }
  if (!quantize_ && !float16_) return;
  if (request_.options.quantize != Quantize::kNone) {
    throw UsageError("give either --quantize or tflite_convert's flags for quantization, not both");
  }
  if (!quantize_) {
    warnings_.emplace_back(
        "--quantize_to_float16 takes effect, though tflite_convert ignores it without "
        "--post_training_quantize");
  }
  request_.options.quantize = float16_ ? Quantize::kFloat16 : Quantize::kDynamic;
}

void TfliteConvertFlags::Apply(Console& console) {
  TakeOver(request_.model, model_, "MODEL and --saved_model_dir");
  TakeOver(request_.model, frozen_graph_, "MODEL and --graph_def_file");
  TakeOver(request_.output, output_, "--output and --output_file");
  ApplyShapes();
  ApplyQuantization();
  for (const std::string& warning : warnings_) console.Warn(warning);
}

}  // namespace flatlite::cli
