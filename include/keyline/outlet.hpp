#pragma once

#include <keyline/detail/embedding.hpp>
#include <keyline/detail/typed/state.hpp>
#include <keyline/detail/typed/steps.hpp>

namespace keyline {
namespace detail {

template <class T, class Position>
struct Emissions {
    std::optional<Position> position;
    std::optional<Expansion<T>> records;
};

}  // namespace detail

/// Takes the records of a coroutine source. `T` is a value or a `KeyValue`. Only the source's own tasks may call it.
template <class T, class Position>
class Outlet {
public:
    using Emitted = T;
    using Place = Position;

    Outlet(detail::Intake& intake, detail::Emissions<T, Position>& emissions)
        : intake_(intake), emissions_(emissions) {}
    Outlet(const Outlet&) = delete;
    Outlet& operator=(const Outlet&) = delete;
    ~Outlet() = default;

    /// Gives the job a record, which leaves when the coroutine next waits. `next` is the position from which the
    /// coroutine would go on after that record.
    void emit(T record, Position next) {
        if (!emissions_.records) emissions_.records.emplace(1);
        emissions_.records->add(std::move(record));
        emissions_.position.emplace(std::move(next));
        intake_.note_emitted();
    }

    /// Await this between records. It waits while the job is behind, and now and then lets the shard do other work.
    Task<> room() { return intake_.room(); }

private:
    detail::Intake& intake_;
    detail::Emissions<T, Position>& emissions_;
};

struct Endless {};

/// An option of a coroutine source that never returns. Files are then written in place, rather than put there at the
/// end.
inline constexpr Endless endless;

namespace detail {

template <class T>
std::string encoded(const T& value) {
    Array<char> bytes;
    write_state(bytes, value);
    return std::string(stored::view(bytes));
}

template <class T, class Position, class F>
class CoroutineLogic final : public SourceLogic {
public:
    explicit CoroutineLogic(const std::pair<F, Position>& start) : f_(start.first), emissions_{start.second, {}} {}

    void restore(std::string_view position) override { emissions_.position.emplace(read_state<Position>(position)); }

    Task<> run(Intake& intake) override {
        Position from = *emissions_.position;
        Outlet<T, Position> outlet(intake, emissions_);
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
    CoroutineSourceSpec spec{{},
                             AutomaticEncoding<Position>::definition(),
                             sizeof(T) + (Flat<T> ? 0 : 64),  // With a guess at what it owns.
                             is_endless};
    if constexpr (std::is_copy_constructible_v<F> && flaw_of<Position>() == Flaw::none)
        spec.make = factory<SourceLogic, CoroutineLogic<T, Position, F>>(std::pair(std::move(f), std::move(start)));
    return spec;
}

}  // namespace detail
}  // namespace keyline
