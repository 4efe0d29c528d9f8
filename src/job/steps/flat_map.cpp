#include "job/flow/step.hpp"
#include "job/verb.hpp"
#include "row/column.hpp"

#include <fmt/core.h>

namespace keyline::job {
namespace {

/// A batch's lists, kept between the calls that it takes to emit their elements.
struct Lists {
    row::VectorPtr values;
    Failures failures;
};

class FlatMap final : public Step {
public:
    explicit FlatMap(const StepSite& site)
        : name_(site.name),
          field_(site.added_field()),
          input_(site.input.value),
          list_(Formula::single(site.argument, site.input)) {
        site.need_stream();
        if (list_.type().kind() != row::Kind::list) {
            site.argument.refuse(fmt::format("`flat_map` needs a list, but this gives {}", list_.type().to_string()),
                                 "declare the field as `[TYPE]`, or make a list, as `split(text, ' ')` does");
        }
        added_ = row::Type::record({{field_, list_.type().element()}});
        shape_ = site.input;
        shape_.value = with_fields(input_, added_.fields());
        shape_.variables.insert("index");
    }

    Needs needs(const Needs& later) const override { return passed_on(later).add(list_.uses()); }

    Flow build(const Wiring& wiring) const override {
        const Outlet parents({.value = input_}, passed_on(wiring.later));
        auto logic = logic_of([this, parents, outlet = Outlet(shape_, wiring.later), lists = Lists()](
                                  Records& in, std::size_t begin, void* const*, Produced& out) mutable {
            const Batch batch(in);
            if (begin == 0) lists.values = list_.evaluate(batch, lists.failures);
            expand(batch, lists, begin, parents, outlet, out);
            if (!out.resume_at) lists = {};
        });
        return {detail::add_transform(wiring.graph, wiring.input().node,
                                      {.name = name_, .make = std::move(logic), .expands = true})};
    }

private:
    Needs passed_on(const Needs& later) const {
        Needs needs = later.without_fields(input_, {field_});
        needs.uses.variables.erase("index");
        return needs;
    }

    void expand(const Batch& batch, const Lists& lists, std::size_t begin, const Outlet& parents, const Outlet& outlet,
                Produced& out) const {
        RowList rows;
        RowList elements;
        Array<std::int64_t> indexes;
        std::size_t end = begin;
        // A list that is null or has failed is empty.
        for (const auto ranges = lists.values->values<row::ListRange>(); end < batch.size && rows.size() < batch_rows;
             ++end) {
            for (std::uint32_t i = 0; i < ranges[end].size; ++i) {
                rows.push_back(end);
                elements.push_back(ranges[end].begin + i);
                indexes.push_back(i + 1);
            }
        }
        if (end < batch.size) out.resume_at = end;
        for (const Failure& failure : lists.failures) {
            if (failure.row >= begin && failure.row < end) out.failures.push_back(failure);
        }

        Batch children(Records{.size = rows.size(), .values = parents.column(batch)->copy(rows)});
        const auto added = row::make_record(added_, rows.size(), {row::take(lists.values->child(0), elements)});
        children.slots[value_slot] = combine(outlet.type(), *children.slots[value_slot], *added);
        if (outlet.carries(index_slot)) children.slots[index_slot] = numbers(row::Kind::integer, indexes);
        out.values = outlet.column(children);
        out.rows = std::move(rows);
    }

    std::string name_;
    std::string field_;
    row::Type input_;
    Formula list_;
    row::Type added_;
};

constexpr Option flat_map_options[] = {{"as", Holds::text, "the field that holds the element", required}};

}  // namespace

extern constexpr Verb flat_map_verb{
    .argument = {"flat_map", Holds::expression, "the list whose elements each give a record"},
    .options = flat_map_options,
    .make = make_step<FlatMap>,
    .lesson =
        {
            .summary = "gives one record for each element of a list",
            .details = "`$index` counts the elements from 1. A null list gives no record.",
            .source = "format: text",
            .steps = "- flat_map: split(line, ' ')\n  as: word\n- map: {place: $index, word: word}",
            .given = "going once",
            .written = R"({"place":1,"word":"going"}
{"place":2,"word":"once"})",
        },
};

}  // namespace keyline::job
