#include "support/processor.h"

#include <sched.h>

#include <algorithm>
#include <thread>

#include "support/thread_pool.h"

#if defined(__x86_64__) || defined(__i386__)
#include <cpuid.h>
#elif defined(__aarch64__) && defined(__linux__)
#include <sys/auxv.h>
#endif

namespace flatlite {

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
  const auto leaf_seven_eax = [](unsigned subleaf) {
    unsigned eax = 0;
    unsigned unused = 0;
    __get_cpuid_count(7, subleaf, &eax, &unused, &unused, &unused);
    return eax;
  };
  constexpr unsigned kAvxVnni = 1U << 4;
  has.avx_vnni = has.avx2 && leaf_seven_eax(0) >= 1 && (leaf_seven_eax(1) & kAvxVnni) != 0;
#elif defined(__ARM_FEATURE_DOTPROD)
  has.neon_dot = true;
#elif defined(__aarch64__) && defined(__linux__)
  has.neon_dot = (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0;
#endif
  return has;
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
