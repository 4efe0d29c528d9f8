#include "library/support.hpp"

namespace keyline::testing {
namespace {

struct Bay {
    std::string store;
    int sku = 0;
};
KEYLINE_FIELDS(Bay, store, sku)

struct Product {
    std::string name;
    std::optional<std::vector<std::string>> tags;
    int units = 0;

    friend bool operator==(const Product&, const Product&) = default;
};
KEYLINE_FIELDS(Product, name, tags, units)

using Envelopes = OnShards;
INSTANTIATE_TEST_SUITE_P(Shards, Envelopes, shard_counts);

TEST_P(Envelopes, KeyedLinesGiveOptionalKeysAndValuesAndAreWrittenBack) {
    folder.write("in.tsv", "north,7\t1\n\t2\nsouth,8\t\nsouth,x\t4\n");
    const Formats formats{.key_format = {.type = "csv"}, .value_format = {.type = "text"}};
    job.read<std::optional<Bay>, std::optional<int>>(folder.path("in.tsv"), formats)
        .write(folder.path("out.txt"), Formats{.key_separator = " "});
    job.read<Bay, int>(folder.path("in.tsv"), formats)
        .key_by([](const Bay& shelf, int) { return shelf.store; })
        .write(folder.path("whole.txt"), {.value_format = {.type = "csv"}});
    EXPECT_EQ(run_rejecting().bad, 1U + 3U);
    EXPECT_EQ(folder.read("out.txt"), "{\"store\":\"north\",\"sku\":7} 1\n 2\n{\"store\":\"south\",\"sku\":8} \n");
    EXPECT_EQ(folder.read("whole.txt"), "north\t1\n");
}

TEST_P(Envelopes, DebeziumEventsKeepATableThatIsWrittenAsEither) {
    folder.write("in.jsonl", R"(
{"op":"c","after":{"id":9,"name":"gone","units":0}}
{"op":"t"}
{"op":"r","after":{"id":1,"name":"pan","tags":["a"],"units":1}}
{"op":"r","after":{"id":1,"name":"pan","tags":["a"],"units":1}}
{"op":"u","after":{"id":1,"name":"__debezium_unavailable_value","tags":"__debezium_unavailable_value","units":2}}
{"op":"u","after":{"id":5,"name":"__debezium_unavailable_value","units":2}}
{"op":"u","after":{"id":7,"name":"lid","tags":"__debezium_unavailable_value","units":2}}
{"op":"u","before":{"id":1},"after":{"id":6,"name":"no units"}}
{"op":"c","after":{"id":2,"name":"pot","units":3}}
{"op":"u","before":{"id":2},"after":{"id":3,"name":"pot","units":3}}
null
)");
    const auto products = job.read_table<int, Product>(folder.path("in.jsonl"), Envelope::debezium, {.key = "id"});
    static_assert(std::is_same_v<decltype(products), const Table<int, Product>>);
    products.write(folder.path("rows.tsv"), Envelope::upsert, {.value_format = {.type = "csv"}});
    products.map(&Product::units).write(folder.path("events.jsonl"), Envelope::debezium, {.key = "id"});
    RunningJob running =
        job.start({.shards = GetParam(), .on_error = OnError::reject, .rejects = folder.path("rejects.jsonl")});
    EXPECT_EQ(running.wait().bad, 3U);
    EXPECT_TRUE(has(*folder.read("rejects.jsonl"), R"(left out the column \"tags\" as unchanged)"));

    EXPECT_EQ(running.get(products, 1), (Product{"pan", {{"a"}}, 2}));
    EXPECT_EQ(running.get(products, 2), std::nullopt);
    EXPECT_EQ(folder.read("rows.tsv"),
              "9\tgone,,0\n9\t\n1\tpan,\"[\"\"a\"\"]\",1\n1\tpan,\"[\"\"a\"\"]\",2\n2\tpot,,3\n2\t\n3\tpot,,3\n");
    EXPECT_EQ(folder.read("events.jsonl"), R"({"before":null,"after":{"id":9,"value":0},"op":"c"}
{"before":{"id":9,"value":0},"after":null,"op":"d"}
{"before":null,"after":{"id":1,"value":1},"op":"c"}
{"before":{"id":1,"value":1},"after":{"id":1,"value":2},"op":"u"}
{"before":null,"after":{"id":2,"value":3},"op":"c"}
{"before":{"id":2,"value":3},"after":null,"op":"d"}
{"before":null,"after":{"id":3,"value":3},"op":"c"}
)");
}

TEST_P(Envelopes, UpsertsMatchAPlainLoopAndReadBack) {
    std::string lines;
    std::string changes;
    std::map<std::uint64_t, std::int64_t> rows;
    for (const Sale& sale : all_sales()) {
        const std::int64_t value = sale.cents % 4;
        const std::string line = std::to_string(sale.store) + '\t' + (value == 0 ? "" : std::to_string(value)) + '\n';
        lines += line;
        if (std::exchange(rows[sale.store], value) != value) changes += line;
    }
    folder.write("0", lines);
    for (const auto& [from, to] : {std::pair("0", "1"), std::pair("1", "2")}) {
        const Job relay("relay");
        relay.read_table<std::uint64_t, std::int64_t>(folder.path(from), Envelope::upsert, Formats{})
            .write(folder.path(to), Envelope::upsert, Formats{});
        relay.run({.shards = GetParam()});
        EXPECT_EQ(folder.read(to), changes);
    }
}

TEST(Envelope, OneThatDoesNotSuitTheTypesIsRefusedAtOnce) {
    const Job job("test");
    const auto table = job.read_table<int, Product>("in", Envelope::upsert, {.key = "id"});
    EXPECT_TRUE(has(error_of([&] { table.write("out", Envelope::upsert); }), "key_format"));
    EXPECT_TRUE(has(error_of([&] { job.read_table<int, Product>("in", Envelope::upsert); }), "no key of their own"));
    EXPECT_TRUE(has(error_of([&] { job.read_table<int, int>("in", Envelope::debezium, Formats{}); }), "structs"));
}

}  // namespace
}  // namespace keyline::testing
