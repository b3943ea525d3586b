#include "converter/tensorflow/importer/obstacles.h"

#include <map>
#include <unordered_set>
#include <utility>

namespace flatlite::importer {
namespace {

struct Advice {
  std::vector<std::string_view> name_parts;
  std::string_view text;
};

// The first entry with a substring of the operation's name applies.
const std::vector<Advice>& AllAdvice() {
  static const auto* const advice = new std::vector<Advice>{
      {{"Save", "Restore", "MergeV2Checkpoints"},
       "a .tflite file cannot touch files: export signatures that return the weights and assign "
       "them, and let the app store them"},
      {{"DecodeJpeg", "DecodePng", "DecodeGif", "DecodeBmp", "DecodeImage", "DecodeAndCrop"},
       "decode images before the model"},
      {{"EncodeJpeg", "EncodePng", "EncodeWav", "EncodeBase64"}, "encode after the model"},
      {{"ParseExample", "ParseSingle", "ParseSequence"},
       "export a signature that takes tensors, not tf.Example"},
      {{"CTC"}, "return the logits, and decode them after the model"},
      {{"Decode", "ParseTensor", "ReadFile"}, "decode data before the model"},
      {{"String", "Regex", "Unicode", "Substr", "ReduceJoin", "Tokenize", "Sentencepiece"},
       "process text before the model"},
      {{"SimpleML"}, "decision forests need their own runtime"},
      {{"PyFunc"}, "write the Python function with TensorFlow operations"},
      {{"Cudnn"}, "export the recurrent layer without cuDNN"},
      {{"TPU"}, "export the model for the CPU"},
      {{"SparseApply"}, "train the embedding with plain SGD, Adam or any optimizer of Keras 3"},
      {{"Ragged", "Sparse"}, "use dense, padded tensors"},
      {{"Dataset", "Iterator", "Queue"}, "feed the model through its inputs"},
      {{"Apply"}, "train with SGD, Adam, RMSprop, Adagrad or any optimizer of Keras 3"},
      {{"Grad", "Backprop"}, "freeze the layers up to this one, or export the model for inference"},
  };
  return *advice;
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

std::vector<RefusedOperation> Obstacles::Needed() const {
  std::vector<RefusedOperation> operations;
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

}  // namespace flatlite::importer
