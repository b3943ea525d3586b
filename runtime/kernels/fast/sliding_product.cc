#include "runtime/kernels/fast/sliding_product.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "runtime/kernels/fast/work.h"
#include "support/processor.h"

namespace flatlite::fast {
namespace {

// A chunk's inputs should fit the L2 cache, yet be enough to amortize loading the weights.
constexpr int64_t kChunkBytes = 128 << 10;
constexpr int64_t kFewestChunkPixels = 8 * kProductTileRows;
constexpr int64_t kMostChunkPixels = 16 * kProductTileRows;

bool IsPointwise(const SlideAxis& axis) {
  return axis.filter == 1 && axis.input == axis.output && axis.slides[0].stride == 1 &&
         axis.slides[0].first_input == 0 && axis.slides[0].output_step == 1;
}

SlideAxis PointwiseAxis(int64_t size) {
  return {.input = size, .output = size, .slides = {{.steps = size}}};
}

// Bands are made of rows, so tall and narrow images divide best.
void MakeTall(ProductShape& shape, bool join_images) {
  if (IsPointwise(shape.y) && IsPointwise(shape.x)) {
    const int64_t images = join_images ? std::exchange(shape.images, 1) : 1;
    shape.y = PointwiseAxis(images * shape.y.input * shape.x.input);
    shape.x = {};
  } else if (IsPointwise(shape.y) && shape.y.input == 1) {
    std::swap(shape.y, shape.x);
  }
}

bool StaysInside(const Slide& slide, int64_t size) {
  return slide.first_input >= 0 && slide.first_input + slide.Reach(slide.steps) <= size;
}

}  // namespace

ProductShape ProductShape::OfMatrices(int64_t rows, int64_t depth, int64_t columns) {
  return {.y = PointwiseAxis(rows), .input_channels = depth, .output_channels = columns};
}

double ProductShape::Cycles() const {
  const auto meetings = [](const SlideAxis& axis) {
    double count = 0;
    for (const Slide& slide : axis.slides) count += 1.0 * slide.steps * slide.taps.size();
    return count;
  };
  // A product of few rows is bound by the time to load its weights.
  const double rows = std::max<double>(meetings(y) * meetings(x) * images, 4);
  return rows * input_channels / groups * output_channels / 16;
}

bool ProductShape::IsCompact() const {
  constexpr int64_t kMostPhases = 4096;
  constexpr int64_t kWidestBand = 1 << 16;
  ProductShape tall = *this;
  MakeTall(tall, false);
  if (tall.x.output > kWidestBand || y.slides.size() * x.slides.size() > kMostPhases) return false;

  const auto reach = [](const SlideAxis& axis) {
    int64_t longest = 0;
    for (const Slide& slide : axis.slides) longest = std::max(longest, slide.Reach(slide.steps));
    return static_cast<double>(longest);
  };
  const int64_t depth = y.filter * x.filter * (input_channels / groups);
  const int64_t padded_columns = groups * RoundUp(output_channels / groups, kWidestPanel);
  return InProportion(reach(y) * reach(x) * input_channels, y.input * x.input * input_channels) &&
         InProportion(1.0 * padded_columns * depth, output_channels * depth);
}

SlidingProduct::SlidingProduct(const Routines& routines, ProductShape shape,
                               ProductArithmetic arithmetic, int threads)
    : routines_(&routines), shape_(std::move(shape)), arithmetic_(std::move(arithmetic)) {
  MakeTall(shape_, arithmetic_.kind != ProductArithmetic::kHybrid);
  panels_per_group_ = CeilDiv(shape_.output_channels / shape_.groups, routines.panel_width);
  ChooseBands(threads);
  for (const Slide& y : shape_.y.slides) {
    for (const Slide& x : shape_.x.slides) AddPhase(y, x);
  }
}

void SlidingProduct::ChooseBands(int threads) {
  // The first slide of an axis has the most steps.
  const Slide& y = shape_.y.slides[0];
  const int64_t width = shape_.x.slides[0].steps;
  const int64_t tile_bytes = kProductTileRows * shape_.input_channels * staged_size();
  chunk_pixels_ =
      std::clamp(kChunkBytes / tile_bytes * kProductTileRows, kFewestChunkPixels, kMostChunkPixels);

  // Where bands overlap, taller ones copy fewer rows twice.
  band_rows_ = std::max<int64_t>(CeilDiv(chunk_pixels_, width), y.taps.size() > 1 ? 4 : 1);
  while (band_rows_ * width % kProductTileRows != 0 && width < chunk_pixels_) ++band_rows_;
  if (y.steps * width < 3 * chunk_pixels_ || y.steps < band_rows_) band_rows_ = y.steps;
  bands_ = CeilDiv(y.steps, band_rows_);

  constexpr int kTasksForBalance = 8;
  if (threads > 1 && shape_.images * bands_ < kTasksForBalance * threads) ShareFewBands(threads);
}

// Makes the bands come out even among the threads, or else divides the columns.
void SlidingProduct::ShareFewBands(int threads) {
  const auto largest_share = [&](int64_t parts) { return 1.0 * CeilDiv(parts, threads) / parts; };
  const int64_t steps = shape_.y.slides[0].steps;
  const int64_t rows = CeilDiv(steps, RoundUp(bands_, threads));
  const int64_t bands = CeilDiv(steps, rows);
  const int64_t pixels = rows * shape_.x.slides[0].steps;
  const int64_t panels = panels_per_group_ * shape_.groups;
  // Splitting by rows suits the neighbouring layers' caches, but each band loads all the weights.
  const double handicap = pixels >= kFewestChunkPixels ? 0.95 : 1.0 + 4.0 / pixels;
  const double row_share = largest_share(shape_.images * bands) * bands * rows / steps;
  if (row_share * handicap < largest_share(panels)) {
    band_rows_ = rows;
    bands_ = bands;
  } else {
    column_parts_ = std::min<int64_t>(threads, panels);
  }
}

void SlidingProduct::AddPhase(const Slide& y, const Slide& x) {
  Phase& phase = phases_.emplace_back(Phase{.y = y, .x = x});
  const int64_t channels = shape_.input_channels;
  const int64_t depth = channels / shape_.groups;
  phase.staged = integer() || !StaysInside(y, shape_.y.input) || !StaysInside(x, shape_.x.input);
  const int64_t row_stride = channels * (phase.staged ? x.Reach(x.steps) : shape_.x.input);

  MatrixLayout& layout = phase.layout;
  layout.integer = integer();
  layout.columns = shape_.output_channels / shape_.groups;
  layout.column_stride =
      shape_.filter_is_depth_major ? 1 : shape_.y.filter * shape_.x.filter * depth;
  layout.depth_stride = shape_.filter_is_depth_major ? layout.columns : 1;
  layout.segment_length = depth;
  // Taps that meet adjacent inputs make one run.
  if (shape_.groups == 1 && x.dilation == 1) {
    layout.segments_per_run = std::ssize(x.taps);
    if (y.dilation == 1 && row_stride == layout.segments_per_run * channels) {
      layout.segments_per_run *= std::ssize(y.taps);
    }
  }
  for (int64_t i = 0; i < std::ssize(y.taps); ++i) {
    for (int64_t j = 0; j < std::ssize(x.taps); ++j) {
      if (layout.segment_offsets.size() % layout.segments_per_run == 0) {
        phase.run_offsets.push_back(i * y.dilation * row_stride + j * x.dilation * channels);
      }
      layout.segment_offsets.push_back((y.taps[i] * shape_.x.filter + x.taps[j]) * depth);
    }
  }
  const int64_t rows = std::min(band_rows_, y.steps);
  const int64_t most_pixels = std::min(rows * x.steps, LargestChunk());
  const int64_t run_length = PackedRunLength(*routines_, layout);
  // The packing must not depend on the rows, so that all batch sizes share it.
  const bool suits_amx = integer() && routines_->has_amx && run_length >= kShortestAmxRun;
  if (suits_amx) layout.depth_multiple = kAmxDepth;
  phase.uses_amx = suits_amx && most_pixels >= kFewestAmxRows && EnableAmx();
  if (phase.uses_amx) {
    const int64_t row_bytes = AmxRowBytes(std::ssize(phase.run_offsets) * run_length);
    gathered_bytes_ = std::max(gathered_bytes_, (most_pixels + kAmxRows) * row_bytes);
  }
  phase.packed_offset = packed_bytes_;
  packed_bytes_ += shape_.groups * panels_per_group_ * PanelBytes(*routines_, layout);

  for (int64_t i = 0; i < rows; ++i) {
    for (int64_t j = 0; j < x.steps; ++j) {
      phase.row_offsets.push_back(i * y.stride * row_stride + j * x.stride * channels);
      phase.output_offsets.push_back((i * y.output_step * shape_.x.output + j * x.output_step) *
                                     shape_.output_channels);
    }
  }
  if (phase.staged) {
    // The last run is read to the end of its group, where it meets weights of zero.
    const int64_t elements = y.Reach(rows) * row_stride + routines_->depth_group;
    staged_bytes_ = std::max(staged_bytes_, RoundUp(elements * staged_size(), kCacheLine));
  }
}

Ints SlidingProduct::PackedForm() const {
  Ints form = {routines_->panel_width, integer() ? routines_->depth_group : 0, shape_.groups};
  for (const Phase& phase : phases_) {
    const MatrixLayout& layout = phase.layout;
    form.insert(form.end(), {layout.columns, layout.column_stride, layout.depth_stride,
                             layout.segment_length, layout.segments_per_run, layout.depth_multiple,
                             std::ssize(layout.segment_offsets)});
    form.insert(form.end(), layout.segment_offsets.begin(), layout.segment_offsets.end());
  }
  return form;
}

void SlidingProduct::Pack(const std::byte* filter, std::byte* packed) const {
  for (const Phase& phase : phases_) {
    const MatrixLayout& layout = phase.layout;
    for (int64_t group = 0; group < shape_.groups; ++group) {
      PackPanels(*routines_, layout,
                 filter + group * layout.columns * layout.column_stride * input_size(), packed);
      packed += panels_per_group_ * PanelBytes(*routines_, layout);
    }
  }
}

void SlidingProduct::Stage(const Phase& phase, const std::byte* image, int64_t first_row,
                           int64_t rows, int32_t padding, std::byte* staged) const {
  const int64_t channels = shape_.input_channels;
  const auto pad = [&](int64_t pixels) {
    if (pixels == 0) return;
    if (integer()) {
      routines_->fill_staged(padding, pixels * channels, staged);
    } else {
      std::memset(staged, 0, pixels * channels * sizeof(float));
    }
    staged += pixels * channels * staged_size();
  };
  const auto copy = [&](int64_t first_pixel, int64_t pixels) {
    if (pixels == 0) return;
    const std::byte* from = image + first_pixel * channels * input_size();
    if (integer()) {
      routines_->stage_int8(reinterpret_cast<const int8_t*>(from), pixels * channels, staged);
    } else {
      std::memcpy(staged, from, pixels * channels * sizeof(float));
    }
    staged += pixels * channels * staged_size();
  };

  const int64_t width = shape_.x.input;
  const int64_t reach = phase.x.Reach(phase.x.steps);
  const int64_t left = std::clamp<int64_t>(-phase.x.first_input, 0, reach);
  const int64_t first_column = phase.x.first_input + left;
  const int64_t columns = std::clamp<int64_t>(width - first_column, 0, reach - left);
  const int64_t above = std::clamp<int64_t>(-first_row, 0, rows);
  const int64_t inside = std::clamp<int64_t>(shape_.y.input - first_row - above, 0, rows - above);
  pad(above * reach);
  if (columns == width && columns == reach) {
    copy((first_row + above) * width, inside * width);
  } else {
    for (int64_t row = first_row + above; row < first_row + above + inside; ++row) {
      pad(left);
      copy(row * width + first_column, columns);
      pad(reach - left - columns);
    }
  }
  pad((rows - above - inside) * reach);
}

// Panels are numbered across all groups. `rows` describes the product, except for its columns.
void SlidingProduct::RunPanels(const Phase& phase, int64_t first_panel, int64_t end_panel,
                               const ProductOperands& operands, const Product& rows) const {
  const int64_t width = routines_->panel_width;
  for (int64_t panel = first_panel; panel < end_panel;) {
    const int64_t group = panel / panels_per_group_;
    const int64_t within = panel % panels_per_group_;
    const int64_t count = std::min(end_panel - panel, panels_per_group_ - within);
    const int64_t column = group * phase.layout.columns + within * width;

    Product product = rows;
    product.input = static_cast<const std::byte*>(rows.input) +
                    group * phase.layout.segment_length * staged_size();
    product.panels = operands.packed + phase.packed_offset + panel * rows.panel_bytes;
    product.columns = std::min(count * width, phase.layout.columns - within * width);
    product.bias = operands.bias != nullptr ? operands.bias + column * sizeof(int32_t) : nullptr;
    product.output = static_cast<std::byte*>(rows.output) + column * output_size();
    switch (arithmetic_.kind) {
      case ProductArithmetic::kFloat:
        (operands.skip_zeros ? routines_->product_sparse : routines_->product_float)(product);
        break;
      case ProductArithmetic::kInt8:
        product.requantization = arithmetic_.requantizer.From(column);
        routines_->product_int8(product);
        break;
      case ProductArithmetic::kInt32: routines_->product_int32(product); break;
      case ProductArithmetic::kHybrid:
        product.dequantization.column_scales = &arithmetic_.weight_scales[column];
        routines_->product_hybrid(product);
        break;
    }
    panel += count;
  }
}

void SlidingProduct::RunTask(int64_t task, const ProductOperands& operands,
                             std::byte* scratch) const {
  const int64_t part = task % column_parts_;
  const int64_t first_step = task / column_parts_ % bands_ * band_rows_;
  const int64_t image = task / column_parts_ / bands_;
  const int64_t panels = panels_per_group_ * shape_.groups;
  const int64_t input_pixel = shape_.input_channels * input_size();
  const std::byte* input = operands.input + image * shape_.y.input * shape_.x.input * input_pixel;

  for (const Phase& phase : phases_) {
    const int64_t steps = std::min(band_rows_, phase.y.steps - first_step);
    if (steps <= 0) continue;
    Product product{.run_offsets = phase.run_offsets,
                    .run_length = PackedRunLength(*routines_, phase.layout),
                    .panel_bytes = PanelBytes(*routines_, phase.layout),
                    .evenly_spaced = phase.x.steps == 1,
                    .bounds = arithmetic_.bounds,
                    .input_zero_point = arithmetic_.input_zero_point};
    const Dequantization& hybrid = operands.dequantization;
    const int64_t first_row = phase.y.first_input + first_step * phase.y.stride;
    if (phase.staged) {
      const int32_t padding = hybrid.row_zero_points != nullptr ? hybrid.row_zero_points[image]
                                                                : arithmetic_.input_zero_point;
      Stage(phase, input, first_row, phase.y.Reach(steps), padding, scratch);
      product.input = scratch;
    } else {
      product.input = input + (first_row * shape_.x.input + phase.x.first_input) * input_pixel;
    }
    const int64_t output_row =
        image * shape_.y.output + phase.y.first_output + first_step * phase.y.output_step;
    product.output = operands.output + (output_row * shape_.x.output + phase.x.first_output) *
                                           shape_.output_channels * output_size();

    const int64_t pixels = steps * phase.x.steps;
    for (int64_t pixel = 0; pixel < pixels; pixel += product.rows) {
      product.rows = pixels - pixel < LargestChunk() ? pixels - pixel : chunk_pixels_;
      const bool in_tiles = phase.uses_amx && product.rows >= kFewestAmxRows;
      product.gathered = in_tiles ? scratch + staged_bytes_ : nullptr;
      product.row_offsets = &phase.row_offsets[pixel];
      product.output_offsets = &phase.output_offsets[pixel];
      if (operands.row_terms != nullptr)
        product.row_terms = operands.row_terms + first_step + pixel;
      if (hybrid.row_scales != nullptr) {
        product.dequantization = hybrid.From(hybrid.row_step != 0 ? first_step + pixel : image);
      }
      RunPanels(phase, panels * part / column_parts_, panels * (part + 1) / column_parts_, operands,
                product);
    }
  }
}

}  // namespace flatlite::fast
