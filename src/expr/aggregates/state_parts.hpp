#pragma once

#include "base/bytes.hpp"
#include "expr/values/packed.hpp"

#include <keyline/detail/collection.hpp>

/// What the states of aggregates are made of: `Int`, `double`, `Wide`, `Bytes`, `Collection`, and classes that encode
/// themselves. Each is valid as all zeros, needs an alignment of only 8, and may be moved with `memcpy`.
namespace keyline::expr {

class Wide {
public:
    Wide() = default;
    Wide(Int128 value) { std::memcpy(words_, &value, sizeof value); }
    operator Int128() const {
        Int128 value = 0;
        std::memcpy(&value, words_, sizeof value);
        return value;
    }

private:
    Int words_[2];
};

template <class T>
Text bytes_of(const T& value) {
    return {reinterpret_cast<const char*>(&value), sizeof value};
}

/// Its bytes sort as the ints do.
inline std::uint64_t ordered_word(Int value) { return __builtin_bswap64(ordered::from_signed(value)); }

/// How a state holds an argument's value.
template <class T>
using Held = std::conditional_t<std::is_same_v<T, Text>, Bytes, std::conditional_t<std::is_same_v<T, Int128>, Wide, T>>;

inline void encode_part(Int part, Array<char>& out) { packed::write(part, out); }
inline void encode_part(double part, Array<char>& out) { packed::write(part, out); }
inline void encode_part(const Wide& part, Array<char>& out) { packed::write(Int128(part), out); }
inline void encode_part(const Bytes& part, Array<char>& out) { packed::write(Text(part), out); }
void encode_part(const auto& part, Array<char>& out) { part.encode(out); }

inline void decode_part(packed::Source& in, Int& part) { part = in.integer(); }
inline void decode_part(packed::Source& in, double& part) { part = in.floating(); }
inline void decode_part(packed::Source& in, Wide& part) { part = in.wide(); }
inline void decode_part(packed::Source& in, Bytes& part) { part = in.text(); }
inline void decode_part(packed::Source& in, detail::Collection& part) { part.decode(in.rest); }
void decode_part(packed::Source& in, auto& part) { part.decode(in); }

template <class Part>
concept OwnsMemory = requires(const Part& part) { part.heap_bytes(); };

std::size_t heap_bytes_of(const OwnsMemory auto& part) { return part.heap_bytes(); }
std::size_t heap_bytes_of(const auto&) { return 0; }

inline void discard_part(const detail::Collection& part, detail::Pages& pages) { part.discard(pages); }
void discard_part(const auto&, detail::Pages&) {}

inline void release_part(detail::Collection& part) { part.destroy(); }
void release_part(OwnsMemory auto& part) { part.release(); }
void release_part(auto&) {}

}  // namespace keyline::expr
