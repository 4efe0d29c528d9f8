#include "dataflow/graph.hpp"
#include "dataflow/retime.hpp"
#include "dataflow/round.hpp"
#include "dataflow/slicing.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace keyline::dataflow {
namespace {

using Clock = detail::TimeToLive::Clock;

/// A keyed step with timers or a time to live. It works in rounds, each with a bounded number of keys that time wakes.
class Timed final : public Operator {
public:
    Timed(const detail::ProcessSpec& spec, const Setup& setup)
        : spec_(spec),
          setup_(setup),
          by_wall_clock_(spec.ttl && spec.ttl->clock == Clock::wall),
          interleaves_(setup.has_one_watermark && !by_wall_clock_),
          process_(spec.make()),
          type_(std::make_shared<TimedCellType>(spec.state.type)),
          step_(setup, {SavedStep::Kind::timed, spec.state.word_keys}),
          kind_(step_.main_kind({type_, spec.state.word_keys})),
          table_(std::make_shared<state::HotTable>(kind_, std::nullopt, step_.is_restored())),
          queue_(step_) {
        process_->bind(step_.pages);
    }

    const state::HotTable* table() const override { return table_.get(); }

    Task<> process(Batch& batch, Next next) override {
        if (spec_.is_sink) Counts::add(setup_.counts.records_out, batch.size);
        if (step_.is_restored() && !std::exchange(has_started_, true)) co_await queue_.restore();
        const Micros now = by_wall_clock_ ? setup_.shard.platform().wall_clock() : 0;
        const Micros reached = std::max(step_.saved.watermark, reached_by(batch, now));
        if (!is_past_records_) last_watermark_ = reached;
        const bool is_ending = batch.marker && batch.marker->watermark == end_of_time && spec_.has_timers;
        const Micros horizon = is_ending ? end_of_time : reached;

        Batch out;
        for (std::size_t begin = 0; begin < batch.size || queue_.has_due(horizon);) {
            co_await step_.room();
            std::vector<TimerQueue::Entry> wakes;
            while (wakes.size() < batch_rows && queue_.has_due(horizon)) wakes.push_back(queue_.take());
            const bool is_last = !queue_.has_due(horizon);
            const TimerQueue::Entry limit =
                is_last ? TimerQueue::entry(std::min(horizon, end_of_time - 1) + 1, {}) : wakes.back();
            Batch records = take_rows(batch, begin, is_last ? end_of_time : TimerQueue::due_of(limit));

            Keys keys = keys_of(records, wakes);
            if (table_->is_backed()) co_await table_->load(keys);
            cells_.resize(keys.size());
            table_->resolve(keys, 0, cells_.data());
            out = run({records, std::move(wakes), keys, cells_.data(), limit, interleaves_, step_.saved.watermark,
                       last_watermark_, now},
                      records, batch.frontier.chunk());
            if (is_last) break;

            out.frontier = just_after(
                position_of_wake(batch.frontier.chunk(), TimerQueue::due_of(limit), TimerQueue::key_of(limit)));
            co_await next.push(out);
            out = {};
        }
        step_.saved.watermark = reached;
        is_past_records_ |= interleaves_ && batch.marker && batch.marker->ends_records;
        out.frontier = std::move(batch.frontier);
        out.marker = batch.marker;
        step_.pass(out.marker);
        co_await next.push(out);
    }

private:
    /// How far time is known to have come by the end of the batch, short of the end of input.
    Micros reached_by(const Batch& batch, Micros now) const {
        if (by_wall_clock_) return batch.frontier.ends_chunk() ? now : start_of_time;
        Micros reached =
            batch.marker && batch.marker->watermark != end_of_time ? batch.marker->watermark : start_of_time;
        if (!interleaves_) return reached;
        if (!batch.watermarks.empty()) reached = std::max(reached, batch.watermarks.back());
        if (!batch.frontier.tail.empty()) reached = std::max(reached, time_of(batch.frontier));
        return reached;
    }

    /// Takes the rows from `begin` on that come before a wake at this time.
    Batch take_rows(Batch& batch, std::size_t& begin, Micros wake) const {
        std::size_t end = batch.size;
        if (interleaves_ && !batch.watermarks.empty() && wake != end_of_time) {
            end = std::lower_bound(batch.watermarks.begin() + begin, batch.watermarks.end(), wake) -
                  batch.watermarks.begin();
        }
        Batch records;
        if (begin == 0 && end == batch.size) {
            records.set_records(std::move(batch));
        } else if (begin < end) {
            records = batch.take(row_range(std::exchange(begin, end), end));
        }
        return records;
    }

    Keys keys_of(const Batch& records, const std::vector<TimerQueue::Entry>& wakes) const {
        Keys keys = records.size == 0 ? Keys(spec_.state.word_keys) : records.keys->canonical();
        if (keys.are_words() && keys.own_words().empty()) keys = detail::gather(keys, row_range(0, keys.size()));
        for (const TimerQueue::Entry& wake : wakes) keys.add(TimerQueue::key_of(wake));
        return keys;
    }

