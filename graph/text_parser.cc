#include <algorithm>
#include <cctype>
#include <cmath>
#include <map>
#include <random>

#include "graph/text_form.h"
#include "graph/text_scanner.h"
#include "support/status.h"

namespace flatlite {
namespace {

bool StartsNumber(std::string_view word) {
  return word == "inf" || word == "nan" || word == "true" || word == "false" ||
         (!word.empty() && (std::isdigit(static_cast<unsigned char>(word[0])) || word[0] == '-'));
}

// Reads what stands in types and literals.
class TermParser {
 public:
  TermParser(TextScanner& in, Model& model) : in_(in), model_(model) {}

  // Calls `item` for each of the items, with commas between, before `close`.
  template <class Item>
  void ListUntil(std::string_view close, Item item) {
    if (in_.Take(close)) return;
    do item();
    while (in_.Take(","));
    in_.Expect(close);
  }

  DType ReadDType() {
    const std::string word = in_.Word();
    const std::optional<DType> dtype = ParseDType(word);
    if (!dtype) in_.Fail(Damaged(Quoted(word), " is no element type"));
    return dtype.value_or(DType::kF32);
  }

  // A symbol that is first named here stands for the dimension that `inferred` has in its place.
  Type ReadType(const Shape& inferred = Shape::Unranked()) {
    Type type{ReadDType(), Shape::Unranked(), nullptr};
    in_.Expect("[");
    if (!in_.Take("*]")) {
      Dims dims;
      ListUntil("]", [&] { dims.push_back(ReadDim(inferred[static_cast<int64_t>(dims.size())])); });
      type.shape = dims;
    }
    if (in_.Peek() == '{') type.quantization = ReadQuantization();
    return type;
  }

  QuantizationPtr ReadQuantization() {
    Quantization quantization;
    in_.Expect("{");
    do {
      quantization.scales.push_back(static_cast<float>(in_.Number()));
      quantization.zero_points.push_back(in_.Take(":") ? in_.Integer() : 0);
    } while (in_.Take(","));
    if (in_.Take("@")) quantization.axis = static_cast<int>(in_.Integer());
    if (in_.Take("/")) quantization.block_size = static_cast<int>(in_.Integer());
    in_.Expect("}");
    return std::make_shared<const Quantization>(std::move(quantization));
  }

  // Without a declared type, the literal's nesting and spelling give one.
  Tensor ReadLiteral(const Type* declared) {
    Literal literal;
    ReadElements(literal, 0);
    const DType dtype = declared != nullptr ? declared->dtype : literal.dtype;
    const Ints dims = declared != nullptr ? DimsOf(*declared) : literal.dims;
    const auto count = static_cast<size_t>(Product(dims));
    if (literal.numbers.size() == 1) {
      literal.numbers.assign(count, double{literal.numbers[0]});
      literal.strings.assign(count, std::string(literal.strings[0]));
    }
    if (literal.numbers.size() != count) in_.Fail(Damaged("the literal does not fit ", dims));
    if (!in_.ok()) return {};
    const std::vector<std::string_view> views(literal.strings.begin(), literal.strings.end());
    return (dtype == DType::kString ? Tensor::OfStrings(dims, views)
                                    : Tensor::OfNumbers(dtype, dims, literal.numbers))
        .WithQuantization(declared != nullptr ? declared->quantization : nullptr);
  }

  Tensor ReadRandom(const Type& type, const std::string& seed) {
    double lo = IsFloat(type.dtype) ? -1 : type.dtype == DType::kI8 ? -127 : 0;
    double hi = IsFloat(type.dtype) ? 1 : type.dtype == DType::kBool ? 2 : 128;
    if (in_.Take("random") && in_.Take("(")) {
      lo = in_.Number();
      in_.Expect(",");
      hi = in_.Number();
      in_.Expect(")");
    }
    std::seed_seq sequence(seed.begin(), seed.end());
    std::mt19937 bits(sequence);
    const Ints dims = DimsOf(type);
    std::vector<double> numbers(Product(dims));
    for (double& number : numbers) {
      number = lo + (hi - lo) * (static_cast<double>(bits()) / 0x1p32);
      if (!IsFloat(type.dtype)) number = std::floor(number);
    }
    return Tensor::OfNumbers(type.dtype, dims, numbers).WithQuantization(type.quantization);
  }

 private:
  struct Literal {
    DType dtype = DType::kI32;
    Ints dims;
    std::vector<double> numbers;
    std::vector<std::string> strings;
  };

