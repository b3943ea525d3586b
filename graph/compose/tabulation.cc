#include "graph/compose/tabulation.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "graph/ops/elementwise.h"

namespace flatlite {
namespace {

constexpr size_t kMostTabulatedNodes = 128;

std::optional<double> UnaryNumber(ops::Unary::Kind kind, double x) {
  switch (kind) {
    case ops::Unary::kAbs: return std::abs(x);
    case ops::Unary::kNeg: return -x;
    case ops::Unary::kSquare: return x * x;
    case ops::Unary::kExp: return std::exp(x);
    case ops::Unary::kLogicalNot: return x == 0;
    default: return std::nullopt;
  }
}

std::optional<double> BinaryNumber(ops::Binary::Kind kind, double a, double b) {
  using ops::Binary;
  switch (kind) {
    case Binary::kAdd: return a + b;
    case Binary::kSub: return a - b;
    case Binary::kMul: return a * b;
    case Binary::kDiv: return a / b;
    case Binary::kMaximum: return std::isnan(b) ? b : std::max(a, b);
    case Binary::kMinimum: return std::isnan(b) ? b : std::min(a, b);
    case Binary::kEqual: return a == b;
    case Binary::kNotEqual: return a != b;
    case Binary::kLess: return a < b;
    case Binary::kLessEqual: return a <= b;
    case Binary::kGreater: return a > b;
    case Binary::kGreaterEqual: return a >= b;
    case Binary::kLogicalAnd: return a != 0 && b != 0;
    case Binary::kLogicalOr: return a != 0 || b != 0;
    default: return std::nullopt;
  }
}

std::optional<double> NumberOfNode(const Node& node, const double (&x)[3]) {
  if (const auto* op = node.As<ops::Unary>()) return UnaryNumber(op->kind, x[0]);
  if (const auto* op = node.As<ops::Binary>(); op && op->activation == Activation::kNone) {
    return BinaryNumber(op->kind, x[0], x[1]);
  }
  if (const auto* op = node.As<ops::Clamp>())
    return std::min<double>(std::max<double>(x[0], op->lo), op->hi);
  if (node.As<ops::Select>()) return x[0] != 0 ? x[1] : x[2];
  if (node.As<ops::Cast>() && node.input(0)->dtype() == DType::kBool) return x[0];
  return std::nullopt;
}

}  // namespace

const Tabulation::Column* Tabulation::Of(const Value* value) {
  if (const auto known = columns_.find(value); known != columns_.end()) return &known->second;
  if (const Tensor* constant = value->constant()) {
    const DType dtype = constant->dtype();
    if (constant->size() != 1 || !(IsFloat(dtype) || IsInteger(dtype) || dtype == DType::kBool))
      return nullptr;
    return &(columns_[value] = Column(rows_, constant->NumberAt(0)));
  }
  const Node* node = value->producer();
  if (node == nullptr || nodes_.size() == kMostTabulatedNodes || !NumberOfNode(*node, {}))
    return nullptr;
  nodes_.push_back(node);
  std::vector<const Column*> operands;
  for (const Value* input : node->inputs()) {
    if (operands.emplace_back(Of(input)) == nullptr) return nullptr;
  }
  Column column(rows_);
  for (size_t row = 0; row < rows_; ++row) {
    double numbers[3] = {};
    for (size_t i = 0; i < operands.size(); ++i) numbers[i] = (*operands[i])[row];
    column[row] = NumberOfNode(*node, numbers).value_or(NAN);
  }
  return &(columns_[value] = std::move(column));
}

}  // namespace flatlite
