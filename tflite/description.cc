#include "tflite/description.h"

#include <algorithm>
#include <cmath>

#include "schema/tflite/metadata_generated.h"

namespace flatlite {
namespace {

constexpr char kNoteName[] = "flatlite.pixels";
constexpr std::pair<std::string_view, bool PixelPreparation::*> kNotedWords[] = {
    {"crop;", &PixelPreparation::crop},
    {"bgr;", &PixelPreparation::bgr},
    {"quantize;", &PixelPreparation::is_not_stored}};

template <class T>
std::vector<const T*> TablesOf(const flatbuffers::Vector<flatbuffers::Offset<T>>* tables) {
  std::vector<const T*> all;
  for (uint32_t i = 0; tables != nullptr && i < tables->size(); ++i) all.push_back(tables->Get(i));
  return all;
}

void ReadScaling(const metadata::Port& input, PixelPreparation& pixels) {
  std::vector<const metadata::Normalization*> stated;
  for (const metadata::Step* step : TablesOf(input.steps())) {
    if (const auto* normalization = step->options_as_Normalization())
      stated.push_back(normalization);
  }
  if (stated.size() != 1 || stated[0]->mean() == nullptr || stated[0]->deviation() == nullptr)
    return;
  const std::vector<float> mean(stated[0]->mean()->begin(), stated[0]->mean()->end());
  const std::vector<float> deviation(stated[0]->deviation()->begin(),
                                     stated[0]->deviation()->end());
  if (!mean.empty() && !deviation.empty() &&
      std::ranges::all_of(mean, [](float x) { return std::isfinite(x); }) &&
      std::ranges::all_of(deviation, [](float x) { return std::isnormal(x); })) {
    pixels.mean = mean;
    pixels.deviation = deviation;
  }
}

void ReadImageInput(const metadata::Subgraph& subgraph, ModelDescription& description) {
  const metadata::Port& input = *subgraph.inputs()->Get(0);
  ReadScaling(input, description.pixels);
  const metadata::Image* image =
      input.content() != nullptr ? input.content()->kind_as_Image() : nullptr;
  description.is_grey = image != nullptr && image->colours() == metadata::Colours::Grey;
  for (const metadata::Note* note : TablesOf(subgraph.notes())) {
    if (flatbuffers::GetString(note->name()) != kNoteName || note->text() == nullptr) continue;
    const std::string text(note->text()->begin(), note->text()->end());
    for (const auto& [word, field] : kNotedWords)
      description.pixels.*field = text.find(word) != std::string::npos;
  }
}

DescribedOutput ReadOutput(const metadata::Port& port) {
  DescribedOutput output{flatbuffers::GetString(port.name())};
  // Further ones are translations.
  for (const metadata::File* file : TablesOf(port.files())) {
    if (file->role() == metadata::FileRole::ClassNames && output.labels_file.empty())
      output.labels_file = flatbuffers::GetString(file->name());
  }
  return output;
}

using PortOffset = flatbuffers::Offset<metadata::Port>;

PortOffset EncodeInput(flatbuffers::FlatBufferBuilder& out, const std::string& name,
                       const ModelDescription& description) {
  const PixelPreparation& pixels = description.pixels;
  if (pixels.mean.empty()) return metadata::CreatePortDirect(out, name.c_str());
  // MediaPipe refuses other colour spaces, which is better than feeding the model wrong numbers.
  metadata::Colours colours =
      description.is_grey ? metadata::Colours::Grey : metadata::Colours::Rgb;
  if (pixels.bgr || pixels.is_not_stored) colours = metadata::Colours::Other;
  const auto content = metadata::CreateContent(out, metadata::ContentKind::Image,
                                               metadata::CreateImage(out, colours).Union());
  const std::vector steps{metadata::CreateStep(
      out, metadata::StepOptions::Normalization,
      metadata::CreateNormalizationDirect(out, &pixels.mean, &pixels.deviation).Union())};
  return metadata::CreatePortDirect(out, name.c_str(), content, &steps);
}

PortOffset EncodeOutput(flatbuffers::FlatBufferBuilder& out, const DescribedOutput& output) {
  const auto content = metadata::CreateContent(out, metadata::ContentKind::Features,
                                               metadata::CreateFeatures(out).Union());
  std::vector<flatbuffers::Offset<metadata::File>> files;
  if (!output.labels_file.empty())
    files.push_back(metadata::CreateFileDirect(out, output.labels_file.c_str(),
                                               metadata::FileRole::ClassNames));
  return metadata::CreatePortDirect(out, output.name.c_str(), content, nullptr,
                                    files.empty() ? nullptr : &files);
}

}  // namespace

std::optional<ModelDescription> DescriptionOf(const Model& model) {
  const auto attachment = model.metadata().find(kDescriptionKey);
  if (attachment == model.metadata().end() ||
      attachment->second.size() >= FLATBUFFERS_MAX_BUFFER_SIZE)
    return std::nullopt;
  const auto* bytes = reinterpret_cast<const uint8_t*>(attachment->second.data());
  flatbuffers::Verifier verifier(bytes, attachment->second.size());
  if (!metadata::VerifyRootBuffer(verifier)) return std::nullopt;
  const metadata::Root& root = *metadata::GetRoot(bytes);
  ModelDescription description{
      flatbuffers::GetString(root.name()), flatbuffers::GetString(root.summary()),
      flatbuffers::GetString(root.author()), flatbuffers::GetString(root.licence())};
  const std::vector<const metadata::Subgraph*> subgraphs = TablesOf(root.subgraphs());
  if (subgraphs.size() != 1) return description;
  // Ports may share one string, so their names could add up to far more than the attachment.
  size_t text_bytes = 0;
  for (const metadata::Port* input : TablesOf(subgraphs[0]->inputs())) {
    text_bytes += description.inputs.emplace_back(flatbuffers::GetString(input->name())).size();
    if (text_bytes > attachment->second.size()) return std::nullopt;
  }
  for (const metadata::Port* port : TablesOf(subgraphs[0]->outputs())) {
    const DescribedOutput& output = description.outputs.emplace_back(ReadOutput(*port));
    text_bytes += output.name.size() + output.labels_file.size();
    if (text_bytes > attachment->second.size()) return std::nullopt;
  }
  if (description.inputs.size() == 1) ReadImageInput(*subgraphs[0], description);
  return description;
}

std::string EncodeDescription(const ModelDescription& description) {
  flatbuffers::FlatBufferBuilder out;
  std::vector<PortOffset> inputs;
  std::vector<PortOffset> outputs;
  for (const std::string& name : description.inputs)
    inputs.push_back(EncodeInput(out, name, description));
  for (const DescribedOutput& output : description.outputs)
    outputs.push_back(EncodeOutput(out, output));
  std::vector<uint8_t> words;
  for (const auto& [word, field] : kNotedWords) {
    if (description.pixels.*field) words.insert(words.end(), word.begin(), word.end());
  }
  std::vector<flatbuffers::Offset<metadata::Note>> notes;
  if (!words.empty()) notes.push_back(metadata::CreateNoteDirect(out, kNoteName, &words));
  const std::vector subgraphs{
      metadata::CreateSubgraphDirect(out, &inputs, &outputs, notes.empty() ? nullptr : &notes)};
  const auto given = [](const std::string& text) { return text.empty() ? nullptr : text.c_str(); };
  metadata::FinishRootBuffer(
      out, metadata::CreateRootDirect(out, given(description.name), given(description.summary),
                                      &subgraphs, given(description.author),
                                      given(description.licence)));
  return {reinterpret_cast<const char*>(out.GetBufferPointer()), out.GetSize()};
}

bool Describes(const ModelDescription& description, const Model& model,
               const Signature& signature) {
  if (model.signatures().size() == 1) return description.inputs.size() == signature.inputs.size();
  return signature.name == model.signatures()[0].name && description.inputs == signature.inputs &&
         std::ranges::equal(description.outputs, signature.outputs, {}, &DescribedOutput::name);
}

}  // namespace flatlite
