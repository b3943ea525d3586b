#include "samples/folder_samples.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>
#include <utility>

#include "absl/strings/ascii.h"
#include "samples/adapters.h"
#include "samples/array_samples.h"
#include "samples/image_decoder.h"
#include "samples/image_sample.h"
#include "samples/labels.h"
#include "samples/sample_limits.h"
#include "support/paths.h"
#include "support/status.h"

namespace flatlite {
namespace {

bool HasExtension(const std::string& path, std::initializer_list<std::string_view> list) {
  return std::count(list.begin(), list.end(),
                    absl::AsciiStrToLower(TextOf(PathOf(path).extension()))) > 0;
}

bool IsArrayPath(const std::string& path) { return HasExtension(path, {".npy", ".npz"}); }

// By its content where its name does not say, as with ".jfif" or no extension.
bool IsSampleFile(const std::string& path) {
  if (IsArrayPath(path) || HasExtension(path, {".jpg", ".jpeg", ".png"})) return true;
  const auto file = MappedFile::Open(path);
  return file.ok() && LooksLikeImage((*file)->text());
}

// Adds the samples under `folder`. `seen` has the folders so far, since links can form a cycle.
absl::Status AddSampleFiles(const std::filesystem::path& folder, int depth,
                            std::set<std::filesystem::path>& seen, SampleFiles& files) {
  namespace fs = std::filesystem;
  if (depth > limits::kSampleFolderDepth) {
    return Unsupported(Quoted(TextOf(folder)), " is past the limit of ", limits::kSampleFolderDepth,
                       " nested folders");
  }
  std::error_code error;
  // Some virtual drives of Windows have no canonical paths. There the limit on depth ends a cycle.
  const fs::path place = fs::canonical(folder, error);
  FL_REQUIRE(error || seen.insert(place).second, Quoted(TextOf(folder)),
             " is reached twice, through a link. Remove the link");
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    const std::string path = TextOf(entry->path());
    const std::string name = TextOf(entry->path().filename());
    if (name.starts_with('.') || name == "__MACOSX") continue;
    const bool is_folder = entry->is_directory(error);
    FL_REQUIRE(!error, "cannot read ", Quoted(path), ": ", error.message());
    if (is_folder) {
      if (depth == 0) files.folders.push_back(name);
      FL_RETURN_IF_ERROR(AddSampleFiles(entry->path(), depth + 1, seen, files));
    } else if (IsSampleFile(path)) {
      FL_REQUIRE(
          !IsArrayPath(path) || !NamesLabels(absl::AsciiStrToLower(TextOf(entry->path().stem()))),
          Quoted(path), " seems to hold labels, not a sample. Move it out of the folder");
      files.paths.push_back(path);
    } else {
      FL_REQUIRE(!HasExtension(path, {".avif", ".bmp", ".dcm", ".dng", ".exr", ".gif", ".heic",
                                      ".heif", ".jfif", ".jp2", ".jxl", ".pbm", ".pgm", ".pnm",
                                      ".ppm", ".tga", ".tif", ".tiff", ".webp"}),
                 Quoted(path), " is neither a JPEG nor a PNG image. Convert it, or give arrays");
    }
  }
  FL_REQUIRE(!error, "cannot read ", Quoted(TextOf(folder)), ": ", error.message());
  return absl::OkStatus();
}

// Whether the folders at the top are classes. It fails where they seem to be but cannot serve.
absl::StatusOr<bool> HasClassFolders(const SampleFiles& files) {
  if (files.folders.size() < 2) return false;
  for (size_t i = 0; i < files.paths.size(); ++i) {
    FL_REQUIRE(files.folder_of_path[i] >= 0, Quoted(files.paths[i]), " is in no class folder");
  }
  // As with train/cat and test/cat.
  std::map<std::filesystem::path, int64_t> top_of_inner;
  for (size_t i = 0; i < files.paths.size(); ++i) {
    const std::filesystem::path inner = PathOf(files.paths[i]).parent_path();
    const int64_t top = files.folder_of_path[i];
    if (TextOf(inner.filename()) == files.folders[top]) continue;
    FL_REQUIRE(
        top_of_inner.emplace(inner.filename(), top).first->second == top,
        "several folders hold one named ", Quoted(TextOf(inner.filename())),
        ", so it is not clear which are the classes. Give the folder that holds the classes");
  }
  FL_RETURN_IF_ERROR(CheckClassOrder(files.folders));
  return true;
}

class FileSamples final : public SampleStream {
 public:
  FileSamples(SampleFiles files, std::vector<SampleInput> inputs, ImageOptions image)
      : files_(std::move(files)),
        inputs_(std::move(inputs)),
        image_(std::move(image)),
        has_classes_(HasClassFolders(files_)) {}

