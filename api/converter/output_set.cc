#include "api/converter/output_set.h"

#include <utility>

#include "support/input_watch.h"
#include "support/paths.h"
#include "support/status.h"

namespace flatlite {

absl::StatusOr<OutputFile*> OutputSet::Add(const std::string& path) {
  if (path.empty()) return WrongUsage("the output's path is empty");
  FL_ASSIGN_OR_RETURN(std::unique_ptr<OutputFile> file, OutputFile::Create(path));
  for (const auto& earlier : files_) {
    if (AreSamePlace(earlier->path(), file->path())) {
      return WrongUsage(Quoted(path), " is named for two outputs. Give each its own path");
    }
  }
  paths_.push_back(path);
  return files_.emplace_back(std::move(file)).get();
}

absl::Status OutputSet::RefuseToReplace(const std::vector<std::string>& inputs) const {
  for (const std::string& output : paths_) {
    if (!Exists(output)) continue;
    for (const std::string& input : inputs) {
      if (AreSameFile(output, input)) {
        return WrongUsage("the output ", Quoted(output),
                          " is one of the inputs. Choose another path for it");
      }
    }
  }
  return absl::OkStatus();
}

absl::Status OutputSet::Commit(const std::function<void()>& last_step) {
  for (const auto& file : files_) FL_RETURN_IF_ERROR(file->Seal());
  FL_RETURN_IF_ERROR(CheckInputsUnchanged());
  if (last_step) last_step();
  if (InputWatch* watch = InputWatch::Current()) watch->Clear();
  // The first file is committed last, so a build system that finds it new can trust the others.
  for (size_t i = files_.size(); i-- > 0;) FL_RETURN_IF_ERROR(files_[i]->Commit());
  return absl::OkStatus();
}

}  // namespace flatlite
