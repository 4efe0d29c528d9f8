#pragma once

#include "dataflow/source.hpp"

namespace keyline::dataflow {

/// The watermark of each partition of a source, and the source's own. Chunks take turns at it, in order.
class PartitionClocks {
public:
    /// From what `save` gave, or from a plain watermark.
    explicit PartitionClocks(const std::optional<std::string>& saved);
    std::string save() const;

    Micros& of(const PartitionNews& news);
    /// The least of the partitions that hold time back. It never goes back, even for one that is new or has woken.
    Micros overall() const { return overall_; }
    /// The least watermark of those that hold time back, if any do.
    std::optional<Micros> least_holder(const PartitionNews& news, std::optional<std::size_t> leaving_out = {}) const;
    /// After the last record of a chunk.
    void take_news(Chunk& chunk);

    /// The chunk whose turn it is.
    std::atomic<ChunkNumber> turn = 0;
    std::atomic<unsigned> waiting = 0;
    /// The first chunk whose news it has not taken, and what the job has been told.
    ChunkNumber heard = 0;
    Micros announced = start_of_time;

private:
    std::vector<Micros> own_;
    Micros overall_ = start_of_time;
    Micros restored_ = start_of_time;
};

}  // namespace keyline::dataflow
