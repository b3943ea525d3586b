#include "converter/stablehlo/bytecode/module.h"

#include <algorithm>
#include <utility>

#include "converter/stablehlo/bytecode/versions.h"
#include "support/limits.h"
#include "support/status.h"

namespace flatlite::stablehlo {
namespace {

constexpr int kDeepestRegions = 64;

enum OperationField : uint8_t {
  kHasDictionary = 0x01,
  kHasResults = 0x02,
  kHasOperands = 0x04,
  kHasSuccessors = 0x08,
  kHasRegions = 0x10,
  kHasUseOrders = 0x20,
  kHasProperties = 0x40
};

class OperationReader {
 public:
  explicit OperationReader(const Tables& tables) : tables_(tables) {}

  const absl::Status& refusal() const { return refusal_; }

  void ReadBlock(Cursor& in, Region& region, int depth) {
    const Cursor::Flagged header = in.WithFlag();
    if (header.flag) ReadArguments(in, region);
    int64_t next_value = region.first_value + std::ssize(region.argument_types);
    for (int left = in.CheckedCount(header.value); left > 0 && in.ok(); --left) {
      if (++operation_count_ > limits::kNodes)
        Refuse(in, Cat("more than ", limits::kNodes, " operations"));
      Operation& operation = region.operations.emplace_back();
      operation.first_result = static_cast<int>(next_value);
      ReadOperation(in, operation, region, depth);
      next_value += std::ssize(operation.result_types);
      if (next_value > region.first_value + region.value_count) in.Fail();
    }
    if (next_value != region.first_value + region.value_count) in.Fail();
    std::sort(region.captures.begin(), region.captures.end());
    region.captures.erase(std::unique(region.captures.begin(), region.captures.end()),
                          region.captures.end());
  }

 private:
  void Refuse(Cursor& in, const std::string& what) {
    refusal_.Update(Unsupported("its module has ", what));
    in.Fail();
  }

  void ReadArguments(Cursor& in, Region& region) const {
    for (int left = in.Count(); left > 0 && in.ok(); --left) {
      const Cursor::Flagged type =
          tables_.version() >= 4 ? in.WithFlag() : Cursor::Flagged{in.Varint(), true};
      region.argument_types.push_back(in.CheckedIndex(type.value, tables_.type_count()));
      if (type.flag) in.Varint();  // Its location.
    }
    if (tables_.version() >= 3 && in.Byte() != 0) SkipUseOrders(in, region.argument_types.size());
  }

  static void SkipUseOrders(Cursor& in, size_t value_count) {
    for (int values = value_count > 1 ? in.Count() : 1; values > 0 && in.ok(); --values) {
      if (value_count > 1) in.Varint();
      for (int uses = in.CheckedCount(in.WithFlag().value); uses > 0; --uses) in.Varint();
    }
  }

  void ReadOperation(Cursor& in, Operation& operation, Region& parent, int depth) {
    const auto read_list = [&](std::vector<int>& list, size_t bound) {
      list.resize(in.Count());
      for (int& index : list) index = in.Index(bound);
    };
    const auto note_uses = [&](const std::vector<int>& values) {
      for (const int value : values) {
        if (value >= operation.first_result) in.Fail();
        if (value < parent.first_value) parent.captures.push_back(value);
      }
    };
    operation.name = in.Index(tables_.names().size());
    const uint8_t fields = in.Byte();
    operation.location = in.Index(tables_.attribute_count());
    if ((fields & kHasDictionary) != 0) operation.dictionary = in.Index(tables_.attribute_count());
    if ((fields & kHasProperties) != 0)
      operation.properties = in.Index(tables_.properties().size());
    if ((fields & kHasResults) != 0) read_list(operation.result_types, tables_.type_count());
    if ((fields & kHasOperands) != 0) read_list(operation.operands, INT32_MAX);
    note_uses(operation.operands);
    if ((fields & kHasSuccessors) != 0) Refuse(in, "jumps between blocks");
    if ((fields & kHasUseOrders) != 0) SkipUseOrders(in, operation.result_types.size());
    if ((fields & kHasRegions) == 0) return;
    if (depth == kDeepestRegions) Refuse(in, Cat("regions nested deeper than ", kDeepestRegions));
    const Cursor::Flagged regions = in.WithFlag();
    const bool is_wrapped = regions.flag && tables_.version() >= 2;
    Cursor wrapped = tables_.CursorOver(is_wrapped ? in.NextSection().bytes : "");
    Cursor& from = is_wrapped ? wrapped : in;
    for (int left = from.CheckedCount(regions.value); left > 0 && from.ok(); --left) {
      Region& region = operation.regions.emplace_back();
      // An isolated region starts afresh.
      region.first_value = regions.flag ? 0 : parent.first_value + parent.value_count;
      ReadRegion(from, region, depth + 1);
      note_uses(region.captures);
    }
    if (!wrapped.ok()) in.Fail();
  }

