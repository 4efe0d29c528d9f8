#include "input.hpp"

namespace keyline::sweep {
namespace {

constexpr auto larger = [](std::int64_t a, std::int64_t b) { return std::max(a, b); };

/// Each record's time is up to a second early.
Stream<std::string, std::int64_t> shaken_values(const Input& in, Duration max_delay) {
    const auto time = [](const Event& one) { return one.time - std::chrono::milliseconds(one.value); };
    return in.untimed().with_time(time, max_delay).map(&Event::value);
}

}  // namespace

Rows window_rows() {
    return {
        {"tumbling", [](Input& in) { drain(in.values().window(tumbling(in.span)).fold(zero, add)); }},
        {"tumbling-updates",
         [](Input& in) { drain(in.values().window(tumbling(in.span)).on_every_update().fold(zero, add)); }},
        {"tumbling-apply",
         [](Input& in) {
             const auto middle = [](const List<std::int64_t>& all) { return all.at(all.size() / 2); };
             drain(in.values().window(tumbling(in.span)).apply(middle));
         }},
        {"tumbling-late",
         [](Input& in) {
             const auto windows = shaken_values(in, Duration(0)).window(tumbling(in.span));
             drain(windows.count());
             drain(windows.late());
         }},
        {"hopping", [](Input& in) { drain(in.values().window(hopping(in.span, in.span / 2)).reduce(add)); }},
        {"session", [](Input& in) { drain(in.values().window(session(in.range)).fold(zero, add)); }},
        {"trailing", [](Input& in) { drain(in.values().window(trailing(in.span)).fold(zero, add)); }},
        {"trailing-max", [](Input& in) { drain(in.values().window(trailing(in.span)).reduce(commutative(larger))); }},
        {"trailing-shaken",
         [](Input& in) {
             drain(shaken_values(in, in.span + std::chrono::seconds(1)).window(trailing(in.span)).fold(zero, add));
         }},
        {"counting", [](Input& in) { drain(in.values().window(counting(100, 10)).fold(zero, add)); }},
    };
}

}  // namespace keyline::sweep
