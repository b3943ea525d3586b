#include <gtest/gtest.h>

#include "tests/runtime/reference/kernel_cases.h"

namespace flatlite::testing {
namespace {

// A row from -55 to 200 is quantized in steps of 1, so these sums are exact.
TEST(Int4Kernels, MultiplyByRowsAndByBlocks) {
  ExpectKernelResults({
      {"fully_connected([[200.0,-55.0,1.0,2.0]], i4[2,4]{0.5,2@0}=[1,2,-8,7,-1,0,3,-4], [1.0,2.0]) "
       "asymmetric_inputs=true",
       "[[49.0,-408.0]]"},
      {"fully_connected([[200.0,-55.0,1.0,2.0]], i4[2,4]{0.5,4,2,1/2}=[1,2,-8,7,-1,0,3,-4]) "
       "activation=relu",
       "[[69.0,0.0]]"},
  });
}

TEST(Int4Kernels, LookUpRowsAndBlocks) {
  ExpectKernelResults({
      {"embedding_lookup([1,0], i4[2,2]{0.5,2@0}=[1,-8,7,-4]) dequantize=true",
       "[[14.0,-8.0],[0.5,-4.0]]"},
      {"embedding_lookup([1], i4[2,4]{1,1,0.5,3/2}=[0,0,0,0,2,-8,7,-1]) dequantize=true",
       "[[1.0,-4.0,21.0,-3.0]]"},
  });
}

}  // namespace
}  // namespace flatlite::testing
