"""Aggregates over generated rows give what DuckDB gives, both at the end and after every record."""

import pytest

from expr.reference import FAILED, agree, load, make_rows, run_streams

COLUMNS = ["i", "f", "d", "w", "s", "p", "dt", "ts", "l", "r", "(ts-tu)"]
SUMMED = ["k", "h", "d", "e"]

# A pair is keyline's spelling and DuckDB's. It breaks ties in a top n as it likes.
AGGREGATES = [
    *(f"{name}({column})" for name in ["count", "first", "last", "any_value", "list"] for column in COLUMNS),
    *(
        f"{name}({column})"
        for name in ["min", "max"]
        for column in ["i", "(f+0)", "d", "w", "s", "p", "dt", "ts", "l", "r", "(ts-tu)"]
    ),
    *(f"count(distinct {column})" for column in COLUMNS),
    *(f"{name}({distinct}{column})" for name in ["sum", "avg"] for distinct in ["", "distinct "] for column in "kd"),
    *(f"{name}({column})" for name in ["sum", "avg"] for column in ["h", "f", "e"]),
    *(f"{name}({column})" for name in ["stddev", "stddev_pop", "variance", "var_pop"] for column in SUMMED),
    *(f"{name}({value}, {by})" for name in ["arg_min", "arg_max"] for value, by in zip("islrd", "kfsdk", strict=True)),
    *["count(*)", "avg(i)", "sum(p)", "count_if(p)", "bool_and(p)", "bool_or(p)", "min(s, 2)", "max(d, 3)"],
    *(f"{call} filter (where p)" for call in ["count(*)", "sum(d)", "first(s)", "list(k)", "arg_max(s, k)"]),
    *["count(distinct s) filter (where k > 0)", "sum(k) / count(*) + max(n)", "len(list(distinct s))"],
    *["case when count(k) > 3 then max(s) else min(t) end", "max(ts) - min(ts)", "{lo: min(d), hi: max(d)}"],
    ("arg_max(id, k, 3)", "(list(id order by k desc, id) filter (where k is not null))[:3]"),
    ("arg_min(id, s, 2)", "(list(id order by s, id) filter (where s is not null))[:2]"),
    ("approx_count_distinct(s)", "count(distinct s)"),
    ("approx_quantile(h, 0.3)", "quantile_disc(h, 0.3)"),
    ("approx_quantile(d, 0.5)", "quantile_disc(d, 0.5)"),
]


def spellings(aggregate):
    return aggregate if isinstance(aggregate, tuple) else (aggregate, aggregate)


def assert_same(database, table, outputs):
    found = []
    for (ours, theirs), got in zip(map(spellings, AGGREGATES), outputs, strict=True):
        query = f"select result, ({theirs})::varchar from {table} group by 1"
        for result, wanted in database.execute(query).fetchall():
            if not agree(got.get(result, FAILED), wanted):
                found.append(f"{ours} gives {got.get(result, FAILED)!r} for {result}, not {wanted!r}")
                break
    assert not found, "\n".join(found)


def steps(identity, aggregate, last_step):
    entries = {"id": identity, "v": f"({spellings(aggregate)[0]})::string"}
    return [{"key_by": "(grp)"}, {"aggregate": entries}, last_step]


@pytest.mark.parametrize(("seed", "count", "groups"), [(1, 300, 100), (2, 1500, 7)])
def test_final_results(keyline, seed, count, groups):
    database = load(keyline, make_rows(seed, count, groups))
    database.execute("create table groups as select grp as result, * from input order by id")
    outputs = run_streams(keyline, [steps("$key", aggregate, "final") for aggregate in AGGREGATES])
    assert_same(database, "groups", outputs)


def test_running_results(keyline):
    database = load(keyline, make_rows(3, 120, groups=12))
    database.execute("""create table so_far as select later.id as result, input.* from input, input later
                        where input.grp = later.grp and input.id <= later.id order by input.id""")
    outputs = run_streams(keyline, [steps("max(id)", aggregate, "updates") for aggregate in AGGREGATES])
    assert_same(database, "so_far", outputs)


def test_a_record_that_overflows_a_running_sum_leaves_no_trace(keyline):
    rows = make_rows(4, 400, groups=3)
    load(keyline, rows)
    sums, counts, expected = {}, {}, {}
    for row in rows:
        group, total = row["grp"], sums.get(row["grp"], 0) + (row["i"] or 0)
        if -(2**63) <= total < 2**63:
            sums[group], counts[group] = total, counts.get(group, 0) + 1
            expected[row["id"]] = f"[{total}, {counts[group]}]"
    [got] = run_streams(keyline, [steps("max(id)", "[coalesce(sum(i), 0), len(list(s))]", "updates")])
    assert got == expected
    assert len(keyline.rejects()) == len(rows) - len(expected) > 0
