#include "tflite/opaque_meanings.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "graph/ops/carried.h"
#include "graph/ops/elementwise.h"
#include "support/limits.h"
#include "support/status.h"
#include "tflite/flex_numbers.h"
#include "tflite/opaque_operators.h"

namespace flatlite {
namespace {

absl::StatusOr<ops::CellActivation> CellActivationOf(schema::ActivationFunctionType stored) {
  if (stored == schema::ActivationFunctionType::TANH) return ops::CellActivation{.is_tanh = true};
  const auto number = static_cast<uint8_t>(stored);
  FL_REQUIRE(number < kActivationNames.size(), "its activation is ", int{number});
  return ops::CellActivation{static_cast<Activation>(number)};
}

// The operands at `places` must be the only variable tensors.
absl::StatusOr<ops::VariableTensors> StatesAt(const Ints& places, const OpaqueRecord& record,
                                              const std::vector<KeptTensor>& kept) {
  Ints found;
  ops::VariableTensors states;
  for (size_t place = 0; place < record.operands.size(); ++place) {
    const int64_t id = record.operands[place];
    if (id < 0) continue;
    found.push_back(static_cast<int64_t>(place));
    states.ids.push_back(id);
    Type& type = states.types.emplace_back(kept[id].type);
    type.shape = Shape(kept[id].default_shape);
  }
  FL_REQUIRE(found == places, "its state is not in variable tensors of its own");
  return states;
}

template <class Options>
absl::StatusOr<ops::Lstm> LstmOf(const Options* options, const OpaqueRecord& record,
                                 const std::vector<KeptTensor>& kept) {
  FL_REQUIRE(options != nullptr, "it has no options");
  ops::Lstm op{.cell_clip = options->cell_clip(),
               .projection_clip = options->proj_clip(),
               .asymmetric_inputs = options->asymmetric_quantize_inputs()};
  FL_ASSIGN_OR_RETURN(op.activation, CellActivationOf(options->fused_activation_function()));
  FL_REQUIRE(record.operands.size() <= ops::Lstm::kPartCount, "it has too many operands");
  for (int part = 0; part < std::ssize(record.operands); ++part) {
    if (record.operands[part] == OpaqueRecord::kNextInput) op.parts.push_back(part);
  }
  Ints lasting{ops::Lstm::kOutputState, ops::Lstm::kCellState};
  std::erase_if(lasting, [&](int64_t part) { return op.PlaceOf(static_cast<int>(part)) >= 0; });
  FL_ASSIGN_OR_RETURN(op.states, StatesAt(lasting, record, kept));
  constexpr size_t kIntermediates = 5;
  FL_REQUIRE(record.intermediates.size() <= kIntermediates, "its gates have 8 bits");
  if (record.intermediates.size() == kIntermediates && record.intermediates.back() >= 0) {
    if (const QuantizationPtr& hidden = kept[record.intermediates.back()].type.quantization) {
      op.hidden_scale = hidden->scale();
      op.hidden_zero_point = static_cast<int>(hidden->zero_point());
    }
  }
  return op;
}

absl::StatusOr<ops::DetectBoxes> DetectBoxesOf(const OpaqueRecord& record) {
  absl::Status status;
  const auto read = [&]<class T>(std::string_view key, T& field, bool is_needed = true) {
    const absl::StatusOr<std::optional<double>> number = FlexNumber(record.custom_options, key);
    status.Update(number.status());
    const std::optional<double> value = number.value_or(std::nullopt);
    if (value ? !(std::abs(*value) <= INT32_MAX) : is_needed) {
      status.Update(Damaged("its option ", key, " is missing or out of range"));
    } else if (value) {
      field = static_cast<T>(*value);
    }
  };
  ops::DetectBoxes op;
  read("num_classes", op.classes);
  read("max_detections", op.max_detections);
  read("max_classes_per_detection", op.classes_per_detection);
  read("detections_per_class", op.detections_per_class, false);
  read("use_regular_nms", op.suppresses_by_class, false);
  read("nms_score_threshold", op.score_threshold, false);
  read("nms_iou_threshold", op.iou_threshold);
  read("y_scale", op.y_scale);
  read("x_scale", op.x_scale);
  read("h_scale", op.height_scale);
  read("w_scale", op.width_scale);
  FL_RETURN_IF_ERROR(status);
  return op;
}

// LiteRT takes a body of one operator, and goes by its code alone.
absl::StatusOr<int> KindOfWindowBody(const schema::Model& model, uint32_t subgraph) {
  using Code = schema::BuiltinOperator;
  const auto* body = subgraph < SizeOfVector(model.subgraphs())
                         ? model.subgraphs()->Get(subgraph)->operators()
                         : nullptr;
  FL_REQUIRE(SizeOfVector(body) == 1 &&
                 body->Get(0)->opcode_index() < SizeOfVector(model.operator_codes()),
             "its body is not one operator");
  switch (CodeOf(*model.operator_codes()->Get(body->Get(0)->opcode_index()))) {
    case Code::ADD:
    case Code::STABLEHLO_ADD: return ops::ReduceWindow::kSum;
    case Code::MUL:
    case Code::STABLEHLO_MULTIPLY: return ops::ReduceWindow::kProduct;
    case Code::MAXIMUM:
    case Code::STABLEHLO_MAXIMUM: return ops::ReduceWindow::kMax;
    case Code::MINIMUM:
    case Code::STABLEHLO_MINIMUM: return ops::ReduceWindow::kMin;
    default: return Damaged("its body is no sum, product, maximum or minimum");
  }
}

absl::StatusOr<Op> ReduceWindowOf(const schema::Model& model,
                                  const schema::StablehloReduceWindowOptions* options) {
  FL_REQUIRE(options != nullptr, "it has no options");
  const size_t rank = SizeOfVector(options->window_dimensions());
  FL_REQUIRE(rank <= limits::kRank, "it has too many axes");
  // A list that is left out changes nothing. The file need not align its numbers.
  const auto list = [](const flatbuffers::Vector<int64_t>* stored, size_t count, int64_t usual) {
    Ints numbers(count, usual);
    if (SizeOfVector(stored) == 0) return numbers;
    if (stored->size() != count || count == 0) return Ints();
    std::memcpy(numbers.data(), stored->Data(), count * sizeof(int64_t));
    return numbers;
  };
  FL_ASSIGN_OR_RETURN(const int kind, KindOfWindowBody(model, options->body_subgraph_index()));
  return Op(ops::ReduceWindow{
      kind, list(options->window_dimensions(), rank, 1), list(options->window_strides(), rank, 1),
      list(options->base_dilations(), rank, 1), list(options->window_dilations(), rank, 1),
      list(options->padding(), 2 * rank, 0)});
}

}  // namespace

bool StartsState(const Op& meaning, int operand) {
  const auto* lstm = meaning.As<ops::Lstm>();
  return lstm != nullptr && (lstm->parts[operand] == ops::Lstm::kOutputState ||
                             lstm->parts[operand] == ops::Lstm::kCellState);
}

absl::StatusOr<std::optional<Op>> ReadMeaning(const schema::Model& model,
                                              const schema::Operator& stored,
                                              const OpaqueRecord& record,
                                              const std::vector<KeptTensor>& kept,
                                              const std::vector<Type>& results) {
  using Code = schema::BuiltinOperator;
  const auto code = static_cast<Code>(record.code);
  if (code == Code::UNIDIRECTIONAL_SEQUENCE_LSTM) {
    const auto* options = stored.builtin_options_as_UnidirectionalSequenceLSTMOptions();
    FL_ASSIGN_OR_RETURN(ops::Lstm op, LstmOf(options, record, kept));
    FL_REQUIRE(!options->diagonal_recurrent_tensors(), "its recurrent weights are diagonal");
    op.time_major = options->time_major();
    return Op(std::move(op));
  }
  if (code == Code::LSTM) {
    const auto* options = stored.builtin_options_as_LSTMOptions();
    FL_REQUIRE(options == nullptr || options->kernel_type() == 0, "it asks for the basic kernel");
    FL_ASSIGN_OR_RETURN(ops::Lstm op, LstmOf(options, record, kept));
    return Op(std::move(op));
  }
  if (code == Code::SVDF) {
    const auto* options = stored.builtin_options_as_SVDFOptions();
    FL_REQUIRE(options != nullptr, "it has no options");
    ops::Svdf op{.rank = options->rank(),
                 .asymmetric_inputs = options->asymmetric_quantize_inputs()};
    FL_ASSIGN_OR_RETURN(op.activation, CellActivationOf(options->fused_activation_function()));
    FL_ASSIGN_OR_RETURN(op.states, StatesAt({4}, record, kept));
    FL_REQUIRE(std::count(&record.operands[0], &record.operands[3], OpaqueRecord::kLeftOut) == 0,
               "an operand is missing");
    return Op(std::move(op));
  }
  const auto is_input = [](int64_t operand) { return operand == OpaqueRecord::kNextInput; };
  if (!std::ranges::all_of(record.operands, is_input) || results.empty()) return std::nullopt;
  if (code == Code::CUSTOM && record.custom_code == "TFLite_Detection_PostProcess") {
    FL_ASSIGN_OR_RETURN(const ops::DetectBoxes op, DetectBoxesOf(record));
    return Op(op);
  }
  if (code == Code::STABLEHLO_REDUCE_WINDOW) {
    FL_ASSIGN_OR_RETURN(
        Op op, ReduceWindowOf(model, stored.builtin_options_2_as_StablehloReduceWindowOptions()));
    return op;
  }
  // The reader has made its operand dense.
  if (code == Code::DENSIFY) return Op(ops::Bitcast{results[0].dtype});
  const auto* softmax = stored.builtin_options_as_SoftmaxOptions();
  if (code == Code::SOFTMAX && softmax != nullptr && results[0].dtype == DType::kI16) {
    return Op(ops::SoftmaxToInt16{softmax->beta()});
  }
  return std::nullopt;
}

}  // namespace flatlite
