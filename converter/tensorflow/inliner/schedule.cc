#include "converter/tensorflow/inliner/schedule.h"

#include <algorithm>
#include <map>
#include <utility>

#include "support/status.h"

namespace flatlite {
namespace {

class Scheduler {
 public:
  Scheduler(const Body& body, const Boundary& boundary)
      : body_(body), boundary_(boundary), positions_(body.nodes.size(), kUnreached) {
    for (int i = 0; i < std::ssize(boundary.feeds); ++i) {
      fed_.emplace(std::pair(boundary.feeds[i].node, boundary.feeds[i].output), i);
    }
  }

  absl::StatusOr<Body> Run() {
    FL_ASSIGN_OR_RETURN(const std::vector<int> reached, Reach());
    for (const int node : reached) FL_RETURN_IF_ERROR(Order(node));

    Body result{.name = body_.name,
                .composite = body_.composite,
                .parameter_count = static_cast<int>(boundary_.feeds.size())};
    result.nodes.reserve(boundary_.feeds.size() + order_.size());
    for (const SourceEdge& feed : boundary_.feeds) {
      const BodyNode& fed = body_.nodes[feed.node];
      result.nodes.push_back({.name = fed.name, .op = "_Argument", .attributes = fed.attributes});
    }
    for (const int index : order_) {
      BodyNode& node = result.nodes.emplace_back(body_.nodes[index]);
      for (SourceEdge& input : node.inputs) input = Renumbered(input);
      node.controls = Renumbered(node.controls);
    }
    for (const SourceEdge& edge : boundary_.results) result.results.push_back(Renumbered(edge));
    result.control_results = Renumbered(boundary_.control_results);
    return result;
  }

 private:
  // What `positions_` holds for a node until it has a place.
  enum : int8_t { kUnreached = -3, kReached = -2, kWaiting = -1 };
  static constexpr int kNothing = -1;

  int Producer(const SourceEdge& edge) const {
    return fed_.contains({edge.node, edge.output}) ? kNothing : edge.node;
  }
  int Awaited(int node) const {
    return body_.nodes[node].output_count == 1 ? Producer({node, 0}) : node;
  }
  static size_t DependencyCount(const BodyNode& node) {
    return node.inputs.size() + node.controls.size();
  }
  int Dependency(const BodyNode& node, size_t i) const {
    return i < node.inputs.size() ? Producer(node.inputs[i])
                                  : Awaited(node.controls[i - node.inputs.size()]);
  }

  absl::StatusOr<std::vector<int>> Reach() {
    std::vector<int> reached;
    const auto reach = [&](int node) {
      if (node == kNothing || positions_[node] != kUnreached) return;
      positions_[node] = kReached;
      reached.push_back(node);
    };
    for (const SourceEdge& edge : boundary_.results) reach(Producer(edge));
    for (const int node : boundary_.control_results) reach(Awaited(node));
    for (size_t next = 0; next < reached.size();) {
      const BodyNode& node = body_.nodes[reached[next++]];
      if (!node.problem.ok()) return InContext(node.problem, ToString(node));
      for (size_t i = 0; i < DependencyCount(node); ++i) reach(Dependency(node, i));
    }
    std::sort(reached.begin(), reached.end());
    return reached;
  }

  absl::Status Order(int root) {
    if (positions_[root] != kReached) return absl::OkStatus();
    positions_[root] = kWaiting;
    path_.emplace_back(root, 0);
    while (!path_.empty()) {
      const int index = path_.back().first;
      const BodyNode& node = body_.nodes[index];
      if (path_.back().second == DependencyCount(node)) {
        positions_[index] = static_cast<int>(boundary_.feeds.size() + order_.size());
        order_.push_back(index);
        path_.pop_back();
        continue;
      }
      const size_t i = path_.back().second++;
      const int needed = Dependency(node, i);
      if (needed == kNothing || positions_[needed] >= 0) continue;
      const bool is_merged =
          i < node.inputs.size() && (node.op == "Merge" || node.op == "RefMerge");
      if (is_merged && IsNextIteration(body_.nodes[needed])) continue;
      FL_REQUIRE(positions_[needed] != kWaiting,
                 "the graph has a cycle: ", ToString(body_.nodes[needed]), " needs its own result");
      positions_[needed] = kWaiting;
      path_.emplace_back(needed, 0);
    }
    return absl::OkStatus();
  }

  SourceEdge Renumbered(const SourceEdge& edge) const {
    const auto fed = fed_.find({edge.node, edge.output});
    return fed != fed_.end() ? SourceEdge{fed->second, 0}
                             : SourceEdge{positions_[edge.node], edge.output};
  }
  std::vector<int> Renumbered(const std::vector<int>& controls) const {
    std::vector<int> result;
    for (const int node : controls) {
      if (Awaited(node) != kNothing) result.push_back(positions_[node]);
    }
    return result;
  }

  const Body& body_;
  const Boundary& boundary_;
  std::map<std::pair<int, int>, int> fed_;
  std::vector<int> positions_;
  std::vector<int> order_;
  std::vector<std::pair<int, size_t>> path_;  // Waiting nodes, each with its next dependency.
};

}  // namespace

Boundary BoundaryOf(const Body& body) {
  Boundary boundary{.results = body.results, .control_results = body.control_results};
  for (int i = 0; i < body.parameter_count; ++i) boundary.feeds.push_back({i, 0});
  return boundary;
}

absl::StatusOr<Body> Schedule(const Body& body, const Boundary& boundary) {
  return Scheduler(body, boundary).Run();
}

bool IsNextIteration(const BodyNode& node) {
  return node.op == "NextIteration" || node.op == "RefNextIteration";
}

std::string ToString(const BodyNode& node) {
  return Cat(Quoted(node.name), " (", Printable(node.op), ")");
}

}  // namespace flatlite
