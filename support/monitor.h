#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace flatlite {

// Hears what long work has to say before it ends. This base class ignores it all.
// Called only from the thread that started the work.
class Monitor {
 public:
  virtual ~Monitor() = default;
  virtual void Warn(const std::string& /*message*/) {}
  virtual void Progress(std::string_view /*stage*/, int64_t /*done*/, int64_t /*total*/) {}
};

}  // namespace flatlite
