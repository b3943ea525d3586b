// Operators that only other tools write. flatlite runs them as the meaning of an opaque operator,
// and never makes or rewrites one.
#pragma once

#include "graph/op.h"
#include "graph/ops/activation.h"

namespace flatlite::ops {

// The tensors in which an operator keeps its state from run to run. They are not operands.
struct VariableTensors {
  Ints ids;  // The same id is the same tensor, in every node.
  std::vector<Type> types;

  void Fields(FieldVisitor& visit) {
    visit("state_ids", ids);
    visit("state_types", types);
  }
};

// A clamp, or tanh.
struct CellActivation {
  Activation clamp = Activation::kNone;
  bool is_tanh = false;

  void Fields(FieldVisitor& visit) {
    visit.Choice("activation", clamp, kActivationNames);
    visit("tanh", is_tanh);
  }
};

// (x, weights and biases...) -> the output of every step. x of rank 2 is a single step.
struct Lstm {
  // The builtin's numbers for its operands. Those of the gates follow in the order of Gate.
  enum Part : uint8_t {
    kInputWeights = 1,
    kRecurrentWeights = 5,
    kPeepholes = 9,  // The cell gate has none.
    kBiases = 12,
    kProjection = 16,
    kProjectionBias = 17,
    kOutputState = 18,
    kCellState = 19,
    kNormalizations = 20,
    kPartCount = 24,
  };
  enum Gate : uint8_t { kInputGate, kForgetGate, kCellGate, kOutputGate, kGateCount };

  Ints parts;  // For each operand, which part it is.
  // The last output, then the cell state. A state that starts from an operand in each run is left
  // out.
  VariableTensors states;
  CellActivation activation;
  float cell_clip = 0;  // Zero is no bound.
  float projection_clip = 0;
  bool time_major = false;
  bool asymmetric_inputs = false;
  // For integer kernels: the quantization of the output gate's product with the cell.
  float hidden_scale = 0;
  int hidden_zero_point = 0;

  // The part's index among the operands, or -1.
  int PlaceOf(int part) const;
  static int PeepholeOf(int gate) {
    return gate == kCellGate ? -1 : kPeepholes + gate - (gate == kOutputGate);
  }

  static constexpr std::string_view kName = "lstm";
  static constexpr Traits kTraits{.max_operands = kPartCount, .effect = Effect::kWrites};
  void Fields(FieldVisitor& visit) {
    visit("parts", parts);
    states.Fields(visit);
    activation.Fields(visit);
    visit("cell_clip", cell_clip);
    visit("projection_clip", projection_clip);
    visit("time_major", time_major);
    visit("asymmetric_inputs", asymmetric_inputs);
    visit("hidden_scale", hidden_scale);
    visit("hidden_zero_point", hidden_zero_point);
  }
  absl::Status Infer(Inference& in) const;
};

// (x [batch, inputs], feature weights [filters, inputs], time weights [filters, memory], bias?).
// Each filter remembers its last features, and each unit sums `rank` filters.
struct Svdf {
  int rank = 1;
  VariableTensors states;  // [batch, filters * memory]
  CellActivation activation;
  bool asymmetric_inputs = false;

  static constexpr std::string_view kName = "svdf";
  static constexpr Traits kTraits{.min_operands = 3, .max_operands = 4, .effect = Effect::kWrites};
  void Fields(FieldVisitor& visit) {
    visit("rank", rank);
    states.Fields(visit);
    activation.Fields(visit);
    visit("asymmetric_inputs", asymmetric_inputs);
  }
  absl::Status Infer(Inference& in) const;
};

// (encodings [1, boxes, 4 or more], scores [1, boxes, classes and perhaps a background], anchors)
// -> corners, classes, scores and their count.
struct DetectBoxes {
  int classes = 1;
  int max_detections = 1;
  int classes_per_detection = 1;
  int detections_per_class = 100;
  bool suppresses_by_class = false;  // Else by each box's best score.
  float score_threshold = 0;
  float iou_threshold = 1;
  // The encodings' divisors.
  float y_scale = 1;
  float x_scale = 1;
  float height_scale = 1;
  float width_scale = 1;

  static constexpr std::string_view kName = "detect_boxes";
  static constexpr Traits kTraits{.min_operands = 3};
  void Fields(FieldVisitor& visit) {
    visit("classes", classes);
    visit("max_detections", max_detections);
    visit("classes_per_detection", classes_per_detection);
    visit("detections_per_class", detections_per_class);
    visit("suppresses_by_class", suppresses_by_class);
    visit("score_threshold", score_threshold);
    visit("iou_threshold", iou_threshold);
    visit("y_scale", y_scale);
    visit("x_scale", x_scale);
    visit("height_scale", height_scale);
    visit("width_scale", width_scale);
  }
  absl::Status Infer(Inference& in) const;
};

// (x of 8 bits), along the last axis.
struct SoftmaxToInt16 {
  float beta = 1;

  static constexpr std::string_view kName = "softmax_to_int16";
  static constexpr Traits kTraits{};
  void Fields(FieldVisitor& visit) { visit("beta", beta); }
  absl::Status Infer(Inference& in) const;
};

// (x, initial) in float32. The initial value also fills the padding, and the gaps of a dilated x.
struct ReduceWindow {
  enum Kind : uint8_t { kSum, kProduct, kMax, kMin };

  int kind = kSum;
  // One for each axis, but two of the padding, which may be negative.
  Ints sizes;
  Ints strides;
  Ints input_dilations;
  Ints window_dilations;
  Ints padding;

  static constexpr std::string_view kName = "reduce_window";
  static constexpr Traits kTraits{.min_operands = 2};
  void Fields(FieldVisitor& visit) {
    visit("kind", kind);
    visit("sizes", sizes);
    visit("strides", strides);
    visit("input_dilations", input_dilations);
    visit("window_dilations", window_dilations);
    visit("padding", padding);
  }
  absl::Status Infer(Inference& in) const;
};

// Null for an operator that has none.
const VariableTensors* VariableTensorsOf(const Op& op);

}  // namespace flatlite::ops
