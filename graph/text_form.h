// The typed graph as text, for tests and for --dump-ir:
//
//   function double:                      # Without such a line, the function is "main".
//     x = input f32[n,8]                  # Names are symbols, "?" a new one, "[*]" any rank.
//     w = constant f32[4,8] random        # Seeded, in [-1, 1); or "random(lo, hi)"; or "[1, 2]",
//     y = fully_connected(x, w) activation=relu      # where one element fills the tensor.
//     a, b = split(1, y) count=2          # Literals: 1 is int32, 1.0 float32, true bool,
//     q = quantize(a) -> {0.5:-128}       #   [1,0] and [[0,0],[1,1]] arrays, i64[2]=[1,2] typed.
//     return q, add(b, 1.0)               # Calls nest.
//   signature serve = double(x) -> (q, sum)
//
// Without signature lines, "main" is the signature "serving_default", with the outputs "output_0"
// and so on. After "->" stand the results' quantization parameters or whole types.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "graph/model.h"

namespace flatlite {

struct PrintOptions {
  bool origins = false;       // Each node's layer and composite, as a comment.
  int64_t max_elements = 16;  // A larger constant shows only its type, and parses as random.
};

// Values and symbols are numbered afresh, so that equal graphs print the same.
std::string Print(const Model& model, const PrintOptions& options = {});

// Each node's layer is the name of its first result.
absl::StatusOr<Model> Parse(std::string_view text);

}  // namespace flatlite
