"""Lookups, joins and merges of two sources, on inputs small enough to work out by hand."""

import json

import pytest

from cli.runner import json_lines, simple_job
from cli.running import run_and_stop, states

TIMED = ", time: t, max_delay: 0s"
LATEST = "[{drop: t}, latest]"


def job(steps, other="[{drop: t}]", *, keys=("string", "string"), source="", reads="a"):
    """The stream `main` over the source `a`, which `steps` may join with the stream `other` over `b`."""
    sources = "".join(
        f"  {name}: {{read: {name}.jsonl, key: k, schema: {{k: {key}, {field}: int, t: timestamp(s)}}{source}}}\n"
        for name, field, key in zip("ab", "v" + ("w" if reads == "a" else "v"), keys, strict=True)
    )
    streams = f"  main: {{from: {reads}, steps: {steps}}}\n" + (f"  other: {{from: b, steps: {other}}}\n" * bool(other))
    return f'sources:\n{sources}streams:\n{streams}sinks:\n  out: {{from: main, write: "-"}}\n'


def outcome_of(keyline, text, a, b, shards=3):
    """`a` and `b` are rows of key, value and perhaps time."""
    for name, rows in (("a", a), ("b", b)):
        records = [dict(zip("kvt", row, strict=False)) | {"w": row[1]} for row in rows]
        keyline.write(f"{name}.jsonl", records)
    return keyline.run(text, "--shards", shards)


def results(keyline, text, a, b):
    return outcome_of(keyline, text, a, b).records


def unordered(records):
    return sorted(records, key=json.dumps)


PAIR = '{map: "[v, o.w]"}'


@pytest.mark.parametrize("shards", [1, 4])
def test_the_first_record_finds_the_last_row_of_a_large_table(keyline, shards):
    table = [(f"k{n}", n) for n in range(99_999)] + [("z", -1)]
    text = job(f"[{{lookup: other, as: o}}, {PAIR}]", LATEST)
    assert outcome_of(keyline, text, [("z", 1), ("none", 2)], table, shards).records == [[1, -1], [2, None]]


def test_a_left_join_gives_no_early_null_row(keyline):
    text = job(f"[{{join: other, as: o, type: left, within: 5s}}, {PAIR}]", source=TIMED)
    got = results(keyline, text, [("a", 1, 1), ("b", 2, 1), (None, 3, 1)], [("a", 4, 3), (None, 5, 3)])
    assert unordered(got) == [[1, 4], [2, None], [3, None]]


def test_a_lookup_keeps_the_key_and_the_variables(keyline):
    steps = "[{lookup: other, as: v, on: \"'k' || v\"}, {map: {key: $key, line: $offset, found: v.w}}]"
    got = results(keyline, job(steps, LATEST), [("x", 1), (None, 2), ("y", None)], [("k1", 5), ("k1", 6), (None, 7)])
    assert got == [
        {"key": "x", "line": 1, "found": 6},
        {"key": None, "line": 2, "found": None},
        {"key": "y", "line": 3, "found": None},
    ]


def test_a_lookup_does_not_find_a_row_that_a_filter_deleted(keyline):
    text = job(f"[{{lookup: other, as: o}}, {PAIR}]", "[latest, {filter: w > 0}]")
    assert results(keyline, text, [("a", 1), ("b", 2)], [("a", 5), ("b", 6), ("a", -1)]) == [[1, None], [2, 6]]


def test_a_lookup_as_of_time_gives_the_row_of_that_time(keyline):
    text = job(f"[{{lookup: other, as: o, as_of: time}}, {PAIR}]", LATEST, source=TIMED)
    stream = [("a", 1, 5), ("a", 2, 10), ("b", 3, 12), ("a", 4, 19), ("a", 5, 30)]
    got = results(keyline, text, stream, [("a", 100, 10), ("b", 300, 15), ("a", 200, 20)])
    assert got == [[1, None], [2, 100], [3, None], [4, 100], [5, 200]]


def test_a_row_that_is_repeated_outlasts_an_earlier_one_that_comes_after_it(keyline):
    text = job(f"[{{lookup: other, as: o, as_of: time}}, {PAIR}]", LATEST, source=", time: t")
    got = results(keyline, text, [("a", 1, 25), ("a", 2, 35)], [("a", 100, 10), ("a", 100, 30), ("a", 50, 20)])
    assert got == [[1, 50], [2, 100]]


