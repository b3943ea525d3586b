#include "tests/support/files.h"

#include "support/windows/win32.h"

namespace flatlite::testing {
namespace {

TEST(Paths, TakeEitherSlashAndEitherCase) {
  EXPECT_EQ(FolderOf(R"(C:\models\a.tflite)"), "C:/models");
  EXPECT_EQ(FileNameOf("C:a.tflite"), "a.tflite");
  const std::string folder = ScratchFolder();
  EXPECT_TRUE(AreSamePlace(folder + "/model.c", folder + "\\MODEL.C"));
}

TEST(Paths, ThatAreNotUnicodeNameNoFile) {
  ExpectError(MappedFile::Open("\xff\xc3").status(), absl::StatusCode::kDataLoss, "cannot read");
  EXPECT_FALSE(Exists("\xff\xc3"));
}

TEST(Devices, AreNoFiles) {
  ExpectError(MappedFile::Open("NUL").status(), absl::StatusCode::kDataLoss, "regular");
  ExpectError(WriteFileAtomically("NUL", ""), absl::StatusCode::kDataLoss, "regular");
}

TEST_F(OutputFileTest, RefusesAnIllegalNameAtOnce) {
  ExpectError(OutputFile::Create(folder_ + "/a?b").status(), absl::StatusCode::kDataLoss, "a?b");
  ExpectUntouched();
}

TEST_F(OutputFileTest, KeepsAReadOnlyFile) {
  SetFileAttributesW(win32::Wide(path_).c_str(), FILE_ATTRIBUTE_READONLY);
  ExpectError(WriteFileAtomically(path_, "later"), absl::StatusCode::kDataLoss, "read-only");
  SetFileAttributesW(win32::Wide(path_).c_str(), FILE_ATTRIBUTE_NORMAL);
  ExpectUntouched();
}

TEST_F(OutputFileTest, KeepsAFileThatAnotherProgramHolds) {
  const win32::Handle held(CreateFileW(win32::Wide(path_).c_str(), GENERIC_READ, FILE_SHARE_READ,
                                       nullptr, OPEN_EXISTING, 0, nullptr));
  // Sealing tells, so that no other output of the same command is replaced.
  ExpectError(Must(OutputFile::Create(path_))->Seal(), absl::StatusCode::kDataLoss, "has it open");
  ExpectUntouched();
}

// Which is why this side catches no lost pages.
TEST_F(InputWatchTest, NoMappedFileCanBeCutShort) {
  const auto file = Must(MappedFile::Open(path_));
  const win32::Handle writer = win32::Open(path_, GENERIC_WRITE);
  ASSERT_NE(writer, nullptr);
  EXPECT_FALSE(SetEndOfFile(writer.get()));
  EXPECT_EQ(file->text(), "earlier");
}

}  // namespace
}  // namespace flatlite::testing
