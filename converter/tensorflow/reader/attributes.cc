#include "converter/tensorflow/reader/attributes.h"

#include <algorithm>
#include <cstring>
#include <span>
#include <utility>
#include <vector>

#include "schema/savedmodel/saved_model.pb.h"
#include "support/limits.h"
#include "support/status.h"

namespace flatlite {
namespace {

struct ElementTypeRow {
  proto::DataType type;
  std::string_view name;
  std::optional<DType> dtype;
};

constexpr ElementTypeRow kElementTypes[] = {
    {proto::DT_FLOAT, "float", DType::kF32},
    {proto::DT_DOUBLE, "double", DType::kF64},
    {proto::DT_HALF, "half", DType::kF16},
    {proto::DT_BFLOAT16, "bfloat16", DType::kBF16},
    {proto::DT_INT8, "int8", DType::kI8},
    {proto::DT_INT16, "int16", DType::kI16},
    {proto::DT_INT32, "int32", DType::kI32},
    {proto::DT_INT64, "int64", DType::kI64},
    {proto::DT_UINT8, "uint8", DType::kU8},
    {proto::DT_UINT16, "uint16", DType::kU16},
    {proto::DT_UINT32, "uint32", DType::kU32},
    {proto::DT_UINT64, "uint64", DType::kU64},
    {proto::DT_QINT8, "qint8", DType::kI8},
    {proto::DT_QINT16, "qint16", DType::kI16},
    {proto::DT_QINT32, "qint32", DType::kI32},
    {proto::DT_QUINT8, "quint8", DType::kU8},
    {proto::DT_QUINT16, "quint16", DType::kU16},
    {proto::DT_BOOL, "bool", DType::kBool},
    {proto::DT_STRING, "string", DType::kString},
    {proto::DT_COMPLEX64, "complex64", DType::kC64},
    {proto::DT_COMPLEX128, "complex128", std::nullopt},
    {proto::DT_RESOURCE, "resource", DType::kHandle},
    {proto::DT_VARIANT, "variant", std::nullopt},
    {proto::DT_INT4, "int4", std::nullopt},
    {proto::DT_UINT4, "uint4", std::nullopt},
};

absl::Status CheckExpansion(const Ints& dims, uint64_t element_size) {
  if (element_size == 0 || Product(dims) <= limits::kExpandedConstantBytes / element_size) {
    return absl::OkStatus();
  }
  return Unsupported("a constant of shape ", dims, " that repeats one value is past the limit of ",
                     FormatBytes(limits::kExpandedConstantBytes));
}

// The bytes of each listed value, as a T.
template <class T, class List>
std::string PackValues(const List& values) {
  std::string bytes(values.size() * sizeof(T), '\0');
  for (int i = 0; i < values.size(); ++i) {
    const auto value = static_cast<T>(values[i]);
    std::memcpy(&bytes[i * sizeof(T)], &value, sizeof(T));
  }
  return bytes;
}

std::string ListedBytes(const proto::TensorProto& tensor, DType dtype) {
  switch (dtype) {
    case DType::kF32: return PackValues<float>(tensor.float_val());
    case DType::kC64: return PackValues<float>(tensor.scomplex_val());
    case DType::kF64: return PackValues<double>(tensor.double_val());
    case DType::kF16:
    case DType::kBF16: return PackValues<uint16_t>(tensor.half_val());
    case DType::kI8:
    case DType::kU8: return PackValues<uint8_t>(tensor.int_val());
    case DType::kI16:
    case DType::kU16: return PackValues<uint16_t>(tensor.int_val());
    case DType::kI64: return PackValues<int64_t>(tensor.int64_val());
    case DType::kU32: return PackValues<uint32_t>(tensor.uint32_val());
    case DType::kU64: return PackValues<uint64_t>(tensor.uint64_val());
    case DType::kBool: return PackValues<uint8_t>(tensor.bool_val());
    default: return PackValues<int32_t>(tensor.int_val());
  }
}

absl::StatusOr<Tensor> DecodeListedNumbers(const proto::TensorProto& tensor, DType dtype,
                                           Ints dims) {
  const size_t width = SizeOf(dtype);
  const size_t total = Product(dims) * width;
  std::string listed = ListedBytes(tensor, dtype);
  FL_REQUIRE(listed.size() % width == 0, "a complex constant lacks an imaginary part");
  if (listed.size() < total) FL_RETURN_IF_ERROR(CheckExpansion(dims, width));
  if (listed.empty()) listed.resize(width);
  auto fill = [listed = std::move(listed), width, total](Tensor& result) {
    if (total == 0) return;
    std::byte* bytes = result.mutable_raw();
    std::memcpy(bytes, listed.data(), std::min(listed.size(), total));
    for (size_t i = listed.size(); i < total; ++i) bytes[i] = bytes[i - width];
  };
  // Optimizers start from large constants of one repeated value, which no signature reads.
  constexpr size_t kFilledAtOnce = 256;
  if (total > kFilledAtOnce) return Tensor::Deferred(dtype, std::move(dims), 1, std::move(fill));
  Tensor result = Tensor::Uninitialized(dtype, std::move(dims));
  fill(result);
  return result;
}

absl::StatusOr<Tensor> DecodeListedStrings(const proto::TensorProto& tensor, Ints dims) {
  FL_REQUIRE(tensor.tensor_content().empty(), "a string constant is not stored as a list");
  std::vector<std::string_view> strings(tensor.string_val().begin(), tensor.string_val().end());
  const std::string_view last = strings.empty() ? "" : strings.back();
  // These cannot be deferred, so that many of them must not add up to much.
  constexpr int64_t kMostRepeatedBytes = 1 << 20;
  const int64_t repeats = Product(dims) - std::ssize(strings);
  if (repeats > kMostRepeatedBytes / (std::ssize(last) + 4)) {
    return Unsupported("a constant of shape ", dims,
                       " that repeats one string is past the limit of ",
                       FormatBytes(kMostRepeatedBytes));
  }
  strings.resize(Product(dims), last);
  return Tensor::OfStrings(std::move(dims), strings);
}

absl::StatusOr<Tensor> DecodeTensor(const proto::TensorProto& tensor,
                                    const std::shared_ptr<const void>& owner) {
  const SourceType type = DecodeType(tensor.dtype());
  if (!type.dtype || type.dtype == DType::kHandle) {
    return Unsupported("a .tflite file cannot hold a constant of type ", type.name);
  }
  FL_ASSIGN_OR_RETURN(Ints dims, DecodeDims(tensor.tensor_shape()));
  if (type.dtype == DType::kString) return DecodeListedStrings(tensor, std::move(dims));
  if (tensor.tensor_content().empty()) {
    return DecodeListedNumbers(tensor, *type.dtype, std::move(dims));
  }
  return DecodeRawTensor(*type.dtype, std::move(dims), tensor.tensor_content(), owner);
}

absl::StatusOr<SourceAttribute> DecodeList(const proto::AttrValue::ListValue& list,
                                           const std::shared_ptr<const void>& owner) {
  SourceAttribute result;
  result.ints.assign(list.i().begin(), list.i().end());
  result.ints.insert(result.ints.end(), list.b().begin(), list.b().end());
  result.floats.assign(list.f().begin(), list.f().end());
  result.strings.assign(list.s().begin(), list.s().end());
  for (const auto& function : list.func()) result.strings.push_back(function.name());
  for (const int type : list.type()) result.types.push_back(DecodeType(type));
  for (const auto& shape : list.shape()) {
    FL_ASSIGN_OR_RETURN(result.shapes.emplace_back(), DecodeShape(shape));
  }
  for (const auto& tensor : list.tensor()) {
    FL_ASSIGN_OR_RETURN(result.tensors.emplace_back(), DecodeTensor(tensor, owner));
  }
  return result;
}

}  // namespace

SourceType DecodeType(int type) {
  constexpr int kReferenceOffset = proto::DT_FLOAT_REF - proto::DT_FLOAT;
  const int base = type > kReferenceOffset ? type - kReferenceOffset : type;
  for (const ElementTypeRow& row : kElementTypes) {
    if (row.type == base) return {row.dtype, std::string(row.name)};
  }
  const bool is_float8 = base >= proto::DT_FLOAT8_E5M2 && base <= proto::DT_FLOAT8_E5M2FNUZ;
  return {std::nullopt, is_float8 ? "float8" : Cat("number ", type)};
}

SourceType TypeNamed(std::string_view name) {
  for (const ElementTypeRow& row : kElementTypes) {
    if (row.name == name) return {row.dtype, std::string(name)};
  }
  return {std::nullopt, std::string(name)};
}

absl::StatusOr<Shape> DecodeShape(const proto::TensorShapeProto& shape) {
  if (shape.unknown_rank()) return Shape::Unranked();
  Dims dims;
  dims.reserve(shape.dim_size());
  for (const auto& dim : shape.dim()) {
    FL_REQUIRE(dim.size() >= -1, "a shape has the negative dimension ", dim.size());
    dims.push_back(dim.size() < 0 ? Dim() : Dim(dim.size()));
  }
  return Shape(std::move(dims));
}

absl::StatusOr<Ints> DecodeDims(const proto::TensorShapeProto& shape) {
  FL_ASSIGN_OR_RETURN(const Shape decoded, DecodeShape(shape));
  std::optional<Ints> dims = decoded.numbers();
  FL_REQUIRE(dims.has_value(), "a stored tensor's shape is not fully known");
  if (const std::string reason = CheckDims(*dims); !reason.empty()) return Unsupported(reason);
  return *std::move(dims);
}

absl::StatusOr<Tensor> DecodeRawTensor(DType dtype, Ints dims, std::string_view bytes,
                                       std::shared_ptr<const void> owner) {
  FL_REQUIRE(bytes.size() == ByteSize(dtype, Product(dims)), "a ", NumpyName(dtype),
             " tensor of shape ", dims, " is stored in ", bytes.size(), " bytes");
  FL_REQUIRE(dtype != DType::kBool ||
                 std::all_of(bytes.begin(), bytes.end(), [](char c) { return c == 0 || c == 1; }),
             "a bool tensor holds something other than true and false");
  const Tensor view =
      Tensor::View(dtype, std::move(dims), std::as_bytes(std::span(bytes)), std::move(owner));
  // Axes and sizes are checked only once, so they are copied in case the mapped file changes.
  return view.size() <= 2 * limits::kRank ? view.Clone() : view;
}

absl::StatusOr<SourceAttribute> DecodeAttribute(const proto::AttrValue& value,
                                                const std::shared_ptr<const void>& owner) {
  switch (value.value_case()) {
    case proto::AttrValue::kList: return DecodeList(value.list(), owner);
    case proto::AttrValue::kS: return SourceAttribute{.strings = {value.s()}};
    case proto::AttrValue::kFunc: return SourceAttribute{.strings = {value.func().name()}};
    case proto::AttrValue::kI: return SourceAttribute{.ints = {value.i()}};
    case proto::AttrValue::kB: return SourceAttribute{.ints = {value.b() ? 1 : 0}};
    case proto::AttrValue::kF: return SourceAttribute{.floats = {value.f()}};
    case proto::AttrValue::kType: return SourceAttribute{.types = {DecodeType(value.type())}};
    case proto::AttrValue::kShape: {
      FL_ASSIGN_OR_RETURN(Shape shape, DecodeShape(value.shape()));
      return SourceAttribute{.shapes = {std::move(shape)}};
    }
    case proto::AttrValue::kTensor: {
      FL_ASSIGN_OR_RETURN(Tensor tensor, DecodeTensor(value.tensor(), owner));
      return SourceAttribute{.tensors = {std::move(tensor)}};
    }
    case proto::AttrValue::kPlaceholder:
      return Unsupported("it is left for the function's caller to fill in");
    default: return SourceAttribute{};
  }
}

}  // namespace flatlite
