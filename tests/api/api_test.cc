#include <gtest/gtest.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <iterator>

#include "flatlite/converter.h"
#include "flatlite/runtime.h"
#include "samples/npz_writer.h"
#include "support/errors.h"
#include "support/temporary_names.h"
#include "tests/testing/graphs.h"

namespace flatlite::testing {
namespace {

template <class Work>
Error ErrorFrom(const Work& work) {
  try {
    work();
  } catch (const Error& error) {
    return error;
  }
  throw std::logic_error("it did not fail");
}

Array FloatRow(const std::vector<float>& values) {
  return Array::Of({1, std::ssize(values)}, values);
}

std::vector<float> FloatsOf(const NamedArrays& arrays, const std::string& name) {
  const std::span<const float> values = arrays.at(name).values<float>();
  return {values.begin(), values.end()};
}

class Api : public ::testing::Test {
 protected:
  ConversionReport ConvertTestModel(const std::string& name,
                                    const ConvertOptions& options = {}) const {
    return Convert(TestData(name + "/model"), file_, options);
  }

  // Twenty rows of doubles, without their batch axis.
  static ConvertOptions Int8FromCallback() {
    ConvertOptions options;
    options.quantize = ConvertOptions::Quantize::kInt8;
    options.calibration.push_back({.callback = [](int64_t index) -> std::optional<NamedArrays> {
      if (index == 20) return std::nullopt;
      return NamedArrays{{"x", Array::Of({6}, NumbersOf(RandomTensor(DType::kF32, {6}, index)))}};
    }});
    return options;
  }

