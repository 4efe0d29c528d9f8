#include "dataflow/graph.hpp"
#include "dataflow/keyed/round.hpp"
#include "dataflow/reading/inspection.hpp"
#include "dataflow/tails.hpp"
#include "dataflow/windows/slicing.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace keyline::dataflow {
namespace {

using Clock = detail::TimeToLive::Clock;

/// A keyed step with timers or a time to live. It works in rounds, each with a bounded number of keys that time wakes.
class Timed final : public Operator, public Inspectable {
public:
    Timed(const detail::ProcessSpec& spec, const Setup& setup)
        : spec_(spec),
          setup_(setup),
          by_wall_clock_(spec.ttl && spec.ttl->clock == Clock::wall),
          interleaves_(setup.has_one_watermark && !by_wall_clock_),
          process_(spec.make()),
          clock_type_(spec.has_clock_timers ? std::make_shared<ClockCellType>(spec.state.type) : nullptr),
          type_(std::make_shared<TimedCellType>(clock_type_ ? clock_type_ : spec.state.type)),
          step_(setup, {SavedStep::Kind::timed, spec.state.word_keys}),
          kind_(step_.main_kind({type_, spec.state.word_keys})),
          table_(std::make_shared<state::HotTable>(kind_, std::nullopt, step_.is_restored())),
          queue_(step_, setup.budget) {
        process_->bind(step_.pages);
        if (clock_type_) clock_ = std::make_unique<ClockTimers>(clock_type_, step_, setup);
    }

    const state::HotTable* table() const override { return table_.get(); }
    bool has_word_keys() const override { return step_.saved.word_keys; }
    Task<> inspect(const Keys& key, const VisitState& visit) override {
        return inspect_table(*table_, true, step_.pages, key, visit);
    }

    Task<> process(Batch& batch, Next next) override {
        if (spec_.is_sink) Counts::add(setup_.counts.records_out, batch.size);
        if (step_.is_restored() && !std::exchange(has_started_, true)) co_await restore_queues();
        const Micros now = setup_.shard.platform().wall_clock();
        const Micros reached = std::max(step_.saved.watermark, reached_by(batch, now));
        if (!is_past_records_) last_watermark_ = reached;
        const bool is_ending =
            batch.marker && batch.marker->watermark == end_of_time && spec_.has_timers && spec_.fires_at_end;
        const Micros horizon = is_ending ? end_of_time : reached;

        Batch out;
        for (std::size_t begin = 0; begin < batch.size || queue_.has_due(horizon);) {
            co_await step_.room();
            std::vector<TimerQueue::Entry> wakes = queue_.take_due(horizon);
            const bool is_last = !queue_.has_due(horizon);
            const TimerQueue::Entry limit =
                is_last ? TimerQueue::Entry{std::min(horizon, end_of_time - 1) + 1} : wakes.back();
            Batch records = take_rows(batch, begin, is_last ? end_of_time : limit.due);

            Keys keys = keys_of(records, wakes);
            if (table_->is_backed()) co_await table_->load(keys);
            cells_.resize(keys.size());
            table_->resolve(keys, 0, cells_.data());
            Round round(spec_, *type_, queue_, step_.pages,
                        {records, std::move(wakes), keys, cells_.data(), limit, interleaves_, step_.saved.watermark,
                         last_watermark_, now, clock_.get()});
            out = co_await run(round, records, batch.frontier.chunk(), next);
            if (is_last) break;

            out.frontier = just_after(position_of_wake(batch.frontier.chunk(), limit.due, limit.key));
            co_await next.push(out);
            out = {};
        }
        step_.saved.watermark = reached;
        if (clock_ && batch.frontier.ends_chunk()) co_await fire_clock_timers(batch, now, out, next);
        is_past_records_ |= interleaves_ && batch.marker && batch.marker->ends_records;
        out.frontier = std::move(batch.frontier);
        out.marker = batch.marker;
        if (out.marker && out.marker->watermark != end_of_time) out.marker->watermark = held(out.marker->watermark);
        if (out.barrier() != 0) {
            queue_.store_all();
            if (clock_) clock_->queue.store_all();
        }
        step_.pass(out.marker);
        co_await next.push(out);
    }

private:
    /// The last output's cause, and its number among the outputs of that.
    struct Numbering {
        std::optional<std::uint32_t> cause;
        std::uint32_t child = 0;
    };

