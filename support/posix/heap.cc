#include "support/heap.h"

#include <cstdint>
#include <cstdlib>

#if defined(__GLIBC__) && !defined(FLATLITE_SANITIZED)
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

namespace flatlite {

void TuneHeap() {
  constexpr int kLargestReusedBlock = 32 << 20;  // The most that glibc allows.
  constexpr int kReservedBytes = 256 << 20;      // Address space, which costs nothing until used.
  constexpr int kUsualPadding = 128 << 10;
  mallopt(M_MMAP_THRESHOLD, kLargestReusedBlock);
  mallopt(M_MXFAST, 0);  // Gathering up the small blocks of a whole graph later is slower.
  mallopt(M_TRIM_THRESHOLD, 2 * kReservedBytes);

  // One request past the heap's end makes it grow by the whole padding.
  char* const old_end = static_cast<char*>(sbrk(0));
  mallopt(M_TOP_PAD, kReservedBytes);
  void* volatile request = std::malloc(kLargestReusedBlock / 2);
  std::free(request);
  mallopt(M_TOP_PAD, kUsualPadding);
  char* const new_end = static_cast<char*>(sbrk(0));

  const auto page = static_cast<uintptr_t>(sysconf(_SC_PAGESIZE));
  char* const start = old_end + -reinterpret_cast<uintptr_t>(old_end) % page;
  if (start < new_end) madvise(start, new_end - start, MADV_HUGEPAGE);
}

}  // namespace flatlite
#else
void flatlite::TuneHeap() {}
#endif
