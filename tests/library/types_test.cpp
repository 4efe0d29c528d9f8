#include "library/support.hpp"

#include <deque>
#include <list>
#include <queue>
#include <set>
#include <unordered_map>

namespace {

struct Opaque {
    const char* word = "no";

    friend bool operator==(Opaque a, Opaque b) { return std::string_view(a.word) == b.word; }
};

}  // namespace

template <>
struct keyline::Codec<Opaque> {
    static constexpr const char* name = "opaque 1";
    static std::string serialize(Opaque opaque) { return opaque.word; }
    static Opaque deserialize(std::string_view bytes) { return {bytes == "yes" ? "yes" : "no"}; }
};

namespace keyline::testing {
namespace {

using detail::Array;
using detail::stored::view;

enum class Colour : std::int8_t { red = -1, green, blue };

struct Place {
    std::string town;
    std::optional<std::int16_t> floor;

    friend bool operator==(const Place&, const Place&) = default;
};

template <class K>
void expect_rising(const std::vector<K>& keys) {
    std::string before;
    for (const K& key : keys) {
        Array<char> bytes;
        detail::write_key(bytes, key);
        std::string_view rest = view(bytes);
        EXPECT_LT(before, rest);
        before = rest;
        EXPECT_TRUE(detail::read_key<K>(rest) == key);
        EXPECT_TRUE(rest.empty());
    }
}

TEST(Keys, BytesSortAsTheKeysDoAndReadBack) {
    using namespace std::string_literals;
    expect_rising<std::int32_t>({INT32_MIN, -1, 0, 1, INT32_MAX});
    expect_rising<std::uint64_t>({0, 255, 256, UINT64_MAX});
    expect_rising<Colour>({Colour::red, Colour::green, Colour::blue});
    expect_rising<float>({-INFINITY, -1.5F, 0, 1e-40F, 2, INFINITY});
    expect_rising<Time>({Time(-1s), Time(0s), Time(1us)});
    expect_rising<std::string>({"", "\0"s, "\0\1"s, "\1", "a", "ab", "\xff"});
    expect_rising<std::vector<bool>>({{}, {false}, {false, true}, {true}});
    expect_rising<std::tuple<std::string, std::array<int, 2>>>({{"a", {1, 2}}, {"a", {2, 1}}, {"ab", {0, 0}}});
    expect_rising<Place>({{"Bern", -1}, {"Bern", 3}, {"Bern", std::nullopt}, {"Berne", 0}});
}

TEST(Keys, BothZerosAreOneKeyAndResultsComeInKeyOrder) {
    const Job job{"keys"};
    const auto counts =
        collect(job.from_range({2.5, 0.0, -1.0, -0.0}).key_by(std::identity{}).count().final().updates());
    job.run({.shards = 2});
    EXPECT_EQ(*counts, (Entries<double, std::uint64_t>{{-1.0, 1}, {0.0, 2}, {2.5, 1}}));
}

struct Tree {
    int value = 0;
    std::vector<Tree> children;

    friend bool operator==(const Tree&, const Tree&) = default;
};

struct Everything {
    std::optional<std::chrono::seconds> wait;
    std::pair<bool, Colour> flags;
    std::map<std::string, std::vector<Place>> places;
    std::unordered_map<int, std::multiset<double>> numbers;
    std::deque<std::variant<std::monostate, Time, std::string>> events;
    std::list<std::array<Opaque, 2>> opaque;
    std::queue<std::vector<bool>> bits;
    Tree tree;

