// Keeps track of the nodes that cannot be converted. Importing goes on past them, with blocked
// results, so that all are reported at once, except those whose results are unused.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "converter/tensorflow/source_graph.h"
#include "flatlite/error.h"

namespace flatlite::importer {

class Obstacles {
 public:
  // `node` is null where only the obstacles `behind` it are at fault. Returns the new one's index.
  int Add(const SourceNode* node, std::string advice, std::vector<int> behind);
  // The model needs what this obstacle blocks.
  void MarkNeeded(int obstacle);
  // How often MarkNeeded has been called.
  int64_t marks() const { return marks_; }

  std::vector<RefusedOperation> Needed() const;

 private:
  struct Obstacle {
    const SourceNode* node = nullptr;
    std::string advice;
    std::vector<int> behind;
    bool needed = false;
  };

  std::vector<Obstacle> obstacles_;
  int64_t marks_ = 0;
};

// What to advise for an operation that is not in the table. Empty if only the general advice
// applies.
std::string_view AdviceFor(std::string_view operation);

}  // namespace flatlite::importer
