"""`GET /tables/NAME/KEY`."""

import json
import random
import signal
from collections import defaultdict
from urllib.parse import quote

import pytest

from cli.listening import listening
from cli.runner import TIMEOUT_SECONDS, json_lines, read_json_lines, simple_job

SCHEMA = "{k: int, g: int, v: int, at: timestamp(s)}"
KEYS = range(12)
OTHER = (
    "  other: {from: in, steps: [{filter: v % 5 = 0}, {key_by: g}, {aggregate: {top: max(v)}}, {filter: top > 20}]}\n"
)


def piped(steps, schema=SCHEMA, source=""):
    return simple_job(schema, steps, read="-", source=source)


def made_up(count):
    draw = random.Random(count)
    return [{"k": draw.randrange(10), "g": draw.randrange(11), "v": draw.randrange(50), "at": n} for n in range(count)]


@pytest.mark.parametrize(
    "steps",
    [
        "latest",
        "first",
        "aggregate: {n: count(*), kinds: count(distinct v)}|filter: n > 4|set: {twice: n * 2 + $key}|drop: [n]",
        "aggregate: {all: list(v)}, ttl: 1d|map: len(all)",
        "latest|key_by: g|aggregate: {total: sum(v)}",
        "latest|join: other, as: o",
        "latest|join: other, as: o, type: outer",
        "latest|join: other, as: o, on: g, type: left",
        "latest|join: other, as: o, on: g",
    ],
)
def test_a_row_is_the_last_that_the_tables_sink_was_given(keyline, steps):
    listed = "".join(f"- {{{step}}}\n" if ":" in step else f"- {step}\n" for step in ["key_by: k", *steps.split("|")])
    text = piped(listed).replace('write: "-"', 'write: "-", envelope: upsert, key_format: json, value_format: json')
    with listening(keyline, text.replace("streams:\n", "streams:\n" + OTHER), "--shards", 3) as job:
        job.feed(json_lines(made_up(60)))
        served = {key: job.row(f"main/{key}") for key in KEYS}
        job.process.stdin.close()
        written = dict(line.split("\t") for line in job.process.stdout.read().decode().splitlines())
    assert served == {key: json.loads(written.get(str(key)) or "null") for key in KEYS}
    assert None in served.values() and any(served.values())


@pytest.mark.threaded
@pytest.mark.parametrize("shards", [1, 3])
def test_a_table_that_is_only_written_at_the_end_has_all_records_so_far_and_all_its_fields(keyline, shards):
    text = piped("- key_by: k\n- aggregate: {n: count(*), total: sum(v)}\n- set: {mean: total / n}\n- final\n- map: n")
    values = defaultdict(list)
    with listening(keyline, text, "--shards", shards) as job:
        assert job.row("main/1") is None
        for records in (made_up(300), made_up(200)):
            job.feed(json_lines(records))
            for record in records:
                values[record["k"]].append(record["v"])
            for key, all_ in values.items():
                row = {"n": len(all_), "total": sum(all_)}
                assert job.row(f"main.aggregate/{key}") == row
                assert job.row(f"main/{key}") == row | {"mean": sum(all_) / len(all_)}


@pytest.mark.parametrize(
    "step",
    [
        "aggregate: {n: count(*)}\n  window: {tumble: 20s}",
        "aggregate: {n: count(*)}\n  window: {hop: 30s, every: 10s}",
        "aggregate: {n: count(distinct v)}\n  window: {session: 15s}",
        "aggregate: {n: count(*)}\n  window: {trailing: 30s}",
        "aggregate: {n: count(*)}\n  until: n = 9",
        "state: {last: int}\n  update: {last: v}\n  set: {before: $old.last}",
        "join: in\n  as: o\n  within: 20s",
    ],
)
def test_a_steps_state_is_what_a_checkpoint_has_also_after_a_restart(keyline, step):
    text = piped(f"- {step}\n  id: kept", source="key: k\ntime: at\nmax_delay: 30s")
    seen = []
    for lines, shards in ((json_lines(made_up(90)), 2), ("", 3)):
        with listening(keyline, text, "--state", "saved", "--shards", shards) as job:
            job.feed(lines)
            seen.append({key: job.row(f"kept/{key}") for key in KEYS})
            job.process.send_signal(signal.SIGINT)
            assert job.process.wait(TIMEOUT_SECONDS) == 0
    saved = dict.fromkeys(KEYS)
    for line in read_json_lines(keyline.call("state", "saved", "kept").out):
        saved[line["key"]] = [*(saved[line["key"]] or []), line] if "window_start" in line else line["state"]
    assert seen == [saved, saved] and any(saved.values())


