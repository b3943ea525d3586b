#include "converter/tensorflow/reader/library.h"

#include <algorithm>
#include <charconv>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "converter/tensorflow/reader/attributes.h"
#include "converter/tensorflow/reader/wire.h"
#include "schema/savedmodel/saved_model.pb.h"
#include "support/limits.h"
#include "support/status.h"

namespace flatlite {
namespace {

struct CallingOperation {
  std::string_view op;
  std::string_view becomes;
  std::string_view function_attributes[2];
};

constexpr CallingOperation kCallingOperations[] = {
    {"PartitionedCall", "PartitionedCall", {"f"}},
    {"StatefulPartitionedCall", "PartitionedCall", {"f"}},
    {"BatchFunction", "PartitionedCall", {"f"}},  // Batching requests is a server's business.
    {"If", "If", {"then_branch", "else_branch"}},
    {"StatelessIf", "If", {"then_branch", "else_branch"}},
    {"Case", "Case", {"branches"}},
    {"StatelessCase", "Case", {"branches"}},
    {"While", "While", {"cond", "body"}},
    {"StatelessWhile", "While", {"cond", "body"}},
    {"XlaIf", "If", {"then_branch", "else_branch"}},
    {"XlaWhile", "While", {"cond", "body"}},
};

// The attributes in which XLA's operations name functions.
constexpr std::string_view kComputationAttributes[] = {
    "function_list",      "computation", "reducer", "comparator",
    "update_computation", "select",      "scatter"};

int64_t TensorsIn(const OperationDefinition::Output& output, const SourceAttributes& attributes) {
  if (output.list_attribute.empty()) return 1;
  const SourceAttribute& list = AttributeOf(attributes, output.list_attribute);
  const int64_t count = list.ints.empty() ? std::ssize(list.types) : list.ints[0];
  return std::clamp<int64_t>(count, 0, limits::kResults + 1);
}

int64_t BytesForEachNode(const OperationDefinition& definition) {
  constexpr int64_t kEntryBytes = 64;
  int64_t bytes = 0;
  for (const auto& [name, value] : definition.defaults) {
    bytes +=
        kEntryBytes + name.size() + sizeof(int64_t) * (value.ints.size() + value.floats.size());
    bytes += sizeof(SourceType) * value.types.size() + sizeof(Tensor) * value.tensors.size();
    for (const Shape& shape : value.shapes)
      bytes += sizeof shape + sizeof(Dim) * shape.dims().size();
    for (const std::string& text : value.strings) bytes += sizeof(std::string) + text.size();
  }
  if (definition.outputs) bytes += sizeof(SourceEdge) * definition.outputs->size();
  return bytes;
}

// For an operation that the file does not define, as a frozen graph defines none.
std::optional<SourceType> TypeByConvention(const BodyNode& node, int output) {
  const auto is_among = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::count(names, node.op) > 0;
  };
  if (const auto& listed = AttributeOf(*node.attributes, "output_types").types;
      output < listed.size())
    return listed[output];
  if (output > 0 && !is_among({"Split", "SplitV", "Unpack", "Switch"})) return std::nullopt;
  if (node.op.starts_with("Logical") || node.op.starts_with("Less") ||
      node.op.starts_with("Greater") || node.op.starts_with("InTopK") ||
      node.op.ends_with("Equal") || is_among({"All", "Any", "IsNan", "IsInf", "IsFinite"})) {
    return TypeNamed("bool");
  }
  if (node.op.starts_with("NonMaxSuppression") || is_among({"Rank", "Bucketize"}))
    return TypeNamed("int32");
  if (is_among({"DecodeJpeg", "DecodeGif", "DecodeBmp"})) return TypeNamed("uint8");
  if (node.op.starts_with("FakeQuant") ||
      is_among({"Mfcc", "AudioSpectrogram", "DecodeWav", "ResizeBilinear", "ResizeBicubic",
                "ResizeArea", "CropAndResize"})) {
    return TypeNamed("float");
  }
  if (node.op == "Where") return TypeNamed("int64");
  for (const std::string_view name : {"dtype", "DstT", "out_type", "output_type", "output_dtype",
                                      "type", "Tout", "Tparams", "T"}) {
    if (const auto& types = AttributeOf(*node.attributes, name).types; types.size() == 1)
      return types[0];
  }
  return std::nullopt;
}

// Tracing turns the function "name" into "__inference_name_123".
std::string UntracedName(std::string_view name) {
  constexpr std::string_view kPrefix = "__inference_";
  if (name.starts_with(kPrefix)) {
    name.remove_prefix(kPrefix.size());
    name = name.substr(0, name.rfind('_'));
  }
  return std::string(name);
}

}  // namespace

