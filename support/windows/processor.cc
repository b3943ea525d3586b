#include "support/processor.h"

#include <intrin.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <initializer_list>

#include "support/thread_pool.h"
#include "support/windows/win32.h"

namespace flatlite {

ProcessorFeatures FindProcessorFeatures() {
  ProcessorFeatures has;
#if defined(_M_X64) || defined(_M_IX86)
  enum Register { kEax, kEbx, kEcx };
  const auto cpuid = [](int leaf, Register which, int subleaf = 0) {
    std::array<int, 4> registers{};
    __cpuidex(registers.data(), leaf, subleaf);
    return static_cast<uint32_t>(registers[which]);
  };
  const auto all_set = [](uint64_t word, std::initializer_list<int> bits) {
    return std::all_of(bits.begin(), bits.end(), [&](int bit) { return (word >> bit & 1) != 0; });
  };
  enum LeafOneEcx { kFma = 12, kSse42 = 20, kAvx = 28 };
  enum LeafSevenEbx { kBmi = 3, kAvx2 = 5, kBmi2 = 8, kF = 16, kDq = 17, kBw = 30, kVl = 31 };
  enum LeafSevenEcx { kVbmi = 1, kVnni = 11 };
  enum LeafSevenOneEax { kAvxVnni = 4 };
  enum SavedRegisters { kYmm = 2, kMasks = 5, kZmm = 6, kMoreZmm = 7 };

  has.sse4 = all_set(cpuid(1, kEcx), {kSse42});
  if (cpuid(0, kEax) < 7) return has;
  const uint64_t saved = GetEnabledXStateFeatures();
  has.avx2 = has.sse4 && all_set(saved, {kYmm}) && all_set(cpuid(1, kEcx), {kFma, kAvx}) &&
             all_set(cpuid(7, kEbx), {kBmi, kAvx2, kBmi2});
  has.avx512 = has.avx2 && all_set(saved, {kMasks, kZmm, kMoreZmm}) &&
               all_set(cpuid(7, kEbx), {kF, kDq, kBw, kVl});
  has.avx512_vnni = has.avx512 && all_set(cpuid(7, kEcx), {kVnni});
  has.avx512_vbmi = has.avx512_vnni && all_set(cpuid(7, kEcx), {kVbmi});
  has.avx_vnni = has.avx2 && cpuid(7, kEax) >= 1 && all_set(cpuid(7, kEax, 1), {kAvxVnni});
#endif
  return has;
}

bool EnableAmx() { return false; }

void PauseInSpin() { YieldProcessor(); }

int AvailableThreads() {
  DWORD_PTR allowed = 0;
  DWORD_PTR present = 0;
  // Both are zero for a process that spans several groups of processors.
  GetProcessAffinityMask(GetCurrentProcess(), &allowed, &present);
  if (allowed != 0) return std::popcount(allowed);
  return std::max(1, static_cast<int>(GetActiveProcessorCount(ALL_PROCESSOR_GROUPS)));
}

}  // namespace flatlite
