#include "samples/npz_writer.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "samples/npy.h"
#include "samples/zip_io.h"
#include "support/status.h"

namespace flatlite {
namespace {

size_t LongestString(const NamedArray& array) {
  size_t longest = 1;
  for (const Tensor& part : array.parts) {
    for (int64_t i = 0; i < part.size(); ++i) longest = std::max(longest, part.StringAt(i).size());
  }
  return longest;
}

bool WritePart(zipFile zip, const Tensor& part, size_t string_size) {
  if (part.dtype() != DType::kString) return WriteToMember(zip, part.bytes());
  for (int64_t i = 0; i < part.size(); ++i) {
    std::string padded(part.StringAt(i));
    padded.resize(string_size);
    if (!WriteToMember(zip, std::as_bytes(std::span(padded)))) return false;
  }
  return true;
}

bool WriteMember(zipFile zip, const NamedArray& array) {
  const DType dtype = array.parts.front().dtype();
  const size_t string_size = dtype == DType::kString ? LongestString(array) : 0;
  const std::string header = EncodeNpyHeader(dtype, array.dims, string_size);
  const std::string name = array.name + ".npy";
  return OpenMember(zip, name, Product(array.dims) * (SizeOf(dtype) + string_size)) &&
         WriteToMember(zip, std::as_bytes(std::span(header))) &&
         std::all_of(array.parts.begin(), array.parts.end(),
                     [&](const Tensor& part) { return WritePart(zip, part, string_size); }) &&
         zipCloseFileInZip(zip) == ZIP_OK;
}

}  // namespace

std::vector<NamedArray> ArrangeResults(const std::string& name, std::vector<Tensor> results,
                                       int64_t batch_size) {
  std::vector<NamedArray> arrays;
  if (results.empty()) return arrays;
  Ints dims = results.front().dims();
  if (std::any_of(results.begin(), results.end(),
                  [&](const Tensor& result) { return result.dims() != dims; })) {
    for (const Tensor& result : results) {
      arrays.push_back({Cat(name, '/', arrays.size()), result.dims(), {result}});
    }
    return arrays;
  }
  const auto count = static_cast<int64_t>(results.size());
  if (batch_size > 0 && !dims.empty() && dims[0] == batch_size) {
    dims[0] *= count;
  } else {
    dims.insert(dims.begin(), count);
  }
  arrays.push_back({name, std::move(dims), std::move(results)});
  return arrays;
}

absl::Status WriteNpz(std::span<const NamedArray> arrays, ByteSink& sink) {
  SinkCursor cursor{.sink = &sink};
  zlib_filefunc64_def io = WriteTo(cursor);
  zipFile zip = zipOpen2_64("", APPEND_STATUS_CREATE, nullptr, &io);
  if (zip == nullptr) throw std::bad_alloc();
  const auto failed = std::find_if_not(arrays.begin(), arrays.end(), [&](const NamedArray& array) {
    return WriteMember(zip, array);
  });
  const bool closed = zipClose(zip, nullptr) == ZIP_OK;
  FL_RETURN_IF_ERROR(cursor.status);
  if (failed != arrays.end())
    return Unsupported("cannot store ", Quoted(failed->name), " in an .npz");
  return closed ? absl::OkStatus() : InternalError("cannot finish the .npz archive");
}

}  // namespace flatlite
