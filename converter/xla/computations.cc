#include "converter/xla/computations.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <cstring>

#include "graph/compose/matching.h"
#include "graph/compose/tabulation.h"

namespace flatlite::xla {
namespace {

using Column = Tabulation::Column;

std::optional<Combiner> CombinerOf(const Value* result, const Value* old, const Value* update) {
  using ops::Binary;
  if (result == old) return Combiner::kKeep;
  if (result == update) return Combiner::kReplace;
  constexpr std::pair<Binary::Kind, Combiner> kKinds[] = {
      {Binary::kAdd, Combiner::kAdd},        {Binary::kMul, Combiner::kMul},
      {Binary::kMaximum, Combiner::kMax},    {Binary::kMinimum, Combiner::kMin},
      {Binary::kLogicalAnd, Combiner::kAnd}, {Binary::kLogicalOr, Combiner::kOr}};
  for (const auto& [kind, combiner] : kKinds) {
    if (OtherOperand(BinaryOf(result, kind), old) == update) return combiner;
  }
  return std::nullopt;
}

// Two values on each side of zero cover every order of two numbers and zero.
Column SamplesOf(DType dtype) {
  if (dtype == DType::kBool) return {0, 1};
  if (IsUnsigned(dtype)) return {0, 1, 2};
  if (!IsFloat(dtype)) return {-2, -1, 0, 1, 2};
  return {-INFINITY, -2, -1, 0, 1, 2, INFINITY, NAN};
}

// Whether the node depends only on the order of its operands, zero and the infinities. Dividing by
// a zero gives its sign.
bool OnlyCompares(const Node& node) {
  if (node.op().Is<ops::Cast>() && node.input(0)->dtype() == DType::kBool) return true;
  const auto* binary = node.As<ops::Binary>();
  if (binary != nullptr && binary->kind == ops::Binary::kDiv) return ScalarOf(node.input(0)) == 1;
  const bool computes = binary != nullptr
                            ? binary->kind < ops::Binary::kDiv
                            : !node.As<ops::Select>() && node.output()->dtype() != DType::kBool;
  return !computes && std::ranges::none_of(node.inputs(), [](const Value* input) {
    const double number = input->dtype() == DType::kBool ? 0 : ScalarOf(input).value_or(0);
    return number != 0 && std::isfinite(number);
  });
}

// A function's results on every combination of samples for some of its inputs. That fully describes
// a function that only compares.
class OrderTable {
 public:
  explicit OrderTable(const Values& inputs) {
    std::vector<Column> samples;
    for (const Value* input : inputs)
      rows_ *= samples.emplace_back(SamplesOf(input->dtype())).size();
    table_ = Tabulation(rows_);
    size_t period = 1;
    for (size_t i = 0; i < inputs.size(); period *= samples[i++].size()) {
      Column column(rows_);
      for (size_t row = 0; row < rows_; ++row)
        column[row] = samples[i][row / period % samples[i].size()];
      table_.Set(inputs[i], std::move(column));
    }
  }

  size_t rows() const { return rows_; }

  // Null if it takes more than comparing.
  const Column* Of(const Value* value) {
    const Column* column = table_.Of(value);
    const auto compares = [](const Node* node) { return OnlyCompares(*node); };
    return std::ranges::all_of(table_.nodes(), compares) ? column : nullptr;
  }

