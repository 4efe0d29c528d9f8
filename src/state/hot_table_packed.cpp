#include "state/hot_table.hpp"
#include "state/keeper.hpp"

namespace keyline::state {
namespace {

constexpr std::size_t entries_per_sweep = 8192;
constexpr std::size_t least_packed = 64;
/// Packing rewrites what is packed already, which has to be worth it.
constexpr std::size_t most_packed_per_live = 6;

}  // namespace

Packed* HotTable::packed_for(std::string_view key) const {
    const std::size_t number = segments_.size() == 1 ? 0 : segment_number(group_of_bytes(key, kind_.layout.word_keys));
    return segments_[number]->packed.get();
}

std::optional<Packed::Entry> HotTable::find_packed(std::string_view key) const {
    const Packed* const packed = packed_for(key);
    return packed == nullptr ? std::nullopt : packed->find(key, Packed::hash_of(key));
}

Array<std::uint32_t> HotTable::unpack(const Keys& keys, Rows rows) {
    ByteRows wanted;
    Array<std::uint64_t> hashes;
    Array<const Packed*> places;
    for (const std::uint32_t row : rows) {
        keys.write(row, wanted.bytes());
        wanted.end_row();
        const std::string_view key = wanted[hashes.size()];
        hashes.push_back(Packed::hash_of(key));
        places.push_back(packed_for(key));
        if (places.back() != nullptr) places.back()->prefetch_index(hashes.back());
    }
    for (std::size_t i = 0; i < rows.size(); ++i) {
        if (places[i] != nullptr) places[i]->prefetch_bucket(hashes[i]);
    }

    Array<std::uint32_t> missing;
    for (std::size_t i = 0; i < rows.size(); ++i) {
        const Packed* const packed = packed_for(wanted[i]);
        std::optional<Packed::Entry> entry = packed == nullptr ? std::nullopt : packed->find(wanted[i], hashes[i]);
        if (!entry) {
            const Place earlier = find(keys, rows[i]);
            if (!earlier.segment->is_taken(earlier.index)) missing.push_back(rows[i]);
            continue;
        }
        const std::size_t segments = segments_.size();
        const Place place = find_or_insert(keys, rows[i]);
        Packed& from = *place.segment->packed;
        if (segments_.size() != segments) entry = from.find(wanted[i], hashes[i]);  // A split has moved it.
        restore(place, entry->value);
        from.take(*entry);
        if (!entry->has(Packed::changed)) continue;
        place.segment->fingerprint(place.index) = entry->has(Packed::in_store) ? unknown_fingerprint : 0;
        place.segment->flags(place.index) = dirty;
        if (from.swept_to) write_entry(place);
    }
    return missing;
}

bool HotTable::pack(std::size_t number) {
    KEYLINE_CHECK(!loading_);
    Segment& segment = *segments_[number];
    if (segment.size() < least_packed) return false;
    const std::size_t live_bytes = segment.bytes() + segment.heap_bytes();
    if (segment.packed && (segment.packed->swept_to || segment.packed->bytes() > most_packed_per_live * live_bytes))
        return false;

    const auto stays = [](std::uint8_t flags) { return (flags & (hot | pending | erased)) != 0; };
    Packed::Additions cold(kind_.layout.word_keys);
    std::size_t only_hot = 0;
    Array<char> value;
    Segment::KeySpace space;
    for (std::size_t index = 0; index < segment.end(); ++index) {
        only_hot += (segment.flags(index) & (hot | pending | erased)) == hot ? 1 : 0;
        if (!segment.is_taken(index) || stays(segment.flags(index))) continue;
        value.clear();
        kind_.layout.type->encode(segment.state(index), value);
        const std::uint64_t stored = segment.fingerprint(index);
        const bool is_changed = stored == 0 || stored != fingerprint_of(stored::view(value));
        cold.add(segment.key(index, space), stored::view(value),
                 (is_changed ? Packed::changed : 0) | (stored != 0 ? Packed::in_store : 0));
        if (cold.size() == least_packed && 3 * cold.bytes() * segment.size() > live_bytes * cold.size())
            return false;  // Too little gain.
    }
    if (cold.size() < least_packed) return false;
    if (cold.size() < segment.size() / 3) {
        // Some that look hot will have cooled by the next round, and packing them then beats writing the others now.
        if (only_hot < segment.size() / 3) return false;
        segment.cool();
        return true;
    }

    backed_ = true;
    segment.packed = std::make_unique<Packed>(std::move(cold), segment.packed.get(), kind_.space.account());
    rebuild(number, segment.salt(), stays);
    segments_[number]->cool();
    return true;
}

std::optional<std::size_t> HotTable::write_packed(const Packed& packed, std::size_t from, bool is_sweep) {
    const Keeper& keeper = kind_.space.keeper();
    std::size_t visited = 0;
    Packed::KeySpace space;
    const auto write = [&](const Packed::Entry& entry) {
        if (is_sweep ? ++visited > entries_per_sweep || keeper.has_enough_to_write() : keeper.has_too_much_to_write())
            return false;
        if (!entry.has(Packed::changed)) return true;
        kind_.space.keeper().outgoing().values.write(entry.value);
        end_outgoing(packed.key_of(entry, space),
                     entry.has(Packed::in_store) ? Writes::Kind::replacement : Writes::Kind::addition);
        entry.set(Packed::changed, false);
        entry.set(Packed::in_store, true);
        return true;
    };
    return packed.for_each(write, from);
}

void HotTable::evict_packed(Segment& segment) {
    Array<std::uint64_t> leaving;
    Packed::KeySpace space;
    const auto note = [&](const Packed::Entry& entry) {
        leaving.push_back(departure_hash(segment.packed->key_of(entry, space)));
        return !entry.has(Packed::changed);
    };
    if (segment.packed->for_each(note)) return;
    kind_.space.keeper().departures().add(leaving);
    segment.packed = nullptr;
}

void HotTable::split_packed(const Packed& whole, std::size_t lower) {
    Packed::KeySpace space;
    for (const std::size_t number : {lower, lower + 1}) {
        Packed::Additions half(kind_.layout.word_keys);
        whole.for_each([&](const Packed::Entry& entry) {
            const std::string_view key = whole.key_of(entry, space);
            if (segment_number(group_of_bytes(key, kind_.layout.word_keys)) == number) half.add(key, entry);
            return true;
        });
        segments_[number]->packed = std::make_unique<Packed>(std::move(half), nullptr, kind_.space.account());
        if (whole.swept_to) segments_[number]->packed->swept_to = 0;
    }
}

}  // namespace keyline::state
