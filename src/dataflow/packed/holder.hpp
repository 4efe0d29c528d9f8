#pragma once

#include "base/bytes.hpp"
#include "base/page.hpp"
#include "dataflow/packed/relations.hpp"

#include <keyline/detail/collection.hpp>

namespace keyline::dataflow {

/// The state of a key for which an operator holds packed records.
struct Held {
    detail::Collection entries;
    Bytes row{};
    /// Tells apart the entries of one time, in order of arrival.
    std::int64_t count = 0;
    Micros time = start_of_time;
    /// When its one timer is due.
    Micros timer = end_of_time;
};

std::shared_ptr<const StateType> held_type();

/// Makes sure that the present key's one timer, which is due at `timer`, fires by `due`.
void wake_by(detail::Events& events, Micros& timer, Micros due);

/// The key of an entry: the list that it is in, a time, and a number. Without the number, it comes before all the
/// entries of that time.
class Stamp {
public:
    Stamp(char list, Micros time);
    Stamp(char list, Micros time, std::uint64_t number);

    operator std::string_view() const { return {bytes_.data(), size_}; }

    static Micros time_in(std::string_view stamp);
    static std::uint64_t number_in(std::string_view stamp);

private:
    std::array<char, 18> bytes_;
    std::size_t size_;
};

/// A process whose state is `Held`, and whose outputs are packed rows. One event may take many calls: `handle` gives up
/// when there is enough to pass on, and is then called again for the same event. So it changes nothing but through
/// `sweep`, `sweep_back` and `erase` before the last of those has returned true.
class Holder : public detail::Process {
public:
    void bind(detail::Pages& pages) final { pages_ = &pages; }
    void run(Records& in, detail::Events& events, Produced& out) final;

protected:
    explicit Holder(std::size_t parts) : parts_(parts) {}

    /// Says whether it is done with the event. A key goes once it has no entries and no row, unless it `is_needed`.
    virtual bool handle(const detail::Event& event, Held& held) = 0;
    virtual bool is_needed(const Held& /*held*/) const { return false; }
    /// Called last in each call.
    virtual void finish(Produced& /*out*/) {}

    // Of the record in hand.
    std::string_view input(std::size_t part = 0) const { return input_->parts[part][event_->row]; }
    std::uint8_t input_tag() const { return input_->tag(event_->row); }

    void emit(std::initializer_list<std::string_view> parts, std::uint8_t tag, Micros time, bool with_riders = false);
    /// For output that is gathered before it is emitted.
    void count_output(std::size_t bytes) { work_ += bytes / bytes_per_work; }
    /// Sets the record aside as bad, and says so, if its time is too far away to reckon with.
    bool refuses_time();
    void set_aside_late(const std::string& why);

    /// Calls `visit(key, value)` for the entries in `[from, to)`. It must not use any collection.
    template <class Visit>
    bool sweep(const Held& held, std::string_view from, std::string_view to, Visit visit) {
        if (sweeps_++ < sweeps_done_ || held.entries.empty() || !page::is_less(from, to)) return end_sweep();
        for (auto entry = detail::Collection::Cursor::in_place(held.entries, *pages_, paused_at_ ? *paused_at_ : from);
             !entry.is_done() && page::is_less(entry.key(), to); entry.advance()) {
            if (is_full()) return pause_at(entry.key());
            visit(entry.key(), entry.value());
            ++work_;
        }
        return end_sweep();
    }

    /// The same, from the last to the first.
    template <class Visit>
    bool sweep_back(const Held& held, std::string_view from, std::string_view to, Visit visit) {
        if (sweeps_++ < sweeps_done_ || held.entries.empty() || !page::is_less(from, to)) return end_sweep();
        for (std::string before(paused_at_ ? *paused_at_ : to);;) {
            const auto [leaf, end] = held.entries.last_leaf(*pages_, before);
            const page::Index begin = page::lower_bound(leaf, from);
            for (page::Index index = end; index > begin; --index, ++work_)
                visit(page::key(leaf, index - 1), page::value(leaf, index - 1));
            if (begin != 0 || end == 0) break;
            before = page::key(leaf, 0);
            if (is_full()) return pause_at(before);
        }
        return end_sweep();
    }

    bool erase(Held& held, std::string_view from, std::string_view to);
    /// The time of the first entry of a list, or `end_of_time`.
    Micros first_time(const Held& held, char list) const;
    void wake_by(Held& held, Micros due) { dataflow::wake_by(*events_, held.timer, due); }

    detail::Pages& pages() const { return *pages_; }

private:
    /// How many bytes of output count as much as an entry that is visited.
    static constexpr std::size_t bytes_per_work = 32;

    bool is_full() const { return events_out_.size() >= 4 * batch_rows || work_ >= 16 * batch_rows; }
    bool is_idle(const Held& held) const { return held.entries.empty() && held.row.size() == 0 && !is_needed(held); }
    bool pause_at(std::string_view key);
    bool end_sweep();

    std::size_t parts_;
    detail::Pages* pages_ = nullptr;

    // Of the present call.
    detail::Events* events_ = nullptr;
    const PackedRows* input_ = nullptr;
    Produced* out_ = nullptr;
    std::unique_ptr<PackedRows> values_;
    Array<std::uint32_t> events_out_;
    Array<std::uint32_t> riding_;
    std::size_t work_ = 0;

    // Of the event in hand.
    const detail::Event* event_ = nullptr;
    bool was_idle_ = false;
    unsigned sweeps_ = 0;
    unsigned sweeps_done_ = 0;
    std::optional<std::string> paused_at_;
};

/// A `Holder` that is made of these arguments on each shard. Its timers only tidy up, unless the caller says otherwise.
template <class Made, class... Arguments>
detail::ProcessSpec holding(const detail::PackedStep& step, Arguments... arguments) {
    return {.name = step.name,
            .make = [=] { return std::make_unique<Made>(arguments...); },
            .state = {held_type(), step.word_keys, step.definition, step.description},
            .read_keys = step.read_keys,
            .ttl = step.ttl,
            .timers_run_out = true,
            .fires_at_end = false};
}

}  // namespace keyline::dataflow
