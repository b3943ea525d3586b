#include "reports/html_report.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <vector>

#include "absl/strings/str_replace.h"
#include "reports/wording.h"
#include "support/text.h"

namespace flatlite {
namespace {

constexpr size_t kLargestLayersShown = 12;
constexpr size_t kWorstLayersShown = 5;
constexpr size_t kLargestTensorsShown = 5;
constexpr size_t kMostTableRows = 200;
constexpr size_t kMostChartMarks = 2000;

constexpr std::string_view kStyle =
#include "html_report.css.inc"
#include "support/paths.h"
    ;

constexpr std::string_view kPageHead = R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
)";

std::string HtmlText(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    const bool special = c == '<' || c == '>' || c == '&' || c == '"' || c == '\'';
    escaped += special ? Cat("&#", static_cast<int>(c), ';') : Cat(c);
  }
  return escaped;
}

// A long one breaks after a slash.
std::string HtmlName(std::string_view name) {
  return Cat("<code>", absl::StrReplaceAll(HtmlText(Printable(name)), {{"/", "/<wbr>"}}),
             "</code>");
}

// Keras starts each layer's name with the model's, which only takes up room here.
ConversionReport WithoutModelScope(ConversionReport report) {
  std::vector<std::string*> names;
  for (LayerSummary& layer : report.file.layers) names.push_back(&layer.name);
  for (FloatLayer& layer : report.in_float) names.push_back(&layer.name);
  for (Fallback& layer : report.fallbacks) names.push_back(&layer.name);
  if (report.accuracy) {
    for (LayerAccuracy& layer : report.accuracy->layers) names.push_back(&layer.name);
  }
  if (report.file.arena) {
    for (MemoryBlock& block : report.file.arena->blocks) names.push_back(&block.name);
  }
  std::erase_if(names,
                [](const std::string* name) { return name->find('/') == std::string::npos; });
  if (names.empty()) return report;
  const std::string scope = names[0]->substr(0, names[0]->find('/') + 1);
  const auto in_scope = [&](const std::string* name) {
    return name->starts_with(scope) && name->find('/', scope.size()) != std::string::npos;
  };
  if (!std::all_of(names.begin(), names.end(), in_scope)) return report;
  for (std::string* name : names) name->erase(0, scope.size());
  return report;
}

// Cells are markup already.
std::string HtmlTable(const std::vector<std::string>& headings, const TableRows& rows) {
  std::string html = Cat("<div class=scroll><table>\n<tr><th>", Join(headings, "<th>"), '\n');
  for (size_t i = 0; i < std::min(rows.size(), kMostTableRows); ++i) {
    html += Cat("<tr><td>", Join(rows[i], "<td>"), '\n');
  }
  html += "</table></div>\n";
  if (rows.size() > kMostTableRows)
    html += Cat("<p>And ", rows.size() - kMostTableRows, " more.</p>\n");
  return html;
}

std::string HtmlSection(std::string_view heading, std::string_view introduction) {
  return Cat("<h2>", heading, "</h2>\n<p>", introduction, "</p>\n");
}

// Rectangles over the operators in running order. Positions are shares of the two axes.
class Chart {
 public:
  Chart(std::string_view style, std::string_view description)
      : svg_(Cat("<div class=scroll><svg class=", style, " role=img aria-label=\"", description,
                 "\" viewBox=\"0 0 1000 290\">\n")) {}

  void AddLevel(double y, std::string_view label) {
    svg_ += Cat("<line x1=\"", X(0), "\" x2=\"", X(1), "\" y1=\"", Y(y), "\" y2=\"", Y(y),
                "\"/><text x=\"72\" dy=\"4\" text-anchor=\"end\" y=\"", Y(y), "\">", label,
                "</text>\n");
  }

