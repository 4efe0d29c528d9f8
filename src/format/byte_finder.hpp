#pragma once

#include "format/format.hpp"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <array>
#include <bit>

namespace keyline::format {

/// Finds, one after another, the places in padded text that hold any of a few bytes.
template <std::size_t Count>
class ByteFinder {
public:
    ByteFinder(std::string_view text, std::size_t from, std::array<char, Count> wanted)
        : text_(text), wanted_(wanted), block_(from), found_(search()) {}

    /// The text's size once there are no more.
    std::size_t next() {
        while (found_ == 0) {
            if (block_ + block_bytes >= text_.size()) return text_.size();
            block_ += block_bytes;
            found_ = search();
        }
        const std::size_t place = block_ + std::countr_zero(found_);
        found_ &= found_ - 1;
        return place;
    }

private:
    static constexpr std::size_t block_bytes = 64;
    static_assert(block_bytes <= padding);

    /// A bit for each byte of the block.
    std::uint64_t search() const {
        if (block_ >= text_.size()) return 0;
        const char* const bytes = text_.data() + block_;
        std::uint64_t found = 0;
#ifdef __SSE2__
#pragma GCC unroll 4
        for (std::size_t at = 0; at < block_bytes; at += 16) {
            const __m128i part = _mm_loadu_si128(reinterpret_cast<const __m128i*>(bytes + at));
            __m128i equal = _mm_setzero_si128();
#pragma GCC unroll 8
            for (const char byte : wanted_) equal = _mm_or_si128(equal, _mm_cmpeq_epi8(part, _mm_set1_epi8(byte)));
            found |= static_cast<std::uint64_t>(_mm_movemask_epi8(equal)) << at;
        }
#else
        for (std::size_t at = 0; at < block_bytes; ++at) {
            for (const char byte : wanted_) found |= std::uint64_t{bytes[at] == byte} << at;
        }
#endif
        const std::size_t left = text_.size() - block_;
        return left < block_bytes ? found & ((std::uint64_t{1} << left) - 1) : found;
    }

    std::string_view text_;
    std::array<char, Count> wanted_;
    std::size_t block_;
    std::uint64_t found_;
};

}  // namespace keyline::format
