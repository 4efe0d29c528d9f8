"""Tables that are read and written as upserts or as Debezium's events."""

import json
import random
import uuid
from hashlib import md5

import pytest

from cli.runner import ROOT, json_lines, read_json_lines, simple_job
from cli.running import run_and_stop, states

UNAVAILABLE = "__debezium_unavailable_value"
UNAVAILABLE_UUID = str(uuid.UUID(bytes=md5(UNAVAILABLE.encode()).digest(), version=3))
BY_ROW = "envelope: debezium\nkey: id\n"
BY_MESSAGE = "key_format: json\nvalue_format: json\nkey_schema: {id: int}\nenvelope: debezium\n"
UPSERTS = "key_format: text\nvalue_format: json\nkey_schema: int\nenvelope: upsert\n"
PRODUCTS = ROOT.parent / "shared" / "data" / "debezium" / "debezium-data-schema-exclude.txt"


def event(op, after=None, before=None):
    return {"before": before, "after": after, "source": {"table": "t"}, "op": op, "ts_ms": 1}


def keyed(*messages):
    return "".join(f"{json.dumps(key)}\t{'' if value is None else json.dumps(value)}\n" for key, value in messages)


def wrapped(payload, **column):
    """With a schema that describes the column `x`."""
    row = {"type": "struct", "fields": [{"type": "int32", "field": "id"}, column | {"field": "x"}]}
    fields = [row | {"field": "before"}, row | {"field": "after"}, {"type": "string", "field": "op"}]
    return {"schema": {"type": "struct", "fields": fields}, "payload": payload}


def changes(keyline, schema, source, text, **options):
    outcome = keyline.run(simple_job(schema, "- changes", read="-", source=source, **options), stdin=text)
    return [(change["op"], change["before"], change["after"]) for change in outcome.records]


def test_a_deletion_and_its_tombstone_are_one_change(keyline):
    row = {"id": 1, "kind": "a"}
    text = keyed(({"id": 1}, event("c", row)), ({"id": 1}, event("d", before=row)), ({"id": 1}, None))
    schema = "{id: int, kind: string}"
    for source in BY_MESSAGE, BY_MESSAGE + "key: id":
        assert changes(keyline, schema, source, text) == [("c", None, row), ("d", row, None)]
    steps = "- key_by: kind\n- aggregate: {n: count(*)}\n- final"
    assert keyline.run(simple_job(schema, steps, read="-", source=BY_MESSAGE), stdin=text).records == []


DECIMAL = {"type": "bytes", "name": "org.apache.kafka.connect.data.Decimal"}
NOON = "2026-01-01T12:00:00Z"
NOON_SECONDS = 1_767_268_800


@pytest.mark.parametrize(
    ("declared", "given", "column", "expected"),
    [
        ("decimal(10,2)", "B88=", None, "19.99"),
        ("decimal(10,2)", "/wY=", None, "-2.50"),
        ("decimal(10,2)", "19.99", None, "19.99"),
        ("decimal(10,2)", "-250", None, "-250.00"),
        ("decimal(10,2)", 19.9, None, "19.90"),
        ("decimal(10,2)", {"scale": 1, "value": "B88="}, None, "199.90"),
        ("decimal(10,2)", {"scale": -1, "value": "/wY="}, None, "-2500.00"),
        ("decimal(10,3)", "B88=", DECIMAL | {"parameters": {"scale": "2"}}, "19.990"),
        ("decimal(10,2)", "1234", DECIMAL | {"parameters": {"scale": "2"}}, "-26588.24"),
        ("decimal(10,2)", "1234", {"type": "string"}, "1234.00"),
        ("decimal(38,0)", "SztMqFqGxHoJiiI//////w==", None, "9" * 38),
        ("float", "B88=", DECIMAL | {"parameters": {"scale": "2"}}, "19.99"),
        ("int", "B88=", DECIMAL | {"parameters": {"scale": "0"}}, "1999"),
        ("['decimal(4,2)']", ["B88=", None], None, "[19.99,null]"),
        (
            "['decimal(6,2)']",
            ["B88="],
            {"type": "array", "items": DECIMAL | {"parameters": {"scale": "1"}}},
            "[199.90]",
        ),
        ("{day: date, b: bytes}", {"day": -1, "b": "AP8="}, None, '{"day":"1969-12-31","b":"AP8="}'),
        ("date", 20454, None, '"2026-01-01"'),
        ("date", "2026-01-01", None, '"2026-01-01"'),
        ("date", "2026-01-01Z", {"name": "io.debezium.time.IsoDate"}, '"2026-01-01"'),
        ("json", '\n{"a": [1.50]}', {"name": "io.debezium.data.Json"}, '{"a":[1.50]}'),
        ("json", "[1", None, '"[1"'),
        ("timestamp", 20454, {"name": "io.debezium.time.Date"}, '"2026-01-01T00:00:00Z"'),
        ("timestamp", NOON_SECONDS * 10**3, {"name": "io.debezium.time.Timestamp"}, f'"{NOON}"'),
        ("timestamp", NOON_SECONDS * 10**3, {"name": "org.apache.kafka.connect.data.Timestamp"}, f'"{NOON}"'),
        ("timestamp(ms)", NOON_SECONDS * 10**6, {"name": "io.debezium.time.MicroTimestamp"}, f'"{NOON}"'),
        ("timestamp", NOON_SECONDS * 10**9, {"name": "io.debezium.time.NanoTimestamp"}, f'"{NOON}"'),
        ("timestamp(us)", NOON_SECONDS * 10**6, None, f'"{NOON}"'),
        ("timestamp", "2026-01-01T13:00:00+01:00", {"name": "io.debezium.time.ZonedTimestamp"}, f'"{NOON}"'),
    ],
)
def test_spellings(keyline, declared, given, column, expected):
    change = event("c", {"id": 1, "x": given})
    job = simple_job(f"\n      id: int\n      x: {declared}", "- final\n- map: x", read="-", source=BY_ROW)
    text = json.dumps(wrapped(change, **column) if column else change).replace("/", "\\/")
    assert keyline.run(job, stdin=text).out == expected + "\n"


