#pragma once

#include "job/flow/live_rows.hpp"

#include <keyline/detail/graph.hpp>
#include <keyline/running.hpp>

namespace keyline::job {

/// A table, or a step's state, that can be read by key while the job runs.
struct LiveTable {
    /// The key's value as JSON, or nothing if it has none. That of a step with windows is a list of the open ones.
    /// `key` is one text, as `keyline state` takes it, or one for each field of a record. Any thread but the job's own
    /// may call it, and it blocks. Throws `NoRow`, or `Error` if the job does not answer.
    std::optional<std::string> read(const RunningJob& running, const std::vector<std::string>& key) const;

    std::string name;
    row::Type key_type;
    /// Unset for a state that is no table.
    std::optional<row::Type> row_type;

    /// The node that has the state, and that node's `Description`.
    detail::NodeId node = 0;
    std::string description;
    const RowAssembly* assembly = nullptr;
    /// The steps that follow it.
    std::vector<const RowMapping*> mappings;
};

/// The key has no row for a reason that is worth telling.
class NoRow : public Error {
public:
    using Error::Error;
};

/// All that can be read of a job. It points into the job's plan.
struct LiveTables {
    /// Throws `NoRow`, which says why there is none and what there is.
    const LiveTable& find(std::string_view name) const;

    std::vector<LiveTable> tables;
    /// The names of the sources and streams that cannot be read, each with the reason.
    std::vector<std::pair<std::string, std::string>> others;
};

}  // namespace keyline::job
