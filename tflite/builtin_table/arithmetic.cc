// The builtins that compute: elementwise, products, pools and reductions.
#include "tflite/builtin_table/rows.h"

namespace flatlite::builtin_table {
namespace {

bool HasSameAttributes(const Node& node, const Op& op) { return SameOp(node.op(), op); }

bool HasOneConstantRange(const Node& node, const Op& /*op*/) {
  const Tensor* min = node.input(1)->constant();
  return min != nullptr && min->size() == 1 && node.input(2)->constant() != nullptr;
}

bool HasConstantBoundaries(const Node& node, const Op& /*op*/) {
  return node.input(1)->constant() != nullptr;
}

}  // namespace

void AddArithmetic(std::vector<Builtin>& all) {
  // Elementwise.
  all.push_back({Code::ABS,
                 ops::Unary{ops::Unary::kAbs},
                 {Since(1'13),
                  {kInt8, 2, 2'04},
                  {kInt16, 3, 2'05},
                  {kInt16 | kUnscaled, 4, 2'06},
                  {kInt32, 5, 2'12}}});
  all.push_back({Code::NEG, ops::Unary{ops::Unary::kNeg}, {Since(1'09)}});
  all.push_back({Code::EXP,
                 ops::Unary{ops::Unary::kExp},
                 {Since(1'07), {kInt8, 2, 2'13}, {kInt16, 2, 2'13}}});
  all.push_back({Code::LOG,
                 ops::Unary{ops::Unary::kLog},
                 {Since(1'14), {kInt8, 2, 2'15}, {kInt16, 2, 2'15}}});
  all.push_back({Code::SIN, ops::Unary{ops::Unary::kSin}, {Since(1'09)}});
  all.push_back({Code::COS, ops::Unary{ops::Unary::kCos}, {Since(1'14)}});
  all.push_back({Code::SQRT, ops::Unary{ops::Unary::kSqrt}, {Since(1'10)}});
  all.push_back({Code::RSQRT,
                 ops::Unary{ops::Unary::kRsqrt},
                 {Since(1'10), {kInt8, 2, 2'05}, {kInt16, 3, 2'15}}});
  all.push_back({Code::SQUARE, ops::Unary{ops::Unary::kSquare}, {Since(1'12)}});
  all.push_back({Code::FLOOR, ops::Unary{ops::Unary::kFloor}, {Since(1'09)}});
  all.push_back({Code::CEIL, ops::Unary{ops::Unary::kCeil}, {Since(1'14)}});
  all.push_back({Code::ROUND, ops::Unary{ops::Unary::kRound}, {Since(1'14)}});
  all.push_back({Code::SIGN, ops::Unary{ops::Unary::kSign}, {Since(2'11), {kInt32, 2, 2'12}}});
  all.push_back({Code::LOGICAL_NOT, ops::Unary{ops::Unary::kLogicalNot}, {Since(1'11)}});
  all.push_back({Code::LOGISTIC,
                 ops::Unary{ops::Unary::kLogistic},
                 {Since(1'14), {kInt8, 2, 1'14}, {kInt16, 3, 2'03}}});
  all.push_back({Code::TANH,
                 ops::Unary{ops::Unary::kTanh},
                 {Since(1'14), {kInt8, 2, 1'14}, {kInt16, 3, 2'03}}});
  all.push_back({Code::ELU, ops::Unary{ops::Unary::kElu}, {Since(1'14)}});
  all.push_back({Code::HARD_SWISH, ops::Unary{ops::Unary::kHardSwish}, {Since(1'15)}});
  all.push_back({Code::GELU,
                 ops::Unary{ops::Unary::kGelu},
                 {Since(2'09), {kInt8, 2, 2'09}},
                 LinkOptions<ops::Unary, schema::GeluOptionsT>});
  all.push_back({Code::GELU,
                 ops::Unary{ops::Unary::kGeluTanh},
                 {Since(2'09), {kInt8, 2, 2'09}},
                 LinkOptions<ops::Unary, schema::GeluOptionsT>});
  all.push_back({Code::ZEROS_LIKE, ops::Unary{ops::Unary::kZerosLike}, {Since(1'12)}});
  all.push_back({Code::REAL, ops::Unary{ops::Unary::kReal}, {Since(2'05)}});
  all.push_back({Code::IMAG, ops::Unary{ops::Unary::kImag}, {Since(2'05)}});
  all.push_back({Code::COMPLEX_ABS, ops::Unary{ops::Unary::kComplexAbs}, {Since(2'05)}});
  all.push_back({Code::ADD,
                 ops::Binary{ops::Binary::kAdd},
                 {Since(1'05),
                  {kInt8, 2, 1'14},
                  {kInt16, 3, 2'04},
                  {kInt64, 4, 2'06},
                  {kInt16 | kUnscaled, 5, 2'13},
                  {kRank5 | kBroadcast, 1, 2'13}},
                 LinkOptions<ops::Binary, schema::AddOptionsT>});
  all.push_back({Code::SUB,
                 ops::Binary{ops::Binary::kSub},
                 {Since(1'06),
                  {kInt8, 2, 1'14},
                  {kRank5, 3, 2'03},
                  {kInt64, 4, 2'04},
                  {kInt16, 5, 2'04},
                  {kRank6 | kBroadcast, 3, 2'19}},
                 LinkOptions<ops::Binary, schema::SubOptionsT>});
  all.push_back({Code::MUL,
                 ops::Binary{ops::Binary::kMul},
                 {Since(1'05),
                  {kInt8, 2, 1'14},
                  {kWithLargeScales, 3, 1'15},
                  {kInt16, 4, 2'03},
                  {kInt64, 5, 2'06},
                  {kComplex, 6, 2'11},
                  {kUint32, 7, 2'13},
                  {kInt16 | kUnscaled, 7, 2'13},
                  {kRank5 | kBroadcast, 1, 2'15}},
                 LinkOptions<ops::Binary, schema::MulOptionsT>});
  all.push_back({Code::DIV,
                 ops::Binary{ops::Binary::kDiv},
                 {Since(1'06), {kRank5, 2, 2'03}},
                 LinkOptions<ops::Binary, schema::DivOptionsT>});
  all.push_back({Code::FLOOR_DIV,
                 ops::Binary{ops::Binary::kFloorDiv},
                 {Since(1'14), {kFloat32, 2, 1'14}, {kInt8, 3, 2'13}, {kInt16, 3, 2'13}}});
  all.push_back({Code::FLOOR_MOD,
                 ops::Binary{ops::Binary::kFloorMod},
                 {Since(1'13), {kInt8, 2, 2'13}, {kInt16, 2, 2'13}}});
  all.push_back({Code::POW, ops::Binary{ops::Binary::kPow}, {Since(1'10)}});
  all.push_back({Code::MAXIMUM,
                 ops::Binary{ops::Binary::kMaximum},
                 {Since(1'14), {kInt8, 2, 1'14}, {kRank5, 3, 2'03}, {kInt16, 4, 2'03}}});
  all.push_back({Code::MINIMUM,
                 ops::Binary{ops::Binary::kMinimum},
                 {Since(1'14), {kInt8, 2, 1'14}, {kRank5, 3, 2'03}, {kInt16, 4, 2'03}}});
  all.push_back({Code::SQUARED_DIFFERENCE,
                 ops::Binary{ops::Binary::kSquaredDifference},
                 {Since(1'14), {kInt8, 2, 2'05}}});
  all.push_back({Code::ATAN2, ops::Binary{ops::Binary::kAtan2}, {Since(2'10)}});
  all.push_back({Code::PRELU, ops::Binary{ops::Binary::kPrelu}, {Since(1'08)}});
  all.push_back({Code::EQUAL,
                 ops::Binary{ops::Binary::kEqual},
                 {Since(1'14), {kInt8, 2, 1'14}, {kStrings, 3, 2'03}, {kInt16, 4, 2'13}}});
  all.push_back({Code::NOT_EQUAL,
                 ops::Binary{ops::Binary::kNotEqual},
                 {Since(1'14), {kInt8, 2, 1'14}, {kStrings, 3, 2'03}}});
  all.push_back({Code::LESS,
                 ops::Binary{ops::Binary::kLess},
                 {Since(1'14), {kInt8, 2, 1'14}, {kInt16, 3, 2'13}}});
  all.push_back(
      {Code::LESS_EQUAL, ops::Binary{ops::Binary::kLessEqual}, {Since(1'14), {kInt8, 2, 1'14}}});
  all.push_back(
      {Code::GREATER, ops::Binary{ops::Binary::kGreater}, {Since(1'14), {kInt8, 2, 1'14}}});
  all.push_back({Code::GREATER_EQUAL,
                 ops::Binary{ops::Binary::kGreaterEqual},
                 {Since(1'14), {kInt8, 2, 1'14}, {kInt16, 3, 2'13}}});
  all.push_back({Code::LOGICAL_AND, ops::Binary{ops::Binary::kLogicalAnd}, {Since(1'11)}});
  all.push_back({Code::LOGICAL_OR, ops::Binary{ops::Binary::kLogicalOr}, {Since(1'11)}});
  all.push_back({Code::BITWISE_XOR, ops::Binary{ops::Binary::kBitwiseXor}, {Since(2'13)}});
  all.push_back({Code::RIGHT_SHIFT, ops::Binary{ops::Binary::kRightShift}, {Since(2'13)}});
  all.push_back({Code::RELU,
                 ops::Clamp{0, kInfinity},
                 {Since(1'05), {kInt8, 2, 2'01}, {kInt16, 3, 2'05}},
                 nullptr,
                 HasSameAttributes});
  all.push_back({Code::RELU6,
                 ops::Clamp{0, 6},
                 {Since(1'05), {kInt8, 2, 1'14}, {kInt16, 3, 2'05}},
                 nullptr,
                 HasSameAttributes});
  all.push_back({Code::RELU_N1_TO_1, ops::Clamp{-1, 1}, {Since(1'05)}, nullptr, HasSameAttributes});
  all.push_back({Code::RELU_0_TO_1, ops::Clamp{0, 1}, {Since(2'10)}, nullptr, HasSameAttributes});
  all.push_back({Code::LEAKY_RELU,
                 ops::LeakyRelu{},
                 {Since(1'14), {kInt16, 2, 2'03}},
                 LinkOptions<ops::LeakyRelu, schema::LeakyReluOptionsT>});
  all.push_back({Code::ADD_N, ops::AddN{}, {Since(1'14)}});
  all.push_back(
      {Code::SELECT_V2, ops::Select{}, {Since(2'02), {kRank5, 1, 2'10}, {kUint32, 2, 2'14}}});
  all.push_back({Code::SELECT,
                 ops::SelectRows{},
                 {Since(1'14), {kInt8, 2, 1'14}, {kRank5, 3, 2'12}, {kUint32, 4, 2'14}}});
  all.push_back({Code::CAST,
                 ops::Cast{},
                 {Since(1'05),
                  {kUint32, 2, 2'07},
                  {kInt8, 3, 2'08},
                  {kUint16, 4, 2'09},
                  {kOtherFloat, 5, 2'13}},
                 LinkOptions<ops::Cast, options::NoTable>});
  all.push_back(
      {Code::BITCAST, ops::Bitcast{}, {Since(2'13)}, LinkOptions<ops::Bitcast, options::NoTable>});
  all.push_back({Code::QUANTIZE,
                 ops::Quantize{},
                 {Since(1'14), {kInt16, 2, 1'15}, {kPerChannel, 3, 2'07}},
                 LinkOptions<ops::Quantize, options::NoTable>});
  all.push_back({Code::DEQUANTIZE,
                 ops::Dequantize{},
                 {Since(1'14),
                  {kInt8, 2, 1'14},
                  {kInt16, 3, 1'15},
                  {kOtherFloat, 3, 1'15},
                  {kPerChannel, 5, 2'07}}});
  all.push_back({Code::FAKE_QUANT,
                 ops::FakeQuant{},
                 {Since(1'05), {kWithNarrowRange, 2, 1'10}},
                 LinkOptions<ops::FakeQuant, schema::FakeQuantOptionsT>,
                 HasOneConstantRange});

  // Neural.
  all.push_back({Code::CONV_2D,
                 ops::Conv2D{},
                 {Since(1'05),
                  {kHybrid, 2, 1'14},
                  {kInt8, 3, 1'14},
                  {kInt16, 4, 2'03},
                  {kHybrid | kPerChannel, 5, 2'04},
                  {kWithGroups, 6, 2'09},
                  {kWithInt32Bias, 8, 2'15}},
                 LinkOptions<ops::Conv2D, schema::Conv2DOptionsT>});
  all.push_back({Code::DEPTHWISE_CONV_2D,
                 ops::DepthwiseConv2D{},
                 {Since(1'05),
                  {kWithDilation, 2, 1'12},
                  {kInt8, 3, 1'14},
                  {kHybrid, 4, 2'02},
                  {kInt16, 5, 2'03},
                  {kHybrid | kPerChannel, 6, 2'03}},
                 LinkOptions<ops::DepthwiseConv2D, schema::DepthwiseConv2DOptionsT>});
  all.push_back({Code::TRANSPOSE_CONV,
                 ops::TransposeConv2D{},
                 {Since(1'09),
                  {kInt8, 2, 2'02},
                  {kInt16, 2, 2'02},
                  {kHybrid, 2, 2'02},
                  {kWithBias, 3, 2'03},
                  {kWithActivation, 4, 2'13}},
                 LinkOptions<ops::TransposeConv2D, schema::TransposeConvOptionsT>});
  all.push_back({Code::CONV_3D,
                 ops::Conv3D{},
                 {Since(2'05)},
                 LinkOptions<ops::Conv3D, schema::Conv3DOptionsT>});
  all.push_back({Code::CONV_3D_TRANSPOSE,
                 ops::TransposeConv3D{},
                 {Since(2'06)},
                 LinkOptions<ops::TransposeConv3D, schema::Conv3DOptionsT>});
  all.push_back({Code::FULLY_CONNECTED,
                 ops::FullyConnected{},
                 {Since(1'05),
                  {kHybrid, 3, 1'14},
                  {kInt8, 4, 1'14},
                  {kWithKeptDims, 5, 2'00},
                  {kInt16, 7, 2'03},
                  {kHybrid | kWithAsymmetricInputs, 9, 2'03},
                  {kInt8 | kPerChannel, 4, 2'10},
                  {kInt16 | kPerChannel, 7, 2'10},
                  {kInt16 | kPerChannel | kWithKeptDims, 7, 2'19},
                  {kInt16 | kWithInt32Bias, 11, 2'15},
                  {kHybrid | kPerChannel, 12, 2'17},
                  {kInt4Weights, 12, kFirstWithInt4},
                  {kBlocks, 12, kFirstWithInt4Blocks}},
                 LinkOptions<ops::FullyConnected, schema::FullyConnectedOptionsT>});
  all.push_back({Code::BATCH_MATMUL,
                 ops::BatchMatMul{},
                 {Since(2'03),
                  {kInt8, 2, 2'03},
                  {kInt16, 3, 2'04},
                  {kHybrid | kWithAsymmetricInputs, 4, 2'05},
                  {kRank5, 1, 2'10}},
                 LinkOptions<ops::BatchMatMul, schema::BatchMatMulOptionsT>});
  all.push_back({Code::MAX_POOL_2D,
                 ops::Pool2D{ops::Pool2D::kMax},
                 {Since(1'05), {kInt8, 2, 1'14}, {kInt16, 3, 2'03}},
                 LinkOptions<ops::Pool2D, schema::Pool2DOptionsT>});
  all.push_back({Code::AVERAGE_POOL_2D,
                 ops::Pool2D{ops::Pool2D::kAverage},
                 {Since(1'05), {kInt8, 2, 1'14}, {kInt16, 3, 2'03}},
                 LinkOptions<ops::Pool2D, schema::Pool2DOptionsT>});
  all.push_back({Code::L2_POOL_2D,
                 ops::Pool2D{ops::Pool2D::kL2},
                 {Since(1'05)},
                 LinkOptions<ops::Pool2D, schema::Pool2DOptionsT>});
  all.push_back({Code::SOFTMAX,
                 ops::Softmax{},
                 {Since(1'05), {kInt8, 2, 1'14}, {kInt16, 3, 2'03}, {kInt16 | kRank5, 3, 2'19}},
                 LinkOptions<ops::Softmax, schema::SoftmaxOptionsT>});
  all.push_back({Code::LOG_SOFTMAX, ops::LogSoftmax{}, {Since(1'14), {kInt8, 2, 1'14}}});
  all.push_back({Code::L2_NORMALIZATION,
                 ops::L2Normalize{},
                 {Since(1'05), {kInt8, 2, 1'14}},
                 LinkOptions<ops::L2Normalize, schema::L2NormOptionsT>});
  all.push_back({Code::LOCAL_RESPONSE_NORMALIZATION,
                 ops::LocalResponseNorm{},
                 {Since(1'05)},
                 LinkOptions<ops::LocalResponseNorm, schema::LocalResponseNormalizationOptionsT>});

  // Reductions.
  all.push_back({Code::SUM,
                 ops::Reduce{ops::Reduce::kSum},
                 {Since(1'10), {kInt8, 2, 1'15}},
                 LinkOptions<ops::Reduce, schema::ReducerOptionsT>});
  all.push_back({Code::MEAN,
                 ops::Reduce{ops::Reduce::kMean},
                 {Since(1'06), {kInt8, 2, 1'14}, {kInt16, 3, 2'04}},
                 LinkOptions<ops::Reduce, schema::ReducerOptionsT>});
  all.push_back({Code::REDUCE_PROD,
                 ops::Reduce{ops::Reduce::kProd},
                 {Since(1'11), {kInt8, 2, 2'06}, {kInt16, 2, 2'06}},
                 LinkOptions<ops::Reduce, schema::ReducerOptionsT>});
  all.push_back({Code::REDUCE_MAX,
                 ops::Reduce{ops::Reduce::kMax},
                 {Since(1'11), {kInt8, 2, 1'14}, {kInt16, 3, 2'05}},
                 LinkOptions<ops::Reduce, schema::ReducerOptionsT>});
  all.push_back({Code::REDUCE_MIN,
                 ops::Reduce{ops::Reduce::kMin},
                 {Since(1'11), {kInt8, 2, 1'14}, {kInt16, 3, 2'05}},
                 LinkOptions<ops::Reduce, schema::ReducerOptionsT>});
  all.push_back({Code::REDUCE_ANY,
                 ops::Reduce{ops::Reduce::kAny},
                 {Since(1'11)},
                 LinkOptions<ops::Reduce, schema::ReducerOptionsT>});
  all.push_back({Code::REDUCE_ALL,
                 ops::Reduce{ops::Reduce::kAll},
                 {Since(2'06)},
                 LinkOptions<ops::Reduce, schema::ReducerOptionsT>});
  all.push_back({Code::ARG_MAX,
                 ops::ArgReduce{ops::ArgReduce::kMax},
                 {Since(1'09), {kInt8, 2, 1'14}, {kBoolean, 3, 2'09}},
                 LinkOptions<ops::ArgReduce, schema::ArgMaxOptionsT>});
  all.push_back({Code::ARG_MIN,
                 ops::ArgReduce{ops::ArgReduce::kMin},
                 {Since(1'09), {kInt8, 2, 1'14}, {kBoolean, 3, 2'09}},
                 LinkOptions<ops::ArgReduce, schema::ArgMinOptionsT>});
  all.push_back({Code::CUMSUM,
                 ops::Cumsum{},
                 {Since(2'04)},
                 LinkOptions<ops::Cumsum, schema::CumsumOptionsT>});
  all.push_back({Code::TOPK_V2, ops::TopK{}, {Since(1'07), {kInt8, 2, 1'14}, {kInt16, 3, 2'13}}});
  all.push_back({Code::UNIQUE,
                 ops::Unique{},
                 {Since(1'14)},
                 LinkOptions<ops::Unique, schema::UniqueOptionsT>});
  all.push_back({Code::UNSORTED_SEGMENT_SUM,
                 ops::UnsortedSegment{ops::UnsortedSegment::kSum},
                 {Since(2'10)}});
  all.push_back({Code::UNSORTED_SEGMENT_PROD,
                 ops::UnsortedSegment{ops::UnsortedSegment::kProd},
                 {Since(2'10)}});
  all.push_back({Code::UNSORTED_SEGMENT_MAX,
                 ops::UnsortedSegment{ops::UnsortedSegment::kMax},
                 {Since(2'10)}});
  all.push_back({Code::UNSORTED_SEGMENT_MIN,
                 ops::UnsortedSegment{ops::UnsortedSegment::kMin},
                 {Since(2'11)}});
  all.push_back({Code::BUCKETIZE,
                 ops::Bucketize{},
                 {Since(2'08)},
                 LinkOptions<ops::Bucketize, schema::BucketizeOptionsT>,
                 HasConstantBoundaries});
  all.push_back({Code::SEGMENT_SUM, ops::SegmentSum{}, {Since(2'02)}});

  // Images, sound and random numbers.
  all.push_back(
      {Code::RESIZE_BILINEAR,
       ops::Resize{ops::Resize::kBilinear},
       {Since(1'07), {kInt8, 2, 1'14}, {kWithHalfPixelCenters, 3, 2'02}, {kInt16, 4, 2'05}},
       LinkOptions<ops::Resize, schema::ResizeBilinearOptionsT>});
  all.push_back({Code::RESIZE_NEAREST_NEIGHBOR,
                 ops::Resize{ops::Resize::kNearest},
                 {Since(1'14),
                  {kInt8, 2, 1'14},
                  {kWithHalfPixelCenters, 3, 2'03},
                  {kWithAlignedCorners, 3, 2'03},
                  {kInt16, 4, 2'04}},
                 LinkOptions<ops::Resize, schema::ResizeNearestNeighborOptionsT>});
  all.push_back({Code::NON_MAX_SUPPRESSION_V4,
                 ops::NonMaxSuppression{},
                 {Since(2'01)},
                 nullptr,
                 HasOperands<5>});
  all.push_back({Code::NON_MAX_SUPPRESSION_V5, ops::NonMaxSuppression{}, {Since(2'01)}});
  all.push_back({Code::RFFT2D, ops::Rfft2D{}, {Since(2'05)}});
  all.push_back({Code::RANDOM_UNIFORM,
                 ops::Random{ops::Random::kUniform},
                 {Since(2'08)},
                 LinkOptions<ops::Random, schema::RandomOptionsT>});
  all.push_back({Code::RANDOM_STANDARD_NORMAL,
                 ops::Random{ops::Random::kNormal},
                 {Since(2'08)},
                 LinkOptions<ops::Random, schema::RandomOptionsT>});
  all.push_back({Code::MULTINOMIAL,
                 ops::Multinomial{},
                 {Since(2'08)},
                 LinkOptions<ops::Multinomial, schema::RandomOptionsT>});
}

}  // namespace flatlite::builtin_table
