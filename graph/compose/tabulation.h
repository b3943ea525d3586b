// Evaluates a small elementwise formula on sample numbers, to find out what it computes.
#pragma once

#include <map>
#include <vector>

#include "graph/model.h"

namespace flatlite {

// In float64, with booleans as 0 and 1.
class Tabulation {
 public:
  using Column = std::vector<double>;

  explicit Tabulation(size_t rows = 0) : rows_(rows) {}

  void Set(const Value* value, Column column) { columns_[value] = std::move(column); }

  // Null unless the value can be computed, in about a hundred simple steps, from the values that
  // were set and from one-element constants.
  const Column* Of(const Value* value);

  // The nodes evaluated so far.
  const std::vector<const Node*>& nodes() const { return nodes_; }

 private:
  size_t rows_;
  std::map<const Value*, Column> columns_;
  std::vector<const Node*> nodes_;
};

}  // namespace flatlite
