#include "passes/loops/loops.h"

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "graph/compose/substitute.h"
#include "graph/ops/control.h"
#include "passes/common_subexpressions.h"
#include "passes/loops/hoisting.h"
#include "passes/loops/lean_state.h"
#include "passes/loops/loop.h"
#include "passes/loops/rows.h"
#include "passes/passes.h"
#include "support/limits.h"
#include "support/status.h"

namespace flatlite {
namespace {

// Each node costs a file some hundred bytes, and its loader some time.
constexpr int64_t kModestUnrolledNodes = 20'000;
// The interpreter's records for this many nodes take about as much memory as those for a loop.
constexpr int64_t kTinyUnrolledNodes = 32;

absl::Status TidyRows(Function& function) {
  MergeCommonSubexpressions(function);
  return Rewrite(function, RowRules(), FoldConstants).status();
}

// One sweep over every function, the innermost first.
class ControlFlowSweep {
 public:
  ControlFlowSweep(Model& model, Unrolling unrolling) : model_(model), unrolling_(unrolling) {
    for (const Signature& signature : model.signatures()) ++user_counts_[signature.function];
    for (const Function* function : model.CalleesFirst()) {
      for (const Node& node : function->nodes()) {
        ++node_count_;
        for (const std::string& callee : node.op().callees()) ++user_counts_[callee];
        has_control_flow_ |= node.As<ops::If>() || node.As<ops::While>();
      }
    }
  }

  bool has_control_flow() const { return has_control_flow_; }
  // Whether a branch or a body was copied into its caller, where more may now be known of it.
  bool has_inlined() const { return has_inlined_; }

  absl::Status Run() {
    for (Function* function : model_.CalleesFirst()) {
      for (Node* next = function->first_node(); next != nullptr;) {
        Node& node = *std::exchange(next, next->next());
        if (!node.As<ops::If>() && !node.As<ops::While>()) continue;
        const OriginPtr origin = node.origin();
        const absl::Status status =
            node.As<ops::If>() ? FoldBranch(*function, node) : OptimizeLoop(*function, node);
        FL_RETURN_IF_ERROR(InContext(status, Cat("at ", *origin)));
      }
      FL_RETURN_IF_ERROR(UnpackGatheredRows(*function));
      FL_RETURN_IF_ERROR(TidyRows(*function));
    }
    return absl::OkStatus();
  }

 private:
  absl::Status CountNewNodes(int64_t count) {
    has_inlined_ = true;
    node_count_ += count;
    if (node_count_ <= limits::kNodes) return absl::OkStatus();
    return Unsupported("unrolled, the model would be past the limit of ", limits::kNodes,
                       " nodes. Leave out --unroll");
  }

  absl::Status FoldBranch(Function& function, Node& node) {
    const Tensor* condition = node.input(0)->constant();
    if (condition == nullptr) return absl::OkStatus();
    const Function& taken = *model_.FindFunction(node.op().callees()[condition->IntAt(0) ? 0 : 1]);
    FL_RETURN_IF_ERROR(CountNewNodes(std::ssize(taken.nodes())));
    Builder builder(function, FoldConstants);
    builder.InsertBefore(&node);
    const Values results = builder.Inline(taken, {node.inputs().begin() + 1, node.inputs().end()});
    FL_RETURN_IF_ERROR(builder.status());
    for (size_t i = 0; i < results.size(); ++i) {
      FL_RETURN_IF_ERROR(Substitute(function, node.outputs()[i], results[i]));
    }
    function.Erase(node);
    return absl::OkStatus();
  }

  absl::Status UnshareFunctions(Function& function, Node& node) {
    ops::While op = *node.As<ops::While>();
    for (std::string* name : {&op.condition.name, &op.body.name}) {
      if (user_counts_[*name] == 1) continue;
      FL_ASSIGN_OR_RETURN(const Function* copy, CopyFunction(*model_.FindFunction(*name)));
      node_count_ += std::ssize(copy->nodes());
      *name = copy->name();
    }
    function.SetOp(node, op);
    return node_count_ <= limits::kNodes ? absl::OkStatus() : CountNewNodes(0);
  }

  absl::Status OptimizeLoop(Function& function, Node& node) {
    FL_RETURN_IF_ERROR(UnshareFunctions(function, node));
    Loop loop(function, node);
    ForwardInvariants(loop);
    MergeEqualState(loop);
    FL_RETURN_IF_ERROR(TidyRows(loop.condition()));
    FL_RETURN_IF_ERROR(TidyRows(loop.body()));
    loop.RemoveUnusedState();
    const std::optional<int64_t> trips = loop.TripCount();
    if (trips && *trips <= 1) return Unroll(loop, *trips);

    if (trips) {
      DropBoundsOfCounters(loop, *trips);
      KeepOnlyLastRows(loop, *trips);
      FL_RETURN_IF_ERROR(DeriveRecordedState(loop));
    }
    HoistInvariants(loop, trips.has_value());
    if (unrolling_ != Unrolling::kTiny) HoistProjections(loop, trips);
    FL_RETURN_IF_ERROR(loop.outside().status());
    loop.RemoveUnusedState();
    return trips && IsUnrolled(UnrolledSize(loop, *trips)) ? Unroll(loop, *trips) : loop.Commit();
  }

  bool IsUnrolled(int64_t size) const {
    if (unrolling_ == Unrolling::kNone || unrolling_ == Unrolling::kAll) {
      return unrolling_ == Unrolling::kAll;
    }
    const int64_t most = unrolling_ == Unrolling::kTiny ? kTinyUnrolledNodes : kModestUnrolledNodes;
    return size <= std::min(most, limits::kNodes - node_count_);
  }
  static int64_t UnrolledSize(const Loop& loop, int64_t trips) {
    return trips * std::max<int64_t>(std::ssize(loop.body().nodes()), loop.size());
  }

  absl::Status Unroll(Loop& loop, int64_t trips) {
    FL_RETURN_IF_ERROR(CountNewNodes(UnrolledSize(loop, trips)));
    Values state = loop.initial();
    for (int64_t trip = 0; trip < trips && loop.outside().ok(); ++trip) {
      state = loop.outside().Inline(loop.body(), state);
    }
    return loop.ReplaceWith(state);
  }

  Model& model_;
  Unrolling unrolling_;
  std::map<std::string, int> user_counts_;
  int64_t node_count_ = 0;
  bool has_control_flow_ = false;
  bool has_inlined_ = false;
};

void WarnOfRemainingLoops(const Model& model, Monitor& monitor) {
  for (const Function* function : model.CalleesFirst()) {
    for (const Node& node : function->nodes()) {
      if (!node.As<ops::While>()) continue;
      return monitor.Warn(Cat("the loop ", Quoted(node.origin()->layer),
                              " is not unrolled, because its length is not known while converting. "
                              "If it follows an input's shape, pin that with --input-shape"));
    }
  }
}

}  // namespace

absl::Status OptimizeControlFlow(Model& model, Unrolling unrolling, Monitor& monitor) {
  // Unrolling an outer loop may tell the length of an inner one, or decide a branch.
  constexpr int kMostSweeps = 8;
  for (int count = 0; count < kMostSweeps; ++count) {
    ControlFlowSweep sweep(model, unrolling);
    if (!sweep.has_control_flow()) return absl::OkStatus();
    FL_RETURN_IF_ERROR(sweep.Run());
    FL_RETURN_IF_ERROR(Simplify(model));
    if (!sweep.has_inlined()) break;
  }
  if (unrolling == Unrolling::kAll) WarnOfRemainingLoops(model, monitor);
  return absl::OkStatus();
}

}  // namespace flatlite
