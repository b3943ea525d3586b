#include "tflite/reader.h"

#include <algorithm>
#include <charconv>
#include <set>

#include "graph/ops/control.h"
#include "graph/verifier.h"
#include "support/mapped_file.h"
#include "support/status.h"
#include "tflite/builtins.h"
#include "tflite/file_extras.h"
#include "tflite/file_view.h"
#include "tflite/metadata_names.h"
#include "tflite/opaque_operators.h"
#include "tflite/subgraph_reader.h"

namespace flatlite {
namespace {

// A file does not say which branches and loops touch state.
void MarkEffects(Model& model) {
  std::set<std::string> stateful;
  for (Function* function : model.CalleesFirst()) {
    for (Node* node = function->first_node(); node != nullptr; node = node->next()) {
      const std::vector<std::string> callees = node->op().callees();
      const bool has_effects = std::any_of(callees.begin(), callees.end(), [&](const auto& name) {
        return stateful.contains(name);
      });
      const auto mark = [&](auto call) {
        call.has_effects = has_effects;
        function->SetOp(*node, std::move(call));
      };
      if (const auto* branch = node->As<ops::If>()) mark(*branch);
      if (const auto* loop = node->As<ops::While>()) mark(*loop);
      if (node->op().traits().effect != Effect::kNone) stateful.insert(function->name());
    }
  }
}

// Zero unless the text starts as "2.17".
Release ParseRelease(std::string_view text) {
  uint8_t major = 0;
  uint8_t minor = 0;
  const char* end = text.data() + text.size();
  const char* dot = std::from_chars(text.data(), end, major).ptr;
  if (dot == end || *dot != '.' || std::from_chars(dot + 1, end, minor).ec != std::errc()) return 0;
  return minor < 100 ? 100 * major + minor : 0;
}

absl::Status ReadMetadata(FileView& file, Model& model, FileExtras& extras) {
  for (uint32_t i = 0; i < SizeOfVector(file.model().metadata()); ++i) {
    const schema::Metadata& stored = *file.model().metadata()->Get(i);
    FL_ASSIGN_OR_RETURN(const std::string name, file.Text(stored.name()));
    FL_ASSIGN_OR_RETURN(const auto bytes, file.BufferBytes(stored.buffer()));
    FL_RETURN_IF_ERROR(file.Spend(bytes.size()));
    const std::string_view content(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    if (name == kMinRuntimeVersionKey) extras.min_release = ParseRelease(content);
    if (std::count(kFileMetadataKeys.begin(), kFileMetadataKeys.end(), name) > 0) continue;
    model.metadata()[name] = content;
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Model> ReadTflite(std::span<const std::byte> bytes,
                                 std::shared_ptr<const void> owner) {
  FL_ASSIGN_OR_RETURN(FileView file, FileView::Open(bytes, owner));
  const schema::Model& stored = file.model();
  FL_REQUIRE(SizeOfVector(stored.subgraphs()) > 0, "it has no subgraph");
  std::vector<const Builtin*> builtins;
  for (uint32_t i = 0; i < SizeOfVector(stored.operator_codes()); ++i) {
    builtins.push_back(BuiltinFor(CodeOf(*stored.operator_codes()->Get(i))));
  }

  Model model;
  FileExtras extras{.bytes = bytes, .owner = std::move(owner)};
  std::vector<SubgraphReader> readers;
  for (const schema::SubGraph* subgraph : *stored.subgraphs()) {
    FL_RETURN_IF_ERROR(file.Spend(sizeof(Function)));
    FL_ASSIGN_OR_RETURN(const std::string name, file.Text(subgraph->name()));
    Function& function = model.AddFunction(name.empty() ? "subgraph" : Printable(name));
    extras.subgraphs.push_back(function.name());
    readers.emplace_back(file, *subgraph, function, extras);
  }
  for (SubgraphReader& reader : readers) FL_RETURN_IF_ERROR(reader.Read(builtins));

  FL_ASSIGN_OR_RETURN(extras.description, file.Text(stored.description()));
  const uint32_t signature_count = SizeOfVector(stored.signature_defs());
  extras.has_signatures = signature_count > 0;
  for (uint32_t i = 0; i < std::max(signature_count, 1U); ++i) {
    const schema::SignatureDef* def =
        signature_count > 0 ? stored.signature_defs()->Get(i) : nullptr;
    const uint32_t index = def != nullptr ? def->subgraph_index() : 0;
    FL_REQUIRE(index < readers.size(), "a signature names the missing subgraph ", index);
    FL_ASSIGN_OR_RETURN(Signature signature, readers[index].ReadSignature(def));
    FL_ASSIGN_OR_RETURN(extras.signatures[signature.name], readers[index].PortsOf(signature));
    model.signatures().push_back(std::move(signature));
  }
  FL_RETURN_IF_ERROR(ReadMetadata(file, model, extras));
  model.SetFileExtras(std::make_shared<const FileExtras>(std::move(extras)));
  std::stable_partition(model.signatures().begin(), model.signatures().end(),
                        [](const Signature& each) { return each.name == "serving_default"; });
  model.RemoveUnreachableFunctions();
  MarkEffects(model);
  FL_RETURN_IF_ERROR(Verify(model));
  return model;
}

absl::StatusOr<Model> ReadTfliteFile(const std::string& path) {
  FL_ASSIGN_OR_RETURN(const std::shared_ptr<const MappedFile> file, MappedFile::Open(path));
  absl::StatusOr<Model> model = ReadTflite(file->bytes(), file);
  if (!model.ok()) return InContext(model.status(), Printable(path));
  return model;
}

}  // namespace flatlite
