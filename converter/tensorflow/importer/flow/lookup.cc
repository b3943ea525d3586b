#include "converter/tensorflow/importer/flow/lookup.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>
#include <vector>

namespace flatlite::importer {
namespace {

Tensor ElementsAt(const Tensor& vector, const Ints& positions) {
  if (vector.dtype() == DType::kString) {
    std::vector<std::string_view> strings;
    for (const int64_t position : positions) strings.push_back(vector.StringAt(position));
    return Tensor::OfStrings({std::ssize(positions)}, strings);
  }
  Tensor result = Tensor::Uninitialized(vector.dtype(), {std::ssize(positions)});
  const size_t width = SizeOf(vector.dtype());
  for (size_t i = 0; i < positions.size(); ++i) {
    std::memcpy(result.mutable_raw() + i * width, vector.raw() + positions[i] * width, width);
  }
  return result;
}

Expr KeyConstant(NodeImporter& in, const Value* keys, int64_t number) {
  return in(in.Constant(Tensor::OfInts(keys->dtype(), {}, Ints{number})));
}

// A slot for each number from just below the least key to just above the greatest.
Value* FindInSlots(NodeImporter& in, const Ints& known, Value* values, Value* keys) {
  const int64_t below = known.front() - 1;
  const int64_t above = known.back() + 1;
  Ints positions(above - below + 1, std::ssize(known));
  for (size_t i = 0; i < known.size(); ++i) positions[known[i] - below] = i;
  Value* slots = values->constant() != nullptr
                     ? in.Constant(ElementsAt(*values->constant(), positions))
                     : in.Gather(values, in.IntVector(positions));
  const Expr lowest = KeyConstant(in, keys, below);
  return in.Gather(slots, Min(Max(in(keys), lowest), KeyConstant(in, keys, above)) - lowest);
}

// A binary search for all keys at once, in as many steps as the count has bits.
Value* FindBySearch(NodeImporter& in, const Tensor& known, Value* values, Value* keys) {
  Value* sorted = in.Constant(known);
  Expr position = in(in.Int(0));  // Of the greatest key that is not above the one sought.
  for (int64_t step = std::bit_floor<uint64_t>(known.size()); step > 0; step /= 2) {
    const Expr further = Min(position + step, known.size() - 1);
    position = in(in.Select(in(in.Gather(sorted, further)) <= keys, further, position));
  }
  const Expr is_found = Equal(in(in.Gather(sorted, position)), keys);
  return in.Gather(values, in.Select(is_found, position, in.Int(known.size())));
}

}  // namespace

SourceTable SortedByKey(const SourceTable& table) {
  const Tensor& keys = table.keys;
  const auto is_less = [&](int64_t a, int64_t b) {
    return keys.dtype() == DType::kString ? keys.StringAt(a) < keys.StringAt(b)
                                          : keys.IntAt(a) < keys.IntAt(b);
  };
  Ints order(keys.size());
  std::iota(order.rbegin(), order.rend(), 0);
  std::stable_sort(order.begin(), order.end(), is_less);
  order.erase(
      std::unique(order.begin(), order.end(), [&](int64_t a, int64_t b) { return !is_less(a, b); }),
      order.end());
  return {table.name, ElementsAt(keys, order), ElementsAt(table.values, order)};
}

Tensor PositionsBelow(int64_t count) {
  Ints positions(count);
  std::iota(positions.begin(), positions.end(), 0);
  return Tensor::Of<int64_t>({count}, positions);
}

Value* ValuesThenDefault(NodeImporter& in, const SourceTable& table, Value* fallback) {
  if (fallback->dtype() != DType::kString) {
    return in.Concat({ImportConstant(in, table.values).value, in.Reshape(fallback, Ints{1})}, 0);
  }
  if (fallback->constant() == nullptr) return Refuse(in, "a default string must be constant");
  std::vector<std::string_view> strings;
  for (int64_t i = 0; i < table.values.size(); ++i) strings.push_back(table.values.StringAt(i));
  strings.push_back(fallback->constant()->StringAt(0));
  return in.Constant(Tensor::OfStrings({std::ssize(strings)}, strings));
}

Value* FindIntegerKeys(NodeImporter& in, const SourceTable& table, Value* keys, Value* fallback) {
  Value* values = ValuesThenDefault(in, table, fallback);
  if (!in.ok()) return values;
  const Ints known = table.keys.ToInts();
  if (known.empty()) return in.Gather(values, Apply(ops::Unary::kZerosLike, in(keys)));
  constexpr int64_t kSmallKey = int64_t{1} << 29;
  const bool is_dense = known.front() > -kSmallKey && known.back() < kSmallKey &&
                        known.back() - known.front() <= 4 * std::ssize(known) + 1024;
  return is_dense ? FindInSlots(in, known, values, keys)
                  : FindBySearch(in, table.keys, values, keys);
}

}  // namespace flatlite::importer
