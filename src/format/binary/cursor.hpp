#pragma once

#include "base/names.hpp"
#include "row/words.hpp"

#include <string>

/// What Avro and Protobuf share.
namespace keyline::format::binary {

/// Why one record cannot be read or written.
class Fault : public Error {
public:
    explicit Fault(const std::string& reason, std::string help = {}) : Error(reason), help(std::move(help)) {}

    std::string help;
};

/// Throws a `Fault` for bytes that no writer would give.
[[noreturn]] void damaged(std::string_view cause);
/// Throws a `Fault` if a value that lies within `depth` others may hold no more.
void check_nesting(std::size_t depth);

/// Reads values off the front of some bytes, and never looks beyond them. Throws `Fault`.
class Cursor {
public:
    explicit Cursor(std::string_view bytes) : next_(bytes.data()), end_(bytes.data() + bytes.size()) {}

    std::size_t left() const { return end_ - next_; }
    std::string_view rest() const { return {next_, end_}; }
    const char* position() const { return next_; }
    /// Whether the fault was only that the bytes ran out.
    bool ran_out() const { return ran_out_; }

    /// Has no loop for numbers of up to 56 bits, since their lengths cannot be predicted.
    [[gnu::always_inline]] std::uint64_t varint() {
        if (left() >= sizeof(row::words::Word)) [[likely]] {
            std::uint64_t word = row::words::load(next_);
            if (const std::uint64_t ends = ~word & row::words::repeated(0x80); ends != 0) [[likely]] {
                next_ += std::countr_zero(ends) / 8 + 1;
                word &= (ends ^ (ends - 1)) & row::words::repeated(0x7f);
                word = (word & 0x007f'007f'007f'007fU) | (word & 0x7f00'7f00'7f00'7f00U) >> 1;
                word = (word & 0x0000'3fff'0000'3fffU) | (word & 0x3fff'0000'3fff'0000U) >> 2;
                return (word & 0x0fff'ffffU) | (word >> 32) << 28;
            }
        }
        return long_varint();
    }
    /// For a number that is mostly one byte long: a length, a tag, a branch.
    [[gnu::always_inline]] std::uint64_t small_varint() {
        return next_ != end_ && (*next_ & 0x80) == 0 ? *next_++ : long_varint();
    }
    std::int64_t zigzag() { return stored::unzigzag(varint()); }
    std::int64_t small_zigzag() { return stored::unzigzag(small_varint()); }

    std::string_view bytes(std::uint64_t size) {
        if (size > left()) [[unlikely]]
            run_out(size);
        return {std::exchange(next_, next_ + size), size};
    }

    /// Least significant byte first.
    template <class T>
    T fixed() {
        T value{};
        std::memcpy(&value, bytes(sizeof value).data(), sizeof value);
        return value;
    }

private:
    std::uint64_t long_varint();
    [[noreturn]] void run_out(std::uint64_t size);

    const char* next_;
    const char* end_;
    bool ran_out_ = false;
};

inline void write_zigzag(Array<char>& out, std::int64_t number) { stored::write_count(out, stored::zigzag(number)); }

/// Puts the length of what follows `begin` in place of the one byte that was left free before it.
void write_length_before(Array<char>& out, std::size_t begin);

std::uint64_t read_big_endian(std::string_view bytes);
void write_big_endian(Array<char>& out, std::uint64_t number, std::size_t bytes);

}  // namespace keyline::format::binary
