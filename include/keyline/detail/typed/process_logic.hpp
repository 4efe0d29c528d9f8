#pragma once

#include <keyline/context.hpp>
#include <keyline/detail/typed/aggregator.hpp>

namespace keyline::detail {

/// In place of the function for timers.
struct NoTimers {};

template <template <class...> class Option>
NoTimers handler_in() {
    return {};
}
template <template <class...> class Option, class First, class... Rest>
auto handler_in(const First& first, const Rest&... rest) {
    if constexpr (is_a<First, Option>)
        return first.function;
    else
        return handler_in<Option>(rest...);
}

template <class K, class V, class S, class Emitted, class OnRecord, class OnDue, class OnClock>
class ProcessLogic final : public Process {
public:
    static constexpr bool has_timers = !std::is_same_v<OnDue, NoTimers>;
    static constexpr bool has_clock_timers = !std::is_same_v<OnClock, NoTimers>;

    struct Functions {
        OnRecord on_record;
        OnDue on_timer;
        OnClock on_clock_timer;
    };

    explicit ProcessLogic(const Functions& functions) : functions_(functions) {}

    void bind(Pages& pages) override { pages_ = &pages; }

    void run(Records& in, Events& events, Produced& out) override {
        const UsePages use(pages_);
        const auto input = in.size == 0 ? Input<K, V>{} : Input<K, V>::of(in);
        Expansion<Emitted> outputs(in.size);
        while (const Event* const event = events.next()) {
            if (event->kind == Event::Kind::expiry) continue;
            auto context = Internals::make<Context<Emitted>>(outputs, events, *event, has_timers, has_clock_timers);
            S& state = *static_cast<S*>(event->state);
            const auto fire = [&]<class F>([[maybe_unused]] F& f) {
                if constexpr (!std::is_same_v<F, NoTimers>)
                    detail::call(f, key_at<K>(events.keys(), event->number), context.time(), state, context);
            };
            const auto handle = [&] {
                if (event->kind == Event::Kind::record) {
                    detail::consume(functions_.on_record, input.key(event->row), input.values[event->row], state,
                                    context);
                } else if (event->kind == Event::Kind::timer) {
                    fire(functions_.on_timer);
                } else {
                    fire(functions_.on_clock_timer);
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
    using OnDue = decltype(handler_in<OnTimer>(options...));
    using OnClock = decltype(handler_in<OnClockTimer>(options...));
    check_takes_state<OnClock, K, Time, S, Context<Emitted>>();
    check_takes_state<OnDue, K, Time, S, Context<Emitted>>();
    using Made = ProcessLogic<K, V, S, Emitted, F, OnDue, OnClock>;
    return {.name = "process",
            .make = factory<Process, Made>(typename Made::Functions{std::move(f), handler_in<OnTimer>(options...),
                                                                    handler_in<OnClockTimer>(options...)}),
            .state = state_spec<K, S>(encoding_in<S>(options...)),
            .read_keys = read_keys<K>,
            .ttl = {},
            .sets_keys = !IsKept<typename Parts<Emitted>::Key>,
            .has_timers = Made::has_timers,
            .has_clock_timers = Made::has_clock_timers};
}

}  // namespace keyline::detail