  Dim ReadDim(const Dim& inferred) {
    if (in_.Take("?")) return {};
    Dim dim = 1;
    for (bool first = true; first || in_.Take("*"); first = false) {
      if (StartsNumber(in_.PeekWord())) {
        dim = dim * in_.Integer();
        continue;
      }
      const auto [symbol, is_new] = symbols_.emplace(in_.Word(), inferred);
      if (is_new && (!first || inferred.is_unknown())) symbol->second = model_.NewSymbol();
      dim = dim * symbol->second;
    }
    return dim;
  }

  Ints DimsOf(const Type& type) {
    const std::optional<Ints> dims = type.shape.numbers();
    if (dims && CheckDims(*dims).empty()) return *dims;
    in_.Fail(Damaged("a constant cannot have the shape ", type.shape));
    return {0};
  }

  void ReadElements(Literal& literal, size_t depth) {
    if (in_.Take("[")) {
      if (literal.dims.size() == depth) literal.dims.push_back(0);
      int64_t count = 0;
      ListUntil("]", [&] {
        ReadElements(literal, depth + 1);
        ++count;
      });
      if (depth < literal.dims.size()) literal.dims[depth] = count;
      return;
    }
    const bool is_string = in_.Peek() == '"';
    const std::string_view word = in_.PeekWord();
    if (is_string) {
      literal.dtype = DType::kString;
    } else if (word == "true" || word == "false") {
      literal.dtype = DType::kBool;
    } else if (word.find_first_not_of("-0123456789") != std::string_view::npos) {
      literal.dtype = DType::kF32;
    }
    literal.strings.push_back(is_string ? in_.Word() : "");
    literal.numbers.push_back(is_string ? 0 : in_.Number());
  }

  TextScanner& in_;
  Model& model_;
  std::map<std::string, Dim> symbols_;
};

// Reads the value of the one field that has the wanted name.
class FieldReader final : public FieldVisitor {
 public:
  FieldReader(TextScanner& in, TermParser& terms, std::string wanted)
      : in_(in), terms_(terms), wanted_(std::move(wanted)) {}

  bool found() const { return found_; }

  void operator()(std::string_view name, bool& value) override {
    if (Wants(name)) value = in_.Number() != 0;
  }
  void operator()(std::string_view name, int& value) override {
    if (Wants(name)) value = static_cast<int>(in_.Integer());
  }
  void operator()(std::string_view name, int64_t& value) override {
    if (Wants(name)) value = in_.Integer();
  }
  void operator()(std::string_view name, float& value) override {
    if (Wants(name)) value = static_cast<float>(in_.Number());
  }
  void operator()(std::string_view name, std::string& value) override {
    if (Wants(name)) value = in_.Word();
  }
  void operator()(std::string_view name, Ints& value) override {
    if (Wants(name)) value = terms_.ReadLiteral(nullptr).ToInts();
  }
  void operator()(std::string_view name, DType& value) override {
    if (Wants(name)) value = terms_.ReadDType();
  }
  void operator()(std::string_view name, FunctionName& value) override {
    (*this)(name, value.name);
  }
  void operator()(std::string_view name, std::vector<Type>& value) override {
    if (!Wants(name)) return;
    in_.Expect("(");
    terms_.ListUntil(")", [&] { value.push_back(terms_.ReadType()); });
  }

 private:
  void VisitChoice(std::string_view name, int& index,
                   std::span<const std::string_view> words) override {
    if (!Wants(name)) return;
    const auto word = std::find(words.begin(), words.end(), in_.Word());
    if (word == words.end()) return in_.Fail(Damaged(name, " is one of ", Join(words)));
    index = static_cast<int>(word - words.begin());
  }

  bool Wants(std::string_view name) {
    found_ |= name == wanted_;
    return name == wanted_;
  }

  TextScanner& in_;
  TermParser& terms_;
  std::string wanted_;
  bool found_ = false;
};

class ModelParser {
 public:
  explicit ModelParser(std::string_view text) : in_(text), terms_(in_, model_) {}

  absl::StatusOr<Model> Run() {
    while (in_.NextLine()) {
      ReadLine();
      if (!in_.AtLineEnd()) in_.Fail(Damaged("unexpected ", Quoted(Cat(in_.Peek()))));
    }
    FL_RETURN_IF_ERROR(in_.status());
    const Function* main = model_.FindFunction("main");
    if (model_.signatures().empty() && main != nullptr) {
      Signature& signature = model_.signatures().emplace_back();
      signature = {"serving_default", "main"};
      for (const Value* input : main->inputs()) signature.inputs.push_back(input->name());
      for (size_t i = 0; i < main->outputs().size(); ++i) {
        signature.outputs.push_back(Cat("output_", i));
      }
    }
    return std::move(model_);
  }

