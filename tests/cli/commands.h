// What the tests of the subcommands share.
#pragma once

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <string>
#include <utility>
#include <vector>

#include "samples/npz_writer.h"
#include "tests/cli/program.h"

namespace flatlite::testing {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using Json = nlohmann::json;

class Commands : public ProgramTest {
 protected:
  static Arguments ConvertCnn(Arguments flags = {}) {
    flags.insert(flags.begin(), {"convert", TestModel("keras3_export"), "-o", "m.tflite"});
    return flags;
  }

  static Arguments QuantizeCnn(Arguments flags = {}) {
    flags.insert(flags.begin(),
                 {"--quantize", "int8", "--calibration", Recording("keras3_export")});
    return ConvertCnn(flags);
  }

  Json Document(Arguments arguments) const {
    arguments.emplace_back("--json");
    return Json::parse(Flatlite(arguments).out);
  }

  Json ResultOf(const Arguments& arguments) const {
    const Json document = Document(arguments);
    EXPECT_EQ(document["ok"], true) << document["error"].dump();
    return document["result"];
  }

  void WriteArrays(const std::string& name,
                   const std::vector<std::pair<std::string, Tensor>>& tensors) const {
    std::vector<NamedArray> arrays;
    for (const auto& [key, tensor] : tensors) arrays.push_back({key, tensor.dims(), {tensor}});
    StringSink sink;
    Must(WriteNpz(arrays, sink));
    Write(name, sink.content());
  }
};

}  // namespace flatlite::testing