 private:
  size_t rows_ = 1;
  Tabulation table_;
};

// With NaN above all numbers.
int Order(double a, double b) {
  if (std::isnan(a) || std::isnan(b)) return std::isnan(a) - std::isnan(b);
  return (a > b) - (a < b);
}

bool SortsBy(const std::vector<SortKey>& keys, const Function& function, OrderTable& table,
             const Column& is_before) {
  std::vector<const Column*> columns;
  for (const SortKey& key : keys) {
    for (const int side : {0, 1})
      columns.push_back(table.Of(function.inputs()[2 * key.operand + side]));
  }
  for (size_t row = 0; row < table.rows(); ++row) {
    int order = 0;
    bool has_nan = false;
    for (size_t k = 0; k < keys.size() && order == 0; ++k) {
      const double a = (*columns[2 * k])[row];
      const double b = (*columns[2 * k + 1])[row];
      has_nan |= std::isnan(a) || std::isnan(b);
      order = keys[k].descending ? Order(b, a) : Order(a, b);
    }
    // A plain comparison leaves a NaN's place open.
    if ((is_before[row] != 0) != (order < 0) && !(has_nan && is_before[row] == 0)) return false;
  }
  return true;
}

}  // namespace

std::optional<std::vector<Combiner>> CombinersOf(const Function& function) {
  const size_t count = function.outputs().size();
  if (function.inputs().size() != 2 * count) return std::nullopt;
  std::vector<Combiner> combiners;
  for (size_t i = 0; i < count; ++i) {
    const auto found =
        CombinerOf(function.outputs()[i], function.inputs()[i], function.inputs()[count + i]);
    if (!found) return std::nullopt;
    combiners.push_back(*found);
  }
  return combiners;
}

Expr Combined(Combiner combiner, Expr old, Expr update) {
  switch (combiner) {
    case Combiner::kAdd: return old + update;
    case Combiner::kMul: return old * update;
    case Combiner::kMax: return Max(old, update);
    case Combiner::kMin: return Min(old, update);
    case Combiner::kAnd: return And(old, update);
    case Combiner::kOr: return Or(old, update);
    case Combiner::kKeep: return old;
    case Combiner::kReplace: break;
  }
  return update;
}

Tensor NeutralFor(Combiner combiner, DType dtype) {
  double number = combiner == Combiner::kMul || combiner == Combiner::kAnd ? 1 : 0;
  const bool is_lowest = combiner == Combiner::kMax;
  if (!is_lowest && combiner != Combiner::kMin) return Tensor::OfNumbers(dtype, {}, {&number, 1});
  if (!IsInteger(dtype)) {
    number = is_lowest ? -INFINITY : INFINITY;
    return Tensor::OfNumbers(dtype, {}, {&number, 1});
  }
  Tensor extreme = Tensor::Uninitialized(dtype, {});
  std::memset(extreme.mutable_raw(), is_lowest ? 0 : 0xFF, extreme.byte_size());
  if (!IsUnsigned(dtype)) extreme.mutable_raw()[extreme.byte_size() - 1] ^= std::byte{0x80};
  return extreme;
}

bool IsNeutralFor(Combiner combiner, const Value* x) {
  const Tensor* tensor = x->constant();
  return tensor != nullptr && tensor->size() == 1 &&
         tensor->NumberAt(0) == NeutralFor(combiner, x->dtype()).NumberAt(0);
}

std::optional<Combiner> PlaceFinderOf(const Function& function) {
  const Values& inputs = function.inputs();
  if (inputs.size() != 4 || function.outputs().size() != 2) return std::nullopt;
  OrderTable table(inputs);
  const Column* best = table.Of(function.outputs()[0]);
  const Column* place = table.Of(function.outputs()[1]);
  if (best == nullptr || place == nullptr) return std::nullopt;
  const Column* values[] = {table.Of(inputs[0]), table.Of(inputs[2])};
  const Column* places[] = {table.Of(inputs[1]), table.Of(inputs[3])};
  for (const Combiner kind : {Combiner::kMax, Combiner::kMin}) {
    bool agrees = true;
    for (size_t row = 0; row < table.rows(); ++row) {
      const double a = (*values[0])[row];
      const double b = (*values[1])[row];
      if (std::isnan(a) || std::isnan(b)) continue;
      const bool first_wins =
          a == b ? (*places[0])[row] < (*places[1])[row] : (a > b) == (kind == Combiner::kMax);
      agrees &= (*best)[row] == (first_wins ? a : b) &&
                (*place)[row] == (*places[first_wins ? 0 : 1])[row];
    }
    if (agrees) return kind;
  }
  return std::nullopt;
}

std::optional<Combiner> SelectorOf(const Function& function) {
  if (function.inputs().size() != 2 || function.outputs().size() != 1) return std::nullopt;
  for (const auto& [kind, combiner] : {std::pair(ops::Binary::kGreaterEqual, Combiner::kMax),
                                       std::pair(ops::Binary::kLessEqual, Combiner::kMin)}) {
    const Node* test = BinaryOf(function.outputs()[0], kind);
    if (test != nullptr && test->inputs() == function.inputs()) return combiner;
  }
  return std::nullopt;
}

std::optional<std::vector<SortKey>> SortKeysOf(const Function& function) {
  constexpr size_t kMostKeys = 2;
  const Values& inputs = function.inputs();
  if (function.outputs().size() != 1) return std::nullopt;
  std::vector<SortKey> keys;
  Values compared;
  for (size_t i = 0; i + 1 < inputs.size(); i += 2) {
    if (inputs[i]->uses().empty() && inputs[i + 1]->uses().empty()) continue;
    keys.push_back({static_cast<int>(i / 2)});
    compared.insert(compared.end(), {inputs[i], inputs[i + 1]});
  }
  if (keys.size() > kMostKeys) return std::nullopt;
  OrderTable table(compared);
  const Column* is_before = table.Of(function.outputs()[0]);
  for (int directions = 0; is_before != nullptr && directions < 1 << keys.size(); ++directions) {
    for (size_t k = 0; k < keys.size(); ++k) keys[k].descending = (directions >> k & 1) != 0;
    if (SortsBy(keys, function, table, *is_before)) return keys;
  }
  return std::nullopt;
}

}  // namespace flatlite::xla
