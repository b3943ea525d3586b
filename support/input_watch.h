// Inputs are mapped and read late, so a job that another program writes under would mix two
// versions of a file, or die of SIGBUS where one was cut short.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <string>

#include "absl/status/status.h"
#include "support/file_changes.h"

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
  void NoteVersion(const std::string& path, const FileVersion& version);
  void NoteLostPages() { lost_pages_ = true; }

 private:
  InputWatch* outer_;
  mutable std::mutex mutex_;
  std::map<std::string, FileVersion> versions_;
  std::atomic<bool> lost_pages_ = false;
};

// The check of this thread's watch, if it has one.
absl::Status CheckInputsUnchanged();

}  // namespace flatlite
