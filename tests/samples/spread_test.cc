#include <gtest/gtest.h>

#include "samples/adapters.h"
#include "tests/samples/sample_files.h"

namespace flatlite::testing {
namespace {

class Spread : public ::testing::Test {
 protected:
  static std::unique_ptr<SampleStream> Counting(int64_t count) {
    return std::make_unique<CallbackSamples>([count](int64_t index, Sample& sample) {
      sample = {Tensor::Scalar<float>(index)};
      return index < count;
    });
  }

  // The samples hold their own indices.
  static void ExpectOneFromEachStretch(SampleStream& stream, int count, int stretch) {
    const Rows rows = RowsOf(ReadRest(stream));
    ASSERT_EQ(rows.size(), count);
    EXPECT_EQ(stream.count(), count);
    for (int i = 0; i < count; ++i) EXPECT_EQ(static_cast<int>(rows[i][0]) / stretch, i);
    Must(stream.Rewind());
    EXPECT_EQ(RowsOf(ReadRest(stream)), rows);
  }

  SampleFolder folder_;
  const SampleOptions eight_{.max_samples = 8, .spread = true};
};

TEST_F(Spread, ReachesOverEveryKindOfSet) {
  std::vector<float> values;
  std::vector<NamedArray> numbered;
  std::string csv = "x\n";
  for (int i = 0; i < 40; ++i) {
    values.push_back(i);
    numbered.push_back(FloatArray(Cat("x/", i), {1, 1}, {values.back()}));
    csv += Cat(i, '\n');
    folder_.Write(Cat("files/", i, ".npy"), Npy("<i4", "1,", BytesOf<int>({i})));
  }
  for (const std::string& path :
       {folder_.Write("a.npy", CountingNpy("40, 1", 40)),
        folder_.Write("fortran.npy", Npy("<f4", "40, 1", BytesOf(values), /*fortran=*/true)),
        folder_.Write("a.npz", NpzOf({FloatArray("x", {40, 1}, values)})),
        folder_.Write("numbered.npz", NpzOf(numbered)), folder_.Write("a.csv", csv),
        folder_.path() + "/files"}) {
    SCOPED_TRACE(path);
    const auto stream = Must(OpenSamples(path, {FloatInput({kAnySize, 1})}, eight_));
    ExpectOneFromEachStretch(*stream, 8, 5);
    EXPECT_EQ(stream->count_before_cap(), 40);
    EXPECT_EQ(RowsOf(ReadSamples(path, {FloatInput({kAnySize, 1})}, {.max_samples = 2})),
              (Rows{{0}, {1}}));
  }
  const auto called = Must(Capped(Counting(40), eight_));
  ExpectOneFromEachStretch(*called, 8, 5);
  EXPECT_EQ(called->count_before_cap(), 40);
}

TEST_F(Spread, SetWithinTheCapIsTakenWhole) {
  ExpectOneFromEachStretch(*Must(Capped(Counting(5), eight_)), 5, 1);
}

TEST_F(Spread, EndlessCallbackEnds) {
  const auto stream = Must(Capped(Counting(INT64_MAX), eight_));
  ExpectOneFromEachStretch(*stream, 8, 65536 / 8);
  EXPECT_EQ(stream->count_before_cap(), std::nullopt);
}

TEST_F(Spread, SeesEveryClassWhereClassesTakeTurns) {
  std::vector<int> seen(4);
  const auto stream = Must(Capped(Counting(2048), {.max_samples = 512, .spread = true}));
  for (const auto& row : RowsOf(ReadRest(*stream))) ++seen[static_cast<int>(row[0]) % 4];
  for (const int count : seen) EXPECT_NEAR(count, 128, 40);
}

TEST_F(Spread, MessagesNameTheSampleInTheWholeSet) {
  const std::string path = folder_.Write("a.npy", CountingNpy("40,", 40));
  const auto stream = Must(OpenSamples(path, {FloatInput({})}, eight_));
  const int last = RowsOf(ReadRest(*stream)).back()[0];
  EXPECT_TRUE(stream->Describe(7).starts_with(Cat("sample ", last, " of")));
}

TEST_F(Spread, FillsFixedBatchesFromAnyNumberOfRows) {
  std::string csv = "x\n";
  for (int i = 0; i < 41; ++i) csv += Cat(i, '\n');
  const auto stream = Must(OpenSamples(folder_.Write("a.csv", csv), {FloatInput({2, 1})}, eight_));
  const Rows rows = RowsOf(ReadRest(*stream));
  ASSERT_EQ(rows.size(), 8);
  EXPECT_GE(rows.back()[1], 38);
  EXPECT_EQ(stream->count_before_cap(), 21);
}

TEST_F(Spread, SkipsThroughACompressedArchive) {
  const std::string path = TestData("fashion_cnn/test.npz");
  const std::vector<SampleInput> inputs{FloatInput({}, "label")};
  const Rows all = RowsOf(ReadSamples(path, inputs));
  const auto stream = Must(OpenSamples(path, inputs, eight_));
  const Rows picked = RowsOf(ReadRest(*stream));
  ASSERT_EQ(picked.size(), 8);
  for (int i = 0; i < 8; ++i) {
    EXPECT_EQ(picked[i], all.at(std::stoi(stream->Describe(i).substr(sizeof("sample")))));
  }
}

TEST_F(Spread, DamageInWhatIsSkippedIsStillFound) {
  std::vector<float> values(400, 1);
  values.back() = 7;
  std::string archive = NpzOf({FloatArray("x", {400}, values)});
  archive[archive.find(BytesOf<float>({7}))] ^= 1;
  ExpectError(ReadSamples(folder_.Write("a.npz", archive), {FloatInput({})}, eight_).status(),
              kDamaged, "checksum");
}

}  // namespace
}  // namespace flatlite::testing
