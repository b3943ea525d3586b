flatlite_library(quantization flatlite_passes flatlite_samples)
# Lets the loops marked "omp simd" use vectors. It links no OpenMP library.
target_compile_options(flatlite_quantization PRIVATE -fopenmp-simd -fno-trapping-math)
flatlite_tests(quantization flatlite_quantization)
