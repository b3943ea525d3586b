#pragma once

#include <numeric>
#include <vector>

namespace flatlite::quantization {

// Groups of value ids.
class DisjointSets {
 public:
  explicit DisjointSets(int size) : parents_(size) {
    std::iota(parents_.begin(), parents_.end(), 0);
  }

  int Find(int member) {
    while (parents_[member] != member) member = parents_[member] = parents_[parents_[member]];
    return member;
  }

  // The group keeps the representative of `kept`.
  void Join(int kept, int joining) {
    const int root = Find(kept);
    parents_[Find(joining)] = root;
  }

 private:
  std::vector<int> parents_;
};

}  // namespace flatlite::quantization
