#include "state/key_group.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace keyline::state {

std::uint64_t hash_bytes(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

}  // namespace keyline::state
