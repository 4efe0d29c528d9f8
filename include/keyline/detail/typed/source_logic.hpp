#pragma once

#include <keyline/detail/typed/state.hpp>
#include <keyline/detail/typed/steps.hpp>
#include <keyline/outlet.hpp>

// A host's coroutine source, as the core wants it.
namespace keyline::detail {

template <class T, class Position, class F>
class CoroutineLogic final : public SourceLogic {
public:
    explicit CoroutineLogic(const std::pair<F, Position>& start) : f_(start.first), emissions_{start.second, {}} {}

    void restore(std::string_view position) override { emissions_.position.emplace(read_state<Position>(position)); }

    Task<> run(Intake& intake) override {
        Position from = *emissions_.position;
        auto outlet = Internals::make<Outlet<T, Position>>(intake, emissions_);
        Task<> task = f_(from, outlet);
        co_await task;
    }

    Records take() override {
        const std::size_t count = emissions_.records->size();
        Produced made;
        emissions_.records->finish(made);
        emissions_.records.reset();
        return {count, std::move(made.values), std::move(made.keys), {}};
    }

    std::string save() const override { return encoded(*emissions_.position); }

private:
    F f_;
    Emissions<T, Position> emissions_;
};

/// The `Outlet` that the function takes last, or `Misuse`.
template <class F>
auto outlet_of() {
    if constexpr (requires(F f) { typename std::remove_pointer_t<decltype(last_parameter(std::function{f}))>::Place; })
        return decltype(last_parameter(std::function{std::declval<F>()})){};
    else
        return static_cast<Misuse*>(nullptr);
}

template <class F, class T, class Position>
concept IsSourceFunction = requires(F& f, Position& from, Outlet<T, Position>& outlet) {
    { f(from, outlet) } -> std::same_as<Task<>>;
};

template <class T, class Position, class F>
CoroutineSourceSpec source_spec(Position start, [[maybe_unused]] F f, bool is_endless) {
    check_copyable<F>();
    CoroutineSourceSpec spec{{}, AutomaticEncoding<Position>::definition(), bytes_of_record<T>, is_endless};
    if constexpr (std::is_copy_constructible_v<F> && flaw_of<Position>() == Flaw::none)
        spec.make = factory<SourceLogic, CoroutineLogic<T, Position, F>>(std::pair(std::move(f), std::move(start)));
    return spec;
}

}  // namespace keyline::detail
