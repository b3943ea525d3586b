// Steps through encoded bytes without copying them, so that only what is needed gets parsed.
#pragma once

#include <google/protobuf/message_lite.h>

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace flatlite {

// Each removes what it reads from the front of `bytes`, and is empty if they end too soon.
std::optional<uint64_t> TakeVarint(std::string_view& bytes);
std::optional<std::string_view> TakeBytes(std::string_view& bytes, uint64_t count);

// The little-endian number that `bytes` start with.
std::optional<uint32_t> Fixed32At(std::string_view bytes);

// A string or a nested message in a protocol buffer.
struct WireField {
  int number = 0;
  std::string_view content;
  std::string_view encoded;  // With its tag and length: itself a message of one field.
};

// Skips numeric fields. Empty if the message is malformed.
std::optional<std::vector<WireField>> SplitMessage(std::string_view message);

// The first string or message of that number.
std::optional<std::string_view> FirstField(std::string_view message, int number);

bool ParseEncoded(std::string_view encoded, google::protobuf::MessageLite& message);

}  // namespace flatlite
