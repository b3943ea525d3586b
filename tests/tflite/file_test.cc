#include <gtest/gtest.h>

#include <map>
#include <random>

#include "graph/text_form.h"
#include "schema/tflite/model_generated.h"
#include "tests/testing/graphs.h"
#include "tflite/builtins.h"
#include "tflite/file_extras.h"
#include "tflite/reader.h"
#include "tflite/writer.h"

namespace flatlite::testing {
namespace {

std::string FileOf(const Model& model, const WriteOptions& options = {}) {
  StringSink sink;
  const WrittenFile written = Must(WriteTflite(model, sink, options));
  EXPECT_EQ(written.bytes, sink.content().size());
  return std::move(sink.content());
}

absl::StatusOr<Model> ReadBack(std::string file) {
  const auto owner = std::make_shared<const std::string>(std::move(file));
  return ReadTflite(std::as_bytes(std::span(*owner)), owner);
}

// Every attribute differs from its default and from its neighbours.
constexpr std::string_view kManyOptions = R"(
  function main:
    x = input f32[n,12,10,4]
    filter = constant f32[4,3,2,4]
    taps = constant f32[1,2,3,8]
    a = conv2d(x, filter, f32[4]=[1]) padding=same strides=[2,1] dilations=[1,3] activation=relu6
    b = depthwise_conv2d(a, taps, f32[8]=[0]) strides=[1,2] dilations=[2,1] activation=relu
    c = average_pool2d(b) size=[3,2] padding=same strides=[1,2] activation=relu_n1_to_1
    d = resize_bilinear(c, [4,6]) half_pixel_centers=true
    e = mirror_pad(gelu_tanh(clamp(d) lo=0 hi=1), [[0,0],[1,0],[0,0],[0,0]]) symmetric=true
    f = strided_slice(e, [0,1,2], [0,2,0], [1,1,2]) begin_mask=1 end_mask=5 shrink_mask=2
    g = cumsum(fake_quant(f, -1.0, 2.0) bits=5 narrow_range=true, 1) exclusive=true
    h, i = split(2, softmax(leaky_relu(g) alpha=0.3) beta=2) count=2
    j = batch_matmul(h, pad(i, [[0,0],[0,0],[1,0]], 3.0)) transpose_a=true
    weights = constant f32[3,5]
    k = fully_connected(j, weights) keep_dims=true
    return k, arg_min(k, 1) to=i64, cast(sum(k, [1]) keep_dims=true) to=i32, x, [7, 8])";

constexpr std::string_view kStateAndLoops = R"(
  function main:
    x = input f32[2]
    call_once() initializer=start
    y = while(x) condition=small body=grow results=(f32[2]) has_effects=true
    return y
  function other:
    x = input i8[2,2]{0.5:1}
    return dequantize(x), string[2]=["a", "bc"]
  function start:
    assign_variable(var_handle() name=step, 2.0)
  function small:
    x = input f32[2]
    return less(sum(x, [0]), 9.0)
  function grow:
    x = input f32[2]
    return add(x, read_variable(var_handle() name=step) results=(f32[]))
  signature serving_default = main(x) -> (y)
  signature other = other(q) -> (real, words))";

TEST(TfliteFile, ReadsBackAsItWasWritten) {
  for (const std::string_view text : {kManyOptions, kStateAndLoops}) {
    const Model model = ModelOf(text);
    const Model read = Must(ReadBack(FileOf(model)));
    EXPECT_EQ(Print(read), Print(model));
    ExpectSameNumbers(read, model, 0);
  }
}

TEST(TfliteFile, HasABuiltinForEveryOperator) {
  for (const Op& op : AllOperators()) {
    const auto& all = AllBuiltins();
    const bool found = std::any_of(all.begin(), all.end(),
                                   [&](const Builtin& row) { return row.op.name() == op.name(); });
    const std::set<std::string_view> unwritten{
        "erf",  "erfc",         "opaque",           "lstm",
        "svdf", "detect_boxes", "softmax_to_int16", "reduce_window"};
    EXPECT_EQ(found, !unwritten.contains(op.name())) << op.name();
  }
}

