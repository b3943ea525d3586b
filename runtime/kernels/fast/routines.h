// The inner loops, which are compiled once for each instruction set. They know only pointers and
// counts: the kernels choose what to call, and split the work among threads.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "graph/ops/activation.h"
#include "graph/ops/elementwise.h"
#include "runtime/kernels/reference/quantized_params.h"

namespace flatlite::fast {

inline constexpr int kProductTileRows = 6;
inline constexpr int kDepthwiseTilePixels = 7;
// An int8 depthwise filter is summed in float32, which is exact for this many taps.
inline constexpr int kMaxExactTaps = 128;
// An int16 one is summed in int32.
inline constexpr int kMaxWideTaps = 511;
// Four times the sum of a 3x3 int8 filter with this many channels fits 32 bits.
inline constexpr int kDeepestInt8Winograd = INT32_MAX / (4 * 9 * 128 * 128);
// No instruction set has wider panels.
inline constexpr int kWidestPanel = 32;

// The size of a tile of AMX, and the least work for which it beats vectors.
inline constexpr int kAmxRows = 16;
inline constexpr int kAmxDepth = 64;
inline constexpr int kFewestAmxRows = 8;
inline constexpr int kShortestAmxRun = 48;

// An odd number of cache lines, so that a tile's rows do not compete for a place in the cache.
constexpr int64_t AmxRowBytes(int64_t depth) {
  return ((depth + kAmxDepth - 1) / kAmxDepth | 1) * kAmxDepth;
}

// What is known of the shifts. The more is known, the fewer instructions a rescaling takes.
enum class Rescaling : uint8_t {
  kAny,
  kBelowHalf,  // Every shift is negative.
  kRectified,  // Every shift is below -1, and what is negative is clamped away.
};

// Converts int32 sums to int8. Each array has an entry for each channel, plus one panel of padding.
struct Requantization {
  const int32_t* fractions = nullptr;
  const int32_t* shifts = nullptr;
  Rescaling rescaling = Rescaling::kAny;
  OutputStage output;
};

// Takes the int32 sums of a hybrid product to float32.
struct Dequantization {
  const float* column_scales = nullptr;
  const float* row_scales = nullptr;
  const int32_t* row_zero_points = nullptr;
  int64_t row_step = 0;  // Zero where all rows share one scale and zero point.

  Dequantization From(int64_t row) const {
    return {column_scales, row_scales + row, row_zero_points + row, row_step};
  }
};

// Multiplies rows of the input by panels of weights. A row is a few runs of adjacent elements, so
// it can be the patch under a filter. Offsets count elements.
struct Product {
  const void* input = nullptr;  // float32, or staged int8.
  int64_t rows = 0;
  const int64_t* row_offsets = nullptr;
  std::span<const int64_t> run_offsets;
  int64_t run_length = 0;  // For integers, a multiple of the depth group.

  const std::byte* panels = nullptr;       // See packing.h.
  const std::byte* next_panels = nullptr;  // To prefetch, unless they are the same panels again.
  int64_t panel_bytes = 0;
  int64_t columns = 0;
  const void* bias = nullptr;  // Optional: int32 for an integer result, else float32.

  void* output = nullptr;
  const int64_t* output_offsets = nullptr;  // One for each row.

  // Set if the offsets of the rows and of their results are evenly spaced.
  bool evenly_spaced = false;
  // Set only if AMX is to be used: scratch memory after the staged input, of AmxRowBytes for each
  // row and for a tile's rows more. Zeros must then fill the panels up to whole tiles.
  std::byte* gathered = nullptr;

