#include "format/binary/cursor.hpp"

#include "format/format.hpp"

#include <fmt/core.h>

namespace keyline::format::binary {

void damaged(std::string_view cause) {
    throw Fault(fmt::format("the record is damaged, or was written with another schema: {}", cause));
}

void check_nesting(std::size_t depth) {
    if (depth < most_nesting) return;
    throw Fault(fmt::format("the record is nested more than {} deep, which is the limit", most_nesting));
}

std::uint64_t Cursor::long_varint() {
    std::uint64_t number = 0;
    for (int shift = 0; shift < 64; shift += 7) {
        const auto byte = fixed<std::uint8_t>();
        number |= std::uint64_t{byte & 0x7fU} << shift;
        if (byte < 0x80) return number;
    }
    damaged("a number has more than 64 bits");
}

void Cursor::run_out(std::uint64_t size) {
    if (static_cast<std::int64_t>(size) < 0) damaged("a length is negative");
    if (size > most_record_bytes) throw Fault(fmt::format("a value of {} bytes is over the limit of 64 MiB", size));
    ran_out_ = true;
    damaged("it ends too early");
}

void write_length_before(Array<char>& out, std::size_t begin) {
    const std::size_t size = out.size() - begin;
    if (size < 0x80) {
        out[begin - 1] = static_cast<char>(size);
        return;
    }
    Array<char> length;
    stored::write_count(length, size);
    out.extend(length.size() - 1);
    std::memmove(&out[begin + length.size() - 1], &out[begin], size);
    std::memcpy(&out[begin - 1], length.data(), length.size());
}

std::uint64_t read_big_endian(std::string_view bytes) {
    std::uint64_t number = 0;
    for (const char byte : bytes) number = number << 8 | static_cast<unsigned char>(byte);
    return number;
}

void write_big_endian(Array<char>& out, std::uint64_t number, std::size_t bytes) {
    while (bytes-- > 0) out.push_back(static_cast<char>(number >> (8 * bytes)));
}

}  // namespace keyline::format::binary
