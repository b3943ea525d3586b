#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <functional>

#include "graph/ops/opaque.h"
#include "schema/tflite/model_generated.h"
#include "tests/testing/graphs.h"
#include "tflite/reader.h"
#include "tflite/writer.h"

namespace flatlite::testing {
namespace {

using Code = schema::BuiltinOperator;
using FileBuilder = flatbuffers::FlatBufferBuilder;
using Indices = std::vector<int32_t>;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

flatbuffers::Offset<void> SvdfOptions(FileBuilder& builder) {
  return schema::CreateSVDFOptions(builder, 7, schema::ActivationFunctionType::TANH, true).Union();
}

flatbuffers::Offset<schema::SparsityParameters> SparsityOf(FileBuilder& b, const Indices& indices) {
  const Indices order{0};
  const Indices segments{0, static_cast<int32_t>(indices.size())};
  const auto kind = schema::SparseIndexVector::Int32Vector;
  const auto segments_at = schema::CreateInt32VectorDirect(b, &segments).Union();
  const auto indices_at = schema::CreateInt32VectorDirect(b, &indices).Union();
  const std::vector levels{schema::CreateDimensionMetadata(b, schema::DimensionType::SPARSE_CSR, 0,
                                                           kind, segments_at, kind, indices_at)};
  return schema::CreateSparsityParametersDirect(b, &order, nullptr, &levels);
}

// x goes through `code` twice, and both share one variable tensor. Then comes a custom operator.
struct ForeignFile {
  Code code = Code::SVDF;
  schema::BuiltinOptions options_type = schema::BuiltinOptions::SVDFOptions;
  std::function<flatbuffers::Offset<void>(FileBuilder&)> options = SvdfOptions;
  Indices operands{0, -1, 1};
  Indices results{3};
  Indices inputs{0};
  Indices state_shape{1, 4};
  uint32_t state_buffer = 0;
  schema::TensorType intermediate_type = schema::TensorType::INT16;
  schema::BuiltinOptions2 second_options_type{};
  uint64_t large_options_offset = 0;
  Indices sparse_indices;  // If there are any, the table has 8 elements and holds only these.
  bool spare_subgraph = false;
  bool names_release = true;

  std::string Bytes() const {
    FileBuilder b;
    const auto real = [&](const char* name) {
      const Indices shape{1, 4};
      return schema::CreateTensorDirect(b, &shape, schema::TensorType::FLOAT32, 0, name);
    };
    const Indices any_batch{-1, 4};
    const Indices empty{0};
    const Indices three{3};
    const std::vector<float> scale{0.25F};
    const std::vector<int64_t> zero_point{3};
    const Indices eight{8};
    const bool is_sparse = !sparse_indices.empty();
    const auto sparsity = is_sparse ? SparsityOf(b, sparse_indices) : 0;
    const std::vector tensors{
        real("x"),
        schema::CreateTensorDirect(b, &state_shape, schema::TensorType::FLOAT32, state_buffer,
                                   "state", 0, true, 0, &any_batch),
        schema::CreateTensorDirect(
            b, &empty, intermediate_type, 0, "gate",
            schema::CreateQuantizationParametersDirect(b, &scale, &zero_point)),
        real("first"),
        real("second"),
        real("y"),
        schema::CreateTensorDirect(b, is_sparse ? &eight : &three, schema::TensorType::UINT8, 2,
                                   "table", 0, false, sparsity)};
    const Indices intermediates{2};
    const std::vector<uint8_t> mutates{0, 0, 1};
    const std::vector<uint8_t> custom{'"', 0, 255, '\n'};
    const Indices second{4};
    const Indices custom_operands{4, 6};
    const Indices y{5};
    const std::vector operators{
        schema::CreateOperatorDirect(b, 0, &operands, &results, options_type, options(b), nullptr,
                                     0, &mutates, &intermediates, 0, second_options_type),
        schema::CreateOperatorDirect(b, 0, &operands, &second, options_type, options(b)),
        schema::CreateOperatorDirect(b, 1, &custom_operands, &y, schema::BuiltinOptions::NONE, 0,
                                     &custom, 0, nullptr, nullptr, large_options_offset)};
    std::vector subgraphs{schema::CreateSubGraphDirect(b, &tensors, &inputs, &y, &operators)};
    if (spare_subgraph) subgraphs.push_back(schema::CreateSubGraph(b));
    const std::vector codes{schema::CreateOperatorCodeDirect(b, 0, nullptr, 4, code),
                            schema::CreateOperatorCodeDirect(b, 32, "Mine", 2)};
    const std::vector<uint8_t> release{'2', '.', '1', '3', '.', '0', 0};
    const std::vector<uint8_t> table{1, 2, 3};
    const std::vector buffers{schema::CreateBuffer(b), schema::CreateBufferDirect(b, &release),
                              schema::CreateBufferDirect(b, &table)};
    const std::vector metadata{schema::CreateMetadataDirect(b, "min_runtime_version", 1)};
    schema::FinishModelBuffer(b, schema::CreateModelDirect(b, 3, &codes, &subgraphs, "", &buffers,
                                                           names_release ? &metadata : nullptr));
    return {reinterpret_cast<const char*>(b.GetBufferPointer()), b.GetSize()};
  }

