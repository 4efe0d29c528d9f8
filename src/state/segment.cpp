#include "state/segment.hpp"

#include "state/writes.hpp"

#include <algorithm>

namespace keyline::state {
namespace {

/// The fractions of quadratic irrationals with small continued fractions. Their multiples lie evenly, so neighbouring
/// numbers almost never collide.
constexpr std::array<std::uint64_t, 4> even_multipliers{0x9E3779B97F4A7C15, 0x6A09E667F3BCC909, 0xBB67AE8584CAA73B,
                                                        0x4D82B446159F360F};

std::uint64_t multiplier_for(unsigned salt) {
    if (salt < even_multipliers.size()) return even_multipliers[salt];
    return fold_product(fold_product(salt, even_multipliers[0]), even_multipliers[1]) | 1;
}

}  // namespace

SlotLayout::SlotLayout(std::shared_ptr<const StateType> state_type, bool word_keys)
    : type(std::move(state_type)), word_keys(word_keys) {
    KEYLINE_CHECK(type->alignment <= Buffer::alignment);
    const std::size_t alignment = std::max<std::size_t>(type->alignment, 8);
    const std::size_t key_bytes = word_keys ? WordKey::slot_bytes : ByteKey::slot_bytes;
    state_offset = round_up(key_bytes + (type->plain ? 0 : sizeof(std::uint32_t)), alignment);
    stride = round_up(state_offset + type->size, alignment);
}

Segment::Segment(const SlotLayout& layout, std::size_t bytes, unsigned salt, Account& account)
    : layout_(layout),
      account_(account),
      salt_(salt),
      memory_(bytes),
      capacity_(memory_.size() / layout.bytes_per_slot() - 1),
      fingerprints_(reinterpret_cast<std::uint64_t*>(memory_.data() + end() * layout.stride)),
      view_{memory_.data(), capacity_, layout.stride, multiplier_for(salt),
            reinterpret_cast<std::uint8_t*>(fingerprints_ + end())} {
    account_ += memory_.size();
}

Segment::~Segment() {
    account_ -= bytes();
    if (layout_.type->plain) return;
    for (std::size_t index = 0; index < end(); ++index) {
        if (!is_taken(index)) continue;
        account_ -= measured(state(index));
        layout_.type->destroy(state(index));
    }
}

std::size_t Segment::heap_bytes(std::size_t most_each) const {
    std::size_t bytes = 0;
    for (std::size_t index = 0; !layout_.type->plain && index < end(); ++index) {
        if (is_taken(index)) bytes += std::min<std::size_t>(measured(state(index)), most_each);
    }
    return bytes;
}

std::size_t Segment::weight(std::size_t most_each) const {
    return bytes() + heap_bytes(most_each) + (packed ? packed->bytes() + packed->size() * Writes::bytes_per_entry : 0);
}

std::size_t Segment::most_entries(std::size_t capacity, std::size_t stride) {
    // While a table fits in the cache, collisions cost more than empty slots do.
    const std::size_t full = capacity * 3 / 4;
    return capacity * stride <= (128 << 10) ? std::max(full / 2, std::min<std::size_t>(full, 12)) : full;
}

bool Segment::has_any(Flag flag) const {
    return std::any_of(view_.flags, view_.flags + end(), [flag](std::uint8_t flags) { return (flags & flag) != 0; });
}

std::optional<std::size_t> Segment::index_of(const void* state) const {
    const auto from_first = reinterpret_cast<std::uintptr_t>(state) - reinterpret_cast<std::uintptr_t>(this->state(0));
    return from_first < end() * view_.stride ? std::optional(from_first / view_.stride) : std::nullopt;
}

std::string_view Segment::key(std::size_t index, KeySpace& space) const {
    const char* const slot = view_.slot(index);
    const auto tag = read_as<std::uint64_t>(slot);
    if (layout_.word_keys) {
        const std::uint64_t swapped = __builtin_bswap64((index == capacity_ ? 0 : tag) ^ WordKey::odd_one);
        std::memcpy(space.data(), &swapped, sizeof swapped);
        return {space.data(), sizeof swapped};
    }
    if (ByteKey::is_long(tag)) return ByteKey::long_bytes(slot);
    std::memcpy(space.data(), slot + 8, 8);
    std::memcpy(space.data() + 8, slot, 8);
    return {space.data(), (tag >> 56) - 1};
}

unsigned Segment::group(std::size_t index) const {
    if (layout_.word_keys && index != capacity_)
        return group_of(read_as<std::uint64_t>(view_.slot(index)) ^ WordKey::odd_one);
    KeySpace space;
    return group_of_bytes(key(index, space), layout_.word_keys);
}

void Segment::insert(std::size_t index, const WordKey& key) {
    layout_.type->init(state(index));
    const std::uint64_t tag = index == capacity_ ? 1 : key.tag;
    std::memcpy(view_.slot(index), &tag, sizeof tag);
    occupy(index, view_.home(key.hash()));
}

void Segment::insert(std::size_t index, const ByteKey& key) {
    char* const slot = view_.slot(index);
    std::memcpy(slot + 8, &key.head, sizeof key.head);
    if (ByteKey::is_long(key.tag)) keep_long_key(slot, key.bytes);
    layout_.type->init(state(index));
    std::memcpy(slot, &key.tag, sizeof key.tag);
    occupy(index, view_.home(key.hash()));
}

[[gnu::always_inline]] inline void Segment::adopt_one(Segment& from, std::size_t from_index, bool with_flags) {
    char* const source = from.view_.slot(from_index);
    const auto tag = read_as<std::uint64_t>(source);
    const std::size_t home =
        view_.home(layout_.word_keys ? tag : ByteKey::hash_of(tag, read_as<std::uint64_t>(source + 8)));
    std::size_t index = from_index == from.capacity_ ? capacity_ : home;
    while (is_taken(index)) {
        if (++index == capacity_) index = 0;
    }

    char* const slot = view_.slot(index);
    if (layout_.type->plain) {
        // Most slots are a few words, for which a call of memcpy would cost more than the copy.
        for (std::size_t at = 0; at < view_.stride; at += 8) {
            const auto word = read_as<std::uint64_t>(source + at);
            std::memcpy(slot + at, &word, sizeof word);
        }
    } else {
        std::memcpy(slot, source, layout_.state_offset);
        layout_.type->relocate(from.state(from_index), state(index));
        std::memset(source, 0, sizeof tag);
    }
    if (from.key_bytes_ != 0 && ByteKey::is_long(tag)) keep_long_key(slot, ByteKey::long_bytes(slot));
    if (with_flags) {
        flags(index) = from.flags(from_index);
        erased_slots += (flags(index) & erased) != 0 ? 1 : 0;
        fingerprint(index) = from.fingerprint(from_index);
    }
    occupy(index, home);
}

void Segment::adopt(Segment& from, Rows slots, bool with_flags) {
    // When a table only grows, its long keys stay where they are.
    if (key_bytes_ == 0 && slots.size() == from.size_) {
        std::swap(long_keys_, from.long_keys_);
        std::swap(key_bytes_, from.key_bytes_);
    }
    for (const std::uint32_t index : slots) adopt_one(from, index, with_flags);
}

Array<std::uint32_t> Segment::taken_slots() const {
    KEYLINE_CHECK(end() <= UINT32_MAX);
    Array<std::uint32_t> slots(size_ + 1);
    std::uint32_t* next = slots.data();
    for (std::uint32_t index = 0, last = end(); index < last; ++index) {  // Which are taken cannot be predicted.
        *next = index;
        next += is_taken(index) ? 1 : 0;
    }
    slots.resize(size_);
    return slots;
}

void Segment::occupy(std::size_t index, std::size_t home) {
    ++size_;
    if (index != capacity_) displacement_ += index >= home ? index - home : index + capacity_ - home;
}

void Segment::keep_long_key(char* slot, std::string_view bytes) {
    const auto size = static_cast<std::uint32_t>(bytes.size());
    char* const text = long_keys_.allocate(sizeof size + size);
    std::memcpy(text, &size, sizeof size);
    std::memcpy(text + sizeof size, bytes.data(), size);
    std::memcpy(slot + 8, static_cast<const void*>(&text), sizeof text);
    account_ += long_keys_.bytes() - key_bytes_;
    key_bytes_ = long_keys_.bytes();
}

}  // namespace keyline::state