// Decodes the nodes of one body, and then the edges between them.
class Library::Decoder {
 public:
  explicit Decoder(Library& library) : library_(library) {}

  google::protobuf::Arena* arena() const { return arena_.get(); }
  Body& body() { return body_; }

  void AddParameter(const std::string& name) {
    parameters_[name] = body_.parameter_count++;
    body_.nodes.push_back({.name = name, .op = "_Argument", .attributes = ShareAttributes()});
    sources_.push_back({});
  }

  void AddNode(const proto::NodeDef& stored) {
    static const OperationDefinition kNoDefinition;
    const auto afforded = library_.SpendOnDefinition(stored.op());
    const OperationDefinition& definition = *afforded.value_or(&kNoDefinition);
    BodyNode node{.name = stored.name(), .op = stored.op(), .problem = afforded.status()};
    node.attributes = ShareAttributes(DecodeAttributes(stored, definition, node.problem));
    if (definition.outputs) {
      int64_t count = 0;
      for (const auto& output : *definition.outputs) count += TensorsIn(output, *node.attributes);
      if (count > limits::kResults) {
        node.problem.Update(Unsupported("it is past the limit of ", limits::kResults, " outputs"));
      }
      node.output_count = std::min<int64_t>(count, limits::kResults);
    }
    FindCallees(node);
    if (const auto added = nodes_.emplace(stored.name(), body_.nodes.size()); !added.second) {
      node.problem.Update(Damaged("another node has the same name"));
      body_.nodes[added.first->second].problem.Update(node.problem);
    }
    body_.nodes.push_back(std::move(node));
    sources_.push_back({&stored, &definition});
  }

  void Connect() {
    for (size_t i = body_.parameter_count; i < body_.nodes.size(); ++i) {
      BodyNode& node = body_.nodes[i];
      for (const std::string_view input : sources_[i].stored->input()) {
        if (input.starts_with('^')) {
          const absl::StatusOr<int> control = FindNode(input.substr(1));
          if (control.ok()) node.controls.push_back(*control);
          node.problem.Update(control.status());
        } else {
          const absl::StatusOr<SourceEdge> edge = FindEdge(input);
          if (edge.ok()) node.inputs.push_back(*edge);
          node.problem.Update(edge.status());
        }
      }
    }
  }

  absl::StatusOr<int> FindNode(std::string_view name) const {
    if (const auto node = nodes_.find(name); node != nodes_.end()) return node->second;
    const auto parameter = parameters_.find(name);
    FL_REQUIRE(parameter != parameters_.end(), "it needs ", Quoted(name), ", which does not exist");
    return parameter->second;
  }

  absl::StatusOr<SourceEdge> FindEdge(std::string_view text) {
    const TensorName name = ParseTensorName(text);
    const auto parameter = parameters_.find(name.node);
    if (name.output.empty() && name.index == 0 && parameter != parameters_.end()) {
      return SourceEdge{parameter->second, 0};
    }
    FL_ASSIGN_OR_RETURN(const int index, FindNode(name.node));
    BodyNode& node = body_.nodes[index];
    const OperationDefinition* definition = sources_[index].definition;
    std::optional<int64_t> output = name.index;
    if (definition != nullptr && !definition->outputs) {
      node.output_count = std::max(node.output_count, name.index + 1);
    } else if (definition != nullptr && !name.output.empty()) {
      output = FlatOutput(*definition->outputs, *node.attributes, name);
    }
    FL_REQUIRE(output && *output < node.output_count, "it needs ", Quoted(text), ", but ",
               Printable(node.op), " has no such output");
    return SourceEdge{index, static_cast<int>(*output)};
  }

 private:
  struct Source {
    const proto::NodeDef* stored = nullptr;
    const OperationDefinition* definition = nullptr;
  };

  static std::optional<int64_t> FlatOutput(const std::vector<OperationDefinition::Output>& outputs,
                                           const SourceAttributes& attributes,
                                           const TensorName& name) {
    int64_t first = 0;
    for (const auto& output : outputs) {
      const int64_t count = TensorsIn(output, attributes);
      if (output.name == name.output && name.index < count) return first + name.index;
      first += count;
    }
    return std::nullopt;
  }