TEST(TfliteFile, RefusesANodeThatNoBuiltinExpresses) {
  StringSink sink;
  ExpectError(
      WriteTflite(ModelOf("x = input f32[2]\ny = clamp(x) lo=1 hi=2\nreturn y"), sink).status(),
      absl::StatusCode::kUnimplemented, "at 'y': no builtin is clamp lo=1 hi=2");
}

// The versions and releases are those of LiteRT's own converter.
TEST(TfliteFile, AsksForTheLowestVersionThatServes) {
  const std::tuple<const char*, int, const char*> cases[] = {
      {"conv2d(x, f32[2,1,1,4]=[1])", 1, "1.5.0"},
      {"conv2d(q, i8[2,1,1,4]{1:0}=[1])", 3, "1.14.0"},
      {"conv2d(x, i8[2,1,1,4]{1,2@0}=[1])", 5, "2.4.0"},
      {"conv2d(x, f32[2,1,1,2]=[1])", 6, "2.9.0"},
      {"depthwise_conv2d(x, f32[1,2,2,4]=[1]) dilations=[2,2]", 2, "1.12.0"},
      {"fully_connected(q, i8[2,4]{1:0}=[1]) keep_dims=true", 5, "2.0.0"},
      {"fully_connected(x, i8[2,4]{1,2@0}=[1]) asymmetric_inputs=true", 12, "2.17.0"},
      {"broadcast_to(x, [2,4,4,4])", 2, "2.5.0"},
      {"resize_bilinear(q, [2,2]) half_pixel_centers=true", 3, "2.2.0"},
      {"mul(q, q) -> {0.1:0}", 3, "1.15.0"},
  };
  for (const auto& [expression, version, release] : cases) {
    const std::string file = FileOf(
        ModelOf(Cat("x = input f32[1,4,4,4]\nq = input i8[1,4,4,4]{0.5:0}\nreturn ", expression)));
    const schema::Model& stored = *schema::GetModel(file.data());
    EXPECT_EQ(stored.operator_codes()->Get(0)->version(), version) << expression;
    const auto& bytes = *stored.buffers()->Get(stored.metadata()->Get(0)->buffer())->data();
    EXPECT_EQ(std::string(bytes.begin(), bytes.end()),
              Cat(release, std::string(16, '\0')).substr(0, 16));
  }
}

