#include "quantization/int4/weights.h"

#include <algorithm>

#include "graph/compose/weighted.h"
#include "quantization/int4/compensation.h"
#include "quantization/int4/levels.h"
#include "quantization/layer.h"
#include "quantization/layer_patterns.h"
#include "quantization/measure/input_rows.h"
#include "quantization/rewrite/balancing.h"
#include "quantization/rewrite/weights_only.h"
#include "support/status.h"
#include "support/thread_pool.h"

namespace flatlite::quantization {
namespace {

// LiteRT's kernels need this much, and an even width.
constexpr int64_t kFewestInt4Rows = 4;
constexpr int64_t kFewestInt4Columns = 32;
constexpr RowDraw kCompensationDraw{.rows = 8192, .samples = 256};
// The inputs of only so many layers are held at a time.
constexpr int64_t kDrawnBytes = int64_t{512} << 20;
// The bytes of one row's scale and zero point.
constexpr int64_t kBytesOfRowScale = 12;

class Int4Survey {
 public:
  Int4Survey(const Model& model, const Policy& policy) : policy_(policy), hybrid_(model, policy) {
    for (const auto& function : model.functions())
      depths_[function.get()] = ProductDepths(*function);
  }

  std::string_view Obstacle(const Matrix& matrix) const {
    const Tensor& weights = matrix.weights;
    if (HasRule(matrix, LayerRule::Action::kInt8Weights) ||
        HasRule(matrix, LayerRule::Action::kPerTensor)) {
      return "a rule asks for it";
    }
    if (weights.dim(0) < kFewestInt4Rows || weights.dim(1) < kFewestInt4Columns ||
        weights.dim(1) % 2 != 0) {
      return "int4 needs 4 rows, and an even width of 32 or more";
    }
    if (!hybrid_.AreAll(matrix)) return "not all that read these weights take int4";
    const Range range = RangeOf(weights);
    if (!(range.magnitude() <= kLargestMagnitude)) return "its weights are too large";
    const bool is_unlike =
        matrix.products.empty()
            ? HasUnlikeColumns(weights) ||
                  LosesItsBulk(weights.Materialized(),
                               QuantizeTensor(weights, DType::kI8,
                                              SymmetricParametersFor(range, DType::kI8)))
            : matrix.lookups.empty() &&
                  ReadsUnlikeFeatures(*matrix.products[0].node,
                                      depths_.at(matrix.products[0].function));
    return is_unlike ? "its numbers are too unlike for 16 levels" : "";
  }

  bool HasRule(const Matrix& matrix, LayerRule::Action action) const {
    return std::ranges::any_of(matrix.readers(), [&](const MatrixReader& reader) {
      return ActionFor(policy_.rules, *reader.node) == action;
    });
  }

  bool GivesOutput(const Matrix& matrix) const {
    return matrix.is_tied() ||
           std::ranges::any_of(matrix.products, [&](const MatrixReader& product) {
             const std::vector<int>& depths = depths_.at(product.function);
             return depths[product.node->output()->id()] ==
                    *std::max_element(depths.begin(), depths.end());
           });
  }

