#include "samples/npy.h"

#include <utf8/unchecked.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstring>
#include <iterator>
#include <optional>
#include <utility>

#include "samples/sample_limits.h"
#include "support/status.h"

namespace flatlite {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view kNpyMagic = "\x93NUMPY";
constexpr size_t kLongestNpyHeader = 1 << 16;

struct NpyType {
  char kind;
  size_t size;
  DType dtype;
};

// Where two rows share a DType, the first is the one that is written.
constexpr NpyType kNpyTypes[] = {
    {'b', 1, DType::kBool}, {'i', 1, DType::kI8},   {'i', 2, DType::kI16},
    {'i', 4, DType::kI32},  {'i', 8, DType::kI64},  {'u', 1, DType::kU8},
    {'u', 2, DType::kU16},  {'u', 4, DType::kU32},  {'u', 8, DType::kU64},
    {'f', 2, DType::kF16},  {'f', 4, DType::kF32},  {'f', 8, DType::kF64},
    {'c', 8, DType::kC64},  {'c', 16, DType::kC64}, {'f', sizeof(long double), DType::kF64}};

std::optional<DType> DTypeOfNpy(const NpyHeader& header) {
  if (header.kind == 'S' || header.kind == 'U') return DType::kString;
  for (const NpyType& type : kNpyTypes) {
    if (type.kind == header.kind && type.size == header.item_size) return type.dtype;
  }
  return std::nullopt;
}

// The header is a Python dictionary. Returns the text from the key's value on.
std::string_view HeaderValue(std::string_view text, std::string_view key) {
  size_t at = text.find(key);
  if (at != std::string_view::npos) at = text.find_first_not_of("'\": ", at + key.size());
  return at == std::string_view::npos ? std::string_view() : text.substr(at);
}

absl::Status ParseElementType(std::string_view text, NpyHeader& header) {
  FL_REQUIRE(!text.starts_with('['),
             "it is a structured array. Save each field as an array of its own");
  text = text.substr(0, text.find_first_of("'\""));
  const std::string_view whole = text;
  header.big_endian = text.starts_with('>');
  if (text.find_first_of("<>|=") == 0) text.remove_prefix(1);
  FL_REQUIRE(!text.empty(), "its header names no element type");
  header.kind = text[0];
  FL_REQUIRE(header.kind != 'O',
             "it holds pickled Python objects, which are not read. Save numbers of one shape, as "
             "with array.astype('float32'), or one file for each sample");
  uint32_t size = 0;
  const auto parsed = std::from_chars(text.data() + 1, text.data() + text.size(), size);
  header.item_size = header.kind == 'U' ? size_t{size} * 4 : size;
  FL_REQUIRE(parsed.ec == std::errc() && DTypeOfNpy(header), "its element type ", Quoted(whole),
             " is neither a number nor a string. Convert it, as with array.astype('float32')");
  return absl::OkStatus();
}

absl::StatusOr<Ints> ParseNpyShape(std::string_view text) {
  const size_t close = text.find(')');
  FL_REQUIRE(text.starts_with('(') && close != std::string_view::npos, "its header has no shape");
  Ints dims;
  // Python 2 wrote an L after each number.
  for (size_t at = 1; (at = text.find_first_not_of(", L", at)) < close;) {
    int64_t dim = -1;
    const auto parsed = std::from_chars(text.data() + at, text.data() + close, dim);
    FL_REQUIRE(parsed.ec == std::errc() && dim >= 0, "its header has a malformed shape");
    dims.push_back(dim);
    at = parsed.ptr - text.data();
  }
  return dims;
}

absl::StatusOr<std::string> ReadHeaderBytes(ByteReader& bytes, size_t size) {
  std::string text(size, '\0');
  FL_RETURN_IF_ERROR(bytes.Read(std::as_writable_bytes(std::span(text))));
  return text;
}

absl::StatusOr<NpyHeader> ReadNpyHeader(ByteReader& bytes) {
  FL_ASSIGN_OR_RETURN(const std::string start, ReadHeaderBytes(bytes, kNpyMagic.size() + 2));
  FL_REQUIRE(LooksLikeNpy(start), "it is not a NumPy array");
  const int version = start[kNpyMagic.size()];
  FL_REQUIRE(version >= 1 && version <= 3, "it has the unknown .npy version ", version);
  uint32_t length = 0;
  FL_RETURN_IF_ERROR(bytes.Read({reinterpret_cast<std::byte*>(&length), version == 1 ? 2u : 4u}));
  FL_REQUIRE(length <= kLongestNpyHeader, "its header is too long");
  FL_ASSIGN_OR_RETURN(const std::string text, ReadHeaderBytes(bytes, length));

  NpyHeader header;
  FL_RETURN_IF_ERROR(ParseElementType(HeaderValue(text, "descr"), header));
  const std::string_view order = HeaderValue(text, "fortran_order");
  FL_REQUIRE(order.starts_with("True") || order.starts_with("False"), "its header is malformed");
  FL_ASSIGN_OR_RETURN(header.dims, ParseNpyShape(HeaderValue(text, "shape")));
  header.fortran_order = order.starts_with("True") && header.dims.size() > 1;
  return header;
}

std::vector<std::byte> ToRowMajor(const std::vector<std::byte>& stored, const NpyHeader& header) {
  const Ints& dims = header.dims;
  Ints strides(dims.size(), header.item_size);
  for (size_t axis = 1; axis < dims.size(); ++axis) {
    strides[axis] = strides[axis - 1] * dims[axis - 1];
  }
  std::vector<std::byte> result(stored.size());
  Ints index(dims.size(), 0);
  int64_t from = 0;
  for (size_t to = 0; to < result.size(); to += header.item_size) {
    std::memcpy(&result[to], &stored[from], header.item_size);
    for (size_t axis = dims.size(); axis-- > 0;) {
      from += strides[axis];
      if (++index[axis] < dims[axis]) break;
      from -= strides[axis] * dims[axis];
      index[axis] = 0;
    }
  }
  return result;
}

void SwapToLittleEndian(std::span<std::byte> items, const NpyHeader& header) {
  size_t word = header.item_size;
  if (header.kind == 'c') word /= 2;
  if (header.kind == 'U') word = 4;
  if (header.kind == 'S') return;
  for (size_t at = 0; at < items.size(); at += word) {
    std::reverse(items.begin() + at, items.begin() + at + word);
  }
}

Tensor DecodeNpyStrings(std::span<const std::byte> items, const NpyHeader& header,
                        const Ints& dims) {
  std::vector<std::string> strings(Product(dims));
  for (size_t i = 0; i < strings.size(); ++i) {
    const std::span<const std::byte> item = items.subspan(i * header.item_size, header.item_size);
    if (header.kind == 'S') {
      strings[i].assign(reinterpret_cast<const char*>(item.data()), item.size());
    } else {
      std::u32string wide(item.size() / 4, 0);
      std::ranges::copy(item, reinterpret_cast<std::byte*>(wide.data()));
      utf8::unchecked::utf32to8(wide.begin(), wide.end(), std::back_inserter(strings[i]));
    }
    strings[i].erase(strings[i].find_last_not_of('\0') + 1);
  }
  return Tensor::OfStrings(dims, std::vector<std::string_view>(strings.begin(), strings.end()));
}

template <class Wide, class Narrow>
void NarrowItems(std::span<const std::byte> items, std::span<Narrow> out) {
  for (size_t i = 0; i < out.size(); ++i) {
    Wide value;
    std::memcpy(&value, &items[i * sizeof(Wide)], sizeof(Wide));
    out[i] = static_cast<Narrow>(value);
  }
}

absl::Status RequireHoldable(int64_t elements, size_t item_size, std::string_view what) {
  if (elements <= limits::kSampleBytes / static_cast<int64_t>(std::max<size_t>(item_size, 1))) {
    return absl::OkStatus();
  }
  return Unsupported(what, " is past the limit of ", FormatBytes(limits::kSampleBytes));
}

}  // namespace

