// Times one operator of the C++ API on made records. With no arguments, it lists the operators.
#include "records.hpp"

#include <keyline/keyline.hpp>

#include <cinttypes>
#include <cstdio>
#include <functional>
#include <string>
#include <vector>

namespace {

namespace kl = keyline;
using keyline::bench::splitmix64;
using namespace std::chrono_literals;

struct Event {
    std::uint64_t other;
    std::int64_t value;
    std::chrono::milliseconds time;

    friend bool operator==(const Event&, const Event&) = default;
};

using Events = kl::Stream<std::uint64_t, Event>;

/// The records of `bench/jobs/operators.yaml`.
struct Input {
    Events events() const {
        const auto make = [keys = keys](std::uint64_t i) {
            const std::uint64_t random = splitmix64(i);
            return kl::KeyValue{random % keys, Event{splitmix64(random) % keys, static_cast<std::int64_t>(random >> 54),
                                                     std::chrono::milliseconds(i)}};
        };
        return job.generate(records, make).with_time([](const Event& event) { return event.time; }, 0s);
    }

    /// The records with even values, and the rest.
    auto sides() const {
        return events().split([](const Event& event) { return event.value % 2 == 0; });
    }

    auto values() const {
        return events().map([](const Event& event) { return event.value; });
    }

    /// About how far apart a key's records are.
    kl::Duration range() const { return std::chrono::milliseconds(std::min<std::uint64_t>(keys, 100'000)); }

    kl::Job job;
    std::uint64_t records;
    std::uint64_t keys;
};

void drain(const auto& stream) {
    stream.for_each([](const auto&) {});
}

constexpr std::int64_t zero = 0;
constexpr std::plus<> add;
constexpr auto larger = [](std::int64_t a, std::int64_t b) { return std::max(a, b); };

const std::vector<std::pair<std::string, void (*)(const Input&)>>& operators() {
    static const std::vector<std::pair<std::string, void (*)(const Input&)>> all{
        {"running-aggregate", [](const Input& in) { drain(in.values().fold(zero, add).updates()); }},
        {"first", [](const Input& in) { drain(in.events().first().entries()); }},
        {"latest", [](const Input& in) { drain(in.events().latest().updates()); }},
        {"until",
         [](const Input& in) {
             drain(in.values().fold_early_stop(0, [](int& count, std::int64_t) { return ++count == 2; }).entries());
         }},
        {"regroup",
         [](const Input& in) { drain(in.events().latest().group_by(&Event::other).sum(&Event::value).changes()); }},
        {"regroup-max",
         [](const Input& in) {
             const auto by_time = [](std::uint64_t key, const Event& event) {
                 return kl::KeyValue{event.time.count(), Event{key, event.value, event.time}};
             };
             drain(in.events().map(by_time).latest().group_by(&Event::other).max(&Event::value).changes());
         }},
        {"lookup",
         [](const Input& in) {
             const auto [evens, odds] = in.sides();
             drain(evens.lookup(odds.latest()));
         }},
        {"lookup-as-of",
         [](const Input& in) {
             const auto [evens, odds] = in.sides();
             drain(evens.lookup_as_of(odds.latest()));
         }},
        {"slice",
         [](const Input& in) {
             const auto [evens, odds] = in.sides();
             drain(kl::slice(evens, odds.latest(), "any row will do",
                             [](const auto& batch, const auto& rows) { return batch.join_keyed_singleton(rows); }));
         }},
        {"stream-join",
         [](const Input& in) {
             const auto [evens, odds] = in.sides();
             drain(evens.join(odds, kl::within(in.range())));
         }},
        {"stream-join-outer",
         [](const Input& in) {
             const auto [evens, odds] = in.sides();
             drain(evens.outer_join(odds, kl::within(in.range())));
         }},
        {"table-join",
         [](const Input& in) {
             const auto [evens, odds] = in.sides();
             drain(evens.latest().join(odds.latest()).changes());
         }},
        {"foreign-key-join",
         [](const Input& in) {
             const auto [evens, odds] = in.sides();
             drain(evens.latest().join(odds.latest(), kl::on(&Event::other)).changes());
         }},
        {"session", [](const Input& in) { drain(in.values().window(kl::session(in.range())).fold(zero, add)); }},
        {"trailing", [](const Input& in) { drain(in.values().window(kl::trailing(100s)).fold(zero, add)); }},
        {"trailing-max",
         [](const Input& in) { drain(in.values().window(kl::trailing(100s)).reduce(kl::commutative(larger))); }},
        {"count", [](const Input& in) { drain(in.values().window(kl::counting(100, 10)).fold(zero, add)); }},
        {"window-updates",
         [](const Input& in) { drain(in.values().window(kl::tumbling(100s)).on_every_update().fold(zero, add)); }},
        {"time-order", [](const Input& in) { drain(in.values().sorted_by_time().fold(zero, add).updates()); }},
    };
    return all;
}

}  // namespace

int main(int count, char** words) try {
    for (const auto& [name, build] : operators()) {
        if (count == 1) std::printf("%s\n", name.c_str());
        if (count != 4 || name != words[1]) continue;
        const Input input{kl::Job(name), std::stoull(words[2]), std::stoull(words[3])};
        build(input);
        const kl::Summary summary = input.job.run();
        std::printf("{\"seconds\": %.6f, \"outputs\": %" PRIu64 "}\n", summary.elapsed.count(), summary.records_out);
        return 0;
    }
    if (count != 1) throw kl::Error("usage: operators [OPERATOR RECORDS KEYS]");
    return 0;
} catch (const std::exception& failure) {
    std::fprintf(stderr, "operators: %s\n", failure.what());
    return 1;
}
