#pragma once

#include <keyline/context.hpp>
#include <keyline/detail/typed/aggregator.hpp>

namespace keyline::detail {

/// In place of the function for timers.
struct NoTimers {};

inline NoTimers on_timer_in() { return {}; }
template <class First, class... Rest>
auto on_timer_in(const First& first, const Rest&... rest) {
    if constexpr (is_a<First, OnTimer>)
        return first.function;
    else
        return on_timer_in(rest...);
}

template <class K, class V, class S, class Emitted, class OnRecord, class OnDue>
class ProcessLogic final : public Process {
public:
    static constexpr bool has_timers = !std::is_same_v<OnDue, NoTimers>;

    struct Functions {
        OnRecord on_record;
        OnDue on_timer;
    };

    explicit ProcessLogic(const Functions& functions) : functions_(functions) {}

    void bind(Pages& pages) override { pages_ = &pages; }

    void run(Records& in, Events& events, Produced& out) override {
        const UsePages use(pages_);
        const auto input = in.size == 0 ? Input<K, V>{} : Input<K, V>::of(in);
        Expansion<Emitted> outputs(in.size);
        while (const Event* const event = events.next()) {
            if (event->kind == Event::Kind::expiry) continue;
            Context<Emitted> context(outputs, events, *event, has_timers);
            S& state = *static_cast<S*>(event->state);
            const auto handle = [&] {
                if (event->kind == Event::Kind::record) {
                    detail::consume(functions_.on_record, input.key(event->row), input.values[event->row], state,
                                    context);
                } else if constexpr (has_timers) {
                    detail::call(functions_.on_timer, key_at<K>(events.keys(), event->number), context.time(), state,
                                 context);
                }
            };
            if (!outputs.from_row(event->number, out.failures, [&] { all_or_nothing(state, handle); })) events.undo();
        }
        outputs.finish(out);
    }

private:
    Functions functions_;
    Pages* pages_ = nullptr;
};

template <class K, class V, class S, class Emitted, class F, class... Options>
ProcessSpec process_spec(F f, const Options&... options) {
    check_copyable<F>();
    using OnDue = decltype(on_timer_in(options...));
    check_takes_state<OnDue, K, Time, S, Context<Emitted>>();
    using Made = ProcessLogic<K, V, S, Emitted, F, OnDue>;
    return {.name = "process",
            .make = factory<Process, Made>(typename Made::Functions{std::move(f), on_timer_in(options...)}),
            .state = state_spec<K, S>(encoding_in<S>(options...)),
            .read_keys = read_keys<K>,
            .ttl = {},
            .sets_keys = !IsKept<typename Parts<Emitted>::Key>,
            .has_timers = Made::has_timers};
}

}  // namespace keyline::detail
