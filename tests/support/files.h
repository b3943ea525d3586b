#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <string>

#include "support/mapped_file.h"
#include "support/output_file.h"
#include "support/paths.h"
#include "tests/testing/graphs.h"

namespace flatlite::testing {

namespace fs = std::filesystem;

inline std::string ContentOf(const std::string& path) {
  return std::string(Must(MappedFile::Open(path))->text());
}

inline int64_t EntriesIn(const std::string& folder) {
  return std::distance(fs::directory_iterator(PathOf(folder)), fs::directory_iterator());
}

class OutputFileTest : public ::testing::Test {
 protected:
  void SetUp() override { Must(WriteFileAtomically(path_, "earlier")); }

  void ExpectUntouched() {
    EXPECT_EQ(ContentOf(path_), "earlier");
    EXPECT_EQ(EntriesIn(folder_), 1);
  }

  const std::string folder_ = ScratchFolder();
  const std::string path_ = folder_ + "/model.tflite";
};

using InputWatchTest = OutputFileTest;

}  // namespace flatlite::testing
