#include "converter/tensorflow/reader/slices.h"

#include <gtest/gtest.h>

#include "tests/converter/tensorflow/text_model.h"
#include "tests/testing/graphs.h"

namespace flatlite::testing {
namespace {

TEST(Slices, AreAssembledOnlyIfTheyTileTheWhole) {
  const Ints dims{2, 3};
  const auto box = [&](std::string_view text) { return Must(ParseSlice(text, dims)); };
  const SlicePiece left{box("2 3 -:0,1"), Tensor::Of<float>({2, 1}, {1, 4})};
  const SlicePiece right{box("2 3 0,2:1,2"), Tensor::Of<float>({2, 2}, {2, 3, 5, 6})};
  EXPECT_EQ(Must(AssembleSlices(DType::kF32, box(""), {right, left})).ToInts(),
            (Ints{1, 2, 3, 4, 5, 6}));
  ExpectError(AssembleSlices(DType::kF32, box(""), {left}).status(), kDamaged, "missing");
  ExpectError(AssembleSlices(DType::kF32, box(""), {left, left, left}).status(), kDamaged,
              "overlap");
  ExpectError(ParseSlice("2 3 -:2,2", dims).status(), kDamaged, "outside");
  ExpectError(ParseSlice("2 4 -:-", dims).status(), kDamaged, "does not fit");
}

}  // namespace
}  // namespace flatlite::testing
