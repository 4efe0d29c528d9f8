"""Avro files, against fastavro and the Apache project's own samples."""

import datetime as dt
import gzip
import io
import json
import random
import signal
import uuid
import zlib
from decimal import Decimal

import fastavro
import pytest
from avro.datafile import DataFileReader
from avro.io import DatumReader

from cli.runner import ROOT, simple_job
from cli.running import running, wait_until
from cli.schemas import EPOCH, as_json, copy_job, exact_records, logical, random_text, random_whole, record

SAMPLES = ROOT.parent / "shared" / "data" / "avro"
CODECS = ["null", "deflate", "snappy", "zstandard"]


def container(schema, rows, **options):
    out = io.BytesIO()
    fastavro.writer(out, schema, rows, **options)
    return out.getvalue()


def long(number):
    out = io.BytesIO()
    fastavro.schemaless_writer(out, "long", number)
    return out.getvalue()


def with_blocks(schema, *blocks, codec="null"):
    """A container of blocks that are given as a count and bytes."""
    header = container(schema, [], codec=codec)
    return header + b"".join(long(count) + long(len(body)) + body + header[-16:] for count, body in blocks)


def read_back(keyline):
    with open(keyline.folder / "out.avro", "rb") as file:
        return list(fastavro.reader(file))


def run_on(keyline, content, schema="", steps="", *, source="", top="", **options):
    keyline.write("in.avro", content)
    return keyline.run(simple_job(schema, steps, read="in.avro", source=source, top=top), **options)


class RandomTypes:
    """Gives schemas, each with a maker of its values."""

    def __init__(self, seed):
        self.chance = random.Random(seed)
        self.names = (f"T{number}" for number in range(10_000))
        self.named = []

    def scalars(self):
        chance = self.chance
        fixed = {"type": "fixed", "name": next(self.names), "size": 16}
        return [
            ("boolean", lambda: chance.random() < 0.5),
            ("int", lambda: random_whole(chance, 32)),
            ("long", lambda: random_whole(chance, 64)),
            ("float", lambda: chance.randrange(-4000, 4000) / 8),
            ("double", lambda: chance.gauss(0, 1e6)),
            ("string", lambda: random_text(chance)),
            ("bytes", lambda: chance.randbytes(chance.randrange(9))),
            (fixed, lambda: chance.randbytes(16)),
            ({"type": "enum", "name": next(self.names), "symbols": ["A", "B", "C"]}, lambda: chance.choice("ABC")),
            (logical("bytes", "decimal", precision=25, scale=3), lambda: Decimal(random_whole(chance, 80)).scaleb(-3)),
            (fixed | logical("fixed", "decimal", precision=20, scale=0), lambda: Decimal(random_whole(chance, 64))),
            (logical("int", "date"), lambda: EPOCH.date() + dt.timedelta(random_whole(chance, 16))),
            (logical("long", "timestamp-millis"), lambda: EPOCH + dt.timedelta(milliseconds=random_whole(chance, 42))),
            (logical("long", "timestamp-micros"), lambda: EPOCH + dt.timedelta(microseconds=random_whole(chance, 52))),
            (logical("string", "uuid"), lambda: uuid.UUID(bytes=chance.randbytes(16))),
        ]

    def record(self, depth, size):
        fields = {f"f{number}": self.any(depth + 1) for number in range(size)}
        name = next(self.names)

        def make():
            return {key: maker() for key, (_, maker) in fields.items()}

        self.named.append((name, make))
        return record(name, **{key: schema for key, (schema, _) in fields.items()}), make

    def any(self, depth):
        chance = self.chance
        shape = chance.choice(["record", "array", "map", "nullable", "union", "named"] + ["scalar"] * (1 + 3 * depth))
        if shape == "record":
            return self.record(depth, chance.randrange(1, 4))
        if shape == "named" and self.named:
            return chance.choice(self.named)
        if shape == "union":
            values = [None, 7, -(1 << 40), "7", "text", [1.5], True]
            return ["long", "null", "string", {"type": "array", "items": "double"}, "boolean"], lambda: chance.choice(
                values
            )
        if shape in ("scalar", "named"):
            return chance.choice(self.scalars())
        schema, make = self.any(depth + 1)
        if shape == "array":
            return {"type": "array", "items": schema}, lambda: [make() for _ in range(chance.randrange(4))]
        if shape == "map":
            return {"type": "map", "values": schema}, lambda: {key: make() for key in "xé"[: chance.randrange(3)]}
        if isinstance(schema, list):
            return schema, make
        return chance.sample(["null", schema], 2), lambda: None if chance.random() < 0.3 else make()


