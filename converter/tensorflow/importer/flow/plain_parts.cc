#include "converter/tensorflow/importer/flow/plain_parts.h"

#include "converter/tensorflow/importer/flow/tensor_list.h"

namespace flatlite::importer {

Values PartsOf(const Imported& whole) {
  if (const auto* list = whole.As<TensorList>()) {
    if (list->shapes != nullptr) return {list->rows, list->shapes};
    return {list->rows != nullptr ? list->rows : list->length};
  }
  if (whole.is_complex()) return {whole.value, whole.imaginary};
  return whole.value != nullptr ? Values{whole.value} : Values{};
}

Values PartsOf(const Results& wholes) {
  Values parts;
  for (const Imported& whole : wholes) {
    for (Value* part : PartsOf(whole)) parts.push_back(part);
  }
  return parts;
}

Results Reassembled(const Results& like, const Values& parts) {
  Results wholes = like;
  auto part = parts.begin();
  for (Imported& whole : wholes) {
    if (const auto* original = whole.As<TensorList>()) {
      TensorList list = *original;
      (list.rows != nullptr ? list.rows : list.length) = *part++;
      if (list.shapes != nullptr) list.shapes = *part++;
      whole = list.Share();
    }
    if (whole.value != nullptr) whole.value = *part++;
    if (whole.imaginary != nullptr) whole.imaginary = *part++;
  }
  return wholes;
}

bool SameKind(const Imported& a, const Imported& b) {
  const auto* first = a.As<TensorList>();
  const auto* second = b.As<TensorList>();
  if (first != nullptr && second != nullptr) {
    return first->dtype == second->dtype && (first->rows == nullptr) == (second->rows == nullptr) &&
           first->uneven_axes == second->uneven_axes;
  }
  return a.value != nullptr && b.value != nullptr && a.value->dtype() == b.value->dtype() &&
         a.is_complex() == b.is_complex();
}

bool RequireUnblocked(NodeImporter& in, const Results& results) {
  for (const Imported& result : results) {
    if (result.is_blocked()) in.ValueOf(result);
  }
  return in.ok();
}

bool CatchUpWith(const Imported& other, Imported& list, Builder& builder, const Values& witnesses) {
  const auto* ahead = other.As<TensorList>();
  const auto* behind = list.As<TensorList>();
  if (ahead == nullptr || behind == nullptr || ahead->rows == nullptr) return false;
  if (behind->rows != nullptr && (ahead->uneven_axes & ~behind->uneven_axes) == 0) return false;
  TensorList caught_up = *behind;
  if (caught_up.rows == nullptr) {
    if (ahead->rows->rank() < 1) return false;
    caught_up = WithZeroRows(builder, caught_up, ahead->RowShape(), witnesses);
  }
  list = WithUnevenAxes(builder, caught_up, ahead->uneven_axes).Share();
  return true;
}

std::optional<std::string> FormOf(const Results& arguments) {
  constexpr size_t kComparedBytes = 256;
  const auto address = [](const void* object) { return reinterpret_cast<uintptr_t>(object); };
  std::string form;
  for (const Imported& whole : arguments) {
    form += Cat('|', whole.obstacle, ',', whole.narrowed_to ? NumpyName(*whole.narrowed_to) : "");
    if (const auto* list = whole.As<TensorList>()) {
      form += Cat(NumpyName(list->dtype), list->element_shape, list->grows, list->rows != nullptr,
                  list->uneven_axes);
    } else {
      Append(form, address(whole.non_tensor.get()));
    }
    for (const Value* part : PartsOf(whole)) {
      if (part->rank() < 0) return std::nullopt;
      form += Cat(';', part->type());
      const Tensor* constant = part->constant();
      if (constant == nullptr) continue;
      form += constant->byte_size() > kComparedBytes
                  ? Cat('@', address(constant->identity()))
                  : Cat('=', std::string_view(constant->data<char>(), constant->byte_size()));
    }
  }
  return form;
}

}  // namespace flatlite::importer
