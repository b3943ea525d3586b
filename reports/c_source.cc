#include "reports/c_source.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "absl/strings/ascii.h"
#include "graph/shape.h"
#include "support/paths.h"
#include "support/status.h"

namespace flatlite {
namespace {

// Only letters, digits and underscores, so that no name in a model can become code.
std::string CIdentifier(std::string_view name) {
  std::string identifier;
  for (const char c : name.substr(0, 64)) {
    if (absl::ascii_isalnum(c)) {
      identifier += absl::ascii_tolower(c);
    } else if (!identifier.empty() && !identifier.ends_with('_')) {
      identifier += '_';
    }
  }
  if (identifier.ends_with('_')) identifier.pop_back();
  return identifier;
}

std::string CFloat(float value) {
  const std::string digits = ToString(value);
  return digits + (digits.find_first_of(".e") == std::string::npos ? ".0f" : "f");
}

// The method of TFLite Micro's MicroMutableOpResolver: AddConv2D for CONV_2D.
std::string ResolverMethod(const std::string& builtin) {
  static const std::map<std::string, std::string> kIrregular{
      {"BATCH_MATMUL", "AddBatchMatMul"},
      {"CUMSUM", "AddCumSum"},
      {"CUSTOM:TFLite_Detection_PostProcess", "AddDetectionPostprocess"},
      {"PADV2", "AddPadV2"},
      {"UNIDIRECTIONAL_SEQUENCE_LSTM", "AddUnidirectionalSequenceLSTM"}};
  if (const auto found = kIrregular.find(builtin); found != kIrregular.end()) return found->second;
  std::string method = "Add";
  char before = '_';
  for (const char c : builtin) {
    if (c != '_') method += absl::ascii_isalpha(before) ? absl::ascii_tolower(c) : c;
    before = c;
  }
  return method;
}

class CHeaderWriter {
 public:
  explicit CHeaderWriter(std::string& text) : text_(text) {}

  template <class Value>
  void Define(const std::string& name, const Value& value) {
    text_ += Cat("#define ", absl::AsciiStrToUpper(name), ' ', value, '\n');
  }

  void DescribeTensors(const std::string& prefix, const std::vector<TensorSpec>& tensors) {
    text_ += '\n';
    Define(prefix + "_count", tensors.size());
    for (size_t index = 0; index < tensors.size(); ++index) {
      const TensorSpec& tensor = tensors[index];
      std::string name = CIdentifier(Cat(prefix, '_', tensor.name));
      while (!taken_.insert(name).second) name += Cat('_', index);
      text_ += Cat("\n/* ", NameOf(tensor.type), " */\n");
      Define(name + "_index", index);
      if (tensor.shape) DescribeShape(name, *tensor.shape);
      if (tensor.quantization) {
        Define(name + "_scale", CFloat(tensor.quantization->scale));
        Define(name + "_zero_point", Cat('(', tensor.quantization->zero_point, ')'));
      }
    }
  }

 private:
  void DescribeShape(const std::string& name, const Ints& shape) {
    Define(name + "_rank", shape.size());
    if (!shape.empty()) Define(name + "_shape", Cat('{', Join(shape), '}'));
    if (std::count(shape.begin(), shape.end(), -1) == 0) Define(name + "_elements", Product(shape));
  }

  std::string& text_;
  std::set<std::string> taken_;
};

constexpr std::string_view kGeneratedNotice = "/* Written by flatlite. Do not edit. */\n";

}  // namespace

CFiles::CFiles(const std::string& requested) {
  std::filesystem::path base = PathOf(requested);
  const std::string extension = TextOf(base.extension());
  const bool names_source = extension == ".c" || extension == ".cc" || extension == ".cpp";
  if (names_source || extension == ".h") base.replace_extension();
  source_path = names_source ? requested : TextOf(base) + ".c";
  header_path = TextOf(base) + ".h";
  prefix = CIdentifier(TextOf(base.filename()).substr(0, 32));
  if (prefix.empty() || absl::ascii_isdigit(prefix[0])) prefix = CIdentifier("model_" + prefix);
}

std::string CHeader(const CFiles& files, const ConversionReport& report) {
  const std::string& prefix = files.prefix;
  const std::string macro = absl::AsciiStrToUpper(prefix);
  std::string text = Cat(kGeneratedNotice, "#ifndef FLATLITE_MODEL_", macro,
                         "_H\n#define FLATLITE_MODEL_", macro, "_H\n\n");
  CHeaderWriter writer(text);
  writer.Define(prefix + "_size", report.file.bytes);
  if (report.micro_arena_bytes) writer.Define(prefix + "_arena_size", *report.micro_arena_bytes);
  if (report.cmsis_nn_arena_bytes) {
    writer.Define(prefix + "_cmsis_nn_arena_size", *report.cmsis_nn_arena_bytes);
  }
  writer.Define(prefix + "_variable_count", report.file.variables);
  text += Cat("\n#ifdef __cplusplus\nextern \"C\" {\n#endif\nextern const unsigned char ", prefix,
              "_data[", macro, "_SIZE];\n#ifdef __cplusplus\n}\n#endif\n");

  for (const SignatureSpec& signature : report.file.signatures) {
    const size_t index = &signature - report.file.signatures.data();
    const std::string scope = index == 0 ? prefix : Cat(prefix, "_signature", index);
    if (index > 0) text += Cat("\n/* The signature ", CIdentifier(signature.name), ". */");
    writer.DescribeTensors(scope + "_input", signature.inputs);
    writer.DescribeTensors(scope + "_output", signature.outputs);
  }

  text += Cat("\n/* For a tflite::MicroMutableOpResolver<", macro, "_OPERATOR_COUNT>. */\n");
  writer.Define(prefix + "_operator_count", report.file.operators.size());
  text += Cat("#define ", macro, "_REGISTER_OPERATORS(resolver) \\\n  do { \\\n");
  for (const OperatorCount& op : report.file.operators) {
    text += Cat("    (resolver).", ResolverMethod(op.name), "(); \\\n");
  }
  return text + "  } while (0)\n\n#endif\n";
}

absl::Status WriteCSource(const CFiles& files, std::span<const std::byte> model,
                          OutputFile& source) {
  constexpr size_t kBytesInLine = 24;
  constexpr size_t kFlushAbove = 1 << 16;
  std::string text = Cat(kGeneratedNotice,
                         "#ifdef __cplusplus\nextern \"C\" {\nalignas(16) extern\n#else\n"
                         "_Alignas(16)\n#endif\nconst unsigned char ",
                         files.prefix, "_data[", model.size(), "] = {");
  for (size_t i = 0; i < model.size(); ++i) {
    if (i % kBytesInLine == 0) text += "\n  ";
    Append(text, static_cast<int>(model[i]));
    text += ',';
    if (text.size() < kFlushAbove) continue;
    FL_RETURN_IF_ERROR(source.Append(text));
    text.clear();
  }
  return source.Append(text + "\n};\n#ifdef __cplusplus\n}\n#endif\n");
}

}  // namespace flatlite
