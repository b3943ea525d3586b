#include <gtest/gtest.h>

#include "tests/samples/sample_files.h"

namespace flatlite::testing {
namespace {

class Csv : public ::testing::Test {
 protected:
  absl::StatusOr<std::vector<Sample>> Read(const std::string& text,
                                           const std::vector<SampleInput>& inputs = {
                                               FloatInput({kAnySize, 2})}) const {
    return ReadSamples(folder_.Write("data.csv", text), inputs);
  }

  SampleFolder folder_;
};

TEST_F(Csv, EveryWayOfSavingGivesTheSameNumbers) {
  const std::string files[] = {
      "1.5,-2\n3,0.25\n",
      "1.5,-2\r3,0.25",
      "\xef\xbb\xbfwidth,height\r\n1.5,-2\r\n3,0.25\r\n",
      "width;height\n1,5;-2\n3;0,25\n",
      "sep=;\n1,5;-2\n3;0,25\n",
      "\"1,5\",\"-2\"\n\"3\",\"0,25\"\n",
      "Sizes, as measured\n\nwidth,height\n1.5,-2\n,\n3,0.25,,\n\n",
      "Sizes;\nwidth;height\n1,5;-2\n;\n3;0,25\n",
      " 1.5 , \u22122\n+3,2.5E-1\n",
      "1.500e+00 -2.000e+00\n3.000e+00  2.500e-01\n",
      "1.5|-2\n3|0.25\n",
      "width\theight\r\n1.5\t-2\r\n3\t0.25\r\n",
      ",width,height\n0,1.5,-2\n1,3,0.25\n",
      ",0,1\n0,1.5,-2\n1,3,0.25\n",
      "0,1,label\n1.5,-2,7\n3,0.25,8\n",
      "Label,width,height\n7,1.5,-2\n8,3,0.25\n",
      "Sizes\nin metres\nlabel,width,height\n7,1.5,-2\n8,3,0.25\n",
      "Source,lab\nYear,2024\nid,x_0,x_1\n7,1.5,-2\n8,3,0.25\n",
      "# Sizes\n# in metres\n1.5,-2\n3,0.25\n",
      "Sizes\n1.5,-2\n3,0.25\n",
      "# label width height\n7 1.5 -2\n8 3 0.25\n",
      "# x_1,x_0\n-2,1.5\n0.25,3\n",
      "x,y\n1.5,-2\n3,0.25\n",
      "label,X_1,x_0\n\"a, \"\"b\"\"\nc\",-2,1.5\ndog,0.25,3\n",
  };
  for (const std::string& file : files) {
    SCOPED_TRACE(file);
    EXPECT_EQ(RowsOf(Read(file)), (Rows{{1.5, -2}, {3, 0.25}}));
  }
}

TEST_F(Csv, RowThatCountsUpIsASampleOnlyBelowAHeader) {
  EXPECT_EQ(RowsOf(Read("a,b\n0,1\n5,6\n")), (Rows{{0, 1}, {5, 6}}));
  EXPECT_EQ(RowsOf(Read("a,b\n\n0,1\n5,6\n")), (Rows{{0, 1}, {5, 6}}));
  for (const char* file : {"0,1\n5,6\n", "0,1\n0.5,1.5\n", "Title\n0,1\n5,6\n"}) {
    ExpectError(Read(file).status(), kDamaged, "could be a header or a sample");
  }
}

TEST_F(Csv, InputOfAnySizeTakesNoColumnOnTrust) {
  const std::vector<SampleInput> any{FloatInput({kAnySize, kAnySize})};
  for (const char* file : {"t0,t1,label\n2,3,7\n", ",x_1,x_0\n0,3,2\n", "Title\n2,3\n"}) {
    EXPECT_EQ(RowsOf(Read(file, any)), (Rows{{2, 3}})) << file;
  }
  const std::pair<std::string, std::string> cases[] = {
      {"id,t0,t1,label\n1001,2,3,7\n", "column 'id' may or may not"},
      {"x1,y1,x2,y2\n1,2,3,4\n", "column 'y1' may or may not"},
      {"label\n1\n", "only labels"},
      {"x,y\n1,2\n", "column 'y' may or may not"},
      {"t0,t1\n1001,2,3\n", "the header has 2"},
      {"t0,t1\n2,3\n4,\n", "line 3: column 2 is empty"},
  };
  for (const auto& [file, words] : cases) ExpectError(Read(file, any).status(), kDamaged, words);
}

TEST_F(Csv, TextNeedsAHeaderThatNamesItsInput) {
  const std::string file = "review,label\ngood,1\n\"so\nso\",0\n";
  ExpectError(Read(file, {{"x", {DType::kString, {kAnySize}}}}).status(), kDamaged, "header row");
  const std::vector<Sample> samples = Must(Read(file, {{"review", {DType::kString, {kAnySize}}}}));
  ASSERT_EQ(samples.size(), 2);
  EXPECT_EQ(samples[0][0].dims(), Ints{1});
  EXPECT_EQ(samples[1][0].StringAt(0), "so\nso");
}

TEST_F(Csv, Utf16IsRefusedWithWhatToDo) {
  using namespace std::string_literals;
  for (const std::string& file : {"\xfe\xff\0x\0\n\0y"s, "\xff\xfex\0\n\0y\0"s, "x\0\n\0y\0"s}) {
    ExpectError(Read(file, {{"x", {DType::kString, {}}}}).status(), kDamaged,
                "as UTF-16 does. Save text as UTF-8");
  }
}

TEST_F(Csv, FaultsAndAmbiguitiesNameTheirLine) {
  const std::pair<std::string, std::string> cases[] = {
      {"1,2\n3,x\n", "line 2: column 2 holds 'x'"},
      {"1,x\n3,4\n", "line 1: column 2 holds 'x'"},
      {"a,b\n,2\n", "line 2: column 1 is empty"},
      {"a,b\nn/a,n/a\n1,2\n", "line 2"},
      {"1,2\n\n3,4,5\n", "line 3: a row of 3 columns does not fit 'x'"},
      {"1,2\nTotal,2\n", "line 2"},
      {"1,234;5\n2,500;6\n", "decimals or thousands"},
      {"1.234;5,5\n", "another decimal mark"},
      {"1.234;5\n2.500;6\n", "decimals or thousands"},
      {"\"1,234.5\",1\n", "'1,234.5'"},
      {"label,x_0,x_1\ncat,1,2\ndog,3,4\nTotal,4,6\n", "line 4 seems to hold totals"},
      {"a;b\n1.200,5;12%\n1;2\n", "line 2: column 1 holds '1.200,5'"},
      {"#DIV/0!,#NAME?\n1,2\n", "line 1: column 1 holds '#DIV/0!'"},
      {"1,\"2\n", "never closed"},
      {"1,2\n3,\"4\"5\n", "line 2 has a stray quote"},
      {"a,label\n1,2\n", "a row of 1 column does not fit"},
      {"a,b\nmm,kg\n1,2\n", "line 2: column 1 holds 'mm'"},
      {"x_0,x_0,z\n1,2,3\n", "a row of 3 columns does not fit"},
      {"a,b\n", "no samples"},
      {"x_0,x_1\n1,5,2\n", "the header has 2"},
  };
  for (const auto& [file, words] : cases) {
    SCOPED_TRACE(file);
    ExpectError(Read(file).status(), kDamaged, words);
  }
}

TEST_F(Csv, HeaderFeedsSeveralInputs) {
  const std::vector<SampleInput> inputs{{"user_id", {DType::kI64, {kAnySize}}},
                                        {"city", {DType::kString, {kAnySize, 1}}},
                                        {"member", {DType::kBool, {}}}};
  const std::vector<Sample> samples =
      Must(Read("City,note,User ID,member\n\"Oslo, \"\"N\"\"\",,9007199254740993,TRUE\n", inputs));
  ASSERT_EQ(samples.size(), 1);
  EXPECT_EQ(samples[0][0].IntAt(0), 9007199254740993);
  EXPECT_EQ(samples[0][1].StringAt(0), "Oslo, \"N\"");
  EXPECT_EQ(samples[0][2].IntAt(0), 1);
  ExpectError(Read("1,Oslo,true\n", inputs).status(), kDamaged, "header row");
}

TEST_F(Csv, RowsFillUnknownSizesAndFixedBatches) {
  const std::vector<Sample> ragged =
      Must(Read("1,2\n3,4,5,6\n", {FloatInput({kAnySize, kAnySize, 2})}));
  EXPECT_EQ(ragged[0][0].dims(), (Ints{1, 1, 2}));
  EXPECT_EQ(ragged[1][0].dims(), (Ints{1, 2, 2}));
  EXPECT_EQ(RowsOf(Read("1,2\n3,4\n", {FloatInput({2, 2})})), (Rows{{1, 2, 3, 4}}));
  EXPECT_EQ(RowsOf(Read("1,2,3,4\n", {FloatInput({2, 2})})), (Rows{{1, 2, 3, 4}}));
  ExpectError(Read("1,2\n3,4\n", {FloatInput({2, kAnySize})}).status(), kDamaged, "whole batch");
}

TEST_F(Csv, SampleIsDescribedByItsLine) {
  const auto stream =
      Must(OpenSamples(folder_.Write("data.csv", "a,b\n1,2\n\n3,4\n"), {FloatInput({1, 2})}));
  EXPECT_TRUE(stream->Describe(1).starts_with("line 4 of")) << stream->Describe(1);
}

}  // namespace
}  // namespace flatlite::testing
