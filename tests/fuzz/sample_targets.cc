// The targets for files of samples.
#include <array>

#include "samples/npy.h"
#include "samples/npz_writer.h"
#include "samples/open_samples.h"
#include "tests/fuzz/targets.h"
#include "tests/testing/graphs.h"

namespace flatlite::fuzz {
namespace {

std::vector<std::vector<SampleInput>> SignaturesToTry() {
  return {
      {{"x", {DType::kF32, {Dim(), 2, 3}}}},
      {{"x", {DType::kF32, Shape::Unranked()}}},
      {{"x", {DType::kI8, {1, 3}, PerTensor(0.5F, 1)}}},
      {{"x", {DType::kString, {Dim()}}}},
      {{"x", {DType::kI32, {1, Dim()}}}, {"flag", {DType::kBool, {}}}},
  };
}

// Whether any signature takes all of the file's samples.
bool ReadAsSamples(std::string_view name, std::string_view content) {
  constexpr int kMaxSamples = 20;
  const std::string path = WriteScratch(name, content);
  bool accepted = false;
  for (const std::vector<SampleInput>& inputs : SignaturesToTry()) {
    const auto stream = OpenSamples(path, inputs, {.max_samples = kMaxSamples, .spread = true});
    if (!stream.ok()) continue;
    Sample sample;
    absl::StatusOr<bool> more;
    while ((more = (*stream)->Next(sample)).value_or(false)) {
      for (size_t i = 0; i < inputs.size(); ++i) {
        const Tensor tensor = sample.at(i).Clone();
        if (tensor.dtype() != inputs[i].type.dtype ||
            !MayEqual(tensor.type().shape, inputs[i].type.shape)) {
          testing::Must(InternalError("a sample of ", tensor.type(), " for ", inputs[i].type));
        }
      }
    }
    accepted |= more.ok() && (*stream)->Rewind().ok();
  }
  return accepted;
}

std::string Replaced(std::string text, std::string_view from, std::string_view to) {
  return text.replace(text.find(from), from.size(), to);
}

}  // namespace

bool RunNpy(std::string_view input) { return ReadAsSamples("samples.npy", input); }
bool RunNpz(std::string_view input) { return ReadAsSamples("samples.npz", input); }
bool RunCsv(std::string_view input) { return ReadAsSamples("samples.csv", input); }

std::vector<std::string> NpySeeds() {
  std::vector<std::string> seeds;
  for (const DType dtype :
       {DType::kF32, DType::kF16, DType::kF64, DType::kU8, DType::kI64, DType::kBool}) {
    const Tensor array = testing::RandomTensor(dtype, {2, 2, 3}, 1);
    seeds.push_back(EncodeNpyHeader(dtype, array.dims(), 0) +
                    std::string(array.data<char>(), array.byte_size()));
  }
  seeds.push_back(Replaced(seeds[0], "False", "True "));
  seeds.push_back(Replaced(seeds[0], "<f4", ">f4"));
  seeds.push_back(EncodeNpyHeader(DType::kString, {2}, 4) + "abcdefgh");
  seeds.push_back(Replaced(seeds.back(), "|S4", "<U1"));
  return seeds;
}

std::vector<std::string> NpzSeeds() {
  const std::array<NamedArray, 3> arrays{{
      {"x", {2, 3}, {testing::RandomTensor(DType::kI32, {2, 3}, 1)}},
      {"flag", {2}, {testing::RandomTensor(DType::kBool, {2}, 2)}},
      {"labels", {2}, {Tensor::Of<int32_t>({2}, {1, 0})}},
  }};
  StringSink sink;
  testing::Must(WriteNpz(arrays, sink));
  return {sink.content(), ContentOf(testing::TestData("fuzz/npz/compressed"))};
}

std::vector<std::string> CsvSeeds() {
  return {"1,2,3\n4,5,6\n", "\xEF\xBB\xBFTitle\r\na;b;c\r\n1,5;2;3e2\r\n;;\r\n4;5;6\r\n",
          "x,flag\n1,true\n2,0\n", ",0,1,2,label\n0,1,2,3,4\n",
          "sep=\t\nx\n\"a \"\"b\"\"\"\n\"c\nd\"\n"};
}

}  // namespace flatlite::fuzz
