#include "tflite/builtins.h"

#include "tflite/options.h"

namespace flatlite {
namespace {

using Code = schema::BuiltinOperator;

template <class T, class Options>
void LinkOptions(Op& op, schema::BuiltinOptionsUnion& stored, OptionsContext& context) {
  T attributes = *op.As<T>();
  options::Linker linker(context);
  Options table;
  if constexpr (std::is_same_v<Options, options::NoTable>) {
    options::Link(attributes, table, linker);
  } else {
    const auto type = schema::BuiltinOptionsUnionTraits<Options>::enum_value;
    if (stored.type == type && stored.value) table = *static_cast<const Options*>(stored.value);
    options::Link(attributes, table, linker);
    // A reshape's shape is written as its operand alone.
    if (linker.writing() && !op.Is<ops::Reshape>()) stored.Set(std::move(table));
  }
  op = attributes;
}

bool HasSameAttributes(const Node& node, const Op& op) { return SameOp(node.op(), op); }

template <int kCount>
bool HasOperands(const Node& node, const Op& /*op*/) {
  return node.input_count() == kCount;
}

bool HasOneConstantRange(const Node& node, const Op& /*op*/) {
  const Tensor* min = node.input(1)->constant();
  return min != nullptr && min->size() == 1 && node.input(2)->constant() != nullptr;
}

constexpr VersionRule Since(Release release) { return {kNothing, 1, release}; }

// Of the rows for one operator, the writer takes the first that accepts the node.
[[gnu::cold]] std::vector<Builtin> ListBuiltins() {
  std::vector<Builtin> all;
  const auto add = [&all](Builtin builtin) { all.push_back(std::move(builtin)); };

  // Elementwise.
  add({Code::ABS,
       ops::Unary{ops::Unary::kAbs},
       {Since(1'13),
        {kInt8, 2, 2'04},
        {kInt16, 3, 2'05},
        {kInt16 | kUnscaled, 4, 2'06},
        {kInt32, 5, 2'12}}});
  add({Code::NEG, ops::Unary{ops::Unary::kNeg}, {Since(1'09)}});
  add({Code::EXP,
       ops::Unary{ops::Unary::kExp},
       {Since(1'07), {kInt8, 2, 2'12}, {kInt16, 2, 2'12}}});
  add({Code::LOG,
       ops::Unary{ops::Unary::kLog},
       {Since(1'14), {kInt8, 2, 2'15}, {kInt16, 2, 2'15}}});
  add({Code::SIN, ops::Unary{ops::Unary::kSin}, {Since(1'09)}});
  add({Code::COS, ops::Unary{ops::Unary::kCos}, {Since(1'14)}});
  add({Code::SQRT, ops::Unary{ops::Unary::kSqrt}, {Since(1'10)}});
  add({Code::RSQRT,
       ops::Unary{ops::Unary::kRsqrt},
       {Since(1'10), {kInt8, 2, 2'05}, {kInt16, 3, 2'15}}});
  add({Code::SQUARE, ops::Unary{ops::Unary::kSquare}, {Since(1'12)}});
  add({Code::FLOOR, ops::Unary{ops::Unary::kFloor}, {Since(1'09)}});
  add({Code::CEIL, ops::Unary{ops::Unary::kCeil}, {Since(1'14)}});
  add({Code::ROUND, ops::Unary{ops::Unary::kRound}, {Since(1'14)}});
  add({Code::SIGN, ops::Unary{ops::Unary::kSign}, {Since(2'11), {kInt32, 2, 2'12}}});
  add({Code::LOGICAL_NOT, ops::Unary{ops::Unary::kLogicalNot}, {Since(1'11)}});
  add({Code::LOGISTIC,
       ops::Unary{ops::Unary::kLogistic},
       {Since(1'14), {kInt8, 2, 1'14}, {kInt16, 3, 2'03}}});
  add({Code::TANH,
       ops::Unary{ops::Unary::kTanh},
       {Since(1'14), {kInt8, 2, 1'14}, {kInt16, 3, 2'03}}});
  add({Code::ELU, ops::Unary{ops::Unary::kElu}, {Since(1'14)}});
  add({Code::HARD_SWISH, ops::Unary{ops::Unary::kHardSwish}, {Since(1'15)}});
  add({Code::GELU,
       ops::Unary{ops::Unary::kGelu},
       {Since(2'09), {kInt8, 2, 2'09}},
       LinkOptions<ops::Unary, schema::GeluOptionsT>});
  add({Code::GELU,
       ops::Unary{ops::Unary::kGeluTanh},
       {Since(2'09), {kInt8, 2, 2'09}},
       LinkOptions<ops::Unary, schema::GeluOptionsT>});
  add({Code::ZEROS_LIKE, ops::Unary{ops::Unary::kZerosLike}, {Since(1'12)}});
  add({Code::REAL, ops::Unary{ops::Unary::kReal}, {Since(2'05)}});
  add({Code::IMAG, ops::Unary{ops::Unary::kImag}, {Since(2'05)}});
  add({Code::COMPLEX_ABS, ops::Unary{ops::Unary::kComplexAbs}, {Since(2'05)}});
  add({Code::ADD,
       ops::Binary{ops::Binary::kAdd},
       {Since(1'05),
        {kInt8, 2, 1'14},
        {kInt16, 3, 2'04},
        {kInt64, 4, 2'06},
        {kInt16 | kUnscaled, 5, 2'13}},
       LinkOptions<ops::Binary, schema::AddOptionsT>});
  add({Code::SUB,
       ops::Binary{ops::Binary::kSub},
       {Since(1'06), {kInt8, 2, 1'14}, {kRank5, 3, 2'03}, {kInt64, 4, 2'04}, {kInt16, 5, 2'04}},
       LinkOptions<ops::Binary, schema::SubOptionsT>});
  // A: the scales multiply to more than the result's.
  add({Code::MUL,
       ops::Binary{ops::Binary::kMul},
       {Since(1'05),
        {kInt8, 2, 1'14},
        {kFeatureA, 3, 1'15},
        {kInt16, 4, 2'03},
        {kInt64, 5, 2'06},
        {kComplex, 6, 2'11},
        {kUint32, 7, 2'13},
        {kInt16 | kUnscaled, 7, 2'13}},
       LinkOptions<ops::Binary, schema::MulOptionsT>});
  add({Code::DIV,
       ops::Binary{ops::Binary::kDiv},
       {Since(1'06), {kRank5, 2, 2'03}},
       LinkOptions<ops::Binary, schema::DivOptionsT>});
  add({Code::FLOOR_DIV,
       ops::Binary{ops::Binary::kFloorDiv},
       {Since(1'14), {kFloat32, 2, 1'14}, {kInt8, 3, 2'13}, {kInt16, 3, 2'13}}});
  add({Code::FLOOR_MOD,
       ops::Binary{ops::Binary::kFloorMod},
       {Since(1'13), {kInt8, 2, 2'13}, {kInt16, 2, 2'13}}});
  add({Code::POW, ops::Binary{ops::Binary::kPow}, {Since(1'10)}});
  add({Code::MAXIMUM,
       ops::Binary{ops::Binary::kMaximum},
       {Since(1'14), {kInt8, 2, 1'14}, {kRank5, 3, 2'03}, {kInt16, 4, 2'03}}});
  add({Code::MINIMUM,
       ops::Binary{ops::Binary::kMinimum},
       {Since(1'14), {kInt8, 2, 1'14}, {kRank5, 3, 2'03}, {kInt16, 4, 2'03}}});
  add({Code::SQUARED_DIFFERENCE,
       ops::Binary{ops::Binary::kSquaredDifference},
       {Since(1'14), {kInt8, 2, 2'05}}});
  add({Code::ATAN2, ops::Binary{ops::Binary::kAtan2}, {Since(2'10)}});
  add({Code::PRELU, ops::Binary{ops::Binary::kPrelu}, {Since(1'08)}});
  add({Code::EQUAL,
       ops::Binary{ops::Binary::kEqual},
       {Since(1'14), {kInt8, 2, 1'14}, {kStrings, 3, 2'03}, {kInt16, 4, 2'13}}});
  add({Code::NOT_EQUAL,
       ops::Binary{ops::Binary::kNotEqual},
       {Since(1'14), {kInt8, 2, 1'14}, {kStrings, 3, 2'03}}});
  add({Code::LESS,
       ops::Binary{ops::Binary::kLess},
       {Since(1'14), {kInt8, 2, 1'14}, {kInt16, 3, 2'13}}});
  add({Code::LESS_EQUAL, ops::Binary{ops::Binary::kLessEqual}, {Since(1'14), {kInt8, 2, 1'14}}});
  add({Code::GREATER, ops::Binary{ops::Binary::kGreater}, {Since(1'14), {kInt8, 2, 1'14}}});
  add({Code::GREATER_EQUAL,
       ops::Binary{ops::Binary::kGreaterEqual},
       {Since(1'14), {kInt8, 2, 1'14}, {kInt16, 3, 2'13}}});
  add({Code::LOGICAL_AND, ops::Binary{ops::Binary::kLogicalAnd}, {Since(1'11)}});
  add({Code::LOGICAL_OR, ops::Binary{ops::Binary::kLogicalOr}, {Since(1'11)}});
  add({Code::BITWISE_XOR, ops::Binary{ops::Binary::kBitwiseXor}, {Since(2'13)}});
  add({Code::RIGHT_SHIFT, ops::Binary{ops::Binary::kRightShift}, {Since(2'13)}});
  add({Code::RELU,
       ops::Clamp{0, kInfinity},
       {Since(1'05), {kInt8, 2, 2'01}, {kInt16, 3, 2'05}},
       nullptr,
       HasSameAttributes});
  add({Code::RELU6,
       ops::Clamp{0, 6},
       {Since(1'05), {kInt8, 2, 1'14}, {kInt16, 3, 2'05}},
       nullptr,
       HasSameAttributes});
  add({Code::RELU_N1_TO_1, ops::Clamp{-1, 1}, {Since(1'05)}, nullptr, HasSameAttributes});
  add({Code::RELU_0_TO_1, ops::Clamp{0, 1}, {Since(2'10)}, nullptr, HasSameAttributes});
  add({Code::LEAKY_RELU,
       ops::LeakyRelu{},
       {Since(1'14), {kInt16, 2, 2'03}},
       LinkOptions<ops::LeakyRelu, schema::LeakyReluOptionsT>});
  add({Code::ADD_N, ops::AddN{}, {Since(1'14)}});
  add({Code::SELECT_V2, ops::Select{}, {Since(2'02), {kUint32, 2, 2'12}}});
  add({Code::SELECT,
       ops::SelectRows{},
       {Since(1'14), {kInt8, 2, 1'14}, {kRank5, 3, 2'12}, {kUint32, 4, 2'12}}});
  add({Code::CAST,
       ops::Cast{},
       {Since(1'05),
        {kUint32, 2, 2'07},
        {kInt8, 3, 2'08},
        {kUint16, 4, 2'09},
        {kOtherFloat, 5, 2'12}},
       LinkOptions<ops::Cast, options::NoTable>});
  add({Code::BITCAST, ops::Bitcast{}, {Since(2'13)}, LinkOptions<ops::Bitcast, options::NoTable>});
  add({Code::QUANTIZE,
       ops::Quantize{},
       {Since(1'14), {kInt16, 2, 1'15}, {kPerChannel, 3, 2'07}},
       LinkOptions<ops::Quantize, options::NoTable>});
  add({Code::DEQUANTIZE,
       ops::Dequantize{},
       {Since(1'14),
        {kInt8, 2, 1'14},
        {kInt16, 3, 1'15},
        {kOtherFloat, 3, 1'15},
        {kPerChannel, 5, 2'07}}});
  // A: narrow range.
  add({Code::FAKE_QUANT,
       ops::FakeQuant{},
       {Since(1'05), {kFeatureA, 2, 1'10}},
       LinkOptions<ops::FakeQuant, schema::FakeQuantOptionsT>,
       HasOneConstantRange});

  // Neural.
  // A: groups. B: an int32 bias with 16-bit activations.
  add({Code::CONV_2D,
       ops::Conv2D{},
       {Since(1'05),
        {kHybrid, 2, 1'14},
        {kInt8, 3, 1'14},
        {kInt16, 4, 2'03},
        {kHybrid | kPerChannel, 5, 2'04},
        {kFeatureA, 6, 2'09},
        {kFeatureB, 8, 2'15}},
       LinkOptions<ops::Conv2D, schema::Conv2DOptionsT>});
  // A: dilation.
  add({Code::DEPTHWISE_CONV_2D,
       ops::DepthwiseConv2D{},
       {Since(1'05),
        {kFeatureA, 2, 1'12},
        {kInt8, 3, 1'14},
        {kHybrid, 4, 2'02},
        {kInt16, 5, 2'03},
        {kHybrid | kPerChannel, 6, 2'03}},
       LinkOptions<ops::DepthwiseConv2D, schema::DepthwiseConv2DOptionsT>});
  // A: a bias. B: an activation.
  add({Code::TRANSPOSE_CONV,
       ops::TransposeConv2D{},
       {Since(1'09),
        {kInt8, 2, 2'02},
        {kInt16, 2, 2'02},
        {kHybrid, 2, 2'02},
        {kFeatureA, 3, 2'03},
        {kFeatureB, 4, 2'13}},
       LinkOptions<ops::TransposeConv2D, schema::TransposeConvOptionsT>});
  add({Code::CONV_3D,
       ops::Conv3D{},
       {Since(2'05)},
       LinkOptions<ops::Conv3D, schema::Conv3DOptionsT>});
  add({Code::CONV_3D_TRANSPOSE,
       ops::TransposeConv3D{},
       {Since(2'06)},
       LinkOptions<ops::TransposeConv3D, schema::Conv3DOptionsT>});
  // A: keep_dims. B: asymmetric inputs, or an int32 bias with 16-bit activations.
  add({Code::FULLY_CONNECTED,
       ops::FullyConnected{},
       {Since(1'05),
        {kHybrid, 3, 1'14},
        {kInt8, 4, 1'14},
        {kFeatureA, 5, 2'00},
        {kInt16, 7, 2'03},
        {kHybrid | kFeatureB, 9, 2'03},
        {kInt16 | kFeatureB, 11, 2'15},
        {kHybrid | kPerChannel, 12, 2'17}},
       LinkOptions<ops::FullyConnected, schema::FullyConnectedOptionsT>});
  // A: asymmetric inputs.
  add({Code::BATCH_MATMUL,
       ops::BatchMatMul{},
       {Since(2'03), {kInt8, 2, 2'03}, {kInt16, 3, 2'04}, {kHybrid | kFeatureA, 4, 2'05}},
       LinkOptions<ops::BatchMatMul, schema::BatchMatMulOptionsT>});
  add({Code::MAX_POOL_2D,
       ops::Pool2D{ops::Pool2D::kMax},
       {Since(1'05), {kInt8, 2, 1'14}, {kInt16, 3, 2'03}},
       LinkOptions<ops::Pool2D, schema::Pool2DOptionsT>});
  add({Code::AVERAGE_POOL_2D,
       ops::Pool2D{ops::Pool2D::kAverage},
       {Since(1'05), {kInt8, 2, 1'14}, {kInt16, 3, 2'03}},
       LinkOptions<ops::Pool2D, schema::Pool2DOptionsT>});
  add({Code::L2_POOL_2D,
       ops::Pool2D{ops::Pool2D::kL2},
       {Since(1'05)},
       LinkOptions<ops::Pool2D, schema::Pool2DOptionsT>});
  add({Code::SOFTMAX,
       ops::Softmax{},
       {Since(1'05), {kInt8, 2, 1'14}, {kInt16, 3, 2'03}},
       LinkOptions<ops::Softmax, schema::SoftmaxOptionsT>});
  add({Code::LOG_SOFTMAX, ops::LogSoftmax{}, {Since(1'14), {kInt8, 2, 1'14}}});
  add({Code::L2_NORMALIZATION,
       ops::L2Normalize{},
       {Since(1'05), {kInt8, 2, 1'14}},
       LinkOptions<ops::L2Normalize, schema::L2NormOptionsT>});
  add({Code::LOCAL_RESPONSE_NORMALIZATION,
       ops::LocalResponseNorm{},
       {Since(1'05)},
       LinkOptions<ops::LocalResponseNorm, schema::LocalResponseNormalizationOptionsT>});

  // Reductions.
  add({Code::SUM,
       ops::Reduce{ops::Reduce::kSum},
       {Since(1'10), {kInt8, 2, 1'15}},
       LinkOptions<ops::Reduce, schema::ReducerOptionsT>});
  add({Code::MEAN,
       ops::Reduce{ops::Reduce::kMean},
       {Since(1'06), {kInt8, 2, 1'14}, {kInt16, 3, 2'04}},
       LinkOptions<ops::Reduce, schema::ReducerOptionsT>});
  add({Code::REDUCE_PROD,
       ops::Reduce{ops::Reduce::kProd},
       {Since(1'11), {kInt8, 2, 2'06}, {kInt16, 2, 2'06}},
       LinkOptions<ops::Reduce, schema::ReducerOptionsT>});
  add({Code::REDUCE_MAX,
       ops::Reduce{ops::Reduce::kMax},
       {Since(1'11), {kInt8, 2, 1'14}, {kInt16, 3, 2'05}},
       LinkOptions<ops::Reduce, schema::ReducerOptionsT>});
  add({Code::REDUCE_MIN,
       ops::Reduce{ops::Reduce::kMin},
       {Since(1'11), {kInt8, 2, 1'14}, {kInt16, 3, 2'05}},
       LinkOptions<ops::Reduce, schema::ReducerOptionsT>});
  add({Code::REDUCE_ANY,
       ops::Reduce{ops::Reduce::kAny},
       {Since(1'11)},
       LinkOptions<ops::Reduce, schema::ReducerOptionsT>});
  add({Code::REDUCE_ALL,
       ops::Reduce{ops::Reduce::kAll},
       {Since(2'06)},
       LinkOptions<ops::Reduce, schema::ReducerOptionsT>});
  add({Code::ARG_MAX,
       ops::ArgReduce{ops::ArgReduce::kMax},
       {Since(1'09), {kInt8, 2, 1'14}, {kBoolean, 3, 2'09}},
       LinkOptions<ops::ArgReduce, schema::ArgMaxOptionsT>});
  add({Code::ARG_MIN,
       ops::ArgReduce{ops::ArgReduce::kMin},
       {Since(1'09), {kInt8, 2, 1'14}, {kBoolean, 3, 2'09}},
       LinkOptions<ops::ArgReduce, schema::ArgMinOptionsT>});
  add({Code::CUMSUM,
       ops::Cumsum{},
       {Since(2'04)},
       LinkOptions<ops::Cumsum, schema::CumsumOptionsT>});
  add({Code::TOPK_V2, ops::TopK{}, {Since(1'07), {kInt8, 2, 1'14}, {kInt16, 3, 2'13}}});
  add({Code::UNIQUE,
       ops::Unique{},
       {Since(1'14)},
       LinkOptions<ops::Unique, schema::UniqueOptionsT>});
  add({Code::UNSORTED_SEGMENT_SUM,
       ops::UnsortedSegment{ops::UnsortedSegment::kSum},
       {Since(2'10)}});
  add({Code::UNSORTED_SEGMENT_PROD,
       ops::UnsortedSegment{ops::UnsortedSegment::kProd},
       {Since(2'10)}});
  add({Code::UNSORTED_SEGMENT_MAX,
       ops::UnsortedSegment{ops::UnsortedSegment::kMax},
       {Since(2'10)}});
  add({Code::UNSORTED_SEGMENT_MIN,
       ops::UnsortedSegment{ops::UnsortedSegment::kMin},
       {Since(2'11)}});
  add({Code::SEGMENT_SUM, ops::SegmentSum{}, {Since(2'02)}});

  // Shapes.
  add({Code::SHAPE,
       ops::ShapeOf{},
       {Since(1'10)},
       LinkOptions<ops::ShapeOf, schema::ShapeOptionsT>});
  add({Code::RANK, ops::RankOf{}, {Since(1'14)}});
  add({Code::RESHAPE,
       ops::Reshape{},
       {Since(1'05)},
       LinkOptions<ops::Reshape, schema::ReshapeOptionsT>});
  add({Code::EXPAND_DIMS, ops::ExpandDims{}, {Since(1'10)}});
  add({Code::SQUEEZE,
       ops::Squeeze{},
       {Since(1'06), {kStrings, 2, 2'05}},
       LinkOptions<ops::Squeeze, schema::SqueezeOptionsT>});
  add({Code::FILL,
       ops::Fill{},
       {Since(1'13),
        {kBoolean, 2, 2'03},
        {kStrings, 2, 2'03},
        {kInt8, 3, 2'05},
        {kInt16, 3, 2'05},
        {kOtherFloat, 4, 2'12}}});
  add({Code::RANGE, ops::Range{}, {Since(1'13), {kInt64, 2, 2'14}}});
  // It has no version 1.
  add({Code::BROADCAST_TO,
       ops::BroadcastTo{},
       {Since(2'05), {kNothing, 2, 2'05}, {kInt8, 3, 2'05}, {kInt16, 3, 2'05}}});
  add({Code::BROADCAST_ARGS, ops::BroadcastShapes{}, {Since(2'06)}});

  // Layout.
  add({Code::TRANSPOSE,
       ops::Transpose{},
       {Since(1'06),
        {kInt8, 2, 1'14},
        {kBoolean, 3, 1'15},
        {kRank5, 4, 2'03},
        {kInt16, 5, 2'04},
        {kRank6, 6, 2'12}}});
  add({Code::CONCATENATION,
       ops::Concat{},
       {Since(1'05), {kInt8, 2, 1'14}, {kInt16, 3, 2'03}, {kUint32, 4, 2'14}},
       LinkOptions<ops::Concat, schema::ConcatenationOptionsT>});
  add({Code::PACK,
       ops::Pack{},
       {Since(1'11), {kInt8, 2, 1'14}, {kInt16, 3, 2'03}, {kUint32, 4, 2'13}},
       LinkOptions<ops::Pack, schema::PackOptionsT>});
  add({Code::UNPACK,
       ops::Unpack{},
       {Since(1'11), {kInt8, 2, 1'14}, {kUint8, 2, 1'14}, {kBoolean, 3, 2'02}, {kInt16, 4, 2'03}},
       LinkOptions<ops::Unpack, schema::UnpackOptionsT>});
  add({Code::SPLIT,
       ops::Split{},
       {Since(1'05), {kInt8, 2, 1'14}, {kInt32, 3, 1'14}, {kInt16, 4, 2'03}},
       LinkOptions<ops::Split, schema::SplitOptionsT>});
  add({Code::SPLIT_V,
       ops::SplitV{},
       {Since(1'14), {kInt8, 2, 2'03}},
       LinkOptions<ops::SplitV, schema::SplitVOptionsT>});
  add({Code::PAD,
       ops::Pad{},
       {Since(1'05), {kInt8, 2, 1'14}, {kInt16, 3, 2'04}, {kRank5, 4, 2'06}},
       nullptr,
       HasOperands<2>});
  add({Code::PADV2,
       ops::Pad{},
       {Since(1'09), {kInt8, 2, 1'14}, {kInt16, 3, 2'04}, {kRank5, 4, 2'06}}});
  add({Code::MIRROR_PAD,
       ops::MirrorPad{},
       {Since(1'14), {kInt8, 2, 2'03}, {kInt16, 3, 2'12}},
       LinkOptions<ops::MirrorPad, schema::MirrorPadOptionsT>});
  add({Code::TILE, ops::Tile{}, {Since(1'11), {kStrings, 2, 2'02}, {kInt8, 3, 2'08}}});
  add({Code::REVERSE_V2, ops::Reverse{}, {Since(1'14), {kBoolean, 2, 2'02}, {kInt8, 3, 2'05}}});
  add({Code::REVERSE_SEQUENCE,
       ops::ReverseSequence{},
       {Since(1'14)},
       LinkOptions<ops::ReverseSequence, schema::ReverseSequenceOptionsT>});
  add({Code::SPACE_TO_DEPTH,
       ops::SpaceToDepth{},
       {Since(1'05), {kInt8, 2, 1'14}},
       LinkOptions<ops::SpaceToDepth, schema::SpaceToDepthOptionsT>});
  add({Code::DEPTH_TO_SPACE,
       ops::DepthToSpace{},
       {Since(2'01), {kInt8, 2, 2'05}},
       LinkOptions<ops::DepthToSpace, schema::DepthToSpaceOptionsT>});
  add({Code::SPACE_TO_BATCH_ND,
       ops::SpaceToBatch{},
       {Since(1'06), {kInt8, 2, 1'14}, {kRank3, 3, 2'03}, {kInt16, 4, 2'12}}});
  add({Code::BATCH_TO_SPACE_ND,
       ops::BatchToSpace{},
       {Since(1'06), {kInt8, 2, 1'14}, {kRank3, 3, 2'03}, {kInt16, 4, 2'12}}});

  // Indexing.
  add({Code::SLICE,
       ops::Slice{},
       {Since(1'14),
        {kInt8, 2, 1'14},
        {kStrings, 3, 1'14},
        {kInt16, 4, 2'04},
        {kRank5, 5, 2'05},
        {kUint32, 6, 2'14}}});
  // A: an ellipsis or a new axis. B: the end is an offset.
  add({Code::STRIDED_SLICE,
       ops::StridedSlice{},
       {Since(1'06),
        {kInt8, 2, 1'14},
        {kBoolean, 3, 2'01},
        {kRank5, 4, 2'02},
        {kStrings, 5, 2'05},
        {kFeatureA, 6, 2'06},
        {kUint32, 7, 2'14},
        {kFeatureB, 8, 2'14}},
       LinkOptions<ops::StridedSlice, schema::StridedSliceOptionsT>});
  // A: batch axes. B: int16 indices.
  add({Code::GATHER,
       ops::Gather{},
       {Since(1'06),
        {kInt8, 2, 1'14},
        {kBoolean, 3, 1'15},
        {kInt16, 4, 2'04},
        {kFeatureA, 5, 2'05},
        {kFeatureB, 6, 2'13}},
       LinkOptions<ops::Gather, schema::GatherOptionsT>});
  add({Code::GATHER_ND,
       ops::GatherNd{},
       {Since(1'14), {kStrings, 2, 2'03}, {kInt16, 3, 2'05}, {kBoolean, 5, 2'16}}});
  add({Code::EMBEDDING_LOOKUP,
       ops::EmbeddingLookup{},
       {Since(1'13), {kPerChannel, 4, 2'18}},
       LinkOptions<ops::EmbeddingLookup, options::NoTable>});
  add({Code::SCATTER_ND, ops::ScatterNd{}, {Since(2'01)}});
  // A: an int64 start.
  add({Code::DYNAMIC_UPDATE_SLICE,
       ops::DynamicUpdateSlice{},
       {Since(2'09), {kFeatureA, 2, 2'17}},
       LinkOptions<ops::DynamicUpdateSlice, options::NoTable>});
  add({Code::ONE_HOT,
       ops::OneHot{},
       {Since(1'11)},
       LinkOptions<ops::OneHot, schema::OneHotOptionsT>});
  add({Code::WHERE,
       ops::Where{},
       {Since(1'14),
        {kFloat32, 2, 2'08},
        {kInt8, 2, 2'08},
        {kUint8, 2, 2'08},
        {kInt32, 2, 2'08},
        {kInt64, 2, 2'08},
        {kUint32, 2, 2'08}}});
  add({Code::SPARSE_TO_DENSE,
       ops::SparseToDense{},
       {Since(1'09), {kInt64, 2, 1'14}, {kInt8, 3, 1'15}, {kUint8, 3, 1'15}},
       LinkOptions<ops::SparseToDense, schema::SparseToDenseOptionsT>});
  add({Code::MATRIX_DIAG, ops::MatrixDiag{}, {Since(1'14)}});
  add({Code::MATRIX_SET_DIAG, ops::MatrixSetDiag{}, {Since(1'14)}});

  // Images, sound and random numbers.
  // A: half-pixel centres. B: aligned corners.
  add({Code::RESIZE_BILINEAR,
       ops::Resize{ops::Resize::kBilinear},
       {Since(1'07), {kInt8, 2, 1'14}, {kFeatureA, 3, 2'02}, {kInt16, 4, 2'05}},
       LinkOptions<ops::Resize, schema::ResizeBilinearOptionsT>});
  add({Code::RESIZE_NEAREST_NEIGHBOR,
       ops::Resize{ops::Resize::kNearest},
       {Since(1'14),
        {kInt8, 2, 1'14},
        {kFeatureA, 3, 2'03},
        {kFeatureB, 3, 2'03},
        {kInt16, 4, 2'04}},
       LinkOptions<ops::Resize, schema::ResizeNearestNeighborOptionsT>});
  add({Code::NON_MAX_SUPPRESSION_V4,
       ops::NonMaxSuppression{},
       {Since(2'01)},
       nullptr,
       HasOperands<5>});
  add({Code::NON_MAX_SUPPRESSION_V5, ops::NonMaxSuppression{}, {Since(2'01)}});
  add({Code::RFFT2D, ops::Rfft2D{}, {Since(2'05)}});
  add({Code::RANDOM_UNIFORM,
       ops::Random{ops::Random::kUniform},
       {Since(2'08)},
       LinkOptions<ops::Random, schema::RandomOptionsT>});
  add({Code::RANDOM_STANDARD_NORMAL,
       ops::Random{ops::Random::kNormal},
       {Since(2'08)},
       LinkOptions<ops::Random, schema::RandomOptionsT>});
  add({Code::MULTINOMIAL,
       ops::Multinomial{},
       {Since(2'08)},
       LinkOptions<ops::Multinomial, schema::RandomOptionsT>});

  // Control flow and state.
  add({Code::IF, ops::If{}, {Since(1'15)}, LinkOptions<ops::If, schema::IfOptionsT>});
  add({Code::WHILE, ops::While{}, {Since(1'15)}, LinkOptions<ops::While, schema::WhileOptionsT>});
  add({Code::CALL_ONCE,
       ops::CallOnce{},
       {Since(2'05)},
       LinkOptions<ops::CallOnce, schema::CallOnceOptionsT>});
  add({Code::VAR_HANDLE,
       ops::VarHandle{},
       {Since(2'06)},
       LinkOptions<ops::VarHandle, schema::VarHandleOptionsT>});
  add({Code::READ_VARIABLE,
       ops::ReadVariable{},
       {Since(2'06)},
       LinkOptions<ops::ReadVariable, options::NoTable>});
  add({Code::ASSIGN_VARIABLE, ops::AssignVariable{}, {Since(2'06)}});
  add({Code::HASHTABLE,
       ops::HashTable{},
       {Since(2'05)},
       LinkOptions<ops::HashTable, schema::HashtableOptionsT>});
  add({Code::HASHTABLE_FIND, ops::TableFind{}, {Since(2'05)}});
  add({Code::HASHTABLE_IMPORT, ops::TableImport{}, {Since(2'05)}});
  add({Code::HASHTABLE_SIZE, ops::TableSize{}, {Since(2'05)}});
  return all;
}

}  // namespace

const std::vector<Builtin>& AllBuiltins() {
  static const std::vector<Builtin> all = ListBuiltins();
  return all;
}

}  // namespace flatlite
