#include "passes/simplify/shape_arithmetic.h"

#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "graph/builder.h"
#include "graph/ops/shaping.h"
#include "passes/passes.h"

namespace flatlite {
namespace {

// Elements that are all numbers or symbols, with at least one symbol.
std::optional<Dims> SymbolicElements(const Value* value) {
  if (!IsIndex(value->dtype()) || value->rank() > 1) return std::nullopt;
  std::optional<Dims> elements = value->Elements();
  if (!elements || AsNumbers(*elements) ||
      std::any_of(elements->begin(), elements->end(), std::mem_fn(&Dim::is_unknown))) {
    return std::nullopt;
  }
  return elements;
}

// Whether anything but more shape arithmetic uses the value.
bool LeavesShapeArithmetic(const Value* value) {
  return std::any_of(value->uses().begin(), value->uses().end(), [](const Use& use) {
    return use.node == nullptr || use.node->outputs().size() != 1 ||
           !SymbolicElements(use.node->output());
  });
}

class ShapeRebuilder {
 public:
  explicit ShapeRebuilder(Builder& builder) : builder_(builder) {}

  void Offer(Value* tensor) {
    for (int axis = 0; axis < tensor->rank(); ++axis) {
      const Dim dim = tensor->dim(axis);
      if (!dim.is_number()) sources_.try_emplace(SymbolsOf(dim), Source{tensor, axis});
    }
  }

  // Null if a symbol has no source.
  Value* Build(const Dims& elements, bool scalar) {
    std::vector<Source> sources;
    for (const Dim& element : elements) {
      const std::optional<Source> source = Find(element);
      if (!source) return nullptr;
      sources.push_back(*source);
    }
    if (scalar) {
      Value* size = builder_.DimOf(sources[0].tensor, sources[0].axis);
      return sources[0].factor == 1 ? size : builder_.Mul(size, builder_.Int(sources[0].factor));
    }
    for (const Source& source : sources) {
      if (Value* whole = MultipleOfShape(source.tensor, elements)) return whole;
      if (Value* whole = ShiftOfShape(source.tensor, elements)) return whole;
    }
    Values runs;
    for (size_t begin = 0, end = 0; begin < sources.size(); begin = end) {
      const Source& first = sources[begin];
      Ints factors;
      for (; end < sources.size() && sources[end].tensor == first.tensor &&
             (first.tensor == nullptr || sources[end].axis - first.axis == end - begin);
           ++end) {
        factors.push_back(sources[end].factor);
      }
      runs.push_back(BuildRun(first, factors));
    }
    return builder_.Concat(runs, 0);
  }

 private:
  // `factor` times a dimension of `tensor`, or without a tensor just `factor`.
  struct Source {
    Value* tensor = nullptr;
    int axis = 0;
    int64_t factor = 1;
  };

  static std::string SymbolsOf(const Dim& dim) {
    return ToString(ExactQuotient(dim, dim.number()));
  }

  std::optional<Source> Find(const Dim& element) const {
    if (element.is_number()) return Source{.factor = element.number()};
    const auto found = sources_.find(SymbolsOf(element));
    if (found == sources_.end()) return std::nullopt;
    Source source = found->second;
    const Dim factor = ExactQuotient(element, source.tensor->dim(source.axis));
    if (!factor.is_number()) return std::nullopt;
    source.factor = factor.number();
    return source;
  }

  Value* Times(Value* sizes, const Ints& factors) {
    const bool ones = std::all_of(factors.begin(), factors.end(), [](int64_t n) { return n == 1; });
    return ones ? sizes : builder_.Mul(sizes, builder_.IntVector(factors));
  }

  Value* MultipleOfShape(Value* tensor, const Dims& elements) {
    if (tensor == nullptr || tensor->rank() != elements.size()) return nullptr;
    Ints factors;
    for (int axis = 0; axis < tensor->rank(); ++axis) {
      const Dim factor = ExactQuotient(elements[axis], tensor->dim(axis));
      if (!factor.is_number()) return nullptr;
      factors.push_back(factor.number());
    }
    return Times(builder_.ShapeOf(tensor), factors);
  }

  Value* ShiftOfShape(Value* tensor, const Dims& elements) {
    if (tensor == nullptr || tensor->rank() != elements.size()) return nullptr;
    Ints shifts;
    for (int axis = 0; axis < tensor->rank(); ++axis) {
      const Dim shift = elements[axis] - tensor->dim(axis);
      if (!shift.is_number()) return nullptr;
      shifts.push_back(shift.number());
    }
    return builder_.Add(builder_.ShapeOf(tensor), builder_.IntVector(shifts));
  }

  Value* BuildRun(const Source& first, const Ints& factors) {
    if (first.tensor == nullptr) return builder_.IntVector(factors);
    Value* sizes = builder_.ShapeOf(first.tensor);
    if (factors.size() != first.tensor->rank()) {
      sizes = builder_.SliceAxis(sizes, 0, first.axis, first.axis + factors.size());
    }
    return Times(sizes, factors);
  }

  Builder& builder_;
  std::map<std::string, Source> sources_;
};

bool FitsInt32(const Dims& elements) {
  return std::all_of(elements.begin(), elements.end(), [](const Dim& element) {
    return element.number() >= INT32_MIN && element.number() <= INT32_MAX;
  });
}

}  // namespace

absl::Status RebuildShapeArithmetic(Function& function) {
  Builder builder(function, FoldConstants);
  ShapeRebuilder rebuilder(builder);
  for (Value* input : function.inputs()) rebuilder.Offer(input);
  for (Node* node = function.first_node(); node != nullptr; node = node->next()) {
    if (node->op().Is<ops::ShapeOf>()) rebuilder.Offer(node->input(0));
    for (Value* output : node->outputs()) {
      const std::optional<Dims> elements = SymbolicElements(output);
      if (!elements || !FitsInt32(*elements) || !LeavesShapeArithmetic(output)) continue;
      builder.InsertBefore(node);
      builder.SetOrigin(node->origin());
      Value* rebuilt = rebuilder.Build(*elements, output->rank() == 0);
      if (rebuilt == nullptr) continue;
      rebuilt = builder.Cast(rebuilt, output->dtype());
      if (!builder.ok()) return builder.status();
      function.ReplaceUses(output, rebuilt);
    }
  }
  function.RemoveDeadNodes();
  return absl::OkStatus();
}

}  // namespace flatlite
