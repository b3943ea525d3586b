#include "graph/op.h"

#include <algorithm>

#include "support/limits.h"
#include "support/status.h"

namespace flatlite {
namespace {

// Lists every field as " name=value".
class FieldPrinter final : public FieldVisitor {
 public:
  void operator()(std::string_view name, bool& value) override {
    Add(name, value ? "true" : "false");
  }
  void operator()(std::string_view name, int& value) override { Add(name, Cat(value)); }
  void operator()(std::string_view name, int64_t& value) override { Add(name, Cat(value)); }
  void operator()(std::string_view name, float& value) override { Add(name, Cat(value)); }
  void operator()(std::string_view name, std::string& value) override {
    Add(name, Cat('"', value, '"'));
  }
  void operator()(std::string_view name, Ints& value) override { Add(name, Cat(value)); }
  void operator()(std::string_view name, DType& value) override { Add(name, Cat(value)); }
  void operator()(std::string_view name, FunctionName& value) override {
    callees.push_back(value.name);
    Add(name, Cat('"', value.name, '"'));
  }
  void operator()(std::string_view name, std::vector<Type>& value) override {
    Add(name, Cat('(', Join(value), ')'));
  }

  std::vector<std::string> fields;
  std::vector<std::string> callees;

 private:
  void VisitChoice(std::string_view name, int& index,
                   std::span<const std::string_view> words) override {
    Add(name, words[index]);
  }
  void Add(std::string_view name, std::string_view value) {
    fields.push_back(Cat(' ', name, '=', value));
  }
};

FieldPrinter FieldsOf(const Op& op) {
  FieldPrinter printer;
  op.Visit(printer);
  return printer;
}

// Holds a result to the limits, and drops what is not worth tracking.
absl::Status FinishResult(Fact& fact) {
  Shape& shape = fact.type.shape;
  if (!shape.has_rank()) {
    fact.elements.reset();
    return absl::OkStatus();
  }
  Dims dims = shape.dims();
  Ints least(dims.size(), 1);
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    if (dims[axis].is_number()) {
      least[axis] = dims[axis].number();
      FL_REQUIRE(least[axis] >= 0, "the result would have a dimension of ", least[axis]);
    } else if (dims[axis].number() < 0) {
      dims[axis] = Dim();
    }
  }
  if (const std::string problem = CheckDims(least); !problem.empty()) return Unsupported(problem);
  shape = std::move(dims);
  if (!fact.elements) return absl::OkStatus();
  Dims& elements = *fact.elements;
  const auto count = static_cast<int64_t>(elements.size());
  for (Dim& element : elements) {
    const bool wraps = element.number() < INT32_MIN || element.number() > INT32_MAX;
    if (fact.type.dtype == DType::kI32 && wraps) element = Dim();
  }
  if (!IsIndex(fact.type.dtype) || count > kMaxTrackedElements || shape.element_count() != count ||
      std::all_of(elements.begin(), elements.end(), [](Dim dim) { return dim.is_unknown(); })) {
    fact.elements.reset();
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::vector<Fact>> Op::Infer(std::span<const Operand> operands) const {
  Inference inference(operands);
  const Traits arity = traits();
  FL_REQUIRE(inference.size() >= arity.min_operands && inference.size() <= arity.max_operands,
             name(), " cannot take ", Counted(inference.size(), "operand"));
  absl::Status status = held_->Infer(inference);
  for (Fact& fact : inference.results()) {
    if (status.ok()) status = FinishResult(fact);
  }
  if (!status.ok()) return InContext(status, name());
  return std::move(inference.results());
}

Op Op::Visit(FieldVisitor& visitor) const { return held_->Visit(visitor); }

std::vector<std::string> Op::callees() const {
  return held_->runs_functions() ? FieldsOf(*this).callees : std::vector<std::string>();
}

std::string AttributesToString(const Op& op) {
  const auto& all = AllOperators();
  const std::vector<std::string> defaults =
      FieldsOf(*std::find_if(all.begin(), all.end(), [&](const Op& other) {
        return other.id() == op.id();
      })).fields;
  const std::vector<std::string> fields = FieldsOf(op).fields;
  std::string text;
  for (size_t i = 0; i < fields.size(); ++i) {
    if (fields[i] != defaults[i]) text += fields[i];
  }
  return text;
}

bool SameOp(const Op& a, const Op& b) {
  return a.id() == b.id() && a.name() == b.name() && FieldsOf(a).fields == FieldsOf(b).fields;
}

}  // namespace flatlite