    Task<> restore_queues() {
        co_await queue_.restore();
        if (clock_) co_await clock_->queue.restore();
    }

    /// They follow all else in their chunk. `out` has outputs that are not yet passed on, before and after.
    Task<> fire_clock_timers(const Batch& batch, Micros now, Batch& out, Next next) {
        const Micros until = batch.marker && batch.marker->watermark == end_of_time ? end_of_time : now;
        while (clock_->queue.has_due(until)) {
            if (out.size != 0) {
                out.frontier = just_after(out.positions[out.size - 1]);
                co_await next.push(out);
            }
            co_await step_.room();
            Batch none;
            std::vector<TimerQueue::Entry> wakes = clock_->queue.take_due(until);
            const Keys keys = keys_of(none, wakes);
            if (table_->is_backed()) co_await table_->load(keys);
            cells_.resize(keys.size());
            table_->resolve(keys, 0, cells_.data());
            Round round(spec_, *type_, queue_, step_.pages,
                        {none,
                         std::move(wakes),
                         keys,
                         cells_.data(),
                         {start_of_time},
                         interleaves_,
                         last_watermark_,
                         last_watermark_,
                         now,
                         clock_.get(),
                         until});
            out = co_await run(round, none, batch.frontier.chunk(), next);
        }
        clock_->note_fired();
    }

    /// How far time is known to have come by the end of the batch, short of the end of input.
    Micros reached_by(const Batch& batch, Micros now) const {
        if (by_wall_clock_) return batch.frontier.ends_chunk() ? now : start_of_time;
        Micros reached =
            batch.marker && batch.marker->watermark != end_of_time ? batch.marker->watermark : start_of_time;
        if (!interleaves_ && spec_.awaits_table && batch.marker) return std::min(batch.marker->awaited, latest_time);
        if (!interleaves_) return reached;
        if (!batch.watermarks.empty()) reached = std::max(reached, batch.watermarks.back());
        if (!batch.frontier.tail.empty()) reached = std::max(reached, delayed(time_of(batch.frontier), -setup_.lag));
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
        for (const TimerQueue::Entry& wake : wakes) keys.add(wake.key);
        return keys;
    }

    /// Gives the last of the round's outputs, and passes on any that come before.
    Task<Batch> run(Round& round, Batch& records, ChunkNumber chunk, Next next) {
        Numbering numbering;
        state::HotTable::Pin pin;
        while (true) {
            Produced produced;
            process_->run(records, round, produced);
            const bool is_done = !produced.resume_at;
            Batch out = complete(std::move(produced), round, records, chunk, numbering);
            if (is_done) {
                const Keys gone = round.finish();
                table_->measure(cells_);
                table_->erase(gone);
                co_return out;
            }
            if (!pin) pin = table_->pin();
            if (out.size != 0) {
                out.frontier = just_after(out.positions[out.size - 1]);
                co_await next.push(out);
            }
            co_await step_.room();
        }
    }

