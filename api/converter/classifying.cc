#include "api/converter/classifying.h"

#include <algorithm>
#include <cmath>

#include "graph/rounding.h"
#include "reports/comparison/tally.h"
#include "samples/class_names.h"
#include "support/status.h"
#include "tflite/file_extras.h"

namespace flatlite {
namespace {

constexpr int64_t kBestClasses = 3;

bool HoldsRowsOfScores(const Value& output) {
  if (output.rank() < 1 || !IsReal(output.type())) return false;
  for (int axis = 1; axis < output.rank() - 1; ++axis) {
    if (output.dim(axis) != 1) return false;
  }
  return true;
}

std::vector<ClassScore> BestOfRow(const Tensor& scores, int64_t row,
                                  const std::vector<std::string>& names) {
  const int64_t count = scores.dims().back();
  std::vector<ClassScore> all(count);
  for (int64_t i = 0; i < count; ++i) all[i] = {i, "", scores.NumberAt(row * count + i)};
  const auto rank = [](const ClassScore& one) {
    return std::pair(std::isnan(one.score) ? INFINITY : -one.score, one.label);
  };
  const auto end = all.begin() + std::min(count, kBestClasses);
  std::ranges::partial_sort(all, end, {}, rank);
  std::vector<ClassScore> best(all.begin(), end);
  for (ClassScore& one : best) {
    if (std::ssize(names) == count) one.name = names[one.label];
  }
  return best;
}

}  // namespace

absl::StatusOr<Classifier> Classifier::For(const Model& model, const Signature& signature,
                                           bool needed, Monitor& monitor) {
  const Values& outputs = model.FunctionOf(signature).outputs();
  const auto names = AttachedClassNames(model, signature, model.file_extras()->bytes);
  if (!names.ok()) monitor.Warn(MessageOf(names.status()));
  Classifier classifier;
  for (size_t i = 0; names.ok() && i < outputs.size(); ++i) {
    const int64_t count = std::ssize((*names)[i]);
    if (count == 0 || !HoldsRowsOfScores(*outputs[i])) continue;
    if (!MayEqual(outputs[i]->dim(-1), count)) {
      monitor.Warn(Cat("the labels of ", Quoted(signature.outputs[i]), " are not used: there are ",
                       count, ", and its shape is ", outputs[i]->shape()));
      continue;
    }
    classifier.heads_.push_back({i, signature.outputs[i], (*names)[i]});
  }
  if (!needed || !classifier.heads_.empty()) return classifier;
  if (outputs.size() != 1 || !HoldsRowsOfScores(*outputs[0]))
    return WrongUsage("-o OUT.npz is needed, since the model gives no classes to print");
  classifier.heads_.push_back({0, signature.outputs[0]});
  return classifier;
}

void Classifier::Add(std::span<const Tensor> outputs, const std::vector<std::string>& files,
                     std::vector<Classification>& classes) {
  for (Head& head : heads_) {
    const Tensor scores = RealTensor(outputs[head.position]);
    const int64_t rows = scores.size() == 0 ? 0 : scores.size() / scores.dims().back();
    for (int64_t row = 0; row < rows; ++row) {
      std::string file = files.size() == 1 ? files[0] : "";
      if (std::ssize(files) == rows) file = files[row];
      classes.push_back({head.rows++, file, head.output, BestOfRow(scores, row, head.names)});
    }
  }
}

}  // namespace flatlite
