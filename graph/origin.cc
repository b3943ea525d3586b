#include "graph/origin.h"

#include <string_view>
#include <utility>

#include "support/text.h"

namespace flatlite {

namespace {

constexpr std::string_view kPartSuffixes[] = {"", "/rescaled", "/gate", "/factors"};

}  // namespace

OriginPtr AsPart(const OriginPtr& origin, Origin::Part part) {
  Origin changed = *origin;
  changed.part = part;
  return std::make_shared<const Origin>(std::move(changed));
}

std::string TensorNameFor(const Origin& origin) {
  return Cat(origin.layer, kPartSuffixes[static_cast<size_t>(origin.part)]);
}

Origin OriginOfTensorName(std::string name) {
  // Only the suffix of kRescaled is read back: a model's own layer may be named like a gate, and no
  // reader needs that part.
  const std::string_view suffix = kPartSuffixes[static_cast<size_t>(Origin::Part::kRescaled)];
  const std::string_view first = std::string_view(name).substr(0, name.find(';'));
  const size_t end = first.ends_with(suffix) ? first.size() : name.size();
  if (!std::string_view(name).substr(0, end).ends_with(suffix)) return {.layer = std::move(name)};
  name.erase(end - suffix.size(), suffix.size());
  return {.layer = std::move(name), .part = Origin::Part::kRescaled};
}

std::string ToString(const Origin& origin) {
  if (origin.layer.empty()) return "an unnamed layer";
  if (origin.operation.empty()) return Quoted(origin.layer);
  return Cat(Quoted(origin.layer), " (", Printable(origin.operation), ')');
}

}  // namespace flatlite
