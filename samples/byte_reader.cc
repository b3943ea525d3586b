#include "samples/byte_reader.h"

#include <zlib.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "support/status.h"

namespace flatlite {
namespace {

// zlib counts in 32 bits.
constexpr size_t kInflateStep = size_t{1} << 30;
constexpr size_t kReleaseStep = size_t{4} << 20;

}  // namespace

StoredBytes StoredBytes::WholeFile(std::shared_ptr<const MappedFile> file) {
  const std::span<const std::byte> bytes = file->bytes();
  return {.file = std::move(file), .stored = bytes, .size = bytes.size()};
}

void ByteReader::InflaterDeleter::operator()(z_stream_s* stream) const {
  inflateEnd(stream);
  delete stream;
}

ByteReader::ByteReader(StoredBytes source) : source_(std::move(source)) {}

absl::Status ByteReader::Read(std::span<std::byte> out) {
  FL_REQUIRE(out.size() <= remaining(), "it is truncated");
  if (out.empty()) return absl::OkStatus();
  if (source_.deflated) {
    FL_RETURN_IF_ERROR(Inflate(out));
  } else {
    std::memcpy(out.data(), source_.stored.data() + consumed_, out.size());
    consumed_ += out.size();
  }
  position_ += out.size();
  if (consumed_ - released_ >= kReleaseStep) {
    source_.file->Release(source_.stored.subspan(released_, consumed_ - released_));
    released_ = consumed_;
  }
  if (source_.crc) {
    crc_ = crc32_z(crc_, reinterpret_cast<const Bytef*>(out.data()), out.size());
    FL_REQUIRE(remaining() > 0 || crc_ == *source_.crc, "its checksum is wrong: it is damaged");
  }
  return absl::OkStatus();
}

absl::Status ByteReader::Skip(uint64_t size) {
  FL_REQUIRE(size <= remaining(), "it is truncated");
  if (!source_.deflated && !source_.crc) {
    consumed_ = position_ += size;
    return absl::OkStatus();
  }
  std::array<std::byte, 1 << 14> scratch;
  for (uint64_t step = 0; size > 0; size -= step) {
    step = std::min<uint64_t>(size, scratch.size());
    FL_RETURN_IF_ERROR(Read(std::span(scratch).first(step)));
  }
  return absl::OkStatus();
}

absl::Status ByteReader::Inflate(std::span<std::byte> out) {
  if (!inflater_) {
    inflater_.reset(new z_stream{});
    if (inflateInit2(inflater_.get(), -MAX_WBITS) != Z_OK) throw std::bad_alloc();
  }
  z_stream& stream = *inflater_;
  while (!out.empty()) {
    const size_t offered = std::min(source_.stored.size() - consumed_, kInflateStep);
    const size_t wanted = std::min(out.size(), kInflateStep);
    stream.next_in =
        reinterpret_cast<Bytef*>(const_cast<std::byte*>(source_.stored.data())) + consumed_;
    stream.avail_in = offered;
    stream.next_out = reinterpret_cast<Bytef*>(out.data());
    stream.avail_out = wanted;
    const int result = inflate(&stream, Z_NO_FLUSH);
    consumed_ += offered - stream.avail_in;
    out = out.subspan(wanted - stream.avail_out);
    FL_REQUIRE(result == Z_OK || (result == Z_STREAM_END && out.empty()),
               "its compressed data is damaged or truncated");
  }
  return absl::OkStatus();
}

}  // namespace flatlite
