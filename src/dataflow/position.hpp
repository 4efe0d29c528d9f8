#pragma once

#include "base/names.hpp"

#include <compare>
#include <string>

namespace keyline::dataflow {

/// Chunks are numbered from 0 in each run, across all its sources.
using ChunkNumber = std::uint64_t;

inline constexpr unsigned index_bits = 21;
/// The index that follows all that belongs to a chunk.
inline constexpr std::uint64_t end_index = (1 << index_bits) - 1;
/// The index of what time sets off in a chunk. Its tail starts with the time.
inline constexpr std::uint64_t timed_index = end_index - 1;
inline constexpr std::size_t most_chunk_records = timed_index;

constexpr std::uint64_t head_of(ChunkNumber chunk, std::uint64_t index) { return chunk << index_bits | index; }
constexpr ChunkNumber chunk_of(std::uint64_t head) { return head >> index_bits; }
constexpr std::uint64_t index_of(std::uint64_t head) { return head & end_index; }

/// A record's place in the order of a plain loop. The head is its chunk and its index there. The tail grows wherever
/// one record becomes several: by the child's number at a fan-out, and by the branch's at a fork.
struct Position {
    std::uint64_t head = 0;
    std::string tail;

    ChunkNumber chunk() const { return chunk_of(head); }
    bool ends_chunk() const { return index_of(head) == end_index; }

    friend auto operator<=>(const Position&, const Position&) = default;
};

/// A time or a watermark, moved on or back by a duration. It stays between the start and the end of time, and those
/// stay as they are.
constexpr Micros delayed(Micros time, Micros by) {
    if (time == start_of_time || time == end_of_time) return time;
    if (by >= 0) return time < end_of_time - by ? time + by : end_of_time - 1;
    return time > start_of_time - by ? time + by : start_of_time;
}

/// Starts the tail of something timed. At one time, the records that saw it as their watermark (rank 0) come first, and
/// then what each node emits, by the node's rank.
inline void write_timed_tail(Array<char>& tail, Micros time, std::uint16_t rank) {
    ordered::write_word(tail, ordered::from_signed(time));
    stored::write_fixed(tail, __builtin_bswap16(rank));
}

inline void write_child_number(Array<char>& tail, std::uint32_t number) {
    stored::write_fixed(tail, __builtin_bswap32(number));
}

/// What follows a position and all its descendants.
inline Position just_after(Position position) {
    position.tail += '\xFF';
    return position;
}

/// The positions of a batch's rows, in order.
class Positions {
public:
    Positions() = default;
    /// Consecutive heads, which take no memory.
    explicit Positions(std::uint64_t first) : first_(first) {}

    std::uint64_t head(std::size_t row) const { return heads_.empty() ? first_ + row : heads_[row]; }
    std::string_view tail(std::size_t row) const { return tails.empty() ? std::string_view{} : tails[row]; }
    Position operator[](std::size_t row) const { return {head(row), std::string(tail(row))}; }

    /// The heads of this many rows, written out.
    Array<std::uint64_t>& heads(std::size_t size);
    /// How many of the rows in `[begin, end)` lie before `limit`.
    std::size_t count_before(const Position& limit, std::size_t begin, std::size_t end) const;

    Positions gather(Rows rows) const;
    void append(std::size_t size, const Positions& more, std::size_t more_size);

    /// Empty if every row's is.
    ByteRows tails;

private:
    std::uint64_t first_ = 0;
    Array<std::uint64_t> heads_;
};

}  // namespace keyline::dataflow
