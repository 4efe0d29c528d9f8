#include "dataflow/graph.hpp"
#include "dataflow/packed/holder.hpp"
#include "dataflow/windows/session_results.hpp"
#include "dataflow/windows/session_state.hpp"
#include "dataflow/windows/slicing.hpp"
#include "dataflow/windows/windowing.hpp"
#include "row/time_text.hpp"

#include <fmt/core.h>

namespace keyline::dataflow {
namespace {

using detail::Collection;
using detail::Event;
using Gives = detail::SessionSpec::Gives;

Stamp key_of(Micros start) { return {0, start}; }

/// A key's sessions lie over a gap apart, so a record touches at most two: one that starts by its time, and the next.
class SessionWindows final : public detail::Process {
public:
    SessionWindows(detail::SessionSpec spec, std::shared_ptr<const SessionsType> type)
        : spec_(std::move(spec)), type_(std::move(type)), spare_(type_->inner(), 1) {
        spare_.add_initial();
        if (spec_.gives == Gives::late_records) return;
        aggregator_ = spec_.window.make();
        results_.emplace(type_->inner(), *aggregator_);
        logs_ = !spec_.window.merges;
    }

    void bind(detail::Pages& pages) override {
        pages_ = &pages;
        if (logs_) aggregator_->bind(pages);
        if (results_) results_->bind(pages);
    }

    void run(Records& in, detail::Events& events, Produced& out) override {
        in_ = &in;
        events_ = &events;
        out_ = &out;
        out.rows.emplace();
        if (!std::exchange(is_resuming_, false) && logs_ && in.size != 0) spec_.pack(in, packed_ = {});
        while (!is_resuming_ && (event_ = events.next()) != nullptr) {
            Sessions& key = *static_cast<Sessions*>(event_->state);
            event_->kind == Event::Kind::record ? add(key) : close(key);
            is_resuming_ = results_ && results_->is_full();
        }
        if (is_resuming_) out.resume_at = 0;
        if (results_) results_->finish(events, out);
    }

private:
    const StateType& inner() const { return type_->inner(); }
    void* state() const { return type_->state(event_->state); }

    void add(Sessions& key) {
        const Micros time = event_->time;
        if (!is_reckonable(time)) return refuse(key, unreckonable_time);
        const auto [earlier, later] = touched_by(key, time);
        const bool is_new = !earlier && !later;
        const bool is_late = time <= key.closed_until || (is_new && time + spec_.gap < event_->watermark);
        if (is_late) set_aside_late();
        if (is_late && is_new) return drop_if_idle(key);

        is_new ? put_away(key) : take_up(key, earlier ? *earlier : *later);
        // A record that joins two sessions comes after those of both, and so only then can a log be gone on with.
        const bool is_joined = logs_ && earlier && later;
        if (is_joined) absorb(key, *later);
        Failures failed;
        void* const own = state();
        if (aggregator_) aggregator_->add(*in_, {&event_->row, 1}, &own, failed);
        if (!failed.empty()) {
            if (is_new) reset(own);
            refuse(key, std::move(failed.front().reason));
            if (!is_joined) return;
        }
        Session& session = key.current;
        if (!std::exchange(key.has_current, true)) session = {time, time};
        if (logs_ && failed.empty()) log(key);
        if (later) report_gone(*later, session);
        if (earlier && later && !is_joined) absorb(key, *later);
        session.start = std::min(session.start, time);
        session.last = std::max(session.last, time);
        if (spec_.gives == Gives::updates)
            results_->add_open(group_of(session, session.last), fresh_state(session), *events_);
        wake_by(key, session.last + spec_.gap + 1);
    }

