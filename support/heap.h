// The C library's allocator, set up for a short-lived program. Not for use inside a library.
#pragma once

namespace flatlite {

// Keeps freed memory for reuse, in huge pages where the system has them. Otherwise page faults
// take a third of a float conversion, since each weight passes through a buffer of its own.
void TuneHeap();

}  // namespace flatlite
