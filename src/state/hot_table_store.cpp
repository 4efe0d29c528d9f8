#include "state/hot_table.hpp"
#include "state/keeper.hpp"

#include <algorithm>

namespace keyline::state {
namespace {

using Kind = Writes::Kind;

constexpr std::size_t slots_per_sweep = 8192;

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

std::uint64_t HotTable::departure_hash(std::string_view key) const {
    return fold_product(hash_bytes(key) ^ static_cast<std::uint64_t>(block_.value_or(0)) << 20 ^ kind_.id,
                        0x9E3779B97F4A7C15);
}

HotTable::ColdRead HotTable::plan_read(const Keys& keys, Array<std::uint32_t> rows) const {
    ColdRead read{std::move(rows)};
    Array<char> key;
    const auto key_at = [&](std::size_t row) {
        key.clear();
        keys.write(row, key);
        return stored::view(key);
    };
    if (Keeper& keeper = kind_.space.keeper(); !keeper.storage().is_restored()) {
        Array<std::uint64_t> hashes;
        for (const std::uint32_t row : read.rows) hashes.push_back(departure_hash(key_at(row)));
        keeper.keep_departed(hashes, read.rows);
    }
    for (const std::uint32_t row : read.rows) {
        const std::string_view bytes = key_at(row);
        write_store_key(bytes, read.store_keys.bytes());
        read.store_keys.end_row();
    }
    if (read.rows.empty()) return read;
    read.order = sorted_distinct(read.store_keys);
    read.parts.resize(1);
    return read;
}

runtime::Task<> HotTable::load(const Keys& keys, std::size_t begin) {
    ColdRead read = plan_read(keys, unpack(keys, rows_not_in_slots(keys, begin)));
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
    ColdRead read = plan_read(keys, unpack(keys, rows_not_in_slots(keys, 0)));
    if (read.order.empty()) return;
    read.read(kind_.space.keeper().storage(), 0);
    insert_found(keys, read);
}

runtime::Task<std::optional<std::string>> HotTable::peek(const Keys& key) const {
    std::optional<std::string> state;
    ColdRead read = peek_in_memory(key, state);
    if (read.order.empty()) co_return state;
    Keeper& keeper = kind_.space.keeper();
    const std::function<void()> work = [&] { read.read(keeper.storage(), 0); };
    co_await keeper.shard().offload(work);
    co_return read.only_value();
}

std::optional<std::string> HotTable::peek_now(const Keys& key) const {
    std::optional<std::string> state;
    ColdRead read = peek_in_memory(key, state);
    if (read.order.empty()) return state;
    read.read(kind_.space.keeper().storage(), 0);
    return read.only_value();
}

HotTable::ColdRead HotTable::peek_in_memory(const Keys& key, std::optional<std::string>& state) const {
    Array<char> bytes;
    if (const auto [segment, index] = find(key, 0); segment->is_taken(index)) {
        if (has_flags() && (segment->flags(index) & erased) != 0) return {};
        kind_.layout.type->encode(segment->state(index), bytes);
        state = stored::view(bytes);
        return {};
    }
    key.write(0, bytes);
    if (const std::optional<Packed::Entry> entry = find_packed(stored::view(bytes))) state = entry->value;
    return state || !backed_ ? ColdRead() : plan_read(key, rows_not_in_slots(key, 0));
}

HotTable::Listing HotTable::list(unsigned first_group) const {
    constexpr std::size_t enough_bytes = 1 << 20;
    const Segment& segment = *segments_[segment_number(first_group)];
    const std::size_t bytes_per_group = segment.weight() * segments_.size() / groups_ + 1;
    const std::size_t most =
        std::min<std::size_t>(first_group + enough_bytes / bytes_per_group, first_group_ + groups_);
    const Storage& storage = kind_.space.keeper().storage();
    Listing listing{.end_group = first_group + 1,
                    .is_partial = backed_ && (storage.is_restored() || storage.entries_written != 0)};
    while (listing.end_group < most && segment_number(listing.end_group) == segment_number(first_group))
        ++listing.end_group;
    const auto is_listed = [&](unsigned group) { return first_group <= group && group < listing.end_group; };

    Segment::KeySpace space;
    for (const std::uint32_t index : segment.taken_slots()) {
        if (!is_listed(segment.group(index))) continue;
        const bool is_erased = has_flags() && (segment.flags(index) & erased) != 0;
        (is_erased ? listing.erased : listing.keys).push_back(segment.key(index, space));
        if (is_erased) continue;
        kind_.layout.type->encode(segment.state(index), listing.states.bytes());
        listing.states.end_row();
    }
    if (!segment.packed) return listing;
    Packed::KeySpace packed_space;
    segment.packed->for_each([&](const Packed::Entry& entry) {
        const std::string_view key = segment.packed->key_of(entry, packed_space);
        if (!is_listed(group_of_bytes(key, kind_.layout.word_keys))) return true;
        listing.keys.push_back(key);
        listing.states.push_back(entry.value);
        return true;
    });
    return listing;
}

void HotTable::insert_found(const Keys& keys, const ColdRead& read) {
    for (const ColdRead::Part& part : read.parts) {
        for (const std::uint32_t row : part.rows) prefetch(keys, row);
        for (std::size_t i = 0; i < part.rows.size(); ++i) restore(find_or_insert(keys, part.rows[i]), part.values[i]);
    }
}

void HotTable::restore(Place place, std::string_view encoded) {
    const auto [segment, index] = place;
    kind_.layout.type->decode(encoded, segment->state(index));
    segment->fingerprint(index) = fingerprint_of(encoded);
    measure(segment->state(index));
}

void HotTable::erase(const Keys& keys) {
    if (keys.size() == 0) return;
    track();
    for (std::size_t row = 0; row < keys.size(); ++row) {
        Place place = find(keys, row);
        if (!place.segment->is_taken(place.index)) {
            if (!backed_) continue;
            const auto only = static_cast<std::uint32_t>(row);
            const bool is_unknown = !unpack(keys, {&only, 1}).empty();
            place = find_or_insert(keys, row);
            if (is_unknown) place.segment->fingerprint(place.index) = unknown_fingerprint;
        }
        before_change(place);
        const auto [segment, index] = place;
        kind_.layout.type->destroy(segment->state(index));
        kind_.layout.type->init(segment->state(index));
        measure(segment->state(index));
        segment->flags(index) = segment->fingerprint(index) == 0 ? erased : erased | dirty;
        ++segment->erased_slots;
        if (++segment->erasures > 64 + segment->capacity() / 4) drop_erased(*segment, segment->salt());
    }
    count_keys();
}

void HotTable::track() {
    if (std::exchange(tracking_, Tracking::by_flag) == Tracking::by_flag) return;
    for (const auto& segment : segments_) {
        for (std::size_t index = 0; index < segment->end(); ++index) {
            segment->flags(index) = segment->is_taken(index) ? dirty : 0;
        }
    }
}

void HotTable::before_change(Place place) {
    std::uint8_t& flags = place.segment->flags(place.index);
    if ((flags & pending) != 0) write_entry(place);
    if ((flags & erased) == 0) return;
    if (place.segment->erasures != 0) --place.segment->erasures;
    --place.segment->erased_slots;
    flags &= ~erased;
}

void HotTable::write_store_key(std::string_view key, Array<char>& out) const {
    write_store_prefix(out, kind_.id, block_, block_ ? 0 : group_of_bytes(key, kind_.layout.word_keys));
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
    const std::uint64_t before = std::exchange(segment->fingerprint(index), fingerprint);
    if (fingerprint == before) return value.resize(start);
    Segment::KeySpace space;
    end_outgoing(segment->key(index, space), deletion      ? Kind::deletion
                                             : before == 0 ? Kind::addition
                                                           : Kind::replacement);
}

void HotTable::end_outgoing(std::string_view key, Kind kind) {
    Writes& out = kind_.space.keeper().outgoing();
    write_store_key(key, out.keys.bytes());
    out.keys.end_row();
    out.values.end_row();
    out.kinds.push_back(kind);
    ++changes_;
}

bool HotTable::mark_pending() {
    track();
    changes_ = 0;
    std::uint8_t all_flags = 0;
    for (const auto& segment : segments_) {
        std::uint8_t* const flags = segment->view().flags;
        const std::size_t end = segment->end();
        for (std::size_t index = 0; index < end; ++index) all_flags |= flags[index] |= (flags[index] & dirty) << 1;
        segment->swept_to = 0;
        if (!segment->packed) continue;
        segment->packed->swept_to = 0;
        all_flags |= pending;
    }
    return (all_flags & pending) != 0;
}

bool HotTable::sweep_some() {
    const auto unswept = std::ranges::find_if(segments_, [](const auto& one) {
        return one->swept_to < one->end() || (one->packed && one->packed->swept_to);
    });
    if (unswept == segments_.end()) {
        const auto has_erased = [](const auto& one) { return one->has_any(erased); };
        if (!backed_ && 2 * changes_ > size() && std::ranges::none_of(segments_, has_erased))
            tracking_ = Tracking::by_fingerprint;
        return false;
    }
    Segment& segment = **unswept;
    if (segment.swept_to == segment.end())
        segment.packed->swept_to = write_packed(*segment.packed, *segment.packed->swept_to, true);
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
    return !segment.packed || !write_packed(*segment.packed, 0, false);
}

void HotTable::evict_clean(std::size_t number, bool hot_too) {
    const auto stays = [&](std::uint8_t flags) { return !is_in_store(flags) || (!hot_too && (flags & hot) != 0); };
    const Segment& old = *segments_[number];
    Array<std::uint64_t> leaving;
    Segment::KeySpace space;
    for (std::size_t index = 0; index < old.end(); ++index) {
        if (old.is_taken(index) && !stays(old.flags(index))) leaving.push_back(departure_hash(old.key(index, space)));
    }
    if (leaving.size() > (hot_too ? 0 : old.size() / 3)) {  // With fewer, the new segment would be no smaller.
        backed_ = true;
        kind_.space.keeper().departures().add(leaving);
        rebuild(number, old.salt(), stays);
    }
    if (segments_[number]->packed) evict_packed(*segments_[number]);
    segments_[number]->cool();
    count_keys();
}

}  // namespace keyline::state