@pytest.mark.parametrize(
    ("within", "matched"),
    [("5s", [5, 10, 15]), ("{before: 0s, after: 6s}", [10, 15, 16]), ("{before: 6s}", [4, 5, 10]), ("forever", None)],
)
def test_the_bounds_are_inclusive_and_a_pair_has_the_later_time(keyline, within, matched):
    times = [4, 5, 10, 15, 16]
    steps = f'[{{join: other, as: o, within: {within}}}, {{map: "[o.w, epoch_ms($time) // 1000]"}}]'
    got = results(keyline, job(steps, source=TIMED), [("a", 0, 10)], [("a", time, time) for time in times])
    assert sorted(got) == [[time, max(time, 10)] for time in matched or times]


def test_an_unmatched_right_record_has_its_key_and_variables(keyline):
    steps = "[{drop: t}, {join: other, as: o, type: outer, within: forever}, {set: {key: $key, line: $offset}}]"
    assert unordered(results(keyline, job(steps), [("a", 1)], [(None, 2), ("b", 3)])) == [
        {"k": "a", "v": 1, "o": None, "key": "a", "line": 1},
        {"k": None, "v": None, "o": {"k": "b", "w": 3}, "key": "b", "line": 2},
        {"k": None, "v": None, "o": {"k": None, "w": 2}, "key": None, "line": 1},
    ]


def test_a_record_whose_whole_range_has_passed_is_late(keyline):
    text = job(f"[{{join: other, as: o, within: 5s}}, {PAIR}]", source=TIMED)
    got = results(keyline, text, [("a", 1, 100), ("a", 2, 96), ("a", 3, 10)], [("a", 4, 12), ("a", 5, 99)])
    assert sorted(got) == [[1, 5], [2, 5]]
    assert [(reject["kind"], reject["position"]) for reject in keyline.rejects()] == [("late", "a.jsonl:3")]


@pytest.mark.parametrize("timed", ["a", "b"])
@pytest.mark.parametrize(
    ("steps", "other"),
    [
        ("{lookup: other, as: o}", LATEST),
        ("{lookup: other, as: o, ttl: 1h}", LATEST),
        ("{join: other, as: o, within: forever, ttl: 1h}", "[]"),
        ("latest, {join: other, as: o, ttl: 1h}, final", LATEST),
        ("latest, {join: other, as: o, on: k}, final", LATEST),
    ],
)
def test_only_one_side_may_have_times(keyline, timed, steps, other):
    text = job(f"[{steps}, {PAIR}]", other).replace(f"{timed}.jsonl", f"{timed}.jsonl{TIMED}")
    rows = [(f"k{n}", n, n * 10_000) for n in range(3000)]
    assert sorted(results(keyline, text, rows, rows)) == [[n, n] for n in range(3000)]


@pytest.mark.parametrize("within", ["", ", within: forever"])
def test_first_rows_join_as_tables_or_as_streams(keyline, within):
    text = job(f"[first, {{join: other, as: o{within}}}, {PAIR}]", "[first]")
    assert results(keyline, text, [("a", 1), ("a", 2), ("b", 3)], [("a", 4), ("a", 5)]) == [[1, 4]]


def test_two_sources_may_each_look_up_the_other(keyline):
    text = job(f"[{{lookup: other, as: o}}, {PAIR}]", LATEST) + "  too: {from: back, write: back.jsonl}\n"
    more = "  own: {from: a, steps: [latest]}\n  back: {from: b, steps: [{lookup: own, as: o}, {map: w}]}\n"
    assert results(keyline, text.replace("streams:\n", "streams:\n" + more), [("a", 1)], [("b", 2)]) == [[1, None]]
    assert keyline.read("back.jsonl") == "2\n"


DECIMAL = '"decimal(9,2)"'
KEYS = [
    # The two types; a key of each that are equal; a key of each that has no equal.
    ("int", DECIMAL, (2, 2.0), (3, 2.5)),
    (DECIMAL, "int", (2.0, 2), (2.5, 10**15)),
    ('"decimal(5,1)"', DECIMAL, (1.5, 1.5), (1.3, 1.25)),
    ("float", "int", (2.0, 2), (2.5, 3)),
    ("date", "timestamp", ("2026-01-01", "2026-01-01T00:00:00Z"), ("2026-01-02", "2026-01-02T00:00:01Z")),
    ("{id: int}", "int", ({"id": 1}, 1), ({"id": None}, None)),
    ("int", "{id: int}", (1, {"id": 1}), (None, None)),
    ("{x: int, y: int}", "{p: int, q: int}", ({"x": 1, "y": 2}, {"p": 1, "q": 2}), ({"x": 1}, {"p": 1})),
    ("{x: int, y: int}", "{y: int, x: int}", ({"x": 1, "y": 2}, {"x": 1, "y": 2}), ({"x": 1}, {"x": 1})),
    ("[int]", "[int]", ([1, 2], [1, 2]), ([1], None)),
]
LEFT_JOINS = {
    "lookup": ("{lookup: other, as: o}", LATEST),
    "streams": ("{join: other, as: o, type: left, within: forever}", "[{drop: t}]"),
    "tables": ("latest, {join: other, as: o, type: left}, final", LATEST),
    "foreign": ("{key_by: v}, latest, {join: other, as: o, type: left, on: k}, final", LATEST),
}


