#include "passes/schedule/strips.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "graph/builder.h"
#include "graph/compose/reshaping.h"
#include "graph/compose/weighted.h"
#include "graph/ops/indexing.h"
#include "graph/ops/layout.h"
#include "graph/ops/neural.h"
#include "passes/schedule/stored_bytes.h"
#include "support/status.h"

namespace flatlite {
namespace {

constexpr int kRowAxis = 1;

struct Rows {
  int64_t begin = 0;
  int64_t end = 0;

  int64_t count() const { return end - begin; }
  bool operator==(const Rows&) const = default;
};

int64_t HeightOf(const Value* image) { return image->dim(kRowAxis).number(); }

bool IsImage(const Value* value) {
  return value->rank() == 4 && value->shape().element_count().number_or(0) > 0;
}

// How a window moves down the image.
struct RowWindow {
  Window window;
  int64_t size = 1;
  bool pads_operand = false;
};

// A strip of a SAME convolution has wrong rows at its ends, and cutting them off copies the result.
// Padding the operand copies that instead, which is cheaper when it is smaller than the result.
bool PadsOperand(const Weighted& layer) {
  return layer.window.padding == Padding::kSame && layer.height > 1 &&
         StoredBytes(*layer.input()) < StoredBytes(*layer.node->output());
}

std::optional<RowWindow> RowWindowOf(const Node& node) {
  if (const auto* pool = node.As<ops::Pool2D>()) return RowWindow{pool->window, pool->size[0]};
  const std::optional<Weighted> layer = Weighted::Of(node);
  if (!layer || !layer->slides()) return std::nullopt;
  return RowWindow{layer->window, layer->height, PadsOperand(*layer)};
}

// Whether the operand is cut into strips. The others are weights, or are broadcast down the rows.
bool IsCut(const Node& node, int operand) {
  if (RowWindowOf(node) || node.op().Is<ops::Pad>()) return operand == 0;
  return node.input(operand)->dim(kRowAxis - 4) == node.output()->dim(kRowAxis) &&
         node.input(operand)->rank() >= 3;
}

// The input rows needed for some rows of a node's result, and the rows that they really produce.
struct Reach {
  Rows read;
  Rows given;
};

Reach ReachOfWindow(const RowWindow& rows, int64_t height, Rows wanted) {
  const int64_t stride = rows.window.strides[0];
  const int64_t span = (rows.size - 1) * rows.window.dilations[0] + 1;
  const int64_t above = SlideWindow(rows.window, 0, height, rows.size).pad_before;
  Rows read{std::max<int64_t>(wanted.begin * stride - above, 0),
            std::min((wanted.end - 1) * stride - above + span, height)};
  if (rows.window.padding == Padding::kValid || rows.pads_operand) return {read, wanted};
  // The strip is padded as the whole image is, if it differs from it by whole strides at each end.
  // Rows whose window meets padding that the image lacks are wrong, and are not among those wanted.
  read = {read.begin / stride * stride, height - (height - read.end) / stride * stride};
  return {read, {read.begin / stride, (read.end + stride - 1) / stride}};
}

Reach ReachOf(const Node& node, Rows wanted) {
  if (const std::optional<RowWindow> window = RowWindowOf(node)) {
    return ReachOfWindow(*window, HeightOf(node.input(0)), wanted);
  }
  if (!node.op().Is<ops::Pad>()) return {wanted, wanted};
  // It reads one row at least, even where only padding is wanted.
  const int64_t above = (*node.input(1)->Numbers())[2 * kRowAxis];
  const int64_t height = HeightOf(node.input(0));
  const int64_t begin = std::clamp<int64_t>(wanted.begin - above, 0, height - 1);
  const Rows read{begin, std::clamp(wanted.end - above, begin + 1, height)};
  return {read,
          {std::min(wanted.begin, read.begin + above), std::max(wanted.end, read.end + above)}};
}

Op WithoutPadding(const Node& convolution) {
  const auto valid = [](auto op) -> Op {
    op.window.padding = Padding::kValid;
    return op;
  };
  const auto* dense = convolution.As<ops::Conv2D>();
  return dense != nullptr ? valid(*dense) : valid(*convolution.As<ops::DepthwiseConv2D>());
}

class Strip {
 public:
  Strip(Builder& builder, std::span<Node* const> run) : builder_(builder), run_(run) {}

  Value* Compute(Rows rows) {
    const Value* result = run_.back()->output();
    wanted_[result] = rows;
    for (auto node = run_.rbegin(); node != run_.rend(); ++node) AskOfOperands(**node);
    for (const Node* node : run_) Copy(*node);
    return RowsOf(run_.back()->output(), rows);
  }

 private:
  struct Part {
    Value* value = nullptr;
    Rows rows;
  };

  void AskOfOperands(const Node& node) {
    const Rows read = ReachOf(node, wanted_.at(node.output())).read;
    for (int i = 0; i < node.input_count(); ++i) {
      if (!IsCut(node, i)) continue;
      Rows& rows = wanted_.try_emplace(node.input(i), read).first->second;
      rows = {std::min(rows.begin, read.begin), std::max(rows.end, read.end)};
    }
  }

