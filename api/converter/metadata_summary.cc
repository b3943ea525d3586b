#include "api/converter/metadata_summary.h"

#include "samples/class_names.h"
#include "support/status.h"
#include "tflite/description.h"

namespace flatlite {

std::optional<MetadataSummary> SummarizeMetadata(const Model& model,
                                                 std::span<const std::byte> file,
                                                 Monitor& monitor) {
  const std::optional<ModelDescription> stated = DescriptionOf(model);
  if (!stated) return std::nullopt;
  const PixelPreparation& pixels = stated->pixels;
  MetadataSummary summary{stated->name,
                          stated->summary,
                          stated->author,
                          stated->licence,
                          {pixels.mean, pixels.deviation, pixels.crop, pixels.bgr}};
  const Signature& signature = model.signatures()[0];
  const auto names = AttachedClassNames(model, signature, file);
  if (!names.ok()) monitor.Warn(MessageOf(names.status()));
  for (size_t i = 0; names.ok() && i < names->size(); ++i) {
    if (!(*names)[i].empty()) summary.labels.push_back({signature.outputs[i], (*names)[i]});
  }
  return summary;
}

}  // namespace flatlite
