// Finds the layers whose rounding does most harm, in a number of trials that does not grow with the
// model's depth.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "graph/model.h"

namespace flatlite::quantization {

// The layers that can be left unquantized, in running order. The steps of an unrolled loop share a
// name, and so count once.
class Suspects {
 public:
  Suspects(const Model& model, absl::FunctionRef<bool(const Node&)> is_rounded);

  int count() const { return static_cast<int>(names_.size()); }
  const std::string& name(int index) const { return names_[index]; }
  // -1 for any other node. By name, since candidates add nodes of their own.
  int IndexOf(const Node& node) const;

 private:
  std::map<std::string, int> indices_;
  std::vector<std::string> names_;
};

// A run of consecutive suspects.
struct Block {
  int begin = 0;
  int end = 0;
  double noise = 0;  // When they alone are rounded.

  int size() const { return end - begin; }
  bool Contains(int index) const { return index >= begin && index < end; }
};

// Keeps halving the noisiest block, until the blocks that can still be halved together have no more
// noise than `tolerable` and a tenth of the total, or the trials run out. Returns all blocks, by
// falling noise for their size.
absl::StatusOr<std::vector<Block>> RankBlocks(
    int count, double tolerable, int trials,
    absl::FunctionRef<absl::StatusOr<double>(Block)> noise_of);

}  // namespace flatlite::quantization
