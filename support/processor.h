#pragma once

namespace flatlite {

// The instructions that both this processor and the system support. Each x86 level includes those
// above it here.
struct ProcessorFeatures {
  bool sse4 = false;
  bool avx2 = false;    // With FMA, BMI and BMI2.
  bool avx512 = false;  // F, VL, DQ and BW.
  bool avx512_vnni = false;
  bool avx512_vbmi = false;
  bool amx = false;       // For int8, on Linux, once EnableAmx has succeeded.
  bool avx_vnni = false;  // Includes only avx2 and sse4.
  bool neon_dot = false;
};

ProcessorFeatures FindProcessorFeatures();

// Asks the system for AMX. That is best left until it is needed, since from then on the whole
// process needs larger stacks for signal handlers.
bool EnableAmx();

// Tells the processor that this thread is waiting in a loop.
void PauseInSpin();

}  // namespace flatlite