@pytest.mark.parametrize(
    ("name", "expected"),
    [("io.debezium.time.Timestamp", "2026-01-01T11:00:00Z"), ("org.apache.kafka.connect.data.Timestamp", NOON)],
)
def test_a_column_without_a_time_zone_is_read_in_that_of_the_source(keyline, name, expected):
    text = json.dumps(wrapped(event("c", {"id": 1, "x": NOON_SECONDS * 1000}), name=name))
    [(_, _, row)] = changes(keyline, "{id: int, x: timestamp}", BY_ROW + "zone: Europe/Berlin", text)
    assert row["x"] == expected


@pytest.mark.parametrize(("spelling", "expected"), [("text", 1234), ("base64", -26588.24)])
def test_the_spelling_of_decimals_may_be_stated(keyline, spelling, expected):
    source = BY_ROW + f"format: {{type: json, decimals: {spelling}}}"
    [(_, _, row)] = changes(
        keyline, "{id: int, x: 'decimal(10,2)'}", source, json.dumps(event("c", {"id": 1, "x": "1234"}))
    )
    assert row["x"] == expected


@pytest.mark.parametrize(
    ("declared", "given", "message"),
    [
        ("timestamp", event("c", {"id": 1, "x": 1_767_268_800_000}), "declare it as timestamp(ms), (us) or (ns)"),
        ("date", event("c", {"id": 1, "x": 1_767_268_800_000}), "whole days"),
        ("'decimal(10,2)'", event("c", {"id": 1, "x": "1234"}), "decimals: text"),
        ("'decimal(3,2)'", event("c", {"id": 1, "x": "B88="}), "more digits"),
        ("'decimal(38,0)'", event("c", {"id": 1, "x": "f" + "/" * 27}), 'field "after.x" is decimal(38,0)'),
        ("float", event("c", {"id": 1, "x": "B88="}), "declare it as a decimal"),
        ("int", event("x", {"id": 1}), "c, r, u, d, t or m"),
        ("int", {"id": 1, "x": 1}, "envelope: upsert"),
        ("int", event("u"), "no row in `after`"),
        ("int", event("d"), "no `key` in its `before`"),
        ("int", event("d", before={"x": 1}), "no `key` in its `before`"),
    ],
)
def test_bad_events(keyline, declared, given, message):
    job = simple_job(f"{{id: int, x: {declared}}}", "- final", source=BY_ROW)
    error = keyline.run(job, records=[event("m"), given], status=1).err
    assert "in.jsonl:2" in error
    assert message in error


