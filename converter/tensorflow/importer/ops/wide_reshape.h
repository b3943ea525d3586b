// The gradient of a tile doubles the number of axes, and at once sums over half of them.
#pragma once

#include "converter/tensorflow/importer/imported.h"

namespace flatlite::importer {

// A reshape to more axes than a tensor may have. Only a sum takes it.
struct WideReshape final : NonTensor {
  std::string_view description() const override {
    return "a tensor whose rank is above the limit of 8";
  }

  Value* elements = nullptr;
  Value* sizes = nullptr;
};

}  // namespace flatlite::importer
