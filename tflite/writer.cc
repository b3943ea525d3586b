#include "tflite/writer.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "graph/ops/buckets.h"
#include "graph/ops/elementwise.h"
#include "graph/ops/neural.h"
#include "graph/ops/opaque.h"
#include "graph/ops/shaping.h"
#include "schema/tflite/model_generated.h"
#include "support/status.h"
#include "tflite/attached_zip.h"
#include "tflite/buffer_pool.h"
#include "tflite/builtins.h"
#include "tflite/default_shapes.h"
#include "tflite/metadata_names.h"
#include "tflite/opaque_meanings.h"
#include "tflite/opaque_operators.h"
#include "tflite/sparsity.h"
#include "tflite/tensor_names.h"
#include "tflite/tensor_types.h"

namespace flatlite {
namespace {

template <class T>
using Offset = flatbuffers::Offset<T>;

// LiteRT's convolutions insist on a bias.
Tensor ZeroBias(const Node& convolution) {
  const Value& x = *convolution.input(0);
  const Ints dims{convolution.output()->dim(3).number_or(0)};
  if (x.quantization() == nullptr) return Tensor::Zeros(x.dtype(), dims);
  std::vector<float> scales = convolution.input(1)->quantization()->scales;
  for (float& scale : scales) scale *= x.quantization()->scale();
  return Tensor::Zeros(x.dtype() == DType::kI16 ? DType::kI64 : DType::kI32, dims)
      .WithQuantization(PerChannel(std::move(scales), 0));
}

// The quantizer and the reader give only scales that float16 holds exactly.
Tensor BlockScalesOf(const Tensor& matrix) {
  const Quantization& blocks = *matrix.quantization();
  Tensor halves =
      Tensor::Uninitialized(DType::kF16, {matrix.dim(0), matrix.dim(1) / blocks.block_size});
  std::ranges::transform(blocks.scales, halves.mutable_data<uint16_t>(), FloatToHalf);
  return halves;
}

// Null unless it came sparse, and no rewrite has handed it to another kind of operator.
const SparseConstant* SparseFormOf(const Model& model, const Value& value) {
  const FileExtras* extras = model.file_extras().get();
  if (extras == nullptr || value.constant() == nullptr) return nullptr;
  const auto found = extras->sparse_constants.find(value.constant()->identity());
  const auto is_opaque = [](const Use& use) { return use.node && use.node->As<ops::Opaque>(); };
  return found != extras->sparse_constants.end() && std::ranges::all_of(value.uses(), is_opaque)
             ? &found->second
             : nullptr;
}

// What the subgraphs of one file share. Equal vectors and tables are stored once.
class FileTables {
 public:
  flatbuffers::FlatBufferBuilder builder;
  BufferPool pool;
  std::vector<std::string> subgraphs;
  std::optional<TensorNames> names;  // Empty if they are stripped.
  std::vector<Offset<schema::OperatorCode>> codes;
  Release release = 1'05;
  bool knows_release = true;

  template <class T>
  Offset<flatbuffers::Vector<T>> SharedVector(const std::vector<T>& items) {
    std::string key(reinterpret_cast<const char*>(items.data()), items.size() * sizeof(T));
    const auto [entry, is_new] = vectors_.try_emplace({sizeof(T), std::move(key)});
    if (is_new) entry->second = builder.CreateVector(items).o;
    return entry->second;
  }

  uint32_t CodeIndex(schema::BuiltinOperator code, BuiltinVersion version,
                     const std::string& custom_code = "") {
    release = std::max(release, version.release);
    const auto [entry, is_new] =
        code_indices_.try_emplace({code, version.version, custom_code}, codes.size());
    if (is_new) {
      const auto short_code = static_cast<int8_t>(
          std::min(code, schema::BuiltinOperator::PLACEHOLDER_FOR_GREATER_OP_CODES));
      const auto name = custom_code.empty() ? 0 : builder.CreateString(custom_code);
      codes.push_back(schema::CreateOperatorCode(builder, short_code, name, version.version, code));
    }
    return entry->second;
  }

