#pragma once

#include "records.hpp"

#include <algorithm>
#include <chrono>
#include <string>
#include <vector>

namespace keyline::bench {

/// Workload E: when each record is due, and how long after that its result came. A value has its amount in the upper
/// half and its record's index in the lower, so that a record stays at 16 bytes.
class Pace {
public:
    using Clock = std::chrono::steady_clock;

    Pace(std::uint64_t records, std::uint64_t rate) : gap_(1e9 / static_cast<double>(rate)), latencies_(records) {}

    /// The source calls it once, before its first record.
    void start() { start_ = std::chrono::ceil<std::chrono::microseconds>(Clock::now()); }
    Clock::time_point due(std::uint64_t index) const {
        return start_ + std::chrono::nanoseconds(static_cast<std::int64_t>(static_cast<double>(index) * gap_));
    }

    static std::uint64_t value_of(std::uint64_t key, std::uint64_t index) {
        return keyed_record(key).value << 32U | index;
    }
    static std::uint64_t add(std::uint64_t sum, std::uint64_t value) { return (sum >> 32U << 32U) + value; }

    /// The sink calls it with each sum, on any thread. It gives the sum without the index.
    std::uint64_t arrive(std::uint64_t sum) {
        const std::uint64_t index = sum & UINT32_MAX;
        latencies_[place_of(index)] = static_cast<float>((Clock::now() - due(index)).count()) / 1000;
        return sum >> 32U;
    }

    /// Entries of a JSON object, in microseconds. The first third of the records is warm-up.
    std::string report() const {
        std::vector<float> sorted;
        for (std::uint64_t index = latencies_.size() / 3; index < latencies_.size(); ++index)
            sorted.push_back(latencies_[place_of(index)]);
        std::ranges::sort(sorted);
        const auto at = [&](std::size_t per_mille) { return std::to_string(sorted[sorted.size() * per_mille / 1000]); };
        return ", \"p50\": " + at(500) + ", \"p99\": " + at(990) + ", \"p999\": " + at(999);
    }

private:
    /// Neighbours in time lie a cache line apart, since different threads may write them.
    std::size_t place_of(std::uint64_t index) const {
        const std::uint64_t block = index / 256 * 256;
        return block + 256 > latencies_.size() ? index : block + index % 16 * 16 + index / 16 % 16;
    }

    double gap_;
    Clock::time_point start_;
    std::vector<float> latencies_;
};

}  // namespace keyline::bench