@pytest.mark.parametrize("seed", range(12))
def test_random_schemas_agree_with_fastavro(keyline, seed):
    schema, make = RandomTypes(seed).record(0, 12)
    rows = [make() for _ in range(200)]
    codec = CODECS[seed % 4]
    outcome = run_on(keyline, container(schema, rows, codec=codec, sync_interval=3000))
    assert exact_records(outcome) == as_json(rows)

    keyline.write("schema.avsc", json.dumps(schema, indent=2))
    keyline.run(copy_job(sink=f'{{type: avro, schema_file: schema.avsc, codec: "{codec}"}}'))
    assert read_back(keyline) == rows

    keyline.run(copy_job())
    assert len(read_back(keyline)) == len(rows)
    assert keyline.run(simple_job("", read="out.avro")).out == outcome.out


@pytest.mark.skipif(not SAMPLES.exists(), reason="the shared data is absent")
def test_apaches_samples(keyline):
    expected = [json.loads(line) for line in (SAMPLES / "weather.json").read_text().splitlines()]
    assert keyline.run(simple_job("", read=str(SAMPLES / "weather*.avro"))).records == expected * 4
    timed = keyline.run(simple_job("{time: timestamp(ms)}", read=str(SAMPLES / "weather.avro")))
    assert timed.records[0] == {"time": "1950-05-15T14:00:00Z"}
    people = keyline.run(simple_job("", read=str(SAMPLES / "syncInMeta.avro"))).records
    assert len(people) == 6001
    with DataFileReader(open(SAMPLES / "syncInMeta.avro", "rb"), DatumReader()) as file:
        assert people == list(file)


def test_fields_match_by_name_and_defaults_are_filled(keyline):
    keyline.write("new.avsc", json.dumps(record(price="double", qty="int", unit=("string", {"default": "each"}))))
    content = container(record(qty="int", price="double"), [{"qty": 2, "price": 1.5}])
    outcome = run_on(keyline, content, source="format: {type: avro, schema_file: new.avsc}")
    assert outcome.out == '{"price":1.5,"qty":2,"unit":"each"}\n'


def test_evolution_agrees_with_fastavro(keyline):
    def colour(*symbols, **more):
        return {"type": "enum", "name": "Colour", "symbols": symbols, **more}

    old = record(
        gone={"type": "map", "values": ["null", "string"]},
        a="int",
        b="long",
        c="float",
        text="string",
        raw="bytes",
        former="string",
        colour=colour("RED", "TEAL"),
        items={"type": "array", "items": record("Item", n="int")},
    )
    new = record(
        items={"type": "array", "items": ["null", record("Item", tag=("string", {"default": "é"}), n="long")]},
        a="long",
        b=["null", "double"],
        c="double",
        text="bytes",
        raw="string",
        latter=("string", {"aliases": ["former"]}),
        colour=colour("OTHER", "RED", default="OTHER"),
        none=(["null", "int"], {"default": None}),
        tags=({"type": "map", "values": "int"}, {"default": {"k": 1}}),
        point=(record("Point", x="int", y={"type": "array", "items": "int"}), {"default": {"x": 1, "y": [2]}}),
    )
    row = {"gone": {"k": "v"}, "a": 1, "b": 2, "c": 0.5, "text": "é", "raw": b"ok", "former": "x", "items": [{"n": 3}]}
    content = container(old, [row | {"colour": "RED"}, row | {"colour": "TEAL"}])
    keyline.write("new.avsc", json.dumps(new))
    outcome = run_on(keyline, content, source="format: {type: avro, schema_file: new.avsc}")
    assert exact_records(outcome) == as_json(list(fastavro.reader(io.BytesIO(content), new)))