@pytest.mark.parametrize(
    ("declared", "value", "placeholder"),
    [
        ("string", "long", UNAVAILABLE),
        ("bytes", "AAE=", "X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ=="),
        ("json", {"a": 1}, UNAVAILABLE),
        ("{a: int}", {"a": 1}, UNAVAILABLE),
        ("[string]", ["a"], [UNAVAILABLE]),
        ("[int]", [1], list(UNAVAILABLE.encode())),
        ("json", [1], list(UNAVAILABLE.encode())),
        ("[float]", [1.5], list(UNAVAILABLE.encode())),
        ("[string]", ["a"], [UNAVAILABLE_UUID]),
        ("string", '{"a":"b"}', f'{{"{UNAVAILABLE}":"{UNAVAILABLE}"}}'),
        ("json", {"a": "b"}, f'{{"{UNAVAILABLE}":"{UNAVAILABLE}"}}'),
        ("{a: string}", {"a": "b"}, {UNAVAILABLE: UNAVAILABLE}),
    ],
)
def test_an_unavailable_column_keeps_its_value_and_is_never_made_up(keyline, declared, value, placeholder):
    rows = [{"id": 1, "x": value, "n": 1}, {"id": 1, "x": placeholder, "n": 2}, {"id": 2, "x": placeholder, "n": 3}]
    text = json_lines(event("u", row) for row in rows)
    seen = changes(keyline, f"{{id: int, x: {declared}, n: int}}", BY_ROW, text, top="on_error: reject")
    assert [after for _, _, after in seen] == [rows[0], rows[1] | {"x": value}]
    (reject,) = keyline.rejects()
    assert 'left out the column "x" as unchanged, but the table has no row' in reject["reason"]


def test_wrapped_keys_equal_plain_ones(keyline):
    row = {"id": 1, "x": 2}
    key = {"schema": {"type": "struct"}, "payload": {"id": 1}}
    text = keyed(({"id": 1}, wrapped(event("r", row))), (key, {"schema": None, "payload": None}))
    for source in BY_MESSAGE, BY_MESSAGE.replace("key_schema: {id: int}\n", ""):
        assert changes(keyline, "{id: int, x: int}", source, text) == [("c", None, row), ("d", row, None)]


def test_what_cannot_find_its_row_is_a_bad_record(keyline):
    text = "\t" + json.dumps(event("c", {"id": 1})) + "\n"
    assert changes(keyline, "{id: int}", BY_MESSAGE, text, top="on_error: reject") == []
    assert "has no key" in keyline.rejects()[0]["reason"]
    assert changes(keyline, "{id: int}", UPSERTS + "key: id", "1\t\n", top="on_error: reject") == []
    assert "a tombstone has no row" in keyline.rejects()[0]["reason"]


def test_rows_of_any_format_are_upserts_under_a_key(keyline):
    keyline.write("in.csv", "n,id\n1,7\n2,8\n3,7\n")
    job = simple_job("{id: int, n: int}", "- final", read="in.csv", source="key: id\nenvelope: upsert")
    assert keyline.run(job).records == [{"id": 7, "n": 3}, {"id": 8, "n": 2}]


@pytest.mark.parametrize("delay", ["", "max_delay: 5s"])
def test_a_deletion_has_the_greatest_time_so_far(keyline, delay):
    steps = "- changes\n- map: {op: op, second: epoch_ms($time) // 1000, line: $offset}"
    job = simple_job("{at: timestamp(s)}", steps, read="-", source=UPSERTS + "time: at\n" + delay)
    outcome = keyline.run(job, stdin=keyed((9, None), (1, {"at": 10}), (2, {"at": 20}), (3, {"at": 18}), (1, None)))
    assert outcome.records[-1] == {"op": "d", "second": 20, "line": 5}


@pytest.mark.skipif(not PRODUCTS.exists(), reason="the public data is not here")
def test_mysql_changes(keyline):
    schema = "{id: int, name: string, description: string, weight: float}"
    assert (
        len(keyline.run(simple_job(schema, "- final", read=str(PRODUCTS), source=BY_ROW + "format: json")).records)
        == 10
    )
    steps = "- key_by: name\n- aggregate: {name: $key, weight: sum(weight)}\n- final"
    outcome = keyline.run(simple_job(schema, steps, read=str(PRODUCTS), source=BY_ROW + "format: json"))
    assert {record["name"]: round(record["weight"], 3) for record in outcome.records} == {
        "scooter": 3.14,
        "car battery": 8.1,
        "12-pack drill bits": 0.8,
        "hammer": 2.625,
        "rocks": 5.1,
        "jacket": 0.6,
        "spare tire": 22.2,
    }


class PlainTable:
    """A dictionary that lists its changes."""

    def __init__(self):
        self.rows = {}
        self.changes = []

    def set(self, key, row):
        before = self.rows.pop(key, None)
        if row is not None:
            self.rows[key] = row
        if row != before:
            self.changes.append({"before": before, "after": row, "op": "d" if not row else "u" if before else "c"})


