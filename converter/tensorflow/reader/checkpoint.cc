#include "converter/tensorflow/reader/checkpoint.h"

#include <algorithm>
#include <cstdio>
#include <span>
#include <utility>

#include "converter/tensorflow/reader/attributes.h"
#include "converter/tensorflow/reader/crc32c.h"
#include "converter/tensorflow/reader/model_files.h"
#include "converter/tensorflow/reader/slices.h"
#include "converter/tensorflow/reader/wire.h"
#include "schema/savedmodel/saved_model.pb.h"
#include "support/status.h"

namespace flatlite {
namespace {

constexpr char kObjectGraphKey[] = "_CHECKPOINTABLE_OBJECT_GRAPH";
constexpr std::string_view kCopyAgain = ". Copy or export the model again";

// Hands each part's pages back, so that checking a model does not make it resident.
void ChecksumAndRelease(const MappedFile& file, std::string_view bytes, Crc32c& crc) {
  constexpr size_t kPartSize = size_t{4} << 20;
  for (size_t start = 0; start < bytes.size(); start += kPartSize) {
    const std::string_view part = bytes.substr(start, kPartSize);
    crc.Add(part);
    file.Release(std::as_bytes(std::span(part)));
  }
}

// All the lengths come first, as varints, but the checksum sees them as uint32.
absl::StatusOr<Tensor> DecodeStoredStrings(Ints dims, std::string_view bytes, Crc32c& crc) {
  FL_REQUIRE(Product(dims) <= std::ssize(bytes), "its strings are cut short");
  if (bytes.size() > INT32_MAX / 5) return Unsupported("its strings are too large for a .tflite");
  std::vector<uint32_t> lengths(Product(dims));
  for (uint32_t& length : lengths) {
    const std::optional<uint64_t> stored = TakeVarint(bytes);
    FL_REQUIRE(stored && *stored <= bytes.size(), "its strings are cut short");
    length = *stored;
  }
  crc.Add({reinterpret_cast<const char*>(lengths.data()), 4 * lengths.size()});
  crc.Add(bytes);
  FL_REQUIRE(TakeBytes(bytes, 4), "its strings are cut short");
  std::vector<std::string_view> strings;
  for (const uint32_t length : lengths) {
    const std::optional<std::string_view> text = TakeBytes(bytes, length);
    FL_REQUIRE(text, "its strings are cut short");
    strings.push_back(*text);
  }
  return Tensor::OfStrings(std::move(dims), strings);
}

SliceBox BoxOf(const proto::TensorSliceProto& slice) {
  SliceBox box;
  for (const auto& extent : slice.extent()) {
    const bool has_length = extent.has_length_case() == proto::TensorSliceProto::Extent::kLength;
    box.push_back({extent.start(), has_length ? extent.length() : SliceExtent::kWholeAxis});
  }
  return box;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Checkpoint>> Checkpoint::Open(const std::string& prefix) {
  const std::string path = prefix + ".index";
  const auto file = OpenModelFile(path);
  if (!file.ok()) return InContext(file.status(), "the model's variables cannot be read");
  absl::StatusOr<SortedTable> index = ReadSortedTable((*file)->text());
  FL_REQUIRE(index.ok(), Quoted(path), " is damaged: ", MessageOf(index.status()), kCopyAgain);

  proto::BundleHeaderProto header;
  const auto stored = index->find("");
  FL_REQUIRE(stored != index->end() && header.ParseFromString(stored->second), Quoted(path),
             " is damaged: it has no header", kCopyAgain);
  if (header.endianness() != proto::BundleHeaderProto::LITTLE) {
    return Unsupported(Quoted(path), " is big-endian. Export the model on a little-endian machine");
  }
  std::unique_ptr<Checkpoint> checkpoint(new Checkpoint(prefix));
  checkpoint->index_ = *std::move(index);
  checkpoint->shard_count_ = header.num_shards();
  checkpoint->files_read_.push_back(path);
  return checkpoint;
}

absl::StatusOr<Tensor> Checkpoint::Read(const std::string& key, std::string_view slice) {
  absl::StatusOr<Tensor> tensor = ReadSlice(key, slice);
  if (!tensor.ok()) return InContext(tensor.status(), Cat("checkpoint entry ", Quoted(key)));
  return tensor;
}

absl::StatusOr<std::optional<std::string>> Checkpoint::KeyOfObject(int object) {
  if (!object_keys_) {
    proto::TrackableObjectGraph graph;
    if (index_.contains(kObjectGraphKey)) {
      FL_ASSIGN_OR_RETURN(const Tensor stored, Read(kObjectGraphKey));
      FL_REQUIRE(stored.dtype() == DType::kString && stored.size() == 1 &&
                     graph.ParseFromString(std::string(stored.StringAt(0))),
                 "the list of objects in the checkpoint's variables is damaged", kCopyAgain);
    }
    object_keys_.emplace();
    for (const auto& node : graph.nodes()) {
      std::string& key = object_keys_->emplace_back();
      for (const auto& attribute : node.attributes()) {
        if (attribute.name() == "VARIABLE_VALUE") key = attribute.checkpoint_key();
      }
    }
  }
  if (object < 0 || object >= std::ssize(*object_keys_)) return std::nullopt;
  const std::string& key = (*object_keys_)[object];
  if (key.empty() || !index_.contains(key)) return std::nullopt;
  return key;
}

absl::Status Checkpoint::FindEntry(const std::string& key, proto::BundleEntryProto& entry) const {
  const auto stored = index_.find(key);
  FL_REQUIRE(stored != index_.end(), Quoted(prefix_ + ".index"),
             " lacks it. Do the variables belong to this graph?");
  FL_REQUIRE(entry.ParseFromString(stored->second), Quoted(prefix_ + ".index"), " is damaged",
             kCopyAgain);
  return absl::OkStatus();
}

absl::StatusOr<Tensor> Checkpoint::ReadSlice(const std::string& key, std::string_view slice) {
  proto::BundleEntryProto entry;
  FL_RETURN_IF_ERROR(FindEntry(key, entry));
  if (slice.empty() && entry.slices().empty()) return ReadStored(key);

  FL_ASSIGN_OR_RETURN(const Ints dims, DecodeDims(entry.shape()));
  FL_ASSIGN_OR_RETURN(const SliceBox wanted, ParseSlice(slice, dims));
  std::vector<SlicePiece> pieces;
  if (entry.slices().empty()) {
    FL_ASSIGN_OR_RETURN(Tensor whole, ReadStored(key));
    FL_ASSIGN_OR_RETURN(SliceBox box, ParseSlice("", dims));
    pieces.push_back({std::move(box), std::move(whole)});
  }
  for (const auto& stored : entry.slices()) {
    const SliceBox declared = BoxOf(stored);
    FL_ASSIGN_OR_RETURN(SliceBox box, ResolveSlice(declared, dims));
    if (!SlicesOverlap(box, wanted)) continue;
    FL_ASSIGN_OR_RETURN(Tensor tensor, ReadStored(SliceKey(key, declared)));
    pieces.push_back({std::move(box), std::move(tensor)});
  }
  const std::optional<DType> dtype = DecodeType(entry.dtype()).dtype;
  if (!dtype || dtype == DType::kString) return Unsupported("only numbers can be stored in slices");
  return AssembleSlices(*dtype, wanted, std::move(pieces));
}

absl::StatusOr<Tensor> Checkpoint::ReadStored(const std::string& key) {
  if (const auto known = verified_.find(key); known != verified_.end()) return known->second;
  proto::BundleEntryProto entry;
  FL_RETURN_IF_ERROR(FindEntry(key, entry));
  const SourceType type = DecodeType(entry.dtype());
  if (!type.dtype || type.dtype == DType::kHandle) {
    return Unsupported("a .tflite file cannot hold a tensor of type ", type.name);
  }
  FL_ASSIGN_OR_RETURN(Ints dims, DecodeDims(entry.shape()));
  FL_ASSIGN_OR_RETURN(const auto shard, OpenShard(entry.shard_id()));

  std::string_view rest = shard->text();
  const auto bytes = TakeBytes(rest, entry.offset()) ? TakeBytes(rest, entry.size()) : std::nullopt;
  FL_REQUIRE(bytes, Quoted(ShardPath(entry.shard_id())), " is truncated: it ends after ",
             shard->text().size(), " bytes", kCopyAgain);
  const bool is_text = type.dtype == DType::kString;
  Crc32c crc;
  if (!is_text) ChecksumAndRelease(*shard, *bytes, crc);
  absl::StatusOr<Tensor> tensor = is_text ? DecodeStoredStrings(dims, *bytes, crc)
                                          : DecodeRawTensor(*type.dtype, dims, *bytes, shard);
  if (absl::IsUnimplemented(tensor.status())) return tensor;
  FL_REQUIRE(crc.Masked() == entry.crc32c(), "its checksum is wrong, so ",
             Quoted(ShardPath(entry.shard_id())), " is damaged", kCopyAgain);
  if (tensor.ok()) verified_.emplace(key, *tensor);
  return tensor;
}

std::string Checkpoint::ShardPath(int shard) const {
  char suffix[48];
  std::snprintf(suffix, sizeof suffix, ".data-%05d-of-%05d", shard, shard_count_);
  return prefix_ + suffix;
}

absl::StatusOr<std::shared_ptr<const MappedFile>> Checkpoint::OpenShard(int shard) {
  FL_REQUIRE(shard >= 0 && shard < shard_count_, Quoted(prefix_ + ".index"), " puts it in shard ",
             shard, " of ", shard_count_, kCopyAgain);
  std::shared_ptr<const MappedFile>& file = shards_[shard];
  if (file == nullptr) {
    FL_ASSIGN_OR_RETURN(file, OpenModelFile(ShardPath(shard)));
    files_read_.push_back(ShardPath(shard));
  }
  return file;
}

}  // namespace flatlite
