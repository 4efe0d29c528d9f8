#include "format/footer.hpp"

#include "row/number_text.hpp"

#include <algorithm>
#include <string>

namespace keyline::format {

bool is_totals_label(std::string_view cell) {
    constexpr std::string_view labels[] = {"total",  "totals", "grand total",   "sum",   "summe", "gesamt",
                                           "totale", "totaal", "total général", "Итого", "合计",  "合計"};
    cell = row::trimmed(cell);
    if (cell.ends_with(':')) cell.remove_suffix(1);
    return std::ranges::any_of(labels, [&](std::string_view label) { return row::equal_ignoring_case(label, cell); });
}

std::string_view footer_kind(std::string_view line, char separator) {
    const std::string layout{separator, '"', ' '};
    const std::size_t begin = line.find_first_not_of(layout);
    if (begin == line.npos) return {};
    const bool is_quoted = begin > 0 && line[begin - 1] == '"';
    const std::size_t end = std::min(line.find(is_quoted ? '"' : separator, begin), line.size());
    const std::string_view first = line.substr(begin, end - begin);
    if (is_totals_label(first)) return "a row of totals";
    const bool is_alone = begin <= 1 && line.find_first_not_of(layout, end) == line.npos;
    const bool is_prose = !row::is_digit(first.front()) &&
                          (first.find(": ") != first.npos || std::ranges::count(first, ' ') >= 3 || first[0] == '*');
    return is_alone && is_prose ? "a note" : "";
}

}  // namespace keyline::format
