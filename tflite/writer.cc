#include "tflite/writer.h"

#include <algorithm>
#include <map>

#include "schema/tflite/model_generated.h"
#include "support/status.h"
#include "tflite/attached_zip.h"
#include "tflite/buffer_pool.h"
#include "tflite/file_extras.h"
#include "tflite/metadata_names.h"
#include "tflite/subgraph_writer.h"

namespace flatlite {
namespace {

class ModelWriter {
 public:
  ModelWriter(const Model& model, const WriteOptions& options)
      : model_(model), options_(options), attachments_(model.metadata()) {}

  absl::StatusOr<WrittenFile> Write(ByteSink& sink) {
    if (const auto& extras = model_.file_extras(); extras && !extras->obstacle.empty()) {
      return Unsupported("flatlite cannot write the file again exactly: ", extras->obstacle);
    }
    FL_RETURN_IF_ERROR(WriteSubgraphs());
    const std::string release = file_.knows_release ? ReleaseName(file_.release) + ".0" : "";
    outside_ = file_.pool.total_bytes() + file_.builder.GetSize() > options_.max_inline_bytes;
    FinishTables(release);
    FL_ASSIGN_OR_RETURN(const BufferPool::Layout layout,
                        file_.pool.Write(sink, file_.builder.GetSize(), options_.threads));
    PointAtBuffers(layout);
    FL_RETURN_IF_ERROR(sink.WriteAt(
        0, std::as_bytes(std::span(file_.builder.GetBufferPointer(), file_.builder.GetSize()))));
    WrittenFile written{layout.end, layout.distinct_bytes, release};
    const auto& extras = model_.file_extras();
    const auto attached =
        extras && options_.attached_zip.empty() ? extras->bytes : options_.attached_zip;
    FL_ASSIGN_OR_RETURN(written.bytes, CopyAttachedZip(attached, sink, layout.end));
    return written;
  }

 private:
  absl::Status WriteSubgraphs() {
    // LiteRT runs the first subgraph when no signature is named.
    std::map<std::string, const Signature*> signature_of;
    for (const Signature& signature : model_.signatures()) {
      if (signature_of.emplace(signature.function, &signature).second) {
        file_.subgraphs.push_back(signature.function);
      }
    }
    for (const Function* function : model_.CalleesFirst()) {
      if (!signature_of.contains(function->name())) file_.subgraphs.push_back(function->name());
    }
    if (options_.keeps_declarations && model_.file_extras()) KeepOrderOfSubgraphs(signature_of);
    if (!options_.strip_names) file_.names.emplace(model_, file_.subgraphs);
    signatures_.resize(model_.signatures().size());
    for (const std::string& name : file_.subgraphs) {
      FL_ASSIGN_OR_RETURN(
          const WrittenSubgraph subgraph,
          WriteSubgraph(file_, *model_.FindFunction(name), signature_of[name], options_));
      for (size_t i = 0; i < signatures_.size(); ++i) {
        const Signature& signature = model_.signatures()[i];
        if (signature.function != name) continue;
        const auto inputs = TensorMaps(signature.inputs, subgraph.inputs);
        const auto outputs = TensorMaps(signature.outputs, subgraph.outputs);
        signatures_[i] = schema::CreateSignatureDef(file_.builder, inputs, outputs,
                                                    file_.builder.CreateString(signature.name),
                                                    subgraphs_.size());
      }
      subgraphs_.push_back(subgraph.table);
      if (!options_.offline_plan.empty()) attachments_[kOfflinePlanKey] = subgraph.offline_plan;
    }
    return absl::OkStatus();
  }

  void KeepOrderOfSubgraphs(const std::map<std::string, const Signature*>& signature_of) {
    std::map<std::string, size_t> places;
    for (const std::string& name : model_.file_extras()->subgraphs) {
      places.emplace(name, places.size());
    }
    std::vector<std::string>& names = file_.subgraphs;
    std::ranges::stable_sort(names, {}, [&](const std::string& name) {
      return places.contains(name) ? places.at(name) : places.size();
    });
    const auto entry = std::ranges::find_if(
        names, [&](const std::string& name) { return signature_of.contains(name); });
    if (entry != names.end()) std::rotate(names.begin(), entry, entry + 1);
  }

