#include "expr/aggregate.hpp"
#include "expr/stored.hpp"

#include <absl/container/flat_hash_set.h>

#include <algorithm>

namespace keyline::expr {
namespace {

/// The keys that one group has seen.
template <class Key>
class KeySet {
    static constexpr bool is_text = std::is_same_v<Key, Text>;
    using Owned = std::conditional_t<is_text, std::string, Key>;

public:
    bool insert(Key key) {
        const bool is_new = keys_.emplace(probe(key)).second;
        if (is_new) text_bytes_ += text_bytes(key);
        return is_new;
    }

    void erase(Key key) {
        keys_.erase(probe(key));
        text_bytes_ -= text_bytes(key);
    }

    const auto& keys() const { return keys_; }
    std::size_t heap_bytes() const { return sizeof *this + keys_.capacity() * (sizeof(Owned) + 1) + text_bytes_; }

private:
    static auto probe(Key key) {
        if constexpr (is_text) {
            return absl::string_view(key.data(), key.size());
        } else {
            return key;
        }
    }

    static std::size_t text_bytes([[maybe_unused]] Key key) {
        if constexpr (is_text) return key.size() > std::string().capacity() ? key.size() + 1 : 0;
        return 0;
    }

    absl::flat_hash_set<Owned> keys_;
    std::size_t text_bytes_ = 0;
};

/// Its state is a pointer to the set, which is made for the first key, and then the inner aggregate's state.
template <class Key>
class Distinct final : public Aggregate {
    using Set = KeySet<Key>;
    static constexpr std::size_t own_size = sizeof(void*);

public:
    Distinct(std::shared_ptr<const Aggregate> inner, bool only_counts)
        : Aggregate({own_size + inner->traits.state_size, true, only_counts, inner->traits.can_fail}),
          inner_(std::move(inner)) {}

    void add(const Feed& feed, Rows rows, States states) const override {
        const Key* const keys = keys_of(feed);
        Array<std::uint32_t> new_rows;
        Array<void*> new_states;
        for (std::size_t i = 0; i < rows.size(); ++i) {
            if (is_skipped(feed, rows[i]) || !insert(states.at<Set*>(i), keys[rows[i]])) continue;
            new_rows.push_back(rows[i]);
            new_states.push_back(states.blocks[i]);
        }
        inner_->add(feed, new_rows, inner({new_states.data(), states.offset}));
    }

    void merge(States into, States from, std::size_t size) const override {
        Array<std::uint32_t> new_rows;
        Array<void*> new_states;
        for (std::size_t i = 0; i < size; ++i) {
            if (from.at<Set*>(i) == nullptr) continue;
            for (const auto& key : from.at<Set*>(i)->keys()) {
                if (!insert(into.at<Set*>(i), key)) continue;
                new_rows.push_back(0);
                new_states.push_back(into.blocks[i]);
            }
        }
        inner_->add({{}, 1, nullptr}, new_rows, inner({new_states.data(), into.offset}));
    }

    VectorPtr results(States states, const Call& call) const override { return inner_->results(inner(states), call); }

    VectorPtr add_running(const Feed& feed, States states, Journal* journal, const Call& call) const override {
        const Key* const keys = keys_of(feed);
        Array<std::uint8_t> skipped(feed.size);
        for (std::size_t row = 0; row < feed.size; ++row) {
            skipped[row] = is_skipped(feed, row) || !insert(states.at<Set*>(row), keys[row]);
        }
        return inner_->add_running({feed.arguments, feed.size, skipped.data()}, inner(states), journal, call);
    }

    void undo(const Feed& feed, States states, const Journal& journal, std::size_t first) const override {
        for (std::size_t row = first; row < feed.size; ++row) {
            if (journal.was_added(row)) states.at<Set*>(row)->erase(keys_of(feed)[row]);
        }
        inner_->undo(feed, inner(states), journal, first);
    }

    /// The keys are sorted, so that equal states give equal bytes.
    void encode(const void* state, Array<char>& out) const override {
        std::vector<Key> keys;
        if (const Set* const set = set_in(state)) keys.assign(set->keys().begin(), set->keys().end());
        std::sort(keys.begin(), keys.end());
        packed::write(static_cast<Int>(keys.size()), out);
        for (const Key key : keys) packed::write(key, out);
        inner_->encode(static_cast<const char*>(state) + own_size, out);
    }

    void decode(packed::Source& in, void* state) const override {
        for (Int left = in.integer(); left > 0; --left) {
            if constexpr (std::is_same_v<Key, Text>) {
                insert(*static_cast<Set**>(state), in.text());
            } else {
                insert(*static_cast<Set**>(state), in.integer());
            }
        }
        inner_->decode(in, static_cast<char*>(state) + own_size);
    }

    std::size_t heap_bytes(const void* state) const override {
        const Set* const set = set_in(state);
        return (set == nullptr ? 0 : set->heap_bytes()) +
               inner_->heap_bytes(static_cast<const char*>(state) + own_size);
    }

    void destroy(void* state) const override {
        delete std::exchange(*static_cast<Set**>(state), nullptr);
        inner_->destroy(static_cast<char*>(state) + own_size);
    }

private:
    static States inner(States states) { return {states.blocks, states.offset + own_size}; }
    static const Set* set_in(const void* state) { return *static_cast<Set* const*>(state); }
    static const Key* keys_of(const Feed& feed) { return feed.arguments.back()->values<Key>().data(); }
    static bool is_skipped(const Feed& feed, std::size_t row) {
        return feed.skipped != nullptr && feed.skipped[row] != 0;
    }

    static bool insert(Set*& set, Key key) {
        if (set == nullptr) set = new Set;
        return set->insert(key);
    }

    std::shared_ptr<const Aggregate> inner_;
};

}  // namespace

void make_distinct(Binding& binding, Node key, bool only_counts) {
    if (stored::is_text(key.type())) {
        binding.aggregate = std::make_shared<Distinct<Text>>(binding.aggregate, only_counts);
    } else {
        binding.aggregate = std::make_shared<Distinct<Int>>(binding.aggregate, only_counts);
    }
    binding.arguments.push_back(std::move(key));
    binding.distinct = false;
}

}  // namespace keyline::expr
