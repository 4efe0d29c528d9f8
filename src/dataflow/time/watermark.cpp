#include "dataflow/graph.hpp"
#include "dataflow/run/feed.hpp"
#include "dataflow/time/lent_time.hpp"
#include "dataflow/time/partition_clocks.hpp"
#include "dataflow/windows/slicing.hpp"

#include <algorithm>

namespace keyline::dataflow {
namespace {

constexpr Micros furthest_ahead = Micros{24} * 3600 * 1'000'000;

/// The watermark before each chunk, for shards that each see only some chunks. A shard publishes its own chunk's
/// without waiting, and whoever fills a gap carries the running maximum forward.
class SharedWatermark {
public:
    explicit SharedWatermark(Micros restored) : slots_(2 * Feed::most_in_flight) { slots_[0].before = restored; }

    void publish(ChunkNumber chunk, Micros watermark, const runtime::Shards& shards) {
        {
            const std::lock_guard lock(mutex_);
            slot(chunk).own = watermark;
            ChunkNumber known = known_;
            for (; slot(known).own; ++known) {
                slot(known + 1).before = std::max(slot(known).before, *std::exchange(slot(known).own, {}));
            }
            known_ = known;
        }
        if (waiting != 0) shards.notify_all();
    }

    bool is_known(ChunkNumber chunk) const { return known_ >= chunk; }
    Micros before(ChunkNumber chunk) { return slot(chunk).before; }

    std::atomic<unsigned> waiting = 0;

private:
    struct Slot {
        Micros before = start_of_time;
        std::optional<Micros> own;
    };

    Slot& slot(ChunkNumber chunk) { return slots_[chunk % slots_.size()]; }

    std::mutex mutex_;
    std::atomic<ChunkNumber> known_ = 0;
    std::vector<Slot> slots_;
};

/// Gives each record the watermark just before it, and ends a chunk with a marker if the watermark has moved far enough
/// in it to set something off.
class Watermark final : public Operator {
public:
    Watermark(Micros max_delay, const Setup& setup) : setup_(setup), max_delay_(max_delay) {
        if (setup.part->saved) {
            std::string_view saved = *setup.part->saved;
            watermark_ = announced_ = stored::read_fixed<Micros>(saved);
        }
        setup.gauges.watermark = watermark_;
        setup.gauges.awaits_end = max_delay == end_of_time;
        if (setup.partitioned_source && max_delay != end_of_time) {
            if (!setup.shared) setup.shared = std::make_shared<PartitionClocks>(setup.part->saved);
            clocks_ = static_cast<PartitionClocks*>(setup.shared.get());
            return;
        }
        if (!setup.is_dealt) return;
        if (!setup.shared) setup.shared = std::make_shared<SharedWatermark>(watermark_);
        shared_ = static_cast<SharedWatermark*>(setup.shared.get());
    }

    /// Markers stand at the ends of chunks, so a batch that has several chunks is taken apart.
    Task<> process(Batch& batch, Next next) override {
        std::size_t begin = 0;
        while (begin < batch.size && chunk_of(batch.positions.head(begin)) != batch.frontier.chunk()) {
            const Position end{head_of(chunk_of(batch.positions.head(begin)), end_index)};
            const std::size_t count = batch.positions.count_before(end, begin, batch.size);
            Batch part = batch.take(row_range(begin, begin + count));
            part.frontier = end;
            begin += count;
            co_await pass(part, next);
        }
        if (begin != 0) batch.keep(row_range(begin, batch.size));
        co_await pass(batch, next);
    }

private:
    Task<> pass(Batch& batch, Next next) {
        return clocks_ != nullptr ? pass_in_turn(batch, next) : pass_at_once(batch, next);
    }

    /// A chunk's work here is too short to be worth sharing many watermarks as `SharedWatermark` shares one.
    Task<> pass_in_turn(Batch& batch, Next next) {
        const ChunkNumber chunk = batch.frontier.chunk();
        const auto is_its_turn = [&] { return !setup_.is_dealt || clocks_->turn >= chunk; };
        if (!is_its_turn()) {
            ++clocks_->waiting;
            co_await setup_.shard.until(is_its_turn);
            --clocks_->waiting;
        }
        stamp_by_partition(batch);
        if (batch.frontier.ends_chunk()) {
            take_news_before(chunk + 1);
            watermark_ = clocks_->overall();
            setup_.feed.note_watermark_of(*setup_.partitioned_source, watermark_);
            announce(batch);
            clocks_->announced = watermark_;
            clocks_->turn = chunk + 1;
            if (clocks_->waiting != 0) setup_.shards.notify_all();
        }
        co_await next.push(batch);
    }

    void stamp_by_partition(Batch& batch) {
        announced_ = clocks_->announced;
        batch.watermarks.clear();
        if (batch.size == 0) return;
        take_news_before(batch.frontier.chunk());
        const PartitionNews& news = *setup_.feed.find(batch.frontier.chunk()).chunk->news();
        Micros& own = clocks_->of(news);
        watermark_ = own;
        stamp(batch);
        own = watermark_;
        if (setup_.has_one_watermark) {
            // Timers go by the records' watermarks, which must not pass a partition that has been added in this run.
            const Micros most = clocks_->least_holder(news, news.partition).value_or(end_of_time);
            std::fill(std::ranges::upper_bound(batch.watermarks, most), batch.watermarks.end(), most);
        }
        const Micros overall = clocks_->overall();
        std::fill(batch.watermarks.begin(), std::ranges::lower_bound(batch.watermarks, overall), overall);
        for (std::size_t row = 0; news.has_arrival_times && row < batch.size; ++row)
            batch.times[row] = std::max(batch.times[row], batch.watermarks[row]);
        if (std::exchange(lacks_times_, false)) lend_times(batch);
    }

