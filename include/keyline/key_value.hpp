#pragma once

namespace keyline {

/// The key type of a stream that has no key. Keyed operators treat all its records as one key.
struct NoKey {
    friend bool operator==(NoKey, NoKey) = default;
};

/// What a function returns to give its record a new key.
template <class K, class V>
struct KeyValue {
    K key;
    V value;

    friend bool operator==(const KeyValue&, const KeyValue&) = default;
};

template <class K, class V>
KeyValue(K, V) -> KeyValue<K, V>;

}  // namespace keyline
