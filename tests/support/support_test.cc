#include <gtest/gtest.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <filesystem>
#include <new>
#include <thread>

#include "support/input_watch.h"
#include "support/mapped_file.h"
#include "support/output_file.h"
#include "support/thread_pool.h"
#include "tests/testing/graphs.h"

namespace flatlite::testing {
namespace {

namespace fs = std::filesystem;

std::string ContentOf(const std::string& path) {
  return std::string(Must(MappedFile::Open(path))->text());
}

int64_t EntriesIn(const std::string& folder) {
  return std::distance(fs::directory_iterator(folder), fs::directory_iterator());
}

TEST(Text, OrdersNumbersInNamesByValue) {
  std::vector<std::string> names{"output_10", "output_2", "output", "b", "output_02", "a1", "a_"};
  std::sort(names.begin(), names.end(), NaturalLess);
  EXPECT_EQ(Join(names, " "), "a1 a_ b output output_02 output_2 output_10");
}

TEST(Text, MakesUntrustedNamesHarmless) {
  EXPECT_EQ(Quoted("a\n\x1b[2J"), "'a\\x0a\\x1b[2J'");
  EXPECT_EQ(Printable("\u009b2J \u202e\u202c \U000e0041"), R"(\u009b2J \u202e\u202c \U000e0041)");
  EXPECT_EQ(Printable("\x9b \xc0\x9b \xe2\x80"), R"(\x9b \xc0\x9b \xe2\x80)");
  EXPECT_EQ(Printable("größe 层 🙂"), "größe 层 🙂");
  EXPECT_EQ(Printable(std::string(5000, 'x')).size(), 203);
  std::string accents = "x";
  for (int i = 0; i < 500; ++i) accents += "é";
  EXPECT_NE(Printable(accents).find("é...é"), std::string::npos);
}

TEST(Text, FormatsAmounts) {
  EXPECT_EQ(Cat(Counted(1, "node"), ", ", Counted(3, "node")), "1 node, 3 nodes");
  EXPECT_EQ(Cat(FormatBytes(1023), ", ", FormatBytes(3 << 19)), "1023 B, 1.5 MiB");
  EXPECT_EQ(Cat(0.1F), "0.1");
}

TEST(MappedFile, RefusesWhatIsNoRegularFile) {
  const std::string folder = ScratchFolder();
  ASSERT_EQ(mkfifo((folder + "/pipe").c_str(), 0600), 0);
  ExpectError(MappedFile::Open(folder).status(), absl::StatusCode::kDataLoss, "a folder");
  ExpectError(MappedFile::Open(folder + "/pipe").status(), absl::StatusCode::kDataLoss, "regular");
  ExpectError(MappedFile::Open(folder + "/gone").status(), absl::StatusCode::kDataLoss, "gone");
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

TEST_F(OutputFileTest, ReplacesOnlyOnCommit) {
  const auto file = Must(OutputFile::Create(path_));
  Must(file->Append("later"));
  EXPECT_EQ(ContentOf(path_), "earlier");
  EXPECT_EQ(ContentOf(file->pending_path()), "later");
  Must(file->Commit());
  EXPECT_EQ(ContentOf(path_), "later");
  EXPECT_EQ(EntriesIn(folder_), 1);
}

TEST_F(OutputFileTest, LeavesNothingWhenAbandoned) {
  Must(Must(OutputFile::Create(path_))->Append("later"));
  ExpectUntouched();
}

TEST_F(OutputFileTest, LeavesNothingWhenKilled) {
  const auto die_in_mid_write = [&] {
    const auto file = Must(OutputFile::Create(path_));
    Must(file->Append("later"));
    std::raise(SIGTERM);
  };
  EXPECT_EXIT(die_in_mid_write(), ::testing::KilledBySignal(SIGTERM), "");
  ExpectUntouched();
}

TEST_F(OutputFileTest, KeepsTheEarlierFileWhenThereIsNoRoom) {
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit tight{1000, before.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &tight);
  const absl::Status status = WriteFileAtomically(path_, std::string(5000, 'x'));
  setrlimit(RLIMIT_FSIZE, &before);
  std::signal(SIGXFSZ, handler);
  ExpectError(status, absl::StatusCode::kDataLoss, "cannot write");
  ExpectUntouched();
}

TEST_F(OutputFileTest, WritesThroughALink) {
  const std::string link = ScratchFolder() + "/link";
  fs::create_symlink(path_, link);
  Must(WriteFileAtomically(link, "later"));
  EXPECT_TRUE(fs::is_symlink(link));
  EXPECT_EQ(ContentOf(path_), "later");
}

TEST_F(OutputFileTest, MakesTheTargetOfADanglingLink) {
  fs::create_symlink("second", folder_ + "/first");
  fs::create_symlink("new", folder_ + "/second");
  Must(WriteFileAtomically(folder_ + "/first", "later"));
  EXPECT_TRUE(fs::is_symlink(folder_ + "/first") && fs::is_symlink(folder_ + "/second"));
  EXPECT_EQ(ContentOf(folder_ + "/new"), "later");
  fs::create_symlink("loop", folder_ + "/loop");
  ExpectError(WriteFileAtomically(folder_ + "/loop", ""), absl::StatusCode::kDataLoss, "links");
}

using InputWatchTest = OutputFileTest;

TEST_F(InputWatchTest, ReportsAFileThatIsCutShortUnderAnyThread) {
  Must(WriteFileAtomically(path_, std::string(1 << 20, 'x')));
  const InputWatch watch;
  const auto file = Must(MappedFile::Open(path_));
  Must(watch.Check());
  fs::resize_file(path_, 0);
  std::atomic<int> arrived = 0;
  std::atomic<int> sum = 0;
  ThreadPool(2).ParallelFor(2, [&](int64_t, int thread) {
    for (++arrived; arrived < 2;) std::this_thread::yield();
    if (thread == 1) sum += file->text().back();
  });
  EXPECT_EQ(sum + file->text().front(), 0);
  ExpectError(watch.Check(), absl::StatusCode::kDataLoss, "model.tflite' changed");
}

TEST_F(InputWatchTest, LeavesOtherBusErrorsFatal) {
  const auto read_a_lost_page = [&] {
    const auto file = Must(MappedFile::Open(path_));
    const InputWatch watch;
    fs::resize_file(path_, 0);
    _exit(file->text().front());
  };
  EXPECT_DEATH(read_a_lost_page(), "");
}

TEST_F(OutputFileTest, RefusesFoldersAndMissingOnes) {
  ExpectError(WriteFileAtomically(folder_, ""), absl::StatusCode::kDataLoss, "a folder");
  ExpectError(WriteFileAtomically(folder_ + "/no/x", ""), absl::StatusCode::kDataLoss, "No such");
  ExpectUntouched();
}

TEST(ThreadPool, RunsEachIndexOnceInEveryRound) {
  ThreadPool pool(3);
  std::vector<int> visits(100);
  for (int round = 0; round < 50; ++round) {
    pool.ParallelFor(100, [&](int64_t index, int thread) { visits[index] += thread < 3 ? 1 : 0; });
  }
  EXPECT_EQ(visits, std::vector<int>(100, 50));
}

TEST(ThreadPool, HandsAnExceptionToTheCaller) {
  ThreadPool pool(2);
  EXPECT_THROW(pool.ParallelFor(9, [](int64_t, int) { throw std::bad_alloc(); }), std::bad_alloc);
  std::atomic<int> count = 0;
  pool.ParallelFor(9, [&](int64_t, int) { ++count; });
  EXPECT_EQ(count, 9);
}

}  // namespace
}  // namespace flatlite::testing
