#pragma once

#include <cstdint>

/// The records of workloads A to D. Each is a function of its index alone, so any thread can make any part of the
/// stream. The Flink peer and the harness's plain loop repeat these definitions bit for bit.
namespace keyline::bench {

struct Record {
    std::uint64_t key = 0;
    std::uint64_t value = 0;
};

constexpr std::uint64_t splitmix64(std::uint64_t index) {
    std::uint64_t bits = index + 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31U);
}

/// Time starts one hopping window after the epoch, as some engines have no window that starts before it.
constexpr std::int64_t event_microseconds(std::uint64_t index) {
    return 60'000'000 + (static_cast<std::int64_t>(index) * 10);
}

/// What the sink adds to its checksum for one output.
constexpr std::uint64_t checksum_term(std::uint64_t key, std::uint64_t result) { return (key * 31) + result; }

class UniformKeys {
public:
    constexpr explicit UniformKeys(std::uint64_t count) : count_(count), reciprocal_(UINT64_MAX / count) {}

    /// `splitmix64(index) % count`. A division would take longer than all that an engine does in workload A.
    constexpr std::uint64_t operator()(std::uint64_t index) const {
        const std::uint64_t bits = splitmix64(index);
        const auto quotient = static_cast<std::uint64_t>(static_cast<unsigned __int128>(bits) * reciprocal_ >> 64U);
        const std::uint64_t rest = bits - quotient * count_;
        return rest < count_ ? rest : rest - count_;
    }

private:
    std::uint64_t count_;
    std::uint64_t reciprocal_;
};

/// Keys below `count` (at most 2^32), with density proportional to (key + 1)^-0.99, so key 0 is the hottest.
///
/// The inverse of that distribution is (1 + u * span)^100 - 1. `pow` differs between libraries, so the span is found
/// by bisection and the power by multiplication, which rounds alike everywhere.
class ZipfKeys {
public:
    constexpr explicit ZipfKeys(std::uint64_t count) {
        for (std::uint64_t bit = 1U << 29U; bit != 0; bit >>= 1U) {
            if (key_at(span_ | bit) < count) {
                span_ |= bit;
            }
        }
    }

    constexpr std::uint64_t operator()(std::uint64_t index) const {
        return key_at(((splitmix64(index) >> 32U) * span_) >> 32U);
    }

private:
    /// `offset` and `span_` count units of 2^-32.
    static constexpr std::uint64_t key_at(std::uint64_t offset) {
        const double x = 1 + (static_cast<double>(offset) * 0x1p-32);
        const double x5 = x * x * x * x * x;
        const double x25 = x5 * x5 * x5 * x5 * x5;
        return static_cast<std::uint64_t>(x25 * x25 * x25 * x25) - 1;
    }

    std::uint64_t span_ = 0;
};

/// The record of `chain` and of the windowed workloads.
constexpr Record indexed_record(std::uint64_t key, std::uint64_t index) { return {.key = key, .value = index % 1000}; }

/// The record of the workloads that emit a running result. All values of a key are equal, so the checksum does not
/// depend on their order, which peers with parallel sources do not keep.
constexpr Record keyed_record(std::uint64_t key) { return {.key = key, .value = (key % 1000) + 1}; }

}  // namespace keyline::bench
