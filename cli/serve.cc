// The process behind Python's flatlite.Interpreter. It holds one Runner, and answers each request
// on standard input with a reply on standard output, until the input ends.
//
// A message is a count and then that many fields, each a size and its bytes. Numbers are 64 bits
// wide, in the machine's order. An array is a field with its shape, and then one with its elements,
// or one for each string. A reply starts with "ok", or is the JSON of an error.
//
//   load FILE                  ok
//   run SIGNATURE ARRAY...     ok (NAME ARRAY)...
//   shapes SIGNATURE SHAPE...  ok SHAPE...          A size or a rank that is unknown is -1.
//   reset                      ok

#include <cstdio>
#include <cstring>
#include <deque>
#include <optional>
#include <utility>

#include "cli/json_output.h"
#include "cli/shared_options.h"
#include "cli/values.h"

namespace flatlite::cli {
namespace {

using Field = std::vector<std::byte>;

Field FieldOf(const auto& items) {
  const auto bytes = std::as_bytes(std::span(items));
  return {bytes.begin(), bytes.end()};
}

class Message {
 public:
  // Empty at the end of the input.
  static std::optional<Message> Read() {
    Message message;
    uint64_t count = 0;
    if (!ReadBytes(&count, sizeof count)) return std::nullopt;
    for (uint64_t size = 0; count > 0; --count) {
      if (!ReadBytes(&size, sizeof size)) return std::nullopt;
      if (size > kLargestField) throw UsageError("the input is not from the Python package");
      if (!ReadBytes(message.fields_.emplace_back(size).data(), size)) return std::nullopt;
    }
    return message;
  }

  void Write() const {
    const auto write_number = [](uint64_t number) {
      std::fwrite(&number, sizeof number, 1, stdout);
    };
    write_number(fields_.size());
    for (const Field& field : fields_) {
      write_number(field.size());
      if (!field.empty()) std::fwrite(field.data(), 1, field.size(), stdout);
    }
    std::fflush(stdout);
  }

  bool empty() const { return fields_.empty(); }
  void Add(Field field) { fields_.push_back(std::move(field)); }
  void AddText(std::string_view text) { Add(FieldOf(text)); }
  void AddArray(Array array) {
    Add(FieldOf(array.shape));
    for (const std::string& text : array.strings) AddText(text);
    if (array.type != ElementType::kString) Add(std::move(array.bytes));
  }

  Field Take() {
    if (empty()) throw UsageError("the request is too short");
    Field field = std::move(fields_.front());
    fields_.pop_front();
    return field;
  }
  std::string TakeText() {
    const Field field = Take();
    return {reinterpret_cast<const char*>(field.data()), field.size()};
  }
  std::vector<int64_t> TakeShape() {
    const Field field = Take();
    std::vector<int64_t> shape(field.size() / sizeof(int64_t));
    if (!shape.empty()) std::memcpy(shape.data(), field.data(), shape.size() * sizeof(int64_t));
    return shape;
  }
  Array TakeArray(ElementType type) {
    Array array{.type = type, .shape = TakeShape()};
    if (type != ElementType::kString) {
      array.bytes = Take();
      return array;
    }
    uint64_t count = 1;
    for (const int64_t size : array.shape) count *= size;
    while (array.strings.size() < count) array.strings.push_back(TakeText());
    return array;
  }

 private:
  static constexpr uint64_t kLargestField = uint64_t{1} << 40;

  static bool ReadBytes(void* place, size_t size) {
    return size == 0 || std::fread(place, 1, size, stdin) == size;
  }

  std::deque<Field> fields_;
};

class ServeCommand final : public Command {
 public:
  Help help() const override { return {"serve", "", "  None: the Python package starts it\n"}; }

  std::vector<OptionGroup> Options() override {
    return {{"Options",
             {ChoiceOption("--kernels", "fast|reference", "As for run", options_.kernels),
              ThreadsOption(options_.threads)}}};
  }

  int Run(Console& console) override {
    while (std::optional<Message> request = Message::Read()) {
      Message reply;
      try {
        reply = Answer(*request);
      } catch (const Error& error) {
        reply.AddText(ToJson(error, console));
      }
      reply.Write();
    }
    return 0;
  }

 private:
  Message Answer(Message& request) {
    Message reply;
    reply.AddText("ok");
    const std::string verb = request.TakeText();
    if (!runner_ && verb == "load") {
      file_ = request.Take();
      runner_ = Runner::FromMemory(file_, options_);
      signatures_ = runner_->signatures();
    } else if (runner_ && verb == "run") {
      RunSignature(request, reply);
    } else if (runner_ && verb == "shapes") {
      InferShapes(request, reply);
    } else if (runner_ && verb == "reset") {
      runner_->ResetState();
    } else {
      throw UsageError("the request ", Quoted(verb), " is out of place");
    }
    return reply;
  }

  // The default for an empty name.
  const SignatureSpec& SignatureNamed(const std::string& name) const {
    for (const SignatureSpec& signature : signatures_) {
      if (name.empty() || signature.name == name) return signature;
    }
    throw UsageError("there is no signature ", Quoted(name));
  }

  void RunSignature(Message& request, Message& reply) {
    const SignatureSpec& signature = SignatureNamed(request.TakeText());
    NamedArrays inputs;
    for (const TensorSpec& input : signature.inputs) {
      inputs[input.name] = request.TakeArray(input.type);
    }
    NamedArrays outputs = runner_->Run(inputs, signature.name);
    for (const TensorSpec& output : signature.outputs) {
      reply.AddText(output.name);
      reply.AddArray(std::move(outputs.at(output.name)));
    }
  }

  void InferShapes(Message& request, Message& reply) {
    const std::string signature = request.TakeText();
    std::vector<std::vector<int64_t>> shapes;
    while (!request.empty()) shapes.push_back(request.TakeShape());
    for (const TensorSpec& output : runner_->OutputsFor(shapes, signature)) {
      reply.Add(FieldOf(output.shape.value_or(std::vector<int64_t>{-1})));
    }
  }

  RunnerOptions options_;
  Field file_;  // The runner points into it.
  std::optional<Runner> runner_;
  std::vector<SignatureSpec> signatures_;
};

}  // namespace

std::unique_ptr<Command> MakeServeCommand() { return std::make_unique<ServeCommand>(); }

}  // namespace flatlite::cli
