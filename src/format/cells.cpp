#include "format/cells.hpp"

#include "format/footer.hpp"
#include "format/lines.hpp"
#include "row/column_builder.hpp"
#include "row/json_reader.hpp"
#include "row/spellings.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace keyline::format {

using row::Kind;

std::string_view text_of(std::string_view chunk, Cell cell, Arena& arena) {
    const std::string_view text(chunk.data() + cell.begin, cell.size);
    if (cell.form != Cell::doubled) return text;
    char* const first = arena.allocate(text.size());
    char* next = first;
    for (std::size_t i = 0; i < text.size(); i += text[i] == '"' ? 2 : 1) *next++ = text[i];
    return {first, next};
}

bool spells_null(std::string_view text, Kind kind, const Options& options) {
    if (options.nulls)
        return std::find(options.nulls->begin(), options.nulls->end(), row::trimmed(text)) != options.nulls->end();
    if (kind == Kind::string) return false;
    constexpr std::string_view usual[] = {"NA", "N/A", "NULL", "\\N"};
    return std::any_of(std::begin(usual), std::end(usual),
                       [&](std::string_view word) { return row::equal_ignoring_case(word, row::trimmed(text)); });
}

/// Converts one column of cells. Going column by column keeps the branches predictable.
class CellDecoder::FieldConverter {
public:
    struct Input {
        std::string_view chunk;
        bool is_utf8;
        const Cell* first;
        std::size_t stride;
        std::uint32_t rows;
        const std::shared_ptr<const void>& owner;
        std::vector<BadRecord>& bad;

        Cell cell(std::size_t row) const { return first[row * stride]; }
        std::string_view raw(Cell cell) const { return {chunk.data() + cell.begin, cell.size}; }
    };

    FieldConverter(const row::Field& field, const Schema& schema, const Options& options)
        : name_(field.name),
          options_(options),
          carried_(schema.carried.find(field.name).has_value()),
          column_(field.type, schema.zone, row::Loss::refuse) {
        const Kind kind = field.type.kind();
        if (kind == Kind::json || kind == Kind::list || kind == Kind::record) {
            json_.emplace(field.type, field.name, schema.zone, row::Loss::refuse);
        }
        is_number_ = kind == Kind::integer || kind == Kind::floating || kind == Kind::decimal;
    }

    row::VectorPtr convert(const Input& in) {
        if (json_) return convert_json(in);
        if (column_.kind() == Kind::string && !carried_ && in.is_utf8) return nullptr;
        column_.start(in.rows);
        if (column_.kind() == Kind::string) {
            convert_strings(in);
        } else {
            convert_scalars(in);
        }
        return column_.finish(in.rows, in.owner);
    }

private:
    bool has_comma_for_point() const { return is_number_ && options_.decimal_mark == ','; }

    bool is_null(Cell cell, std::string_view text) const {
        const Kind kind = column_.kind();
        if (cell.form != Cell::bare && (kind == Kind::string || kind == Kind::bytes)) return false;
        return (kind == Kind::string ? text : row::trimmed(text)).empty() || spells_null(text, kind, options_);
    }

    void convert_strings(const Input& in) {
        const bool plain = in.is_utf8 && !options_.nulls;
        for (std::uint32_t row = 0; row < in.rows; ++row) {
            const Cell cell = in.cell(row);
            if (plain && cell.size != 0 && cell.form != Cell::doubled) {
                column_.set(row, in.raw(cell));
            } else {
                convert_carefully(in, row);
            }
        }
    }

    void convert_scalars(const Input& in) {
        // The usual spellings of null are not values, except in base64, so only a cell that fails needs the comparison.
        const bool plain = !options_.nulls && !has_comma_for_point() && column_.kind() != Kind::bytes;
        for (std::uint32_t row = 0; row < in.rows; ++row) {
            const std::string_view text = in.raw(in.cell(row));
            if (plain && !text.empty() && (column_.parse_digits(row, text) || column_.parse(row, text))) continue;
            convert_carefully(in, row);
        }
    }

