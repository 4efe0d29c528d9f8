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
    return 3 * sizeof entry / 2 + (entry.key.size() < 16 ? 0 : entry.key.size() + 16);
}
bool starts_later(const std::vector<TimerQueue::Entry>& a, const std::vector<TimerQueue::Entry>& b) {
    return b.back() < a.back();
}

TimerQueue::Entry read_entry(std::string_view stored) {
    return {due_of(stored), std::string(stored.substr(sizeof(Micros)))};
}

}  // namespace

std::string stored_entry(Micros due, std::string_view key) {
    const std::uint64_t swapped = __builtin_bswap64(ordered::from_signed(due));
    std::string entry(sizeof swapped + key.size(), '\0');
    std::memcpy(entry.data(), &swapped, sizeof swapped);
    key.copy(entry.data() + sizeof swapped, key.size());
    return entry;
}

TimerQueue::TimerQueue(StepState& step, const Budget& budget, StepTable table)
    : step_(step),
      most_loose_bytes_(std::min<std::size_t>(budget.tables / 32, 16 << 20)),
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

void TimerQueue::store_all() {
    std::vector<std::tuple<unsigned, Micros, const std::string*>> all;
    runs_.push_back(std::exchange(fresh_, {}));
    for (const Run& run : runs_) {
        for (const Entry& entry : run)
            all.emplace_back(state::group_of_bytes(entry.key, step_.saved.word_keys), entry.due, &entry.key);
    }
    std::ranges::sort(all);
    for (auto one = all.begin(); one != all.end();) {
        const unsigned group = std::get<0>(*one);
        Collection& queue = queue_of(group);
        for (; one != all.end() && std::get<0>(*one) == group; ++one)
            queue.put(step_.pages, stored_entry(std::get<1>(*one), *std::get<2>(*one)), {});
        find_head(group, queue);
    }
    runs_.clear();
    first_fresh_ = end_of_time;
    step_.space.account() -= std::exchange(loose_bytes_, 0);
}

void TimerQueue::add(Entry entry) {
    count_in(entry);
    first_fresh_ = std::min(first_fresh_, entry.due);
    fresh_.push_back(std::move(entry));
    if (loose_bytes_ > most_loose_bytes_) store_all();
    if (fresh_.size() == 4 * batch_rows) sort_fresh();
}

void TimerQueue::count_in(const Entry& entry) {
    loose_bytes_ += bytes_of(entry);
    step_.space.account() += bytes_of(entry);
}

void TimerQueue::sort_fresh() {
    if (!std::ranges::is_sorted(fresh_)) std::ranges::sort(fresh_);
    add_run(std::exchange(fresh_, {}));
    first_fresh_ = end_of_time;
}

void TimerQueue::add_run(Run in_order) {
    std::ranges::reverse(in_order);
    runs_.push_back(std::move(in_order));
    std::ranges::push_heap(runs_, starts_later);
}

Micros TimerQueue::first_due() const {
    return std::min({first_fresh_, runs_.empty() ? end_of_time : runs_.front().back().due,
                     heads_.empty() ? end_of_time : heads_.begin()->first.due});
}

TimerQueue::Entry TimerQueue::take() {
    if (first_fresh_ == first_due()) sort_fresh();
    if (!heads_.empty() && (runs_.empty() || heads_.begin()->first < runs_.front().back())) fetch();

    // Mostly the same run goes on.
    const Run& first = runs_.front();
    const auto precedes = [&](std::size_t child) {
        return child >= runs_.size() || first.end()[-2] < runs_[child].back();
    };
    const bool goes_on = first.size() > 1 && precedes(1) && precedes(2);
    if (!goes_on) std::ranges::pop_heap(runs_, starts_later);
    Run& run = goes_on ? runs_.front() : runs_.back();
    Entry entry = std::move(run.back());
    run.pop_back();
    if (run.size() >= 16 && run.size() * 4 < run.capacity()) run.shrink_to_fit();
    if (run.empty()) {
        runs_.pop_back();
    } else if (!goes_on) {
        std::ranges::push_heap(runs_, starts_later);
    }
    loose_bytes_ -= bytes_of(entry);
    step_.space.account() -= bytes_of(entry);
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
    const std::size_t enough = loose_bytes_ + std::min<std::size_t>(most_loose_bytes_ / state::group_count / 2, 2048);
    Run run;
    for (auto entry = Collection::Cursor::in_place(queue, step_.pages); !entry.is_done() && loose_bytes_ <= enough;
         entry.advance())
        count_in(run.emplace_back(read_entry(entry.key())));
    const std::string end = stored_entry(run.back().due, run.back().key) + '\0';
    while (queue.erase_some(step_.pages, {}, end)) {
    }
    add_run(std::move(run));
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
