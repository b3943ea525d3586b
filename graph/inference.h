// What an operator's Infer sees and produces. The converter infers with symbols as it builds a
// graph; the runtime runs the same code again with numbers.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "graph/tensor.h"
#include "graph/type.h"

namespace flatlite {

// Index tensors up to this size carry their elements as dimensions, so that shape arithmetic folds.
inline constexpr int64_t kMaxTrackedElements = 32;

// All that is known of a value before it is computed.
struct Fact {
  Type type;
  std::optional<Dims> elements;  // Row-major.
};

struct Operand {
  const Type* type = nullptr;
  const Tensor* data = nullptr;  // A constant's, or at run time any operand's.
  const Dims* tracked = nullptr;

  DType dtype() const { return type->dtype; }
  const Shape& shape() const { return type->shape; }
  int rank() const { return type->shape.rank(); }

  // An index tensor's elements, each perhaps unknown. Empty if even their count is unknown, or if
  // there are too many to track and they are not in `data`.
  std::optional<Dims> Elements() const;
  // The same, where all of them are numbers.
  std::optional<Ints> Numbers() const;
};

class Inference {
 public:
  explicit Inference(std::span<const Operand> operands) : operands_(operands) {}

  int size() const { return static_cast<int>(operands_.size()); }
  const Operand& operator[](int index) const { return operands_[index]; }
  std::span<const Operand> operands() const { return operands_; }

  // Each adds a result and returns success, so that an Infer can end with it.
  absl::Status Yield(DType dtype, Shape shape, std::optional<Dims> elements = std::nullopt);
  // With the element type and per-tensor quantization of `source`.
  absl::Status YieldLike(const Operand& source, Shape shape,
                         std::optional<Dims> elements = std::nullopt);
  absl::Status Yield(Type type);

  std::vector<Fact>& results() { return results_; }

 private:
  std::span<const Operand> operands_;
  std::vector<Fact> results_;
};

}  // namespace flatlite
