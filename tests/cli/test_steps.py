"""What the random jobs do not reach: other types, edges and failures."""

import pytest

from cli.runner import simple_job

REJECT = "on_error: reject"
BIG = 9 * 10**18


def test_every_type_survives_in_state_and_in_a_final_row(keyline):
    top = """
        types:
          point: {x: float, tags: [string]}
          all:
            b: bool
            i: int
            d: decimal(30,3)
            s: string
            y: bytes
            j: json
            day: date
            at: timestamp
            points: [point]
            none: point
    """
    value = (
        '{"b":true,"i":-1,"d":123456789012345678901.500,"s":"é\\u0000","y":"AAE=","j":{"a":[1]},"day":"2026-03-01",'
        '"at":"2026-03-01T00:00:00.250Z","points":[{"x":-0.0,"tags":["a",null]},null,{"x":null,"tags":[]}],"none":null}'
    )
    steps = """
        - state: {v: all}
          update: {v: $value}
          set: {earlier: $old.v}
        - aggregate: {v: last(earlier), line: $offset}
        - map: v
        - final
    """
    assert keyline.run(simple_job("all", steps, top=top), records=value + "\n{}\n").out == value + "\n"


def test_a_value_need_not_be_a_record(keyline):
    job = simple_job("{n: int}", "- map: n * 2\n- filter: $value > 2\n- map: {doubled: $value}")
    assert keyline.run(job, records=[{"n": 1}, {"n": 2}]).records == [{"doubled": 4}]


def test_set_replaces_in_place_and_all_entries_see_the_incoming_record(keyline):
    job = simple_job("{a: int, b: int}", "- set: {c: a, a: b, $key: a}\n- set: {k: $key, none: null}\n- drop: b")
    assert keyline.run(job, records=[{"a": 1, "b": 2}]).out == '{"a":2,"c":1,"k":1,"none":null}\n'


def test_a_null_record_stays_null_when_fields_are_dropped(keyline):
    job = simple_job("{p: {x: int, y: int}}", "- map: p\n- drop: y\n- map: {p: $value}")
    assert keyline.run(job, records=[{"p": None}, {"p": {"x": 1}}]).records == [{"p": None}, {"p": {"x": 1}}]


def test_a_job_may_read_no_field(keyline):
    job = simple_job("{a: int}", "- aggregate: {n: count(*)}\n- final")
    assert keyline.run(job, records=[{"a": 1}] * 3).records == [{"n": 3}]
    assert keyline.run(job, records=[]).records == []


def test_a_field_that_nothing_reads_is_still_checked_and_computed(keyline):
    job = simple_job("{a: int, b: int}", "- set: {c: a * 2}\n- map: {one: 1}", top=REJECT)
    assert keyline.run(job, records=[{"b": "x"}, {"a": BIG}, {"a": 1}]).records == [{"one": 1}]
    assert [reject["position"] for reject in keyline.rejects()] == ["in.jsonl:1", "in.jsonl:2"]


def test_flat_map_of_long_lists_keeps_order_and_reports_each_failure_once(keyline):
    job = simple_job(
        "{n: int, xs: [int]}", "- flat_map: case when n * 2 > 0 then xs end\n  as: x\n- map: x + $index", top=REJECT
    )
    lengths = [3000, 0, 700, 700, 1, 2500]
    records = [{"n": n, "xs": list(range(length))} for length in lengths for n in (1, BIG)]
    assert keyline.run(job, records=records).records == [2 * i + 1 for length in lengths for i in range(length)]
    assert [reject["position"] for reject in keyline.rejects()] == [f"in.jsonl:{line}" for line in range(2, 13, 2)]


def test_a_date_as_time_is_its_midnight_in_the_zone(keyline):
    job = simple_job("{day: date}", "- map: $time", source="time: day\nzone: Asia/Tokyo")
    assert keyline.run(job, records=[{"day": "2026-03-02"}]).records == ["2026-03-01T15:00:00Z"]


@pytest.mark.parametrize(("ending", "totals"), [("updates", [BIG, BIG + 1]), ("final", [BIG + 1])])
def test_a_rejected_record_leaves_no_trace_in_an_aggregate(keyline, ending, totals):
    job = simple_job("{v: int}", f"- aggregate: {{total: sum(v)}}\n- map: total\n- {ending}", top=REJECT)
    assert keyline.run(job, records=[{"v": v} for v in (BIG, BIG, 0, 1)]).records == totals
    assert [reject["position"] for reject in keyline.rejects()] == ["in.jsonl:2"]


def test_a_row_that_fails_on_the_way_to_final_is_a_reject(keyline):
    job = simple_job("{v: int}", "- aggregate: {v: last(v)}\n- set: {v: v * 2}\n- final", top=REJECT)
    assert keyline.run(job, records=[{"v": v} for v in (1, BIG, 2, BIG)]).records == [{"v": 4}]
    assert len(keyline.rejects()) == 2


@pytest.mark.parametrize("step", ["map: {n: s::int}", "filter: s::int > 0"])
def test_a_row_that_is_set_aside_does_not_hide_its_deletion(keyline, step):
    steps = f"- latest\n- filter: s <> 'gone'\n- {step}\n- changes\n- map: op"
    job = simple_job("{s: string}", steps, top="on_error: reject")
    assert keyline.run(job, records=[{"s": s} for s in ("1", "x", "gone", "2", "x", "3")]).records == list("cdcdc")
    assert len(keyline.rejects()) == 2


