#include "dataflow/timer_queue.hpp"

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

}  // namespace

TimerQueue::Entry TimerQueue::entry(Micros due, std::string_view key) {
    const std::uint64_t swapped = __builtin_bswap64(ordered::from_signed(due));
    Entry entry(sizeof swapped + key.size(), '\0');
    std::memcpy(entry.data(), &swapped, sizeof swapped);
    key.copy(entry.data() + sizeof swapped, key.size());
    return entry;
}

TimerQueue::TimerQueue(StepState& step)
    : step_(step),
      kind_{.space = step.space,
            .layout = {std::make_shared<QueueType>(), true},
            .id = step.table_id(timer_table),
            .has_any_group = true},
      queues_(std::make_shared<state::HotTable>(kind_, std::nullopt, step.is_restored())),
      head_of_(state::group_count) {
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
    for (const std::uint64_t group : groups.words()) {
        if (auto first = queue_of(group).first(step_.pages)) set_head(group, std::move(first->key));
    }
}

Collection& TimerQueue::queue_of(unsigned group) {
    group_key_.own_words()[0] = group;
    if (queues_->is_backed()) queues_->load_now(group_key_);
    void* state = nullptr;
    queues_->resolve(group_key_, 0, &state);
    queues_->measure({&state, 1});
    return *static_cast<Collection*>(state);
}

void TimerQueue::set_head(unsigned group, Entry entry) {
    Entry& head = head_of_[group];
    if (!head.empty()) heads_.erase({head, group});
    head = std::move(entry);
    if (!head.empty()) heads_.emplace_hint(heads_.end(), head, group);
}

void TimerQueue::add(const Entry& entry) {
    const unsigned group = state::group_of_bytes(key_of(entry), step_.saved.word_keys);
    queue_of(group).put(step_.pages, entry, {});
    if (head_of_[group].empty() || entry < head_of_[group]) set_head(group, entry);
}

TimerQueue::Entry TimerQueue::take() {
    const unsigned group = heads_.begin()->second;
    heads_.erase(heads_.begin());
    Entry entry = std::exchange(head_of_[group], {});
    Collection& queue = queue_of(group);
    queue.erase(step_.pages, entry);
    if (auto next = queue.first(step_.pages)) set_head(group, std::move(next->key));
    return entry;
}

}  // namespace keyline::dataflow
