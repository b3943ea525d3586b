#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>

#include "tests/fuzz/targets.h"
#include "tests/testing/graphs.h"

namespace flatlite::fuzz {
namespace {

class FuzzTarget : public ::testing::TestWithParam<size_t> {
 protected:
  const Target& target() const { return AllTargets()[GetParam()]; }
};

// Else the fuzzer would only ever try the first check.
TEST_P(FuzzTarget, AcceptsMostOfItsSeedsAndRefusesNonsense) {
  const std::vector<std::string> seeds = target().seeds();
  EXPECT_GT(2 * std::count_if(seeds.begin(), seeds.end(), target().run), std::ssize(seeds));
  EXPECT_FALSE(target().run(""));
}

TEST_P(FuzzTarget, SurvivesItsKeptInputs) {
  int kept = 0;
  for (const auto& entry :
       std::filesystem::directory_iterator(testing::TestData(Cat("fuzz/", target().name)))) {
    bool accepted = false;
    EXPECT_NO_THROW(accepted = target().run(ContentOf(entry.path()))) << entry.path();
    // Else a change in how a target takes its input would leave them all testing nothing.
    const bool is_valid = entry.path().filename().string().starts_with("valid_");
    EXPECT_TRUE(accepted || !is_valid) << entry.path();
    ++kept;
  }
  EXPECT_GT(kept, 0);
}

INSTANTIATE_TEST_SUITE_P(Each, FuzzTarget, ::testing::Range<size_t>(0, AllTargets().size()),
                         [](const auto& each) {
                           return std::string(AllTargets()[each.param].name);
                         });

}  // namespace
}  // namespace flatlite::fuzz
