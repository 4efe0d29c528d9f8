"""Session, trailing and count windows and running results, against plain loops over records that are out of order."""

import random

import pytest

from cli.runner import simple_job

SCHEMA = "{k: string, v: int, t: int}"
# The first entries can be merged, and the others depend on order.
ENTRIES = {
    "merging": (
        "k: $key, n: count(*), total: sum(v), high: max(v)",
        lambda vs: {"n": len(vs), "total": sum(vs), "high": max(vs)},
    ),
    "ordered": (
        "k: $key, all: list(v), low: min(v), newest: last(v)",
        lambda vs: {"all": vs, "low": min(vs), "newest": vs[-1]},
    ),
}
BOUNDS = ", start: epoch_ms($window_start), end: epoch_ms($window_end)"
NEVER = float("-inf")

each_way = pytest.mark.parametrize(
    ("shards", "delay", "entries"),
    [(1, 0, "ordered"), (2, 6, "merging"), (3, None, "ordered"), (4, 9, "ordered"), (1, None, "merging")],
)


def random_rows(seed):
    rng = random.Random(seed)
    return [
        {
            "k": rng.choice([*"aabcd", None]),
            "v": rng.randrange(100),
            "t": 100 + 2 * line - rng.choice([0, 0, 1, 3, 8, 30]),
        }
        for line in range(2500)
    ]


def with_watermarks(rows, delay):
    """Each row with its line, and the watermark just before it."""
    greatest = NEVER
    for line, row in enumerate(rows, 1):
        yield line, row, NEVER if delay is None else greatest - delay
        greatest = max(greatest, row["t"])


def run(keyline, rows, steps, shards=1, delay=None, **options):
    source = "key: k\ntime: epoch_ms(t)" + ("" if delay is None else f"\nmax_delay: {delay}ms")
    return keyline.run(simple_job(SCHEMA, steps, source=source, **options), "--shards", shards, records=rows).records


def late_lines(keyline):
    return [int(reject["position"].split(":")[1]) for reject in keyline.rejects() if reject["kind"] == "late"]


def result(entries, members, *bounds):
    values = [row["v"] for _, row in sorted(members, key=lambda member: member[0])]
    return {"k": members[0][1]["k"]} | ENTRIES[entries][1](values) | dict(zip(["start", "end"], bounds, strict=False))


def by_key(row):
    return row["k"] is None, row["k"], row["start"]


def by_end(row):
    return row["end"], by_key(row)


def plain_sessions(rows, delay, entries, gap):
    """The results, the lines of the late records, and the changes of the running results."""

    def of(session):
        times = [row["t"] for _, row in session]
        return result(entries, session, min(times), max(times) + gap)

    sessions, late, changes = {}, [], []
    for line, row, watermark in with_watermarks(rows, delay):
        mine = sessions.setdefault(row["k"], [])
        near = sorted(
            (one for one in mine if one[0]["start"] - gap <= row["t"] <= one[0]["end"]), key=lambda one: one[0]["start"]
        )
        is_late = any(old["end"] < watermark for old, _ in near) or (not near and row["t"] + gap < watermark)
        near = [one for one in near if one[0]["end"] >= watermark]
        late += [line] if is_late else []
        if is_late and not near:
            continue
        members = [(line, row), *(member for _, session in near for member in session)]
        new = of(members)
        mine[:] = [one for one in mine if one not in near] + [(new, members)]
        changes += [{"op": "d", "before": old, "after": None} for old, _ in near if old["start"] != new["start"]]
        before = next((old for old, _ in near if old["start"] == new["start"]), None)
        changes.append({"op": "u" if before else "c", "before": before, "after": new})
    return [one for mine in sessions.values() for one, _ in mine], late, changes


@each_way
def test_sessions(keyline, shards, delay, entries):
    rows = random_rows(shards)
    results, late, changes = plain_sessions(rows, delay, entries, gap=9)
    steps = f"- aggregate: {{{ENTRIES[entries][0]}{BOUNDS}}}\n  window: {{session: 9ms}}\n"
    assert run(keyline, rows, steps, shards, delay) == sorted(results, key=by_end)
    assert late_lines(keyline) == late
    assert bool(late) == (delay is not None)
    assert run(keyline, rows, steps + "  emit: updates\n- changes", shards, delay) == changes
    assert run(keyline, rows, steps + "  emit: updates\n- final", shards, delay) == sorted(results, key=by_key)


