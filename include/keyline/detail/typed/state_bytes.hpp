#pragma once

#include <keyline/detail/stored_bytes.hpp>
#include <keyline/detail/typed/shape.hpp>

// Typed states to their stored form, and back. `check_state` refuses the types that these pass over.
namespace keyline::detail {

/// Most counts and sums are small, and the less that is stored, the more of it the caches hold.
template <class T>
concept WideInteger = std::is_integral_v<T> && (sizeof(T) == 4 || sizeof(T) == 8);

/// Elements that lie side by side, and are stored as they lie.
template <class T>
concept NumberBlock = std::ranges::contiguous_range<T> && Shaped<Element<T>, Shape::number> && !HasCodec<Element<T>> &&
                      !WideInteger<Element<T>>;

template <class T>
concept Counted = Shaped<T, Shape::text, Shape::sequence, Shape::set, Shape::map>;

/// What a user's serializer gives: any block of bytes.
template <class Bytes>
std::string_view as_text(const Bytes& bytes) {
    const auto all = std::as_bytes(std::span(bytes));
    return {reinterpret_cast<const char*>(all.data()), all.size()};
}

template <class T>
void write_state(Array<char>& out, const T& state) {
    if constexpr (HasCodec<T>) {
        stored::write_text(out, as_text(Codec<T>::serialize(state)));
    } else if constexpr (WideInteger<T>) {
        stored::write_count(out, std::is_signed_v<T> ? stored::zigzag(state) : state);
    } else if constexpr (Shaped<T, Shape::number, Shape::enumeration, Shape::duration, Shape::time>) {
        stored::write_fixed(out, state);
    } else if constexpr (Shaped<T, Shape::optional>) {
        stored::write_fixed(out, state.has_value());
        if (state) write_state(out, *state);
    } else if constexpr (Shaped<T, Shape::variant>) {
        stored::write_count(out, state.index());
        std::visit([&](const auto& alternative) { write_state(out, alternative); }, state);
    } else if constexpr (Shaped<T, Shape::product>) {
        for_each_field(state, [&](const auto& field) { write_state(out, field); });
    } else if constexpr (Shaped<T, Shape::adaptor>) {
        write_state(out, underlying(state));
    } else if constexpr (Shaped<T, Shape::paged>) {
        Internals::paged(state).encode(out);
    } else if constexpr (Counted<T> || Shaped<T, Shape::array>) {
        if constexpr (Counted<T>) stored::write_count(out, state.size());
        if constexpr (NumberBlock<T>) {
            out.append(as_text(state));
        } else {
            for (const auto& element : state) write_state<typename T::value_type>(out, element);
        }
    }
}

template <class T>
std::string encoded(const T& value) {
    Array<char> bytes;
    write_state(bytes, value);
    return std::string(stored::view(bytes));
}

/// Takes the state's bytes off the front of `in`.
template <class T>
T read_state(std::string_view& in);

template <class T>
T read_elements(std::string_view& in) {
    T container{};
    const std::size_t size = Counted<T> ? stored::read_count(in) : container.size();
    if constexpr (NumberBlock<T>) {
        if (size > in.size()) stored::throw_malformed();
        const std::string_view bytes = stored::read_bytes(in, size * sizeof(Element<T>));
        if constexpr (Counted<T>) container.resize(size);
        if (size != 0) std::memcpy(container.data(), bytes.data(), bytes.size());
    } else if constexpr (Counted<T>) {
        for (std::size_t i = 0; i < size; ++i) container.insert(container.end(), read_state<Element<T>>(in));
    } else {
        for (auto& element : container) element = read_state<Element<T>>(in);
    }
    return container;
}

template <class T, std::size_t Index = 0>
T read_alternative(std::string_view& in, std::uint64_t index) {
    if constexpr (Index == std::variant_size_v<T>) {
        stored::throw_malformed();
    } else {
        if (index != Index) return read_alternative<T, Index + 1>(in, index);
        return T(std::in_place_index<Index>, read_state<std::variant_alternative_t<Index, T>>(in));
    }
}

template <class T>
T read_state(std::string_view& in) {
    if constexpr (HasCodec<T>) {
        return Codec<T>::deserialize(stored::read_text(in));
    } else if constexpr (WideInteger<T>) {
        const std::uint64_t count = stored::read_count(in);
        return static_cast<T>(std::is_signed_v<T> ? stored::unzigzag(count) : count);
    } else if constexpr (Shaped<T, Shape::number, Shape::enumeration, Shape::duration, Shape::time>) {
        return stored::read_fixed<T>(in);
    } else if constexpr (Shaped<T, Shape::optional>) {
        return stored::read_fixed<char>(in) != 0 ? T(std::in_place, read_state<Element<T>>(in)) : T();
    } else if constexpr (Shaped<T, Shape::variant>) {
        return read_alternative<T>(in, stored::read_count(in));
    } else if constexpr (Shaped<T, Shape::product>) {
        return [&]<class... Field>(Types<Field...>) { return T{read_state<Field>(in)...}; }(FieldTypes<T>{});
    } else if constexpr (Shaped<T, Shape::adaptor>) {
        T adaptor;
        underlying(adaptor) = read_state<typename T::container_type>(in);
        return adaptor;
    } else if constexpr (Shaped<T, Shape::paged>) {
        T collection;
        Internals::paged(collection).decode(in);
        return collection;
    } else if constexpr (Counted<T> || Shaped<T, Shape::array>) {
        return read_elements<T>(in);
    } else {
        stored::throw_malformed();
    }
}

}  // namespace keyline::detail
