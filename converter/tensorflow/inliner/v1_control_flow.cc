#include "converter/tensorflow/inliner/v1_control_flow.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <optional>
#include <utility>

#include "converter/tensorflow/inliner/schedule.h"
#include "converter/tensorflow/inliner/v1_contexts.h"
#include "support/status.h"

namespace flatlite {
namespace {

constexpr int kTopConstruct = FlowContext::kTop;

// The nodes of one construct, or of the top. A conditional's branches share one draft, as do a
// loop's condition and body; scheduling from different results takes them apart.
struct Draft {
  Body body;
  std::vector<SourceEdge> parameters;  // Placeholders: a loop's variables, then what it captures.
  std::map<std::pair<int, int>, SourceEdge> captures;  // By the original edge.
  std::vector<Boundary> regions;                       // By branch; or condition, then body.
  std::optional<int> node;                             // In the parent's draft.
  int merge_count = 0;
};

// Where an original node's first output went.
struct DraftPlace {
  int construct = kTopConstruct;
  SourceEdge edge;
};

// The original had no cycle, so one now means that a conditional needs its own result.
absl::StatusOr<Body> ScheduleDraft(const Body& draft, const Boundary& boundary) {
  absl::StatusOr<Body> scheduled = Schedule(draft, boundary);
  if (scheduled.ok()) return scheduled;
  return Unsupported(
      "TensorFlow 1 control flow that goes back into a branch, as a gradient does, "
      "cannot be rebuilt (",
      MessageOf(scheduled.status()), ")");
}

class Structurer {
 public:
  Structurer(const Body& body, FlowContexts contexts)
      : body_(body),
        contexts_(std::move(contexts)),
        drafts_(contexts_.constructs.size() + 1),
        places_(body.nodes.size()),
        passed_on_(body.nodes.size()) {}

  absl::StatusOr<Body> Run() {
    for (int i = 0; i < std::ssize(body_.nodes); ++i) Allocate(i);
    for (int i = 0; i < std::ssize(body_.nodes); ++i) ConnectOperand(i);
    for (int i = 0; i < std::ssize(body_.nodes); ++i) Connect(i);

    Boundary boundary = BoundaryOf(body_);
    for (SourceEdge& edge : boundary.results) {
      RequireTop(edge.node, contexts_.Of(edge));
      edge = Reach(edge, kTopConstruct);
    }
    boundary.control_results.clear();
    for (const int node : body_.control_results) {
      RequireTop(node, contexts_.OfControl(node));
      boundary.control_results.push_back(places_[PassedOn({node, 0}).node].edge.node);
    }
    FL_RETURN_IF_ERROR(status_);

    std::vector<int> innermost_first(contexts_.constructs.size());
    std::iota(innermost_first.begin(), innermost_first.end(), 0);
    std::stable_sort(innermost_first.begin(), innermost_first.end(), [&](int a, int b) {
      return contexts_.constructs[a].depth > contexts_.constructs[b].depth;
    });
    for (const int construct : innermost_first) FL_RETURN_IF_ERROR(Finish(construct));
    Body& top = DraftOf(kTopConstruct).body;
    top.name = body_.name;
    top.composite = body_.composite;
    return ScheduleDraft(top, boundary);
  }

 private:
  Draft& DraftOf(int construct) { return drafts_[construct + 1]; }
  int ParentOf(int construct) const { return contexts_.constructs[construct].parent.construct; }
  bool IsLoop(int construct) const { return contexts_.constructs[construct].op == "While"; }
  void Refuse(int node, std::string_view reason) {
    if (status_.ok()) status_ = IrregularFlow(body_.nodes[node], reason);
  }
  void RequireTop(int node, const FlowContext& context) {
    if (context.construct != kTopConstruct) Refuse(node, "is needed outside its branch or loop");
  }

  // A Switch or an Enter only carries a value inside, which capturing now does.
  SourceEdge PassedOn(const SourceEdge& edge) const { return passed_on_[edge.node].value_or(edge); }

  SourceEdge AddTo(int construct, std::string name, std::string op) {
    std::vector<BodyNode>& nodes = DraftOf(construct).body.nodes;
    nodes.push_back({.name = std::move(name), .op = std::move(op), .attributes = no_attributes_});
    return {static_cast<int>(nodes.size()) - 1, 0};
  }

