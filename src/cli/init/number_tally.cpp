#include "cli/init/number_tally.hpp"

#include "cli/init/names.hpp"
#include "row/spellings.hpp"
#include "row/time_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace keyline::cli::init {
namespace {

using row::Kind;
using row::Type;

constexpr int digits_of_a_float = 15;
constexpr int usual_decimal_digits = 18;
constexpr int digits_of_a_phone_number = 10;
constexpr int most_decimals_of_money = 8;

/// From 1989 to 2099, which is less than the factor between two units.
constexpr double first_likely_second = 6e8;
constexpr double last_likely_second = 4.1e9;

struct EpochUnit {
    std::string_view name;
    std::string_view words;
    double per_second;
    std::string_view as_time;
};

constexpr EpochUnit epoch_units[] = {
    {"s", "seconds", 1, "to_timestamp({})"},
    {"ms", "milliseconds", 1e3, "epoch_ms({})"},
    {"us", "microseconds", 1e6, "to_timestamp({} / 1e6)"},
    {"ns", "nanoseconds", 1e9, "to_timestamp({} / 1e9)"},
};

std::string significant_digits(std::string_view number) {
    std::string digits;
    for (const char c : number.substr(0, number.find_first_of("eE"))) {
        if (row::is_digit(c) && (c != '0' || !digits.empty())) digits += c;
    }
    return digits.substr(0, digits.find_last_not_of('0') + 1);
}

bool prints_the_same(std::string_view text, double value) {
    char printed[row::most_printed_chars];
    return significant_digits(text) == significant_digits({printed, row::print_float(printed, value)});
}

Guess as_text(std::string note) { return {Type(Kind::string), std::move(note)}; }

}  // namespace

/// How a text that the readers take for a number is written.
struct NumberTally::Numeral {
    Numeral(std::string_view text, double number) : value(number) {
        const auto take_digits = [&] {
            std::size_t size = 0;
            while (size < text.size() && row::is_digit(text[size])) ++size;
            return std::exchange(text, text.substr(size)).substr(0, size);
        };
        has_plus = text.front() == '+';
        if (has_plus || text.front() == '-') text.remove_prefix(1);
        whole = take_digits();
        if (!text.empty() && (text.front() == '.' || text.front() == ',')) {
            mark = text.front();
            text.remove_prefix(1);
            fraction = take_digits();
        }
        rest = text;
    }

    bool has_bare_exponent() const { return mark == 0 && !whole.empty() && rest.size() > 1 && row::is_digit(rest[1]); }
    bool is_code() const {
        return (whole.size() > 1 && whole.front() == '0') || (has_bare_exponent() && rest.front() == 'E') ||
               (has_plus && whole.size() + fraction.size() > 7 && (mark == 0 || fraction.size() > 6));
    }
    bool may_be_grouped() const {
        return fraction.size() == 3 && rest.empty() && !whole.empty() && whole.size() <= 3 && whole.front() != '0';
    }

    double value;
    bool has_plus = false;
    char mark = 0;
    std::string_view whole;
    std::string_view fraction;
    std::string_view rest;  // An exponent, or a word such as `inf`.
};

bool NumberTally::add(std::string_view text, bool is_text) {
    double value = 0;
    if (!row::parse_float(text, value)) {
        const std::size_t comma = text.find(',');
        if (comma == text.npos || !row::is_digit(text.back())) return false;
        if (!row::parse_float(std::string(text).replace(comma, 1, "."), value)) return false;
    }
    const Numeral numeral(text, value);
    if (is_text && numeral.is_code()) return false;
    note(numeral, text);
    return true;
}

void NumberTally::note(const Numeral& numeral, std::string_view text) {
    ++count_;
    least_ = std::min(least_, numeral.value);
    most_ = std::max(most_, numeral.value);
    if (numeral.mark != 0) {
        Mark& mark = marks_[numeral.mark == ','];
        if (mark.example.empty()) mark.example = text;
        mark.is_decimal |= !numeral.may_be_grouped();
    }
    std::int64_t integer = 0;
    are_days_ = are_days_ && text.size() == 8 && numeral.value > 19e6 && numeral.value < 21e6 &&
                row::parse_date(text, row::Loss::refuse, integer);
    has_bare_exponent_ |= numeral.has_bare_exponent();
    has_plain_fraction_ |= numeral.mark != 0 || (!numeral.rest.empty() && !numeral.has_bare_exponent());
    if (!numeral.rest.empty()) {
        is_scientific_ = true;
        if (!std::isnormal(numeral.value)) return;
        digits_ = std::max(digits_, static_cast<int>(std::log10(std::abs(numeral.value))) + 1);
        return;
    }
    const auto digits = static_cast<int>(numeral.whole.size());
    const auto scale = static_cast<int>(numeral.fraction.size());
    digits_ = std::max(digits_, digits);
    least_digits_ = std::min(least_digits_, digits);
    scale_ = std::max(scale_, scale);
    least_scale_ = std::min(least_scale_, scale);
    if (digits + scale <= digits_of_a_float) return;
    is_beyond_int_ = is_beyond_int_ || !row::parse_int(text, row::Loss::refuse, integer);
    is_beyond_float_ = is_beyond_float_ || !prints_the_same(text, numeral.value);
}

