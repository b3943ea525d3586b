#include "tflite/buffer_pool.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <string>

#include "support/status.h"
#include "support/thread_pool.h"

namespace flatlite {
namespace {

constexpr uint64_t kBufferAlignment = 16;

std::string_view TextOf(const Tensor& tensor) { return {tensor.data<char>(), tensor.byte_size()}; }

// Gathers small pieces, so that each does not cost a system call.
class SequentialWriter {
 public:
  SequentialWriter(ByteSink& sink, uint64_t start) : sink_(sink), written_(start) {}

  uint64_t position() const { return written_ + pending_.size(); }
  void Zeros(size_t count) { pending_.append(count, '\0'); }

  absl::Status Write(std::string_view bytes) {
    if (pending_.size() + bytes.size() <= kGatheredBytes) {
      pending_ += bytes;
      return absl::OkStatus();
    }
    FL_RETURN_IF_ERROR(Flush());
    return Pass(bytes);
  }

  absl::Status Flush() { return Pass(std::exchange(pending_, {})); }

 private:
  static constexpr size_t kGatheredBytes = 64 << 10;

  absl::Status Pass(std::string_view bytes) {
    written_ += bytes.size();
    return sink_.WriteAt(written_ - bytes.size(), std::as_bytes(std::span(bytes)));
  }

  ByteSink& sink_;
  uint64_t written_;
  std::string pending_;
};

struct Batch {
  static constexpr uint64_t kBytes = 1 << 20;
  // A larger constant is not held beside another.
  static constexpr uint64_t kMostAtOnce = 24 << 20;

  std::vector<std::pair<uint32_t, Tensor>> buffers;  // With their indices.
  uint64_t bytes = 0;
};

// Finds an earlier buffer with the same bytes. Most differ in their first few, and need no more.
class TwinFinder {
 public:
  explicit TwinFinder(const std::vector<Tensor>& buffers) : buffers_(buffers) {}

  uint32_t FirstWith(std::string_view bytes, uint32_t index) {
    const size_t quick = absl::HashOf(bytes.size(), bytes.substr(0, 1024));
    const uint32_t alike = by_hash_.try_emplace(quick, index).first->second;
    if (alike == index || Holds(alike, bytes)) return alike;
    const uint32_t twin = by_hash_.try_emplace(absl::HashOf(bytes), index).first->second;
    return twin == index || Holds(twin, bytes) ? twin : index;
  }

 private:
  bool Holds(uint32_t index, std::string_view bytes) const {
    return TextOf(buffers_[index].Materialized()) == bytes;
  }

  const std::vector<Tensor>& buffers_;
  absl::flat_hash_map<size_t, uint32_t> by_hash_;
};

}  // namespace

uint32_t BufferPool::Add(const Tensor& tensor) {
  if (tensor.byte_size() == 0) return 0;
  const auto next = static_cast<uint32_t>(buffers_.size());
  const uint32_t index =
      tensor.byte_size() <= kSmallBytes
          ? by_content_.try_emplace(std::string(TextOf(tensor)), next).first->second
          : by_identity_.try_emplace({tensor.identity(), tensor.byte_size()}, next).first->second;
  if (index == next) buffers_.push_back(tensor);
  return index;
}

uint64_t BufferPool::total_bytes() const {
  uint64_t total = 0;
  for (const Tensor& buffer : buffers_) total += buffer.byte_size() + 2 * kBufferAlignment;
  return total;
}

absl::StatusOr<BufferPool::Layout> BufferPool::Write(ByteSink& sink, uint64_t start,
                                                     int threads) const {
  // The small ones go first, within reach of the flatbuffer's 32-bit offsets.
  std::vector<uint32_t> order(buffers_.size() - 1);
  std::iota(order.begin(), order.end(), 1);
  std::stable_partition(order.begin(), order.end(),
                        [&](uint32_t index) { return buffers_[index].byte_size() <= kSmallBytes; });

  Layout layout{std::vector<uint64_t>(buffers_.size())};
  SequentialWriter out(sink, start);
  TwinFinder twins(buffers_);
  const auto write = [&](const Batch& batch) -> absl::Status {
    for (const auto& [index, tensor] : batch.buffers) {
      const std::string_view bytes = TextOf(tensor);
      if (const uint32_t twin = twins.FirstWith(bytes, index); twin != index) {
        layout.offsets[index] = layout.offsets[twin];
        continue;
      }
      const auto count = static_cast<uint32_t>(bytes.size());
      out.Zeros(-(out.position() + sizeof count) % kBufferAlignment);
      FL_RETURN_IF_ERROR(out.Write({reinterpret_cast<const char*>(&count), sizeof count}));
      layout.offsets[index] = out.position();
      layout.distinct_bytes += bytes.size();
      FL_RETURN_IF_ERROR(out.Write(bytes));
    }
    return absl::OkStatus();
  };
  // One thread writes a batch while the others compute the next.
  ThreadPool pool(total_bytes() > Batch::kBytes ? threads : 1);
  Batch ready;
  for (auto next = order.begin(); next != order.end() || !ready.buffers.empty();) {
    Batch coming;
    while (next != order.end() && coming.bytes < Batch::kBytes &&
           (ready.bytes == 0 || ready.bytes + buffers_[*next].byte_size() < Batch::kMostAtOnce)) {
      coming.bytes += buffers_[*next].byte_size();
      coming.buffers.emplace_back(*next, buffers_[*next]);
      ++next;
    }
    absl::Status written;
    pool.ParallelFor(1 + std::ssize(coming.buffers), [&](int64_t task, int) {
      if (task == 0) {
        written = write(ready);
      } else {
        Tensor& tensor = coming.buffers[task - 1].second;
        tensor = tensor.Materialized();
      }
    });
    FL_RETURN_IF_ERROR(written);
    ready = std::move(coming);
  }
  out.Zeros(kBufferAlignment);  // SIMD kernels read this far past a tensor's end.
  layout.end = out.position();
  FL_RETURN_IF_ERROR(out.Flush());
  return layout;
}

}  // namespace flatlite
