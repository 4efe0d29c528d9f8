#pragma once

#include "job/aggregate/aggregates.hpp"

/// The forms of the step `aggregate`, each in a file of its own. Each throws `Error` if the step is wrong.
namespace keyline::job {

/// The last `count` records, as the last of them arrives and then for every `every` more.
struct CountWindow {
    std::int64_t count;
    std::int64_t every;
};

std::unique_ptr<Step> make_aggregate_until(const StepSite& site, const YamlNode& condition);
std::unique_ptr<Step> make_aggregate_of_table(const StepSite& site);

/// Reads the `window`, and picks one of those below.
std::unique_ptr<Step> make_windowed_aggregate(const StepSite& site);
std::unique_ptr<Step> make_hopping_aggregate(const StepSite& site, const detail::Windows& windows, bool updates);
std::unique_ptr<Step> make_session_aggregate(const StepSite& site, Micros gap, bool updates);
std::unique_ptr<Step> make_trailing_aggregate(const StepSite& site, Micros span);
std::unique_ptr<Step> make_overlapping_count_aggregate(const StepSite& site, CountWindow window);
std::unique_ptr<Step> make_count_aggregate(const StepSite& site, CountWindow window);

/// The table with a row for each key.
Shape table_of(const Aggregates& aggregates, bool expires);

/// The variables of a result of a window that has bounds.
std::set<std::string> window_variables();
/// Those of a result that a record gives at once. A window that has no bounds ends those of an earlier one.
std::set<std::string> variables_without_window(const Shape& input);

/// The stream of results with these variables.
Shape results_of(const Aggregates& aggregates, std::set<std::string> variables);
/// The table with a row for each key and window.
Shape window_table_of(const Aggregates& aggregates, std::set<std::string> variables);

}  // namespace keyline::job
