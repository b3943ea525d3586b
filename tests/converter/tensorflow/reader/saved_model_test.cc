#include "converter/tensorflow/reader/saved_model.h"

#include <gtest/gtest.h>

#include <filesystem>
#include <functional>
#include <string>

#include "support/output_file.h"
#include "support/text.h"
#include "tests/converter/tensorflow/text_model.h"
#include "tests/testing/graphs.h"

namespace flatlite::testing {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;

constexpr char kIndexFile[] = "variables/variables.index";
constexpr char kShardFile[] = "variables/variables.data-00000-of-00001";

TEST(Reader, RepeatsAConstantsLastValue) {
  const auto values = [](std::string_view type, std::string_view listed) {
    const TextModel model{{ConstText("y", type, {3}, listed)}};
    return ResultFor(Must(TryConvert(model.Write())), 0);
  };
  EXPECT_EQ(values("FLOAT", "float_val: [1, 2]"), (std::vector<double>{1, 2, 2}));
  EXPECT_EQ(values("FLOAT", ""), (std::vector<double>{0, 0, 0}));
  EXPECT_EQ(values("HALF", "half_val: [15360, 49152]"), (std::vector<double>{1, -2, -2}));
  EXPECT_EQ(values("INT8", "int_val: -3"), (std::vector<double>{-3, -3, -3}));
}

TEST(Reader, TakesTheNewestVersionThatHasAGraph) {
  const std::string folder = ScratchFolder();
  for (const char* version : {"/9", "/10"}) fs::rename(TextModel().Write(), folder + version);
  fs::create_directory(folder + "/11");
  EXPECT_EQ(Must(SavedModel::Open(folder))->summary().folder, folder + "/10");
}

TEST(Reader, ListsTheTagsAndSignaturesThatThereAre) {
  const std::string folder = TestData("two_signatures/model");
  ExpectError(SavedModel::Open(folder, {"gpu"}).status(), kWrongUsage, "can be: 'serve'");
  const auto model = Must(SavedModel::Open(folder));
  EXPECT_EQ(Must(model->ChooseSignatures({})), (Names{"serving_default", "embed"}));
  ExpectError(model->ChooseSignatures({"other"}).status(), kWrongUsage, "'embed'");

  const auto keras = Must(SavedModel::Open(TestData("keras3_export/model")));
  EXPECT_EQ(Must(keras->ChooseSignatures({})), Names{"serving_default"});
  EXPECT_EQ(Must(keras->ChooseSignatures({"serve"})), Names{"serve"});
}

TEST(Reader, TakesAnEmptyTagForNoTags) {
  const std::string folder = TextModel{{NodeText("y", "Neg", {"x"})}}.Write();
  ExpectError(SavedModel::Open(folder, {""}).status(), kWrongUsage, "can be: 'serve'");
  std::string text = ContentOf(folder + "/saved_model.pbtxt");
  const std::string_view tag = "tags: 'serve'";
  Must(WriteFileAtomically(folder + "/saved_model.pbtxt", text.erase(text.find(tag), tag.size())));
  EXPECT_TRUE(Must(SavedModel::Open(folder, {""}))->summary().tags.empty());
}

TEST(Reader, RefusesNamesThatLiteRtCannotLookUp) {
  const auto convert = [](std::string_view signature, std::string_view output) {
    const TextModel model{
        .nodes = {FloatText("y", 1)},
        .more = Cat("signature_def { key: '", signature, "' value { outputs { key: '", output,
                    "' value { name: 'y:0' dtype: DT_FLOAT } } } }")};
    return TryConvert(model.Write()).status();
  };
  EXPECT_TRUE(convert("other", "y").ok());
  for (const std::string_view name : {"", "a\\000b"}) {
    ExpectError(convert(name, "y"), kUnsupported, "empty or holds a null character");
    ExpectError(convert("other", name), kUnsupported, "empty or holds a null character");
  }
}

TEST(Reader, SaysWhatWasGivenInsteadOfAModel) {
  const std::pair<std::string, std::string_view> files[] = {
      {"\x89HDF\r\n\x1a\n", "Keras HDF5"},
      {"PK\3\4 config.json model.weights.h5", "Keras archive"},
      {"PK\3\4 saved_model.pb", "zip archive"},
      {"\x1f\x8b\x08", "gzip archive"},
      {std::string(257, 'a') + "ustar", "tar archive"},
      {"<!DOCTYPE html>", "web page"},
      {"version https://git-lfs.github.com/spec/v1", "git lfs pull"},
      {"", "is empty"},
  };
  const std::string path = ScratchFolder() + "/download";
  for (const auto& [content, words] : files) {
    Must(WriteFileAtomically(path, content));
    ExpectError(SavedModel::Open(path).status(), kDamaged, words);
  }
  ExpectError(SavedModel::Open(TestData("vocabulary")).status(), kDamaged, "its folder 'model'");
  ExpectError(SavedModel::Open(TestData("vocabulary/model/variables")).status(), kDamaged,
              "the folder that holds");
  ExpectError(SavedModel::Open(TestData("nested_calls/model/") + kShardFile).status(), kDamaged,
              "part of a model's variables");
  for (const auto& [name, words] : {std::pair{"/m.tar.gz", "archive"}, {"/m.pb", "frozen graph"}}) {
    const std::string folder = ScratchFolder();
    Must(WriteFileAtomically(folder + name, ""));
    ExpectError(SavedModel::Open(folder).status(), kDamaged, words);
  }
  ExpectError(SavedModel::Open(path + "s").status(), kDamaged, "does not exist");
}

absl::Status InlineAfter(std::string_view file, const std::function<void(std::string&)>& change) {
  const std::string folder = CopyOfTestModel("nested_calls");
  std::string content = ContentOf(Cat(folder, '/', file));
  change(content);
  Must(WriteFileAtomically(Cat(folder, '/', file), content));
  return TryInline(folder).status();
}

TEST(Reader, NamesTheFileThatIsDamaged) {
  const auto halve = [](std::string& content) { content.resize(content.size() / 2); };
  const auto flip = [](std::string& content) { content[20] ^= 1; };
  const auto zero = [](std::string& content) { content.assign(content.size(), 0); };
  const auto point = [](std::string& content) { content = "version https://git-lfs"; };
  for (const char* file : {"saved_model.pb", kIndexFile, kShardFile}) {
    SCOPED_TRACE(file);
    ExpectError(InlineAfter(file, halve), kDamaged, "truncated");
    ExpectError(InlineAfter(file, zero), kDamaged, fs::path(file).filename().string());
    ExpectError(InlineAfter(file, point), kDamaged, "Git LFS");
  }
  ExpectError(InlineAfter(kIndexFile, flip), kDamaged, "checksum");
  ExpectError(InlineAfter(kShardFile, flip), kDamaged, "checksum");
}

TEST(Reader, RefusesMissingVariablesAndAnotherModels) {
  const std::string folder = CopyOfTestModel("nested_calls");
  fs::remove(Cat(folder, '/', kShardFile));
  ExpectError(TryInline(folder).status(), kDamaged, "data-00000-of-00001");
  fs::remove_all(folder + "/variables");
  ExpectError(TryInline(folder).status(), kDamaged, "variables.index");
  for (const char* other : {"two_signatures", "tf1_session"}) {
    fs::remove_all(folder + "/variables");
    fs::copy(TestData(Cat(other, "/model/variables")), folder + "/variables");
    ExpectError(TryInline(folder).status(), kDamaged, "belong to this graph");
  }
}

TEST(Reader, KeepsAssetsInsideTheirFolder) {
  const std::string folder = CopyOfTestModel("vocabulary");
  const auto model = Must(SavedModel::Open(folder));
  EXPECT_EQ(Must(model->ReadAsset("colours.txt")), "red\ngreen\nblue\n");
  for (const std::string& name : {"../saved_model.pb"s, "a/../../saved_model.pb"s, ".."s, ""s,
                                  folder + "/saved_model.pb", "colours.txt\0.."s}) {
    ExpectError(model->ReadAsset(name).status(), kDamaged, "outside the model's folder");
  }
}

}  // namespace
}  // namespace flatlite::testing
