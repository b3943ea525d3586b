#include "converter/tensorflow/importer/node_importer.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "graph/ops/reduction.h"
#include "graph/rewriter.h"
#include "passes/passes.h"

namespace flatlite::importer {
namespace {

bool FitsInt32(int64_t number) { return number >= -INT32_MAX && number <= INT32_MAX; }

}  // namespace

Imported ImportConstant(Builder& builder, const Tensor& tensor) {
  if (tensor.dtype() == DType::kC64) {
    return Complex{{builder, builder.Constant(PartOfComplex(tensor, 0))},
                   {builder, builder.Constant(PartOfComplex(tensor, 1))}};
  }
  return builder.Constant(Widened(tensor));
}

NodeImporter::NodeImporter(ModelImporter& parent, Function& function, const SourceNode& node,
                           Results inputs, DType real)
    : Builder(function, real == DType::kF32 ? FoldConstants : nullptr),
      parent_(&parent),
      node_(&node),
      inputs_(std::move(inputs)),
      real_(real) {
  SetOrigin(node.origin);
}

Expr NodeImporter::ValueOf(const Imported& imported) {
  if (imported.is_blocked()) {
    obstacles_met_.push_back(imported.obstacle);
    return Refuse(*this, "an input cannot be converted");
  }
  if (imported.non_tensor)
    return Refuse(*this, "it does not take ", imported.non_tensor->description());
  if (imported.is_complex()) return Refuse(*this, "it does not take complex numbers");
  if (imported.value == nullptr) return Reject(*this, "an input has no value");
  return (*this)(imported.value);
}

Expr NodeImporter::Input(int index) {
  if (index < 0 || index >= input_count()) return Reject(*this, "input ", index, " is missing");
  return ValueOf(inputs_[index]);
}

Values NodeImporter::Inputs(int first, int end) {
  Values values;
  for (int i = first; i < end; ++i) values.push_back(Input(i));
  return values;
}

Complex NodeImporter::ComplexInput(int index) {
  if (index < input_count() && inputs_[index].is_complex()) {
    return {(*this)(inputs_[index].value), (*this)(inputs_[index].imaginary)};
  }
  const Expr real = CastTo(Input(index), real_);
  return {real, Apply(ops::Unary::kZerosLike, real)};
}

Expr NodeImporter::IndexInput(int index) {
  const Expr x = Input(index);
  if (!IsInteger(x->dtype())) {
    return Reject(*this, "input ", index, " is ", NumpyName(x->dtype()),
                  ", but must hold integers");
  }
  if (x->dtype() == DType::kI32 || x->constant() == nullptr) return CastTo(x, DType::kI32);
  Ints numbers = x->constant()->ToInts();
  for (int64_t& number : numbers) number = std::clamp<int64_t>(number, -INT32_MAX, INT32_MAX);
  return (*this)(Constant(Tensor::OfInts(DType::kI32, x->constant()->dims(), numbers)));
}

Expr NodeImporter::SaturatedIndexInput(int index) {
  const Expr x = Input(index);
  const std::optional<Dims> known = x->Elements();
  const auto fits = [](const Dim& dim) { return !dim.is_unknown() && FitsInt32(dim.number()); };
  const auto cast = Producer<ops::Cast>(x);
  if (x->dtype() != DType::kI64 || x->constant() != nullptr || Producer<ops::ArgReduce>(x) ||
      (cast && cast.input(0)->dtype() == DType::kI32) ||
      (known && std::ranges::all_of(*known, fits))) {
    return IndexInput(index);
  }
  return CastTo(Max(Min(x, INT32_MAX), -INT32_MAX), DType::kI32);
}

Ints NodeImporter::KnownInts(int index, std::string_view what) {
  const Expr x = IndexInput(index);
  if (!ok()) return {};
  if (x->constant() != nullptr) return x->constant()->ToInts();
  if (std::optional<Ints> numbers = x->Numbers()) return *std::move(numbers);
  Refuse(*this, "its ", what, " must be constant");
  return {};
}

int NodeImporter::KnownInt(int index, std::string_view what) {
  const Ints numbers = KnownInts(index, what);
  if (numbers.size() == 1) return static_cast<int>(std::max<int64_t>(numbers[0], -INT32_MAX));
  Reject(*this, "its ", what, " must be one number, not ", numbers.size());
  return 0;
}

std::vector<double> NodeImporter::KnownNumbers(int index, std::string_view what) {
  const Tensor* tensor = Input(index)->constant();
  if (tensor == nullptr) Refuse(*this, "its ", what, " must be constant");
  if (!ok() || tensor == nullptr) return {};
  if (!IsFloat(tensor->dtype()) && !IsInteger(tensor->dtype()) && tensor->dtype() != DType::kBool) {
    Reject(*this, "its ", what, " must be numeric");
    return {};
  }
  std::vector<double> numbers(tensor->size());
  for (int64_t i = 0; i < tensor->size(); ++i) numbers[i] = tensor->NumberAt(i);
  return numbers;
}

const SourceAttribute* NodeImporter::FindAttr(std::string_view name) const {
  const auto found = node_->attributes->find(name);
  return found == node_->attributes->end() ? nullptr : &found->second;
}

template <class T>
const T* NodeImporter::SingleAttr(std::string_view name, std::vector<T> SourceAttribute::*items,
                                  std::string_view kind, bool optional) {
  const SourceAttribute* attribute = FindAttr(name);
  if (attribute == nullptr) {
    if (!optional) Reject(*this, "the attribute '", name, "' is missing");
    return nullptr;
  }
  if ((attribute->*items).size() == 1) return (attribute->*items).data();
  Reject(*this, "the attribute '", name, "' must be ", kind);
  return nullptr;
}

int NodeImporter::IntAttr(std::string_view name, std::optional<int> fallback) {
  const int64_t* number =
      SingleAttr(name, &SourceAttribute::ints, "an integer", fallback.has_value());
  if (number == nullptr) return fallback.value_or(1);
  if (FitsInt32(*number)) return static_cast<int>(*number);
  Reject(*this, "the attribute '", name, "' is out of range: ", *number);
  return 1;
}

bool NodeImporter::BoolAttr(std::string_view name, bool fallback) {
  const int64_t* number = SingleAttr(name, &SourceAttribute::ints, "true or false", true);
  return number == nullptr ? fallback : *number != 0;
}

float NodeImporter::FloatAttr(std::string_view name, std::optional<float> fallback) {
  const float* number =
      SingleAttr(name, &SourceAttribute::floats, "a number", fallback.has_value());
  if (number == nullptr) return fallback.value_or(0);
  if (!std::isnan(*number)) return *number;
  Reject(*this, "the attribute '", name, "' is not a number");
  return 0;
}

Ints NodeImporter::IntsAttr(std::string_view name, std::optional<Ints> fallback) {
  const SourceAttribute* attribute = FindAttr(name);
  if (attribute == nullptr) {
    if (!fallback) Reject(*this, "the attribute '", name, "' is missing");
    return std::move(fallback).value_or(Ints{});
  }
  if (!attribute->floats.empty() || !attribute->strings.empty() || !attribute->types.empty() ||
      !attribute->shapes.empty() || !attribute->tensors.empty()) {
    Reject(*this, "the attribute '", name, "' must be a list of integers");
    return {};
  }
  for (const int64_t number : attribute->ints) {
    if (!FitsInt32(number)) {
      Reject(*this, "the attribute '", name, "' is out of range: ", number);
      return {};
    }
  }
  return attribute->ints;
}

std::string NodeImporter::StringAttr(std::string_view name,
                                     std::optional<std::string_view> fallback) {
  const std::string* text =
      SingleAttr(name, &SourceAttribute::strings, "a string", fallback.has_value());
  return text != nullptr ? *text : std::string(fallback.value_or(""));
}

int NodeImporter::ChoiceAttr(std::string_view name, const std::vector<std::string_view>& words,
                             bool optional) {
  const std::string text = optional ? StringAttr(name, words[0]) : StringAttr(name);
  const auto found = std::find(words.begin(), words.end(), text);
  if (found != words.end()) return static_cast<int>(found - words.begin());
  Reject(*this, "the attribute '", name, "' is ", Quoted(text), ", not one of ", Join(words));
  return 0;
}

DType NodeImporter::TypeAttr(std::string_view name, std::optional<DType> fallback) {
  const SourceType* type =
      SingleAttr(name, &SourceAttribute::types, "a type", fallback.has_value());
  if (type == nullptr) return fallback.value_or(DType::kF32);
  if (type->dtype) return type->dtype == real_ ? real_ : Widened(*type->dtype);
  if (type->name == "complex128") return DType::kC64;
  Refuse(*this, "the type ", Printable(type->name), " has no equivalent");
  return DType::kF32;
}

}  // namespace flatlite::importer