@pytest.mark.parametrize(
    ("kind", "value", "declared", "expected"),
    [
        ("long", 12, "decimal(4,2)", "12.00"),
        ("long", 12, "string", '"12"'),
        ("int", -2, "timestamp(s)", '"1969-12-31T23:59:58Z"'),
        ("double", 12.0, "int", "12"),
        ("string", "2026-03-01 10:04", "timestamp", '"2026-03-01T09:04:00Z"'),
        (logical("long", "timestamp-millis"), 1500, "int", "1500"),
        (logical("long", "timestamp-nanos"), -1, "timestamp", '"1969-12-31T23:59:59.999999Z"'),
        (logical("long", "local-timestamp-millis"), 0, "timestamp", '"1969-12-31T23:00:00Z"'),
        (
            {"type": "long", "connect.name": "io.debezium.time.MicroTimestamp"},
            1,
            "timestamp",
            '"1969-12-31T23:00:00.000001Z"',
        ),
        (logical("bytes", "decimal", precision=9, scale=1), Decimal("-2.5"), "decimal(6,3)", "-2.500"),
        (logical("fixed", "uuid", name="U", size=16), bytes(15) + b"\xff", "string", f'"{uuid.UUID(int=255)}"'),
        (logical("long", "no-such-type"), 5, "json", "5"),
        ({"type": "map", "values": "int"}, {"b": 2, "c": 3}, "{a: int, b: int}", '{"a":null,"b":2}'),
        ({"type": "map", "values": "int"}, {"b": 2}, "[{key: string, value: int}]", '[{"key":"b","value":2}]'),
        (["int", "string"], "12", "int", "12"),
        (["null", "R"], {"V": {"V": None}}, "json", '{"V":{"V":null}}'),
    ],
)
def test_a_declared_type_converts(keyline, kind, value, declared, expected):
    content = container(record(V=kind), [{"V": value}])
    outcome = run_on(keyline, content, f"\n      v: {declared}", source="zone: Europe/Berlin")
    assert outcome.out == f'{{"v":{expected}}}\n'


def test_what_is_no_record_is_the_field_value(keyline):
    assert run_on(keyline, container("string", ["a"])).records == [{"value": "a"}]
    assert run_on(keyline, container({"type": "map", "values": "int"}, [{"a": 1}])).records == [{"value": {"a": 1}}]


def test_a_value_that_does_not_fit_is_one_bad_record(keyline):
    content = container(record(v="double", s="string"), [{"v": v, "s": "x"} for v in (1, 2.5, 3)], sync_interval=1)
    stopped = run_on(keyline, content, "{v: int}", status=1)
    assert 'in.avro:2: field "v" is int, but holds 2.5' in stopped.err
    outcome = run_on(keyline, content, "{v: int, w: int}", "- set: {n: $offset}", top="on_error: reject")
    assert outcome.records == [{"v": 1, "w": None, "n": 1}, {"v": 3, "w": None, "n": 3}]
    assert 'had the field "w"' in outcome.err
    assert [(one["position"], one["record"]) for one in keyline.rejects()] == [("in.avro:2", '{"v":2.5,"s":"x"}')]


@pytest.mark.parametrize("kind", ["long", logical("long", "timestamp-millis")])
def test_a_time_in_the_wrong_unit_is_a_bad_record(keyline, kind):
    content = with_blocks(record(at=kind), (1, long(1_767_225_600_000_000)))
    assert "outside the years 0 to 9999" in run_on(keyline, content, "{at: timestamp(ms)}", status=1).err


def test_bare_records_joined_files_and_compressed_ones(keyline):
    schema = record(n="long", s="string")
    rows = [{"n": n, "s": "x" * (n % 50)} for n in range(9000)]
    bare = io.BytesIO()
    for row in rows:
        fastavro.schemaless_writer(bare, schema, row)
    keyline.write("r.avsc", json.dumps(schema))
    assert run_on(keyline, bare.getvalue(), source="format: {type: avro, schema_file: r.avsc}").records == rows
    joined = container(schema, rows[:5]) + container(schema, rows[5:], codec="snappy")
    assert run_on(keyline, joined).records == rows
    keyline.write("in.avro.gz", gzip.compress(joined))
    assert keyline.run(simple_job("", read="in.avro.gz")).records == rows


def deflated(data):
    return zlib.compress(data, 1, -15)


LIST = record(v={"type": "array", "items": "null"})
TEXT = record(v="string")
CHAIN = record(v=["null", "R"])


