// Writes files of samples, and reads them back as plain numbers.
#pragma once

#include <filesystem>
#include <fstream>
#include <numeric>
#include <string>
#include <vector>

#include "samples/npz_writer.h"
#include "samples/open_samples.h"
#include "tests/testing/graphs.h"

namespace flatlite::testing {

using Rows = std::vector<std::vector<double>>;

inline const Dim kAnySize;
inline constexpr absl::StatusCode kDamaged = absl::StatusCode::kDataLoss;
inline constexpr absl::StatusCode kPastLimit = absl::StatusCode::kUnimplemented;

// A folder for one test's files.
class SampleFolder {
 public:
  const std::string& path() const { return path_; }

  std::string Write(const std::string& name, const std::string& content) const {
    const std::filesystem::path file = std::filesystem::path(path_) / name;
    std::filesystem::create_directories(file.parent_path());
    std::ofstream(file, std::ios::binary) << content;
    return file;
  }

 private:
  std::string path_ = ScratchFolder();
};

template <class T>
std::string BytesOf(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

// Spelled out as NumPy's documentation gives the format.
inline std::string Npy(const std::string& descr, const std::string& shape, const std::string& data,
                       bool fortran = false) {
  const std::string header =
      Cat("{'descr': '", descr, "', 'fortran_order': ", fortran ? "True" : "False", ", 'shape': (",
          shape, "), }\n");
  return Cat("\x93NUMPY\1", '\0', static_cast<char>(header.size()), '\0', header, data);
}

inline std::string CountingNpy(const std::string& shape, int elements) {
  std::vector<float> values(elements);
  std::iota(values.begin(), values.end(), 0);
  return Npy("<f4", shape, BytesOf(values));
}

inline std::string NpzOf(const std::vector<NamedArray>& arrays) {
  StringSink sink;
  Must(WriteNpz(arrays, sink));
  return sink.content();
}

inline NamedArray FloatArray(std::string name, const Ints& dims, const std::vector<float>& values) {
  return {std::move(name), dims, {Tensor::Of(dims, values)}};
}

inline SampleInput FloatInput(Shape shape, std::string name = "x") {
  return {std::move(name), {DType::kF32, std::move(shape)}};
}

inline absl::StatusOr<std::vector<Sample>> ReadRest(SampleStream& stream) {
  std::vector<Sample> samples;
  for (Sample sample;; samples.push_back(sample)) {
    FL_ASSIGN_OR_RETURN(const bool more, stream.Next(sample));
    if (!more) return samples;
  }
}

inline absl::StatusOr<std::vector<Sample>> ReadSamples(const std::string& path,
                                                       const std::vector<SampleInput>& inputs,
                                                       const SampleOptions& options = {}) {
  FL_ASSIGN_OR_RETURN(const auto stream, OpenSamples(path, inputs, options));
  return ReadRest(*stream);
}

// For each sample, the numbers of all its inputs.
inline Rows RowsOf(const absl::StatusOr<std::vector<Sample>>& samples) {
  Rows rows;
  for (const Sample& sample : Must(samples)) {
    std::vector<double>& row = rows.emplace_back();
    for (const Tensor& tensor : sample) {
      for (const double number : NumbersOf(tensor)) row.push_back(number);
    }
  }
  return rows;
}

}  // namespace flatlite::testing
