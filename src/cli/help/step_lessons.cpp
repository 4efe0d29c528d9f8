#include "cli/help/lessons.hpp"

namespace keyline::cli {
namespace {

constexpr std::string_view bid_source = "schema: {lot: string, price: int}";
constexpr std::string_view bid_source_by_lot = "schema: {lot: string, price: int}\nkey: lot";
constexpr std::string_view three_bids = R"({"lot":"vase","price":10}
{"lot":"clock","price":3}
{"lot":"vase","price":12})";

constexpr Lesson all_step_lessons[] = {
    {.name = "filter",
     .summary = "keeps the records for which a condition is true",
     .details = "Null counts as false. On a table, a row that stops matching is deleted.",
     .source = bid_source,
     .steps = "- filter: lot = 'vase' and price > 10",
     .given = three_bids,
     .written = R"({"lot":"vase","price":12})"},
    {.name = "map",
     .summary = "replaces the value",
     .details = "An entry `$key` replaces the key too. All entries see the incoming record.",
     .source = bid_source,
     .steps = "- map: {item: upper(lot), cents: price * 100}",
     .given = R"({"lot":"vase","price":10})",
     .written = R"({"item":"VASE","cents":1000})"},
    {.name = "set",
     .summary = "adds or replaces fields, and keeps the others",
     .details = "A new field comes last. All entries see the incoming record.",
     .source = bid_source,
     .steps = "- set: {fee: price * 0.05}",
     .given = R"({"lot":"vase","price":10})",
     .written = R"({"lot":"vase","price":10,"fee":0.50})"},
    {.name = "drop",
     .summary = "removes fields",
     .source = bid_source,
     .steps = "- drop: [price]",
     .given = R"({"lot":"vase","price":10})",
     .written = R"({"lot":"vase"})"},
    {.name = "key_by",
     .summary = "sets the key, by which later steps group and match records",
     .details = "Null is a group like any other. A table that is given a new key must go on to `aggregate`.",
     .source = bid_source,
     .steps = "- key_by: price >= 10\n- aggregate: {high: $key, bids: count(*)}\n- final",
     .given = three_bids,
     .written = R"({"high":false,"bids":1}
{"high":true,"bids":2})"},
    {.name = "flat_map",
     .summary = "gives one record for each element of a list",
     .details = "`$index` counts the elements from 1. A null list gives no record.",
     .source = "format: text",
     .steps = "- flat_map: split(line, ' ')\n  as: word\n- map: {place: $index, word: word}",
     .given = "going once",
     .written = R"({"place":1,"word":"going"}
{"place":2,"word":"once"})"},
    {.name = "aggregate",
     .summary = "sums up the records of each key, or of each key and window",
     .details = "It gives a table, which `final`, `updates` or `changes` turns into a stream. With `window` or `until` "
                "it gives a stream. `keyline help aggregates` lists what it can compute.",
     .source = "schema: {lot: string, price: int, at: timestamp}\nkey: lot\ntime: at",
     .steps = R"(- aggregate:
    lot: $key
    hour: $window_start
    best: max(price)
  window: {tumble: 1h})",
     .given = R"({"lot":"vase","price":10,"at":"2026-03-01 09:10"}
{"lot":"vase","price":12,"at":"2026-03-01 09:50"}
{"lot":"vase","price":15,"at":"2026-03-01 10:05"})",
     .written = R"({"lot":"vase","hour":"2026-03-01T09:00:00Z","best":12}
{"lot":"vase","hour":"2026-03-01T10:00:00Z","best":15})"},
    {.name = "state",
     .summary = "keeps variables for each key",
     .details = "They are null at first. For each record, `update` comes first and then `set`.",
     .source = bid_source_by_lot,
     .steps = "- state: {last: int}\n  update: {last: price}\n  set: {raise: price - $old.last}",
     .given = three_bids,
     .written = R"({"lot":"vase","price":10,"raise":null}
{"lot":"clock","price":3,"raise":null}
{"lot":"vase","price":12,"raise":2})"},
    {.name = "first",
     .summary = "keeps each key's first record, and so removes repeats",
     .details = "Its rows never change, so the table also serves as a stream.",
     .source = bid_source_by_lot,
     .steps = "- first",
     .given = three_bids,
     .written = R"({"lot":"vase","price":10}
{"lot":"clock","price":3})"},
    {.name = "latest",
     .summary = "keeps each key's latest record, as a table",
     .source = bid_source_by_lot,
     .steps = "- latest\n- final",
     .given = three_bids,
     .written = R"({"lot":"clock","price":3}
{"lot":"vase","price":12})"},
    {.name = "top",
     .summary = "keeps each key's best records, as a table with a row for each rank",
     .details = "The table's key is `{key, rank}`. Ties go to the earlier record, and a null comes last.",
     .source = bid_source_by_lot,
     .steps = "- top: 2\n  by: price\n  as: place\n- final",
     .given = three_bids,
     .written = R"({"lot":"clock","price":3,"place":1}
{"lot":"vase","price":12,"place":1}
{"lot":"vase","price":10,"place":2})"},
    {.name = "lookup",
     .summary = "adds a table's row to each record, or null",
     .details = "Sources that only the table needs are read first. A table that the record's own source feeds is seen "
                "as of that record.",
     .source = bid_source_by_lot,
     .streams = "openings:\n  from: in\n  steps:\n    - first",
     .steps = "- lookup: openings\n  as: opening\n- map: {lot: lot, gain: price - opening.price}",
     .given = three_bids,
     .written = R"({"lot":"vase","gain":0}
{"lot":"clock","gain":0}
{"lot":"vase","gain":2})"},
    {.name = "join",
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
     .written = R"({"lot":"vase","seconds":90.0})"},
    {.name = "updates",
     .summary = "turns a table into a stream of its new rows",
     .details = "A table that can delete rows is refused: use `changes` for it.",
     .source = bid_source,
     .steps = "- aggregate: {best: max(price)}\n- updates",
     .given = three_bids,
     .written = R"({"best":10}
{"best":12})"},
    {.name = "changes",
     .summary = "turns a table into a stream of its changes, deletions included",
     .details = "`op` is `c` for a key's first row, `u` for an update and `d` for a deletion.",
     .source = bid_source,
     .steps = "- aggregate: {best: max(price)}\n- changes",
     .given = three_bids,
     .written = R"({"op":"c","before":null,"after":{"best":10}}
{"op":"u","before":{"best":10},"after":{"best":12}})"},
    {.name = "final",
     .summary = "gives a table's rows when input ends, once each and in key order",
     .source = bid_source_by_lot,
     .steps = "- aggregate: {lot: $key, bids: count(*)}\n- final",
     .given = three_bids,
     .written = R"({"lot":"clock","bids":1}
{"lot":"vase","bids":2})"},
    {.name = "call",
     .summary = "calls a C++ function of the job's `functions`",
     .details =
         "`keyline generate` writes a project for the functions, which builds a runner with them inside. This one "
         "is `Fee fee_of(std::optional<std::string> lot, Bid bid)`.",
     .top = R"(types:
  bid:
    price: int
    coupon: string?
  fee: {cents: int}
functions:
  fee-of:
    operator: map
    inputs:
      - {name: lot, type: string, kind: key}
      - {name: bid, type: bid}
    output: {type: fee})",
     .source = "schema: {lot: string, price: int, coupon: string}\nkey: lot",
     .steps = "- call: fee-of"},
};

}  // namespace

std::span<const Lesson> step_lessons() { return all_step_lessons; }

}  // namespace keyline::cli
