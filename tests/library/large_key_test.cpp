#include "library/support.hpp"

namespace keyline::testing {
namespace {

/// Serializing is how such a state is measured as well as written, so counting that shows the cost of both.
struct Log {
    std::string text;
};
std::atomic<std::uint64_t> serialized_bytes = 0;
/// A smaller state is not spared from eviction, so whether it is read back depends on timing.
constexpr std::size_t least_spared_bytes = 3'000'000;
std::atomic<std::uint64_t> large_bytes_read = 0;

}  // namespace
}  // namespace keyline::testing

template <>
struct keyline::Codec<keyline::testing::Log> {
    static std::string serialize(const testing::Log& log) {
        testing::serialized_bytes += log.text.size();
        return log.text;
    }
    static testing::Log deserialize(std::string_view bytes) {
        if (bytes.size() >= testing::least_spared_bytes) testing::large_bytes_read += bytes.size();
        return {std::string(bytes)};
    }
};

namespace keyline::testing {
namespace {

TEST(LargeKeys, StayInMemoryWhileTheyAreInUseAndAreSeldomSerialized) {
    constexpr std::uint64_t records = 120'000;
    constexpr std::uint64_t line_bytes = 400;
    for (const std::uint64_t keys : {1, 3}) {
        serialized_bytes = 0;
        std::atomic<std::uint64_t> sum = 0;
        const Job job("large-keys");
        job.generate(records, [keys](std::uint64_t index) { return KeyValue{index % keys, index}; })
            .map_with_state(Log{}, [](std::uint64_t, Log& log) { return log.text.append(line_bytes, '-').size(); })
            .for_each([&](std::size_t size) { sum += size; });
        const Summary summary = job.run({.shards = 2, .memory_bytes = 64 << 20});

        EXPECT_EQ(sum, records * (records / keys + 1) / 2 * line_bytes);
        EXPECT_EQ(summary.state_entries_read, 0U);
        EXPECT_LT(serialized_bytes, 16 * records * line_bytes);
    }
}

TEST(LargeKeys, LeaveMemoryOnceOthersHaveTakenOver) {
    constexpr std::uint64_t keys = 6;
    constexpr std::uint64_t records_per_key = 10'000;
    constexpr std::uint64_t line_bytes = 1000;
    large_bytes_read = 0;
    std::atomic<std::uint64_t> last_size = 0;
    const Job job("large-keys");
    job.generate(keys * records_per_key + 1,
                 [](std::uint64_t index) { return KeyValue{index / records_per_key % keys, index}; })
        .map_with_state(Log{}, [](std::uint64_t, Log& log) { return log.text.append(line_bytes, '-').size(); })
        .for_each([&](std::size_t size) { last_size = size; });
    job.run({.shards = 1, .memory_bytes = 64 << 20});

    EXPECT_EQ(last_size, (records_per_key + 1) * line_bytes);
    EXPECT_EQ(large_bytes_read, records_per_key * line_bytes);
}

}  // namespace
}  // namespace keyline::testing
