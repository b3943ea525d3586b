#include "cli/tflite_convert_flags.h"

#include "cli/shared_options.h"
#include "cli/values.h"

namespace flatlite::cli {
namespace {

Option RefusedFlag(const std::string& name, const std::string& way_out) {
  return {name, "VALUE", "", [way_out](const std::string&) { throw UsageError(way_out); }};
}

// Accepts only the value that asks for what flatlite does anyway.
Option OnlyValue(const std::string& name, const std::string& accepted, const std::string& way_out) {
  return {name, "VALUE", "", [accepted, way_out](const std::string& text) {
            if (text != accepted) throw UsageError("only ", accepted, " is supported. ", way_out);
          }};
}

void TakeOver(std::string& field, const std::string& value, std::string_view flags) {
  if (value.empty()) return;
  if (!field.empty()) throw UsageError(flags, " mean the same. Give only one");
  field = value;
}

}  // namespace

Option TfliteConvertFlags::WithoutEffect(const std::string& name, const std::string& value,
                                         const std::string& why) {
  return {name, value, "", [this, name, why](const std::string&) {
            warnings_.push_back(Cat(name, " has no effect: ", why));
          }};
}

OptionGroup TfliteConvertFlags::Options() {
  ModelSelection& select = request_.options.select;
  const std::string calibrate = "Use --quantize int8 with --calibration and --io-type";
  const std::string ranges = "ranges are measured, not given. " + calibrate;
  const std::string one_converter = "flatlite has one converter, for every kind of SavedModel";
  const std::string builtins = "flatlite writes only builtin operators";
  return {"tflite_convert's flags",
          {{"--saved_model_dir", "MODEL", "As MODEL", SetText(model_)},
           {"--graph_def_file", "GRAPH.pb", "As MODEL, for a frozen graph", SetText(frozen_graph_)},
           {"--output_file", "OUT.tflite", "As --output", SetText(output_)},
           {"--saved_model_tag_set", "A,B", "As --tags", TagsOption(select.tags).set},
           {"--saved_model_signature_key", "NAME", "As --signature",
            [&select](const std::string& text) { select.signatures.push_back(text); }},
           {"--input_arrays", "A,B",
            "The inputs that --input_shapes is for. With --graph_def_file, as --cut-input",
            SetText(input_arrays_)},
           {"--output_arrays", "A,B", "As --cut-output",
            [&select](const std::string& text) {
              for (const std::string& name : SplitAt(text, ','))
                select.cut_outputs.push_back({name, name});
            }},
           {"--input_shapes", "1,2:3,4", "As --input-shape", SetText(input_shapes_)},
           {"--post_training_quantize", "", "As --quantize dynamic", SetSwitch(quantize_)},
           {"--quantize_to_float16", "", "As --quantize float16", SetSwitch(float16_)},
           WithoutEffect("--enable_v1_converter", "", one_converter),
           WithoutEffect("--experimental_new_converter", "", one_converter),
           WithoutEffect("--experimental_new_quantizer", "", "flatlite has one quantizer"),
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
           OnlyValue("--inference_type", "FLOAT", calibrate),
           OnlyValue("--inference_input_type", "FLOAT", calibrate),
           RefusedFlag(
               "--keras_model_file",
               "a Keras file needs Keras to read it. Export it first, with model.export(folder)"),
           RefusedFlag("--mean_values", ranges),
           RefusedFlag("--std_dev_values", ranges),
           RefusedFlag("--default_ranges_min", ranges),
           RefusedFlag("--default_ranges_max", ranges)}};
}

void TfliteConvertFlags::ApplyShapes() {
  if (input_arrays_.empty() && input_shapes_.empty()) return;
  const std::vector<std::string> names = SplitAt(input_arrays_, ',');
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

void TfliteConvertFlags::Apply(Console& console) {
  using Quantize = ConvertOptions::Quantize;
  TakeOver(request_.model, model_, "MODEL and --saved_model_dir");
  TakeOver(request_.model, frozen_graph_, "MODEL and --graph_def_file");
  TakeOver(request_.output, output_, "--output and --output_file");
  ApplyShapes();
  if (quantize_ || float16_) {
    if (request_.options.quantize != Quantize::kNone) {
      throw UsageError(
          "give either --quantize or tflite_convert's flags for quantization, not both");
    }
    request_.options.quantize = float16_ ? Quantize::kFloat16 : Quantize::kDynamic;
  }
  for (const std::string& warning : warnings_) console.Warn(warning);
}

}  // namespace flatlite::cli