  Offset<flatbuffers::Vector<Offset<schema::TensorMap>>> TensorMaps(
      const std::vector<std::string>& names, const std::vector<int32_t>& indices) {
    std::vector<Offset<schema::TensorMap>> maps;
    for (size_t i = 0; i < names.size(); ++i) {
      maps.push_back(
          schema::CreateTensorMap(file_.builder, file_.builder.CreateString(names[i]), indices[i]));
    }
    return file_.builder.CreateVector(maps);
  }

  bool IsOutside(const Tensor& buffer) const {
    return outside_ && buffer.byte_size() > BufferPool::kSmallBytes;
  }

  void FinishTables(std::string release) {
    flatbuffers::FlatBufferBuilder& builder = file_.builder;
    if (!release.empty()) {
      release.resize(16);
      attachments_[kMinRuntimeVersionKey] = release;
    }
    if (outside_) attachments_[kBufferLocationKey] = "outside flatbuffers";
    std::vector<Offset<schema::Metadata>> metadata;
    for (const auto& [name, content] : attachments_) {
      const Tensor bytes =
          Tensor::Of<uint8_t>({std::ssize(content)}, {content.begin(), content.end()});
      metadata.push_back(
          schema::CreateMetadata(builder, builder.CreateString(name), file_.pool.Add(bytes)));
    }
    // Placeholders, which PointAtBuffers overwrites.
    const auto no_data = builder.CreateVector(std::vector<uint8_t>());
    std::vector<Offset<schema::Buffer>> buffers;
    for (const Tensor& buffer : file_.pool.buffers()) {
      buffers.push_back(IsOutside(buffer)
                            ? schema::CreateBuffer(builder, 0, 1, buffer.byte_size())
                            : schema::CreateBuffer(builder, buffers.empty() ? 0 : no_data));
    }
    const auto& extras = model_.file_extras();
    const char* description = extras ? extras->description.c_str() : "flatlite";
    schema::FinishModelBuffer(
        builder, schema::CreateModelDirect(builder, 3, &file_.codes, &subgraphs_, description,
                                           &buffers, &metadata, &signatures_));
  }

  // A flatbuffer's offsets point forward, so the buffers' data can follow the finished tables.
  void PointAtBuffers(const BufferPool::Layout& layout) {
    uint8_t* start = file_.builder.GetBufferPointer();
    const auto& tables = *schema::GetModel(start)->buffers();
    for (uint32_t i = 1; i < tables.size(); ++i) {
      auto* table = reinterpret_cast<flatbuffers::Table*>(const_cast<schema::Buffer*>(tables[i]));
      if (IsOutside(file_.pool.buffers()[i])) {
        flatbuffers::WriteScalar(table->GetAddressOf(schema::Buffer::VT_OFFSET), layout.offsets[i]);
      } else {
        uint8_t* field = table->GetAddressOf(schema::Buffer::VT_DATA);
        const uint64_t vector_at = layout.offsets[i] - sizeof(uint32_t);
        flatbuffers::WriteScalar(field, static_cast<uint32_t>(vector_at - (field - start)));
      }
    }
  }

  const Model& model_;
  const WriteOptions& options_;
  std::map<std::string, std::string> attachments_;
  FileTables file_;
  std::vector<Offset<schema::SubGraph>> subgraphs_;
  std::vector<Offset<schema::SignatureDef>> signatures_;
  bool outside_ = false;
};

}  // namespace

uint64_t BytesInFile(const Model& model, const Value& constant) {
  const SparseConstant* sparse = SparseFormOf(model, constant);
  return (sparse != nullptr ? sparse->stored : *constant.constant()).byte_size();
}

absl::StatusOr<WrittenFile> WriteTflite(const Model& model, ByteSink& sink,
                                        const WriteOptions& options) {
  return ModelWriter(model, options).Write(sink);
}

}  // namespace flatlite