 private:
  void ReadLine() {
    const std::string first = in_.Word();
    if (first == "signature") return ReadSignature();
    if (first == "function") {
      function_ = &model_.AddFunction(in_.Word());
      values_.clear();
      return in_.Expect(":");
    }
    if (function_ == nullptr) function_ = &model_.AddFunction("main");
    if (first == "return") return ReadReturn();
    if (in_.Peek() == '(') {
      ReadCall(first, first);
      return;
    }
    std::vector<std::string> names{first};
    while (in_.Take(",")) names.push_back(in_.Word());
    in_.Expect("=");
    const Values values = ReadDefinition(first);
    if (values.size() != names.size()) in_.Fail(Damaged("there are ", values.size(), " results"));
    for (size_t i = 0; in_.ok() && i < names.size(); ++i) values_[names[i]] = values[i];
  }

  void ReadSignature() {
    Signature& signature = model_.signatures().emplace_back();
    signature.name = in_.Word();
    in_.Expect("=");
    signature.function = in_.Word();
    in_.Expect("(");
    terms_.ListUntil(")", [&] { signature.inputs.push_back(in_.Word()); });
    in_.Expect("->");
    in_.Expect("(");
    terms_.ListUntil(")", [&] { signature.outputs.push_back(in_.Word()); });
  }

  void ReadReturn() {
    Values outputs;
    for (bool more = !in_.AtLineEnd(); more; more = in_.Take(",")) {
      ReadOperand(Cat("output_", outputs.size()), outputs);
    }
    function_->SetOutputs(outputs);
  }

  Values ReadDefinition(const std::string& name) {
    const std::string word = in_.Word();
    if (word == "input") return {function_->AddInput(name, terms_.ReadType())};
    if (word != "constant") return ReadCall(word, name);
    const Type type = terms_.ReadType();
    const bool random = in_.AtLineEnd() || in_.PeekWord() == "random";
    return {
        function_->AddConstant(random ? terms_.ReadRandom(type, name) : terms_.ReadLiteral(&type))};
  }

  void ReadOperand(const std::string& layer, Values& operands) {
    if (in_.Peek() == '[' || in_.Peek() == '"' || StartsNumber(in_.PeekWord())) {
      return operands.push_back(function_->AddConstant(terms_.ReadLiteral(nullptr)));
    }
    if (ParseDType(in_.PeekWord())) {
      const Type type = terms_.ReadType();
      in_.Expect("=");
      return operands.push_back(function_->AddConstant(terms_.ReadLiteral(&type)));
    }
    const std::string word = in_.Word();
    if (in_.Peek() == '(') {
      const Values results = ReadCall(word, layer);
      operands.insert(operands.end(), results.begin(), results.end());
    } else if (const auto found = values_.find(word); found != values_.end()) {
      operands.push_back(found->second);
    } else {
      in_.Fail(Damaged(Quoted(word), " is not defined"));
    }
  }

  Values ReadCall(const std::string& name, const std::string& layer) {
    const auto& all = AllOperators();
    const auto found =
        std::find_if(all.begin(), all.end(), [&](const Op& op) { return op.name() == name; });
    if (found == all.end()) in_.Fail(Damaged("there is no operator ", Quoted(name)));
    Values operands;
    in_.Expect("(");
    terms_.ListUntil(")", [&] { ReadOperand(layer, operands); });
    if (!in_.ok()) return {};
    Op op = *found;
    while (!in_.PeekWord().empty()) {
      const std::string field = in_.Word();
      in_.Expect("=");
      FieldReader reader(in_, terms_, field);
      op = op.Visit(reader);
      if (!reader.found()) in_.Fail(Damaged(name, " has no attribute ", Quoted(field)));
    }
    const absl::StatusOr<Node*> node =
        function_->AddNode(op, operands, std::make_shared<const Origin>(Origin{layer}));
    in_.Fail(node.status());
    if (!in_.ok()) return {};
    if (in_.Take("->")) ReadResultTypes(**node);
    return (*node)->outputs();
  }

  void ReadResultTypes(const Node& node) {
    for (Value* output : node.outputs()) {
      if (output->index() > 0 && !in_.Take(",")) return;
      if (in_.Peek() == '{') {
        function_->SetQuantization(output, terms_.ReadQuantization());
        continue;
      }
      const Type type = terms_.ReadType(output->shape());
      if (type.dtype != output->dtype()) in_.Fail(Damaged("the result is ", output->type()));
      in_.Fail(function_->Refine(output, type.shape));
      function_->SetQuantization(output, type.quantization);
    }
  }

  TextScanner in_;
  Model model_;
  TermParser terms_;
  Function* function_ = nullptr;
  std::map<std::string, Value*> values_;
};

}  // namespace

absl::StatusOr<Model> Parse(std::string_view text) { return ModelParser(text).Run(); }

}  // namespace flatlite
