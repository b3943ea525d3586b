#pragma once

#include <string>
#include <vector>

#include "cli/convert_request.h"

namespace flatlite::cli {

// tflite_convert has no subcommand, and spells some values in ways that the parser does not take.
// Other arguments come back as they are.
std::vector<std::string> RespellTfliteConvertCall(const std::vector<std::string>& arguments);

// The flags of TensorFlow's tflite_convert. Each is honoured, refused or warned of.
class TfliteConvertFlags {
 public:
  explicit TfliteConvertFlags(ConvertRequest& request) : request_(request) {}

  OptionGroup Options();

  // Carries out those that depend on each other, once all are known.
  void Apply(Console& console);

 private:
  Option WithoutEffect(const std::string& name, const std::string& value, const std::string& why);
  void ApplyShapes();
  void ApplyQuantization();

  ConvertRequest& request_;
  std::string model_;
  std::string frozen_graph_;
  std::string output_;
  std::string input_arrays_;
  std::string input_shapes_;
  std::string inference_type_;
  bool quantize_ = false;
  bool float16_ = false;
  std::vector<std::string> warnings_;
};

}  // namespace flatlite::cli
