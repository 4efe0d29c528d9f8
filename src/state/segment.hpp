#pragma once

#include "base/arena.hpp"
#include "state/packed.hpp"
#include "state/slot_key.hpp"
#include "state/zeroed_memory.hpp"

#include <array>

namespace keyline::state {

/// What a slot holds: a key, the state's last measured heap size unless it is plain, and the state.
struct SlotLayout {
    SlotLayout(std::shared_ptr<const StateType> type, bool word_keys);

    /// With its fingerprint and its flags.
    std::size_t bytes_per_slot() const { return stride + sizeof(std::uint64_t) + 1; }

    std::shared_ptr<const StateType> type;
    bool word_keys;
    std::size_t state_offset;
    std::size_t stride;
};

/// What is known of an entry, once its table has to tell changed entries from others.
enum Flag : std::uint8_t {
    dirty = 1,    // Used since it was last written.
    pending = 2,  // Dirty when the barrier passed, and not yet written for that checkpoint.
    used = 4,     // Used since the last eviction,
    hot = 8,      // and more than once.
    erased = 16,  // Kept only so that the store's copy is deleted and not read.
};

/// The fingerprint of an entry that the store may hold in any form.
inline constexpr std::uint64_t unknown_fingerprint = 2;

inline std::uint64_t fingerprint_of(std::string_view encoded) { return hash_bytes(encoded) | 1; }

/// An open-addressing table of fixed capacity, with linear probing. It adds all the memory that it and its states hold
/// to an account. Entries never move within it, and leave only when all are moved to other segments.
class Segment {
public:
    using KeySpace = std::array<char, ByteKey::slot_bytes>;

    Segment(const SlotLayout& layout, std::size_t bytes, unsigned salt, Account& account);
    Segment(const Segment&) = delete;
    Segment& operator=(const Segment&) = delete;
    ~Segment();

    std::size_t capacity() const { return capacity_; }
    /// Slots are numbered up to here.
    std::size_t end() const { return capacity_ + 1; }
    std::size_t size() const { return size_; }
    std::size_t bytes() const { return memory_.size() + key_bytes_; }
    /// What its states were last seen to own, with no more than `most_each` for any. It visits them all.
    std::size_t heap_bytes(std::size_t most_each = SIZE_MAX) const;
    unsigned salt() const { return salt_; }
    bool needs_room() const { return size_ >= most_entries_ || is_clustered(); }
    bool is_nearly_full() const { return size_ >= most_entries_ - most_entries_ / 32; }
    /// The keys have a pattern that this salt does not scatter.
    bool is_clustered() const { return displacement_ > 6 * size_ + 256; }
    static std::size_t most_entries(std::size_t capacity, std::size_t stride);

    /// All that a probe needs, to be copied into registers.
    struct View {
        std::size_t home(std::uint64_t hash) const {
            return static_cast<std::size_t>(static_cast<unsigned __int128>(hash * multiplier) * capacity >> 64);
        }
        char* slot(std::size_t index) const { return slots + index * stride; }

        /// The slot, and the key of the next.
        [[gnu::always_inline]] void prefetch(std::size_t index) const {
            __builtin_prefetch(slot(index), 1);
            __builtin_prefetch(slot(index + 1) + sizeof(std::uint64_t), 1);
        }

        /// The key's slot, or else the empty one where it belongs.
        template <class Key>
        std::size_t find(const Key& key, std::size_t index) const {
            if (key.tag == 0) return capacity;
            while (!key.is_in(slot(index)) && read_as<std::uint64_t>(slot(index)) != 0) {
                if (++index == capacity) index = 0;
            }
            return index;
        }

        char* slots;
        std::size_t capacity;
        std::size_t stride;
        std::uint64_t multiplier;
        std::uint8_t* flags;
    };
    const View& view() const { return view_; }

    bool is_taken(std::size_t index) const { return read_as<std::uint64_t>(view_.slot(index)) != 0; }
    void* state(std::size_t index) const { return view_.slot(index) + layout_.state_offset; }
    /// The slot of a state, if it lies here.
    std::optional<std::size_t> index_of(const void* state) const;
    /// The canonical bytes, in the slot's own memory or in `space`.
    std::string_view key(std::size_t index, KeySpace& space) const;
    unsigned group(std::size_t index) const;

    std::uint8_t& flags(std::size_t index) const { return view_.flags[index]; }
    /// A hash of what the store holds for the entry, or 0 if it holds nothing.
    std::uint64_t& fingerprint(std::size_t index) const { return fingerprints_[index]; }

    /// Gives an empty slot the key and an initial state.
    void insert(std::size_t index, const WordKey& key);
    void insert(std::size_t index, const ByteKey& key);
    /// Takes over entries. The segment that they come from may then only lose other entries, and be destroyed.
    void adopt(Segment& from, Rows slots, bool with_flags);
    Array<std::uint32_t> taken_slots() const;

    /// The heap size that a state, which is not plain, was last seen to have.
    static std::uint32_t& measured(void* state) { return static_cast<std::uint32_t*>(state)[-1]; }

    /// Forgets which entries have been used.
    void cool() const {
        for (std::size_t index = 0; index < end(); ++index) view_.flags[index] &= ~(used | hot);
    }
    bool has_any(Flag flag) const;
    /// The memory that it holds, and that writing all of it to the store would take.
    std::size_t weight(std::size_t most_each = SIZE_MAX) const;

    // Kept by the table.
    /// The colder entries of the same groups, if any. No key is in both.
    std::unique_ptr<Packed> packed;
    std::size_t erasures = 0;  // Since it was made, less the keys that have come back.
    std::size_t erased_slots = 0;
    std::size_t swept_to = 0;  // No slot before this one is pending.

private:
    void adopt_one(Segment& from, std::size_t from_index, bool with_flags);
    void occupy(std::size_t index, std::size_t home);
    void keep_long_key(char* slot, std::string_view bytes);

    const SlotLayout& layout_;
    Account& account_;
    unsigned salt_;
    ZeroedMemory memory_;
    std::size_t capacity_;
    std::uint64_t* fingerprints_;
    View view_;
    std::size_t most_entries_ = most_entries(capacity_, layout_.stride);
    std::size_t size_ = 0;
    std::size_t displacement_ = 0;
    Arena long_keys_;
    std::size_t key_bytes_ = 0;
};

}  // namespace keyline::state
