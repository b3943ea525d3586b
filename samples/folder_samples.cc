#include "samples/folder_samples.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "samples/adapters.h"
#include "samples/array_file.h"
#include "samples/array_samples.h"
#include "samples/image_decoder.h"
#include "samples/image_sample.h"
#include "samples/sample_limits.h"
#include "samples/unicode.h"
#include "support/status.h"

namespace flatlite {
namespace {

bool HasExtension(const std::filesystem::path& path, std::initializer_list<std::string_view> list) {
  return std::count(list.begin(), list.end(), Lowercase(path.extension().string())) > 0;
}

bool IsArrayPath(const std::string& path) { return HasExtension(path, {".npy", ".npz"}); }

class FileSamples final : public SampleStream {
 public:
  FileSamples(std::vector<std::string> paths, std::vector<SampleInput> inputs, ImageOptions image)
      : paths_(std::move(paths)), inputs_(std::move(inputs)), image_(std::move(image)) {}

  absl::StatusOr<bool> Next(Sample& sample) override {
    if (next_ == paths_.size()) return false;
    const std::string& path = paths_[next_++];
    FL_ASSIGN_OR_RETURN(const auto file, MappedFile::Open(path));
    if (IsArrayPath(path) && !LooksLikeImage(file->text())) {
      const auto array = OpenArraySample(path, file, inputs_);
      FL_RETURN_IF_ERROR(InContext(array.status(), Quoted(path)));
      cut_from_batch_axis_ = (*array)->cut_from_batch_axis();
      return (*array)->Next(sample);
    }
    FL_REQUIRE(inputs_.size() == 1, Quoted(path), ": an image feeds only one input, and there are ",
               inputs_.size(), ". Use an .npz with an array named after each");
    const absl::StatusOr<Tensor> image = ImageSample(file->text(), inputs_[0], image_);
    FL_RETURN_IF_ERROR(InContext(image.status(), Quoted(path)));
    cut_from_batch_axis_ = image->dim(0) == 1;
    sample = {*image};
    return true;
  }

  absl::Status Rewind() override {
    next_ = 0;
    return absl::OkStatus();
  }
  std::optional<int64_t> count() const override { return paths_.size(); }
  std::string Describe(int64_t index) const override {
    return index >= 0 && index < std::ssize(paths_) ? Quoted(paths_[index])
                                                    : SampleStream::Describe(index);
  }
  bool cut_from_batch_axis() const override { return cut_from_batch_axis_; }

 private:
  std::vector<std::string> paths_;
  std::vector<SampleInput> inputs_;
  ImageOptions image_;
  size_t next_ = 0;
  bool cut_from_batch_axis_ = false;
};

bool InSeveralFolders(const std::vector<std::string>& paths) {
  const std::filesystem::path first = std::filesystem::path(paths[0]).parent_path();
  return std::any_of(paths.begin(), paths.end(), [&](const std::string& path) {
    return std::filesystem::path(path).parent_path() != first;
  });
}

std::vector<std::string> EvenlySpread(const std::vector<std::string>& paths, size_t count) {
  std::vector<std::string> chosen;
  for (size_t i = 0; i < count; ++i) chosen.push_back(paths[i * paths.size() / count]);
  return chosen;
}

// Whether each file is one row of the batch that the inputs have fixed, rather than all of it.
bool HoldsOneRow(const std::string& path, const std::vector<SampleInput>& inputs,
                 const ImageOptions& image) {
  Sample sample;
  return !FileSamples({path}, inputs, image).Next(sample).ok() &&
         FileSamples({path}, WithBatchOfOne(inputs), image).Next(sample).ok();
}

}  // namespace

absl::StatusOr<std::vector<std::string>> ListSampleFiles(const std::string& folder) {
  namespace fs = std::filesystem;
  std::vector<std::string> paths;
  std::error_code error;
  // Links to folders are not followed, since they can form a cycle.
  for (fs::recursive_directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    const std::string name = entry->path().filename().string();
    std::error_code ignored;
    if (name.starts_with('.') || name == "__MACOSX") {
      entry.disable_recursion_pending();
    } else if (entry.depth() > limits::kSampleFolderDepth) {
      return Unsupported(Quoted(folder), " is past the limit of ", limits::kSampleFolderDepth,
                         " nested folders");
    } else if (HasExtension(name, {".npy", ".npz", ".jpg", ".jpeg", ".png"}) &&
               !entry->is_directory(ignored)) {
      paths.push_back(entry->path().string());
    }
  }
  FL_REQUIRE(!error, "cannot read ", Quoted(folder), ": ", error.message());
  FL_REQUIRE(!paths.empty(), Quoted(folder),
             " has no samples: there is no .npy, .npz, .jpg or .png file in it");
  std::sort(paths.begin(), paths.end());  // Settles the order of "01" and "1".
  std::stable_sort(paths.begin(), paths.end(), NaturalLess);
  FL_REQUIRE(std::all_of(paths.begin(), paths.end(), IsArrayPath) ||
                 std::none_of(paths.begin(), paths.end(), IsArrayPath),
             Quoted(folder),
             " holds both arrays and images. Keep the samples in a folder of their own");
  return paths;
}

absl::StatusOr<std::unique_ptr<SampleStream>> OpenSampleFiles(std::vector<std::string> paths,
                                                              std::vector<SampleInput> inputs,
                                                              const SampleOptions& options) {
  int64_t batch = FixedBatchSize(inputs);
  if (batch > 1 && !HoldsOneRow(paths[0], inputs, options.image)) batch = 1;
  // Data sets keep a folder for each class, so the first files would all be alike.
  if (options.max_samples > 0 && std::ssize(paths) / batch > options.max_samples &&
      InSeveralFolders(paths)) {
    paths = EvenlySpread(paths, options.max_samples * batch);
  }
  if (batch > 1) inputs = WithBatchOfOne(std::move(inputs));
  std::unique_ptr<SampleStream> files =
      std::make_unique<FileSamples>(std::move(paths), std::move(inputs), options.image);
  return batch > 1 ? InBatches(std::move(files), batch) : std::move(files);
}

}  // namespace flatlite
