#include <utility>

#include "api/runtime/public_types.h"
#include "flatlite/runtime.h"
#include "support/errors.h"
#include "tflite/reader.h"

namespace flatlite {

std::string_view v1::Version() { return FLATLITE_VERSION; }

struct Runner::Loaded {
  Loaded(Model read, const RunnerOptions& options)
      : model(std::move(read)), interpreter(model, ToInterpreterOptions(options)) {}

  Model model;
  Interpreter interpreter;
};

Runner::Runner(std::unique_ptr<Loaded> loaded) : loaded_(std::move(loaded)) {}
Runner::Runner(Runner&&) noexcept = default;
Runner& Runner::operator=(Runner&&) noexcept = default;
Runner::~Runner() = default;

Runner Runner::FromFile(const std::string& path, const RunnerOptions& options) {
  return WithinMemory(
      [&] { return Runner(std::make_unique<Loaded>(OrThrow(ReadTfliteFile(path)), options)); });
}

Runner Runner::FromMemory(std::span<const std::byte> bytes, const RunnerOptions& options) {
  return WithinMemory([&] {
    return Runner(std::make_unique<Loaded>(OrThrow(ReadTflite(bytes, nullptr)), options));
  });
}

std::vector<SignatureSpec> Runner::signatures() const { return SignatureSpecs(loaded_->model); }

NamedArrays Runner::Run(const NamedArrays& inputs, std::string_view signature) {
  return WithinMemory([&] {
    const Signature& called = *OrThrow(loaded_->model.FindSignature(signature));
    std::vector<Tensor> arguments = OrThrow(ViewInputs(inputs, called.inputs));
    const Values& declared = loaded_->model.FunctionOf(called).inputs();
    for (size_t i = 0; i < arguments.size(); ++i) {
      arguments[i] = arguments[i].WithQuantization(declared[i]->quantization());
    }
    const std::span<const Tensor> results = OrThrow(loaded_->interpreter.Run(called, arguments));
    NamedArrays outputs;
    for (size_t i = 0; i < results.size(); ++i) outputs[called.outputs[i]] = ToArray(results[i]);
    return outputs;
  });
}

std::vector<TensorSpec> Runner::OutputsFor(const std::vector<std::vector<int64_t>>& input_shapes,
                                           std::string_view signature) {
  return WithinMemory([&] {
    const Signature& called = *OrThrow(loaded_->model.FindSignature(signature));
    for (const Ints& dims : input_shapes) {
      if (const std::string problem = CheckDims(dims); !problem.empty()) {
        throw Error(ErrorKind::kWrongUsage, problem);
      }
    }
    const std::vector<Shape> shapes =
        OrThrow(loaded_->interpreter.OutputShapes(called, input_shapes));
    std::vector<TensorSpec> outputs;
    for (size_t i = 0; i < shapes.size(); ++i) {
      Type type = loaded_->model.FunctionOf(called).outputs()[i]->type();
      type.shape = shapes[i];
      outputs.push_back(SpecOf(called.outputs[i], type));
    }
    return outputs;
  });
}

void Runner::ResetState() { loaded_->interpreter.ResetState(); }

}  // namespace flatlite
