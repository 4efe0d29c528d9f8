#include "state/hot_table.hpp"
#include "state/keeper.hpp"

#include <algorithm>

namespace keyline::state {
namespace {

constexpr std::size_t slots_per_sweep = 8192;
/// The fingerprint of an entry that the store may hold in any form.
constexpr std::uint64_t unknown_fingerprint = 2;

std::uint64_t fingerprint_of(std::string_view encoded) { return hash_bytes(encoded) | 1; }

}  // namespace

/// The keys of a batch that are not in memory, and what the store has for them. Its parts may be read at once.
struct HotTable::ColdRead {
    struct Part {
        Array<std::uint32_t> rows;
        ByteRows values;
    };

    void read(Storage& storage, std::size_t part) {
        const std::size_t begin = order.size() * part / parts.size();
        Array<std::string_view> keys(order.size() * (part + 1) / parts.size() - begin);
        for (std::size_t i = 0; i < keys.size(); ++i) keys[i] = store_keys[order[begin + i]];
        storage.store().get(keys, [&](std::size_t i, std::string_view value) {
            parts[part].rows.push_back(rows[order[begin + i]]);
            parts[part].values.push_back(value);
        });
        storage.entries_read += parts[part].rows.size();
    }

    std::optional<std::string> only_value() const {
        return parts.front().values.empty() ? std::nullopt : std::optional(std::string(parts.front().values[0]));
    }

