#pragma once

#include "row/number_text.hpp"

/// Checks on the tokens that simdjson finds. A token is always followed by a byte that is no part of it.
namespace keyline::row {

/// simdjson checks a number only by converting it, which fails on those too large for 64 bits.
inline bool is_json_number(std::string_view token) {
    const char* next = token.data();
    const auto take_digits = [&] {
        const char* const first = next;
        while (is_digit(*next)) ++next;
        return next != first;
    };
    if (*next == '-') ++next;
    if (*next == '0') {
        ++next;
    } else if (!take_digits()) {
        return false;
    }
    if (*next == '.') {
        ++next;
        if (!take_digits()) return false;
    }
    if (*next == 'e' || *next == 'E') {
        next += next[1] == '+' || next[1] == '-' ? 2 : 1;
        if (!take_digits()) return false;
    }
    return next == token.data() + token.size();
}

inline bool has_no_leading_zero(std::string_view token) { return *token.data() != '0' || token.size() == 1; }

inline bool is_json_literal(std::string_view token) {
    return token == "true" || token == "false" || token == "null" || is_json_number(token);
}

/// A token runs up to the next one, so it may end in white space.
inline std::string_view without_spaces(std::string_view token) {
    const auto blank = [](char c) { return c <= ' ' && (c == ' ' || c == '\n' || c == '\r' || c == '\t'); };
    while (!token.empty() && blank(token.back())) token.remove_suffix(1);
    return token;
}

}  // namespace keyline::row
