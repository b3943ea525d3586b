// What the tests of the methods share.
#pragma once

#include <string>
#include <string_view>

#include "graph/verifier.h"
#include "quantization/plan/plan.h"
#include "targets/litert/litert.h"
#include "tests/quantization/quantizing.h"

namespace flatlite::quantization {

using namespace flatlite::testing;  // NOLINT(google-build-using-namespace,
                                    // google-global-names-in-headers)

// A calibrated float model, with a copy to rewrite.
struct Tuning {
  explicit Tuning(std::string_view text)
      : original(ModelOf(text)),
        model(original.Clone()),
        statistics(CalibrateModel(original).statistics) {}

  void ExpectUnchangedNumbers() const {
    Must(Verify(model));
    ExpectSameNumbers(model, original);
  }

  Model original;
  Model model;
  Statistics statistics;
  CarriedConstants carried;
  Policy policy{.target = &LiteRtTarget(), .carried = &carried};
};

// One channel is 30 times weaker than the other, and the last layer makes up for it.
inline std::string Uneven(std::string_view between, std::string_view results = "y") {
  return Cat(R"(
      x = input f32[1,6,6,2]
      w = constant f32[2,1,1,2] [1, 0.5, 0.02, -0.03]
      b = constant f32[2] [0.1, 0.01]
      h = conv2d(x, w, b)
      )",
             between, R"(
      d = constant f32[1,1,1,2] [1, 30]
      y = depthwise_conv2d(m, d)
      return )",
             results);
}

}  // namespace flatlite::quantization
