#include "cli/init/scalar_tally.hpp"

#include "row/column_builder.hpp"
#include "row/spellings.hpp"
#include "row/type_text.hpp"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>

namespace keyline::cli::init {
namespace {

using row::Kind;
using row::Type;

/// Trying every pattern is slow, and a field whose first few values fit none is no time.
constexpr int most_pattern_searches = 4;
constexpr std::uint64_t others_that_make_text = 64;

bool is_truth(std::string_view text) {
    return row::equal_ignoring_case(text, "true") || row::equal_ignoring_case(text, "false");
}

/// The readers also take `20260301` and `2026.3.1`, which are as likely a number and a version.
bool is_iso_time(std::string_view text) {
    if (text.size() < 8 || !row::is_digit(text[3])) return false;
    const bool has_marks =
        text[4] == '-' || text[4] == '/' || (text.size() >= 10 && (text[4] == '.' || text[8] == 'T'));
    std::int64_t micros = 0;
    return has_marks && row::parse_timestamp(text, {}, micros);
}

bool has_digits_below_a_microsecond(std::string_view clock) {
    const std::size_t mark = clock.find_first_of(".,");
    if (mark == clock.npos) return false;
    const std::string_view digits = clock.substr(0, clock.find_first_not_of("0123456789", mark + 1)).substr(mark + 1);
    return digits.size() > 6 && digits.find_first_not_of('0', 6) != digits.npos;
}

bool is_dressed_number(std::string_view text) {
    static const RE2 dressed(
        R"([-(\x{2212}]?[$€£¥]? ?-?(?:\d{1,3}(?:[,.' \x{a0}\x{202f}]\d{3})+|\d+)(?:[.,]\d+)?[ \x{a0}]?[$€£%]?[-)]?)");
    return RE2::FullMatch({text.data(), text.size()}, dressed);
}

}  // namespace

bool TimeTally::add(std::string_view text) {
    if (!(spellings_.empty() && add_iso(text)) && !add_spelled(text)) return false;
    if (count_++ == 0) example_ = text;
    return true;
}

bool TimeTally::add_iso(std::string_view text) {
    if (!is_iso_time(text)) return false;
    constexpr std::size_t day_size = std::string_view("2026-01-01").size();
    if (text.size() <= day_size) return true;
    const std::string_view clock = text.substr(day_size);
    has_clock_ = true;
    lacks_offset_ = lacks_offset_ || (clock.back() != 'Z' && clock.find_first_of("+-zUG") == clock.npos);
    has_nanoseconds_ = has_nanoseconds_ || (clock.size() > 16 && has_digits_below_a_microsecond(clock));
    return true;
}

bool TimeTally::add_spelled(std::string_view text) {
    if (count_ == 0 && searches_++ < most_pattern_searches) {
        for (const Type& type : row::time_types_for(text)) spellings_.emplace_back(type, type.spelling());
        return !spellings_.empty();
    }
    const auto fails = [&](const auto& spelling) {
        std::int64_t days = 0;
        return !spelling.second.parse_date(text, days);
    };
    const auto failures = std::ranges::count_if(spellings_, fails);
    if (failures == std::ssize(spellings_)) return false;
    if (failures != 0) std::erase_if(spellings_, fails);
    return true;
}

Guess TimeTally::conclude() const {
    const std::string in_utc = "no offset, so read as UTC; for local times, give the source a `zone`";
    if (has_nanoseconds_) {
        return {Type(Kind::string), "times; as a timestamp they would lose their nanoseconds", "cast({} as timestamp)"};
    }
    if (spellings_.empty()) return {Type(has_clock_ ? Kind::timestamp : Kind::date), lacks_offset_ ? in_utc : "", "{}"};
    const Type& type = spellings_.front().first;
    if (spellings_.size() > 1) {
        return {Type(Kind::string), fmt::format("ambiguous: the order of day and month in {} is open; declare {} or {}",
                                                example_, row::spell_type(type), row::spell_type(spellings_[1].first))};
    }
    if (type.spelling().find("%y") != std::string_view::npos) {
        return {Type(Kind::string), fmt::format("ambiguous: {} has no century; for the years 1969 to 2068, declare {}",
                                                example_, row::spell_type(type))};
    }
    const bool is_local = type.kind() == Kind::timestamp && type.spelling().find("%z") == std::string_view::npos;
    return {type, is_local ? in_utc : "", "{}"};
}

bool may_spell_null(std::string_view cell) {
    constexpr std::string_view words[] = {"NA",   "N/A",  "NULL", "\\N", "None", "nil", "#N/A",
                                          "n.a.", "<NA>", "-",    "--",  "?",    "."};
    return cell.size() <= 4 && !cell.empty() && !row::is_digit(cell.back()) &&
           std::ranges::any_of(words, [&](std::string_view word) { return row::equal_ignoring_case(word, cell); });
}

bool looks_like_a_value(std::string_view cell) {
    if (is_truth(cell)) return true;
    if (std::ranges::none_of(cell, row::is_digit)) return false;
    double number = 0;
    return row::parse_float(cell, number) || cell.find_first_not_of("0123456789 +-.,:/()$%") == cell.npos ||
           is_iso_time(cell) || !row::time_types_for(cell).empty();
}

bool ScalarTally::is_plainly_text() const { return others_ > others_that_make_text && others_ > count_ / 2; }

void ScalarTally::add_cell(std::string_view text) {
    text = row::trimmed(text);
    if (text.empty()) return;
    if (may_spell_null(text)) {
        if (!null_words_.contains(text)) null_words_.emplace(text);
        return;
    }
    if (is_plainly_text()) return;
    ++count_;
    if (numbers_.add(text, true) || times_.add(text)) return;
    if (is_truth(text)) {
        ++booleans_;
    } else {
        add_other(text);
        are_others_dressed_ = are_others_dressed_ && is_dressed_number(text);
    }
}

void ScalarTally::add_string(std::string_view text) {
    if (is_plainly_text()) return;
    ++count_;
    is_quoted_ = true;
    if (!times_.add(text)) add_other(text);
}

void ScalarTally::add_other(std::string_view text) {
    if (others_++ == 0) first_other_ = row::excerpt(text);
}

Guess ScalarTally::conclude(const Setting& setting) const {
    if (count_ == 0) return {Type(Kind::string), null_words_.empty() ? "no record has a value for it" : ""};
    if (booleans_ == count_) return {Type(Kind::boolean)};
    if (has_only_numbers()) return numbers_.conclude(setting);
    if (times_.count() == count_) return times_.conclude();
    return {Type(Kind::string), why_text()};
}

std::string ScalarTally::why_text() const {
    if (double number = 0; others_ != 0 && row::parse_float(first_other_, number)) {
        return (is_quoted_ ? "digits in quotes, such as " : "codes such as ") + first_other_;
    }
    if (others_ != 0 && !is_quoted_ && are_others_dressed_ && others_ + numbers_.count() == count_) {
        return fmt::format("numbers, but written as {}; convert them with `replace` and `cast`", first_other_);
    }
    if (others_ == 0 || 2 * std::max(numbers_.count(), times_.count()) <= count_) return {};
    return fmt::format("mostly {}, but also \"{}\"", numbers_.count() > times_.count() ? "numbers" : "times",
                       first_other_);
}

}  // namespace keyline::cli::init