    /// The starts of the open sessions that a record belongs to: one by its time, and one after.
    std::pair<std::optional<Micros>, std::optional<Micros>> touched_by(const Sessions& key, Micros time) const {
        std::optional<Micros> earlier;
        std::optional<Micros> later;
        const auto consider = [&](Micros start, Micros last) {
            if (start <= time && time <= last + spec_.gap) earlier = start;
            if (time < start && start <= time + spec_.gap) later = start;
        };
        if (key.has_current) consider(key.current.start, key.current.last);
        if (key.others.empty() || (earlier && time <= key.current.last)) return {earlier, later};
        if (const auto [leaf, end] = key.others.last_leaf(*pages_, key_of(time + 1)); end != 0)
            consider(Stamp::time_in(page::key(leaf, end - 1)), Session::last_in(page::value(leaf, end - 1)));
        if (const auto one = Collection::Cursor::in_place(key.others, *pages_, key_of(time + 1)); !one.is_done())
            consider(Stamp::time_in(one.key()), Session::last_in(one.value()));
        return {earlier, later};
    }

    void put_away(Sessions& key) {
        if (!std::exchange(key.has_current, false)) return;
        bytes_.clear();
        key.current.encode(inner(), state(), bytes_);
        key.others.put(*pages_, key_of(key.current.start), stored::view(bytes_));
        key.current.log.destroy();
        inner().destroy(state());
        inner().init(state());
    }

    void take_up(Sessions& key, Micros start) {
        if (key.has_current && key.current.start == start) return;
        put_away(key);
        key.current = take_out(key, start, state());
        key.has_current = true;
    }

    Session take_out(Sessions& key, Micros start, void* into) {
        Session session{start};
        session.decode(std::string(*key.others.find(*pages_, key_of(start))), inner(), into);
        key.others.erase(*pages_, key_of(start));
        return session;
    }

    /// Makes the session with this start part of the current one.
    void absorb(Sessions& key, Micros start) {
        Session& session = key.current;
        void* const own = state();
        const void* const from = spare_[0];
        Session other = take_out(key, start, spare_[0]);
        session.last = other.last;
        if (aggregator_ && !logs_) aggregator_->merge({&own, 1}, &from);
        if (logs_ && !other.is_stale && came_before(other, session)) {
            reset(own);
            inner().destroy(own);
            inner().relocate(spare_[0], own);
            inner().init(spare_[0]);
            std::swap(session.log, other.log);
            session.is_stale = false;
        }
        reset(spare_[0]);
        session.is_stale |= logs_ && !came_before(session, other);
        if (logs_ && !session.is_stale) replay(other.log);
        if (session.log.size() < other.log.size()) std::swap(session.log, other.log);
        for (Collection::Cursor entry(other.log, *pages_); !entry.is_done(); entry.advance())
            session.log.put(*pages_, entry.key(), entry.value());
        other.log.clear(*pages_);
    }

    bool came_before(const Session& one, const Session& other) const {
        return one.log.last(*pages_)->key < other.log.first(*pages_)->key;
    }

    void log(Sessions& key) {
        bytes_.clear();
        stored::write_fixed(bytes_, event_->time);
        bytes_.append(packed_[event_->row]);
        key.current.log.put(*pages_, key_of(static_cast<Micros>(key.count++)), stored::view(bytes_));
    }

    /// The current session's state, made again from its records if need be.
    void* fresh_state(Session& session) {
        if (!std::exchange(session.is_stale, false)) return state();
        reset(state());
        replay(session.log);
        return state();
    }

    /// Adds logged records to the current session's state.
    void replay(const Collection& log) {
        for (Collection::Cursor entry(log, *pages_); !entry.is_done();) {
            Records records;
            ByteRows values;
            for (; !entry.is_done() && records.size < batch_rows; entry.advance(), ++records.size) {
                std::string_view value = entry.value();
                records.times.push_back(stored::read_fixed<Micros>(value));
                values.push_back(value);
            }
            records.values = spec_.unpack(values);
            records.keys = spec_.read_keys(detail::gather(events_->keys(), std::vector(records.size, event_->number)));
            Failures failed;
            aggregator_->add(records, row_range(0, records.size), std::vector(records.size, state()).data(), failed);
            for (Failure& failure : failed) out_->failures.push_back({event_->number, std::move(failure.reason)});
        }
    }

