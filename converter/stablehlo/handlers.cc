#include "converter/stablehlo/handlers.h"

#include <map>

namespace flatlite::stablehlo {
namespace {

const std::map<std::string_view, Handler>& HandlersByName() {
  static const auto* const by_name = [] {
    auto* index = new std::map<std::string_view, Handler>;
    for (const auto family :
         {CallHandlers, ControlHandlers, ElementwiseHandlers, IndexingHandlers, IntegerHandlers,
          LayoutHandlers, ProductHandlers, ReductionHandlers}) {
      for (const Handler& handler : family()) index->emplace(handler.name, handler);
    }
    return index;
  }();
  return *by_name;
}

}  // namespace

const Handler* FindHandler(std::string_view name) {
  const auto found = HandlersByName().find(name);
  return found == HandlersByName().end() ? nullptr : &found->second;
}

std::vector<std::string_view> NamesOfHandlers() {
  std::vector<std::string_view> names;
  for (const auto& entry : HandlersByName()) names.push_back(entry.first);
  return names;
}

}  // namespace flatlite::stablehlo