  absl::StatusOr<bool> Next(Sample& sample) override {
    if (next_ == files_.paths.size()) return false;
    const std::string& path = files_.paths[next_];
    labels_ = has_classes_.value_or(false) ? Ints{files_.folder_of_path[next_]} : Ints();
    ++next_;
    FL_ASSIGN_OR_RETURN(const auto file, MappedFile::Open(path));
    if (IsArrayPath(path) && !LooksLikeImage(file->text())) {
      const auto array = OpenArraySample(path, file, inputs_);
      FL_RETURN_IF_ERROR(InContext(array.status(), Quoted(path)));
      FL_RETURN_IF_ERROR((*array)->Next(sample).status());
      cut_from_batch_axis_ = (*array)->cut_from_batch_axis();
      if (!sample.empty() && sample[0].rank() > 1 && !labels_.empty()) {
        labels_ = Ints(sample[0].dim(0), labels_[0]);
      }
      if (Ints own = (*array)->labels(); !own.empty()) labels_ = std::move(own);
      return true;
    }
    FL_REQUIRE(inputs_.size() == 1, Quoted(path), ": an image feeds only one input, and there are ",
               inputs_.size(), ". Use an .npz with an array named after each");
    const absl::StatusOr<Tensor> image = ImageSample(file->text(), inputs_[0], image_);
    FL_RETURN_IF_ERROR(InContext(image.status(), Quoted(path)));
    cut_from_batch_axis_ = image->dim(0) == 1;
    sample = {*image};
    return true;
  }

  absl::StatusOr<bool> Skip() override {
    if (next_ == files_.paths.size()) return false;
    ++next_;
    return true;
  }
  absl::Status Rewind() override {
    next_ = 0;
    return absl::OkStatus();
  }
  std::optional<int64_t> count() const override { return files_.paths.size(); }
  Ints labels() const override { return labels_; }
  std::vector<std::string> files() const override { return {files_.paths[next_ - 1]}; }
  std::vector<std::string> class_names() const override {
    return has_classes_.value_or(false) ? files_.folders : std::vector<std::string>();
  }
  std::string label_problem() const override { return MessageOf(has_classes_.status()); }
  std::string Describe(int64_t index) const override {
    return index >= 0 && index < std::ssize(files_.paths) ? Quoted(files_.paths[index])
                                                          : SampleStream::Describe(index);
  }
  bool cut_from_batch_axis() const override { return cut_from_batch_axis_; }

 private:
  SampleFiles files_;
  std::vector<SampleInput> inputs_;
  ImageOptions image_;
  absl::StatusOr<bool> has_classes_;
  size_t next_ = 0;
  Ints labels_;
  bool cut_from_batch_axis_ = false;
};

// Whether each file is one row of the batch that the inputs have fixed.
bool HoldsOneRow(const std::string& path, const std::vector<SampleInput>& inputs) {
  if (!IsArrayPath(path)) return !TakesAnImage(inputs[0]);
  Sample sample;
  return !FileSamples({.paths = {path}}, inputs, {}).Next(sample).ok() &&
         FileSamples({.paths = {path}}, WithBatchOfOne(inputs), {}).Next(sample).ok();
}

}  // namespace

absl::StatusOr<SampleFiles> ListSampleFiles(const std::string& folder) {
  SampleFiles files;
  std::set<std::filesystem::path> seen;
  FL_RETURN_IF_ERROR(AddSampleFiles(PathOf(folder), 0, seen, files));
  std::vector<std::string>& paths = files.paths;
  FL_REQUIRE(!paths.empty(), Quoted(folder),
             " has no samples: there is no .npy, .npz, JPEG or PNG file in it");
  std::sort(paths.begin(), paths.end());  // Settles the order of "01" and "1".
  std::stable_sort(paths.begin(), paths.end(), NaturalLess);
  FL_REQUIRE(std::all_of(paths.begin(), paths.end(), IsArrayPath) ||
                 std::none_of(paths.begin(), paths.end(), IsArrayPath),
             Quoted(folder),
             " holds both arrays and images. Keep the samples in a folder of their own");

  std::sort(files.folders.begin(), files.folders.end());
  for (const std::string& path : paths) {
    const std::string top = TextOf(*PathOf(path).lexically_relative(PathOf(folder)).begin());
    const auto found = std::lower_bound(files.folders.begin(), files.folders.end(), top);
    const bool inside = found != files.folders.end() && *found == top;
    files.folder_of_path.push_back(inside ? found - files.folders.begin() : -1);
  }
  return files;
}

absl::StatusOr<std::unique_ptr<SampleStream>> OpenSampleFiles(SampleFiles files,
                                                              std::vector<SampleInput> inputs,
                                                              SampleOptions options) {
  int64_t batch = FixedBatchSize(inputs);
  if (batch > 1 && !HoldsOneRow(files.paths[0], inputs)) batch = 1;
  if (batch > 1) inputs = WithBatchOfOne(std::move(inputs));
  // Data sets keep a folder for each class, so the first files would all be alike.
  options.spread |= FolderOf(files.paths.front()) != FolderOf(files.paths.back());
  return Capped(std::make_unique<FileSamples>(std::move(files), std::move(inputs), options.image),
                options, batch);
}

}  // namespace flatlite
