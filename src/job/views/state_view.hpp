#pragma once

#include "io/run/stored_state.hpp"
#include "job/aggregate/state.hpp"
#include "job/flow/description.hpp"

namespace keyline::job {

/// Shows the stored states of one step in the terms of its job file, or else as base64.
class StateView {
public:
    /// `description` is empty for a step of a library program. Throws `Error` if it is damaged.
    StateView(std::string_view description, detail::Pages& pages);

    /// Why a step of a job file is shown as base64, if it is.
    const std::string& warning() const { return warning_; }

    /// The canonical keys that a user may mean by this: it is read as bare text, and then as JSON. There are none if it
    /// is not of the key's type either way.
    std::vector<std::string> keys_for(const std::string& typed) const;
    std::string key_type() const { return description_ ? description_->key.to_string() : "given as base64"; }

    /// Appends a line of JSON for each row that the state holds. Throws `Error` if it is damaged.
    void write(const io::StoredState::Entry& entry, Array<char>& out) const;
    /// Whether its lines each have a window. If not, there is at most one, whose state is this row.
    bool has_windows(const io::StoredState::Entry& entry) const { return entry.window || has_sessions(); }
    /// A vector of one, or null if there is none.
    row::VectorPtr row_of(const io::StoredState::Entry& entry, Failures& failures) const;

private:
    bool has_sessions() const { return aggregate_ && description_->session_gap != 0; }
    row::VectorPtr key_of(const io::StoredState::Entry& entry) const;
    void make_aggregate();
    void write_sessions(const io::StoredState::Entry& entry, Array<char>& out) const;
    /// With an `error`, the state is not shown.
    void write_line(const io::StoredState::Entry& entry, std::string_view error, Array<char>& out) const;

    std::optional<Description> description_;
    detail::Pages& pages_;
    std::shared_ptr<const StateType> type_;  // Null if states are shown as base64.
    std::shared_ptr<const AggregateState> aggregate_;
    std::string warning_;
};

}  // namespace keyline::job