  SourceAttributes DecodeAttributes(const proto::NodeDef& stored,
                                    const OperationDefinition& definition,
                                    absl::Status& problem) const {
    SourceAttributes attributes;
    for (const auto& entry : stored.attr()) {
      const std::string& key = entry.key();
      const bool is_hint = key.starts_with('_');
      if (is_hint && key != "_output_shapes" && key != "_tfl_quant_trait") continue;
      absl::StatusOr<SourceAttribute> value = DecodeAttribute(entry.value(), arena_);
      if (value.ok()) {
        attributes[key] = *std::move(value);
      } else if (!is_hint) {
        problem.Update(InContext(value.status(), Cat("attribute ", Quoted(key))));
      }
    }
    attributes.insert(definition.defaults.begin(), definition.defaults.end());
    return attributes;
  }

  void FindCallees(BodyNode& node) const {
    if (library_.encoded_functions_.contains(node.op)) {
      node.callees = {std::exchange(node.op, "PartitionedCall")};
      return;
    }
    for (const std::string_view attribute : kComputationAttributes) {
      if (!node.op.starts_with("Xla")) break;
      const std::vector<std::string>& names = AttributeOf(*node.attributes, attribute).strings;
      node.computations.insert(node.computations.end(), names.begin(), names.end());
    }
    for (const CallingOperation& calling : kCallingOperations) {
      if (calling.op != node.op) continue;
      node.op = calling.becomes;
      for (const std::string_view attribute : calling.function_attributes) {
        if (attribute.empty()) continue;
        const std::vector<std::string>& names = AttributeOf(*node.attributes, attribute).strings;
        if (names.empty() || (names.size() > 1 && node.op != "Case")) {
          node.problem.Update(Damaged("attribute ", Quoted(attribute), " must name a function"));
        }
        node.callees.insert(node.callees.end(), names.begin(), names.end());
      }
      return;
    }
  }

  Library& library_;
  // Constants point into it.
  std::shared_ptr<google::protobuf::Arena> arena_ = std::make_shared<google::protobuf::Arena>();
  Body body_;
  std::vector<Source> sources_;
  absl::flat_hash_map<std::string_view, int> parameters_;
  absl::flat_hash_map<std::string_view, int> nodes_;
};

TensorName ParseTensorName(std::string_view name) {
  const size_t last = name.rfind(':');
  if (last == std::string_view::npos) return {name};
  int index = 0;
  const auto parsed = std::from_chars(name.data() + last + 1, name.data() + name.size(), index);
  const size_t first = name.find(':');
  if (parsed.ec != std::errc() || parsed.ptr != name.data() + name.size() || index < 0 ||
      index >= limits::kResults) {
    return {name};
  }
  return {name.substr(0, first), first == last ? "" : name.substr(first + 1, last - first - 1),
          index};
}

void Library::Define(const proto::OpDef& stored, const std::shared_ptr<const void>& owner) {
  OperationDefinition definition = KnownOperation(stored.name());
  definition.outputs.emplace();
  definition.says_types = true;
  for (const auto& output : stored.output_arg()) {
    const bool has_types = !output.type_list_attr().empty();
    definition.outputs->push_back({output.name(),
                                   has_types ? output.type_list_attr() : output.number_attr(),
                                   has_types ? output.type_list_attr() : output.type_attr()});
    if (output.type() != proto::DT_INVALID) {
      definition.outputs->back().type = DecodeType(output.type());
    }
  }
  for (const auto& attribute : stored.attr()) {
    if (!attribute.has_default_value()) continue;
    absl::StatusOr<SourceAttribute> value = DecodeAttribute(attribute.default_value(), owner);
    if (value.ok()) definition.defaults[attribute.name()] = *std::move(value);
  }
  definition.bytes_for_each_node = BytesForEachNode(definition);
  definitions_[stored.name()] = std::move(definition);
}

absl::Status Library::AddFunctions(std::string_view encoded) {
  const auto fields = SplitMessage(encoded);
  FL_REQUIRE(fields, "its function library does not parse");
  for (const WireField& field : *fields) {
    if (field.number != proto::FunctionDefLibrary::kFunctionFieldNumber) continue;
    const auto signature = FirstField(field.content, proto::FunctionDef::kSignatureFieldNumber);
    const auto name = FirstField(signature.value_or(""), proto::OpDef::kNameFieldNumber);
    FL_REQUIRE(name, "one of its functions has no name");
    encoded_functions_[*name] = field.content;
  }
  return absl::OkStatus();
}

