#include "dataflow/graph.hpp"
#include "job/join/joining.hpp"
#include "job/verb.hpp"
#include "row/column.hpp"

#include <fmt/core.h>

namespace keyline::job {
namespace {

using row::RowColumn;
using row::VectorPtr;

class Lookup : public Step {
public:
    explicit Lookup(const StepSite& site)
        : name_(site.name), input_(site.input), table_(*site.other), added_(site), foreign_key_(site) {
        shape_ = site.input;
        shape_.value = added_.type();
        shape_.key = shape_.key_type();
    }

protected:
    detail::NodeId add_table(const Wiring& wiring) const {
        return add_table_rows(wiring.graph, wiring.inputs.back().node, name_, {*table_.key, *table_.key}, {});
    }

    /// Adds the step that keys each record by what it looks up. `pack` makes the rows.
    detail::NodeId add_stream(const Wiring& wiring,
                              std::function<std::unique_ptr<PackedRows>(const Batch&)> pack) const {
        const auto apply = [this, pack = std::move(pack)](Batch& batch, Produced& out) {
            const VectorPtr keys = foreign_key_.evaluate(batch, out.failures);
            if (!batch.key) batch.key = row::all_null(row::Type(), batch.size);
            auto rows = pack(batch);
            rows->tags = match_tags(*keys);
            emit_packed(std::move(rows), batch.size, out, rekeys() ? keys : nullptr);
        };
        return add_stateless(wiring.graph, wiring.input().node, name_, rekeys(), apply);
    }

    bool rekeys() const { return !foreign_key_.is_own_key(); }

    std::string name_;
    Shape input_;
    Shape table_;
    AddedField added_;
    ForeignKey foreign_key_;
};

/// No record waits, so records ride through unpacked.
class LatestLookup final : public Lookup {
public:
    explicit LatestLookup(const StepSite& site) : Lookup(site), ttl_(site.ttl(joined_shape(site, {}, {}))) {}

    Needs needs(const Needs& later) const override { return added_.own_needs(later).add(foreign_key_.uses()); }
    Needs other_needs(const Needs& /*later*/) const override { return table_needs({}); }

    Flow build(const Wiring& wiring) const override {
        const auto pack = [this, riding = Outlet(input_, added_.own_needs(wiring.later))](const Batch& batch) {
            auto rows = std::make_unique<PackedRows>(0);
            rows->riders.push_back(riding.column(batch));
            if (rekeys()) rows->riders.push_back(RowColumn::of(batch.key));
            return rows;
        };
        const Description shown{.key = *table_.key, .row = table_.value};
        detail::LookupSpec spec{packed_step(name_, "rows " + table_.value.to_string(), shown, ttl_)};
        spec.tables = {add_table(wiring)};
        spec.stream = add_stream(wiring, pack);
        const auto apply = [this, outlet = Outlet(shape_, wiring.later)](PackedRows& rows, Batch& batch,
                                                                         Produced& out) {
            std::ranges::copy(RowColumn::in(rows.riders.front()).vectors, batch.slots.begin());
            batch.slots[value_slot] = added_.combine(outlet.type(), *batch.slots[value_slot], std::move(rows.parts[0]));
            outlet.emit(batch, out);
            if (rekeys()) out.keys = std::move(rows.riders.back());
        };
        const detail::NodeId found = detail::add_lookup(wiring.graph, std::move(spec));
        return {.node = add_unpacking(wiring.graph, found, name_ + ".unpack", rekeys(), apply),
                .sorted_by = wiring.input().sorted_by};
    }

private:
    std::optional<detail::TimeToLive> ttl_;
};

class LookupAsOf final : public Lookup {
public:
    LookupAsOf(const StepSite& site, const YamlNode& as_of)
        : Lookup(site), packing_({.value = input_.value, .key = shape_.key, .variables = input_.variables}, rekeys()) {
        if (!input_.has_time() || !table_.has_time()) {
            as_of.refuse(
                fmt::format("`as_of` needs times on both sides, and {} none",
                            input_.has_time() ? "the table's changes have" : "these records have"),
                "give every source that feeds it `time: FIELD`, and put no `final` before it; no step can set a time");
        }
        if (const YamlNode* const ttl = site.entries.find("ttl")) {
            ttl->refuse_name("with `as_of`, a row is kept until a later one replaces it",
                             "put `ttl` on the step that makes the table");
        }
        table_.need_moving_time("a lookup with `as_of`");
        shape_.has_watermark &= table_.has_watermark;
    }