    /// An inbox passes over chunks that have no records.
    void take_news_before(ChunkNumber end) {
        for (; clocks_->heard < end; ++clocks_->heard) {
            if (Chunk* chunk = setup_.feed.chunk_of(*setup_.partitioned_source, clocks_->heard))
                clocks_->take_news(*chunk);
        }
    }

    Task<> pass_at_once(Batch& batch, Next next) {
        stamp(batch);
        const ChunkNumber chunk = batch.frontier.chunk();
        if (!batch.watermarks.empty() && setup_.has_one_watermark) setup_.feed.note_watermark(chunk, watermark_);
        if (shared_ != nullptr) {
            if (batch.frontier.ends_chunk()) shared_->publish(chunk, watermark_, setup_.shards);
            const auto is_known = [&] { return shared_->is_known(chunk); };
            if (!is_known()) {
                ++shared_->waiting;
                co_await setup_.shard.until(is_known);
                --shared_->waiting;
            }
            catch_up(batch, shared_->before(chunk));
        }
        if (std::exchange(lacks_times_, false)) lend_times(batch);
        if (batch.frontier.ends_chunk()) announce(batch);
        co_await next.push(batch);
    }

    void stamp(Batch& batch) {
        batch.watermarks.clear();
        if (batch.size == 0 || max_delay_ == end_of_time) return;
        KEYLINE_CHECK(batch.times.size() == batch.size);
        const Micros horizon = setup_.shard.platform().wall_clock() + furthest_ahead;
        const auto span = static_cast<std::uint64_t>(horizon - earliest_time);
        const Micros* const times = batch.times.data();
        Micros* const watermarks = batch.watermarks.extend(batch.size);
        const Micros max_delay = max_delay_;
        Micros watermark = watermark_;
        for (std::size_t row = 0, size = batch.size; row < size; ++row) {
            watermarks[row] = watermark;
            if (static_cast<std::uint64_t>(times[row]) - static_cast<std::uint64_t>(earliest_time) <= span) [[likely]] {
                watermark = std::max(watermark, times[row] - max_delay);
            } else if (times[row] > horizon) {
                Counts::add(setup_.counts.far_ahead, 1);
            } else {
                lacks_times_ |= times[row] == no_own_time;
            }
        }
        watermark_ = watermark;
    }

    void lend_times(Batch& batch) const {
        for (std::size_t row = 0; row < batch.size; ++row) {
            if (batch.times[row] == no_own_time)
                batch.times[row] = std::max(batch.watermarks[row] + max_delay_, earliest_time);
        }
    }

    /// Takes in what other shards saw in earlier chunks.
    void catch_up(Batch& batch, Micros before) {
        std::fill(batch.watermarks.begin(), std::ranges::lower_bound(batch.watermarks, before), before);
        watermark_ = std::max(watermark_, before);
        announced_ = before;
    }

    void announce(Batch& batch) {
        // What follows starts each run knowing nothing of a restored watermark.
        const bool is_first = setup_.is_dealt ? batch.frontier.chunk() == 0 : !std::exchange(has_announced_, true);
        const auto is_woken = [this](const Wakes& wakes) { return wakes(announced_, watermark_); };
        if (!batch.marker && (is_first || (announced_ != watermark_ && std::ranges::any_of(setup_.wakes, is_woken)))) {
            batch.marker.emplace();
        }
        announced_ = watermark_;
        setup_.gauges.watermark.store(watermark_, std::memory_order_relaxed);
        if (!batch.marker) return;
        if (batch.marker->watermark != end_of_time) batch.marker->watermark = watermark_;
        if (batch.marker->epoch == 0) return;
        Array<char> saved;
        stored::write_fixed(saved, watermark_);
        setup_.part->saved = clocks_ != nullptr ? clocks_->save() : std::string(stored::view(saved));
    }

    Setup setup_;
    Micros max_delay_;
    SharedWatermark* shared_ = nullptr;
    PartitionClocks* clocks_ = nullptr;
    Micros watermark_ = start_of_time;
    Micros announced_ = start_of_time;
    bool has_announced_ = false;
    bool lacks_times_ = false;
};

}  // namespace
}  // namespace keyline::dataflow

keyline::detail::NodeId keyline::detail::add_watermark(Graph& graph, NodeId input, std::string name, Micros max_delay) {
    using namespace dataflow;
    if (max_delay < 0 || (max_delay > longest_duration && max_delay != end_of_time)) {
        throw Error("max_delay must be from 0 to 10,000 years");
    }
    return add_node(graph, {.name = std::move(name),
                            .inputs = {input},
                            .placement = Placement::whole_chunks,
                            .make = [=](const Setup& setup) { return std::make_unique<Watermark>(max_delay, setup); },
                            .role = Role::watermark});
}

keyline::detail::NodeId keyline::dataflow::add_lending_watermark(detail::Graph& graph, NodeId input, std::string name,
                                                                 std::optional<Micros> max_delay) {
    const NodeId node = detail::add_watermark(graph, input, std::move(name), max_delay.value_or(longest_duration));
    // The layout leaves out a watermark that nothing waits for.
    graph.nodes[node].wakes = [](Micros, Micros) { return false; };
    return node;
}
