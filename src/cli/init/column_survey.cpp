#include "cli/init/column_survey.hpp"

#include "format/csv_header.hpp"
#include "format/csv_rows.hpp"
#include "format/footer.hpp"
#include "format/lines.hpp"

#include <algorithm>

namespace keyline::cli::init {
namespace {

using row::Kind;
using row::Type;

bool is_cut_short(std::string_view line, const format::CsvLayout& layout) {
    Array<format::Cell> cells;
    format::CsvRows(line, layout.separator).next(cells);
    return cells.size() > 1 && cells.size() < layout.least_width && format::footer_kind(line, layout.separator).empty();
}

/// How many of the good rows at the end of a chunk look like totals or notes.
std::size_t count_footers(const format::Decoded& decoded, std::string_view chunk, char separator) {
    std::size_t footers = 0;
    auto bad = decoded.bad.rbegin();
    for (std::size_t record = decoded.records.size(); record-- > 1;) {
        if (bad != decoded.bad.rend() && bad->record == record) {
            ++bad;
        } else if (format::footer_kind(format::text_of(chunk, decoded.records[record]), separator).empty()) {
            break;
        } else {
            ++footers;
        }
    }
    return footers;
}

/// `NA` is also Namibia, and `None` an answer.
bool may_be_meant_as_text(std::string_view word) {
    return row::equal_ignoring_case(word, "NA") || row::equal_ignoring_case(word, "None") ||
           row::equal_ignoring_case(word, "nil");
}

}  // namespace

ColumnSurvey::ColumnSurvey(const Sample& sample, const format::Options& format, std::vector<std::string> names)
    : names_(std::move(names)), columns_(names_.size()) {
    std::vector<row::Field> fields;
    fields.reserve(names_.size());
    for (const std::string& name : names_) fields.push_back({name, Type(Kind::string)});
    const Type strings = Type::record(std::move(fields));
    const auto reader = format::make_reader(format, {strings, strings});
    const auto decoder = reader->decoder();
    is_whole_ = sample.read(*reader, [&](const connector::Piece& piece, const std::string&) {
        add(decoder->decode(piece.text, piece.layout.get(), piece.memory), piece.text, piece.layout.get());
    });
}

void ColumnSurvey::add(const format::Decoded& decoded, std::string_view chunk, const format::Layout* layout) {
    const std::size_t rows = decoded.rows->size();
    std::size_t footers = 0;
    if (const auto* const csv = dynamic_cast<const format::CsvLayout*>(layout)) {
        if (csv->width > 1) footers = count_footers(decoded, chunk, csv->separator);
        for (std::size_t i = 0; i < decoded.bad.size() && !has_short_rows_; ++i) {
            const bool is_title = !csv->has_header && !has_rows_ && decoded.bad[i].record == i;
            has_short_rows_ =
                !is_title && is_cut_short(format::text_of(chunk, decoded.records[decoded.bad[i].record]), *csv);
        }
    }
    has_rows_ |= rows != 0;
    for (std::size_t column = 0; column < columns_.size(); ++column) {
        const auto cells = decoded.rows->child(column).values<std::string_view>();
        // The words of a footer must not turn a column into text. Where they do not fit, it is a bad record.
        for (std::size_t row = 0; row < rows; ++row) {
            if (row + footers < rows || looks_like_a_value(cells[row])) columns_[column].add_cell(cells[row]);
        }
        if (std::cmp_less(std::ranges::count(decoded.rows->child(column).nulls(), 1), rows))
            used_columns_ = std::max(used_columns_, column + 1);
    }
}

bool ColumnSurvey::drop_last_if_empty() {
    if (used_columns_ == columns_.size() || !is_whole_ || columns_.size() == 1) return false;
    names_.pop_back();
    columns_.pop_back();
    return true;
}

Setting ColumnSurvey::setting(const format::Options& format) const {
    int points = 0;
    int commas = 0;
    for (const ScalarTally& column : columns_) {
        if (!column.has_only_numbers()) continue;
        points += column.numbers().proves('.') ? 1 : 0;
        // Between commas, "1,2" is as likely a list.
        commas +=
            column.numbers().proves(',') && (format.separator != ',' || column.numbers().has_two_decimals()) ? 1 : 0;
    }
    // Semicolons are what spreadsheets write where a point groups thousands.
    const bool is_certain = commas == 0 ? points != 0 || format.separator != ';' : points == 0;
    return {.is_whole = is_whole_, .decimal_mark = commas > points ? ',' : '.', .is_mark_certain = is_certain};
}

void ColumnSurvey::conclude(Draft& draft) const {
    Setting common = setting(draft.source.format);
    if (common.decimal_mark == ',') draft.source.format.decimal_mark = ',';
    std::vector<Guess> guesses;
    for (std::size_t column = 0; column < columns_.size(); ++column) {
        common.name = names_[column];
        guesses.push_back(columns_[column].conclude(common));
    }
    choose_nulls(guesses, draft);
    std::vector<row::Field> fields;
    fields.reserve(columns_.size());
    for (std::size_t column = 0; column < columns_.size(); ++column) {
        fields.push_back({names_[column], draft.adopt({names_[column]}, guesses[column])});
    }
    draft.set_schema(Type::record(std::move(fields)));
}

/// The option `nulls` holds for strings too, so it is left out where it would take a word from them.
void ColumnSurvey::choose_nulls(std::vector<Guess>& guesses, Draft& draft) const {
    std::set<std::string> needed;
    std::set<std::string> in_text;
    for (std::size_t column = 0; column < columns_.size(); ++column) {
        const auto& words = columns_[column].null_words();
        const bool is_text = guesses[column].type.kind() == Kind::string;
        (is_text ? in_text : needed).insert(words.begin(), words.end());
        if (is_text && !words.empty()) guesses[column].time.clear();
    }
    const auto is_usual = [](const std::string& word) { return format::spells_null(word, Kind::integer, {}); };
    if (std::ranges::all_of(needed, is_usual)) return;
    if (std::ranges::none_of(
            needed, [&](const std::string& word) { return in_text.contains(word) && may_be_meant_as_text(word); })) {
        draft.source.format.nulls.emplace(needed.begin(), needed.end());
        return;
    }
    for (std::size_t column = 0; column < columns_.size(); ++column) {
        const auto& words = columns_[column].null_words();
        const auto unusual = std::ranges::find_if_not(words, is_usual);
        if (unusual == words.end() || guesses[column].type.kind() == Kind::string) continue;
        guesses[column] = {Type(Kind::string),
                           guesses[column].type.to_string() + ", if the format's `nulls` lists " + *unusual};
    }
}

}  // namespace keyline::cli::init
