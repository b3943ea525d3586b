#include "tests/fuzz/messages.h"

#include <array>

#include "converter/tensorflow/importer/operation.h"
#include "converter/tensorflow/reader/wire.h"

namespace flatlite::fuzz {
namespace {

enum WireType : uint64_t { kVarint = 0, kFixed64 = 1, kBytes = 2, kFixed32 = 5 };

constexpr std::array<int64_t, 16> kAwkwardNumbers{
    0, 1, 2, 3, 4, 7, 9, 10, 20, -1, -2, 1 << 20, INT32_MAX, INT32_MIN, INT64_MAX, INT64_MIN};

}  // namespace

std::string Varint(uint64_t number) {
  std::string bytes;
  for (; number >= 0x80; number >>= 7) bytes += static_cast<char>(number | 0x80);
  return bytes + static_cast<char>(number);
}

std::string Bundle(const std::vector<std::string>& parts) {
  std::string bundle;
  for (size_t i = 0; i < parts.size(); ++i) {
    bundle += Varint((i + 1) << 3 | kBytes) + Varint(parts[i].size()) + parts[i];
  }
  return bundle;
}

std::vector<std::string_view> Unbundle(std::string_view bundle, size_t count) {
  std::vector<std::string_view> parts(count);
  for (const WireField& field : SplitMessage(bundle).value_or(std::vector<WireField>())) {
    if (field.number >= 1 && field.number <= count) parts[field.number - 1] = field.content;
  }
  return parts;
}

bool MessageMutator::Split(std::string_view message, std::vector<Field>& fields) {
  while (!message.empty()) {
    const uint64_t tag = TakeVarint(message).value_or(0);
    std::optional<uint64_t> length;
    if (std::string_view rest = message; (tag & 7) == kVarint && TakeVarint(rest)) {
      length = message.size() - rest.size();
    }
    if ((tag & 7) == kBytes) length = TakeVarint(message);
    if ((tag & 7) == kFixed32) length = 4;
    if ((tag & 7) == kFixed64) length = 8;
    const auto payload = tag >= 8 && length ? TakeBytes(message, *length) : std::nullopt;
    if (!payload) return false;
    fields.push_back({tag, std::string(*payload)});
  }
  return !fields.empty();
}

std::string MessageMutator::Mutate(std::string_view message, uint32_t seed) {
  bits_.seed(seed);
  std::string mutated(message);
  for (size_t count = 1 + Below(2); count > 0; --count) MutateFields(mutated, 0, 0);
  return mutated;
}

void MessageMutator::MutateFields(std::string& message, uint64_t path, int depth) {
  std::vector<Field> fields;
  if (!Split(message, fields)) return;
  // Near the top, the largest fields hold the graph. Further down, each field counts the same.
  size_t index = Below(fields.size());
  if (depth < 4) {
    index = 0;
    for (size_t at = Below(message.size()); index + 1 < fields.size(); ++index) {
      if (at < fields[index].payload.size()) break;
      at -= fields[index].payload.size();
    }
  }
  Field& field = fields[index];
  path = path * 1009 + field.tag;
  std::deque<std::string>& seen = seen_[path];
  if (field.payload.size() < 2000) seen.push_back(field.payload);
  if (seen.size() > 200) seen.pop_front();

  std::vector<Field> inner;
  if ((field.tag & 7) == kBytes && depth < 16 && Below(depth < 4 ? 50 : 8) != 0 &&
      Split(field.payload, inner)) {
    MutateFields(field.payload, path, depth + 1);
  } else if (const size_t choice = Below(10); choice == 0) {
    fields.erase(fields.begin() + index);
  } else if (choice == 1 && !seen.empty()) {
    fields.insert(fields.begin() + index, {field.tag, seen[Below(seen.size())]});
  } else {
    MutatePayload(field, path);
  }

  message.clear();
  for (const Field& each : fields) {
    message += Varint(each.tag) + ((each.tag & 7) == kBytes ? Varint(each.payload.size()) : "");
    message += each.payload;
  }
}

void MessageMutator::MutatePayload(Field& field, uint64_t path) {
  const std::deque<std::string>& seen = seen_[path];
  const int64_t number = kAwkwardNumbers[Below(kAwkwardNumbers.size())];
  std::string& payload = field.payload;
  if (importer::FindOperation(payload) != nullptr) {
    const auto& family = importer::Families()[Below(importer::Families().size())].operations;
    payload = family[Below(family.size())].name;
  } else if (!seen.empty() && Below(3) == 0) {
    payload = seen[Below(seen.size())];
  } else if ((field.tag & 7) == kVarint) {
    payload = Varint(number);
  } else if ((field.tag & 7) == kBytes && !payload.empty() && Below(2) == 0) {
    // One element of a packed list, or of a tensor of int32.
    const size_t at = Below(payload.size());
    if (payload.size() % 4 == 0 && Below(2) == 0) {
      payload.replace(at / 4 * 4, 4, reinterpret_cast<const char*>(&number), 4);
    } else {
      payload.replace(at, 1, Varint(number));
    }
  } else {
    const size_t size = payload.size();
    payload.resize((field.tag & 7) == kBytes ? size + 16 : size);
    const size_t used =
        mutate_bytes_(reinterpret_cast<uint8_t*>(payload.data()), size, payload.size());
    if ((field.tag & 7) == kBytes) payload.resize(used);
  }
}

}  // namespace flatlite::fuzz
