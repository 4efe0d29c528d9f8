#pragma once

#include "base/names.hpp"
#include "state/account.hpp"
#include "state/zeroed_memory.hpp"

#include <array>
#include <optional>
#include <vector>

namespace keyline::state {

/// Cold entries that are still in memory, encoded and back to back in hash buckets. A small state takes a fifth of what
/// it does in a slot, and is found in a tenth of the time that the store needs. Entries can only be taken out; to add
/// some, a new one is made. It adds its memory to an account.
class Packed {
public:
    enum Flag : std::uint8_t {
        taken = 1,
        changed = 2,   // The store does not have this value,
        in_store = 4,  // but it has some value.
    };

    using KeySpace = std::array<char, sizeof(std::uint64_t)>;

    struct Entry {
        bool has(Flag flag) const { return (*flags & flag) != 0; }
        void set(Flag flag, bool on) const { *flags = static_cast<char>(on ? *flags | flag : *flags & ~flag); }
        std::string_view bytes() const { return {flags, value.data() + value.size()}; }

        char* flags;
        std::string_view short_key;  // Of a word, only the bytes that matter.
        std::string_view value;
    };

    /// Entries that are to go into a new one.
    class Additions {
    public:
        explicit Additions(bool word_keys) : word_keys_(word_keys) {}

        void add(std::string_view key, std::string_view value, std::uint8_t flags);
        void add(std::string_view key, const Entry& entry);
        std::size_t size() const { return entries_.size(); }
        std::size_t bytes() const { return entries_.joined().size(); }

    private:
        friend class Packed;

        bool word_keys_;
        ByteRows entries_;
        Array<std::uint64_t> hashes_;
    };

    /// With what is left in `old`, which may be null.
    Packed(Additions additions, const Packed* old, Account& account);
    Packed(const Packed&) = delete;
    Packed& operator=(const Packed&) = delete;
    ~Packed() { account_ -= bytes(); }

    std::size_t size() const { return size_; }
    std::size_t bytes() const { return memory_->size(); }

    static std::uint64_t hash_of(std::string_view key);
    /// Each of these steps needs what the one before it fetches.
    void prefetch_index(std::uint64_t hash) const { __builtin_prefetch(starts() + bucket_of(hash)); }
    void prefetch_bucket(std::uint64_t hash) const;
    std::optional<Entry> find(std::string_view key, std::uint64_t hash) const;
    /// The canonical bytes.
    std::string_view key_of(const Entry& entry, KeySpace& space) const;
    void take(const Entry& entry);

    /// Calls `visit` for the entries from an offset on, until it returns false, and gives that entry's offset.
    template <class Visit>
    std::optional<std::size_t> for_each(Visit visit, std::size_t from = 0) const {
        for (char *next = entries() + from, *end = entries() + starts()[buckets_]; next != end;) {
            const Entry entry = read(next);
            if (!entry.has(taken) && !visit(entry)) return entry.flags - entries();
        }
        return std::nullopt;
    }

    /// Set while its changed entries are pending: where the sweep goes on.
    std::optional<std::size_t> swept_to;

private:
    std::size_t bucket_of(std::uint64_t hash) const { return hash & (buckets_ - 1); }
    std::size_t* starts() const { return reinterpret_cast<std::size_t*>(memory_->data()); }
    char* entries() const { return reinterpret_cast<char*>(starts() + buckets_ + 1); }

    /// An entry is a count of its value's size above three bits of flags; its key, as text; its value.
    static Entry read(char*& next) {
        std::string_view in(next, SIZE_MAX / 4);
        const std::size_t size = stored::read_count(in) >> 3;
        const Entry entry{next, stored::read_text(in), stored::read_bytes(in, size)};
        next += in.data() - next;
        return entry;
    }

    Account& account_;
    bool word_keys_;
    std::size_t size_;
    std::size_t entry_bytes_;  // Of those that have not been taken.
    std::size_t buckets_;
    std::optional<ZeroedMemory> memory_;
};

}  // namespace keyline::state
