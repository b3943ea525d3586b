// A constant whose rows or columns differ greatly in size cannot share one int8 scale. These
// rewrites divide each by a factor of its own, and multiply that back in as the model runs.
#pragma once

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "graph/model.h"

namespace flatlite::quantization {

using NodeFilter = absl::FunctionRef<bool(const Node&)>;

// Divides each row, or each column. Deferred, so that a large matrix is not held twice.
Tensor DividedBy(const Tensor& source, std::vector<float> factors, bool by_rows);

// What the two rewrites below look for. `depths` are those of ProductDepths.
bool HasUnlikeColumns(const Tensor& table);
bool ReadsUnlikeFeatures(const Node& dense, const std::vector<int>& depths);

// For gathered tables. Factors by row help only where the rows that are picked stay in float.
absl::Status BalanceTables(Function& function, bool by_rows_too, NodeFilter applies);

// For a dense layer that reads the model's input, whose features may be of any size.
absl::Status BalanceInputColumns(Function& function, NodeFilter applies);

// Whether a few outliers, such as a mask, made too many of the other numbers round to zero.
bool LosesItsBulk(const Tensor& real, const Tensor& rounded);

}  // namespace flatlite::quantization
