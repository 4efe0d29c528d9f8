#pragma once

#include "base/diagnostic.hpp"
#include "dataflow/batch.hpp"

#include <keyline/running.hpp>

#include <atomic>
#include <functional>
#include <mutex>

namespace keyline::dataflow {

/// A record that a step refused.
struct Reject {
    enum class Kind : std::uint8_t { bad, late };

    Kind kind = Kind::bad;
    Position position;
    std::string_view step;  // Empty if it could not be decoded.
    Diagnostic why;
    /// A stop gave up on its call. It is set aside under any policy.
    bool is_unanswered = false;
    bool stops_job = false;  // The ledger decides it.
};

/// Collects the refused records of all shards, until all that comes before them has been through the job.
///
/// Under `OnError::stop`, the earliest bad record so far is the halt. Every operator drops what lies at or beyond it,
/// and the rest flows on, since an earlier bad record may be among it.
class Ledger {
public:
    /// A bad record for which `is_excused` holds is set aside under any policy.
    explicit Ledger(
        OnError on_error, std::function<bool(const Position&)> is_excused = [](const Position&) { return false; })
        : on_error_(on_error), is_excused_(std::move(is_excused)) {}

    // Any shard may call these.
    void add(std::vector<Reject> rejects);
    void add(Reject::Kind kind, const Batch& batch, Failures failures, std::string_view step);
    void drop_beyond_halt(Batch& batch) const {
        if (halts() != 0) [[unlikely]]
            truncate(batch);
    }

    /// Changes whenever the halt does.
    std::uint64_t halts() const { return halts_.load(std::memory_order_acquire); }
    /// How many of the batch's rows lie before the halt, of which there has to be one.
    std::size_t rows_before_halt(const Batch& batch) const;
    /// Called after that has changed.
    std::function<void()> on_halt = [] {};

    /// Removes those of the chunks before this one, and gives them in order.
    std::vector<Reject> take_before(ChunkNumber end);

private:
    void truncate(Batch& batch) const;

    const OnError on_error_;
    const std::function<bool(const Position&)> is_excused_;
    std::atomic<std::uint64_t> halts_ = 0;
    std::atomic<bool> has_rejects_ = false;
    mutable std::mutex mutex_;
    Position halt_;
    std::vector<Reject> rejects_;
};

}  // namespace keyline::dataflow
