#include "format/avro/container.hpp"
#include "format/reading.hpp"
#include "format/registry.hpp"
#include "fuzz/records.hpp"
#include "fuzz/target.hpp"
#include "io/envelope.hpp"

#include <fmt/core.h>

#include <algorithm>

// Formats whose data comes with a schema, which is input too.
namespace keyline::fuzz {
namespace {

using namespace std::string_literals;

/// Stands between the parts of an input.
const std::string next_part = "\n--\n";

row::VectorPtr wide_rows() {
    return format::test::rows_of(*format::make_reader({}, {wide_type(), wide_type()}), wide_records());
}

/// Each with a record.
const std::pair<std::string, std::string> avro_examples[] = {
    {R"({"type":"record","name":"a.R","fields":[{"name":"i","type":"int","aliases":["n"],"default":1},)"
     R"({"name":"r","type":["null","R"],"default":null},{"name":"l","type":{"type":"array","items":"long"},"default":[1]}]})",
     "\2\2\4\0\0\3\4\2\4\0"s},
    {R"({"type":"record","name":"R","namespace":"a","fields":[{"name":"s","type":{"type":"enum","name":"E",)"
     R"("symbols":["A","B"],"default":"A"},"default":"B"},{"name":"j","type":{"type":"map","values":["E","float"]}},)"
     R"({"name":"y","type":{"type":"fixed","name":"F","size":2},"default":"\u00ffa"}]})",
     "\2\2\2k\0\2\0ab"s},
    {R"({"type":"record","name":"R","fields":[{"name":"d","type":{"type":"bytes","logicalType":"decimal","precision":9,)"
     R"("scale":2}},{"name":"t","type":{"type":"long","logicalType":"local-timestamp-millis"}},{"name":"day","type":)"
     R"({"type":"int","logicalType":"date"}},{"name":"e","type":{"type":"long","logicalType":"timestamp-nanos"}}]})",
     "\4\7\xCF\x10\x20\x30"s},
    {R"({"type":"record","name":"R","fields":[{"name":"s","type":{"type":"fixed","name":"U","size":16,"logicalType":)"
     R"("uuid"}},{"name":"r","type":{"type":"map","values":"string"}},{"name":"b","type":"boolean"}]})",
     "0123456789abcdef\2\2s\2x\0\1"s},
    {R"({"type":"record","name":"Envelope","fields":[{"name":"before","type":["null",{"type":"record","name":"Value",)"
     R"("fields":[{"name":"t","type":{"type":"long","connect.name":"io.debezium.time.MicroTimestamp"}},{"name":"d",)"
     R"("type":{"type":"record","name":"io.debezium.data.VariableScaleDecimal","fields":[{"name":"scale","type":"int"},)"
     R"({"name":"value","type":"bytes"}]}}]}]},{"name":"after","type":["null","Value"]},{"name":"op","type":"string"}]})",
     "\0\2\x10\4\2\7\2c"s},
    {R"({"type":"array","items":{"type":"array","items":"null"}})", "\2\6\0\0"s},
    {R"("bytes")", "\2a"s},
    {R"(["null","double","string"])", "\4\2a"s},
};

/// One block of one or more records.
std::string container_of(std::string_view schema, std::size_t records, std::string_view bytes) {
    const std::string header = format::avro::header_for(schema, format::avro::Codec::named("null"));
    Array<char> block;
    format::binary::write_zigzag(block, static_cast<std::int64_t>(records));
    format::binary::write_zigzag(block, std::ssize(bytes));
    return fmt::format("{}{}{}{}", header, stored::view(block), bytes,
                       header.substr(header.size() - format::avro::mark_bytes));
}

/// A byte of choices, one for the cuts, and then a whole file, or else a schema and the bytes of its records.
void run_avro(std::string_view input) {
    const std::size_t choices = take_choice(input);
    const std::size_t cut = take_choice(input);
    std::string file(input);
    if (!input.starts_with(format::avro::magic)) {
        const std::string_view schema = take_until(input, next_part);
        file = container_of(schema, 1 + choices / 2 % 4, input);
    }
    std::optional<row::Type> type = wide_type();
    if (choices % 2 == 0 && (!refusal_of([&] { type = format::avro_type_in(file); }).empty() || !type)) return;
    const auto reader = format::make_reader({.type = "avro"}, {*type, *type, *row::Zone::named("Europe/Berlin")});
    for (const row::VectorPtr& rows : read_at_any_cut(*reader, file, cut)) require_round_trip({.type = "avro"}, *rows);
}

Seeds avro_seeds() {
    Seeds seeds;
    for (const std::string& choices : {"\0\x20"s, "\1\x31"s}) {
        for (const char* codec : {"null", "deflate", "snappy", "zstd"}) {
            seeds.push_back(choices + *file_of({.type = "avro", .codec = codec}, *wide_rows()));
        }
        for (const auto& [schema, record] : avro_examples)
            seeds.push_back(fmt::format("{}{}{}{}", choices, schema, next_part, record));
    }
    return seeds;
}

/// Has the first schema as its latest and under even ids, and the second under odd ones.
struct TwoSchemas final : format::Registry {
    Found with_id(const std::string& id) override { return schemas[id.back() & 1]; }
    bool knows(const std::string& /*id*/) override { return true; }
    void learn(const std::string& /*id*/) override {}
    Found latest(const std::string& /*subject*/) override { return schemas[0]; }
    std::uint32_t add(const std::string& /*subject*/, const format::RegisteredSchema& schema) override {
        schemas[0] = std::make_shared<format::RegisteredSchema>(schema);
        return 0;
    }

