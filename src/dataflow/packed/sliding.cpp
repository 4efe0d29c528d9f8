#include "dataflow/graph.hpp"
#include "dataflow/packed/holder.hpp"
#include "dataflow/windows/slicing.hpp"
#include "dataflow/windows/windowing.hpp"

#include <fmt/core.h>
#include <keyline/detail/window_moves.hpp>

namespace keyline::dataflow {
namespace {

using detail::Event;
using detail::WindowMove;

/// A key's entries are its records by time, and its `time` is where its window ends.
class Sliding : public Holder {
protected:
    Sliding() : Holder(1) {}

    /// What comes just after the entries of this time.
    static Stamp after(Micros time) { return {0, time + 1}; }

    /// As `handle`, but it may leave moves to be passed on.
    virtual bool slide(const Event& event, Held& held) = 0;

    void step(const WindowMove& move) {
        move.write(moves_);
        count_output(move.record.size());
    }

    /// Makes the move for each entry that a sweep comes to.
    auto steps(WindowMove::Action action) {
        return [this, action](std::string_view stamp, std::string_view record) {
            step({action, Stamp::number_in(stamp), record});
        };
    }

    void pass_on(Micros time, bool reports) {
        if (moves_.empty()) return;
        emit({stored::view(moves_)}, reports ? PackedRows::reports : PackedRows::plain, time, reports);
        moves_.clear();
    }

private:
    bool handle(const Event& event, Held& held) final {
        const bool is_done = slide(event, held);
        pass_on(event.kind == Event::Kind::record ? event.time : event.time - 1, false);
        return is_done;
    }

    Array<char> moves_;
};

/// A record that is out of order moves the window back, so its cost is the number of records that it comes behind.
class Trailing final : public Sliding {
public:
    explicit Trailing(Micros span) : span_(span) {}

private:
    bool slide(const Event& event, Held& held) override {
        if (event.kind != Event::Kind::record) return forget(event, held);
        if (refuses_time()) return true;
        const bool is_late = event.time < event.watermark;
        if (event.time + span_ > event.watermark) {
            if (!held.entries.empty() && !move(held, event.time)) return false;
            held.time = event.time;
            held.entries.put(pages(), Stamp(0, event.time, held.count), input());
            step({WindowMove::add_last, static_cast<std::uint64_t>(held.count++), input()});
            pass_on(event.time, !is_late);
            wake_by(held, due_for(event.time));
        }
        if (is_late) set_aside_late("its trailing window had closed");
        return true;
    }

    bool move(const Held& held, Micros to) {
        const Micros from = held.time;
        if (to >= from) {
            return sweep(held, after(from - span_), after(std::min(from, to - span_)),
                         steps(WindowMove::remove_first)) &&
                   sweep(held, after(std::max(from, to - span_)), after(to), steps(WindowMove::add_last));
        }
        return sweep_back(held, after(std::max(to, from - span_)), after(from), steps(WindowMove::remove_last)) &&
               sweep_back(held, after(to - span_), after(std::min(to, from - span_)), steps(WindowMove::add_first));
    }

    bool forget(const Event& event, Held& held) {
        const Micros last =
            event.kind == Event::Kind::expiry || event.time >= latest_time ? latest_time : event.time - span_;
        const auto leave = steps(WindowMove::remove_first);
        if (last < held.time && !sweep(held, after(held.time - span_), after(last), leave)) return false;
        if (!erase(held, Stamp(0, start_of_time), after(last))) return false;
        if (last >= held.time) step({WindowMove::remove_all});
        if (!held.entries.empty()) wake_by(held, due_for(first_time(held, 0)));
        return true;
    }

    /// Somewhat later than a record could go, so that many go at once.
    Micros due_for(Micros time) const { return time + span_ + span_ / 4; }

    Micros span_;
};

/// A record's number stands for its time.
class Counting final : public Sliding {
public:
    Counting(std::int64_t count, std::int64_t every) : count_(count), every_(every) {}

private:
    bool slide(const Event& event, Held& held) override {
        if (event.kind != Event::Kind::record) {
            step({WindowMove::remove_all});
            return true;
        }
        const std::int64_t number = held.count;
        const bool overlaps = every_ != count_;
        if (number >= count_ && (number - count_) % every_ == 0) {
            const Stamp first(0, start_of_time);
            const Stamp kept(0, number - count_ + every_);
            if (!sweep(held, first, kept, steps(WindowMove::remove_first)) || !erase(held, first, kept)) return false;
        }
        ++held.count;
        const bool is_complete = held.count >= count_ && (held.count - count_) % every_ == 0;
        if (overlaps) held.entries.put(pages(), Stamp(0, number, number), input());
        step({WindowMove::add_last, static_cast<std::uint64_t>(number), input()});
        pass_on(event.time, is_complete);
        if (is_complete && !overlaps) {
            step({WindowMove::remove_all});
            held.count = 0;
        }
        return true;
    }

    bool is_needed(const Held& held) const override { return held.count != 0; }

    std::int64_t count_;
    std::int64_t every_;
};

}  // namespace
}  // namespace keyline::dataflow

void keyline::detail::check_sliding(const SlidingSpec& spec) {
    if (spec.count == 0 && spec.every == 0) {
        if (spec.span > 0 && spec.span <= dataflow::longest_duration) return;
        throw Error("a window must last from 1 microsecond to 10,000 years, or count at least 1 record");
    }
    if (spec.count < 1 || spec.every < 1) throw Error("a window must count at least 1 record, and so must its step");
    if (spec.every > spec.count)
        throw Error(
            "windows that come less often than they count would leave records out; use a step of at most the count");
}

keyline::detail::NodeId keyline::detail::add_sliding(Graph& graph, NodeId input, SlidingSpec spec) {
    using namespace dataflow;
    check_sliding(spec);
    if (spec.count == 0) {
        spec.step.definition += fmt::format(", trailing {}us", spec.span);
        const NodeId node = add_process(graph, input, holding<Trailing>(spec.step, spec.span));
        graph.nodes[node].delays = false;
        return node;
    }
    spec.step.definition += fmt::format(", over {} records every {}", spec.count, spec.every);
    ProcessSpec process = holding<Counting>(spec.step, spec.count, spec.every);
    process.has_timers = false;
    const NodeId node = add_process(graph, input, std::move(process));
    graph.nodes[node].delays = false;
    return node;
}
