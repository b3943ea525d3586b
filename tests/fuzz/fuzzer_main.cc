// libFuzzer's entry points: flatlite_fuzzer --target=NAME [flags] CORPUS. It seeds the corpus
// itself.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include "support/output_file.h"
#include "tests/fuzz/messages.h"
#include "tests/fuzz/targets.h"
#include "tests/testing/graphs.h"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

namespace {
const flatlite::fuzz::Target* chosen_target = nullptr;
}  // namespace

extern "C" int LLVMFuzzerInitialize(int* count, char*** arguments) {
  using namespace flatlite;
  for (const std::string_view argument : std::span(*arguments + 1, *count - 1)) {
    for (const fuzz::Target& target : fuzz::AllTargets()) {
      if (argument == Cat("--target=", target.name)) chosen_target = &target;
    }
    if (chosen_target == nullptr || !std::filesystem::is_directory(argument)) continue;
    int index = 0;
    for (const std::string& seed : chosen_target->seeds()) {
      testing::Must(WriteFileAtomically(Cat(argument, "/seed-", index++), seed));
    }
    break;
  }
  if (chosen_target != nullptr) return 0;
  std::fputs("the first argument must be --target=NAME\n", stderr);
  std::exit(2);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  chosen_target->run({reinterpret_cast<const char*>(data), size});
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size,
                                          unsigned seed) {
  if (!chosen_target->is_message || seed % 50 == 0) return LLVMFuzzerMutate(data, size, max_size);
  static flatlite::fuzz::MessageMutator mutator(LLVMFuzzerMutate);
  const std::string mutated = mutator.Mutate({reinterpret_cast<const char*>(data), size}, seed);
  if (mutated.size() > max_size) return size;
  std::copy(mutated.begin(), mutated.end(), data);
  return mutated.size();
}
