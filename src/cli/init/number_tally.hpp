#pragma once

#include "cli/init/draft.hpp"

#include <limits>

namespace keyline::cli::init {

/// What is known of a field beyond its own values.
struct Setting {
    std::string_view name;
    bool is_whole = true;  // Every value has been seen.
    bool is_text = true;   // Nothing but their look says that its digits are numbers, as JSON's lack of quotes would.
    char decimal_mark = '.';
    bool is_mark_certain = true;
};

/// The numbers of one field, with either decimal mark.
class NumberTally {
public:
    /// False if it is no number. Nor is a code, such as `007`, `0E0` or `+4930123456`, among `is_text`.
    bool add(std::string_view text, bool is_text);
    std::uint64_t count() const { return count_; }
    /// Whether only this mark occurs, and somewhere that it cannot group thousands.
    bool proves(char mark) const { return marks_[mark == ','].is_decimal && marks_[mark != ','].example.empty(); }
    bool has_two_decimals() const { return least_scale_ == 2 && scale_ == 2; }

    Guess conclude(const Setting& setting) const;

private:
    struct Numeral;
    struct Mark {
        std::string example;
        bool is_decimal = false;
    };

    void note(const Numeral& numeral, std::string_view text);
    Guess conclude_whole(const Setting& setting) const;
    Guess conclude_fractional(const Setting& setting) const;
    Guess with_time(Guess guess, const Setting& setting) const;

    std::uint64_t count_ = 0;
    Mark marks_[2];   // Point and comma.
    int digits_ = 0;  // Before the mark.
    int least_digits_ = std::numeric_limits<int>::max();
    int scale_ = 0;
    int least_scale_ = std::numeric_limits<int>::max();
    double least_ = std::numeric_limits<double>::infinity();
    double most_ = -std::numeric_limits<double>::infinity();
    bool is_scientific_ = false;  // Some value has an exponent, or is not finite.
    bool has_bare_exponent_ = false;
    bool has_plain_fraction_ = false;
    bool is_beyond_int_ = false;
    bool is_beyond_float_ = false;
    bool are_days_ = true;  // Each is a date such as 20260131.
};

}  // namespace keyline::cli::init
