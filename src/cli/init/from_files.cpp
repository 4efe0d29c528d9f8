#include "cli/init/cell_survey.hpp"
#include "cli/init/json_survey.hpp"
#include "cli/init/yaml_text.hpp"
#include "format/avro/container.hpp"
#include "format/json_framer.hpp"
#include "format/lines.hpp"
#include "io/text/lines.hpp"
#include "io/text/watch.hpp"
#include "row/number_text.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace keyline::cli::init {
namespace {

constexpr std::size_t lines_looked_at = 1000;

struct ForeignFormat {
    std::string_view magic;
    std::string_view complaint;
};

constexpr ForeignFormat foreign_formats[] = {
    {"\x1f\x8b", "it is compressed by gzip; name the file `*.gz`, or pipe it through `gzip -dc`"},
    {"\x28\xb5\x2f\xfd", "it is compressed by zstd; name the file `*.zst`, or pipe it through `zstd -dc`"},
    {"BZh91AY", "it is compressed by bzip2; pipe it through `bzip2 -dc`"},
    {"\xfd"
     "7zXZ",
     "it is compressed by xz; pipe it through `xz -dc`"},
    {"PK\x03\x04", "it is a ZIP archive or a workbook; unpack it, or save the sheet as CSV"},
    {"\xd0\xcf\x11\xe0", "it is a workbook; save the sheet as CSV"},
    {"PAR1\x15", "it is Parquet, which keyline does not read; convert it to JSON Lines, CSV or Avro"},
};

Texts texts_at(std::string_view chunk, const Array<format::Span>& spans) {
    Texts texts;
    for (const format::Span span : spans) texts.push_back(format::text_of(chunk, span));
    return texts;
}

Texts lines_in(std::string_view chunk) { return texts_at(chunk, format::split_lines(chunk, format::BlankLines::skip)); }

Texts json_values_in(std::string_view chunk, const format::Layout* layout) {
    return layout == nullptr ? lines_in(chunk)
                             : texts_at(chunk, static_cast<const format::JsonLayout*>(layout)->records);
}

std::shared_ptr<const format::Reader> framing_of(const std::string& format) {
    return format::make_reader({.type = format}, {*format::fixed_schema({.type = "text"})});
}

bool survey_json(const Sample& sample, const Sample::Head& head, const std::string& name, Draft& draft) {
    const std::string_view text = head.text();
    const std::string_view start = row::trimmed(text);
    const std::string_view in_array = start.starts_with('[') ? row::trimmed(start.substr(1)) : "";
    const bool opens_so = start.starts_with('{') || in_array.starts_with('{') || in_array == "]";
    if (!opens_so && !are_mostly_objects(lines_in(text))) return false;
    const auto reader = framing_of("json");
    format::Frame frame;
    try {
        frame = reader->framer()->cut(text, head.is_whole);
    } catch (const Error& error) {
        throw Error(name + ": " + error.what());
    }
    const bool is_named_so = name.find("json") != name.npos;
    const Texts first = json_values_in(text.substr(0, frame.end), frame.layout.get());
    if (!first.empty() && !are_mostly_objects(first) && !(is_named_so && !json_objects(first).empty())) return false;
    JsonSurvey survey(draft, first, false);
    draft.is_whole = sample.read(*reader, [&](const connector::Piece& piece, const std::string&) {
        survey.add(json_values_in(piece.text, piece.layout.get()));
    });
    survey.conclude();
    return true;
}

/// The keys and the values of keyed lines, but for those that are empty.
struct KeyedLines {
    KeyedLines(const Texts& lines, std::string_view separator) {
        for (const std::string_view line : lines) {
            const std::size_t middle = line.find(separator);
            if (middle == line.npos) continue;
            ++count;
            if (middle != 0) keys.push_back(line.substr(0, middle));
            if (middle + separator.size() != line.size()) values.push_back(line.substr(middle + separator.size()));
        }
    }