  // A tensor's table but for its name. Offsets are zero where there is nothing.
  struct TensorFields {
    uint32_t shape = 0;
    uint32_t signature = 0;
    uint32_t quantization = 0;
    uint32_t buffer = 0;
    DType dtype = DType::kF32;
    bool has_rank = false;
    bool is_variable = false;
    uint32_t sparsity = 0;

    auto operator<=>(const TensorFields&) const = default;  // NOLINT(modernize-use-nullptr)
  };

  // `block_scales` is a tensor's index.
  TensorFields FieldsOf(const Type& type, const Ints& default_shape, uint32_t buffer = 0,
                        int32_t block_scales = -1) {
    const std::vector<int32_t> shape(default_shape.begin(), default_shape.end());
    std::vector<int32_t> signature;
    for (const Dim& dim : type.shape.dims()) {
      signature.push_back(dim.is_number() ? shape[signature.size()] : -1);
    }
    const auto shape_at = SharedVector(shape);
    const auto signature_at = signature == shape ? 0 : SharedVector(signature);
    const auto quantization_at = block_scales >= 0   ? BlockTable(block_scales, *type.quantization)
                                 : type.quantization ? QuantizationTable(*type.quantization)
                                                     : 0;
    return {shape_at.o, signature_at.o, quantization_at.o,
            buffer,     type.dtype,     type.shape.has_rank()};
  }

  // Without a name, the same fields give the same table.
  Offset<schema::Tensor> TensorTable(const TensorFields& f, const std::string& name) {
    const auto create = [&](Offset<flatbuffers::String> name_at) {
      return schema::CreateTensor(builder, f.shape, TensorTypeOf(f.dtype), f.buffer, name_at,
                                  f.quantization, f.is_variable, f.sparsity, f.signature,
                                  f.has_rank);
    };
    if (!name.empty()) return create(builder.CreateString(name));
    const auto [entry, is_new] = tensors_.try_emplace(f);
    if (is_new) entry->second = create(0).o;
    return entry->second;
  }

 private:
  Offset<schema::QuantizationParameters> BlockTable(int32_t scales, const Quantization& blocks) {
    const auto details =
        schema::CreateBlockwiseQuantization(builder, scales, -1, blocks.block_size);
    return schema::CreateQuantizationParameters(
        builder, 0, 0, schema::QuantizationDetails::BlockwiseQuantization, details.Union());
  }

  Offset<schema::QuantizationParameters> QuantizationTable(const Quantization& quantization) {
    const auto scales = SharedVector(quantization.scales);
    const auto zero_points = SharedVector(quantization.zero_points);
    const auto [entry, is_new] =
        quantizations_.try_emplace({scales.o, zero_points.o, quantization.axis});
    if (is_new) {
      entry->second = schema::CreateQuantizationParameters(builder, scales, zero_points, {}, 0,
                                                           quantization.axis)
                          .o;
    }
    return entry->second;
  }

  absl::flat_hash_map<std::pair<size_t, std::string>, uint32_t> vectors_;
  std::map<std::tuple<uint32_t, uint32_t, int>, uint32_t> quantizations_;
  std::map<TensorFields, uint32_t> tensors_;
  std::map<std::tuple<schema::BuiltinOperator, int, std::string>, uint32_t> code_indices_;
};

class SubgraphWriter {
 public:
  // `signature` is null for a function that only others call.
  SubgraphWriter(FileTables& file, const Function& function, const Signature* signature,
                 const WriteOptions& options)
      : file_(file),
        function_(function),
        options_(options),
        indices_(function.value_id_limit(), -1) {
    if (signature == nullptr) return;
    const FileExtras* extras = function.model().file_extras().get();
    if (extras != nullptr && extras->signatures.contains(signature->name)) {
      KeepPorts(*signature, extras->signatures.at(signature->name));
    }
  }

  absl::StatusOr<Offset<schema::SubGraph>> Write() {
    inputs = IndicesOf(function_.inputs());
    std::vector<Offset<schema::Operator>> operators;
    for (const Node& node : function_.nodes()) {
      const absl::StatusOr<Offset<schema::Operator>> written = WriteNode(node);
      if (!written.ok()) return InContext(written.status(), Cat("at ", *node.origin()));
      operators.push_back(*written);
    }
    outputs = IndicesOf(function_.outputs());
    return schema::CreateSubGraphDirect(file_.builder, &tensors_, &inputs, &outputs, &operators,
                                        options_.strip_names ? nullptr : function_.name().c_str());
  }

