"""The step `top`, against a plain loop and against DuckDB."""

import random

import duckdb
import pytest

from .runner import simple_job

SCHEMA = "{k: int, v: int, s: string, t: timestamp(s)}"


def random_records(count, keys):
    draw = random.Random(count)
    return [
        {
            "k": draw.choice([None, *range(keys)]),
            "v": None if draw.random() < 0.05 else draw.randrange(-40, 40),
            "s": draw.choice(["", "a", "ab", "b" * 300]),
            "t": line,
        }
        for line in range(count)
    ]


def plain_changes(records, limit, ttl=None):
    """By `v`, the greatest first. It gives `[key, rank, before, after]`, where a row is shown by its `t`."""
    ranked, last_seen, changes = {}, {}, []
    for record in records:
        key = record["k"]
        old = ranked.get(key, [])
        ranked[key] = sorted([*old, record], key=lambda each: (each["v"] is None, -(each["v"] or 0)))[:limit]
        last_seen[key] = record["t"]
        for rank, (before, after) in enumerate(zip([*old, {}], ranked[key], strict=False), 1):
            if before is not after:
                changes.append([key, rank, before.get("t"), after["t"]])
        for key in [key for key in ranked if ttl and last_seen[key] + ttl <= record["t"]]:
            changes += [[key, rank, old["t"], None] for rank, old in enumerate(ranked.pop(key), 1)]
    return changes


def changes_job(limit, options=""):
    steps = f"""
        - {{top: {limit}, by: v{options}}}
        - changes
        - map: "[$key.key, $key.rank, epoch(before.t)::int, epoch(after.t)::int]"
    """
    return simple_job(SCHEMA, steps, source="key: k\ntime: t\nmax_delay: 0s")


@pytest.mark.parametrize(("limit", "keys", "shards"), [(1, 50, 2), (4, 50, 3), (60, 2, 1)])
def test_each_change_is_that_of_a_plain_loop(keyline, limit, keys, shards):
    records = random_records(1500, keys)
    outcome = keyline.run(changes_job(limit), "--shards", shards, records=records)
    assert outcome.records == plain_changes(records, limit)


def test_a_key_that_expires_loses_all_its_ranks(keyline):
    records = random_records(1500, 20)
    expected = plain_changes(records, 3, ttl=30)
    assert any(rank == 3 and after is None for _, rank, _, after in expected)
    outcome = keyline.run(changes_job(3, ", ttl: 30s"), "--shards", 2, records=records)
    assert outcome.records == expected


@pytest.mark.parametrize(
    ("options", "order"),
    [
        ("by: v", "v desc nulls last"),
        ("by: v, order: ascending", "v nulls last"),
        ("by: s", "s desc"),
        ("by: {s: s, v: -v}, order: ascending", "s, v desc nulls last"),
        ("by: {s: s, v: v}", "s desc, v desc nulls last"),
        ("by: {v: v, s: s}", "v desc nulls last, s desc"),
    ],
)
def test_the_final_rows_are_those_of_row_number(keyline, options, order):
    steps = f"- {{top: 7, as: place, {options}}}\n- final\n- map: {{k: k, place: place, t: epoch(t)::int}}"
    outcome = keyline.run(simple_job(SCHEMA, steps, source="key: k"), records=random_records(1000, 30))
    expected = duckdb.connect().execute(f"""
        select k, row_number() over (partition by k order by {order}, t) as place, t
        from '{keyline.folder}/in.jsonl' qualify place <= 7 order by k nulls last, place""")
    assert [tuple(record.values()) for record in outcome.records] == expected.fetchall()


def test_a_bad_record_takes_no_rank_and_the_state_can_be_shown(keyline):
    job = simple_job("{s: string}", "- {top: 2, by: s::int, as: rank}\n- updates", top="on_error: reject")
    outcome = keyline.run(job, "--state", "saved", records=[{"s": "1"}, {"s": "x"}, {"s": "2"}, {"s": "2"}, {"s": "2"}])
    assert [(record["s"], record["rank"]) for record in outcome.records] == [("1", 1), ("2", 1), ("1", 2), ("2", 2)]
    assert len(keyline.rejects()) == 1
    shown = keyline.call("state", "saved", "main.top").records
    assert shown == [{"key": None, "state": {"records": [{"s": "2"}, {"s": "2"}]}}]


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ("{top: 0, by: v}", "a whole number, from 1"),
        ("{top: v, by: v}", "a whole number, from 1"),
        ("{top: 3}", "`by`"),
        ("{top: 3, by: v, as: $key}", "cannot start with `$`"),
        ("{top: 3, by: v, order: decsending}", "descending"),
        ("latest\n- {top: 3, by: v}", "needs a stream"),
    ],
)
def test_mistakes_are_refused(keyline, step, message):
    assert message in keyline.check(simple_job(SCHEMA, f"- {step}\n- final"), status=2).err
