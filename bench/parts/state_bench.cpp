#include "state/byte_sort.hpp"
#include "state/keeper.hpp"

#include <benchmark/benchmark.h>

#include <random>

namespace keyline::state {
namespace {

class Counter final : public StateType {
public:
    Counter() : StateType(8, 8, true) {}
    void init(void* place) const override { std::memset(place, 0, size); }
    void encode(const void* state, Array<char>& out) const override {
        out.append({static_cast<const char*>(state), size});
    }
    void decode(std::string_view bytes, void* state) const override { std::memcpy(state, bytes.data(), size); }
};

/// Words if `text_bytes` is 0.
Keys random_keys(std::mt19937_64& random, std::size_t count, std::uint64_t distinct, std::size_t text_bytes) {
    Keys keys(text_bytes == 0);
    while (keys.size() < count) {
        const std::uint64_t word = fold_product(random() % distinct + 1, 0x9FB21C651E98DF25);
        std::string text = std::to_string(word);
        text.resize(text_bytes, '.');
        text_bytes == 0 ? keys.own_words().push_back(word) : keys.add(text);
    }
    return keys;
}

void resolve_batches(benchmark::State& run) {
    const auto distinct = static_cast<std::uint64_t>(run.range(0));
    const auto text_bytes = static_cast<std::size_t>(run.range(1));
    const auto platform = runtime::make_real_platform();
    const runtime::Shards shards(1, *platform);
    Storage storage(open_rocks_store, {}, shards, 0);
    Keeper keeper(shards[0], storage, std::size_t{4} << 30);
    Space space(keeper, true);
    const TableKind kind{space, {std::make_shared<Counter>(), text_bytes == 0}};
    HotTable table(kind, std::nullopt, false);

    std::mt19937_64 random(1);
    std::vector<Keys> batches;
    Array<void*> states(batch_rows);
    while (batches.size() * batch_rows < 64 * batch_rows + 2 * distinct) {
        table.resolve(batches.emplace_back(random_keys(random, batch_rows, distinct, text_bytes)), 0, states.data());
    }
    for (std::size_t next = 0; run.KeepRunningBatch(batch_rows); ++next) {
        table.resolve(batches[next % batches.size()], 0, states.data());
        benchmark::DoNotOptimize(states.data());
    }
}
BENCHMARK(resolve_batches)->ArgNames({"keys", "text_bytes"})->ArgsProduct({{1000, 1'000'000}, {0, 12, 40}});

void sort_keys(benchmark::State& run) {
    constexpr std::size_t count = 100'000;
    std::mt19937_64 random(1);
    const Keys keys = random_keys(random, count, UINT32_MAX, run.range(0));
    while (run.KeepRunningBatch(count)) {
        benchmark::DoNotOptimize(sort_bytes(count, [&](std::size_t row) { return keys.bytes()[row]; }));
    }
}
BENCHMARK(sort_keys)->ArgName("text_bytes")->Arg(12)->Arg(40);

}  // namespace
}  // namespace keyline::state
