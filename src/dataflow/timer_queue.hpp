#pragma once

#include "dataflow/step_state.hpp"

#include <set>

namespace keyline::dataflow {

/// When each of a shard's keys next needs attention, in order of time and then key. It is stored as one collection for
/// each key group, so that it spills, and is shared out anew when the number of shards changes.
class TimerQueue {
public:
    /// A time in its ordered form, and then a key's canonical bytes.
    using Entry = std::string;
    static Entry entry(Micros due, std::string_view key);
    static Micros due_of(std::string_view entry) { return ordered::to_signed(ordered::read_word(entry)); }
    static std::string_view key_of(std::string_view entry) { return entry.substr(sizeof(Micros)); }

    explicit TimerQueue(StepState& step);

    /// Before anything else, if the step was restored.
    Task<> restore();

    void add(const Entry& entry);
    bool has_due(Micros horizon) const { return !heads_.empty() && due_of(heads_.begin()->first) <= horizon; }
    /// Removes the first.
    Entry take();

private:
    detail::Collection& queue_of(unsigned group);
    void set_head(unsigned group, Entry entry);

    StepState& step_;
    state::TableKind kind_;
    std::shared_ptr<state::HotTable> queues_;
    Keys group_key_{true};
    /// Each group's first entry, or nothing.
    std::vector<Entry> head_of_;
    std::set<std::pair<std::string_view, unsigned>> heads_;
};

}  // namespace keyline::dataflow
