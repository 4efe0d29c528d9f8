#include "format/csv_header.hpp"

#include "base/nearest.hpp"
#include "format/csv_rows.hpp"
#include "format/lines.hpp"
#include "row/column_builder.hpp"
#include "row/field_finder.hpp"
#include "row/json_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

namespace keyline::format {
namespace {

constexpr std::size_t most_title_lines = 100;
constexpr std::size_t no_column = -1;

/// One line, read as a header under one separator.
struct Candidate {
    CsvLayout layout;
    std::string_view text;
    std::vector<std::string> names;
    std::size_t matched = 0;
    std::string repeated;  // A field that two columns have equal claim to.
};

class HeaderSearch {
public:
    HeaderSearch(const Options& options, const row::Type& declared)
        : options_(options), fields_(declared.fields()), finder_(declared) {
        // Where all else is equal the first wins, and a comma may be in a number.
        separators_ = options.decimal_mark == ',' ? ";\t|," : ",;\t|";
        if (options.separator) separators_ = *options.separator;
    }

    Frame run(std::string_view bytes, bool at_end) {
        const bool all_there_is = at_end || bytes.size() > most_probed_bytes;
        const bool cut_short = bytes.size() > most_probed_bytes;
        bytes = bytes.substr(0, most_probed_bytes);
        std::size_t lines = 0;
        for (std::size_t begin = 0, end = 0; begin < bytes.size() && lines <= most_title_lines; begin = end + 1) {
            end = std::min(bytes.find_first_of("\r\n", begin), bytes.size());
            if (end == bytes.size() && !all_there_is) return {};
            const std::string_view line = bytes.substr(begin, end - begin);
            if (line.find_first_not_of(separators_ + " \t") == line.npos) continue;
            if (++lines == 1 && take_separator_line(line)) continue;
            if (!consider(bytes.substr(begin), all_there_is)) return {};
            const std::size_t header_end = begin + best_->text.size();
            if (!options_.header.value_or(true)) return by_position(begin);
            if (best_->matched == fields_.size() && !(cut_short && header_end == bytes.size())) {
                return by_name(std::min(header_end + 1, bytes.size()));
            }
        }
        if (!all_there_is && lines <= most_title_lines) return {};
        if (!best_ && !cut_short) return {bytes.size(), bytes.size()};
        throw Error(why_not_found());
    }

private:
    bool take_separator_line(std::string_view line) {
        const std::optional<char> stated = stated_separator(line);
        if (stated && !options_.separator) separators_ = *stated;
        return stated.has_value();
    }

    /// Tries the row that `text` starts with. False if it needs more bytes.
    bool consider(std::string_view text, bool all_there_is) {
        for (const char separator : separators_) {
            Array<Cell> cells;
            const CsvRows::Row row = CsvRows(text, separator).next(cells);
            if (row.end == text.size() && !all_there_is) return false;
            Candidate candidate{.text = text.substr(0, row.end)};
            candidate.layout.separator = separator;
            candidate.layout.width = cells.size();
            Arena arena;
            for (const Cell cell : cells) add_name(candidate, text_of(text, cell, arena), cell.form);
            match(candidate);
            const bool same_line = best_ && best_->text.data() == text.data();
            if (!best_ || candidate.matched > best_->matched ||
                (same_line && candidate.matched == best_->matched && cells.size() > best_->layout.width)) {
                best_ = std::move(candidate);
            }
        }
        return true;
    }

    void add_name(Candidate& candidate, std::string_view name, Cell::Form form) const {
        CsvLayout& layout = candidate.layout;
        const std::size_t column = candidate.names.size();
        candidate.names.emplace_back(name);
        if (!options_.header.value_or(true)) return;
        if (form == Cell::bare && row::trimmed(name) != name) layout.padded.push_back(column);
        if (form == Cell::quoted && !needs_quotes(name, layout.separator)) layout.always_quoted.push_back(column);
    }

    void match(Candidate& candidate) const {
        if (!options_.header.value_or(true)) {
            candidate.matched = candidate.names.size() == fields_.size() ? fields_.size() : 0;
            return;
        }
        std::vector<std::size_t>& columns = candidate.layout.columns;
        columns.assign(fields_.size(), no_column);
        const std::vector<std::string> names = names_to_match(candidate.names);
        for (const bool exact : {true, false}) {
            const std::vector<std::size_t> taken = columns;
            for (std::size_t column = 0; column < candidate.names.size(); ++column) {
                if (!row::trimmed(candidate.names[column]).empty()) candidate.layout.least_width = column + 1;
                const auto found = finder_.find(names[column]);
                if (!found || found->exact != exact || taken[found->field] != no_column) continue;
                if (columns[found->field] != no_column) candidate.repeated = fields_[found->field].name;
                columns[found->field] = column;
            }
        }
        candidate.matched = fields_.size() - std::count(columns.begin(), columns.end(), no_column);
    }

