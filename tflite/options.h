// How each operator's attributes correspond to its options table. One function serves both
// directions: `link(attribute, field)` copies whichever way the context goes.
#pragma once

#include <algorithm>
#include <type_traits>

#include "graph/ops/buckets.h"
#include "graph/ops/control.h"
#include "graph/ops/elementwise.h"
#include "graph/ops/indexing.h"
#include "graph/ops/layout.h"
#include "graph/ops/neural.h"
#include "graph/ops/random.h"
#include "graph/ops/reduction.h"
#include "graph/ops/shaping.h"
#include "graph/ops/signal.h"
#include "graph/ops/state.h"
#include "support/limits.h"
#include "support/status.h"
#include "tflite/builtins.h"
#include "tflite/tensor_types.h"

namespace flatlite::options {

class Linker {
 public:
  explicit Linker(OptionsContext& context) : context(context), node(context.node) {}

  bool writing() const { return node != nullptr; }
  void Fail(const absl::Status& status) { context.status.Update(status); }
  void Feature(Need feature, bool used) { context.features |= used ? feature : kNothing; }

  template <class Attribute, class Field>
  void operator()(Attribute& attribute, Field& field) {
    if (writing()) {
      field = static_cast<Field>(attribute);
    } else {
      attribute = static_cast<Attribute>(field);
    }
  }

  void operator()(Activation& activation, schema::ActivationFunctionType& field) {
    if (!writing() && static_cast<uint8_t>(field) >= kActivationNames.size()) {
      return Fail(Unsupported("the fused activation ", static_cast<int>(field), " is no clamp"));
    }
    // The two enums agree.
    this->operator()<Activation, schema::ActivationFunctionType>(activation, field);
  }

  void operator()(Padding& padding, schema::Padding& field) {
    constexpr auto kSame = schema::Padding::SAME;
    constexpr auto kValid = schema::Padding::VALID;
    if (writing()) field = padding == Padding::kSame ? kSame : kValid;
    if (field != kSame && field != kValid) Fail(Damaged("the padding is neither SAME nor VALID"));
    padding = field == kSame ? Padding::kSame : Padding::kValid;
  }

  void operator()(DType& dtype, schema::TensorType& field) {
    if (writing()) field = TensorTypeOf(dtype);
    if (!DTypeOfTensorType(field)) Fail(Unsupported("an option names an unknown element type"));
    dtype = DTypeOfTensorType(field).value_or(dtype);
  }

  void operator()(FunctionName& function, int32_t& index) {
    const std::vector<std::string>& names = *context.subgraphs;
    if (writing()) {
      index =
          static_cast<int>(std::find(names.begin(), names.end(), function.name) - names.begin());
    }
    if (index < 0 || index >= std::ssize(names))
      return Fail(Damaged("there is no subgraph ", index));
    function.name = names[index];
  }

  // These attributes are stored only as the types of the result tensors.
  void ResultType(DType& dtype) {
    if (!writing() && !context.results.empty()) dtype = context.results[0].dtype;
  }
  void Results(std::vector<Type>& results) {
    if (!writing()) results = context.results;
  }

  // For an option that the operator has no attribute for.
  void NoActivation(schema::ActivationFunctionType field) {
    if (field != schema::ActivationFunctionType::NONE) Fail(Unsupported("it has an activation"));
  }