  Bounds bounds;  // Of a float32 result.
  // For a result of int8, or of the int32 sums themselves:
  int32_t input_zero_point = 0;
  const int32_t* row_terms = nullptr;  // Optional: added to each sum of a row.
  Requantization requantization;
  // For a hybrid product:
  Dequantization dequantization;
};

// Multiplies adjacent rows of int16 by panels of [depth / 2][column][2], in whole tiles and panels.
struct PairProduct {
  const int16_t* input = nullptr;
  int64_t rows = 0;
  int64_t depth = 0;  // Even.
  const int16_t* panels = nullptr;
  const int16_t* next_panels = nullptr;  // To prefetch.
  int64_t columns = 0;
  int32_t* output = nullptr;
};

// What takes the sixteen sums of an int8 tile to its pixels. See winograd_int8.cc.
struct WinogradFinish {
  int64_t term_stride = 0;
  int64_t channels = 0;
  const int32_t* bias = nullptr;         // Optional.
  const int32_t* column_sums = nullptr;  // In whole panels.
  int32_t input_zero_point = 0;
  Requantization requantization;
};

// Int4 weights lie in chunks of this depth, whose sums 16 bits can hold.
inline constexpr int kNibbleChunk = 32;

// Multiplies rows of int8 by panels of int4 weights, which int4_product.cc lays out.
struct Int4Product {
  const int8_t* input = nullptr;  // Each row is read to the end of its last chunk.
  int64_t rows = 0;
  int64_t depth = 0;
  int64_t block_size = 0;               // Zero where each column has one scale.
  const int32_t* input_sums = nullptr;  // Of each row or each of its blocks, times -8.
  Dequantization dequantization;        // With a scale and a zero point for each row.
  const std::byte* panels = nullptr;
  int64_t panel_bytes = 0;
  int64_t columns = 0;
  const float* bias = nullptr;  // Optional.
  float* output = nullptr;
  int64_t output_stride = 0;
  Bounds bounds;
};

// One row of a depthwise convolution's result. A whole tile of pixels and panel of channels is
// read even where fewer are left, so the input needs that much to spare.
struct DepthwiseRow {
  std::span<const float* const> taps;  // The input that each weight multiplies at the first pixel.
  int64_t pixels = 0;
  int64_t pixel_step = 0;
  int64_t channels = 0;
  const float* weights = nullptr;  // [panel][tap][channel]
  int64_t panel_step = 0;
  const void* bias = nullptr;  // Optional.
  void* output = nullptr;
  Bounds bounds;
  Requantization requantization;
};

// The same for int8 dot products. Each element of a tap holds one channel of four rows.
struct DepthwiseQuadRow {
  std::span<const int32_t* const> taps;
  int64_t pixels = 0;
  int64_t pixel_step = 0;
  int64_t channels = 0;
  const std::byte* panels = nullptr;  // See packing.h.
  int64_t panel_bytes = 0;
  const void* bias = nullptr;  // Optional.
  int8_t* output = nullptr;
  int32_t input_zero_point = 0;
  Requantization requantization;
};

// The same, read from the input itself. There is at least a tile of pixels, and a vector of float32
// channels or a panel of int8 ones. Padding is at most half the filter's width on each side.
struct DirectDepthwiseRow {
  std::span<const void* const> lines;  // The input's row under each row of the weights.
  int64_t input_pixels = 0;
  int64_t pad_before = 0;
  float padding = 0;  // The input's zero point.
  int64_t pixels = 0;
  int64_t channels = 0;
  const float* weights = nullptr;      // [row][tap][channel]
  const float* weight_sums = nullptr;  // For int8: of each channel.
  const void* bias = nullptr;          // Optional.
  void* output = nullptr;
  Bounds bounds;
  Requantization requantization;
};

// The channels of one int16 pixel, and the weights that multiply them.
struct WideTap {
  const int16_t* input = nullptr;
  const int8_t* weights = nullptr;
};

// Rows of two operands, and the adjacent rows of their result. Strides count elements.
struct Plane {
  struct Operand {
    const std::byte* data = nullptr;
    int64_t row_stride = 0;
    int64_t column_stride = 0;  // 1, or 0 where it is broadcast.
  };

