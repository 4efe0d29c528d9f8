"""Tables that are given a new key and aggregated, and aggregates that end with `until`."""

import random

import pytest

from cli.runner import simple_job
from cli.running import run_and_stop

SCHEMA = "{k: int, g: string, v: string, at: timestamp(s)}"
TABLE = "- latest\n- filter: v is not null\n"
REJECT = "on_error: reject"


def records(*rows):
    return [dict(zip(["k", "g", "v", "at"], row, strict=False)) for row in rows]


def run(keyline, steps, rows, *arguments, source="key: k", top="", **options):
    return keyline.run(simple_job(SCHEMA, steps, source=source, top=top), *arguments, records=rows, **options)


def plain_changes(rows, summary):
    """The changes of the groups of TABLE. A value that is no number is in no group."""
    table, groups, changes = {}, {}, []
    for row in rows:
        old, new = table.get(row["k"]), (row["g"], row["v"])
        if old == new:
            continue
        table.pop(row["k"], None)
        table[row["k"]] = new
        for group in dict.fromkeys(version[0] for version in (old, new) if version):
            values = [int(v) for g, v in table.values() if g == group and v and v.isdigit()]
            before, after = groups.get(group), {"g": group} | summary(values) if values else None
            groups[group] = after
            if before != after:
                changes.append(
                    {"op": "u" if before and after else "c" if after else "d", "before": before, "after": after}
                )
    return changes


def random_rows(seed, values):
    rng = random.Random(seed)
    return records(*((rng.randrange(12), rng.choice([*"abcd", None]), rng.choice(values)) for _ in range(3000)))


def ordered_summary(values):
    return {"total": sum(values), "low": min(values), "newest": values[-1], "all": list(dict.fromkeys(values))}


@pytest.mark.parametrize("shards", [1, 2, 3, 4])
def test_changes_are_those_of_a_plain_loop(keyline, shards):
    rows = random_rows(shards, [*"1234", None])
    steps = "- key_by: g\n- aggregate: {g: $key, total: sum(v::int), low: min(v::int), newest: last(v::int), all: list(distinct v::int)}\n- changes"
    assert run(keyline, TABLE + steps, rows, "--shards", shards).records == plain_changes(rows, ordered_summary)


@pytest.mark.parametrize(
    "steps",
    [
        "- key_by: g\n- aggregate: {g: $key, n: count(*), total: sum(v::int)}",
        "- set: {v: v::int}\n- key_by: g\n- aggregate: {g: $key, n: count(*), total: sum(v)}",
        "- key_by: g\n- set: {v: v::int}\n- drop: g\n- aggregate: {g: $key, n: count(*), total: sum(v)}",
        "- filter: v::int > 0\n- key_by: g\n- aggregate: {g: $key, n: count(*), total: sum(try_cast(v as int))}",
        "- map: {$key: g, v: v::int}\n- aggregate: {g: $key, n: count(*), total: sum(v)}",
        "- key_by: case when v::int > 0 then g end\n- aggregate: {g: $key, n: count(*), total: sum(try_cast(v as int))}",
    ],
)
def test_a_row_that_is_set_aside_is_in_no_group(keyline, steps):
    rows = random_rows(5, [*"123x", None])
    outcome = run(keyline, f"{TABLE}{steps}\n- changes", rows, top=REJECT)
    assert outcome.records == plain_changes(rows, lambda values: {"n": len(values), "total": sum(values)})
    table, bad_changes = {}, []
    for line, row in enumerate(rows, 1):
        if row["v"] == "x" and table.get(row["k"]) != row:
            bad_changes.append(f"in.jsonl:{line}")
        table[row["k"]] = row
    assert [reject["position"] for reject in keyline.rejects()] == bad_changes


