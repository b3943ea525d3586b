// Limits the total growth from constant folding: each fold may be small while thousands of them, or
// a chain of a few, are not.
#pragma once

#include <cstdint>
#include <unordered_set>
#include <vector>

#include "graph/model.h"

namespace flatlite {

// Counts, in elements, what folding has added to one model. A fold costs its results minus the
// operands that no earlier fold used, since those usually become dead. Repeating a fold is free.
class FoldBudget {
 public:
  struct Bill {
    uint64_t recipe = 0;
    std::vector<uint64_t> first_taken;
    int64_t stored = 0;  // The part of that which came from the model, not from a fold.
    int64_t growth = 0;
    int64_t computed = 0;
    double multiplications = 0;
  };

  static FoldBudget& Of(const Node& node);

  // Reads no deferred tensor, and little of a large one.
  Bill BillFor(const Op& op, const std::vector<Tensor>& inputs, int64_t result_elements,
               double multiplications, bool is_deferred) const;
  bool Allows(const Bill& bill) const;
  void Pay(const Bill& bill, const std::vector<Tensor>& inputs, const std::vector<Tensor>& results);

 private:
  std::unordered_set<uint64_t> recipes_;
  std::unordered_set<uint64_t> taken_;
  std::unordered_set<uint64_t> made_;
  // Deferred tensors are identified by their source's address. Keeping the sources alive stops an
  // address from being reused.
  std::vector<Tensor> sources_;
  int64_t stored_ = 0;
  int64_t growth_ = 0;
  int64_t computed_ = 0;
  double multiplications_ = 0;
};

}  // namespace flatlite
