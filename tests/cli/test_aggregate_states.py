"""The state of each form of `aggregate`: it is saved, shown, reset, freed and spilled."""

import random

import pytest

from cli.runner import read_json_lines, simple_job
from cli.running import allowed_bytes, run_and_stop, run_measured, states

SCHEMA = "{k: int, v: int, t: int}"
SOURCE = "key: k\ntime: epoch_ms(t)\nmax_delay: 5ms"
EVERYTHING = (
    "{n: count(*), mean: avg(v / 4), spread: stddev(v), low: min(v), text: max(v::string), oldest: first(v),"
    ' top: "arg_max(t, v, 2)", kinds: count(distinct v), all: list(distinct v % 5), mid: "approx_quantile(v, 0.5)"}'
)
FORMS = {
    "regrouped": "- latest\n- filter: v > 0\n- key_by: v % 2\n- aggregate: ENTRIES\n- changes",
    "until": "- key_by: t // 70\n- aggregate: ENTRIES\n  until: n = 30",
    "count": "- aggregate: ENTRIES\n  window: {count: 7}",
    "overlapping": "- aggregate: ENTRIES\n  window: {count: 300, every: 7}",
    "trailing": "- aggregate: ENTRIES\n  window: {trailing: 900ms}",
    "sessions": "- aggregate: ENTRIES\n  window: {session: 6ms}",
    "running sessions": "- aggregate: ENTRIES\n  window: {session: 6ms}\n  emit: updates\n- changes",
    "running hops": "- aggregate: ENTRIES\n  window: {hop: 50ms, every: 20ms}\n  emit: updates\n- changes",
}


def job_of(steps):
    """Its echo shows when the records have been read."""
    job = simple_job(SCHEMA, steps, read="-", source=SOURCE).replace('write: "-"', "write: out.jsonl")
    return job + '  echo: {from: in, write: "-"}\n'


def records(*rows):
    return [dict(zip("kvt", row, strict=True)) for row in rows]


def written(keyline):
    name = "out.jsonl.partial" if (keyline.folder / "out.jsonl.partial").exists() else "out.jsonl"
    return read_json_lines(keyline.read(name))


@pytest.mark.parametrize("form", FORMS)
def test_a_job_that_was_stopped_goes_on_as_if_it_had_not_been(keyline, form):
    rng = random.Random(1)
    rows = records(*((rng.randrange(3), rng.randrange(-50, 900), line - rng.randrange(5)) for line in range(2000)))
    job = job_of(FORMS[form].replace("ENTRIES", EVERYTHING))
    keyline.run(job, "--source", "in=in.jsonl", records=rows)
    whole = written(keyline)
    assert len(whole) > 20

    run_and_stop(keyline, job, rows[:1300], "--shards", 3)
    rest = keyline.write("rest.jsonl", rows[1300:]).read_text()
    keyline.run(job, "--state", "saved", "--shards", 2, stdin=rest)
    assert written(keyline) == whole


def at(milliseconds):
    return f"1970-01-01T00:00:00.{milliseconds:03}Z"


def shown(key, total, **more):
    return {"key": key} | more | {"state": {"total": total}}


@pytest.mark.parametrize(
    ("steps", "wanted"),
    [
        (
            "- latest\n- key_by: v\n- aggregate: ENTRIES\n- changes",
            [shown(2, 2), shown(8, 8)],
        ),
        ("- aggregate: ENTRIES\n  until: total > 9", [{"key": 1, "state": "finished"}, shown(2, 2)]),
        ("- aggregate: ENTRIES\n  window: {count: 3}", [shown(2, 2)]),
        ("- aggregate: ENTRIES\n  window: {trailing: 10ms}", [shown(1, 12)]),
        (
            "- aggregate: ENTRIES\n  window: {tumble: 10ms}\n  emit: updates\n- updates",
            [shown({"key": 1, "window_start": at(150)}, 12)],
        ),
        ("- aggregate: ENTRIES\n  window: {session: 10ms}", [shown(1, 12, window_start=at(150), window_end=at(162))]),
    ],
    ids=["regrouped", "until", "count", "trailing", "running", "sessions"],
)
def test_only_what_is_still_needed_is_kept(keyline, steps, wanted):
    rows = records((1, 1, 100), (2, 2, 101), (1, 4, 150), (1, 8, 152))
    run_and_stop(keyline, job_of(steps.replace("ENTRIES", "{total: sum(v)}")), rows)
    assert states(keyline, "main.aggregate") == wanted


def test_a_window_keeps_its_records_until_it_is_reset(keyline):
    def job(entries):
        return job_of(f"- aggregate: {entries}\n  window: {{trailing: 10ms}}")

    run_and_stop(keyline, job("{a: sum(v), b: sum(t)}"), records((1, 1, 100), (1, 2, 105)))
    assert states(keyline, "main.aggregate/records") == [{"key": 1, "state": {"held": 2}}]
    run_and_stop(keyline, job("{b: sum(t), a: sum(v)}"), records((1, 4, 112)))
    changed = job("{a: max(v)}")
    assert "--reset main.aggregate" in keyline.run(changed, "--state", "saved", status=2).err
    run_and_stop(keyline, changed, records((1, 0, 113)), "--reset", "main.aggregate")
    assert [(row["a"], row.get("b")) for row in written(keyline)] == [(1, 100), (3, 205), (6, 217), (0, None)]


@pytest.mark.release_only
@pytest.mark.parametrize(
    "steps",
    [
        "- key_by: id % 700000\n- latest\n- key_by: 0\n- aggregate: ENTRIES\n- final",
        "- aggregate: ENTRIES\n  window: {count: 700000, every: 300000}\n- filter: oldest > 0",
    ],
    ids=["regrouped", "overlapping"],
)
def test_a_million_records_pass_through_one_group_that_does_not_fit(keyline, steps):
    text = f"(id + 1000000)::string || '{'-' * 40}'"
    entries = f"\n    low: substr(min({text}), 1, 7)\n    kinds: count(distinct {text})\n    oldest: first(id)"
    keyline.write("in.csv", "id\n" + "".join(f"{number}\n" for number in range(1_000_000)))
    keyline.write("job.yaml", simple_job("{id: int}", steps.replace(" ENTRIES", entries), read="in.csv"))
    peak = run_measured(keyline, "--memory", "64MiB", "--shards", 2)
    assert read_json_lines(keyline.read("stdout")) == [{"low": "1300000", "kinds": 700_000, "oldest": 300_000}]
    assert peak <= allowed_bytes(64)
