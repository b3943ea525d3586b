#include "converter/tensorflow/reader/model_files.h"

#include <algorithm>
#include <filesystem>
#include <optional>
#include <string_view>
#include <vector>

#include "converter/outline.h"
#include "converter/tensorflow/reader/wire.h"
#include "support/paths.h"
#include "support/status.h"

namespace flatlite {
namespace {

namespace fs = std::filesystem;
using namespace std::string_view_literals;

constexpr std::string_view kExportKeras =
    "If you trust it, have Keras export it: python -m flatlite convert --keras_model_file=FILE";
constexpr std::string_view kUnpackArchive = "Unpack it, and give the folder with saved_model.pb";
constexpr std::string_view kRebuildModel =
    "Build the model in TensorFlow, restore it, and export a SavedModel";

struct ForeignFormat {
  size_t offset;
  std::string_view magic;
  std::string_view what;
  std::string_view way_out;
};

constexpr ForeignFormat kForeignFormats[] = {
    {0, "\x89HDF\r\n\x1a\n", "a Keras HDF5 file", kExportKeras},
    {0, "PK\x03\x04", "a zip archive", kUnpackArchive},
    {0, "\x1f\x8b", "a gzip archive", kUnpackArchive},
    {0, "BZh", "a bzip2 archive", kUnpackArchive},
    {0, "\xfd\x37zXZ\0"sv, "an xz archive", kUnpackArchive},
    {0, "\x28\xb5\x2f\xfd", "a Zstandard archive", kUnpackArchive},
    {0, "7z\xbc\xaf", "a 7z archive", kUnpackArchive},
    {0, "Rar!", "a RAR archive", kUnpackArchive},
    {257, "ustar", "a tar archive", kUnpackArchive},
    {4, "TFL3", "a .tflite file", "Give the SavedModel that it was made from"},
    {0, "<!DOCTYPE", "a web page", "Download the file itself"},
    {0, "<!doctype", "a web page", "Download the file itself"},
    {0, "<html", "a web page", "Download the file itself"},
};

// Files that show a folder to hold another kind of model, by how their names end.
struct ForeignFile {
  std::string_view ending;
  std::string_view what;
  std::string_view way_out;
};

constexpr ForeignFile kForeignFiles[] = {
    {".keras", "a Keras model", kExportKeras},
    {".h5", "a Keras HDF5 file", kExportKeras},
    {".hdf5", "a Keras HDF5 file", kExportKeras},
    {"tfhub_module.pb", "a TensorFlow 1 Hub module",
     "Load it with tensorflow_hub.load, and export it with tf.saved_model.save"},
    {"model.json", "a TensorFlow.js model", "Give the SavedModel that it was made from"},
    {".onnx", "an ONNX model", "Convert it to a SavedModel first"},
    {".zip", "an archive", kUnpackArchive},
    {".tar", "an archive", kUnpackArchive},
    {".tgz", "an archive", kUnpackArchive},
    {".gz", "an archive", kUnpackArchive},
    {".meta", "part of a checkpoint", kRebuildModel},
    {".index", "part of a checkpoint", kRebuildModel},
};

bool PathExists(const fs::path& path) {
  std::error_code error;
  return fs::exists(fs::symlink_status(path, error));
}

std::optional<fs::path> GraphFileIn(const fs::path& folder) {
  for (const char* name : {"saved_model.pb", "saved_model.pbtxt", "saved_model.cpb"}) {
    if (PathExists(folder / name)) return folder / name;
  }
  return std::nullopt;
}

std::vector<std::string> NamesInNaturalOrder(const fs::path& folder) {
  std::vector<std::string> names;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    names.push_back(TextOf(entry->path().filename()));
  }
  std::sort(names.begin(), names.end(), NaturalLess);
  return names;
}

bool IsBesideGraph(std::string_view name) {
  return name == "keras_metadata.pb" || name == "fingerprint.pb";
}

absl::StatusOr<fs::path> FindInFolder(const fs::path& folder) {
  if (std::optional<fs::path> file = GraphFileIn(folder)) return *file;
  const std::vector<std::string> names = NamesInNaturalOrder(folder);
  const std::string lacks = Cat(Quoted(TextOf(folder)), " holds no saved_model.pb");
  for (auto name = names.rbegin(); name != names.rend(); ++name) {
    if (name->find_first_not_of("0123456789") != std::string::npos) continue;
    if (std::optional<fs::path> file = GraphFileIn(folder / PathOf(*name))) return *file;
  }
  for (const std::string& name : names) {
    FL_REQUIRE(!GraphFileIn(folder / PathOf(name)), lacks, ", but its folder ", Quoted(name),
               " does: give that one");
  }
  FL_REQUIRE(!GraphFileIn(folder / ".."), lacks,
             ", but the folder that holds it does: give that one");
  for (const std::string& name : names) {
    for (const ForeignFile& foreign : kForeignFiles) {
      FL_REQUIRE(!name.ends_with(foreign.ending), lacks, ", and ", Quoted(name), " is ",
                 foreign.what, ". ", foreign.way_out);
    }
  }
  for (const std::string& name : names) {
    const bool may_be_graph = name.ends_with(".pb") && !IsBesideGraph(name);
    FL_REQUIRE(!may_be_graph, lacks, ". If ", Quoted(name),
               " is that file renamed, or a frozen graph, give it instead");
  }
  return Damaged(lacks, ". Give the folder that tf.saved_model.save or model.export wrote");
}

}  // namespace

