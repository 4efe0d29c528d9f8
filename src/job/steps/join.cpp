#include "job/join/joining.hpp"
#include "job/verb.hpp"

#include <fmt/core.h>

namespace keyline::job {
namespace {

std::unique_ptr<Step> make_join(const StepSite& site) {
    const std::string& other = site.argument.text;
    if (site.input.table && site.other->table) return make_table_join(site);
    if (site.input.table && !site.input.table->is_fixed) {
        site.argument.refuse(fmt::format("these rows are a table, and cannot be joined with the stream `{}`", other),
                             fmt::format("start from `{}` and `lookup` this table, or make that a table with "
                                         "`- latest`",
                                         other));
    }
    if (site.other->table) {
        site.argument.refuse(fmt::format("`{}` is a table, and a stream cannot be joined with one", other),
                             fmt::format("use `lookup: {}`; a `filter` after it drops records with no row", other));
    }
    if (const YamlNode* const on = site.entries.find("on")) {
        on->refuse_name("streams are joined on their keys, and only tables take `on`", "before it, add a `key_by`");
    }
    return make_stream_join(site);
}

constexpr Option within_options[] = {
    {"before", Holds::duration, "how much earlier the other record may be"},
    {"after", Holds::duration, "how much later the other record may be"},
};

constexpr Option join_options[] = {
    {"as", Holds::text, "the field that holds the other side's value", required},
    choice("type",
           "which records are kept without a match: none for `inner`, this side's for `left`, all for `outer`. "
           "For a right join, exchange the two sides",
           "inner left outer"),
    {"within", Holds::name_or_options, "how far apart two streams' records may be, or `forever`", false,
     within_options},
    {"on", Holds::expression_or_expressions, "the key of the other table's row, if it is not this row's own"},
    ttl_option,
    id_option,
};

}  // namespace

extern constexpr Verb join_verb{
    .argument = {"join", Holds::text, "the stream or table to join with"},
    .options = join_options,
    .make = make_join,
    .fixed_table = Verb::as_table,
    .has_other = true,
    .lesson =
        {
            .summary = "pairs the records of two streams, or the rows of two tables, that have equal keys",
            .details = "Streams need `within`. A null key matches nothing. For a stream and a table, use `lookup`.",
            .source = "schema: {lot: string, event: string, at: timestamp(s)}\nkey: lot\ntime: at",
            .streams = "payments:\n  from: in\n  steps:\n    - filter: event = 'paid'",
            .steps = R"(- filter: event = 'sold'
- join: payments
  as: payment
  within: {after: 1h}
- map: {lot: lot, seconds: epoch(payment.at - at)})",
            .given = R"({"lot":"vase","event":"sold","at":0}
{"lot":"clock","event":"sold","at":10}
{"lot":"vase","event":"paid","at":90})",
            .written = R"({"lot":"vase","seconds":90.0})",
        },
};

}  // namespace keyline::job
