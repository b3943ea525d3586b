#include <flatbuffers/flatbuffers.h>
#include <gtest/gtest.h>
#include <png.h>
#include <zlib.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>

#include "tests/samples/sample_files.h"

// After <cstdio>, which it needs and does not include.
#include <jpeglib.h>

namespace flatlite::testing {
namespace {

std::string Png(int width, int height, int format, const std::vector<uint8_t>& pixels) {
  png_image image{.version = PNG_IMAGE_VERSION};
  image.width = width;
  image.height = height;
  image.format = format;
  std::string file(1024, '\0');
  png_alloc_size_t size = file.size();
  EXPECT_TRUE(png_image_write_to_memory(&image, file.data(), &size, 0, pixels.data(), 0, nullptr));
  return file.substr(0, size);
}

// 16 by 16 pixels of one colour.
std::string PlainJpeg(const std::vector<uint8_t>& colour) {
  jpeg_compress_struct info{};
  jpeg_error_mgr errors{};
  info.err = jpeg_std_error(&errors);
  jpeg_create_compress(&info);
  unsigned char* bytes = nullptr;
  unsigned long size = 0;
  jpeg_mem_dest(&info, &bytes, &size);
  info.image_width = info.image_height = 16;
  info.input_components = static_cast<int>(colour.size());
  info.in_color_space = colour.size() == 1   ? JCS_GRAYSCALE
                        : colour.size() == 3 ? JCS_RGB
                                             : JCS_CMYK;
  jpeg_set_defaults(&info);
  jpeg_set_quality(&info, 100, TRUE);
  jpeg_start_compress(&info, TRUE);
  std::vector<uint8_t> row;
  for (int x = 0; x < 16; ++x) row.insert(row.end(), colour.begin(), colour.end());
  for (JSAMPROW line = row.data(); info.next_scanline < 16;) jpeg_write_scanlines(&info, &line, 1);
  jpeg_finish_compress(&info);
  jpeg_destroy_compress(&info);
  std::string file(reinterpret_cast<char*>(bytes), size);
  std::free(bytes);
  return file;
}

// The file with another size in its header, and that chunk's checksum mended.
std::string PngClaiming(std::string file, uint32_t width, uint32_t height) {
  const auto put = [&](size_t at, uint32_t value) {
    for (int i = 0; i < 4; ++i) file[at + i] = static_cast<char>(value >> (24 - 8 * i));
  };
  put(16, width);
  put(20, height);
  put(29, crc32(0, reinterpret_cast<const Bytef*>(&file[12]), 17));
  return file;
}

class Images : public ::testing::Test {
 protected:
  absl::StatusOr<std::vector<Sample>> Read(const std::string& file, const SampleInput& input,
                                           const ImageOptions& options = {.deviation = {1}}) const {
    folder_.Write("photo.PNG", file);
    return ReadSamples(folder_.path(), {input}, {.image = options});
  }

  std::vector<double> Pixels(const std::string& file, const Shape& shape,
                             const ImageOptions& options = {.deviation = {1}}) const {
    return RowsOf(Read(file, FloatInput(shape), options)).at(0);
  }

