#include "format/cell_messages.hpp"
#include "format/cells.hpp"
#include "format/formats.hpp"
#include "format/lines.hpp"
#include "row/field_finder.hpp"
#include "row/json_reader.hpp"
#include "row/regex_search.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace keyline::format {
namespace {

/// RE2 before 2023 knows a named group only as `(?P<name>`, and most people write `(?<name>`.
std::string with_python_groups(std::string pattern) {
    for (std::size_t i = 0; i < pattern.size(); i += pattern[i] == '\\' ? 2 : 1) {
        if (pattern.compare(i, 3, "(?<") == 0 && pattern[i + 3] != '=' && pattern[i + 3] != '!')
            pattern.insert(i + 2, "P");
    }
    return pattern;
}

class RegexDecoder final : public CellDecoder {
public:
    /// Each decoder compiles the pattern for itself, since threads that share one contend for its lock.
    RegexDecoder(const Options& options, const Schema& schema)
        : CellDecoder(options, schema), search_(with_python_groups(options.pattern), RE2::Quiet) {
        if (options.pattern.empty()) {
            throw Error(R"(the format regex needs a `pattern`, as in {type: regex, pattern: '(?P<name>\S+)'})");
        }
        const RE2& pattern = search_.pattern();
        if (!pattern.ok()) throw Error(fmt::format("`pattern` is not a valid regular expression: {}", pattern.error()));
        const auto fields = schema.declared.fields();
        const row::FieldFinder finder(schema.declared);
        groups_.resize(fields.size());
        for (const auto& [name, group] : pattern.NamedCapturingGroups()) {
            const auto match = finder.find(name);
            if (match && (match->exact || groups_[match->field] == 0)) groups_[match->field] = group;
        }
        std::size_t last_group = 0;
        for (std::size_t field = 0; field < fields.size(); ++field) {
            last_group = std::max(last_group, groups_[field]);
            if (groups_[field] != 0) continue;
            throw Error(fmt::format("`pattern` has no group for the field \"{0}\"; add one, as in (?P<{0}>\\S+)",
                                    fields[field].name));
        }
        found_.resize(last_group + 1);
    }

private:
    Table split(std::string_view chunk, const Layout* layout, Decoded& decoded) override {
        decoded.records = layout == nullptr ? split_lines(chunk, BlankLines::skip)
                                            : static_cast<const MessageLayout*>(layout)->records;
        cells_.clear();
        const bool is_all_utf8 = layout == nullptr && row::is_utf8(chunk);
        for (std::uint32_t record = 0; record < decoded.records.size(); ++record) {
            const std::string_view line = text_of(chunk, decoded.records[record]);
            const bool is_utf8 = is_all_utf8 || row::is_utf8(line);
            if (!is_utf8 || !search_.find(line, found_)) {
                decoded.bad.push_back(
                    {.record = record,
                     .reason = is_utf8 ? "the line does not match `pattern`" : "the line is not valid UTF-8",
                     .help = std::string(is_utf8 ? "" : encoding_help)});
                std::fill(found_.begin(), found_.end(), re2::StringPiece());
            }
            for (const re2::StringPiece group : found_) {
                // A group that took no part is null; one that matched nothing is an empty string.
                const Span span = span_of(chunk, {group.data(), group.size()});
                cells_.push_back(
                    {span.begin, span.size, group.empty() && group.data() != nullptr ? Cell::quoted : Cell::bare});
            }
        }
        return {cells_, found_.size(), groups_};
    }

    row::RegexSearch search_;
    std::vector<std::size_t> groups_;  // Of each declared field.
    std::vector<re2::StringPiece> found_;
    Array<Cell> cells_;
};

Reader regex_reader(const Options& options, const Schema& schema) {
    const RegexDecoder checked(options, schema);
    return {[] { return std::make_unique<LineFramer>(); },
            [options, schema] { return std::make_unique<RegexDecoder>(options, schema); }};
}

MessageReader regex_message_reader(const Options& options, const Schema& schema, const Subject& /*subject*/) {
    return cell_message_reader(
        schema, [options](const Schema& records) { return std::make_unique<RegexDecoder>(options, records); });
}

}  // namespace

extern constexpr Format regex_format{
    .name = "regex",
    .options = "pattern nulls decimal_mark encoding",
    .reader = regex_reader,
    .message_reader = regex_message_reader,
    .lesson =
        {
            .summary = "lines that a regular expression takes apart",
            .details =
                "Each field of `schema` needs a group of its name. A line that does not match is a bad record. It is "
                "only for reading.",
            .source = R"(format: {type: regex, pattern: '(?<method>[A-Z]+) \S+ (?<status>\d+)'}
schema: {method: string, status: int})",
            .given = "GET /lots 200",
            .written = R"({"method":"GET","status":200})",
        },
};

}  // namespace keyline::format
