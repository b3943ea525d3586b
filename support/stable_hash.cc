#include "support/stable_hash.h"

#define XXH_INLINE_ALL  // So that no program has to link the library.
#include <xxhash.h>

namespace flatlite {

uint64_t StableHash(std::string_view bytes) { return XXH64(bytes.data(), bytes.size(), 0); }

}  // namespace flatlite