absl::StatusOr<Body> Library::DecodeGraph(std::span<const std::string_view> encoded_nodes) {
  Decoder decoder(*this);
  decoder.body().nodes.reserve(encoded_nodes.size());
  for (const std::string_view encoded : encoded_nodes) {
    auto* node = proto::NodeDef::default_instance().New(decoder.arena());
    FL_REQUIRE(ParseEncoded(encoded, *node), "one of its nodes does not parse");
    decoder.AddNode(*node);
  }
  decoder.Connect();
  return std::move(decoder.body());
}

absl::StatusOr<Body> Library::DecodeFunction(const std::string& name) {
  const auto encoded = encoded_functions_.find(name);
  FL_REQUIRE(encoded != encoded_functions_.end(), "the model lacks the function ", Quoted(name));
  Decoder decoder(*this);
  auto& stored = *proto::FunctionDef::default_instance().New(decoder.arena());
  FL_REQUIRE(ParseEncoded(encoded->second, stored), "saved_model.pb is damaged: function ",
             Quoted(name), " does not parse");
  Body& body = decoder.body();
  body.name = UntracedName(name);
  for (const auto& entry : stored.attr()) {
    if (entry.key() == "tf_quant.composite_function") body.composite = body.name;
    if (entry.key() == "_implements" &&
        entry.value().s().find("TFLite_Detection_PostProcess") != std::string::npos) {
      body.stands_in_for = "TFLite_Detection_PostProcess";
    }
  }
  body.nodes.reserve(stored.signature().input_arg_size() + stored.node_def_size());
  for (const auto& input : stored.signature().input_arg()) decoder.AddParameter(input.name());
  for (const auto& node : stored.node_def()) decoder.AddNode(node);
  decoder.Connect();

  absl::flat_hash_map<std::string_view, std::string_view> returned;
  for (const auto& entry : stored.ret()) returned[entry.key()] = entry.value();
  const std::string context = Cat("a result of function ", Quoted(name));
  for (const auto& output : stored.signature().output_arg()) {
    const absl::StatusOr<SourceEdge> edge = decoder.FindEdge(returned[output.name()]);
    FL_RETURN_IF_ERROR(InContext(edge.status(), context));
    body.results.push_back(*edge);
  }
  for (const auto& entry : stored.control_ret()) {
    const absl::StatusOr<int> node = decoder.FindNode(entry.value());
    FL_RETURN_IF_ERROR(InContext(node.status(), context));
    body.control_results.push_back(*node);
  }
  return std::move(body);
}

std::optional<SourceType> Library::OutputType(const BodyNode& node, int output) const {
  const auto nth_type = [&](std::string_view attribute, size_t n) -> std::optional<SourceType> {
    const std::vector<SourceType>& types = AttributeOf(*node.attributes, attribute).types;
    if (n >= types.size()) return std::nullopt;
    return types[n];
  };
  if (!node.callees.empty()) return nth_type(node.op == "While" ? "T" : "Tout", output);
  const auto found = definitions_.find(node.op);
  if (found == definitions_.end() || !found->second.says_types)
    return TypeByConvention(node, output);
  for (const auto& candidate : *found->second.outputs) {
    const int64_t count = TensorsIn(candidate, *node.attributes);
    if (output < count) {
      if (candidate.type) return candidate.type;
      const bool is_listed = candidate.type_attribute == candidate.list_attribute;
      return nth_type(candidate.type_attribute, is_listed ? output : 0);
    }
    output -= count;
  }
  return std::nullopt;
}

absl::StatusOr<const OperationDefinition*> Library::SpendOnDefinition(const std::string& op) {
  const OperationDefinition& definition = DefinitionOf(op);
  definition_allowance_ += kDefinitionBytesForEachNode;
  if (definition.bytes_for_each_node > definition_allowance_) {
    return Unsupported(
        "the model's definition of ", Printable(op), " has ",
        FormatBytes(definition.bytes_for_each_node),
        " of default attributes and outputs. Copied into each node, they are past the limit of ",
        FormatBytes(kDefinitionBytes));
  }
  definition_allowance_ -= definition.bytes_for_each_node;
  return &definition;
}

const OperationDefinition& Library::DefinitionOf(const std::string& op) {
  if (const auto function = encoded_functions_.find(op);
      function != encoded_functions_.end() && !definitions_.contains(op)) {
    const auto signature = std::make_shared<proto::OpDef>();
    const auto encoded = FirstField(function->second, proto::FunctionDef::kSignatureFieldNumber);
    if (ParseEncoded(encoded.value_or(""), *signature)) Define(*signature, signature);
  }
  const auto found = definitions_.find(op);
  if (found != definitions_.end()) return found->second;
  return definitions_.emplace(op, KnownOperation(op)).first->second;
}

}  // namespace flatlite
