"""`first` and `latest`."""

import pytest

from cli.runner import simple_job
from cli.running import run_and_stop, states

ROWS = [("a", 1, 0), ("b", 2, 1), ("a", 3, 2), (None, 4, 3), ("a", 3, 4), ("b", 5, 30), (None, 6, 31)]
RECORDS = [dict(zip("kvt", row, strict=True)) for row in ROWS]
CHANGES = '- changes\n- map: "[before.v, after.v]"'


def job(steps, **options):
    source = "key: k\ntime: t\nmax_delay: 0s"
    return simple_job("{k: string, v: int, t: timestamp(s)}", "- drop: t\n" + steps, source=source, **options)


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ("- first\n- map: v", [1, 2, 4]),
        ("- first\n- updates\n- map: v", [1, 2, 4]),
        ("- first\n- filter: v > 1\n- map: v", [2, 4]),
        ("- first\n- filter: v > 1\n- final\n- map: v", [2, 4]),
        ("- first\n- map: $offset + epoch_ms($time)", [1, 1002, 3004]),
        ("- first\n- map: {$key: v % 2, v: v}\n- first\n- map: v", [1, 2]),
        ("- first\n- key_by: 1\n- aggregate: {n: sum(v)}\n- updates\n- map: n", [1, 3, 7]),
        ("- first\n" + CHANGES, [[None, 1], [None, 2], [None, 4]]),
        ("- latest\n- updates\n- map: v", [1, 2, 3, 4, 5, 6]),
        ("- latest\n- updates\n- map: $offset", [1, 2, 3, 4, 6, 7]),
        ("- latest\n- final\n- map: v", [3, 5, 6]),
        ("- latest\n- filter: v < 5\n" + CHANGES, [[None, 1], [None, 2], [1, 3], [None, 4], [2, None], [4, None]]),
        ("- latest:\n  ttl: 10s\n- final\n- map: v", [5, 6]),
        ("- map: v % 2\n- latest\n- updates", [1, 0, 0, 1]),
    ],
)
def test_results(keyline, steps, expected):
    assert keyline.run(job(steps), "--shards", 3, records=RECORDS).records == expected


@pytest.mark.parametrize(("after", "expected"), [("", [1, 3, 4]), ("- final\n", [4, 3])])
def test_first_takes_a_key_afresh_once_it_has_expired(keyline, after, expected):
    records = [dict(zip("kvt", row, strict=True)) for row in [("a", 1, 0), ("a", 2, 9), ("b", 3, 19), ("a", 4, 20)]]
    assert keyline.run(job(f"- first:\n  ttl: 10s\n{after}- map: v"), records=records).records == expected


@pytest.mark.parametrize(("verb", "last"), [("first", 1), ("latest", 2)])
def test_an_expired_row_is_deleted(keyline, verb, last):
    records = [{"k": "a", "v": 1, "t": 0}, {"k": "a", "v": 2, "t": 5}, {"k": "b", "v": 3, "t": 15}]
    changes = keyline.run(job(f"- {verb}:\n  ttl: 10s\n{CHANGES}"), records=records).records
    assert changes[-2:] == [[None, 3], [last, None]]


def test_every_type_is_kept_as_it_was(keyline):
    schema = '{b: bool, f: float, d: "decimal(30,2)", y: bytes, j: json, on: date, r: {xs: [{s: string}], i: int}}'
    full = {"b": True, "f": -0.5, "d": -(10**25), "y": "AAE=", "j": {"a": [1]}, "on": "2026-01-02"}
    records = [full | {"r": {"xs": [{"s": "é"}, None], "i": 7}}, {}, {"r": {"i": 8}}, {"r": {"xs": []}}]
    for after in ("", "- map: r.i"):
        kept = keyline.run(simple_job(schema, "- latest\n- updates\n" + after), records=records).out
        assert kept == keyline.run(simple_job(schema, after)).out


@pytest.mark.parametrize(("verb", "results", "shown"), [("first", 2, 1), ("latest", 3, 3)])
def test_the_state_command_shows_the_rows(keyline, verb, results, shown):
    run_and_stop(keyline, job(f"- {verb}:\n  id: kept\n- updates", read="-"), RECORDS[:3], results=results)
    assert states(keyline, "kept", "a") == [{"key": "a", "state": {"k": "a", "v": shown}}]
