// Dense layers with int4 weights.
//
// A panel starts with each column's sum: an int32 of its levels, or for blocks a float32 of its
// real numbers. Each block follows, or the whole depth as one, and then its float32 scales. A block
// lies as [depth / 4][column][4] for half a panel's columns, with the other half in the high bits.
#include "runtime/kernels/reference/int4_product.h"

#include <algorithm>
#include <cstring>

#include "runtime/kernels/fast/hybrid_input.h"
#include "runtime/kernels/fast/kernels.h"
#include "runtime/kernels/fast/packing.h"
#include "runtime/kernels/fast/work.h"
#include "runtime/kernels/reference/elements.h"

namespace flatlite::fast {
namespace {

// Keeps every sum within 32 bits.
constexpr int64_t kDeepestInt4 = 1 << 19;
// The rows that are multiplied by all the weights at a time should fit the L2 cache.
constexpr int64_t kInt4BandBytes = 256 << 10;

struct Int4Layout {
  int64_t width = 0;  // Of a panel.
  int64_t run = 0;    // The depth that has one scale.
  int64_t blocks = 0;

  int64_t level_bytes() const { return RoundUp(run, kNibbleChunk) * width / 2; }
  int64_t block_bytes() const { return level_bytes() + width * int64_t{sizeof(float)}; }
  int64_t panel_bytes() const { return width * int64_t{sizeof(int32_t)} + blocks * block_bytes(); }
};

void PackInt4Column(const Int4Layout& layout, const Tensor& weights, int64_t column,
                    std::byte* panel) {
  const Quantization& parameters = *weights.quantization();
  const std::byte* nibbles = weights.raw();
  const int64_t lane = column % layout.width;
  const int64_t lanes = layout.width / 2;
  const int shift = lane < lanes ? 0 : 4;
  std::byte* block = panel + layout.width * sizeof(int32_t);
  int32_t sum = 0;
  for (int64_t b = 0; b < layout.blocks; ++b, block += layout.block_bytes()) {
    const int64_t first = (column * layout.blocks + b) * layout.run;
    std::byte* to = block + lane % lanes * 4;
    for (int64_t k = 0; k < layout.run; ++k) {
      const int level = NibbleAt(nibbles, first + k);
      sum += level;
      to[(k & ~3) * lanes + (k & 3)] |= static_cast<std::byte>((level + 8) << shift);
    }
    reference::StoreElement(block + layout.level_bytes(), lane,
                            parameters.scale(column * layout.blocks + b));
  }
  if (parameters.block_size == 0) return reference::StoreElement(panel, lane, sum);
  reference::StoreElement(panel, lane, reference::RealRowSum(weights, column));
}

PackedInput PackInt4(const Int4Layout& layout, Setup& setup) {
  const Tensor& weights = setup.input(1);
  const int64_t bytes = CeilDiv(weights.dim(0), layout.width) * layout.panel_bytes();
  // The scales are packed too, and a file may give the same bytes other ones.
  const Ints form{-1, layout.width, layout.run, weights.dim(0),
                  static_cast<int64_t>(reinterpret_cast<intptr_t>(weights.quantization().get()))};
  const auto pack = [&](const std::byte* from, std::byte* to) {
    const Tensor whole = Tensor::View(DType::kI4, weights.dims(), {from, weights.byte_size()}, {})
                             .WithQuantization(weights.quantization());
    std::memset(to, 0, bytes);
    for (int64_t column = 0; column < weights.dim(0); ++column) {
      PackInt4Column(layout, whole, column, to + column / layout.width * layout.panel_bytes());
    }
  };
  return {setup, 1, form, bytes, pack};
}

}  // namespace

Kernel PrepareInt4Product(const Routines& routines, const ops::FullyConnected& op, Setup& setup) {
  const int64_t columns = setup.input(1).dim(0);
  const int64_t depth = setup.input(1).dim(1);
  const int64_t block_size = setup.input(1).quantization()->block_size;
  if (!setup.is_constant(1) || block_size % kNibbleChunk != 0 || depth > kDeepestInt4 ||
      !InProportion(1.0 * RoundUp(columns, kWidestPanel) * RoundUp(depth, kNibbleChunk),
                    columns * depth)) {
    return {};
  }
  const int64_t rows = setup.input(0).size() / depth;
  const int64_t run = block_size != 0 ? block_size : depth;
  const Int4Layout layout{routines.panel_width, run, depth / run};
  const HybridInput input(routines, setup, 0, depth, op.asymmetric_inputs || block_size != 0);
  const size_t sums_at = AddScratch(setup, rows * layout.blocks * sizeof(int32_t));
  const PackedInput weights = PackInt4(layout, setup);
  const int64_t band = RoundUp(CeilDiv(kInt4BandBytes, depth), 2 * kProductTileRows);
  const Int4Product common{.depth = depth,
                           .block_size = block_size,
                           .panel_bytes = layout.panel_bytes(),
                           .output_stride = columns,
                           .bounds = BoundsOf(op.activation)};
  return reference::Infallible([=, routines = &routines](const Call& call) {
    const HybridInput::Blocks x = input.Quantize(call);
    auto* sums = reinterpret_cast<int32_t*>(call.scratch() + sums_at);
    routines->sum_rows_int8(x.levels, rows * layout.blocks, run, sums);
    for (int64_t i = 0; i < rows * layout.blocks; ++i) sums[i] *= -8;
    const Tensor* bias = call.optional_input(2);
    const auto multiply = [&](int64_t first_panel, int64_t end_panel, int /*thread*/) {
      const int64_t first = first_panel * layout.width;
      Int4Product product = common;
      product.panels = weights.Get(call) + first_panel * product.panel_bytes;
      product.columns = std::min(end_panel * layout.width, columns) - first;
      product.bias = bias != nullptr ? bias->data<float>() + first : nullptr;
      for (int64_t row = 0; row < rows; row += band) {
        product.input = x.levels + row * depth;
        product.rows = std::min(band, rows - row);
        product.input_sums = sums + row * layout.blocks;
        product.dequantization = {nullptr, x.scales + row, x.zero_points + row, 1};
        product.output = call.output().mutable_data<float>() + row * columns + first;
        routines->product_int4(product);
      }
    };
    SplitRange(call.threads(), CeilDiv(columns, layout.width),
               static_cast<double>(std::max<int64_t>(rows, 4) * depth * columns) / 32, multiply);
  });
}

}  // namespace flatlite::fast
