#include "dataflow/graph.hpp"
#include "dataflow/packed/holder.hpp"
#include "dataflow/packed/reshaping.hpp"
#include "dataflow/windows/slicing.hpp"

namespace keyline::dataflow {
namespace {

using detail::Event;

constexpr char only_list = 0;

/// Holds the stream's records until the table's watermark has passed them. The table's rows go straight on.
class Waiting final : public Holder {
public:
    Waiting() : Holder(1) {}

private:
    bool handle(const Event& event, Held& held) override {
        if (event.kind == Event::Kind::timer)
            return release(held, event.time >= latest_time ? end_of_time : event.time);
        if (refuses_time()) return true;
        const bool is_row = (input_tag() & right_side) != 0;
        if (event.time < event.watermark) {
            set_aside_late(is_row ? "later records may have been looked up already"
                                  : "the table's rows of that time were no longer kept");
        } else if (is_row || event.time < event.reached || input_tag() == PackedRows::matches_nothing) {
            emit({input()}, input_tag(), event.time);
        } else {
            held.entries.put(pages(), Stamp(only_list, event.time, held.count++), input());
            wake_by(held, event.time + 1);
        }
        return true;
    }

    bool release(Held& held, Micros end) {
        const Stamp from(only_list, start_of_time);
        const Stamp to(only_list, end);
        const auto pass = [&](std::string_view stamp, std::string_view record) {
            emit({record}, PackedRows::plain, Stamp::time_in(stamp));
        };
        if (!sweep(held, from, to, pass) || !erase(held, from, to)) return false;
        if (!held.entries.empty()) wake_by(held, first_time(held, only_list) + 1);
        return true;
    }
};

/// Keeps each key's rows by their times, for as long as a record may still ask.
class Versions final : public Holder {
public:
    Versions() : Holder(2) {}

private:
    bool handle(const Event& event, Held& held) override {
        if (event.kind == Event::Kind::timer) return forget(held, event.time);
        if ((input_tag() & right_side) != 0) {
            held.entries.put(pages(), Stamp(only_list, event.time), input());
            if (held.entries.size() > 1 || input().empty()) wake_by(held, event.time + tidy_after);
            return true;
        }
        const auto version = input_tag() == PackedRows::matches_nothing ? std::nullopt : version_at(held, event.time);
        emit({input(), version ? version->row : std::string_view()}, PackedRows::plain, event.time);
        return true;
    }

    bool forget(Held& held, Micros watermark) {
        if (const auto version = version_at(held, watermark)) {
            const Stamp end(only_list, version->time + (version->row.empty() ? 1 : 0));
            if (!erase(held, Stamp(only_list, start_of_time), end)) return false;
        }
        const auto later = detail::Collection::Cursor::in_place(held.entries, pages(), Stamp(only_list, watermark + 1));
        if (!later.is_done()) wake_by(held, Stamp::time_in(later.key()) + tidy_after);
        return true;
    }

    struct Version {
        Micros time;
        std::string_view row;  // It holds until the next call on any collection.
    };

    std::optional<Version> version_at(const Held& held, Micros time) const {
        const auto [leaf, end] = held.entries.last_leaf(pages(), Stamp(only_list, time + 1));
        if (end == 0) return std::nullopt;
        return Version{Stamp::time_in(page::key(leaf, end - 1)), page::value(leaf, end - 1)};
    }

    /// So that a key which changes often has few timers.
    static constexpr Micros tidy_after = 1'000'000;
};

}  // namespace
}  // namespace keyline::dataflow

keyline::detail::NodeId keyline::detail::add_lookup_as_of(Graph& graph, NodeId stream, NodeId table, PackedStep step) {
    using namespace dataflow;
    KEYLINE_CHECK(!step.ttl);
    step.definition += ", as of a time";
    ProcessSpec waits = holding<Waiting>(step);
    waits.name.clear();
    waits.fires_at_end = waits.awaits_table = true;
    const NodeId merged = add_lookup_merge(graph, {add_right_side(graph, table), stream}, Timekeeping::awaited);
    const NodeId waiting = add_process(graph, merged, std::move(waits));
    const NodeId node = add_process(graph, waiting, holding<Versions>(step));
    graph.nodes[node].delays = false;
    add_companion(graph, node, waiting, "waiting");
    return node;
}
