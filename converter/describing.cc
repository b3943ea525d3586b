#include "converter/describing.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "reports/comparison/tally.h"
#include "samples/attached_files.h"
#include "samples/class_names.h"
#include "samples/image_sample.h"
#include "support/mapped_file.h"
#include "support/status.h"
#include "tflite/file_extras.h"

namespace flatlite {
namespace {

using Names = std::vector<std::string>;
// By the output's position.
using NamesByOutput = std::map<size_t, Names>;

// The outputs with a score for each of so many classes.
std::vector<size_t> OutputsWithClasses(const Function& function, size_t count) {
  std::vector<size_t> found;
  for (size_t i = 0; i < function.outputs().size(); ++i) {
    const Value& output = *function.outputs()[i];
    if (output.dim(-1) == static_cast<int64_t>(count) && IsReal(output.type())) found.push_back(i);
  }
  return found;
}

std::string OutputShapes(const Signature& signature, const Function& function) {
  Names outputs;
  for (size_t i = 0; i < signature.outputs.size(); ++i)
    outputs.push_back(Cat(Quoted(signature.outputs[i]), ' ', function.outputs()[i]->shape()));
  return Join(outputs);
}

// `given` is "FILE" or "OUTPUT=FILE".
absl::Status AddLabelsFile(const Model& model, std::string given, NamesByOutput& labels,
                           Names& files_read) {
  const Signature& signature = model.signatures()[0];
  const auto named = std::ranges::find_if(
      signature.outputs, [&](const std::string& name) { return given.starts_with(name + '='); });
  if (named != signature.outputs.end()) given.erase(0, named->size() + 1);
  FL_ASSIGN_OR_RETURN(const auto file, MappedFile::Open(files_read.emplace_back(given)));
  const absl::StatusOr<Names> names = ParseClassNames(file->text());
  FL_RETURN_IF_ERROR(InContext(names.status(), Quoted(given)));
  const Function& function = model.FunctionOf(signature);
  std::vector<size_t> outputs = OutputsWithClasses(function, names->size());
  if (named != signature.outputs.end()) {
    std::erase_if(outputs, [&](size_t i) { return signature.outputs[i] != *named; });
  }
  FL_REQUIRE(!outputs.empty(), Quoted(given), " has ", Counted(std::ssize(*names), "line"),
             ", and needs one for each score on an output's last axis: ",
             OutputShapes(signature, function));
  if (outputs.size() > 1) {
    return WrongUsage(Quoted(given), " fits several outputs. Write OUTPUT=FILE for one of ",
                      OutputShapes(signature, function));
  }
  if (!labels.emplace(outputs[0], *names).second)
    return WrongUsage("there are two files for ", Quoted(signature.outputs[outputs[0]]));
  return absl::OkStatus();
}

// Folders name the classes of a classifier that has just as many.
NamesByOutput LabelsOfFolders(const Model& model, const QuantizeSamples& samples,
                              Monitor& monitor) {
  const Signature& signature = model.signatures()[0];
  Names names;
  for (const SamplesBySignature* set : {&samples.calibration, &samples.validation}) {
    const auto stream = set->find(signature.name);
    const Names own = stream != set->end() ? stream->second->class_names() : Names();
    if (own.empty()) continue;
    if (!names.empty() && names != own) {
      monitor.Warn(
          "--calibration and --validation have different class folders, so the file gets no "
          "labels. Give --labels");
      return {};
    }
    names = own;
  }
  const Function& function = model.FunctionOf(signature);
  const std::vector<size_t> outputs = OutputsWithClasses(function, names.size());
  if (names.empty() || outputs.size() != 1 || function.outputs()[outputs[0]]->rank() > 2) return {};
  if (ParseClassNames(Join(names, "\n")).value_or(Names()).size() != names.size()) {
    monitor.Warn(
        "the class folders' names are not lines of UTF-8 text, so the file gets no labels. Give "
        "--labels");
    return {};
  }
  return {{outputs[0], names}};
}

// Top-1 numbers the folders in their sorted order.
absl::Status CheckFoldersAgree(const Model& model, const NamesByOutput& labels,
                               const QuantizeSamples& samples) {
  const auto stream = samples.validation.find(model.signatures()[0].name);
  const Names folders =
      stream != samples.validation.end() ? stream->second->class_names() : Names();
  for (const auto& [output, names] : labels) {
    if (names == folders || names.size() != folders.size() ||
        !std::ranges::is_permutation(names, folders))
      continue;
    return WrongUsage(
        "the labels of ", Quoted(model.signatures()[0].outputs[output]),
        " name the folders of --validation in another order than the sorted one, by which top-1 "
        "counts. Start each folder's name with its class number, as in '00_",
        Printable(names[0]), "'");
  }
  return absl::OkStatus();
}

absl::Status DescribePixels(const Function& function, const ImageSettings& images,
                            ModelDescription& description) {
  const std::optional<int> channels =
      function.inputs().size() == 1 ? ImageChannelsOf(function.inputs()[0]->shape()) : std::nullopt;
  if (!channels) return absl::OkStatus();
  PixelPreparation pixels = description.pixels;
  if (!images.mean.empty() || !images.deviation.empty()) {
    pixels.mean = images.mean;
    pixels.deviation = images.deviation;
  }
  if (pixels.mean.empty() && pixels.deviation.empty()) return absl::OkStatus();
  pixels.crop |= images.crop;
  pixels.bgr |= images.bgr && *channels > 1;
  // MediaPipe wants equally many of each.
  const size_t count = std::max(pixels.mean.size(), pixels.deviation.size());
  if (pixels.mean.size() < 2)
    pixels.mean.resize(count, pixels.mean.empty() ? 0 : float{pixels.mean[0]});
  if (pixels.deviation.size() < 2)
    pixels.deviation.resize(count, pixels.deviation.empty() ? 1 : float{pixels.deviation[0]});
  if (pixels.mean.size() != pixels.deviation.size() ||
      (count > 1 && std::cmp_not_equal(count, *channels))) {
    return WrongUsage(
        "--image-mean and --image-std take one number, or one for each of the input's ",
        Counted(*channels, "channel"));
  }
  if (std::ranges::count(pixels.deviation, 0.0F) > 0)
    return WrongUsage("the image standard deviation must not be 0");
  description.pixels = pixels;
  description.is_grey = *channels == 1;
  return absl::OkStatus();
}

absl::Status AttachLabels(const Model& model, const NamesByOutput& labels, NewMetadata& metadata) {
  if (labels.empty()) return absl::OkStatus();
  AttachedFiles files;
  if (model.file_extras()) {
    FL_ASSIGN_OR_RETURN(files, ReadAttachedFiles(model.file_extras()->bytes));
  }
  for (const auto& [output, names] : labels) {
    std::string& name = metadata.description.outputs[output].labels_file;
    for (int number = 1; name.empty(); ++number) {
      const std::string free = number == 1 ? "labels.txt" : Cat("labels_", number, ".txt");
      if (!files.contains(free)) name = free;
    }
    files[name] = Join(names, "\n") + '\n';
  }
  FL_ASSIGN_OR_RETURN(metadata.attached_zip, PackAttachedFiles(files));
  return absl::OkStatus();
}

// Whether each level of the input is the pixel of that number, to within one.
bool LevelsArePixels(const Type& type, const PixelPreparation& pixels) {
  const double scale = type.quantization ? type.quantization->scale() : 1;
  const double zero = type.quantization ? type.quantization->zero_point() : 0;
  for (size_t i = 0; i < std::min(pixels.mean.size(), pixels.deviation.size()); ++i) {
    for (const double pixel : {0, 255}) {
      if (std::abs((pixel - pixels.mean[i]) / pixels.deviation[i] / scale + zero - pixel) > 1.01)
        return false;
    }
  }
  return true;
}

}  // namespace

uint64_t NewMetadata::bytes() const {
  constexpr uint64_t kMostAround = 256;
  return EncodeDescription(description).size() + attached_zip.size() + kMostAround;
}

absl::StatusOr<std::optional<NewMetadata>> PlanMetadata(const Model& model,
                                                        const ConvertOptions& options,
                                                        const Target& target,
                                                        const QuantizeSamples& samples,
                                                        Monitor& monitor) {
  // Where size matters, metadata is added only if labels were asked for. Existing metadata must
  // still be kept correct.
  const bool is_lean = options.strip || target.memory;
  if (is_lean && options.labels.empty() && !model.metadata().contains(kDescriptionKey))
    return std::nullopt;
  const Signature& signature = model.signatures()[0];
  NewMetadata metadata;
  NamesByOutput labels;
  for (const std::string& given : options.labels) {
    FL_RETURN_IF_ERROR(
        InContext(AddLabelsFile(model, given, labels, metadata.files_read), "--labels"));
  }
  FL_RETURN_IF_ERROR(CheckFoldersAgree(model, labels, samples));
  ModelDescription& description = metadata.description;
  const auto old = model.metadata().find(kDescriptionKey);
  const bool has_old = old != model.metadata().end();
  if (has_old) {
    description = DescriptionOf(model).value_or(ModelDescription());
  } else {
    description.inputs = signature.inputs;
    for (const std::string& name : signature.outputs) description.outputs.push_back({name});
  }
  const bool is_editable = !has_old || (EncodeDescription(description) == old->second &&
                                        Describes(description, model, signature) &&
                                        description.outputs.size() == signature.outputs.size());
  const PixelPreparation stated = description.pixels;
  const ImageSettings& images = options.images;
  if (!images.mean.empty() || !images.deviation.empty() || images.crop || images.bgr) {
    FL_RETURN_IF_ERROR(DescribePixels(model.FunctionOf(signature), images, description));
  }
  if (!is_editable) {
    if (!labels.empty())
      return Unsupported(
          "--labels: the model has metadata from another tool, which flatlite keeps but cannot "
          "change");
    if (description.pixels != stated)
      monitor.Warn(
          "the model keeps its metadata from another tool, which does not state these --image "
          "options");
    return std::nullopt;
  }
  const auto has_labels = [](const DescribedOutput& output) { return !output.labels_file.empty(); };
  if (!is_lean && labels.empty() && std::ranges::none_of(description.outputs, has_labels))
    labels = LabelsOfFolders(model, samples, monitor);
  if (labels.empty() && description.pixels.mean.empty()) return std::nullopt;
  FL_RETURN_IF_ERROR(AttachLabels(model, labels, metadata));
  return metadata;
}

void AttachMetadata(ModelDescription description, Model& model, Monitor& monitor) {
  PixelPreparation& pixels = description.pixels;
  if (!pixels.mean.empty()) {
    const Type& input = model.FunctionOf(model.signatures()[0]).inputs()[0]->type();
    pixels.is_not_stored = input.dtype == DType::kU8 && !LevelsArePixels(input, pixels);
  }
  if (pixels.is_not_stored) {
    monitor.Warn(
        "MediaPipe will refuse this file, since its uint8 input cannot take pixels as they are "
        "stored. Use --input-type float32, or quantize them in the app");
  } else if (pixels.bgr) {
    monitor.Warn("MediaPipe will refuse this file, since it feeds only RGB");
  }
  model.metadata()[kDescriptionKey] = EncodeDescription(description);
}

}  // namespace flatlite