  const std::string file_ = ScratchFolder() + "/m.tflite";
};

TEST_F(Api, RunnerKeepsStateUntilItIsReset) {
  ConvertTestModel("running_mean");
  Runner runner = Runner::FromFile(file_);
  const NamedArrays ones{{"x", FloatRow({1, 1, 1})}};
  // The mean starts at (0.5, -0.5, 0.25) and moves a quarter of the way to each input.
  const std::vector<float> first{0.375, 1.125, 0.5625};
  EXPECT_EQ(FloatsOf(runner.Run(ones), "centred"), first);
  EXPECT_EQ(FloatsOf(runner.Run(ones), "centred"),
            (std::vector<float>{0.28125, 0.84375, 0.421875}));
  runner.ResetState();
  EXPECT_EQ(FloatsOf(runner.Run(ones), "centred"), first);
}

TEST_F(Api, RunnerTakesStringsAndAModelInMemory) {
  ConvertTestModel("vocabulary");
  std::ifstream file(file_, std::ios::binary);
  const std::string bytes(std::istreambuf_iterator<char>(file), {});
  Runner runner = Runner::FromMemory(std::as_bytes(std::span(bytes)));
  const TensorSpec input = runner.signatures().at(0).inputs.at(0);
  EXPECT_EQ(input.type, ElementType::kString);
  EXPECT_EQ(input.shape, Ints{-1});
  const Array ids = runner.Run({{"word", Array::OfStrings({2}, {"blue", "mauve"})}}).at("id");
  EXPECT_EQ(ids.values<int64_t>()[0], 2);
  EXPECT_EQ(ids.values<int64_t>()[1], -1);
  EXPECT_EQ(ErrorFrom([&] { ids.values<float>(); }).kind, ErrorKind::kWrongUsage);
  EXPECT_EQ(ErrorFrom([&] { Runner::FromMemory(std::as_bytes(std::span(bytes)).first(40)); }).kind,
            ErrorKind::kBadInput);
}

TEST_F(Api, RunnerRefusesWrongInputs) {
  ConvertTestModel("running_mean");
  Runner runner = Runner::FromFile(file_);
  const std::pair<NamedArrays, std::string> cases[] = {
      {{}, "'x' is missing"},
      {{{"y", FloatRow({1, 2, 3})}}, "no input 'y'"},
      {{{"x", Array::Of({1, 3}, std::vector<float>{1})}}, "do not fill"},
      {{{"x", FloatRow({1, 2})}}, "[1,2]"},
      {{{"x", Array::Of({1, 3}, std::vector<int>{1, 2, 3})}}, "int32"},
  };
  for (const auto& test : cases) {
    const std::string message = ErrorFrom([&] { runner.Run(test.first); }).what();
    EXPECT_NE(message.find(test.second), std::string::npos) << message;
  }
}

TEST_F(Api, RunnerTellsOutputShapesWithoutARun) {
  ConvertTestModel("keras3_export");
  Runner runner = Runner::FromFile(file_);
  EXPECT_EQ(runner.OutputsFor({{5, 12, 12, 3}}).at(0).shape, (std::vector<int64_t>{5, 4}));
  EXPECT_EQ(ErrorFrom([&] { runner.OutputsFor({{-5, 12, 12, 3}}); }).kind, ErrorKind::kWrongUsage);
  const std::string message = ErrorFrom([&] { runner.OutputsFor({{5, 12}}); }).what();
  EXPECT_NE(message.find("[5,12]"), std::string::npos) << message;
}

TEST_F(Api, CallbacksFeedSamplesAndHearProgress) {
  ConvertOptions options = Int8FromCallback();
  int steps = 0;
  options.callbacks.on_progress = [&](const std::string&, int64_t, int64_t) { ++steps; };
  const ConversionReport report = ConvertTestModel("nested_calls", options);
  EXPECT_EQ(report.calibration_samples, 20);
  EXPECT_EQ(report.quantized_composites, 3);
  EXPECT_GT(report.accuracy.value().outputs.at(0).sqnr, 25);
  EXPECT_GT(steps, 0);
}

TEST_F(Api, WarningsReachTheCallbackAndTheReport) {
  ConvertOptions options;
  options.select.signatures = {"serving_default"};
  options.expect = file_ + ".npz";
  options.expect_input = TestData("two_signatures/serving_default.npz");
  const NamedArray scores{"scores", {16, 3}, {Tensor::Zeros(DType::kF32, {16, 3})}};
  StringSink recording;
  Must(WriteNpz({&scores, 1}, recording));
  Must(WriteFileAtomically(options.expect, recording.content()));
  options.expect_sqnr = -1000;  // Only the missing output matters here.

  std::vector<std::string> heard;
  options.callbacks.on_warning = [&](const std::string& message) { heard.push_back(message); };
  const ConversionReport report = ConvertTestModel("two_signatures", options);
  ASSERT_EQ(heard.size(), 1);
  EXPECT_NE(heard[0].find("no array for 'best'"), std::string::npos);
  EXPECT_EQ(report.warnings, heard);
}

TEST_F(Api, ExceptionFromACallbackCancelsAndWritesNothing) {
  struct Cancelled {};
  ConvertOptions options = Int8FromCallback();
  options.callbacks.on_progress = [](const std::string&, int64_t done, int64_t) {
    if (done > 1) throw Cancelled();
  };
  EXPECT_THROW(ConvertTestModel("nested_calls", options), Cancelled);
  EXPECT_FALSE(std::ifstream(file_).is_open());
}

TEST_F(Api, WrongSampleFromACallbackIsNamed) {
  ConvertOptions options = Int8FromCallback();
  options.calibration[0].callback = [](int64_t index) {
    return NamedArrays{{"x", FloatRow(std::vector<float>(index == 3 ? 5 : 6))}};
  };
  const std::string message = ErrorFrom([&] { ConvertTestModel("nested_calls", options); }).what();
  EXPECT_NE(message.find("sample 3: the shape [1,5] does not fit 'x'"), std::string::npos)
      << message;
}

TEST_F(Api, InputThatChangesMeanwhileIsAnError) {
  namespace fs = std::filesystem;
  const std::string model = ScratchFolder() + "/model";
  const std::string shard = model + "/variables/variables.data-00000-of-00001";
  const std::function<void()> changes[] = {
      [&] { fs::resize_file(shard, 0); },
      [&] {
        const auto earlier = fs::last_write_time(shard);
        std::fstream(shard, std::ios::in | std::ios::out) << "other weights";
        fs::last_write_time(shard, earlier + std::chrono::seconds(1));
      },
      [&] { Must(WriteFileAtomically(shard, "another checkpoint")); }};
  for (const auto& change : changes) {
    fs::copy(TestData("fashion_cnn/model"), model,
             fs::copy_options::recursive | fs::copy_options::overwrite_existing);
    ConvertOptions options{.quantize = ConvertOptions::Quantize::kInt8};
    const Array image = Array::Of({28, 28, 1}, NumbersOf(RandomTensor(DType::kF32, {28, 28}, 1)));
    const std::string input = Convert(model, file_ + "2").file.signatures[0].inputs[0].name;
    options.calibration.push_back({.callback = [&](int64_t index) -> std::optional<NamedArrays> {
      if (index > 0) return std::nullopt;
      change();
      return NamedArrays{{input, image}};
    }});
    const Error error = ErrorFrom([&] { Convert(model, file_, options); });
    EXPECT_EQ(error.kind, ErrorKind::kBadInput);
    EXPECT_NE(std::string(error.what()).find("00001' changed while"), std::string::npos)
        << error.what();
    EXPECT_FALSE(fs::exists(file_));
  }
}

TEST_F(Api, ErrorsCarryTheirFields) {
  const Error refusal = ErrorFrom([&] { ConvertTestModel("unsupported"); });
  EXPECT_EQ(refusal.kind, ErrorKind::kUnsupported);
  EXPECT_EQ(refusal.operations.size(), 2);
  EXPECT_EQ(refusal.convertible_signatures, std::vector<std::string>{"matches"});

  const Error missed = ErrorFrom([&] { ConvertTestModel("nested_calls", {.max_size = 10}); });
  EXPECT_EQ(missed.kind, ErrorKind::kBudgetMissed);
  EXPECT_EQ(missed.budgets.at(0).limit, 10);
}

class ApiDeathTest : public Api {
 protected:
  void SetUp() override { std::ofstream(file_) << "earlier"; }

