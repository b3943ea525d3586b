// Convolutions, matrix products, pooling and normalization. Images are [batch,H,W,channels].
#pragma once

#include "graph/op.h"
#include "graph/ops/activation.h"
#include "graph/ops/window.h"

namespace flatlite::ops {

// (x, filter [out,H,W,in/groups], bias?)
struct Conv2D {
  Window window;
  Activation activation = Activation::kNone;

  static constexpr std::string_view kName = "conv2d";
  static constexpr Traits kTraits{.min_operands = 2, .max_operands = 3, .scale = Scale::kWeighted};
  void Fields(FieldVisitor& visit) {
    window.Fields(visit);
    visit.Choice("activation", activation, kActivationNames);
  }
  absl::Status Infer(Inference& in) const;
};

// (x, filter [1,H,W,in*multiplier], bias?)
struct DepthwiseConv2D {
  Window window;
  Activation activation = Activation::kNone;

  static constexpr std::string_view kName = "depthwise_conv2d";
  static constexpr Traits kTraits{.min_operands = 2, .max_operands = 3, .scale = Scale::kWeighted};
  void Fields(FieldVisitor& visit) {
    window.Fields(visit);
    visit.Choice("activation", activation, kActivationNames);
  }
  absl::Status Infer(Inference& in) const;
};

// (output_shape, filter [out,H,W,in], x, bias?). Takes no dilation.
struct TransposeConv2D {
  Window window;
  Activation activation = Activation::kNone;

  static constexpr std::string_view kName = "transpose_conv2d";
  static constexpr Traits kTraits{.min_operands = 3, .max_operands = 4, .scale = Scale::kWeighted};
  void Fields(FieldVisitor& visit) {
    window.Fields(visit);
    visit.Choice("activation", activation, kActivationNames);
  }
  absl::Status Infer(Inference& in) const;
};

// (x, filter [D,H,W,in,out], bias?)
struct Conv3D {
  Window window = {Padding::kValid, {1, 1, 1}, {1, 1, 1}};
  Activation activation = Activation::kNone;

  static constexpr std::string_view kName = "conv3d";
  static constexpr Traits kTraits{.min_operands = 2, .max_operands = 3};
  void Fields(FieldVisitor& visit) {
    window.Fields(visit);
    visit.Choice("activation", activation, kActivationNames);
  }
  absl::Status Infer(Inference& in) const;
};

// (output_shape, filter [D,H,W,out,in], x, bias?)
struct TransposeConv3D {
  Window window = {Padding::kValid, {1, 1, 1}, {1, 1, 1}};
  Activation activation = Activation::kNone;

  static constexpr std::string_view kName = "transpose_conv3d";
  static constexpr Traits kTraits{.min_operands = 3, .max_operands = 4};
  void Fields(FieldVisitor& visit) {
    window.Fields(visit);
    visit.Choice("activation", activation, kActivationNames);
  }
  absl::Status Infer(Inference& in) const;
};

// (x, weights [out,in], bias?). Gives [..., out] with keep_dims; else x is read as rows of `in`.
struct FullyConnected {
  bool keep_dims = false;
  Activation activation = Activation::kNone;
  bool asymmetric_inputs = false;  // How a hybrid kernel quantizes its float input.

  static constexpr std::string_view kName = "fully_connected";
  static constexpr Traits kTraits{.min_operands = 2, .max_operands = 3, .scale = Scale::kWeighted};
  void Fields(FieldVisitor& visit) {
    visit("keep_dims", keep_dims);
    visit.Choice("activation", activation, kActivationNames);
    visit("asymmetric_inputs", asymmetric_inputs);
  }
  absl::Status Infer(Inference& in) const;
};

// (a, b), of rank 2 or more, with their leading axes broadcast.
struct BatchMatMul {
  bool transpose_a = false;
  bool transpose_b = false;
  bool asymmetric_inputs = false;  // How a hybrid kernel quantizes its float input.

  static constexpr std::string_view kName = "batch_matmul";
  static constexpr Traits kTraits{.min_operands = 2, .scale = Scale::kFree};
  void Fields(FieldVisitor& visit) {
    visit("transpose_a", transpose_a);
    visit("transpose_b", transpose_b);
    visit("asymmetric_inputs", asymmetric_inputs);
  }
  absl::Status Infer(Inference& in) const;
};

// (x). Takes no dilation. An average leaves padding out of its count.
struct Pool2D {
  enum Kind : uint8_t { kMax, kAverage, kL2 };
  static constexpr int kKindCount = kL2 + 1;

  Kind kind = kMax;
  Ints size = {1, 1};
  Window window;
  Activation activation = Activation::kNone;

  std::string_view Name() const;
  Traits GetTraits() const;
  void Fields(FieldVisitor& visit) {
    visit("size", size);
    window.Fields(visit);
    visit.Choice("activation", activation, kActivationNames);
  }
  absl::Status Infer(Inference& in) const;
};

// (x), along the last axis.
struct Softmax {
  float beta = 1;

  static constexpr std::string_view kName = "softmax";
  static constexpr Traits kTraits{.scale = Scale::kFixed};
  void Fields(FieldVisitor& visit) { visit("beta", beta); }
  absl::Status Infer(Inference& in) const;
};

// (x), along the last axis.
struct LogSoftmax {
  static constexpr std::string_view kName = "log_softmax";
  static constexpr Traits kTraits{.scale = Scale::kFixed};
  absl::Status Infer(Inference& in) const;
};

// (x): x / max(norm, 1e-6) along the last axis.
struct L2Normalize {
  static constexpr std::string_view kName = "l2_normalize";
  static constexpr Traits kTraits{.scale = Scale::kFixed};
  absl::Status Infer(Inference& in) const;
};

// (x): x / (bias + alpha * sum of squares within `radius` channels) ^ beta.
struct LocalResponseNorm {
  int radius = 5;
  float bias = 1;
  float alpha = 1;
  float beta = 0.5F;

  static constexpr std::string_view kName = "local_response_norm";
  static constexpr Traits kTraits{};
  void Fields(FieldVisitor& visit) {
    visit("radius", radius);
    visit("bias", bias);
    visit("alpha", alpha);
    visit("beta", beta);
  }
  absl::Status Infer(Inference& in) const;
};

}  // namespace flatlite::ops
