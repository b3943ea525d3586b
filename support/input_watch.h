// Inputs are mapped and read late, so a job that another program writes under would mix two
// versions of a file, or die of SIGBUS where one was cut short.
#pragma once

#include <sys/stat.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>

#include "absl/status/status.h"

namespace flatlite {

// While it lives, it notes the files that its thread maps, itself or through a ThreadPool. A page
// that has gone reads as zeros, and Check then fails. Any other SIGBUS goes to the earlier handler.
class InputWatch {
 public:
  InputWatch();
  InputWatch(const InputWatch&) = delete;
  InputWatch& operator=(const InputWatch&) = delete;
  ~InputWatch();

  // This thread's, or null.
  static InputWatch*& Current();

  // Fails, naming it, if a file has changed since it was first mapped.
  absl::Status Check() const;
  void Forget(const std::string& path);
  // For a job whose results are complete.
  void Clear();

  // For MappedFile.
  static void NoteMapping(const std::string& path, const struct stat& facts, void* data);
  static void ForgetMapping(void* data);

 private:
  using Version = std::array<int64_t, 7>;

  static Version VersionOf(const struct stat& facts);
  static void OnBusError(int signal, siginfo_t* fault, void* context);

  InputWatch* outer_;
  mutable std::mutex mutex_;
  std::map<std::string, Version> versions_;
  std::atomic<bool> lost_pages_ = false;
};

// The check of this thread's watch, if it has one.
absl::Status CheckInputsUnchanged();

}  // namespace flatlite
