#include <algorithm>
#include <map>

#include "graph/ops/elementwise.h"
#include "graph/ops/indexing.h"
#include "graph/ops/layout.h"
#include "graph/ops/neural.h"
#include "graph/ops/opaque.h"
#include "graph/ops/shaping.h"
#include "support/text.h"
#include "tflite/builtins.h"
#include "tflite/writer.h"

namespace flatlite {
namespace {

const Value* MainOperand(const Node& node) {
  const Op& op = node.op();
  if (op.Is<ops::Quantize>()) return node.output();
  if (op.Is<ops::TransposeConv2D>() || op.Is<ops::SparseToDense>()) return node.input(2);
  const bool second = op.Is<ops::Split>() || op.Is<ops::Fill>() || op.Is<ops::EmbeddingLookup>() ||
                      op.Is<ops::Select>() || op.Is<ops::SelectRows>();
  return node.input(second ? 1 : 0);
}

uint64_t NeedsOfType(DType dtype) {
  switch (dtype) {
    case DType::kI8: return kInt8;
    case DType::kI16: return kInt16;
    case DType::kI32: return kInt32;
    case DType::kI64: return kInt64;
    case DType::kU8: return kUint8;
    case DType::kU16: return kUint16;
    case DType::kU32: return kUint32;
    case DType::kBool: return kBoolean;
    case DType::kString: return kStrings;
    case DType::kF32: return kFloat32;
    case DType::kF16:
    case DType::kF64: return kOtherFloat;
    case DType::kC64: return kComplex;
    default: return kNothing;
  }
}

uint64_t NeedsOfRank(int rank) {
  return (rank == 3 ? kRank3 : kNothing) | (rank >= 5 ? kRank5 : kNothing) |
         (rank >= 6 ? kRank6 : kNothing);
}

uint64_t NeedsOf(const Node& node) {
  const Value* main = MainOperand(node);
  if (main == nullptr) return kNothing;
  uint64_t needs = NeedsOfType(main->dtype());
  if (node.As<ops::Cast>()) needs |= NeedsOfType(node.output()->dtype());
  if (main->quantization() == nullptr) needs |= kUnscaled;
  const bool broadcasts = node.op().traits().elementwise || node.As<ops::BatchMatMul>();
  needs |= NeedsOfRank(broadcasts ? node.output()->rank() : main->rank());
  if (broadcasts && node.input_count() > 1 && node.input(0)->shape() != node.input(1)->shape()) {
    needs |= kBroadcast;
  }
  const bool weighted = node.op().traits().scale == Scale::kWeighted || node.As<ops::BatchMatMul>();
  const Value* scaled = weighted ? node.input(1) : main;
  if (main->dtype() == DType::kF32 && scaled->dtype() == DType::kI8) needs |= kHybrid;
  if (scaled->dtype() == DType::kI4) needs |= kInt4Weights;
  if (scaled->quantization() && scaled->quantization()->per_channel()) needs |= kPerChannel;
  if (scaled->quantization() && scaled->quantization()->block_size != 0) needs |= kBlocks;
  return needs;
}

BuiltinVersion LowestVersion(const Builtin& builtin, uint64_t needs) {
  BuiltinVersion lowest;
  for (const VersionRule& rule : builtin.versions) {
    if ((rule.needs & needs) != rule.needs) continue;
    lowest = {std::max(lowest.version, rule.version), std::max(lowest.release, rule.release)};
  }
  return lowest;
}

}  // namespace

const Builtin* BuiltinFor(const Node& node) {
  static const auto by_name = [] {
    std::multimap<std::string_view, const Builtin*> map;
    for (const Builtin& builtin : AllBuiltins()) map.emplace(builtin.op.name(), &builtin);
    return map;
  }();
  for (auto [row, end] = by_name.equal_range(node.op().name()); row != end; ++row) {
    const Builtin* builtin = row->second;
    if (builtin->accepts == nullptr || builtin->accepts(node, builtin->op)) return builtin;
  }
  return nullptr;
}

const Builtin* BuiltinFor(schema::BuiltinOperator code) {
  const std::vector<Builtin>& all = AllBuiltins();
  const auto found = std::find_if(all.begin(), all.end(),
                                  [&](const Builtin& builtin) { return builtin.code == code; });
  return found == all.end() ? nullptr : &*found;
}

BuiltinVersion VersionOf(const Builtin& builtin, const Node& node, uint64_t features) {
  return LowestVersion(builtin, NeedsOf(node) | features);
}

Release FirstReleaseFor(const Node& node) {
  const Builtin* builtin = BuiltinFor(node);
  if (builtin == nullptr) return 0;
  const std::vector<std::string> callees = node.op().callees();
  OptionsContext context{&node, &callees};
  schema::BuiltinOptionsUnion unused;
  if (Op op = node.op(); builtin->link != nullptr) builtin->link(op, unused, context);
  return VersionOf(*builtin, node, context.features).release;
}

Release FirstReleaseFor(std::string_view op, DType dtype, bool quantized, int rank) {
  // Of the builtins that one operator may become, the first is the oldest.
  const auto builtin =
      std::ranges::find(AllBuiltins(), op, [](const Builtin& row) { return row.op.name(); });
  if (builtin == AllBuiltins().end()) return 0;
  const uint64_t scaling = quantized ? kNothing : kUnscaled;
  return LowestVersion(*builtin, NeedsOfType(dtype) | scaling | NeedsOfRank(rank) | kBroadcast)
      .release;
}

std::string ReleaseName(Release release) { return Cat(release / 100, '.', release % 100); }

std::string BuiltinName(const Node& node) {
  if (const auto* opaque = node.As<ops::Opaque>()) return opaque->name;
  const Builtin* builtin = BuiltinFor(node);
  return builtin != nullptr ? schema::EnumNameBuiltinOperator(builtin->code) : "";
}

}  // namespace flatlite
