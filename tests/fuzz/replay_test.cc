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
  std::error_code none_kept;
  for (const auto& entry : std::filesystem::directory_iterator(
           testing::TestData(Cat("fuzz/", target().name)), none_kept)) {
    EXPECT_NO_THROW(target().run(ContentOf(entry.path()))) << entry.path();
  }
}

INSTANTIATE_TEST_SUITE_P(Each, FuzzTarget, ::testing::Range<size_t>(0, AllTargets().size()),
                         [](const auto& each) {
                           return std::string(AllTargets()[each.param].name);
                         });

}  // namespace
}  // namespace flatlite::fuzz
