#pragma once

#include "format/byte_finder.hpp"
#include "format/cells.hpp"
#include "row/number_text.hpp"
#include "row/words.hpp"

namespace keyline::format {

inline bool needs_quotes(std::string_view text, char separator) {
    if (text.empty() || row::is_space(text.front()) || row::is_space(text.back())) return true;
    return row::words::any_of(text, [separator](row::words::Word word) {
        using row::words::any_equal;
        return any_equal(word, separator) | any_equal(word, '"') | any_equal(word, '\n') | any_equal(word, '\r');
    });
}

/// Whether the quote at `at`, which is not inside quotes, starts a quoted cell. Anywhere else it is an ordinary byte.
inline bool opens_cell(std::string_view text, std::size_t at, char separator) {
    while (at > 0 && text[at - 1] == ' ' && separator != ' ') --at;
    return at == 0 || text[at - 1] == separator || text[at - 1] == '\n' || text[at - 1] == '\r';
}

inline void refuse_header_in_messages(const Options& options) {
    if (!options.header.value_or(false)) return;
    throw Error("a key or a value in csv is one row, with its cells in the order of the schema; remove `header`");
}

/// Splits CSV into rows and cells. CR and LF each end a row, so CRLF leaves an empty one.
class CsvRows {
public:
    enum class Fault : std::uint8_t { none, unclosed_quote, text_after_quote };

    struct Row {
        std::size_t begin = 0;
        std::size_t end = 0;  // Of the text, if no line end follows.
        Fault fault = Fault::none;
        std::size_t fault_at = 0;
    };

    CsvRows(std::string_view text, char separator)
        : text_(text), separator_(separator), marks_(text, 0, {separator, '\n', '\r', '"'}) {}

    bool done() const { return next_ >= text_.size(); }

    /// Appends the next row's cells.
    [[gnu::always_inline]] Row next(Array<Cell>& cells) {
        Row row{.begin = next_};
        for (;;) {
            std::size_t end = marks_.next();
            if (end < text_.size() && text_[end] == '"') {
                end = finish_cell(end, row, cells);
            } else {
                cells.push_back(Cell::between(next_, end, Cell::bare));
            }
            next_ = end + 1;
            if (end == text_.size() || text_[end] != separator_) {
                row.end = end;
                return row;
            }
        }
    }

    /// Whether these cells hold nothing but spaces.
    bool is_blank(std::span<const Cell> cells) const {
        for (const Cell cell : cells) {
            if (cell.form != Cell::bare) return false;
            for (std::size_t i = 0; i < cell.size; ++i) {
                if (text_[cell.begin + i] != ' ' && text_[cell.begin + i] != '\t') return false;
            }
        }
        return true;
    }

private:
    /// Reads a cell from its first quote, and returns its end.
    [[gnu::always_inline]] std::size_t finish_cell(std::size_t quote, Row& row, Array<Cell>& cells) {
        if (quote != next_ && !opens_cell(text_, quote, separator_)) {
            const std::size_t end = next_mark_that_is_quote(false);
            cells.push_back(Cell::between(next_, end, Cell::bare));
            return end;
        }
        Cell::Form form = Cell::quoted;
        std::size_t close = next_mark_that_is_quote(true);
        while (close + 1 < text_.size() && text_[close + 1] == '"') {
            form = Cell::doubled;
            marks_.next();
            close = next_mark_that_is_quote(true);
        }
        cells.push_back(Cell::between(quote + 1, close, form));
        const std::size_t end = next_mark_that_is_quote(false);
        if (end != close + 1 && row.fault == Fault::none) {
            if (close == text_.size()) {
                row = {.begin = row.begin, .fault = Fault::unclosed_quote, .fault_at = quote};
            } else if (text_.find_first_not_of(' ', close + 1) < end) {
                row = {.begin = row.begin, .fault = Fault::text_after_quote, .fault_at = close};
            }
        }
        return end;
    }

    [[gnu::always_inline]] std::size_t next_mark_that_is_quote(bool is_quote) {
        std::size_t at = marks_.next();
        while (at < text_.size() && (text_[at] == '"') != is_quote) at = marks_.next();
        return at;
    }

    std::string_view text_;
    char separator_;
    ByteFinder<4> marks_;
    std::size_t next_ = 0;
};

}  // namespace keyline::format