  SampleFolder folder_;
  const std::string two_pixels_ = Png(2, 1, PNG_FORMAT_RGB, {10, 20, 30, 200, 100, 0});
};

using PixelValues = std::vector<double>;

TEST_F(Images, ChannelsAreConvertedAsTheInputNeeds) {
  EXPECT_EQ(Pixels(two_pixels_, {1, 1, 2, 3}), (PixelValues{10, 20, 30, 200, 100, 0}));
  EXPECT_EQ(Pixels(two_pixels_, {1, 2, 4}), (PixelValues{10, 20, 30, 255, 200, 100, 0, 255}));
  EXPECT_EQ(Pixels(two_pixels_, {kAnySize, 1, 2, 1}), (PixelValues{18, 119}));
  EXPECT_EQ(Pixels(two_pixels_, {1, 3, 1, 2}), (PixelValues{10, 200, 20, 100, 30, 0}));
  EXPECT_EQ(Pixels(Png(1, 1, PNG_FORMAT_GRAY, {7}), {1, 1, 1, 3}), (PixelValues{7, 7, 7}));
  EXPECT_EQ(Pixels(Png(1, 1, PNG_FORMAT_RGBA, {1, 2, 3, 0}), {1, 1, 1, 3}), (PixelValues{1, 2, 3}));
}

TEST_F(Images, MeanAndDeviationFollowTheChannelOrder) {
  const ImageOptions options{
      .channel_order = ChannelOrder::kBgr, .mean = {30, 0, 10}, .deviation = {2}};
  EXPECT_EQ(Pixels(two_pixels_, {1, 1, 2, 3}, options), (PixelValues{0, 10, 0, -15, 50, 95}));
  ExpectError(Read(two_pixels_, FloatInput({1, 1, 2, 1}), options).status(),
              absl::StatusCode::kInvalidArgument, "3 numbers");
}

TEST_F(Images, AreStretchedOrCropped) {
  const std::string ramp = Png(4, 1, PNG_FORMAT_GRAY, {0, 40, 80, 200});
  EXPECT_EQ(Pixels(ramp, {1, 1, 2, 1}), (PixelValues{20, 140}));
  EXPECT_EQ(Pixels(ramp, {1, 1, 2, 1}, {.fit = ImageFit::kCrop, .deviation = {1}}),
            (PixelValues{40, 80}));
  EXPECT_EQ(Pixels(ramp, {1, 1, 8, 1}), (PixelValues{0, 10, 30, 50, 70, 110, 170, 200}));
  EXPECT_EQ(Must(Read(ramp, FloatInput({kAnySize, kAnySize, kAnySize, 3})))[0][0].dims(),
            (Ints{1, 1, 4, 3}));
}

TEST_F(Images, QuantizedInputGetsTheRealValues) {
  const std::string grey = Png(1, 1, PNG_FORMAT_GRAY, {100});
  EXPECT_EQ(RowsOf(Read(grey, {"x", {DType::kU8, {1, 1, 1, 1}, PerTensor(2, 3)}})), (Rows{{53}}));
  EXPECT_EQ(RowsOf(Read(grey, {"x", {DType::kU8, {1, 1, 1, 1}}})), (Rows{{100}}));
}

TEST_F(Images, Uint8InputGetsWhatAnArrayOfThePixelsGivesIt) {
  const std::string array = folder_.Write(".array", Npy("|u1", "1, 1, 1, 1", "d"));
  for (const QuantizationPtr& quantization : {QuantizationPtr(), PerTensor(1.0F / 128, 128)}) {
    const SampleInput input{"x", {DType::kU8, {1, 1, 1, 1}, quantization}, {{3}, {7}}};
    const Tensor pixel = Must(Read(Png(1, 1, PNG_FORMAT_GRAY, {100}), input, {}))[0][0];
    EXPECT_EQ(pixel.IntAt(0), 100);
    EXPECT_TRUE(Identical(pixel, Must(ReadSamples(array, {input}))[0][0]));
  }
}

TEST_F(Images, RealNumbersNeedAStatedRange) {
  const std::string grey = Png(1, 1, PNG_FORMAT_GRAY, {100});
  for (SampleInput input :
       {FloatInput({1, 1, 1, 1}), SampleInput{"x", {DType::kI8, {1, 1, 1, 1}, PerTensor(1, 0)}}}) {
    ExpectError(Read(grey, input, {}).status(), absl::StatusCode::kInvalidArgument,
                "--image-std 1 for 0 to 255");
    input.pixels.mean = {20};
    input.pixels.deviation = {4};
    EXPECT_EQ(RowsOf(Read(grey, input, {})), (Rows{{20}}));
    EXPECT_EQ(RowsOf(Read(grey, input, {.deviation = {2}})), (Rows{{50}}));
  }
}

// With the slots that LiteRT's metadata has, and not by way of our schema's.
std::string MetadataStating(const std::vector<float>& mean, const std::vector<float>& deviation,
                            int subgraphs = 1) {
  flatbuffers::FlatBufferBuilder builder;
  const auto table = [&](int slot, auto value, uint8_t kind = 0,
                         flatbuffers::Offset<void> first = {}) {
    const auto start = builder.StartTable();
    builder.AddElement<uint8_t>(4, kind, 0);
    builder.AddOffset(4, first);
    builder.AddOffset(4 + 2 * slot, value);
    return flatbuffers::Offset<void>(builder.EndTable(start));
  };
  const auto means = builder.CreateVector(mean).Union();
  const auto step = table(1, table(1, builder.CreateVector(deviation), 0, means), /*kind=*/1);
  const auto input = table(4, builder.CreateVector(&step, 1));
  const auto subgraph = table(2, builder.CreateVector(&input, 1));
  builder.Finish(table(3, builder.CreateVector(std::vector(subgraphs, subgraph))), "M001");
  return {reinterpret_cast<const char*>(builder.GetBufferPointer()), builder.GetSize()};
}

TEST_F(Images, RangeComesFromMetadataOnlyWhereThatIsSound) {
  Model model = ModelOf("x = input f32[1,1,2,3]\nreturn abs(x)");
  const auto read = [&](const std::string& metadata) {
    model.metadata()["TFLITE_METADATA"] = metadata;
    return Read(two_pixels_, InputsOf(model, model.signatures()[0])[0], {});
  };
  const std::string sound = MetadataStating({10, 0, 30}, {2});
  EXPECT_EQ(RowsOf(read(sound)), (Rows{{0, 10, 0, 95, 50, -15}}));
  for (const std::string& metadata :
       {std::string(), sound.substr(0, sound.size() - 8), MetadataStating({}, {2}),
        MetadataStating({NAN}, {2}), MetadataStating({1}, {0}), MetadataStating({1}, {2}, 2)}) {
    ExpectError(read(metadata).status(), absl::StatusCode::kInvalidArgument, "is not known");
  }
}

TEST_F(Images, NoneInAFolderIsDroppedOrCut) {
  const SampleInput input{"x", {DType::kU16, {1, 1, 1, 1}}};
  ExpectError(Read(Png(1, 1, PNG_FORMAT_LINEAR_Y, {220, 5}), input).status(), kDamaged,
              "16 bits a channel, and pixels are");
  folder_.Write("a.jfif", PlainJpeg({90}));
  folder_.Write("no_extension", two_pixels_);
  EXPECT_EQ(Must(Read(two_pixels_, input)).size(), 3);
  folder_.Write("b.WEBP", "RIFF");
  ExpectError(Read(two_pixels_, input).status(), kDamaged, "b.WEBP' is neither a JPEG nor a PNG");
}

TEST_F(Images, JpegsOfEachColourSpaceDecode) {
  const std::pair<std::vector<uint8_t>, PixelValues> cases[] = {
      {{200, 100, 50}, {200, 100, 50}},
      {{90}, {90, 90, 90}},
      {{200, 100, 50, 255}, {200, 100, 50}}};
  for (const auto& [colour, expected] : cases) {
    const PixelValues pixel = Pixels(PlainJpeg(colour), {1, 1, 1, 3});
    for (int c = 0; c < 3; ++c) EXPECT_NEAR(pixel[c], expected[c], 2);
  }
}

TEST_F(Images, FaultsNameTheFile) {
  const SampleInput input = FloatInput({1, 4, 4, 3});
  const std::string jpeg = PlainJpeg({1, 2, 3});
  for (const std::string& file :
       {jpeg.substr(0, jpeg.size() - 6), jpeg.substr(0, 40), two_pixels_.substr(0, 60)}) {
    ExpectError(Read(file, input).status(), kDamaged, "photo.PNG': the image is damaged");
  }
  ExpectError(Read("GIF89a", input).status(), kDamaged, "neither a JPEG nor a PNG");
  ExpectError(Read(jpeg, FloatInput({kAnySize, 10})).status(), kDamaged, "an image does not fit");
}

TEST_F(Images, PixelsAreLimited) {
  const SampleInput input = FloatInput({1, 4, 4, 3});
  ExpectError(Read(PngClaiming(two_pixels_, 8192, 8192), input).status(), kDamaged, "damaged");
  ExpectError(Read(PngClaiming(two_pixels_, 8192, 8193), input).status(), kPastLimit, "limit");
}

}  // namespace
}  // namespace flatlite::testing