    Batch complete(Produced produced, const Round& round, const Batch& records, ChunkNumber chunk,
                   Numbering& numbering) {
        const auto place = [&](Failures& failures) {
            Array<std::uint32_t> events;
            for (Failure& failure : failures) events.push_back(std::exchange(failure.row, events.size()));
            Numbering own;
            return outline(round, events, records, chunk, own);
        };
        const Batch bad = place(produced.failures);
        setup_.ledger.add(Reject::Kind::bad, bad, std::move(produced.failures), setup_.name);
        const Batch late = place(produced.late);
        setup_.set_aside_late(late, std::move(produced.late));
        if (!produced.rows || produced.rows->empty()) return {};

        const Rows events = *produced.rows;
        Batch out = outline(round, events, records, chunk, numbering);
        Array<std::uint32_t> rows;
        for (const std::uint32_t event : events) {
            if (round.cause(event).is_record()) rows.push_back(round.cause(event).row);
        }
        out.values = produced.values ? std::move(produced.values) : records.values->copy(rows);
        out.keys = std::move(produced.keys);
        if (!out.keys && rows.size() == events.size() && records.keys) out.keys = records.keys->copy(rows);
        if (!out.keys) out.keys = spec_.read_keys(detail::gather(round.keys(), events));
        if (!produced.times.empty()) out.times = std::move(produced.times);
        return out;
    }

    Micros held(Micros watermark) const {
        return spec_.hold == end_of_time ? start_of_time : delayed(watermark, -spec_.hold);
    }

    /// The positions and times of what these events give.
    Batch outline(const Round& round, Rows events, const Batch& records, ChunkNumber chunk,
                  Numbering& numbering) const {
        Batch out;
        out.size = events.size();
        Array<std::uint64_t>& heads = out.positions.heads(out.size);
        ByteRows& tails = out.positions.tails;
        out.times.resize(out.size);
        out.watermarks.resize(out.size);
        for (std::size_t i = 0; i < events.size(); ++i) {
            const Round::Cause& cause = round.cause(events[i]);
            if (cause.is_record()) {
                heads[i] = records.positions.head(cause.row);
                tails.write(records.positions.tail(cause.row));
                out.times[i] = records.times.empty() ? start_of_time : records.times[cause.row];
                out.watermarks[i] = records.watermarks.empty() ? start_of_time : held(records.watermarks[cause.row]);
            } else if (round.is_by_clock()) {
                heads[i] = head_of(chunk, timed_index);
                write_clock_tail(tails.bytes(), cause.due, setup_.rank);
                round.keys().write(events[i], tails.bytes());
                out.times[i] = cause.time;
                out.watermarks[i] = by_wall_clock_ ? start_of_time : held(last_watermark_);
            } else {
                heads[i] = head_of(chunk, timed_index);
                write_wake_tail(tails.bytes(), cause.due);
                round.keys().write(events[i], tails.bytes());
                out.times[i] = cause.due - 1;
                out.watermarks[i] = by_wall_clock_ ? start_of_time : held(cause.due - 1);
            }
            numbering = {cause.number, numbering.cause == cause.number ? numbering.child + 1 : 0};
            write_child_number(tails.bytes(), numbering.child);
            tails.end_row();
        }
        return out;
    }

    /// Where timers cannot be placed among the records, they follow all the records of their chunk.
    void write_wake_tail(Array<char>& tail, Micros due) const {
        if (!interleaves_) write_timed_tail(tail, end_of_time, setup_.rank);
        write_timed_tail(tail, delayed(due - 1, setup_.lag), setup_.rank);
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
    std::shared_ptr<const ClockCellType> clock_type_;
    std::shared_ptr<const TimedCellType> type_;
    StepState step_;
    state::TableKind kind_;
    std::shared_ptr<state::HotTable> table_;
    TimerQueue queue_;
    std::unique_ptr<ClockTimers> clock_;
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
              .needs_timed_input = true,
              .hold = spec.hold,
              .delays = true};
    if (spec.ttl)
        node.definition += fmt::format(", for {}us{}", spec.ttl->duration, by_wall_clock ? " by the clock" : "");
    if (spec.has_clock_timers) node.definition += ", with clock timers";
    node.has_clock_timers = spec.has_clock_timers;
    node.reads_clock = by_wall_clock;
    if (!by_wall_clock) node.wakes = [](Micros, Micros) { return true; };
    return add_node(graph, std::move(node));
}
