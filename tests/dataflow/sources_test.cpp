// Jobs with two sources, and what else the random jobs leave out.
#include "support/packed_steps.hpp"
#include "support/simulated.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <set>
#include <sstream>

namespace keyline::testing {
namespace {

using detail::NodeId;
using Kind = Step::Kind;
using Lines = std::vector<std::string>;
using Row = std::optional<Number>;
constexpr KeyForm form = KeyForm::word;

Lines sorted(Lines lines) {
    std::ranges::sort(lines);
    return lines;
}

/// Two random inputs over about the same time, and a graph to be built on them.
struct TwoSources {
    explicit TwoSources(std::uint64_t seed) : random(seed), delay(static_cast<Time>(random() % 3) * 10) {
        const Number keys = random() % 2 == 0 ? 5 : 200;
        for (std::vector<Record>* records : {&left, &right}) {
            const auto pace = static_cast<Time>(1 + random() % 5);
            for (Time now = 0; now < 1500; now += pace)
                records->push_back({random() % keys, random() % 1000, now - static_cast<Time>(random() % 25)});
        }
    }

    NodeId source(const std::vector<Record>& records) const {
        return add_watermark(*graph, add_records(*graph, records, form), "source", delay);
    }

    /// The records, each with the watermark just before it.
    std::vector<std::pair<Record, Time>> stamped(const std::vector<Record>& records) const {
        std::vector<std::pair<Record, Time>> all;
        Time watermark = INT32_MIN;
        for (const Record& record : records) {
            all.emplace_back(record, watermark);
            watermark = std::max(watermark, record.time - delay);
        }
        return all;
    }

    /// Crashes a few times on the way, and spills.
    Lines run(NodeId last) {
        add_lines(*graph, last, "out");
        for (std::uint64_t steps = 200;; steps *= 2) {
            const auto shards = static_cast<unsigned>(1 + random() % 4);
            const RunOptions options{.shards = shards,
                                     .memory_bytes = shards * (std::size_t{32} << 10),
                                     .state_dir = "state",
                                     .checkpoint_every = runtime::Duration(1 + random() % 100),
                                     .on_error = OnError::reject,
                                     .rejects = rejects_name};
            if (io::Simulation(graph, options, disk, random()).run(steps)) break;
            disk.forget_unsynced(random);
        }
        return lines_of("out");
    }

    Lines lines_of(const std::string& name) const {
        Lines lines;
        std::istringstream text(disk.contents(name).value_or(""));
        for (std::string line; std::getline(text, line);) lines.push_back(line + "\n");
        return lines;
    }

