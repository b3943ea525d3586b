#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "graph/tensor.h"
#include "schema/tflite/model_generated.h"

namespace flatlite {

// An absent vector is an empty one.
template <class T>
uint32_t SizeOfVector(const flatbuffers::Vector<T>* vector) {
  return vector != nullptr ? vector->size() : 0;
}

// A verified flatbuffer, and the checks that turn its tensors into types and constants.
class FileView {
 public:
  static absl::StatusOr<FileView> Open(std::span<const std::byte> bytes,
                                       std::shared_ptr<const void> owner);

  const schema::Model& model() const { return *schema::GetModel(bytes_.data()); }

  flatbuffers::Verifier NewVerifier() const;
  // Whether these bytes, which do not start before the file, end within it.
  bool Holds(const std::byte* start, size_t size) const {
    return start - bytes_.data() + size <= bytes_.size();
  }

  // Tables may share their vectors, so a small file can describe a vast graph. Whatever is copied
  // out is counted here, against a multiple of the file's size.
  absl::Status Spend(uint64_t bytes);

  absl::StatusOr<std::string> Text(const flatbuffers::String* string);
  absl::StatusOr<std::span<const std::byte>> BufferBytes(uint32_t index) const;
  // Whatever its type, as uint8.
  absl::StatusOr<Tensor> StoredBytesOf(const schema::Tensor& tensor) const;
  absl::StatusOr<Type> TypeOf(const schema::Tensor& tensor);
  // Fails for a tensor that has elements but no bytes.
  absl::StatusOr<Tensor> ConstantOf(const schema::Tensor& tensor, const schema::SubGraph& subgraph);

 private:
  absl::StatusOr<QuantizationPtr> QuantizationOf(const schema::Tensor& tensor);
  absl::StatusOr<QuantizationPtr> BlocksOf(const schema::QuantizationParameters& stored,
                                           const schema::SubGraph& subgraph);
  // The subgraph holds the scales of blocks, and may be null for a tensor that is not int4.
  absl::StatusOr<Type> TypeOf(const schema::Tensor& tensor, const schema::SubGraph* subgraph);

  std::span<const std::byte> bytes_;
  std::shared_ptr<const void> owner_;
  uint64_t allowance_ = 0;
};

}  // namespace flatlite