def test_a_bad_row_stops_the_job_before_its_old_one_leaves(keyline):
    steps = TABLE + "- key_by: g\n- aggregate: {total: sum(v::int)}\n- changes\n- map: after"
    outcome = run(keyline, steps, records((1, "a", "1"), (1, "a", "x")), status=1)
    assert outcome.records == [{"total": 1}]
    assert "in.jsonl:2" in outcome.err


def test_a_group_has_no_row_while_its_result_fails(keyline):
    large = str(9 * 10**18)
    steps = TABLE + "- key_by: g\n- aggregate: {total: sum(v::int)}\n- changes\n- map: {op: op, total: after.total}"
    outcome = run(keyline, steps, records((1, "a", large), (2, "a", large), (1, "a", "1")), top=REJECT)
    assert [tuple(change.values()) for change in outcome.records] == [
        ("c", int(large)),
        ("d", None),
        ("c", int(large) + 1),
    ]
    assert [reject["position"] for reject in keyline.rejects()] == ["in.jsonl:2"]


def test_a_table_is_aggregated_by_its_own_key(keyline):
    rows = records((1, "a", "x"), (1, "a", "y"), (2, "a", "z"), (3, "a", "z"), (2, "a", None))
    outcome = run(keyline, TABLE + "- aggregate: {k: $key, n: count(*), all: list(v)}\n- final", rows)
    assert outcome.records == [{"k": 1, "n": 1, "all": ["y"]}, {"k": 3, "n": 1, "all": ["z"]}]


def test_groups_that_follow_from_the_old_key_never_lose_a_row(keyline):
    steps = "- aggregate: {n: count(*)}\n- key_by: $key % 2\n- aggregate: {keys: count(*), most: max(n)}\n- updates"
    outcome = run(keyline, steps, records((1,), (3,), (1,), (3,)))
    assert outcome.records == [{"keys": 1, "most": 1}, {"keys": 2, "most": 1}, {"keys": 2, "most": 2}]


def test_a_row_cannot_leave_a_group_that_has_expired(keyline):
    rows = records(
        (1, "a", "1", 0), (2, "a", "2", 1), (9, "b", "0", 20), (3, "a", "4", 21), (1, "a", None, 22), (2, "a", "8", 23)
    )
    steps = (
        TABLE
        + "- key_by: g\n- aggregate: {g: $key, n: count(*), total: sum(v::int)}\n  ttl: 10s\n- changes\n- map: after"
    )
    got = run(keyline, steps, rows, source="key: k\ntime: at\nmax_delay: 0s").records
    wanted = [("a", 1, 1), ("a", 2, 3), ("b", 1, 0), None, ("a", 1, 4), ("a", 2, 12)]
    assert [row and tuple(row.values()) for row in got] == wanted


@pytest.mark.parametrize("shards", [1, 3])
def test_until_gives_each_key_once(keyline, shards):
    rng = random.Random(shards)
    rows = records(*((rng.randrange(500), rng.choice("abcdef"), str(rng.randrange(9))) for _ in range(4000)))
    seen, wanted = {}, {}
    for line, row in enumerate(rows, 1):
        mine = seen.setdefault(row["k"], [])
        mine.append(row)
        if len({one["g"] for one in mine}) >= 4 and row["k"] not in wanted:
            wanted[row["k"]] = {"k": row["k"], "voters": 4, "all": [one["v"] for one in mine], "line": line}
    steps = (
        "- aggregate: {k: $key, voters: count(distinct g), all: list(v)}\n  until: voters >= 4\n- set: {line: $offset}"
    )
    assert run(keyline, steps, rows, "--shards", shards).records == list(wanted.values())
    final = run(keyline, steps.replace("set: {line: $offset}", "final"), rows, "--shards", shards).records
    assert [row["k"] for row in final] == sorted(wanted)


def test_until_ignores_what_would_fail_once_it_has_held(keyline):
    rows = records(*[(1, "a", str(9 * 10**18))] * 3)
    assert run(keyline, "- aggregate: {total: sum(v::int)}\n  until: total > 0", rows).records == [
        {"total": 9 * 10**18}
    ]


