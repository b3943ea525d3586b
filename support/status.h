// The kinds of failure. Each has its own exit code on the command line.
#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "support/text.h"

namespace flatlite {

absl::Status MakeError(absl::StatusCode code, const std::string& message);

// An input that cannot be read, or that contradicts itself. Exit code 1.
template <class... Pieces>
[[gnu::cold]] absl::Status Damaged(const Pieces&... pieces) {
  return MakeError(absl::StatusCode::kDataLoss, Cat(pieces...));
}

// A wrong option or argument. Exit code 2.
template <class... Pieces>
[[gnu::cold]] absl::Status WrongUsage(const Pieces&... pieces) {
  return MakeError(absl::StatusCode::kInvalidArgument, Cat(pieces...));
}

// A valid model that cannot be converted or run exactly, or that is past a limit. Exit code 3.
template <class... Pieces>
[[gnu::cold]] absl::Status Unsupported(const Pieces&... pieces) {
  return MakeError(absl::StatusCode::kUnimplemented, Cat(pieces...));
}

// A result that misses what the user asked of it. Exit code 4.
template <class... Pieces>
[[gnu::cold]] absl::Status BudgetMissed(const Pieces&... pieces) {
  return MakeError(absl::StatusCode::kOutOfRange, Cat(pieces...));
}

// A broken invariant of our own.
template <class... Pieces>
[[gnu::cold]] absl::Status InternalError(const Pieces&... pieces) {
  return MakeError(absl::StatusCode::kInternal, Cat(pieces...));
}

std::string MessageOf(const absl::Status& status);

// The same failure, with its message as "context: message". Passes success through.
absl::Status InContext(const absl::Status& status, std::string_view context);

}  // namespace flatlite

#define FL_RETURN_IF_ERROR(...)                                    \
  do {                                                             \
    if (absl::Status fl_status = (__VA_ARGS__); !fl_status.ok()) { \
      return fl_status;                                            \
    }                                                              \
  } while (false)

// Returns Damaged(message pieces...) unless the condition holds.
#define FL_REQUIRE(condition, ...)             \
  do {                                         \
    if (!(condition)) {                        \
      return ::flatlite::Damaged(__VA_ARGS__); \
    }                                          \
  } while (false)

#define FL_PASTE_EXPANDED(a, b) a##b
#define FL_PASTE(a, b) FL_PASTE_EXPANDED(a, b)

#define FL_ASSIGN_OR_RETURN(target, ...)                                                    \
  auto FL_PASTE(fl_result_, __LINE__) = (__VA_ARGS__);                                      \
  if (!FL_PASTE(fl_result_, __LINE__).ok()) return FL_PASTE(fl_result_, __LINE__).status(); \
  target = *std::move(FL_PASTE(fl_result_, __LINE__))
