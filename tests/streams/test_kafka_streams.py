"""The same seeded input through Kafka Streams (`Reference.java`) and through keyline. Final tables also meet SQL.

A result is `(key, value)`, where both are tuples of numbers, and a deletion's value is None.
"""

import json
import os
import random
import subprocess
from collections import Counter
from pathlib import Path

import duckdb
import pytest

from cli.runner import ROOT

pytestmark = [pytest.mark.release_only, pytest.mark.xdist_group("streams")]

SEED = int(os.environ.get("KEYLINE_SEEDS", "1").partition(",")[0])
GRACE = 40
LAST_KEY = 1000


def random_input(disorder, *, deletes=(), least_step=0):
    """Kafka Streams flushes nothing when input ends, so two last records of a key of their own move time on."""
    chance = random.Random(SEED)
    now = 10_000
    records = []
    for _ in range(600):
        now += least_step + chance.choice([0, 0, 1, 2, 5, 10])
        side = chance.choice(["left", "right"])
        value = None if side in deletes and chance.random() < 0.2 else chance.randrange(100)
        records.append({"side": side, "k": chance.randrange(16), "v": value, "t": now - chance.randint(0, disorder)})
    return records + [{"side": side, "k": LAST_KEY, "v": 0, "t": now + 5000} for side in ("right", "left")]


INPUTS = {
    "late": random_input(150),
    "in_time": random_input(GRACE),
    # Kafka Streams takes a record whose range is behind the latest time for unmatched at once, whatever the grace.
    "joins": random_input(15),
    "in_order": random_input(0, least_step=1),
    "lookups": random_input(GRACE, deletes={"right"}),
    "tables": random_input(0, deletes={"left", "right"}),
}

JOB = """
sources:
  all:
    read: in.jsonl
    schema: {side: string, k: int, v: int, t: timestamp(ms)}
    key: k
    time: t
    max_delay: 40ms
streams:
  left: {from: all, steps: [filter: side = 'left']}
  right: {from: all, steps: [filter: side = 'right']}
  all_rows: {from: all, steps: [latest, filter: v is not null]}
  left_rows: {from: left, steps: [latest, filter: v is not null]}
  right_rows: {from: right, steps: [latest, filter: v is not null]}
  results:
    from: FROM
    steps: STEPS
sinks:
  out: {from: results, write: "-"}
"""

TOTALS = {"n": "count(*)", "total": "sum(v)"}
BOUNDS = {"start": "epoch_ms($window_start)", "end": "epoch_ms($window_end)"}
PAIR = {"map": {"own": "v", "other": "other.v"}}
KEYED = {"map": {"k": "$key", "value": "$value"}}


@pytest.fixture(scope="module")
def streams(tmp_path_factory):
    folder = tmp_path_factory.mktemp("streams")
    for name, records in INPUTS.items():
        lines = (f"{r['side']} {r['k']} {json.dumps(r['v'])} {r['t']}\n" for r in records)
        (folder / f"{name}.txt").write_text("".join(lines))
    jars = subprocess.run([ROOT / "tools/jars", ROOT / "tools/streams"], check=True, text=True, stdout=subprocess.PIPE)
    java = ["java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", jars.stdout.strip()]
    subprocess.run([*java, Path(__file__).with_name("Reference.java"), folder], check=True, timeout=600)

    def results(job):
        lines = map(json.loads, (folder / f"{job}.out").read_text().splitlines())
        return [(tuple(key), value and tuple(value)) for key, value in lines if key[0] != LAST_KEY]

    return results


def run(keyline, data, source, *steps):
    """A result's key is its record's key, or the fields `k`, `start` and `end` if it has them."""
    # JSON is YAML, but a quoted name would be taken for a lost string.
    text = "".join(f"\n      - {as_yaml(step, 8)}" for step in [*steps, KEYED])
    records = keyline.run(
        JOB.replace("FROM", source).replace("STEPS", text), "--shards", 3, records=INPUTS[data]
    ).records
    results = []
    for record in records:
        row = record["value"]["after"] if "op" in record["value"] else record["value"]
        key = (record["k"],) if row is None or "start" not in row else (row.pop("k"), row.pop("start"), row.pop("end"))
        results.append((key, row and tuple(row.values())))
    assert len(results) > 5
    return [result for result in results if result[0][0] != LAST_KEY]


def as_yaml(value, indent):
    if not isinstance(value, dict):
        return str(value)
    lines = (
        f"{name}:" + ("\n" + " " * (indent + 2) if isinstance(inner, dict) else " ") + as_yaml(inner, indent + 2)
        for name, inner in value.items()
    )
    return ("\n" + " " * indent).join(lines)


