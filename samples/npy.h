// NumPy's .npy format.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "graph/tensor.h"
#include "samples/byte_reader.h"

namespace flatlite {

bool LooksLikeNpy(std::string_view bytes);

struct NpyHeader {
  char kind = 'f';  // NumPy's letter: b, i, u, f, c, S or U.
  size_t item_size = 4;
  bool big_endian = false;
  bool fortran_order = false;
  Ints dims;
};

// Reads an array's elements in row-major order, a part at a time.
class NpyReader {
 public:
  static absl::StatusOr<NpyReader> Open(StoredBytes source);

  const Ints& dims() const { return header_.dims; }

  // The next elements, as a tensor of these dimensions and of the type nearest to the array's.
  absl::StatusOr<Tensor> Read(const Ints& dims);
  absl::Status Skip(const Ints& dims);

 private:
  NpyReader(ByteReader bytes, NpyHeader header)
      : bytes_(std::move(bytes)), header_(std::move(header)) {}

  absl::Status ReadItems(std::span<std::byte> out);

  ByteReader bytes_;
  NpyHeader header_;
  std::vector<std::byte> reordered_;  // The whole array, if it is stored in Fortran order.
  size_t reordered_position_ = 0;
};

// All that stands before the elements. Strings are padded to `string_size` bytes each.
std::string EncodeNpyHeader(DType dtype, const Ints& dims, size_t string_size);

}  // namespace flatlite
