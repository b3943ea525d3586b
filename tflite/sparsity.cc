#include "tflite/sparsity.h"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "support/limits.h"
#include "support/status.h"

namespace flatlite {
namespace {

using Positions = std::vector<int32_t>;

template <class T>
absl::StatusOr<Positions> CopyOfPositions(FileView& file, const flatbuffers::Vector<T>* stored) {
  FL_RETURN_IF_ERROR(file.Spend(SizeOfVector(stored) * sizeof(int32_t)));
  return stored != nullptr ? Positions(stored->begin(), stored->end()) : Positions();
}

absl::StatusOr<Positions> ReadPositions(FileView& file, schema::SparseIndexVector type,
                                        const void* table) {
  switch (table != nullptr ? type : schema::SparseIndexVector::NONE) {
    case schema::SparseIndexVector::Int32Vector:
      return CopyOfPositions(file, static_cast<const schema::Int32Vector*>(table)->values());
    case schema::SparseIndexVector::Uint16Vector:
      return CopyOfPositions(file, static_cast<const schema::Uint16Vector*>(table)->values());
    case schema::SparseIndexVector::Uint8Vector:
      return CopyOfPositions(file, static_cast<const schema::Uint8Vector*>(table)->values());
    default: return Positions();
  }
}

absl::Status ReadLevels(FileView& file, const schema::SparsityParameters& stored,
                        SparseConstant& constant) {
  FL_ASSIGN_OR_RETURN(constant.axes, CopyOfPositions(file, stored.traversal_order()));
  FL_ASSIGN_OR_RETURN(constant.block_axes, CopyOfPositions(file, stored.block_map()));
  FL_REQUIRE(SizeOfVector(stored.dim_metadata()) <= 2 * limits::kRank,
             "a sparse constant has too many axes");
  for (uint32_t i = 0; i < SizeOfVector(stored.dim_metadata()); ++i) {
    const schema::DimensionMetadata& axis = *stored.dim_metadata()->Get(i);
    SparseConstant::Level level{axis.format() != schema::DimensionType::DENSE, axis.dense_size()};
    FL_ASSIGN_OR_RETURN(level.segments,
                        ReadPositions(file, axis.array_segments_type(), axis.array_segments()));
    FL_ASSIGN_OR_RETURN(level.indices,
                        ReadPositions(file, axis.array_indices_type(), axis.array_indices()));
    constant.levels.push_back(std::move(level));
  }
  return absl::OkStatus();
}

struct LevelStep {
  int64_t count = 0;
  int64_t stride = 0;  // In the dense tensor.
};

absl::StatusOr<std::vector<LevelStep>> StepsOf(const SparseConstant& constant, const Ints& dims) {
  const size_t rank = dims.size();
  const Positions& axes = constant.axes;
  Positions in_order(constant.levels.size());
  std::iota(in_order.begin(), in_order.end(), 0);
  FL_REQUIRE(in_order.size() == rank + constant.block_axes.size() &&
                 std::ranges::is_permutation(axes, in_order) &&
                 std::is_permutation(axes.begin(), axes.begin() + rank, in_order.begin()),
             "the axes of a sparse constant do not fit its shape ", dims);
  std::vector<LevelStep> of_axis(rank);
  for (size_t axis = 0; axis < rank; ++axis) {
    of_axis[axis] = {dims[axis], Product(Ints(dims.begin() + axis + 1, dims.end()))};
  }
  std::vector<LevelStep> steps(axes.size());
  for (size_t level = axes.size(); level-- > rank;) {
    const size_t axis = constant.block_axes[axes[level] - rank];
    const int64_t size = constant.levels[level].size;
    FL_REQUIRE(axis < rank && size > 0 && of_axis[axis].count % size == 0,
               "the blocks of a sparse constant do not fit its shape ", dims);
    steps[level] = {size, of_axis[axis].stride};
    of_axis[axis] = {of_axis[axis].count / size, of_axis[axis].stride * size};
  }
  for (size_t level = 0; level < rank; ++level) steps[level] = of_axis[axes[level]];
  return steps;
}

// From the dense offsets of the positions above a level to those of its own.
absl::StatusOr<Positions> Descend(const Positions& above, const SparseConstant::Level& level,
                                  LevelStep step) {
  const Positions& segments = level.segments;
  FL_REQUIRE(level.is_compressed
                 ? segments.size() > above.size() && segments[0] == 0 &&
                       std::ranges::is_sorted(segments) && segments.back() <= level.indices.size()
                 : level.size == step.count,
             "an axis of a sparse constant is damaged");
  Positions offsets;
  for (size_t i = 0; i < above.size(); ++i) {
    const int64_t count = level.is_compressed ? segments[i + 1] - segments[i] : step.count;
    for (int64_t k = 0; k < count; ++k) {
      const int64_t index = level.is_compressed ? level.indices[segments[i] + k] : k;
      FL_REQUIRE(k < step.count && index >= 0 && index < step.count,
                 "an index of a sparse constant is out of range");
      offsets.push_back(static_cast<int32_t>(above[i] + index * step.stride));
    }
  }
  return offsets;
}

// In the narrowest type that holds them.
std::pair<schema::SparseIndexVector, flatbuffers::Offset<void>> WritePositions(
    flatbuffers::FlatBufferBuilder& builder, const Positions& positions) {
  uint32_t bits = 0;
  for (const int32_t position : positions) bits |= position;
  if (bits <= UINT8_MAX) {
    const std::vector<uint8_t> narrow(positions.begin(), positions.end());
    return {schema::SparseIndexVector::Uint8Vector,
            schema::CreateUint8VectorDirect(builder, &narrow).Union()};
  }
  if (bits <= UINT16_MAX) {
    const std::vector<uint16_t> narrow(positions.begin(), positions.end());
    return {schema::SparseIndexVector::Uint16Vector,
            schema::CreateUint16VectorDirect(builder, &narrow).Union()};
  }
  return {schema::SparseIndexVector::Int32Vector,
          schema::CreateInt32VectorDirect(builder, &positions).Union()};
}

}  // namespace

absl::StatusOr<SparseConstant> ReadSparseConstant(FileView& file, const schema::Tensor& tensor) {
  FL_ASSIGN_OR_RETURN(const Type type, file.TypeOf(tensor));
  const Ints dims = type.shape.numbers().value_or(Ints{0});
  const int64_t count = Product(dims);
  if (count == 0 || !(IsFloat(type.dtype) || IsInteger(type.dtype))) {
    return Unsupported("a sparse constant is ", type);
  }
  const size_t element_size = SizeOf(type.dtype);
  if (count * element_size > limits::kExpandedConstantBytes) {
    return Unsupported("a sparse constant stands for more than the limit of ",
                       limits::kExpandedConstantBytes, " bytes");
  }
  FL_RETURN_IF_ERROR(file.Spend(count * element_size));
  SparseConstant constant;
  FL_RETURN_IF_ERROR(ReadLevels(file, *tensor.sparsity(), constant));
  FL_ASSIGN_OR_RETURN(const std::vector<LevelStep> steps, StepsOf(constant, dims));
  Positions offsets{0};
  for (size_t level = 0; level < steps.size(); ++level) {
    FL_ASSIGN_OR_RETURN(offsets, Descend(offsets, constant.levels[level], steps[level]));
  }
  FL_ASSIGN_OR_RETURN(constant.stored, file.StoredBytesOf(tensor));
  FL_REQUIRE(constant.stored.byte_size() >= offsets.size() * element_size, "a sparse constant has ",
             constant.stored.byte_size(), " bytes for ", offsets.size(), " elements");
  constant.dense = Tensor::Zeros(type.dtype, dims).WithQuantization(type.quantization);
  for (size_t i = 0; i < offsets.size(); ++i) {
    std::memcpy(constant.dense.mutable_raw() + offsets[i] * element_size,
                constant.stored.raw() + i * element_size, element_size);
  }
  return constant;
}

flatbuffers::Offset<schema::SparsityParameters> WriteSparsity(
    flatbuffers::FlatBufferBuilder& builder, const SparseConstant& constant) {
  std::vector<flatbuffers::Offset<schema::DimensionMetadata>> levels;
  for (const SparseConstant::Level& level : constant.levels) {
    if (!level.is_compressed) {
      levels.push_back(
          schema::CreateDimensionMetadata(builder, schema::DimensionType::DENSE, level.size));
      continue;
    }
    const auto [segments_type, segments] = WritePositions(builder, level.segments);
    const auto [indices_type, indices] = WritePositions(builder, level.indices);
    levels.push_back(schema::CreateDimensionMetadata(builder, schema::DimensionType::SPARSE_CSR,
                                                     level.size, segments_type, segments,
                                                     indices_type, indices));
  }
  return schema::CreateSparsityParametersDirect(builder, &constant.axes, &constant.block_axes,
                                                &levels);
}

}  // namespace flatlite
