// The operations and functions that a graph's nodes can name, and the decoding of those nodes.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "converter/tensorflow/reader/body.h"
#include "converter/tensorflow/reader/operations.h"

namespace flatlite {

namespace proto {
class NodeDef;
class OpDef;
}  // namespace proto

// "node", "node:1", or inside a function "node:output:1".
struct TensorName {
  std::string_view node;
  std::string_view output;
  int index = 0;
};

TensorName ParseTensorName(std::string_view name);

class Library {
 public:
  // `owner` keeps `stored` alive.
  void Define(const proto::OpDef& stored, const std::shared_ptr<const void>& owner);
  // Notes where each function of an encoded FunctionDefLibrary is. The bytes must stay alive.
  absl::Status AddFunctions(std::string_view encoded);
  int64_t function_count() const { return std::ssize(encoded_functions_); }

  // Every kind of call becomes a PartitionedCall, and stateless control flow If, Case or While.
  absl::StatusOr<Body> DecodeGraph(std::span<const std::string_view> encoded_nodes);
  absl::StatusOr<Body> DecodeFunction(const std::string& name);

  // Empty unless the file says, or the names of the node's attributes do.
  std::optional<SourceType> OutputType(const BodyNode& node, int output) const;

 private:
  class Decoder;

  // The most that all nodes together may copy from their definitions: a base, plus an amount for
  // each node.
  static constexpr int64_t kDefinitionBytes = 16 << 20;
  static constexpr int64_t kDefinitionBytesForEachNode = 512;

  const OperationDefinition& DefinitionOf(const std::string& op);
  // Also counts one more node against that limit.
  absl::StatusOr<const OperationDefinition*> SpendOnDefinition(const std::string& op);

  std::map<std::string, OperationDefinition, std::less<>> definitions_;
  std::map<std::string_view, std::string_view> encoded_functions_;
  int64_t definition_allowance_ = kDefinitionBytes;
};

}  // namespace flatlite
