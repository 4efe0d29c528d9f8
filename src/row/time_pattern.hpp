#pragma once

#include "base/names.hpp"
#include "row/zone.hpp"

#include <string>
#include <vector>

namespace keyline::row {

/// A compiled `strftime` or `strptime` pattern, with DuckDB's specifiers and English names. Any thread may use it.
class TimePattern {
public:
    /// Throws `Error` on a specifier that it does not know.
    explicit TimePattern(std::string_view pattern);

    /// Parts that the pattern lacks are those of 1900-01-01 00:00:00. Without `%z` or `%Z`, the time is in `zone`.
    bool parse(std::string_view text, const Zone& zone, std::int64_t& micros) const;

    /// The date as written, whatever time and offset follow it.
    bool parse_date(std::string_view text, std::int64_t& days) const;

    /// Appends the time as it is in UTC.
    void print(std::int64_t micros, Array<char>& out) const;

private:
    struct Piece {
        char specifier = 0;  // 0 for a literal character.
        char literal = 0;
        bool padded = true;
        int width = 0;  // The digits of a number.
    };
    struct Reading;

    void compile(std::string_view pattern);
    bool read(std::string_view text, Reading& reading) const;

    std::vector<Piece> pieces_;
};

}  // namespace keyline::row