@pytest.mark.parametrize(
    ("make", "said"),
    [
        (lambda: b'{"v":1}\n', "no Avro container file"),
        (lambda: container(TEXT, [{"v": "a"}])[:-3], "cut short"),
        (lambda: container(TEXT, [{"v": "a"}])[:-1] + b"\0\0", "sync marker"),
        (lambda: container(TEXT, [], codec="bzip2"), "no Avro codec `bzip2`"),
        (lambda: container(TEXT, []) + long(1) + long(1 << 40), "64 MiB"),
        (lambda: with_blocks(TEXT, (1 << 50, b"\0")), "damaged"),
        (lambda: with_blocks(TEXT, (1 << 20, b"\0")), "fewer records"),
        (lambda: with_blocks(TEXT, (1, b"\0\0")), "more records"),
        (lambda: with_blocks(TEXT, (1, long(1 << 40))), "64 MiB"),
        (lambda: with_blocks(TEXT, (1, long(-2))), "negative"),
        (lambda: with_blocks(TEXT, (1, b"\x02\xff")), "not valid UTF-8"),
        (lambda: with_blocks(TEXT, (1, deflated(bytes(65 << 20))), codec="deflate"), "decompresses to over 64 MiB"),
        (
            lambda: with_blocks(TEXT, (1, b"\xff\xff\xff\xff\x0f\0\0\0\0"), codec="snappy"),
            "decompresses to over 64 MiB",
        ),
        (lambda: with_blocks(TEXT, (1, b"\x01\0\0\0\0\0\0"), codec="snappy"), "checksum"),
        (lambda: with_blocks(TEXT, (1, b"junk"), codec="zstandard"), "cannot decompress"),
        (lambda: with_blocks(LIST, (1, long(1 << 60) + b"\0")), "empty elements"),
        (lambda: with_blocks(CHAIN, (1, b"\x02" * 100_000 + b"\0")), "nested more than 256"),
        (lambda: with_blocks(CHAIN, (1, b"\x04")), "no such choice"),
    ],
)
def test_hostile_files_are_refused_by_name(keyline, make, said):
    assert said in run_on(keyline, make(), "{v: json}", status=1).err


def test_a_schema_that_doubles_at_each_level_is_refused(keyline):
    schema = record("L0", a="null")
    for level in range(1, 60):
        schema = record(f"L{level}", a=schema, b=f"L{level - 1}")
    keyline.write("r.avsc", json.dumps(schema))
    job = simple_job("", read="in.avro", source="format: {type: avro, schema_file: r.avsc}")
    assert "over 100000 fields" in keyline.check(job, status=2).err


def test_the_records_of_a_damaged_block_are_all_accounted_for(keyline):
    content = with_blocks(TEXT, (3, b"\x02a\x7eb\x02c"), (1, b"\x02d"))
    assert run_on(keyline, content, top="on_error: reject").records == [{"v": "a"}, {"v": "d"}]
    assert [one["position"] for one in keyline.rejects()] == ["in.avro:2", "in.avro:3"]


def test_changed_bytes_never_crash_the_reader(keyline):
    schema, make = RandomTypes(1).record(0, 12)
    chance = random.Random(1)
    blocks = []
    for _ in range(1000):
        body = io.BytesIO()
        fastavro.schemaless_writer(body, schema, make())
        body.getbuffer()[chance.randrange(body.tell())] = chance.randrange(256)
        blocks.append((1, body.getvalue()))
    outcome = run_on(keyline, with_blocks(schema, *blocks), top="on_error: reject")
    assert len(exact_records(outcome)) > 100
    assert len(keyline.read("job.rejects.jsonl").split("\n")) - 1 + len(exact_records(outcome)) >= 1000


@pytest.mark.parametrize(
    ("schema", "status", "said"),
    [
        (record(w="int"), 2, 'needs the field "w"'),
        (record(w=["null", "int"]), 2, 'has no field "v"'),
        (record(v={"type": "array", "items": "int"}), 2, 'field "v" is int, but array'),
        (record(v="nothing"), 2, 'there is no type "nothing"'),
        (record(v=["null", "int"]), 1, "holds 3000000000, which cannot be written as int"),
        (record(v="long"), 1, "holds null, which cannot be written as long"),
    ],
)
def test_a_sink_loses_nothing_to_its_schema(keyline, schema, status, said):
    keyline.write("r.avsc", json.dumps(schema))
    job = copy_job("in.jsonl", schema="{v: int}", sink="{type: avro, schema_file: r.avsc}")
    assert said in keyline.run(job, records=[{"v": 3_000_000_000}, {}], status=status).err