  void AddBox(double x, double width, double y, double height, std::string_view tooltip,
              bool noted) {
    svg_ += Cat("<rect", noted ? " class=noted" : "", " x=\"", X(x), "\" y=\"", Y(y + height),
                "\" width=\"", Fixed(width * kWidth, 2), "\" height=\"",
                Fixed(std::max(height * kHeight, 1.0), 2), "\"><title>", HtmlText(tooltip),
                "</title></rect>\n");
  }

  std::string Finish() const {
    return Cat(svg_, "<text x=\"", X(0), "\" y=\"282\">first operator</text><text x=\"", X(1),
               "\" y=\"282\" text-anchor=\"end\">last</text></svg></div>\n");
  }

 private:
  static constexpr double kWidth = 915;
  static constexpr double kHeight = 250;
  static std::string X(double share) { return Fixed(80 + share * kWidth, 2); }
  static std::string Y(double share) { return Fixed(12 + (1 - share) * kHeight, 2); }

  std::string svg_;
};

std::string HeadlineFigures(const ConversionReport& report) {
  std::string html = "<dl>";
  const auto add = [&](std::string_view label, const std::string& value) {
    html += Cat("<div><dt>", label, "<dd>", value, "</div>");
  };
  add("File", FormatBytes(report.file.bytes));
  add("Quantization", report.quantize);
  add("Operators", Cat(report.file.layers.size()));
  if (report.file.arena)
    add(report.micro_arena_bytes ? "Tensors" : "Arena", FormatBytes(report.file.arena->bytes));
  if (report.micro_arena_bytes) add("TFLite Micro arena", FormatBytes(*report.micro_arena_bytes));
  if (report.cmsis_nn_arena_bytes) add("With CMSIS-NN", FormatBytes(*report.cmsis_nn_arena_bytes));
  if (const std::optional<double> sqnr = LowestSqnr(report))
    add("Lowest output SQNR", Decibels(*sqnr));
  html += "</dl>\n";
  if (report.repair)
    html += Cat("<p class=warning>It was ", HtmlText(DescribeRepair(*report.repair)), ".</p>\n");
  if (report.fitting)
    html += Cat("<p>It was ", HtmlText(DescribeFitting(*report.fitting)), ".</p>\n");
  for (const std::string& warning : report.warnings) {
    html += Cat("<p class=warning>", HtmlText(warning), "</p>\n");
  }
  return html;
}

std::string InterfaceSection(const std::vector<SignatureSpec>& signatures) {
  TableRows rows;
  for (const SignatureSpec& signature : signatures) {
    for (const auto* tensors : {&signature.inputs, &signature.outputs}) {
      for (const TensorSpec& tensor : *tensors) {
        rows.push_back({HtmlName(signature.name), tensors == &signature.inputs ? "input" : "output",
                        HtmlName(tensor.name), DescribeTensor(tensor)});
      }
    }
  }
  return "<h2>Inputs and outputs</h2>\n" + HtmlTable({"Signature", "", "Name", "Type"}, rows);
}

std::string SizeSection(const ConversionReport& report) {
  std::vector<LayerSummary> layers = report.file.layers;
  std::erase_if(layers, [](const LayerSummary& layer) { return layer.constant_bytes == 0; });
  if (layers.empty()) return "";
  std::stable_sort(layers.begin(), layers.end(), [](const LayerSummary& a, const LayerSummary& b) {
    return a.constant_bytes > b.constant_bytes;
  });
  const size_t all = layers.size();
  layers.resize(std::min(all, kLargestLayersShown));
  TableRows rows;
  for (const LayerSummary& layer : layers) {
    const bool left_float =
        report.quantize.starts_with("int") && layer.type == ElementType::kFloat32;
    const double rem = 14.0 * layer.constant_bytes / layers[0].constant_bytes;
    rows.push_back({HtmlName(layer.name), layer.op, std::string(NameOf(layer.type)),
                    Cat("<div class=bar><i", left_float ? " class=float" : "",
                        " style=\"width:", Fixed(std::max(rem, 0.1), 2), "rem\"></i>",
                        FormatBytes(layer.constant_bytes), "</div>")});
  }
  return HtmlSection("Size by layer",
                     Cat(all > layers.size() ? Cat("The largest ", layers.size(), " of ") : "",
                         Counted(all, "layer"), " with constants.",
                         report.in_float.empty() ? "" : " Those in orange are left in float.")) +
         HtmlTable({"Layer", "Operator", "Result", "Constants"}, rows);
}

