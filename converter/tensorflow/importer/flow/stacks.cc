// TensorFlow 1's stacks, which are changed in place through a handle. Each becomes two variables
// that every call starts afresh: all its elements in one vector, and all their shapes in another.
#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "converter/tensorflow/importer/operation.h"
#include "converter/tensorflow/importer/session.h"
#include "graph/ops/indexing.h"
#include "graph/ops/state.h"

namespace flatlite::importer {
namespace {

struct StackElements {
  std::optional<Shape> shape;  // What the pushed ones have in common.
  bool was_popped = false;
};

struct StackHandle final : Extension {
  std::string_view description() const override { return "a stack"; }

  std::string name;
  DType dtype = DType::kF32;
  std::shared_ptr<StackElements> elements = std::make_shared<StackElements>();
};

struct StackCount {
  int count = 0;
};

// One of a stack's two variables.
class StackVector {
 public:
  StackVector(Site& site, const std::string& name, DType dtype)
      : site_(site), handle_(site.Emit(ops::VarHandle{name}, {})), dtype_(dtype) {}

  void Clear() { Assign(site_.Constant(Tensor::Zeros(dtype_, {0}))); }
  void Push(Value* items) { Assign(site_.Concat({Read(), items}, 0)); }

  Value* Pop(Value* count) {
    Value* all = Read();
    Value* kept = site_.Pack({site_.Sub(site_.DimOf(all, 0), count)});
    Assign(site_.Emit(ops::Slice{}, {all, site_.IntVector({0}), kept}));
    return site_.Emit(ops::Slice{}, {all, kept, site_.Pack({count})});
  }

 private:
  Value* Read() { return site_.Emit(ops::ReadVariable{{{dtype_, Shape::OfRank(1)}}}, {handle_}); }
  void Assign(Value* all) { site_.EmitAll(ops::AssignVariable{}, {handle_, all}, 0); }

  Site& site_;
  Value* handle_;
  DType dtype_;
};

StackVector DataOf(Site& site, const StackHandle& stack) {
  return {site, stack.name + "/data", stack.dtype};
}

StackVector ShapesOf(Site& site, const StackHandle& stack) {
  return {site, stack.name + "/shapes", DType::kI32};
}

const StackHandle* StackInput(Site& site) {
  const auto* stack = site.imported()[0].As<StackHandle>();
  if (stack == nullptr) {
    if (site.imported()[0].is_blocked()) site.Input(0);
    site.Refuse("its stack must be known while converting");
  }
  return stack;
}

Results MakeStack(Site& site) {
  auto stack = std::make_shared<StackHandle>();
  stack->dtype = site.TypeAttr("elem_type");
  if (stack->dtype == DType::kString || stack->dtype == DType::kC64 ||
      stack->dtype == DType::kHandle) {
    return site.Refuse("a stack must hold real numbers");
  }
  const std::vector<SourceVariable>& variables = site.session().source().variables;
  const auto clashes = [&](const SourceVariable& other) {
    return other.name.starts_with(stack->name + "/");
  };
  do {
    stack->name = Cat("stack_", site.session().State<StackCount>().count++);
  } while (std::any_of(variables.begin(), variables.end(), clashes));
  DataOf(site, *stack).Clear();
  ShapesOf(site, *stack).Clear();
  return Imported(std::move(stack));
}

Results PushOnStack(Site& site) {
  const StackHandle* stack = StackInput(site);
  Value* element = site.Input(1);
  const int rank = site.KnownRank(element);
  if (!site.ok()) return {};
  Dims dims(rank);
  for (int axis = 0; axis < rank; ++axis) {
    if (element->dim(axis).is_number()) dims[axis] = element->dim(axis);
  }
  std::optional<Shape>& common = stack->elements->shape;
  const Shape general = common ? Generalize(*common, dims) : dims;
  if (!general.has_rank() ||
      (common && stack->elements->was_popped && Describe(general) != Describe(*common))) {
    return site.Refuse("the elements of a stack must be alike in shape");
  }
  common = general;
  DataOf(site, *stack).Push(site.Reshape(element, Ints{-1}));
  if (rank > 0) ShapesOf(site, *stack).Push(site.ShapeOf(element));
  return element;
}

Results PopFromStack(Site& site) {
  const StackHandle* stack = StackInput(site);
  if (stack == nullptr) return {};
  const std::optional<Shape>& common = stack->elements->shape;
  if (!common) return site.Refuse("nothing is pushed on its stack before");
  stack->elements->was_popped = true;
  Value* shape = common->rank() > 0 ? ShapesOf(site, *stack).Pop(site.Int(common->rank()))
                                    : site.IntVector({});
  Value* count = site.Reduce(ops::Reduce::kProd, shape, {0});
  Value* element = site.Reshape(DataOf(site, *stack).Pop(count), shape);
  if (site.ok()) site.Fail(site.function().Refine(element, *common));
  return element;
}

}  // namespace

Operations StackOperations() {
  return {
      {"StackV2", 1, MakeStack, "held in variables, which each call empties"},
      {"StackPushV2", 2, PushOnStack},
      {"StackPopV2", 1, PopFromStack},
  };
}

}  // namespace flatlite::importer
