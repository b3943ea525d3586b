// Every function of the API reports a failure by throwing flatlite::Error.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

namespace flatlite {
inline namespace v1 {

// The values are the command line's exit codes.
enum class ErrorKind : uint8_t {
  kBadInput = 1,      // A file cannot be read or written, or is damaged.
  kWrongUsage = 2,    // An option or argument is wrong.
  kUnsupported = 3,   // The model is valid, but cannot be converted exactly or is past a limit.
  kBudgetMissed = 4,  // The result is larger or less accurate than was asked.
  kInternal = 70,     // A fault in flatlite itself.
};

// A TensorFlow operation that no .tflite builtins express.
struct RefusedOperation {
  std::string operation;
  int64_t node_count = 0;
  std::string first_layer;
  std::string advice;  // May be empty.
};

struct MissedBudget {
  std::string budget;  // "max_size", "max_arena", "min_sqnr", "max_accuracy_drop" or "expect".
  double limit = 0;
  double actual = 0;
};

class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message) : std::runtime_error(message), kind(kind) {}

  ErrorKind kind;
  std::vector<RefusedOperation> operations;
  std::vector<std::string> convertible_signatures;  // Those without a refused operation.
  std::vector<MissedBudget> budgets;
};

}  // namespace v1
}  // namespace flatlite
