// One fold may be modest while thousands, or a few that feed one another, are not.
#pragma once

#include <cstdint>
#include <unordered_set>
#include <vector>

#include "graph/model.h"

namespace flatlite {

// The account of one model's folds, in elements. A fold adds its results, less the operands that no
// fold has taken before, since those usually die with it. Repeating a fold adds nothing.
class FoldBudget {
 public:
  struct Bill {
    uint64_t recipe = 0;
    std::vector<uint64_t> first_taken;
    int64_t stored = 0;  // Of those, what came from the model and not from a fold.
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
  // Deferred tensors go by their source's address, which no other may get.
  std::vector<Tensor> sources_;
  int64_t stored_ = 0;
  int64_t growth_ = 0;
  int64_t computed_ = 0;
  double multiplications_ = 0;
};

}  // namespace flatlite
