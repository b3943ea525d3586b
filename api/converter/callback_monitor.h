#pragma once

#include <string>
#include <vector>

#include "flatlite/samples.h"
#include "support/monitor.h"

namespace flatlite {

// Hands warnings and progress to a caller's callbacks, and keeps the warnings.
class CallbackMonitor final : public Monitor {
 public:
  explicit CallbackMonitor(const Callbacks& callbacks) : callbacks_(callbacks) {}

  void Warn(const std::string& message) override {
    warnings_.push_back(message);
    if (callbacks_.on_warning) callbacks_.on_warning(message);
  }

  void Progress(std::string_view stage, int64_t done, int64_t total) override {
    if (callbacks_.on_progress) callbacks_.on_progress(std::string(stage), done, total);
  }

  const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  const Callbacks& callbacks_;
  std::vector<std::string> warnings_;
};

}  // namespace flatlite
