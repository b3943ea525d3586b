// Copies the code and options of an operator that flatlite does not understand.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "tflite/file_view.h"
#include "tflite/opaque_record.h"

namespace flatlite {

schema::BuiltinOperator CodeOf(const schema::OperatorCode& code);

// "SVDF", "CUSTOM:SignalWindow", or "builtin 300" for one that the schema lacks.
std::string NameOfCode(const schema::OperatorCode& code);

// Null for any other operator.
const schema::StableHLOCompositeOptions* CompositeOptionsOf(const schema::OperatorCode& code,
                                                            const schema::Operator& stored);

// Fills in all but the tensors.
absl::StatusOr<OpaqueRecord> ReadOpaqueRecord(FileView& file, const schema::OperatorCode& code,
                                              const schema::Operator& stored);

// An unknown kernel may rely on what the writer would drop of a tensor. Each of these sets the
// record's obstacle if it finds such a thing. `type` is the one that the tensor was read as.
void NoteLostScale(const schema::Tensor& tensor, const Type& type, OpaqueRecord& record);
void NoteLostSize(const schema::Tensor& tensor, const Type& type, OpaqueRecord& record);
void NoteLostState(const schema::Tensor& tensor, OpaqueRecord& record);

// Null if the record has no table.
flatbuffers::Offset<void> WriteOpaqueOptions(flatbuffers::FlatBufferBuilder& builder,
                                             const OpaqueRecord& record);

}  // namespace flatlite
