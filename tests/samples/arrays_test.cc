#include <gtest/gtest.h>

#include <cmath>

#include "samples/random_samples.h"
#include "tests/samples/sample_files.h"

namespace flatlite::testing {
namespace {

using namespace std::string_literals;

class Arrays : public ::testing::Test {
 protected:
  absl::StatusOr<std::vector<Sample>> Read(const std::string& content,
                                           const std::vector<SampleInput>& inputs) const {
    return ReadSamples(folder_.Write("data", content), inputs);
  }

  SampleFolder folder_;
};

TEST_F(Arrays, FirstAxisCountsSamples) {
  const struct {
    std::string array;
    Shape input;
    size_t count;
    Ints dims;
  } cases[] = {
      {"2, 1, 6", {kAnySize, 6}, 2, {1, 6}},
      {"2, 6", {kAnySize, 6}, 2, {1, 6}},
      {"2, 2, 3", {kAnySize, 3}, 2, {2, 3}},
      {"4, 3", {2, 3}, 2, {2, 3}},
      {"2, 2, 3", {kAnySize, 2, 3, 1}, 2, {1, 2, 3, 1}},
      {"2, 2, 3", {kAnySize, 2, 2, 3}, 1, {1, 2, 2, 3}},
      {"12,", {kAnySize, 1}, 12, {1, 1}},
      {"12,", {}, 12, {}},
      {"3, 4", Shape::Unranked(), 3, {4}},
  };
  for (const auto& test : cases) {
    SCOPED_TRACE(Cat(test.array, " for ", test.input));
    const std::vector<Sample> samples =
        Must(Read(CountingNpy(test.array, 12), {FloatInput(test.input)}));
    ASSERT_EQ(samples.size(), test.count);
    EXPECT_EQ(samples[0][0].dims(), test.dims);
    EXPECT_EQ(NumbersOf(samples.back()[0]).back(), 11);
  }
}

TEST_F(Arrays, EveryTypeAndOrderGivesTheSameNumbers) {
  for (const std::string& file : {
           Npy("<f8", "2, 2", BytesOf<double>({1, 2, 3, 4})),
           Npy("<f2", "2, 2", BytesOf<uint16_t>({0x3c00, 0x4000, 0x4200, 0x4400})),
           Npy("|u1", "2, 2", "\1\2\3\4"),
           Npy(">i2", "2, 2", "\0\1\0\2\0\3\0\4"s),
           Npy("<i8", "2L, 2L", BytesOf<int64_t>({1, 2, 3, 4})),
           Npy("<f4", "2, 2", BytesOf<float>({1, 3, 2, 4}), /*fortran=*/true),
       }) {
    EXPECT_EQ(RowsOf(Read(file, {FloatInput({kAnySize, 2})})), (Rows{{1, 2}, {3, 4}})) << file;
  }
}

TEST_F(Arrays, FortranOrderOfThreeAxes) {
  const std::string file = Npy("|u1", "2, 3, 2", "\0\6\2\10\4\12\1\7\3\11\5\13"s, true);
  EXPECT_EQ(RowsOf(Read(file, {FloatInput({3, 2})})),
            (Rows{{0, 1, 2, 3, 4, 5}, {6, 7, 8, 9, 10, 11}}));
}

TEST_F(Arrays, StringsLoseTheirPaddingAndBecomeUtf8) {
  const SampleInput text{"x", {DType::kString, {2}}};
  const Tensor bytes = Must(Read(Npy("|S3", "2,", "ab\0xyz"s), {text}))[0][0];
  EXPECT_EQ(bytes.StringAt(0), "ab");
  EXPECT_EQ(bytes.StringAt(1), "xyz");
  const Tensor wide =
      Must(Read(Npy("<U2", "2,", BytesOf<uint32_t>({0xe9, 0, 0x6a21, 0x1f600})), {text}))[0][0];
  EXPECT_EQ(wide.StringAt(0), "é");
  EXPECT_EQ(wide.StringAt(1), "模😀");
}

TEST_F(Arrays, QuantizedInputTakesItsOwnTypeAsStoredAndQuantizesOthers) {
  const SampleInput input{"x", {DType::kI8, {1, 3}, PerTensor(0.5, 10)}};
  EXPECT_EQ(RowsOf(Read(Npy("<f4", "1, 3", BytesOf<float>({-1, 0.25, 120})), {input})),
            (Rows{{8, 11, 127}}));
  EXPECT_EQ(RowsOf(Read(Npy("|i1", "1, 3", "\1\2\3"), {input})), (Rows{{1, 2, 3}}));
}

TEST_F(Arrays, NumbersFarOutsideAQuantizedRangeAreRefused) {
  const SampleInput input{"x", {DType::kI8, {}, PerTensor(0.5, 10)}};
  const auto read = [&](float value) {
    return Read(Npy("<f4", "", BytesOf<float>({value})), {input});
  };
  EXPECT_EQ(RowsOf(read(122.5)), (Rows{{127}}));
  EXPECT_EQ(RowsOf(read(-133)), (Rows{{-128}}));
  for (const float value : {123.0F, -133.5F, INFINITY}) {
    ExpectError(read(value).status(), kDamaged, "far outside -69 to 58.5");
  }
  const auto random = Must(RandomSamples({{"x", {DType::kI8, {9}, PerTensor(1e-6, 0)}}}, 1));
  EXPECT_EQ(RowsOf(ReadRest(*random)).size(), 1);
}

TEST_F(Arrays, IntegersAreNeverChanged) {
  const SampleInput ids{"ids", {DType::kI32, {}}};
  ExpectError(Read(Npy("<f4", "1,", BytesOf<float>({1.5})), {ids}).status(), kDamaged,
              "1.5 does not fit 'ids'");
  ExpectError(Read(Npy("<i8", "2,", BytesOf<int64_t>({0, int64_t{1} << 31})), {ids}).status(),
              kDamaged, "sample 1");
  const uint64_t large = (uint64_t{1} << 60) + 1;
  EXPECT_EQ(
      Must(Read(Npy("<u8", "1,", BytesOf<uint64_t>({large})), {{"x", {DType::kI64, {}}}}))[0][0]
          .IntAt(0),
      large);
}

TEST_F(Arrays, FaultsAreNamed) {
  const std::pair<std::string, std::string> cases[] = {
      {CountingNpy("2, 3, 4, 4", 96), "channels seem to come first"},
      {CountingNpy("2, 5", 10), "[2,5] does not fit 'x' (float32 [?,4,4,3])"},
      {CountingNpy("0, 4, 4, 3", 0), "no samples"},
      {CountingNpy("2, 4, 4, 3", 95), "truncated"},
      {CountingNpy("9223372036854775807, 4, 4, 3", 1), "truncated"},
      {CountingNpy("-1, 4, 4, 3", 1), "malformed shape"},
      {CountingNpy("1, 4, 4, 3", 48).substr(0, 20), "truncated"},
      {Npy("|O", "1,", "x"), "pickled"},
      {Npy("<M8[s]", "1,", "12345678"), "neither a number nor a string"},
      {Npy("|S1", "1, 4, 4, 3", std::string(48, 'a')), "string values do not fit"},
      {"", "empty"},
      {"version https://git-lfs.github.com/spec/v1\n", "Git LFS"},
      {"\x80\4\0pickle"s, "not an .npy"},
  };
  for (const auto& [file, words] : cases) {
    ExpectError(Read(file, {FloatInput({kAnySize, 4, 4, 3})}).status(), kDamaged, words);
  }
  ExpectError(Read(CountingNpy("3, 2", 6), {FloatInput({2, 2})}).status(), kDamaged,
              "batches of 2");
}

TEST_F(Arrays, EmptySamplesAreLimited) {
  const SampleInput input = FloatInput({kAnySize});
  EXPECT_EQ(Must(Read(CountingNpy("65536, 0", 0), {input})).size(), 65536);
  ExpectError(Read(CountingNpy("65537, 0", 0), {input}).status(), kPastLimit, "limit");
}

TEST_F(Arrays, SampleSizeIsLimitedBeforeItIsRead) {
  const std::string path = folder_.Write("vast.npy", Npy("|u1", "1, 1073741825", ""));
  std::filesystem::resize_file(path, std::filesystem::file_size(path) + (1 << 30) + 1);  // Sparse.
  ExpectError(ReadSamples(path, {FloatInput({kAnySize})}).status(), kPastLimit, "limit of 1");
}

TEST_F(Arrays, ArchiveIsMatchedByName) {
  const NamedArray a = FloatArray("a", {2, 1}, {1, 2});
  const NamedArray b = FloatArray("b", {2, 2}, {3, 4, 5, 6});
  const std::vector<SampleInput> both{FloatInput({1, 2}, "b"), FloatInput({1, 1}, "a")};
  EXPECT_EQ(RowsOf(Read(NpzOf({a, b}), both)), (Rows{{3, 4, 1}, {5, 6, 2}}));
  ExpectError(Read(NpzOf({a, b}), {FloatInput({1, 2})}).status(), kDamaged, "'a', 'b'");
  ExpectError(Read(NpzOf({b}), both).status(), kDamaged, "no array is named after 'a'");
  ExpectError(Read(NpzOf({b, FloatArray("a", {1, 1}, {1})}), both).status(), kDamaged, "2 samples");
  ExpectError(Read(CountingNpy("2, 2", 4), both).status(), kDamaged, "only one input");
}

TEST_F(Arrays, LabelsAreNeverTakenForTheInput) {
  const NamedArray data = FloatArray("data", {2, 2}, {3, 4, 5, 6});
  const NamedArray labels = FloatArray("labels", {2}, {0, 1});
  EXPECT_EQ(RowsOf(Read(NpzOf({data, labels}), {FloatInput({1, 2})})), (Rows{{3, 4}, {5, 6}}));
  ExpectError(Read(NpzOf({data, labels}), {FloatInput({1, 1})}).status(), kDamaged,
              "'data': the shape [2,2] does not fit");
  ExpectError(Read(NpzOf({labels}), {FloatInput({1, 1})}).status(), kDamaged, "no array is named");
  folder_.Write("labels.npy", CountingNpy("2,", 2));
  ExpectError(ReadSamples(folder_.path(), {FloatInput({1, 2})}).status(), kDamaged, "hold labels");
}

TEST_F(Arrays, NoneIsLeftUnread) {
  const NamedArray x = FloatArray("x", {1, 1}, {1});
  const std::pair<std::string, std::string> cases[] = {
      {CountingNpy("1, 1", 1) + CountingNpy("1, 1", 1), "after its array"},
      {NpzOf({x}) + NpzOf({x}), "several archives"},
      {NpzOf({x, x}), "more than one array named 'x'"},
      {NpzOf({FloatArray("x/0", {1}, {1}), FloatArray("x/2", {1}, {1})}), "lack 'x/1'"},
  };
  for (const auto& [file, words] : cases) {
    ExpectError(Read(file, {FloatInput({kAnySize, 1})}).status(), kDamaged, words);
  }
}

TEST_F(Arrays, DamagedArchiveIsRefused) {
  const std::string whole = NpzOf({FloatArray("x", {2, 2}, {1, 2, 3, 4})});
  std::string flipped = whole;
  flipped[whole.find(BytesOf<float>({3, 4}))] ^= 1;
  ExpectError(Read(flipped, {FloatInput({1, 2})}).status(), kDamaged, "checksum");
  ExpectError(Read(whole.substr(0, 150), {FloatInput({1, 2})}).status(), kDamaged, "truncated");
}

TEST_F(Arrays, ArchiveCannotClaimMoreThanDeflateCouldHold) {
  std::string archive = NpzOf({FloatArray("x", {2, 2}, {1, 2, 3, 4})});
  // In both headers the uncompressed size lies 14 bytes after the method.
  for (const size_t method : {size_t{8}, archive.rfind("PK\1\2") + 10}) {
    archive[method] = 8;
    archive.replace(method + 14, 4, BytesOf<int32_t>({INT32_MAX}));
  }
  ExpectError(Read(archive, {FloatInput({1, 2})}).status(), kDamaged, "'x.npy' claims");
}

TEST_F(Arrays, CompressedArchiveFromNumpyRewindsAndIsCapped) {
  const auto stream = Must(
      OpenSamples(TestData("fashion_cnn/test.npz"), {FloatInput({}, "label")}, {.max_samples = 4}));
  EXPECT_EQ(stream->count(), 4);
  // Fashion-MNIST's first test labels.
  EXPECT_EQ(RowsOf(ReadRest(*stream)), (Rows{{9}, {2}, {1}, {1}}));
  Must(stream->Rewind());
  EXPECT_EQ(RowsOf(ReadRest(*stream)), (Rows{{9}, {2}, {1}, {1}}));
}

TEST_F(Arrays, ResultsAreLaidOutAsTheSamplesWere) {
  const Tensor row = Tensor::Of<float>({1, 2}, {1, 2});
  EXPECT_EQ(ArrangeResults("y", {row, row, row}, 0)[0].dims, (Ints{3, 1, 2}));
  EXPECT_EQ(ArrangeResults("y", {row, row, row}, 1)[0].dims, (Ints{3, 2}));
  EXPECT_EQ(ArrangeResults("y", {row, row}, 4)[0].dims, (Ints{2, 1, 2}));

  const std::vector<NamedArray> varying =
      ArrangeResults("x", {row, Tensor::Of<float>({1, 1}, {3})}, 1);
  EXPECT_EQ(varying[1].name, "x/1");
  EXPECT_EQ(RowsOf(Read(NpzOf(varying), {FloatInput({1, kAnySize})})), (Rows{{1, 2}, {3}}));
}

TEST_F(Arrays, FolderIsReadInNaturalOrderWithoutLitter) {
  for (const int number : {10, 2, 1}) {
    folder_.Write(Cat("s", number, ".npy"), Npy("<i4", "1,", BytesOf<int>({number})));
  }
  folder_.Write("._s1.npy", "litter");
  folder_.Write("README.txt", "notes");
  EXPECT_EQ(RowsOf(ReadSamples(folder_.path(), {FloatInput({kAnySize, 1})})),
            (Rows{{1}, {2}, {10}}));
  EXPECT_EQ(RowsOf(ReadSamples(folder_.path(), {FloatInput({3, 1})})), (Rows{{1, 2, 10}}));
  ExpectError(ReadSamples(folder_.path(), {FloatInput({2, 1})}).status(), kDamaged, "batches of 2");
  ExpectError(ReadSamples(folder_.path(), {FloatInput({1, 5})}).status(), kDamaged, "s1.npy");
}

TEST_F(Arrays, CapIsSpreadOverClassFolders) {
  for (int i = 0; i < 6; ++i) {
    folder_.Write(Cat("class", i / 2, '/', i, ".npy"), Npy("<i4", "", BytesOf<int>({i / 2})));
  }
  EXPECT_EQ(RowsOf(ReadSamples(folder_.path(), {FloatInput({})}, {.max_samples = 3})),
            (Rows{{0}, {1}, {2}}));
}

TEST_F(Arrays, LinkedFoldersAreReadOnce) {
  namespace fs = std::filesystem;
  folder_.Write("set/a/0.npy", Npy("<i4", "", BytesOf<int>({1})));
  folder_.Write("store/0.npy", Npy("<i4", "", BytesOf<int>({2})));
  const std::string set = folder_.path() + "/set";
  fs::create_directory_symlink("../store", set + "/b");
  EXPECT_EQ(RowsOf(ReadSamples(set, {FloatInput({})})), (Rows{{1}, {2}}));
  for (const auto& [target, words] : {std::pair(".", "reached twice"), {"gone", "cannot read"}}) {
    fs::create_directory_symlink(target, set + "/c");
    ExpectError(ReadSamples(set, {FloatInput({})}).status(), kDamaged, words);
    fs::remove(set + "/c");
  }
}

TEST_F(Arrays, FolderDepthIsLimited) {
  ExpectError(ReadSamples(folder_.path(), {FloatInput({})}).status(), kDamaged, "no samples");
  folder_.Write("1/2/3/4/5/6/7/8/a.npy", CountingNpy("", 1));
  EXPECT_EQ(Must(ReadSamples(folder_.path(), {FloatInput({})})).size(), 1);
  folder_.Write("1/2/3/4/5/6/7/8/9/a.npy", CountingNpy("", 1));
  ExpectError(ReadSamples(folder_.path(), {FloatInput({})}).status(), kPastLimit, "nested folders");
}

TEST(RandomSamples, RepeatOnEachPassAndFitTheirInputs) {
  const auto stream =
      Must(RandomSamples({FloatInput({kAnySize, kAnySize}), {"ids", {DType::kI64, {4}}}}, 2));
  const std::vector<Sample> first = Must(ReadRest(*stream));
  ASSERT_EQ(first.size(), 2);
  EXPECT_EQ(first[0][0].dims(), (Ints{1, 32}));
  EXPECT_EQ(first[0][1].dtype(), DType::kI64);
  EXPECT_FALSE(Identical(first[0][0], first[1][0]));
  Must(stream->Rewind());
  EXPECT_EQ(RowsOf(ReadRest(*stream)), RowsOf(first));
}

}  // namespace
}  // namespace flatlite::testing