TEST(TfliteFile, AlignsBuffersAndStoresEqualOnesOnce) {
  const std::string file = FileOf(ModelOf(R"(
    x = input f32[1]
    return add(x, f32[999]=[1]), add(x, f32[1,999]=[1]), add(x, f32[999]=[2]), add(x, [1.0,2.0,3.0]))"));
  EXPECT_LT(file.size(), 3 * 999 * sizeof(float));
  for (const schema::Buffer* buffer : *schema::GetModel(file.data())->buffers()) {
    if (buffer->data() == nullptr) continue;
    EXPECT_EQ((reinterpret_cast<const char*>(buffer->data()->data()) - file.data()) % 16, 0);
  }
}

TEST(TfliteFile, PutsLargeBuffersAfterTheFlatbufferPastTheLimit) {
  const Model model = ModelOf(kManyOptions);
  const std::string file = FileOf(model, {.max_inline_bytes = 100});
  const auto& buffers = *schema::GetModel(file.data())->buffers();
  EXPECT_TRUE(std::any_of(buffers.begin(), buffers.end(), [](const schema::Buffer* buffer) {
    return buffer->size() == 4 * 3 * 2 * 4 * sizeof(float) && buffer->offset() % 16 == 0;
  }));
  EXPECT_NE(file.find("buffer_location"), std::string::npos);
  ExpectSameNumbers(Must(ReadBack(file)), model, 0);
  ExpectError(ReadBack(file.substr(0, file.size() - 100)).status(), absl::StatusCode::kDataLoss,
              "truncated");
}

TEST(TfliteFile, StripsNamesButNotSignatures) {
  const Model model = ModelOf("x = input f32[2]\nhidden_layer = neg(x)\nreturn abs(hidden_layer)");
  EXPECT_NE(FileOf(model).find("hidden_layer"), std::string::npos);
  const std::string file = FileOf(model, {.strip_names = true});
  EXPECT_EQ(file.find("hidden_layer"), std::string::npos);
  EXPECT_EQ(Must(ReadBack(file)).signatures()[0].outputs, std::vector<std::string>{"output_0"});
}

// An archive with the stored member "l" of two bytes, whose offsets count from `start`.
std::string ZipAt(uint32_t start) {
  const auto word = [](uint32_t number) {
    return std::string(reinterpret_cast<char*>(&number), 4);
  };
  const std::string facts = word(0) + word(0) + word(0x9e83486d) + word(2) + word(2) + word(1);
  const std::string member = Cat("PK\3\4\n", '\0', facts, "lab");
  const std::string entry =
      Cat("PK\1\2", word(0xa000a), facts, std::string(10, '\0'), word(start), 'l');
  return Cat(member, entry, "PK\5\6", word(0), word(0x10001), word(entry.size()),
             word(start + member.size()), '\2', '\0', "hi");
}

TEST(TfliteFile, KeepsTheZipAtItsEnd) {
  const std::string plain = FileOf(ModelOf("x = input f32[2]\nlayer = neg(x)\nreturn abs(layer)"));
  const std::string stripped = FileOf(Must(ReadBack(plain)), {.strip_names = true});
  ASSERT_NE(stripped.size(), plain.size());
  for (const std::string& zip : {ZipAt(plain.size()), ZipAt(0)}) {
    EXPECT_EQ(FileOf(Must(ReadBack(plain + zip)), {.strip_names = true}),
              stripped + ZipAt(stripped.size()));
  }
  StringSink sink;
  ExpectError(WriteTflite(Must(ReadBack(plain + ZipAt(0).substr(5))), sink).status(),
              absl::StatusCode::kDataLoss, "zip archive");
}

TEST(TfliteFile, KeepsItsDescriptionAndTheNamesAndDefaultShapesOfItsPorts) {
  Model model = ModelOf("x = input f32[n,m,3]\nreturn abs(concat(x, x) axis=1)");
  const Signature& signature = model.signatures()[0];
  model.SetFileExtras(std::make_shared<FileExtras>(
      FileExtras{"Made elsewhere.",
                 {{signature.name,
                   {{{"x", {"serving_default_x:0", {2, 5, 3}}}},
                    {{signature.outputs[0], {"Identity:0", {2, 10, 3}}}}}}}}));
  const auto tensors_of = [](const Model& read) {
    const std::string file = FileOf(read);
    std::string text = schema::GetModel(file.data())->description()->str();
    for (const auto* tensor : *schema::GetModel(file.data())->subgraphs()->Get(0)->tensors()) {
      text += Cat(' ', Ints(tensor->shape()->begin(), tensor->shape()->end()));
      if (tensor->name() && tensor->name()->str().ends_with(":0")) text += tensor->name()->str();
    }
    return text;
  };
  const Model read = Must(ReadBack(FileOf(model)));
  EXPECT_EQ(tensors_of(read),
            "Made elsewhere. [2,5,3]serving_default_x:0 [2,10,3] [2,10,3]Identity:0");
  Function& function = read.FunctionOf(read.signatures()[0]);
  EXPECT_EQ(Describe(function.inputs()[0]->shape()), "[?,?,3]");
  Must(function.Refine(function.inputs()[0], {4, Dim(), 3}));
  EXPECT_EQ(tensors_of(read),
            "Made elsewhere. [4,5,3]serving_default_x:0 [4,10,3] [4,10,3]Identity:0");
}

TEST(TfliteFile, NamesWhatIsWrongWithAFile) {
  const std::string file = FileOf(ModelOf("x = input f32[2]\nreturn add(x, [1.0, 2.0])"));
  const auto* graph = schema::GetModel(file.data())->subgraphs()->Get(0);
  const auto with_word = [&](const void* place, int32_t word) {
    std::string changed = file;
    std::memcpy(changed.data() + (static_cast<const char*>(place) - file.data()), &word,
                sizeof word);
    return changed;
  };
  const auto* operands = graph->operators()->Get(0)->inputs()->data();
  const std::pair<std::string, const char*> cases[] = {
      {"", "empty"},
      {"version https://git-lfs.github.com/spec/v1\n", "Git LFS"},
      {file.substr(0, file.size() / 2), "truncated"},
      {with_word(operands, 9), "no tensor 9"},
      {with_word(operands, 2), "used before it is computed"},
      {with_word(graph->operators()->Get(0)->outputs()->data(), 0), "written twice"},
      {with_word(graph->tensors()->Get(1)->shape()->data(), -7), "dimension is -7"},
      {with_word(graph->tensors()->Get(1)->shape()->data(), 3), "has 8 bytes"},
  };
  for (const auto& [damaged, words] : cases) {
    ExpectError(ReadBack(damaged).status(), absl::StatusCode::kDataLoss, words);
  }
}

TEST(TfliteFile, RefusesOneLongNameThatManyOperatorsShare) {
  std::string text =
      Cat("assign_variable(var_handle() name=", std::string(1 << 18, 'v'), ", 1.0)\n");
  for (int i = 0; i < 200; ++i) text += "assign_variable(var_handle() name=short, 1.0)\n";
  std::string file = FileOf(ModelOf(text + "return 1.0"));
  EXPECT_TRUE(ReadBack(file).ok());

  // Points each name at the long one, which was written first and so lies behind them all.
  const char* long_name = nullptr;
  for (const auto* stored : *schema::GetModel(file.data())->subgraphs()->Get(0)->operators()) {
    const auto* options = stored->builtin_options_as_VarHandleOptions();
    if (options == nullptr) continue;
    if (long_name == nullptr) long_name = reinterpret_cast<const char*>(options->shared_name());
    const auto* field = reinterpret_cast<const char*>(
        reinterpret_cast<const flatbuffers::Table*>(options)->GetAddressOf(
            schema::VarHandleOptions::VT_SHARED_NAME));
    const auto offset = static_cast<uint32_t>(long_name - field);
    std::memcpy(&file[field - file.data()], &offset, sizeof offset);
  }
  ExpectError(ReadBack(file).status(), absl::StatusCode::kDataLoss, "far more than");
}

TEST(TfliteFile, SurvivesChangedBytes) {
  std::mt19937 bits(3);
  int refused = 0;
  for (const std::string_view text : {kManyOptions, kStateAndLoops}) {
    const Model original = ModelOf(text);
    const std::vector<Tensor> inputs = RandomInputs(original, 1);
    const std::string file = FileOf(original);
    for (int trial = 0; trial < 1000; ++trial) {
      std::string changed = file;
      changed[bits() % file.size()] = static_cast<char>(bits());
      const absl::StatusOr<Model> model = ReadBack(changed);
      if (model.ok()) {
        Interpreter interpreter(*model, {.max_loop_iterations = 99, .max_tensor_bytes = 1 << 20});
        refused += interpreter.Run(model->signatures()[0], inputs).ok() ? 0 : 1;
      } else {
        ++refused;
      }
    }
  }
  EXPECT_GT(refused, 500);
}

TEST(Int4File, KeepsLevelsAndBlocks) {
  const Model model = ModelOf(R"(
      x = input f32[n,4]
      rows = fully_connected(x, i4[4,4]{0.5,2,1,3@0}=[1,2,-7,7,-1,0,3,-4,0,0,1,1,2,2,3,3])
      return fully_connected(rows, i4[2,4]{0.5,4,2,0.25/2}=[1,2,-8,7,-1,0,3,-4]))");
  const std::string file = FileOf(model);
  const Model read = Must(ReadBack(file));
  ExpectSameNumbers(read, model, 0);
  EXPECT_EQ(read.file_extras()->min_release, 2'21);

  const auto& tensors = *schema::GetModel(file.data())->subgraphs()->Get(0)->tensors();
  const auto blocks =
      std::find_if(tensors.begin(), tensors.end(), [](const schema::Tensor* tensor) {
        return tensor->quantization() && tensor->quantization()->details_as_BlockwiseQuantization();
      });
  ASSERT_NE(blocks, tensors.end());
  const auto* details = blocks->quantization()->details_as_BlockwiseQuantization();
  EXPECT_EQ(details->zero_points(), -1);
  EXPECT_EQ(tensors[details->scales()]->type(), schema::TensorType::FLOAT16);

  std::string damaged = file;
  const auto* table = reinterpret_cast<const flatbuffers::Table*>(details);
  const auto* size = table->GetAddressOf(schema::BlockwiseQuantization::VT_BLOCK_SIZE);
  damaged[size - reinterpret_cast<const uint8_t*>(file.data())] = 4;
  ExpectError(ReadBack(damaged).status(), absl::StatusCode::kDataLoss, "4 blocks of 4");
}

}  // namespace
}  // namespace flatlite::testing
