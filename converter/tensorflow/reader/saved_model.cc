#include "converter/tensorflow/reader/saved_model.h"

#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/text_format.h>

#include <algorithm>
#include <filesystem>
#include <set>
#include <utility>

#include "converter/outline.h"
#include "converter/tensorflow/reader/checkpoint.h"
#include "converter/tensorflow/reader/meta_graph.h"
#include "converter/tensorflow/reader/model_files.h"
#include "converter/tensorflow/reader/wire.h"
#include "schema/savedmodel/saved_model.pb.h"
#include "support/paths.h"
#include "support/status.h"

namespace flatlite {
namespace {

class FirstTextError : public google::protobuf::io::ErrorCollector {
 public:
#if GOOGLE_PROTOBUF_VERSION >= 4022000
  void RecordError(int line, int /*column*/, absl::string_view message) override {
#else
  void AddError(int line, int /*column*/, const std::string& message) override {
#endif
    if (text.empty()) text = Cat("line ", line + 1, ": ", Printable(std::string(message)));
  }

  std::string text;
};

// Gives the binary encoding, so that there is one way to read a model.
absl::StatusOr<std::string> EncodeTextModel(const std::string& path, std::string_view text) {
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  FL_REQUIRE(text.size() <= INT32_MAX, Quoted(path), " is past the text format's limit of 2 GiB");
  google::protobuf::io::ArrayInputStream stream(text.data(), text.size());
  google::protobuf::TextFormat::Parser parser;
  FirstTextError error;
  parser.RecordErrorsTo(&error);
  parser.AllowUnknownField(true);
  parser.SetRecursionLimit(100);
  proto::SavedModel model;
  FL_REQUIRE(parser.Parse(&stream, &model), Quoted(path), " does not parse: ", error.text);
  if (model.meta_graphs_size() > 0) return model.SerializeAsString();
  proto::GraphDef frozen;
  FL_REQUIRE(parser.ParseFromString(std::string(text), &frozen), Quoted(path),
             " does not parse: ", error.text);
  return frozen.SerializeAsString();
}

// The strings or messages of one number. Empty if the message is malformed.
std::vector<std::string_view> FieldsNumbered(std::string_view message, int number) {
  std::vector<std::string_view> contents;
  for (const WireField& field : SplitMessage(message).value_or(std::vector<WireField>{})) {
    if (field.number == number) contents.push_back(field.content);
  }
  return contents;
}

// A GraphDef's first field holds its nodes, where a SavedModel's is a number.
bool IsFrozenGraph(std::string_view encoded) {
  const std::vector<std::string_view> nodes =
      FieldsNumbered(encoded, proto::GraphDef::kNodeFieldNumber);
  return !nodes.empty() && FirstField(nodes[0], proto::NodeDef::kNameFieldNumber) &&
         FirstField(nodes[0], proto::NodeDef::kOpFieldNumber);
}

std::vector<std::string> MetaInfoStrings(std::string_view meta_graph, int number) {
  std::vector<std::string> strings;
  for (const auto info : FieldsNumbered(meta_graph, proto::MetaGraphDef::kMetaInfoDefFieldNumber)) {
    for (const std::string_view text : FieldsNumbered(info, number)) strings.emplace_back(text);
  }
  return strings;
}

std::string ListOfNames(const std::vector<std::string>& names) {
  constexpr size_t kMostListed = 12;
  std::vector<std::string> quoted;
  for (size_t i = 0; i < std::min(names.size(), kMostListed); ++i) {
    quoted.push_back(Quoted(names[i]));
  }
  if (names.size() > kMostListed)
    quoted.push_back(Cat("and ", names.size() - kMostListed, " more"));
  return Join(quoted);
}

absl::StatusOr<size_t> ChooseMetaGraph(const std::vector<std::vector<std::string>>& tag_sets,
                                       const std::vector<std::string>& tags) {
  using TagSet = std::set<std::string>;
  TagSet wanted = tags.empty() ? TagSet{"serve"} : TagSet(tags.begin(), tags.end());
  wanted.erase("");  // As in --tags '', which asks for the graph that has none.
  std::vector<size_t> serving;
  std::vector<std::string> choices;
  for (size_t i = 0; i < tag_sets.size(); ++i) {
    const TagSet offered(tag_sets[i].begin(), tag_sets[i].end());
    if (offered == wanted) return i;
    if (offered.contains("serve")) serving.push_back(i);
    choices.push_back(Join(tag_sets[i], ","));
  }
  if (tags.empty() && tag_sets.size() == 1) return 0;
  if (tags.empty() && serving.size() == 1) return serving[0];
  return WrongUsage("the model has no graph tagged ", Quoted(Join(wanted, ",")),
                    ". --tags can be: ", ListOfNames(choices));
}

uint64_t CheckpointBytes(const std::filesystem::path& folder) {
  uint64_t total = 0;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    if (!TextOf(entry->path().filename()).starts_with("variables.")) continue;
    std::error_code unreadable;
    const uint64_t size = entry->file_size(unreadable);
    if (!unreadable) total += size;
  }
  return total;
}

// Keras 3 exports one function under two names.
bool RepeatsTheDefault(const SourceSignature& serve, const SourceSignature& first) {
  const auto same_port = [](const SourcePort& a, const SourcePort& b) {
    return a.name == b.name && a.type.name == b.type.name && Describe(a.shape) == Describe(b.shape);
  };
  const auto same = [&](const std::vector<SourcePort>& a, const std::vector<SourcePort>& b) {
    return std::equal(a.begin(), a.end(), b.begin(), b.end(), same_port);
  };
  return serve.name == "serve" && first.name == "serving_default" &&
         same(serve.inputs, first.inputs) && same(serve.outputs, first.outputs);
}

}  // namespace

SavedModel::SavedModel() = default;
SavedModel::~SavedModel() = default;

absl::StatusOr<std::unique_ptr<SavedModel>> SavedModel::Open(const std::string& path,
                                                             const std::vector<std::string>& tags) {
  using MetaInfo = proto::MetaGraphDef::MetaInfoDef;
  FL_ASSIGN_OR_RETURN(const std::string graph_path, FindGraphFile(path));
  FL_ASSIGN_OR_RETURN(const auto file, OpenModelFile(graph_path));
  std::string_view encoded = file->text();
  std::shared_ptr<const void> owner = file;
  if (graph_path.ends_with(".pbtxt")) {
    FL_ASSIGN_OR_RETURN(std::string binary, EncodeTextModel(graph_path, encoded));
    const auto shared = std::make_shared<std::string>(std::move(binary));
    encoded = *shared;
    owner = shared;
  }
  std::unique_ptr<SavedModel> model(new SavedModel);
  SavedModelSummary& summary = model->summary_;
  const auto meta_graphs = FieldsNumbered(encoded, proto::SavedModel::kMetaGraphsFieldNumber);
  absl::StatusOr<std::unique_ptr<MetaGraph>> parsed;
  if (IsFrozenGraph(encoded) && !graph_path.ends_with(".meta") &&
      !graph_path.ends_with("keras_metadata.pb")) {
    if (!tags.empty())
      return WrongUsage("--tags is for SavedModels, and ", Quoted(graph_path),
                        " is a frozen graph");
    parsed = MetaGraph::ParseFrozen(encoded, std::move(owner));
  } else if (meta_graphs.empty() || !FieldsNumbered(encoded, 1).empty() ||
             FieldsNumbered(meta_graphs[0], proto::MetaGraphDef::kGraphDefFieldNumber).empty()) {
    // Other protocol buffers have a second field too, but a SavedModel's first is a number.
    return ExplainUnreadableGraph(graph_path, *file);
  } else {
    for (const std::string_view meta_graph : meta_graphs) {
      summary.tag_sets.push_back(MetaInfoStrings(meta_graph, MetaInfo::kTagsFieldNumber));
    }
    FL_ASSIGN_OR_RETURN(const size_t chosen, ChooseMetaGraph(summary.tag_sets, tags));
    summary.tensorflow_version =
        Join(MetaInfoStrings(meta_graphs[chosen], MetaInfo::kTensorflowVersionFieldNumber));
    summary.tags = summary.tag_sets[chosen];
    parsed = MetaGraph::Parse(meta_graphs[chosen], std::move(owner));
  }
  FL_RETURN_IF_ERROR(InContext(parsed.status(), Cat(Quoted(graph_path), " is damaged")));
  model->meta_graph_ = *std::move(parsed);
  file->Release(file->bytes());

  summary.folder = FolderOf(graph_path);
  for (const GraphSignature& signature : model->meta_graph_->signatures()) {
    summary.signatures.push_back(signature.ports);
  }
  summary.function_count = model->meta_graph_->library().function_count();
  summary.graph_bytes = file->bytes().size();
  summary.checkpoint_bytes = CheckpointBytes(PathOf(summary.folder) / "variables");
  model->files_.push_back(graph_path);
  return model;
}

absl::StatusOr<std::vector<std::string>> SavedModel::ChooseSignatures(
    const std::vector<std::string>& requested) const {
  if (summary_.signatures.empty()) {
    return Unsupported(
        "the model has no signatures, so nothing names its inputs and outputs. Export it with "
        "tf.saved_model.save(..., signatures=...), or name tensors with --cut-input and "
        "--cut-output");
  }
  std::vector<std::string> offered;
  std::vector<std::string> chosen;
  for (const SourceSignature& signature : summary_.signatures) {
    offered.push_back(signature.name);
    if (requested.empty() ? !RepeatsTheDefault(signature, summary_.signatures[0])
                          : std::count(requested.begin(), requested.end(), signature.name) > 0) {
      chosen.push_back(signature.name);
    }
  }
  for (const std::string& name : requested) {
    if (std::count(offered.begin(), offered.end(), name) == 0) {
      return WrongUsage("the model has no signature ", Quoted(name),
                        ". --signature can be: ", ListOfNames(offered));
    }
  }
  return chosen;
}

std::vector<std::string> SavedModel::FilesRead() const {
  std::set<std::string> files(files_.begin(), files_.end());
  if (checkpoint_) files.insert(checkpoint_->files_read().begin(), checkpoint_->files_read().end());
  return {files.begin(), files.end()};
}

absl::StatusOr<Checkpoint*> SavedModel::OpenCheckpoint() {
  if (checkpoint_ == nullptr) {
    FL_ASSIGN_OR_RETURN(checkpoint_, Checkpoint::Open(summary_.folder + "/variables/variables"));
  }
  return checkpoint_.get();
}

absl::StatusOr<std::string> SavedModel::ReadAsset(const std::string& name) {
  const std::filesystem::path relative = PathOf(name);
  FL_REQUIRE(!name.empty() && name.find('\0') == std::string::npos && !relative.has_root_path() &&
                 std::count(relative.begin(), relative.end(), "..") == 0,
             "the asset ", Quoted(name), " lies outside the model's folder");
  const std::string path = Cat(summary_.folder, "/assets/", name);
  FL_ASSIGN_OR_RETURN(const auto file, OpenModelFile(path));
  files_.push_back(path);
  return std::string(file->text());
}

}  // namespace flatlite
