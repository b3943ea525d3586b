// Turns one subgraph of a file into a function.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "graph/model.h"
#include "graph/ops/opaque.h"
#include "tflite/builtins.h"
#include "tflite/file_extras.h"
#include "tflite/file_view.h"

namespace flatlite {

class SubgraphReader {
 public:
  SubgraphReader(FileView& file, const schema::SubGraph& subgraph, Function& function,
                 FileExtras& extras)
      : file_(file), subgraph_(subgraph), function_(function), extras_(extras) {}

  // `builtins` has one for each operator code: null where flatlite does not know it.
  absl::Status Read(const std::vector<const Builtin*>& builtins);

  // `stored` is null for a file without signatures.
  absl::StatusOr<Signature> ReadSignature(const schema::SignatureDef* stored);

  absl::StatusOr<StoredPorts> PortsOf(const Signature& signature);

 private:
  using IndexVector = flatbuffers::Vector<int32_t>;
  using PortVector = flatbuffers::Vector<flatbuffers::Offset<schema::TensorMap>>;

  absl::StatusOr<StoredPort> PortOf(const Value& value);
  absl::StatusOr<const schema::Tensor*> TensorAt(int64_t index);
  absl::StatusOr<Type> DeclaredType(int64_t index);
  absl::Status Define(int64_t index, Value* value);
  absl::StatusOr<Value*> ValueAt(int64_t index);
  absl::StatusOr<Value*> OutputAt(int32_t index);
  absl::StatusOr<Values> ValuesAt(const IndexVector* indices);
  absl::Status ReadOperator(const schema::Operator& stored, const schema::OperatorCode& code,
                            const Builtin* builtin, Origin& origin);
  absl::StatusOr<Node*> AddBuiltin(const schema::Operator& stored, const Builtin& builtin,
                                   OptionsContext& context, const OriginPtr& origin,
                                   std::string& misfit);
  absl::Status RequireNoStandIn(const schema::Operator& stored) const;
  bool IsState(int64_t index) const;
  bool OnlyZeroesState(const schema::Operator& stored, const schema::OperatorCode& code);
  absl::Status TakeStartingState(const Value* value);
  const schema::Tensor& TensorOf(const Value& value) const;
  bool TouchesState(const schema::Operator& stored) const;
  bool WritesKept(const schema::Operator& stored) const;
  absl::StatusOr<Node*> AddOpaque(const schema::Operator& stored, const schema::OperatorCode& code,
                                  ops::Opaque op, const OriginPtr& origin);
  absl::Status FindMeaning(const schema::Operator& stored, const schema::OperatorCode& code,
                           const OpaqueRecord& record, const Values& operands, ops::Opaque& op);
  absl::StatusOr<int64_t> ReadOpaqueOperand(int32_t index, OpaqueRecord& record, Values& operands);
  absl::StatusOr<Value*> SparseValueAt(int32_t index, const schema::Tensor& tensor);
  absl::StatusOr<int64_t> Keep(int32_t index, OpaqueRecord& record);
  absl::StatusOr<Op> ReadOptions(const schema::Operator& stored, const Builtin& builtin,
                                 OptionsContext& context, Values& operands);
  absl::StatusOr<std::vector<std::string>> NamePorts(const PortVector* ports, Values& values,
                                                     std::string_view prefix);

  FileView& file_;
  const schema::SubGraph& subgraph_;
  Function& function_;
  FileExtras& extras_;
  std::map<int32_t, int64_t> kept_;           // From tensor indices to FileExtras::kept_tensors.
  std::map<int32_t, std::string> stand_ins_;  // Why each tensor could not be read as it is.
  std::map<int32_t, Value*> sparse_values_;
  std::set<int32_t> changed_;  // States that the graph fills, and that an LSTM has taken.
  Values values_;              // By tensor index.
  std::vector<uint32_t> tensor_indices_;  // By value id.
};

}  // namespace flatlite
