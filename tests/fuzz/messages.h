// Protocol buffers as bare fields, so that they can be made and changed without their schema.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <random>
#include <string>
#include <string_view>
#include <vector>

namespace flatlite::fuzz {

std::string Varint(uint64_t number);

// Several files as one input: a message with a field for each.
std::string Bundle(const std::vector<std::string>& parts);
// Always `count` parts, empty where they are missing.
std::vector<std::string_view> Unbundle(std::string_view bundle, size_t count);

// Changes one field, at any depth, and keeps the lengths around it right. It remembers the fields
// that it has seen by their path, so that a node's input is replaced by another input, an attribute
// by another attribute, and an operation's name by another from the importer's table.
class MessageMutator {
 public:
  using ByteMutator = size_t (*)(uint8_t* data, size_t size, size_t max_size);

  explicit MessageMutator(ByteMutator mutate_bytes) : mutate_bytes_(mutate_bytes) {}

  std::string Mutate(std::string_view message, uint32_t seed);

 private:
  struct Field {
    uint64_t tag = 0;
    std::string payload;  // Without its length.
  };

  static bool Split(std::string_view message, std::vector<Field>& fields);
  void MutateFields(std::string& message, uint64_t path, int depth);
  void MutatePayload(Field& field, uint64_t path);
  size_t Below(size_t count) { return bits_() % count; }

  ByteMutator mutate_bytes_;
  std::mt19937_64 bits_;
  std::map<uint64_t, std::deque<std::string>> seen_;
};

}  // namespace flatlite::fuzz
