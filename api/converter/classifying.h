// Ranks the classes in a run's results.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "flatlite/tools.h"
#include "graph/model.h"
#include "support/monitor.h"

namespace flatlite {

class Classifier {
 public:
  // Without labels, it takes a sole output of rows of scores only if it is `needed`.
  static absl::StatusOr<Classifier> For(const Model& model, const Signature& signature, bool needed,
                                        Monitor& monitor);

  // `files` has a name for each row, one for all, or none.
  void Add(std::span<const Tensor> outputs, const std::vector<std::string>& files,
           std::vector<Classification>& classes);

 private:
  struct Head {
    size_t position = 0;
    std::string output;
    std::vector<std::string> names;
    int64_t rows = 0;  // So far.
  };

  std::vector<Head> heads_;
};

}  // namespace flatlite
