#include "converter/tensorflow/inliner/liveness.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "converter/tensorflow/inliner/emitter.h"

namespace flatlite {
namespace {

// The position of each element once those that are false are gone, or -1.
std::vector<int> PositionsOfLive(const std::vector<bool>& live) {
  std::vector<int> positions;
  int count = 0;
  for (const bool is_live : live) positions.push_back(is_live ? count++ : -1);
  return positions;
}

template <class T>
void KeepLive(std::vector<T>& items, const std::vector<int>& positions, size_t first = 0) {
  size_t count = first;
  for (size_t i = first; i < items.size(); ++i) {
    if (positions[i - first] < 0) continue;
    if (count != i) items[count] = std::move(items[i]);
    ++count;
  }
  items.resize(count);
}

class Liveness {
 public:
  explicit Liveness(SourceGraph& graph) : graph_(graph), functions_(graph.functions.size()) {
    for (int f = 0; f < std::ssize(functions_); ++f) {
      const std::vector<SourceNode>& nodes = graph.functions[f].nodes;
      functions_[f].nodes.resize(nodes.size());
      for (int n = 0; n < std::ssize(nodes); ++n) {
        if (nodes[n].has_effects) pending_.push_back({f, {n, kNoOutput}});
        if (nodes[n].functions.empty()) continue;
        for (const int callee : nodes[n].functions)
          functions_[callee].first = nodes[n].functions[0];
        FunctionMarks& marks = MarksOf(nodes[n]);
        marks.arguments.resize(graph.functions[nodes[n].functions[0]].parameter_count);
        marks.outputs.resize(nodes[n].output_count);
      }
    }
  }

  void Run() {
    for (const SourceSignature& signature : graph_.signatures) NeedWhole(signature.function);
    while (!pending_.empty()) {
      const Need need = pending_.back();
      pending_.pop_back();
      Mark(need);
    }
    Compact();
  }

 private:
  static constexpr int kNoOutput = -1;

  struct Need {
    int function = 0;
    SourceEdge edge;
  };
  struct FunctionMarks {
    bool is_live = false;
    int first = -1;  // Of the functions that it is run with. -1 for a signature's.
    std::vector<bool> nodes;
    // Of the nodes whose first function this is, which keep the same arguments and outputs.
    std::vector<Need> live_callers;
    std::vector<bool> arguments;
    std::vector<bool> outputs;
  };

  const SourceNode& NodeAt(const Need& need) const {
    return graph_.functions[need.function].nodes[need.edge.node];
  }
  FunctionMarks& MarksOf(const SourceNode& node) { return functions_[node.functions[0]]; }
  static int FirstArgument(const SourceNode& node) { return node.op == "While" ? 0 : 1; }
  void NeedResult(int function, int index) {
    pending_.push_back({function, graph_.functions[function].results[index]});
  }

  // For a function that keeps all its parameters and results.
  void NeedWhole(int function) {
    functions_[function].is_live = true;
    for (const SourceEdge& result : graph_.functions[function].results)
      pending_.push_back({function, result});
  }

  void Mark(const Need& need) {
    const SourceNode& node = NodeAt(need);
    if (!node.functions.empty() && need.edge.output != kNoOutput) MarkOutput(need);
    FunctionMarks& marks = functions_[need.function];
    if (marks.nodes[need.edge.node]) return;
    marks.nodes[need.edge.node] = true;
    if (node.functions.empty()) {
      for (const SourceEdge& input : node.inputs) pending_.push_back({need.function, input});
      for (const int computation : node.computations) NeedWhole(computation);
      if (node.op == "_Argument" && marks.first >= 0)
        MarkArgument(functions_[marks.first], IndexOf(node));
      return;
    }
    for (const int callee : node.functions) functions_[callee].is_live = true;
    FunctionMarks& shared = MarksOf(node);
    shared.live_callers.push_back(need);
    for (int index = 0; index < std::ssize(shared.arguments); ++index) {
      if (shared.arguments[index]) NeedArgument(need, index);
    }
    if (node.op == "While") {
      NeedResult(node.functions[0], 0);
    } else {
      pending_.push_back({need.function, node.inputs[0]});
    }
  }

