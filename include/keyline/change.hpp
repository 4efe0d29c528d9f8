#pragma once

#include <optional>

namespace keyline {

/// What happened to one key of a table. A key that appears has no old value, and one that vanishes has no new one.
template <class V>
struct Change {
    std::optional<V> old_value;
    std::optional<V> new_value;

    friend bool operator==(const Change&, const Change&) = default;
};

}  // namespace keyline