    std::mt19937_64 random;
    Time delay;
    std::vector<Record> left;
    std::vector<Record> right;
    std::shared_ptr<detail::Graph> graph = detail::make_graph("two");
    runtime::SimulatedDisk disk;
};

TEST(Simulator, AJoinOfTwoSourcesGivesTheSamePairsHoweverTheyInterleaveAndNoneIsLateAfterIt) {
    for (const std::uint64_t seed : seeds(12)) {
        SCOPED_TRACE(seed);
        TwoSources job(seed);
        const Step join{.kind = Kind::join, .rarity = seed % 3, .size = 4, .every = 9};
        auto lefts = job.stamped(job.left);
        auto rights = job.stamped(job.right);
        const std::size_t late =
            std::erase_if(lefts, [&](const auto& one) { return one.first.time + join.every < one.second; }) +
            std::erase_if(rights, [&](const auto& one) { return one.first.time + join.size < one.second; });
        std::map<std::pair<Time, Number>, Number> sums;
        const auto add = [&](Number key, Time time, Row left, Row right) {
            sums[{(time + 100) / 10 * 10 - 91, key}] += digest({left, right});
        };
        std::set<const Record*> matched;
        for (const auto& [left, _] : lefts) {
            for (const auto& [right, ignored] : rights) {
                if (left.key != right.key || Step::is_null(left.key) || right.time < left.time - 4 ||
                    right.time > left.time + 9)
                    continue;
                add(left.key, std::max(left.time, right.time), left.value, right.value);
                matched.insert({&left, &right});
            }
            if (join.keeps_unmatched(false) && !matched.contains(&left)) add(left.key, left.time, left.value, {});
        }
        for (const auto& [right, _] : rights) {
            if (join.keeps_unmatched(true) && !matched.contains(&right)) add(right.key, right.time, {}, right.value);
        }
        Lines expected;
        for (const auto& [group, sum] : sums) expected.push_back(line_of({group.second, sum, group.first}));

        const NodeId pairs = add_packed_step(*job.graph, join, {job.source(job.right), job.source(job.left)}, form);
        const auto make = [] { return std::make_unique<Totals>(true, form); };
        EXPECT_EQ(job.run(add_window(*job.graph, pairs,
                                     {"sums", {10, 10}, make, {std::make_shared<NumberType>(false), true}, true})),
                  expected);
        EXPECT_EQ(job.lines_of(rejects_name).size(), late);
    }
}

TEST(Simulator, ALookupReadsItsTablesSourceFirst) {
    for (const std::uint64_t seed : seeds(12)) {
        SCOPED_TRACE(seed);
        TwoSources job(seed);
        const Step lookup{.kind = seed % 2 == 0 ? Kind::lookup : Kind::as_of};
        if (lookup.kind == Kind::as_of) job.delay = 25;
        Lines expected;
        for (const Record& record : job.left) {
            const Record* found = nullptr;
            for (const Record& row : job.right) {
                if (row.key != record.key || Step::is_null(row.key)) continue;
                if (lookup.kind == Kind::lookup ||
                    (row.time <= record.time && (found == nullptr || row.time >= found->time)))
                    found = &row;
            }
            const Row row = found == nullptr || Step::deletes(*found) ? Row() : found->value;
            expected.push_back(line_of({record.key, digest({record.value, row}), record.time}));
        }
        const NodeId stream = job.source(job.left);
        EXPECT_EQ(job.run(add_packed_step(*job.graph, lookup, {job.source(job.right), stream}, form)), expected);
    }
}

TEST(Simulator, EveryShardSeesASingleton) {
    for (const std::uint64_t seed : seeds(4)) {
        TwoSources job(seed);
        Lines expected;
        for (const Record& record : job.left)
            expected.push_back(line_of({record.key, digest({record.value, job.right.back().value}), record.time}));
        detail::Graph& graph = *job.graph;
        const NodeId stream = add_packing(graph, job.source(job.left), Packing::riders);
        const NodeId singleton = add_packing(graph, job.source(job.right), Packing::records);
        EXPECT_EQ(
            job.run(add_unpacking(graph, add_lookup(graph, {packed_step("slice", form), stream, {}, {singleton}}))),
            expected);
    }
}

TEST(Simulator, MergedSourcesAreSortedByTimeAndARecordThatIsBehindKeepsItsOrigin) {
    for (const std::uint64_t seed : seeds(10)) {
        SCOPED_TRACE(seed);
        TwoSources job(seed);
        std::multimap<Time, Record> in_order;
        for (const std::vector<Record>* records : {&job.left, &job.right}) {
            for (const auto& [record, watermark] : job.stamped(*records))
                in_order.emplace(std::max(record.time, watermark), record);
        }
        Lines expected;
        for (const auto& [time, record] : in_order)
            expected.push_back(line_of({0, digest({record.value}), record.time}));

        detail::Graph& graph = *job.graph;
        const NodeId first = job.source(job.left);
        const NodeId merged = add_packing(graph, add_merge(graph, {first, job.source(job.right)}), Packing::records);
        const NodeId sorted = add_unpacking(graph, add_sorted_by_time(graph, merged, {"sort"}));
        add_function(graph, sorted, [bad = digest({job.right[7].value})](Records& in, Produced& out) {
            for (std::uint32_t row = 0; row < in.size; ++row) {
                if (Numbers::in(in.values)[row] == bad) out.failures.push_back({row, "unlucky"});
            }
        });
        EXPECT_EQ(job.run(sorted), expected);
        EXPECT_THAT(job.disk.contents(rejects_name).value_or(""),
                    ::testing::HasSubstr(R"("source":"generate.2","position":"record 7")"));
    }
}

TEST(Simulator, ClearingATableDeletesEveryRowInTheSameOrderOnAnyShards) {
    std::set<Lines> outputs;
    for (const std::uint64_t seed : seeds(6)) {
        TwoSources job(seed);
        job.left.clear();
        for (Number i = 0; i < 4000; ++i) job.left.push_back({mix(i, 0) % 1500, i, static_cast<Time>(i)});
        const auto clears = [](Time time) { return time % 1300 == 1299; };
        Lines expected;
        std::map<Number, Row> rows;
        const auto change = [&](Number key, Row after, Time time) {
            const Row before = std::exchange(rows[key], after);
            if (before || after) expected.push_back(line_of({key, digest({after, before}), time}));
        };
        for (const Record& record : job.left) {
            if (!clears(record.time)) change(record.key, Step::deletes(record) ? Row() : record.value, record.time);
            for (Number key = 0; clears(record.time) && key < 1500; ++key) change(key, {}, record.time);
        }

        detail::Graph& graph = *job.graph;
        const NodeId tagged =
            add_function(graph, add_packing(graph, job.source(job.left), Packing::rows), [&](Records& in, Produced&) {
                for (std::size_t row = 0; row < in.size; ++row)
                    PackedRows::in(in.values).tags[row] =
                        clears(in.times[row]) ? PackedRows::clears : PackedRows::plain;
            });
        const Lines found = job.run(
            add_unpacking(graph, add_latest(graph, tagged, {.step = packed_step("table", form), .may_clear = true})));
        EXPECT_EQ(sorted(found), sorted(expected));
        outputs.insert(found);
    }
    EXPECT_EQ(outputs.size(), 1);
}

TEST(Simulator, ARecordWithManyMatchesIsPassedOnInManyBatches) {
    constexpr Number matches = 12'000;
    Program program{.max_delay = 0};
    for (Number i = 0; i < matches; ++i) program.input.push_back({1, i, 0});
    program.input.insert(program.input.end(), 2, {1, matches, 1});
    const auto graph = detail::make_graph("hot");
    const NodeId source = add_records(*graph, program.input, form);
    const auto side = [&](Time time) {
        return add_function(*graph, source, [time](Records& in, Produced& out) {
            out.rows.emplace();
            for (std::uint32_t row = 0; row < in.size; ++row) {
                if (in.times[row] == time) out.rows->push_back(row);
            }
        });
    };
    std::vector<Number> found;
    std::size_t largest = 0;
    const NodeId pairs = add_packed_step(*graph, {.kind = Kind::join, .count = 1}, {side(0), side(1)}, form);
    add_function(*graph, pairs, [&](Records& in, Produced&) {
        found.insert(found.end(), Numbers::in(in.values).begin(), Numbers::in(in.values).end());
        largest = std::max(largest, in.size);
    });
    runtime::SimulatedDisk disk;
    io::Simulation(graph, {.shards = 2, .memory_bytes = 256 << 10}, disk, 1).run();

    std::vector<Number> expected;
    expected.reserve(2 * matches);
    for (Number i = 0; i < 2 * matches; ++i) expected.push_back(digest({matches, i % matches}));
    EXPECT_EQ(found, expected);
    EXPECT_LT(largest, matches / 2);
}

TEST(Simulator, ASourceThatIsAheadInTimeIsPaused) {
    std::vector<Record> dense(60'000);
    std::vector<Record> sparse(60'000);
    for (std::size_t i = 0; i < dense.size(); ++i) {
        dense[i] = {0, 0, static_cast<Time>(i)};
        sparse[i] = {1, 0, static_cast<Time>(i) * 1000};
    }
    const auto graph = detail::make_graph("paced");
    std::vector<NodeId> sources;
    for (const auto* records : {&dense, &sparse})
        sources.push_back(add_watermark(*graph, add_records(*graph, *records, form), "source", 0));
    std::size_t sparse_read = 0;
    std::size_t sparse_read_at_end_of_dense = 0;
    const NodeId counted = add_function(*graph, add_merge(*graph, sources), [&](Records& in, Produced&) {
        for (const Number key : Numbers::in(in.keys))
            key == 1 ? ++sparse_read : sparse_read_at_end_of_dense = sparse_read;
    });
    add_late_records(*graph, counted, "late", {1, 1});
    runtime::SimulatedDisk disk;
    io::Simulation(graph, {.shards = 2}, disk, 1).run();
    EXPECT_EQ(sparse_read, sparse.size());
    EXPECT_LT(sparse_read_at_end_of_dense, sparse.size() / 4);
}

}  // namespace
}  // namespace keyline::testing