// The layers that add most to the worst error so far. The layer just before may be on another
// branch.
std::vector<size_t> WhereErrorGrowsMost(const std::vector<LayerAccuracy>& layers) {
  std::vector<std::pair<double, size_t>> growths;
  double worst = 0;
  for (size_t i = 0; i < layers.size(); ++i) {
    const double noise = std::pow(10, -std::max(layers[i].sqnr, 0.0) / 10);
    if (noise <= worst || IsExact(layers[i].sqnr)) continue;
    growths.emplace_back(worst - noise, i);
    worst = noise;
  }
  std::sort(growths.begin(), growths.end());
  growths.resize(std::min(growths.size(), kWorstLayersShown));
  std::vector<size_t> positions;
  for (const auto& growth : growths) positions.push_back(growth.second);
  return positions;
}

std::string LayerErrors(const std::vector<LayerAccuracy>& layers) {
  constexpr int kTopDecibels = 60;
  Chart chart("error", "SQNR of each layer, in running order");
  for (int level = 0; level <= kTopDecibels; level += 20) {
    chart.AddLevel(1.0 * level / kTopDecibels, Cat(level, " dB"));
  }
  const size_t step = layers.size() / kMostChartMarks + 1;
  const double width = 1.0 * step / layers.size();
  const auto add_bar = [&](size_t i, bool noted) {
    chart.AddBox(1.0 * i / layers.size() + width * 0.1, width * 0.8, 0,
                 std::clamp(layers[i].sqnr / kTopDecibels, 0.0, 1.0),
                 Cat(Printable(layers[i].name), ": ", Decibels(layers[i].sqnr)), noted);
  };
  for (size_t i = 0; i < layers.size(); i += step) add_bar(i, false);
  TableRows rows;
  for (const size_t i : WhereErrorGrowsMost(layers)) {
    if (layers.size() > 2 * kWorstLayersShown) add_bar(i, true);
    rows.push_back({HtmlName(layers[i].name), HtmlText(layers[i].op), Decibels(layers[i].sqnr)});
  }
  return chart.Finish() + HtmlTable({"Where the error grows most", "Operator", "SQNR"}, rows);
}

std::string LabelSection(const OutputAccuracy& output) {
  if (!output.labels) return "";
  TableRows rows;
  for (const ClassAccuracy& one : output.labels->worst_classes) {
    rows.push_back({HtmlText(DescribeClass(one)), Cat(one.rows), Cat(one.expected_right),
                    Cat(one.actual_right)});
  }
  return HtmlSection("Classes", Cat(HtmlName(output.name), " has a ",
                                    DescribeLabels(*output.labels, "float"), '.')) +
         (rows.empty()
              ? ""
              : HtmlTable({"Suffering most", "Samples", "Right in float", "Right here"}, rows));
}

std::string ErrorSection(const AccuracyReport& accuracy) {
  TableRows rows;
  for (const OutputAccuracy& output : accuracy.outputs) {
    rows.push_back({HtmlName(output.signature), HtmlName(output.name), DescribeAccuracy(output)});
  }
  std::string html = HtmlSection("Error by output",
                                 Cat("Against float, ", DescribeSamples(accuracy),
                                     ". SQNR is the ratio of signal to noise: higher is better.")) +
                     HtmlTable({"Signature", "Output", "Accuracy"}, rows);
  for (const OutputAccuracy& output : accuracy.outputs) html += LabelSection(output);
  if (accuracy.layers.empty()) return html;
  return html +
         HtmlSection(
             "Error by layer",
             "Each layer's SQNR, with the error of all before it. Point at a bar for its name.") +
         LayerErrors(accuracy.layers);
}

