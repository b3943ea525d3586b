#include "converter/tensorflow/importer/precision/integer_sums.h"

#include <algorithm>

#include "converter/tensorflow/importer/model_importer.h"
#include "converter/tensorflow/importer/precision/digits.h"

namespace flatlite::importer {
namespace {

// Whether the node's integers are only shifted and moved, and then become floats, as in a quantized
// layer. Then nothing is lost if float32 rounds them.
bool EndsInFloat(const Neighbours& neighbours, const SourceNode& node) {
  constexpr size_t kMaxVisited = 32;
  std::vector<const SourceNode*> pending{&node};
  for (size_t i = 0; i < pending.size(); ++i) {
    for (const Neighbours::User& user : neighbours.UsersOf(*pending[i])) {
      if (user.node == nullptr || pending.size() == kMaxVisited) return false;
      const std::string& op = user.node->op;
      if (op == "Shape" ||
          (op == "Cast" && IsFloat(DeclaredType(*user.node, "DstT").value_or(DType::kI32))))
        continue;
      if (op != "Cast" && op != "Add" && op != "AddV2" && op != "Sub" && op != "BiasAdd" &&
          DigitsOf(*user.node) != Digits::kMoved) {
        return false;
      }
      pending.push_back(user.node);
    }
  }
  return true;
}

}  // namespace

IntegerSums AllowedSums(const NodeImporter& in) {
  const bool has_integers = std::ranges::any_of(in.imported(), [](const Imported& input) {
    return input.value != nullptr && IsInteger(input.value->dtype());
  });
  return has_integers && EndsInFloat(in.parent().neighbours(), in.node()) ? IntegerSums::kMayRound
                                                                          : IntegerSums::kExact;
}

}  // namespace flatlite::importer
