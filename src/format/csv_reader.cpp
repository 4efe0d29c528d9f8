#include "format/cell_messages.hpp"
#include "format/csv_header.hpp"
#include "format/csv_rows.hpp"
#include "format/csv_writer.hpp"
#include "format/footer.hpp"
#include "format/lines.hpp"

#include <fmt/core.h>

namespace keyline::format {
namespace {

void need_fields(const Schema& schema) {
    if (schema.declared.fields().empty()) throw Error("the format csv needs a `schema` with at least one field");
}

class CsvFramer final : public LineFramer {
public:
    CsvFramer(Options options, row::Type declared) : options_(std::move(options)), declared_(std::move(declared)) {}

private:
    static constexpr std::size_t none = std::string_view::npos;

    Frame cut_text(std::string_view bytes, bool at_end) override {
        std::size_t begin = 0;
        if (layout_ == nullptr) {
            Frame header = find_csv_layout(bytes, at_end, options_, declared_);
            if (header.layout == nullptr) return header;
            layout_ = std::move(header.layout);
            begin = header.end;
            header_ = bytes.substr(0, begin);
        }
        return {begin, at_end ? bytes.size() : begin + whole_rows(bytes.substr(begin)), layout_};
    }

    std::string save_text() const override {
        return layout_ == nullptr ? std::string() : static_cast<const CsvLayout&>(*layout_).separator + header_;
    }

    /// The columns are found anew, since the schema may have been edited.
    void restore_text(std::string_view saved) override {
        if (saved.empty()) return;
        options_.separator = saved.front();
        const std::string padded = std::string(saved.substr(1)) + std::string(padding, '\0');
        cut_text({padded.data(), saved.size() - 1}, true);
    }

    /// Follows the quotes through the bytes that are new, and returns the end of the last row.
    std::size_t whole_rows(std::string_view bytes) {
        const char separator = static_cast<const CsvLayout&>(*layout_).separator;
        std::size_t end = 0;
        if (!in_quotes_ && bytes.find('"', searched_) == none) {
            const std::size_t last = bytes.substr(searched_).find_last_of("\r\n");
            if (last != none) end = searched_ + last + 1;
        } else {
            ByteFinder<3> marks(bytes, searched_, {'"', '\n', '\r'});
            for (std::size_t at = marks.next(); at < bytes.size(); at = marks.next()) {
                if (bytes[at] != '"') {
                    if (!in_quotes_) end = at + 1;
                } else if (in_quotes_) {
                    in_quotes_ = false;
                    reopens_at_ = at + 1;
                } else {
                    in_quotes_ = at == reopens_at_ || opens_cell(bytes, at, separator);
                }
            }
        }
        searched_ = bytes.size() - end;
        reopens_at_ = reopens_at_ == bytes.size() ? searched_ : none;
        return end;
    }

    Options options_;
    row::Type declared_;
    std::shared_ptr<const Layout> layout_;
    std::string header_;  // With all that stands before it.
    std::size_t searched_ = 0;
    bool in_quotes_ = false;
    std::size_t reopens_at_ = none;  // Where a quote would be the second of a pair.
};

std::string help_for_width(std::string_view text, std::size_t width, const CsvLayout& layout) {
    if (const std::string_view kind = footer_kind(text, layout.separator); !kind.empty())
        return fmt::format("this looks like {}; remove it", kind);
    if (width > layout.width) return "a cell that holds the separator must be in quotes";
    return width == 1 ? "if it is a remark and no record, remove it"
                      : "if rows may end early, set `short_rows: true` among the format's options";
}

BadRecord explain(std::string_view text, CsvRows::Row row, std::size_t width, const CsvLayout& layout) {
    if (row.fault != CsvRows::Fault::none) {
        return {.reason = row.fault == CsvRows::Fault::unclosed_quote ? "a quote is never closed"
                                                                      : "a cell goes on after its closing quote",
                .culprit = span_between(row.fault_at, row.fault_at + 1),
                .help = R"(inside a quoted cell, a quote is written twice: "")"};
    }
    return {.reason = fmt::format("the row has {} cell{}, but the {} has {}", width, width == 1 ? "" : "s",
                                  layout.has_header ? "header" : "schema", layout.width),
            .help = help_for_width(text.substr(row.begin, row.end - row.begin), width, layout)};
}

class CsvDecoder final : public CellDecoder {
public:
    using CellDecoder::CellDecoder;

private:
    Table split(std::string_view chunk, const Layout* any_layout, Decoded& decoded) override {
        const auto& layout = static_cast<const CsvLayout&>(*any_layout);
        // Rows may be far shorter than the header, so those of a wide file keep only their declared cells.
        const bool picks = layout.width > layout.columns.size() + most_skipped_columns;
        // Local copies can live in registers.
        Array<Cell> cells = std::move(cells_);
        cells.clear();
        for (CsvRows rows(chunk, layout.separator); !rows.done();) {
            const std::size_t first = cells.size();
            const CsvRows::Row row = rows.next(cells);
            const std::size_t width = cells.size() - first;
            tidy({cells.data() + first, width}, chunk, layout);
            if (row.fault == CsvRows::Fault::none && rows.is_blank({cells.data() + first, width})) {
                cells.resize(first);
                continue;
            }
            if (row.fault != CsvRows::Fault::none || width != layout.width) [[unlikely]] {
                if (row.fault != CsvRows::Fault::none || width < layout.least_width || width > layout.width) {
                    decoded.bad.push_back(explain(chunk, row, width, layout));
                    decoded.bad.back().record = static_cast<std::uint32_t>(decoded.records.size());
                    cells.resize(first);
                }
                while (!picks && cells.size() < first + layout.width) cells.push_back({});
            }
            if (picks) [[unlikely]] {
                const std::span<const Cell> picked = pick({cells.data() + first, cells.size() - first}, layout);
                cells.resize(first);
                cells.append(picked);
            }
            decoded.records.push_back(span_between(row.begin, row.end));
        }
        cells_ = std::move(cells);
        if (!picks) return {cells_, layout.width, layout.columns};
        while (in_order_.size() < layout.columns.size()) in_order_.push_back(in_order_.size());
        return {cells_, in_order_.size(), in_order_};
    }