  void MarkArgument(FunctionMarks& shared, int index) {
    if (shared.arguments[index]) return;
    shared.arguments[index] = true;
    for (const Need& caller : shared.live_callers) NeedArgument(caller, index);
  }

  void NeedArgument(const Need& caller, int index) {
    const SourceNode& node = NodeAt(caller);
    pending_.push_back({caller.function, node.inputs[FirstArgument(node) + index]});
    // A loop's state is its argument and its output at once.
    if (node.op == "While") pending_.push_back({caller.function, {caller.edge.node, index}});
  }

  void MarkOutput(const Need& need) {
    const SourceNode& node = NodeAt(need);
    const int index = need.edge.output;
    if (MarksOf(node).outputs[index]) return;
    MarksOf(node).outputs[index] = true;
    if (node.op == "While") {
      NeedResult(node.functions[1], index);
      MarkArgument(MarksOf(node), index);
    } else {
      for (const int branch : node.functions) NeedResult(branch, index);
    }
  }

  void Compact() {
    std::vector<bool> live;
    std::vector<std::vector<int>> arguments, outputs;  // Of the node that runs the function first.
    for (const FunctionMarks& marks : functions_) {
      live.push_back(marks.is_live);
      arguments.push_back(PositionsOfLive(marks.arguments));
      outputs.push_back(PositionsOfLive(marks.outputs));
    }
    const std::vector<int> function_positions = PositionsOfLive(live);

    for (size_t f = 0; f < functions_.size(); ++f) {
      const std::vector<Need>& callers = functions_[f].live_callers;
      if (!callers.empty()) Strip(callers, arguments[f], outputs[f]);
    }
    for (size_t f = 0; f < functions_.size(); ++f) {
      if (!live[f]) continue;
      SourceFunction& function = graph_.functions[f];
      const std::vector<int> positions = PositionsOfLive(functions_[f].nodes);
      const auto renumber = [&](SourceEdge& edge) {
        const std::vector<int>& callees = function.nodes[edge.node].functions;
        edge = {positions[edge.node],
                callees.empty() ? edge.output : outputs[callees[0]][edge.output]};
      };
      for (size_t n = 0; n < function.nodes.size(); ++n) {
        SourceNode& node = function.nodes[n];
        if (positions[n] < 0) continue;
        for (SourceEdge& input : node.inputs) renumber(input);
      }
      for (SourceEdge& result : function.results) renumber(result);
      KeepLive(function.nodes, positions);
      for (SourceNode& node : function.nodes) {
        for (int& callee : node.functions) callee = function_positions[callee];
        for (int& callee : node.computations) callee = function_positions[callee];
      }
    }
    KeepLive(graph_.functions, function_positions);
    for (SourceSignature& signature : graph_.signatures) {
      signature.function = function_positions[signature.function];
    }
  }

  void Strip(const std::vector<Need>& callers, const std::vector<int>& arguments,
             const std::vector<int>& outputs) {
    const auto live_count = [](const std::vector<int>& positions) {
      return static_cast<int>(std::ssize(positions) -
                              std::count(positions.begin(), positions.end(), -1));
    };
    for (const Need& caller : callers) {
      SourceNode& node = graph_.functions[caller.function].nodes[caller.edge.node];
      KeepLive(node.inputs, arguments, FirstArgument(node));
      node.output_count = live_count(outputs);
      // The attributes describe the old positions, so they are dropped.
      node.attributes = std::make_shared<const SourceAttributes>();
    }
    const SourceNode& node = NodeAt(callers[0]);
    for (const int index : node.functions) {
      SourceFunction& callee = graph_.functions[index];
      callee.parameter_count = live_count(arguments);
      for (SourceNode& inner : callee.nodes) {
        if (inner.op == "_Argument") inner.attributes = IndexAttributes(arguments[IndexOf(inner)]);
      }
      if (node.op != "While" || index != node.functions[0]) KeepLive(callee.results, outputs);
    }
  }

  SourceGraph& graph_;
  std::vector<FunctionMarks> functions_;
  std::vector<Need> pending_;
};

}  // namespace

void RemoveDeadValues(SourceGraph& graph) { Liveness(graph).Run(); }

}  // namespace flatlite
