#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

namespace keyline::row {

inline constexpr std::int64_t micros_per_second = 1'000'000;
inline constexpr std::int64_t micros_per_day = 86'400 * micros_per_second;

/// A time zone from the system's database. Cheap to copy, and safe to share between threads.
/// Times are microseconds from 1970; a local time counts them as if the wall clock were UTC.
class Zone {
public:
    /// UTC.
    Zone() = default;
    static std::optional<Zone> named(std::string_view name);

    bool is_utc() const { return rules_ == nullptr; }
    std::int64_t to_local(std::int64_t instant) const;
    /// A local time that comes twice is the later one. One that is skipped is read with the offset before the change.
    std::int64_t to_instant(std::int64_t local) const;

private:
    struct Rules;
    std::shared_ptr<const Rules> rules_;
};

}  // namespace keyline::row
