// Tables of calls in the text form, with what they must give.
#pragma once

#include <initializer_list>
#include <string_view>

#include "absl/status/status.h"

namespace flatlite::testing {

struct KernelCase {
  std::string_view call;
  std::string_view expected;  // A literal for each result, or words of the error.
};

// Runs each call with the reference kernels.
void ExpectKernelResults(std::initializer_list<KernelCase> cases);
void ExpectKernelErrors(absl::StatusCode code, std::initializer_list<KernelCase> cases);

}  // namespace flatlite::testing
