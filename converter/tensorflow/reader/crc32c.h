// The checksum of TensorFlow's checkpoints.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

struct rhash_context;

namespace flatlite {

class Crc32c {
 public:
  explicit Crc32c(std::string_view first_bytes = {});

  void Add(std::string_view bytes);
  // In the form in which it is stored. Nothing can be added afterwards.
  uint32_t Masked();

 private:
  std::unique_ptr<rhash_context, void (*)(rhash_context*)> context_;
};

}  // namespace flatlite
