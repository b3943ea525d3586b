#include "passes/element_types.h"

namespace flatlite {
namespace {

bool HasSign(DType dtype) {
  return IsFloat(dtype) || dtype == DType::kI8 || dtype == DType::kI16 || IsIndex(dtype);
}

}  // namespace

bool HoldsEvery(DType wide, DType narrow) {
  if (wide == narrow) return true;
  if (!IsFloat(wide) && !IsInteger(wide)) return false;
  if (narrow == DType::kBool) return true;
  if (!IsInteger(narrow) && !(IsFloat(narrow) && IsFloat(wide))) return false;
  return SizeOf(wide) > SizeOf(narrow) && (HasSign(wide) || !HasSign(narrow));
}

}  // namespace flatlite