  // Two words that readers skip, a count, and each tensor's offset, or -1 where it has none.
  std::string OfflinePlan() const {
    constexpr size_t kHeaderWords = 3;
    std::vector<int32_t> words{1, 0, static_cast<int32_t>(tensors_.size())};
    words.resize(kHeaderWords + tensors_.size(), -1);
    for (const ArenaBlock& block : options_.offline_plan) {
      if (block.value == nullptr) continue;
      words[kHeaderWords + indices_[block.value->id()]] = static_cast<int32_t>(block.offset);
    }
    return {reinterpret_cast<const char*>(words.data()), words.size() * sizeof(int32_t)};
  }

  std::vector<int32_t> inputs;
  std::vector<int32_t> outputs;

 private:
  void KeepPorts(const Signature& signature, const StoredPorts& ports) {
    default_shapes_ = DefaultShapes(function_.model(), signature, ports);
    for (size_t i = 0; options_.keeps_declarations && i < signature.outputs.size(); ++i) {
      const Value* output = function_.outputs()[i];
      const auto found = ports.outputs.find(signature.outputs[i]);
      if (found == ports.outputs.end() || output->producer() == nullptr) continue;
      const StoredPort& port = found->second;
      if (MayEqual(port.declared, output->shape()) && CheckDims(port.shape).empty() &&
          MayEqual(port.declared, Shape(port.shape))) {
        declared_outputs_.emplace(output, &port);
      }
    }
  }

  FileTables::TensorFields FieldsOf(const Value* value) {
    if (const auto port = declared_outputs_.find(value); port != declared_outputs_.end()) {
      return file_.FieldsOf({value->dtype(), port->second->declared, value->quantization()},
                            port->second->shape);
    }
    return file_.FieldsOf(value->type(), default_shapes_.empty() ? SmallestShape(value->shape())
                                                                 : default_shapes_[value->id()]);
  }

  // Without a name from TensorNames, it gets a new one.
  int32_t Append(const FileTables::TensorFields& fields, std::optional<std::string> name) {
    if (file_.names && !name) name = file_.names->Claim("");
    tensors_.push_back(file_.TensorTable(fields, name.value_or("")));
    return static_cast<int32_t>(tensors_.size()) - 1;
  }

  // Equal constants without a name are one tensor.
  int32_t ConstantIndex(const Tensor& tensor, const std::optional<std::string>& name = {}) {
    const bool has_blocks = tensor.quantization() && tensor.quantization()->block_size != 0;
    const int32_t scales = has_blocks ? ConstantIndex(BlockScalesOf(tensor)) : -1;
    const auto fields =
        file_.FieldsOf(tensor.type(), tensor.dims(), file_.pool.Add(tensor), scales);
    if (name) return Append(fields, name);
    const auto [entry, is_new] = constants_.try_emplace(fields);
    if (is_new) entry->second = Append(fields, name);
    return entry->second;
  }

  int32_t NewIndexOf(const Value* value) {
    const auto name = file_.names ? file_.names->Of(function_, *value) : std::nullopt;
    if (const SparseConstant* sparse = SparseFormOf(function_.model(), *value)) {
      auto fields =
          file_.FieldsOf(value->type(), sparse->dense.dims(), file_.pool.Add(sparse->stored));
      fields.sparsity = WriteSparsity(file_.builder, *sparse).o;
      return Append(fields, name);
    }
    if (value->constant() != nullptr) return ConstantIndex(*value->constant(), name);
    FileTables::TensorFields fields = FieldsOf(value);
    fields.is_variable = std::ranges::any_of(value->uses(), [](const Use& use) {
      return use.node != nullptr && StartsState(MeaningOf(*use.node), use.index);
    });
    return Append(fields, name);
  }

  std::vector<int32_t> IndicesOf(const Values& values) {
    std::vector<int32_t> indices;
    for (const Value* value : values) {
      if (indices_[value->id()] < 0) indices_[value->id()] = NewIndexOf(value);
      indices.push_back(indices_[value->id()]);
    }
    return indices;
  }

