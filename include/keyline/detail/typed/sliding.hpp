#pragma once

#include <keyline/detail/typed/window_steps.hpp>
#include <keyline/detail/window_moves.hpp>

// Trailing and overlapping count windows. The core says which records enter and leave at either end, and one of three
// kinds of `Window` keeps up with that. Its `State` counts the records, and `add` adds its record even if it throws.
namespace keyline::detail {

/// Where a record's part in the result can be taken out again, nothing is kept of the record.
template <class K, class V, class Folding>
struct SubtractingWindow {
    using A = typename Folding::Value;
    using State = Tallied<A>;

    static A start_of(const Folding& folding) {
        if constexpr (requires { folding.initial; }) return folding.initial;
        return 0;
    }
    static StateSpec state(const Folding& folding) {
        return tallied_spec<K, Nothing>(AutomaticEncoding<A>{}, [start = start_of(folding)] { return start; });
    }

    void add(const K&, State& state, bool, std::string_view record) { move(state.value, record, false); }
    void remove(State& state, bool, std::string_view record) { move(state.value, record, true); }
    void clear(State& state) { state.value = start_of(folding); }
    A result(const K&, const State& state) { return state.value; }

    /// Without a sign, a sum that leaves its range on the way still comes out right.
    static void move(A& value, [[maybe_unused]] std::string_view record, bool is_leaving) {
        using Unsigned = std::make_unsigned_t<A>;
        Unsigned part = 1;
        if constexpr (Integer<V>) part = static_cast<Unsigned>(unpack<V>(record));
        const auto bits = static_cast<Unsigned>(value);
        if constexpr (is_one_of<decltype(Folding::function), A, std::bit_xor>)
            value = static_cast<A>(bits ^ part);
        else
            value = static_cast<A>(is_leaving ? bits - part : bits + part);
    }

    Folding folding;
};

template <class Folding, class V>
concept Subtracts = std::is_same_v<Folding, Count> ||
                    (ExactOperation<decltype(Folding::function), typename Folding::Value, V> &&
                     is_one_of<decltype(Folding::function), typename Folding::Value, std::plus, std::bit_xor>);

/// A stack of byte strings. Most calls touch only its top, which lies in the state.
struct ByteStack {
    std::string_view back() const;
    void push(std::string_view element);
    void pop();

    std::uint64_t size = 0;
    /// Elements, each followed by its size in four bytes. It is empty only if the stack is.
    std::string top;
    /// Earlier tops.
    List<std::string> below;
};

/// Two stacks, back to back. Each element has its record's own accumulator, and that merged with all below it.
template <class K, class V, class Folding, class Encoding>
struct StackedWindow {
    using Partial = typename Folding::State;
    using Stacks = std::pair<ByteStack, ByteStack>;
    using State = Tallied<Nothing, Stacks>;

    StateSpec state() const {
        StateSpec spec = tallied_spec<K, Stacks>(AutomaticEncoding<Nothing>{}, DefaultOf<Nothing>{});
        spec.definition += " of " + encoding.definition();
        return spec;
    }

    void add(const K& key, State& state, bool at_front, std::string_view record) {
        Partial own = folding.start();
        try {
            folding.add(key, own, unpack<V>(record));
        } catch (...) {
            push(stack(state, at_front), folding.start());
            throw;
        }
        push(stack(state, at_front), std::move(own));
    }

    void remove(State& state, bool at_front, std::string_view) {
        ByteStack& near = stack(state, at_front);
        if (near.size == 0) share_out(stack(state, !at_front), near);
        near.pop();
    }

    void clear(State& state) { state.extra = {}; }

    typename Folding::Value result(const K& key, State& state) {
        Partial merged = folding.start();
        merge_top(merged, stack(state, true));
        merge_top(merged, stack(state, false));
        auto value = folding.result(key, merged);
        return std::move(value.value());
    }

    static ByteStack& stack(State& state, bool front) { return front ? state.extra.first : state.extra.second; }

    void merge_top(Partial& into, const ByteStack& stack) {
        if (stack.size == 0) return;
        try {
            std::string_view top = stack.back();
            stored::read_text(top);
            folding.merge(into, encoding.read(top));
        } catch (...) {
            fail_job("merging a window");
        }
    }

    void push(ByteStack& stack, Partial own) {
        own_bytes.clear();
        element.clear();
        encoding.write(own_bytes, own);
        stored::write_text(element, stored::view(own_bytes));
        merge_top(own, stack);
        encoding.write(element, own);
        stack.push(stored::view(element));
    }

    /// Moves the lower half over, so that as many records can leave at either end before it is needed again.
    void share_out(ByteStack& full, ByteStack& empty) {
        const auto move_all = [this](ByteStack& from, ByteStack& to) {
            for (; from.size != 0; from.pop()) {
                std::string_view top = from.back();
                push(to, encoding.read(stored::read_text(top)));
            }
        };
        ByteStack upper;
        for (; upper.size + 1 < full.size; full.pop()) upper.push(full.back());
        move_all(full, empty);
        move_all(upper, full);
    }

