// Rearranges weights into the order in which the inner loops read them.
//
// A panel holds Routines::panel_width columns, with zeros for those that are missing. Floats lie as
// [depth][column]. An int8 panel starts with each column's sum as an int32, and goes on as
// [depth / group][column][group], with each run filled up to a whole group.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>

#include "graph/shape.h"
#include "runtime/kernels/fast/routines.h"
#include "runtime/kernels/kernel.h"

namespace flatlite::fast {

// Where a matrix lies in a tensor, in elements. A column is a list of segments, such as the taps of
// a filter, and a fixed number of consecutive segments form one run of a Product.
struct MatrixLayout {
  bool integer = false;
  int64_t columns = 0;
  int64_t column_stride = 0;
  int64_t depth_stride = 1;  // One of the two strides is 1.
  Ints segment_offsets;
  int64_t segment_length = 0;
  int64_t segments_per_run = 1;
  int64_t depth_multiple = 1;  // Zeros after the last run fill a panel up to a multiple of this.
};

int64_t PackedRunLength(const Routines& routines, const MatrixLayout& layout);
int64_t PanelBytes(const Routines& routines, const MatrixLayout& layout);
void PackPanels(const Routines& routines, const MatrixLayout& layout, const std::byte* matrix,
                std::byte* panels);

// An input in its packed form. A constant is packed once, for all the live kernels that want it in
// the same form. Any other input is packed into scratch memory at each run.
class PackedInput {
 public:
  using Packer = std::function<void(const std::byte* from, std::byte* to)>;

  // `form` must differ wherever `pack` would give different bytes.
  PackedInput(Setup& setup, int input, Ints form, int64_t bytes, Packer pack);

  const std::byte* Get(const Call& call) const;

 private:
  struct Shared;

  int input_;
  std::shared_ptr<Shared> shared_;
  Packer pack_;
  size_t scratch_offset_ = 0;
};

}  // namespace flatlite::fast
