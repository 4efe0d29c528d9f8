// clang-format off
#include <keyline/keyline.hpp>

#include <cstdint>
#include <cstdio>

namespace kl = keyline;

struct Sale {
    std::uint64_t store;
    std::int64_t cents;
};

struct Totals {  // A plain aggregate is stored without any code from the user.
    std::int64_t sales = 0;
    std::int64_t cents = 0;
};

int main() {
    kl::Job job{"store-totals"};
    job.generate(1'000'000, [](std::uint64_t i) { return Sale{i % 100, std::int64_t(i % 500)}; })
        .filter([](const Sale& sale) { return sale.cents > 0; })
        .map([](const Sale& sale) { return kl::KeyValue{sale.store, sale.cents}; })  // A new key.
        .map_with_state(Totals{}, [](std::int64_t cents, Totals& totals) {           // The key stays.
            totals.sales += 1;
            totals.cents += cents;
            return totals;
        })
        .for_each([](std::uint64_t store, const Totals& totals) {                    // Reads the key.
            if (totals.sales == 10'000) std::printf("%lu %ld\n", store, totals.cents);
        });
    const kl::Summary summary = job.run({.shards = 2, .memory_bytes = 256 << 20});
    return summary.records_in == 1'000'000 ? 0 : 1;
}
