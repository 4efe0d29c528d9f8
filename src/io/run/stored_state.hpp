#pragma once

#include "checkpoint/manifest.hpp"
#include "dataflow/reading/inspection.hpp"

#include <keyline/detail/collection.hpp>

namespace keyline::io {

/// The last checkpoint of a state folder, read without the job and without changing anything. The job may be running.
class StoredState {
public:
    using Entry = dataflow::StateEntry;

    /// Throws `Error` if the folder has no checkpoint that can be read.
    explicit StoredState(const std::string& folder);

    const dataflow::Snapshot& snapshot() const { return manifest_.snapshot; }
    /// How far a source, a watermark, a window or a sink has got, in words. Empty if there is nothing to say.
    static std::string position_of(const dataflow::Part& part);

    /// Visits the states of a step, or of one of its keys, in no promised order.
    void for_each(const dataflow::Part& step, std::optional<std::string_view> key,
                  const std::function<void(const Entry&)>& visit) const;
    /// Of the step's collections. They cannot be changed.
    std::unique_ptr<detail::Pages> pages_of(const dataflow::Part& step) const;

private:
    checkpoint::Manifest manifest_;
    std::unique_ptr<state::Store> store_;  // Null if nothing is stored.
};

}  // namespace keyline::io
