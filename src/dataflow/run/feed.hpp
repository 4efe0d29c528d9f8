#pragma once

#include "base/budget.hpp"
#include "dataflow/run/stopwatch.hpp"
#include "dataflow/snapshot.hpp"
#include "dataflow/time/source_clock.hpp"

#include <keyline/detail/graph.hpp>

#include <deque>
#include <mutex>

namespace keyline::dataflow {

/// Deals the chunks of all sources, in one numbered sequence, to whichever shard asks. Every source's stage sees every
/// number, with or without records, so that positions compare across sources and a barrier is just one more number.
/// It holds back while too much is in flight, and pauses a source whose watermark is ahead of another's. Any shard may
/// call it.
class Feed {
public:
    /// No more chunks than this are ever in flight.
    static constexpr std::size_t most_in_flight = 4096;
    /// What each counts for, besides its own bytes.
    static constexpr std::size_t overhead_bytes = 1024;

    struct Ticket {
        ChunkNumber number = 0;
        std::size_t source = 0;
        /// Null if there are only markers. It lives until it has been settled.
        Chunk* chunk = nullptr;
        /// Empty, or one for each source.
        std::vector<std::optional<Marker>> markers;
    };

    Feed(const runtime::Shards& shards, const Budget& budget) : shards_(shards), budget_(budget) {}

    /// Before the shards start.
    void add(detail::NodeId node, std::vector<detail::NodeId> read_after, Part& part,
             const std::function<std::unique_ptr<Source>(const std::optional<std::string>& saved)>& make);
    /// Gives the source that was added last a clock.
    void add_clock(LiveTime time, runtime::Platform& platform) {
        inputs_.back().clock = std::make_unique<SourceClock>(time, platform);
    }
    /// After they have stopped.
    void close() noexcept {
        in_flight_.clear();
        inputs_.clear();
    }
    std::size_t source_count() const { return inputs_.size(); }
    Source& source(std::size_t number) const { return *inputs_[number].source; }

    Source& source_of(detail::NodeId node) const;

    bool is_read_out(std::size_t number) const { return inputs_[number].is_read_out; }

    /// Changes whenever `deal` may have something again.
    std::uint64_t version() const { return version_.load(std::memory_order_acquire); }
    void changed();
    /// The same for a shard that has just got a small chunk, and had better deal it than wake another to.
    void changed_here() { version_.fetch_add(1, std::memory_order_release); }
    /// `growth` is how many times its size the shard's last chunk took in buffers on its way through the first stage.
    std::optional<Ticket> deal(std::size_t growth);

    /// Makes sure that something is dealt soon, if only an empty chunk.
    void tick();
    /// Until each call of the first has had one of the second, it deals only ticks and requested markers.
    void pause() { ++pauses_; }
    void resume() {
        if (--pauses_ == 0) changed();
    }
    /// Every source has ended, or has given all that it had when the run started.
    bool is_caught_up() const { return caught_up_ == inputs_.size(); }
    void sync();
    void acknowledge(bool is_last);

    void wind_down();
    bool is_drained() const;

    /// Makes a marker for every source the next thing that is dealt. With an epoch, the sources are saved as of then.
    void request(Marker marker);
    bool has_ended() const { return live_ == 0; }
    bool has_ended(std::size_t number) const;
    /// Whether all sources had ended before the last such marker.
    bool had_ended() const { return had_ended_; }
    bool has_dealt_since_request() const { return has_dealt_; }

    /// Says that the chunks before this one have been through the whole job.
    void settle(ChunkNumber end);
    struct Found {
        std::size_t source;
        std::string_view source_name;
        Chunk* chunk;  // Null if it has no records.
    };

    // These are for a chunk that has been decoded but not settled.
    Found find(ChunkNumber number);
    /// Says how far its source's watermark has come.
    void note_watermark(ChunkNumber number, Micros watermark);
    /// Whether a bad record at this position may be the fault of a client of the network.
    bool comes_from_client(const Position& position);
    /// Null unless it is a chunk of this source.
    Chunk* chunk_of(detail::NodeId source, ChunkNumber number);

    void note_watermark_of(detail::NodeId source, Micros watermark);

    /// For a simulator: gives any number, which picks the source that is asked first.
    std::function<std::size_t()> pick_source;
    Stopwatch stopwatch;

private:
    struct Input {
        std::shared_ptr<Chunk> take() const { return clock ? clock->take(*source) : source->take(); }

        std::unique_ptr<Source> source;
        Part* part;
        bool is_read_out;  // In an earlier run. What has been added to it since is not read.
        detail::NodeId node;
        std::vector<detail::NodeId> read_after;
        std::optional<Micros> watermark;
        std::unique_ptr<SourceClock> clock;
        bool has_read_present = false;
        bool is_ending = false;
        bool has_ended = false;
    };
    struct InFlight {
        std::shared_ptr<Chunk> chunk;
        std::size_t source;
        std::size_t bytes;
    };

    Ticket issue(std::size_t source, std::shared_ptr<Chunk> chunk, bool is_tick = false);
    Ticket issue_requested();
    bool is_full();
    bool awaits_tables(const Input& input) const;
    bool is_ahead(const Input& input) const;

    const runtime::Shards& shards_;
    const Budget& budget_;
    std::vector<Input> inputs_;
    std::atomic<std::size_t> live_ = 0;
    std::atomic<std::size_t> caught_up_ = 0;
    std::atomic<bool> had_ended_ = false;

    alignas(64) mutable std::mutex mutex_;
    std::deque<InFlight> in_flight_;
    ChunkNumber first_in_flight_ = 0;
    std::size_t bytes_ = 0;
    std::size_t growth_ = 0;
    std::size_t next_source_ = 0;
    std::optional<Marker> requested_;
    bool is_closed_ = false;
    std::atomic<unsigned> pauses_ = 0;
    std::atomic<bool> wants_tick_ = false;
    std::atomic<bool> has_dealt_ = false;

    alignas(64) std::atomic<ChunkNumber> settled_ = 0;
    std::atomic<bool> is_held_ = false;
    alignas(64) std::atomic<std::uint64_t> version_ = 0;
};

}  // namespace keyline::dataflow
