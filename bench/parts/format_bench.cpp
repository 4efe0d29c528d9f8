#include "format/format.hpp"
#include "format/protobuf/schema.hpp"
#include "row/type_text.hpp"

#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include <filesystem>
#include <fstream>
#include <random>

namespace keyline::format {
namespace {

constexpr std::size_t chunk_bytes = 256 << 10;
/// Enough chunks that the processor cannot learn their branches.
constexpr std::size_t chunks = 16;

using Random = std::mt19937_64;

/// A kind of record: its schema, and a maker of JSON lines.
struct Shape {
    row::Type type;
    std::string (*line)(Random& random, std::size_t index);
};

row::Type type(std::string_view text) { return row::parse_type(text).value(); }

std::string bid(Random& random, const std::string& time) {
    constexpr std::string_view channels[] = {"web", "mobile", "partner", "email"};
    return fmt::format(
        R"({{"auction":{},"bidder":{},"price":{},"channel":"{}","url":"https://example.com/item/{}","date_time":{}}})",
        random() % 10'000, random() % 1'000'000, random() % 100'000, channels[random() % 4], random() % 10'000, time);
}

row::Type bid_type(std::string_view time) {
    return row::Type::record({{"auction", type("int")},
                              {"bidder", type("int")},
                              {"price", type("int")},
                              {"channel", type("string")},
                              {"url", type("string")},
                              {"date_time", type(time)}});
}

Shape bids() {
    return {bid_type("timestamp"), [](Random& random, std::size_t index) {
                return bid(random, fmt::format(R"("2026-01-01T00:00:{:02}.{:03}Z")", index / 1000 % 60, index % 1000));
            }};
}

Shape epoch_bids() {
    return {bid_type("timestamp(ms)"),
            [](Random& random, std::size_t index) { return bid(random, std::to_string(1'767'225'600'000 + index)); }};
}

Shape half_declared_bids() {
    return {row::Type::record({{"auction", type("int")}, {"price", type("int")}, {"date_time", type("timestamp(ms)")}}),
            epoch_bids().line};
}

Shape readings() {
    return {row::Type::record(
                {{"x", type("float")}, {"y", type("float")}, {"cost", type("decimal(12,2)")}, {"ok", type("bool")}}),
            [](Random& random, std::size_t /*index*/) {
                std::normal_distribution<double> normal(0, 100);
                return fmt::format(R"({{"x": {}, "y": {:.2f}, "cost": {:.2f}, "ok": {}}})", normal(random),
                                   normal(random), normal(random), random() % 8 == 0 ? "null" : "true");
            }};
}

Shape orders() {
    const row::Type item = row::Type::record({{"sku", type("string")}, {"price", type("decimal(10,2)")}});
    return {
        row::Type::record({{"user", row::Type::record({{"name", type("string")}})}, {"items", row::Type::list(item)}}),
        [](Random& random, std::size_t index) {
            std::string items;
            for (std::size_t count = 1 + random() % 4; count > 0; --count) {
                items += fmt::format(R"({{"sku":"s{}","price":{}.99}}{})", random() % 1000, random() % 100,
                                     count > 1 ? "," : "");
            }
            return fmt::format(R"({{"user":{{"id":{},"name":"Zo\u00eb \"Z\""}},"items":[{}]}})", index, items);
        }};
}

