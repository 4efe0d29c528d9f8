#include "job/yaml/quantities.hpp"

#include "row/number_text.hpp"
#include "row/zone.hpp"

#include <charconv>

namespace keyline::job {
namespace {

struct Unit {
    std::string_view name;
    std::int64_t worth;
};

constexpr std::int64_t second = row::micros_per_second;
constexpr Unit time_units[] = {{"us", 1},          {"ms", 1000},         {"s", second},
                               {"m", 60 * second}, {"h", 3600 * second}, {"d", row::micros_per_day}};
constexpr Unit size_units[] = {{"B", 1},           {"KiB", 1 << 10},  {"MiB", 1 << 20},     {"GiB", 1 << 30},
                               {"TiB", 1LL << 40}, {"MB", 1'000'000}, {"GB", 1'000'000'000}};

/// Far enough below the largest int that adding it to a time cannot overflow.
constexpr std::int64_t largest = 3'660'000 * row::micros_per_day;

std::optional<std::int64_t> parse_quantity(std::string_view text, std::span<const Unit> units) {
    std::int64_t count = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
    if (error != std::errc{} || count < 0) return std::nullopt;
    const std::string_view name = row::trimmed(text.substr(end - text.data()));
    for (const Unit& unit : units) {
        if (unit.name == name && count <= largest / unit.worth) return count * unit.worth;
    }
    return std::nullopt;
}

}  // namespace

std::optional<Micros> parse_duration(std::string_view text) { return parse_quantity(text, time_units); }

std::optional<std::int64_t> parse_size(std::string_view text) { return parse_quantity(text, size_units); }

}  // namespace keyline::job
