// The targets for SavedModels, their checkpoints, their StableHLO and .tflite files.
#include <algorithm>
#include <filesystem>

#include "converter/pipeline.h"
#include "converter/stablehlo/bytecode/module.h"
#include "converter/stablehlo/import.h"
#include "converter/tensorflow/reader/checkpoint.h"
#include "converter/tensorflow/reader/crc32c.h"
#include "converter/tensorflow/reader/wire.h"
#include "graph/verifier.h"
#include "samples/random_samples.h"
#include "schema/savedmodel/saved_model.pb.h"
#include "tests/fuzz/messages.h"
#include "tests/fuzz/targets.h"
#include "tests/testing/graphs.h"
#include "tflite/reader.h"

namespace flatlite::fuzz {
namespace {

constexpr std::string_view kIndexFile = "variables/variables.index";
constexpr std::string_view kShardFile = "variables/variables.data-00000-of-00001";
constexpr size_t kMaxSeedBytes = 150'000;

std::string Word32(uint32_t word) { return {reinterpret_cast<const char*>(&word), sizeof word}; }

// `block` ends with its compression byte.
std::string WithChecksum(const std::string& block) {
  return block + Word32(Crc32c(block).Masked());
}

// An index of one data block, with the checksums that no fuzzer would find.
std::string IndexAround(std::string_view block) {
  std::string file = WithChecksum(std::string(block));
  const std::string handle = Varint(0) + Varint(block.size() - 1);
  const std::string index =
      Varint(0) + Varint(1) + Varint(handle.size()) + "\xff" + handle + Word32(0) + Word32(1);
  const std::string index_handle = Varint(file.size()) + Varint(index.size());
  std::string footer = index_handle + index_handle;
  footer.resize(40);
  return file + WithChecksum(index + '\0') + footer + Word32(0x8b80fb57) + Word32(0xdb477524);
}

// A small index has one data block, which ends where the footer says that the next block starts.
std::string FirstBlockOf(std::string_view index) {
  std::string_view footer = index.substr(index.size() - 48);
  return std::string(index.substr(0, TakeVarint(footer).value_or(4) - 4));
}

// Counts the elements computed. A valid model may take any time, so slow ones are left out.
class WorkMeter final : public RunObserver {
 public:
  void BeforeNode(const Node& node) override {
    double work = 1;
    for (const Value* output : node.outputs()) {
      work = std::max<double>(work, output->shape().element_count().number_or(1));
    }
    work_ += work;
    stop = work_ > 1e6;
  }

  std::atomic<bool> stop = false;

