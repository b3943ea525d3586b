#include "cli/shared_options.h"

#include "cli/values.h"
#include "support/paths.h"

namespace flatlite::cli {
namespace {

constexpr int kMostThreads = 1024;

Setter AddCut(std::vector<ModelSelection::Cut>& cuts) {
  return [&cuts](const std::string& text) {
    const auto [name, tensor] = SplitAssignment(text, "NAME=TENSOR");
    cuts.push_back({name, tensor});
  };
}

Setter SetReals(std::vector<float>& field) {
  return [&field](const std::string& text) {
    field.clear();
    for (const std::string& part : SplitAt(text, ',')) field.push_back(ParseReal(part));
  };
}

}  // namespace

void RequireTfliteFile(const std::string& path) {
  RequireArgument(path, "FILE");
  if (IsFolder(path) || path.ends_with(".pb")) {
    throw UsageError(Quoted(path),
                     " is not a .tflite file. 'flatlite convert' makes one of a SavedModel");
  }
}

Option TagsOption(std::vector<std::string>& tags) {
  return {"--tags", "A,B", "The tags of the SavedModel's meta graph, or '' (default: serve)",
          [&tags](const std::string& text) { tags = SplitAt(text, ','); }};
}

Option ThreadsOption(int& threads) {
  return {"--threads", "N", Cat("How many threads to use; 0 is all (default: ", threads, ')'),
          SetInteger(threads, 0, kMostThreads)};
}

Option LoopBoundOption(RunnerOptions& runner) {
  return {"--max-loop-iterations", "N", "Fail if one run's loops take more than N iterations",
          SetInteger(runner.max_loop_iterations, 0, INT64_MAX)};
}

OptionGroup SelectionOptions(ModelSelection& select) {
  return {"Signatures and shapes",
          {{"--signature", "NAME...", "Convert only this signature (default: all)",
            [&select](const std::string& text) { select.signatures.push_back(text); }},
           TagsOption(select.tags),
           {"--input-shape", "NAME=1,224,224,3...", "Pin an input's shape; ? leaves a size unknown",
            [&select](const std::string& text) {
              const auto [name, shape] = SplitAssignment(text, "NAME=1,224,224,3");
              const std::vector<int64_t> sizes = ParseShape(shape);
              if (select.input_shapes.emplace(name, sizes).first->second != sizes) {
                throw UsageError("there are two shapes for ", Quoted(name));
              }
            }},
           {"--batch-size", "N", "Pin the unknown first size of every input",
            SetInteger(select.batch_size, 1)},
           {"--cut-input", "NAME=TENSOR...",
            "Start at a tensor inside the graph, as the input NAME", AddCut(select.cut_inputs)},
           {"--cut-output", "NAME=TENSOR...",
            "End at a tensor inside the graph, as the output NAME", AddCut(select.cut_outputs)}}};
}

OptionGroup ImageOptionGroup(ImageSettings& images) {
  return {
      "Images, where a pixel of 0 to 255 becomes (pixel - mean) / std",
      {{"--image-mean", "X[,Y,Z]", "One number, or one for each channel (0 with only --image-std)",
        SetReals(images.mean)},
       {"--image-std", "X[,Y,Z]", "Likewise. A float input needs one of the two; 1 feeds 0 to 255",
        SetReals(images.deviation)},
       ChoiceOption("--image-resize", "stretch|crop",
                    "Stretch to the input's size (default), or cut out the middle", images.crop),
       ChoiceOption("--image-channels", "rgb|bgr", "The order of the colours (default: rgb)",
                    images.bgr)}};
}

OptionGroup FeedOptionGroup(FeedOptions& feed, const std::string& input_help) {
  return {"Running",
          {{"--input", "SAMPLES", "An .npz, .npy, CSV or image file, or a folder" + input_help,
            SetText(feed.samples.path)},
           {"--signature", "NAME", "The signature to call (default: the first)",
            SetText(feed.signature)},
           {"--max-samples", "N", "Use at most this many samples (default: all)",
            SetInteger(feed.max_samples, 0)},
           ChoiceOption("--kernels", "fast|reference", "SIMD kernels (default), or the plain ones",
                        feed.runner.kernels),
           ThreadsOption(feed.runner.threads)}};
}

}  // namespace flatlite::cli
