"""`keyline state`."""

import re

import pytest

from cli.runner import json_lines, simple_job
from cli.running import contents, run_and_stop, states

JOB = """
sources:
  in:
    read: "-"
    schema: {k: string, v: int, at: timestamp(s)}
    key: k
    time: at
    max_delay: 0s
streams:
  table:
    from: in
    steps:
      - aggregate: {k: $key, sum: sum(v), line: $offset, all: list(v)}
      - filter: sum > 0
      - final
  tumbling:
    from: in
    steps:
      - aggregate: {until: $window_end, different: count(distinct v)}
        window: {tumble: 10s}
  hopping:
    from: in
    steps:
      - aggregate: {n: count(*)}
        window: {hop: 20s, every: 10s}
  variables:
    from: in
    steps:
      - state: {previous: int}
        update: {previous: v}
        set: {previous: $old.previous}
sinks:
  table_out: {from: table, write: table.jsonl}
  tumbling_out: {from: tumbling, write: tumbling.jsonl}
  hopping_out: {from: hopping, write: hopping.jsonl}
  out: {from: variables, write: "-"}
"""
RECORDS = [{"k": "a", "v": 1, "at": 1}, {"k": "b", "v": -2, "at": 11}, {"k": "a", "v": 3, "at": 12}]


def at(seconds):
    return f"1970-01-01T00:00:{seconds:02}Z"


def in_window(key, start, state):
    return {"key": key, "window_start": at(start), "window_end": at(start + 10), "state": state}


def one_aggregate(entries, schema="{v: int}", source=""):
    job = simple_job(schema, f"- aggregate: {entries}\n- final", read="-", source=source)
    return job + '  echo: {from: in, write: "-"}\n'


def stop_after(keyline, job, records, **options):
    run_and_stop(keyline, job, records, "--sink", "out=out.jsonl", **options)


def test_the_listing_has_every_part_and_its_position(keyline):
    run_and_stop(keyline, JOB, RECORDS)
    before = contents(keyline.folder)
    lines = keyline.call("state", "saved").out.splitlines()
    assert re.fullmatch(r"checkpoint \d+", lines[0])
    listed = dict(line.split(": ", 1) for line in lines[1:])
    assert listed["source in"] == "-"
    assert listed["watermark in"] == f"at {at(12)}"
    assert listed["step variables.state"] == "variables {previous: int} by string"
    assert listed["sink tumbling_out"] == f"../tumbling.jsonl, {len(keyline.read('tumbling.jsonl.partial'))} bytes"
    assert {"step table.aggregate", "step table.final", "step hopping.aggregate", "sink out"} <= listed.keys()
    states(keyline, "table.aggregate")
    assert contents(keyline.folder) == before


def test_each_kind_of_state_in_the_users_terms(keyline):
    run_and_stop(keyline, JOB, RECORDS)
    (keyline.folder / "job.yaml").unlink()
    a = {"key": "a", "state": {"k": "a", "sum": 4, "line": 3, "all": [1, 3]}}
    b = {"key": "b", "state": {"k": "b", "sum": -2, "line": 2, "all": [-2]}}
    assert states(keyline, "table.aggregate") == [a, b]
    assert states(keyline, "table.final") == [a]
    assert states(keyline, "variables.state", "b") == [{"key": "b", "state": {"previous": -2}}]
    assert states(keyline, "tumbling.aggregate", "a") == [in_window("a", 10, {"until": at(20), "different": 1})]
    assert states(keyline, "hopping.aggregate", "a") == [in_window("a", start, {"n": 1}) for start in (0, 10)]


@pytest.mark.parametrize(
    ("key_type", "key", "other", "typed"),
    [
        ("string", "two words", "two", "two words"),
        ("string", "12", "012", "12"),
        ("string", "", "x", ""),
        ("string", "a", "b", '"a"'),
        ("string", None, "x", "null"),
        ("int", -7, 7, "-7"),
        ("bool", True, False, "true"),
        ('"decimal(5,2)"', 1.5, 15, "1.50"),
        ("timestamp", at(5), at(6), "1970-01-01 00:00:05"),
        ("{a: int, b: [string]}", {"a": 1, "b": ["x"]}, {"a": 1, "b": []}, '{"b": ["x"], "a": 1}'),
    ],
)
def test_a_key_is_given_as_one_would_type_it(keyline, key_type, key, other, typed):
    stop_after(keyline, one_aggregate("{n: count(*)}", f"{{k: {key_type}}}", "key: k"), [{"k": key}, {"k": other}])
    assert states(keyline, "main.aggregate", typed) == [{"key": key, "state": {"n": 1}}]


def test_mistakes(keyline):
    assert "no checkpoint" in keyline.call("state", "saved", status=2).err
    stop_after(keyline, one_aggregate("{n: count(*)}", source="key: v"), [{"v": 1}])
    assert "did you mean `main.aggregate`?" in keyline.call("state", "saved", "main.agregate", status=2).err
    assert "keys are int" in keyline.call("state", "saved", "main.aggregate", "one", status=2).err
    missing = keyline.call("state", "saved", "main.aggregate", 2)
    assert missing.out == ""
    assert "no state for the key `2`" in missing.err


def test_a_result_that_fails_is_shown_with_its_cause(keyline):
    stop_after(keyline, one_aggregate("{sum: sum(v)}"), [{"v": 9 * 10**18}] * 2)
    [shown] = states(keyline, "main.aggregate")
    assert shown["state"] is None
    assert "sum" in shown["error"]


def test_values_from_the_environment_are_not_saved(keyline):
    job = one_aggregate("""{n: "count_if(v::string = upper('${WORD}'))"}""")
    word = {"WORD": "271828182845"}
    stop_after(keyline, job, [{"v": 271828182845}, {"v": 1}], env=word)
    assert not any(b"271828182845" in content for content in contents(keyline.folder / "saved").values())
    assert states(keyline, "main.aggregate", env=word) == [{"key": None, "state": {"n": 1}}]
    for environment in [{}, {"WORD": "another"}]:
        hidden = keyline.call("state", "saved", "main.aggregate", env=environment)
        assert isinstance(hidden.records[0]["state"], str)
        assert "${WORD}" in hidden.err
    arguments = ("--state", "saved", "--sink", "out=out.jsonl")
    refusal = keyline.run(job, *arguments, stdin=json_lines([{"v": 1}]), env={"WORD": "another"}, status=2).err
    assert "--reset main.aggregate" in refusal
    assert "271828182845" not in refusal