  OptionsContext& context;
  const Node* node;
};

// For operators whose builtin has no options table.
struct NoTable {};

template <class Options>
void LinkStrides(Window& window, Options& o, Linker& link) {
  const size_t rank = window.strides.size();
  link(window.padding, o.padding);
  link(window.strides[rank - 2], o.stride_h);
  link(window.strides[rank - 1], o.stride_w);
  if constexpr (requires { o.dilation_h_factor; }) {
    link(window.dilations[rank - 2], o.dilation_h_factor);
    link(window.dilations[rank - 1], o.dilation_w_factor);
  }
}

// With 16-bit activations, LiteRT takes the bias for int64 unless it is told otherwise.
inline bool LinkBiasType(int bias_index, schema::TensorType& field, Linker& link) {
  const Value* bias = link.writing() ? link.node->input(bias_index) : nullptr;
  if (!bias || link.node->output()->dtype() != DType::kI16 || bias->dtype() != DType::kI32) {
    return false;
  }
  field = schema::TensorType::INT32;
  return true;
}

inline void Link(ops::Conv2D& op, schema::Conv2DOptionsT& o, Linker& link) {
  LinkStrides(op.window, o, link);
  link(op.activation, o.fused_activation_function);
  link.Feature(kWithGroups,
               link.node && !MayEqual(link.node->input(0)->dim(3), link.node->input(1)->dim(3)));
  link.Feature(kWithInt32Bias, LinkBiasType(2, o.quantized_bias_type, link));
}

inline void Link(ops::DepthwiseConv2D& op, schema::DepthwiseConv2DOptionsT& o, Linker& link) {
  LinkStrides(op.window, o, link);
  link(op.activation, o.fused_activation_function);
  link.Feature(kWithDilation, op.window.dilations != Ints{1, 1});
  if (link.writing()) {
    o.depth_multiplier = static_cast<int>(
        ExactQuotient(link.node->input(1)->dim(3), link.node->input(0)->dim(3)).number_or(1));
  }
}

inline void Link(ops::TransposeConv2D& op, schema::TransposeConvOptionsT& o, Linker& link) {
  LinkStrides(op.window, o, link);
  link(op.activation, o.fused_activation_function);
  link.Feature(kWithBias, link.node && link.node->input(3));
  link.Feature(kWithActivation, op.activation != Activation::kNone);
}

template <class Convolution>
void Link(Convolution& op, schema::Conv3DOptionsT& o, Linker& link) {
  LinkStrides(op.window, o, link);
  link(op.window.strides[0], o.stride_d);
  link(op.window.dilations[0], o.dilation_d_factor);
  link(op.activation, o.fused_activation_function);
}

inline void Link(ops::FullyConnected& op, schema::FullyConnectedOptionsT& o, Linker& link) {
  link(op.activation, o.fused_activation_function);
  link(op.keep_dims, o.keep_num_dims);
  link(op.asymmetric_inputs, o.asymmetric_quantize_inputs);
  if (o.weights_format != 0 || !o.quant_spec.empty()) {
    link.Fail(Unsupported("its weights are in a special format"));
  }
  link.Feature(kWithKeptDims, op.keep_dims);
  link.Feature(kWithAsymmetricInputs, op.asymmetric_inputs);
  link.Feature(kWithInt32Bias, LinkBiasType(2, o.quantized_bias_type, link));
}

inline void Link(ops::BatchMatMul& op, schema::BatchMatMulOptionsT& o, Linker& link) {
  link(op.transpose_a, o.adj_x);
  link(op.transpose_b, o.adj_y);
  link(op.asymmetric_inputs, o.asymmetric_quantize_inputs);
  link.Feature(kWithAsymmetricInputs, op.asymmetric_inputs);
}

inline void Link(ops::Pool2D& op, schema::Pool2DOptionsT& o, Linker& link) {
  LinkStrides(op.window, o, link);
  link(op.size[0], o.filter_height);
  link(op.size[1], o.filter_width);
  link(op.activation, o.fused_activation_function);
}

inline void Link(ops::Softmax& op, schema::SoftmaxOptionsT& o, Linker& link) {
  link(op.beta, o.beta);
}

inline void Link(ops::L2Normalize& /*op*/, schema::L2NormOptionsT& o, Linker& link) {
  link.NoActivation(o.fused_activation_function);
}

inline void Link(ops::LocalResponseNorm& op, schema::LocalResponseNormalizationOptionsT& o,
                 Linker& link) {
  link(op.radius, o.radius);
  link(op.bias, o.bias);
  link(op.alpha, o.alpha);
  link(op.beta, o.beta);
}

template <class Options>
void Link(ops::Binary& op, Options& o, Linker& link) {
  link(op.activation, o.fused_activation_function);
  // The default asks for power-of-two scales, which old 16-bit LSTM cells had.
  if constexpr (requires { o.pot_scale_int16; }) o.pot_scale_int16 = false;
  if (op.kind != ops::Binary::kMul || !link.writing()) return;
  const auto scale = [](const Value* value) {
    return value->quantization() ? value->quantization()->scale() : 0;
  };
  const float product = scale(link.node->input(0)) * scale(link.node->input(1));
  link.Feature(kWithLargeScales, product > 0 && product >= scale(link.node->output()));
}

inline void Link(ops::Unary& op, schema::GeluOptionsT& o, Linker& link) {
  bool approximate = op.kind == ops::Unary::kGeluTanh;
  link(approximate, o.approximate);
  op.kind = approximate ? ops::Unary::kGeluTanh : ops::Unary::kGelu;
}

inline void Link(ops::LeakyRelu& op, schema::LeakyReluOptionsT& o, Linker& link) {
  link(op.alpha, o.alpha);
}

inline void Link(ops::FakeQuant& op, schema::FakeQuantOptionsT& o, Linker& link) {
  link(op.bits, o.num_bits);
  link(op.narrow_range, o.narrow_range);
  link.Feature(kWithNarrowRange, op.narrow_range);
  if (link.writing()) {
    o.min = link.node->input(1)->constant()->data<float>()[0];
    o.max = link.node->input(2)->constant()->data<float>()[0];
  } else {
    link.context.added_operands = {Tensor::Scalar(o.min), Tensor::Scalar(o.max)};
  }
}

inline void Link(ops::Bucketize& /*op*/, schema::BucketizeOptionsT& o, Linker& link) {
  if (link.writing()) {
    const std::span<const float> boundaries = link.node->input(1)->constant()->values<float>();
    o.boundaries.assign(boundaries.begin(), boundaries.end());
  } else {
    link.context.added_operands = {Tensor::Of<float>({std::ssize(o.boundaries)}, o.boundaries)};
  }
}

// Cast, Bitcast and Quantize.
template <class Conversion>
void Link(Conversion& op, NoTable& /*o*/, Linker& link) {
  link.ResultType(op.to);
}

inline void Link(ops::Reduce& op, schema::ReducerOptionsT& o, Linker& link) {
  link(op.keep_dims, o.keep_dims);
}

template <class Options>
void Link(ops::ArgReduce& op, Options& o, Linker& link) {
  link(op.to, o.output_type);
}

inline void Link(ops::Cumsum& op, schema::CumsumOptionsT& o, Linker& link) {
  link(op.exclusive, o.exclusive);
  link(op.reverse, o.reverse);
}

inline void Link(ops::Unique& op, schema::UniqueOptionsT& o, Linker& link) {
  link(op.index_type, o.idx_out_type);
}

inline void Link(ops::ShapeOf& op, schema::ShapeOptionsT& o, Linker& link) {
  link(op.to, o.out_type);
}

// Old files hold the shape in the options, where [0] once meant a scalar.
inline void Link(ops::Reshape& /*op*/, schema::ReshapeOptionsT& o, Linker& link) {
  const std::vector<Type>& operands = link.context.operands;
  if (link.writing() || (operands.size() > 1 && operands[1].shape.rank() == 1)) return;
  if (o.new_shape == std::vector<int32_t>{0}) o.new_shape.clear();
  link.context.added_operands = {Tensor::Of<int32_t>({std::ssize(o.new_shape)}, o.new_shape)};
}

inline void Link(ops::Squeeze& op, schema::SqueezeOptionsT& o, Linker& link) {
  if (link.writing()) o.squeeze_dims.assign(op.axes.begin(), op.axes.end());
  if (o.squeeze_dims.size() > limits::kRank) return link.Fail(Damaged("there are too many axes"));
  op.axes.assign(o.squeeze_dims.begin(), o.squeeze_dims.end());
}

inline void Link(ops::Concat& op, schema::ConcatenationOptionsT& o, Linker& link) {
  link(op.axis, o.axis);
  link.NoActivation(o.fused_activation_function);
}

inline void Link(ops::Pack& op, schema::PackOptionsT& o, Linker& link) {
  link(op.axis, o.axis);
  if (link.writing()) o.values_count = link.node->input_count();
}

inline void Link(ops::Unpack& op, schema::UnpackOptionsT& o, Linker& link) {
  link(op.axis, o.axis);
  link(op.count, o.num);
}

inline void Link(ops::Split& op, schema::SplitOptionsT& o, Linker& link) {
  link(op.count, o.num_splits);
}
inline void Link(ops::SplitV& op, schema::SplitVOptionsT& o, Linker& link) {
  link(op.count, o.num_splits);
}
inline void Link(ops::MirrorPad& op, schema::MirrorPadOptionsT& o, Linker& link) {
  link(op.symmetric, o.mode);
}

inline void Link(ops::ReverseSequence& op, schema::ReverseSequenceOptionsT& o, Linker& link) {
  link(op.sequence_axis, o.seq_dim);
  link(op.batch_axis, o.batch_dim);
}

inline void Link(ops::SpaceToDepth& op, schema::SpaceToDepthOptionsT& o, Linker& link) {
  link(op.block, o.block_size);
}
inline void Link(ops::DepthToSpace& op, schema::DepthToSpaceOptionsT& o, Linker& link) {
  link(op.block, o.block_size);
}

inline void Link(ops::StridedSlice& op, schema::StridedSliceOptionsT& o, Linker& link) {
  link(op.begin_mask, o.begin_mask);
  link(op.end_mask, o.end_mask);
  link(op.ellipsis_mask, o.ellipsis_mask);
  link(op.new_axis_mask, o.new_axis_mask);
  link(op.shrink_mask, o.shrink_axis_mask);
  link(op.end_is_offset, o.offset);
  link.Feature(kWithEllipsisOrNewAxis, (op.ellipsis_mask | op.new_axis_mask) != 0);
  link.Feature(kWithEndAsOffset, op.end_is_offset);
}

inline void Link(ops::Gather& op, schema::GatherOptionsT& o, Linker& link) {
  link(op.axis, o.axis);
  link(op.batch_dims, o.batch_dims);
  link.Feature(kWithBatchAxes, op.batch_dims != 0);
  link.Feature(kWithInt16Indices, link.node && link.node->input(1)->dtype() == DType::kI16);
}

inline void Link(ops::EmbeddingLookup& op, NoTable& /*o*/, Linker& link) {
  const OptionsContext& context = link.context;
  if (context.operands.size() == 2 && context.results.size() == 1) {
    op.dequantize = context.results[0].dtype != context.operands[1].dtype;
  }
}

inline void Link(ops::DynamicUpdateSlice& /*op*/, NoTable& /*o*/, Linker& link) {
  link.Feature(kWithInt64Indices, link.node && link.node->input(2)->dtype() == DType::kI64);
}

inline void Link(ops::OneHot& op, schema::OneHotOptionsT& o, Linker& link) {
  link(op.axis, o.axis);
}

// LiteRT requires the options table, although nothing in it is set.
inline void Link(ops::SparseToDense& /*op*/, schema::SparseToDenseOptionsT& /*o*/,
                 Linker& /*link*/) {}

template <class Options>
void Link(ops::Resize& op, Options& o, Linker& link) {
  link(op.align_corners, o.align_corners);
  link(op.half_pixel_centers, o.half_pixel_centers);
  link.Feature(kWithHalfPixelCenters, op.half_pixel_centers);
  link.Feature(kWithAlignedCorners, op.align_corners);
}

template <class Draw>
void Link(Draw& op, schema::RandomOptionsT& o, Linker& link) {
  link(op.seed, o.seed);
  link(op.seed2, o.seed2);
  if constexpr (requires { op.to; }) link.ResultType(op.to);
}

inline void Link(ops::If& op, schema::IfOptionsT& o, Linker& link) {
  link(op.then_branch, o.then_subgraph_index);
  link(op.else_branch, o.else_subgraph_index);
  link.Results(op.results);
}

inline void Link(ops::While& op, schema::WhileOptionsT& o, Linker& link) {
  link(op.condition, o.cond_subgraph_index);
  link(op.body, o.body_subgraph_index);
  link.Results(op.results);
}

inline void Link(ops::CallOnce& op, schema::CallOnceOptionsT& o, Linker& link) {
  link(op.initializer, o.init_subgraph_index);
}

inline void Link(ops::VarHandle& op, schema::VarHandleOptionsT& o, Linker& link) {
  link(op.name, o.shared_name);
  if (!o.container.empty()) op.name = Cat(o.container, '/', op.name);
}

inline void Link(ops::ReadVariable& op, NoTable& /*o*/, Linker& link) { link.Results(op.results); }

inline void Link(ops::HashTable& op, schema::HashtableOptionsT& o, Linker& link) {
  link(op.id, o.table_id);
  link(op.key_type, o.key_dtype);
  link(op.value_type, o.value_dtype);
}

}  // namespace flatlite::options
