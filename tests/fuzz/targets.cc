#include "tests/fuzz/targets.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>

#include "support/mapped_file.h"
#include "support/output_file.h"
#include "tests/testing/graphs.h"

namespace flatlite::fuzz {

std::span<const Target> AllTargets() {
  static constexpr std::array kTargets{
      Target{"checkpoint", RunCheckpoint, CheckpointSeeds},
      Target{"graph", RunGraph, GraphSeeds, true},
      Target{"stablehlo", RunStablehlo, StablehloSeeds},
      Target{"tflite", RunTflite, TfliteSeeds},
      Target{"npy", RunNpy, NpySeeds},
      Target{"npz", RunNpz, NpzSeeds},
      Target{"csv", RunCsv, CsvSeeds},
  };
  return kTargets;
}

std::string WriteScratch(std::string_view name, std::string_view content) {
  static const std::filesystem::path folder = testing::ScratchFolder();
  const std::filesystem::path path = folder / name;
  std::filesystem::create_directories(path.parent_path());
  testing::Must(WriteFileAtomically(path, content));
  return path;
}

std::string ContentOf(const std::string& path) {
  const auto file = MappedFile::Open(path);
  return file.ok() ? std::string((*file)->text()) : "";
}

std::vector<std::string> SeedModels() {
  constexpr uintmax_t kMaxGraphBytes = 100'000;
  std::vector<std::string> roots{testing::TestData("")};
  if (const char* more = std::getenv("FLATLITE_FUZZ_MODELS")) roots.emplace_back(more);
  std::vector<std::string> folders;
  for (const std::string& root : roots) {
    for (const auto& entry : std::filesystem::recursive_directory_iterator(root)) {
      if (entry.path().filename() == "saved_model.pb" && entry.file_size() < kMaxGraphBytes) {
        folders.push_back(entry.path().parent_path());
      }
    }
  }
  std::sort(folders.begin(), folders.end());
  return folders;
}

}  // namespace flatlite::fuzz
