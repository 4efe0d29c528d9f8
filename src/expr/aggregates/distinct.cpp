#include "expr/aggregates/removable.hpp"
#include "expr/aggregates/state_parts.hpp"
#include "expr/aggregates/stored.hpp"

#include <array>
#include <utility>

namespace keyline::expr {
namespace {

/// The keys that one group has seen. The first ints lie in a sorted array, which is several times faster to search than
/// a collection; most sets never have more.
class KeySet {
public:
    bool insert(Pages& pages, Text key) { return many_.put(pages, key, {}); }
    bool insert(Pages& pages, Int key) {
        if (recent_ != nullptr && std::exchange((*recent_)[recent_place(key)], key) == key) return false;
        const auto [place, found] = find(key);
        if (found) return false;
        if (few_.size() == most_few * sizeof key) {
            if (recent_ == nullptr && many_.size() >= std::tuple_size_v<Recent> / 2) {
                recent_ = new Recent;
                recent_->fill(key);
            }
            return insert(pages, bytes_of(ordered_word(key)));
        }
        few_.replace(place, 0, bytes_of(key));
        return true;
    }

    /// Only to take back the latest keys, since it leaves a gap in the array.
    void erase(Pages& pages, Text key) { many_.erase(pages, key); }
    void erase(Pages& pages, Int key) {
        delete std::exchange(recent_, nullptr);
        const auto [place, found] = find(key);
        found ? few_.replace(place, sizeof key, {}) : erase(pages, bytes_of(ordered_word(key)));
    }

    void encode(Array<char>& out) const {
        encode_part(few_, out);
        many_.encode(out);
    }
    void decode(packed::Source& in) {
        decode_part(in, few_);
        if (few_.size() % sizeof(Int) != 0 || few_.size() > most_few * sizeof(Int)) packed::throw_malformed();
        many_.decode(in.rest);
    }
    std::size_t heap_bytes() const {
        return few_.heap_bytes() + many_.heap_bytes() + (recent_ != nullptr ? sizeof(Recent) : 0);
    }
    void discard(Pages& pages) const { many_.discard(pages); }
    void destroy() {
        few_.release();
        many_.destroy();
        delete std::exchange(recent_, nullptr);
    }

    void prefetch() const {
        const std::string_view few = few_;
        __builtin_prefetch(few.data());
        __builtin_prefetch(few.data() + few.size() / 2);
    }

private:
    static constexpr std::size_t most_few = 256;
    static constexpr int recent_bits = 11;
    using Recent = std::array<Int, 1 << recent_bits>;

    static std::size_t recent_place(Int key) {
        return static_cast<std::uint64_t>(key) * 0x9E3779B97F4A7C15 >> (64 - recent_bits);
    }

    /// Where a key is or belongs in the array, in bytes, and whether it is there. The search has no branch to
    /// mispredict.
    std::pair<std::size_t, bool> find(Int key) const {
        const auto keys = few_.as<Int>();
        if (keys.empty()) return {0, false};
        std::size_t low = 0;
        for (std::size_t left = keys.size(); left > 1; left -= left / 2) {
            low += keys[low + left / 2] <= key ? left / 2 : 0;
        }
        return {(low + (keys[low] < key ? 1 : 0)) * sizeof key, keys[low] == key};
    }

    Bytes few_;
    Collection many_;
    /// Of a large set: some of its ints, each in a place given by its hash. Those that come often are found here.
    Recent* recent_;
};

/// Its state is the set, and then the inner aggregate's state.
template <class Key>
class Distinct final : public Aggregate {
public:
    explicit Distinct(std::shared_ptr<const Aggregate> inner)
        : Aggregate({sizeof(KeySet) + inner->traits.state_size, true, false, inner->traits.can_fail,
                     inner->traits.depends_on_order}),
          inner_(std::move(inner)) {}

    void add(const Feed& feed, Rows rows, States states) const override {
        const Key* const keys = keys_of(feed);
        Array<std::uint32_t> new_rows;
        Array<void*> new_states;
        for (std::size_t i = 0; i < rows.size(); ++i) {
            if (i + sets_ahead < rows.size()) states.at<KeySet>(i + sets_ahead).prefetch();
            if (feed.skips(rows[i]) || !states.at<KeySet>(i).insert(*states.pages, keys[rows[i]])) continue;
            new_rows.push_back(rows[i]);
            new_states.push_back(states.blocks[i]);
        }
        states.blocks = new_states.data();
        inner_->add(feed, new_rows, inner(states));
    }

    VectorPtr results(States states, const Call& call) const override { return inner_->results(inner(states), call); }

    VectorPtr add_running(const Feed& feed, States states, Journal* journal, const Call& call) const override {
        const Key* const keys = keys_of(feed);
        Array<std::uint8_t> skipped(feed.size);
        for (std::size_t row = 0; row < feed.size; ++row) {
            if (row + sets_ahead < feed.size) states.at<KeySet>(row + sets_ahead).prefetch();
            skipped[row] = feed.skips(row) || !states.at<KeySet>(row).insert(*states.pages, keys[row]);
        }
        return inner_->add_running({feed.arguments, feed.size, skipped.data()}, inner(states), journal, call);
    }

    void undo(const Feed& feed, States states, const Journal& journal, std::size_t first) const override {
        for (std::size_t row = first; row < feed.size; ++row) {
            if (journal.was_added(row)) states.at<KeySet>(row).erase(*states.pages, keys_of(feed)[row]);
        }
        inner_->undo(feed, inner(states), journal, first);
    }

    removable::Pointer removable() const override {
        removable::Pointer inner = inner_->removable();
        // Of all that take `distinct`, only a list shows which record brought a value.
        if (inner->traits.depends_on_order) return removable::distinct_list();
        return removable::distinct(std::is_same_v<Key, Text>, std::move(inner));
    }

    void encode(const void* state, Array<char>& out) const override {
        set_in(state)->encode(out);
        inner_->encode(set_in(state) + 1, out);
    }

    void decode(packed::Source& in, void* state) const override {
        set_in(state)->decode(in);
        inner_->decode(in, set_in(state) + 1);
    }

    std::size_t heap_bytes(const void* state) const override {
        return set_in(state)->heap_bytes() + inner_->heap_bytes(set_in(state) + 1);
    }

    void discard(const void* state, Pages& pages) const override {
        set_in(state)->discard(pages);
        inner_->discard(set_in(state) + 1, pages);
    }

    void destroy(void* state) const override {
        set_in(state)->destroy();
        inner_->destroy(set_in(state) + 1);
    }

private:
    static constexpr std::size_t sets_ahead = 16;

    static States inner(States states) { return {states.blocks, states.offset + sizeof(KeySet), states.pages}; }
    static KeySet* set_in(void* state) { return static_cast<KeySet*>(state); }
    static const KeySet* set_in(const void* state) { return static_cast<const KeySet*>(state); }
    static const Key* keys_of(const Feed& feed) { return feed.arguments.back()->values<Key>().data(); }

    std::shared_ptr<const Aggregate> inner_;
};

}  // namespace

void make_distinct(Binding& binding, Node key) {
    if (stored::is_text(key.type())) {
        binding.aggregate = std::make_shared<Distinct<Text>>(binding.aggregate);
    } else {
        binding.aggregate = std::make_shared<Distinct<Int>>(binding.aggregate);
    }
    binding.arguments.push_back(std::move(key));
    binding.distinct = false;
}

}  // namespace keyline::expr