/// Three declared fields among forty, some of which come and go.
Shape wide() {
    return {row::Type::record({{"field_0", type("int")}, {"field_21", type("string")}, {"field_38", type("int")}}),
            [](Random& random, std::size_t /*index*/) {
                std::string line;
                for (int field = 0; field < 40; ++field) {
                    if (field % 10 == 9 && random() % 2 == 0) continue;
                    line += fmt::format(R"({0}"field_{1}":{2}{3}{2})", field == 0 ? "{" : ",", field,
                                        field % 2 == 0 ? "" : "\"", random() % 100'000);
                }
                return line + "}";
            }};
}

/// Frames and decodes padded input in chunks.
template <class Visit>
void read(const Reader& reader, Decoder& decoder, std::string_view input, Visit visit) {
    const auto framer = reader.framer();
    for (std::size_t begin = 0; begin < input.size();) {
        const std::string_view bytes = input.substr(begin, chunk_bytes);
        const Frame frame = framer->cut(bytes, begin + bytes.size() == input.size());
        begin += frame.end;
        if (frame.begin == frame.end) continue;
        const Decoded decoded =
            decoder.decode(bytes.substr(frame.begin, frame.end - frame.begin), frame.layout.get(), nullptr);
        KEYLINE_CHECK(decoded.bad.empty());
        visit(decoded.rows);
    }
}

struct Sample {
    explicit Sample(const Shape& shape) {
        Random random(1);
        for (; json.size() < chunks * chunk_bytes; ++rows) json += shape.line(random, rows) + '\n';
        json.reserve(json.size() + padding);
        const auto reader = make_reader({}, {shape.type, shape.type});
        read(*reader, *reader->decoder(), json, [&](const row::VectorPtr& batch) { batches.push_back(batch); });
    }

    std::string json;
    std::size_t rows = 0;
    std::vector<row::VectorPtr> batches;
};

void report(benchmark::State& state, std::size_t rows, std::size_t bytes) {
    state.SetBytesProcessed(state.iterations() * static_cast<std::int64_t>(bytes));
    state.SetItemsProcessed(state.iterations() * static_cast<std::int64_t>(rows));
}

/// Protobuf needs its message in a file.
Options options_for(const std::string& format, const row::Type& type) {
    if (format != "protobuf") return {format};
    const std::string path = std::filesystem::temp_directory_path() / "keyline-format-bench.proto";
    std::ofstream(path) << protobuf::file_for(type, "Value", nullptr);
    return {.type = format, .proto_file = path};
}

void decode(benchmark::State& state, const std::string& format, Shape (*make_shape)()) {
    const Shape shape = make_shape();
    const Sample sample(shape);
    const Options options = options_for(format, shape.type);
    std::string input = sample.json;
    if (format != "json") {
        const auto writer = make_writer(options, shape.type);
        ByteRows rows;
        Failures failures;
        for (const row::VectorPtr& batch : sample.batches) writer->encode(*batch, rows, failures);
        Array<char> blocks;
        if (const auto packer = writer->packer()) {
            packer->add(rows.joined(), blocks);
            packer->flush(blocks);
        }
        input = writer->header().append(blocks.empty() ? rows.joined() : stored::view(blocks));
    }
    input.reserve(input.size() + padding);
    const auto reader = make_reader(options, {shape.type, shape.type});
    const Buffer::Recycling as_a_shard_does(16 << 20);
    const auto decoder = reader->decoder();
    for ([[maybe_unused]] auto round : state) {
        read(*reader, *decoder, input, [](const row::VectorPtr& batch) { benchmark::DoNotOptimize(batch.get()); });
    }
    report(state, sample.rows, input.size());
}

void encode(benchmark::State& state, const std::string& format, Shape (*make_shape)()) {
    const Shape shape = make_shape();
    const Sample sample(shape);
    const auto writer = make_writer(options_for(format, shape.type), shape.type);
    std::size_t bytes = 0;
    for ([[maybe_unused]] auto round : state) {
        bytes = 0;
        for (const row::VectorPtr& batch : sample.batches) {
            ByteRows rows;
            Failures failures;
            writer->encode(*batch, rows, failures);
            bytes += rows.joined().size();
        }
    }
    report(state, sample.rows, bytes);
}

BENCHMARK_CAPTURE(decode, json_bids, "json", bids);
BENCHMARK_CAPTURE(decode, json_epoch_bids, "json", epoch_bids);
BENCHMARK_CAPTURE(decode, json_half_declared_bids, "json", half_declared_bids);
BENCHMARK_CAPTURE(decode, json_readings, "json", readings);
BENCHMARK_CAPTURE(decode, json_orders, "json", orders);
BENCHMARK_CAPTURE(decode, json_wide, "json", wide);
BENCHMARK_CAPTURE(decode, csv_bids, "csv", bids);
BENCHMARK_CAPTURE(decode, csv_readings, "csv", readings);
BENCHMARK_CAPTURE(decode, csv_orders, "csv", orders);
BENCHMARK_CAPTURE(decode, avro_bids, "avro", bids);
BENCHMARK_CAPTURE(decode, avro_readings, "avro", readings);
BENCHMARK_CAPTURE(decode, avro_orders, "avro", orders);
BENCHMARK_CAPTURE(decode, protobuf_bids, "protobuf", bids);
BENCHMARK_CAPTURE(decode, protobuf_orders, "protobuf", orders);
BENCHMARK_CAPTURE(encode, json_bids, "json", bids);
BENCHMARK_CAPTURE(encode, json_readings, "json", readings);
BENCHMARK_CAPTURE(encode, json_orders, "json", orders);
BENCHMARK_CAPTURE(encode, csv_bids, "csv", bids);
BENCHMARK_CAPTURE(encode, csv_readings, "csv", readings);
BENCHMARK_CAPTURE(encode, avro_bids, "avro", bids);
BENCHMARK_CAPTURE(encode, avro_readings, "avro", readings);
BENCHMARK_CAPTURE(encode, protobuf_bids, "protobuf", bids);

}  // namespace
}  // namespace keyline::format
