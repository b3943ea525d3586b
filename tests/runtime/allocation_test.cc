// Counts this program's allocations, to show that a planned model makes none.
#include <gtest/gtest.h>

#include <atomic>
#include <cstdlib>
#include <new>

#include "tests/testing/graphs.h"

// The sanitizers bring their own operator new.
#ifndef FLATLITE_SANITIZED

namespace {
std::atomic<int64_t> allocation_count;
}  // namespace

// Not inlined, or the compiler would see `new` paired with `free`.
[[gnu::noinline]] void* operator new(size_t size) {
  ++allocation_count;
  if (void* memory = std::malloc(size)) return memory;
  throw std::bad_alloc();
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, size_t /*size*/) noexcept {
  std::free(memory);
}

namespace flatlite::testing {
namespace {

TEST(Interpreter, AllocatesNothingAfterItsFirstRun) {
  const Model model = ModelOf(R"(
    function more:
      i = input i32[]
      h = input f32[n,8]
      return less(i, 3)
    function step:
      i = input i32[]
      h = input f32[n,8]
      w = constant f32[8,8]
      return add(i, 1), tanh(fully_connected(h, w))
    function main:
      image = input f32[n,32,32,3]
      filter = constant f32[16,3,3,3]
      taps = constant i8[1,3,3,16]{0.01:0}
      weights = constant i8[8,16]{0.01:0}
      a = quantize(conv2d(pad(image, [[0,0],[1,1],[1,1],[0,0]]), filter) activation=relu6) -> {0.03:-128}
      b = depthwise_conv2d(a, taps) padding=same -> {0.1:0}
      c = max_pool2d(add(a, b) -> {0.1:0}) size=[2,2] strides=[2,2]
      d = fully_connected(mean(transpose(c, [0,3,1,2]), [2,3]), weights) -> {0.2:0}
      i, h = while(0, dequantize(d)) condition=more body=step results=(i32[], f32[n,8])
      last = var_handle() name=last
      assign_variable(last, softmax(h))
      return reshape(strided_slice(h, [0,0], [1,4], [1,1]), [-1]))");
  const std::vector<Tensor> inputs = RandomInputs(model, 1);
  for (const KernelSet kernels : {KernelSet::kReference, KernelSet::kFast}) {
    Interpreter interpreter(model, {.kernels = kernels, .threads = 2});
    const int64_t at_start = allocation_count;
    Must(interpreter.Run(model.signatures()[0], inputs));
    const int64_t planned = allocation_count;
    const bool ran = interpreter.Run(model.signatures()[0], inputs).ok();
    EXPECT_EQ(allocation_count, planned);
    EXPECT_GT(planned, at_start);
    EXPECT_TRUE(ran);
  }
}

}  // namespace
}  // namespace flatlite::testing

#endif
