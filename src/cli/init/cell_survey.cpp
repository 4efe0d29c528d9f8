#include "cli/init/cell_survey.hpp"

#include "cli/init/column_survey.hpp"
#include "cli/init/csv_shape.hpp"
#include "row/field_finder.hpp"

#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>

namespace keyline::cli::init {
namespace {

/// The one that most lines match is taken, and of equals the first.
std::vector<std::string> log_patterns() {
    const std::string access = R"((?P<client>\S+) (?P<identity>\S+) (?P<user>\S+) \[(?P<time>[^\]]+)\] )"
                               R"re("(?P<request>.*?)" (?P<status>\d+) (?P<bytes>\S+))re";
    const std::string message = "(?P<message>.*)";
    return {access,
            access + R"re( "(?P<referrer>.*?)" "(?P<agent>(?:[^"\\]|\\.)*)")re",
            access + "(?: (?P<rest>.*))?",
            R"((?P<time>[A-Z][a-z]{2} +\d+ [\d:]{8}|\d{4}-\S+T\S+) (?P<host>\S*[a-z\d]\S*) )"
            R"((?P<program>[^\s:\[]+)(?:\[(?P<pid>\d+)\])?: ?)" +
                message,
            R"(\[?(?P<time>\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?)\]? +)"
            R"((?:\[?(?P<level>(?i:TRACE|DEBUG|INFO|NOTICE|WARN|WARNING|ERROR|FATAL|CRITICAL))\]?:? +)?)" +
                message,
            R"(\[(?P<time>[A-Z][a-z]{2} [^\]]+ \d{4})\] \[(?P<level>[^\]]+)\] )" + message};
}

/// Keeps the columns that every file has, and leaves the separator open if they differ in it.
void agree_with_other_files(const Sample& sample, std::vector<std::string>& names, Draft& draft) {
    std::set<std::string> left_out;
    for (std::size_t file = 0; file < sample.files() && sample.files() > 1; ++file) {
        const std::optional<CsvShape> shape = find_csv_shape(sample.head(file), true);
        if (!shape || !shape->has_header) continue;
        if (draft.source.format.separator != shape->separator) draft.source.format.separator.reset();
        std::vector<row::Field> fields;
        fields.reserve(names.size());
        for (const std::string& name : names) fields.push_back({name, {}});
        const row::FieldFinder finder(row::Type::record(fields));
        std::set<std::string> common;
        for (const std::string& name : shape->names) {
            const auto match = finder.find(name);
            match ? common.insert(names[match->field]) : left_out.insert(name);
        }
        for (const std::string& name : std::exchange(names, {})) {
            if (common.contains(name)) {
                names.push_back(name);
            } else {
                left_out.insert(name);
            }
        }
        if (names.empty())
            throw Error(sample.name(file) +
                        ": it shares no column with the files before it; give `init` one kind of file at a time");
    }
    if (left_out.empty()) return;
    draft.notes.push_back(
        fmt::format("Left out, since only some of the files have them: {}.", fmt::join(left_out, ", ")));
}

void note_shape(const CsvShape& shape, Draft& draft) {
    if (!shape.has_header) {
        draft.notes.emplace_back(
            "No row is a header for all the columns, so they go by their order; name them as you like.");
    } else if (!shape.is_header_certain) {
        draft.notes.emplace_back(
            "The first row is taken for the header. If it is a record, give the format `header: false`.");
    }
    if (shape.rows_above != 0) {
        draft.notes.push_back(fmt::format("What stands above the header is skipped: {} row{}.", shape.rows_above,
                                          shape.rows_above == 1 ? "" : "s"));
    }
}

}  // namespace

bool survey_csv(const Sample& sample, const Sample::Head& head, bool is_named_so, Draft& draft) {
    std::optional<CsvShape> shape = find_csv_shape(head, is_named_so);
    if (!shape) return false;
    format::Options& format = draft.source.format;
    format.type = "csv";
    format.separator = shape->separator;
    if (shape->has_header) {
        agree_with_other_files(sample, shape->names, draft);
    } else {
        format.header = false;
    }
    note_shape(*shape, draft);
    ColumnSurvey survey(sample, format, shape->names);
    if (survey.has_short_rows()) {
        format.short_rows = true;
        draft.notes.emplace_back("Some rows end early. The cells that they lack are null.");
        survey = ColumnSurvey(sample, format, shape->names);
    }
    // Separators at the end of every line are no columns.
    while (shape->has_header && shape->names.back() == fmt::format("column_{}", shape->names.size()) &&
           survey.drop_last_if_empty()) {
        shape->names.pop_back();
    }
    survey.conclude(draft);
    return true;
}

bool survey_log(const Sample& sample, std::span<const std::string_view> first_lines, Draft& draft) {
    std::string best;
    std::ptrdiff_t most = 0;
    for (const std::string& pattern : log_patterns()) {
        const RE2 compiled(pattern);
        const auto matches = std::ranges::count_if(
            first_lines, [&](std::string_view line) { return RE2::FullMatch({line.data(), line.size()}, compiled); });
        if (matches > most) std::tie(best, most) = std::pair(pattern, matches);
    }
    // Stack traces can be most of a log's lines.
    if (most == 0 || 4 * most < std::ssize(first_lines)) return false;

    format::Options& format = draft.source.format;
    format.type = "regex";
    format.pattern = fmt::format("^(?:{}|(?P<other>.*))$", best);
    const RE2 compiled(format.pattern);
    std::vector<std::string> names;
    for (const auto& [group, name] : compiled.CapturingGroupNames()) names.push_back(name);
    ColumnSurvey survey(sample, format, names);
    const bool do_all_match = survey.drop_last_if_empty();
    survey.conclude(draft);
    if (draft.times.empty() && best.find("<program>") != std::string::npos) {
        draft.field_notes[{"time"}] =
            "it has no year; for the last twelve months, declare `timestamp('%?%b %d %H:%M:%S')`, and add `time: time`";
    }
    if (do_all_match) {
        format.pattern = fmt::format("^{}$", best);
    } else {
        draft.field_notes[{"other"}] = "a line of any other form";
    }
    return true;
}

}  // namespace keyline::cli::init
