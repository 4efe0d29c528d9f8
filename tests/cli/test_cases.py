"""Faults that users of other engines have met, and real data against DuckDB."""

import time

import pytest

from cli.runner import ROOT, simple_job

WEATHER = ROOT.parent / "shared" / "data" / "weather" / "weather.csv"
COUNT_PER_WINDOW = """
    - aggregate: {n: count(*)}
      window: {tumble: 10s}
"""


def test_a_daily_window_is_25_hours_long_when_the_clocks_go_back(keyline):
    steps = """
        - aggregate: {start: $window_start, end: $window_end, n: count(*)}
          window: {tumble: 1d, zone: Europe/Berlin}
    """
    records = [{"at": "2025-10-25T22:30Z"}, {"at": "2025-10-26T22:30Z"}]
    outcome = keyline.run(simple_job("{at: timestamp}", steps, source="time: at\nmax_delay: 0s"), records=records)
    assert outcome.records == [{"start": "2025-10-25T22:00:00Z", "end": "2025-10-26T23:00:00Z", "n": 2}]


def test_local_times_that_come_twice_or_never_are_read_by_the_rule(keyline):
    records = [{"at": "2025-10-26 02:30:00"}, {"at": "2025-03-30 02:30:00"}]
    outcome = keyline.run(simple_job("{at: timestamp}", source="zone: Europe/Berlin"), records=records)
    assert outcome.records == [{"at": "2025-10-26T01:30:00Z"}, {"at": "2025-03-30T01:30:00Z"}]


def test_a_time_far_in_the_future_makes_nothing_late_and_is_reported(keyline):
    now = int(time.time()) // 10 * 10
    records = [{"ts": now + ahead} for ahead in (0, 365 * 86400, 1, 2)]
    job = simple_job("{ts: timestamp(s)}", COUNT_PER_WINDOW, source="time: ts\nmax_delay: 0s")
    outcome = keyline.run(job, "--quiet", records=records)
    assert outcome.records == [{"n": 3}, {"n": 1}]
    assert "warning" in outcome.err
    assert "ahead" in outcome.err
    assert keyline.rejects() == []


def test_records_without_a_usable_time_are_rejected_with_place_and_cause(keyline):
    records = [{"ts": 1}, {"ts": None}, {"ts": "soon"}, {}, {"ts": 2}]
    job = simple_job("{ts: timestamp(s)}", COUNT_PER_WINDOW, source="time: ts\nmax_delay: 0s", top="on_error: reject")
    assert keyline.run(job, records=records).records == [{"n": 2}]
    rejects = keyline.rejects()
    assert [(r["kind"], r["source"], r["position"]) for r in rejects] == [
        ("bad", "in", f"in.jsonl:{line}") for line in (2, 3, 4)
    ]
    for reject, cause in zip(rejects, ["`ts` is null", "soon", "`ts` is null"], strict=True):
        assert cause in reject["reason"]


def test_aggregates_pass_over_nulls(keyline):
    steps = """
        - key_by: k
        - aggregate: {k: $key, all: count(*), n: count(v), sum: sum(v), avg: avg(v), min: min(v), max: max(v)}
        - final
    """
    records = [{"k": "a", "v": 4}, {"k": "a", "v": None}, {"k": "a"}, {"k": "b", "v": None}]
    assert keyline.run(simple_job("{k: string, v: int}", steps), records=records).records == [
        {"k": "a", "all": 3, "n": 1, "sum": 4, "avg": 4, "min": 4, "max": 4},
        {"k": "b", "all": 1, "n": 0, "sum": None, "avg": None, "min": None, "max": None},
    ]


@pytest.mark.parametrize("ending", ["- final", "- updates", "  window: {tumble: 10s}"])
def test_a_sum_that_overflows_is_an_error(keyline, ending):
    job = simple_job("{t: timestamp(s), v: int}", f"- aggregate: {{total: sum(v)}}\n{ending}", source="time: t")
    outcome = keyline.run(job, records=[{"t": 1, "v": 9 * 10**18}] * 2, status=1)
    assert "sum" in outcome.err
    assert outcome.records == ([{"total": 9 * 10**18}] if ending == "- updates" else [])


@pytest.mark.parametrize("shards", [1, 3])
def test_quoted_cells_stay_whole_across_the_edges_of_chunks(keyline, shards):
    notes = [f'row {i}, with a comma,\r\na "line" end\n' + "x\n" * (i % 90) for i in range(12_000)]
    cells = "".join('{},"{}"\r\n'.format(i, note.replace('"', '""')) for i, note in enumerate(notes))
    keyline.write("in.csv", '\ufeff"id","note"\r\n' + cells)
    outcome = keyline.run(simple_job("{id: int, note: string}", read="in.csv"), "--shards", shards)
    assert len(outcome.records) == len(notes)
    for i, record in enumerate(outcome.records):
        assert record == {"id": i, "note": notes[i]}


@pytest.mark.skipif(not WEATHER.exists(), reason="the weather data is not here")
@pytest.mark.parametrize("shards", [1, 4])
def test_daily_temperatures_in_new_york_agree_with_duckdb(keyline, shards):
    duckdb = pytest.importorskip("duckdb")
    steps = """
        - key_by: origin
        - aggregate:
            station: $key
            day: epoch_ms($window_start)
            hours: count(*)
            gusts: count(wind_gust)
            low: min(temp)
            high: max(temp)
            mean: avg(temp)
          window: {tumble: 1d, zone: America/New_York}
    """
    schema = "{origin: string, temp: float, wind_gust: float, time_hour: timestamp}"
    outcome = keyline.run(simple_job(schema, steps, read=str(WEATHER), source="time: time_hour"), "--shards", shards)
    database = duckdb.connect()
    database.execute("set TimeZone = 'America/New_York'")
    expected = database.execute(
        """select origin, epoch_ms(date_trunc('day', time_hour)) as start, count(*), count(wind_gust),
                  min(temp), max(temp), avg(temp)
           from read_csv(?, nullstr = 'NA', types = {'time_hour': 'timestamptz'})
           group by all order by start, origin""",
        [str(WEATHER)],
    ).fetchall()
    actual = [tuple(record.values()) for record in outcome.records]
    assert len(expected) > 1000
    assert [row[:-1] for row in actual] == [row[:-1] for row in expected]
    assert [row[-1] for row in actual] == pytest.approx([row[-1] for row in expected], rel=1e-12)
