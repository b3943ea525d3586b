// Runs the flatlite program as a user would.
#pragma once

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "graph/tensor.h"
#include "tests/testing/graphs.h"

namespace flatlite::testing {

using Arguments = std::vector<std::string>;

struct Finished {
  int exit_code = 0;
  std::string out;
  std::string err;
};

// The program runs in a scratch folder, where relative paths start.
class ProgramTest : public ::testing::Test {
 protected:
  Finished Flatlite(const Arguments& arguments) const;
  // Runs a line of sh, in which $0 is the program and "$@" the arguments.
  Finished Shell(const std::string& line, const Arguments& arguments = {}) const;
  // Throws, and so fails the test, unless it exits with 0. Returns its standard output.
  std::string Succeed(const Arguments& arguments) const;
  void ExpectFailure(const Arguments& arguments, int exit_code, const std::string& words) const;

  std::string Path(const std::string& name) const { return folder_ + '/' + name; }
  bool Exists(const std::string& name) const;
  std::string Content(const std::string& name) const;
  void Write(const std::string& name, const std::string& content) const;
  void Copy(const std::string& from, const std::string& name) const;
  std::vector<std::string> Listing() const;

 private:
  std::string folder_ = ScratchFolder();
};

// The SavedModel, and the recorded calls of one of its signatures, in testdata/NAME.
std::string TestModel(const std::string& name);
std::string Recording(const std::string& name, const std::string& signature = "serving_default");

// One array of an .npz, as stored.
Tensor ReadArray(const std::string& npz, const std::string& name);

std::string FileContent(const std::string& path);

}  // namespace flatlite::testing