  Operand a;
  Operand b;
  std::byte* result = nullptr;
  int64_t rows = 0;
  int64_t columns = 0;
};

// A shortcut for int8 addition, which the reference rounds five times. The result, minus the zero
// point, equals (a * a_factor + b * b_factor + offset) >> fraction_bits wherever that has one of
// `sure_bits` set.
struct SumEstimate {
  bool usable = false;
  int32_t a_factor = 0;
  int32_t b_factor = 0;
  int32_t offset = 0;
  int32_t fraction_bits = 0;
  int32_t sure_bits = 0;
};

// A rectangle of pixels, to be folded into one. Strides count elements.
struct Patch {
  const void* first = nullptr;
  int64_t rows = 0;
  int64_t row_stride = 0;
  int64_t columns = 0;
  int64_t channels = 0;
};

// All but the last give NaN if they meet one.
enum class Fold : uint8_t { kSum, kMax, kMin, kMaxNumber };

// Weights for int8 have this many bits below the point.
inline constexpr int kBilinearBits = 10;

template <class Weight>
struct BilinearPixel {
  int64_t left = 0;  // Offsets in a line.
  int64_t right = 0;
  Weight right_weight = 0;
};

// One row of a resized image.
template <class T, class Weight>
struct BilinearRow {
  const T* upper = nullptr;
  const T* lower = nullptr;
  Weight lower_weight = 0;
  std::span<Weight> line;  // Scratch memory as long as an input row, with a panel to spare.
  std::span<const BilinearPixel<Weight>> pixels;
  int64_t channels = 0;
  T* output = nullptr;
};

using DirectDepthwise = void (*)(const DirectDepthwiseRow&);
using FloatMap = void (*)(const float* from, int64_t count, float* to);
using FloatPlane = void (*)(const Plane&, Bounds);
// to[c][r] = from[r][c]. Strides count elements.
using Transposition = void (*)(const void* from, int64_t from_stride, int64_t rows, int64_t columns,
                               void* to, int64_t to_stride);

// No routine's result may overlap its operands.
struct Routines {
  std::string_view name;
  // The columns that a product computes at once.
  int panel_width = 0;
  // How many adjacent int8 inputs one instruction multiplies and sums.
  int depth_group = 0;
  // The bytes of an int8 input once it is staged for a product.
  int staged_size = 0;
  bool has_amx = false;

  void (*stage_int8)(const int8_t* from, int64_t count, void* to) = nullptr;
  void (*fill_staged)(int32_t value, int64_t count, void* to) = nullptr;
  void (*sum_panel)(const int8_t* weights, int64_t depth, int32_t* sums) = nullptr;
  void (*product_float)(const Product&) = nullptr;
  // Skips the input's zeros, so the weights must be finite. Null unless it is known to be faster.
  void (*product_sparse)(const Product&) = nullptr;
  void (*product_int8)(const Product&) = nullptr;
  void (*product_int32)(const Product&) = nullptr;
  void (*product_hybrid)(const Product&) = nullptr;
  void (*product_int4)(const Int4Product&) = nullptr;

  // See winograd.cc. Counts are at least half a panel, but for the output, which skips null pixels.
  void (*winograd_filter)(const float* taps, int64_t count, float* terms,
                          int64_t term_stride) = nullptr;
  void (*winograd_input)(const std::array<const float*, 16>& pixels, int64_t channels, float* terms,
                         int64_t term_stride) = nullptr;
  void (*winograd_output)(const float* terms, int64_t term_stride, int64_t channels,
                          const float* bias, Bounds bounds,
                          const std::array<float*, 4>& pixels) = nullptr;

  // The same for int8, where the depth group is 2. Counts are at least a panel.
  void (*winograd_filter_int8)(const int8_t* taps, int64_t count, int16_t* terms,
                               int64_t term_stride) = nullptr;
  void (*winograd_input_int8)(const std::array<const int8_t*, 16>& pixels, int64_t channels,
                              int16_t* terms, int64_t term_stride) = nullptr;
  void (*product_pairs)(const PairProduct&) = nullptr;
  void (*winograd_output_int8)(const int32_t* terms, const WinogradFinish&,
                               const std::array<int8_t*, 4>& pixels) = nullptr;

