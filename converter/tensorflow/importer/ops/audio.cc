// The spectrogram and the mel-frequency cepstrum of TensorFlow's speech examples.
#include <algorithm>
#include <bit>
#include <cmath>

#include "converter/tensorflow/importer/operation.h"
#include "graph/compose/axes.h"
#include "graph/compose/filling.h"
#include "graph/compose/fourier.h"
#include "graph/compose/products.h"
#include "graph/compose/sizes.h"
#include "graph/unit_circle.h"

namespace flatlite::importer {
namespace {

// [samples, channels] -> [channels, frames, frequencies]
Results ImportSpectrogram(NodeImporter& in) {
  const Expr samples = in.Input(0);
  ExpectRank(in, samples, 2, "input");
  const int width = in.IntAttr("window_size");
  const int stride = in.IntAttr("stride");
  if (width < 2 || stride < 1) return Reject(in, "its window_size or its stride is too small");
  if (!WithinTableLimit(in, {width})) return samples;
  std::vector<double> hann(width);
  for (int i = 0; i < width; ++i) hann[i] = 0.5 - 0.5 * PointOnCircle(i, width).cosine;

  const Expr count = Max(FloorDiv(SizeAlong(in, samples, 0) - width, stride) + 1, 0);
  const Expr positions = AlongAxis(in, Iota(in, count) * stride, 1) + Iota(in, width);
  const Expr frames = in(in.Gather(in.Transpose(samples, {1, 0}), positions, 1));
  const Complex spectrum =
      HalfSpectrum(in, frames * FloatVector(in, hann), std::bit_ceil(static_cast<uint32_t>(width)));
  const Expr power = Square(spectrum.real) + Square(spectrum.imaginary);
  return in.BoolAttr("magnitude_squared", false) ? power : Sqrt(power);
}

double Mel(double hertz) { return 1127 * std::log1p(hertz / 700); }

// [frequencies, bands]: triangles of equal width in mels, each reaching its neighbours' peaks.
std::vector<double> MelFilters(int64_t frequencies, int bands, double rate, double lo, double hi) {
  std::vector<double> filters(frequencies * bands);
  const double hertz_per_bin = rate / 2 / static_cast<double>(frequencies - 1);
  const double spacing = (Mel(hi) - Mel(lo)) / (bands + 1);
  for (int64_t bin = 0; bin < frequencies; ++bin) {
    const auto position = static_cast<double>(bin);
    if (position < std::floor(1.5 + lo / hertz_per_bin) || position > hi / hertz_per_bin) continue;
    const double peak = (Mel(position * hertz_per_bin) - Mel(lo)) / spacing - 1;
    for (int band = 0; band < bands; ++band) {
      // Less is the rounding of a logarithm, which differs between platforms.
      const double weight = 1 - std::abs(peak - band);
      filters[bin * bands + band] = weight > 1e-9 ? weight : 0;
    }
  }
  return filters;
}

Results ImportMfcc(NodeImporter& in) {
  const Expr power = in.Input(0);
  ExpectRank(in, power, 3, "spectrogram");
  const int64_t frequencies = KnownDim(in, power, 2);
  const int rate = in.KnownInt(1, "sample rate");
  const double lo = in.FloatAttr("lower_frequency_limit", 20);
  const double hi = in.FloatAttr("upper_frequency_limit", 4000);
  const int bands = in.IntAttr("filterbank_channel_count", 40);
  const int count = in.IntAttr("dct_coefficient_count", 13);
  if (frequencies < 2 || rate < 1 || lo < 0 || !(hi > lo) || count < 1 || bands < count) {
    return Reject(in, "its frequencies, bands and coefficients do not fit one another");
  }
  if (!WithinTableLimit(in, {std::max<int64_t>(frequencies, count), bands})) return power;
  std::vector<double> cosines;
  for (int band = 0; band < bands; ++band) {
    for (int i = 0; i < count; ++i) {
      cosines.push_back(std::sqrt(2.0 / bands) *
                        PointOnCircle(i * (2 * int64_t{band} + 1), 4 * int64_t{bands}).cosine);
    }
  }
  const Expr filters = FloatVector(in, MelFilters(frequencies, bands, rate, lo, hi));
  const Expr energies =
      MultiplyMatrices(in, Sqrt(power), ReshapeTo(in, filters, {frequencies, bands}));
  return MultiplyMatrices(in, Log(Max(energies, 1e-12)),
                          ReshapeTo(in, FloatVector(in, cosines), {bands, count}));
}

}  // namespace

Operations AudioOperations() {
  return {
      {"AudioSpectrogram", 1, ImportSpectrogram},
      {"Mfcc", 2, ImportMfcc, "A constant sample rate."},
  };
}

}  // namespace flatlite::importer
