// Operators that pick or place elements by index.
#pragma once

#include "graph/op.h"

namespace flatlite::ops {

// (x, begin, size), where a size of -1 reaches the end.
struct Slice {
  static constexpr std::string_view kName = "slice";
  static constexpr Traits kTraits{.min_operands = 3, .scale = Scale::kSame};
  absl::Status Infer(Inference& in) const;
};

// (x, begin, end, strides), as NumPy's x[...]. Bit i of a mask is about entry i of the operands.
struct StridedSlice {
  int begin_mask = 0;
  int end_mask = 0;
  int ellipsis_mask = 0;
  int new_axis_mask = 0;
  int shrink_mask = 0;
  bool end_is_offset = false;  // Whether `end` counts from `begin`.

  static constexpr std::string_view kName = "strided_slice";
  static constexpr Traits kTraits{.min_operands = 4, .scale = Scale::kSame};
  void Fields(FieldVisitor& visit) {
    visit("begin_mask", begin_mask);
    visit("end_mask", end_mask);
    visit("ellipsis_mask", ellipsis_mask);
    visit("new_axis_mask", new_axis_mask);
    visit("shrink_mask", shrink_mask);
    visit("end_is_offset", end_is_offset);
  }
  absl::Status Infer(Inference& in) const;
};

// The indices that a strided slice takes along one axis of its input.
struct AxisSlice {
  int64_t start = 0;
  int64_t step = 1;
  int64_t count = 0;
};

// For a slice whose operands have passed Infer. Writes one entry for each axis of `dims`.
void ResolveStridedSlice(const StridedSlice& op, std::span<const int64_t> dims, const Tensor& begin,
                         const Tensor& end, const Tensor& strides, std::span<AxisSlice> axes);

// (x, indices)
struct Gather {
  int axis = 0;
  int batch_dims = 0;

  static constexpr std::string_view kName = "gather";
  static constexpr Traits kTraits{.min_operands = 2, .scale = Scale::kSame};
  void Fields(FieldVisitor& visit) {
    visit("axis", axis);
    visit("batch_dims", batch_dims);
  }
  absl::Status Infer(Inference& in) const;
};

// (x, indices [...,n]), where each row of indices addresses the first n axes.
struct GatherNd {
  static constexpr std::string_view kName = "gather_nd";
  static constexpr Traits kTraits{.min_operands = 2, .scale = Scale::kSame};
  absl::Status Infer(Inference& in) const;
};

// (int32 ids [n], table) -> rows
struct EmbeddingLookup {
  bool dequantize = false;  // Whether a quantized table gives float32 rows.

  static constexpr std::string_view kName = "embedding_lookup";
  static constexpr Traits kTraits{.min_operands = 2};
  void Fields(FieldVisitor& visit) { visit("dequantize", dequantize); }
  absl::Status Infer(Inference& in) const;
};

// (indices [...,n], updates, shape), added into zeros.
struct ScatterNd {
  static constexpr std::string_view kName = "scatter_nd";
  static constexpr Traits kTraits{.min_operands = 3};
  absl::Status Infer(Inference& in) const;
};

// (x, update, start). The start is clamped so that the update fits.
struct DynamicUpdateSlice {
  static constexpr std::string_view kName = "dynamic_update_slice";
  static constexpr Traits kTraits{.min_operands = 3, .scale = Scale::kSame};
  absl::Status Infer(Inference& in) const;
};

// (indices, depth, on, off)
struct OneHot {
  int axis = -1;

  static constexpr std::string_view kName = "one_hot";
  static constexpr Traits kTraits{.min_operands = 4};
  void Fields(FieldVisitor& visit) { visit("axis", axis); }
  absl::Status Infer(Inference& in) const;
};

// (condition) -> int64 [count of non-zero elements, rank]
struct Where {
  static constexpr std::string_view kName = "where";
  static constexpr Traits kTraits{};
  absl::Status Infer(Inference& in) const;
};

// (indices, shape, values, default)
struct SparseToDense {
  static constexpr std::string_view kName = "sparse_to_dense";
  static constexpr Traits kTraits{.min_operands = 4};
  absl::Status Infer(Inference& in) const;
};

// (diagonals [...,n]) -> [...,n,n]
struct MatrixDiag {
  static constexpr std::string_view kName = "matrix_diag";
  static constexpr Traits kTraits{};
  absl::Status Infer(Inference& in) const;
};

// (matrices, diagonals)
struct MatrixSetDiag {
  static constexpr std::string_view kName = "matrix_set_diag";
  static constexpr Traits kTraits{.min_operands = 2};
  absl::Status Infer(Inference& in) const;
};

}  // namespace flatlite::ops
