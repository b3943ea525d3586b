// Runs a .tflite file. Link flatlite::runtime.
//
//   auto runner = flatlite::Runner::FromFile("model.tflite");
//   auto outputs = runner.Run({{"image", flatlite::Array::Of({1, 28, 28, 1}, pixels)}});
//   std::span<const float> scores = outputs.at("scores").values<float>();
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "flatlite/array.h"
#include "flatlite/error.h"

namespace flatlite {
inline namespace v1 {

// As "0.1.0".
std::string_view Version();

struct RunnerOptions {
  enum class Kernels : uint8_t { kFast, kReference };

  Kernels kernels = Kernels::kFast;
  int threads = 1;                            // Zero is all that are available.
  int64_t max_loop_iterations = 0;            // Of all loops in one run. Zero is no bound.
  const std::atomic<bool>* cancel = nullptr;  // Once true, a run fails at its next operator.
};

// One thread at a time may use a runner.
class Runner {
 public:
  // Both check the whole file before trusting it.
  static Runner FromFile(const std::string& path, const RunnerOptions& options = {});
  // The bytes are not copied, and must outlive the runner.
  static Runner FromMemory(std::span<const std::byte> bytes, const RunnerOptions& options = {});

  Runner(Runner&& other) noexcept;
  Runner& operator=(Runner&& other) noexcept;
  ~Runner();

  // The default first.
  std::vector<SignatureSpec> signatures() const;

  // Inputs have exactly their declared types. Variables keep their values from run to run.
  NamedArrays Run(const NamedArrays& inputs, std::string_view signature = {});

  // The outputs for inputs of these shapes, in the signature's order, without a run. Sizes that
  // depend on data stay unknown.
  std::vector<TensorSpec> OutputsFor(const std::vector<std::vector<int64_t>>& input_shapes,
                                     std::string_view signature = {});

  // Returns variables to their initial values.
  void ResetState();

 private:
  struct Loaded;
  explicit Runner(std::unique_ptr<Loaded> loaded);

  std::unique_ptr<Loaded> loaded_;
};

}  // namespace v1
}  // namespace flatlite
