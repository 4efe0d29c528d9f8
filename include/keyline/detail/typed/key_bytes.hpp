#pragma once

#include <keyline/detail/keys.hpp>
#include <keyline/detail/ordered_bytes.hpp>
#include <keyline/detail/typed/shape.hpp>
#include <keyline/key_value.hpp>

// Typed keys to their canonical form, and back.
namespace keyline::detail {

/// A key that is one number.
template <class K>
concept WordKey = std::is_same_v<K, NoKey> ||
                  (Shaped<K, Shape::number, Shape::enumeration, Shape::duration, Shape::time> && sizeof(K) <= 8);

template <class K>
constexpr bool is_key() {
    if constexpr (WordKey<K> || Shaped<K, Shape::text>) {
        return true;
    } else if constexpr (Shaped<K, Shape::optional, Shape::array, Shape::sequence>) {
        return is_key<Element<K>>();
    } else if constexpr (Shaped<K, Shape::product>) {
        return []<class... Field>(Types<Field...>) { return (is_key<Field>() && ...); }(FieldTypes<K>{});
    } else {
        return false;
    }
}

template <class K>
constexpr void check_key() {
    static_assert(
        is_key<K>(),
        "keyline: a key must be a number, an enum, a std::string, a chrono type, or an optional, pair, tuple, array, "
        "vector or plain aggregate of those; convert it to one");
}

template <WordKey K>
std::uint64_t to_word(K key) {
    if constexpr (std::is_same_v<K, NoKey>)
        return 0;
    else if constexpr (Shaped<K, Shape::enumeration>)
        return to_word(static_cast<std::underlying_type_t<K>>(key));
    else if constexpr (Shaped<K, Shape::duration>)
        return to_word(key.count());
    else if constexpr (Shaped<K, Shape::time>)
        return to_word(key.time_since_epoch());
    else if constexpr (std::is_floating_point_v<K>)
        return ordered::from_float(key);
    else if constexpr (std::is_signed_v<K>)
        return ordered::from_signed(key);
    else
        return key;
}

template <WordKey K>
K from_word(std::uint64_t word) {
    if constexpr (std::is_same_v<K, NoKey>)
        return {};
    else if constexpr (Shaped<K, Shape::enumeration>)
        return static_cast<K>(from_word<std::underlying_type_t<K>>(word));
    else if constexpr (Shaped<K, Shape::duration>)
        return K(from_word<typename K::rep>(word));
    else if constexpr (Shaped<K, Shape::time>)
        return K(from_word<typename K::duration>(word));
    else if constexpr (std::is_floating_point_v<K>)
        return static_cast<K>(ordered::to_float(word));
    else if constexpr (std::is_signed_v<K>)
        return static_cast<K>(ordered::to_signed(word));
    else
        return static_cast<K>(word);
}

template <class K>
void write_key(Array<char>& out, const K& key) {
    if constexpr (WordKey<K>) {
        ordered::write_word(out, to_word(key));
    } else if constexpr (Shaped<K, Shape::text>) {
        ordered::write_text(out, key);
    } else if constexpr (Shaped<K, Shape::optional>) {
        out.push_back(key ? ordered::present : ordered::absent);
        if (key) write_key(out, *key);
    } else if constexpr (Shaped<K, Shape::array>) {
        for (const auto& element : key) write_key(out, element);
    } else if constexpr (Shaped<K, Shape::sequence>) {
        for (const auto& element : key) {
            out.push_back(ordered::present);
            write_key<Element<K>>(out, element);
        }
        out.push_back(ordered::list_end);
    } else if constexpr (Shaped<K, Shape::product>) {
        for_each_field(key, [&](const auto& field) { write_key(out, field); });
    }
}

std::string read_key_text(std::string_view& in);

/// Takes the key's bytes off the front of `in`.
template <class K>
K read_key(std::string_view& in) {
    if constexpr (WordKey<K>) {
        return from_word<K>(ordered::read_word(in));
    } else if constexpr (Shaped<K, Shape::text>) {
        return read_key_text(in);
    } else if constexpr (Shaped<K, Shape::optional>) {
        return ordered::read_tag(in) == ordered::present ? K(std::in_place, read_key<Element<K>>(in)) : K();
    } else if constexpr (Shaped<K, Shape::product>) {
        return [&]<class... Field>(Types<Field...>) { return K{read_key<Field>(in)...}; }(FieldTypes<K>{});
    } else {
        K key{};
        if constexpr (Shaped<K, Shape::array>) {
            for (auto& element : key) element = read_key<Element<K>>(in);
        } else if constexpr (Shaped<K, Shape::sequence>) {
            while (ordered::read_tag(in) == ordered::present) key.insert(key.end(), read_key<Element<K>>(in));
        }
        return key;
    }
}

template <class K>
K key_at(const Keys& keys, std::size_t row) {
    if constexpr (WordKey<K>) {
        return from_word<K>(keys.words()[row]);
    } else {
        std::string_view bytes = keys.bytes()[row];
        return read_key<K>(bytes);
    }
}

/// The result may point into `keys`.
template <class K>
Keys canonical_keys(std::span<const K> keys) {
    Keys canonical(WordKey<K>);
    if constexpr (std::is_same_v<K, std::uint64_t>) {
        canonical.borrow(keys);
    } else if constexpr (WordKey<K>) {
        std::uint64_t* __restrict word = canonical.own_words().extend(keys.size());
        for (const K key : keys) *word++ = to_word(key);
    } else {
        for (const K& key : keys) {
            write_key(canonical.bytes().bytes(), key);
            canonical.bytes().end_row();
        }
    }
    return canonical;
}

}  // namespace keyline::detail
