#pragma once

namespace flatlite::benchmarks {

// What one thread of this processor can do at best, each second.
struct Peak {
  double float_operations = 0;  // A multiplication and an addition count as two.
  double int8_operations = 0;   // With dot-product instructions where the kernels use them.
  double bytes_copied = 0;      // Read plus written, within the second cache.
};

Peak MeasurePeak();

}  // namespace flatlite::benchmarks
