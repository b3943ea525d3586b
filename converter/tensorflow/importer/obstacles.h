// Keeps track of the nodes that cannot be converted. Importing goes on past them, with blocked
// results, so that the user hears of all at once, and of none whose results nothing needs.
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
  // How often that has happened.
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

// The way out for an operation that is not in the table. Empty if there is only the general one.
std::string_view AdviceFor(std::string_view operation);

}  // namespace flatlite::importer
