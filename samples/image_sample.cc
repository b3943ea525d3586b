#include "samples/image_sample.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "samples/fitting.h"
#include "samples/image_decoder.h"
#include "samples/sample_limits.h"
#include "support/status.h"

namespace flatlite {
namespace {

// Where an input keeps an image. The width's axis follows the height's.
struct ImageAxes {
  int rank = 4;
  int height = 1;
  int channels = 3;  // -1 for grey without an axis of its own.
};

bool IsChannelCount(const Dim& dim) { return dim == Dim(1) || dim == Dim(3) || dim == Dim(4); }

std::optional<ImageAxes> FindImageAxes(const Shape& shape) {
  const int rank = shape.rank();
  if (rank == -1) return ImageAxes{};
  if (rank == 2 && shape[0].number_or(1) != 1) return ImageAxes{2, 0, -1};
  if (rank != 3 && (rank != 4 || !MayEqual(shape[0], 1))) return std::nullopt;
  if (IsChannelCount(shape[-1])) return ImageAxes{rank, rank - 3, rank - 1};
  if (IsChannelCount(shape[-3])) return ImageAxes{rank, rank - 2, rank - 3};
  if (!shape[-1].is_number()) return ImageAxes{rank, rank - 3, rank - 1};
  if (rank == 3 && !shape[0].is_number()) return ImageAxes{3, 1, -1};
  return std::nullopt;
}

// The two source positions around a target position, and the weight of the second.
struct Tap {
  int64_t before;
  int64_t after;
  float weight;
};

// Bilinear with half-pixel centres, as tf.image.resize, over the middle `used` of `size` pixels.
std::vector<Tap> ResizeTaps(int64_t size, double used, int64_t target) {
  std::vector<Tap> taps(target);
  for (int64_t i = 0; i < target; ++i) {
    const double centre = (size - used) / 2 + (i + 0.5) * used / target - 0.5;
    const double position = std::clamp<double>(centre, 0, size - 1);
    const auto before = static_cast<int64_t>(position);
    taps[i] = {before, std::min(before + 1, size - 1), static_cast<float>(position - before)};
  }
  return taps;
}

// Channels last.
std::vector<float> Resized(const Image& image, int64_t height, int64_t width, ImageFit fit) {
  double used_height = image.height;
  double used_width = image.width;
  if (fit == ImageFit::kCrop) {
    const double step = std::min(used_height / height, used_width / width);
    used_height = step * height;
    used_width = step * width;
  }
  const std::vector<Tap> columns = ResizeTaps(image.width, used_width, width);
  std::vector<float> values;
  values.reserve(height * width * image.channels);
  for (const Tap& row : ResizeTaps(image.height, used_height, height)) {
    for (const Tap& column : columns) {
      for (int c = 0; c < image.channels; ++c) {
        const auto along_row = [&](int64_t y) {
          const uint8_t* line = &image.pixels[y * image.width * image.channels + c];
          const float left = line[column.before * image.channels];
          return left + (line[column.after * image.channels] - left) * column.weight;
        };
        const float top = along_row(row.before);
        values.push_back(top + (along_row(row.after) - top) * row.weight);
      }
    }
  }
  return values;
}

absl::StatusOr<std::vector<float>> ForEachChannel(const std::vector<float>& given, float fallback,
                                                  int channels, std::string_view what) {
  if (given.size() <= 1) return std::vector<float>(channels, given.empty() ? fallback : given[0]);
  if (std::ssize(given) == channels) return given;
  return WrongUsage("the image ", what, " has ", given.size(), " numbers, but the input has ",
                    Counted(channels, "channel"));
}

// Whether the input takes pixels as they are stored in the file, unless told otherwise.
bool TakesStoredPixels(const Type& type) {
  return type.dtype == DType::kU8 || (IsInteger(type.dtype) && !type.quantization);
}

}  // namespace

bool TakesAnImage(const SampleInput& input) { return FindImageAxes(input.type.shape).has_value(); }

std::optional<int> ImageChannelsOf(const Shape& batch) {
  Dims one = batch.dims();
  if (one.size() == 4) one[0] = 1;
  const std::optional<ImageAxes> axes = FindImageAxes(batch.has_rank() ? Shape(one) : batch);
  if (!axes) return std::nullopt;
  return axes->channels < 0 ? 1 : batch[axes->channels].number_or(3);
}

absl::StatusOr<Tensor> ImageSample(std::string_view bytes, const SampleInput& input,
                                   const ImageOptions& options) {
  const Shape& shape = input.type.shape;
  const std::optional<ImageAxes> axes = FindImageAxes(shape);
  FL_REQUIRE(axes, "an image does not fit ", input, ". Give arrays instead");
  const int channels = axes->channels < 0 ? 1 : shape[axes->channels].number_or(3);
  const bool given = !options.mean.empty() || !options.deviation.empty();
  const bool stored = !given && TakesStoredPixels(input.type) && !input.pixels.is_not_stored;
  const bool stated = !given && !stored;
  if (stated && input.pixels.mean.empty()) {
    return WrongUsage("the range of pixels that ", input, " expects is not known. Give ",
                      "--image-std 1 for 0 to 255, --image-std 255 for 0 to 1, or ",
                      "--image-mean 127.5 --image-std 127.5 for -1 to 1");
  }
  FL_ASSIGN_OR_RETURN(const auto mean, ForEachChannel(stated ? input.pixels.mean : options.mean, 0,
                                                      channels, "mean"));
  FL_ASSIGN_OR_RETURN(const auto deviation,
                      ForEachChannel(stated ? input.pixels.deviation : options.deviation, 1,
                                     channels, "standard deviation"));
  if (std::count(deviation.begin(), deviation.end(), 0.0f) > 0) {
    return WrongUsage("the image standard deviation must not be 0");
  }
  FL_ASSIGN_OR_RETURN(const Image image, DecodeImage(bytes, channels));

  Ints dims(axes->rank, 1);
  const int64_t height = dims[axes->height] = shape[axes->height].number_or(image.height);
  const int64_t width = dims[axes->height + 1] = shape[axes->height + 1].number_or(image.width);
  if (axes->channels >= 0) dims[axes->channels] = channels;
  const int64_t pixels = height * width;
  if (pixels == 0 || pixels > limits::kImagePixels) {
    return Unsupported(input, " is empty or past the limit of ", limits::kImagePixels, " pixels");
  }

  const ImageFit fit = input.pixels.crop ? ImageFit::kCrop : options.fit;
  const std::vector<float> resized = Resized(image, height, width, fit);
  const bool channels_first = axes->channels < axes->height;
  const bool swapped =
      (options.channel_order == ChannelOrder::kBgr || input.pixels.bgr) && channels >= 3;
  const bool whole = stored || (IsInteger(input.type.dtype) && !input.type.quantization);
  Tensor tensor = Tensor::Uninitialized(DType::kF32, dims);
  float* out = tensor.mutable_data<float>();
  for (int64_t i = 0; i < pixels; ++i) {
    for (int c = 0; c < channels; ++c) {
      const float pixel = resized[i * channels + (swapped && c < 3 ? 2 - c : c)];
      const float value = (pixel - mean[c]) / deviation[c];
      out[channels_first ? c * pixels + i : i * channels + c] = whole ? std::round(value) : value;
    }
  }
  if (stored && input.type.quantization) {
    FL_ASSIGN_OR_RETURN(tensor, ConvertElements(tensor, {input.name, {DType::kU8, shape}}));
  }
  return ConvertElements(tensor, input);
}

}  // namespace flatlite
