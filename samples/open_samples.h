// Opens a file or folder of samples for a signature.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "samples/sample_stream.h"

namespace flatlite {

enum class ImageFit : uint8_t { kResize, kCrop };
enum class ChannelOrder : uint8_t { kRgb, kBgr };

// A pixel of 0 to 255 becomes (pixel - mean) / deviation, with one number or one for each channel.
// Without either, uint8 and plain integers take pixels as they are, and others need a stated range.
struct ImageOptions {
  ImageFit fit = ImageFit::kResize;
  ChannelOrder channel_order = ChannelOrder::kRgb;
  std::vector<float> mean;
  std::vector<float> deviation;
};

struct SampleOptions {
  int64_t max_samples = 0;  // Zero is all of them.
  bool spread = false;      // Past the cap, picks from the whole set instead of its start.
  ImageOptions image;
};

// `path` is an .npz, an .npy, a CSV file, or a folder of arrays or images. Numbers are converted to
// each input's type; real numbers for a quantized input are quantized. NaN and infinity pass
// through, since a run may be fed them.
absl::StatusOr<std::unique_ptr<SampleStream>> OpenSamples(const std::string& path,
                                                          std::vector<SampleInput> inputs,
                                                          const SampleOptions& options = {});

// The file, or the folder and the samples in it.
std::vector<std::string> SampleFilesAt(const std::string& path);

}  // namespace flatlite