@each_way
@pytest.mark.parametrize(("window", "size", "step"), [("tumble: 20ms", 20, 20), ("hop: 25ms, every: 10ms", 25, 10)])
def test_running_results(keyline, shards, delay, entries, window, size, step):
    rows = random_rows(shards)
    windows, late, updates = {}, [], []
    for line, row, watermark in with_watermarks(rows, delay):
        starts = range((row["t"] - size) // step * step + step, row["t"] + 1, step)
        late += [line] if starts[0] + size <= watermark else []
        for start in (start for start in starts if start + size > watermark):
            members = windows.setdefault((row["k"], start), [])
            members.append((line, row))
            updates.append(result(entries, members, start, start + size))
    steps = f"- aggregate: {{{ENTRIES[entries][0]}{BOUNDS}}}\n  window: {{{window}}}\n"
    assert run(keyline, rows, steps + "  emit: updates\n- updates", shards, delay) == updates
    assert late_lines(keyline) == late
    closing = run(keyline, rows, steps + "  emit: close", shards, delay)
    assert run(keyline, rows, steps + "  emit: updates\n- final", shards, delay) == sorted(closing, key=by_key)


def test_running_results_are_keyed_by_key_and_window(keyline):
    steps = """
        - aggregate: {n: count(*)}
          window: {tumble: 1s}
          emit: updates
        - updates
        - set: {key: $key, end: epoch_ms($window_end), line: $offset}
    """
    key = {"key": "a", "window_start": "1970-01-01T00:00:01Z"}
    assert run(keyline, [{"k": "a", "t": 1500}], steps) == [{"n": 1, "key": key, "end": 2000, "line": 1}]


def test_running_results_last_through_a_day_of_25_hours(keyline):
    steps = "- aggregate: {n: count(*)}\n  window: {tumble: 1d, zone: Europe/Berlin}\n  emit: updates\n- updates"
    rows = [{"at": f"2025-10-{at}Z"} for at in ("25T22:00", "26T22:30", "26T22:45", "26T23:00")]
    job = simple_job("{at: timestamp}", steps, source="time: at\nmax_delay: 0s")
    assert [row["n"] for row in keyline.run(job, records=rows).records] == [1, 2, 3, 1]


@pytest.mark.parametrize("window", ["session: 9ms", "trailing: 40ms", "count: 3, every: 1"])
def test_results_are_not_late_for_a_later_window(keyline, window):
    rows = random_rows(1)
    steps = f"- aggregate: {{n: count(*)}}\n  window: {{{window}}}\n"
    results = run(keyline, rows, steps, 2, delay=30)
    totals = run(keyline, rows, steps + "- key_by: 0\n- aggregate: {n: sum(n)}\n  window: {tumble: 7ms}", 2, delay=30)
    assert sum(row["n"] for row in totals) == sum(row["n"] for row in results)
    assert late_lines(keyline) == []


@each_way
def test_trailing_windows(keyline, shards, delay, entries):
    rows = random_rows(shards)
    seen, late, results = {}, [], []
    for line, row, watermark in with_watermarks(rows, delay):
        mine = seen.setdefault(row["k"], [])
        mine.append((line, row))
        if row["t"] < watermark:
            late.append(line)
            continue
        results.append(row | result(entries, [one for one in mine if row["t"] - 40 < one[1]["t"] <= row["t"]]))
    steps = f"- aggregate: {{{ENTRIES[entries][0]}}}\n  window: {{trailing: 40ms}}"
    assert run(keyline, rows, steps, shards, delay) == results
    assert late_lines(keyline) == late


@pytest.mark.parametrize(
    ("shards", "count", "every", "ttl"),
    [(1, 1, 1, None), (2, 7, 7, 25), (3, 3, 5, None), (4, 7, 2, None), (2, 4, 1, 25), (1, 300, 100, None)],
)
def test_count_windows(keyline, shards, count, every, ttl):
    rows = random_rows(shards)
    seen, results = {}, []
    for line, row in enumerate(rows, 1):
        mine = seen.setdefault(row["k"], [])
        if ttl and mine and max(one["t"] for _, one in mine) + ttl <= row["t"]:
            mine.clear()
        mine.append((line, row))
        if len(mine) >= count and (len(mine) - count) % every == 0:
            results.append(result("ordered", mine[-count:]) | {"line": line})
    window = f"count: {count}" + ("" if every == count else f", every: {every}")
    steps = f"- aggregate: {{{ENTRIES['ordered'][0]}, line: $offset}}\n  window: {{{window}}}\n"
    assert run(keyline, rows, steps + (f"  ttl: {ttl}ms" if ttl else ""), shards) == results


@pytest.mark.parametrize(("window", "totals"), [("count: 3", [0.1 + 0.2 + 0.3]), ("count: 3, every: 1", [0.6, 0.9])])
def test_count_windows_need_no_key_and_no_time(keyline, window, totals):
    job = simple_job("{x: float}", f"- aggregate: {{total: sum(x)}}\n  window: {{{window}}}")
    got = keyline.run(job, records=[{"x": x} for x in (0.1, 0.2, 0.3, 0.4)]).records
    assert [row["total"] for row in got] == totals


@pytest.mark.parametrize("window", ["count: 2", "count: 2, every: 1", "trailing: 2ms"])
def test_a_record_whose_arguments_fail_is_in_no_window(keyline, window):
    rows = [{"v": 1, "t": 0}, {"v": 2**62, "t": 1}, {"v": 2, "t": 1}]
    got = run(keyline, rows, f"- aggregate: {{total: sum(v * 2)}}\n  window: {{{window}}}", top="on_error: reject")
    assert got[-1]["total"] == 6
    assert [reject["position"] for reject in keyline.rejects()] == ["in.jsonl:2"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("window: {session: 1s, count: 2}", "not both `session` and `count`"),
        ("window: {every: 2}", "which kind of window"),
        ("window: {session: 1s, every: 1s}", "only `hop` and `count` take `every`"),
        ("window: {trailing: 1d, zone: UTC}", "only `tumble` and `hop` take a `zone`"),
        ("window: {session: 0s}", "longer than 0"),
        ("window: {count: 0}", "a whole number, from 1"),
        ("window: {count: 99999999999999999999}", "a whole number, from 1"),
        ("window: {count: 10, every: 5s}", "`every` is a number of records here"),
        ("window: {session: 1s}\n  ttl: 1h", "remove `ttl`"),
        ("window: {trailing: 1s}\n  emit: updates", "already gives a result for each record"),
        ("window: {count: 2}\n  emit: updates", "with `every: 1`"),
        ("window: {tumble: 1s}\n  emit: update", "`updates`"),
        ("emit: updates", "has no `window`"),
        ("window: {session: 1s}\n  emit: updates\n- updates", "`updates` cannot show deletions"),
        ("window: {count: 2}\n- set: {start: $window_start}", "$window_start"),
    ],
)
def test_mistakes(keyline, options, message):
    job = simple_job(SCHEMA, f"- aggregate: {{n: count(*)}}\n  {options}", source="time: epoch_ms(t)")
    assert message in keyline.check(job, status=2).err
