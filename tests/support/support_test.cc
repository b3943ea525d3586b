#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <filesystem>
#include <new>

#include "support/input_watch.h"
#include "support/mapped_file.h"
#include "support/output_file.h"
#include "support/thread.h"
#include "support/thread_pool.h"
#include "tests/support/files.h"

namespace flatlite::testing {
namespace {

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

TEST(Paths, KeepEveryCharacter) {
  const std::string name = "caf\u00e9 \u5c42 \U0001f642";
  const fs::path folder = PathOf(ScratchFolder()) / u"caf\u00e9 \u5c42 \U0001f642";
  fs::create_directory(folder);
  EXPECT_EQ(FileNameOf(TextOf(folder)), name);
  EXPECT_TRUE(IsFolder(TextOf(folder)));
  const std::string path = Cat(TextOf(folder), '/', name);
  Must(WriteFileAtomically(path, "content"));
  EXPECT_TRUE(fs::exists(folder / folder.filename()));
  EXPECT_EQ(ContentOf(path), "content");
}

TEST(Paths, TellOneFileFromTwo) {
  const std::string folder = ScratchFolder();
  EXPECT_TRUE(AreSamePlace(folder + "/a", folder + "/./a"));
  EXPECT_FALSE(AreSamePlace(folder + "/a", folder + "/b"));
  Must(WriteFileAtomically(folder + "/a", ""));
  Must(WriteFileAtomically(folder + "/b", ""));
  fs::create_hard_link(PathOf(folder + "/a"), PathOf(folder + "/c"));
  EXPECT_TRUE(AreSameFile(folder + "/a", folder + "/c"));
  EXPECT_FALSE(AreSameFile(folder + "/a", folder + "/b"));
}

TEST(MappedFile, RefusesFoldersAndMissingFiles) {
  const std::string folder = ScratchFolder();
  ExpectError(MappedFile::Open(folder).status(), absl::StatusCode::kDataLoss, "a folder");
  ExpectError(MappedFile::Open(folder + "/gone").status(), absl::StatusCode::kDataLoss, "gone");
}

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

TEST_F(OutputFileTest, FillsGapsWithZeros) {
  const auto file = Must(OutputFile::Create(path_));
  Must(file->WriteAt(3, std::as_bytes(std::span("\n\x1a", 2))));
  Must(file->WriteAt(0, std::as_bytes(std::span("a", 1))));
  Must(file->Commit());
  EXPECT_EQ(ContentOf(path_), std::string("a\0\0\n\x1a", 5));
}

TEST_F(OutputFileTest, ReplacesAFileThatIsMapped) {
  auto earlier = Must(MappedFile::Open(path_));
  auto file = Must(OutputFile::Create(path_));
  Must(file->Append("later"));
  const auto read_back = Must(MappedFile::Open(file->pending_path()));
  Must(file->Commit());
  earlier->Release(earlier->bytes());
  EXPECT_EQ(earlier->text(), "earlier");
  EXPECT_EQ(ContentOf(path_), "later");
  earlier.reset();
  EXPECT_EQ(EntriesIn(folder_), 1);
}

TEST_F(InputWatchTest, ReportsAFileThatGrows) {
  const InputWatch watch;
  const auto file = Must(MappedFile::Open(path_));
  Must(watch.Check());
  std::FILE* stream = OpenToAppend(path_);
  ASSERT_NE(stream, nullptr);
  std::fputs("\n", stream);
  std::fclose(stream);
  EXPECT_EQ(ContentOf(path_), "earlier\n");
  ExpectError(watch.Check(), absl::StatusCode::kDataLoss, "model.tflite' changed");
}

TEST_F(InputWatchTest, ReportsAFileThatIsReplacedByItsLike) {
  const InputWatch watch;
  const auto file = Must(MappedFile::Open(path_));
  Must(WriteFileAtomically(path_, "earlier"));
  ExpectError(watch.Check(), absl::StatusCode::kDataLoss, "model.tflite' changed");
}

TEST_F(OutputFileTest, RefusesFoldersAndMissingOnes) {
  ExpectError(WriteFileAtomically(folder_, ""), absl::StatusCode::kDataLoss, "a folder");
  ExpectError(WriteFileAtomically(folder_ + "/no/x", ""), absl::StatusCode::kDataLoss, "no/x: ");
  ExpectUntouched();
}

TEST(Thread, HasALargeStack) {
  int64_t marks = 0;
  Thread::Start([&] {
    char frame[6 << 20];
    for (size_t i = sizeof frame; i > 0; i -= 1024) {
      volatile char& place = frame[i - 1];
      place = 1;
      marks += place;
    }
  }).reset();
  EXPECT_EQ(marks, 6 << 10);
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
