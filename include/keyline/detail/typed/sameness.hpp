#pragma once

#include <keyline/change.hpp>
#include <keyline/detail/stored_bytes.hpp>
#include <keyline/detail/typed/key_bytes.hpp>
#include <keyline/windowed.hpp>

namespace keyline::detail {

template <class T>
constexpr bool is_comparable();

template <template <class...> class Template, class... Part>
constexpr bool are_comparable(std::type_identity<Template<Part...>>) {
    return (is_comparable<std::remove_cv_t<Part>>() && ...);
}

/// Containers declare `==` whether or not their elements have it. Equal pointers may lead to a changed value.
template <class T>
constexpr bool is_comparable() {
    if constexpr (is_a<T, std::pair> || is_a<T, std::tuple> || is_a<T, std::variant> || is_a<T, KeyValue> ||
                  is_a<T, Change> || is_a<T, Windowed>)
        return are_comparable(std::type_identity<T>{});
    else if constexpr (Pointer<T> || !std::equality_comparable<T>)
        return false;
    else if constexpr (requires { requires !std::is_same_v<typename T::value_type, T>; })
        return is_comparable<std::remove_cv_t<typename T::value_type>>();
    else
        return true;
}

/// False where values cannot be compared.
template <class T>
bool is_same_value([[maybe_unused]] const T& one, [[maybe_unused]] const T& other) {
    if constexpr (is_comparable<T>())
        return one == other;
    else
        return false;
}

template <class K>
Array<char> bytes_of_key(const K& key) {
    Array<char> bytes;
    write_key(bytes, key);
    return bytes;
}

template <class K>
bool is_same_key(const K& one, const K& other) {
    if constexpr (WordKey<K>)
        return to_word(one) == to_word(other);
    else if constexpr (Shaped<K, Shape::text>)
        return one == other;
    else
        return stored::view(bytes_of_key(one)) == stored::view(bytes_of_key(other));
}

/// Sorts keys that have no `<`, field by field.
struct KeyOrder {
    template <class K>
    bool operator()(const K& one, const K& other) const {
        return stored::view(bytes_of_key(one)) < stored::view(bytes_of_key(other));
    }
};

}  // namespace keyline::detail
