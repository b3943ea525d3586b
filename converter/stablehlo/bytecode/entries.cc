// Decodes the types and attributes of Tables.
#include <algorithm>
#include <bit>
#include <cmath>

#include "converter/stablehlo/bytecode/tables.h"
#include "graph/tensor.h"
#include "support/limits.h"

namespace flatlite::stablehlo {
namespace {

struct ElementCode {
  uint64_t code;
  DType dtype;
  bool has_four_bits = false;
};

constexpr ElementCode kElementCodes[] = {
    {0, DType::kBool}, {2, DType::kBF16}, {3, DType::kF16},       {4, DType::kF32},
    {5, DType::kF64},  {9, DType::kI64},  {10, DType::kI8, true}, {11, DType::kI8},
    {12, DType::kI16}, {13, DType::kI32}, {14, DType::kI64},      {15, DType::kU8, true},
    {16, DType::kU8},  {17, DType::kU16}, {18, DType::kU32},      {19, DType::kU64}};

enum TypeCode : uint8_t {
  kComplexType = 1,
  kTensorType = 20,
  kEncodedTensorType = 21,
  kTokenType = 22,
  kTupleType = 23,
  kLevelsType = 24,
  kUnrankedType = 25,
  kAxisLevelsType = 30
};

enum VhloAttributeCode : uint8_t {
  kListCode = 1,
  kBooleanCode = 2,
  kDirectionCode = 3,
  kComparisonCode = 4,
  kPairsCode = 6,
  kFourierCode = 7,
  kFloatCode = 8,
  kIntegerCode = 9,
  kTextCode = 14,
  kTensorCode = 15,
  kTransposeCode = 16
};

enum BuiltinAttributeCode : uint8_t {
  kDictionaryCode = 1,
  kStringCode = 2,
  kCallSiteCode = 10,
  kFusedCode = 12,
  kNameCode = 14
};

DeclaredType UnknownType(std::string_view problem) { return {.problem = problem}; }

// Empty if it is past a limit.
std::optional<Shape> DecodeSizes(Cursor& in) {
  const int rank = in.Count();
  if (rank > limits::kRank) return std::nullopt;
  Dims dims;
  Ints least;
  for (int axis = 0; axis < rank; ++axis) {
    const int64_t size = in.Signed();
    dims.push_back(size == INT64_MIN ? Dim() : Dim(size));
    least.push_back(size == INT64_MIN ? 1 : size);
  }
  return CheckDims(least).empty() ? std::optional(Shape(dims)) : std::nullopt;
}

}  // namespace

DeclaredType Tables::DecodeType(int index, int depth) const {
  constexpr int kDeepest = 2;  // A tensor of quantized integers.
  if (index < 0 || index >= types_.size() || depth > kDeepest) return {};
  if (types_[index].dialect != "vhlo") return {.kind = DeclaredType::kForeign};
  Cursor in(types_[index].bytes);
  const uint64_t code = in.Varint();
  const auto inner = [&] { return DecodeType(in.Index(types_.size()), depth + 1); };
  DeclaredType type = UnknownType("an element type that .tflite files lack, such as float8");
  for (const ElementCode& row : kElementCodes) {
    if (row.code == code) type = {DeclaredType::kTensor, row.dtype, row.has_four_bits};
  }
  if (code == kTokenType || code == kTupleType) {
    type.kind = code == kTokenType ? DeclaredType::kToken : DeclaredType::kTuple;
  } else if (code == kComplexType) {
    const DeclaredType part = inner();
    type = part.kind == DeclaredType::kTensor && part.dtype == DType::kF32
               ? DeclaredType{DeclaredType::kTensor, DType::kC64}
               : UnknownType("complex128");
  } else if (code == kLevelsType || code == kAxisLevelsType) {
    type = DecodeLevels(in, code == kAxisLevelsType, depth);
  } else if (code == kUnrankedType) {
    type = UnknownType("a tensor of unknown rank");
  } else if (code == kTensorType || code == kEncodedTensorType) {
    if (code == kEncodedTensorType) in.Varint();  // Upper bounds for unknown sizes.
    const std::optional<Shape> shape = DecodeSizes(in);
    if (!shape) return UnknownType("a tensor that is past the limits on rank and size");
    type = inner();
    type.shape = *shape;
  }
  return in.ok() ? type : DeclaredType{};
}

DeclaredType Tables::DecodeLevels(Cursor& in, bool per_axis, int depth) const {
  const bool is_signed = (in.Varint() & 1) != 0;
  DeclaredType type = DecodeType(in.Index(types_.size()), depth + 1);
  in.Varint();  // The kind of float that they stand for.
  auto levels = std::make_shared<DeclaredType::Levels>();
  Quantization& parameters = levels->parameters;
  const auto read_bounds = [&] {
    levels->lowest = in.Signed();
    levels->highest = in.Signed();
  };
  if (per_axis) {
    parameters.axis = in.Index(limits::kRank);
    read_bounds();
  }
  parameters.scales.resize(per_axis ? in.Count() : 1);
  for (float& scale : parameters.scales)
    scale = static_cast<float>(std::bit_cast<double>(in.Signed()));
  parameters.zero_points.resize(per_axis ? in.Count() : 1);
  for (int64_t& zero_point : parameters.zero_points) zero_point = in.Signed();
  if (!per_axis) read_bounds();
  const auto is_level = [&](int64_t n) { return n >= levels->lowest && n <= levels->highest; };
  if (type.kind != DeclaredType::kTensor || parameters.scales.empty() ||
      parameters.scales.size() != parameters.zero_points.size() ||
      !std::ranges::all_of(parameters.scales,
                           [](float scale) { return scale > 0 && std::isnormal(scale); }) ||
      !std::ranges::all_of(parameters.zero_points, is_level)) {
    return {};
  }
  const int64_t reach = type.dtype == DType::kI8 ? INT8_MAX : INT32_MAX;
  if (!is_signed || (type.dtype != DType::kI8 && type.dtype != DType::kI32) ||
      levels->highest > reach || levels->lowest < -reach - 1) {
    return UnknownType("quantized numbers other than int4, int8 or int32");
  }
  type.levels = std::move(levels);
  return type;
}

// The bits of a number are stored without their sign extended.
void Tables::DecodeNumber(Cursor& in, Attribute& attribute) const {
  const DeclaredType type = DecodeType(in.Index(types_.size()), 2);
  const int spare_bits = 64 - BitsOf(type.dtype);
  const int64_t bits = spare_bits >= 56 ? in.Byte() : in.Signed();
  if (type.kind != DeclaredType::kTensor) return;
  if (IsFloat(type.dtype)) {
    const std::string_view bytes(reinterpret_cast<const char*>(&bits), SizeOf(type.dtype));
    attribute = {
        .kind = Attribute::kFloat,
        .real = Tensor::View(type.dtype, {}, std::as_bytes(std::span(bytes)), nullptr).NumberAt(0)};
  } else {
    attribute = {Attribute::kInteger,
                 IsUnsigned(type.dtype) ? bits : bits << spare_bits >> spare_bits};
  }
}

Attribute Tables::DecodeAttribute(const Entry& entry) const {
  Cursor in(entry.bytes);
  const uint64_t code = in.Varint();
  Attribute attribute;
  const auto read_items = [&](Attribute::Kind kind, int64_t count) {
    attribute.kind = kind;
    for (; count > 0 && in.ok(); --count) attribute.items.push_back(in.Index(attributes_.size()));
  };
  const auto read_string = [&] {
    const int index = in.Index(strings_.size());
    if (in.ok()) attribute = {.kind = Attribute::kString, .bytes = strings_[index]};
  };
  if (entry.dialect == "builtin") {
    if (code == kDictionaryCode) read_items(Attribute::kDictionary, int64_t{2} * in.Count());
    if (code == kStringCode) read_string();
    if (code == kCallSiteCode) read_items(Attribute::kPlaces, 1);
    if (code == kFusedCode) read_items(Attribute::kPlaces, in.Count());
    if (code == kNameCode) read_items(Attribute::kNamedPlace, 1);
  } else if (entry.dialect == "vhlo") {
    if (code == kListCode) read_items(Attribute::kList, in.Count());
    if (code == kPairsCode) read_items(Attribute::kDictionary, int64_t{2} * in.Count());
    if (code == kTextCode) read_string();
    if (code == kFloatCode || code == kIntegerCode) DecodeNumber(in, attribute);
    if (code == kBooleanCode || code == kDirectionCode || code == kComparisonCode ||
        code == kFourierCode || code == kTransposeCode) {
      attribute = {Attribute::kInteger, static_cast<int64_t>(in.Varint())};
    }
    if (code == kTensorCode) {
      attribute = {.kind = Attribute::kTensor, .type = in.Index(types_.size())};
      attribute.bytes = in.Blob();
    }
  }
  return in.ok() ? attribute : Attribute{};
}

}  // namespace flatlite::stablehlo