@pytest.mark.parametrize("kind", LEFT_JOINS)
@pytest.mark.parametrize(("own", "other", "equal", "unequal"), KEYS, ids=range(len(KEYS)))
def test_keys_match_when_sql_calls_them_equal(keyline, kind, own, other, equal, unequal):
    steps, other_steps = LEFT_JOINS[kind]
    text = job(f"[{steps}, {PAIR}]", other_steps, keys=(own, other))
    got = results(keyline, text, [(equal[0], 1), (unequal[0], 2)], [(equal[1], 3), (unequal[1], 4)])
    assert unordered(got) == [[1, 3], [2, None]]


def test_an_outer_join_widens_its_keys(keyline):
    text = job("[latest, {join: other, as: o, type: outer}, final, {map: $key}]", LATEST, keys=("int", DECIMAL))
    assert outcome_of(keyline, text, [(1, 0), (2, 0)], [(2, 0), (2.5, 0)]).out == "1.00\n2.00\n2.50\n"


def test_an_outer_join_of_tables_refuses_a_second_row_under_the_null_key(keyline):
    text = one_source("[latest, {join: other, as: o, type: outer}, updates]", "[latest]")
    outcome = keyline.run(text, stdin='{"id": 1}\n{"id": null}\n', status=1)
    assert ":2" in outcome.err
    assert "both sides of an outer join have a row under this null key" in outcome.err


def one_source(steps, other, schema="{id: int, of: int, name: string}", source="key: id"):
    text = simple_job(schema, steps, read="-", source=source)
    return text.replace("streams:\n", f"streams:\n  other: {{from: in, steps: {other}}}\n")


def test_a_table_of_the_same_source_is_seen_with_the_records_own_update(keyline):
    text = one_source("- lookup: other\n  as: o\n- map: o.n", "[{aggregate: {n: count(*)}}]")
    records = [{"id": 1}, {"id": 2}, {"id": 1}, {"id": 1}]
    assert run_and_stop(keyline, text, records, "--shards", 3).records == [1, 1, 2, 3]


def test_a_foreign_key_join_follows_both_tables(keyline):
    steps = "- latest\n- join: other\n  as: boss\n  on: of\n- map: name || '<' || boss.name\n- changes\n- drop: op"
    people = [(1, 2, "a"), (2, None, "b"), (3, 2, "c"), (2, None, "B"), (1, 3, "a"), (3, 9, "c"), (3, 3, "C")]
    records = [dict(zip(("id", "of", "name"), row, strict=True)) for row in people]
    changes = run_and_stop(keyline, one_source(steps, "[latest]"), records, "--shards", 3, results=9).records
    assert [tuple(change.values()) for change in changes] == [
        (None, "a<b"),
        (None, "c<b"),
        ("a<b", "a<B"),
        ("c<b", "c<B"),
        ("a<B", "a<c"),
        ("c<B", None),
        (None, "C<c"),
        ("a<c", "a<C"),
        ("C<c", "C<C"),
    ]


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ("- join: other\n  as: o\n  within: forever\n  type: left\n  ttl: 10s\n- map: o.of", [7, None, None]),
        ("- lookup: table\n  as: o\n  ttl: 10s\n- map: o.of", [7, None, None]),
        ("- latest\n- join: table\n  as: o\n  ttl: 10s\n- changes\n- map: after.o.of", [7, None]),
    ],
)
def test_what_a_join_keeps_expires(keyline, steps, expected):
    schema, source = "{id: int, of: int, t: timestamp(s)}", "key: id\ntime: t\nmax_delay: 0s"
    text = one_source("- filter: of is null\n" + steps, "[{filter: of is not null}]", schema, source)
    text = text.replace("streams:\n", "streams:\n  table: {from: other, steps: [latest]}\n")
    records = [{"id": 1, "of": 7, "t": 0}, {"id": 1, "t": 1}, {"id": 2, "t": 50}, {"id": 1, "t": 51}]
    assert keyline.run(text, stdin=json_lines(records)).records == expected


