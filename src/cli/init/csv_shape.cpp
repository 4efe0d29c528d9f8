#include "cli/init/csv_shape.hpp"

#include "cli/init/scalar_tally.hpp"
#include "format/csv_header.hpp"
#include "format/csv_rows.hpp"

#include <algorithm>

namespace keyline::cli::init {
namespace {

constexpr std::size_t rows_looked_at = 400;
constexpr std::size_t rows_that_show_values = 60;
constexpr std::size_t rows_that_may_be_headers = 20;

/// Where all else is equal the first wins, since it is the least likely within a value.
constexpr std::string_view usual_separators = "\t;|,";

struct SplitRow {
    std::size_t filled() const {
        return std::ranges::count_if(cells, [](const std::string& cell) { return !cell.empty(); });
    }
    bool is_wordy() const { return 2 * std::ranges::count_if(cells, looks_like_a_value) < std::ssize(cells); }

    std::vector<std::string> cells;  // Without outer spaces.
    std::string_view text;
    bool follows_gap = false;
    bool is_sound = true;
};

/// The first rows that have content, under one separator.
struct Splitting {
    Splitting(std::string_view text, bool is_whole, char mark) : separator(mark) {
        bool follows_gap = false;
        for (format::CsvRows all(text, separator); !all.done() && rows.size() < rows_looked_at;) {
            Array<format::Cell> cells;
            const format::CsvRows::Row found = all.next(cells);
            if (found.end == text.size() && !is_whole) break;
            if (all.is_blank(cells)) {
                follows_gap |= found.begin == 0 || text.substr(found.begin - 1, 2) != "\r\n";
                continue;
            }
            SplitRow row{{},
                         text.substr(found.begin, found.end - found.begin),
                         std::exchange(follows_gap, false),
                         found.fault == format::CsvRows::Fault::none};
            Arena arena;
            for (const format::Cell cell : cells)
                row.cells.emplace_back(row::trimmed(format::text_of(text, cell, arena)));
            rows.push_back(std::move(row));
        }
        find_width();
    }

    void find_width() {
        std::map<std::size_t, std::size_t> counts;
        for (const SplitRow& row : rows) {
            if (row.is_sound && row.cells.size() > 1) ++counts[row.cells.size()];
        }
        for (const auto& [cells, count] : counts) {
            split += count;
            if (count >= regular) std::tie(width, regular) = std::pair(cells, count);
        }
    }

    char separator;
    std::vector<SplitRow> rows;
    std::size_t width = 1;    // The commonest, of rows that have the separator.
    std::size_t regular = 0;  // The rows of that width.
    std::size_t split = 0;    // The rows that have the separator.
};

/// Tells the header by the columns that hold values in the rows below it.
class HeaderChoice {
public:
    explicit HeaderChoice(const Splitting& splitting) : width_(splitting.width), holds_values_(width_) {
        for (const SplitRow& row : splitting.rows) {
            if (row.cells.size() >= width_ && table_.size() < rows_that_show_values) table_.push_back(&row);
        }
        for (std::size_t column = 0; column < width_; ++column) {
            int votes = 0;
            bool has_value = false;
            for (const SplitRow* row : std::span(table_).subspan(table_.size() > 1 ? 1 : 0)) {
                const int vote = vote_of(row->cells[column]);
                votes += vote;
                has_value |= vote > 0;
            }
            holds_values_[column] = has_value && votes >= 0;
        }
    }

    bool has_values() const { return std::ranges::count(holds_values_, true) != 0; }
    /// Null if there is none.
    const SplitRow* header() const { return has_values() ? above_values() : above_text(); }

private:
    /// 1 for a value, -1 for a word, and 0 for nothing.
    static int vote_of(const std::string& cell) {
        if (cell.empty() || may_spell_null(cell) || row::equal_ignoring_case(cell, "NaN")) return 0;
        return looks_like_a_value(cell) ? 1 : -1;
    }

    bool is_sparse(const SplitRow& row) const {
        return 2 * row.filled() <= width_ || (width_ > 2 && row.filled() <= 2);
    }

    /// Files that were joined repeat their whole header, which does not count.
    bool recurs(const SplitRow& row, std::size_t column) const {
        return !row.cells[column].empty() && std::ranges::any_of(table_, [&](const SplitRow* other) {
            return other->cells[column] == row.cells[column] && other->cells != row.cells;
        });
    }

    bool names_columns(const SplitRow& row) const {
        std::vector<std::int64_t> years;
        bool are_years = true;
        for (std::size_t column = 0; column < width_; ++column) {
            const int vote = holds_values_[column] ? vote_of(row.cells[column]) : 0;
            if (vote < 0 && !recurs(row, column)) return true;
            if (vote <= 0) continue;
            std::int64_t year = 0;
            are_years = are_years && row::parse_int(row.cells[column], row::Loss::refuse, year) && year >= 1800 &&
                        year <= 2100 && (years.empty() || year == years.back() + 1);
            years.push_back(year);
        }
        return are_years && years.size() > 1;
    }

