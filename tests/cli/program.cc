#include "tests/cli/program.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <stdexcept>

#include "samples/array_file.h"
#include "samples/npy.h"

namespace flatlite::testing {

namespace fs = std::filesystem;

Finished ProgramTest::Shell(const std::string& line, const Arguments& arguments) const {
  Arguments words{"sh", "-c", Cat("cd \"$1\" && shift && { ", line, "; } >.stdout 2>.stderr"),
                  FLATLITE_PROGRAM, folder_};
  words.insert(words.end(), arguments.begin(), arguments.end());
  std::vector<char*> argv;
  for (std::string& word : words) argv.push_back(word.data());
  argv.push_back(nullptr);
  pid_t child = 0;
  int status = 0;
  if (posix_spawnp(&child, "sh", nullptr, nullptr, argv.data(), environ) != 0 ||
      waitpid(child, &status, 0) != child) {
    throw std::runtime_error("cannot run sh");
  }
  Finished finished{WIFEXITED(status) ? WEXITSTATUS(status) : -1, Content(".stdout"),
                    Content(".stderr")};
  fs::remove(Path(".stdout"));
  fs::remove(Path(".stderr"));
  return finished;
}

Finished ProgramTest::Flatlite(const Arguments& arguments) const {
  return Shell(R"("$0" "$@")", arguments);
}

std::string ProgramTest::Succeed(const Arguments& arguments) const {
  const Finished finished = Flatlite(arguments);
  if (finished.exit_code == 0) return finished.out;
  throw std::runtime_error(
      Cat(Join(arguments, " "), ": exit ", finished.exit_code, ": ", finished.err));
}

void ProgramTest::ExpectFailure(const Arguments& arguments, int exit_code,
                                const std::string& words) const {
  SCOPED_TRACE(Join(arguments, " "));
  const Finished finished = Flatlite(arguments);
  EXPECT_EQ(finished.exit_code, exit_code) << finished.err;
  EXPECT_NE(finished.err.find(words), std::string::npos) << finished.err;
}

bool ProgramTest::Exists(const std::string& name) const { return fs::exists(Path(name)); }

std::string ProgramTest::Content(const std::string& name) const { return FileContent(Path(name)); }

void ProgramTest::Write(const std::string& name, const std::string& content) const {
  fs::create_directories(fs::path(Path(name)).parent_path());
  std::ofstream(Path(name), std::ios::binary) << content;
}

void ProgramTest::Copy(const std::string& from, const std::string& name) const {
  fs::create_directories(fs::path(Path(name)).parent_path());
  fs::copy(from, Path(name), fs::copy_options::recursive | fs::copy_options::overwrite_existing);
}

std::vector<std::string> ProgramTest::Listing() const {
  std::vector<std::string> names;
  for (const auto& entry : fs::directory_iterator(folder_))
    names.push_back(entry.path().filename());
  std::sort(names.begin(), names.end());
  return names;
}

std::string TestModel(const std::string& name) { return TestData(name + "/model"); }

std::string Recording(const std::string& name, const std::string& signature) {
  return TestData(Cat(name, '/', signature, ".npz"));
}

Tensor ReadArray(const std::string& npz, const std::string& name) {
  NpyReader reader = Must(NpyReader::Open(Must(ListArrays(Must(MappedFile::Open(npz)))).at(name)));
  return Must(reader.Read(reader.dims()));
}

std::string FileContent(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

}  // namespace flatlite::testing
