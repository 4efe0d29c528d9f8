#include "expr/values/utf8.hpp"

#include "row/normal_form.hpp"

#include <utf8proc.h>

#include <algorithm>

namespace keyline::expr::utf8 {
namespace {

constexpr std::size_t longest_character = 4;

/// The size of the first character, or a negative number if it is malformed.
utf8proc_ssize_t decode(std::string_view text, utf8proc_int32_t& point) {
    return utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                            static_cast<utf8proc_ssize_t>(text.size()), &point);
}

void change_case(std::string_view text, char from, utf8proc_int32_t (*change)(utf8proc_int32_t), Array<char>& out) {
    out.resize(text.size());
    char seen = 0;
    std::transform(text.begin(), text.end(), out.begin(), [&seen, from](char c) {
        seen |= c;
        return static_cast<char>(static_cast<unsigned char>(c - from) < 26 ? c ^ 0x20 : c);
    });
    if ((seen & 0x80) == 0) return;
    out.clear();
    while (!text.empty()) {
        utf8proc_int32_t point = 0;
        const utf8proc_ssize_t size = decode(text, point);
        if (size < 0) {
            out.push_back(text.front());
        } else {
            auto* const place = reinterpret_cast<utf8proc_uint8_t*>(out.extend(longest_character));
            out.resize(out.size() - longest_character + utf8proc_encode_char(change(point), place));
        }
        text.remove_prefix(std::max<utf8proc_ssize_t>(size, 1));
    }
}

}  // namespace

bool is_space(std::string_view character) {
    if (character.size() == 1) return character.front() == ' ';
    utf8proc_int32_t point = 0;
    return decode(character, point) > 0 && utf8proc_category(point) == UTF8PROC_CATEGORY_ZS;
}

void to_lower(std::string_view text, Array<char>& out) { change_case(text, 'A', utf8proc_tolower, out); }
void to_upper(std::string_view text, Array<char>& out) { change_case(text, 'a', utf8proc_toupper, out); }

void to_composed(std::string_view text, Array<char>& out) {
    out.clear();
    out.append(row::normalized(text, row::NormalForm::composed));
}

}  // namespace keyline::expr::utf8
