#include "runtime/kernels/fast/packing.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <mutex>
#include <utility>

#include "runtime/kernels/fast/work.h"
#include "runtime/memory.h"

namespace flatlite::fast {
namespace {

int64_t PackedDepth(const Routines& routines, const MatrixLayout& layout) {
  return std::ssize(layout.segment_offsets) / layout.segments_per_run *
         PackedRunLength(routines, layout);
}

void PackFloatPanel(const Routines& routines, const MatrixLayout& layout, const float* from,
                    int64_t columns, float* to) {
  const int64_t width = routines.panel_width;
  for (const int64_t offset : layout.segment_offsets) {
    if (layout.depth_stride == 1) {
      routines.transpose_words(from + offset, layout.column_stride, columns, layout.segment_length,
                               to, width);
    } else {
      routines.copy_rows(from + offset, layout.depth_stride * sizeof(float), layout.segment_length,
                         columns * sizeof(float), to, width * sizeof(float));
    }
    to += layout.segment_length * width;
  }
}

template <int kGroup>
void PackIntegerPanel(const Routines& routines, const MatrixLayout& layout, const int8_t* from,
                      int64_t columns, int8_t* to) {
  const int64_t step = routines.panel_width * kGroup;
  const int64_t length = layout.segment_length;
  const int64_t column_stride = layout.column_stride;
  const int64_t run_length = PackedRunLength(routines, layout);
  for (int64_t segment = 0; segment < std::ssize(layout.segment_offsets); ++segment) {
    const int8_t* source = from + layout.segment_offsets[segment];
    const int64_t start =
        segment / layout.segments_per_run * run_length + segment % layout.segments_per_run * length;
    int64_t done = 0;
    if (layout.depth_stride == 1 && start % kGroup == 0) {
      for (; done + kGroup <= length; done += kGroup) {
        int8_t* target = to + (start + done) / kGroup * step;
#pragma GCC unroll 4
        for (int64_t c = 0; c < columns; ++c) {
          std::memcpy(target + c * kGroup, source + c * column_stride + done, kGroup);
        }
      }
    }
    for (; done < length; ++done) {
      const int8_t* row = source + done * layout.depth_stride;
      int8_t* target = to + (start + done) / kGroup * step + (start + done) % kGroup;
#pragma GCC unroll 4
      for (int64_t c = 0; c < columns; ++c) target[c * kGroup] = row[c * column_stride];
    }
  }
}

}  // namespace

int64_t PackedRunLength(const Routines& routines, const MatrixLayout& layout) {
  return RoundUp(layout.segment_length * layout.segments_per_run,
                 layout.integer ? routines.depth_group : 1);
}

int64_t PanelBytes(const Routines& routines, const MatrixLayout& layout) {
  const int64_t depth = RoundUp(PackedDepth(routines, layout), layout.depth_multiple);
  return routines.panel_width * (layout.integer ? sizeof(int32_t) + depth : sizeof(float) * depth);
}

void PackPanels(const Routines& routines, const MatrixLayout& layout, const std::byte* matrix,
                std::byte* panels) {
  const int64_t width = routines.panel_width;
  const int64_t bytes = PanelBytes(routines, layout);
  for (int64_t column = 0; column < layout.columns; column += width, panels += bytes) {
    const int64_t columns = std::min(width, layout.columns - column);
    if (layout.integer || columns < width) std::memset(panels, 0, bytes);
    const int64_t first = column * layout.column_stride;
    if (!layout.integer) {
      PackFloatPanel(routines, layout, reinterpret_cast<const float*>(matrix) + first, columns,
                     reinterpret_cast<float*>(panels));
      continue;
    }
    auto* sums = reinterpret_cast<int32_t*>(panels);
    auto* weights = reinterpret_cast<int8_t*>(sums + width);
    const auto pack = routines.depth_group == 2 ? PackIntegerPanel<2> : PackIntegerPanel<4>;
    pack(routines, layout, reinterpret_cast<const int8_t*>(matrix) + first, columns, weights);
    routines.sum_panel(weights, PackedDepth(routines, layout), sums);
  }
}

struct PackedInput::Shared {
  using Key = std::pair<const void*, Ints>;

  struct Registry {
    std::mutex mutex;
    std::map<Key, std::weak_ptr<Shared>> entries;
  };

  static Registry& registry() {
    static auto* const registry = new Registry;
    return *registry;
  }

  static std::shared_ptr<Shared> Find(const Tensor& source, Ints form) {
    const Key key{source.identity(), std::move(form)};
    std::shared_ptr<Shared> found;  // Outlives the lock, which its destructor takes.
    const std::lock_guard lock(registry().mutex);
    std::weak_ptr<Shared>& entry = registry().entries[key];
    found = entry.lock();
    if (found == nullptr) {
      found = std::make_shared<Shared>();
      found->key = key;
      found->source = source;
      entry = found;
    }
    return found;
  }

  ~Shared() {
    const std::lock_guard lock(registry().mutex);
    const auto entry = registry().entries.find(key);
    if (entry != registry().entries.end() && entry->second.expired()) {
      registry().entries.erase(entry);
    }
  }

  Key key;
  Tensor source;  // Held so that no other tensor can take its identity.
  std::mutex packing;
  AlignedBuffer packed;
  bool ready = false;
};

PackedInput::PackedInput(Setup& setup, int input, Ints form, int64_t bytes, Packer pack)
    : input_(input) {
  if (!setup.is_constant(input)) {
    pack_ = std::move(pack);
    scratch_offset_ = AddScratch(setup, bytes);
    return;
  }
  shared_ = Shared::Find(setup.input(input), std::move(form));
  const std::lock_guard lock(shared_->packing);
  if (shared_->ready) return;
  shared_->packed.Reserve(bytes);
  pack(setup.input(input).Materialized().raw(), shared_->packed.data());
  shared_->ready = true;
}

const std::byte* PackedInput::Get(const Call& call) const {
  if (shared_ != nullptr) return shared_->packed.data();
  std::byte* packed = call.scratch() + scratch_offset_;
  pack_(call.input(input_).raw(), packed);
  return packed;
}

}  // namespace flatlite::fast
