// What a traced Python function takes and gives.
#pragma once

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "converter/tensorflow/source_graph.h"

namespace flatlite {

namespace proto {
class SavedConcreteFunction;
class SavedObject_FunctionSpec;
}  // namespace proto

struct Trace {
  std::string function;  // In the library.
  // In the order of the function's parameters and results, and named as in a signature.
  std::vector<SourcePort> inputs;
  std::vector<SourcePort> outputs;
  std::vector<int> captured_objects;  // Its last parameters.
  std::string arguments;              // For users: "x=float[?,6], training=False".
  bool is_for_training = false;
  absl::Status problem;
};

Trace DescribeTrace(const std::string& function, const proto::SavedConcreteFunction& stored,
                    const proto::SavedObject_FunctionSpec& declaration);

}  // namespace flatlite