Guess NumberTally::conclude(const Setting& setting) const {
    const Mark& own = marks_[setting.decimal_mark == ','];
    const Mark& other = marks_[setting.decimal_mark != ','];
    if (setting.is_text && suggests_code(setting.name)) return as_text("digits, but by its name a code");
    if (setting.is_text && has_bare_exponent_ && !has_plain_fraction_) {
        return as_text("codes, or numbers with an exponent; for those, declare float");
    }
    if (!other.example.empty() || (!own.example.empty() && !own.is_decimal && !setting.is_mark_certain)) {
        const std::string& example = other.example.empty() ? own.example : other.example;
        return as_text(fmt::format("ambiguous: the mark in {} may be a decimal mark or group thousands", example));
    }
    const bool is_whole = own.example.empty() && !is_scientific_;
    return is_whole ? conclude_whole(setting) : conclude_fractional(setting);
}

Guess NumberTally::conclude_whole(const Setting& setting) const {
    if (are_days_ && suggests_time(setting.name)) {
        return {Type(Kind::integer), "these may be dates such as 20260131; if so, declare date"};
    }
    Guess guess = with_time({Type(Kind::integer)}, setting);
    if (!guess.time.empty()) return guess;
    const bool may_be_epoch = std::ranges::any_of(std::span(epoch_units).first(2), [&](const EpochUnit& unit) {
        return least_ >= 1e9 * unit.per_second && most_ < 2e9 * unit.per_second;
    });
    const bool is_of_one_length = least_digits_ == digits_ && digits_ >= digits_of_a_phone_number && least_ > 0;
    const bool is_long = digits_ > digits_of_a_float || (is_of_one_length && !may_be_epoch);
    if (setting.is_text && is_long && !suggests_money(setting.name)) return as_text("long digits, taken for a code");
    if (!is_beyond_int_) return guess;
    if (digits_ <= row::most_decimal_digits) return {Type::decimal(row::most_decimal_digits, 0)};
    return {Type(setting.is_text ? Kind::string : Kind::json), "more digits than any number holds"};
}

Guess NumberTally::conclude_fractional(const Setting& setting) const {
    const bool is_money = suggests_money(setting.name) && scale_ <= most_decimals_of_money;
    const bool is_fixed = setting.is_whole && (scale_ == 2 || (scale_ == least_scale_ && scale_ > 2 && scale_ <= 4));
    if (!is_beyond_float_ && (is_scientific_ || !(is_money || is_fixed)))
        return with_time({Type(Kind::floating)}, setting);
    const int scale = is_money ? std::max(scale_, 2) : scale_;
    if (is_scientific_ || digits_ + scale > row::most_decimal_digits) {
        return {Type(setting.is_text ? Kind::string : Kind::json), "a float would drop some of these digits"};
    }
    const bool is_usual = digits_ + scale <= usual_decimal_digits;
    return with_time({Type::decimal(is_usual ? usual_decimal_digits : row::most_decimal_digits, scale)}, setting);
}

/// The field stays a number, since the unit is a guess.
Guess NumberTally::with_time(Guess guess, const Setting& setting) const {
    if (!suggests_time(setting.name) || (is_beyond_int_ && scale_ == 0)) return guess;
    if (row::may_be_day_serial(least_) && row::may_be_day_serial(most_)) {
        guess.note = "these may be a spreadsheet's days, counted from date '1899-12-30'";
    }
    for (const EpochUnit& unit : epoch_units) {
        if (least_ < first_likely_second * unit.per_second || most_ > last_likely_second * unit.per_second) continue;
        const auto second = static_cast<std::int64_t>(least_ / unit.per_second);
        guess.note =
            fmt::format("the unit is a guess: as {} from 1970, the earliest is {}; if so, declare timestamp({})",
                        unit.words, row::timestamp_text(second * row::micros_per_second), unit.name);
        const bool is_int = guess.type.kind() == Kind::integer;
        guess.time = is_int || unit.name != "ms" ? unit.as_time : "to_timestamp({} / 1e3)";
    }
    return guess;
}

}  // namespace keyline::cli::init