bool LooksLikeNpy(std::string_view bytes) { return bytes.starts_with(kNpyMagic); }

absl::StatusOr<NpyReader> NpyReader::Open(StoredBytes source) {
  ByteReader bytes(std::move(source));
  FL_ASSIGN_OR_RETURN(NpyHeader header, ReadNpyHeader(bytes));
  // The first axis counts samples, so it does not count towards the limit on rank.
  const std::string problem = CheckDims(std::span(header.dims).subspan(!header.dims.empty()));
  FL_REQUIRE(problem.empty(), "its shape is not usable: ", problem);
  const uint64_t elements = Product(header.dims);
  FL_REQUIRE(elements <= bytes.remaining() / std::max<size_t>(header.item_size, 1),
             "it is truncated: ", FormatBytes(bytes.remaining()), " cannot hold the shape ",
             header.dims);
  const uint64_t extra = bytes.remaining() - elements * header.item_size;
  FL_REQUIRE(extra == 0, "it has ", FormatBytes(extra), " after its array, as when several are ",
             "saved into one file. Join them with numpy.concatenate, and save that once");
  return NpyReader(std::move(bytes), std::move(header));
}

absl::Status NpyReader::ReadItems(std::span<std::byte> out) {
  if (out.empty()) return absl::OkStatus();
  if (header_.fortran_order) {
    if (reordered_.empty()) {
      const int64_t elements = Product(header_.dims);
      FL_RETURN_IF_ERROR(RequireHoldable(elements, header_.item_size,
                                         "an array in Fortran order is read whole, and this one"));
      std::vector<std::byte> stored(elements * header_.item_size);
      FL_RETURN_IF_ERROR(bytes_.Read(stored));
      reordered_ = ToRowMajor(stored, header_);
    }
    FL_REQUIRE(out.size() <= reordered_.size() - reordered_position_, "it is truncated");
    std::memcpy(out.data(), &reordered_[reordered_position_], out.size());
    reordered_position_ += out.size();
  } else {
    FL_RETURN_IF_ERROR(bytes_.Read(out));
  }
  if (header_.big_endian) SwapToLittleEndian(out, header_);
  return absl::OkStatus();
}

