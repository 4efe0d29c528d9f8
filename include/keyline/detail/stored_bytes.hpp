#pragma once

#include <keyline/detail/buffer.hpp>

#include <cstdint>
#include <string_view>

/// The parts of stored state. Each `read_` function takes its bytes off the front of `in`, and throws `Error` if there
/// are too few.
namespace keyline::detail::stored {

[[noreturn]] void throw_malformed();

inline std::string_view read_bytes(std::string_view& in, std::size_t size) {
    if (size > in.size()) throw_malformed();
    const std::string_view bytes = in.substr(0, size);
    in.remove_prefix(size);
    return bytes;
}

/// A number as it lies in memory, least significant byte first.
template <class T>
void write_fixed(Array<char>& out, T value) {
    std::memcpy(out.extend(sizeof value), &value, sizeof value);
}
template <class T>
T read_fixed(std::string_view& in) {
    T value{};
    const std::string_view bytes = read_bytes(in, sizeof value);
    std::memcpy(&value, bytes.data(), bytes.size());
    return value;
}

/// Seven bits a byte, least significant first; the top bit says that more follow.
inline void write_count(Array<char>& out, std::uint64_t count) {
    out.reserve(out.size() + 10);
    char* next = out.end();
    for (; count >= 0x80; count >>= 7) *next++ = static_cast<char>(count | 0x80);
    *next++ = static_cast<char>(count);
    out.resize(next - out.data());
}
inline std::uint64_t read_count(std::string_view& in) {
    std::uint64_t count = 0;
    for (int shift = 0; shift < 64; shift += 7) {
        const auto byte = read_fixed<std::uint8_t>(in);
        count |= std::uint64_t{byte & 0x7FU} << shift;
        if (byte < 0x80) return count;
    }
    throw_malformed();
}

/// Makes a count of a signed number, which is small if the number is near 0.
template <class Unsigned = std::uint64_t, class Signed = std::int64_t>
constexpr Unsigned zigzag(std::type_identity_t<Signed> number) {
    return static_cast<Unsigned>(number) << 1 ^ (number < 0 ? ~Unsigned{0} : 0);
}

template <class Signed = std::int64_t, class Unsigned = std::uint64_t>
constexpr Signed unzigzag(std::type_identity_t<Unsigned> count) {
    return static_cast<Signed>(count >> 1 ^ -(count & 1));
}

inline void write_text(Array<char>& out, std::string_view text) {
    write_count(out, text.size());
    out.append(text);
}
inline std::string_view read_text(std::string_view& in) { return read_bytes(in, read_count(in)); }

inline std::string_view view(const Array<char>& bytes) { return {bytes.data(), bytes.size()}; }

}  // namespace keyline::detail::stored