def test_a_deleted_row_is_not_evaluated(keyline):
    steps = "- key_by: k\n- aggregate: {v: last(v)}\n- filter: v < 10\n- map: v * 2\n- final"
    records = [{"k": 1, "v": 1}, {"k": 2, "v": BIG}, {"k": 1, "v": BIG}, {"k": 2, "v": 3}]
    for top in ("", REJECT):
        assert keyline.run(simple_job("{k: int, v: int}", steps, top=top), records=records).records == [6]
        assert keyline.rejects() == []


def test_a_table_may_have_updates_and_final_as_readers(keyline):
    job = """
sources:
  in: {read: in.jsonl, schema: {k: string, v: float}, key: k}
streams:
  table:
    from: in
    steps:
      - aggregate: {k: $key, v: last(v)}
  live: {from: table, steps: [updates]}
  last: {from: table, steps: [{filter: v > 1}, final]}
sinks:
  live: {from: live, write: "-"}
  last: {from: last, write: last.jsonl}
"""
    rows = [{"k": k, "v": v} for k, v in [("b", 2), ("b", 2), ("a", None), ("a", None), ("a", 0), ("c", 5), ("c", 1)]]
    assert keyline.run(job, records=rows).records == [rows[i] for i in (0, 2, 4, 5, 6)]
    assert keyline.read("last.jsonl") == '{"k":"b","v":2.0}\n'


def test_a_failed_record_leaves_the_variables_as_they_were(keyline):
    steps = """
        - state: {total: "decimal(4,2)"}
          update: {total: "coalesce($old.total, 0) + v"}
          set: {total: $new.total, n: cast(s as int)}
        - map: total
    """
    records = [{"v": 60, "s": "1"}, {"v": 60, "s": "1"}, {"v": 1, "s": "x"}, {"v": 0.25, "s": "1"}]
    job = simple_job('{v: "decimal(4,2)", s: string}', steps, top=REJECT)
    assert keyline.run(job, records=records).out == "60.00\n60.25\n"
    assert [reject["position"] for reject in keyline.rejects()] == ["in.jsonl:2", "in.jsonl:3"]


TWO_SOURCES = """
sources:
  left: {read: left.jsonl, schema: {k: int, t: timestamp(s)}, time: t, max_delay: 0s}
  right: {read: right.csv, schema: {k: int, t: timestamp(s)}, time: t, max_delay: 0s, key: k}
streams:
  both:
    from: [left, right]
    steps:
      - aggregate: {k: $key, n: AGGREGATE}
        window: {tumble: 1d}
sinks:
  out: {from: both, write: "-"}
"""


def test_merged_sources_share_windows_and_a_missing_key_is_null(keyline):
    keyline.write("left.jsonl", [{"k": 7, "t": t} for t in range(0, 100_000, 2)])
    keyline.write("right.csv", "k,t\n" + "".join(f"1,{t}\n" for t in range(100_000)))
    outcome = keyline.run(TWO_SOURCES.replace("AGGREGATE", "count(*)"), "--quiet", "--shards", 3)
    assert [(r["k"], r["n"]) for r in outcome.records] == [(1, 86_400), (None, 43_200), (1, 13_600), (None, 6_800)]
    assert outcome.err == ""


@pytest.mark.parametrize("shards", [1, 2, 7])
def test_the_earliest_bad_record_stops_the_job_after_all_before_it(keyline, shards):
    records = [{"k": i % 50, "s": str(i), "padding": "." * 40} for i in range(30_000)]
    records[17_000]["s"] = "first"
    records[17_001]["k"] = records[25_000]["k"] = "later"
    steps = "- key_by: k\n- aggregate: {s: last(s)}\n- updates\n- map: {n: cast(s as int)}"
    outcome = keyline.run(simple_job("{k: int, s: string}", steps), "--shards", shards, records=records, status=1)
    for part in ("error: in.jsonl:17001: ", "main.map", "cast(s as int)", "first", "on_error: reject"):
        assert part in outcome.err
    assert [record["n"] for record in outcome.records] == list(range(17_000))


def test_a_late_record_is_set_aside_and_counts_in_its_open_windows(keyline):
    steps = "- aggregate: {end: epoch_ms($window_end) // 1000, n: count(*)}\n  window: {hop: 10s, every: 5s}"
    job = simple_job("{t: timestamp(s)}", steps, source="time: t\nmax_delay: 0s", top="rejects: late.jsonl")
    outcome = keyline.run(job, "--quiet", records=[{"t": 10}, {"t": 7}])
    assert outcome.records == [{"end": 15, "n": 2}, {"end": 20, "n": 1}]
    assert "0 bad and 1 late" in outcome.err
    assert [(r["kind"], r["position"]) for r in keyline.rejects("late.jsonl")] == [("late", "in.jsonl:2")]


@pytest.mark.parametrize(
    ("step", "said"),
    [
        ("filter: NO2(GT) > 0", """'"NO2(GT)"'"""),
        ("filter: PT08.S1 > 0", """'"PT08.S1"'"""),
        ("aggregate: {n: max(NO2(GT))}", """'"NO2(GT)"'"""),
        ('filter: "NO2(GT)" > 0', "whole value in single quotes"),
        ('filter: "NO2(GT)" is null', "whole value in single quotes"),
        ("set: {$time: 1}", "a source's `time`"),
    ],
)
def test_a_first_attempt_is_told_the_way(keyline, step, said):
    assert said in keyline.check(simple_job("{NO2(GT): int, PT08.S1: int}", "- " + step), status=2).err
