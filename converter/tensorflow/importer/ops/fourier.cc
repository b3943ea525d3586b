// Fourier transforms.
#include "graph/compose/fourier.h"

#include "converter/tensorflow/importer/operation.h"

namespace flatlite::importer {
namespace {

Ints ReadLengths(NodeImporter& in, int axis_count) {
  Ints lengths = in.KnownInts(1, "fft_length");
  if (lengths.size() != axis_count) Reject(in, "its fft_length must have ", axis_count, " entries");
  return lengths;
}

Handler AsComplexTransform(int axis_count, bool inverse) {
  return [axis_count, inverse](NodeImporter& in) {
    return TransformComplex(in, in.ComplexInput(0), axis_count, inverse);
  };
}

Handler AsRealTransform(int axis_count) {
  return [axis_count](NodeImporter& in) {
    const Expr x = in.Input(0);
    return TransformReal(in, x, ReadLengths(in, axis_count));
  };
}

Handler AsInverseRealTransform(int axis_count) {
  return [axis_count](NodeImporter& in) {
    const Complex z = in.ComplexInput(0);
    return TransformToReal(in, z, ReadLengths(in, axis_count));
  };
}

}  // namespace

Operations FourierOperations() {
  constexpr std::string_view kLengths =
      "Known lengths. One that is no power of two becomes a matrix product.";
  return {
      {"RFFT", 2, AsRealTransform(1), kLengths},
      {"RFFT2D", 2, AsRealTransform(2), kLengths},
      {"RFFT3D", 2, AsRealTransform(3), kLengths},
      {"IRFFT", 2, AsInverseRealTransform(1), kLengths},
      {"IRFFT2D", 2, AsInverseRealTransform(2), kLengths},
      {"IRFFT3D", 2, AsInverseRealTransform(3), kLengths},
      {"FFT", 1, AsComplexTransform(1, false), kLengths},
      {"FFT2D", 1, AsComplexTransform(2, false), kLengths},
      {"FFT3D", 1, AsComplexTransform(3, false), kLengths},
      {"IFFT", 1, AsComplexTransform(1, true), kLengths},
      {"IFFT2D", 1, AsComplexTransform(2, true), kLengths},
      {"IFFT3D", 1, AsComplexTransform(3, true), kLengths},
  };
}

}  // namespace flatlite::importer