    Texts keys;
    Texts values;
    std::size_t count = 0;
};

bool survey_keyed_lines(const Sample& sample, const Texts& lines, Draft& draft) {
    for (const std::string_view separator : {"\t", "|", ":"}) {
        if (lines.empty() || lines.front().find(separator) == std::string_view::npos) continue;
        const KeyedLines first(lines, separator);
        // A header above JSON in a second column would be the first value.
        if (2 * first.count <= lines.size() || !are_mostly_objects(first.values) ||
            json_objects(std::span(first.values).first(1)).empty())
            continue;
        io::Wrapping& wrapping = draft.source.wrapping;
        wrapping.key_separator = separator;
        bool are_keys_json = true;
        JsonSurvey survey(draft, first.values, first.keys.size() == first.count);
        draft.is_whole = sample.read(*framing_of("text"), [&](const connector::Piece& piece, const std::string&) {
            const KeyedLines some(lines_in(piece.text), separator);
            are_keys_json &= json_objects(some.keys).size() == some.keys.size();
            survey.add(some.values);
        });
        survey.conclude();
        wrapping.key_format = {.type = are_keys_json && !first.keys.empty() ? "json" : "text"};
        wrapping.key_type = *format::own_schema(*wrapping.key_format, {.is_key = true});
        return true;
    }
    return false;
}

void survey_text(const Sample& sample, const Sample::Head& head, const std::string& name, Draft& draft) {
    const std::string_view text = head.text();
    const std::string named = format::options_for_path(name).type;
    Texts lines = lines_in(head.is_whole ? text : text.substr(0, text.rfind('\n') + 1));
    lines.resize(std::min(lines.size(), lines_looked_at));
    if (survey_keyed_lines(sample, lines, draft) || survey_json(sample, head, name, draft)) return;
    if ((named != "csv" && survey_log(sample, lines, draft)) || survey_csv(sample, head, named == "csv", draft)) return;
    draft.source.format.type = "text";
    draft.set_schema(*format::fixed_schema({.type = "text"}));
    draft.notes.emplace_back(
        "It is not JSON objects, a table or a known log, so each line is a record. The format `regex` can split lines "
        "into fields.");
}

void survey_file(Sample& sample, std::size_t file, std::string encoding, Draft& draft) {
    const std::string& name = sample.name(file);
    const Sample::Head raw = sample.head(file);
    for (const auto& [magic, complaint] : foreign_formats) {
        if (raw.text().starts_with(magic)) throw Error(fmt::format("{}: {}", name, complaint));
    }
    if (raw.text().starts_with(format::avro::magic)) {
        draft.source.format.type = "avro";
        const std::optional<row::Type> type = format::avro_type_in(raw.text());
        if (!type) throw Error(name + ": its Avro header is cut short");
        return draft.adopt_schema(*type);
    }
    if (encoding.empty()) {
        encoding = sample.likely_encoding();
        if (encoding == "windows-1252")
            draft.notes.emplace_back(
                "It is not UTF-8, and `encoding` is a guess. If letters come out wrong, name another.");
    }
    sample.set_encoding(draft.source.format.encoding = encoding);
    const Sample::Head head = sample.head(file);
    if (20 * std::ranges::count(head.text(), '\0') > std::ssize(head.text())) {
        throw Error(name +
                    ": it is neither text nor Avro\n  help: if it is UTF-16, say so with `--encoding utf-16le`; "
                    "Protobuf needs a job with a `proto_file`");
    }
    survey_text(sample, head, name, draft);
}

/// A document such as GeoJSON wraps its records in one object.
void note_lone_list(Draft& draft) {
    if (draft.records != 1) return;
    for (const auto& [name, type] : draft.source.schema.declared.fields()) {
        if (type.kind() != row::Kind::list || type.element().kind() != row::Kind::record) continue;
        draft.notes.push_back(
            fmt::format("For a record from each element of `{}`, add the step `{{flat_map: {}, as: item}}`.", name,
                        yaml_value(field_in_expression(name))));
        draft.notes.emplace_back(
            "For windows by the elements' times, pipe those records into a second job, whose source has that `time`.");
        return;
    }
}

/// Reads the sample as the job will.
void try_out(const Sample& sample, Draft& draft) {
    const io::TextFormats formats(draft.source);
    io::TextDecoding decoding(draft.source, formats, 1);
    io::TextWatch watch(draft.source.format);
    draft.is_whole = sample.read(*formats.reader, [&](const connector::Piece& piece, const std::string& file) {
        watch.see(piece, file);
        const io::TextDecoding::Decoded decoded = decoding.decode(0, piece.text, piece.layout.get(), piece.memory);
        draft.count(decoded.good);
        for (const dataflow::Undecodable& bad : decoded.bad) {
            const std::size_t begin = draft.bad_records == 0 ? decoded.records[bad.index].begin : 0;
            const std::uint64_t lines =
                decoded.show ? bad.index : connector::count_line_feeds(piece.text.substr(0, begin));
            draft.count_bad(fmt::format("{}:{}", file, piece.line + lines), bad.why.message);
        }
    });
    Summary summary;
    watch.report(summary);
    draft.notes.insert(draft.notes.end(), summary.warnings.begin(), summary.warnings.end());
}

}  // namespace

Draft draft_for_files(const std::vector<std::string>& addresses, const std::string& encoding) {
    Sample sample(addresses);
    std::size_t file = 0;
    while (file < sample.files() && row::trimmed(sample.head(file).text()).empty()) ++file;
    if (file == sample.files()) throw Error(sample.name(0) + ": it is empty, so there is nothing to learn from");
    Draft draft;
    draft.source.addresses = addresses;
    try {
        survey_file(sample, file, encoding, draft);
        try_out(sample, draft);
    } catch (const Error& error) {
        if (!std::string_view(error.what()).ends_with("`encoding`")) throw;
        throw Error(fmt::format("{}\n  help: name the right one with `--encoding NAME`", error.what()));
    }
    note_lone_list(draft);
    return draft;
}

}  // namespace keyline::cli::init
