#pragma once

#include "dataflow/operator.hpp"
#include "dataflow/run/feed.hpp"
#include "dataflow/sink.hpp"

#include <map>
#include <mutex>

namespace keyline::dataflow {

/// The operator of the last stage, on shard 0. All that lies before its frontier has been through the whole job, so
/// here refused records are set aside in order or stop the job, chunks are let go, and barriers come to their end.
class Settler final : public Operator {
public:
    struct Refusals {
        std::uint64_t undecodable = 0;
        std::uint64_t bad = 0;
        std::uint64_t late = 0;
    };
    /// By the name of the step, or of the source for what could not be decoded.
    using RefusalsByName = std::map<std::string, Refusals, std::less<>>;

    Settler(runtime::Shard& shard, Feed& feed, Ledger& ledger, Sink& rejects, Part& rejects_part)
        : shard_(shard), feed_(feed), ledger_(ledger), rejects_(rejects), rejects_part_(rejects_part) {
        for (std::size_t number = 0; number < feed.source_count(); ++number) {
            if (feed.source(number).has_clients()) with_clients_.push_back(&feed.source(number));
        }
    }

    Task<> process(Batch& batch, Next next) override;

    /// How many barriers and last markers have arrived.
    std::uint64_t arrivals() const { return arrivals_; }

    // Any thread may read these.
    std::atomic<std::uint64_t> bad = 0;
    std::atomic<std::uint64_t> late = 0;
    RefusalsByName refusals() const;

private:
    void count(const Reject& reject, std::string_view source);
    Task<> set_aside(std::vector<Reject>& rejects);

    runtime::Shard& shard_;
    Feed& feed_;
    Ledger& ledger_;
    Sink& rejects_;
    Part& rejects_part_;
    std::vector<Source*> with_clients_;
    ChunkNumber settled_ = 0;
    std::uint64_t arrivals_ = 0;
    mutable std::mutex counting_;
    RefusalsByName refusals_;
};

}  // namespace keyline::dataflow
