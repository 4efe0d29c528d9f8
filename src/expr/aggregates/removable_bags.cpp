#include "expr/aggregates/removable_fold.hpp"

#include <cmath>

namespace keyline::expr::removable {
namespace {

// A bag is a collection of values, each with how often it is there.

Int times_in(Text entry) { return static_cast<Int>(detail::stored::read_count(entry)); }

template <class T>
T value_in(Text key) {
    if constexpr (std::is_same_v<T, Int>)
        return ordered::to_signed(ordered::read_word(key));
    else
        return key;
}

/// Gives how often the value is there afterwards, or -1 if it was to leave and was not there.
Int move_in_bag(Collection& bag, const Move& move, Pages& pages, Text value) {
    const std::optional<Text> entry = bag.find(pages, value);
    const Int times = (entry ? times_in(*entry) : 0) + move.sign();
    if (times == 0) bag.erase(pages, value);
    if (times <= 0) return times;
    Array<char> bytes;
    detail::stored::write_count(bytes, times);
    bag.put(pages, value, detail::stored::view(bytes));
    return times;
}

Int move_in_bag(Collection& bag, const Move& move, Pages& pages, Int value) {
    return move_in_bag(bag, move, pages, bytes_of(ordered_word(value)));
}

/// Whether a move that left its value there so many times was the first to enter with it, or the last to leave.
bool is_first_or_last(const Move& move, Int times) { return times == (move.enters() ? 1 : 0); }

template <class T>
struct Extreme {
    struct State {
        Collection bag;
        Held<T> best;  // So that the bag is searched only when this leaves.
    };
    static auto parts(auto& state) { return std::tie(state.bag, state.best); }
    void move(State& state, const Move& move, Pages& pages, T value) const {
        if (!is_first_or_last(move, move_in_bag(state.bag, move, pages, value)) || state.bag.empty()) return;
        const T best = state.best;
        if (move.enters()) {
            if (state.bag.size() == 1 || (greatest ? value > best : value < best)) state.best = value;
        } else if (value == best) {
            state.best = value_in<T>((greatest ? state.bag.last(pages) : state.bag.first(pages)).value().key);
        }
    }
    T result(Cell cell, const State& state) const {
        if (state.bag.empty()) return cell.null();
        if constexpr (std::is_same_v<T, Text>) return cell.copy(Text(state.best));
        return state.best;
    }
    bool greatest;
};

/// It keeps its place among the values, from which the next result is no further than there have been moves.
struct Quantile {
    struct State {
        Int count;
        Int place;
        Int below;  // How many values are less than `place`.
        Collection bag;
    };
    static auto parts(auto& state) { return std::tie(state.count, state.place, state.below, state.bag); }
    void move(State& state, const Move& move, Pages& pages, Int value) const {
        if (move_in_bag(state.bag, move, pages, value) < 0) return;
        state.count += move.sign();
        state.below += value < state.place ? move.sign() : 0;
    }
    Int result(Cell cell, State& state, Pages& pages) const {
        if (state.count == 0) return cell.null();
        const Int rank = std::clamp<Int>(rank_of_quantile(fraction, state.count), 1, state.count);
        while (state.below >= rank) {
            const auto entry = state.bag.last(pages, bytes_of(ordered_word(state.place)));
            if (!entry) packed::throw_malformed();
            state.place = value_in<Int>(entry->key);
            state.below -= times_in(entry->value);
            if (state.below < rank) return state.place;
        }
        for (auto entry = Collection::Cursor::in_place(state.bag, pages, bytes_of(ordered_word(state.place)));
             !entry.is_done(); entry.advance()) {
            if (state.below + times_in(entry.value()) >= rank) return state.place = value_in<Int>(entry.key());
            state.below += times_in(entry.value());
        }
        packed::throw_malformed();
    }
    double fraction;
};

/// Its state is a bag, and then the inner aggregate's state.
class Distinct final : public Removable {
public:
    Distinct(bool of_text, Pointer inner)
        : Removable({sizeof(Collection) + inner->traits.state_size, true, false, inner->traits.can_fail, false}),
          of_text_(of_text),
          inner_(std::move(inner)) {}

    VectorPtr move(const Feed& feed, const Moves& moves, const Call& call) const override {
        const Vector& values = *feed.arguments.back();
        Array<Move> passed;
        passed.append(moves.all);
        for (Move& move : passed) {
            auto& bag = moves.part<Collection>(move);
            if (move.kind == Move::Kind::clears) bag.clear(moves.pages);
            if (!move.has_record() || feed.skips(move.row)) continue;
            const Int times = of_text_ ? move_in_bag(bag, move, moves.pages, values.values<Text>()[move.row])
                                       : move_in_bag(bag, move, moves.pages, values.values<Int>()[move.row]);
            if (!is_first_or_last(move, times)) move.kind = Move::Kind::stays;
        }
        return inner_->move(feed, {passed, moves.reports, moves.offset + sizeof(Collection), moves.pages}, call);
    }

    VectorPtr results(States states, const Call& call) const override {
        return inner_->results({states.blocks, states.offset + sizeof(Collection), states.pages}, call);
    }

    void encode(const void* state, Array<char>& out) const override {
        bag_in(state)->encode(out);
        inner_->encode(bag_in(state) + 1, out);
    }

    void decode(packed::Source& in, void* state) const override {
        bag_in(state)->decode(in.rest);
        inner_->decode(in, bag_in(state) + 1);
    }

    std::size_t heap_bytes(const void* state) const override {
        return bag_in(state)->heap_bytes() + inner_->heap_bytes(bag_in(state) + 1);
    }

    void discard(const void* state, Pages& pages) const override { bag_in(state)->discard(pages); }

    void destroy(void* state) const override {
        bag_in(state)->destroy();
        inner_->destroy(bag_in(state) + 1);
    }

private:
    static Collection* bag_in(void* state) { return static_cast<Collection*>(state); }
    static const Collection* bag_in(const void* state) { return static_cast<const Collection*>(state); }

    bool of_text_;
    Pointer inner_;  // It has no collections.
};

}  // namespace

Pointer extreme(bool of_text, bool greatest) {
    return of_text ? of_fold(Extreme<Text>{greatest}) : of_fold(Extreme<Int>{greatest});
}

Pointer distinct(bool of_text, Pointer inner) { return std::make_shared<Distinct>(of_text, std::move(inner)); }

Pointer quantile(double fraction) { return of_fold(Quantile{fraction}); }

Int rank_of_quantile(double fraction, Int count) {
    return static_cast<Int>(std::ceil(fraction * static_cast<double>(count) * (1 - 1e-15)));
}

}  // namespace keyline::expr::removable
