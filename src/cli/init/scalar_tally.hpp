#pragma once

#include "cli/init/number_tally.hpp"
#include "row/time_pattern.hpp"

#include <set>

namespace keyline::cli::init {

/// The dates and times of one field.
class TimeTally {
public:
    /// False if it is none, or is not spelled as those before it.
    bool add(std::string_view text);
    std::uint64_t count() const { return count_; }
    Guess conclude() const;

private:
    bool add_iso(std::string_view text);
    bool add_spelled(std::string_view text);

    std::uint64_t count_ = 0;
    std::string example_;
    std::vector<std::pair<row::Type, row::TimePattern>> spellings_;  // That fit all so far. None for ISO 8601.
    int searches_ = 0;
    bool has_clock_ = false;
    bool lacks_offset_ = false;
    bool has_nanoseconds_ = false;
};

/// Whether a cell is one of the usual ways to say that there is no value.
bool may_spell_null(std::string_view cell);
/// Whether a cell is a number, a time or a truth value, as the name of a column seldom is.
bool looks_like_a_value(std::string_view cell);

/// The values of one field that come as text.
class ScalarTally {
public:
    /// A cell may spell any scalar, or null.
    void add_cell(std::string_view text);
    /// A JSON string is text or a time.
    void add_string(std::string_view text);

    const NumberTally& numbers() const { return numbers_; }
    /// Those that it has, and that `conclude` takes for null.
    const std::set<std::string, std::less<>>& null_words() const { return null_words_; }
    bool has_only_numbers() const { return numbers_.count() == count_; }

    Guess conclude(const Setting& setting) const;

private:
    bool is_plainly_text() const;
    void add_other(std::string_view text);
    std::string why_text() const;

    std::uint64_t count_ = 0;
    std::uint64_t booleans_ = 0;
    NumberTally numbers_;
    TimeTally times_;
    std::uint64_t others_ = 0;
    std::string first_other_;
    bool is_quoted_ = false;
    bool are_others_dressed_ = true;  // Each is a number but for its spelling.
    std::set<std::string, std::less<>> null_words_;
};

}  // namespace keyline::cli::init
