#pragma once

#include <keyline/detail/graph.hpp>
#include <keyline/detail/typed/definition.hpp>
#include <keyline/detail/typed/heap_bytes.hpp>
#include <keyline/detail/typed/key_bytes.hpp>
#include <keyline/promises.hpp>
#include <keyline/time.hpp>

// A user's state type and an operator's options, as the core wants them.
namespace keyline::detail {

template <class S>
constexpr bool has_pages() {
    if constexpr (HasCodec<S>)
        return false;
    else if constexpr (Shaped<S, Shape::product>)
        return []<class... Field>(Types<Field...>) { return (has_pages<Field>() || ...); }(FieldTypes<S>{});
    else
        return Shaped<S, Shape::paged>;
}

template <class S>
void discard_pages(const S& state, Pages& pages) {
    if constexpr (Shaped<S, Shape::paged>)
        Internals::paged(state).discard(pages);
    else if constexpr (has_pages<S>())
        for_each_field(state, [&](const auto& field) { discard_pages(field, pages); });
}

template <class S>
struct AutomaticEncoding {
    static void write(Array<char>& out, const S& state) { write_state(out, state); }
    static S read(std::string_view bytes) { return read_state<S>(bytes); }
    static std::size_t heap_bytes(const S& state) { return heap_bytes_of(state); }
    static void discard(const S& state, Pages& pages) { discard_pages(state, pages); }
    static std::string definition() {
        check_state<S>();
        return definition_of<S>();
    }
};

template <class S, class Serialize, class Deserialize>
struct GivenEncoding {
    void write(Array<char>& out, const S& state) const { out.append(as_text(serialize(state))); }
    S read(std::string_view bytes) const {
        if constexpr (std::is_invocable_v<const Deserialize&, std::string_view>)
            return deserialize(bytes);
        else
            return deserialize(std::string(bytes));
    }
    std::size_t heap_bytes(const S& state) const { return guess_heap_bytes(as_text(serialize(state)).size()); }
    static std::string definition() { return "custom"; }

    Serialize serialize;
    Deserialize deserialize;
};

/// For a state that is absent until its key's first good record.
template <class S, class Encoding>
struct OptionalEncoding {
    void write(Array<char>& out, const std::optional<S>& state) const {
        stored::write_fixed(out, state.has_value());
        if (state) inner.write(out, *state);
    }
    std::optional<S> read(std::string_view bytes) const {
        if (stored::read_fixed<char>(bytes) == 0) return std::nullopt;
        return std::optional<S>(std::in_place, inner.read(bytes));
    }
    std::size_t heap_bytes(const std::optional<S>& state) const { return state ? inner.heap_bytes(*state) : 0; }
    std::string definition() const { return joined({"optional(", inner.definition(), ")"}); }

    Encoding inner;
};

template <class T>
concept NamedOption = std::is_same_v<T, Ttl> || std::is_same_v<T, Horizon> || requires { T::commutes; } ||
                      requires { typename T::IsOption; };

/// Two functions among an operator's options are a serializer and a deserializer.
template <class S>
AutomaticEncoding<S> encoding_in() {
    return {};
}
template <class S, class First, class... Rest>
auto encoding_in(First first, Rest... rest) {
    if constexpr (NamedOption<First>) {
        return encoding_in<S>(std::move(rest)...);
    } else if constexpr (sizeof...(Rest) != 0) {
        return [&]<class Second>(Second second, const auto&...) {
            return GivenEncoding<S, First, Second>{std::move(first), std::move(second)};
        }(std::move(rest)...);
    } else {
        static_assert(
            never<First>,
            "keyline: this is no option; pass kl::ttl(duration), kl::commutative(merge), kl::on_timer(f), or both a "
            "serializer and a deserializer");
        return AutomaticEncoding<S>{};
    }
}

template <class... Options>
inline constexpr bool has_ttl = (std::is_same_v<Options, Ttl> || ...);

template <class Wanted, class... Options>
std::optional<Ttl> duration_in(const Options&... options) {
    std::optional<Ttl> found;
    [[maybe_unused]] const auto look = [&]<class Option>([[maybe_unused]] const Option& option) {
        if constexpr (std::is_same_v<Option, Wanted>) found = Ttl{option.duration};
    };
    (look(options), ...);
    return found;
}

template <class... Options>
std::optional<Ttl> ttl_in(const Options&... options) {
    static_assert(!(std::is_same_v<Options, Horizon> || ...),
                  "keyline: only first and fold_early_stop take kl::horizon; pass kl::ttl(duration)");
    return duration_in<Ttl>(options...);
}

template <class S, class Encoding, class MakeInitial>
class TypedState final : public StateType {
public:
    TypedState(Encoding encoding, MakeInitial make_initial)
        : StateType(sizeof(S), alignof(S), Flat<S>),
          encoding_(std::move(encoding)),
          make_initial_(std::move(make_initial)) {}

    void init(void* place) const override { new (place) S(make_initial_()); }
    void relocate(void* from, void* to) const override {
        new (to) S(std::move(*static_cast<S*>(from)));
        destroy(from);
    }
    void destroy(void* state) const override { static_cast<S*>(state)->~S(); }
    void discard([[maybe_unused]] const void* state, [[maybe_unused]] Pages& pages) const override {
        if constexpr (requires { &Encoding::discard; }) encoding_.discard(*static_cast<const S*>(state), pages);
    }
    bool is_vacant([[maybe_unused]] const void* state) const override {
        if constexpr (requires { &Encoding::is_vacant; }) return Encoding::is_vacant(*static_cast<const S*>(state));
        return false;
    }
    std::size_t heap_bytes(const void* state) const override {
        return Flat<S> ? 0 : encoding_.heap_bytes(*static_cast<const S*>(state));
    }

    void encode(const void* state, Array<char>& out) const override {
        encoding_.write(out, *static_cast<const S*>(state));
    }
    void decode(std::string_view bytes, void* state) const override {
        S decoded = encoding_.read(bytes);
        destroy(state);
        new (state) S(std::move(decoded));
    }

private:
    Encoding encoding_;
    MakeInitial make_initial_;
};

template <class S>
struct CopyOf {
    const S& operator()() const { return initial; }

    S initial;
};

template <class S>
struct DefaultOf {
    S operator()() const { return S{}; }
};

template <class S>
auto copies_of(S initial) {
    static_assert(std::is_copy_constructible_v<S>,
                  "keyline: each key starts from a copy of the initial state; for a kl::List, a kl::Map or anything "
                  "else that cannot be copied, use process");
    if constexpr (std::is_copy_constructible_v<S>)
        return CopyOf<S>{std::move(initial)};
    else
        return DefaultOf<S>{};
}

StateSpec state_spec(const StateType* owned, bool word_keys, const std::string& key, const std::string& state);

template <class K, class S, class Encoding, class MakeInitial = DefaultOf<S>>
StateSpec state_spec(Encoding encoding, MakeInitial make_initial = {}) {
    const std::string key = definition_of<K>();
    const std::string state = encoding.definition();
    return state_spec(new TypedState<S, Encoding, MakeInitial>(std::move(encoding), std::move(make_initial)),
                      WordKey<K>, key, state);
}

}  // namespace keyline::detail
