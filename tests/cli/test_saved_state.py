"""Which changes to a job keep its saved state."""

import pytest

from cli.runner import simple_job
from cli.running import run_and_stop

STEPS = """
- key_by: k
- state: {n: int}
  update: {n: "coalesce($old.n, 0) + 1"}
  set: {n: $new.n}
- aggregate: {low: min(n), high: max(n), all: list(k)}
- updates
- aggregate: {high: last(high), count: count(*), size: last(len("all"))}
- updates
"""


def job(steps):
    return simple_job("{k: string, v: int}", steps, read="-")


def results_of(keyline, text, count, *arguments):
    return run_and_stop(keyline, text, [{"k": "a", "v": 1}] * count, *arguments).records


def test_stateless_steps_sinks_and_the_order_of_fields_keep_state(keyline):
    results_of(keyline, job(STEPS), 3, "--shards", 1)
    steps = "- filter: v > 0" + STEPS.replace("low: min(n), high: max(n)", "high: max(n) * 10, least: min(n)")
    changed = job(steps) + "  copy: {from: in, write: copy.jsonl}\n"
    assert results_of(keyline, changed, 1, "--shards", 3) == [{"high": 40, "count": 4, "size": 4}]


@pytest.mark.parametrize(
    ("old", "new", "name", "result"),
    [
        ("count(*)", "count(high)", "main.aggregate.2", {"high": 4, "count": 1, "size": 4}),
        ("min(n)", "sum(n)", "main.aggregate", {"high": 4, "count": 4, "size": 1}),
        ("{n: int}", '{n: "decimal(9,0)"}', "main.state", None),
        ("key_by: k", "key_by: v", "main.state", None),
        ("{n: int}", "{n: int}\n  id: counter", "main.state", {"high": 3, "count": 4, "size": 4}),
    ],
)
def test_a_change_of_meaning_is_refused_until_the_step_is_reset(keyline, old, new, name, result):
    results_of(keyline, job(STEPS), 3)
    changed = job(STEPS.replace(old, new))
    assert f"`--reset {name}`" in keyline.run(changed, "--state", "saved", status=2).err
    if result:
        assert results_of(keyline, changed, 1, "--reset", name) == [result]


def test_a_finished_job_says_so_and_does_nothing(keyline):
    arguments = (simple_job("{n: int}"), "--state", "saved")
    assert keyline.run(*arguments, records=[{"n": 1}]).records == [{"n": 1}]
    again = keyline.run(*arguments)
    assert again.out == ""
    assert "already finished" in again.err