    void close(Sessions& key) {
        key.timer = end_of_time;
        const Micros due = event_->time >= latest_time ? end_of_time : event_->time;
        while (const auto first = first_of(key)) {
            const auto [start, end] = *first;
            if (end >= due) return wake_by(key, end + 1);
            take_up(key, start);
            if (spec_.gives == Gives::results)
                results_->add_closed(group_of(key.current, end - 1), fresh_state(key.current), *events_);
            reset(state());
            key.current.log.clear(*pages_);
            key.has_current = false;
            key.closed_until = end;
        }
        // For one gap more, a record could be in time for a session of its own that overlaps the last.
        const Micros forgotten = key.closed_until + spec_.gap + 1;
        forgotten <= std::max(due, event_->reached) ? events_->erase() : wake_by(key, forgotten);
    }

    /// The start and the end of the key's first session.
    std::optional<std::pair<Micros, Micros>> first_of(const Sessions& key) const {
        const auto other = Collection::Cursor::in_place(key.others, *pages_);
        if (!other.is_done() && (!key.has_current || Stamp::time_in(other.key()) < key.current.start))
            return {{Stamp::time_in(other.key()), Session::last_in(other.value()) + spec_.gap}};
        if (key.has_current) return {{key.current.start, key.current.last + spec_.gap}};
        return std::nullopt;
    }

    SessionResults::Group group_of(const Session& session, Micros time) const {
        return {event_->number, session.start, session.last + spec_.gap, time};
    }

    /// The session with this start is about to become part of one that starts sooner.
    void report_gone(Micros start, Session& current) {
        if (spec_.gives != Gives::updates) return;
        results_->add_open({event_->number, start, start + spec_.gap, start, true}, fresh_state(current), *events_);
    }

    void set_aside_late() {
        if (spec_.gives == Gives::late_records) return out_->rows->push_back(event_->number);
        out_->late.push_back(
            {event_->number, "its time is " + row::timestamp_text(event_->time) + ", and its session had closed"});
    }

    void refuse(const Sessions& key, std::string why) {
        if (spec_.gives != Gives::late_records) out_->failures.push_back({event_->number, std::move(why)});
        drop_if_idle(key);
    }

    void drop_if_idle(const Sessions& key) {
        if (key.timer == end_of_time) events_->erase();
    }

    void reset(void* state) {
        inner().discard(state, *pages_);
        inner().destroy(state);
        inner().init(state);
    }

    void wake_by(Sessions& key, Micros due) { dataflow::wake_by(*events_, key.timer, due); }

    const detail::SessionSpec spec_;
    const std::shared_ptr<const SessionsType> type_;
    std::unique_ptr<detail::Aggregator> aggregator_;
    std::optional<SessionResults> results_;
    bool logs_ = false;
    detail::Pages* pages_ = nullptr;
    state::States spare_;
    Array<char> bytes_;

    // Of the present call.
    const Records* in_ = nullptr;
    detail::Events* events_ = nullptr;
    const Event* event_ = nullptr;
    Produced* out_ = nullptr;
    ByteRows packed_;
    bool is_resuming_ = false;
};

}  // namespace
}  // namespace keyline::dataflow

keyline::detail::NodeId keyline::detail::add_sessions(Graph& graph, NodeId input, SessionSpec spec) {
    using namespace dataflow;
    if (spec.gap <= 0 || spec.gap > longest_duration)
        throw Error("a session's gap must be from 1 microsecond to 10,000 years");
    StateSpec state = spec.window.state;
    const auto type = std::make_shared<SessionsType>(spec.gives == Gives::late_records ? no_state() : state.type);
    state.type = type;
    state.definition +=
        fmt::format(", in sessions {}us apart{}", spec.gap, spec.window.merges ? "" : ", with their records");
    // A session closes only once the watermark has passed its end, and its result's time lies just before that.
    return add_process(graph, input,
                       {.name = spec.window.name,
                        .make = [spec, type] { return std::make_unique<SessionWindows>(spec, type); },
                        .state = std::move(state),
                        .read_keys = spec.read_keys,
                        .sets_keys = spec.gives == Gives::updates,
                        .timers_run_out = true,
                        .fires_at_end = spec.gives == Gives::results,
                        .hold = spec.gives == Gives::results ? 1 : 0});
}
