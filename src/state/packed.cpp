#include "state/packed.hpp"

#include "state/slot_key.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

namespace keyline::state {
namespace {

constexpr std::size_t bucket_entries = 8;

/// Most numbers that serve as keys are small. The top bit, which a signed one has set, goes last, and the zeros that
/// then lead are left out.
std::string_view shortened(std::string_view word_key, Packed::KeySpace& space) {
    const std::uint64_t word = std::rotl(__builtin_bswap64(read_as<std::uint64_t>(word_key.data())), 1);
    space = std::bit_cast<Packed::KeySpace>(__builtin_bswap64(word));
    return std::string_view(space.data(), space.size()).substr(std::countl_zero(word | 1) / 8);
}

}  // namespace

std::uint64_t Packed::hash_of(std::string_view key) { return hash_bytes(key); }

void Packed::Additions::add(std::string_view key, std::string_view value, std::uint8_t flags) {
    stored::write_count(entries_.bytes(), value.size() << 3 | flags);
    KeySpace space;
    stored::write_text(entries_.bytes(), word_keys_ ? shortened(key, space) : key);
    entries_.push_back(value);
    hashes_.push_back(hash_of(key));
}

void Packed::Additions::add(std::string_view key, const Entry& entry) {
    entries_.push_back(entry.bytes());
    hashes_.push_back(hash_of(key));
}

Packed::Packed(Additions additions, const Packed* old, Account& account)
    : account_(account),
      word_keys_(additions.word_keys_),
      size_(additions.size() + (old != nullptr ? old->size_ : 0)),
      entry_bytes_(additions.bytes() + (old != nullptr ? old->entry_bytes_ : 0)),
      buckets_(std::bit_floor(size_ / bucket_entries + 1)) {
    if (old != nullptr && old->buckets_ != buckets_) {
        KeySpace space;
        std::exchange(old, nullptr)->for_each([&](const Entry& entry) {
            additions.add(key_of(entry, space), entry);
            return true;
        });
    }
    account_ += memory_.emplace((buckets_ + 1) * sizeof(std::size_t) + entry_bytes_).size();

    // A counting sort of the additions by bucket. Afterwards each bucket's number is where the next one's additions
    // start.
    std::vector<std::uint32_t> ends(buckets_);
    for (const std::uint64_t hash : additions.hashes_) ++ends[bucket_of(hash)];
    std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), 0U);
    Array<std::uint32_t> order(additions.size());
    for (std::uint32_t row = 0; row < order.size(); ++row) order[ends[bucket_of(additions.hashes_[row])]++] = row;

    char* out = entries();
    for (std::size_t bucket = 0, added = 0; bucket < buckets_; ++bucket) {
        if (old != nullptr) {
            char* kept = old->entries() + old->starts()[bucket];
            char* const end = old->entries() + old->starts()[bucket + 1];
            for (char* next = kept; next != end;) {
                if (const Entry entry = read(next); entry.has(taken))
                    out = std::copy(std::exchange(kept, next), entry.flags, out);
            }
            out = std::copy(kept, end, out);
        }
        for (; added < ends[bucket]; ++added) out = std::ranges::copy(additions.entries_[order[added]], out).out;
        starts()[bucket + 1] = out - entries();
    }
}

void Packed::prefetch_bucket(std::uint64_t hash) const {
    constexpr std::size_t most_fetched = 512;
    const std::size_t begin = starts()[bucket_of(hash)];
    const std::size_t end = std::min(starts()[bucket_of(hash) + 1], begin + most_fetched);
    for (std::size_t at = begin; at < end + 63; at += 64) __builtin_prefetch(entries() + std::min(at, end));
    asm volatile("");  // g++ takes a function that only prefetches for one without effect, and drops its calls.
}

std::optional<Packed::Entry> Packed::find(std::string_view key, std::uint64_t hash) const {
    KeySpace space;
    if (word_keys_) key = shortened(key, space);
    const std::size_t* const bounds = starts() + bucket_of(hash);
    for (char *next = entries() + bounds[0], *end = entries() + bounds[1]; next != end;) {
        const Entry entry = read(next);
        if (entry.short_key.ends_with(key.back()) && entry.short_key == key)
            return entry.has(taken) ? std::nullopt : std::optional(entry);
    }
    return std::nullopt;
}

std::string_view Packed::key_of(const Entry& entry, KeySpace& space) const {
    if (!word_keys_) return entry.short_key;
    std::uint64_t word = 0;
    for (const char byte : entry.short_key) word = word << 8 | static_cast<unsigned char>(byte);
    space = std::bit_cast<KeySpace>(__builtin_bswap64(std::rotr(word, 1)));
    return {space.data(), space.size()};
}

void Packed::take(const Entry& entry) {
    entry.set(taken, true);
    --size_;
    entry_bytes_ -= entry.bytes().size();
}

}  // namespace keyline::state
