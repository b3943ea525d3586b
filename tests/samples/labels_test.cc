#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/samples/sample_files.h"

namespace flatlite::testing {
namespace {

using ::testing::HasSubstr;

class Labels : public ::testing::Test {
 protected:
  using Classes = std::vector<Ints>;

  // For each sample.
  Classes Read(const std::string& path, const Shape& shape = {kAnySize, 1},
               const SampleOptions& options = {}) {
    stream_ = Must(OpenSamples(path, {FloatInput(shape)}, options));
    Classes classes;
    for (Sample sample; Must(stream_->Next(sample));) classes.push_back(stream_->labels());
    return classes;
  }

  std::string Archive(const NamedArray& labels) const {
    return folder_.Write("a.npz", NpzOf({FloatArray("x", {4, 1}, {5, 6, 7, 8}), labels}));
  }

  std::string Folders(const std::string& set, const std::vector<std::string>& names) const {
    for (const std::string& name : names) {
      folder_.Write(Cat(set, '/', name, "/a.npy"), CountingNpy("1,", 1));
    }
    return Cat(folder_.path(), '/', set);
  }

  SampleFolder folder_;
  std::unique_ptr<SampleStream> stream_;
};

TEST_F(Labels, ComeFromNumbersOrOneHotRows) {
  for (const NamedArray& labels :
       {FloatArray("labels", {4}, {2, 0, 1, 2}), FloatArray("label", {4, 1}, {2, 0, 1, 2}),
        FloatArray("y", {4, 3}, {0, 0, 1, 1, 0, 0, 0, 1, 0, 0, 0, 1})}) {
    SCOPED_TRACE(labels.name);
    EXPECT_EQ(Read(Archive(labels)), (Classes{{2}, {0}, {1}, {2}}));
    EXPECT_EQ(Read(Archive(labels), {2, 1}), (Classes{{2, 0}, {1, 2}}));
    EXPECT_EQ(stream_->label_problem(), "");
  }
}

TEST_F(Labels, ThatAreUnusableLeaveTheSamplesAndSayWhy) {
  const std::pair<NamedArray, std::string> cases[] = {
      {FloatArray("y", {4}, {1, 0.5, 1, 2}), "row 1 is neither"},
      {FloatArray("y", {4}, {1, 1, -1, 2}), "row 2 is neither"},
      {FloatArray("y", {4, 2}, {0, 1, 1, 1, 1, 0, 0, 1}), "row 1 is neither"},
      {FloatArray("y", {3}, {0, 1, 2}), "each of 4 rows"},
      {FloatArray("y", {8}, {0, 1, 0, 1, 0, 1, 0, 1}), "each of 4 rows"},
  };
  for (const auto& [labels, words] : cases) {
    EXPECT_EQ(Read(Archive(labels)), Classes(4));
    EXPECT_THAT(stream_->label_problem(), HasSubstr(words));
  }
}

TEST_F(Labels, AreNotAnInputsOwnArray) {
  const auto stream = Must(OpenSamples(Archive(FloatArray("y", {4}, {0, 1, 2, 3})),
                                       {FloatInput({1, 1}), FloatInput({1}, "y")}));
  Sample sample;
  ASSERT_TRUE(Must(stream->Next(sample)));
  EXPECT_EQ(stream->labels(), Ints());
}

TEST_F(Labels, StayWithTheirSamplesUnderACap) {
  const std::string path = Archive(FloatArray("y", {4}, {3, 3, 9, 9}));
  EXPECT_EQ(Read(path, {1, 1}, {.max_samples = 2, .spread = true}), (Classes{{3}, {9}}));
}

TEST_F(Labels, ComeFromAColumnOfClassNumbers) {
  const std::string path = folder_.Write("a.csv", "size,Label\n0.5,2\n1.5,0.0\n");
  EXPECT_EQ(Read(path), (Classes{{2}, {0}}));
  EXPECT_EQ(Read(path, {2, 1}), (Classes{{2, 0}}));
  EXPECT_EQ(Read(folder_.Write("b.csv", "size,label\n0.5,2\n1.5,cat\n")), Classes(2));
  EXPECT_THAT(stream_->label_problem(), HasSubstr("'cat' on line 3"));
}

TEST_F(Labels, FoldersAreNumberedAsKerasSortsThem) {
  const std::string path = Folders("set", {"b2", "b10/deeper", "Z"});
  std::filesystem::create_directory(path + "/a_without_samples");
  EXPECT_EQ(Read(path + "/"), (Classes{{0}, {3}, {2}}));
  EXPECT_EQ(stream_->class_names(),
            (std::vector<std::string>{"Z", "a_without_samples", "b10", "b2"}));
  EXPECT_EQ(Read(path, {3, 1}), (Classes{{0, 3, 2}}));

  folder_.Write("set/stray.npy", CountingNpy("1,", 1));
  EXPECT_EQ(Read(path), Classes(4));
  EXPECT_THAT(stream_->label_problem(), HasSubstr("stray.npy' is in no class folder"));
  EXPECT_EQ(Read(Folders("one", {"images"})), Classes(1));
}

TEST_F(Labels, NumberedFoldersServeOnlyWhereBothReadingsAgree) {
  EXPECT_EQ(Read(Folders("padded", {"00", "01", "02"})), (Classes{{0}, {1}, {2}}));
  EXPECT_EQ(Read(Folders("from_one", {"1", "2"})), Classes(2));
  EXPECT_EQ(Read(Folders("unpadded", {"0", "1", "2", "3", "4", "5", "6", "7", "8", "9", "10"})),
            Classes(11));
  EXPECT_THAT(stream_->label_problem(), HasSubstr("class 10 by its name or class 2"));
  EXPECT_TRUE(stream_->class_names().empty());
}

TEST_F(Labels, EachFileMayHoldItsOwn) {
  folder_.Write("a.npz", NpzOf({FloatArray("x", {1}, {5}), FloatArray("label", {}, {4})}));
  folder_.Write("b.npz", NpzOf({FloatArray("x", {1}, {6}), FloatArray("y", {3}, {0, 1, 0})}));
  EXPECT_EQ(Read(folder_.path()), (Classes{{4}, {1}}));
}

}  // namespace
}  // namespace flatlite::testing
