#include "tests/support/files.h"

#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <thread>

#include "support/input_watch.h"
#include "support/temporary_names.h"
#include "support/thread_pool.h"

namespace flatlite::testing {
namespace {

TEST(MappedFile, RefusesAPipe) {
  const std::string pipe = ScratchFolder() + "/pipe";
  ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
  ExpectError(MappedFile::Open(pipe).status(), absl::StatusCode::kDataLoss, "regular");
}

TEST_F(OutputFileTest, LeavesNothingWhenKilled) {
  const auto die_in_mid_write = [&] {
#ifndef __linux__
    RemoveTemporaryFilesOnSignals();  // Only Linux has nameless files.
#endif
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

}  // namespace
}  // namespace flatlite::testing
