#include "dataflow/keyed/timer_queue.hpp"

#include <algorithm>

namespace keyline::dataflow {
namespace {

using detail::Collection;

class QueueType final : public StateType {
public:
    QueueType() : StateType(sizeof(Collection), alignof(Collection), false) {}

    void init(void* place) const override { new (place) Collection; }
    void destroy(void* state) const override { static_cast<Collection*>(state)->destroy(); }
    std::size_t heap_bytes(const void* state) const override {
        return static_cast<const Collection*>(state)->heap_bytes();
    }
    void encode(const void* state, Array<char>& out) const override {
        static_cast<const Collection*>(state)->encode(out);
    }
    void decode(std::string_view bytes, void* state) const override { static_cast<Collection*>(state)->decode(bytes); }
};

std::size_t bytes_of(const TimerQueue::Entry& entry) {
    return 3 * sizeof entry / 2 + (entry.key.is_long() ? std::string_view(entry.key).size() + 16 : 0);
}

TimerQueue::Entry read_entry(std::string_view stored) {
    return {due_of(stored), QueuedKey(stored.substr(sizeof(Micros)))};
}

}  // namespace

QueuedKey::QueuedKey(std::string_view key) {
    if (key.size() < bytes_.size()) {
        if (!key.empty()) detail::copy_bytes(reinterpret_cast<char*>(bytes_.data()), key.data(), key.size());
        bytes_.back() = static_cast<std::int8_t>(key.size());
        return;
    }
    const Far copy{new char[key.size()], static_cast<std::uint32_t>(key.size())};
    key.copy(copy.data, key.size());
    std::memcpy(bytes_.data(), &copy, sizeof copy);
    bytes_.back() = -1;
}

std::string stored_entry(Micros due, std::string_view key) {
    const std::uint64_t swapped = __builtin_bswap64(ordered::from_signed(due));
    std::string entry(sizeof swapped + key.size(), '\0');
    std::memcpy(entry.data(), &swapped, sizeof swapped);
    key.copy(entry.data() + sizeof swapped, key.size());
    return entry;
}

TimerQueue::TimerQueue(StepState& step, const Budget& budget, StepTable table)
    : step_(step),
      most_loose_bytes_(std::min<std::size_t>(budget.tables / 16, 16 << 20)),
      fetched_bytes_(std::min<std::size_t>(
          most_loose_bytes_ / 3 * step.space.keeper().storage().shard_count() / state::group_count, 4096)),
      kind_{.space = step.space,
            .layout = {std::make_shared<QueueType>(), true},
            .id = step.table_id(table),
            .has_any_group = true},
      queues_(std::make_shared<state::HotTable>(kind_, std::nullopt, step.is_restored())),
      head_of_(state::group_count, heads_.end()) {
    group_key_.own_words().resize(1);
}

Task<> TimerQueue::restore() {
    const state::Keeper& keeper = step_.space.keeper();
    const unsigned shards = keeper.storage().shard_count();
    Keys groups(true);
    for (unsigned group = 0; group < state::group_count; ++group) {
        if (state::owner_of(group, shards) == keeper.shard().index()) groups.own_words().push_back(group);
    }
    co_await queues_->load(groups);
    for (const std::uint64_t group : groups.words()) find_head(group, queue_of(group));
}

void TimerQueue::store(bool all) {
    sort_fresh();
    const auto leaving = std::ranges::partition(runs_, [&](const Run& run) { return run.was_stored && !all; });
    std::vector<std::tuple<unsigned, Micros, const Entry*>> sorted;
    for (const Run& run : leaving) {
        for (const Entry& entry : run.entries)
            sorted.emplace_back(state::group_of_bytes(entry.key, step_.saved.word_keys), entry.due, &entry);
    }
    std::ranges::sort(sorted);
    for (auto one = sorted.begin(); one != sorted.end();) {
        const unsigned group = std::get<0>(*one);
        Collection& queue = queue_of(group);
        for (; one != sorted.end() && std::get<0>(*one) == group; ++one) {
            const Entry& entry = *std::get<2>(*one);
            queue.put(step_.pages, stored_entry(entry.due, entry.key), {});
            count_out(entry);
        }
        find_head(group, queue);
    }
    runs_.erase(leaving.begin(), leaving.end());
    std::ranges::make_heap(runs_, starts_later);
}

void TimerQueue::add(Entry entry) {
    count_in(entry);
    first_fresh_ = std::min(first_fresh_, entry.due);
    fresh_.push_back(std::move(entry));
    if (loose_bytes_ > most_loose_bytes_) {
        store(false);
        if (loose_bytes_ > most_loose_bytes_ / 4 * 3) store(true);
    }
    if (fresh_.size() == 4 * batch_rows) sort_fresh();
}

void TimerQueue::count_in(const Entry& entry) {
    loose_bytes_ += bytes_of(entry);
    step_.space.account() += bytes_of(entry);
}

void TimerQueue::count_out(const Entry& entry) {
    loose_bytes_ -= bytes_of(entry);
    step_.space.account() -= bytes_of(entry);
}

bool TimerQueue::starts_later(const Run& a, const Run& b) {
    return a.first_due != b.first_due ? a.first_due > b.first_due : a.entries.back() > b.entries.back();
}

void TimerQueue::sort_fresh() {
    if (fresh_.empty()) return;
    if (!std::ranges::is_sorted(fresh_)) std::ranges::sort(fresh_);
    add_run(std::exchange(fresh_, {}), false);
    first_fresh_ = end_of_time;
}

void TimerQueue::add_run(std::vector<Entry> in_order, bool was_stored) {
    std::ranges::reverse(in_order);
    runs_.push_back({in_order.back().due, std::move(in_order), was_stored});
    std::ranges::push_heap(runs_, starts_later);
}

Micros TimerQueue::first_due() const {
    return std::min({first_fresh_, runs_.empty() ? end_of_time : runs_.front().first_due,
                     heads_.empty() ? end_of_time : heads_.begin()->first.due});
}

TimerQueue::Entry TimerQueue::take() {
    if (first_fresh_ == first_due()) sort_fresh();
    if (!heads_.empty() && (runs_.empty() || heads_.begin()->first < runs_.front().entries.back())) fetch();

    std::vector<Entry>& entries = runs_.front().entries;
    Entry entry = std::move(entries.back());
    entries.pop_back();
    count_out(entry);
    if (entries.size() >= 16 && entries.size() * 4 < entries.capacity()) entries.shrink_to_fit();
    if (entries.size() > 4) __builtin_prefetch(&entries.end()[-4]);
    if (entries.empty()) {
        std::swap(runs_.front(), runs_.back());
        runs_.pop_back();
    } else {
        runs_.front().first_due = entries.back().due;
    }
    // The standard heap would go to the bottom and back, although mostly the same run goes on.
    for (std::size_t place = 0, child = 1; child < runs_.size(); place = child, child = 2 * place + 1) {
        if (child + 1 < runs_.size() && starts_later(runs_[child], runs_[child + 1])) ++child;
        if (!starts_later(runs_[place], runs_[child])) break;
        std::swap(runs_[place], runs_[child]);
    }
    return entry;
}

std::vector<TimerQueue::Entry> TimerQueue::take_due(Micros horizon) {
    std::vector<Entry> due;
    while (due.size() < batch_rows && has_due(horizon)) due.push_back(take());
    return due;
}

void TimerQueue::fetch() {
    const unsigned group = heads_.begin()->second;
    Collection& queue = queue_of(group);
    const std::size_t enough = loose_bytes_ + fetched_bytes_;
    std::vector<Entry> run;
    for (auto entry = Collection::Cursor::in_place(queue, step_.pages); !entry.is_done() && loose_bytes_ <= enough;
         entry.advance())
        count_in(run.emplace_back(read_entry(entry.key())));
    const std::string end = stored_entry(run.back().due, run.back().key) + '\0';
    while (queue.erase_some(step_.pages, {}, end)) {
    }
    add_run(std::move(run), true);
    find_head(group, queue);
}

Collection& TimerQueue::queue_of(unsigned group) {
    group_key_.own_words()[0] = group;
    if (queues_->is_backed()) queues_->load_now(group_key_);
    void* state = nullptr;
    queues_->resolve(group_key_, 0, &state);
    return *static_cast<Collection*>(state);
}

/// After the group's queue has changed.
void TimerQueue::find_head(unsigned group, Collection& queue) {
    void* const state = &queue;
    queues_->measure({&state, 1});
    if (head_of_[group] != heads_.end()) heads_.erase(head_of_[group]);
    const auto first = Collection::Cursor::in_place(queue, step_.pages);
    head_of_[group] = first.is_done() ? heads_.end() : heads_.emplace(read_entry(first.key()), group).first;
}

}  // namespace keyline::dataflow