    Batch run(Round::Plan plan, Batch& records, ChunkNumber chunk) {
        Round round(spec_, *type_, queue_, step_.pages, std::move(plan));
        Produced produced;
        process_->run(records, round, produced);
        const Keys gone = round.finish();
        table_->measure(cells_);
        table_->erase(gone);

        Array<std::uint32_t> failed;
        for (Failure& failure : produced.failures) failed.push_back(std::exchange(failure.row, failed.size()));
        setup_.ledger.add(Reject::Kind::bad, outline(round, failed, records, chunk), std::move(produced.failures),
                          setup_.name);
        if (!produced.rows || produced.rows->empty()) return {};

        const Rows events = *produced.rows;
        Batch out = outline(round, events, records, chunk);
        Array<std::uint32_t> rows;
        for (const std::uint32_t event : events) {
            if (round.cause(event).row) rows.push_back(*round.cause(event).row);
        }
        out.values = produced.values ? std::move(produced.values) : records.values->copy(rows);
        out.keys = std::move(produced.keys);
        if (!out.keys && rows.size() == events.size() && records.keys) out.keys = records.keys->copy(rows);
        if (!out.keys) out.keys = spec_.read_keys(detail::gather(round.keys(), events));
        if (!produced.times.empty()) out.times = std::move(produced.times);
        return out;
    }

    /// The positions and times of what these events give.
    Batch outline(const Round& round, Rows events, const Batch& records, ChunkNumber chunk) const {
        Batch out;
        out.size = events.size();
        Array<std::uint64_t>& heads = out.positions.heads(out.size);
        ByteRows& tails = out.positions.tails;
        std::uint32_t child = 0;
        for (std::size_t i = 0; i < events.size(); ++i) {
            const Round::Cause& cause = round.cause(events[i]);
            child = i != 0 && round.cause(events[i - 1]).number == cause.number ? child + 1 : 0;
            if (cause.row) {
                heads[i] = records.positions.head(*cause.row);
                tails.write(records.positions.tail(*cause.row));
                out.times.push_back(records.times.empty() ? start_of_time : records.times[*cause.row]);
                out.watermarks.push_back(records.watermarks.empty() ? start_of_time : records.watermarks[*cause.row]);
            } else {
                heads[i] = head_of(chunk, timed_index);
                write_wake_tail(tails.bytes(), cause.due);
                round.keys().write(events[i], tails.bytes());
                out.times.push_back(cause.due - 1);
                out.watermarks.push_back(by_wall_clock_ ? start_of_time : cause.due - 1);
            }
            write_child_number(tails.bytes(), child);
            tails.end_row();
        }
        return out;
    }

    /// Where timers cannot be placed among the records, they follow all the records of their chunk.
    void write_wake_tail(Array<char>& tail, Micros due) const {
        if (!interleaves_) write_timed_tail(tail, end_of_time, setup_.rank);
        write_timed_tail(tail, due - 1, setup_.rank);
    }

    Position position_of_wake(ChunkNumber chunk, Micros due, std::string_view key) const {
        Array<char> tail;
        write_wake_tail(tail, due);
        tail.append(key);
        return {head_of(chunk, timed_index), std::string(stored::view(tail))};
    }

    const detail::ProcessSpec spec_;
    const Setup setup_;
    const bool by_wall_clock_;
    const bool interleaves_;
    std::unique_ptr<detail::Process> process_;
    std::shared_ptr<const TimedCellType> type_;
    StepState step_;
    state::TableKind kind_;
    std::shared_ptr<state::HotTable> table_;
    TimerQueue queue_;
    Array<void*> cells_;
    bool has_started_ = false;
    /// Results that the end of input sets off upstream move time on, but the watermark stays where records left it.
    bool is_past_records_ = false;
    Micros last_watermark_ = start_of_time;
};

}  // namespace
}  // namespace keyline::dataflow

keyline::detail::NodeId keyline::detail::add_process(Graph& graph, NodeId input, ProcessSpec spec) {
    using namespace dataflow;
    if (spec.ttl && (spec.ttl->duration <= 0 || spec.ttl->duration > longest_duration)) {
        throw Error("a time to live must be from 1 microsecond to 10,000 years");
    }
    const bool by_wall_clock = spec.ttl && spec.ttl->clock == Clock::wall;
    Node node{.name = spec.name,
              .inputs = {input},
              .placement = Placement::by_key,
              .sets_keys = spec.sets_keys,
              .make = [spec](const Setup& setup) { return std::make_unique<Timed>(spec, setup); },
              .role = Role::step,
              .definition = spec.state.definition + (spec.has_timers ? ", with timers" : ""),
              .description = spec.state.description,
              .emits_by_time = true,
              .needs_timed_input = true};
    if (spec.ttl)
        node.definition += fmt::format(", for {}us{}", spec.ttl->duration, by_wall_clock ? " by the clock" : "");
    if (!by_wall_clock) node.wakes = [](Micros, Micros) { return true; };
    return add_node(graph, std::move(node));
}
