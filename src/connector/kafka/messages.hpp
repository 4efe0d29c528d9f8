#pragma once

#include "base/names.hpp"

#include <optional>

namespace keyline::connector::kafka {

/// Null and empty differ, for keys, for values and for the values of headers.
using MaybeBytes = std::optional<std::string_view>;

inline void write_maybe(Array<char>& out, MaybeBytes bytes) {
    const std::size_t size = bytes ? bytes->size() : 0;
    stored::write_fixed(out, static_cast<std::uint32_t>(bytes ? size + 1 : 0));
    if (size != 0) out.append(*bytes);
}

inline MaybeBytes read_maybe(std::string_view& in) {
    const auto size = stored::read_fixed<std::uint32_t>(in);
    return size == 0 ? std::nullopt : MaybeBytes(stored::read_bytes(in, size - 1));
}

struct Header {
    void write(Array<char>& out) const {
        stored::write_text(out, name);
        write_maybe(out, value);
    }
    static Header read(std::string_view& in) { return {stored::read_text(in), read_maybe(in)}; }

    std::string_view name;
    MaybeBytes value;
};

/// The value of the last that has this name, among headers that lie back to back.
inline MaybeBytes last_header(std::string_view headers, std::string_view name) {
    MaybeBytes last;
    while (!headers.empty()) {
        if (const Header one = Header::read(headers); one.name == name) last = one.value;
    }
    return last;
}

/// Messages lie back to back in this form on their way from a consumer and to a producer.
struct Message {
    void write(Array<char>& out) const {
        write_maybe(out, key);
        write_maybe(out, value);
        write_maybe(out, headers);
    }
    static Message read(std::string_view& in) { return {read_maybe(in), read_maybe(in), *read_maybe(in)}; }

    MaybeBytes key;
    MaybeBytes value;
    std::string_view headers;  // Each a `Header`.
};

/// Consecutive messages of one partition, or only news of how far it has been read.
struct Fetched {
    std::size_t size() const { return offsets.size(); }

    std::uint32_t partition = 0;
    Array<char> messages;
    Array<std::int64_t> offsets;
    Array<std::int64_t> times;  // In milliseconds, or -1.
    /// The offset to go on from. Transactions and compaction leave holes, so it need not follow the last.
    std::int64_t next = 0;
    /// Nothing more could be read when it was fetched.
    bool is_at_end = false;
};

}  // namespace keyline::connector::kafka
