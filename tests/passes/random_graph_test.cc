#include "tests/passes/random_graph.h"

#include <gtest/gtest.h>

#include <span>
#include <string>

#include "graph/text_form.h"
#include "graph/verifier.h"
#include "passes/passes.h"
#include "support/text.h"
#include "targets/litert/litert.h"
#include "targets/micro/micro.h"
#include "tests/testing/graphs.h"
#include "tflite/reader.h"
#include "tflite/writer.h"

namespace flatlite::testing {
namespace {

constexpr uint32_t kRandomGraphs = 400;

void ExpectConversionKeepsNumbers(const Model& original, const Target& target) {
  Model model = original.Clone();
  Must(Simplify(model));
  Must(Verify(model));
  Must(Legalize(model, target));
  Must(Lift(model));
  Must(Verify(model));
  SCOPED_TRACE(Cat("became\n", Print(model)));
  StringSink file;
  Must(WriteTflite(model, file));
  ExpectSameNumbers(Must(ReadTflite(std::as_bytes(std::span(file.content())), nullptr)), original,
                    1e-4);
}

TEST(RandomGraphs, KeepTheirNumbersThroughEveryStage) {
  for (uint32_t seed = 0; seed < kRandomGraphs && !HasFailure(); ++seed) {
    const bool micro = seed % 4 == 0;
    const Model model = RandomGraph(seed, /*unknown_sizes=*/seed % 2 == 1);
    SCOPED_TRACE(Cat("seed ", seed, '\n', Print(model)));
    EXPECT_NO_THROW(ExpectConversionKeepsNumbers(model, micro ? MicroTarget() : LiteRtTarget()));
  }
}

}  // namespace
}  // namespace flatlite::testing