  Value* Cut(const Part& part, Rows rows) {
    if (part.rows == rows) return part.value;
    Ints sizes = *part.value->shape().numbers();
    sizes[kRowAxis] = rows.count();
    return builder_.Emit(ops::Slice{},
                         {part.value, builder_.IntVector({0, rows.begin - part.rows.begin, 0, 0}),
                          builder_.IntVector(sizes)});
  }

  Value* RowsOf(Value* whole, Rows rows) {
    const auto part = parts_.find(whole);
    return Cut(part != parts_.end() ? part->second : Part{whole, {0, HeightOf(whole)}}, rows);
  }

  void Copy(const Node& node) {
    if (!builder_.ok()) return;
    builder_.SetOrigin(node.origin());
    const Reach reach = ReachOf(node, wanted_.at(node.output()));
    Values operands = node.inputs();
    for (int i = 0; i < node.input_count(); ++i) {
      if (IsCut(node, i)) operands[i] = RowsOf(operands[i], reach.read);
    }
    if (node.op().Is<ops::Pad>()) {
      Ints amounts = *node.input(1)->Numbers();
      const int64_t above = amounts[2 * kRowAxis];
      amounts[2 * kRowAxis] = reach.read.begin + above - reach.given.begin;
      amounts[2 * kRowAxis + 1] = reach.given.end - reach.read.end - above;
      operands[1] = PaddingsConstant(builder_, amounts);
    }
    const std::optional<RowWindow> window = RowWindowOf(node);
    const bool pads = window && window->pads_operand;
    if (pads) operands[0] = Padded(operands[0], *Weighted::Of(node), reach);
    Value* result = builder_.EmitQuantized(pads ? WithoutPadding(node) : node.op(), operands,
                                           node.output()->quantization());
    parts_[node.output()] = {result, reach.given};
  }

  // With the padding that these rows have in the whole image.
  Value* Padded(Value* rows, const Weighted& layer, const Reach& reach) {
    const Value& x = *layer.input();
    const WindowExtent down = SlideWindow(layer.window, 0, HeightOf(&x), layer.height);
    const WindowExtent across = SlideWindow(layer.window, 1, x.dim(2).number(), layer.width);
    const int64_t stride = layer.window.strides[0];
    const int64_t above = reach.read.begin + down.pad_before - reach.given.begin * stride;
    const int64_t needed =
        (reach.given.count() - 1) * stride + (layer.height - 1) * layer.window.dilations[0] + 1;
    const Ints amounts{
        0, 0, above, needed - above - reach.read.count(), across.pad_before, across.pad_after,
        0, 0};
    return builder_.Emit(ops::Pad{}, {rows, PaddingsConstant(builder_, amounts)});
  }

  Builder& builder_;
  std::span<Node* const> run_;
  std::map<const Value*, Rows> wanted_;
  std::map<const Value*, Part> parts_;
};

}  // namespace

bool WorksByRows(const Node& node) {
  const auto is_sliced = [](const Value* value) {
    return IsImage(value) && value->constant() == nullptr && HeightOf(value) > 1 &&
           (value->dtype() == DType::kF32 ||
            (value->quantization() && value->dtype() != DType::kU8));
  };
  if (node.outputs().size() != 1 || !is_sliced(node.output())) return false;
  const auto* concat = node.As<ops::Concat>();
  const bool keeps_rows = node.op().traits().elementwise ||
                          (concat != nullptr && NormalizeAxis(concat->axis, 4) != kRowAxis);
  const bool pads = node.op().Is<ops::Pad>() && node.input(1)->constant() != nullptr;
  if (!keeps_rows && !pads && !RowWindowOf(node)) return false;
  for (int i = 0; i < node.input_count(); ++i) {
    const Value* operand = node.input(i);
    if (IsCut(node, i) ? !is_sliced(operand) : !keeps_rows && operand->constant() == nullptr) {
      return false;
    }
  }
  return true;
}

bool HasOneResult(std::span<Node* const> run) {
  const std::set<const Node*> inside(run.begin(), run.end());
  const auto stays_inside = [&](const Use& use) { return inside.contains(use.node); };
  return std::ranges::all_of(run.first(run.size() - 1), [&](const Node* node) {
    return !node->output()->uses().empty() &&
           std::ranges::all_of(node->output()->uses(), stays_inside);
  });
}

absl::Status ComputeInStrips(Function& function, std::span<Node* const> run, const Ints& ends) {
  Value* result = run.back()->output();
  Builder builder(function);
  builder.InsertBefore(run.front());
  Values strips;
  for (size_t i = 0; i < ends.size() && builder.ok(); ++i) {
    strips.push_back(Strip(builder, run).Compute({i == 0 ? 0 : ends[i - 1], ends[i]}));
  }
  Value* joined = builder.EmitQuantized(ops::Concat{kRowAxis}, strips, result->quantization());
  FL_RETURN_IF_ERROR(builder.status());
  function.ReplaceUses(result, joined);
  for (auto node = run.rbegin(); node != run.rend(); ++node) function.Erase(**node);
  return absl::OkStatus();
}

}  // namespace flatlite
