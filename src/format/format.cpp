#include "base/nearest.hpp"
#include "format/formats.hpp"
#include "row/number_text.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace keyline::format {
namespace {

struct Format {
    std::string name;
    std::vector<std::string_view> extensions;
    std::vector<std::string_view> options;
    Factories (*reader)(const Options&, const Schema&) = nullptr;
    std::shared_ptr<const Writer> (*writer)(const Options&, const row::Type&) = nullptr;
    row::Type (*schema)() = nullptr;
    MessageReader (*message_reader)(const Options&, const Schema&, const Subject&) = nullptr;
    MessageWriterPtr (*message_writer)(const Options&, const row::Type&, const Subject&) = nullptr;
    std::optional<row::Type> (*own_schema)(const Options&, const Subject&) = nullptr;
};

const std::vector<Format>& formats() {
    static const std::vector<Format> all{
        {.name = "json",
         .extensions = {".json", ".jsonl", ".ndjson"},
         .options = {"encoding", "decimals"},
         .reader = json_reader,
         .writer = json_writer,
         .message_reader = json_message_reader,
         .message_writer = json_message_writer,
         .own_schema = json_own_schema},
        {.name = "csv",
         .extensions = {".csv", ".tsv"},
         .options = {"separator", "header", "short_rows", "nulls", "decimal_mark", "encoding"},
         .reader = csv_reader,
         .writer = csv_writer,
         .message_reader = csv_message_reader,
         .message_writer = csv_message_writer},
        {.name = "text",
         .extensions = {".txt"},
         .options = {"encoding"},
         .reader = text_reader,
         .writer = text_writer,
         .schema = text_schema,
         .message_reader = text_message_reader,
         .message_writer = text_message_writer,
         .own_schema = text_own_schema},
        {.name = "regex",
         .options = {"pattern", "nulls", "decimal_mark", "encoding"},
         .reader = regex_reader,
         .message_reader = regex_message_reader},
        {.name = "avro",
         .extensions = {".avro"},
         .options = {"schema_file", "registry", "codec"},
         .reader = avro_reader,
         .writer = avro_writer,
         .message_reader = schema_message_reader,
         .message_writer = schema_message_writer,
         .own_schema = schema_own_schema},
        {.name = "protobuf",
         .options = {"proto_file", "message", "registry"},
         .reader = protobuf_reader,
         .writer = protobuf_writer,
         .message_reader = schema_message_reader,
         .message_writer = schema_message_writer,
         .own_schema = schema_own_schema},
        {.name = "bytes",
         .reader = bytes_reader,
         .writer = bytes_writer,
         .schema = bytes_schema,
         .message_reader = plain_message_reader,
         .message_writer = plain_message_writer,
         .own_schema = plain_own_schema},
        {.name = "int32",
         .message_reader = plain_message_reader,
         .message_writer = plain_message_writer,
         .own_schema = plain_own_schema},
        {.name = "int64",
         .message_reader = plain_message_reader,
         .message_writer = plain_message_writer,
         .own_schema = plain_own_schema},
    };
    return all;
}

template <class Names>
std::string listed(const Names& names) {
    std::string text;
    for (const auto& name : names) text += fmt::format("{}{}", text.empty() ? "" : ", ", name);
    return text;
}

void check_options(const Format& format, const Options& options) {
    const std::pair<std::string_view, bool> given[] = {
        {"separator", options.separator.has_value()},
        {"header", options.header.has_value()},
        {"nulls", options.nulls.has_value()},
        {"decimal_mark", options.decimal_mark.has_value()},
        {"encoding", !options.encoding.empty()},
        {"pattern", !options.pattern.empty()},
        {"decimals", !options.decimals.empty()},
        {"registry", options.registry != nullptr},
        {"schema_file", !options.schema_file.empty()},
        {"codec", !options.codec.empty()},
        {"proto_file", !options.proto_file.empty()},
        {"message", !options.message.empty()},
        {"short_rows", options.short_rows},
    };
    for (const auto& [name, is_given] : given) {
        if (!is_given || std::find(format.options.begin(), format.options.end(), name) != format.options.end())
            continue;
        throw Error(fmt::format("the format {} has no option `{}`; it has{}", format.name, name,
                                format.options.empty() ? " none" : ": " + listed(format.options)));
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
    for (const Format& format : formats()) {
        if (format.name != options.type) continue;
        check_options(format, options);
        return format;
    }
    const auto nearest = nearest_name(options.type, format_names());
    throw Error(fmt::format("there is no format `{}`; {}", options.type,
                            nearest ? "did you mean `" + *nearest + "`?" : "there are: " + listed(format_names())));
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

class FactoryReader final : public Reader {
public:
    explicit FactoryReader(Factories factories) : factories_(std::move(factories)) {}
    std::unique_ptr<Framer> framer() const override { return factories_.framer(); }
    std::unique_ptr<Decoder> decoder() const override { return factories_.decoder(); }

private:
    Factories factories_;
};

}  // namespace

std::vector<std::string> format_names() {
    std::vector<std::string> names;
    for (const Format& format : formats()) names.push_back(format.name);
    return names;
}

bool has_option(std::string_view format, std::string_view option) {
    const auto found = std::ranges::find(formats(), format, &Format::name);
    return found != formats().end() && std::ranges::count(found->options, option) != 0;
}

Options options_for_path(std::string_view path) {
    if (path.ends_with('*')) path.remove_suffix(1);  // As in `app.csv*`, for a file and its rotations.
    for (const std::string_view compressed : {".gz", ".zst"}) {
        if (has_extension(path, compressed)) path.remove_suffix(compressed.size());
    }
    Options options;
    for (const Format& format : formats()) {
        for (const std::string_view extension : format.extensions) {
            if (has_extension(path, extension)) options.type = format.name;
        }
    }
    if (has_extension(path, ".tsv")) options.separator = '\t';
    return options;
}

std::optional<row::Type> fixed_schema(const Options& options) {
    for (const Format& format : formats()) {
        if (format.name == options.type && format.schema != nullptr) return format.schema();
    }
    return std::nullopt;
}

std::shared_ptr<const Reader> make_reader(const Options& options, const Schema& schema) {
    const Format& format = readable_format_of(options);
    check_for_files(format, options);
    if (format.schema != nullptr && schema.declared != format.schema()) {
        throw Error(fmt::format("the format {} always gives {}; remove `schema`, or choose another `format`",
                                format.name, format.schema().to_string()));
    }
    if (schema.declared.kind() != row::Kind::record) {
        throw Error(fmt::format("the format {} reads records, so `schema` must name fields", format.name));
    }
    return std::make_shared<FactoryReader>(format.reader(options, schema));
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
