#include "job/endpoints/source_time.hpp"

#include <fmt/core.h>

namespace keyline::job {

using row::Kind;

SourceTime::SourceTime(const YamlNode& time, const Shape& records, row::Zone zone)
    : formula_(Formula::single(time, records)), zone_(std::move(zone)) {
    const Kind kind = formula_.type().kind();
    if (kind == Kind::timestamp || kind == Kind::date) return;
    time.refuse(fmt::format("`time` must be a timestamp or a date, but this is {}", formula_.type().to_string()),
                "declare the field as `timestamp`, as `timestamp(s)` or `timestamp(ms)` for epoch numbers, or as "
                "`timestamp('PATTERN')`");
}

Array<Micros> SourceTime::evaluate(const Batch& batch, Failures& failures) const {
    const row::VectorPtr values = formula_.evaluate(batch, failures);
    const std::string& text = formula_.entries().front().node->written;
    Array<Micros> times;
    times.append(values->values<std::int64_t>());
    Failures timeless;
    for (const std::uint32_t row : rows_where(values->nulls())) {
        timeless.push_back({row, fmt::format("the record has no time, since `{}` is null or missing", text)});
    }
    add_failures(failures, std::move(timeless));
    if (values->type().kind() == Kind::date) start_days(times, text, failures);
    return times;
}

void SourceTime::start_days(Array<Micros>& days, std::string_view text, Failures& failures) const {
    constexpr std::int64_t most_days = end_of_time / row::micros_per_day - 2;
    Failures distant;
    for (std::uint32_t row = 0; row < days.size(); ++row) {
        if (std::abs(days[row]) <= most_days) {
            days[row] = zone_.to_instant(days[row] * row::micros_per_day);
        } else {
            distant.push_back({row, fmt::format("the date `{}` is beyond what a timestamp holds", text)});
        }
    }
    add_failures(failures, std::move(distant));
}

}  // namespace keyline::job
