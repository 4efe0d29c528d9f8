#pragma once

#include "connector/kafka/messages.hpp"
#include "connector/kafka/topic.hpp"
#include "dataflow/source.hpp"

namespace keyline::connector::kafka {

struct ReaderSpec {
    Topic topic;
    Range range;
    /// How long a partition that is caught up has to be quiet before it no longer holds time back.
    std::optional<Micros> idle;
    /// Where offsets are committed, unless the properties name a group.
    std::string group;
};

/// A piece of a topic as a chunk, but for the decoding.
class Piece : public dataflow::Chunk {
public:
    struct Parts {
        Fetched fetched;
        dataflow::PartitionNews news;
        bool is_tick = false;
        std::function<void(Micros watermark)> on_watermark;
    };

    explicit Piece(Parts parts) : parts_(std::move(parts)) {}

    std::size_t bytes() const override {
        return std::max(parts_.fetched.messages.capacity(), parts_.fetched.size() * dataflow::least_record_bytes);
    }
    bool is_tick() const override { return parts_.is_tick; }
    const dataflow::PartitionNews* news() const override { return &parts_.news; }
    void note_watermark(Micros watermark) override { parts_.on_watermark(watermark); }

protected:
    Parts parts_;
};

/// What makes records of a topic's messages.
class PieceDecoding {
public:
    virtual ~PieceDecoding() = default;

    /// Waits until the pieces can be decoded. Until then they are not dealt, so checkpoints and a stop go on.
    virtual runtime::Task<> prepare(runtime::Shard& shard, const std::vector<Fetched>& pieces) = 0;
    virtual std::shared_ptr<Piece> wrap(Piece::Parts parts) = 0;
    virtual void report(Summary& summary) const = 0;
};

/// Reads all partitions of a topic, those that are added later too. Throws `Outage` if no broker answers, and `Error`
/// if the topic is missing or no longer has the saved offsets.
std::unique_ptr<dataflow::Source> make_reader(const ReaderSpec& spec, const dataflow::SourceSetup& setup,
                                              std::unique_ptr<PieceDecoding> decoding);

}  // namespace keyline::connector::kafka
