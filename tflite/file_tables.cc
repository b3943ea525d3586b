#include "tflite/file_tables.h"

#include <algorithm>

#include "tflite/tensor_types.h"

namespace flatlite {

uint32_t FileTables::CodeIndex(schema::BuiltinOperator code, BuiltinVersion version,
                               const std::string& custom_code) {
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

FileTables::TensorFields FileTables::FieldsOf(const Type& type, const Ints& default_shape,
                                              uint32_t buffer, int32_t block_scales) {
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
  return {shape_at.o, signature_at.o, quantization_at.o, buffer, type.dtype, type.shape.has_rank()};
}

Offset<schema::Tensor> FileTables::TensorTable(const TensorFields& f, const std::string& name) {
  const auto create = [&](Offset<flatbuffers::String> name_at) {
    return schema::CreateTensor(builder, f.shape, TensorTypeOf(f.dtype), f.buffer, name_at,
                                f.quantization, f.is_variable, f.sparsity, f.signature, f.has_rank);
  };
  if (!name.empty()) return create(builder.CreateString(name));
  const auto [entry, is_new] = tensors_.try_emplace(f);
  if (is_new) entry->second = create(0).o;
  return entry->second;
}

Offset<schema::QuantizationParameters> FileTables::BlockTable(int32_t scales,
                                                              const Quantization& blocks) {
  const auto details = schema::CreateBlockwiseQuantization(builder, scales, -1, blocks.block_size);
  return schema::CreateQuantizationParameters(
      builder, 0, 0, schema::QuantizationDetails::BlockwiseQuantization, details.Union());
}

Offset<schema::QuantizationParameters> FileTables::QuantizationTable(
    const Quantization& quantization) {
  const auto scales = SharedVector(quantization.scales);
  const auto zero_points = SharedVector(quantization.zero_points);
  const auto [entry, is_new] =
      quantizations_.try_emplace({scales.o, zero_points.o, quantization.axis});
  if (is_new) {
    entry->second =
        schema::CreateQuantizationParameters(builder, scales, zero_points, {}, 0, quantization.axis)
            .o;
  }
  return entry->second;
}

}  // namespace flatlite
