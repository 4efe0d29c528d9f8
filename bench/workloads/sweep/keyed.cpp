// State per key, and keyed singletons.
#include "input.hpp"

namespace keyline::sweep {
namespace {

using Number = std::int64_t;

constexpr auto running_sum = [](Number value, Number& sum) { return sum += value; };

void with_timers(Input& in) {
    const auto note = [span = in.span](Number, Time& due, Context<int>& context) {
        context.cancel_timer(due);
        context.set_timer(due = context.time() + span);
    };
    const auto end = [](Time, Time&, Context<int>& context) {
        context.emit(0);
        context.erase();
    };
    drain(in.values().process<Time>(note, on_timer(end)));
}

void with_list(Input& in) {
    drain(in.values().process<List<Number>>([](Number value, List<Number>& all, Context<Number>& context) {
        all.push_back(value);
        context.emit(all.front());
    }));
}

void with_map(Input& in) {
    drain(
        in.events().process<Map<Number, Number>>([](const Event& one, Map<Number, Number>& all, Context<Number>& out) {
            out.emit(all.get(one.other).value_or(0));
            all.put(one.other, one.value);
        }));
}

void cogrouped(Input& in) {
    const auto [evens, odds] = in.sides();
    const auto sum = commutative([](Number& total, const Event& one) { total += one.value; });
    drain(evens.cogroup(odds).fold(zero, sum, sum).updates());
}

void scanned(Input& in) {
    in.drive = [counts = in.events().count()](RunningJob& running) {
        running.wait();
        running.scan(counts, [](const std::string&, std::uint64_t) {});
    };
}

void checkpointed(Input& in) {
    in.options.state_dir = in.folder + "/state";
    drain(in.values().map_with_state(zero, running_sum));
    in.drive = [](RunningJob& running) { running.checkpoint(); };
}

void reshaped_table(Input& in) {
    const auto rows = in.events().latest().filter([](const Event& one) { return one.value % 2 == 0; });
    drain(rows.map(&Event::value).changes());
}

void greatest_of_groups(Input& in) {
    const auto rows = in.events().key_by([](const Event& one) { return one.time.count(); }).latest();
    const auto group = [make = in.make](const Event& one) { return make.text_of(one.key); };
    drain(rows.group_by(group).max(&Event::value).changes());
}

}  // namespace

Rows keyed_rows() {
    return {
        {"map_with_state", [](Input& in) { drain(in.values().map_with_state(zero, running_sum)); }},
        {"filter_with_state",
         [](Input& in) { drain(in.values().filter_with_state(zero, [](Number, Number& n) { return ++n % 2 == 0; })); }},
        {"flat_map_with_state",
         [](Input& in) {
             const auto emit_sum = [](Number value, Number& sum, Emitter<Number>& out) { out.emit(sum += value); };
             drain(in.values().flat_map_with_state(zero, emit_sum));
         }},
        {"for_each_with_state",
         [](Input& in) { in.values().for_each_with_state(zero, [](Number value, Number& sum) { sum += value; }); }},
        {"ttl", [](Input& in) { drain(in.values().map_with_state(zero, running_sum, ttl(in.span))); }},
        {"process-timers", with_timers},
        {"process-list", with_list},
        {"process-map", with_map},
        {"fold", [](Input& in) { drain(in.values().fold(zero, add).updates()); }},
        {"reduce", [](Input& in) { drain(in.values().reduce(add).updates()); }},
        {"count", [](Input& in) { drain(in.events().count().updates()); }},
        {"first", [](Input& in) { drain(in.events().first().entries()); }},
        {"latest", [](Input& in) { drain(in.events().latest().updates()); }},
        {"fold_early_stop",
         [](Input& in) { drain(in.values().fold_early_stop(0, [](int& n, Number) { return ++n == 2; }).entries()); }},
        {"cogroup", cogrouped},
        {"final", [](Input& in) { drain(in.values().fold(zero, add).final().updates()); }},
        {"changes", reshaped_table},
        {"key_count", [](Input& in) { drain(in.events().count().key_count().updates()); }},
        {"reaches", [](Input& in) { drain(in.events().count().reaches(2).entries()); }},
        {"group_by-sum",
         [](Input& in) { drain(in.events().latest().group_by(&Event::other).sum(&Event::value).changes()); }},
        {"group_by-max", greatest_of_groups},
        {"deduplicate", [](Input& in) { drain(in.events().deduplicate(&Event::other, in.span)); }},
        {"sorted_by_time", [](Input& in) { drain(in.values().sorted_by_time()); }},
        {"scan", scanned},
        {"checkpoint", checkpointed},
    };
}

}  // namespace keyline::sweep