absl::Status NpyReader::Skip(const Ints& dims) {
  if (header_.fortran_order) return Read(dims).status();
  return bytes_.Skip(Product(dims) * header_.item_size);
}

absl::StatusOr<Tensor> NpyReader::Read(const Ints& dims) {
  const std::string problem = CheckDims(dims);
  FL_REQUIRE(problem.empty(), "its shape is not usable: ", problem);
  const DType dtype = *DTypeOfNpy(header_);
  const size_t overhead = dtype == DType::kString ? sizeof(std::string) : 0;
  FL_RETURN_IF_ERROR(RequireHoldable(Product(dims), header_.item_size + overhead, "one sample"));
  if (dtype != DType::kString && SizeOf(dtype) == header_.item_size) {
    Tensor tensor = Tensor::Uninitialized(dtype, dims);
    const std::span<std::byte> bytes(tensor.mutable_raw(), tensor.byte_size());
    FL_RETURN_IF_ERROR(ReadItems(bytes));
    if (dtype == DType::kBool) {
      for (std::byte& byte : bytes) byte = static_cast<std::byte>(byte != std::byte{0});
    }
    return tensor;
  }
  std::vector<std::byte> items(Product(dims) * header_.item_size);
  FL_RETURN_IF_ERROR(ReadItems(items));
  if (dtype == DType::kString) return DecodeNpyStrings(items, header_, dims);
  Tensor tensor = Tensor::Uninitialized(dtype, dims);
  if (dtype == DType::kC64) {
    NarrowItems<double>(items, tensor.mutable_values<float>());
  } else {
    NarrowItems<long double>(items, tensor.mutable_values<double>());
  }
  return tensor;
}

std::string EncodeNpyHeader(DType dtype, const Ints& dims, size_t string_size) {
  const NpyType* type = std::find_if(std::begin(kNpyTypes), std::end(kNpyTypes),
                                     [&](const NpyType& row) { return row.dtype == dtype; });
  std::string descr = Cat("|V", SizeOf(dtype));
  if (type != std::end(kNpyTypes)) descr = Cat(type->size == 1 ? '|' : '<', type->kind, type->size);
  if (dtype == DType::kString) descr = Cat("|S", string_size);
  std::string text = Cat("{'descr': '", descr, "', 'fortran_order': False, 'shape': (", Join(dims),
                         dims.size() == 1 ? ",), }" : "), }");
  // Padded so that the elements start at a multiple of 64.
  const size_t unpadded = kNpyMagic.size() + 4 + text.size() + 1;
  text.append((64 - unpadded % 64) % 64, ' ');
  text += '\n';
  return Cat(kNpyMagic, '\1', '\0', static_cast<char>(text.size() & 0xff),
             static_cast<char>(text.size() >> 8), text);
}

}  // namespace flatlite
