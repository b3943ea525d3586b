#include "runtime/kernels/reference/strings.h"

#include <cstdint>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "support/status.h"

namespace flatlite::reference {
namespace {

class StringNumbers {
 public:
  Tensor Number(const Tensor& strings) {
    Tensor numbers = Tensor::Uninitialized(DType::kI64, strings.dims());
    for (int64_t i = 0; i < strings.size(); ++i) {
      const auto [entry, added] = numbers_.try_emplace(strings.StringAt(i), strings_.size());
      if (added) strings_.push_back(entry->first);
      numbers.mutable_data<int64_t>()[i] = entry->second;
    }
    return numbers;
  }

  absl::StatusOr<Tensor> Spell(const Tensor& numbers) const {
    std::vector<std::string_view> strings;
    size_t bytes = 2 * sizeof(int32_t);
    for (const int64_t number : numbers.values<int64_t>()) {
      bytes += strings.emplace_back(strings_[number]).size() + sizeof(int32_t);
      if (bytes > INT32_MAX) return Unsupported("a tensor of strings cannot exceed 2 GiB");
    }
    return Tensor::OfStrings(numbers.dims(), strings);
  }

 private:
  std::vector<std::string_view> strings_{""};
  std::unordered_map<std::string_view, int64_t> numbers_{{"", 0}};
};

absl::Status RunOnNumbers(const std::function<absl::StatusOr<Kernel>(Setup&)>& prepare,
                          const Call& call) {
  StringNumbers table;
  std::vector<Tensor> numbered;
  numbered.reserve(call.input_count() + call.output_count());
  std::vector<const Tensor*> inputs;
  for (int i = 0; i < call.input_count(); ++i) {
    const Tensor& input = call.input(i);
    inputs.push_back(input.dtype() == DType::kString ? &numbered.emplace_back(table.Number(input))
                                                     : &input);
  }
  std::vector<Tensor*> outputs;
  for (int i = 0; i < call.output_count(); ++i) {
    Tensor& output = call.output(i);
    if (output.dtype() != DType::kString) {
      outputs.push_back(&output);
    } else if (output.size() > INT32_MAX / sizeof(int32_t)) {
      return Unsupported("a tensor of strings cannot exceed 2 GiB");
    } else {
      outputs.push_back(&numbered.emplace_back(Tensor::Zeros(DType::kI64, output.dims())));
    }
  }

  const std::vector<bool> constant(inputs.size(), false);
  Setup setup(Call(inputs, outputs, call.threads()), constant);
  FL_ASSIGN_OR_RETURN(const Kernel kernel, prepare(setup));
  std::vector<std::byte> scratch(setup.scratch_bytes());
  FL_RETURN_IF_ERROR(kernel(Call(inputs, outputs, call.threads(), scratch.data())));

  for (int i = 0; i < call.output_count(); ++i) {
    if (call.output(i).dtype() != DType::kString) continue;
    FL_ASSIGN_OR_RETURN(call.output(i), table.Spell(*outputs[i]));
  }
  return absl::OkStatus();
}

}  // namespace

Kernel OnNumberedStrings(std::function<absl::StatusOr<Kernel>(Setup&)> prepare) {
  return [prepare = std::move(prepare)](const Call& call) { return RunOnNumbers(prepare, call); };
}

}  // namespace flatlite::reference
