// `flatlite build` and its manifest.
#include "tests/cli/commands.h"

namespace flatlite::testing {
namespace {

constexpr std::string_view kTwoModels = R"(
[defaults]
quantize = "float16"

[[models]]
model = "cnn"
output = "out/cnn.tflite"
quantize = "int8"
calibration = "data.npz"
input_shape = { image = [1, 12, 12, 3] }
keep-float = ["scores*"]

[[models]]
model = "dense"
output = "out/dense.tflite"
)";

class Build : public Commands {
 protected:
  void SetUp() override {
    Copy(TestModel("keras3_export"), "project/cnn");
    Copy(Recording("keras3_export"), "project/data.npz");
    Copy(TestModel("nested_calls"), "project/dense/1");
    Write("project/flatlite.toml", std::string(kTwoModels));
  }

  std::string Statuses(Arguments flags = {}) const {
    flags.insert(flags.begin(), {"build", "project/flatlite.toml"});
    const Json document = Document(flags);
    std::vector<std::string> statuses;
    for (const Json& model : document["result"]["models"]) statuses.push_back(model["status"]);
    return Join(statuses);
  }
};

TEST_F(Build, KeysMeanWhatFlagsDo) {
  Succeed({"build", "project"});
  Succeed(QuantizeCnn({"--input-shape", "image=1,12,12,3", "--keep-float", "scores*"}));
  EXPECT_TRUE(Content("project/out/cnn.tflite") == Content("m.tflite"));
  Succeed({"convert", TestModel("nested_calls"), "-o", "m.tflite", "--quantize", "float16"});
  EXPECT_TRUE(Content("project/out/dense.tflite") == Content("m.tflite"));
}

TEST_F(Build, ConvertsOnlyWhatChanged) {
  EXPECT_EQ(Statuses(), "converted, converted");
  Copy(TestModel("keras3_export"), "project/cnn");  // Newer, but the same.
  EXPECT_EQ(Statuses(), "up_to_date, up_to_date");
  EXPECT_EQ(Statuses({"--force"}), "converted, converted");
  Copy(Recording("keras2_save"), "project/data.npz");
  EXPECT_EQ(Statuses(), "converted, up_to_date");
  Copy(TestModel("text_format"), "project/dense/2");
  EXPECT_EQ(Statuses(), "up_to_date, converted");
  Write("project/flatlite.toml", Cat(kTwoModels, "strip = true\n"));
  EXPECT_EQ(Statuses(), "up_to_date, converted");
  Write("project/out/cnn.tflite", "damaged");
  EXPECT_EQ(Statuses(), "converted, up_to_date");
}

TEST_F(Build, RepeatsWarningsWhileUpToDate) {
  Write("project/flatlite.toml", Cat(kTwoModels, "max-samples = 3\n"));
  const Json first = Document({"build", "project"});
  const Json second = Document({"build", "project", "--summary", "s.md"});
  EXPECT_EQ(second["result"]["models"][1]["status"], "up_to_date");
  EXPECT_EQ(second["warnings"], first["warnings"]);
  EXPECT_THAT(Content("s.md"), HasSubstr("--max-samples has no effect"));
}

TEST_F(Build, ModelThatIsSwappedMeanwhileIsNotUpToDate) {
  // The first stage's dump shows that the model was read, and a full pipe holds the next warning.
  const auto build_while = [&](const std::string& change) {
    return Shell(Cat(R"(rm -rf project/ir pipe; mkfifo pipe; exec 3<>pipe
        dd if=/dev/zero of=pipe bs=1 oflag=nonblock 2>/dev/null
        "$0" build project --force 2>pipe & build=$!
        until [ -e project/ir/1-import.txt ] || ! kill -0 $build; do sleep 0.01; done
        )",
                     change, R"(
        dd bs=4096 count=8 <&3 >/dev/null 2>&1
        wait $build)"),
                 {TestModel("text_format")})
        .exit_code;
  };
  Write("project/flatlite.toml",
        "[[models]]\nmodel = 'dense'\noutput = 'm.tflite'\nmax-samples = 3\ndump-ir = 'ir'\n");
  EXPECT_EQ(build_while(R"(cp -r "$1" project/dense/2)"), 0);
  EXPECT_EQ(Statuses(), "converted");
  EXPECT_EQ(build_while("echo >>project/dense/2/saved_model.pbtxt"), 1);
  EXPECT_EQ(Statuses(), "converted");
}

TEST_F(Build, GoesOnPastFailuresAndReportsAll) {
  Write("project/flatlite.toml",
        Cat("[[models]]\nmodel = 'cnn'\noutput = 'small.tflite'\nmax-size = 100\n",
            "[[models]]\nmodel = 'gone'\noutput = 'gone.tflite'\n", kTwoModels));
  Write("summary.md", "An earlier step.\n");
  ExpectFailure({"build", "project", "--summary", "summary.md"}, 4, "2 of 4 models failed");
  EXPECT_EQ(Statuses(), "failed, failed, up_to_date, up_to_date");
  for (const char* words : {"An earlier step.", "| small.tflite | **failed** |",
                            "| out/dense.tflite | converted |", "over --max-size 100"}) {
    EXPECT_THAT(Content("summary.md"), HasSubstr(words));
  }
}

TEST_F(Build, ManifestFromWindowsIsRead) {
  std::string text = "\xef\xbb\xbf";
  for (const char c : kTwoModels) text += c == '\n' ? "\r\n" : Cat(c);
  Write("project/flatlite.toml", text);
  EXPECT_EQ(Statuses(), "converted, converted");
}

TEST_F(Build, ManifestInUtf16IsRefusedWithWhatToDo) {
  std::string text = "\xff\xfe";
  for (const char c : kTwoModels) text += Cat(c, '\0');
  Write("project/flatlite.toml", text);
  ExpectFailure({"build", "project"}, 2, "as UTF-16 does. Save it as UTF-8");
}

TEST_F(Build, FaultsNameTheirLineBeforeAnyWork) {
  const std::pair<std::string, std::string> cases[] = {
      {"max-siz = 1", "line 16: unknown key 'max-siz'. Did you mean max-size?"},
      {"quantize = 'int2'", "line 16: quantize: 'int2' is not one of"},
      {"min-sqnr = 30,5", "line 16"},
      {"batch-size = [1, 2]", "line 16: batch-size"},
      {R"(report = "out\new.html")", "Write paths with /"},
      {R"(report = "out\page.html")", "Write paths with /"},
      {"[[models]]\nmodel = 'cnn'", "needs a model and an output"},
      {"[[models]]\nmodel = 'cnn'\noutput = './out/cnn.tflite'",
       "also written by the table on line 5"},
      {"[[model]]", "unknown key 'model'"},
      {"report = 'flatlite.toml'", "names itself"},
  };
  for (const auto& [addition, words] : cases) {
    Write("project/flatlite.toml", Cat(kTwoModels, addition, '\n'));
    ExpectFailure({"build", "project"}, 2, words);
  }
  EXPECT_FALSE(Exists("project/out"));
  ExpectFailure({"build"}, 1, "flatlite.toml");
}

}  // namespace
}  // namespace flatlite::testing