    friend bool operator==(const Everything&, const Everything&) = default;
};

TEST(States, NestedContainersReadBackAndTooFewBytesAreAnError) {
    Everything state{3s,
                     {true, Colour::red},
                     {{"home", {{"Bern", 2}, {"", {}}}}},
                     {{7, {1.5, 1.5}}},
                     {std::monostate{}, Time(5s), "text"},
                     {{Opaque{"yes"}, Opaque{}}},
                     {},
                     {1, {{2, {{3, {}}}}}}};
    state.bits.push({true, false});
    Array<char> bytes;
    detail::write_state(bytes, state);
    using Encoding = detail::AutomaticEncoding<Everything>;
    EXPECT_TRUE(Encoding::read(view(bytes)) == state);
    for (std::size_t size = 0; size < bytes.size(); ++size)
        EXPECT_THROW(Encoding::read(view(bytes).substr(0, size)), Error);
    EXPECT_EQ(
        Encoding::definition(),
        "(optional(i64 of 1/1 s), (bool, enum i8), map((string, list((string, optional(i16))))), map((i32, set(f64))), "
        "list(variant((), time i64 of 1/1000000 s, string)), list(array 2(custom opaque 1)), queue(list(bool)), (i32, "
        "list(recursive)))");
}

TEST(States, PaddingIsNotStored) {
    struct Padded {
        std::uint8_t small;
        std::uint16_t large;
    };
    Array<char> bytes;
    detail::write_state(bytes, Padded{1, 0x0302});
    EXPECT_EQ(view(bytes), "\1\2\3");
}

TEST(States, IntegersReadBackAtTheirLimits) {
    const std::tuple limits{INT64_MIN, INT64_MAX, UINT64_MAX, INT32_MIN, UINT32_MAX, std::vector{-1, 0, 128}};
    Array<char> bytes;
    detail::write_state(bytes, limits);
    EXPECT_EQ(detail::AutomaticEncoding<std::remove_const_t<decltype(limits)>>::read(view(bytes)), limits);
}

TEST(States, HeapBytesCountCapacityNodesAndWhatElementsOwn) {
    EXPECT_EQ(detail::heap_bytes_of(Place{"short", 1}), 0U);
    std::vector<std::string> texts(10, std::string(100, 'x'));
    texts.reserve(100);
    EXPECT_NEAR(detail::heap_bytes_of(texts), 100 * sizeof(std::string) + 10 * 112, 32);
    std::map<int, int> numbers;
    for (int number = 0; number < 100; ++number) numbers[number] = number;
    EXPECT_EQ(detail::heap_bytes_of(numbers), 100 * 48U);
}

struct Item {
    std::string name;
    float weight = 0;
};
KEYLINE_FIELDS(Item, name, weight)

struct Order {
    std::uint64_t id = 0;
    std::int8_t priority = 0;
    bool paid = false;
    std::chrono::sys_seconds at;
    std::optional<std::chrono::sys_days> due;
    std::optional<Item> gift;
    std::vector<Item> items;
    int unnamed = 7;
};
KEYLINE_FIELDS(Order, id, priority, paid, at, due, gift, items)

using Files = OnShards;
INSTANTIATE_TEST_SUITE_P(Library, Files, shard_counts);

TEST_P(Files, NestedRecordsGoThroughEveryFormatUnchanged) {
    std::string lines;
    for (int i = 0; i < 3000; ++i) {
        lines +=
            R"({"id":18446744073709551615,"priority":-128,"paid":true,"at":"2026-01-02T03:04:05Z","due":"1969-12-31",)"
            R"("gift":{"name":"a \"b\", é","weight":0.1},"items":[{"name":"","weight":2.5},{"name":"c","weight":-1.0}]})"
            "\n";
        lines += R"({"id":)" + std::to_string(i) +
                 R"(,"priority":0,"paid":false,"at":"1970-01-01T00:00:00Z","due":null,"gift":null,"items":[]})"
                 "\n";
    }
    folder.write("in.jsonl", lines);
    job.read<Order>(folder.path("in.jsonl"))
        .filter([](const Order& order) { return order.unnamed == 7; })
        .write(folder.path("orders.csv.gz"));
    run();
    folder.write("order.proto", R"(syntax = "proto3"; import "google/protobuf/timestamp.proto";
        message Item { string name = 1; float weight = 2; }
        message Order { uint64 id = 1; sint32 priority = 2; bool paid = 3; google.protobuf.Timestamp at = 4;
                        optional string due = 5; Item gift = 6; repeated Item items = 7; })");
    const Format protobuf{.type = "protobuf", .proto_file = folder.path("order.proto"), .message = "Order"};
    const auto copy = [&](const char* from, const Format& reading, const char* to, const Format& writing) {
        const Job next{"next"};
        next.read<Order>(folder.path(from), reading).write(folder.path(to), writing);
        next.run({.shards = GetParam()});
    };
    copy("orders.csv.gz", {}, "orders.avro", {.codec = "zstd"});
    copy("orders.avro", {}, "orders.bin", protobuf);
    copy("orders.bin", protobuf, "out.jsonl", {});
    EXPECT_TRUE(folder.read("out.jsonl") == lines) << folder.read("out.jsonl")->substr(0, 400);
}

