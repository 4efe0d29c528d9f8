#include "expr/aggregates/removable.hpp"
#include "expr/aggregates/state_parts.hpp"
#include "expr/aggregates/stored.hpp"

#include <absl/container/flat_hash_map.h>

namespace keyline::expr {
namespace {

/// One group's packed values: full pieces by their numbers, and then the piece that is being filled.
class Elements {
public:
    std::uint32_t count() const { return static_cast<std::uint32_t>(count_); }

    void push(Pages& pages, Text value) {
        if (count_ == UINT32_MAX) throw Error("a `list` has too many elements; give it a window or a finer key");
        if (last_.size() != 0 && last_.size() + value.size() > piece_bytes) {
            pieces_.put(pages, bytes_of(__builtin_bswap64(pieces_.size())), last_);
            last_.resize(0);
        }
        last_.append(value);
        ++count_;
    }

    /// Takes back the latest `push`.
    void pop(Pages& pages, Text value) {
        --count_;
        last_.resize(last_.size() - value.size());
        if (last_.size() != 0) return;
        if (const auto piece = pieces_.last(pages)) {
            last_ = piece->value;
            pieces_.erase(pages, piece->key);
        }
    }

    /// Adds a row to a vector of bytes for each piece.
    void copy_to(Vector& bytes, Pages& pages) const {
        const auto add = [&](Text piece) {
            bytes.resize(bytes.size() + 1);
            bytes.values<Text>().back() = bytes.arena().copy(piece);
        };
        for (Collection::Cursor piece(pieces_, pages); !piece.is_done(); piece.advance()) add(piece.value());
        add(last_);
    }

    void encode(Array<char>& out) const {
        encode_part(count_, out);
        pieces_.encode(out);
        encode_part(last_, out);
    }
    void decode(packed::Source& in) {
        decode_part(in, count_);
        pieces_.decode(in.rest);
        decode_part(in, last_);
    }
    std::size_t heap_bytes() const { return pieces_.heap_bytes() + last_.heap_bytes(); }
    void discard(Pages& pages) const { pieces_.discard(pages); }
    void destroy() {
        pieces_.destroy();
        last_.release();
    }

private:
    /// Two of them fill a page.
    static constexpr std::size_t piece_bytes = 1000;

    Int count_;
    Collection pieces_;
    Bytes last_;
};

class List final : public Aggregate {
public:
    List() : Aggregate({sizeof(Elements), true, false, false}) {}

    void add(const Feed& feed, Rows rows, States states) const override {
        const Text* const values = values_of(feed);
        for (std::size_t i = 0; i < rows.size(); ++i) {
            if (!feed.skips(rows[i])) states.at<Elements>(i).push(*states.pages, values[rows[i]]);
        }
    }

    VectorPtr results(States states, const Call& call) const override {
        return add_running({{}, 0, nullptr}, states, nullptr, call);
    }

    /// The results of one group's rows are all beginnings of its last, so they share one copy of the elements.
    VectorPtr add_running(const Feed& feed, States states, Journal* journal, const Call& call) const override {
        if (journal != nullptr && feed.skipped != nullptr) journal->skipped.append({feed.skipped, feed.size});
        auto out = std::make_shared<Vector>(call.type, call.size);
        const auto lists = out->values<ListRange>();
        for (std::size_t row = 0; row < call.size; ++row) {
            Elements& elements = states.at<Elements>(row);
            if (row < feed.size && !feed.skips(row)) elements.push(*states.pages, values_of(feed)[row]);
            lists[row].size = elements.count();
        }
        Vector bytes(Type(Kind::bytes), 0);
        absl::flat_hash_map<const Elements*, std::size_t> begins;
        begins.reserve(call.size);
        std::size_t total = 0;
        for (std::size_t row = 0; row < call.size; ++row) {
            const Elements& elements = states.at<Elements>(row);
            const auto [begin, is_new] = begins.emplace(&elements, total);
            if (is_new) elements.copy_to(bytes, *states.pages);
            total += is_new ? elements.count() : 0;
            lists[row].begin = static_cast<std::uint32_t>(begin->second);
            if (lists[row].size == 0) out->set_null(row);
        }
        if (total > UINT32_MAX) throw Error("the results of a `list` have too many elements; give it a window");
        out->children().push_back(packed::read_all(bytes, call.type.element()));
        if (out->child(0).size() != total) packed::throw_malformed();
        return out;
    }

    void undo(const Feed& feed, States states, const Journal& journal, std::size_t first) const override {
        for (std::size_t row = feed.size; row-- > first;) {
            if (journal.was_added(row)) states.at<Elements>(row).pop(*states.pages, values_of(feed)[row]);
        }
    }

    removable::Pointer removable() const override { return removable::list(); }

    void encode(const void* state, Array<char>& out) const override { elements_in(state).encode(out); }
    void decode(packed::Source& in, void* state) const override { static_cast<Elements*>(state)->decode(in); }
    std::size_t heap_bytes(const void* state) const override { return elements_in(state).heap_bytes(); }
    void discard(const void* state, Pages& pages) const override { elements_in(state).discard(pages); }
    void destroy(void* state) const override { static_cast<Elements*>(state)->destroy(); }

private:
    static const Elements& elements_in(const void* state) { return *static_cast<const Elements*>(state); }
    static const Text* values_of(const Feed& feed) { return feed.arguments.front()->values<Text>().data(); }
};

}  // namespace

void bind_list(Binding& binding) {
    Node value = std::move(binding.arguments.front());
    binding.arguments.front() = stored::packed(value, stored::Nulls::keep);
    binding.aggregate = std::make_shared<List>();
    if (binding.distinct) make_distinct(binding, stored::key(std::move(value), stored::Nulls::keep));
}

}  // namespace keyline::expr
