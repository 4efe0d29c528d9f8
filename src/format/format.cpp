#include "base/nearest.hpp"
#include "format/all_formats.hpp"
#include "format/options.hpp"
#include "row/number_text.hpp"

#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include <algorithm>

namespace keyline::format {
namespace {

std::vector<std::string> words_of(std::string_view text) {
    return absl::StrSplit(std::string(text), ' ', absl::SkipEmpty());
}

void check_options(const Format& format, const Options& options) {
    const auto is_given = [&options, unset = Options()](auto member) { return options.*member != unset.*member; };
    for (const OptionEntry& option : option_entries) {
        if (!std::visit(is_given, option.member) || format.has_option(option.name)) continue;
        throw Error(
            fmt::format("the format {} has no option `{}`; it has{}", format.name, option.name,
                        format.options.empty() ? " none" : ": " + absl::StrJoin(words_of(format.options), ", ")));
    }
    if (!options.decimals.empty() && options.decimals != "base64" && options.decimals != "text") {
        throw Error("`decimals` must be `base64` or `text`");
    }
    if (const char mark = options.decimal_mark.value_or('.'); mark != '.' && mark != ',') {
        throw Error(R"(`decimal_mark` must be "." or ",")");
    }
    if (const char mark = options.separator.value_or(',');
        mark == '"' || mark == '\n' || mark == '\r' || (mark & 0x80) != 0) {
        throw Error("`separator` must be one ASCII character other than a quote or a line break");
    }
}

const Format& format_of(const Options& options) {
    const Format& format = format_named(options.type);
    check_options(format, options);
    return format;
}

const Format& writable_format_of(const Options& options) {
    const Format& format = format_of(options);
    if (format.message_writer == nullptr) {
        throw Error(fmt::format("the format {} is only for reading; write json, csv or text", format.name));
    }
    if (!options.encoding.empty() && !row::equal_ignoring_case(options.encoding, "utf-8")) {
        throw Error("output is always UTF-8; remove `encoding`");
    }
    if (options.short_rows) throw Error("rows are always written whole; remove `short_rows`");
    if (!options.decimals.empty()) throw Error("decimals are always written as exact numbers; remove `decimals`");
    return format;
}

void check_for_files(const Format& format, const Options& options) {
    if (format.reader == nullptr) {
        throw Error(fmt::format("the format {} is for the keys or the values of messages, not for files", format.name));
    }
    if (options.registry) throw Error("`registry` is for the messages of a topic; give the schema in a file instead");
}

const Format& readable_format_of(const Options& options) {
    const Format& format = format_of(options);
    if (!options.codec.empty()) throw Error("a file that is read names its own codec; remove `codec`");
    return format;
}

bool has_extension(std::string_view path, std::string_view extension) {
    return path.size() >= extension.size() &&
           row::equal_ignoring_case(path.substr(path.size() - extension.size()), extension);
}

}  // namespace

bool Format::has_option(std::string_view option) const { return std::ranges::count(words_of(options), option) != 0; }

std::span<const Format* const> formats() { return all_formats; }

const Format& format_named(std::string_view name) {
    if (const auto found = std::ranges::find(formats(), name, &Format::name); found != formats().end()) return **found;
    const std::vector<std::string> names = words_of(all_format_names);
    const auto nearest = nearest_name(name, names);
    throw Error(fmt::format("there is no format `{}`; {}", name,
                            nearest ? "did you mean `" + *nearest + "`?" : "there are: " + absl::StrJoin(names, ", ")));
}

Options options_for_path(std::string_view path) {
    if (path.ends_with('*')) path.remove_suffix(1);  // As in `app.csv*`, for a file and its rotations.
    for (const std::string_view compressed : {".gz", ".zst"}) {
        if (has_extension(path, compressed)) path.remove_suffix(compressed.size());
    }
    Options options;
    for (const Format* const format : formats()) {
        for (const std::string& extension : words_of(format->extensions)) {
            if (has_extension(path, extension)) options.type = format->name;
        }
    }
    if (has_extension(path, ".tsv")) options.separator = '\t';
    return options;
}

std::optional<row::Type> fixed_schema(const Options& options) {
    for (const Format* const format : formats()) {
        if (format->name == options.type && format->fixed_schema != nullptr) return format->fixed_schema();
    }
    return std::nullopt;
}

std::shared_ptr<const Reader> make_reader(const Options& options, const Schema& schema) {
    const Format& format = readable_format_of(options);
    check_for_files(format, options);
    if (format.fixed_schema != nullptr && schema.declared != format.fixed_schema()) {
        throw Error(fmt::format("the format {} always gives {}; remove `schema`, or choose another `format`",
                                format.name, format.fixed_schema().to_string()));
    }
    if (schema.declared.kind() != row::Kind::record) {
        throw Error(fmt::format("the format {} reads records, so `schema` must name fields", format.name));
    }
    return std::make_shared<Reader>(format.reader(options, schema));
}

std::shared_ptr<const Writer> make_writer(const Options& options, const row::Type& type) {
    const Format& format = writable_format_of(options);
    check_for_files(format, options);
    return format.writer(options, type);
}

std::optional<row::Type> own_schema(const Options& options, const Subject& subject) {
    const Format& format = format_of(options);
    return format.own_schema == nullptr ? std::nullopt : format.own_schema(options, subject);
}

MessageReader make_message_reader(const Options& options, const Schema& schema, const Subject& subject) {
    return readable_format_of(options).message_reader(options, schema, subject);
}

MessageWriterPtr make_message_writer(const Options& options, const row::Type& type, const Subject& subject) {
    return writable_format_of(options).message_writer(options, type, subject);
}

row::VectorPtr carried_part(const row::VectorPtr& declared, const row::Type& carried) {
    if (carried.fields().size() == declared->type().fields().size()) return declared;
    const auto part = std::make_shared<row::Vector>(carried, declared->size());
    for (const row::Field& field : carried.fields()) {
        part->children().push_back(declared->children()[*declared->type().find(field.name)]);
    }
    if (declared->may_have_nulls()) part->set_nulls(declared->nulls());
    return part;
}

}  // namespace keyline::format