 private:
  double work_ = 0;
};

bool HasSmallInputs(const Function& function) {
  return std::all_of(function.inputs().begin(), function.inputs().end(), [](const Value* input) {
    double count = 1;
    for (const Dim& dim : input->shape().dims()) count *= static_cast<double>(dim.number_or(32));
    return count < 1e5;
  });
}

bool RunSignatures(const Model& model) {
  bool all_ran = true;
  for (const KernelSet kernels : {KernelSet::kReference, KernelSet::kFast}) {
    WorkMeter meter;
    Interpreter interpreter(model, {.kernels = kernels,
                                    .observer = &meter,
                                    .max_loop_iterations = 100,
                                    .cancel = &meter.stop,
                                    .max_tensor_bytes = 1 << 20});
    for (const Signature& signature : model.signatures()) {
      if (!HasSmallInputs(model.FunctionOf(signature))) return false;
      const auto samples = RandomSamples(InputsOf(model, signature), 1);
      Sample sample;
      all_ran &=
          samples.ok() && (*samples)->Next(sample).ok() && interpreter.Run(signature, sample).ok();
    }
  }
  return all_ran;
}

absl::StatusOr<std::string> ConvertForSeed(const std::string& folder, QuantizeMode mode) {
  std::vector<std::unique_ptr<SampleStream>> streams;
  const ConvertOptions options{.quantize = mode, .threads = 1};
  const auto open_samples = [&](const Model& model) -> absl::StatusOr<QuantizeSamples> {
    SamplesBySignature samples;
    for (const Signature& signature : model.signatures()) {
      if (!IsCalibrated(mode)) break;
      FL_ASSIGN_OR_RETURN(streams.emplace_back(), RandomSamples(InputsOf(model, signature), 2));
      samples[signature.name] = streams.back().get();
    }
    return QuantizeSamples{samples};
  };
  Monitor silent;
  FL_ASSIGN_OR_RETURN(const PipelineResult result,
                      RunPipeline(folder, options, nullptr, silent, nullptr, open_samples));
  StringSink sink;
  FL_RETURN_IF_ERROR(WriteTflite(result.model, sink, {.strip_names = true}).status());
  return sink.content();
}

// Without the saving code and the fields that nothing reads, where most mutations would be wasted.
std::string LeanGraph(const std::string& encoded) {
  proto::SavedModel model;
  if (!model.ParseFromString(encoded)) return encoded;
  model.DiscardUnknownFields();
  const auto erase_if = [](auto& list, const auto& is_spare) {
    list.erase(std::remove_if(list.begin(), list.end(), is_spare), list.end());
  };
  const auto is_hint = [](const proto::AttrEntry& attribute) {
    return attribute.key().starts_with("_") || attribute.key() == "config_proto";
  };
  for (proto::MetaGraphDef& meta : *model.mutable_meta_graphs()) {
    auto& functions = *meta.mutable_graph_def()->mutable_library()->mutable_function();
    erase_if(functions, [](const proto::FunctionDef& function) {
      return function.signature().name().starts_with("__inference__traced_save");
    });
    for (proto::FunctionDef& function : functions) {
      for (proto::NodeDef& node : *function.mutable_node_def()) {
        erase_if(*node.mutable_attr(), is_hint);
      }
    }
  }
  return model.SerializeAsString();
}

}  // namespace

// The input bundles one data block, a shard, and perhaps a whole index to use instead.
bool RunCheckpoint(std::string_view input) {
  const std::vector<std::string_view> parts = Unbundle(input, 3);
  const std::string index = parts[0].empty() ? std::string(parts[2]) : IndexAround(parts[0]);
  WriteScratch(kShardFile, parts[1]);
  std::filesystem::path prefix = WriteScratch(kIndexFile, index);
  const auto checkpoint = Checkpoint::Open(prefix.replace_extension());
  if (!checkpoint.ok()) return false;
  bool any_read = false;
  for (const auto& entry : testing::Must(ReadSortedTable(index))) {
    for (const std::string_view slice : {"", "4 3 2,2:-"}) {
      const absl::StatusOr<Tensor> tensor = (*checkpoint)->Read(entry.first, slice);
      any_read |= tensor.ok() && Identical(*tensor, tensor->Clone());
    }
  }
  (*checkpoint)->KeyOfObject(1).IgnoreError();
  return any_read;
}

std::vector<std::string> CheckpointSeeds() {
  std::vector<std::string> seeds;
  for (const std::string& folder : SeedModels()) {
    const std::string index = ContentOf(Cat(folder, '/', kIndexFile));
    const std::string shard = ContentOf(Cat(folder, '/', kShardFile));
    if (shard.empty() || shard.size() > 8000) continue;
    seeds.push_back(Bundle({FirstBlockOf(index), shard}));
    seeds.push_back(Bundle({"", shard, index}));
  }
  return seeds;
}

// The input bundles saved_model.pb, its index and its shard. What converts must read back.
bool RunGraph(std::string_view input) {
  const std::vector<std::string_view> parts = Unbundle(input, 3);
  WriteScratch(kIndexFile, parts[1]);
  WriteScratch(kShardFile, parts[2]);
  Monitor silent;
  ConvertOptions options;
  options.threads = 1;
  const auto result =
      RunPipeline(WriteScratch("saved_model.pb", parts[0]), options, nullptr, silent);
  if (absl::IsInternal(result.status())) testing::Must(result.status());
  if (!result.ok() || result->file.bytes > kMaxSeedBytes * 10) return false;
  StringSink sink;
  testing::Must(WriteTflite(result->model, sink));
  RunSignatures(testing::Must(ReadTflite(std::as_bytes(std::span(sink.content())), nullptr)));
  return true;
}

std::vector<std::string> GraphSeeds() {
  std::vector<std::string> seeds;
  for (const std::string& folder : SeedModels()) {
    std::string seed =
        Bundle({LeanGraph(ContentOf(folder + "/saved_model.pb")),
                ContentOf(Cat(folder, '/', kIndexFile)), ContentOf(Cat(folder, '/', kShardFile))});
    if (seed.size() < kMaxSeedBytes) seeds.push_back(std::move(seed));
  }
  return seeds;
}

// The input is a module, which is given tensors of the types that it declares.
bool RunStablehlo(std::string_view input) {
  absl::StatusOr<stablehlo::Module> module = stablehlo::Module::Read(input);
  const stablehlo::Region* main = module.ok() ? module->FindFunction("main") : nullptr;
  if (main == nullptr) return false;
  Model model;
  Function& function = model.AddFunction("main");
  stablehlo::ModuleCall call{.bytecode = input, .origin = std::make_shared<Origin>()};
  Signature signature{.name = "main", .function = "main"};
  for (const int index : main->argument_types) {
    const stablehlo::DeclaredType& type = module->tables().TypeAt(index);
    if (type.kind != stablehlo::DeclaredType::kTensor) continue;
    Ints dims;
    for (const Dim& dim : type.shape.dims()) dims.push_back(dim.number_or(3));
    const auto is_large = [](int64_t size) { return size > 64; };
    if (dims.size() > 6 || std::ranges::any_of(dims, is_large) || type.dtype == DType::kC64)
      return false;
    const DType held = IsFloat(type.dtype) ? DType::kF32 : type.dtype;
    signature.inputs.push_back(Cat("x", call.arguments.size()));
    call.arguments.push_back({function.AddInput(signature.inputs.back(), {held, Shape(dims)})});
  }
  const auto results = stablehlo::ImportModule(call, function);
  if (absl::IsInternal(results.status())) testing::Must(results.status());
  if (!results.ok()) return false;
  Values outputs;
  for (const stablehlo::Parts& result : *results) {
    signature.outputs.push_back(Cat("y", signature.outputs.size()));
    outputs.push_back(result.real);
  }
  function.SetOutputs(outputs);
  model.signatures().push_back(std::move(signature));
  testing::Must(Verify(model));
  return RunSignatures(model);
}

std::vector<std::string> StablehloSeeds() {
  proto::SavedModel model;
  std::vector<std::string> seeds;
  if (!model.ParseFromString(ContentOf(testing::TestData("stablehlo/saved_model.pb")))) return {};
  for (const proto::NodeDef& node : model.meta_graphs(0).graph_def().node()) {
    for (const proto::AttrEntry& attribute : node.attr()) {
      if (attribute.key() == "module") seeds.push_back(attribute.value().s());
    }
  }
  return seeds;
}

bool RunTflite(std::string_view input) {
  const absl::StatusOr<Model> model = ReadTflite(std::as_bytes(std::span(input)), nullptr);
  return model.ok() && RunSignatures(*model);
}

std::vector<std::string> TfliteSeeds() {
  std::vector<std::string> seeds;
  for (const std::string& folder : SeedModels()) {
    for (const QuantizeMode mode : {QuantizeMode::kNone, QuantizeMode::kDynamic,
                                    QuantizeMode::kInt8, QuantizeMode::kInt16x8}) {
      const absl::StatusOr<std::string> file = ConvertForSeed(folder, mode);
      if (file.ok() && file->size() < kMaxSeedBytes / 5) seeds.push_back(*file);
    }
  }
  return seeds;
}

}  // namespace flatlite::fuzz