def test_a_record_that_fails_the_condition_of_until_leaves_no_trace(keyline):
    steps = "- aggregate: {n: count(*), v: last(v)}\n  until: v::int > $key"
    outcome = run(keyline, steps, records((1, "a", "0"), (1, "a", "x"), (1, "a", "5"), (1, "a", "y")), top=REJECT)
    assert outcome.records == [{"n": 2, "v": "5"}]
    assert [reject["position"] for reject in keyline.rejects()] == ["in.jsonl:2"]


def test_a_key_comes_again_once_until_has_expired(keyline):
    rows = records(
        *((key, "a", str(at), at) for key, at in [(1, 0), (1, 1), (1, 9), (1, 18), (2, 30), (1, 31), (1, 32)])
    )
    steps, source = (
        "- aggregate: {all: list(v)}\n  until: len(all) = 2\n  ttl: 10s\n",
        "key: k\ntime: at\nmax_delay: 0s",
    )
    first, second = {"all": ["0", "1"]}, {"all": ["31", "32"]}
    assert run(keyline, steps, rows, source=source).records == [first, second]
    changes = run(keyline, steps + "- changes", rows, source=source).records
    assert [tuple(change.values()) for change in changes] == [
        ("c", None, first),
        ("d", first, None),
        ("c", None, second),
    ]


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        (TABLE + "- key_by: g", "must go on to an `aggregate`"),
        (TABLE + "- key_by: g\n- final", "must go on to an `aggregate`"),
        (TABLE + "- map: {$key: g, v: v}\n- changes", "must go on to an `aggregate`"),
        (TABLE + "- key_by: g\n- key_by: v\n- aggregate: {n: count(*)}\n- final", "must go on to an `aggregate`"),
        (TABLE + "- key_by: g\n- aggregate: {n: count(*)}\n- updates", "`updates` cannot show deletions"),
        (TABLE + "- key_by: g\n- aggregate: {n: count(*)}\n  window: {count: 2}", "`window` needs a stream"),
        (TABLE + "- aggregate: {n: count(*)}\n  until: n > 1", "`until` needs a stream"),
        ("- aggregate: {n: count(*)}\n  until: n", "the condition of `until` is bool"),
        ("- aggregate: {n: count(*)}\n  until: v = 'a'", "`v`"),
        ("- aggregate: {n: count(*)}\n  until: n > 1\n  window: {count: 2}", "either `until` or a `window`"),
    ],
)
def test_mistakes(keyline, steps, message):
    assert message in keyline.check(simple_job(SCHEMA, steps, source="key: k"), status=2).err


@pytest.mark.parametrize(
    "before, after, reset, cause",
    [
        ("", "", ["main.latest"], '"main.aggregate" has rows of "main.latest", which starts empty'),
        ("", "", ["main.aggregate"], '"main.aggregate" is new, and would lack the rows that "main.latest" has'),
        ("- filter: k > 0\n", "- filter: k > 1\n", [], '"main.aggregate" has changed'),
    ],
)
def test_a_group_is_never_left_to_take_out_rows_that_it_did_not_have(keyline, before, after, reset, cause):
    def job(between):
        steps = f"- latest\n{between}- key_by: g\n- aggregate: {{n: count(*)}}\n- changes\n- map: after"
        return simple_job("{k: int, g: string}", steps, read="-", source="key: k")

    run_and_stop(keyline, job(before), [{"k": 1, "g": "a"}], results=1)
    resets = [word for name in reset for word in ("--reset", name)]
    assert cause in keyline.run(job(after), "--state", "saved", *resets, status=2).err
    both = ["--reset", "main.latest", "--reset", "main.aggregate"]
    assert keyline.run(job(after), "--state", "saved", *both, stdin='{"k":2,"g":"a"}').records == [{"n": 1}]