  void TearDown() override {
    std::filesystem::permissions(folder_, std::filesystem::perms::owner_all);
    std::ifstream file(file_);
    EXPECT_EQ(std::string(std::istreambuf_iterator<char>(file), {}), "earlier");
    EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder_), {}), 1);
  }

  const std::filesystem::path folder_ = std::filesystem::path(file_).parent_path();
};

TEST_F(ApiDeathTest, SignalInMidWriteLeavesTheEarlierFileAndNoOther) {
  const auto convert = [&] {
    // The write that crosses this size raises a signal, which stands in for one from outside.
    const rlimit limit{50'000, 50'000};
    setrlimit(RLIMIT_FSIZE, &limit);
    std::signal(SIGXFSZ, [](int) { std::raise(SIGTERM); });
    RemoveTemporaryFilesOnSignals();
    ConvertTestModel("fashion_cnn");
  };
  EXPECT_EXIT(convert(), ::testing::KilledBySignal(SIGTERM), "");
}

TEST_F(ApiDeathTest, ReadOnlyFolderIsReportedBeforeAnyWork) {
  const auto convert = [&] {
    constexpr uid_t kNobody = 65534;  // Permissions do not bind root.
    if (chmod(folder_.c_str(), 0555) != 0 || (geteuid() == 0 && setuid(kNobody) != 0)) _exit(99);
    const Error error = ErrorFrom([&] { ConvertTestModel("no such model"); });
    std::fputs(error.what(), stderr);
    _exit(static_cast<int>(error.kind));
  };
  EXPECT_EXIT(convert(), ::testing::ExitedWithCode(1),
              "cannot write .*m.tflite: Permission denied");
}

TEST_F(Api, FailedAllocationIsAnError) {
  ConvertOptions options = Int8FromCallback();
  options.calibration[0].callback = [](int64_t) -> NamedArrays { throw std::bad_alloc(); };
  EXPECT_STREQ(ErrorFrom([&] { ConvertTestModel("nested_calls", options); }).what(),
               OutOfMemory().what());
}

}  // namespace
}  // namespace flatlite::testing
