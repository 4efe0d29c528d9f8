#include "expr/values/interval.hpp"

#include "expr/values/time_part.hpp"
#include "row/calendar.hpp"
#include "row/number_text.hpp"

#include <algorithm>
#include <cmath>

namespace keyline::expr {
namespace {

using row::Int128;
using row::Interval;

std::optional<Interval> narrowed(Int128 months, Int128 days, Int128 micros) {
    const Interval value{static_cast<std::int32_t>(months), static_cast<std::int32_t>(days),
                         static_cast<std::int64_t>(micros)};
    if (value.months != months || value.days != days || value.micros != micros) return std::nullopt;
    return value;
}

std::string_view take_while(std::string_view& text, bool (*belongs)(char)) {
    text = row::trimmed(text);
    const std::string_view taken = text.substr(0, std::find_if_not(text.begin(), text.end(), belongs) - text.begin());
    text.remove_prefix(taken.size());
    return taken;
}

/// `number` times `unit`, which has one part. Its fraction goes to the smaller parts.
std::optional<Interval> amount_of(std::string_view number, Interval unit) {
    constexpr int decimals = 9;
    const Int128 one = row::power_of_ten(decimals);
    Int128 amount = 0;
    if (!row::parse_decimal(number, 19 + decimals, decimals, row::Loss::round, amount)) return std::nullopt;
    const Int128 months = amount * unit.months;
    // As in DuckDB, a fraction of a year counts only as whole months, and of a month as whole days.
    const Int128 days = amount * unit.days + (unit.months < 12 ? months % one * days_per_month : 0);
    const Int128 micros = amount * unit.micros + (unit.months == 0 ? days % one * row::micros_per_day : 0);
    return narrowed(months / one, days / one, micros / one);
}

/// `-01:02` or `01:02:03.5`
std::optional<Interval> clock_of(std::string_view clock) {
    const int sign = clock.starts_with('-') ? -1 : 1;
    if (sign < 0) clock.remove_prefix(1);
    std::optional<Interval> total = Interval{};
    for (std::int64_t seconds = 3600; seconds > 0 && total; seconds /= 60) {
        const std::size_t colon = clock.find(':');
        const auto part = amount_of(clock.substr(0, colon), {0, 0, seconds * row::micros_per_second});
        if (!part || part->micros < 0) return std::nullopt;
        total = add(*total, *part, sign);
        if (colon == std::string_view::npos) return total;
        clock.remove_prefix(colon + 1);
    }
    return std::nullopt;
}

}  // namespace

std::optional<Interval> parse_interval(std::string_view text) {
    std::optional<Interval> total = Interval{};
    bool is_first = true;
    do {
        const auto number = take_while(text, [](char c) { return c >= '+' && c <= ':'; });
        const auto word = take_while(text, [](char c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; });
        if (number.empty() && text.empty() && !is_first && row::equal_ignoring_case(word, "ago"))
            return add({}, *total, -1);
        std::optional<Interval> amount;
        if (word.empty() && number.find(':') != std::string_view::npos) {
            amount = clock_of(number);
        } else if (const TimePart* part = find_time_part(word.empty() && is_first && text.empty() ? "second" : word)) {
            if (length_of(part->unit) != 0) amount = amount_of(number, part->unit);
        }
        total = amount ? add(*total, *amount, 1) : amount;
        is_first = false;
    } while (total && !text.empty());
    return total;
}

std::optional<Interval> add(Interval a, Interval b, std::int64_t times) {
    const Int128 wide = times;
    return narrowed(a.months + b.months * wide, a.days + b.days * wide, a.micros + b.micros * wide);
}

std::optional<Interval> scale(Interval value, double factor) {
    // Rounding to millionths keeps a third of three days from falling just short of one.
    const auto tidy = [](double x) { return std::nearbyint(x * 1e6) / 1e6; };
    const double months = value.months * factor;
    const double days = value.days * factor;
    const double month_days = tidy((months - std::trunc(months)) * days_per_month);
    const double seconds = tidy((days - std::trunc(days) + month_days - std::trunc(month_days)) * 86'400);
    const double whole_days = std::trunc(days) + std::trunc(month_days) + std::trunc(seconds / 86'400);
    const double micros = std::nearbyint(static_cast<double>(value.micros) * factor + std::fmod(seconds, 86'400) * 1e6);
    if (!(std::abs(months) + std::abs(whole_days) + std::abs(micros) < 1e30)) return std::nullopt;
    return narrowed(static_cast<Int128>(months), static_cast<Int128>(whole_days), static_cast<Int128>(micros));
}

std::optional<std::int64_t> shift(std::int64_t micros, Interval by, int sign) {
    std::int64_t days = std::int64_t{by.days} * sign;
    if (by.months != 0) {
        const std::int64_t day = row::floor_div(micros, row::micros_per_day);
        const row::Date from = row::date_of(day);
        const std::int64_t months = from.year * 12 + from.month - 1 + std::int64_t{by.months} * sign;
        row::Date to{row::floor_div(months, 12), static_cast<int>(row::floor_mod(months, 12)) + 1};
        to.day = std::min(from.day, row::days_in_month(to.year, to.month));
        days += row::days_of(to) - day;
    }
    const Int128 shifted = micros + Int128{days} * row::micros_per_day + Int128{by.micros} * sign;
    if (!is_timestamp(shifted)) return std::nullopt;
    return static_cast<std::int64_t>(shifted);
}

}  // namespace keyline::expr
