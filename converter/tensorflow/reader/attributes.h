// Turns TensorFlow's encodings of types, shapes, tensors and attributes into ours.
#pragma once

#include <memory>
#include <string_view>

#include "absl/status/statusor.h"
#include "converter/tensorflow/source_graph.h"

namespace flatlite {

namespace proto {
class AttrValue;
class TensorShapeProto;
}  // namespace proto

// Takes a value of the DataType enumeration.
SourceType DecodeType(int type);
// For TensorFlow's name of a type, such as "float".
SourceType TypeNamed(std::string_view name);

absl::StatusOr<Shape> DecodeShape(const proto::TensorShapeProto& shape);
// The dimensions of a tensor that is stored: all known, and within the limits.
absl::StatusOr<Ints> DecodeDims(const proto::TensorShapeProto& shape);

// Points at `bytes`, which `owner` keeps alive, once their length is checked. Not for strings.
absl::StatusOr<Tensor> DecodeRawTensor(DType dtype, Ints dims, std::string_view bytes,
                                       std::shared_ptr<const void> owner);

// `owner` keeps `value` alive. The names of functions go into `strings`.
absl::StatusOr<SourceAttribute> DecodeAttribute(const proto::AttrValue& value,
                                                const std::shared_ptr<const void>& owner);

}  // namespace flatlite
