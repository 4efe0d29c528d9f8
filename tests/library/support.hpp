#pragma once

#include "support/scratch_folder.hpp"

#include <keyline/keyline.hpp>

#include <gtest/gtest.h>

#include <atomic>
#include <map>
#include <thread>

namespace kl = keyline;

namespace keyline::testing {

using namespace std::chrono_literals;

struct Sale {
    std::uint64_t store = 0;
    std::int64_t cents = 0;
    std::chrono::milliseconds time{};

    friend bool operator==(const Sale&, const Sale&) = default;
};

inline constexpr std::uint64_t sale_count = 20'000;

/// Times rise by 10 ms a sale, and are up to 90 ms out of order.
inline Sale sale_at(std::uint64_t index) {
    const std::uint64_t bits = (index * 0x9e3779b97f4a7c15U) >> 33U;
    return {bits % 37, static_cast<std::int64_t>(bits / 37 % 500),
            std::chrono::milliseconds(index * 10 + bits % 10 * 10)};
}

inline std::vector<Sale> all_sales() {
    std::vector<Sale> sales;
    sales.reserve(sale_count);
    for (std::uint64_t index = 0; index < sale_count; ++index) sales.push_back(sale_at(index));
    return sales;
}

template <class K, class V>
using Entries = std::vector<std::pair<K, V>>;

/// What the stream gives, in order. It is complete once the job has ended.
template <class K, class V, Order O, Delivery D>
auto collect(const Stream<K, V, O, D>& stream) {
    if constexpr (std::is_same_v<K, NoKey>) {
        auto values = std::make_shared<std::vector<V>>();
        stream.gather().for_each([values](V value) { values->push_back(std::move(value)); });
        return values;
    } else {
        auto entries = std::make_shared<Entries<K, V>>();
        stream.gather().for_each([entries](const K& key, V value) { entries->emplace_back(key, std::move(value)); });
        return entries;
    }
}

/// The message of the `Error` that `act` throws.
inline std::string error_of(const std::function<void()>& act) {
    try {
        act();
    } catch (const Error& error) {
        return error.what();
    }
    return "no error";
}

inline bool has(const std::string& text, const std::string& part) { return text.find(part) != std::string::npos; }

/// A job over the sales, on the number of shards that is the test's parameter.
class OnShards : public ::testing::TestWithParam<unsigned> {
protected:
    Stream<std::uint64_t, Sale> sales() const { return job.generate(sale_count, sale_at).key_by(&Sale::store); }
    Stream<std::uint64_t, Sale> timed_sales() const { return sales().with_time(&Sale::time, 100ms); }
    static Stream<std::uint64_t, std::int64_t> cents_of(const Stream<std::uint64_t, Sale>& sales) {
        return sales.map(&Sale::cents);
    }

    Summary run() const { return job.run({.shards = GetParam()}); }
    Summary run_rejecting() const {
        return job.run({.shards = GetParam(), .on_error = OnError::reject, .rejects = folder.path("rejects.jsonl")});
    }

    Job job{"test"};
    ScratchFolder folder;
};

inline const auto shard_counts = ::testing::Values(1U, 2U, 5U);

}  // namespace keyline::testing