    const SplitRow* above_values() const {
        const auto first = std::span(table_).first(std::min(table_.size(), rows_that_may_be_headers));
        // Pairs of a label and a value above a table of two columns are told from it only by the gap.
        for (const SplitRow* row : first) {
            if (width_ == 2 && row->follows_gap && row->filled() == 2 && names_columns(*row)) return row;
        }
        const SplitRow* best = nullptr;
        for (const SplitRow* row : first) {
            if (!names_columns(*row)) {
                if (!is_sparse(*row) || (best != nullptr && !is_sparse(*best))) break;
            } else if (best == nullptr || (row->filled() > best->filled() && row->is_wordy())) {
                best = row;
            }
        }
        return best;
    }

    const SplitRow* above_text() const {
        auto header = std::ranges::find_if(table_, [&](const SplitRow* row) { return row->filled() > 1; });
        if (header == table_.end()) header = table_.begin();
        for (std::size_t column = 0; column < width_; ++column) {
            if (recurs(**header, column)) return nullptr;
        }
        return *header;
    }

    std::size_t width_;
    std::vector<const SplitRow*> table_;
    std::vector<bool> holds_values_;
};

bool is_one_column_with_decimal_commas(const Splitting& by_commas) {
    NumberTally numbers;
    return by_commas.separator == ',' && by_commas.rows.front().cells.size() == 1 &&
           std::all_of(by_commas.rows.begin() + 1, by_commas.rows.end(),
                       [&](const SplitRow& row) { return numbers.add(row.text, true); });
}

/// Spaces are in most text, so they separate only columns that are mostly numbers.
bool are_numbers_between_spaces(const Splitting& by_spaces) {
    const std::vector<std::string>& last = by_spaces.rows.back().cells;
    NumberTally numbers;
    for (const std::string& cell : last) numbers.add(cell, false);
    return by_spaces.regular == by_spaces.rows.size() && 2 * numbers.count() > last.size();
}

/// Whether it is a table from some row on, but for a footer or a rare fault.
bool is_regular(const Splitting& splitting) {
    const auto first =
        std::ranges::find(splitting.rows, splitting.width, [](const SplitRow& row) { return row.cells.size(); });
    const std::size_t faults = (splitting.rows.end() - first) - splitting.regular;
    return splitting.regular > 1 && 3 * splitting.regular >= 2 * splitting.rows.size() &&
           faults <= 1 + splitting.regular / 20;
}

/// A first row that is one cell short, as R writes it above row names, is no header to the reader but has the names.
std::vector<std::string> names_without_header(const Splitting& splitting) {
    std::vector<std::string> names = splitting.rows.front().cells;
    if (names.size() < 2 || names.size() + 1 != splitting.width || std::ranges::any_of(names, looks_like_a_value))
        return std::vector<std::string>(splitting.width);
    const bool is_last_empty = std::all_of(splitting.rows.begin() + 1, splitting.rows.end(),
                                           [](const SplitRow& row) { return row.cells.back().empty(); });
    names.emplace(is_last_empty ? names.end() : names.begin());
    return names;
}

Splitting best_splitting(std::string_view text, bool is_whole) {
    std::optional<Splitting> best;
    for (const char separator : usual_separators) {
        Splitting next(text, is_whole, separator);
        if (!best || next.regular > best->regular) best = std::move(next);
    }
    if (best->rows.empty()) return *best;
    const bool is_titled = best->regular > 1 && best->rows.back().cells.size() > 1 && best->split == best->regular &&
                           best->rows.size() < 12;
    if ((2 * best->split >= best->rows.size() || is_titled) && !is_one_column_with_decimal_commas(*best)) return *best;
    if (Splitting by_spaces(text, is_whole, ' '); !by_spaces.rows.empty() && are_numbers_between_spaces(by_spaces))
        return by_spaces;
    for (const char separator : std::string_view(",;\t|")) {
        if (Splitting single(text, is_whole, separator); single.split == 0 && !single.rows.empty()) return single;
    }
    return *best;
}

}  // namespace

std::optional<CsvShape> find_csv_shape(const Sample::Head& head, bool is_named_so) {
    const std::string_view text = head.text();
    const std::size_t first_end = std::min(text.find_first_of("\r\n"), text.size());
    const std::optional<char> stated = format::stated_separator(text.substr(0, first_end));
    const Splitting splitting =
        stated ? Splitting(text.substr(first_end), head.is_whole, *stated) : best_splitting(text, head.is_whole);
    if (splitting.rows.empty()) return std::nullopt;
    const HeaderChoice choice(splitting);
    const bool is_prose =
        splitting.separator == ',' && !choice.has_values() && splitting.rows.back().text.find(", ") != text.npos;
    if (!is_named_so && !stated && (!is_regular(splitting) || is_prose)) return std::nullopt;
    const SplitRow* const header = choice.header();
    if (header == nullptr)
        return CsvShape{.separator = splitting.separator,
                        .has_header = false,
                        .names = format::distinct_names(names_without_header(splitting))};
    return CsvShape{.separator = splitting.separator,
                    .is_header_certain = choice.has_values() && header->is_wordy(),
                    .rows_above = static_cast<std::size_t>(header - splitting.rows.data()),
                    .names = format::distinct_names(header->cells)};
}

}  // namespace keyline::cli::init
