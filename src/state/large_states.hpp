#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace keyline::state {

/// The few largest states that one operator has used lately on one shard, by the hashes of their keys. Measuring,
/// writing or reading such a state costs as much as thousands of records do. So it is measured only as often as its
/// growth calls for, and is spared from eviction for as long as records keep coming for it.
class LargeStates {
public:
    struct Entry {
        /// Notes a new measurement.
        void resize(std::size_t measured);
        bool is_fresh() const { return uses < measure_at; }

        std::uint64_t hash = 0;
        std::size_t bytes = 0;
        std::size_t uses = 0;
        std::size_t measured_at = 0;  // In uses.
        std::size_t measure_at = 0;
        std::size_t idle_cost = 0;  // What keeping it has cost since its last use, in bytes that could have been read.
        bool is_in_batch = false;
    };

    /// What the states that are spared hold, together and at most.
    struct Spared {
        std::size_t bytes = 0;
        std::size_t largest = 0;
    };

    explicit LargeStates(std::size_t least_spared) : least_spared_(least_spared) {}

    bool empty() const { return entries_.empty(); }
    /// Notes that the current batch has used a state. Gives nothing if enough larger ones are known.
    Entry* use(std::uint64_t hash, std::size_t bytes, std::size_t uses);
    void end_batch(std::size_t rows);

    bool spares(std::uint64_t hash) const;
    Spared spared() const;

private:
    bool is_spared(const Entry& entry) const { return entry.uses > 1 && entry.bytes >= least_spared_; }

    std::size_t least_spared_;
    std::vector<Entry> entries_;
};

}  // namespace keyline::state
