#include "dataflow/windows/windowing.hpp"
#include "job/aggregate/forms.hpp"
#include "job/yaml/entries.hpp"

#include <fmt/core.h>

namespace keyline::job {
namespace {

constexpr std::string_view window_help =
    "write `{tumble: 1h}`, `{hop: 1m, every: 10s}`, `{session: 30m}`, `{trailing: 5m}` or `{count: 100}`";

Micros length_of(const YamlNode& value) {
    const Micros length = duration_of(value);
    if (length == 0) value.refuse("this must be longer than 0");
    return length;
}

/// The entry that says which kind of window it is.
const YamlNode& kind_of(const YamlNode& window) {
    const YamlNode* kind = nullptr;
    for (const YamlNode& entry : window.children) {
        if (entry.name == "every" || entry.name == "zone") continue;
        if (kind != nullptr) {
            entry.refuse_name(fmt::format("a window is of one kind, not both `{}` and `{}`", kind->name, entry.name),
                              std::string(window_help));
        }
        kind = &entry;
    }
    if (kind == nullptr) window.refuse("this does not say which kind of window it is", std::string(window_help));

    const YamlNode* const every = window.find("every");
    if (kind->name == "hop" && every == nullptr) {
        window.refuse("a window with `hop` needs `every`", "write `{hop: 1m, every: 10s}`, or else `{tumble: 1m}`");
    }
    if (every != nullptr && kind->name != "hop" && kind->name != "count") {
        every->refuse_name("only `hop` and `count` take `every`", std::string(window_help));
    }
    if (const YamlNode* const zone = window.find("zone"); zone && kind->name != "hop" && kind->name != "tumble") {
        zone->refuse_name("only `tumble` and `hop` take a `zone`", "remove it; this window is not aligned to days");
    }
    return *kind;
}

bool emits_updates(const StepSite& site, const YamlNode& kind) {
    const YamlNode* const emit = site.entries.find("emit");
    if (emit == nullptr || emit->text == "close") return false;
    if (kind.name == "trailing") {
        emit->refuse("a `trailing` window already gives a result for each record, at once", "remove `emit`");
    }
    if (kind.name == "count") {
        emit->refuse("a `count` window has no running results",
                     "remove `emit`; with `every: 1` in the window, each record gives a result once there are enough");
    }
    return true;
}

/// Puts the core's complaint at the window's place in the job file.
void check(const YamlNode& window, const std::function<void()>& by_core) {
    try {
        by_core();
    } catch (const Error& error) {
        window.refuse(error.what());
    }
}

detail::Windows read_windows(const YamlNode& window, const YamlNode& kind) {
    const YamlNode* const every = window.find("every");
    detail::Windows windows{.size = length_of(kind), .step = length_of(every != nullptr ? *every : kind)};
    if (const YamlNode* const zone = window.find("zone")) {
        zone_of(*zone);
        windows.zone = zone->text;
    }
    check(window, [&] { detail::check_windows(windows); });
    return windows;
}

std::unique_ptr<Step> make_by_count(const StepSite& site, const YamlNode& window, const YamlNode& kind) {
    const YamlNode* const every = window.find("every");
    const CountWindow counts{count_of(kind), count_of(every != nullptr ? *every : kind)};
    if (counts.every >= counts.count) return make_count_aggregate(site, counts);
    check(window, [&] { detail::check_sliding({.count = counts.count, .every = counts.every}); });
    return make_overlapping_count_aggregate(site, counts);
}

}  // namespace

std::unique_ptr<Step> make_windowed_aggregate(const StepSite& site) {
    const YamlNode& window = *site.entries.find("window");
    const YamlNode& kind = kind_of(window);
    const bool updates = emits_updates(site, kind);
    if (kind.name == "count") return make_by_count(site, window, kind);

    if (const YamlNode* const ttl = site.entries.find("ttl")) {
        ttl->refuse_name("a window's state goes when the window closes, and expiring it sooner would lose records",
                         "remove `ttl`; the source's `max_delay` sets how soon windows close");
    }
    const Micros length = length_of(kind);
    if (!site.input.has_time()) {
        window.refuse(
            "a window needs each record's time, and these records have none",
            "give every source that feeds it `time: FIELD`, and put no `final` before it; no step can set a time");
    }
    site.input.need_moving_time("a window");
    if (kind.name == "session") return make_session_aggregate(site, length, updates);
    if (kind.name != "trailing") return make_hopping_aggregate(site, read_windows(window, kind), updates);
    check(window, [&] { detail::check_sliding({.span = length}); });
    return make_trailing_aggregate(site, length);
}

std::set<std::string> window_variables() { return {"time", "window_start", "window_end"}; }

std::set<std::string> variables_without_window(const Shape& input) {
    std::set<std::string> variables = input.variables;
    std::erase_if(variables, [](const std::string& name) { return name.starts_with("window_"); });
    return variables;
}

Shape results_of(const Aggregates& aggregates, std::set<std::string> variables) {
    Shape shape = aggregates.input();
    shape.value = aggregates.aggregation().type();
    shape.key = shape.key_type();
    shape.variables = std::move(variables);
    return shape;
}

Shape window_table_of(const Aggregates& aggregates, std::set<std::string> variables) {
    Shape shape = results_of(aggregates, std::move(variables));
    shape.key = window_key_type(shape.key_type());
    shape.table.emplace();
    return shape;
}

}  // namespace keyline::job