 private:
  const Policy& policy_;
  HybridReaders hybrid_;
  std::map<const Function*, std::vector<int>> depths_;
};

// Estimated from a subset of the rows.
double RelativeError(const Tensor& weights, const Quantization& parameters, Int4Form form) {
  constexpr int64_t kRows = 64;
  const int64_t run = weights.size() / std::ssize(parameters.scales);
  double signal = 0;
  double noise = 0;
  for (int64_t row = 0; row < weights.dim(0); row += weights.dim(0) / kRows + 1) {
    for (int64_t i = row * weights.dim(1); i < (row + 1) * weights.dim(1); ++i) {
      const float number = weights.data<float>()[i];
      const float scale = parameters.scales[i / run];
      signal += double{number} * number;
      noise += std::pow(number - scale * Int4Level(number / scale, form.lowest), 2);
    }
  }
  return signal > 0 ? noise / signal : 0;
}

int64_t BytesToWiden(const Tensor& levels) {
  const bool has_blocks = levels.quantization()->block_size != 0;
  const int64_t block_bytes = 2 * std::ssize(levels.quantization()->scales);
  return levels.size() / 2 + (has_blocks ? kBytesOfRowScale * levels.dim(0) - block_bytes : 0);
}

// `inputs` has no rows where there are no samples.
absl::Status RoundGroup(const std::vector<Matrix>& matrices, const InputGroup& group,
                        const Tensor& inputs, int64_t block_size,
                        std::vector<Int4Matrix>& results) {
  std::optional<Compensation> compensation;
  if (Compensation::MayLearnFrom(inputs)) {
    bool has_biases = true;
    bool is_tied = false;
    for (const int index : group) {
      is_tied = is_tied || matrices[index].is_tied();
      for (const MatrixReader& product : matrices[index].products) {
        const Value* bias = Weighted::Of(*product.node)->bias();
        has_biases = has_biases && bias != nullptr && bias->constant() != nullptr;
      }
    }
    FL_ASSIGN_OR_RETURN(compensation, Compensation::For(inputs, has_biases, is_tied));
  }
  for (const int index : group) {
    const Matrix& matrix = matrices[index];
    Int4Matrix& result = results[index];
    const Int4Form form = Int4Form::For(matrix.weights, block_size, !matrix.products.empty());
    if (compensation) {
      FL_ASSIGN_OR_RETURN(result.levels,
                          compensation->Round(matrix.weights, form, result.bias_change));
    } else {
      result.levels = RoundToInt4(matrix.weights, form);
    }
    result.is_compensated = compensation.has_value();
    result.error =
        RelativeError(matrix.weights.Materialized(), *result.levels.quantization(), form);
    result.bytes_to_widen = BytesToWiden(result.levels);
  }
  return absl::OkStatus();
}

// The end of as many groups from `begin` on as memory allows for at once.
size_t EndOfBatch(const std::vector<Matrix>& matrices, const std::vector<InputGroup>& groups,
                  size_t begin, const Calibration& calibration) {
  int64_t bytes = 0;
  size_t end = begin;
  for (; end < groups.size() && bytes < kDrawnBytes; ++end) {
    const Matrix& matrix = matrices[groups[end][0]];
    int64_t rows = 0;
    for (const auto& [function, node] : matrix.products) {
      const FunctionStatistics& seen = calibration.statistics.at(*function);
      if (node->output()->id() < std::ssize(seen)) rows += seen[node->output()->id()].patches.count;
    }
    // A layer that was given a bias is newer than the statistics.
    if (rows == 0 || rows > kCompensationDraw.rows) rows = kCompensationDraw.rows;
    bytes += rows * matrix.weights.dim(1) * int64_t{sizeof(float)};
  }
  return end;
}

}  // namespace

absl::StatusOr<Int4Weights> RoundMatrices(const Model& model, const Policy& policy,
                                          const Calibration* calibration, Monitor& monitor) {
  const Int4Survey survey(model, policy);
  Int4Weights weights;
  std::vector<Matrix> matrices;
  for (Matrix& matrix : FindMatrices(model)) {
    if (const std::string_view obstacle = survey.Obstacle(matrix); !obstacle.empty()) {
      weights.obstacles[KeyOf(matrix.weights)] = obstacle;
      continue;
    }
    weights.matrices.push_back(
        {.key = KeyOf(matrix.weights),
         .is_pinned = survey.HasRule(matrix, LayerRule::Action::kInt4Weights),
         .gives_output = survey.GivesOutput(matrix)});
    matrices.push_back(std::move(matrix));
  }
  const std::vector<InputGroup> groups = GroupByInput(matrices);
  RowDraw draw = kCompensationDraw;
  draw.threads = policy.threads;
  for (size_t begin = 0, end = 0; begin < groups.size(); begin = end) {
    monitor.Progress("rounding", static_cast<int64_t>(begin), std::ssize(groups));
    end =
        calibration != nullptr ? EndOfBatch(matrices, groups, begin, *calibration) : groups.size();
    const std::span<const InputGroup> batch = std::span(groups).subspan(begin, end - begin);
    std::vector<Tensor> inputs(batch.size());
    if (calibration != nullptr) {
      FL_ASSIGN_OR_RETURN(inputs, DrawInputRows(model, *calibration, matrices, batch, draw));
    }
    std::vector<absl::Status> statuses(batch.size());
    ThreadPool(policy.threads).ParallelFor(std::ssize(batch), [&](int64_t i, int) {
      statuses[i] = RoundGroup(matrices, batch[i], std::exchange(inputs[i], {}), policy.block_size,
                               weights.matrices);
    });
    for (const absl::Status& status : statuses) FL_RETURN_IF_ERROR(status);
  }
  return weights;
}

}  // namespace flatlite::quantization
