#include "tflite/pixel_scaling.h"

#include <algorithm>
#include <cmath>

#include "schema/tflite/metadata_generated.h"

namespace flatlite {
namespace {

template <class T>
const T* OnlyTableOf(const flatbuffers::Vector<flatbuffers::Offset<T>>* tables) {
  return tables != nullptr && tables->size() == 1 ? tables->Get(0) : nullptr;
}

PixelScaling SoundScaling(const metadata::Normalization& stated) {
  if (stated.mean() == nullptr || stated.deviation() == nullptr) return {};
  PixelScaling scaling{{stated.mean()->begin(), stated.mean()->end()},
                       {stated.deviation()->begin(), stated.deviation()->end()}};
  const bool sound =
      !scaling.mean.empty() && !scaling.deviation.empty() &&
      std::ranges::all_of(scaling.mean, [](float x) { return std::isfinite(x); }) &&
      std::ranges::all_of(scaling.deviation, [](float x) { return std::isnormal(x); });
  return sound ? scaling : PixelScaling();
}

}  // namespace

PixelScaling StatedPixelScaling(const Model& model) {
  const auto attachment = model.metadata().find("TFLITE_METADATA");
  if (attachment == model.metadata().end() || model.signatures().size() != 1 ||
      model.signatures()[0].inputs.size() != 1 ||
      attachment->second.size() >= FLATBUFFERS_MAX_BUFFER_SIZE) {
    return {};
  }
  const auto* bytes = reinterpret_cast<const uint8_t*>(attachment->second.data());
  flatbuffers::Verifier verifier(bytes, attachment->second.size());
  if (!metadata::VerifyRootBuffer(verifier)) return {};
  const metadata::Subgraph* subgraph = OnlyTableOf(metadata::GetRoot(bytes)->subgraphs());
  const metadata::Input* input = subgraph != nullptr ? OnlyTableOf(subgraph->inputs()) : nullptr;
  if (input == nullptr || input->steps() == nullptr) return {};
  std::vector<const metadata::Normalization*> stated;
  for (const metadata::Step* step : *input->steps()) {
    if (const auto* normalization = step->options_as_Normalization())
      stated.push_back(normalization);
  }
  return stated.size() == 1 ? SoundScaling(*stated[0]) : PixelScaling();
}

}  // namespace flatlite