def final(changes):
    return {key: value for key, value in dict(changes).items() if value is not None}


def histories(changes):
    """Each key's rows in turn. Kafka Streams also reports a row that stays the same."""
    rows = {}
    for key, value in changes:
        if rows.setdefault(key, [None])[-1] != value:
            rows[key].append(value)
    return {key: history for key, history in rows.items() if history != [None]}


def sql(query):
    """Over the views `lefts`, `rights` and `either`, of each key's last row. The first column is the key."""
    with duckdb.connect() as database:
        database.execute("create table changes (n int, side text, k int, v int)")
        database.executemany(
            "insert into changes values (?, ?, ?, ?)",
            [(n, r["side"], r["k"], r["v"]) for n, r in enumerate(INPUTS["tables"])],
        )
        for view, side in {"lefts": "left", "rights": "right", "either": "%"}.items():
            last = f"select k, last(v order by n) as v from changes where side like '{side}' group by k"
            database.execute(f"create view {view} as from ({last}) where v is not null")
        return {(key,): tuple(row) for key, *row in database.execute(query).fetchall() if key != LAST_KEY}


def test_a_running_aggregate_under_a_new_key(keyline, streams):
    assert run(keyline, "late", "all", {"key_by": "v % 13"}, {"aggregate": TOTALS}, "updates") == streams("rekey")


@pytest.mark.parametrize("name, window", [("tumble", "{tumble: 100ms}"), ("hop", "{hop: 100ms, every: 30ms}")])
def test_windows_with_late_records(keyline, streams, name, window):
    step = {"aggregate": {"k": "$key"} | BOUNDS | TOTALS, "window": window}
    assert dict(run(keyline, "late", "all", step)) == final(streams(name))
    assert len(keyline.rejects()) > 20
    assert histories(run(keyline, "late", "all", step | {"emit": "updates"}, "updates")) == histories(streams(name))


def test_sessions_which_end_one_gap_later(keyline, streams):
    step = {"aggregate": {"k": "$key"} | BOUNDS | TOTALS, "window": "{session: 20ms}"}
    expected = {(k, start, end + 20): totals for (k, start, end), totals in final(streams("session")).items()}
    assert dict(run(keyline, "in_time", "all", step)) == expected
    assert dict(run(keyline, "in_time", "all", step | {"emit": "updates"}, "final")) == expected


def test_trailing_windows_are_the_sliding_ones_that_end_at_a_record(keyline, streams):
    bounds = {"k": "$key", "start": "epoch_ms(t) - 99", "end": "epoch_ms(t)", "n": "n", "total": "total"}
    found = run(keyline, "in_order", "all", {"aggregate": TOTALS, "window": "{trailing: 100ms}"}, {"map": bounds})
    sliding = final(streams("trailing"))
    assert found == [(window, sliding[window]) for window, _ in found]
    assert len(found) == len(INPUTS["in_order"]) - 2


def test_regrouping_which_deletes_an_emptied_group(keyline, streams):
    found = run(keyline, "tables", "all_rows", {"key_by": "v % 13"}, {"aggregate": TOTALS}, "changes")
    assert histories(found) == histories((key, totals if totals[0] else None) for key, totals in streams("regroup"))
    assert final(found) == sql("select v % 13, count(*), sum(v) from either group by all")


@pytest.mark.parametrize("kind", ["inner", "left", "outer"])
def test_joins_of_streams(keyline, streams, kind):
    join = {"join": "right", "as": "other", "type": kind, "within": "{before: 15ms, after: 35ms}"}
    assert Counter(run(keyline, "joins", "left", join, PAIR)) == Counter(streams(f"join_{kind}"))


def test_lookups(keyline, streams):
    lookup = {"lookup": "right_rows", "as": "other"}
    assert run(keyline, "lookups", "left", lookup, PAIR) == streams("lookup")
    assert Counter(run(keyline, "lookups", "left", lookup | {"as_of": "time"}, PAIR)) == Counter(streams("as_of"))


@pytest.mark.parametrize("name", ["tables_inner", "tables_left", "tables_outer", "foreign_inner", "foreign_left"])
def test_joins_of_tables(keyline, streams, name):
    by, _, kind = name.partition("_")
    join = {"join": "right_rows", "as": "other", "type": kind} | ({"on": "v % 13"} if by == "foreign" else {})
    found = run(keyline, "tables", "left_rows", join, PAIR, "changes")
    assert histories(found) == histories(streams(name))
    condition = "r.k = l.v % 13" if by == "foreign" else "r.k = l.k"
    kind = "full" if kind == "outer" else kind
    assert final(found) == sql(f"select coalesce(l.k, r.k), l.v, r.v from lefts l {kind} join rights r on {condition}")
