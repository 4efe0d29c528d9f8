"""Aggregates that records have left give what DuckDB gives over the records that remain."""

import math
import random
import re
import statistics

import pytest

from cli.runner import simple_job
from expr.reference import FAILED, agree, load, make_rows, run_streams
from expr.test_aggregates import AGGREGATES, spellings

ROUNDED = re.compile(r"(sum|avg|stddev|stddev_pop|variance|var_pop)\(.*")


def assert_same(database, table, outputs):
    """DuckDB rounds as it adds floats, and these aggregates do not."""
    found = []
    for (ours, theirs), got in zip(map(spellings, AGGREGATES), outputs, strict=True):
        wanted = dict(database.execute(f"select result, ({theirs})::varchar from {table} group by 1").fetchall())
        assert got.keys() <= wanted.keys()
        for result, text in wanted.items():
            mine = got.get(result, FAILED)
            if agree(mine, text):
                continue
            is_float = ROUNDED.fullmatch(ours) and mine not in (None, FAILED) and text is not None
            if not (is_float and math.isclose(float(mine), float(text), rel_tol=1e-9)):
                found.append(f"{ours} gives {mine!r} for {result}, not {text!r}")
                break
    assert not found, "\n".join(found)


def entries(identity, aggregate):
    return {"id": identity, "v": f"({spellings(aggregate)[0]})::string"}


@pytest.mark.parametrize(
    ("seed", "count", "keys", "groups", "each_change"), [(1, 400, 60, 25, True), (2, 1500, 700, 2, False)]
)
def test_a_regrouped_table(keyline, seed, count, keys, groups, each_change):
    database = load(keyline, make_rows(seed, count, groups))
    database.execute(f"""create table remaining as select grp as result, * from input
                         where id >= {count - keys} and n is distinct from 1 order by id""")
    table = [{"key_by": f"id % {keys}"}, {"aggregate": {"row": "last($value)"}}, {"map": "(row)"}]
    table += [{"filter": "n is distinct from 1"}, {"key_by": "(grp)"}]
    # A time to live has every change computed.
    options = {"ttl": "7d"} if each_change else {}
    streams = [[{"aggregate": entries("$key", aggregate)} | options, "final"] for aggregate in AGGREGATES]
    assert_same(database, "remaining", run_streams(keyline, streams, table))


def test_a_window_that_slides(keyline):
    database = load(keyline, make_rows(3, 150, groups=3))
    database.execute("""create table in_window as
        with numbered as (select *, row_number() over (partition by grp order by id) as place from input)
        select later.id as result, numbered.* from numbered, numbered later
        where numbered.grp = later.grp and later.place >= 5 and numbered.place between later.place - 4 and later.place
        order by numbered.id""")
    window = {"window": {"count": 5, "every": 1}}
    streams = [[{"key_by": "(grp)"}, {"aggregate": entries("max(id)", one)} | window] for one in AGGREGATES]
    assert_same(database, "in_window", run_streams(keyline, streams))


def totals(keyline, entries, rows):
    """The group's row after each of the (key, value) upserts."""
    steps = f"""
        - aggregate: {{x: last(x)}}
        - filter: x is not null
        - key_by: "'all'"
        - aggregate: {entries}
        - changes
        - map: after
    """
    job = simple_job("{k: int, x: float}", steps, source="key: k")
    return keyline.run(job, records=[{"k": key, "x": value} for key, value in rows]).records


def test_a_float_that_leaves_takes_its_rounding_with_it(keyline):
    assert totals(keyline, "{total: sum(x)}", [(1, 1e16), (2, 1), (1, None)]) == [{"total": 1e16}, {"total": 1}]


def test_what_is_not_finite_leaves_no_trace(keyline):
    rows = [
        (0, 0.25),
        (1, "Infinity"),
        (2, "-Infinity"),
        (1, None),
        (2, "NaN"),
        (2, 1.7e308),
        (1, 1.7e308),
        (1, None),
        (2, None),
    ]
    got = [row["total"] for row in totals(keyline, "{total: sum(x)::string}", rows)]
    assert got == ["0.25", "inf", "nan", "-inf", "nan", "1.7e+308", "inf", "1.7e+308", "0.25"]


@pytest.mark.parametrize("exponents", [(-1074, -1000), (-3, 3), (-500, 500)])
def test_sums_and_spreads_of_floats_are_exact(keyline, exponents):
    rng = random.Random(exponents[0])
    rows = [(rng.randrange(6), math.ldexp(rng.uniform(-1, 1), rng.randint(*exponents))) for _ in range(600)]
    rows += [(key, 1e9 + key / 8) for key in range(6)]
    got = totals(keyline, "{total: sum(x), spread: var_pop(x), newest: last(x)}", rows)
    table = {}
    for (key, value), row in zip(rows, got, strict=True):
        table[key] = value
        assert row["total"] == math.fsum(table.values())
        assert math.isclose(row["spread"], statistics.pvariance(table.values()), rel_tol=1e-15)
