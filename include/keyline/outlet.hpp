#pragma once

#include <keyline/detail/embedding.hpp>
#include <keyline/detail/typed/output.hpp>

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
    friend struct detail::Internals;

    Outlet(detail::Intake& intake, detail::Emissions<T, Position>& emissions)
        : intake_(intake), emissions_(emissions) {}

    detail::Intake& intake_;
    detail::Emissions<T, Position>& emissions_;
};

struct Endless {};

/// An option of a coroutine source that never returns. Files are then written in place, rather than put there at the
/// end.
inline constexpr Endless endless;

}  // namespace keyline