TEST_P(Files, WhatDoesNotFitItsFieldIsABadRecordWithItsLine) {
    const std::vector<std::pair<std::string, std::string>> misfits{
        {R"("id":-1)", "from 0 to 18446744073709551615"},
        {R"("id":18446744073709551616)", "from 0 to 18446744073709551615"},
        {R"("id":1.5)", "1.5"},
        {R"("priority":128)", "from -128 to 127"},
        {R"("paid":null)", "make it a std::optional"},
        {R"("items":[null])", "make it a std::optional"},
        {R"("gift":{"name":"a","weight":1e39})", "too large for a float"},
    };
    job.read<Order>(folder.path("in.jsonl")).for_each([](const Order&) {});
    const std::string good = R"({"id":1,"priority":1,"paid":true,"at":"2026-01-01","items":[])";
    for (const auto& [field, reason] : misfits) {
        folder.write("in.jsonl", std::string(good).append("}\n").append(good).append(",").append(field).append("}\n"));
        const std::string error = error_of([&] { run(); });
        EXPECT_TRUE(has(error, reason) && has(error, "in.jsonl:2")) << error;
    }
}

struct Reading {
    Time at;
    double degrees = 0;
};
KEYLINE_FIELDS(Reading, at, degrees)

TEST_P(Files, KeysComeFromAFieldAndWindowsAreWrittenFlat) {
    folder.write("in.dat",
                 "station;at;degrees\nb;02.01.2026 01:00;1,5\n;02.01.2026 01:10;9\nb;02.01.2026 01:30;4\nb;never;0\n");
    const Format format{
        .type = "csv", .key = "station", .times = "%d.%m.%Y %H:%M", .zone = "Europe/Berlin", .decimal_mark = ','};
    job.read<std::optional<std::string>, Reading>(folder.path("in.dat"), format)
        .with_time(&Reading::at)
        .window(tumbling(1h))
        .reduce([](const Reading& a, const Reading& b) { return a.degrees < b.degrees ? b : a; })
        .write(folder.path("out.tsv"), {.key = "station"});
    EXPECT_EQ(run_rejecting().bad, 1U);
    EXPECT_EQ(folder.read("out.tsv"),
              "station\twindow_start\twindow_end\tat\tdegrees\n"
              "b\t2026-01-02T00:00:00Z\t2026-01-02T01:00:00Z\t2026-01-02T00:30:00Z\t4.0\n"
              "\t2026-01-02T00:00:00Z\t2026-01-02T01:00:00Z\t2026-01-02T00:10:00Z\t9.0\n");
}

TEST_P(Files, TextIsReadAsStringsAndWhatCannotBeWrittenIsABadRecord) {
    folder.write("in.txt", "one\n\nthree\n");
    job.read<std::string>(folder.path("in.txt"))
        .map([](const std::string& line) { return line.empty() ? "\xff" : line + "!"; })
        .write(folder.path("out.txt"));
    job.from_range({Time::max(), Time(0s)}).write(folder.path("times.jsonl"));
    EXPECT_EQ(run_rejecting().bad, 2U);
    EXPECT_EQ(folder.read("out.txt"), "one!\nthree!\n");
    EXPECT_EQ(folder.read("times.jsonl"), "\"1970-01-01T00:00:00Z\"\n");
}

TEST(Formats, OneThatDoesNotSuitTheTypesIsRefusedAtOnce) {
    const Job job{"formats"};
    const auto items = job.read<Item>("items.csv");
    const std::vector<std::pair<std::function<void()>, std::string>> mistakes{
        {[&] { job.read<int, Item>("a.csv"); }, "name its field"},
        {[&] { job.read<Item>("a.csv", {.key = "name"}); }, "read<K, V>"},
        {[&] { job.read<int, Item>("a.csv", {.key = "name"}); }, "differ in type"},
        {[&] { job.read<Item>("a.txt"); }, "std::string"},
        {[&] { job.read<Item>("a.csv", {.type = "cvs"}); }, "cvs"},
        {[&] { job.read<Item>("a.csv", {.zone = "Nowhere"}); }, "Nowhere"},
        {[&] { job.read<Reading>("a.csv", {.times = "weeks"}); }, "takes a unit"},
        {[&] { items.write("b.csv", {.key = "id"}); }, "key_by"},
        {[&] { items.key_by(&Item::name).write("b.csv", {.key = "name"}); }, "already have a field"},
        {[&] { job.run(); }, "items.csv"},
    };
    for (const auto& [mistake, remedy] : mistakes) {
        const std::string error = error_of(mistake);
        EXPECT_TRUE(has(error, remedy)) << error << " lacks " << remedy;
    }
}

}  // namespace
}  // namespace keyline::testing
