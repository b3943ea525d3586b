// Converts a SavedModel to int8 through the library.
#include <cstdio>
#include <string>

#include "flatlite/converter.h"

int main(int argc, char** argv) {
  if (argc != 4) {
    std::fputs("usage: quantize SAVED_MODEL SAMPLES OUT.tflite\n", stderr);
    return 2;
  }
  flatlite::ConvertOptions options;
  options.quantize = flatlite::ConvertOptions::Quantize::kInt8;
  options.calibration.emplace_back().path = argv[2];
  options.callbacks.on_warning = [](const std::string& message) {
    std::fprintf(stderr, "warning: %s\n", message.c_str());
  };
  try {
    const flatlite::ConversionReport report = flatlite::Convert(argv[1], argv[3], options);
    for (const flatlite::OutputAccuracy& output : report.accuracy.value().outputs) {
      if (output.sqnr) std::printf("%s: %.1f dB\n", output.name.c_str(), *output.sqnr);
    }
    return 0;
  } catch (const flatlite::Error& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return static_cast<int>(error.kind);
  }
}
