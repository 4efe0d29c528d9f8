#include "job/grammar.hpp"

#include "format/all_formats.hpp"
#include "format/options.hpp"

#include <array>

namespace keyline::job {
namespace {

constexpr std::string_view format_types = format::all_format_names;

template <class T>
constexpr Holds holds_of(T format::Options::* /*member*/) {
    if (std::is_same_v<T, bool> || std::is_same_v<T, std::optional<bool>>) return Holds::flag;
    if (std::is_same_v<T, std::optional<char>>) return Holds::character;
    return std::is_same_v<T, std::optional<std::vector<std::string>>> ? Holds::texts : Holds::text;
}

constexpr auto format_options = [] {
    std::array<Option, 1 + std::size(format::option_entries)> options{};
    auto next = options.begin();
    *next++ = {"type", Holds::text, format::about_format_names, required, {}, format_types};
    for (const format::OptionEntry& entry : format::option_entries) {
        const Holds holds = std::visit([](auto member) { return holds_of(member); }, entry.member);
        *next++ = {.name = entry.name, .holds = holds, .summary = entry.summary, .choices = entry.choices};
    }
    return options;
}();
constexpr Option bare_format{"format", Holds::name_or_options, "how records are spelled",
                             false,    format_options,         format_types};
constexpr Option key_format{"key_format", Holds::name_or_options, "how keys are spelled",
                            false,        format_options,         format_types};
constexpr Option value_format{"value_format", Holds::name_or_options, "how the values beside them are spelled",
                              false,          format_options,         format_types};
constexpr Option key_separator{"key_separator", Holds::text, "what stands between the key and the value of a line"};
constexpr Option envelope =
    choice("envelope", "how records spell a table's changes: `none`, `upsert` or `debezium`", "none upsert debezium");
constexpr Option kafka{"kafka", Holds::properties, "properties of librdkafka, such as those for TLS and SASL"};
constexpr Option from{"from", Holds::texts, "the source or stream to read, or a list of them to merge", required};

constexpr Option source_options[] = {
    {"read", Holds::texts, "a path, a pattern, a list of them, a topic, a socket, or \"-\" for standard input",
     required},
    bare_format,
    key_format,
    value_format,
    key_separator,
    envelope,
    {"key_schema", Holds::type, "the type of the keys"},
    {"schema", Holds::type, "the fields of a record, each with its type"},
    {"key", Holds::expression_or_expressions, "each record's key"},
    {"time", Holds::expression, "each record's event time"},
    {"zone", Holds::zone, "the time zone of times that have no offset"},
    {"max_delay", Holds::duration, "how far a record's time may lie behind the greatest so far"},
    {"idle", Holds::duration, "how long a partition that is caught up may be quiet and still hold windows open"},
    {"follow", Holds::flag, "whether files are read for ever, through growth, rotation and new files"},
    {"start", Holds::text, "where a new job starts in a topic: `earliest`, `latest` or a time"},
    choice("end", "`now`, to end with what the topic holds when the job starts", "now"),
    {"durable", Holds::flag, "whether an HTTP request is answered only once it is safe on disk, as it is by default"},
    {"open", Holds::flag, "whether a listener that is not on loopback is open to anyone"},
    {"token", Holds::text, "what HTTP clients have to give as their bearer token"},
    kafka,
};
constexpr Option stream_options[] = {
    from,
    {"steps", Holds::steps, "what is done to the records, in order"},
};
constexpr Option sink_options[] = {
    from,
    {"write", Holds::text, "a path, a topic, a TCP peer, or \"-\" for standard output"},
    {"reply", Holds::text, "in place of `write`: the HTTP source whose requests the records answer"},
    {"to", Holds::expression, "the request that a record answers, if it is not its own `$request`"},
    {"status", Holds::expression, "the HTTP status of a reply"},
    {"timeout", Holds::duration, "how long a request waits for its reply"},
    {"headers", Holds::expression_or_expressions, "the headers of each message"},
    kafka,
    bare_format,
    key_format,
    value_format,
    key_separator,
    envelope,
};
constexpr Option reject_options[] = {
    {"kind", Holds::text, "`bad` or `late`", required, {}, "bad late"},
    {"reason", Holds::text, "some of the text of its reason"},
};
constexpr Option test_options[] = {
    {"name", Holds::text, "what the test shows", required},
    {"given", Holds::named_records, "the records of each source, after which it ends", required},
    {"expect", Holds::named_records, "all the records that each of these sinks must get", required},
    {"rejects", Holds::listed_options, "all the records that must be set aside", false, reject_options},
};
constexpr Option input_options[] = {
    {"name", Holds::text, "the parameter's name", required},
    {"type", Holds::type, "the parameter's type", required},
    choice("kind", "what it gets: the record's `value`, or its `key`", "value key"),
};
constexpr Option property_options[] = {{"type", Holds::type, "its type", required}};
constexpr Option key_value_options[] = {
    {"key", Holds::options, "the new key, as `{type: TYPE}`", required, property_options},
    {"value", Holds::options, "the new value, as `{type: TYPE}`", required, property_options},
};
constexpr Option output_options[] = {
    {"type", Holds::type, "the type of each new value, or `key-value` to set the key too", required},
    {"properties", Holds::options, "the types of a `key-value`", false, key_value_options},
};
constexpr Option function_options[] = {
    {"operator",
     Holds::text,
     "`map`, `filter`, `filter-map` or `flat-map`",
     required,
     {},
     "map filter filter-map flat-map"},
    {"inputs", Holds::listed_options, "its parameters: the value, and if it reads it, the key", required,
     input_options},
    {"output", Holds::options, "what it gives; a `filter` needs none", false, output_options},
};
constexpr Option top_options[] = {
    {"name", Holds::text, "the job's name"},
    {"types", Holds::types, "names for types"},
    {"functions", Holds::named_options, "C++ functions for `call`", false, function_options},
    {"sources", Holds::named_options, "where records come from", required, source_options},
    {"streams", Holds::named_options, "what is computed from them", false, stream_options},
    {"sinks", Holds::named_options, "where results go", required, sink_options},
    choice("on_error", "what a bad record does: `stop` the job, or go to the rejects file with `reject`",
           "stop reject"),
    {"rejects", Holds::text, "the file or the topic for bad and late records"},
    {"tests", Holds::listed_options, "what `keyline test` runs", false, test_options},
};

}  // namespace

std::span<const Option> job_options() { return top_options; }

std::span<const Option> options_of_formats() { return format_options; }

}  // namespace keyline::job
