#include "support/heap.h"

namespace flatlite {

// Windows's allocator has no such settings.
void TuneHeap() {}

}  // namespace flatlite