@pytest.mark.parametrize(
    ("branches", "declared", "value"),
    [
        (["float", "double"], "float", 0.1),
        (["float", "double"], "json", 0.1),
        (["string", "double", "long"], "json", 2**53 + 1),
        (["long", "double"], "json", 2.0),
    ],
)
def test_a_number_goes_to_the_branch_that_keeps_it(keyline, branches, declared, value):
    keyline.write("r.avsc", json.dumps(record(v=branches)))
    job = copy_job("in.jsonl", schema=f"{{v: {declared}}}", sink="{type: avro, schema_file: r.avsc}")
    keyline.run(job, records=[{"v": value}])
    assert repr(read_back(keyline)) == repr([{"v": value}])


def test_a_big_decimal_has_its_scale_after_its_digits(keyline):
    schema, rows = record(v=logical("bytes", "big-decimal")), [{"v": long(2) + b"\xff\x06" + long(2)}]
    assert run_on(keyline, container(schema, rows)).records == [{"v": "-2.50"}]
    keyline.write("r.avsc", json.dumps(schema))
    keyline.run(copy_job(sink="{type: avro, schema_file: r.avsc}"))
    assert read_back(keyline) == rows


def test_a_null_namespace_is_the_enclosing_one(keyline):
    keyline.write("r.avsc", json.dumps(record("a.R", x=record("In", n="int") | {"namespace": None}, y="a.In")))
    outcome = run_on(keyline, long(1) + long(2), source="format: {type: avro, schema_file: r.avsc}")
    assert outcome.records == [{"x": {"n": 1}, "y": {"n": 2}}]


def test_output_does_not_depend_on_the_shards(keyline):
    keyline.write("in.avro", container(TEXT, [{"v": str(n)} for n in range(60_000)]))
    outputs = set()
    for shards in (1, 3):
        keyline.run(copy_job(sink="{type: avro, codec: null}"), "--shards", shards)
        outputs.add((keyline.folder / "out.avro").read_bytes())
    assert len(outputs) == 1
    assert len(read_back(keyline)) == 60_000


def test_a_killed_job_goes_on_in_the_middle_of_both_files(keyline):
    rows = [{"v": f"{n:020}"} for n in range(300_000)]
    keyline.write("in.avro", container(TEXT, rows, codec="deflate"))
    keyline.write("job.yaml", copy_job(sink="{type: avro, codec: deflate}"))
    arguments = ["--state", "saved", "--checkpoint-every", "1ms"]
    partial = keyline.folder / "out.avro.partial"
    killed = 0
    for size in (50_000, 200_000, 400_000):
        with running(keyline, *arguments) as process:
            wait_until(lambda: process.poll() is not None or size_of(partial) > size, pause=0.001)  # noqa: B023
            process.kill()
            killed += process.wait() == -signal.SIGKILL
    assert killed > 0
    keyline.call("run", "job.yaml", *arguments)
    assert read_back(keyline) == rows


def size_of(path):
    try:
        return path.stat().st_size
    except FileNotFoundError:
        return 0


def test_check_reads_only_the_first_files_header(keyline):
    keyline.write("in.avro", container(record(n="int", tags={"type": "array", "items": "string"}), []) + b"junk")
    assert "{n: int, tags: [string]}" in keyline.check(simple_job("", read="in.avro")).out
    assert "needs `schema`" in keyline.check(simple_job("", read="-", source="format: avro"), status=2).err


def test_lines_of_bytes(keyline):
    keyline.write("in.bin", b"\xff\xfe\r\n\nlast")
    keyline.run(copy_job("in.bin", "out.bin", "format: bytes", "bytes"))
    assert (keyline.folder / "out.bin").read_bytes() == b"\xff\xfe\r\n\nlast\n"
    assert "not for files" in keyline.check(simple_job("", source="format: int64"), status=2).err
