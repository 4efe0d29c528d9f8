#include "expr/values/cast_kernel.hpp"
#include "expr/values/decimal.hpp"
#include "expr/values/interval.hpp"
#include "expr/values/time_part.hpp"
#include "expr/values/value_text.hpp"
#include "row/calendar.hpp"
#include "row/time_pattern.hpp"
#include "row/time_text.hpp"
#include "row/type_text.hpp"

#include <fmt/core.h>

#include <charconv>
#include <cmath>

namespace keyline::expr {
namespace {

using row::Loss;
using row::power_of_ten;

[[gnu::cold]] std::string cannot_cast(const Call& call, std::size_t row) {
    return fmt::format("cannot cast {} to {}", shown(call[0], at(call[0], row)), row::spell_type(call.type));
}

/// The cast that `convert(value, result)` does, which says whether it could.
template <class In, class Out, class Convert>
Kernel attempt(Convert convert, bool can_fail = true) {
    const auto run = [convert](const Call& call) -> VectorPtr {
        return each_row(call, [&](Risky cell, In value) -> Out {
            Out result{};
            if (convert(value, result)) [[likely]]
                return result;
            return cell.fail(cannot_cast(call, cell.row()));
        });
    };
    return {run, can_fail};
}

template <class In>
Kernel rescale(int whole_digits, int scale, const Type& to) {
    const Int128 limit = power_of_ten(to.precision());
    const Int128 factor = power_of_ten(std::abs(to.scale() - scale));
    const bool grows = to.scale() >= scale;
    const auto convert = [=](In value, Int128& result) {
        if (!grows) result = decimal::divide_rounding(value, factor);
        return (!grows || decimal::multiply(value, factor, result)) && decimal::fits(result, limit);
    };
    return attempt<In, Int128>(convert, whole_digits + (grows ? 0 : 1) > to.precision() - to.scale());
}

/// A number too large to be a float exactly goes in two parts, so that its fraction is not lost in the rounding.
double to_float(Int128 value, Int128 one) {
    constexpr Int128 exact = Int128{1} << 53;
    if (decimal::fits(value, exact) && decimal::is_narrow(one)) {
        return static_cast<double>(static_cast<Int>(value)) / static_cast<double>(static_cast<Int>(one));
    }
    const Int128 whole = value / one;
    return static_cast<double>(whole) + static_cast<double>(value % one) / static_cast<double>(one);
}

/// Also `0x1f` and `0b101`.
bool parse_int(Text text, Int& value) {
    if (row::parse_int(text, Loss::round, value)) return true;
    if (text.size() < 3 || text[0] != '0' || text[2] == '-') return false;
    const int marker = text[1] | 0x20;
    if (marker != 'x' && marker != 'b') return false;
    const auto [end, error] =
        std::from_chars(text.data() + 2, text.data() + text.size(), value, marker == 'x' ? 16 : 2);
    return error == std::errc() && end == text.data() + text.size();
}

/// ASCII, with `\xFF` for any byte.
Text parse_bytes(Risky cell, Text text) {
    char* const bytes = cell.arena().allocate(text.size());
    std::size_t size = 0;
    for (Text rest = text; !rest.empty(); rest.remove_prefix(rest.front() == '\\' ? 4 : 1)) {
        auto byte = static_cast<unsigned char>(rest.front());
        const bool is_escape = rest.starts_with("\\x") && rest.size() >= 4 &&
                               std::from_chars(rest.data() + 2, rest.data() + 4, byte, 16).ptr == rest.data() + 4;
        if (!is_escape && (rest.front() == '\\' || (rest.front() & 0x80) != 0)) {
            return cell.fail(fmt::format("cannot cast {} to bytes; `encode` gives a string's UTF-8", shown(text)));
        }
        bytes[size++] = static_cast<char>(byte);
    }
    return {bytes, size};
}

/// To a date or timestamp whose type names an epoch unit or a pattern.
Kernel from_spelled(const Type& to) {
    const bool is_date = to.kind() == Kind::date;
    if (const auto decimals = row::epoch_decimals(to.spelling())) {
        return attempt<Text, Int>([=](Text text, Int& result) {
            const bool parsed = row::parse_epoch(text, *decimals, result);
            if (is_date) result = row::floor_div(result, row::micros_per_day);
            return parsed;
        });
    }
    return attempt<Text, Int>([is_date, pattern = row::TimePattern(to.spelling())](Text text, Int& result) {
        return is_date ? pattern.parse_date(text, result) : pattern.parse(text, {}, result);
    });
}

std::optional<Kernel> from_string(const Type& to) {
    if (!to.spelling().empty()) return from_spelled(to);
    switch (to.kind()) {
        case Kind::boolean:
            return attempt<Text, Bool>([](Text text, Bool& result) {
                bool value = false;
                const bool parsed = row::parse_bool(text, value);
                result = value ? 1 : 0;
                return parsed;
            });
        case Kind::integer: return attempt<Text, Int>(&parse_int);
        case Kind::floating: return attempt<Text, double>(&row::parse_float);
        case Kind::decimal:
            return attempt<Text, Int128>([to](Text text, Int128& result) {
                return row::parse_decimal(text, to.precision(), to.scale(), Loss::round, result);
            });
        case Kind::bytes: return lift([](Risky cell, Text text) { return parse_bytes(cell, text); });
        case Kind::date:
            return attempt<Text, Int>([](Text text, Int& days) { return row::parse_date(text, Loss::round, days); });
        case Kind::timestamp:
            return attempt<Text, Int>([](Text text, Int& micros) { return row::parse_timestamp(text, {}, micros); });
        case Kind::interval:
            return attempt<Text, Interval>([](Text text, Interval& result) {
                const auto parsed = parse_interval(text);
                result = parsed.value_or(result);
                return parsed.has_value();
            });
        default: return std::nullopt;
    }
}

template <class In>
std::optional<Kernel> from_whole(const Type& to, int digits) {
    switch (to.kind()) {
        case Kind::boolean: return lift([](In value) { return value != 0; });
        case Kind::integer: return lift([](In value) -> Int { return value; });
        case Kind::floating: return lift([](In value) { return static_cast<double>(value); });
        case Kind::decimal: return rescale<In>(digits, 0, to);
        default: return std::nullopt;
    }
}

std::optional<Kernel> from_decimal(const Type& from, const Type& to) {
    const Int128 one = power_of_ten(from.scale());
    const int whole_digits = from.precision() - from.scale();
    switch (to.kind()) {
        case Kind::boolean: return lift([](Int128 value) { return value != 0; });
        case Kind::integer:
            return attempt<Int128, Int>(
                [one](Int128 value, Int& result) {
                    value = decimal::divide_rounding(value, one);
                    result = static_cast<Int>(value);
                    return result == value;
                },
                whole_digits > decimal::narrow_digits);
        case Kind::floating: return lift([one](Int128 value) { return to_float(value, one); });
        case Kind::decimal: return rescale<Int128>(whole_digits, from.scale(), to);
        default: return std::nullopt;
    }
}

std::optional<Kernel> from_float(const Type& to) {
    switch (to.kind()) {
        case Kind::boolean: return lift([](double value) { return value != 0; });
        case Kind::integer:
            return attempt<double, Int>([](double value, Int& result) {
                if (!(value >= -0x1p63 && value < 0x1p63)) return false;
                result = static_cast<Int>(std::nearbyint(value));
                return true;
            });
        case Kind::decimal: {
            const auto one = static_cast<double>(power_of_ten(to.scale()));
            const auto limit = static_cast<double>(power_of_ten(to.precision()));
            return attempt<double, Int128>([=](double value, Int128& result) {
                value = std::round(value * one);
                if (!(std::abs(value) < limit)) return false;
                result = static_cast<Int128>(value);
                return true;
            });
        }
        default: return std::nullopt;
    }
}

/// A number becomes a time as its text would, so that a fraction is exact.
Kernel through_text(const Type& from, const Type& to) {
    const Type string(Kind::string);
    const auto run = [string, print = *cast_kernel(from, string, false), parse = from_spelled(to)](const Call& call) {
        const VectorPtr text = print.run({call.arguments, call.size, string, call.failures});
        return parse.run({{&text, 1}, call.size, call.type, call.failures});
    };
    return {run, true};
}

}  // namespace

std::optional<Kernel> scalar_cast_kernel(const Type& from, const Type& to) {
    const bool is_number =
        from.kind() == Kind::integer || from.kind() == Kind::decimal || from.kind() == Kind::floating;
    if (is_number && !to.spelling().empty()) return through_text(from, to);
    switch (from.kind()) {
        case Kind::boolean: return from_whole<Bool>(to, 1);
        case Kind::integer: return from_whole<Int>(to, decimal::narrow_digits + 1);
        case Kind::decimal: return from_decimal(from, to);
        case Kind::floating: return from_float(to);
        case Kind::string: return from_string(to);
        case Kind::date:
            if (to.kind() != Kind::timestamp) return std::nullopt;
            return attempt<Int, Int>([](Int days, Int& micros) {
                return is_date(days) && !__builtin_mul_overflow(days, row::micros_per_day, &micros);
            });
        case Kind::timestamp:
            if (to.kind() != Kind::date) return std::nullopt;
            return lift([](Int micros) { return row::floor_div(micros, row::micros_per_day); });
        default: return std::nullopt;
    }
}

}  // namespace keyline::expr