  void ReadRegion(Cursor& in, Region& region, int depth) {
    if (++operation_count_ > limits::kNodes)
      Refuse(in, Cat("more than ", limits::kNodes, " operations"));
    const uint64_t block_count = in.Varint();
    if (block_count > 1) Refuse(in, "jumps between blocks");
    if (block_count == 0) return;
    region.value_count = in.Count();
    if (region.value_count > INT32_MAX - region.first_value) return in.Fail();
    ReadBlock(in, region, depth);
  }

  const Tables& tables_;
  int64_t operation_count_ = 0;
  absl::Status refusal_;
};

}  // namespace

absl::StatusOr<Module> Module::Read(std::string_view file) {
  FL_ASSIGN_OR_RETURN(Tables tables, Tables::Read(file));
  Cursor in = tables.CursorOver(tables.operations_section());
  OperationReader reader(tables);
  Region top;
  reader.ReadBlock(in, top, 0);
  FL_RETURN_IF_ERROR(reader.refusal());
  FL_REQUIRE(in.ok() && top.operations.size() == 1 && top.operations[0].regions.size() == 1,
             "its module's operations are damaged");
  Module module(std::move(tables));
  for (Operation& operation : top.operations[0].regions[0].operations) {
    const OperationName& name = module.NameOf(operation);
    if (WithoutVersion(name.name) != "func") continue;
    if (name.dialect != "vhlo" || !AttributesOfVersion(name.name)) {
      return Unsupported("its module's functions are ", Quoted(Cat(name.dialect, '.', name.name)),
                         ", from ", Quoted(module.tables_.producer()),
                         ", and flatlite reads 'vhlo.func_v1'");
    }
    FL_REQUIRE(operation.regions.size() == 1 && operation.regions[0].captures.empty(),
               "its module's functions are damaged");
    const Attribute& symbol =
        module.tables_.AttributeAt(module.FindAttribute(operation, "sym_name"));
    module.functions_[symbol.bytes] = std::move(operation.regions[0]);
  }
  return module;
}

const Region* Module::FindFunction(std::string_view name) const {
  const auto found = functions_.find(name);
  return found == functions_.end() ? nullptr : &found->second;
}

int Module::FindAttribute(const Operation& operation, std::string_view name) {
  if (operation.properties >= 0) {
    Cursor stored(tables_.properties()[operation.properties]);
    std::string_view names = AttributesOfVersion(NameOf(operation).name).value_or("");
    for (; !names.empty(); names.remove_prefix(names.find(' ') + 1)) {
      const int attribute = stored.Index(tables_.attribute_count());
      if (names.substr(0, names.find(' ')) == name) return stored.ok() ? attribute : -1;
    }
  }
  return tables_.FindInDictionary(operation.dictionary, name);
}

std::string_view Module::LayerOf(const Operation& operation) {
  constexpr int kDeepestPlaces = 8;
  const Attribute* place = &tables_.AttributeAt(operation.location);
  for (int depth = 0;
       depth < kDeepestPlaces && place->kind == Attribute::kPlaces && !place->items.empty();
       ++depth) {
    place = &tables_.AttributeAt(place->items.back());
  }
  return place->kind == Attribute::kNamedPlace ? tables_.AttributeAt(place->items[0]).bytes : "";
}

}  // namespace flatlite::stablehlo