  std::vector<int32_t> OperandsOf(const Node& node) {
    if (node.As<ops::FakeQuant>() || node.As<ops::Bucketize>()) {
      return IndicesOf({node.input(0)});  // The rest are options.
    }
    // No sizes mean a scalar. A constant of no bytes would pass for a computed operand.
    if (node.As<ops::Reshape>() && node.input(1)->dim(0) == 0) return IndicesOf({node.input(0)});
    std::vector<int32_t> operands = IndicesOf(node.inputs());
    if (operands.size() == 2 && node.As<ops::FullyConnected>()) operands.push_back(-1);
    if (operands.size() == 2 && (node.As<ops::Conv2D>() || node.As<ops::DepthwiseConv2D>())) {
      operands.push_back(ConstantIndex(ZeroBias(node)));
    }
    return operands;
  }

  int32_t KeptIndex(int64_t kept) {
    if (kept == OpaqueRecord::kLeftOut) return -1;
    const auto [entry, is_new] = kept_.try_emplace(kept);
    if (is_new) {
      const KeptTensor& tensor = function_.model().file_extras()->kept_tensors[kept];
      auto fields = file_.FieldsOf(tensor.type, tensor.default_shape);
      fields.is_variable = tensor.is_variable;
      entry->second = Append(fields, file_.names ? file_.names->Claim(tensor.name) : "");
    }
    return entry->second;
  }

  absl::StatusOr<Offset<schema::Operator>> WriteOpaque(const Node& node, const ops::Opaque& op) {
    const FileExtras* extras = function_.model().file_extras().get();
    if (extras == nullptr || op.record < 0 || op.record >= std::ssize(extras->opaque_records)) {
      return InternalError("the opaque operator ", op.name, " comes from no file");
    }
    const OpaqueRecord& record = extras->opaque_records[op.record];
    const auto refuse = [&](std::string_view why) {
      return Unsupported("flatlite cannot write ", op.name, " again exactly: ", why);
    };
    if (!record.obstacle.empty()) return refuse(record.obstacle);
    if (!record.custom_options.empty() && file_.subgraphs != extras->subgraphs) {
      return refuse("its custom options may name subgraphs, whose numbers would change");
    }
    for (int i = 0; i < node.input_count(); ++i) {
      if (!StartsState(MeaningOf(node), i)) continue;
      // Merged with an equal value or folded, it would be changed under its other readers.
      const Value& state = *node.input(i);
      if (state.constant() != nullptr || state.uses().size() > 1) {
        return refuse("the tensor that its state starts from is not its own");
      }
    }
    file_.knows_release = extras->min_release != 0;
    const uint32_t code =
        file_.CodeIndex(static_cast<schema::BuiltinOperator>(record.code),
                        {record.version, extras->min_release}, record.custom_code);
    const std::vector<int32_t> values = IndicesOf(node.inputs());
    if (std::ranges::count(record.operands, OpaqueRecord::kNextInput) != std::ssize(values)) {
      return InternalError("the operands of ", op.name, " have changed");
    }
    std::vector<int32_t> operands;
    auto next = values.begin();
    for (const int64_t operand : record.operands) {
      operands.push_back(operand == OpaqueRecord::kNextInput ? *next++ : KeptIndex(operand));
    }
    std::vector<int32_t> intermediates;
    for (const int64_t kept : record.intermediates) intermediates.push_back(KeptIndex(kept));
    const std::vector<int32_t> results = IndicesOf(node.outputs());
    const Offset<void> options = WriteOpaqueOptions(file_.builder, record);
    // A kernel may read its custom options in place, as a flexbuffer or a flatbuffer.
    Offset<flatbuffers::Vector<uint8_t>> custom_options;
    if (!record.custom_options.empty()) {
      file_.builder.ForceVectorAlignment(record.custom_options.size(), 1, 16);
      custom_options = file_.builder.CreateVector(record.custom_options);
    }
    const auto unless_empty = [&](const auto& items) {
      return items.empty() ? 0 : file_.builder.CreateVector(items);
    };
    const auto operands_at = file_.builder.CreateVector(operands);
    const auto results_at = file_.builder.CreateVector(results);
    const auto mutates_at = unless_empty(record.mutates_operand);
    const auto intermediates_at = unless_empty(intermediates);
    const Offset<void> label = op.is_composite() ? WriteLabel(op, record.composite) : 0;
    return schema::CreateOperator(
        file_.builder, code, operands_at, results_at,
        static_cast<schema::BuiltinOptions>(record.options_type), options, custom_options,
        record.custom_options_format, mutates_at, intermediates_at, 0,
        op.is_composite() ? schema::BuiltinOptions2::StableHLOCompositeOptions
                          : schema::BuiltinOptions2::NONE,
        label);
  }

