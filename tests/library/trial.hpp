#pragma once

#include "library/support.hpp"

#include <algorithm>
#include <random>

namespace keyline::testing {

struct Event {
    int key = 0;
    std::int64_t value = 0;
    std::chrono::seconds time{};

    friend auto operator<=>(const Event&, const Event&) = default;
};

template <class K, class V>
using Records = std::vector<KeyValue<K, V>>;

/// Random events, pushed to a simulated job with crashes in between. Half of them have one of a few hot keys. Their
/// times rise by a second each, and are up to `disorder` seconds out of order.
class Trial {
public:
    Trial(std::uint64_t seed, int count, std::int64_t disorder = 0, OnError on_error = OnError::stop)
        : simulator(job, seed, {.on_error = on_error}), random_(seed) {
        const int keys = seed % 2 == 0 ? 12 : 150;
        for (int index = 0; index < count; ++index) {
            events.push_back(
                {pick(pick(2) == 0 ? 3 : keys), pick(100), std::chrono::seconds(index + pick(disorder + 1))});
        }
    }

    /// Pushes all events, and runs the job to its end.
    Summary play() {
        for (const Event& event : events) {
            input.push(event.key, event);
            if (pick(events.size() / 4) == 0) simulator.crash();
            if (pick(events.size() / 4) == 0) simulator.run();
        }
        simulator.crash();
        return simulator.finish();
    }

    Stream<int, Event> timed(Duration max_delay) const { return input.with_time(&Event::time, max_delay); }

    Job job{"trial"};
    Input<int, Event> input = job.input<int, Event>();
    Simulator simulator;
    std::vector<Event> events;

private:
    int pick(std::uint64_t count) { return static_cast<int>(random_() % count); }

    std::mt19937_64 random_;
};

/// Runs for each seed that is its parameter.
class Seeded : public ::testing::TestWithParam<std::uint64_t> {};

inline const auto some_seeds = ::testing::Range<std::uint64_t>(0, 4);

/// The table that changes leave. Each has to start from the value that is there, and to change it.
template <class K, class V>
std::map<K, V> replay(const Records<K, Change<V>>& changes) {
    std::map<K, V> table;
    for (const auto& [key, change] : changes) {
        const auto found = table.find(key);
        EXPECT_TRUE(found == table.end() ? !change.old_value : change.old_value == found->second);
        EXPECT_FALSE(change.old_value == change.new_value);
        if (change.new_value)
            table.insert_or_assign(key, *change.new_value);
        else
            table.erase(key);
    }
    return table;
}

template <class K, class V>
std::optional<V> find_in(const std::map<K, V>& table, const K& key) {
    const auto found = table.find(key);
    return found == table.end() ? std::nullopt : std::optional(found->second);
}

/// An event replaces its key's row, or now and then deletes it.
inline std::optional<std::int64_t> upsert_of(const Event& event) {
    return event.value % 4 == 0 ? std::nullopt : std::optional(event.value);
}

inline void upsert(std::map<int, std::int64_t>& table, const Event& event) {
    if (upsert_of(event))
        table[event.key] = event.value;
    else
        table.erase(event.key);
}

}  // namespace keyline::testing
