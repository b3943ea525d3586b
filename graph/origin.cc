#include "graph/origin.h"

#include "support/text.h"

namespace flatlite {

std::string ToString(const Origin& origin) {
  if (origin.layer.empty()) return "an unnamed layer";
  if (origin.operation.empty()) return Quoted(origin.layer);
  return Cat(Quoted(origin.layer), " (", Printable(origin.operation), ')');
}

}  // namespace flatlite
