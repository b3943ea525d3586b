#include "tflite/subgraph_writer.h"

#include <algorithm>
#include <map>

#include "graph/ops/buckets.h"
#include "graph/ops/elementwise.h"
#include "graph/ops/neural.h"
#include "graph/ops/opaque.h"
#include "graph/ops/shaping.h"
#include "support/status.h"
#include "tflite/default_shapes.h"
#include "tflite/opaque_meanings.h"
#include "tflite/opaque_operators.h"
#include "tflite/sparsity.h"

namespace flatlite {
namespace {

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

class SubgraphWriter {
 public:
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

  absl::StatusOr<WrittenSubgraph> Write() {
    const std::vector<int32_t> inputs = IndicesOf(function_.inputs());
    std::vector<Offset<schema::Operator>> operators;
    for (const Node& node : function_.nodes()) {
      const absl::StatusOr<Offset<schema::Operator>> written = WriteNode(node);
      if (!written.ok()) return InContext(written.status(), Cat("at ", *node.origin()));
      operators.push_back(*written);
    }
    const std::vector<int32_t> outputs = IndicesOf(function_.outputs());
    const auto table =
        schema::CreateSubGraphDirect(file_.builder, &tensors_, &inputs, &outputs, &operators,
                                     options_.strip_names ? nullptr : function_.name().c_str());
    return WrittenSubgraph{table, inputs, outputs,
                           options_.offline_plan.empty() ? "" : OfflinePlan()};
  }

 private:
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
    // An empty shape means a scalar. It is omitted, since an empty constant would look computed.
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
      // The operator overwrites its state, so that tensor must not be a constant or have other
      // readers.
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

}  // namespace

absl::StatusOr<WrittenSubgraph> WriteSubgraph(FileTables& file, const Function& function,
                                              const Signature* signature,
                                              const WriteOptions& options) {
  return SubgraphWriter(file, function, signature, options).Write();
}

const SparseConstant* SparseFormOf(const Model& model, const Value& value) {
  const FileExtras* extras = model.file_extras().get();
  if (extras == nullptr || value.constant() == nullptr) return nullptr;
  const auto found = extras->sparse_constants.find(value.constant()->identity());
  const auto is_opaque = [](const Use& use) { return use.node && use.node->As<ops::Opaque>(); };
  return found != extras->sparse_constants.end() && std::ranges::all_of(value.uses(), is_opaque)
             ? &found->second
             : nullptr;
}

}  // namespace flatlite