  Offset<void> WriteLabel(const ops::Opaque& op, const CompositeLabel& label) {
    const auto name = file_.builder.CreateString(label.name);
    file_.builder.ForceVectorAlignment(label.attributes.size(), 1, 8);
    const auto attributes = file_.builder.CreateVector(label.attributes);
    const auto index = std::ranges::find(file_.subgraphs, op.decomposition.name);
    return schema::CreateStableHLOCompositeOptions(
               file_.builder, name, static_cast<int32_t>(index - file_.subgraphs.begin()),
               attributes, label.attributes_format, label.version)
        .Union();
  }

  absl::StatusOr<Offset<schema::Operator>> WriteNode(const Node& node) {
    if (const auto* opaque = node.As<ops::Opaque>()) return WriteOpaque(node, *opaque);
    const Builtin* builtin = BuiltinFor(node);
    if (builtin == nullptr) {
      return Unsupported("no builtin is ", node.op().name(), AttributesToString(node.op()));
    }
    if (node.op().traits().scale == Scale::kWeighted && node.input_count() == 2 &&
        !node.As<ops::FullyConnected>() && !CanMakeBias(node)) {
      return Unsupported("a convolution needs a filter of known size, quantized if its input is");
    }
    schema::BuiltinOptionsUnion stored;
    OptionsContext context{&node, &file_.subgraphs};
    if (Op op = node.op(); builtin->link != nullptr) builtin->link(op, stored, context);
    FL_RETURN_IF_ERROR(context.status);
    const uint32_t code =
        file_.CodeIndex(builtin->code, VersionOf(*builtin, node, context.features));
    const std::vector<int32_t> operands = OperandsOf(node);
    const std::vector<int32_t> results = IndicesOf(node.outputs());
    const Offset<void> options = stored.Pack(file_.builder);
    return schema::CreateOperatorDirect(file_.builder, code, &operands, &results, stored.type,
                                        options);
  }

  static bool CanMakeBias(const Node& node) {
    return node.output()->dim(3).is_number() &&
           (!node.input(0)->quantization() || node.input(1)->quantization());
  }

  FileTables& file_;
  const Function& function_;
  const WriteOptions& options_;
  std::map<const Value*, const StoredPort*> declared_outputs_;
  std::vector<Ints> default_shapes_;  // By value id, or empty.
  std::vector<Offset<schema::Tensor>> tensors_;
  std::vector<int32_t> indices_;  // By value id.
  std::map<FileTables::TensorFields, int32_t> constants_;
  std::map<int64_t, int32_t> kept_;  // By their place in FileExtras.
};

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
      SubgraphWriter writer(file_, *model_.FindFunction(name), signature_of[name], options_);
      FL_ASSIGN_OR_RETURN(const auto subgraph, writer.Write());
      for (size_t i = 0; i < signatures_.size(); ++i) {
        const Signature& signature = model_.signatures()[i];
        if (signature.function != name) continue;
        const auto inputs = TensorMaps(signature.inputs, writer.inputs);
        const auto outputs = TensorMaps(signature.outputs, writer.outputs);
        signatures_[i] = schema::CreateSignatureDef(file_.builder, inputs, outputs,
                                                    file_.builder.CreateString(signature.name),
                                                    subgraphs_.size());
      }
      subgraphs_.push_back(subgraph);
      if (!options_.offline_plan.empty()) attachments_[kOfflinePlanKey] = writer.OfflinePlan();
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
    // Stand-ins, which PointAtBuffers overwrites.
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

  // A flatbuffer's offsets only point forward, so its vectors can as well follow the finished
  // tables.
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
