#include "dataflow/graph.hpp"
#include "dataflow/packed/holder.hpp"
#include "dataflow/packed/reshaping.hpp"
#include "dataflow/windows/slicing.hpp"
#include "row/time_text.hpp"

#include <fmt/core.h>

namespace keyline::dataflow {
namespace {

using detail::Event;
using detail::JoinRange;
using detail::JoinType;

/// A key's lists. A record that is still unmatched, and would be emitted for that, is in two.
enum List : char { lefts, rights, unmatched_lefts, unmatched_rights };

/// A record that is not late may still lie a whole range behind the watermark, and match one that lies another whole
/// range behind that. So a record is kept for both parts of the range, and only then is it known to stay unmatched.
class StreamJoin final : public Holder {
public:
    StreamJoin(JoinType type, std::optional<JoinRange> range) : Holder(2), type_(type), range_(range) {}

private:
    bool handle(const Event& event, Held& held) override {
        if (event.kind == Event::Kind::record) return add(event, held);
        const bool ends_all = event.kind == Event::Kind::expiry || event.time >= latest_time;
        const Micros end = ends_all ? end_of_time : event.time - span();
        if (!release(held, false, end) || !release(held, true, end)) return false;
        if (ends_all) {
            held.entries.clear(pages());
            return true;
        }
        for (const List list : lists()) {
            if (!erase(held, Stamp(list, start_of_time), Stamp(list, end))) return false;
        }
        for (const List list : lists()) {
            if (const Micros first = first_time(held, list); first != end_of_time) wake_for(held, list, first);
        }
        return true;
    }

    bool add(const Event& event, Held& held) {
        const bool is_right = (input_tag() & right_side) != 0;
        const Micros time = event.time;
        if (range_ && refuses_time()) return true;
        const Micros first = !range_ ? start_of_time : time - (is_right ? range_->after : range_->before);
        const Micros last = !range_ ? end_of_time - 1 : time + (is_right ? range_->before : range_->after);
        if (last < event.watermark) {
            set_aside_late("all that it could match, up to " + row::timestamp_text(last) +
                           ", lay behind the watermark");
            return true;
        }
        if ((input_tag() & PackedRows::matches_nothing) != 0) {
            if (keeps_unmatched(is_right)) emit_pair(is_right, input(), {}, time);
            return true;
        }

        const List others = is_right ? lefts : rights;
        const auto pair = [&](std::string_view stamp, std::string_view other) {
            emit_pair(is_right, input(), other, std::max(time, Stamp::time_in(stamp)));
            has_matched_ = true;
        };
        if (!sweep(held, Stamp(others, first), Stamp(others, last + 1), pair)) return false;
        const List lone = is_right ? unmatched_lefts : unmatched_rights;
        if (has_matched_ && keeps_unmatched(!is_right) && !erase(held, Stamp(lone, first), Stamp(lone, last + 1)))
            return false;

        keep(held, is_right ? rights : lefts, time);
        if (!std::exchange(has_matched_, false) && keeps_unmatched(is_right))
            keep(held, is_right ? unmatched_rights : unmatched_lefts, time);
        ++held.count;
        return true;
    }

    /// Emits one side's unmatched records with times before `end`.
    bool release(const Held& held, bool is_right, Micros end) {
        const List list = is_right ? unmatched_rights : unmatched_lefts;
        const auto alone = [&](std::string_view stamp, std::string_view record) {
            emit_pair(is_right, record, {}, Stamp::time_in(stamp));
        };
        return !keeps_unmatched(is_right) || sweep(held, Stamp(list, start_of_time), Stamp(list, end), alone);
    }

    void keep(Held& held, List list, Micros time) {
        held.entries.put(pages(), Stamp(list, std::min(time, end_of_time - 1), held.count), input());
        wake_for(held, list, time);
    }

    /// Only unmatched records need their exact time, so the others go some at a time.
    void wake_for(Held& held, List list, Micros time) {
        const bool is_unmatched = list >= unmatched_lefts;
        if (range_) {
            wake_by(held, time + span() + 1 + (is_unmatched ? 0 : span()));
        } else if (is_unmatched) {
            wake_by(held, latest_time);
        }
    }

    void emit_pair(bool is_right, std::string_view own, std::string_view other, Micros time) {
        if (is_right) return emit({other, own}, PackedRows::from_right, time);
        emit({own, other}, PackedRows::plain, time);
    }

    bool keeps_unmatched(bool is_right) const {
        return type_ == JoinType::outer || (type_ == JoinType::left && !is_right);
    }
    std::span<const List> lists() const {
        static constexpr std::array all{lefts, rights, unmatched_lefts, unmatched_rights};
        return std::span(all).first(2 + static_cast<std::size_t>(type_));
    }

    Micros span() const { return range_->before + range_->after; }

    JoinType type_;
    std::optional<JoinRange> range_;
    bool has_matched_ = false;  // The record in hand.
};

}  // namespace
}  // namespace keyline::dataflow

keyline::detail::NodeId keyline::detail::add_stream_join(Graph& graph, JoinSpec spec, std::optional<JoinRange> range) {
    using namespace dataflow;
    if (range &&
        (std::min(range->before, range->after) < 0 || std::max(range->before, range->after) > longest_duration))
        throw Error("each part of a join's range must be from 0 to 10,000 years");
    spec.step.definition += fmt::format(", {} ", name_of(spec.type));
    spec.step.definition +=
        range ? fmt::format("from {}us before to {}us after", range->before, range->after) : "for ever";

    ProcessSpec process = holding<StreamJoin>(spec.step, spec.type, range);
    process.fires_at_end = spec.type != JoinType::inner;
    if (spec.type != JoinType::inner) {
        process.hold = range ? range->before + range->after : end_of_time;
    } else if (range) {
        process.hold = std::max(range->before, range->after);
    }
    return add_process(graph, add_merge(graph, {spec.left, add_right_side(graph, spec.right)}), std::move(process));
}
