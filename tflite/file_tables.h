#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "schema/tflite/model_generated.h"
#include "tflite/buffer_pool.h"
#include "tflite/builtins.h"
#include "tflite/tensor_names.h"

namespace flatlite {

template <class T>
using Offset = flatbuffers::Offset<T>;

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
                     const std::string& custom_code = "");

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
                        int32_t block_scales = -1);

  // Without a name, the same fields give the same table.
  Offset<schema::Tensor> TensorTable(const TensorFields& f, const std::string& name);

 private:
  Offset<schema::QuantizationParameters> BlockTable(int32_t scales, const Quantization& blocks);
  Offset<schema::QuantizationParameters> QuantizationTable(const Quantization& quantization);

  absl::flat_hash_map<std::pair<size_t, std::string>, uint32_t> vectors_;
  std::map<std::tuple<uint32_t, uint32_t, int>, uint32_t> quantizations_;
  std::map<TensorFields, uint32_t> tensors_;
  std::map<std::tuple<schema::BuiltinOperator, int, std::string>, uint32_t> code_indices_;
};

}  // namespace flatlite
