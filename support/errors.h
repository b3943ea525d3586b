// Inside, failures are statuses. At the API's edge they become exceptions.
#pragma once

#include <new>
#include <stdexcept>
#include <utility>

#include "absl/status/statusor.h"
#include "flatlite/error.h"
#include "support/input_watch.h"

namespace flatlite {

Error ToError(const absl::Status& status);
Error OutOfMemory();

inline void OrThrow(const absl::Status& status) {
  if (!status.ok()) throw ToError(status);
}

template <class T>
T OrThrow(absl::StatusOr<T> result) {
  OrThrow(result.status());
  return *std::move(result);
}

// Runs the body of an API function, so that a failed allocation is an Error too.
template <class Work>
auto WithinMemory(const Work& work) {
  try {
    return work();
  } catch (const std::bad_alloc&) {
    throw OutOfMemory();
  } catch (const std::length_error&) {
    throw OutOfMemory();
  }
}

// The same for a whole job, which also fails if a file that it read has changed meanwhile. That is
// then the cause of any other failure, too.
template <class Work>
auto Guarded(const Work& work) {
  const InputWatch watch;
  auto result = [&] {
    try {
      return WithinMemory(work);
    } catch (const Error&) {
      OrThrow(watch.Check());
      throw;
    }
  }();
  OrThrow(watch.Check());
  return result;
}

}  // namespace flatlite
