// Chooses the instruction sets to compile for. Must come before Highway's headers.
#pragma once

// Highway 1.2, which brought this header, has a NEON target that needs no AES.
#if __has_include("hwy/abort.h")
#define FL_SIMD_TARGETS (HWY_SSE4 | HWY_AVX2 | HWY_AVX3 | HWY_NEON_WITHOUT_AES)
#else
#define FL_SIMD_TARGETS (HWY_SSE4 | HWY_AVX2 | HWY_AVX3 | HWY_NEON)
#endif
#define HWY_DISABLED_TARGETS (~(FL_SIMD_TARGETS | HWY_EMU128 | HWY_SCALAR))
#define HWY_DISABLE_PCLMUL_AES
#define HWY_DISABLE_F16C
