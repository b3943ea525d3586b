// What the fuzzer drives, and what the tests replay. A target passes by returning: any refusal will
// do, and the sanitizers judge the rest.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace flatlite::fuzz {

struct Target {
  std::string_view name;
  // Returns whether the input was accepted all the way through.
  bool (*run)(std::string_view input);
  // Valid inputs, made from testdata/.
  std::vector<std::string> (*seeds)();
  bool is_message = false;  // Whether inputs are protocol buffers, to be mutated field by field.
};

std::span<const Target> AllTargets();

bool RunCheckpoint(std::string_view input);
bool RunGraph(std::string_view input);
bool RunStablehlo(std::string_view input);
bool RunTflite(std::string_view input);
bool RunNpy(std::string_view input);
bool RunNpz(std::string_view input);
bool RunCsv(std::string_view input);

std::vector<std::string> CheckpointSeeds();
std::vector<std::string> GraphSeeds();
std::vector<std::string> StablehloSeeds();
std::vector<std::string> TfliteSeeds();
std::vector<std::string> NpySeeds();
std::vector<std::string> NpzSeeds();
std::vector<std::string> CsvSeeds();

// Writes a file of this process's own, and returns its path.
std::string WriteScratch(std::string_view name, std::string_view content);
// Empty if there is no such file.
std::string ContentOf(const std::string& path);
// The folders of the SavedModels under testdata/, or under $FLATLITE_FUZZ_MODELS, that are small.
std::vector<std::string> SeedModels();

}  // namespace flatlite::fuzz