// Each layer has a name, an operator and a reason.
template <class Layer>
std::string ReasonsSection(const std::string& title, const std::vector<Layer>& layers,
                           const std::string& if_none) {
  if (layers.empty()) return HtmlSection(title, if_none);
  TableRows rows;
  for (const Layer& layer : layers) {
    rows.push_back({HtmlName(layer.name), HtmlText(layer.op), HtmlText(layer.reason)});
  }
  return Cat("<h2>", title, "</h2>\n", HtmlTable({"Layer", "Operator", "Why"}, rows));
}

int FullestStep(const std::vector<MemoryBlock>& blocks) {
  std::map<int, int64_t> changes;
  for (const MemoryBlock& block : blocks) {
    changes[std::max(block.first_step, 0)] += block.bytes;
    changes[block.last_step + 1] -= block.bytes;
  }
  int fullest = 0;
  int64_t most = 0;
  int64_t alive = 0;
  for (const auto& [step, change] : changes) {
    alive += change;
    if (alive > most) fullest = step;
    most = std::max(most, alive);
  }
  return fullest;
}

std::string MemorySection(const std::optional<ArenaSummary>& arena) {
  if (!arena)
    return HtmlSection("Memory plan",
                       "It depends on sizes that are unknown. Pin them with --input-shape.");
  if (arena->blocks.empty() || arena->bytes == 0) return "";
  std::vector<MemoryBlock> blocks = arena->blocks;
  double steps = 1;
  for (const MemoryBlock& block : blocks) steps = std::max(steps, block.last_step + 1.0);
  std::stable_sort(blocks.begin(), blocks.end(),
                   [](const MemoryBlock& a, const MemoryBlock& b) { return a.bytes > b.bytes; });
  blocks.resize(std::min(blocks.size(), kMostChartMarks));
  Chart chart("plan", "Each tensor's place in the arena over time");
  for (int i = 0; i <= 4; ++i) chart.AddLevel(i / 4.0, FormatBytes(arena->bytes * i / 4));
  const auto size = static_cast<double>(arena->bytes);
  const int peak = FullestStep(blocks);
  TableRows rows;
  for (const MemoryBlock& block : blocks) {
    const int first = std::max(block.first_step, 0);
    const bool at_peak = first <= peak && peak <= block.last_step;
    chart.AddBox(first / steps, (block.last_step + 1 - first) / steps, block.offset / size,
                 block.bytes / size, Cat(Printable(block.name), ": ", FormatBytes(block.bytes)),
                 at_peak);
    if (at_peak && rows.size() < kLargestTensorsShown) {
      rows.push_back({HtmlName(block.name), FormatBytes(block.bytes)});
    }
  }
  return HtmlSection("Memory plan",
                     "Each box is a tensor: its place in the arena, for as long as it is needed. "
                     "Those in orange are alive when it is fullest.") +
         chart.Finish() + HtmlTable({"The largest of them", "Size"}, rows);
}

}  // namespace

std::string HtmlReport(const ConversionReport& conversion) {
  const ConversionReport report = WithoutModelScope(conversion);
  const std::string title = HtmlText(Printable(FileNameOf(report.output)));
  std::string html = Cat(kPageHead, "<style>\n", kStyle, "</style>\n<title>", title,
                         "</title>\n<h1>", title, "</h1>\n", HeadlineFigures(report),
                         InterfaceSection(report.file.signatures), SizeSection(report));
  if (report.accuracy) html += ErrorSection(*report.accuracy);
  if (report.quantize.starts_with("int") || !report.in_float.empty())
    html += ReasonsSection("Left in float", report.in_float, "Nothing: all arithmetic is integer.");
  if (!report.accelerator.empty()) {
    html += ReasonsSection("Not on " + report.accelerator, report.fallbacks, "Nothing.");
  }
  return html + MemorySection(report.file.arena) + "</html>\n";
}

}  // namespace flatlite
