#include "converter/tensorflow/importer/obstacles.h"

#include <algorithm>
#include <map>
#include <unordered_set>
#include <utility>

#include "support/status.h"

namespace flatlite::importer {
namespace {

struct Advice {
  std::vector<std::string_view> name_parts;
  std::string_view text;
};

// The first that has a part of the operation's name counts.
const std::vector<Advice>& AllAdvice() {
  static const auto* const advice = new std::vector<Advice>{
      {{"DecodeJpeg", "DecodePng", "DecodeGif", "DecodeBmp", "DecodeImage", "DecodeAndCrop"},
       "decode images before the model"},
      {{"EncodeJpeg", "EncodePng", "EncodeWav", "EncodeBase64"}, "encode after the model"},
      {{"ParseExample", "ParseSingle", "ParseSequence"},
       "export a signature that takes tensors, not tf.Example"},
      {{"CTC"}, "return the logits, and decode them after the model"},
      {{"Decode", "ParseTensor", "ReadFile"}, "decode data before the model"},
      {{"String", "Regex", "Unicode", "Substr", "ReduceJoin", "Tokenize", "Sentencepiece"},
       "process text before the model"},
      {{"XlaCallModule"}, "export without StableHLO, as from Keras's TensorFlow backend"},
      {{"Xla"}, "export without XLA operations (jax2tf: enable_xla=False)"},
      {{"SimpleML"}, "decision forests need their own runtime"},
      {{"PyFunc"}, "write the Python function with TensorFlow operations"},
      {{"Cudnn"}, "export the recurrent layer without cuDNN"},
      {{"TPU"}, "export the model for the CPU"},
      {{"Ragged", "Sparse"}, "use dense, padded tensors"},
      {{"Dataset", "Iterator", "Queue"}, "feed the model through its inputs"},
      {{"Grad", "Backprop", "ResourceApply"}, "export the model for inference"},
  };
  return *advice;
}

constexpr size_t kDetailedListBytes = 850;
constexpr size_t kShortListBytes = 200;

std::string PaddedTo(std::string text, size_t width) {
  text.resize(std::max(text.size(), width), ' ');
  return text;
}

// As many as fit, and how many do not.
std::string ShortList(const std::vector<std::string>& names) {
  std::string text;
  for (size_t i = 0; i < names.size(); ++i) {
    const std::string name = Printable(names[i]);
    if (i > 0 && text.size() + name.size() > kShortListBytes) {
      return Cat(text, " and ", names.size() - i, " more");
    }
    text += Cat(i > 0 ? ", " : "", name);
  }
  return text;
}

}  // namespace

int Obstacles::Add(const SourceNode* node, std::string advice, std::vector<int> behind) {
  obstacles_.push_back({node, std::move(advice), std::move(behind)});
  return static_cast<int>(obstacles_.size()) - 1;
}

void Obstacles::MarkNeeded(int obstacle) {
  ++marks_;
  std::vector<int> pending{obstacle};
  while (!pending.empty()) {
    Obstacle& next = obstacles_[pending.back()];
    pending.pop_back();
    if (std::exchange(next.needed, true)) continue;
    pending.insert(pending.end(), next.behind.begin(), next.behind.end());
  }
}

std::vector<UnsupportedOperation> Obstacles::Needed() const {
  std::vector<UnsupportedOperation> operations;
  std::map<std::string_view, size_t> positions;
  std::unordered_set<const SourceNode*> counted;  // A loop's body may be imported more than once.
  for (const Obstacle& obstacle : obstacles_) {
    const SourceNode* node = obstacle.node;
    if (!obstacle.needed || node == nullptr || !counted.insert(node).second) continue;
    const auto [position, is_new] = positions.emplace(node->op, operations.size());
    if (is_new) operations.push_back({node->op, 0, node->origin->layer, obstacle.advice});
    ++operations[position->second].node_count;
  }
  return operations;
}

std::string_view AdviceFor(std::string_view operation) {
  for (const Advice& advice : AllAdvice()) {
    for (const std::string_view part : advice.name_parts) {
      if (operation.find(part) != std::string_view::npos) return advice.text;
    }
  }
  return {};
}

absl::Status RefusalError(const ImportRefusal& refusal) {
  const auto count = static_cast<int64_t>(refusal.operations.size());
  std::string message =
      Cat(Counted(count, "operation"), count == 1 ? " has" : " have", " no .tflite equivalent");

  size_t name_width = 0;
  for (const UnsupportedOperation& operation : refusal.operations) {
    name_width = std::max(name_width, std::min<size_t>(operation.operation.size(), 30));
  }
  std::vector<std::string> others;
  for (const UnsupportedOperation& operation : refusal.operations) {
    const std::string line = Cat(
        "\n  ", PaddedTo(Printable(operation.operation), name_width), "   ",
        Counted(operation.node_count, "node"), operation.node_count == 1 ? ", at " : ", first at ",
        Printable(operation.first_layer), operation.advice.empty() ? "" : "   ", operation.advice);
    if (others.empty() && message.size() + line.size() <= kDetailedListBytes) {
      message += line;
    } else {
      others.push_back(operation.operation);
    }
  }
  if (!others.empty()) message += Cat("\n  also ", ShortList(others));

  if (!refusal.convertible_signatures.empty()) {
    message += Cat("\nThese signatures do convert, if chosen with --signature: ",
                   ShortList(refusal.convertible_signatures));
  }
  return Unsupported(message,
                     "\nTo leave out a part of the model, cut it off with --cut-input NAME=TENSOR "
                     "or --cut-output NAME=TENSOR.");
}

}  // namespace flatlite::importer
