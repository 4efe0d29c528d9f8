#include "job/aggregates.hpp"
#include "job/entries.hpp"
#include "job/steps/steps.hpp"

namespace keyline::job {
namespace {

Micros length_of(const YamlNode& value) {
    const Micros length = duration_of(value);
    if (length == 0) value.refuse("this must be longer than 0");
    return length;
}

detail::Windows read_windows(const YamlNode& window) {
    const YamlNode* const tumble = window.find("tumble");
    const YamlNode* const hop = window.find("hop");
    const YamlNode* const every = window.find("every");
    if ((tumble == nullptr) == (hop == nullptr) || (hop == nullptr) != (every == nullptr)) {
        window.refuse("a window has either `tumble`, or both `hop` and `every`",
                      "write `{tumble: 1h}` or `{hop: 1m, every: 10s}`");
    }
    detail::Windows windows{.size = length_of(tumble != nullptr ? *tumble : *hop),
                            .step = length_of(tumble != nullptr ? *tumble : *every)};
    if (const YamlNode* const zone = window.find("zone")) {
        zone_of(*zone);
        windows.zone = zone->text;
    }
    try {
        detail::check_windows(windows);
    } catch (const Error& error) {
        window.refuse(error.what());
    }
    return windows;
}

std::set<std::string> window_variables() { return {"time", "window_start", "window_end"}; }

class WindowedAggregate final : public Step {
public:
    explicit WindowedAggregate(const StepSite& site)
        : windows_(read_windows(*site.entries.find("window"))), aggregates_(site, window_variables()) {
        if (const YamlNode* const ttl = site.entries.find("ttl")) {
            ttl->refuse_name("a window's state goes when the window closes, and expiring it sooner would lose records",
                             "remove `ttl`; the source's `max_delay` sets how soon windows close");
        }
        if (!site.input.has_time()) {
            site.entries.find("window")->refuse("a window needs each record's time, and these records have none",
                                                "give every source that feeds it `time: FIELD`; `final` ends times");
        }
        shape_ = {.value = aggregates_.aggregation().type(),
                  .key = site.input.key_type(),
                  .variables = window_variables(),
                  .has_watermark = site.input.has_watermark};
    }

    Needs needs(const Needs& /*later*/) const override { return {aggregates_.aggregation().record_uses()}; }

    Flow build(const Wiring& wiring) const override { return {aggregates_.add_window(wiring, windows_, shape_)}; }

private:
    detail::Windows windows_;
    Aggregates aggregates_;
};

}  // namespace

std::unique_ptr<Step> make_windowed_aggregate(const StepSite& site) {
    return std::make_unique<WindowedAggregate>(site);
}

}  // namespace keyline::job
