#include <gmock/gmock.h>

#include <algorithm>
#include <iterator>
#include <sstream>

#include "support/text.h"
#include "tests/cli/program.h"

namespace flatlite::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

class Labels : public ProgramTest {
 protected:
  static std::string TenNames(std::string_view line_end) {
    std::string text;
    for (const char* name : {"top", "trouser", "pullover", "dress", "coat", "sandal", "shirt",
                             "sneaker", "bag", "boot"})
      text += Cat(name, line_end);
    return text;
  }

  Arguments Converting(const std::string& labels, const Arguments& more = {}) const {
    Write("labels.txt", labels);
    Arguments arguments{"convert",   TestModel("fashion_cnn"), "-o", "m.tflite", "--labels",
                        "labels.txt"};
    arguments.insert(arguments.end(), more.begin(), more.end());
    return arguments;
  }
};

TEST_F(Labels, NameTheClassesThatTensorFlowChose) {
  Succeed(Converting(TenNames("\n"), {"--image-std", "255", "--depfile", "m.d"}));
  EXPECT_THAT(Content("m.d"), HasSubstr("labels.txt"));
  const std::string inspected = Succeed({"inspect", "m.tflite"});
  EXPECT_THAT(inspected, HasSubstr("mean 0, std 255"));
  EXPECT_THAT(inspected, HasSubstr("top, trouser, pullover"));

  const std::string recording = Recording("fashion_cnn");
  const Tensor scores = ReadArray(recording, "scores");
  const auto best =
      std::max_element(scores.data<float>(), scores.data<float>() + 10) - scores.data<float>();
  std::istringstream names(TenNames(" "));
  const std::string name = *std::next(std::istream_iterator<std::string>(names), best);
  EXPECT_THAT(Succeed({"run", "m.tflite", "--input", recording}),
              ::testing::ContainsRegex("row 0 +" + name));
}

TEST_F(Labels, AreTheSameHoweverTheFileWasSaved) {
  Succeed(Converting(TenNames("\n")));
  const std::string clean = Content("m.tflite");
  for (const std::string& saved :
       {TenNames("\r\n"), TenNames("\r"), "\xEF\xBB\xBF" + TenNames(" \t\n") + "\n\n"}) {
    Succeed(Converting(saved));
    EXPECT_TRUE(Content("m.tflite") == clean) << saved;
  }
}

TEST_F(Labels, ThatDoNotFitAreAnError) {
  ExpectFailure(Converting("background\n" + TenNames("\n")), 1, "has 11 lines");
  ExpectFailure(Converting(TenNames("\n\n")), 1, "line 2 is empty");
  ExpectFailure(Converting("\xFF\xFEt"), 1, "UTF-8");
  ExpectFailure(Converting(" \n"), 1, "it is empty");
  ExpectFailure(Converting(TenNames("\n"), {"--labels", "labels.txt"}), 2, "two files");
  ExpectFailure(Converting(TenNames("\n"), {"--image-std", "1,2,3"}), 2, "1 channel");
  EXPECT_FALSE(Exists("m.tflite"));
}

TEST_F(Labels, CanBeReplacedAndStayThroughQuantization) {
  Succeed(Converting(TenNames("\n")));
  Write("other.txt", TenNames("s\n"));
  Succeed({"convert", "m.tflite", "-o", "n.tflite", "--labels", "other.txt"});
  EXPECT_THAT(Succeed({"convert", "n.tflite", "-o", "q.tflite", "--quantize", "dynamic"}),
              HasSubstr("tops, trousers"));
}

TEST_F(Labels, StatedPixelsFollowEachConversion) {
  Succeed(Converting(TenNames("\n"), {"--image-std", "255", "--image-resize", "crop"}));
  EXPECT_THAT(Succeed({"convert", "m.tflite", "-o", "n.tflite", "--image-std", "2", "--strip"}),
              HasSubstr("mean 0, std 2, cropped"));
  Succeed(Converting(TenNames("\n"), {"--image-std", "255"}));
  EXPECT_THAT(Succeed({"convert", "m.tflite", "-o", "n.tflite", "--image-resize", "crop"}),
              HasSubstr("mean 0, std 255, cropped"));
}

TEST_F(Labels, AreNotPutIntoMetadataFromElsewhere) {
  Succeed(Converting(TenNames("\n")));
  std::string file = Content("m.tflite");
  Write("foreign.tflite", file.replace(file.find("M001"), 4, "M002"));
  ExpectFailure({"convert", "foreign.tflite", "-o", "n.tflite", "--labels", "labels.txt"}, 3,
                "from another tool");
}

TEST_F(Labels, WhereBytesCountThereIsNoMetadataUnasked) {
  const Arguments plain{"convert", TestModel("fashion_cnn"), "-o", "m.tflite", "--image-std",
                        "255"};
  EXPECT_THAT(Succeed(plain), HasSubstr("metadata"));
  for (const char* flag : {"--strip", "--target=micro"}) {
    Arguments lean = plain;
    lean.emplace_back(flag);
    EXPECT_THAT(Succeed(lean), Not(HasSubstr("metadata")));
  }
}

}  // namespace
}  // namespace flatlite::testing