  void (*depthwise_float)(const DepthwiseRow&) = nullptr;
  void (*depthwise_int8)(const DepthwiseRow&) = nullptr;
  void (*depthwise_int16)(std::span<const WideTap>, int64_t channels, int32_t* sums) = nullptr;
  // Null for the widths and strides that have none.
  DirectDepthwise (*find_direct_depthwise)(bool int8, int64_t width, int64_t stride) = nullptr;
  // These two only where the depth group is 4.
  void (*stage_quads)(const std::array<const int8_t*, 4>& rows, int64_t count,
                      int32_t* to) = nullptr;
  void (*depthwise_quads)(const DepthwiseQuadRow&) = nullptr;

  void (*dequantize)(const int8_t* from, int64_t count, float scale, int32_t zero_point,
                     float* to) = nullptr;
  void (*quantize)(const float* from, int64_t count, float scale, int32_t zero_point,
                   int8_t* to) = nullptr;
  void (*quantize_block)(const float* from, int64_t count, const BlockQuantizer& quantizer,
                         int8_t* to) = nullptr;
  void (*rescale)(const int32_t* from, int64_t count, Multiplier multiplier,
                  const OutputStage& output, int8_t* to) = nullptr;

  // The two find_ functions return null for the kinds that they lack.
  FloatMap (*find_float_map)(ops::Unary::Kind) = nullptr;
  void (*clamp)(const float* from, int64_t count, Bounds bounds, float* to) = nullptr;
  void (*leaky_relu)(const float* from, int64_t count, float alpha, float* to) = nullptr;
  void (*look_up)(const uint8_t* from, int64_t count, const uint8_t* table, uint8_t* to) = nullptr;
  FloatPlane (*find_float_plane)(ops::Binary::Kind) = nullptr;
  void (*add_int8)(const Plane&, const AddParams&, const SumEstimate&) = nullptr;
  void (*subtract_int8)(const Plane&, const AddParams&, const SumEstimate&) = nullptr;
  void (*squared_difference_int8)(const Plane&, const AddParams&) = nullptr;
  void (*multiply_int8)(const Plane&, const MulParams&) = nullptr;

  // The float folds divide by `divisor`.
  void (*fold_patch)(Fold, const Patch&, float divisor, Bounds bounds, float* to) = nullptr;
  void (*fold_rows)(Fold, const float* from, int64_t rows, int64_t columns, float divisor,
                    float* to) = nullptr;
  void (*max_patch_int8)(const Patch&, const OutputStage& clamp, int8_t* to) = nullptr;
  void (*sum_patch_int8)(const Patch&, int32_t* sums) = nullptr;
  void (*sum_rows_int8)(const int8_t* from, int64_t rows, int64_t columns, int32_t* sums) = nullptr;
  void (*softmax)(const float* from, int64_t rows, int64_t columns, float beta,
                  float* to) = nullptr;
  // Looks up how far each level lies below the largest. Returns the sum of these, in Q12.
  int64_t (*exponentials_int8)(const int8_t* from, int64_t count, const int32_t* table,
                               int32_t* to) = nullptr;

  void (*bilinear_float)(const BilinearRow<float, float>&) = nullptr;
  void (*bilinear_int8)(const BilinearRow<int8_t, int32_t>&) = nullptr;

  // Sizes and strides are in bytes. Made for short rows.
  void (*copy_rows)(const void* from, int64_t from_stride, int64_t rows, int64_t bytes, void* to,
                    int64_t to_stride) = nullptr;
  Transposition transpose_bytes = nullptr;
  Transposition transpose_words = nullptr;

  // For elements of one byte or four.
  Transposition Transposer(int64_t size) const {
    return size == 1 ? transpose_bytes : transpose_words;
  }
};

// Those that this processor can run, best first. Empty if it has no SIMD that we know.
std::span<const Routines* const> AvailableRoutines();

}  // namespace flatlite::fast
