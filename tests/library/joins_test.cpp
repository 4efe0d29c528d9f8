#include "library/trial.hpp"

#include <set>

namespace keyline::testing {
namespace {

using Joins = Seeded;
INSTANTIATE_TEST_SUITE_P(Library, Joins, some_seeds);

using Number = std::int64_t;
using Numbers = std::map<int, Number>;
using Maybe = std::optional<Number>;
using Pair = std::pair<Maybe, Maybe>;

bool is_left(const Event& event) { return event.value % 3 != 0; }
/// Key 1 stands for none.
std::optional<int> nullable(int key) { return key == 1 ? std::nullopt : std::optional(key); }
Pair as_pair(Maybe left, Maybe right) { return {left, right}; }

TEST_P(Joins, StreamsPairAsInANestedLoop) {
    Trial trial(GetParam(), 250, 5);
    const auto [lefts, rights] =
        trial.timed(5s).key_by([](const Event& event) { return nullable(event.key); }).split(is_left);
    const auto left = lefts.map(&Event::value);
    const auto right = rights.map(&Event::value);
    struct Case {
        const Records<std::optional<int>, Pair>& found;
        Duration before;
        Duration after;
        int kept_sides;
    };
    Simulator& simulator = trial.simulator;
    const std::array cases{Case{simulator.watch(left.join(right, within(9s), as_pair)), 9s, 9s, 0},
                           Case{simulator.watch(left.left_join(right, within(0s, 20s), as_pair)), 0s, 20s, 1},
                           Case{simulator.watch(left.outer_join(right, within(12s, 3s))), 12s, 3s, 2},
                           Case{simulator.watch(left.outer_join(right, forever)), 1h, 1h, 2}};
    EXPECT_EQ(trial.play().late, 0U);

    for (const auto& [found, before, after, kept_sides] : cases) {
        std::multiset<std::pair<std::optional<int>, Pair>> expected;
        for (const Event& one : trial.events) {
            bool is_matched = false;
            for (const Event& other : trial.events) {
                const Duration gap = is_left(one) ? other.time - one.time : one.time - other.time;
                if (is_left(one) == is_left(other) || one.key != other.key || !nullable(one.key)) continue;
                if (gap < -before || gap > after) continue;
                is_matched = true;
                if (is_left(one)) expected.insert({one.key, {one.value, other.value}});
            }
            if (is_matched || kept_sides <= (is_left(one) ? 0 : 1)) continue;
            Pair alone;
            (is_left(one) ? alone.first : alone.second) = one.value;
            expected.emplace(nullable(one.key), alone);
        }
        for (const auto& [key, pair] : found) EXPECT_TRUE(expected.extract({key, pair}));
        EXPECT_EQ(expected.size(), 0U);
    }
}

std::optional<int> foreign_key(Number value) { return nullable(static_cast<int>(value % 7)); }

TEST_P(Joins, ALookupSeesTheLatestRowOrThatOfItsTime) {
    Trial trial(GetParam(), 400, 10);
    for (std::size_t index = 0; index < trial.events.size(); ++index)
        trial.events[index].time = trial.events[index].time * 1000 + std::chrono::seconds(index);
    const auto [lefts, rights] = trial.timed(11'000s).split(is_left);
    const auto left = lefts.map(&Event::value);
    const auto rows = rights.map(upsert_of).into_table();
    Simulator& simulator = trial.simulator;
    const auto& by_key = simulator.watch(left.lookup(rows, as_pair));
    const auto& by_value = simulator.watch(left.lookup(rows, on(foreign_key), as_pair));
    // Equal values follow one another often, and each counts as of its time.
    const auto parities = rights.map([](const Event& event) { return event.value % 4; }).latest().map([](Number value) {
        return value % 2;
    });
    const auto& as_of = simulator.watch(left.lookup_as_of(parities, on(foreign_key), as_pair));
    const auto& once = simulator.watch(left.map([](Number value) { return static_cast<int>(value % 7); })
                                           .first()
                                           .lookup_keyed_singleton(rows)
                                           .entries());
    trial.play();

    Numbers table;
    std::set<int> seen;
    Records<int, Pair> expected_by_key;
    Records<int, Pair> expected_by_value;
    Records<int, std::pair<int, Maybe>> expected_once;
    for (const Event& event : trial.events) {
        if (!is_left(event)) {
            upsert(table, event);
            continue;
        }
        const int wanted = static_cast<int>(event.value % 7);
        expected_by_key.push_back({event.key, {event.value, find_in(table, event.key)}});
        expected_by_value.push_back({event.key, {event.value, nullable(wanted) ? find_in(table, wanted) : Maybe()}});
        if (seen.insert(event.key).second) expected_once.push_back({event.key, {wanted, find_in(table, wanted)}});
    }
    EXPECT_EQ(by_key, expected_by_key);
    EXPECT_EQ(by_value, expected_by_value);
    EXPECT_EQ(once, expected_once);

    std::map<int, std::map<std::chrono::seconds, Number>> versions;
    for (const Event& event : trial.events) {
        if (!is_left(event)) versions[event.key][event.time] = event.value % 2;
    }
    std::multiset<std::pair<int, Pair>> expected_as_of;
    for (const Event& event : trial.events) {
        const auto& history = versions[foreign_key(event.value).value_or(-1)];
        const auto next = history.upper_bound(event.time);
        if (is_left(event))
            expected_as_of.insert(
                {event.key, {event.value, next == history.begin() ? Maybe() : std::prev(next)->second}});
    }
    for (const auto& [key, pair] : as_of) EXPECT_TRUE(expected_as_of.extract({key, pair}));
    EXPECT_EQ(expected_as_of.size(), 0U);
}

TEST_P(Joins, TablesJoinByKeyAndByForeignKey) {
    Trial trial(GetParam(), 400);
    const auto [lefts, rights] = trial.input.split(is_left);
    const auto left = lefts.map(upsert_of).into_table();
    const auto right = rights.map(upsert_of).into_table();
    struct Case {
        Table<int, Pair> table;
        int kept_sides;
        bool by_key;
    };
    const std::array cases{Case{left.join(right, as_pair), 0, true}, Case{left.left_join(right, as_pair), 1, true},
                           Case{left.outer_join(right), 2, true},
                           Case{left.join(right, on(foreign_key), as_pair), 0, false},
                           Case{left.left_join(right, on(foreign_key), as_pair), 1, false}};
    std::vector<const Records<int, Change<Pair>>*> changes;
    changes.reserve(cases.size());
    for (const Case& one : cases) changes.push_back(&trial.simulator.watch(one.table.changes()));
    trial.play();

    std::array<Numbers, 2> tables;
    for (const Event& event : trial.events) upsert(tables[is_left(event) ? 0 : 1], event);
    for (std::size_t number = 0; number < cases.size(); ++number) {
        const auto& [table, kept_sides, by_key] = cases[number];
        std::map<int, Pair> expected;
        for (int key = 0; key < 150; ++key) {
            const Maybe row = find_in(tables[0], key);
            const Maybe other = find_in(tables[1], by_key ? key : row ? foreign_key(*row).value_or(-1) : -1);
            if ((row && other) || (row && kept_sides > 0) || (other && kept_sides > 1)) expected[key] = {row, other};
            EXPECT_EQ(trial.simulator.get(table, key), find_in(expected, key));
        }
        EXPECT_EQ(replay(*changes[number]), expected) << "case " << number;
    }
}

TEST_P(Joins, ASliceSeesEachEntryOnceWithTheTablesAsOfIt) {
    Trial trial(GetParam(), 400, 0, OnError::reject);
    const auto [lefts, rights] = trial.input.split(is_left);
    const auto left = lefts.map(&Event::value);
    const auto rows = rights.map(upsert_of).into_table();
    const auto count = rights.key_by([](const Event&) { return NoKey{}; }).count();
    const char* const why = "all comes from one source";
    const auto relational = [](const auto& batch, const auto& count, const auto& rows) {
        return rows.join_keyed_stream(batch).cross_singleton(count).map([](const auto& value) {
            return value.first.first * 1'000'000 + value.first.second * 1000 + static_cast<Number>(value.second);
        });
    };
    const auto by_hand = [](const Batch<int, Number>& batch, const Snapshot<int, Number>& rows,
                            Emitter<KeyValue<int, Pair>>& out) {
        for (const auto& [key, value] : batch) out.emit({key, {value, rows.get(value == 7 ? -1 : key)}});
    };
    const auto& joined = trial.simulator.watch(slice(left, count, rows, why, relational));
    const auto& emitted = trial.simulator.watch(slice(left, rows, why, by_hand));
    trial.events.push_back({0, 7, 0s});
    trial.play();

    Numbers table;
    Number changes = 0;
    Records<int, Number> expected_joined;
    std::map<int, std::vector<Pair>> expected_emitted;
    for (const Event& event : trial.events) {
        const Maybe row = find_in(table, event.key);
        if (!is_left(event)) {
            upsert(table, event);
            ++changes;
            continue;
        }
        if (row) expected_joined.push_back({event.key, *row * 1'000'000 + event.value * 1000 + changes});
        if (event.value != 7) expected_emitted[event.key].emplace_back(event.value, row);
    }
    EXPECT_EQ(joined, expected_joined);
    std::map<int, std::vector<Pair>> by_key;
    for (const auto& [key, pair] : emitted) by_key[key].push_back(pair);
    EXPECT_EQ(by_key, expected_emitted);
    EXPECT_TRUE(has(trial.simulator.read_file("trial.rejects.jsonl").value_or(""), "lookup_keyed_singleton"));
}

/// What a job that folds two merged inputs gives over many seeds.
template <class F>
std::set<Number> results_of(F f) {
    const Job job{"merged"};
    const auto pushed = job.input<NoKey, Number>();
    const auto folded = pushed.merge(job.from_range<Number>({4, 5, 6})).fold(Number{0}, commutative(f));
    std::set<Number> results;
    for (std::uint64_t seed = 0; seed < 40; ++seed) {
        Simulator simulator(job, seed);
        for (const Number digit : {1, 2, 3}) pushed.push(digit);
        simulator.finish();
        results.insert(simulator.get(folded).value());
    }
    return results;
}

TEST(Simulator, CatchesAFalseCommutative) {
    using Fold = Number (*)(Number, Number);
    EXPECT_EQ(results_of<Fold>([](Number sum, Number digit) { return sum + digit; }), std::set<Number>{21});
    const std::set<Number> orders = results_of<Fold>([](Number all, Number digit) { return 10 * all + digit; });
    EXPECT_GT(orders.size(), 4U);
    EXPECT_EQ(results_of<Fold>([](Number all, Number digit) { return 10 * all + digit; }), orders);
}

TEST(Simulator, VariesShardsAndItsCrashesRepeatCallsButNoOutput) {
    std::set<unsigned> shards;
    std::uint64_t calls = 0;
    std::uint64_t spilled = 0;
    for (std::uint64_t seed = 1; seed < 12; seed += 2) {
        Trial trial(seed, 400);
        const auto grow = [&](const Event&, std::string& state) { return ++calls, state.append(100, 'x').size(); };
        const auto& sizes = trial.simulator.watch(trial.input.map_with_state(std::string(), grow));
        const Summary summary = trial.play();
        EXPECT_EQ(sizes.size(), 400U);
        shards.insert(summary.shards);
        spilled += summary.state_entries_read;
    }
    EXPECT_GT(shards.size(), 1U);
    EXPECT_GT(calls, 6 * 400U);
    EXPECT_GT(spilled, 0U);
}

TEST(Simulator, HasADiskOfItsOwn) {
    const Job job{"files"};
    job.read<int>("in.jsonl").map([](int value) { return 2 * value; }).write("out.jsonl");
    for (std::uint64_t seed = 0; seed < 8; ++seed) {
        Simulator simulator(job, seed);
        simulator.write_file("in.jsonl", "{\"value\":1}\n{\"value\":  20}\n{\"value\":300}\n{\"value\":4000}\n");
        simulator.crash();
        simulator.finish();
        EXPECT_EQ(simulator.read_file("out.jsonl"), "2\n40\n600\n8000\n");
    }
}

}  // namespace
}  // namespace keyline::testing
