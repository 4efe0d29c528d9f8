#pragma once

#include "dataflow/keyed/headed_type.hpp"

#include <keyline/detail/collection.hpp>

#include <functional>
#include <memory>

namespace keyline::dataflow {

/// One session, apart from the front end's state.
struct Session {
    /// Appends all but its start, and then the state.
    void encode(const StateType& type, const void* state, Array<char>& out) const;
    /// Overwrites a session that has no log, and an initial state.
    void decode(std::string_view bytes, const StateType& type, void* state);
    static Micros last_in(std::string_view encoded) { return stored::read_fixed<Micros>(encoded); }

    Micros start = 0;
    Micros last = 0;
    /// Its records by their numbers, unless states merge.
    detail::Collection log;
    /// Sessions have grown together, so the state has to be made again from the log.
    bool is_stale = false;
};

/// A key's open sessions. The one that had a record last is ready for the next, and its state follows this.
struct Sessions {
    void destroy() {
        current.log.destroy();
        others.destroy();
    }

    std::size_t heap_bytes() const { return current.log.heap_bytes() + others.heap_bytes(); }

    Session current;
    bool has_current = false;
    /// The rest, encoded, by their starts.
    detail::Collection others;
    /// The end of the last that has closed.
    Micros closed_until = start_of_time;
    Micros timer = end_of_time;
    std::uint64_t count = 0;  // Of the records that have been logged.
};

class SessionsType final : public HeadedType<Sessions> {
public:
    using HeadedType::HeadedType;

    void prefetch(const void* sessions, bool further) const override { header(sessions).others.prefetch(further); }
    void encode(const void* sessions, Array<char>& out) const override;
    void decode(std::string_view bytes, void* sessions) const override;
};

std::shared_ptr<const StateType> no_state();

/// Visits the sessions in a key's encoded state, each with the front end's encoded state.
void for_each_session(std::string_view encoded, detail::Pages& pages,
                      const std::function<void(const Session& session, std::string_view state)>& visit);

}  // namespace keyline::dataflow
