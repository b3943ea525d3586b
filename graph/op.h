// An operator is a plain struct in graph/ops/. Op holds any one of them by value.
//
// The struct has its attributes as members, and:
//   kName or Name()             its name in the text form
//   kTraits or GetTraits()      what passes may assume about it
//   Fields(FieldVisitor&)       if it has attributes; drives printing, parsing and equality
//   Infer(Inference&) const     checks the operands and yields each result's type
//
// Operands are those of the .tflite builtin, in its order, with axes and shapes as index tensors.
// Optional operands come last and are left out.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "graph/inference.h"

namespace flatlite {

// How an operator's int8 kernel constrains the scale and zero point of its result.
enum class Scale : uint8_t {
  kNone,      // It has no int8 kernel.
  kSame,      // Its real-valued operands and its results all share one scale and zero point.
  kFree,      // The result has its own.
  kFixed,     // The kernel dictates the result's.
  kWeighted,  // Like kFree, with symmetric weights and a bias at input scale * weight scale.
};

enum class Effect : uint8_t {
  kNone,
  kReads,   // Depends on state: never folded, merged or moved, but dropped if unused.
  kWrites,  // Changes state: also kept when unused.
};

inline constexpr int kAnyCount = INT32_MAX;

struct Traits {
  int min_operands = 1;
  int max_operands = min_operands;
  Scale scale = Scale::kNone;
  bool elementwise = false;  // Each element depends only on the same, broadcast, position.
  Effect effect = Effect::kNone;
};

// Marks an attribute that names one of the model's functions.
struct FunctionName {
  std::string name;
};

class FieldVisitor {
 public:
  virtual ~FieldVisitor() = default;
  virtual void operator()(std::string_view name, bool& value) = 0;
  virtual void operator()(std::string_view name, int& value) = 0;
  virtual void operator()(std::string_view name, int64_t& value) = 0;
  virtual void operator()(std::string_view name, float& value) = 0;
  virtual void operator()(std::string_view name, std::string& value) = 0;
  virtual void operator()(std::string_view name, Ints& value) = 0;
  virtual void operator()(std::string_view name, DType& value) = 0;
  virtual void operator()(std::string_view name, FunctionName& value) = 0;
  virtual void operator()(std::string_view name, std::vector<Type>& value) = 0;

  // An enum, with the words for its values in order.
  template <class Enum>
  void Choice(std::string_view name, Enum& value, std::span<const std::string_view> words) {
    int index = static_cast<int>(value);
    VisitChoice(name, index, words);
    value = static_cast<Enum>(index);
  }

 protected:
  virtual void VisitChoice(std::string_view name, int& index,
                           std::span<const std::string_view> words) = 0;
};

template <class T>
concept Operator = requires(const T& op, Inference& inference) {
  { op.Infer(inference) } -> std::same_as<absl::Status>;
};

// Tells operator structs apart: a key for the tables of rules, kernels and builtins.
using OpId = const void*;
template <class T>
inline char op_id_anchor;
template <class T>
inline constexpr OpId kOpId = &op_id_anchor<T>;

class Op {
 public:
  template <Operator T>
  Op(T op)  // NOLINT(google-explicit-constructor)
      : id_(kOpId<T>), held_(Hold(std::move(op))) {}

  OpId id() const { return id_; }
  template <class T>
  bool Is() const {
    return id_ == kOpId<T>;
  }
  // Null if it is another operator.
  template <class T>
  const T* As() const {
    return Is<T>() ? static_cast<const T*>(held_->get()) : nullptr;
  }

  std::string_view name() const { return held_->name(); }
  Traits traits() const { return held_->traits(); }

  // Checks the operands and gives the results, within the limits on rank and size.
  absl::StatusOr<std::vector<Fact>> Infer(std::span<const Operand> operands) const;

  // Returns the operator as `visitor` leaves its fields.
  Op Visit(FieldVisitor& visitor) const;

  // The functions that it runs, in the order of its fields.
  std::vector<std::string> callees() const;

  // Implemented in graph/ops/registry.cc, so that each operator's glue is compiled once.
  struct Held {
    virtual ~Held() = default;
    virtual const void* get() const = 0;
    virtual std::string_view name() const = 0;
    virtual Traits traits() const = 0;
    virtual bool runs_functions() const = 0;
    virtual absl::Status Infer(Inference& inference) const = 0;
    virtual Op Visit(FieldVisitor& visitor) const = 0;
  };

 private:
  template <class T>
  static std::shared_ptr<const Held> Hold(T op);

  OpId id_;
  std::shared_ptr<const Held> held_;
};

// The attributes that differ from their defaults, as " axis=1 keep_dims=true".
std::string AttributesToString(const Op& op);

// Whether the name and every attribute are the same.
bool SameOp(const Op& a, const Op& b);

// One of each name, with default attributes.
const std::vector<Op>& AllOperators();

}  // namespace flatlite
