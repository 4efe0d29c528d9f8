#include "dataflow/tails.hpp"

namespace keyline::dataflow {
namespace {

/// In place of the index of a record that has outlived its chunk.
constexpr std::uint32_t carried_index = UINT32_MAX;

/// Stands for a time by the clock. It lies beyond all event times, and before the end of input.
constexpr Micros by_the_clock = end_of_time - (Micros{1} << 60);

/// Takes the start of a timed tail off it, and gives the index there if it is a record's.
std::optional<std::uint32_t> read_index(std::string_view& tail) {
    ordered::read_word(tail);
    if (stored::read_fixed<std::uint16_t>(tail) != 0) return std::nullopt;
    return __builtin_bswap32(stored::read_fixed<std::uint32_t>(tail));
}

}  // namespace

void write_carried_tail(Array<char>& tail, Micros time, std::uint64_t place, std::string_view origin) {
    write_timed_tail(tail, time, 0);
    write_child_number(tail, carried_index);
    ordered::write_word(tail, place);
    stored::write_text(tail, origin);
}

std::optional<std::string_view> carried_origin(const Position& position) {
    std::string_view tail = position.tail;
    if (index_of(position.head) != timed_index || read_index(tail) != carried_index) return std::nullopt;
    ordered::read_word(tail);
    return stored::read_text(tail);
}

void write_clock_tail(Array<char>& tail, Micros due, std::uint16_t rank) {
    for (const Micros time : {end_of_time, by_the_clock, due}) write_timed_tail(tail, time, rank);
}

std::optional<Micros> clock_time_of(const Position& position) {
    if (time_of(position) != by_the_clock) return std::nullopt;
    std::string_view tail = position.tail;
    tail.remove_prefix(2 * (sizeof(Micros) + sizeof(std::uint16_t)));
    return ordered::to_signed(ordered::read_word(tail));
}

std::optional<std::uint32_t> record_index(const Position& position) {
    if (index_of(position.head) != timed_index) return static_cast<std::uint32_t>(index_of(position.head));
    std::string_view tail = position.tail;
    const std::optional<std::uint32_t> index = read_index(tail);
    return index == carried_index ? std::nullopt : index;
}

std::uint16_t rank_of(const Position& position) {
    std::string_view tail = position.tail;
    ordered::read_word(tail);
    return __builtin_bswap16(stored::read_fixed<std::uint16_t>(tail));
}

Micros time_of(const Position& position) {
    std::string_view tail = position.tail;
    const Micros time = ordered::to_signed(ordered::read_word(tail));
    if (time != end_of_time) return time;
    tail.remove_prefix(sizeof(std::uint16_t));  // It follows all records of its chunk, and its time comes next.
    return ordered::to_signed(ordered::read_word(tail));
}

}  // namespace keyline::dataflow
