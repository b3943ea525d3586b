// Every convolution and matrix product is a filter that slides over images: a matrix is an image
// one pixel wide, and a transposed convolution is several small ones that write interleaved parts
// of the result.
//
// The result is made in bands of rows. The input under a band is first copied ("staged") where it
// needs padding or widening, so that every pixel finds its patch at the same offsets.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "runtime/kernels/fast/packing.h"
#include "runtime/kernels/fast/requantizer.h"
#include "runtime/kernels/fast/routines.h"

namespace flatlite::fast {

// Along one axis, step i multiplies taps[t] by the input's first_input + i * stride + t * dilation,
// and gives the result's first_output + i * output_step.
struct Slide {
  Ints taps = {0};  // Positions in the filter.
  int64_t steps = 1;
  int64_t first_input = 0;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t first_output = 0;
  int64_t output_step = 1;

  // How much of the input so many steps cover.
  int64_t Reach(int64_t count) const {
    return (count - 1) * stride + (std::ssize(taps) - 1) * dilation + 1;
  }
};

struct SlideAxis {
  int64_t input = 1;
  int64_t filter = 1;
  int64_t output = 1;
  std::vector<Slide> slides = {{}};  // Between them they give each position of the result once.
};

struct ProductShape {
  int64_t images = 1;
  SlideAxis y;
  SlideAxis x;
  int64_t input_channels = 0;
  int64_t output_channels = 0;
  int64_t groups = 1;
  bool filter_is_depth_major = false;  // A matrix of [in,out], not a filter of [out,H,W,in].

  static ProductShape OfMatrices(int64_t rows, int64_t depth, int64_t columns);
  double Cycles() const;  // Roughly.
  // False where padding would make the staged input or the packed filter out of proportion.
  bool IsCompact() const;
};

struct ProductArithmetic {
  enum Kind : uint8_t { kFloat, kInt8, kInt32, kHybrid };

  Kind kind = kFloat;                // kInt32 gives the sums of int8 operands as they are.
  Bounds bounds;                     // Of a float32 result.
  int32_t input_zero_point = 0;      // Unless it is float32.
  Requantizer requantizer;           // For an int8 result.
  std::vector<float> weight_scales;  // For each column of a hybrid product.
};

struct ProductOperands {
  const std::byte* input = nullptr;  // int8 for a hybrid product.
  const std::byte* packed = nullptr;
  const std::byte* bias = nullptr;
  std::byte* output = nullptr;
  const int32_t* row_terms = nullptr;  // For matrices only.
  bool skip_zeros = false;             // See Routines::product_sparse.
  // Its rows are those of a matrix, or else whole images. The columns' scales are filled in.
  Dequantization dequantization;
};

class SlidingProduct {
 public:
  // The work is cut into enough tasks for `threads`, which never changes the result.
  SlidingProduct(const Routines& routines, ProductShape shape, ProductArithmetic arithmetic,
                 int threads);

  int64_t packed_bytes() const { return packed_bytes_; }
  // Tells apart the ways in which Pack may arrange one tensor.
  Ints PackedForm() const;
  void Pack(const std::byte* filter, std::byte* packed) const;

  int64_t scratch_bytes() const { return staged_bytes_ + gathered_bytes_; }
  int64_t task_count() const { return shape_.images * bands_ * column_parts_; }
  void RunTask(int64_t task, const ProductOperands& operands, std::byte* scratch) const;

 private:
  // One slide of each axis.
  struct Phase {
    Slide y;
    Slide x;
    MatrixLayout layout;  // Of one group.
    int64_t packed_offset = 0;
    bool staged = false;
    bool uses_amx = false;
    Ints run_offsets;
    Ints row_offsets;  // For each pixel of a band, in the input or its staged copy.
    Ints output_offsets;
  };

  void ChooseBands(int threads);
  void ShareFewBands(int threads);
  void AddPhase(const Slide& y, const Slide& x);
  void Stage(const Phase& phase, const std::byte* image, int64_t first_row, int64_t rows,
             int32_t padding, std::byte* staged) const;
  void RunPanels(const Phase& phase, int64_t first_panel, int64_t end_panel,
                 const ProductOperands& operands, const Product& rows) const;

  bool integer() const { return arithmetic_.kind != ProductArithmetic::kFloat; }
  // The last chunk takes what would be too few for another.
  int64_t LargestChunk() const { return chunk_pixels_ * 3 / 2; }
  int64_t input_size() const { return integer() ? sizeof(int8_t) : sizeof(float); }
  int64_t staged_size() const { return integer() ? routines_->staged_size : sizeof(float); }
  int64_t output_size() const {
    return arithmetic_.kind == ProductArithmetic::kInt8 ? sizeof(int8_t) : sizeof(float);
  }

  const Routines* routines_;
  ProductShape shape_;
  ProductArithmetic arithmetic_;
  std::vector<Phase> phases_;
  int64_t panels_per_group_ = 0;
  int64_t band_rows_ = 0;
  int64_t bands_ = 0;
  int64_t chunk_pixels_ = 0;  // How many pixels are multiplied by all the weights at a time.
  int64_t column_parts_ = 1;
  int64_t packed_bytes_ = 0;
  int64_t staged_bytes_ = 0;
  int64_t gathered_bytes_ = 0;
};

}  // namespace flatlite::fast