    void convert_carefully(const Input& in, std::uint32_t row) {
        const Cell cell = in.cell(row);
        const std::string_view raw = in.raw(cell);
        if (is_null(cell, raw)) return column_.set_null(row);
        if (!in.is_utf8 && !row::is_utf8(raw)) {
            return refuse(in, row, {fmt::format("field \"{}\" is not valid UTF-8", name_), std::string(encoding_help)});
        }
        const std::string_view text = cell.form == Cell::doubled ? text_of(in.chunk, cell, column_.arena()) : raw;
        if (column_.parse(row, has_comma_for_point() ? with_marks_swapped(text) : text)) return;
        row::Misfit misfit = column_.misfit(name_, text, true);
        if (is_number_ && text.find(has_comma_for_point() ? '.' : ',') != text.npos &&
            row::help_for_dressed_number(text).empty()) {
            misfit.help =
                fmt::format(R"(if "{0}" is the decimal mark, set `decimal_mark: "{0}"`; if it groups thousands, )"
                            "read the field as a string and remove it with `replace`",
                            has_comma_for_point() ? '.' : ',');
        } else if (is_totals_label(text)) {
            misfit.help = "this looks like a row of totals; remove it";
        } else if (misfit.help.empty() && std::none_of(text.begin(), text.end(), row::is_digit)) {
            misfit.help = "if that stands for a missing value, list it in the format's `nulls`";
        }
        refuse(in, row, std::move(misfit));
    }

    /// A point becomes a comma, which no number has: beside a decimal comma it would group thousands.
    std::string_view with_marks_swapped(std::string_view text) {
        swapped_ = text;
        for (char& c : swapped_) c = c == ',' ? '.' : c == '.' ? ',' : c;
        return swapped_;
    }

    void refuse(const Input& in, std::uint32_t row, row::Misfit misfit) {
        column_.set_null(row);
        in.bad.push_back(
            {row, std::move(misfit.reason), span_of(in.chunk, in.raw(in.cell(row))), std::move(misfit.help)});
    }

    row::VectorPtr convert_json(const Input& in) {
        const auto text = std::make_shared<row::Vector>(row::Type(Kind::string), in.rows);
        text->keep(in.owner);
        for (std::uint32_t row = 0; row < in.rows; ++row) {
            const Cell cell = in.cell(row);
            text->values<std::string_view>()[row] = text_of(in.chunk, cell, text->arena());
            if (is_null(cell, in.raw(cell))) text->set_null(row);
        }
        std::vector<row::JsonFault> faults;
        row::VectorPtr values = json_->read(text->values<std::string_view>(), text->nulls(), text, faults);
        for (row::JsonFault& fault : faults) {
            in.bad.push_back({fault.row,
                              fault.malformed ? fmt::format("field \"{}\": {}", name_, fault.reason) : fault.reason,
                              span_of(in.chunk, in.raw(in.cell(fault.row))), std::move(fault.help)});
        }
        return values;
    }

    std::string name_;
    const Options& options_;
    bool carried_;
    bool is_number_ = false;
    row::ColumnBuilder column_;
    std::optional<row::JsonReader> json_;
    std::string swapped_;
};

CellDecoder::CellDecoder(Options options, Schema schema) : options_(std::move(options)), schema_(std::move(schema)) {
    for (const row::Field& field : schema_.declared.fields()) {
        fields_.push_back(std::make_unique<FieldConverter>(field, schema_, options_));
    }
}

CellDecoder::~CellDecoder() = default;

Decoded CellDecoder::decode(std::string_view chunk, const Layout* layout, const std::shared_ptr<const void>& owner) {
    Decoded decoded;
    const Table table = chunk.empty() ? Table{} : split(chunk, layout, decoded);
    const bool is_utf8 = row::is_utf8(chunk);
    const auto rows = static_cast<std::uint32_t>(decoded.records.size());
    std::vector<row::VectorPtr> columns(fields_.size());
    for (std::size_t field = 0; field < fields_.size(); ++field) {
        const Cell* const first = rows == 0 ? nullptr : &table.cells[table.columns[field]];
        columns[field] = fields_[field]->convert({chunk, is_utf8, first, table.width, rows, owner, decoded.bad});
    }
    keep_good_rows(schema_, columns, decoded);
    return decoded;
}

// A field with no column is refused before any record is read.
std::vector<bool> CellDecoder::fields_seen() const { return std::vector<bool>(fields_.size(), true); }

}  // namespace keyline::format
