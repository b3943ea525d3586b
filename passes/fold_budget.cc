#include "passes/fold_budget.h"

#include <algorithm>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "support/text.h"

namespace flatlite {
namespace {

// Each limit is a fixed number of elements, plus a multiple of the stored elements that folds have
// read.
constexpr int64_t kTotalGrowth = int64_t{1} << 18;
constexpr int64_t kGrowthForEachStored = 4;
constexpr int64_t kTotalComputed = int64_t{1} << 26;
constexpr int64_t kComputedForEachStored = 32;
// Beyond this, folding would look like a hang.
constexpr double kTotalMultiplications = 16e9;
// Shapes, axes and the like, which the importer cannot do without.
constexpr int64_t kAlwaysFolded = 64;

// Equal for equal tensors, and seldom for others. Freed memory must not decide it, or the same
// model could give different files.
uint64_t Fingerprint(const Tensor& tensor) {
  const Lineage lineage = tensor.lineage();
  if (lineage.recipe != 0 || tensor.deferred_depth() > 0) {
    return std::hash<std::string>()(
        Cat(reinterpret_cast<uintptr_t>(lineage.source), ':', lineage.recipe));
  }
  constexpr size_t kReadAtEachEnd = 2048;
  const std::string_view bytes(tensor.data<char>(), tensor.byte_size());
  return std::hash<std::string>()(
      Cat(bytes.size(), ':', bytes.substr(0, kReadAtEachEnd),
          bytes.substr(bytes.size() - std::min(bytes.size(), kReadAtEachEnd))));
}

}  // namespace

FoldBudget& FoldBudget::Of(const Node& node) {
  std::shared_ptr<FoldBudget>& budget = node.function().model().fold_budget();
  if (budget == nullptr) budget = std::make_shared<FoldBudget>();
  return *budget;
}

FoldBudget::Bill FoldBudget::BillFor(const Op& op, const std::vector<Tensor>& inputs,
                                     int64_t result_elements, double multiplications,
                                     bool is_deferred) const {
  Bill bill{
      .growth = result_elements, .computed = result_elements, .multiplications = multiplications};
  std::string recipe = Cat(op.name(), AttributesToString(op));
  std::unordered_set<uint64_t> seen;
  for (const Tensor& input : inputs) {
    const uint64_t print = Fingerprint(input);
    recipe += Cat(input.dims(), print);
    if (taken_.contains(print) || !seen.insert(print).second) continue;
    bill.first_taken.push_back(print);
    bill.growth -= input.size();
    if (!made_.contains(print)) bill.stored += input.size();
  }
  bill.recipe = std::hash<std::string>()(recipe);
  if (recipes_.contains(bill.recipe)) {
    bill.growth = 0;
    if (is_deferred) bill.computed = 0;
  }
  return bill;
}

bool FoldBudget::Allows(const Bill& bill) const {
  if (multiplications_ + bill.multiplications > kTotalMultiplications) return false;
  if (bill.computed <= kAlwaysFolded && bill.growth <= kAlwaysFolded) return true;
  const int64_t stored = stored_ + bill.stored;
  return (bill.growth <= 0 ||
          growth_ + bill.growth <= kTotalGrowth + kGrowthForEachStored * stored) &&
         computed_ + bill.computed <= kTotalComputed + kComputedForEachStored * stored;
}

void FoldBudget::Pay(const Bill& bill, const std::vector<Tensor>& inputs,
                     const std::vector<Tensor>& results) {
  const bool is_new = recipes_.insert(bill.recipe).second;
  for (const Tensor& input : inputs) {
    const bool goes_by_address = input.deferred_depth() > 0 || results[0].deferred_depth() > 0;
    if (is_new && goes_by_address && input.lineage().recipe == 0) sources_.push_back(input);
  }
  taken_.insert(bill.first_taken.begin(), bill.first_taken.end());
  for (const Tensor& result : results) made_.insert(Fingerprint(result));
  stored_ += bill.stored;
  growth_ += bill.growth;
  computed_ += bill.computed;
  multiplications_ += bill.multiplications;
}

}  // namespace flatlite