    /// A column goes by its distinct name where the schema uses that.
    std::vector<std::string> names_to_match(const std::vector<std::string>& written) const {
        const auto is_declared = [&](const std::string& name) {
            const auto found = finder_.find(name);
            return found && found->exact;
        };
        std::vector<std::string> names = distinct_names(written);
        std::set<std::string_view> earlier;
        for (std::size_t column = 0; column < names.size(); ++column) {
            const bool is_own = earlier.insert(written[column]).second && is_declared(written[column]);
            if (is_own || !is_declared(names[column])) names[column] = written[column];
        }
        return names;
    }

    Frame by_position(std::size_t begin) {
        CsvLayout& layout = best_->layout;
        layout.has_header = false;
        layout.least_width = layout.width = fields_.size();
        if (options_.short_rows) layout.least_width = 0;
        for (std::size_t column = 0; column < fields_.size(); ++column) layout.columns.push_back(column);
        return {begin, begin, std::make_shared<CsvLayout>(layout)};
    }

    Frame by_name(std::size_t end) {
        if (!best_->repeated.empty()) {
            throw Error(fmt::format(
                "the header has two columns named \"{0}\"; rename one of them, or declare the second as `{0}_2`",
                best_->repeated));
        }
        CsvLayout& layout = best_->layout;
        for (const std::size_t column : layout.columns) layout.least_width = std::max(layout.least_width, column + 1);
        if (options_.short_rows) layout.least_width = 0;
        return {end, end, std::make_shared<CsvLayout>(layout)};
    }

    std::string why_not_found() const {
        if (!best_) return "its first mebibyte has no content";
        if (best_->text.find('\0') != best_->text.npos) {
            return "it has zero bytes, as UTF-16 does; if that is its encoding, set `encoding: utf-16le` or `utf-16be`";
        }
        if (!row::is_utf8(best_->text)) return fmt::format("its header is not valid UTF-8; {}", encoding_help);
        if (best_->matched == fields_.size()) return "its header is over the limit of 1 MiB";
        if (best_->matched == 0) {
            return fmt::format(
                "no line near its start names the schema's fields, such as \"{}\"; the first is `{}`. If it has no "
                "header, set `header: false`; if its separator is not a comma, semicolon, tab or bar, set `separator`",
                fields_.front().name, row::excerpt(best_->text));
        }
        std::string missing;
        for (std::size_t field = 0; field < fields_.size(); ++field) {
            if (best_->layout.columns[field] != no_column) continue;
            const auto nearest = nearest_name(fields_[field].name, best_->names);
            missing += fmt::format("{}\"{}\"{}", missing.empty() ? "" : " or ", fields_[field].name,
                                   nearest ? " (did you mean \"" + *nearest + "\"?)" : "");
        }
        return fmt::format("the header `{}` has no column {}; correct the schema, or take the field out of it",
                           row::excerpt(best_->text), missing);
    }

    const Options& options_;
    std::span<const row::Field> fields_;
    row::FieldFinder finder_;
    std::string separators_;
    std::optional<Candidate> best_;
};

}  // namespace

std::vector<std::string> distinct_names(std::span<const std::string> names) {
    std::set<std::string, std::less<>> taken;
    for (const std::string& name : names) taken.emplace(row::trimmed(name));
    std::map<std::string, std::size_t> uses;
    std::vector<std::string> distinct;
    for (const std::string& written : names) {
        std::string name(row::trimmed(written));
        const bool has_none = name.empty();
        if (has_none) name = fmt::format("column_{}", distinct.size() + 1);
        std::size_t none_yet = 0;
        std::size_t& count = has_none ? none_yet : uses[name];
        if (has_none ? !taken.insert(name).second : ++count > 1) {
            const std::string stem = name;
            for (count = std::max<std::size_t>(count, 2);
                 !taken.insert(name = fmt::format("{}_{}", stem, count)).second;)
                ++count;
        }
        distinct.push_back(std::move(name));
    }
    return distinct;
}

std::optional<char> stated_separator(std::string_view line) {
    if (line.size() > 2 && line.front() == '"' && line.back() == '"') line = line.substr(1, line.size() - 2);
    if (line.size() != 5 || !row::equal_ignoring_case(line.substr(0, 4), "sep=") || line[4] == '"') return std::nullopt;
    return line.back();
}

Frame find_csv_layout(std::string_view bytes, bool at_end, const Options& options, const row::Type& declared) {
    return HeaderSearch(options, declared).run(bytes, at_end);
}

}  // namespace keyline::format