def test_a_stateless_step_that_reads_more_keeps_a_joins_state(keyline):
    steps = "- filter: of is null\n- join: other\n  as: o\n  within: forever\n"
    other = "[{filter: of is not null}, {key_by: of}]"
    records = [{"id": 1, "name": "a"}, {"id": 2, "of": 1}]
    assert run_and_stop(keyline, one_source(steps + "- map: o.id", other), records, results=1).records == [2]
    wider = one_source(steps + "- map: {name: name, other: o.name, line: $offset}", other)
    got = run_and_stop(keyline, wider, [{"id": 3, "of": 1, "name": "c"}], "--shards", 2).records
    assert [(record["name"], record["other"]) for record in got] == [("a", "c")]
    [shown] = states(keyline, "main.join", 1)
    assert {side: [one["value"]["id"] for one in kept] for side, kept in shown["state"].items()} == {
        "records": [1],
        "others": [2, 3],
    }


@pytest.mark.parametrize(
    ("steps", "name", "shown"),
    [
        ("[{lookup: other, as: o}]", "main.lookup", {"k": "a", "w": 2}),
        ("[{lookup: other, as: o, as_of: time}]", "main.lookup", {"held": 1}),
        (
            "[{map: {v: v}}, latest, {join: other, as: o}, updates]",
            "main.join",
            {"row": {"v": 1}, "other": {"k": "a", "w": 2}},
        ),
        ("[{map: {v: v}}, latest, {join: other, as: o, on: $key}, changes]", "main.join", {"row": {"v": 1}}),
    ],
)
def test_the_state_command_shows_what_is_kept(keyline, steps, name, shown):
    outcome_of(keyline, job(steps, LATEST, source=TIMED), [("a", 1, 5)], [("a", 2, 0)])
    keyline.call("run", "job.yaml", "--state", "saved")
    assert states(keyline, name, "a") == [{"key": "a", "state": shown}]


MERGED = ([("x", 1, 1), ("x", 3, 5), ("x", 4, 7), ("x", 6, 9)], [("x", 2, 2), ("x", 5, 7), ("x", 7, 20)])


@pytest.mark.parametrize("source", [TIMED, ", time: t"])
@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ("[{key_by: v // 2}, first, {map: v}]", [1, 2, 4, 6]),
        ("[latest, updates, {map: v}]", [1, 2, 3, 4, 5, 6, 7]),
        ("[{state: {v: int}, update: {v: v}, set: {v: $old.v}}, {map: v}]", [None, 1, 2, 3, 4, 5, 6]),
        ("[{aggregate: {v: sum(v)}}, updates, {map: v}]", [1, 3, 6, 10, 15, 21, 28]),
        ("[{aggregate: {v: list(v)}, window: {tumble: 10s}}, {map: v}]", [[1, 2, 3, 4, 5, 6], [7]]),
        ("[{aggregate: {v: sum(v)}, window: {count: 2}}, {map: v}]", [3, 7, 11]),
    ],
)
def test_merged_sources_with_times_come_in_time_order(keyline, source, steps, expected):
    outcome = outcome_of(keyline, job(steps, "", source=source, reads="[b, a]"), *MERGED)
    assert outcome.records == expected
    assert "warning" not in outcome.err


def test_merged_sources_without_times_get_a_warning(keyline):
    for steps in ("[first]", "[{aggregate: {v: last(v)}}, final]"):
        warning = keyline.check(job(steps, "", reads="[a, b]")).err
        assert warning.startswith("warning: job.yaml:5: ")
        assert "give each source a `time`" in warning
    assert keyline.check(job("[{aggregate: {v: max(v)}}, final]", "", reads="[a, b]")).err == ""


def test_an_order_that_a_join_of_two_sources_decides_gets_a_warning(keyline):
    assert (
        "are joined as they arrive" in keyline.check(job("[{join: other, as: o, within: 1s}, first]", source=TIMED)).err
    )


@pytest.mark.parametrize(
    ("main", "later", "sorted_in"),
    [
        ("[latest, updates, first]", "[latest, final]", ["main"]),
        ("[{filter: v > 0}]", "[first]", ["later"]),
        ("[{aggregate: {n: count(*)}, window: {tumble: 10s}}]", "[first]", []),
    ],
)
def test_records_are_sorted_once_and_only_where_order_matters(keyline, main, later, sorted_in):
    text = job(main, "", source=TIMED, reads="[a, b]") + "  too: {from: later, write: later.jsonl}\n"
    outcome_of(keyline, text.replace("streams:\n", f"streams:\n  later: {{from: main, steps: {later}}}\n"), *MERGED)
    keyline.call("run", "job.yaml", "--state", "saved")
    listed = keyline.call("state", "saved").out
    assert [name for name in ("main", "later") if f"step {name}.order" in listed] == sorted_in
