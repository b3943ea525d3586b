#include "tflite/opaque_operators.h"

#include <flatbuffers/minireflect.h>

#include <algorithm>
#include <cstring>

#include "support/status.h"
#include "tflite/default_shapes.h"

namespace flatlite {
namespace {

// Zero unless the schema knows the field for a scalar.
size_t ScalarOptionSize(schema::BuiltinOptions type, size_t field) {
  const flatbuffers::TypeTable& all = *schema::BuiltinOptionsTypeTable();
  const int64_t index =
      flatbuffers::LookupEnum(static_cast<int64_t>(type), all.values, all.num_elems);
  if (index < 0) return 0;
  const flatbuffers::TypeTable& table = *all.type_refs[all.type_codes[index].sequence_ref]();
  if (field >= table.num_elems) return 0;
  const auto base = static_cast<flatbuffers::ElementaryType>(table.type_codes[field].base_type);
  const bool is_scalar = !table.type_codes[field].is_repeating && base < flatbuffers::ET_STRING;
  return is_scalar ? flatbuffers::InlineSize(base, nullptr) : 0;
}

// A table does not say which of its fields are offsets, and an offset that is copied points
// elsewhere. So every field that is present must be a known scalar.
absl::Status ReadScalarOptions(FileView& file, const schema::Operator& stored,
                               OpaqueRecord& record) {
  const schema::BuiltinOptions type = stored.builtin_options_type();
  const auto* table = static_cast<const flatbuffers::Table*>(stored.builtin_options());
  if (table == nullptr || type == schema::BuiltinOptions::NONE) return absl::OkStatus();
  // The file's verifier passes over the tables that the schema lacks.
  flatbuffers::Verifier verifier = file.NewVerifier();
  FL_REQUIRE(table->VerifyTableStart(verifier), "its options are damaged");
  record.options_type = static_cast<uint8_t>(type);
  const size_t slots_end = flatbuffers::ReadScalar<flatbuffers::voffset_t>(table->GetVTable());
  FL_RETURN_IF_ERROR(file.Spend(slots_end));
  constexpr size_t kFirstSlot = 2 * sizeof(flatbuffers::voffset_t);
  for (size_t slot = kFirstSlot; slot < slots_end; slot += sizeof(flatbuffers::voffset_t)) {
    const size_t field = (slot - kFirstSlot) / sizeof(flatbuffers::voffset_t);
    const flatbuffers::voffset_t offset = table->GetOptionalFieldOffset(slot);
    if (offset == 0) continue;
    ScalarOption option{static_cast<uint16_t>(slot),
                        static_cast<uint8_t>(ScalarOptionSize(type, field))};
    if (option.size == 0) {
      record.obstacle = Cat("field ", field, " of its options (table ", record.options_type,
                            ") is not known to be a plain number");
      return absl::OkStatus();
    }
    const auto* at = reinterpret_cast<const std::byte*>(table) + offset;
    FL_REQUIRE(file.Holds(at, option.size), "its options are damaged");
    std::memcpy(&option.bits, at, option.size);
    record.options.push_back(option);
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<uint8_t>> CopyOfBytes(FileView& file,
                                                 const flatbuffers::Vector<uint8_t>* bytes) {
  if (bytes == nullptr) return std::vector<uint8_t>();
  FL_RETURN_IF_ERROR(file.Spend(bytes->size()));
  return std::vector<uint8_t>(bytes->data(), bytes->data() + bytes->size());
}

}  // namespace

schema::BuiltinOperator CodeOf(const schema::OperatorCode& code) {
  return std::max(code.builtin_code(),
                  static_cast<schema::BuiltinOperator>(code.deprecated_builtin_code()));
}

std::string NameOfCode(const schema::OperatorCode& code) {
  const std::string name = schema::EnumNameBuiltinOperator(CodeOf(code));
  if (CodeOf(code) == schema::BuiltinOperator::CUSTOM && code.custom_code() != nullptr) {
    return Cat(name, ':', Printable(code.custom_code()->string_view()));
  }
  return name.empty() ? Cat("builtin ", static_cast<int>(CodeOf(code))) : name;
}

const schema::StableHLOCompositeOptions* CompositeOptionsOf(const schema::OperatorCode& code,
                                                            const schema::Operator& stored) {
  return CodeOf(code) == schema::BuiltinOperator::STABLEHLO_COMPOSITE
             ? stored.builtin_options_2_as_StableHLOCompositeOptions()
             : nullptr;
}

absl::StatusOr<OpaqueRecord> ReadOpaqueRecord(FileView& file, const schema::OperatorCode& code,
                                              const schema::Operator& stored) {
  FL_RETURN_IF_ERROR(file.Spend(sizeof(OpaqueRecord)));
  OpaqueRecord record{.code = static_cast<int>(CodeOf(code)),
                      .version = code.version(),
                      .custom_options_format = stored.custom_options_format()};
  FL_REQUIRE(record.code >= 0, "its code is negative");
  FL_ASSIGN_OR_RETURN(record.custom_code, file.Text(code.custom_code()));
  FL_ASSIGN_OR_RETURN(record.custom_options, CopyOfBytes(file, stored.custom_options()));
  FL_ASSIGN_OR_RETURN(record.mutates_operand, CopyOfBytes(file, stored.mutating_variable_inputs()));
  FL_RETURN_IF_ERROR(ReadScalarOptions(file, stored, record));
  if (const auto* composite = CompositeOptionsOf(code, stored)) {
    record.composite = {.attributes_format = composite->composite_attributes_format(),
                        .version = composite->version()};
    FL_ASSIGN_OR_RETURN(record.composite.name, file.Text(composite->name()));
    FL_ASSIGN_OR_RETURN(record.composite.attributes,
                        CopyOfBytes(file, composite->composite_attributes()));
  } else if (stored.builtin_options_2_type() != schema::BuiltinOptions2::NONE) {
    record.obstacle = "its options are in a table that flatlite does not know";
  }
  if (stored.large_custom_options_offset() > 1) {
    record.obstacle = "its custom options lie outside the flatbuffer";
  }
  return record;
}

void NoteLostScale(const schema::Tensor& tensor, const Type& type, OpaqueRecord& record) {
  const schema::QuantizationParameters* stored = tensor.quantization();
  if (type.quantization == nullptr && stored != nullptr && SizeOfVector(stored->scale()) > 0) {
    record.obstacle = Cat("a ", NumpyName(type.dtype), " tensor of it has a scale");
  }
}

void NoteLostSize(const schema::Tensor& tensor, const Type& type, OpaqueRecord& record) {
  const Ints written = SmallestShape(type.shape);
  const flatbuffers::Vector<int32_t>* shape = tensor.shape();
  if (shape == nullptr
          ? !written.empty()
          : !std::equal(written.begin(), written.end(), shape->begin(), shape->end())) {
    record.obstacle = "a tensor of it has a default size other than 1";
  }
}

void NoteLostState(const schema::Tensor& tensor, OpaqueRecord& record) {
  if (tensor.is_variable())
    record.obstacle = "a variable tensor of it is also an input or a result";
}

flatbuffers::Offset<void> WriteOpaqueOptions(flatbuffers::FlatBufferBuilder& builder,
                                             const OpaqueRecord& record) {
  if (record.options_type == 0) return 0;
  const flatbuffers::uoffset_t start = builder.StartTable();
  for (const auto& [slot, size, bits] : record.options) {
    switch (size) {
      case 1: builder.AddElement(slot, static_cast<uint8_t>(bits)); break;
      case 2: builder.AddElement(slot, static_cast<uint16_t>(bits)); break;
      case 4: builder.AddElement(slot, static_cast<uint32_t>(bits)); break;
      default: builder.AddElement(slot, bits);
    }
  }
  return builder.EndTable(start);
}

}  // namespace flatlite
