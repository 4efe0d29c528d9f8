#pragma once

#include "base/budget.hpp"
#include "dataflow/keyed/step_state.hpp"

#include <set>

namespace keyline::dataflow {

/// When each of a shard's keys next needs attention, in order of time and then key. It is stored as one collection for
/// each key group, so that it spills, and is shared out anew when the number of shards changes. Most entries are taken
/// before the next checkpoint, so they are put there only then, or when there are too many.
class TimerQueue {
public:
    struct Entry {
        Micros due = 0;
        std::string key;  // Its canonical bytes.

        friend auto operator<=>(const Entry&, const Entry&) = default;
    };

    TimerQueue(StepState& step, const Budget& budget, StepTable table = timer_table);
    TimerQueue(const TimerQueue&) = delete;
    TimerQueue& operator=(const TimerQueue&) = delete;
    ~TimerQueue() { step_.space.account() -= loose_bytes_; }

    /// Before anything else, if the step was restored.
    Task<> restore();
    /// Before a barrier.
    void store_all();

    void add(Entry entry);
    /// `end_of_time` if it is empty.
    Micros first_due() const;
    bool has_due(Micros horizon) const { return first_due() <= std::min(horizon, end_of_time - 1); }
    /// Removes the first.
    Entry take();
    /// Removes the first of those that are due, up to a batch of them.
    std::vector<Entry> take_due(Micros horizon);

private:
    /// Sorted, with the first at the back.
    using Run = std::vector<Entry>;

    void count_in(const Entry& entry);
    void sort_fresh();
    void add_run(Run in_order);
    /// Makes some of the first stored entries loose.
    void fetch();
    detail::Collection& queue_of(unsigned group);
    void find_head(unsigned group, detail::Collection& queue);

    StepState& step_;

    // The entries that are in no collection. New ones are sorted some thousands at a time, or when one of them is next.
    std::vector<Entry> fresh_;
    Micros first_fresh_ = end_of_time;
    std::vector<Run> runs_;  // A heap.
    std::size_t loose_bytes_ = 0;
    const std::size_t most_loose_bytes_;

    state::TableKind kind_;
    std::shared_ptr<state::HotTable> queues_;
    Keys group_key_{true};
    /// The first stored entry of each group that has any.
    using Heads = std::set<std::pair<Entry, unsigned>>;
    Heads heads_;
    std::vector<Heads::iterator> head_of_;
};

/// A time in its ordered form, and then a key's canonical bytes.
std::string stored_entry(Micros due, std::string_view key = {});
inline Micros due_of(std::string_view entry) { return ordered::to_signed(ordered::read_word(entry)); }

}  // namespace keyline::dataflow
