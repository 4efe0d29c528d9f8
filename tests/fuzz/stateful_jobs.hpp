#pragma once

#include <fmt/core.h>

#include <string>
#include <vector>

namespace keyline::fuzz {

/// A record of their source, as JSON and as YAML. Some come late.
inline std::string stateful_record(int index) {
    return fmt::format(R"({{"k": "{}", "n": {}, "at": {}}})", "abc"[index * index % 3], index * 7 % 31,
                       index + index * 5 % 4);
}

/// Small jobs that between them have every kind of state.
inline std::vector<std::string> stateful_jobs() {
    constexpr const char* steps[] = {
        R"({aggregate: {t: $time, a: count(*), b: sum(n * 0.5), c: avg(n / 3), d: stddev(n), e: sum(distinct n)}}, final)",
        R"y({aggregate: {a: min(k), b: "max([n])", c: first($value), d: "arg_max(k, n)", e: "min(n, 2)"}}, updates)y",
        R"y({aggregate: {a: approx_count_distinct(n), b: "approx_quantile(n, 0.5)", c: list(distinct k)}}, final)y",
        R"y(key_by: {all: true}, set: {s: sha256(n::string)}, aggregate: {a: count(distinct s || s || s || s)}, final)y",
        R"({state: {v: "[string]"}, update: {v: "[k]"}, set: {was: $old.v}, ttl: 20s})",
        R"({aggregate: {a: list(n)}, until: len(a) > 3})",
        R"({aggregate: {a: list(n), s: $window_start}, window: {tumble: 10s}})",
        R"(key_by: n % 2, {aggregate: {a: sum(n)}, window: {hop: 20s, every: 5s}})",
        R"({aggregate: {a: last(n)}, window: {tumble: 1d, zone: Europe/Berlin}, emit: updates}, changes)",
        R"({aggregate: {a: list(n)}, window: {session: 3s}})",
        R"({aggregate: {a: max(n), b: stddev(n)}, window: {trailing: 9s}})",
        R"({aggregate: {a: sum(n / 3), b: first(n)}, window: {count: 3, every: 1}})",
        R"y(latest, key_by: n % 2, {aggregate: {a: max(n), b: list(k), c: "approx_quantile(n, 0.5)"}}, changes)y",
        R"({top: 2, by: n}, changes)",
        R"(first, {join: rows, as: o, type: outer}, changes)",
        R"(latest, {join: rows, on: k, as: o}, changes)",
        R"({join: in, as: o, type: left, within: 3s})",
        R"({lookup: rows, as: then, as_of: time}, {lookup: rows, as: now})",
    };
    std::vector<std::string> jobs;
    for (const std::string_view some : steps) {
        jobs.push_back(fmt::format(R"(sources:
  in: {{read: in.jsonl, schema: {{k: string, n: int, at: timestamp(s)}}, key: k, time: at, max_delay: 1s}}
streams:{}
  made:
    from: in
    steps: [{}]
sinks:
  out: {{from: made, write: out.jsonl}}
)",
                                   some.find("rows") == some.npos ? "" : "\n  rows: {from: in, steps: [latest]}",
                                   some));
    }
    return jobs;
}

}  // namespace keyline::fuzz
