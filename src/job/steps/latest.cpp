#include "job/tables/latest.hpp"
#include "job/tables/settled_rows.hpp"
#include "job/verb.hpp"

namespace keyline::job {
namespace {

class Latest final : public Step {
public:
    explicit Latest(const StepSite& site) : where_(site.argument), input_(site.input) {
        site.need_stream();
        site.need_key();
        const auto ttl = site.ttl();
        shape_ = site.input;
        shape_.key = shape_.key_type();
        shape_.table = TableShape{.deletes = ttl.has_value()};
        if (ttl) shape_.keep_only_time();
        table_ = {.name = site.name, .shape = shape_, .ttl = ttl};
    }

    Needs needs(const Needs& later) const override { return LatestTable::needs(later); }

    Flow build(const Wiring& wiring) const override {
        warn_if_interleaved(wiring, input_, where_);
        const detail::NodeId keyed = with_keys(wiring.graph, wiring.input().node, input_, table_.name);
        if (table_.ttl || wiring.later.each_change) return table_.add(wiring.graph, keyed, wiring.later);
        return {.node = add_settled_rows(wiring.graph, keyed, table_.name, Keeps::last, shape_,
                                         Outlet(shape_, wiring.later)),
                .settled = true};
    }

private:
    const YamlNode& where_;
    Shape input_;
    LatestTable table_;
};

constexpr Option latest_options[] = {ttl_option, id_option};

}  // namespace

extern constexpr Verb latest_verb{
    .argument = {"latest", Holds::nothing, "a table of each key's latest record"},
    .options = latest_options,
    .make = make_step<Latest>,
    .lesson =
        {
            .summary = "keeps each key's latest record, as a table",
            .source = bids::by_lot,
            .steps = "- latest\n- final",
            .given = bids::three,
            .written = R"({"lot":"clock","price":3}
{"lot":"vase","price":12})",
        },
};

}  // namespace keyline::job
