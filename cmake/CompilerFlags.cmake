# Each group of flags, as MSVC spells it, and as GCC and Clang do.
#
# Contraction into fused multiply-adds would make float results, and so converted files, differ
# between compilers. Sections let the linker drop what is unused. The flags for vectors heed the
# loops marked "omp simd", and link no OpenMP library.

if(MSVC)
  # It warns of the attributes and pragmas that are meant for other compilers.
  set(flatlite_flags /W2 /wd4068 /wd5030 /fp:precise /utf-8 /bigobj /EHsc /permissive- /Zc:__cplusplus)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
    list(APPEND flatlite_flags /clang:-ffp-contract=off)
  else()
    list(APPEND flatlite_flags /Zc:preprocessor)
  endif()
  set(flatlite_section_flags /Gy /Gw)
  set(flatlite_vector_flags "")
  set(flatlite_unoptimized_flag /Od)
else()
  set(flatlite_flags -Wall -Wextra -Wno-missing-field-initializers -Wno-sign-compare -ffp-contract=off)
  set(flatlite_section_flags -ffunction-sections -fdata-sections)
  set(flatlite_vector_flags -fopenmp-simd -fno-trapping-math)
  set(flatlite_unoptimized_flag -O0)
endif()

# On Windows, GCC spills AVX registers to a stack that it has not aligned for them.
if(MINGW AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  list(APPEND flatlite_flags -Wa,-mbig-obj -Wa,-muse-unaligned-vector-move)
endif()
if(WIN32)
  list(APPEND flatlite_flags -DNOMINMAX -DWIN32_LEAN_AND_MEAN -D_CRT_SECURE_NO_WARNINGS)
endif()