def random_changelog(seed, count):
    """Debezium's events for a table that is keyed by `id`, and what they do."""
    draw = random.Random(seed)
    table = PlainTable()
    events = []
    while len(events) < count:
        key, other = draw.randrange(200), draw.randrange(200)
        row = {"id": key, "n": draw.randrange(3), "text": draw.choice(["a", "b\tc", None])}
        old = table.rows.get(key)
        kind = draw.choices(["set", "keep", "move", "delete", "message", "clear"], [500, 150, 100, 200, 48, 2])[0]
        if kind == "set" or (kind == "keep" and not old):
            new = [event(draw.choice("cru"), row, draw.choice([None, old, {"n": 9}]))] * draw.randint(1, 2)
        elif kind == "keep":
            new = [event("u", row | {"text": UNAVAILABLE})]
            row["text"] = old["text"]
        elif kind == "move":
            new = [event("u", row, {"id": other})]
            if other != key:
                table.set(other, None)
        elif kind == "delete":
            new, row = [event("d", before={"id": key}), None], None
        else:
            new, row = [event("t" if kind == "clear" else "m")], old
        if kind == "clear":
            for gone in list(table.rows):
                table.set(gone, None)
        else:
            table.set(key, row)
        events += [wrapped(one) if draw.random() < 0.1 else one for one in new]
    return events, table


RELAY = """
sources:
  in:
    read: {read}
    schema: {{id: int, n: int, text: string}}
    {source}
sinks:
  events: {{from: in, write: events.jsonl, envelope: debezium}}
  upserts: {{from: in, write: upserts.tsv, key_format: text, value_format: json, envelope: upsert}}
"""


def relay(read, source):
    return RELAY.format(read=read, source=source.replace("\n", "\n    "))


def by_key(changes):
    """Keeps the order within each key. That of the deletions that empty a table is fixed, but not by key."""
    return sorted(changes, key=lambda change: (change["after"] or change["before"])["id"])


def upserts_of(changes):
    rows = [((change["after"] or change["before"])["id"], change["after"]) for change in changes]
    return "".join(f"{key}\t" + (json_lines([row]) if row else "\n") for key, row in rows)


@pytest.mark.parametrize("shards", [1, 2, 3, 4])
@pytest.mark.threaded
def test_random_changelogs_match_a_plain_loop_and_read_back(keyline, shards):
    events, table = random_changelog(shards, 6000)
    assert {"t", "m"} < {one.get("op") for one in events if one}
    keyline.write("in", events)
    keyline.run(relay("in", BY_ROW), "--shards", 1)
    first = keyline.read("upserts.tsv")
    for source, written in [(BY_ROW, "events.jsonl"), (BY_ROW, "upserts.tsv"), (UPSERTS, "upserts.tsv")]:
        keyline.run(relay("in", source), "--shards", shards)
        seen = read_json_lines(keyline.read("events.jsonl"))
        assert by_key(seen) == by_key(table.changes)
        assert keyline.read("upserts.tsv") == upserts_of(seen) == first
        keyline.write("in", keyline.read(written))


@pytest.mark.threaded
def test_a_table_goes_on_after_a_stop(keyline):
    events, _ = random_changelog(5, 900)
    job = simple_job("{id: int, n: int, text: string}", "- changes", read="-", source=BY_ROW)
    seen = []
    begin = 0
    for shards, count in [(3, 300), (1, 600), (4, 900)]:
        so_far, table = random_changelog(5, count)
        # The last event changes the table, so that its result shows that all have been read.
        last = {"id": -count, "n": 0, "text": None}
        part = [*events[begin : len(so_far)], event("c", last), event("d", before=last)]
        results = len(table.changes) - len(seen) + 2
        seen += run_and_stop(keyline, job, part, "--shards", shards, results=results).records[:-2]
        begin = len(so_far)
    assert by_key(seen) == by_key(table.changes)
    assert len(states(keyline, "in.table")) == len(table.rows)


@pytest.mark.parametrize(
    ("steps", "envelope", "expected"),
    [
        ("- aggregate: {n: max(n)}", "upsert", '1\t{"n":2}\n1\t{"n":3}\n'),
        ("- aggregate: {n: max(n)}\n- filter: n < 3", "upsert", '1\t{"n":2}\n1\t\n'),
        ("- first\n- map: n", "none", "1\t2\n"),
        ("- first\n- map: n", "debezium", '1\t{"before":null,"after":2,"op":"c"}\n'),
        ("- map: nullif(n, 1)", "upsert", "1\t2\n1\t\n1\t3\n"),
        ("- filter: n = 1\n- map: nullif(n, 1)", "debezium", '1\t{"before":null,"after":null,"op":"d"}\n'),
    ],
)
def test_what_sinks_take(keyline, steps, envelope, expected):
    job = simple_job("{id: int, n: int}", steps, source="key: id")
    job = job.replace('write: "-"', f'write: "-", key_format: json, value_format: json, envelope: {envelope}')
    assert keyline.run(job, records=[{"id": 1, "n": n} for n in (2, 1, 3)]).out == expected
