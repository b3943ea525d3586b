// Reads and writes the tables that say where a sparse constant's elements belong.
#pragma once

#include "absl/status/statusor.h"
#include "tflite/file_view.h"
#include "tflite/sparse_constant.h"

namespace flatlite {

absl::StatusOr<SparseConstant> ReadSparseConstant(FileView& file, const schema::Tensor& tensor);

flatbuffers::Offset<schema::SparsityParameters> WriteSparsity(
    flatbuffers::FlatBufferBuilder& builder, const SparseConstant& constant);

}  // namespace flatlite
