#include "job/steps/map.hpp"
#include "job/verb.hpp"

namespace keyline::job {

extern constexpr Verb set_verb{
    .argument = {"set", Holds::expressions, "the fields to add or replace"},
    .make = [](const StepSite& site) { return make_map(site, true); },
    .fixed_table = Verb::as_either,
    .lesson =
        {
            .summary = "adds or replaces fields, and keeps the others",
            .details = "A new field comes last. All entries see the incoming record.",
            .source = bids::source,
            .steps = "- set: {fee: price * 0.05}",
            .given = R"({"lot":"vase","price":10})",
            .written = R"({"lot":"vase","price":10,"fee":0.50})",
        },
};

}  // namespace keyline::job
