// Int8 products in the tile registers of Intel's AMX, where one instruction multiplies 16 rows by
// 16 columns to a depth of 64. Its weights lie as those of QuadDot do.
#if defined(FL_SIMD_AMX_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FL_SIMD_AMX_INL_H
#undef FL_SIMD_AMX_INL_H
#else
#define FL_SIMD_AMX_INL_H
#endif

#include "runtime/kernels/fast/simd/product-inl.h"

#undef FL_HAVE_AMX
#if HWY_TARGET == HWY_AVX3 && HWY_ARCH_X86_64 && defined(__GNUC__)
#define FL_HAVE_AMX 1

HWY_BEFORE_NAMESPACE();
namespace flatlite::fast::HWY_NAMESPACE {

// Takes the place of VectorSums. Tiles 0 to 3 hold sums, 4 and 5 inputs, and 6 and 7 weights.
class AmxSums {
 public:
  using Dot = QuadDot;
  static constexpr int kRows = 2 * kAmxRows;

  explicit AmxSums(const Product& product)
      : depth_(std::ssize(product.run_offsets) * product.run_length),
        lines_ahead_(kPanel / ((product.rows + kRows - 1) / kRows) + 1) {
    static constexpr Palette kPalette;
    asm volatile("ldtilecfg %0" : : "m"(kPalette));
    stride_ = product.row_offsets[1] - product.row_offsets[0];
    // The last tile reads up to 15 rows past the input. With this stride they lie in `gathered`.
    if (product.evenly_spaced && product.run_offsets.size() == 1 && stride_ <= depth_) {
      input_ = static_cast<const int8_t*>(product.input) + product.row_offsets[0] +
               product.run_offsets[0];
    } else {
      Gather(product);
    }
  }
  AmxSums(const AmxSums&) = delete;
  AmxSums& operator=(const AmxSums&) = delete;
  // Tiles in use would make each switch of threads save 8 KiB more.
  ~AmxSums() { asm volatile("tilerelease"); }

  HWY_INLINE void Sum(PanelPass& pass, int64_t first, int64_t rows, const IntVec* starts,
                      int32_t* block) const {
    const bool wide = pass.columns_left() > kLanes;
    if (rows > kAmxRows) {
      wide ? Run<true, true>(pass, first, starts, block)
           : Run<true, false>(pass, first, starts, block);
    } else {
      wide ? Run<false, true>(pass, first, starts, block)
           : Run<false, false>(pass, first, starts, block);
    }
  }

 private:
  static constexpr int64_t kPanelRowBytes = kPanel * sizeof(int32_t);

  struct alignas(64) Palette {
    uint8_t kind[16] = {1};
    uint16_t row_bytes[16] = {64, 64, 64, 64, 64, 64, 64, 64};
    uint8_t rows[16] = {16, 16, 16, 16, 16, 16, 16, 16};
  };

  // The intrinsics of GCC 12 do not tell the compiler which memory they touch.
  template <int kTile>
  static HWY_INLINE void Load(const void* from, int64_t stride) {
    asm volatile("tileloadd (%0,%1), %%tmm%c2" : : "r"(from), "r"(stride), "i"(kTile) : "memory");
  }
  template <int kTile>
  static HWY_INLINE void Store(void* to, int64_t stride) {
    asm volatile("tilestored %%tmm%c2, (%0,%1)" : : "r"(to), "r"(stride), "i"(kTile) : "memory");
  }
  template <int kSums, int kInput, int kWeights>
  static HWY_INLINE void Multiply() {
    asm volatile("tdpbusd %%tmm%c2, %%tmm%c1, %%tmm%c0" : : "i"(kSums), "i"(kInput), "i"(kWeights));
  }

  // A tile's rows must be evenly spaced, so each patch is copied into one row.
  void Gather(const Product& product) {
    static_assert(hn::MaxLanes(kI8) == kAmxDepth);
    stride_ = AmxRowBytes(depth_);
    auto* gathered = reinterpret_cast<int8_t*>(product.gathered);
    input_ = gathered;
    const int64_t length = product.run_length;
    for (int64_t row = 0; row < product.rows; ++row) {
      const int8_t* patch = static_cast<const int8_t*>(product.input) + product.row_offsets[row];
      int8_t* to = gathered + row * stride_;
      for (const int64_t run : product.run_offsets) {
        for (int64_t k = 0; k < length; k += kAmxDepth) {
          hn::StoreU(LoadUpTo(kI8, patch + run + k, length - k), kI8, to + k);
        }
        to += length;
      }
    }
  }

  // What lies past the depth meets weights of zero, and sums past the last row are not used.
  template <bool kTall, bool kWide>
  HWY_INLINE void Run(PanelPass& pass, int64_t first, const IntVec* starts, int32_t* block) const {
    const int8_t* upper = input_ + first * stride_;
    const int8_t* lower = upper + kAmxRows * stride_;
    const int8_t* weights = PanelWeights(pass.weights);
    const std::byte* ahead = pass.ahead;
    Load<0>(&starts[0], 0);
    if constexpr (kWide) Load<1>(&starts[1], 0);
    if constexpr (kTall) Load<2>(&starts[0], 0);
    if constexpr (kTall && kWide) Load<3>(&starts[1], 0);
    for (int64_t k = 0; k < depth_; k += kAmxDepth, weights += kAmxDepth * kPanel) {
      Load<4>(upper + k, stride_);
      Load<6>(weights, kPanelRowBytes);
      Multiply<0, 4, 6>();
      if constexpr (kWide) Load<7>(weights + kPanelRowBytes / 2, kPanelRowBytes);
      if constexpr (kWide) Multiply<1, 4, 7>();
      if constexpr (kTall) Load<5>(lower + k, stride_);
      if constexpr (kTall) Multiply<2, 5, 6>();
      if constexpr (kTall && kWide) Multiply<3, 5, 7>();
      for (int64_t line = 0; line < lines_ahead_; ++line, ahead += 64) FL_PREFETCH(ahead, 0, 2);
    }
    pass.ahead = ahead;
    Store<0>(block, kPanelRowBytes);
    if constexpr (kWide) Store<1>(block + kLanes, kPanelRowBytes);
    if constexpr (kTall) Store<2>(block + kAmxRows * kPanel, kPanelRowBytes);
    if constexpr (kTall && kWide) Store<3>(block + kAmxRows * kPanel + kLanes, kPanelRowBytes);
  }

  int64_t depth_;
  int64_t lines_ahead_;  // How much of the next panel each step prefetches.
  const int8_t* input_ = nullptr;
  int64_t stride_ = 0;
};

template <void (*kInTiles)(const Product&), void (*kInVectors)(const Product&)>
void InTilesOrVectors(const Product& product) {
  (product.gathered != nullptr ? kInTiles : kInVectors)(product);
}

}  // namespace flatlite::fast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
#endif
