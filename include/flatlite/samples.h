// Where the inputs for calibration and measurement come from.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "flatlite/array.h"

namespace flatlite {
inline namespace v1 {

// Gives the sample at `index`, or nothing past the last. It is asked in order from zero, in several
// passes that must give the same samples. Numbers are converted to each input's type.
// Calibration picks from its first 65,536 samples (or max_samples, if more), so it may be endless.
using SampleCallback = std::function<std::optional<NamedArrays>(int64_t index)>;

struct SampleSource {
  // An .npz, .npy, CSV or image file, or a folder of arrays or images. For a conversion it may
  // start with "SIGNATURE=".
  std::string path;
  SampleCallback callback;  // In place of a path.
  // For a conversion. If empty, it serves every signature without samples of its own.
  std::string signature;
};

// A pixel of 0 to 255 becomes (pixel - mean) / deviation, with one number or one for each channel.
// An input of real numbers needs one of the two, unless the model's metadata states them: for 0 to
// 255, set a deviation of 1.
struct ImageSettings {
  std::vector<float> mean;
  std::vector<float> deviation;
  bool crop = false;  // Cuts out the middle to keep the proportions, instead of stretching.
  bool bgr = false;
};

// Both are called on the calling thread. An exception from either, or from a SampleCallback, stops
// the work and reaches the caller.
struct Callbacks {
  std::function<void(const std::string& message)> on_warning;
  std::function<void(const std::string& stage, int64_t done, int64_t total)> on_progress;
};

}  // namespace v1
}  // namespace flatlite