    Array<std::uint32_t> rows;
    ByteRows store_keys;
    Array<std::uint32_t> order;
    std::vector<Part> parts;
};

HotTable::ColdRead HotTable::find_misses(const Keys& keys, std::size_t begin) const {
    ColdRead read;
    Array<char> key;
    for (std::size_t row = begin; row < keys.size(); ++row) {
        const Place place = find(keys, row);
        if (place.segment->is_taken(place.index)) continue;
        key.clear();
        keys.write(row, key);
        const unsigned group = group_of_bytes(stored::view(key), keys.are_words());
        write_store_key(stored::view(key), group, read.store_keys.bytes());
        read.store_keys.end_row();
        read.rows.push_back(static_cast<std::uint32_t>(row));
    }
    if (read.rows.empty()) return read;
    read.order = sorted_distinct(read.store_keys);
    read.parts.resize(1);
    return read;
}

runtime::Task<> HotTable::load(const Keys& keys, std::size_t begin) {
    ColdRead read = find_misses(keys, begin);
    if (read.order.empty()) co_return;
    loading_ = true;
    Keeper& keeper = kind_.space.keeper();
    read.parts.resize(keeper.readers_for(read.order.size()));
    const std::function<void(std::size_t)> read_part = [&](std::size_t part) { read.read(keeper.storage(), part); };
    co_await keeper.read(read.order.size(), read.parts.size(), read_part);
    loading_ = false;
    insert_found(keys, read);
}

void HotTable::load_now(const Keys& keys) {
    ColdRead read = find_misses(keys, 0);
    if (read.order.empty()) return;
    read.read(kind_.space.keeper().storage(), 0);
    insert_found(keys, read);
}

runtime::Task<std::optional<std::string>> HotTable::peek(const Keys& key) const {
    ColdRead read = backed_ ? find_misses(key, 0) : ColdRead();
    if (read.order.empty()) co_return peek_now(key);
    Keeper& keeper = kind_.space.keeper();
    const std::function<void()> work = [&] { read.read(keeper.storage(), 0); };
    co_await keeper.shard().offload(work);
    co_return read.only_value();
}

std::optional<std::string> HotTable::peek_now(const Keys& key) const {
    const auto [segment, index] = find(key, 0);
    if (segment->is_taken(index)) {
        if (tracked_ && (segment->flags(index) & erased) != 0) return std::nullopt;
        Array<char> bytes;
        kind_.layout.type->encode(segment->state(index), bytes);
        return std::string(stored::view(bytes));
    }
    if (!backed_) return std::nullopt;
    ColdRead read = find_misses(key, 0);
    read.read(kind_.space.keeper().storage(), 0);
    return read.only_value();
}

void HotTable::insert_found(const Keys& keys, const ColdRead& read) {
    for (const ColdRead::Part& part : read.parts) {
        for (std::size_t i = 0; i < part.rows.size(); ++i) {
            const auto [segment, index] = find_or_insert(keys, part.rows[i]);
            kind_.layout.type->decode(part.values[i], segment->state(index));
            segment->fingerprint(index) = fingerprint_of(part.values[i]);
            measure(segment->state(index));
        }
    }
}

void HotTable::erase(const Keys& keys) {
    track();
    for (std::size_t row = 0; row < keys.size(); ++row) {
        Place place = find(keys, row);
        if (!place.segment->is_taken(place.index)) {
            if (!backed_) continue;
            place = find_or_insert(keys, row);
            place.segment->fingerprint(place.index) = unknown_fingerprint;
        }
        before_change(place);
        const auto [segment, index] = place;
        kind_.layout.type->destroy(segment->state(index));
        kind_.layout.type->init(segment->state(index));
        measure(segment->state(index));
        segment->flags(index) = segment->fingerprint(index) == 0 ? erased : erased | dirty;
        ++segment->erasures;
    }
    for (std::size_t number = 0; number < segments_.size(); ++number) {
        const Segment& segment = *segments_[number];
        if (segment.erasures > 64 + segment.capacity() / 4) drop_erased(number, segment.salt());
    }
}

void HotTable::track() {
    if (std::exchange(tracked_, true)) return;
    for (const auto& segment : segments_) {
        for (std::size_t index = 0; index < segment->end(); ++index) {
            segment->flags(index) = segment->is_taken(index) ? dirty : 0;
        }
    }
}

void HotTable::before_change(Place place) {
    std::uint8_t& flags = place.segment->flags(place.index);
    if ((flags & pending) != 0) write_entry(place);
    flags &= ~erased;
}

void HotTable::write_store_key(std::string_view key, unsigned group, Array<char>& out) const {
    write_store_prefix(out, kind_.id, block_, group);
    out.append(key);
}

void HotTable::write_entry(Place place) {
    const auto [segment, index] = place;
    Writes& out = kind_.space.keeper().outgoing();
    Array<char>& value = out.values.bytes();
    const std::size_t start = value.size();
    const bool deletion = (segment->flags(index) & erased) != 0;
    if (!deletion) kind_.layout.type->encode(segment->state(index), value);
    segment->flags(index) &= ~(dirty | pending);

    const std::uint64_t fingerprint = deletion ? 0 : fingerprint_of(stored::view(value).substr(start));
    if (fingerprint == std::exchange(segment->fingerprint(index), fingerprint)) return value.resize(start);
    Segment::KeySpace space;
    write_store_key(segment->key(index, space), block_ ? 0 : segment->group(index), out.keys.bytes());
    out.keys.end_row();
    out.values.end_row();
    out.deletions.push_back(deletion);
}

bool HotTable::mark_pending() {
    track();
    std::uint8_t all_flags = 0;
    for (const auto& segment : segments_) {
        std::uint8_t* const flags = segment->view().flags;
        const std::size_t end = segment->end();
        for (std::size_t index = 0; index < end; ++index) all_flags |= flags[index] |= (flags[index] & dirty) << 1;
        segment->swept_to = 0;
    }
    return (all_flags & pending) != 0;
}

bool HotTable::sweep_some() {
    const auto unswept = std::ranges::find_if(segments_, [](const auto& one) { return one->swept_to < one->end(); });
    if (unswept == segments_.end()) return false;
    Segment& segment = **unswept;
    const Keeper& keeper = kind_.space.keeper();
    const std::size_t end = std::min(segment.end(), segment.swept_to + slots_per_sweep);
    for (std::size_t& index = segment.swept_to; index < end; ++index) {
        if ((segment.flags(index) & pending) == 0) continue;
        if (keeper.has_enough_to_write()) break;
        write_entry({&segment, index});
    }
    return true;
}

bool HotTable::write_dirty(std::size_t number, bool hot_too) {
    Segment& segment = *segments_[number];
    const Keeper& keeper = kind_.space.keeper();
    const std::uint8_t looked_at = hot_too ? dirty : dirty | hot;
    for (std::size_t index = 0; index < segment.end(); ++index) {
        if ((segment.flags(index) & looked_at) != dirty) continue;
        if (keeper.has_too_much_to_write()) return false;
        write_entry({&segment, index});
    }
    return true;
}

void HotTable::evict_clean(std::size_t number, bool hot_too) {
    const auto stays = [&](std::uint8_t flags) { return !is_in_store(flags) || (!hot_too && (flags & hot) != 0); };
    const Segment& old = *segments_[number];
    std::size_t leaving = 0;
    for (std::size_t index = 0; index < old.end(); ++index)
        leaving += old.is_taken(index) && !stays(old.flags(index)) ? 1 : 0;
    if (leaving > (hot_too ? 0 : old.size() / 3)) {  // With fewer, the new segment would be no smaller.
        backed_ = true;
        rebuild(number, old.salt(), stays);
    }
    const Segment& segment = *segments_[number];
    for (std::size_t index = 0; index < segment.end(); ++index) segment.flags(index) &= ~(used | hot);
}

}  // namespace keyline::state
