// A checkpoint: an index, and shards of tensors that stay memory-mapped.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "converter/tensorflow/reader/sorted_table.h"
#include "graph/tensor.h"
#include "support/mapped_file.h"

namespace flatlite {

namespace proto {
class BundleEntryProto;
}

class Checkpoint {
 public:
  // Reads `prefix`.index. A shard is opened when a tensor in it is read.
  static absl::StatusOr<std::unique_ptr<Checkpoint>> Open(const std::string& prefix);

  // Verifies the tensor's checksum. `slice` is empty for all of it, or as RestoreV2 takes it: the
  // full shape, then each axis's start and length, as in "4 3 2,2:-".
  absl::StatusOr<Tensor> Read(const std::string& key, std::string_view slice = "");

  // Where the variable that is this object of a TensorFlow 2 model is kept, if anywhere.
  absl::StatusOr<std::optional<std::string>> KeyOfObject(int object);

  const std::vector<std::string>& files_read() const { return files_read_; }

 private:
  explicit Checkpoint(std::string prefix) : prefix_(std::move(prefix)) {}

  absl::Status FindEntry(const std::string& key, proto::BundleEntryProto& entry) const;
  absl::StatusOr<Tensor> ReadSlice(const std::string& key, std::string_view slice);
  absl::StatusOr<Tensor> ReadStored(const std::string& key);
  std::string ShardPath(int shard) const;
  absl::StatusOr<std::shared_ptr<const MappedFile>> OpenShard(int shard);

  std::string prefix_;
  SortedTable index_;
  int shard_count_ = 0;
  std::map<int, std::shared_ptr<const MappedFile>> shards_;
  std::map<std::string, Tensor> verified_;
  std::optional<std::vector<std::string>> object_keys_;
  std::vector<std::string> files_read_;
};

}  // namespace flatlite