  Model Read() const {
    const auto owner = std::make_shared<const std::string>(Bytes());
    return Must(ReadTflite(std::as_bytes(std::span(*owner)), owner));
  }
};

template <class T>
std::vector<T> ItemsOf(const flatbuffers::Vector<T>* vector) {
  return vector != nullptr ? std::vector<T>(vector->begin(), vector->end()) : std::vector<T>();
}

std::vector<std::string> BuiltinNamesOf(const Model& model) {
  std::vector<std::string> names;
  for (const Node& node : model.functions()[0]->nodes()) names.push_back(BuiltinName(node));
  return names;
}

TEST(OpaqueOperators, AreReadAndRefusedOnlyWhenRun) {
  const Model model = ForeignFile().Read();
  EXPECT_THAT(BuiltinNamesOf(model), ElementsAre("SVDF", "SVDF", "CUSTOM:Mine"));
  EXPECT_TRUE(HoldsOpaque(model));
  EXPECT_FALSE(HoldsOpaque(ModelOf("x = input f32[2]\nreturn neg(x)")));
  EXPECT_EQ(Describe(model.functions()[0]->outputs()[0]->shape()), "[1,4]");
  ExpectError(TryRun(model, RandomInputs(model, 1)).status(), absl::StatusCode::kUnimplemented,
              "cannot run: CUSTOM:Mine, SVDF");
  ExpectError(RequireNoOpaque(model, "quantize"), absl::StatusCode::kUnimplemented,
              "cannot quantize: CUSTOM:Mine, SVDF");
  EXPECT_EQ(BuiltinNamesOf(ForeignFile{.code = Code{999}}.Read())[0], "builtin 999");
}

TEST(OpaqueOperators, KeepTheirCodesOptionsAndTensors) {
  for (const bool strip_names : {false, true}) {
    const Model model = ForeignFile().Read().Clone();
    model.functions()[0]->RemoveDeadNodes();  // Nothing uses the first result.
    StringSink sink;
    EXPECT_EQ(Must(WriteTflite(model, sink, {.strip_names = strip_names})).min_runtime_version,
              "2.13.0");
    const schema::Model& file = *schema::GetModel(sink.content().data());
    const schema::SubGraph& graph = *file.subgraphs()->Get(0);
    ASSERT_EQ(graph.operators()->size(), 3);

    const schema::Operator& first = *graph.operators()->Get(0);
    EXPECT_EQ(file.operator_codes()->Get(first.opcode_index())->builtin_code(), Code::SVDF);
    EXPECT_EQ(file.operator_codes()->Get(first.opcode_index())->version(), 4);
    const schema::SVDFOptions* options = first.builtin_options_as_SVDFOptions();
    ASSERT_NE(options, nullptr);
    EXPECT_EQ(options->rank(), 7);
    EXPECT_EQ(options->fused_activation_function(), schema::ActivationFunctionType::TANH);
    EXPECT_TRUE(options->asymmetric_quantize_inputs());
    EXPECT_THAT(ItemsOf(first.mutating_variable_inputs()), ElementsAre(0, 0, 1));

    const Indices operands = ItemsOf(first.inputs());
    ASSERT_THAT(operands, ElementsAre(graph.inputs()->Get(0), -1, ::testing::Ge(0)));
    EXPECT_EQ(ItemsOf(graph.operators()->Get(1)->inputs()), operands);
    const schema::Tensor& state = *graph.tensors()->Get(operands[2]);
    EXPECT_TRUE(state.is_variable());
    EXPECT_EQ(state.buffer(), 0);
    EXPECT_THAT(ItemsOf(state.shape()), ElementsAre(1, 4));
    EXPECT_EQ(flatbuffers::GetString(state.name()), strip_names ? "" : "state");
    ASSERT_EQ(ItemsOf(first.intermediates()).size(), 1);
    const schema::Tensor& gate = *graph.tensors()->Get(first.intermediates()->Get(0));
    EXPECT_FALSE(gate.is_variable());
    EXPECT_THAT(ItemsOf(gate.quantization()->scale()), ElementsAre(0.25F));

    const schema::Operator& custom = *graph.operators()->Get(2);
    const schema::OperatorCode& code = *file.operator_codes()->Get(custom.opcode_index());
    EXPECT_EQ(code.builtin_code(), Code::CUSTOM);
    EXPECT_EQ(code.deprecated_builtin_code(), 32);
    EXPECT_EQ(flatbuffers::GetString(code.custom_code()), "Mine");
    EXPECT_EQ(code.version(), 2);
    EXPECT_THAT(ItemsOf(custom.custom_options()), ElementsAre('"', 0, 255, '\n'));
  }
}

TEST(OpaqueOperators, AnEmptyTableOfAnyTypeIsKept) {
  const ForeignFile foreign{.options_type = schema::BuiltinOptions{200},
                            .options = [](FileBuilder& b) {
                              return flatbuffers::Offset<void>(b.EndTable(b.StartTable()));
                            }};
  StringSink sink;
  Must(WriteTflite(foreign.Read(), sink));
  const auto* first =
      schema::GetModel(sink.content().data())->subgraphs()->Get(0)->operators()->Get(0);
  EXPECT_EQ(first->builtin_options_type(), schema::BuiltinOptions{200});
  EXPECT_NE(first->builtin_options(), nullptr);
}

TEST(OpaqueOperators, NoReleaseIsClaimedThatTheFileDidNotName) {
  StringSink sink;
  EXPECT_THAT(
      Must(WriteTflite(ForeignFile{.names_release = false}.Read(), sink)).min_runtime_version,
      IsEmpty());
  EXPECT_EQ(sink.content().find("min_runtime_version"), std::string::npos);
}

TEST(OpaqueOperators, AKnownBuiltinThatReadsAVariableTensorIsOneToo) {
  const Model model = ForeignFile{.code = Code::ADD, .operands = {0, 1}}.Read();
  EXPECT_EQ(OperatorsOf(model), "opaque opaque opaque");
  EXPECT_THAT(BuiltinNamesOf(model), ElementsAre("ADD", "ADD", "CUSTOM:Mine"));
}

TEST(OpaqueOperators, SoIsAKnownBuiltinInAFormThatIsNotUnderstood) {
  const auto with_tanh = [](FileBuilder& b) {
    return schema::CreateAddOptions(b, schema::ActivationFunctionType::TANH).Union();
  };
  const Model add =
      ForeignFile{Code::ADD, schema::BuiltinOptions::AddOptions, with_tanh, {0, 0}}.Read();
  ExpectError(RequireNoOpaque(add, "run"), absl::StatusCode::kUnimplemented,
              "ADD (the fused activation 4 is no clamp)");
  StringSink sink;
  Must(WriteTflite(add, sink));
  const auto* first =
      schema::GetModel(sink.content().data())->subgraphs()->Get(0)->operators()->Get(0);
  EXPECT_EQ(first->builtin_options_as_AddOptions()->fused_activation_function(),
            schema::ActivationFunctionType::TANH);

  const Model less = ForeignFile{.code = Code::LESS, .operands = {0, 0}}.Read();
  EXPECT_EQ(OperatorsOf(less), "opaque opaque opaque");
  ExpectError(RequireNoOpaque(less, "run"), absl::StatusCode::kUnimplemented,
              "LESS (its result is float32, where flatlite's is bool)");
}

TEST(OpaqueOperators, WhatCannotBeCopiedExactlyIsReadButNotWritten) {
  const auto with_a_new_field = [](FileBuilder& b) {
    const flatbuffers::uoffset_t start = b.StartTable();
    b.AddElement<int32_t>(flatbuffers::FieldIndexToOffset(3), 8);
    return flatbuffers::Offset<void>(b.EndTable(start));
  };
  const auto with_a_vector = [](FileBuilder& b) {
    return schema::CreateSqueezeOptions(b, b.CreateVector(Indices{0})).Union();
  };
  const std::pair<ForeignFile, const char*> cases[] = {
      {{.options_type = schema::BuiltinOptions{200}}, "field 0 of its options (table 200)"},
      {{.options = with_a_new_field}, "field 3 of its options"},
      {{.options_type = schema::BuiltinOptions::SqueezeOptions, .options = with_a_vector},
       "field 0 of its options"},
      {{.second_options_type = schema::BuiltinOptions2{20}}, "a table that flatlite does not know"},
      {{.large_options_offset = 64}, "outside the flatbuffer"},
      {{.spare_subgraph = true}, "may name subgraphs"},
      {{.code = Code::WHILE}, "it names subgraphs"},
      {{.results = {1}}, "writes another operator's"},
      {{.inputs = {0, 1}}, "a variable tensor of it is also an input"},
      {{.state_buffer = 2}, "is given a value"},
      {{.intermediate_type = schema::TensorType::FLOAT32}, "float32 tensor of it has a scale"},
      {{.code = Code::CONV_2D, .operands = {0, 0}}, "conv2d"},
  };
  for (const auto& [foreign, words] : cases) {
    StringSink sink;
    ExpectError(WriteTflite(foreign.Read(), sink).status(), absl::StatusCode::kUnimplemented,
                words);
  }
}

TEST(OpaqueOperators, ASparseConstantIsDenseInTheGraphAndSparseInTheFile) {
  const Model model = ForeignFile{.state_shape = {2, 4}, .sparse_indices = {1, 4, 7}}.Read();
  EXPECT_THAT(NumbersOf(*model.functions()[0]->nodes().back().input(1)->constant()),
              ElementsAre(0, 1, 0, 0, 2, 0, 0, 3));
  StringSink sink;
  Must(WriteTflite(model, sink));
  const schema::Model& file = *schema::GetModel(sink.content().data());
  const schema::SubGraph& graph = *file.subgraphs()->Get(0);
  const schema::Tensor& table = *graph.tensors()->Get(graph.operators()->Get(2)->inputs()->Get(1));
  EXPECT_THAT(ItemsOf(file.buffers()->Get(table.buffer())->data()), ElementsAre(1, 2, 3));
  const auto* level = table.sparsity()->dim_metadata()->Get(0);
  EXPECT_THAT(ItemsOf(level->array_indices_as_Uint8Vector()->values()), ElementsAre(1, 4, 7));
  const schema::Tensor& state = *graph.tensors()->Get(graph.operators()->Get(0)->inputs()->Get(2));
  EXPECT_THAT(ItemsOf(state.shape()), ElementsAre(2, 4));
}

TEST(OpaqueOperators, ASparseConstantMustHoldWhatItsIndicesName) {
  const std::pair<Indices, const char*> cases[] = {
      {{1, 8}, "out of range"}, {{-1}, "out of range"}, {{0, 1, 2, 3}, "3 bytes for 4 elements"}};
  for (const auto& [indices, words] : cases) {
    const std::string file = ForeignFile{.sparse_indices = indices}.Bytes();
    ExpectError(ReadTflite(std::as_bytes(std::span(file)), nullptr).status(), Damaged("").code(),
                words);
  }
}

TEST(OpaqueOperators, AnyChangedByteGivesAnErrorOrAFileThatReadsBack) {
  const std::string file = ForeignFile{.sparse_indices = {1, 4, 7}}.Bytes();
  int written = 0;
  for (size_t at = 0; at < file.size(); ++at) {
    for (const char flipped : {'\x01', '\x04', '\x80'}) {
      std::string changed = file;
      changed[at] ^= flipped;
      const absl::StatusOr<Model> model = ReadTflite(std::as_bytes(std::span(changed)), nullptr);
      StringSink sink;
      if (!model.ok() || !WriteTflite(*model, sink).ok()) continue;
      ++written;
      EXPECT_EQ(ReadTflite(std::as_bytes(std::span(sink.content())), nullptr).status(),
                absl::OkStatus())
          << at;
    }
  }
  EXPECT_GT(written, 100);
}

}  // namespace
}  // namespace flatlite::testing
