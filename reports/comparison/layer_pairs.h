// Finds the layers that two models share, and compares their results as the models run.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "graph/model.h"
#include "reports/comparison/tally.h"
#include "runtime/interpreter.h"

namespace flatlite {

struct LayerPair {
  std::string name;
  const Node* expected = nullptr;
  const Node* actual = nullptr;
  bool rescaled = false;
};

// By their origins or tensor names, in the expected model's running order.
std::vector<LayerPair> PairLayers(const std::vector<const Function*>& expected,
                                  const std::vector<const Function*>& actual);

// What one sample showed. Of a layer inside a loop, only the first result counts.
class LayerComparer {
 public:
  // Of a larger result, only `max_elements` are compared. Zero is all of them.
  LayerComparer(const std::vector<LayerPair>& pairs, int64_t max_elements);
  LayerComparer(const LayerComparer&) = delete;
  LayerComparer& operator=(const LayerComparer&) = delete;

  void Begin();
  const std::vector<Tally>& tallies() const { return tallies_; }

  // For the expected model's run, which comes first, and for the other's.
  RunObserver* keeper() { return &keeper_; }
  RunObserver* checker() { return &checker_; }

 private:
  class PairObserver final : public RunObserver {
   public:
    using Callback = std::function<void(size_t pair, const Tensor& tensor)>;

    PairObserver(const std::vector<LayerPair>& pairs, const Node* LayerPair::*side,
                 Callback callback);
    void OnValue(const Function& function, const Value& value, const Tensor& tensor) override;

   private:
    std::multimap<std::pair<std::string_view, int>, size_t> pairs_;
    Callback callback_;
  };

  void Keep(size_t pair, const Tensor& tensor);
  void Check(size_t pair, const Tensor& whole);

  const std::vector<LayerPair>* pairs_;
  int64_t max_elements_;
  std::vector<std::optional<Tensor>> kept_;
  std::vector<Tally> tallies_;
  PairObserver keeper_;
  PairObserver checker_;
};

}  // namespace flatlite
