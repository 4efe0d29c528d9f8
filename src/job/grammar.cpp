#include "job/grammar.hpp"

#include "job/steps/steps.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace keyline::job {
namespace {

constexpr bool required = true;

constexpr Option choice(std::string_view name, std::string_view summary, std::string_view choices) {
    return {.name = name, .holds = Holds::text, .summary = summary, .choices = choices};
}

constexpr std::string_view format_types = "json csv text regex avro protobuf bytes int32 int64";

constexpr Option format_options[] = {
    {"type",
     Holds::text,
     "the format's name: `json`, `csv`, `text`, `regex`, `avro`, `protobuf`, `bytes`, `int32` or `int64`",
     required,
     {},
     format_types},
    {"separator", Holds::character, "what stands between the cells of CSV"},
    {"header", Holds::flag, "whether CSV has a line of column names"},
    {"short_rows", Holds::flag, "whether a row of CSV may lack its last cells, which are then null"},
    {"nulls", Holds::texts, "the texts that mean null"},
    {"decimal_mark", Holds::character, "what stands before the fraction of a number"},
    {"encoding", Holds::text, "the character encoding, if it is not UTF-8"},
    {"pattern", Holds::text, "a regular expression with a named group for each field"},
    choice("decimals", "how Debezium spells decimals where no schema says: `base64` or `text`", "base64 text"),
    {"schema_file", Holds::text, "the path of an Avro schema"},
    choice("codec", "how an Avro file is compressed: `null`, `deflate`, `snappy` or `zstd`",
           "null deflate snappy zstd"),
    {"proto_file", Holds::text, "the path of a `.proto` file"},
    {"message", Holds::text, "the name of the Protobuf message, if it is not the first"},
    {"registry", Holds::text, "the address of a schema registry, which may hold `USER:PASSWORD@`"},
};
constexpr Option format{"format", Holds::name_or_options, "how records are spelled",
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
    format,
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
    {"end", Holds::text, "`now`, to end with what the topic holds when the job starts"},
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
    format,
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

constexpr Option window_options[] = {
    {"tumble", Holds::duration, "the size of windows that follow one another"},
    {"hop", Holds::duration, "the size of windows that overlap"},
    {"session", Holds::duration, "how far apart the records of one session may be"},
    {"trailing", Holds::duration, "how far back from each record its window reaches"},
    {"count", Holds::text, "how many records a window has"},
    {"every", Holds::text, "how far apart windows start: a duration for `hop`, a number of records for `count`"},
    {"zone", Holds::zone, "the time zone whose midnights start windows of whole days"},
};
constexpr Option id{"id", Holds::text, "the name of the step's state"};
constexpr Option ttl{"ttl", Holds::duration, "how long a key's state lives after its last record"};
constexpr Option flat_map_options[] = {{"as", Holds::text, "the field that holds the element", required}};
constexpr Option aggregate_options[] = {
    {"window", Holds::options, "the windows to aggregate over", false, window_options},
    choice("emit", "when a window gives results: once at its `close`, or as a table of `updates`", "close updates"),
    {"until", Holds::expression, "the condition on the result at which a key gives its only one"},
    ttl,
    id,
};
constexpr Option state_options[] = {
    {"update", Holds::expressions, "each variable's new value, from the record and `$old`", required},
    {"set", Holds::expressions, "the fields to set, from the record, `$old` and `$new`", required},
    ttl,
    id,
};
constexpr Option kept_row_options[] = {ttl, id};
constexpr Option top_record_options[] = {
    {"by", Holds::expression_or_expressions, "what records are ranked by", required},
    choice("order", "`descending`, where the greatest comes first, or `ascending`", "descending ascending"),
    {"as", Holds::text, "the field that holds the rank, from 1"},
    ttl,
    id,
};
constexpr Option other_as{"as", Holds::text, "the field that holds the other side's value", required};
constexpr Option lookup_options[] = {
    other_as,
    {"on", Holds::expression_or_expressions, "the key to look up, if it is not the record's own"},
    choice("as_of", "`time`, for the row as it was at the record's time", "time"),
    ttl,
    id,
};
constexpr Option within_options[] = {
    {"before", Holds::duration, "how much earlier the other record may be"},
    {"after", Holds::duration, "how much later the other record may be"},
};
constexpr Option join_options[] = {
    other_as,
    choice("type", "which records are kept without a match: none for `inner`, this side's for `left`, all for `outer`",
           "inner left outer"),
    {"within", Holds::name_or_options, "how far apart two streams' records may be, or `forever`", false,
     within_options},
    {"on", Holds::expression_or_expressions, "the key of the other table's row, if it is not this row's own"},
    ttl,
    id,
};
constexpr Option final_options[] = {id};

constexpr Verb all_verbs[] = {
    {{"filter", Holds::expression, "the condition that records must meet"}, {}, make_filter, Verb::as_either},
    {{"map", Holds::expression_or_expressions, "the new value"}, {}, make_map, Verb::as_either},
    {{"set", Holds::expressions, "the fields to add or replace"}, {}, make_set, Verb::as_either},
    {{"drop", Holds::texts, "the fields to remove"}, {}, make_drop, Verb::as_either},
    {{"key_by", Holds::expression_or_expressions, "the new key"}, {}, make_key_by},
    {{"flat_map", Holds::expression, "the list whose elements each give a record"}, flat_map_options, make_flat_map},
    {{"aggregate", Holds::expressions, "the fields to compute for each key"}, aggregate_options, make_aggregate},
    {{"state", Holds::types, "the variables to keep for each key"}, state_options, make_state},
    {{"first", Holds::nothing, "a table of each key's first record"}, kept_row_options, make_first},
    {{"latest", Holds::nothing, "a table of each key's latest record"}, kept_row_options, make_latest},
    {{"top", Holds::text, "how many of each key's best records to keep, as a table"}, top_record_options, make_top},
    {{"lookup", Holds::text, "the table to look up in"}, lookup_options, make_lookup, Verb::as_stream, true},
    {{"join", Holds::text, "the stream or table to join with"}, join_options, make_join, Verb::as_table, true},
    {{"updates", Holds::nothing, "a table as a stream of its new rows"}, {}, make_updates, Verb::as_table},
    {{"changes", Holds::nothing, "a table as a stream of `{op, before, after}`"}, {}, make_changes, Verb::as_table},
    {{"final", Holds::nothing, "a table's rows when input ends"}, final_options, make_final, Verb::as_table},
    {{"call", Holds::text, "the name of one of the job's C++ `functions`"}, {}, make_call, Verb::as_either},
};

const Verb* verb_named(std::string_view name) {
    const auto found = std::ranges::find(all_verbs, name, [](const Verb& verb) { return verb.argument.name; });
    return found == std::end(all_verbs) ? nullptr : found;
}

bool takes(const Verb& verb, std::string_view option) {
    return std::ranges::find(verb.options, option, &Option::name) != verb.options.end();
}

[[noreturn]] void refuse_unknown_verb(const YamlNode& step) {
    std::vector<std::string> names;
    for (const Verb& verb : all_verbs) names.emplace_back(verb.argument.name);
    if (step.form == YamlNode::Form::scalar) {
        step.refuse(fmt::format("there is no step `{}`", step.text), suggest(step.text, names, "the steps are"));
    }
    if (step.form != YamlNode::Form::map || step.children.empty()) {
        step.refuse("a step is a verb with its argument", suggest("", names, "the steps are"));
    }
    const std::string& name = step.children.front().name;
    for (const Verb& verb : all_verbs) {
        if (!takes(verb, name)) continue;
        step.refuse(fmt::format("`{}` is not a step of its own", name),
                    fmt::format("remove the `- `, so that it stands beside its `{}`", verb.argument.name));
    }
    step.refuse(fmt::format("there is no step `{}`", name), suggest(name, names, "the steps are"));
}

/// A verb may also be another's option, as `set` is of `state`.
const Verb& find_verb(const YamlNode& step) {
    const Verb* found = step.form == YamlNode::Form::scalar ? verb_named(step.text) : nullptr;
    for (const YamlNode& entry : step.children) {
        const Verb* const verb = verb_named(entry.name);
        if (verb == nullptr || (found != nullptr && takes(*found, entry.name))) continue;
        if (found != nullptr && !takes(*verb, found->argument.name)) {
            entry.refuse_name(fmt::format("this step has two verbs, `{}` and `{}`", found->argument.name, entry.name),
                              "start each step with `- `");
        }
        found = verb;
    }
    if (found == nullptr) refuse_unknown_verb(step);
    return *found;
}

}  // namespace

std::span<const Option> job_options() { return top_options; }

std::span<const Option> options_of_formats() { return format_options; }

std::span<const Verb> verbs() { return all_verbs; }

const Verb& check_step(const YamlNode& step) {
    const Verb& verb = find_verb(step);
    const Option& argument = verb.argument;
    if (step.form == YamlNode::Form::map) {
        std::vector<Option> options{argument};
        options.insert(options.end(), verb.options.begin(), verb.options.end());
        check_entries(step, options, fmt::format("the step `{}`", argument.name));
    } else if (argument.holds != Holds::nothing) {
        step.refuse(fmt::format("`{}` needs an argument", argument.name),
                    fmt::format("write `{}:` and {}", argument.name, argument.summary));
    }
    return verb;
}

std::string step_name(const YamlNode& step, const YamlNode& stream) {
    if (const YamlNode* const given = step.find("id")) return given->text;
    const Verb& verb = check_step(step);
    // Steps with an `id` are counted too, so that giving one an `id` renames no other.
    const auto earlier = std::count_if(stream.find("steps")->children.data(), &step,
                                       [&](const YamlNode& other) { return &check_step(other) == &verb; });
    return fmt::format("{}.{}{}", stream.name, verb.argument.name, earlier > 0 ? fmt::format(".{}", earlier + 1) : "");
}

}  // namespace keyline::job