    std::span<const Cell> pick(std::span<const Cell> row, const CsvLayout& layout) {
        picked_.clear();
        for (const std::size_t column : layout.columns) picked_.push_back(column < row.size() ? row[column] : Cell());
        return picked_;
    }

    static void tidy(std::span<Cell> cells, std::string_view chunk, const CsvLayout& layout) {
        for (const std::size_t column : layout.padded) {
            if (column >= cells.size() || cells[column].form != Cell::bare) continue;
            const Span kept = span_of(chunk, row::trimmed(chunk.substr(cells[column].begin, cells[column].size)));
            cells[column] = {kept.begin, kept.size};
        }
        for (const std::size_t column : layout.always_quoted) {
            if (column < cells.size() && cells[column].form == Cell::quoted) cells[column].form = Cell::bare;
        }
    }

    static constexpr std::size_t most_skipped_columns = 64;

    Array<Cell> cells_;
    Array<Cell> picked_;
    std::vector<std::size_t> in_order_;
};

/// Each message is one row, whose cells are in the order of the schema.
class CsvMessageCells final : public CellDecoder {
public:
    CsvMessageCells(const Options& options, const Schema& schema) : CellDecoder(options, schema) {
        need_fields(schema);
        layout_.separator = options.separator.value_or(',');
        layout_.has_header = false;
        layout_.width = schema.declared.fields().size();
        layout_.least_width = options.short_rows ? 0 : layout_.width;
        for (std::size_t column = 0; column < layout_.width; ++column) layout_.columns.push_back(column);
    }

private:
    Table split(std::string_view chunk, const Layout* layout, Decoded& decoded) override {
        decoded.records = static_cast<const MessageLayout*>(layout)->records;
        cells_.clear();
        for (std::uint32_t record = 0; record < decoded.records.size(); ++record) {
            const Span span = decoded.records[record];
            const std::string_view text = text_of(chunk, span);
            const std::size_t first = cells_.size();
            CsvRows::Row row = CsvRows(text, layout_.separator).next(cells_);
            const std::size_t width = cells_.size() - first;
            for (std::size_t cell = first; cell < cells_.size(); ++cell) cells_[cell].begin += span.begin;
            row.fault_at += span.begin;
            if (row.fault != CsvRows::Fault::none || width < layout_.least_width || width > layout_.width) {
                decoded.bad.push_back(explain(text, row, width, layout_));
            } else if (!row::trimmed(text.substr(row.end)).empty()) {
                decoded.bad.push_back({.reason = "the message holds more than one row"});
            } else {
                while (cells_.size() < first + layout_.width) cells_.push_back({});
                continue;
            }
            decoded.bad.back().record = record;
            cells_.resize(first);
            while (cells_.size() < first + layout_.width) cells_.push_back({});
        }
        return {cells_, layout_.width, layout_.columns};
    }

    CsvLayout layout_;
    Array<Cell> cells_;
};

Reader csv_reader(const Options& options, const Schema& schema) {
    need_fields(schema);
    return {[options, schema] { return std::make_unique<CsvFramer>(options, schema.declared); },
            [options, schema] { return std::make_unique<CsvDecoder>(options, schema); }};
}

MessageReader csv_message_reader(const Options& options, const Schema& schema, const Subject& /*subject*/) {
    refuse_header_in_messages(options);
    return cell_message_reader(
        schema, [options](const Schema& records) { return std::make_unique<CsvMessageCells>(options, records); });
}

}  // namespace

extern constexpr Format csv_format{
    .name = "csv",
    .extensions = ".csv .tsv",
    .options = "separator header short_rows nulls decimal_mark encoding",
    .media_type = "text/csv; charset=utf-8",
    .reader = csv_reader,
    .writer = csv_writer,
    .message_reader = csv_message_reader,
    .message_writer = csv_message_writer,
    .lesson =
        {
            .summary = "rows of cells, quoted as in RFC 4180",
            .details =
                "It is the default for `.csv` and `.tsv`. The header is the first line that holds the schema's names "
                "under a comma, semicolon, tab or bar. An empty cell is null.",
            .source = "format: {type: csv, decimal_mark: \",\"}\nschema: {lot: string, price: float}",
            .sink = "write: \"-\"\nformat: json",
            .given = "Lot;Price\nvase;10,5",
            .written = R"({"lot":"vase","price":10.5})",
        },
};

}  // namespace keyline::format
