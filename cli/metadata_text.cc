#include "cli/metadata_text.h"

#include "cli/console.h"
#include "cli/values.h"
#include "support/text.h"

namespace flatlite::cli {

std::string DescribeMetadata(const std::optional<MetadataSummary>& metadata) {
  if (!metadata) return "";
  TableRows rows;
  for (const auto& [key, text] : {std::pair("name", metadata->name),
                                  {"description", metadata->description},
                                  {"author", metadata->author},
                                  {"license", metadata->license}}) {
    if (!text.empty()) rows.push_back({key, Printable(text)});
  }
  if (const ImageSettings& images = metadata->images; !images.mean.empty()) {
    rows.push_back(
        {"pixels", Cat("mean ", Join(images.mean, ","), ", std ", Join(images.deviation, ","),
                       images.crop ? ", cropped" : "", images.bgr ? ", BGR" : "")});
  }
  for (const OutputLabels& labels : metadata->labels) {
    constexpr size_t kShown = 5;
    std::vector<std::string> first;
    for (size_t i = 0; i < std::min(labels.names.size(), kShown); ++i)
      first.push_back(Printable(labels.names[i]));
    rows.push_back({"labels", Cat(labels.names.size(), " for ", Printable(labels.output), ": ",
                                  Join(first), labels.names.size() > kShown ? ", ..." : "")});
  }
  return "metadata\n" + Table(rows);
}

}  // namespace flatlite::cli
