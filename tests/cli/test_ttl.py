"""Keys that expire, and the `changes` that show it."""

import random
import time

import pytest

from cli.runner import read_json_lines, simple_job
from cli.running import run_and_stop, running, send, states

SCHEMA = "{k: string, v: int, at: timestamp(s)}"
TIMED = "key: k\ntime: at"
TABLE = "- aggregate: {k: $key, high: max(v), seen: list(distinct v)}\n  ttl: 10s\n"
COUNTER = '- state: {n: int}\n  update: {n: "coalesce($old.n, 0) + 1"}\n  set: {n: $new.n}\n  ttl: 10s\n'


def records(*rows):
    return [dict(zip(["k", "v", "at"], row, strict=True)) for row in rows]


def plain_changes(rows, max_delay):
    """The changes of TABLE, and its last rows. Without a delay there is no watermark."""
    table, last, changes, greatest = {}, {}, [], 0

    def expire(keys, now):
        for key in sorted((key for key in keys if last[key] + 10 <= now), key=lambda key: (last[key], key)):
            changes.append({"op": "d", "before": table.pop(key), "after": None})
            del last[key]

    for row in rows:
        key, value = row["k"], row["v"]
        if max_delay is None:
            expire({key} & last.keys(), row["at"])
        before = table.get(key)
        seen = list(dict.fromkeys([*(before["seen"] if before else []), value]))
        table[key] = {"k": key, "high": max(seen), "seen": seen}
        last[key] = max(last.get(key, 0), row["at"])
        if table[key] != before:
            changes.append({"op": "u" if before else "c", "before": before, "after": table[key]})
        greatest = max(greatest, row["at"])
        if max_delay is not None:
            expire(list(last), greatest - max_delay)
    return changes, [table[key] for key in sorted(table)]


@pytest.mark.parametrize("max_delay", [None, 0, 3])
@pytest.mark.parametrize("shards", [1, pytest.param(3, marks=pytest.mark.threaded)])
def test_expiry_agrees_with_a_plain_loop(keyline, max_delay, shards):
    draw = random.Random(max_delay).randrange
    rows = records(*((f"k{draw(150)}", draw(4), 10 + i // 20 - draw(5)) for i in range(12_000)))
    changes, last_rows = plain_changes(rows, max_delay)
    assert {change["op"] for change in changes} == {"c", "u", "d"}
    source = TIMED + ("" if max_delay is None else f"\nmax_delay: {max_delay}s")
    for ending, expected in [("- changes", changes), ("- final", last_rows)]:
        job = simple_job(SCHEMA, TABLE + ending, source=source)
        assert keyline.run(job, "--shards", shards, records=rows).records == expected


def test_variables_start_again_once_the_watermark_has_passed(keyline):
    rows = records(("a", 0, 0), ("a", 0, 9), ("b", 0, 18), ("a", 0, 12), ("b", 0, 22), ("a", 0, 13))
    outcome = keyline.run(simple_job(SCHEMA, COUNTER, source=TIMED + "\nmax_delay: 0s"), records=rows)
    assert [record["n"] for record in outcome.records] == [1, 2, 1, 3, 2, 1]


def test_without_event_time_keys_expire_by_the_clock(keyline):
    keyline.write("job.yaml", simple_job(SCHEMA, COUNTER.replace("10s", "200ms"), source="key: k", read="-"))
    with running(keyline) as process:
        together = send(process, records(("a", 0, 0), ("a", 0, 0)))
        time.sleep(0.3)
        later = send(process, records(("a", 0, 0)))
    assert [record["n"] for record in read_json_lines(together + later)] == [1, 2, 1]


def test_an_expiry_after_a_window_has_its_time_and_the_row_as_it_was_made(keyline):
    steps = """
    - aggregate: {n: count(*)}
      window: {tumble: 5s}
    - aggregate: {k: $key, since: $window_start}
      ttl: 10s
    - changes
    - filter: op = 'd'
    - map: {k: before.k, since: epoch(before.since), at: epoch($time)}
    """
    job = simple_job(SCHEMA, steps, source=TIMED + "\nmax_delay: 0s")
    outcome = keyline.run(job, records=records(("a", 0, 6), ("b", 0, 100)))
    assert outcome.records == [{"k": "a", "since": 5, "at": pytest.approx(20)}]


def test_changes_of_a_filtered_table(keyline):
    job = simple_job(SCHEMA, "- aggregate: {s: sum(v)}\n- filter: s > 0\n- map: s\n- changes", source="key: k")
    outcome = keyline.run(job, records=records(*(("a", v, 0) for v in [-1, 2, 0, 1, -5, 1, 9])))
    assert [tuple(change.values()) for change in outcome.records] == [
        ("c", None, 1),
        ("u", 1, 2),
        ("d", 2, None),
        ("c", None, 7),
    ]


def test_a_key_whose_only_record_was_set_aside_is_not_deleted(keyline):
    steps = "- aggregate: {x: ln(sum(v))}\n  ttl: 10s\n- changes\n- map: {k: $key, op: op}"
    job = simple_job(SCHEMA, steps, source=TIMED + "\nmax_delay: 0s", top="on_error: reject")
    outcome = keyline.run(job, records=records(("a", -1, 0), ("b", 1, 0), ("c", 1, 50)))
    assert [tuple(change.values()) for change in outcome.records] == [("b", "c"), ("c", "c"), ("b", "d")]
    assert len(keyline.rejects()) == 1


def test_keys_expire_across_a_stop(keyline):
    job = simple_job(SCHEMA, TABLE + "- changes", source=TIMED + "\nmax_delay: 0s", read="-")
    run_and_stop(keyline, job, records(("a", 1, 0), ("b", 2, 5)), "--shards", 2)
    outcome = run_and_stop(keyline, job, records(("c", 3, 12)), "--shards", 1, results=2)
    assert outcome.records[1] == {"op": "d", "before": {"k": "a", "high": 1, "seen": [1]}, "after": None}
    assert [state["key"] for state in states(keyline, "main.aggregate")] == ["b", "c"]


def test_a_key_expires_by_the_clock_while_no_record_arrives(keyline):
    keyline.write("job.yaml", simple_job(SCHEMA, "- latest:\n  ttl: 100ms\n- changes", read="-", source="key: k"))
    with running(keyline) as process:
        changes = read_json_lines(send(process, [{"k": "a"}], results=2))
    assert [change["op"] for change in changes] == ["c", "d"]


def test_an_endless_source_with_no_max_delay_lets_go_of_keys_that_never_return(keyline):
    day = 86_400
    rows = records(("a", 1, 0), ("b", 1, 500), ("a", 2, 5), ("a", 3, 100), ("c", 1, day + 200))
    job = simple_job(SCHEMA, TABLE + "- changes", source=TIMED + "\nfollow: true")
    outcome = keyline.run(job, "--state", "saved", "--until-end", "--quiet", records=rows)
    changes = [change["op"] + (change["after"] or change["before"])["k"] for change in outcome.records]
    assert (changes, outcome.err) == (["ca", "cb", "ua", "da", "ca", "cc", "da"], "")
    assert [state["key"] for state in states(keyline, "main.aggregate")] == ["b", "c"]