  // Makes the If, Case or While node when it is first needed. The reference is short-lived.
  BodyNode& NodeOf(int construct) {
    Draft& draft = DraftOf(construct);
    if (!draft.node) {
      const FlowConstruct& found = contexts_.constructs[construct];
      const std::string& name = body_.nodes[found.first_node].name;
      draft.node = AddTo(ParentOf(construct), name.substr(0, name.rfind('/')), found.op).node;
      draft.regions.resize(IsLoop(construct) ? 2 : found.branch_count);
    }
    return DraftOf(ParentOf(construct)).body.nodes[*draft.node];
  }

  void Allocate(int index) {
    const BodyNode& node = body_.nodes[index];
    const FlowNode& flow = contexts_.nodes[index];
    const int home = flow.context.construct;
    switch (flow.role) {
      case FlowRole::kSwitch:
      case FlowRole::kLoopSwitch:
      case FlowRole::kEnter: passed_on_[index] = PassedOn(node.inputs[0]); break;
      case FlowRole::kMerge: {
        NodeOf(flow.construct);
        Draft& draft = DraftOf(flow.construct);
        places_[index] = {home, {*draft.node, draft.merge_count++}};
        break;
      }
      case FlowRole::kLoopMerge:
        variable_numbers_[index] = DraftOf(home).merge_count++;
        places_[index] = {home, AddTo(home, node.name, "_Argument")};
        DraftOf(home).parameters.push_back(places_[index].edge);
        break;
      case FlowRole::kExit: {
        const SourceEdge& from = node.inputs[0];
        const auto variable = variable_numbers_.find(PassedOn(from).node);
        if (contexts_.nodes[from.node].role != FlowRole::kLoopSwitch || from.output != 0 ||
            variable == variable_numbers_.end() ||
            places_[variable->first].construct != flow.construct) {
          return Refuse(index, "does not give the last value of a loop variable");
        }
        NodeOf(flow.construct);
        places_[index] = {home, {*DraftOf(flow.construct).node, variable->second}};
        break;
      }
      default: {
        const bool is_ordinary = flow.role == FlowRole::kOrdinary;
        places_[index] = {home, AddTo(home, node.name, is_ordinary ? node.op : "Identity")};
        BodyNode& copy = DraftOf(home).body.nodes.back();
        copy.output_count = node.output_count;
        copy.attributes = node.attributes;
        copy.callees = node.callees;
        copy.computations = node.computations;
      }
    }
  }

  // The original edge as seen from inside a construct, which captures it if it must.
  SourceEdge Reach(SourceEdge edge, int construct) {
    edge = PassedOn(edge);
    const DraftPlace& place = places_[edge.node];
    const FlowRole role = contexts_.nodes[edge.node].role;
    if (role != FlowRole::kOrdinary && edge.output != 0) {
      Refuse(edge.node, "is asked which of its inputs arrived");
    }
    if (place.construct == construct) return {place.edge.node, place.edge.output + edge.output};
    if (construct == kTopConstruct) {
      Refuse(edge.node, "is needed outside its branch or loop");
      return {};
    }
    Draft& draft = DraftOf(construct);
    const auto capture = draft.captures.try_emplace({edge.node, edge.output});
    if (capture.second) {
      const SourceEdge outside = Reach(edge, ParentOf(construct));
      capture.first->second = AddTo(construct, body_.nodes[edge.node].name, "_Argument");
      draft.parameters.push_back(capture.first->second);
      captured_[construct].push_back(outside);
    }
    return capture.first->second;
  }

  // The node to wait for, if it is in `construct`. Otherwise the construct as a whole waits.
  std::optional<int> Await(int control, int construct) {
    const DraftPlace& place = places_[PassedOn({control, 0}).node];
    if (place.construct == construct) return place.edge.node;
    while (construct != kTopConstruct && ParentOf(construct) != place.construct) {
      construct = ParentOf(construct);
    }
    if (construct == kTopConstruct) {
      Refuse(control, "is awaited outside its branch or loop");
    } else {
      NodeOf(construct).controls.push_back(place.edge.node);
    }
    return std::nullopt;
  }

