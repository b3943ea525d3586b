#include "converter/stablehlo/lowering.h"

#include <algorithm>
#include <set>

#include "converter/stablehlo/bytecode/versions.h"
#include "converter/stablehlo/constants.h"
#include "converter/stablehlo/handlers.h"
#include "graph/compose/filling.h"
#include "support/limits.h"

namespace flatlite::stablehlo {
namespace {

// From "jit(apply)/jit(main)/Net/Conv_0/add[...]", the part that names a layer.
std::string LayerUnder(const std::string& prefix, std::string_view name) {
  constexpr size_t kLongest = 400;
  name = name.substr(0, kLongest);
  name = name.substr(0, name.find('['));
  while (name.starts_with("jit(") && name.find(")/") == name.find(')') &&
         name.find(')') != std::string_view::npos) {
    name.remove_prefix(name.find(')') + 2);
  }
  const std::string layer = Cat(prefix, name);
  return layer.substr(layer.size() - std::min(layer.size(), kLongest));
}

// Fails unless x is what its type says, and records that.
void Declare(Builder& builder, Lowered& x, const DeclaredType& type) {
  if (type.kind == DeclaredType::kUnknown) Refuse(builder, "it has ", type.problem);
  if (!builder.ok() || type.kind != DeclaredType::kTensor) return;
  if (x.value == nullptr) {
    Reject(builder, "a token or a tuple stands for a tensor");
    return;
  }
  const bool is_complex = type.dtype == DType::kC64;
  if (x.value->dtype() != ComputedType(type) || (x.imaginary != nullptr) != is_complex ||
      !MayEqual(x.shape(), type.shape)) {
    Reject(builder, "a tensor of ", NumpyName(x.value->dtype()), Describe(x.shape()),
           " is declared as ", NumpyName(type.dtype), Describe(type.shape));
    return;
  }
  x.declared = type.levels != nullptr ? DType::kF32 : type.dtype;
  x.has_four_bits = type.has_four_bits && type.levels == nullptr;
  for (Value* part : {x.value, x.imaginary}) {
    if (part == nullptr || x.spread || part->shape().is_static()) continue;
    if (absl::Status status = builder.function().Refine(part, type.shape); !status.ok())
      builder.Fail(status);
  }
}

// An elementwise result is fully broadcast if any operand is. Otherwise it inherits their pending
// broadcast.
Lowered LikeOperands(Step& step, const Lowered& result) {
  const Lowered* waiting = nullptr;
  for (const Lowered& x : step.operands()) {
    if (x.value == nullptr || x.rank() != step.result_type().shape.rank()) continue;
    if (x.spread) {
      waiting = &x;
    } else if (result.value->rank() == x.rank() && MayEqual(result.value->shape(), x.shape())) {
      // The operands have equal sizes, but inference cannot know that when their symbols differ.
      return result.WithParts([&](Value* part) {
        if (!part->shape().is_static()) step.function().Refine(part, x.shape()).IgnoreError();
        return BroadcastLike(step, part, x.value);
      });
    } else {
      return Spread(result, WholeSizes(step, x));
    }
  }
  return waiting != nullptr ? Spread(result, *waiting->spread) : result;
}

Outcome PartByPart(Step& step, const Handler& handler) {
  const Outcome complex = step.operands();
  Outcome parts[2];
  for (const int part : {0, 1}) {
    Outcome operands = complex;
    for (Lowered& x : operands) {
      if (Value* imaginary = std::exchange(x.imaginary, nullptr); imaginary != nullptr && part == 1)
        x.value = imaginary;
    }
    step.SetOperands(operands);
    parts[part] = handler.lower(step);
  }
  if (step.ok() && parts[0].size() == 1 && parts[1].size() == 1)
    parts[0][0].imaginary = parts[1][0].value;
  return parts[0];
}

// Kernels can only store and convert these.
void RequireComputableTypes(Step& step) {
  const DeclaredType& result = step.result_type();
  const auto has = [&](auto test) { return std::ranges::any_of(step.operands(), test); };
  if (result.dtype == DType::kF64 ||
      has([](const Lowered& x) { return x.declared == DType::kF64; })) {
    Refuse(step, "it computes in float64: export without jax_enable_x64");
  }
  if ((result.has_four_bits && result.levels == nullptr) ||
      has([](const Lowered& x) { return x.has_four_bits; })) {
    Refuse(step, "it computes in int4: convert the operands first");
  }
}

Outcome Lower(Step& step, const Handler& handler) {
  if (handler.operand_count != kAnyCount && step.operand_count() != handler.operand_count) {
    return Reject(step, "it has ", Counted(step.operand_count(), "operand"), ", but takes ",
                  handler.operand_count);
  }
  if (step.operation().regions.size() < handler.region_count)
    return Reject(step, "it lacks a region");
  if (handler.treats == Treats::kPassesOn) return handler.lower(step);
  if (handler.treats != Treats::kMoves) RequireComputableTypes(step);
  if (!step.ok()) return {};
  const bool moves_complex =
      handler.treats == Treats::kMoves && step.result_type().dtype == DType::kC64;
  Outcome results = moves_complex ? PartByPart(step, handler) : handler.lower(step);
  if (!step.ok() || results.size() != 1 || results[0].value == nullptr ||
      handler.treats == Treats::kMoves)
    return results;
  // On quantized types an operation works on the real numbers, and rounds its result.
  if (step.result_type().levels != nullptr)
    results[0].value = RoundedToLevels(step(results[0].value), step.result_type());
  return handler.treats == Treats::kEachElement ? LikeOperands(step, results[0]) : results;
}

}  // namespace

absl::Status Lowering::Spend(int64_t steps) {
  steps_ += steps;
  if (steps_ <= limits::kNodes) return absl::OkStatus();
  return Unsupported("with its calls inlined, its module is past the limit of ", limits::kNodes,
                     " nodes");
}

absl::StatusOr<Outcome> Lowering::Run(const Region& region, const Site& site,
                                      const Captures& captures, const Outcome& arguments) {
  FL_REQUIRE(arguments.size() == region.argument_types.size(), "it passes ",
             Counted(std::ssize(arguments), "value"), " to a function that takes ",
             region.argument_types.size());
  if (depth_ == limits::kCallDepth)
    return Unsupported("calls, branches and loops are nested past the limit of ",
                       limits::kCallDepth);
  FL_RETURN_IF_ERROR(Spend(1 + std::ssize(arguments) / 8 + std::ssize(captures)));
  Frame frame{region, captures, site, arguments};
  Builder checker(*site.function);
  for (size_t i = 0; i < arguments.size(); ++i)
    Declare(checker, frame.own[i], module_.tables().TypeAt(region.argument_types[i]));
  FL_RETURN_IF_ERROR(checker.status());
  ++depth_;
  absl::StatusOr<Outcome> results = RunOperations(frame);
  --depth_;
  return results;
}

absl::StatusOr<Outcome> Lowering::RunOperations(Frame& frame) {
  const std::vector<bool>& is_needed = NeededOperations(frame.region);
  for (const Operation& operation : frame.region.operations) {
    FL_RETURN_IF_ERROR(
        Spend(1 + std::ssize(operation.operands) / 8 + std::ssize(operation.result_types) / 8));
    if (module_.NameOf(operation).name == "return_v1") {
      Outcome results;
      for (const int value : operation.operands) results.push_back(frame.At(value));
      return results;
    }
    if (!is_needed[&operation - frame.region.operations.data()]) {
      frame.own.resize(frame.own.size() + operation.result_types.size());
      continue;
    }
    FL_ASSIGN_OR_RETURN(const Outcome results, RunOperation(operation, frame));
    frame.own.insert(frame.own.end(), results.begin(), results.end());
  }
  return Damaged("a function of its module returns nothing");
}

absl::StatusOr<Outcome> Lowering::RunOperation(const Operation& operation, const Frame& frame) {
  const OperationName& stored = module_.NameOf(operation);
  const bool is_own = stored.dialect == "vhlo";
  const std::string name = is_own ? Printable(WithoutVersion(stored.name))
                                  : Cat(Printable(stored.dialect), '.', Printable(stored.name));
  const std::string_view layer = module_.LayerOf(operation);
  const auto origin =
      std::make_shared<Origin>(Origin{LayerUnder(frame.site.prefix, layer.empty() ? name : layer),
                                      name, frame.site.caller, call_.origin->composite});
  Step step(*this, frame, operation, origin);
  const Handler* handler = FindHandler(name);
  if (handler == nullptr) {
    Refuse(step, "no builtins do that");
  } else if (is_own && !AttributesOfVersion(stored.name)) {
    Refuse(step, "flatlite does not know the version ", Quoted(stored.name), ", from ",
           Quoted(module_.tables().producer()));
  }
  for (const int type : operation.result_types) {
    if (module_.tables().TypeAt(type).kind == DeclaredType::kUnknown)
      Refuse(step, "it gives ", module_.tables().TypeAt(type).problem);
  }
  const int values_before = step.function().value_id_limit();
  Outcome results = step.ok() ? Lower(step, *handler) : Outcome{};
  if (step.ok() && results.size() != operation.result_types.size())
    Reject(step, "it cannot have ", Counted(std::ssize(operation.result_types), "result"));
  for (size_t i = 0; step.ok() && i < results.size(); ++i)
    Declare(step, results[i], module_.tables().TypeAt(operation.result_types[i]));
  // One operation may expand into thousands of nodes.
  if (step.ok() && handler->treats != Treats::kPassesOn)
    FL_RETURN_IF_ERROR(Spend((step.function().value_id_limit() - values_before) / 8));
  if (step.ok()) return results;
  if (step.status() != located_error_)
    located_error_ =
        InContext(step.status(), Cat("StableHLO's ", name, " at ", Quoted(origin->layer)));
  return located_error_;
}

// JAX leaves in what nothing reads, such as the random keys of a recurrent layer's zeros. Only a
// function that is called back can have an effect beside its results.
const std::vector<bool>& Lowering::NeededOperations(const Region& region) {
  const auto [entry, is_new] = needed_.try_emplace(&region, region.operations.size(), true);
  if (!is_new || call_.call_back) return entry->second;
  std::set<int> read;
  for (size_t i = region.operations.size(); i-- > 0;) {
    const Operation& operation = region.operations[i];
    const auto first = read.lower_bound(operation.first_result);
    entry->second[i] = operation.result_types.empty() ||
                       (first != read.end() &&
                        *first - operation.first_result < std::ssize(operation.result_types));
    if (!entry->second[i]) continue;
    read.insert(operation.operands.begin(), operation.operands.end());
    for (const Region& inner : operation.regions)
      read.insert(inner.captures.begin(), inner.captures.end());
  }
  return entry->second;
}

const std::vector<const Operation*>& Lowering::UsersOf(const Region& region, int value) {
  const auto [entry, is_new] = users_.try_emplace(&region);
  for (size_t i = 0; is_new && i < region.operations.size(); ++i) {
    const Operation& user = region.operations[i];
    for (const int operand : user.operands) entry->second[operand].push_back(&user);
    for (const Region& inner : user.regions) {
      for (const int captured : inner.captures) entry->second[captured].push_back(&user);
    }
  }
  return entry->second[value];
}

}  // namespace flatlite::stablehlo
