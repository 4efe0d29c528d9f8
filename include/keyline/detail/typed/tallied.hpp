#pragma once

#include <keyline/detail/typed/state.hpp>

namespace keyline::detail {

using Nothing = NoKey;

/// A user's state, with what an operator keeps beside it. For a step that may vacate, a count of 0 means no state.
template <class S, class Extra = Nothing>
struct Tallied {
    std::uint64_t count = 0;
    [[no_unique_address]] Extra extra{};
    S value;
};

template <class S, class Extra, class Encoding>
struct TalliedEncoding {
    using State = Tallied<S, Extra>;

    void write(Array<char>& out, const State& state) const {
        stored::write_count(out, state.count);
        write_state(out, state.extra);
        inner.write(out, state.value);
    }
    State read(std::string_view bytes) const {
        return {stored::read_count(bytes), read_state<Extra>(bytes), inner.read(bytes)};
    }
    std::size_t heap_bytes(const State& state) const {
        return heap_bytes_of(state.extra) + (Flat<S> ? 0 : inner.heap_bytes(state.value));
    }
    std::string definition() const {
        return joined({"counted(", definition_of<Extra>(), ", ", inner.definition(), ")"});
    }
    static bool is_vacant(const State& state) { return state.count == 0; }
    void discard(const State& state, Pages& pages) const {
        discard_pages(state.extra, pages);
        if constexpr (requires { inner.discard(state.value, pages); }) inner.discard(state.value, pages);
    }

    Encoding inner;
};

/// `start()` gives each key's value.
template <class K, class Extra, class Encoding, class Start>
StateSpec tallied_spec(Encoding encoding, const Start& start) {
    using S = decltype(start());
    return state_spec<K, Tallied<S, Extra>>(TalliedEncoding<S, Extra, Encoding>{std::move(encoding)},
                                            [start] { return Tallied<S, Extra>{0, {}, start()}; });
}

}  // namespace keyline::detail
