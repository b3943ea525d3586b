// Opens a SavedModel. Functions and weights are read only when the inliner asks for them.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "converter/tensorflow/source_graph.h"

namespace flatlite {

class Checkpoint;
class MetaGraph;

// What can be said of a model without converting it.
struct SavedModelSummary {
  std::string folder;                              // The one that holds saved_model.pb.
  std::string tensorflow_version;                  // Of the exporter. May be empty.
  std::vector<std::string> tags;                   // Of the meta graph that was opened.
  std::vector<std::vector<std::string>> tag_sets;  // Of every meta graph.
  // The default first, then in natural order. Their `function` means nothing.
  std::vector<SourceSignature> signatures;
  int64_t function_count = 0;
  uint64_t graph_bytes = 0;
  uint64_t checkpoint_bytes = 0;
};

class SavedModel {
 public:
  // `path` is the model's folder, its saved_model.pb or .pbtxt, a folder of numbered versions, or a
  // frozen graph. Without `tags`, it takes the meta graph tagged "serve", or else the only one. The
  // error for any other kind of file (an archive, a Keras file) says what to do with it.
  static absl::StatusOr<std::unique_ptr<SavedModel>> Open(
      const std::string& path, const std::vector<std::string>& tags = {});
  ~SavedModel();

  const SavedModelSummary& summary() const { return summary_; }

  // The signatures to convert, the default first: those requested, or else all but a "serve" that
  // repeats "serving_default".
  absl::StatusOr<std::vector<std::string>> ChooseSignatures(
      const std::vector<std::string>& requested) const;

  // The graph, the checkpoint's files and the assets that have been opened so far, sorted.
  std::vector<std::string> FilesRead() const;

  // For the inliner.
  MetaGraph& meta_graph() { return *meta_graph_; }
  absl::StatusOr<Checkpoint*> OpenCheckpoint();
  // `name` is relative to the assets folder, and cannot climb out of it.
  absl::StatusOr<std::string> ReadAsset(const std::string& name);

 private:
  SavedModel();

  SavedModelSummary summary_;
  std::vector<std::string> files_;
  std::unique_ptr<MetaGraph> meta_graph_;
  std::unique_ptr<Checkpoint> checkpoint_;
};

}  // namespace flatlite
