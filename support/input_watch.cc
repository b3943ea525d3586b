#include "support/input_watch.h"

#include <utility>

#include "support/status.h"

namespace flatlite {

InputWatch::InputWatch() : outer_(std::exchange(Current(), this)) { StartCatchingLostPages(); }

InputWatch::~InputWatch() {
  Current() = outer_;
  StopCatchingLostPages();
}

InputWatch*& InputWatch::Current() {
  thread_local InputWatch* current = nullptr;
  return current;
}

void InputWatch::NoteVersion(const std::string& path, const FileVersion& version) {
  const std::lock_guard lock(mutex_);
  const auto noted = versions_.try_emplace(path, version).first;
  // It counts even if a link is pointed back before the check.
  if (noted->second != version) noted->second = {};
}

absl::Status InputWatch::Check() const {
  const std::lock_guard lock(mutex_);
  for (const auto& [path, version] : versions_) {
    FL_REQUIRE(VersionOfFile(path) == version, Quoted(path),
               " changed while it was being read. Try again once nothing writes to it");
  }
  FL_REQUIRE(!lost_pages_, "an input could not be read to its end: its disk or server failed");
  return absl::OkStatus();
}

void InputWatch::Forget(const std::string& path) {
  const std::lock_guard lock(mutex_);
  versions_.erase(path);
}

void InputWatch::Clear() {
  const std::lock_guard lock(mutex_);
  versions_.clear();
}

absl::Status CheckInputsUnchanged() {
  return InputWatch::Current() != nullptr ? InputWatch::Current()->Check() : absl::OkStatus();
}

}  // namespace flatlite
