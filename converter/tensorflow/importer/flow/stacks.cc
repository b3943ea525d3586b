// TensorFlow 1's stacks, which are changed in place through a handle. Each becomes two variables
// that every call starts afresh: all its elements in one vector, and all their shapes in another.
#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "converter/tensorflow/importer/model_importer.h"
#include "converter/tensorflow/importer/operation.h"
#include "graph/ops/indexing.h"
#include "graph/ops/state.h"

namespace flatlite::importer {
namespace {

struct StackElements {
  std::optional<Shape> shape;  // What the pushed ones have in common.
  bool was_popped = false;
};

struct StackHandle final : NonTensor {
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
  StackVector(NodeImporter& in, const std::string& name, DType dtype)
      : in_(in), handle_(in.Emit(ops::VarHandle{name}, {})), dtype_(dtype) {}

  void Clear() { Assign(in_.Constant(Tensor::Zeros(dtype_, {0}))); }
  void Push(Value* items) { Assign(in_.Concat({Read(), items}, 0)); }

  Value* Pop(Value* count) {
    Value* all = Read();
    Value* kept = in_.Pack({in_.Sub(in_.DimOf(all, 0), count)});
    Assign(in_.Emit(ops::Slice{}, {all, in_.IntVector({0}), kept}));
    return in_.Emit(ops::Slice{}, {all, kept, in_.Pack({count})});
  }

 private:
  Value* Read() { return in_.Emit(ops::ReadVariable{{{dtype_, Shape::OfRank(1)}}}, {handle_}); }
  void Assign(Value* all) { in_.EmitAll(ops::AssignVariable{}, {handle_, all}, 0); }

  NodeImporter& in_;
  Value* handle_;
  DType dtype_;
};

StackVector DataOf(NodeImporter& in, const StackHandle& stack) {
  return {in, stack.name + "/data", stack.dtype};
}

StackVector ShapesOf(NodeImporter& in, const StackHandle& stack) {
  return {in, stack.name + "/shapes", DType::kI32};
}

const StackHandle* StackInput(NodeImporter& in) {
  const auto* stack = in.imported()[0].As<StackHandle>();
  if (stack == nullptr) {
    if (in.imported()[0].is_blocked()) in.Input(0);
    Refuse(in, "its stack must be known while converting");
  }
  return stack;
}

Results MakeStack(NodeImporter& in) {
  auto stack = std::make_shared<StackHandle>();
  stack->dtype = in.TypeAttr("elem_type");
  if (stack->dtype == DType::kString || stack->dtype == DType::kC64 ||
      stack->dtype == DType::kHandle) {
    return Refuse(in, "a stack must hold real numbers");
  }
  const std::vector<SourceVariable>& variables = in.parent().source().variables;
  const auto clashes = [&](const SourceVariable& other) {
    return other.name.starts_with(stack->name + "/");
  };
  do {
    stack->name = Cat("stack_", in.parent().State<StackCount>().count++);
  } while (std::any_of(variables.begin(), variables.end(), clashes));
  DataOf(in, *stack).Clear();
  ShapesOf(in, *stack).Clear();
  return Imported(std::move(stack));
}

Results PushOnStack(NodeImporter& in) {
  const StackHandle* stack = StackInput(in);
  Value* element = in.Input(1);
  const int rank = KnownRank(in, element);
  if (!in.ok()) return {};
  Dims dims(rank);
  for (int axis = 0; axis < rank; ++axis) {
    if (element->dim(axis).is_number()) dims[axis] = element->dim(axis);
  }
  std::optional<Shape>& common = stack->elements->shape;
  const Shape general = common ? Generalize(*common, dims) : dims;
  if (!general.has_rank() ||
      (common && stack->elements->was_popped && Describe(general) != Describe(*common))) {
    return Refuse(in, "the elements of a stack must be alike in shape");
  }
  common = general;
  DataOf(in, *stack).Push(in.Reshape(element, Ints{-1}));
  if (rank > 0) ShapesOf(in, *stack).Push(in.ShapeOf(element));
  return element;
}

Results PopFromStack(NodeImporter& in) {
  const StackHandle* stack = StackInput(in);
  if (stack == nullptr) return {};
  const std::optional<Shape>& common = stack->elements->shape;
  if (!common) return Refuse(in, "nothing is pushed on its stack before");
  stack->elements->was_popped = true;
  Value* shape =
      common->rank() > 0 ? ShapesOf(in, *stack).Pop(in.Int(common->rank())) : in.IntVector({});
  Value* count = in.Reduce(ops::Reduce::kProd, shape, {0});
  Value* element = in.Reshape(DataOf(in, *stack).Pop(count), shape);
  if (in.ok()) in.Fail(in.function().Refine(element, *common));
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
