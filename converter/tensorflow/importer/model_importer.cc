#include "converter/tensorflow/importer/model_importer.h"

#include <algorithm>
#include <utility>

#include "converter/tensorflow/importer/operation.h"
#include "converter/tensorflow/importer/precision/float64.h"
#include "converter/tensorflow/importer/precision/halves.h"
#include "support/limits.h"

namespace flatlite::importer {
namespace {

// Loop bodies are imported again until their shapes settle, which multiplies where loops nest.
constexpr int64_t kMaxNodeVisits = 4 * limits::kNodes;

absl::StatusOr<Imported> FollowEdge(const std::vector<Results>& done, SourceEdge edge,
                                    const SourceFunction& function) {
  FL_REQUIRE(edge.node >= 0 && edge.node < done.size(), "an edge of ", Quoted(function.name),
             " leads to no earlier node");
  const Results& results = done[edge.node];
  FL_REQUIRE(edge.output >= 0 && edge.output < results.size(),
             ToString(*function.nodes[edge.node].origin), " has no output ", edge.output);
  return results[edge.output];
}

absl::StatusOr<Results> FollowEdges(const std::vector<Results>& done,
                                    const std::vector<SourceEdge>& edges,
                                    const SourceFunction& function) {
  Results values;
  for (const SourceEdge& edge : edges) {
    FL_ASSIGN_OR_RETURN(values.emplace_back(), FollowEdge(done, edge, function));
  }
  return values;
}

absl::StatusOr<Results> ArgumentOf(const SourceNode& node, const Results& arguments) {
  const auto index = node.attributes->find("index");
  FL_REQUIRE(index != node.attributes->end() && index->second.ints.size() == 1 &&
                 index->second.ints[0] >= 0 && index->second.ints[0] < arguments.size(),
             ToString(*node.origin), " is not one of its function's parameters");
  return Results(arguments[index->second.ints[0]]);
}

}  // namespace

absl::StatusOr<Results> ModelImporter::ImportFunction(int index, Function& into,
                                                      const Results& arguments) {
  FL_REQUIRE(index >= 0 && index < source_->functions.size(), "a function is missing");
  const SourceFunction& function = source_->functions[index];
  FL_REQUIRE(arguments.size() == function.parameter_count, Quoted(function.name), " takes ",
             Counted(function.parameter_count, "argument"), ", but is given ", arguments.size());
  if (depth_ > limits::kCallDepth) {
    return Unsupported("branches and loops nest deeper than the limit of ", limits::kCallDepth);
  }
  nodes_visited_ += static_cast<int64_t>(function.nodes.size());
  if (nodes_visited_ > kMaxNodeVisits) {
    return Unsupported("the model is past the limit of ", limits::kNodes, " nodes");
  }
  ++depth_;
  const SourceFunction* const caller = std::exchange(current_, &function);
  absl::StatusOr<Results> results = ImportNodes(function, into, arguments);
  current_ = caller;
  --depth_;
  return results;
}

void ModelImporter::Warn(const std::string& message) {
  if (monitor_ != nullptr && warnings_.insert(message).second) monitor_->Warn(message);
}

absl::StatusOr<Results> ModelImporter::ImportNodes(const SourceFunction& function, Function& into,
                                                   const Results& arguments) {
  std::vector<Results> done;
  done.reserve(function.nodes.size());
  for (const SourceNode& node : function.nodes) {
    FL_ASSIGN_OR_RETURN(Results inputs, FollowEdges(done, node.inputs, function));
    FL_ASSIGN_OR_RETURN(Results results, node.op == "_Argument"
                                             ? ArgumentOf(node, arguments)
                                             : ImportNode(node, into, std::move(inputs)));
    done.push_back(std::move(results));
  }
  return FollowEdges(done, function.results, function);
}

absl::StatusOr<Results> ModelImporter::ImportNode(const SourceNode& node, Function& into,
                                                  Results inputs) {
  NodeImporter in(*this, into, node, std::move(inputs));
  Results results = InvolvesFloat64(node) ? ImportFloat64(in) : RunHandler(in);
  if (in.ok()) RoundHalvesWhereItShows(in, results);
  if (in.ok()) return results;
  if (absl::IsUnimplemented(in.status())) return Block(in);
  if (in.status() != located_error_) {
    located_error_ = InContext(in.status(), ToString(*node.origin));
  }
  return located_error_;
}

Results ModelImporter::Block(const NodeImporter& in) {
  const SourceNode& node = in.node();
  std::vector<int> behind = UnknownOperationsIn(node.functions);
  behind.insert(behind.end(), in.obstacles_met().begin(), in.obstacles_met().end());
  for (const Imported& input : in.imported()) {
    if (input.is_blocked()) behind.push_back(input.obstacle);
  }
  Imported blocked;
  blocked.obstacle = in.obstacles_met().empty()
                         ? obstacles_.Add(&node, MessageOf(in.status()), std::move(behind))
                         : obstacles_.Add(nullptr, "", std::move(behind));
  if (node.has_effects) obstacles_.MarkNeeded(blocked.obstacle);
  return Results(std::clamp(node.output_count, 0, limits::kResults), blocked);
}

// The branches and bodies of a blocked node are never imported, but the user should hear of them.
std::vector<int> ModelImporter::UnknownOperationsIn(const std::vector<int>& functions) {
  std::vector<int> found;
  std::set<int> seen;
  std::vector<int> pending = functions;
  while (!pending.empty() && nodes_visited_ <= kMaxNodeVisits) {
    const int index = pending.back();
    pending.pop_back();
    if (index < 0 || index >= source_->functions.size() || !seen.insert(index).second) continue;
    for (const SourceNode& node : source_->functions[index].nodes) {
      ++nodes_visited_;
      pending.insert(pending.end(), node.functions.begin(), node.functions.end());
      if (node.op != "_Argument" && FindOperation(node.op) == nullptr) {
        found.push_back(obstacles_.Add(&node, std::string(AdviceFor(node.op)), {}));
      }
    }
  }
  return found;
}

}  // namespace flatlite::importer
