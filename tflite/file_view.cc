#include "tflite/file_view.h"

#include <algorithm>
#include <cstring>

#include "graph/rounding.h"
#include "support/limits.h"
#include "support/status.h"
#include "tflite/reader.h"
#include "tflite/tensor_types.h"

namespace flatlite {
namespace {

absl::StatusOr<Ints> DimsOfVector(const flatbuffers::Vector<int32_t>* vector) {
  if (SizeOfVector(vector) > limits::kRank) {
    return Unsupported("rank ", vector->size(), " is above the limit of ", limits::kRank);
  }
  return vector != nullptr ? Ints(vector->begin(), vector->end()) : Ints();
}

}  // namespace

bool LooksLikeTflite(std::span<const std::byte> bytes) {
  return bytes.size() >= 8 && schema::ModelBufferHasIdentifier(bytes.data());
}

absl::StatusOr<FileView> FileView::Open(std::span<const std::byte> bytes,
                                        std::shared_ptr<const void> owner) {
  const std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  FL_REQUIRE(!text.starts_with("version https://git-lfs"),
             "it is a Git LFS pointer; fetch the model with `git lfs pull`");
  FL_REQUIRE(LooksLikeTflite(bytes), bytes.empty() ? "it is empty" : "it is not a .tflite file");
  if (reinterpret_cast<uintptr_t>(bytes.data()) % alignof(uint64_t) != 0) {
    const auto copy = std::make_shared<const std::vector<std::byte>>(bytes.begin(), bytes.end());
    return Open(*copy, copy);
  }
  FileView view;
  view.bytes_ = bytes;
  flatbuffers::Verifier verifier = view.NewVerifier();
  FL_REQUIRE(schema::VerifyModelBuffer(verifier), "it is truncated or damaged");
  view.owner_ = std::move(owner);
  view.allowance_ = 64 * static_cast<uint64_t>(bytes.size()) + (16 << 20);
  if (view.model().version() != 3) {
    return Unsupported("its format is version ", view.model().version(), ", not 3");
  }
  return view;
}

flatbuffers::Verifier FileView::NewVerifier() const {
  const size_t reach = std::min<size_t>(bytes_.size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1);
  return flatbuffers::Verifier(reinterpret_cast<const uint8_t*>(bytes_.data()), reach,
                               /*_max_depth=*/16, /*_max_tables=*/reach);
}

absl::Status FileView::Spend(uint64_t bytes) {
  FL_REQUIRE(bytes <= allowance_, "it describes far more than a file of its size can hold");
  allowance_ -= bytes;
  return absl::OkStatus();
}

absl::StatusOr<std::string> FileView::Text(const flatbuffers::String* string) {
  if (string == nullptr) return "";
  FL_RETURN_IF_ERROR(Spend(string->size()));
  return string->str();
}

absl::StatusOr<std::span<const std::byte>> FileView::BufferBytes(uint32_t index) const {
  if (index == 0) return std::span<const std::byte>();
  FL_REQUIRE(index < SizeOfVector(model().buffers()), "there is no buffer ", index);
  const schema::Buffer& buffer = *model().buffers()->Get(index);
  if (buffer.offset() > 1) {
    FL_REQUIRE(buffer.offset() <= bytes_.size() && buffer.size() <= bytes_.size() - buffer.offset(),
               "the file is truncated: buffer ", index, " lies past its end");
    return bytes_.subspan(buffer.offset(), buffer.size());
  }
  if (buffer.data() == nullptr) return std::span<const std::byte>();
  return std::as_bytes(std::span(buffer.data()->data(), buffer.data()->size()));
}

absl::StatusOr<Tensor> FileView::StoredBytesOf(const schema::Tensor& tensor) const {
  FL_ASSIGN_OR_RETURN(const auto bytes, BufferBytes(tensor.buffer()));
  return Tensor::View(DType::kU8, {std::ssize(bytes)}, bytes, owner_);
}

absl::StatusOr<QuantizationPtr> FileView::QuantizationOf(const schema::Tensor& tensor) {
  const schema::QuantizationParameters* stored = tensor.quantization();
  if (stored != nullptr && stored->details_type() != schema::QuantizationDetails::NONE) {
    return Unsupported("a tensor is quantized by a scheme other than scale and zero point");
  }
  const uint32_t count = stored != nullptr ? SizeOfVector(stored->scale()) : 0;
  if (count == 0) return nullptr;
  FL_REQUIRE(SizeOfVector(stored->zero_point()) == count, "a tensor has ", count, " scales but ",
             SizeOfVector(stored->zero_point()), " zero points");
  FL_RETURN_IF_ERROR(Spend(count * (sizeof(float) + sizeof(int64_t))));
  Quantization quantization{{stored->scale()->begin(), stored->scale()->end()}, Ints(count)};
  // The verifier holds a vector only to the alignment of its count.
  std::memcpy(quantization.zero_points.data(), stored->zero_point()->Data(),
              count * sizeof(int64_t));
  // Old converters gave a depthwise bias its filter's axis.
  quantization.axis = SizeOfVector(tensor.shape()) <= 1 ? 0 : stored->quantized_dimension();
  return std::make_shared<const Quantization>(std::move(quantization));
}

absl::StatusOr<QuantizationPtr> FileView::BlocksOf(const schema::QuantizationParameters& stored,
                                                   const schema::SubGraph& subgraph) {
  const schema::BlockwiseQuantization& blocks = *stored.details_as_BlockwiseQuantization();
  if (blocks.zero_points() != -1 || stored.quantized_dimension() != 0) {
    return Unsupported("blocks of weights have zero points, or lie along another axis");
  }
  FL_REQUIRE(blocks.block_size() > 0, "the size of a block is ", blocks.block_size());
  FL_REQUIRE(static_cast<uint32_t>(blocks.scales()) < SizeOfVector(subgraph.tensors()),
             "the blocks' scales are in the missing tensor ", blocks.scales());
  const schema::Tensor& scales = *subgraph.tensors()->Get(blocks.scales());
  if (scales.type() != schema::TensorType::FLOAT16) {
    return Unsupported("the scales of blocks are not float16");
  }
  FL_ASSIGN_OR_RETURN(const Tensor halves, ConstantOf(scales, subgraph));
  FL_RETURN_IF_ERROR(Spend(halves.size() * (sizeof(float) + sizeof(int64_t))));
  const Tensor real = RealTensor(halves);
  return InBlocks({real.values<float>().begin(), real.values<float>().end()}, blocks.block_size());
}

absl::StatusOr<Type> FileView::TypeOf(const schema::Tensor& tensor) {
  if (tensor.type() == schema::TensorType::INT4) {
    return Unsupported("a tensor that is not a constant is int4");
  }
  return TypeOf(tensor, nullptr);
}

absl::StatusOr<Type> FileView::TypeOf(const schema::Tensor& tensor,
                                      const schema::SubGraph* subgraph) {
  const std::optional<DType> dtype = DTypeOfTensorType(tensor.type());
  if (!dtype) {
    return Unsupported("a tensor has the element type ", static_cast<int>(tensor.type()), ' ',
                       schema::EnumNameTensorType(tensor.type()));
  }
  const bool has_signature = SizeOfVector(tensor.shape_signature()) > 0;
  FL_ASSIGN_OR_RETURN(Ints sizes,
                      DimsOfVector(has_signature ? tensor.shape_signature() : tensor.shape()));
  Dims dims;
  for (int64_t& size : sizes) {
    dims.push_back(size == -1 ? Dim() : size);
    if (size == -1) size = 1;
  }
  const std::string problem = CheckDims(sizes);
  FL_REQUIRE(problem.empty(), problem);
  Type type{*dtype, dims.empty() && !tensor.has_rank() ? Shape::Unranked() : dims};
  const schema::QuantizationParameters* stored = tensor.quantization();
  if (dtype == DType::kI4 && stored != nullptr && stored->details_as_BlockwiseQuantization()) {
    FL_ASSIGN_OR_RETURN(type.quantization, BlocksOf(*stored, *subgraph));
  } else if (IsInteger(*dtype)) {
    FL_ASSIGN_OR_RETURN(type.quantization, QuantizationOf(tensor));
  }
  return type;
}

absl::StatusOr<Tensor> FileView::ConstantOf(const schema::Tensor& tensor,
                                            const schema::SubGraph& subgraph) {
  if (tensor.sparsity() != nullptr) return Unsupported("a constant is stored sparsely");
  if (tensor.is_variable()) return Unsupported("a tensor keeps state between runs");
  if (tensor.external_buffer() != 0) return Unsupported("a constant lies in another file");
  FL_ASSIGN_OR_RETURN(const Type type, TypeOf(tensor, &subgraph));
  FL_ASSIGN_OR_RETURN(const Ints dims, DimsOfVector(tensor.shape()));
  const std::string problem = CheckDims(dims);
  FL_REQUIRE(problem.empty(), problem);
  FL_ASSIGN_OR_RETURN(const auto bytes, BufferBytes(tensor.buffer()));
  const int64_t count = Product(dims);
  if (count == 0) return Tensor::Zeros(type.dtype, dims).WithQuantization(type.quantization);
  FL_REQUIRE(!bytes.empty() && type.dtype != DType::kHandle,
             "a tensor is used before it is computed");
  if (type.dtype == DType::kString || type.dtype == DType::kBool)
    FL_RETURN_IF_ERROR(Spend(bytes.size()));
  if (type.dtype == DType::kString) {
    FL_REQUIRE(ValidPackedStrings(bytes, count), "a constant's strings are malformed");
  } else {
    FL_REQUIRE(bytes.size() == ByteSize(type.dtype, count), "a constant of ", NumpyName(type.dtype),
               dims, " has ", bytes.size(), " bytes");
  }
  FL_REQUIRE(
      type.dtype != DType::kBool ||
          std::all_of(bytes.begin(), bytes.end(), [](std::byte b) { return b <= std::byte{1}; }),
      "a bool is neither 0 nor 1");
  // Axes, sizes and offsets are checked only once, so they are copied in case the mapped file
  // changes.
  const Tensor view = Tensor::View(type.dtype, dims, bytes, owner_);
  const bool steers = type.dtype == DType::kString || count <= 2 * limits::kRank;
  return (steers ? view.Clone() : view).WithQuantization(type.quantization);
}

}  // namespace flatlite
