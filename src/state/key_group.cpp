#include "state/key_group.hpp"

#include <keyline/detail/ordered_bytes.hpp>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace keyline::state {

std::uint64_t hash_bytes(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

unsigned group_of_bytes(std::string_view bytes, bool is_word) {
    return is_word ? group_of(detail::ordered::read_word(bytes)) : group_of(bytes);
}

}  // namespace keyline::state
