#pragma once

#include "dataflow/exchange/channel.hpp"

namespace keyline::dataflow {

/// The end of a stage's chain on one shard. It sends each batch along all the stage's edges, tells every receiver the
/// frontier whether or not it has records for it, and then waits for credit.
class Outbox final : public Operator {
public:
    Outbox(std::vector<Channel*> channels, runtime::Shard& shard) : channels_(std::move(channels)), shard_(shard) {}

    Task<> process(Batch& batch, Next next) override;

private:
    void send(Channel& channel, Batch& batch);
    void send_by_key(Channel& channel, Batch& batch);
    void send_part(Channel& channel, unsigned receiver, Batch&& part, const Batch& whole);

    std::vector<Channel*> channels_;
    runtime::Shard& shard_;
    Position frontier_;
    /// The batch has no marker, and its frontier no tail.
    bool is_plain_ = false;
    Array<std::uint32_t> rows_;
    Array<std::uint32_t*> next_rows_;
};

}  // namespace keyline::dataflow