    Found schemas[2];
};

const format::Subject subject{"topic"};
const char* const message_formats[] = {"avro", "protobuf", "json"};

/// A line for each message.
std::string describe_messages(const format::MessageReader& reader, std::span<const std::string_view> bodies,
                              const io::Wrapping& wrapping) {
    std::vector<format::BadMessage> bad;
    const row::VectorPtr decoded = reader()->decode({.bodies = bodies}, bad);
    require(decoded->size() == bodies.size(), "each message has a row");
    Failures failures;
    const std::string all = json_lines(*io::open_envelope(decoded, wrapping, failures));
    std::string_view rows = all;
    std::string lines;
    for (std::uint32_t message = 0; message < bodies.size(); ++message) {
        const auto fault = std::ranges::find(bad, message, &format::BadMessage::message);
        const std::string_view row = take_until(rows, "\n");
        lines.append(fault == bad.end() ? row : fault->reason) += '\n';
    }
    return lines;
}

/// Empty if the format cannot hold some row.
std::vector<std::string> messages_of(const format::Options& options, const row::Vector& rows) {
    ByteRows encoded;
    Failures failures;
    refusal_of([&] { format::make_message_writer(options, rows.type(), subject)->encode(rows, encoded, failures); });
    std::vector<std::string> messages;
    for (std::size_t row = 0; failures.empty() && row < encoded.size(); ++row) messages.emplace_back(encoded[row]);
    return messages;
}

/// A byte of choices, two schemas unless it is JSON, and messages.
void run_registry(std::string_view input) {
    const std::size_t choices = take_choice(input, 12);
    format::Options options{.type = message_formats[choices % 3]};
    if (options.type != "json") {
        const auto registry = std::make_shared<TwoSchemas>();
        for (auto& schema : registry->schemas) {
            schema = std::make_shared<format::RegisteredSchema>(format::RegisteredSchema{
                options.type == "avro" ? "AVRO" : "PROTOBUF", {{"schema", std::string(take_until(input, next_part))}}});
        }
        options.registry = registry;
    }
    std::vector<ExactText> texts;
    while (!input.empty() && texts.size() < 8) texts.emplace_back(take_until(input, next_part));
    const std::vector<std::string_view> bodies(texts.begin(), texts.end());

    const bool is_debezium = choices / 3 % 2 == 1;
    const io::Wrapping wrapping{.envelope = is_debezium ? io::Envelope::debezium : io::Envelope::none,
                                .keyed_by_row = true};
    format::MessageReader reader;
    std::string together;
    const auto read_together = [&] {
        row::Type type = choices / 6 == 1 ? wide_type() : format::own_schema(options, subject).value_or(wide_type());
        if (is_debezium && type.find("after")) type = row::Type(type.fields()[*type.find("after")].type);
        reader = format::make_message_reader(options, io::envelope_schema({type, type}, wrapping), subject);
        together = describe_messages(reader, bodies, wrapping);
    };
    if (!refusal_of(read_together).empty() || bodies.size() < 2) return;
    const std::span<const std::string_view> all = bodies;
    require_same(
        together,
        describe_messages(reader, all.first(1), wrapping) + describe_messages(reader, all.subspan(1), wrapping),
        "no message changes another");
}

constexpr std::string_view proto_examples[] = {
    R"(syntax="proto3"; import "google/protobuf/timestamp.proto"; message M { sint64 i=1; optional string s=2;)"
    R"( repeated int32 l=3; M r=4; google.protobuf.Timestamp t=5; map<string,N> j=6; message N { double f=1; } })",
    R"(syntax="proto2"; message M { required uint64 d=1 [default=7]; optional E s=2; optional group R=3 { repeated)"
    R"( fixed32 l=1; } oneof o { bytes y=4; bool b=5; float f=6; } enum E { A=1; B=2; } })",
    R"(syntax="proto3"; import "google/protobuf/struct.proto"; import "google/protobuf/wrappers.proto"; message M {)"
    R"( google.protobuf.Int64Value i=4; google.protobuf.Struct j=6; google.protobuf.Value s=5; })",
    R"(syntax="proto3"; package confluent.type; message M { V after=4; string op=2; message V { Decimal d=4; } })"
    R"( message Decimal { bytes value=1; uint32 precision=2; int32 scale=3; })",
};

constexpr std::string_view debezium_examples[] = {
    R"({"op":"u","before":{"i":1},"after":{"i":1,"d":"B88=","s":"__debezium_unavailable_value","day":20000,"e":5}})",
    R"({"op":"c","after":{"d":{"scale":1,"value":"/wY="},"l":"__debezium_unavailable_value","t":"2026-01-01T00:00Z"}})",
    R"({"schema":{"type":"struct","fields":[{"field":"after","type":"struct","fields":[{"field":"d","type":"bytes",)"
    R"("name":"org.apache.kafka.connect.data.Decimal","parameters":{"scale":"2"}},{"field":"t","type":"int64","name":)"
    R"("io.debezium.time.MicroTimestamp"},{"field":"l","type":"array","items":{"type":"string"}}]}]},)"
    R"("payload":{"op":"r","after":{"d":"B88=","t":1700000000000000,"l":["1"]}}})",
    R"({"op":"d","before":{"i":1},"after":null})",
};

Seeds registry_seeds() {
    const auto joined = [](const std::vector<std::string>& parts) {
        std::string all;
        for (const std::string& part : parts) all.append(part).append(next_part);
        return all;
    };
    std::vector<std::string> inputs[3];
    const std::string ids[] = {"\0\0\0\0\0"s, "\0\0\0\0\1"s};
    for (std::size_t at = 0; at < std::size(avro_examples); ++at) {
        const auto& [schema, record] = avro_examples[at];
        const auto& [older, old_record] = avro_examples[(at + 1) % std::size(avro_examples)];
        inputs[0].push_back(joined({schema, older, ids[0] + record, ids[1] + old_record}));
    }
    const std::string fields = "\x08\x03\x12\1c\x1a\2\1\2\x22\2\x08\x05\x2a\2\x08\x01\x32\5\x0a\1k\x12\0"s;
    for (const std::string_view proto : proto_examples) {
        inputs[1].push_back(joined({std::string(proto), "", ids[0] + '\0' + fields, ids[0] + "\4\0\0\x08\x01"s}));
    }
    for (const std::size_t type : {0, 1}) {
        const auto registry = std::make_shared<TwoSchemas>();
        const auto messages = messages_of({.type = message_formats[type], .registry = registry}, *wide_rows());
        inputs[type].push_back(joined({registry->schemas[0]->texts.back().text, "", messages.at(0), messages.at(1)}));
    }
    for (const std::string_view event : debezium_examples) {
        inputs[2].push_back(joined({std::string(event), std::string(debezium_examples[0])}));
    }
    Seeds seeds;
    for (char choices = 0; choices < 12; ++choices) {
        for (const std::string& input : inputs[choices % 3]) seeds.push_back(choices + input);
    }
    return seeds;
}

}  // namespace

const Target avro_target{"avro", run_avro, avro_seeds};
const Target registry_target{"registry", run_registry, registry_seeds};

}  // namespace keyline::fuzz
