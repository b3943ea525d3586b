// Runs a model that was converted and embedded at build time, on a drawing of trousers.
#include <algorithm>
#include <cstdio>
#include <span>
#include <vector>

#include "fashion.h"
#include "flatlite/runtime.h"

namespace {

constexpr int kSide = 28;
constexpr const char* kClasses[FASHION_OUTPUT_SCORES_ELEMENTS] = {
    "T-shirt", "trousers", "pullover", "dress", "coat",
    "sandal",  "shirt",    "sneaker",  "bag",   "boot"};

std::vector<float> DrawTrousers() {
  std::vector<float> pixels(FASHION_INPUT_IMAGE_ELEMENTS);
  for (int y = 0; y < kSide; ++y) {
    for (int x = 9; x < 19; ++x) {
      const bool between_legs = y > 8 && (x == 13 || x == 14);
      pixels[y * kSide + x] = between_legs ? 0 : 200;
    }
  }
  return pixels;
}

}  // namespace

int main() {
  try {
    auto runner = flatlite::Runner::FromMemory(std::as_bytes(std::span(fashion_data)));
    const flatlite::NamedArrays outputs =
        runner.Run({{"image", flatlite::Array::Of(FASHION_INPUT_IMAGE_SHAPE, DrawTrousers())}});
    const std::span<const float> scores = outputs.at("scores").values<float>();
    std::puts(kClasses[std::max_element(scores.begin(), scores.end()) - scores.begin()]);
    return 0;
  } catch (const flatlite::Error& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return static_cast<int>(error.kind);
  }
}
