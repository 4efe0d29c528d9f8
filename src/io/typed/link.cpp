#include "dataflow/graph.hpp"

#include <keyline/detail/typed/link.hpp>
#include <keyline/detail/typed/typed_column.hpp>
#include <keyline/error.hpp>

#include <algorithm>

namespace keyline::detail {
namespace {

class SetNoKey final : public Logic {
public:
    void apply(Records& in, std::size_t, void* const*, Produced& out) override {
        Objects<NoKey> keys;
        keys.reserve(in.size);
        keys.set_size(in.size);
        out.keys = KeysOf<NoKey>::of(std::move(keys));
    }
};

}  // namespace

Timing least_timing(Timing one, Timing other) {
    return (one == Timing::none) != (other == Timing::none) ? Timing::mixed : std::min(one, other);
}

Link Link::generate(const std::shared_ptr<Plan>& plan, std::uint64_t count, std::size_t record_bytes,
                    GeneratorSpec::Fill fill, bool sets_keys) {
    const NodeId node = add_generator(plan->edit(), {count, record_bytes, [fill = std::move(fill)] { return fill; }});
    return of_source(plan, node, sets_keys);
}

Link Link::coroutine(const std::shared_ptr<Plan>& plan, CoroutineSourceSpec spec, bool sets_keys) {
    return of_source(plan, add_coroutine_source(plan->edit(), std::move(spec)), sets_keys);
}

Link Link::transform(TransformSpec spec) const {
    const bool sets_keys = spec.sets_keys;
    Link next = at(add_transform(plan->edit(), node, std::move(spec)));
    next.has_keys |= sets_keys;
    return next;
}

Link Link::keyed(TransformSpec step, StateSpec state, std::optional<Ttl> ttl, ReadKeys read_keys,
                 bool may_vacate) const {
    KeyedSpec spec{std::move(step), std::move(state), time_to_live(ttl), std::move(read_keys), may_vacate};
    const Link input = with_keys();
    return input.at(add_keyed(plan->edit(), input.node, std::move(spec)));
}

Link Link::process(ProcessSpec spec, std::optional<Ttl> ttl) const {
    if (spec.has_timers) require_times("a timer");
    spec.ttl = time_to_live(ttl);
    const Link input = with_keys();
    return input.at(add_process(plan->edit(), input.node, std::move(spec)));
}

Link Link::window(WindowSpec spec) const {
    const bool is_global = spec.windows.size == 0;
    const Link input = with_keys();
    Link next = input.at(add_window(plan->edit(), input.node, std::move(spec)));
    if (is_global) next.timing = Timing::none;
    return next;
}

Link Link::watermark(std::optional<Duration> max_delay) const {
    const Micros unstated = dataflow::never_ends(plan->edit(), node) ? dataflow::delay_for_expiry : end_of_time;
    Link next = at(add_watermark(plan->edit(), node, "with_time", max_delay ? max_delay->count() : unstated));
    next.timing = max_delay ? Timing::watermark : Timing::times;
    return next;
}

Link Link::merge(std::initializer_list<Link> others) const {
    std::vector<Link> inputs{*this};
    inputs.insert(inputs.end(), others);
    if (std::ranges::any_of(inputs, [&](const Link& input) { return input.plan != plan; })) {
        throw Error("only streams of the same job can be merged");
    }
    const bool any_has_keys = std::ranges::any_of(inputs, &Link::has_keys);
    std::vector<NodeId> nodes;
    nodes.reserve(inputs.size());
    for (const Link& input : inputs) nodes.push_back(any_has_keys ? input.with_keys().node : input.node);

    Link next = at(add_merge(plan->edit(), std::move(nodes)));
    for (const Link& input : inputs) next.timing = least_timing(next.timing, input.timing);
    next.has_keys = any_has_keys;
    return next;
}

Link Link::async(AsyncSpec spec) const {
    const bool sets_keys = spec.sets_keys;
    Link next = at(add_async(plan->edit(), node, std::move(spec)));
    next.has_keys |= sets_keys;
    return next;
}

Link Link::custom_sink(CustomSinkSpec spec) const { return at(add_custom_sink(plan->edit(), node, std::move(spec))); }

Link Link::followed() const { return at(dataflow::add_followed_table(plan->edit(), node)); }

Link Link::gather() const { return at(add_gather(plan->edit(), node)); }

void Link::rename(std::string name) const {
    if (name.empty()) throw Error("a name cannot be empty");
    detail::rename(plan->edit(), named, std::move(name));
}

Link Link::with_keys() const {
    if (has_keys) return *this;
    return transform({.name = "key", .make = [] { return std::make_unique<SetNoKey>(); }, .sets_keys = true})
        .as_preparation();
}

Link Link::at(NodeId other) const { return {plan, other, other, timing, has_keys}; }

Link Link::named_as(const Link& other) const {
    if (node > other.named) plan->edit().nodes[node].stands_for = other.named;
    return {plan, node, other.named, timing, has_keys};
}

Link Link::as_preparation() const {
    plan->edit().nodes[node].prepares = true;
    return *this;
}

std::optional<TimeToLive> Link::time_to_live(std::optional<Ttl> ttl) const {
    if (!ttl) return std::nullopt;
    if (ttl->duration <= Duration::zero()) throw Error("a time to live must be more than 0");
    if (timing == Timing::mixed) require_times("a time to live");
    using Clock = TimeToLive::Clock;
    if (timing == Timing::none) return TimeToLive{ttl->duration.count(), Clock::wall};
    const Clock without_delay = dataflow::never_ends(plan->edit(), node) ? Clock::either_time : Clock::record_time;
    return TimeToLive{ttl->duration.count(), timing == Timing::watermark ? Clock::watermark : without_delay};
}

void Link::require_times(std::string_view needed_by) const {
    const std::string need = std::string(needed_by) + " needs event times, but ";
    if (timing == Timing::none) throw Error(need + "the stream has none; call with_time first");
    if (timing == Timing::mixed)
        throw Error(need + "only some of the merged streams have them; call with_time on each, or after the merge");
    if (timing == Timing::times && dataflow::never_ends(plan->edit(), node)) {
        throw Error(std::string(needed_by) +
                    " would wait for ever, since its source never ends; give with_time a max_delay");
    }
}

}  // namespace keyline::detail
