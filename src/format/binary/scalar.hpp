#pragma once

#include "format/binary/cursor.hpp"
#include "format/binary/json_tree.hpp"
#include "row/vector.hpp"

namespace keyline::format::binary {

/// One plain value between a wire and a column.
struct Scalar {
    static Scalar whole(row::Kind kind, row::Int128 number) { return {.number = number, .kind = kind}; }
    static Scalar floating(double real) { return {.real = real, .kind = row::Kind::floating}; }
    static Scalar of_text(row::Kind kind, std::string_view text) { return {.text = text, .kind = kind}; }

    row::Int128 number = 0;  // Of a bool, an int, a decimal, a date or a timestamp, as a vector holds it.
    double real = 0;
    std::string_view text;  // Of a string, bytes or json.
    int scale = 0;
    row::Kind kind = row::Kind::null;
};

/// Of a row that is not null, in a vector of neither lists nor records.
Scalar scalar_at(const row::Vector& values, std::size_t row);
/// A string; or the text of any other scalar, as a string.
inline Scalar scalar_of(const Json& json) { return Scalar::of_text(row::Kind::string, json.text); }

// These throw `Fault` for a value that no type holds.
/// From an unscaled number in two's complement, most significant byte first.
Scalar decimal_of(std::string_view bytes, std::int64_t scale);
/// From a count of units that have this many decimals of a second.
Scalar timestamp_of(std::int64_t count, int decimals);

/// Appends the `size` last bytes of a number in two's complement, with its sign extended.
void write_twos_complement(Array<char>& out, row::Int128 number, std::size_t size);
std::size_t twos_complement_size(row::Int128 number);

/// Sixteen bytes as a UUID is written.
std::string uuid_text(std::string_view bytes);

/// The decimals that a number is written with, for a wire on which each decimal has its own scale.
int scale_of(const Scalar& value);

/// Appends the value as a cell of CSV would show it.
void write_plain(const Scalar& value, Array<char>& out);
/// Throws `Fault` for a string that is not UTF-8, and once `out` is over the limit for a record.
void write_json(const Scalar& value, Array<char>& out);

/// Whether some values of the one kind can be written as the other.
bool may_convert(row::Kind from, row::Kind to);

/// Makes it a value of `kind`, and if that is a decimal of `scale`, unless something would be lost. New text lies in
/// `room`.
bool convert(Scalar& value, row::Kind kind, int scale, Array<char>& room);

/// What messages call the value at a path, which is empty for the whole.
std::string subject_of(std::string_view path);
/// The path of a field of the value at `path`.
std::string path_to(std::string_view path, std::string_view field);

/// Throws the `Fault` for a value that cannot be written as `type`.
[[noreturn]] void cannot_write(std::string_view path, const Scalar& value, std::string_view type);

}  // namespace keyline::format::binary
