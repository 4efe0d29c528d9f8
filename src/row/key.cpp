#include "row/key.hpp"

#include "row/appender.hpp"
#include "row/words.hpp"
#include "row/zone.hpp"

namespace keyline::row {
namespace {

void write_wide(Int128 value, Array<char>& out) {
    ordered::write_word(out, ordered::from_signed(static_cast<std::int64_t>(value >> 64)));
    ordered::write_word(out, static_cast<std::uint64_t>(value));
}

void write_present_word(std::uint64_t word, Array<char>& out) {
    char* const first = out.extend(1 + sizeof word);
    *first = ordered::present;
    word = __builtin_bswap64(word);
    std::memcpy(first + 1, &word, sizeof word);
}

[[gnu::always_inline]] inline void write_present_text(std::string_view text, Array<char>& out) {
    if (words::any_of(text, [](words::Word word) { return words::any_below(word, 2); })) [[unlikely]] {
        out.push_back(ordered::present);
        return ordered::write_text(out, text);
    }
    char* const first = out.extend(text.size() + 2);
    *first = ordered::present;
    if (!text.empty()) detail::copy_bytes(first + 1, text.data(), text.size());
    first[text.size() + 1] = 0;
}

// Keys also come from stored state, so these look for the end of their input.

std::uint64_t read_key_word(std::string_view& in) {
    std::string_view word = stored::read_bytes(in, sizeof(std::uint64_t));
    return ordered::read_word(word);
}

void read_key_text(std::string_view& in, Array<char>& out) {
    if (in.find('\0') == std::string_view::npos) stored::throw_malformed();
    ordered::read_text(in, out);
}

Int128 read_wide(std::string_view& in) {
    const Int128 high = ordered::to_signed(read_key_word(in));
    return high * (Int128{1} << 64) + read_key_word(in);
}

// Intervals compare by their length with months of 30 days, so that is all their key holds.

constexpr Int128 micros_per_month = 30 * Int128{micros_per_day};

/// `scratch` only saves allocations.
void read_key(std::string_view& in, Appender& out, Array<char>& scratch) {
    if (stored::read_fixed<char>(in) == ordered::absent) return out.add_null();
    out.add();
    switch (out.kind()) {
        case Kind::null: break;
        case Kind::boolean: return out.set(static_cast<std::uint8_t>(stored::read_fixed<char>(in) != 0));
        case Kind::integer:
        case Kind::date:
        case Kind::timestamp: return out.set(ordered::to_signed(read_key_word(in)));
        case Kind::floating: return out.set(ordered::to_float(read_key_word(in)));
        case Kind::decimal: return out.set(read_wide(in));
        case Kind::string:
        case Kind::bytes:
        case Kind::json:
            scratch.clear();
            read_key_text(in, scratch);
            return out.set(out.arena().copy({scratch.data(), scratch.size()}));
        case Kind::interval: {
            const Int128 micros = read_wide(in);
            return out.set(Interval{static_cast<std::int32_t>(micros / micros_per_month),
                                    static_cast<std::int32_t>(micros % micros_per_month / Int128{micros_per_day}),
                                    static_cast<std::int64_t>(micros % Int128{micros_per_day})});
        }
        case Kind::list: {
            Appender& elements = out.children.front();
            const std::uint32_t begin = elements.size();
            while (!in.starts_with(ordered::list_end)) read_key(in, elements, scratch);
            in.remove_prefix(1);
            return out.set(ListRange{begin, elements.size() - begin});
        }
        case Kind::record:
            for (Appender& field : out.children) read_key(in, field, scratch);
    }
}

void write_rare_key(const Vector& values, std::size_t row, Array<char>& out) {
    out.push_back(ordered::present);
    switch (values.type().kind()) {
        case Kind::boolean: return out.push_back(static_cast<char>(values.values<std::uint8_t>()[row]));
        case Kind::decimal: return write_wide(values.values<Int128>()[row], out);
        case Kind::interval: {
            const Interval value = values.values<Interval>()[row];
            return write_wide(value.months * micros_per_month + value.days * Int128{micros_per_day} + value.micros,
                              out);
        }
        case Kind::list: {
            const ListRange list = values.values<ListRange>()[row];
            for (std::uint32_t i = 0; i < list.size; ++i) write_key(values.child(0), list.begin + i, out);
            return out.push_back(ordered::list_end);
        }
        default:
            for (const VectorPtr& field : values.children()) write_key(*field, row, out);
    }
}

/// Numbers and text, which most keys are made of, take no call.
[[gnu::always_inline]] inline void write_key_part(const Vector& values, std::size_t row, Array<char>& out) {
    if (values.is_null(row)) return out.push_back(ordered::absent);
    switch (values.type().kind()) {
        case Kind::integer:
        case Kind::date:
        case Kind::timestamp: return write_present_word(ordered::from_signed(values.values<std::int64_t>()[row]), out);
        case Kind::floating: return write_present_word(ordered::from_float(values.values<double>()[row]), out);
        case Kind::string:
        case Kind::bytes:
        case Kind::json: return write_present_text(values.values<std::string_view>()[row], out);
        default: return write_rare_key(values, row, out);
    }
}

}  // namespace

void write_key(const Vector& values, std::size_t row, Array<char>& out) { write_key_part(values, row, out); }

void write_keys(const Vector& values, ByteRows& out) {
    const bool is_whole_record = values.type().kind() == Kind::record && !values.may_have_nulls();
    for (std::size_t row = 0; row < values.size(); ++row) {
        if (is_whole_record) {
            out.bytes().push_back(ordered::present);
            for (const VectorPtr& field : values.children()) write_key_part(*field, row, out.bytes());
        } else {
            write_key_part(values, row, out.bytes());
        }
        out.end_row();
        // Growing by doubling would copy long keys again and again.
        if (row == 0) out.bytes().reserve(std::min(out.joined().size() * values.size(), Buffer::largest_recycled));
    }
}

VectorPtr read_keys(const Type& type, std::span<const std::string_view> keys) {
    Appender values(type);
    Array<char> scratch;
    for (std::string_view key : keys) read_key(key, values, scratch);
    return values.finish();
}

}  // namespace keyline::row
