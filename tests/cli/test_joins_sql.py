"""Joins and regroupings of two random sources end with the rows that DuckDB's SQL gives."""

import random
from collections import Counter

import duckdb
import pytest

TABLES = """
create table a as select * from read_csv('{0}/a.csv');
create table b as select * from read_csv('{0}/b.csv');
create view last_a as select * from a qualify row_number() over (partition by k order by line desc) = 1;
create view last_b as select * from b qualify row_number() over (partition by k order by line desc) = 1;
create view rows_a as select * from last_a where v % 4 <> 0;
create view rows_b as select * from last_b where v % 4 <> 0;
"""
SOURCE = "schema: {line: int, k: int, ref: int, v: int, t: timestamp(s)}, key: k, time: t, max_delay: 30s"
ROWS = "latest, {filter: v % 4 <> 0}"
PAIR = '{map: "[v, o.v]"}'
GROUPS = (
    '{key_by: o.v % 7}, {aggregate: {row: "[$key, count(*), sum(v), min(v), max(o.v), count(distinct ref)]"}}, '
    "final, {map: row}"
)
SELECT_PAIR = "select l.v, o.v from"
SELECT_GROUPS = "select o.v % 7, count(*), sum(l.v), min(l.v), max(o.v), count(distinct l.ref) from"
SQL_TYPES = {"inner": "inner", "left": "left", "outer": "full"}


def queries():
    """The steps of `main`, those of `other`, and the query."""
    for kind, sql in SQL_TYPES.items():
        join = f"join: other, as: o, type: {kind}"
        near = "l.k = o.k and o.t between l.t - 20 and l.t + 300"
        within = "within: {before: 20s, after: 5m}"
        yield f"{{{join}, {within}}}, {PAIR}", "", f"{SELECT_PAIR} a l {sql} join b o on {near}"
        yield f"{{{join}, within: forever}}, {PAIR}", "", f"{SELECT_PAIR} a l {sql} join b o on l.k = o.k"
        for on in ("k",) if kind == "outer" else ("k", "ref"):
            steps = f"{ROWS}, {{{join}{', on: ref' * (on == 'ref')}}}"
            tables = f"rows_a l {sql} join rows_b o on l.{on} = o.k"
            yield f"{steps}, final, {PAIR}", ROWS, f"{SELECT_PAIR} {tables}"
            yield f"{steps}, {GROUPS}", ROWS, f"{SELECT_GROUPS} {tables} group by 1"
    twice = f"{ROWS}, {{join: other, as: p, on: ref}}, {{join: other, as: o, on: p.ref, type: left}}, final, {PAIR}"
    yield twice, ROWS, f"{SELECT_PAIR} rows_a l join rows_b p on l.ref = p.k left join rows_b o on p.ref = o.k"
    yield f"{{lookup: other, as: o, on: ref}}, {PAIR}", ROWS, f"{SELECT_PAIR} a l left join rows_b o on l.ref = o.k"
    as_of = "a l asof left join b o on l.ref = o.k and l.t >= o.t"
    yield f"{{lookup: other, as: o, on: ref, as_of: time}}, {PAIR}", "latest", f"{SELECT_PAIR} {as_of}"


def random_csv(seed):
    """No record is late, and no two have the same time."""
    pick = random.Random(seed)
    times = [time for start in range(0, 4000, 20) for time in pick.sample(range(start, start + 20), 20)]
    rows = (
        f"{line},{pick.randrange(1500)},{pick.randrange(1700) if pick.random() < 0.9 else ''},{pick.randrange(10**4)},{t}\n"
        for line, t in enumerate(times)
    )
    return "line,k,ref,v,t\n" + "".join(rows)


QUERIES = list(queries())


@pytest.mark.parametrize("number", range(len(QUERIES)))
def test_the_rows_are_duckdbs(keyline, number):
    steps, other, sql = QUERIES[number]
    for name in "ab":
        keyline.write(f"{name}.csv", random_csv(f"{name}{number}"))
    job = (
        f"sources:\n  a: {{read: a.csv, {SOURCE}}}\n  b: {{read: b.csv, {SOURCE}}}\n"
        f"streams:\n  main: {{from: a, steps: [{steps}]}}\n  other: {{from: b, steps: [{other}]}}\n"
        'sinks:\n  out: {from: main, write: "-"}\n'
    )
    with duckdb.connect() as database:
        expected = database.execute(TABLES.format(keyline.folder)).execute(sql).fetchall()
    assert len(expected) > 5
    assert Counter(map(tuple, keyline.run(job, "--shards", 1 + number % 4).records)) == Counter(expected)