  void ConnectOperand(int index) {
    const FlowNode& flow = contexts_.nodes[index];
    const BodyNode& node = body_.nodes[index];
    if (flow.role == FlowRole::kLoopMerge) {
      const size_t next = IsNextIteration(body_.nodes[node.inputs[0].node]) ? 0 : 1;
      const SourceEdge first = Reach(node.inputs[1 - next], ParentOf(flow.construct));
      NodeOf(flow.construct).inputs.push_back(first);
      const SourceEdge following = Reach(node.inputs[next], flow.construct);
      DraftOf(flow.construct).regions[1].results.push_back(following);
    } else if (flow.role == FlowRole::kSwitch &&
               contexts_.constructs[flow.construct].first_node == index) {
      const SourceEdge predicate = Reach(node.inputs[1], ParentOf(flow.construct));
      NodeOf(flow.construct).inputs.push_back(predicate);
    } else if (flow.role == FlowRole::kLoopCondition) {
      NodeOf(flow.construct);
      DraftOf(flow.construct).regions[0].results.push_back(places_[index].edge);
    }
  }

  void Connect(int index) {
    if (!status_.ok()) return;
    const BodyNode& node = body_.nodes[index];
    const FlowNode& flow = contexts_.nodes[index];
    if (flow.role == FlowRole::kMerge) {
      for (const SourceEdge& input : node.inputs) {
        const SourceEdge result = Reach(input, flow.construct);
        DraftOf(flow.construct).regions[contexts_.Of(input).branch].results.push_back(result);
      }
    }
    const bool is_copied = flow.role == FlowRole::kOrdinary ||
                           flow.role == FlowRole::kLoopCondition ||
                           flow.role == FlowRole::kNextIteration;
    if (!is_copied) {
      for (const int control : node.controls) {
        const std::optional<int> inside = Await(control, flow.construct);
        if (!inside) continue;
        NodeOf(flow.construct);
        const FlowContext awaited = contexts_.OfControl(control);
        if (!IsLoop(flow.construct) && awaited.construct != flow.construct) {
          return Refuse(control, "is awaited outside its branch or loop");
        }
        const int region = IsLoop(flow.construct) ? 0 : awaited.branch;
        DraftOf(flow.construct).regions[region].control_results.push_back(*inside);
      }
      return;
    }
    const DraftPlace& place = places_[index];
    std::vector<SourceEdge> inputs;
    std::vector<int> controls;
    for (const SourceEdge& input : node.inputs) inputs.push_back(Reach(input, place.construct));
    for (const int control : node.controls) {
      if (const auto inside = Await(control, place.construct)) controls.push_back(*inside);
    }
    BodyNode& copy = DraftOf(place.construct).body.nodes[place.edge.node];
    copy.inputs = std::move(inputs);
    copy.controls = std::move(controls);
  }

  absl::Status Finish(int construct) {
    Draft& draft = DraftOf(construct);
    if (!draft.node) return absl::OkStatus();
    BodyNode& node = NodeOf(construct);
    const std::vector<SourceEdge>& captured = captured_[construct];
    node.inputs.insert(node.inputs.end(), captured.begin(), captured.end());
    node.output_count = draft.merge_count;
    if (IsLoop(construct)) {
      if (draft.regions[0].results.size() != 1) {
        return IrregularFlow(node, "does not have exactly one LoopCond");
      }
      std::vector<SourceEdge>& next = draft.regions[1].results;
      next.insert(next.end(), draft.parameters.begin() + draft.merge_count, draft.parameters.end());
      node.output_count = static_cast<int>(next.size());
    }
    // A Switch's first output is for a false predicate.
    if (node.op == "If") std::swap(draft.regions[0], draft.regions[1]);
    draft.body.name = node.name;
    for (Boundary& boundary : draft.regions) {
      boundary.feeds = draft.parameters;
      FL_ASSIGN_OR_RETURN(Body region, ScheduleDraft(draft.body, boundary));
      node.regions.push_back(std::make_shared<const Body>(std::move(region)));
    }
    return absl::OkStatus();
  }

  const Body& body_;
  FlowContexts contexts_;
  std::vector<Draft> drafts_;
  std::vector<DraftPlace> places_;
  std::vector<std::optional<SourceEdge>> passed_on_;
  std::map<int, int> variable_numbers_;              // By a loop's Merge.
  std::map<int, std::vector<SourceEdge>> captured_;  // By construct, as its parent sees them.
  std::shared_ptr<const SourceAttributes> no_attributes_ = ShareAttributes();
  absl::Status status_;
};

}  // namespace

absl::StatusOr<Body> StructureControlFlow(Body body) {
  if (!HasDataflowControl(body)) return body;
  FL_ASSIGN_OR_RETURN(FlowContexts contexts, FindContexts(body));
  return Structurer(body, std::move(contexts)).Run();
}

}  // namespace flatlite
