#include "samples/open_samples.h"

#include <utility>

#include "samples/adapters.h"
#include "samples/array_file.h"
#include "samples/array_samples.h"
#include "samples/csv_samples.h"
#include "samples/folder_samples.h"
#include "samples/image_decoder.h"
#include "support/paths.h"
#include "support/status.h"

namespace flatlite {

absl::StatusOr<std::unique_ptr<SampleStream>> OpenSamples(const std::string& path,
                                                          std::vector<SampleInput> inputs,
                                                          const SampleOptions& options) {
  if (IsFolder(path)) {
    FL_ASSIGN_OR_RETURN(SampleFiles files, ListSampleFiles(path));
    return OpenSampleFiles(std::move(files), std::move(inputs), options);
  }
  FL_ASSIGN_OR_RETURN(const auto file, MappedFile::Open(path));
  const std::string_view bytes = file->text();
  FL_REQUIRE(!bytes.empty(), Quoted(path), " is empty: it has no samples");
  FL_REQUIRE(!bytes.starts_with("version https://git-lfs"), Quoted(path),
             " is a Git LFS pointer, not the samples. Run 'git lfs pull'");
  if (LooksLikeImage(bytes)) return OpenSampleFiles({.paths = {path}}, std::move(inputs), options);
  const bool arrays = LooksLikeArrayFile(bytes);
  auto samples =
      arrays ? OpenArraySamples(path, file, inputs) : OpenCsvSamples(path, file, inputs, options);
  FL_RETURN_IF_ERROR(InContext(samples.status(), Quoted(path)));
  if (arrays) return Capped(*std::move(samples), options);
  return samples;
}

std::vector<std::string> SampleFilesAt(const std::string& path) {
  if (path.empty()) return {};
  std::vector<std::string> files;
  if (IsFolder(path)) {
    files = ListSampleFiles(path).value_or(SampleFiles()).paths;
  }
  files.push_back(path);
  return files;
}

}  // namespace flatlite
