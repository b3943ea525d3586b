#include "graph/ops/carried.h"

#include <algorithm>

#include "graph/ops/checks.h"
#include "support/limits.h"

namespace flatlite::ops {
namespace {

absl::Status RequireStateOf(const Shape& shape, const Dim& batch, const Dim& width) {
  const std::optional<Ints> dims = shape.numbers();
  FL_REQUIRE(!dims || !batch.is_number() || !width.is_number() ||
                 Product(*dims) == batch.number() * width.number(),
             "its state of shape ", Describe(shape), " does not fit a batch of ", batch.number());
  return absl::OkStatus();
}

// LiteRT never resizes these, so they fix the batch size.
absl::Status RequireStates(const VariableTensors& states, const Dim& batch, const Dims& widths) {
  FL_REQUIRE(states.ids.size() == widths.size() && states.types.size() == widths.size(),
             "it needs ", Counted(std::ssize(widths), "variable tensor"));
  for (size_t i = 0; i < widths.size(); ++i) {
    const std::optional<Ints> dims = states.types[i].shape.numbers();
    FL_REQUIRE(dims && CheckDims(*dims).empty(), "the size of its state is not known");
    FL_RETURN_IF_ERROR(RequireStateOf(states.types[i].shape, batch, widths[i]));
  }
  return absl::OkStatus();
}

absl::Status RequireLstmParts(const Lstm& op) {
  const auto has = [&](int part) { return op.PlaceOf(part) >= 0; };
  const int forget = Lstm::kForgetGate;
  for (int gate = 0; gate < Lstm::kGateCount; ++gate) {
    // Without an input gate, the cell takes in as much as it forgets.
    const bool is_there = gate != Lstm::kInputGate || has(Lstm::kInputWeights);
    const bool peeps = is_there && gate != Lstm::kCellGate && has(Lstm::PeepholeOf(forget));
    const bool normalizes = is_there && has(Lstm::kNormalizations + forget);
    FL_REQUIRE(has(Lstm::kInputWeights + gate) == is_there &&
                   has(Lstm::kRecurrentWeights + gate) == is_there &&
                   has(Lstm::kBiases + gate) == is_there && has(Lstm::PeepholeOf(gate)) == peeps &&
                   has(Lstm::kNormalizations + gate) == normalizes,
               "gate ", gate, " has other operands than the rest");
  }
  return absl::OkStatus();
}

}  // namespace

int Lstm::PlaceOf(int part) const {
  const auto found = std::ranges::find(parts, part);
  return part < 0 || found == parts.end() ? -1 : static_cast<int>(found - parts.begin());
}

absl::Status Lstm::Infer(Inference& in) const {
  FL_REQUIRE(std::ssize(parts) == in.size() && parts[0] == 0, "its parts are not its operands");
  FL_RETURN_IF_ERROR(RequireLstmParts(*this));
  const Shape& x = in[0].shape();
  FL_REQUIRE(!x.has_rank() || x.rank() == 2 || x.rank() == 3, "its input has the shape ",
             Describe(x));
  const Shape& recurrent = in[PlaceOf(kRecurrentWeights + int{kOutputGate})].shape();
  const Dim cells = recurrent[0];
  const Dim outputs = recurrent[1];
  FL_REQUIRE(PlaceOf(kProjection) >= 0 || MayEqual(cells, outputs),
             "without a projection it needs as many outputs as cells");
  for (int i = 1; i < in.size(); ++i) {
    const int64_t part = parts[i];
    if (part == kOutputState || part == kCellState) continue;
    const Dims dims = part < kRecurrentWeights  ? Dims{cells, x[-1]}
                      : part < kPeepholes       ? Dims{cells, outputs}
                      : part == kProjection     ? Dims{outputs, cells}
                      : part == kProjectionBias ? Dims{outputs}
                                                : Dims{cells};
    FL_RETURN_IF_ERROR(RequireShape(in[i], dims, Cat("operand ", part)));
  }
  const Dim batch = x.has_rank() ? x[x.rank() == 3 && time_major ? 1 : 0] : Dim();
  Dims kept;
  for (const int part : {kOutputState, kCellState}) {
    const Dim width = part == kOutputState ? outputs : cells;
    if (PlaceOf(part) < 0) {
      kept.push_back(width);
    } else {
      FL_RETURN_IF_ERROR(RequireStateOf(in[PlaceOf(part)].shape(), batch, width));
    }
  }
  FL_RETURN_IF_ERROR(RequireStates(states, batch, kept));
  FL_REQUIRE(kept.size() < 2 || states.ids[0] != states.ids[1], "its two states are one tensor");
  return in.Yield(in[0].dtype(), WithDim(x, x.rank() - 1, outputs));
}

absl::Status Svdf::Infer(Inference& in) const {
  FL_RETURN_IF_ERROR(RequireRank(in[0], 2, "input"));
  const Dim filters = in[1].shape()[0];
  const Dim memory = in[2].shape()[1];
  FL_RETURN_IF_ERROR(RequireShape(in[1], Dims{filters, in[0].shape()[1]}, "feature weights"));
  FL_RETURN_IF_ERROR(RequireShape(in[2], Dims{filters, memory}, "time weights"));
  FL_REQUIRE(rank > 0 && filters.number_or(0) % rank == 0, "its filters make no units of ", rank);
  FL_REQUIRE(memory.number_or(1) > 0, "its filters have no memory");
  const Dim units = filters.is_number() ? Dim(filters.number() / rank) : Dim();
  if (in.size() > 3) FL_RETURN_IF_ERROR(RequireShape(in[3], Dims{units}, "bias"));
  const std::optional<Ints> time = in[2].shape().numbers();
  FL_REQUIRE(!time || Product(*time) <= INT32_MAX, "its memory is too long");
  const Dim batch = in[0].shape()[0];
  FL_RETURN_IF_ERROR(RequireStates(states, batch, {time ? Dim(Product(*time)) : Dim()}));
  return in.Yield(in[0].dtype(), Dims{batch, units});
}

absl::Status DetectBoxes::Infer(Inference& in) const {
  const Dim boxes = in[2].shape()[0];
  FL_RETURN_IF_ERROR(RequireShape(in[0], Dims{1, boxes, Dim()}, "encodings"));
  FL_RETURN_IF_ERROR(RequireShape(in[1], Dims{1, boxes, Dim()}, "scores"));
  FL_RETURN_IF_ERROR(RequireShape(in[2], Dims{boxes, 4}, "anchors"));
  FL_REQUIRE(in[0].shape()[2].number_or(4) >= 4, "a box is encoded in fewer than 4 numbers");
  const int64_t backgrounds = in[1].shape()[2].number_or(classes) - classes;
  FL_REQUIRE(classes > 0 && (backgrounds == 0 || backgrounds == 1), "scores of shape ",
             Describe(in[1].shape()), " do not fit ", classes, " classes");
  FL_REQUIRE(max_detections > 0 && classes_per_detection > 0 &&
                 (detections_per_class > 0 || !suppresses_by_class),
             "it is asked for no detections");
  FL_REQUIRE(iou_threshold > 0 && iou_threshold <= 1, "its overlap threshold is ", iou_threshold);
  const int64_t rows = int64_t{max_detections} * classes_per_detection;
  FL_REQUIRE(rows <= INT32_MAX, "it is asked for ", rows, " detections");
  for (const Dims& dims : {Dims{1, rows, 4}, Dims{1, rows}, Dims{1, rows}, Dims{1}}) {
    FL_RETURN_IF_ERROR(in.Yield(DType::kF32, dims));
  }
  return absl::OkStatus();
}

absl::Status SoftmaxToInt16::Infer(Inference& in) const {
  FL_RETURN_IF_ERROR(RequireMinRank(in[0], 1, "operand"));
  return in.Yield(DType::kI16, in[0].shape());
}

absl::Status ReduceWindow::Infer(Inference& in) const {
  constexpr int64_t kMost = 1 << 20;
  FL_REQUIRE(in[0].dtype() == DType::kF32 && in[1].dtype() == DType::kF32, "it takes only float32");
  FL_REQUIRE(MayEqual(in[1].shape().element_count(), 1), "its initial value is not one number");
  const size_t rank = sizes.size();
  const auto is_large = [](int64_t number) { return number < -kMost || number > kMost; };
  FL_REQUIRE(rank <= limits::kRank &&
                 MayEqual(in[0].shape(), Shape::OfRank(static_cast<int>(rank))) &&
                 padding.size() == 2 * rank && std::ranges::none_of(padding, is_large),
             "its windows do not fit its operand");
  for (const Ints* list : {&sizes, &strides, &input_dilations, &window_dilations}) {
    FL_REQUIRE(list->size() == rank &&
                   std::ranges::none_of(
                       *list, [](int64_t number) { return number < 1 || number > kMost; }),
               "its windows do not fit its operand");
  }
  Dims dims(rank);
  int64_t taps = 1;
  for (size_t axis = 0; axis < rank; ++axis) {
    taps *= sizes[axis];
    FL_REQUIRE(taps <= kMost, "its windows have more than ", kMost, " elements");
    const Dim size = in[0].shape()[static_cast<int64_t>(axis)];
    if (!size.is_number()) continue;
    const int64_t padded = std::max<int64_t>((size.number() - 1) * input_dilations[axis] + 1, 0) +
                           padding[2 * axis] + padding[2 * axis + 1];
    const int64_t reach = (sizes[axis] - 1) * window_dilations[axis] + 1;
    dims[axis] = padded < reach ? 0 : (padded - reach) / strides[axis] + 1;
  }
  return in.Yield(DType::kF32, dims);
}

const VariableTensors* VariableTensorsOf(const Op& op) {
  if (const auto* lstm = op.As<Lstm>()) return &lstm->states;
  if (const auto* svdf = op.As<Svdf>()) return &svdf->states;
  return nullptr;
}

}  // namespace flatlite::ops
