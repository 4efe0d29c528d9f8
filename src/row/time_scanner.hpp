#pragma once

#include "row/calendar.hpp"
#include "row/number_text.hpp"
#include "row/zone.hpp"

namespace keyline::row {

/// A date and time as some text gave them, before they are checked.
struct WrittenTime {
    int year = 1900;
    int month = 1;
    int day = 1;
    int hour = 0;
    int minute = 0;
    int second = 0;
    int micros = 0;
    bool has_offset = false;
    int offset_seconds = 0;

    std::int64_t days() const { return days_of({year, month, day}); }
    std::int64_t micros_of_day() const { return ((hour * 60 + minute) * 60 + second) * micros_per_second + micros; }

    bool exists() const {
        return month >= 1 && month <= 12 && day >= 1 && day <= days_in_month(year, month) && minute < 60 &&
               second < 60 && micros_of_day() <= micros_per_day;
    }

    /// Moves the hour from the 12-hour clock to the 24-hour one.
    bool set_half_of_day(bool afternoon) {
        if (hour > 12) return false;
        hour = hour % 12 + (afternoon ? 12 : 0);
        return true;
    }

    std::int64_t instant(const Zone& zone) const {
        const std::int64_t local = days() * micros_per_day + micros_of_day();
        if (has_offset || zone.is_utc()) return local - offset_seconds * micros_per_second;
        return zone.to_instant(local);
    }
};

/// Takes the parts of a written time off the front of some text. Each method says whether its part was there.
class TimeScanner {
public:
    explicit TimeScanner(std::string_view text) : next_(text.data()), end_(text.data() + text.size()) {}

    bool done() const { return next_ == end_; }
    char peek() const { return done() ? '\0' : *next_; }

    bool take(char c) {
        if (done() || *next_ != c) return false;
        ++next_;
        return true;
    }

    /// In any case.
    bool take_word(std::string_view word) {
        if ((peek() | ' ') != (word.front() | ' ')) return false;
        if (end_ - next_ < std::ssize(word) || !equal_ignoring_case({next_, word.size()}, word)) return false;
        next_ += word.size();
        return true;
    }

    bool take_spaces() {
        const char* const first = next_;
        do {
            while (is_space(peek())) ++next_;
            // Many programs put a no-break space before AM and PM.
        } while ((peek() & 0x80) != 0 && (take_word("\u00a0") || take_word("\u202f")));
        return next_ != first;
    }

    bool take_number(int least_digits, int most_digits, int& value) {
        int count = 0;
        for (value = 0; count < most_digits && is_digit(peek()); ++count) value = value * 10 + (*next_++ - '0');
        return count >= least_digits;
    }

    /// The decimals of a second.
    bool take_fraction(int most_digits, int& micros) {
        static constexpr int weights[] = {100'000, 10'000, 1'000, 100, 10, 1};
        int count = 0;
        for (micros = 0; count < most_digits && is_digit(peek()); ++count, ++next_) {
            if (count < std::ssize(weights)) micros += weights[count] * (*next_ - '0');
        }
        return count > 0;
    }

    /// `Z`, `UTC`, `GMT`, `+02`, `+0200`, `+02:00` or `+02:00:00`.
    bool take_offset(WrittenTime& time) {
        time.has_offset = true;
        if (take('Z')) return true;
        const bool behind = take('-');
        if (!behind && !take('+')) return take('z') || take_word("utc") || take_word("gmt");
        int hours = 0;
        int minutes = 0;
        int seconds = 0;
        if (!take_number(2, 2, hours)) return false;
        if ((take(':') || is_digit(peek())) && !take_number(2, 2, minutes)) return false;
        if (take(':') && !take_number(2, 2, seconds)) return false;
        time.offset_seconds = ((hours * 60 + minutes) * 60 + seconds) * (behind ? -1 : 1);
        return hours < 24 && minutes < 60 && seconds < 60;
    }

    /// Everything up to the next space.
    std::string_view take_token() {
        const char* const first = next_;
        while (!done() && !is_space(*next_)) ++next_;
        return {first, next_};
    }

private:
    const char* next_;
    const char* end_;
};

}  // namespace keyline::row
