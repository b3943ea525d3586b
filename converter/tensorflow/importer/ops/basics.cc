// Constants, casts, and operations that hand their input on.
#include "converter/tensorflow/importer/neighbours.h"
#include "converter/tensorflow/importer/operation.h"
#include "graph/compose/constant_weights.h"

namespace flatlite::importer {
namespace {

Results ImportConst(NodeImporter& in) {
  const SourceAttribute* value = in.FindAttr("value");
  if (value == nullptr || value->tensors.size() != 1) {
    in.TypeAttr("dtype", DType::kF32);  // Refuses a type that has no tensors here.
    return Reject(in, "the attribute 'value' must be a tensor");
  }
  return ImportConstant(in, value->tensors[0]);
}

Results HandOn(NodeImporter& in) { return in.imported(); }

Results ImportEnsureShape(NodeImporter& in) {
  const SourceAttribute* shape = in.FindAttr("shape");
  if (shape == nullptr || shape->shapes.size() != 1) {
    return Reject(in, "the attribute 'shape' must be a shape");
  }
  const Imported& x = in.imported()[0];
  for (Value* part : {x.value, x.imaginary}) {
    if (part == nullptr) continue;
    if (!MayEqual(part->shape(), shape->shapes[0])) {
      return Reject(in, "it expects the shape ", Describe(shape->shapes[0]), ", but gets ",
                    Describe(part->shape()));
    }
    if (part->constant() != nullptr) continue;
    if (absl::Status status = in.function().Refine(part, shape->shapes[0]); !status.ok()) {
      return in.Fail(status);
    }
  }
  return x;
}

// Clears the digits that a half-precision type lacks, so that the cast to it has none to round.
Expr TruncatedFor(NodeImporter& in, Expr x, DType half) {
  const int lost_bits = half == DType::kF16 ? 13 : 16;
  const Expr bits = in(in.Emit(ops::Bitcast{DType::kI32}, {x}));
  const Expr kept = Combine(ops::Binary::kRightShift, bits, lost_bits) * (1 << lost_bits);
  return in(in.Emit(ops::Bitcast{DType::kF32}, {kept}));
}

// Half-precision arithmetic is done in float32, but a cast there and straight back is meant to
// round.
Results ImportCast(NodeImporter& in) {
  const DType to = in.TypeAttr("DstT");
  if (to == DType::kC64) return in.ComplexInput(0);
  Expr x = in.Input(0);
  if (!in.ok()) return x;
  if (const std::optional<DType> half = in.imported()[0].narrowed_to) x = RoundedTo(x, *half);
  if (to == DType::kF32 && x->dtype() == DType::kI8) return WeightsAsFloat(in, x);
  Imported result = CastTo(x, to);
  const std::optional<DType> named = in.FindAttr("DstT")->types[0].dtype;
  if (named != DType::kF16 && named != DType::kBF16) return result;
  const std::optional<DType> from = DeclaredType(in.node(), "SrcT");
  if (in.BoolAttr("Truncate", false) && (from == DType::kF32 || from == DType::kF64)) {
    result = TruncatedFor(in, x, *named);
  }
  result.narrowed_to = named;
  return result;
}

Results ImportBitcast(NodeImporter& in) {
  for (const std::string_view name : {"T", "type"}) {
    const SourceAttribute* type = in.FindAttr(name);
    if (type == nullptr || type->types.size() != 1) continue;
    const DType dtype = type->types[0].dtype.value_or(DType::kC64);
    if (dtype == DType::kC64 || Widened(dtype) != dtype) {
      return Refuse(in, "the bits of ", Printable(type->types[0].name), " numbers are not kept");
    }
  }
  const Expr x = in.Input(0);
  const DType to = in.TypeAttr("type");
  return to == x->dtype() ? x : in(in.Emit(ops::Bitcast{to}, {x}));
}

Results RefusePlaceholder(NodeImporter& in) {
  return Refuse(in, "the signature does not feed it: name it with --cut-input");
}

}  // namespace

Operations BasicOperations() {
  return {
      {"Const", 0, ImportConst},
      {"HostConst", 0, ImportConst},
      {"Cast", 1, ImportCast},
      {"Bitcast", 1, ImportBitcast, "Between integers and float32."},
      {"EnsureShape", 1, ImportEnsureShape, "The shape is taken as a promise, and not checked."},
      {"Copy", 1, HandOn},
      {"CopyHost", 1, HandOn},
      {"Placeholder", 0, RefusePlaceholder, "Only as an input of the signature."},
      {"PlaceholderV2", 0, RefusePlaceholder, "Only as an input of the signature."},
  };
}

}  // namespace flatlite::importer
