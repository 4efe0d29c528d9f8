#include "cli/help/lessons.hpp"

namespace keyline::cli {
namespace {

constexpr Lesson all_entry_lessons[] = {
    {.name = "tests",
     .details =
         "Records are YAML, whatever the format. Beside its fields or `$value`, one may have `$key`, `$time` and "
         "the other variables that its source or sink has. An expected record that leaves a field out expects "
         "null there.",
     .source = "read: bids.csv\nschema: {lot: string, price: int}",
     .steps = "- filter: price > 10",
     .tests = R"(- name: low bids are dropped
  given:
    in:
      - {lot: vase, price: 10}
      - {lot: vase, price: 12}
  expect:
    out:
      - {lot: vase, price: 12})"},
};

constexpr Lesson all_type_lessons[] = {
    {.name = "bool",
     .summary = "true or false",
     .details = "It also reads `t`, `yes`, `y`, `1` and their opposites, in any case.",
     .source = "schema: {sold: bool}",
     .given = R"({"sold":"Yes"})",
     .written = R"({"sold":true})"},
    {.name = "int",
     .summary = "a whole number of 64 bits",
     .details = "A value converts only without loss, so `12.5` is a bad record. So is an overflow.",
     .source = "schema: {price: int}",
     .given = R"({"price":"12.0"})",
     .written = R"({"price":12})"},
    {.name = "float",
     .summary = "a floating-point number of 64 bits",
     .details = "For money, use `decimal`.",
     .source = "schema: {weight: float}",
     .given = R"({"weight":25e-2})",
     .written = R"({"weight":0.25})"},
    {.name = "decimal",
     .summary = "an exact number: `decimal(P,S)` has P digits, at most 38, of which S follow the point",
     .details = "Inside `{...}`, write the type in quotes, because of its comma.",
     .source = "schema:\n  price: decimal(10,2)",
     .given = R"({"price":12.5})",
     .written = R"({"price":12.50})"},
    {.name = "string",
     .summary = "text in UTF-8",
     .details = "It takes a number or a bool as its text.",
     .source = "schema: {code: string}",
     .given = R"({"code":42})",
     .written = R"({"code":"42"})"},
    {.name = "bytes",
     .summary = "binary data, which text formats spell in base64",
     .source = "schema: {blob: bytes}",
     .steps = "- map: {text: decode(blob)}",
     .given = R"({"blob":"dmFzZQ=="})",
     .written = R"({"text":"vase"})"},
    {.name = "json",
     .summary = "any JSON value",
     .details = "`->` and `->>` look inside it.",
     .source = "schema: {extra: json}",
     .steps = "- map: {colour: extra ->> 'colour'}",
     .given = R"({"extra":{"colour":"blue","chips":[1,2]}})",
     .written = R"({"colour":"blue"})"},
    {.name = "date",
     .summary = "a day",
     .details = "It reads ISO 8601. For any other order of day and month, give a pattern.",
     .source = "schema:\n  day: date('%d.%m.%Y')",
     .given = R"({"day":"01.03.2026"})",
     .written = R"({"day":"2026-03-01"})"},
    {.name = "timestamp",
     .summary = "an instant, to the microsecond",
     .details = "It reads ISO 8601, in the source's `zone` if there is no offset. `timestamp(s)`, `(ms)`, `(us)` and "
                "`(ns)` read a count from 1970, and `timestamp('PATTERN')` reads as `strptime` does.",
     .source = "schema: {opened: timestamp, closed: timestamp(s)}\nzone: Europe/Berlin",
     .given = R"({"opened":"2026-03-01 10:00","closed":1772359200})",
     .written = R"({"opened":"2026-03-01T09:00:00Z","closed":"2026-03-01T10:00:00Z"})"},
    {.name = "list",
     .summary = "any number of values of one type: `[T]`",
     .details = "Elements count from 1.",
     .source = "schema: {prices: [int]}",
     .steps = "- map:\n    opening: prices[1]\n    bids: len(prices)",
     .given = R"({"prices":[10,12]})",
     .written = R"({"opening":10,"bids":2})"},
    {.name = "record",
     .summary = "named fields: `{name: T}`",
     .details = "The entry `types` of a job gives a type a name.",
     .top = "types:\n  person: {name: string, city: string}",
     .source = "schema: {buyer: person}",
     .steps = "- map: {ship_to: buyer.city}",
     .given = R"({"buyer":{"name":"ada","city":"Leeds"}})",
     .written = R"({"ship_to":"Leeds"})"},
};

}  // namespace

std::span<const Lesson> entry_lessons() { return all_entry_lessons; }

std::span<const Lesson> type_lessons() { return all_type_lessons; }

}  // namespace keyline::cli