    Folding folding;
    Encoding encoding;
    Array<char> own_bytes{};
    Array<char> element{};
};

/// Keeps the records, and folds them all for each result.
template <class K, class V, class Folding>
struct RefoldedWindow {
    using State = Tallied<Nothing, List<V>>;

    static StateSpec state() { return tallied_spec<K, List<V>>(AutomaticEncoding<Nothing>{}, DefaultOf<Nothing>{}); }

    void add(const K&, State& state, bool at_front, std::string_view record) {
        Internals::paged(state.extra).push(at_front, record);
    }
    void remove(State& state, bool at_front, std::string_view) {
        if (at_front)
            state.extra.pop_front();
        else
            state.extra.pop_back();
    }
    void clear(State& state) { state.extra.clear(); }

    typename Folding::Value result(const K& key, const State& state) {
        if constexpr (std::is_same_v<typename Folding::State, List<V>>) {
            return std::move(*folding.result(key, state.extra));
        } else {
            typename Folding::State folded = folding.start();
            for (const V& record : state.extra) folding.add(key, folded, record);
            return std::move(*folding.result(key, folded));
        }
    }

    Folding folding;
};

template <class Window>
struct Sliding {
    Window window;
    Micros span;  // 0 for a count window.
    bool gives_updates;
};

template <class K, class Window, bool IsTrailing>
class SlidingLogic final : public Logic {
public:
    explicit SlidingLogic(const Sliding<Window>& sliding) : sliding_(sliding) {}

    void bind(Pages& pages) override { pages_ = &pages; }

    void apply(Records& in, std::size_t, void* const* states, Produced& out) override {
        const UsePages use(pages_);
        const PackedRows& steps = PackedRows::in(in.values);
        Filler<Result, true>::fill(in.size, out, [&](std::size_t row) -> std::optional<Result> {
            const K& key = key_in<K>(in, row);
            State& state = *static_cast<State*>(states[row]);
            if (!follow(key, state, steps.parts[0][row], steps.tag(row) == PackedRows::reports)) return std::nullopt;
            Value value = sliding_.window.result(key, state);
            if constexpr (IsTrailing)
                return AsWindowed::of(std::move(value), in.times[row] + 1 - sliding_.span, in.times[row] + 1);
            else
                return std::optional<Result>(std::in_place, std::move(value));
        });
    }

private:
    using State = typename Window::State;
    using Value = typename decltype(Window::folding)::Value;
    using Result = std::conditional_t<IsTrailing, Windowed<Value>, Value>;

    /// Says whether the last of the moves has a result.
    bool follow(const K& key, State& state, std::string_view moves, bool reports) {
        bool has_result = false;
        while (!moves.empty()) {
            const WindowMove move = WindowMove::read(moves);
            has_result = moves.empty() && move.adds() && (reports || (!IsTrailing && sliding_.gives_updates));
            if (move.adds()) {
                add(key, state, move, has_result);
            } else if (move.action == WindowMove::remove_all) {
                state.count = 0;
                sliding_.window.clear(state);
            } else {
                --state.count;
                sliding_.window.remove(state, move.action == WindowMove::remove_first, move.record);
            }
        }
        return has_result;
    }

    void add(const K& key, State& state, const WindowMove& move, bool has_result) {
        ++state.count;
        try {
            sliding_.window.add(key, state, move.action == WindowMove::add_first, move.record);
        } catch (...) {
            if (has_result || !IsTrailing) throw;
            // It is late, or enters the window again and was a bad record when it came.
            Failures repeated;
            note_failure(repeated, 0);
        }
    }

    Sliding<Window> sliding_;
    Pages* pages_ = nullptr;
};

template <class K, class V, bool IsTrailing, class Folding, class Encoding>
Link sliding_windows(WindowNode& node, const char* name, Folding folding, const Encoding& encoding, bool gives_updates,
                     std::optional<Ttl> ttl) {
    using Record = std::conditional_t<std::is_same_v<Folding, Count>, Nothing, V>;
    const Link records = packed<K, V>(node.input(), [](const K&, [[maybe_unused]] const V& value, ByteRows* parts) {
        if constexpr (std::is_same_v<Record, V>)
            pack(*parts, value);
        else
            pack(*parts, Record{});
        return PackedRows::plain;
    });
    const auto add = [&]<class Window>(Window window, StateSpec state) {
        const Sliding<Window> sliding{std::move(window), node.span(), gives_updates};
        return node.sliding(records, packed_step<K, Record>("window_records"),
                            {{name, factory<Logic, SlidingLogic<K, Window, IsTrailing>>(sliding)},
                             std::move(state),
                             {},
                             read_keys<K>,
                             true},
                            ttl);
    };
    if constexpr (Subtracts<Folding, V>) {
        using Window = SubtractingWindow<K, Record, Folding>;
        return add(Window{folding}, Window::state(folding));
    } else {
        if constexpr (Folding::can_merge) {
            const StackedWindow<K, V, Folding, decltype(folding.state_encoding(encoding))> stacked{
                folding, folding.state_encoding(encoding)};
            if (folding.merges(encoding)) return add(stacked, stacked.state());
        }
        return add(RefoldedWindow<K, V, Folding>{folding}, RefoldedWindow<K, V, Folding>::state());
    }
}

}  // namespace keyline::detail