absl::StatusOr<std::string> FindGraphFile(const std::string& path) {
  std::error_code error;
  const fs::file_status status = fs::status(PathOf(path), error);
  FL_REQUIRE(status.type() != fs::file_type::not_found, "the model ", Quoted(path),
             " does not exist");
  fs::path file = PathOf(path);
  if (fs::is_directory(status)) {
    FL_ASSIGN_OR_RETURN(file, FindInFolder(PathOf(path)));
  }
  if (file.extension() == ".cpb") {
    return Unsupported(Quoted(TextOf(file)),
                       " is in TensorFlow's experimental chunked format. Export the model again "
                       "without experimental_image_format, keeping large weights in variables");
  }
  return TextOf(file);
}

absl::StatusOr<std::shared_ptr<const MappedFile>> OpenModelFile(const std::string& path) {
  FL_ASSIGN_OR_RETURN(std::shared_ptr<const MappedFile> file, MappedFile::Open(path));
  FL_REQUIRE(!file->text().starts_with("version https://git-lfs"), Quoted(path),
             " is a Git LFS pointer, not the file itself. Fetch it with: git lfs pull");
  return file;
}

absl::Status ExplainUnreadableGraph(const std::string& path, const MappedFile& file) {
  const std::string_view bytes = file.text();
  const auto is_instead = [&](std::string_view what, std::string_view way_out) {
    return Damaged(Quoted(path), " is ", what, ", not a SavedModel. ", way_out);
  };
  FL_REQUIRE(!bytes.empty(), Quoted(path), " is empty. Copy or export the model again");
  // A zip archive lists its members at its end.
  const std::string_view tail = bytes.substr(bytes.size() - std::min<size_t>(bytes.size(), 4096));
  if (bytes.starts_with("PK") && tail.find("model.weights.") != std::string_view::npos) {
    return is_instead("a Keras archive", kExportKeras);
  }
  for (const ForeignFormat& format : kForeignFormats) {
    if (bytes.size() > format.offset && bytes.substr(format.offset).starts_with(format.magic)) {
      return is_instead(format.what, format.way_out);
    }
  }
  const std::string name = FileNameOf(path);
  if (name.starts_with("variables.") && GraphFileIn(PathOf(path).parent_path() / "..")) {
    return is_instead("part of a model's variables", "Give the folder with saved_model.pb");
  }
  for (const ForeignFile& foreign : kForeignFiles) {
    if (path.ends_with(foreign.ending)) return is_instead(foreign.what, foreign.way_out);
  }
  if (IsBesideGraph(name)) {
    return is_instead("one of the files beside saved_model.pb", "Give their folder");
  }
  return Damaged(Quoted(path),
                 " is truncated or damaged, or is not a SavedModel's saved_model.pb. Copy or "
                 "export the model again");
}

}  // namespace flatlite
