#include "support/processor.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

#include "support/thread_pool.h"

#if defined(__x86_64__) || defined(__i386__)
#include <cpuid.h>
#elif defined(__aarch64__) && defined(__linux__)
#include <sys/auxv.h>
#endif
#ifdef __linux__
#include <sys/syscall.h>
#endif

namespace flatlite {
namespace {

#if defined(__x86_64__) || defined(__i386__)
struct CpuidRegisters {
  unsigned eax = 0;
  unsigned ebx = 0;
  unsigned ecx = 0;
  unsigned edx = 0;
};

CpuidRegisters LeafSeven(unsigned subleaf) {
  CpuidRegisters leaf;
  __get_cpuid_count(7, subleaf, &leaf.eax, &leaf.ebx, &leaf.ecx, &leaf.edx);
  return leaf;
}
#endif

}  // namespace

ProcessorFeatures FindProcessorFeatures() {
  ProcessorFeatures has;
#if defined(__x86_64__) || defined(__i386__)
  __builtin_cpu_init();
  has.sse4 = __builtin_cpu_supports("sse4.2");
  has.avx2 = has.sse4 && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
             __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
  has.avx512 = has.avx2 && __builtin_cpu_supports("avx512f") &&
               __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
               __builtin_cpu_supports("avx512bw");
  has.avx512_vnni = has.avx512 && __builtin_cpu_supports("avx512vnni");
  has.avx512_vbmi = has.avx512_vnni && __builtin_cpu_supports("avx512vbmi");
  // Clang 14's builtin does not know AVX-VNNI.
  constexpr unsigned kAvxVnni = 1U << 4;
  has.avx_vnni = has.avx2 && LeafSeven(0).eax >= 1 && (LeafSeven(1).eax & kAvxVnni) != 0;
#if defined(__x86_64__) && defined(__linux__)
  constexpr unsigned kAmxTileAndInt8 = 3U << 24;
  has.amx = has.avx512_vbmi && (LeafSeven(0).edx & kAmxTileAndInt8) == kAmxTileAndInt8;
#endif
#elif defined(__ARM_FEATURE_DOTPROD)
  has.neon_dot = true;
#elif defined(__aarch64__) && defined(__linux__)
  has.neon_dot = (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0;
#endif
  return has;
}

bool EnableAmx() {
#if defined(__x86_64__) && defined(__linux__)
  constexpr int kRequestPermission = 0x1023;
  constexpr int kTileData = 18;
  static const bool granted = syscall(SYS_arch_prctl, kRequestPermission, kTileData) == 0;
  return granted;
#else
  return false;
#endif
}

void PauseInSpin() {
#if defined(__x86_64__) || defined(__i386__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("isb");
#endif
}

int AvailableThreads() {
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
#endif
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

}  // namespace flatlite
