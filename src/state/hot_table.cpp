#include "state/hot_table.hpp"

#include "state/keeper.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

namespace keyline::state {
namespace {

/// A table, its first segment, and their places in lists and maps.
constexpr std::size_t overhead_bytes = sizeof(HotTable) + sizeof(Segment) + 160;
/// Beyond this a table misses the second-level cache, and slots are fetched ahead of their use.
constexpr std::size_t cached_bytes = 1 << 20;
constexpr std::size_t rows_ahead = 32;
constexpr std::size_t probed_together = 128;

/// A search for a key of bytes, and the slot that it has come to.
struct Probe {
    ByteKey key;
    const Segment::View* view;
    std::size_t index;
};

/// Left uninitialised, since many calls have a single key.
union ProbeRoom {
    ProbeRoom() {}  // NOLINT(modernize-use-equals-default): that one would be deleted.
    Probe probe;
};

/// Moves each search on to a slot that is empty or seems to hold its key. Hashed keys collide at random, so one search
/// after another would mispredict a branch for every few, and then wait for memory. These take a step each in turn.
void pass_other_keys(std::span<ProbeRoom> probes) {
    std::array<std::uint8_t, probed_together> open;
    std::iota(open.begin(), open.end(), 0);
    for (std::size_t left = probes.size(); left != 0;) {
        const std::size_t count = std::exchange(left, 0);
        for (std::size_t i = 0; i < count; ++i) {
            const std::uint8_t number = open[i];
            auto& [key, view, index] = probes[number].probe;
            const char* const slot = view->slot(index);
            const auto tag = read_as<std::uint64_t>(slot);
            const auto rest = read_as<std::uint64_t>(slot + sizeof tag);
            const bool is_long = ByteKey::is_long(key.tag);
            if (is_long) {
                // These are addresses of the key's bytes if the tags are equal, and otherwise do no harm.
                __builtin_prefetch(std::bit_cast<const char*>(rest));
                __builtin_prefetch(std::bit_cast<const char*>(rest + key.bytes.size() / 2));
                __builtin_prefetch(std::bit_cast<const char*>(rest + key.bytes.size()));
            }
            const std::size_t goes_on = (tag != 0) & ((tag != key.tag) | (!is_long & (rest != key.head)));
            index = index + goes_on == view->capacity ? 0 : index + goes_on;
            __builtin_prefetch(view->slot(index), 1);
            open[left] = number;
            left += goes_on;
        }
    }
}

}  // namespace

HotTable::HotTable(const TableKind& kind, std::optional<Block> block, bool backed, std::size_t expected_size)
    : kind_(kind), block_(block), backed_(backed), tracking_(backed ? Tracking::by_flag : Tracking::none) {
    Keeper& keeper = kind.space.keeper();
    const unsigned shard = keeper.shard().index();
    if (!kind.has_any_group) {
        first_group_ = first_group_of(shard, keeper.storage().shard_count());
        groups_ = first_group_of(shard + 1, keeper.storage().shard_count()) - first_group_;
    }
    // A table that is filled in the slot order of another clusters badly if they hash alike.
    segments_.push_back(make_segment(expected_size, kind.space.spills() ? 0 : 1));
    kind.space.account() += overhead_bytes;
    if (kind.space.spills()) listed_ = keeper.tables_.insert(keeper.tables_.end(), this);
}

HotTable::~HotTable() {
    kind_.space.account().recount(counted_keys_, 0);
    kind_.space.account() -= overhead_bytes + order_.places.size() * sizeof(std::uint64_t);
    if (kind_.space.spills()) kind_.space.keeper().tables_.erase(listed_);
}

std::size_t HotTable::size() const {
    std::size_t size = 0;
    for (const auto& segment : segments_) size += segment->size() + (segment->packed ? segment->packed->size() : 0);
    return size;
}

void HotTable::count_keys() {
    if (kind_.has_any_group) return;
    std::size_t keys = size();
    for (const auto& segment : segments_) keys -= segment->erased_slots;
    kind_.space.account().recount(std::exchange(counted_keys_, keys), keys);
}

HotTable::Pin HotTable::pin() {
    ++pins_;
    return {this, [self = shared_from_this()](void*) {
                if (--self->pins_ == 0) self->kind_.space.keeper().note_unpinned();
            }};
}

void HotTable::prefetch(const Keys& keys, std::size_t row) const {
    const auto locate = [this](const auto& key) {
        Segment& segment = *segments_[segments_.size() == 1 ? 0 : segment_number(key.group())];
        return Place{&segment, segment.view().home(key.hash())};
    };
    const auto [segment, index] = keys.are_words() ? locate(WordKey(keys, row)) : locate(ByteKey(keys, row));
    segment->view().prefetch(index);
    __builtin_prefetch(&segment->flags(index), 1);
    __builtin_prefetch(&segment->fingerprint(index), 1);
    asm volatile("");  // g++ takes a function that only prefetches for one without effect, and drops its calls.
}

template <class Key>
HotTable::Place HotTable::find(const Key& key) const {
    Segment& segment = *segments_[segments_.size() == 1 ? 0 : segment_number(key.group())];
    return {&segment, segment.view().find(key, segment.view().home(key.hash()))};
}

template <class Key>
HotTable::Place HotTable::find_or_insert(const Key& key) {
    Place place = find(key);
    if (place.segment->is_taken(place.index)) return place;
    if (place.segment->needs_room()) [[unlikely]] {
        make_room(*place.segment);
        return find_or_insert(key);
    }
    place.segment->insert(place.index, key);
    return place;
}

HotTable::Place HotTable::find(const Keys& keys, std::size_t row) const {
    return keys.are_words() ? find(WordKey(keys, row)) : find(ByteKey(keys, row));
}

HotTable::Place HotTable::find_or_insert(const Keys& keys, std::size_t row) {
    return keys.are_words() ? find_or_insert(WordKey(keys, row)) : find_or_insert(ByteKey(keys, row));
}

Array<std::uint32_t> HotTable::rows_not_in_slots(const Keys& keys, std::size_t begin) const {
    Array<std::uint32_t> rows;
    for (std::size_t row = begin, fetched = begin; row < keys.size(); ++row) {
        for (; fetched < std::min(keys.size(), row + rows_ahead); ++fetched) prefetch(keys, fetched);
        const Place place = find(keys, row);
        if (!place.segment->is_taken(place.index)) rows.push_back(static_cast<std::uint32_t>(row));
    }
    return rows;
}

/// False if entries moved, so that the states that it has found are no longer right.
template <class Key, bool Tracked, bool Large>
bool HotTable::try_resolve(const Keys& keys, std::size_t begin, void** __restrict states) {
    const std::size_t end = keys.size();
    const std::size_t state_offset = kind_.layout.state_offset;
    const Segment::View only = segments_.front()->view();
    const bool segmented = Large && segments_.size() > 1;
    const auto view_for = [&](const Key& key) __attribute__((always_inline)) -> const Segment::View& {
        return segmented ? segments_[segment_number(key.group())]->view() : only;
    };
    // Unless this is inlined first, g++ takes it for a function without effect, and drops its calls.
    const auto fetch = [&](const Key& key, const Segment::View& view) __attribute__((always_inline)) {
        const std::size_t home = view.home(key.hash());
        view.prefetch(home);
        if (Tracked) __builtin_prefetch(view.flags + home, 1);
        return home;
    };
    // The search goes on from `index`.
    const auto settle = [&](std::size_t row, const Key& key, const Segment::View& view, std::size_t index)
                            __attribute__((always_inline)) {
                                if (!key.is_in(view.slot(index))) [[unlikely]] {
                                    index = view.find(key, index);
                                    if (read_as<std::uint64_t>(view.slot(index)) == 0) {
                                        Segment& segment = *segments_[segmented ? segment_number(key.group()) : 0];
                                        if (segment.needs_room()) {
                                            make_room(segment);
                                            return false;
                                        }
                                        segment.insert(index, key);
                                    }
                                }
                                states[row] = view.slot(index) + state_offset;
                                if constexpr (Tracked) {
                                    std::uint8_t& flags = view.flags[index];
                                    if ((flags & (pending | erased)) != 0) [[unlikely]] {
                                        before_change(find(key));
                                    }
                                    mark_as_used(flags);
                                }
                                return true;
                            };

    if constexpr (std::is_same_v<Key, WordKey>) {
        const std::uint64_t* const words = keys.words().data();
        for (std::size_t row = begin; Large && row < std::min(end, begin + rows_ahead); ++row)
            fetch(Key(words[row]), view_for(Key(words[row])));
        for (std::size_t row = begin; row < end; ++row) {
            if (Large && row + rows_ahead < end) {
                const Key later(words[row + rows_ahead]);
                fetch(later, view_for(later));
            }
            const Key key(words[row]);
            const Segment::View& view = view_for(key);
            if (!settle(row, key, view, view.home(key.hash()))) return false;
        }
    } else {
        std::array<ProbeRoom, probed_together> probes;
        for (std::size_t first = begin; first < end; first += probed_together) {
            const std::size_t count = std::min(probed_together, end - first);
            for (std::size_t i = 0; i < count; ++i) {
                const Key key(keys, first + i);
                const Segment::View& view = view_for(key);
                new (&probes[i].probe) Probe{key, &view, fetch(key, view)};
            }
            if (count > 1) pass_other_keys({probes.data(), count});
            for (std::size_t i = 0; i < count; ++i) {
                const Probe& probe = probes[i].probe;
                if (!settle(first + i, probe.key, *probe.view, probe.index)) return false;
            }
        }
    }
    return true;
}

template <class Key>
void HotTable::resolve_as(const Keys& keys, std::size_t begin, void** states) {
    const bool marks = tracking_ == Tracking::by_flag;
    for (bool done = false; !done;) {
        if (segments_.size() > 1 || segments_.front()->bytes() > cached_bytes) {
            done = marks ? try_resolve<Key, true, true>(keys, begin, states)
                         : try_resolve<Key, false, true>(keys, begin, states);
        } else {
            done = marks ? try_resolve<Key, true, false>(keys, begin, states)
                         : try_resolve<Key, false, false>(keys, begin, states);
        }
    }
}

void HotTable::resolve(const Keys& keys, std::size_t begin, void** states) {
    KEYLINE_CHECK(keys.are_words() == kind_.layout.word_keys);
    keys.are_words() ? resolve_as<WordKey>(keys, begin, states) : resolve_as<ByteKey>(keys, begin, states);
    count_keys();
}

HotTable::Shortcut HotTable::shortcut_to(const Keys& key) const {
    const auto [segment, index] = find(key, 0);
    return {segment->state(index), &segment->flags(index), rebuilds_};
}

std::unique_ptr<Segment> HotTable::make_segment(std::size_t entries, unsigned salt, bool has_packed) const {
    const std::size_t room = entries + entries * 3 / 10 + 2;
    std::size_t capacity = room * 4 / 3 + 2;
    while (Segment::most_entries(capacity, kind_.layout.stride) < room) capacity += capacity / 4 + 1;
    std::size_t bytes = (capacity + 1) * kind_.layout.bytes_per_slot();
    // Growing by more moves entries less often, and growing by less leaves fewer slots empty.
    if (!kind_.space.keeper().is_short_of_memory() || has_packed) {
        bytes = bytes > Buffer::largest_recycled ? bytes + bytes / 4 : ZeroedMemory::recycled_size(bytes);
    }
    return std::make_unique<Segment>(kind_.layout, bytes, salt, kind_.space.account());
}

void HotTable::make_room(Segment& segment) {
    const Keeper& keeper = kind_.space.keeper();
    if (kind_.space.spills() && keeper.grows_in_step(segment)) keeper.storage().announce_growth();
    // No split makes one large state smaller.
    const bool too_large = segment.weight(keeper.segment_bytes() / 4) > keeper.segment_bytes();
    if (too_large && kind_.space.spills() && 2 * segments_.size() <= groups_) return split();
    drop_erased(segment, segment.salt() + (segment.is_clustered() ? 1 : 0));
}

void HotTable::grow_if_nearly_full() {
    for (std::size_t number = 0; pins_ == 0 && !loading_ && number < segments_.size(); ++number) {
        Segment& segment = *segments_[number];
        if (segment.is_nearly_full() && kind_.space.keeper().grows_in_step(segment)) make_room(segment);
    }
}

void HotTable::drop_erased(const Segment& segment, unsigned salt) {
    const auto number = std::ranges::find(segments_, &segment, &std::unique_ptr<Segment>::get) - segments_.begin();
    rebuild(number, salt, [this](std::uint8_t flags) { return (flags & erased) == 0 || !is_in_store(flags); });
}

bool HotTable::is_in_store(std::uint8_t flags) const {
    // An erased entry may be clean while its deletion is still on its way, and has to hide the store's copy until then.
    return (flags & (dirty | pending)) == 0 && ((flags & erased) == 0 || !kind_.space.keeper().is_writing());
}

void HotTable::rebuild(std::size_t number, unsigned salt, const std::function<bool(std::uint8_t)>& keep) {
    Segment& old = *segments_[number];
    Array<std::uint32_t> kept = old.taken_slots();
    if (has_flags())
        kept.resize(std::ranges::remove_if(kept, [&](std::uint32_t index) { return !keep(old.flags(index)); }).begin() -
                    kept.begin());
    std::unique_ptr<Segment> fresh = make_segment(kept.size(), salt, old.packed != nullptr);
    fresh->adopt(old, kept, has_flags());
    fresh->packed = std::move(old.packed);
    segments_[number] = std::move(fresh);
    ++rebuilds_;
}

void HotTable::split() {
    std::vector<std::unique_ptr<Segment>> old = std::exchange(segments_, {});
    segments_.resize(2 * old.size());
    // Each group goes to one of the two halves of the segment that it was in.
    segments_per_group_ = old.size() == 1 ? (2 << 20) / groups_ : 2 * segments_per_group_;
    for (std::size_t number = 0; number < old.size(); ++number) {
        const std::unique_ptr<Segment> whole = std::move(old[number]);
        std::array<Array<std::uint32_t>, 2> halves;
        for (Array<std::uint32_t>& half : halves) half.reserve(whole->size());
        for (const std::uint32_t index : whole->taken_slots())
            halves[segment_number(whole->group(index)) % 2].push_back(index);
        for (const int half : {0, 1}) {
            segments_[2 * number + half] = make_segment(halves[half].size(), whole->salt());
            segments_[2 * number + half]->adopt(*whole, halves[half], has_flags());
        }
        if (whole->packed) split_packed(*whole->packed, 2 * number);
    }
    next_victim_ *= 2;
    ++rebuilds_;
}

}  // namespace keyline::state
