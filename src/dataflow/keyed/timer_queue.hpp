#pragma once

#include "base/budget.hpp"
#include "dataflow/keyed/step_state.hpp"

#include <array>
#include <bit>
#include <set>
#include <utility>

namespace keyline::dataflow {

/// A key's canonical bytes, in half the room of a string and cheaper to move, since a queue holds and sorts many.
class QueuedKey {
public:
    QueuedKey() = default;
    explicit QueuedKey(std::string_view key);
    QueuedKey(const QueuedKey& other) : QueuedKey(std::string_view(other)) {}
    QueuedKey(QueuedKey&& other) noexcept : bytes_(std::exchange(other.bytes_, {})) {}
    QueuedKey& operator=(QueuedKey other) noexcept {
        std::swap(bytes_, other.bytes_);
        return *this;
    }
    ~QueuedKey() {
        if (is_long()) delete[] far().data;
    }

    bool is_long() const { return bytes_.back() < 0; }
    operator std::string_view() const {
        return is_long() ? std::string_view(far().data, far().size) : std::string_view(near(), bytes_.back());
    }

    friend auto operator<=>(const QueuedKey& a, const QueuedKey& b) {
        return std::string_view(a) <=> std::string_view(b);
    }
    friend bool operator==(const QueuedKey& a, const QueuedKey& b) {
        return std::string_view(a) == std::string_view(b);
    }

private:
    struct Far {
        char* data;
        std::uint32_t size;
    };

    Far far() const { return std::bit_cast<Far>(bytes_); }
    const char* near() const { return reinterpret_cast<const char*>(bytes_.data()); }

    /// The key and last its size; or a `Far`, and last -1.
    std::array<std::int8_t, sizeof(Far)> bytes_{};
};

/// When each of a shard's keys next needs attention, in order of time and then key. It is stored as one collection for
/// each key group, so that it spills, and is shared out anew when the number of shards changes. Most entries are taken
/// before the next checkpoint, so they are put there only then, or when there are too many.
class TimerQueue {
public:
    struct Entry {
        Micros due = 0;
        QueuedKey key;

        friend auto operator<=>(const Entry&, const Entry&) = default;
    };

    TimerQueue(StepState& step, const Budget& budget, StepTable table = timer_table);
    TimerQueue(const TimerQueue&) = delete;
    TimerQueue& operator=(const TimerQueue&) = delete;
    ~TimerQueue() { step_.space.account() -= loose_bytes_; }

    /// Before anything else, if the step was restored.
    Task<> restore();
    /// Before a barrier.
    void store_all() { store(true); }

    void add(Entry entry);
    /// `end_of_time` if it is empty.
    Micros first_due() const;
    bool has_due(Micros horizon) const { return first_due() <= std::min(horizon, end_of_time - 1); }
    /// Removes the first.
    Entry take();
    /// Removes the first of those that are due, up to a batch of them.
    std::vector<Entry> take_due(Micros horizon);

private:
    struct Run {
        Micros first_due;
        /// Sorted, with the first at the back.
        std::vector<Entry> entries;
        bool was_stored;
    };

    static bool starts_later(const Run& a, const Run& b);

    void count_in(const Entry& entry);
    void count_out(const Entry& entry);
    void sort_fresh();
    void add_run(std::vector<Entry> in_order, bool was_stored);
    /// Those that were stored before are among the first to be due, so unless `all` they stay.
    void store(bool all);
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
    /// How much to fetch of a group at once, so that the runs of all groups take a third of that.
    const std::size_t fetched_bytes_;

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
