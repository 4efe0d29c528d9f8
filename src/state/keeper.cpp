#include "state/keeper.hpp"

#include <algorithm>

namespace keyline::state {
namespace {

using runtime::Task;

constexpr std::size_t most_write_bytes = 192 << 20;
/// A read that takes longer has waited for the disk, which serves many at once.
constexpr runtime::Duration cached_read_time{25};
constexpr std::size_t most_readers = 16;

}  // namespace

Keeper::Keeper(runtime::Shard& shard, Storage& storage, std::size_t share_bytes, std::size_t resident_target)
    : shard_(shard),
      storage_(storage),
      share_(share_bytes),
      write_bytes_(std::min(share_ / 14, most_write_bytes)),
      pressure_(shard.platform(), share_, resident_target, storage.shard_count()) {}

Task<> Keeper::run() {
    const auto has_work = [this] {
        pressure_.look(table_bytes_);
        if (unevictable_ != 0 && std::exchange(last_cut_, storage_.last_cut()) != storage_.last_cut()) unevictable_ = 0;
        return unswept_spaces_ != 0 || std::ranges::any_of(to_flush_, can_flush) || should_evict() ||
               growths_seen_ != storage_.growths();
    };
    while (true) {
        co_await shard_.yield_until(has_work);
        if (unswept_spaces_ != 0) {
            co_await sweep();
            if (should_evict()) co_await evict();
        } else if (std::ranges::any_of(to_flush_, can_flush)) {
            co_await flush_one();
        } else if (growths_seen_ != storage_.growths()) {
            growths_seen_ = storage_.growths();
            for (HotTable* table : tables_) table->grow_if_nearly_full();
        } else {
            co_await evict();
        }
    }
}

Task<> Keeper::write() {
    if (outgoing_.empty()) co_return;
    const Writes writes = std::exchange(outgoing_, {});
    writing_bytes_ = writes.bytes();
    const std::function<void()> work = [&] { storage_.write(writes); };
    co_await shard_.offload(work, runtime::Work::heavy);
    writing_bytes_ = 0;
}

Task<> Keeper::sweep() {
    while (!unswept_.empty() && !has_enough_to_write()) {
        if (unswept_.front()->sweep_some()) {
            co_await shard_.take_turns();
        } else {
            unswept_.pop_front();
        }
    }
    const std::size_t swept = unswept_.empty() ? unswept_spaces_ : 0;
    co_await write();
    if (swept == 0) co_return;
    unswept_spaces_ -= swept;
    unevictable_ = 0;
    storage_.note_swept(swept);
}

/// Goes round all segments of all tables, as a clock does. An entry that was used more than once since the last round
/// stays, and is not written. The others are packed while that gains much, and then go to the store together.
Task<> Keeper::evict() {
    struct Victim {
        std::shared_ptr<HotTable> table;
        std::size_t segment;
    };
    const auto can_start = [this] { return tables_.empty() || !tables_.front()->loading_; };
    co_await shard_.until(can_start);
    std::vector<Victim> victims;
    for (std::size_t chosen_bytes = 0; chosen_bytes < write_bytes_ && !has_enough_to_write() && !tables_.empty();) {
        const Victim victim{tables_.front()->shared_from_this(), tables_.front()->next_victim_};
        HotTable& table = *victim.table;
        if (!victims.empty() && victims.front().table == victim.table && victims.front().segment == victim.segment)
            break;
        table.track();
        table.spare_large_states(*table.segments_[victim.segment]);
        // Once a segment goes to the store its neighbours follow, to make a file of some size.
        const bool follows = !victims.empty() && victims.back().table == victim.table;
        // A table that waits for a read counts on finding the batch's other keys in their slots.
        if (!follows && table.loading_) break;
        if (!follows && table.pins_ == 0 && table.pack(victim.segment)) {
            fruitless_turns_ = 0;
            pass_victim();
            co_await shard_.take_turns();
            if (victims.empty()) co_return;
            break;
        }
        victims.push_back(victim);
        chosen_bytes += table.segments_[victim.segment]->weight();
        if (table.pins_ != 0 || table.kind().space.is_frozen() || table.write_dirty(victim.segment, false))
            pass_victim();
        // A file that went on with the first segment would span all groups, and so overlap every other.
        if (table.segments_.size() > 1 && table.next_victim_ == 0) break;
        co_await shard_.take_turns();
    }
    co_await write();

    bool freed = false;
    for (const Victim& victim : victims) {
        HotTable& table = *victim.table;
        const auto not_loading = [&] { return !table.loading_; };
        co_await shard_.until(not_loading);
        if (table.pins_ != 0) continue;
        const std::size_t before = table_bytes_;
        table.evict_clean(victim.segment, false);
        freed |= table_bytes_ < before;
        if (table.size() == 0 && table.kind().on_emptied) table.kind().on_emptied(table);
    }
    if (freed) fruitless_turns_ = 0;
    if (fruitless_turns_ >= 3 * tables_.size()) {
        unevictable_ = table_bytes_;
        fruitless_turns_ = 0;
    }
}

Departures& Keeper::departures() {
    if (!departures_) table_bytes_ += departures_.emplace(storage_.is_restored() ? 0 : share_ / 20).bytes();
    return *departures_;
}

void Keeper::pass_victim() {
    HotTable& table = *tables_.front();
    if (++table.next_victim_ < table.segments_.size()) return;
    table.next_victim_ = 0;
    tables_.splice(tables_.end(), tables_, tables_.begin());
    ++fruitless_turns_;
}

Task<> Keeper::flush(std::shared_ptr<HotTable> table) {
    to_flush_.push_back(table);
    const auto flushed = [&] { return std::ranges::find(to_flush_, table) == to_flush_.end(); };
    co_await shard_.until(flushed);
}

bool Keeper::can_flush(const std::shared_ptr<HotTable>& table) { return !table->kind().space.is_frozen(); }

Task<> Keeper::flush_one() {
    const std::shared_ptr<HotTable> table = *std::ranges::find_if(to_flush_, can_flush);
    table->track();
    for (std::size_t written = 0, evicted = 0; evicted < table->segments_.size();) {
        while (written < table->segments_.size() && !has_enough_to_write() && table->write_dirty(written, true))
            ++written;
        co_await write();
        for (; evicted < written; ++evicted) table->evict_clean(evicted, true);
    }
    std::erase(to_flush_, table);
}

std::size_t Keeper::readers_for(std::size_t keys) const {
    return time_per_read_ > cached_read_time ? std::clamp<std::size_t>(keys / 4, 1, most_readers) : 1;
}

Task<> Keeper::read(std::size_t keys, std::size_t readers, const std::function<void(std::size_t)>& read_part) {
    runtime::Platform& platform = shard_.platform();
    runtime::Duration taken{};
    const std::function<void(std::size_t)> timed = [&](std::size_t part) {
        const runtime::Duration start = platform.steady_clock();
        read_part(part);
        if (part == 0) taken = platform.steady_clock() - start;
    };
    // What the page cache serves takes no longer than handing it to another thread, whose core has none of our data.
    if (time_per_read_ <= cached_read_time) {
        timed(0);
    } else {
        co_await shard_.offload(readers, timed);
    }
    time_per_read_ = (3 * time_per_read_ + taken * readers / keys) / 4;
}

bool Space::has_room() const {
    return keeper_.bytes() <= (is_frozen() ? keeper_.limit() : keeper_.reachable(keeper_.limit()));
}

void Space::end_batch(std::size_t rows) {
    if (large_states_.empty()) return;
    large_states_.end_batch(rows);
    const LargeStates::Spared before = std::exchange(spared_, large_states_.spared());
    keeper_.spared_.bytes += spared_.bytes - before.bytes;
    keeper_.spared_.largest += spared_.largest - before.largest;
}

void Space::freeze(std::uint64_t epoch) {
    frozen_for_ = epoch;
    for (HotTable* table : keeper_.tables_) {
        if (&table->kind().space == this && table->mark_pending())
            keeper_.unswept_.push_back(table->shared_from_this());
    }
    ++keeper_.unswept_spaces_;
    keeper_.storage().note_frozen();
}

}  // namespace keyline::state