@pytest.mark.parametrize(
    ("kind", "key", "paths"),
    [
        ("string", "a/b c+é?%", [quote("a/b c+é?%", safe=""), quote("a/b c+é?%"), quote('"a/b c+é?%"')]),
        ("string", "12", ["12"]),
        ("string", "", [""]),
        ("int", None, ["null"]),
        ("float", -1.5, ["-1.5", "-1.50"]),
        ("bool", True, ["true"]),
        ("timestamp", "2026-01-01T00:00:10Z", ["2026-01-01T00:00:10Z", "2026-01-01%2001:00:10+01:00"]),
        ("{region: string, id: int}", {"region": "e/u", "id": 3}, ["e%2Fu/3", quote('{"id": 3, "region": "e/u"}')]),
    ],
)
def test_keys_of_any_type_are_found(keyline, kind, key, paths):
    with listening(keyline, piped("- key_by: k\n- aggregate: {n: count(*)}\n- updates", f"{{k: {kind}}}")) as job:
        job.feed(json_lines([{"k": key}] * 2))
        assert [job.row(f"main/{path}") for path in paths] == [{"n": 2}] * len(paths)
        assert [job.row(f"main/{path}") for path in ("7", "%", "%ff%00", "x/y", "%5B" * 999)] == [None] * 5


def test_what_cannot_be_read_is_told_with_what_can(keyline):
    text = piped("- aggregate: {n: count(*)}\n- updates").replace("streams:\n", "streams:\n" + OTHER)
    with listening(keyline, text) as job:
        job.feed(json_lines(made_up(3)))
        assert job.row("main") == {"n": 3}
        assert [table["name"] for table in job.ask("/tables").json] == ["main", "main.aggregate"]
        for name, words in {"mian": "no table `mian`", "in": "is a stream", "other": "leads to no sink"}.items():
            answer = job.ask(f"/tables/{name}/1")
            assert answer.status == 404 and words in answer.text and "main, main.aggregate" in answer.text


def test_a_merge_that_is_sorted_by_time_is_a_step_but_no_table(keyline):
    text = piped("- latest\n- updates", source="time: at\nmax_delay: 0s").replace("from: in", "from: [in, more]")
    more = f"  more: {{read: more.jsonl, schema: {SCHEMA}, time: at, max_delay: 0s}}\n"
    keyline.write("more.jsonl", made_up(3))
    with listening(keyline, text.replace("streams:\n", more + "streams:\n")) as job:
        assert job.steps()["main.order"]["inputs"] == [0, 1]
        assert [table["name"] for table in job.ask("/tables").json] == ["main", "main.latest"]


@pytest.mark.release_only
def test_rows_that_have_spilled_are_read_from_disk(keyline):
    count = 300_000
    text = piped("- key_by: k\n- latest\n- updates\n- filter: k < 0", "{k: int, pad: string}")
    with listening(keyline, text, "--memory", "64MiB", "--shards", 2) as job:
        job.feed("".join(f'{{"k":{n},"pad":"{n:0200}"}}\n' for n in range(count)))
        assert job.steps()["main.latest"]["state"]["keys"] < count / 2 and job.status()["memory"]["disk_bytes"] > 0
        for key in range(0, count, 2999):
            assert job.row(f"main/{key}") == {"k": key, "pad": f"{key:0200}"}
        assert job.row(f"main/{count}") is None
