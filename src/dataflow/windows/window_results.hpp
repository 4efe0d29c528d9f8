#pragma once

#include "dataflow/windows/panes.hpp"

namespace keyline::dataflow {

/// Collects the groups of closing windows, in order of end and key, and makes batches of their results.
class WindowResults {
public:
    /// With `pages`, each state belongs to one window, and its collections go when that has closed.
    WindowResults(const detail::StateSpec& spec, detail::Aggregator& aggregator, const Setup& setup,
                  detail::Pages* pages);

    bool empty() const { return states_.empty(); }
    bool is_full() const;

    /// Adds a group whose state is made of these parts, which lie in pages that have been passed to `keep`.
    void add(std::string_view key, std::span<const detail::StateRun> parts, Micros start, Micros end);
    void keep(const std::shared_ptr<state::Scan::Page>& page);

    /// The results of the groups that were added since the last call, as what time set off in this chunk.
    Batch take(ChunkNumber chunk);

private:
    detail::Aggregator& aggregator_;
    const Setup& setup_;
    detail::Pages* collections_;

    Keys keys_;
    ByteRows tails_;
    Array<void*> states_;
    Array<Micros> starts_;
    Array<Micros> ends_;
    state::States merged_;
    Array<detail::StateRun> to_merge_;
    std::vector<std::shared_ptr<state::Scan::Page>> pages_;
    std::size_t page_bytes_ = 0;
};

}  // namespace keyline::dataflow