    Needs needs(const Needs& later) const override {
        return Needs{.uses = packing_.needs().uses, .ordered = later.ordered}.add(foreign_key_.uses());
    }
    Needs other_needs(const Needs& /*later*/) const override {
        return table_needs({}).add(Needs{.each_version = true});
    }

    Flow build(const Wiring& wiring) const override {
        const detail::NodeId table = add_table(wiring);
        const detail::NodeId stream =
            add_stream(wiring, [this](const Batch& batch) { return packed_rows(packing_.pack(batch)); });
        const std::string stored = fmt::format("{} and rows {}", packing_.type().to_string(), table_.value.to_string());
        const Description shown{.kind = Description::Kind::waiting, .key = *table_.key};
        const detail::NodeId found =
            detail::add_lookup_as_of(wiring.graph, stream, table, packed_step(name_, stored, shown));
        const auto apply = [this, outlet = Outlet(shape_, wiring.later),
                            part = packing_.part_for(added_.own_needs(wiring.later))](PackedRows& rows, Batch& batch,
                                                                                      Produced& out) {
            packing_.unpack(std::move(rows.parts[0]), part, batch);
            batch.slots[value_slot] = added_.combine(outlet.type(), *batch.slots[value_slot], std::move(rows.parts[1]));
            outlet.emit(batch, out, rekeys() ? batch.key : nullptr);
        };
        const detail::NodeId last = add_unpacking(wiring.graph, found, name_ + ".unpack", rekeys(), apply);
        wiring.graph.nodes[last].ends_delay = true;
        return {.node = last, .sorted_by = wiring.input().sorted_by};
    }

private:
    RecordPacking packing_;
};

std::unique_ptr<Step> make_lookup(const StepSite& site) {
    if (site.input.table) {
        site.argument.refuse_name("`lookup` needs a stream here, but gets a table whose rows change",
                                  "use `join` with `type: left`, which follows the changes of both tables; or before "
                                  "it, add `- updates`, `- changes` or `- final`");
    }
    if (!site.other->table) {
        site.argument.refuse(fmt::format("`lookup` needs a table, but `{}` is a stream", site.argument.text),
                             "look up in a stream that ends with `- latest` or `- first`; to pair two streams, use "
                             "`join` with `within`");
    }
    if (const YamlNode* const as_of = site.entries.find("as_of")) return std::make_unique<LookupAsOf>(site, *as_of);
    return std::make_unique<LatestLookup>(site);
}

constexpr Option lookup_options[] = {
    {"as", Holds::text, "the field that holds the other side's value", required},
    {"on", Holds::expression_or_expressions, "the key to look up, if it is not the record's own"},
    choice("as_of", "`time`, for the row as it was at the record's time", "time"),
    ttl_option,
    id_option,
};

}  // namespace

extern constexpr Verb lookup_verb{
    .argument = {"lookup", Holds::text, "the table to look up in"},
    .options = lookup_options,
    .make = make_lookup,
    .has_other = true,
    .lesson =
        {
            .summary = "adds a table's row to each record, or null",
            .details =
                "Sources that only the table needs are read first. A table that the record's own source feeds is seen "
                "as of that record.",
            .source = bids::by_lot,
            .streams = "openings:\n  from: in\n  steps:\n    - first",
            .steps = "- lookup: openings\n  as: opening\n- map: {lot: lot, gain: price - opening.price}",
            .given = bids::three,
            .written = R"({"lot":"vase","gain":0}
{"lot":"clock","gain":0}
{"lot":"vase","gain":2})",
        },
};

}  // namespace keyline::job
