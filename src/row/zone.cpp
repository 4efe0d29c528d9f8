#include "row/zone.hpp"

#include "row/calendar.hpp"

#include <absl/time/time.h>

#include <array>
#include <limits>
#include <string>

namespace keyline::row {

struct Zone::Rules {
    absl::TimeZone zone;
};

namespace {

constexpr std::int64_t seconds_per_day = 86'400;

int offset_of_instant(absl::TimeZone zone, std::int64_t second) {
    return zone.At(absl::FromUnixSeconds(second)).offset;
}

int offset_of_local(absl::TimeZone zone, std::int64_t second) {
    const absl::TimeZone::TimeInfo found = zone.At(absl::CivilSecond(1970) + second);
    const bool twice = found.kind == absl::TimeZone::TimeInfo::REPEATED;
    return static_cast<int>(second - absl::ToUnixSeconds(twice ? found.post : found.pre));
}

/// Asks the database twice for each day that it meets, and for each time only on a day when the clocks change.
template <int (*OffsetOf)(absl::TimeZone, std::int64_t)>
std::int64_t offset_micros(absl::TimeZone zone, std::int64_t time) {
    struct Day {
        absl::TimeZone zone;
        std::int64_t number = std::numeric_limits<std::int64_t>::min();
        int offset = 0;
        bool steady = false;
    };
    thread_local std::array<Day, 64> days;

    const std::int64_t number = floor_div(time, micros_per_day);
    Day& day = days[static_cast<std::size_t>(number) % days.size()];
    if (day.number != number || day.zone != zone) {
        const int offset = OffsetOf(zone, number * seconds_per_day);
        day = {zone, number, offset, offset == OffsetOf(zone, (number + 1) * seconds_per_day - 1)};
    }
    return (day.steady ? day.offset : OffsetOf(zone, floor_div(time, micros_per_second))) * micros_per_second;
}

/// The few times at the very ends of the range stay as they are.
std::int64_t shifted(std::int64_t time, std::int64_t offset) {
    std::int64_t sum = 0;
    return __builtin_add_overflow(time, offset, &sum) ? time : sum;
}

}  // namespace

std::optional<Zone> Zone::named(std::string_view name) {
    if (name == "UTC" || name == "utc") return Zone();
    // Abseil also takes paths and "localtime", which would make results depend on the machine.
    if (name.empty() || name == "localtime" || name.front() == '/' || name.find_first_of(".:") != name.npos) {
        return std::nullopt;
    }
    absl::TimeZone loaded;
    if (!absl::LoadTimeZone(std::string(name), &loaded)) return std::nullopt;
    Zone zone;
    zone.rules_ = std::make_shared<Rules>(Rules{loaded});
    return zone;
}

std::int64_t Zone::to_local(std::int64_t instant) const {
    return is_utc() ? instant : shifted(instant, offset_micros<offset_of_instant>(rules_->zone, instant));
}

std::int64_t Zone::to_instant(std::int64_t local) const {
    return is_utc() ? local : shifted(local, -offset_micros<offset_of_local>(rules_->zone, local));
}

}  // namespace keyline::row
