#include "converter/tensorflow/reader/wire.h"

namespace flatlite {

std::optional<uint64_t> TakeVarint(std::string_view& bytes) {
  uint64_t value = 0;
  for (int shift = 0; shift < 64 && !bytes.empty(); shift += 7) {
    const auto byte = static_cast<uint8_t>(bytes.front());
    bytes.remove_prefix(1);
    value |= uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return value;
  }
  return std::nullopt;
}

std::optional<std::string_view> TakeBytes(std::string_view& bytes, uint64_t count) {
  if (count > bytes.size()) return std::nullopt;
  const std::string_view taken = bytes.substr(0, count);
  bytes.remove_prefix(count);
  return taken;
}

uint64_t LittleEndian(std::string_view bytes) {
  uint64_t value = 0;
  for (size_t i = 0; i < bytes.size(); ++i) {
    value |= uint64_t{static_cast<uint8_t>(bytes[i])} << (8 * i);
  }
  return value;
}

std::optional<std::vector<WireField>> SplitMessage(std::string_view message) {
  enum WireType : uint8_t { kVarint = 0, kFixed64 = 1, kDelimited = 2, kFixed32 = 5 };
  std::vector<WireField> fields;
  while (!message.empty()) {
    const std::string_view start = message;
    const std::optional<uint64_t> tag = TakeVarint(message);
    if (!tag || *tag < 8 || *tag > UINT32_MAX) return std::nullopt;
    switch (*tag & 7) {
      case kVarint:
        if (!TakeVarint(message)) return std::nullopt;
        break;
      case kFixed64:
      case kFixed32:
        if (!TakeBytes(message, (*tag & 7) == kFixed64 ? 8 : 4)) return std::nullopt;
        break;
      case kDelimited: {
        const std::optional<uint64_t> size = TakeVarint(message);
        const auto content = size ? TakeBytes(message, *size) : std::nullopt;
        if (!content) return std::nullopt;
        fields.push_back({static_cast<int>(*tag >> 3), *content,
                          start.substr(0, start.size() - message.size())});
        break;
      }
      default: return std::nullopt;
    }
  }
  return fields;
}

}  // namespace flatlite
