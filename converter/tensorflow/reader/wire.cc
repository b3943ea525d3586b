#include "converter/tensorflow/reader/wire.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/wire_format_lite.h>

#include <algorithm>

#include "google/protobuf/message_lite.h"

namespace flatlite {
namespace {

using google::protobuf::internal::WireFormatLite;
using google::protobuf::io::CodedInputStream;

CodedInputStream StreamOf(std::string_view bytes) {
  return CodedInputStream(reinterpret_cast<const uint8_t*>(bytes.data()),
                          static_cast<int>(std::min<size_t>(bytes.size(), INT32_MAX)));
}

}  // namespace

std::optional<uint64_t> TakeVarint(std::string_view& bytes) {
  CodedInputStream stream = StreamOf(bytes);
  uint64_t value = 0;
  if (!stream.ReadVarint64(&value)) return std::nullopt;
  bytes.remove_prefix(stream.CurrentPosition());
  return value;
}

std::optional<std::string_view> TakeBytes(std::string_view& bytes, uint64_t count) {
  if (count > bytes.size()) return std::nullopt;
  const std::string_view taken = bytes.substr(0, count);
  bytes.remove_prefix(count);
  return taken;
}

std::optional<uint32_t> Fixed32At(std::string_view bytes) {
  uint32_t value = 0;
  return StreamOf(bytes).ReadLittleEndian32(&value) ? std::optional(value) : std::nullopt;
}

std::optional<std::vector<WireField>> SplitMessage(std::string_view message) {
  CodedInputStream stream = StreamOf(message);
  std::vector<WireField> fields;
  for (size_t start = 0; start < message.size(); start = stream.CurrentPosition()) {
    const uint32_t tag = stream.ReadTag();
    const size_t after_tag = stream.CurrentPosition();
    if (!WireFormatLite::SkipField(&stream, tag)) return std::nullopt;
    if (WireFormatLite::GetTagWireType(tag) != WireFormatLite::WIRETYPE_LENGTH_DELIMITED) continue;
    const std::string_view so_far = message.substr(0, stream.CurrentPosition());
    std::string_view content = so_far.substr(after_tag);
    // Skipping looks only at the low 32 bits of the length.
    const std::optional<uint64_t> length = TakeVarint(content);
    if (length != content.size()) return std::nullopt;
    fields.push_back({WireFormatLite::GetTagFieldNumber(tag), content, so_far.substr(start)});
  }
  return fields;
}

// Fast path for the usual layout, in which the wanted field comes first.
std::optional<std::string_view> FirstField(std::string_view message, int number) {
  std::string_view rest = message;
  if (TakeVarint(rest) == (uint64_t{8} * number | 2)) {
    const std::optional<uint64_t> size = TakeVarint(rest);
    return size ? TakeBytes(rest, *size) : std::nullopt;
  }
  for (const WireField& field : SplitMessage(message).value_or(std::vector<WireField>{})) {
    if (field.number == number) return field.content;
  }
  return std::nullopt;
}

bool ParseEncoded(std::string_view encoded, google::protobuf::MessageLite& message) {
  return encoded.size() <= INT32_MAX && message.ParseFromArray(encoded.data(), encoded.size());
}

}  // namespace flatlite
