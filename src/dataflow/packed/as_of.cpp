#include "dataflow/graph.hpp"
#include "dataflow/packed/holder.hpp"
#include "dataflow/packed/reshaping.hpp"
#include "dataflow/slicing.hpp"

namespace keyline::dataflow {
namespace {

using detail::Event;

constexpr char only_list = 0;

/// Holds the stream's records until the table's watermark has passed them. The table's rows go straight on, each with
/// the time from which it counts as its second part.
class Waiting final : public Holder {
public:
    Waiting() : Holder(2) {}

private:
    bool handle(const Event& event, Held& held) override {
        if (event.kind == Event::Kind::timer)
            return release(held, event.time >= latest_time ? end_of_time : event.time);
        if (refuses_time()) return true;
        const bool is_late = event.time < event.watermark;
        if ((input_tag() & right_side) != 0) {
            if (is_late) set_aside_late("records up to its watermark may have been looked up already");
            emit({input(), Stamp(only_list, std::max(event.time, event.watermark))}, right_side, event.time);
        } else if (is_late) {
            set_aside_late("the table's rows of that time were no longer kept");
        } else if (event.time < event.reached || input_tag() == PackedRows::matches_nothing) {
            emit({input(), {}}, input_tag(), event.time);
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
            emit({record, {}}, PackedRows::plain, Stamp::time_in(stamp));
        };
        if (!sweep(held, from, to, pass) || !erase(held, from, to)) return false;
        if (!held.entries.empty()) wake_by(held, first_time(held, only_list) + 1);
        return true;
    }
};

/// Keeps each key's rows by the time from which they count, for as long as a record may still ask. A version is its own
/// time, which is earlier if it came late, and then the row.
class Versions final : public Holder {
public:
    Versions() : Holder(2) {}

private:
    bool handle(const Event& event, Held& held) override {
        if (event.kind == Event::Kind::timer) return forget(held, event.time);
        if ((input_tag() & right_side) != 0) {
            add(held, event.time, Stamp::time_in(input(1)));
            return true;
        }
        const auto version = input_tag() == PackedRows::matches_nothing ? std::nullopt : version_at(held, event.time);
        emit({input(), version ? row_in(*version) : std::string_view()}, PackedRows::plain, event.time);
        return true;
    }

    void add(Held& held, Micros time, Micros counts_from) {
        if (time != counts_from) {
            const auto version = version_at(held, counts_from);
            if (version && Stamp::time_in(version->value) > time) return;
        }
        version_.assign(Stamp(only_list, time)).append(input());
        held.entries.put(pages(), Stamp(only_list, counts_from), version_);
        if (held.entries.size() > 1 || input().empty()) wake_by(held, counts_from + tidy_after);
    }

    bool forget(Held& held, Micros watermark) {
        if (const auto version = version_at(held, watermark)) {
            const Stamp end(only_list, Stamp::time_in(version->key) + (row_in(*version).empty() ? 1 : 0));
            if (!erase(held, Stamp(only_list, start_of_time), end)) return false;
        }
        const auto later = detail::Collection::Cursor::in_place(held.entries, pages(), Stamp(only_list, watermark + 1));
        if (!later.is_done()) wake_by(held, Stamp::time_in(later.key()) + tidy_after);
        return true;
    }

    std::optional<detail::Collection::Entry> version_at(const Held& held, Micros time) const {
        return held.entries.last(pages(), Stamp(only_list, time + 1));
    }

    static std::string_view row_in(const detail::Collection::Entry& version) {
        return std::string_view(version.value).substr(std::string_view(Stamp(only_list, 0)).size());
    }

    /// So that a key which changes often has few timers.
    static constexpr Micros tidy_after = 1'000'000;

    std::string version_;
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
    add_companion(graph, node, waiting, "waiting");
    return node;
}
