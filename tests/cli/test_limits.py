"""Input past each limit in docs/limits.md is refused by name, within seconds, and in bounded memory."""

import contextlib
import gzip
import json
import os
import resource
import select
import subprocess
import time
import zlib
from dataclasses import dataclass, field, replace

import pytest

from cli.runner import TIMEOUT_SECONDS, simple_job
from cli.running import MIB, Peak, run_measured, running
from cli.schemas import record
from cli.serving import Wire, await_listener, free_port, http_job, raw_request
from cli.test_avro import long, with_blocks

pytestmark = pytest.mark.release_only

MOST_BYTES = 512 * MIB
MOST_CPU_SECONDS = 10
DEEP = 1_000_000
RECORD = "over the limit of 64 MiB"
NESTED = "nested more than 256 deep"


def zstd(data, *options):
    return subprocess.run(["zstd", "--stdout", *options], input=data, capture_output=True, check=True).stdout


def gigabytes(start, repeated, compress=gzip.compress):
    """A small compressed file that holds 4 GiB."""
    return compress(start) + compress(repeated * (MIB // len(repeated))) * 4096


def varint(number):
    return bytes([number & 127 | 128]) + varint(number >> 7) if number > 127 else bytes([number])


def doubled(first, next_one, count):
    return first + "".join(next_one.format(this=level + 1, last=level) for level in range(count))


def doubling_schema(leaf):
    schema = record("L0", a=leaf)
    for level in range(1, 60):
        schema = record(f"L{level}", a=schema, b=f"L{level - 1}")
    return schema


def nested_schema(depth):
    return '{"type":"array","items":' * depth + '"int"' + "}" * depth


@dataclass
class Excess:
    said: str
    name: str = "in.jsonl"
    content: object = lambda: b""
    schema: str = "{v: json}"
    steps: str = ""
    source: str = ""
    top: str = ""
    files: dict = field(default_factory=dict)


def in_avro(said, writer, *blocks, codec="null", **parts):
    return Excess(said, "in.avro", lambda: with_blocks(writer, *(block() for block in blocks), codec=codec), **parts)


def in_protobuf(said, messages, body):
    return Excess(
        said,
        "in.bin",
        lambda: varint(len(body())) + body(),
        schema="",
        source="format: {type: protobuf, proto_file: a.proto}",
        files={"a.proto": 'syntax = "proto3"; ' + messages},
    )


def by_avro_schema(said, text):
    return Excess(
        said, "in.avro", schema="", source="format: {type: avro, schema_file: a.avsc}", files={"a.avsc": text}
    )


def in_expression(said, text, value=""):
    return Excess(said, content=lambda: [{"v": value}], schema="{v: string}", steps=f"- map: >-\n    {text}")


TEXT = record(v="string")
NULLS = {"type": "array", "items": "null"}
LONG = "a" * 1_000_000

EXCESSES = {
    "a line": Excess(RECORD, content=lambda: b'{"v":"' + b"x" * (64 * MIB - 7) + b'"}\n'),
    "a line in gzip": Excess(RECORD, "in.jsonl.gz", lambda: gigabytes(b'{"v":"', b"x")),
    "a line in zstd": Excess(RECORD, "in.jsonl.zst", lambda: gigabytes(b'{"v":"', b"x", zstd)),
    "an array's element": Excess(RECORD, "in.json.gz", lambda: gigabytes(b'[{"v":[', b"1,\n")),
    "an object on many lines": Excess(RECORD, "in.json.gz", lambda: gigabytes(b'{\n"v":[', b"1,\n")),
    "a line of text": Excess(RECORD, "in.txt.gz", lambda: gigabytes(b"", b"x"), schema=""),
    "a line in UTF-16": Excess(
        RECORD, "in.gz", lambda: gigabytes(b"", b"x\0"), source="format: {type: json, encoding: utf-16le}"
    ),
    "a quote that is not closed": Excess(RECORD, "in.csv.gz", lambda: gigabytes(b'v\n"', b"x\n")),
    "a header": Excess("limit of 1 MiB", "in.csv.gz", lambda: gigabytes(b"v", b",")),
    "a zstd window": Excess("limit of 128 MiB", "in.jsonl.zst", lambda: b"\x28\xb5\x2f\xfd\x00\xa8\x01\x00\x00"),
    "JSON arrays": Excess(NESTED, content=lambda: '{"v":' + "[" * DEEP + "]" * DEEP + "}"),
    "JSON that is skipped": Excess(NESTED, content=lambda: '{"w":' * DEEP + "1" + "}" * DEEP),
    "JSON in a cell": Excess(NESTED, "in.csv", lambda: "v\n" + "[" * DEEP + "]" * DEEP),
    "JSON in a cast": in_expression(NESTED, "v::json", "[" * DEEP + "]" * DEEP),
    "JSON in an event": Excess(
        NESTED,
        content=lambda: '{"payload":' * DEEP + "1" + "}" * DEEP,
        steps="- changes",
        source="envelope: debezium\nkey: v::string",
    ),
    "a deflated block": in_avro(
        "over 64 MiB", TEXT, lambda: (1, zlib.compress(bytes(200 * MIB), 1, -15)), codec="deflate"
    ),
    "a zstd block": in_avro("over 64 MiB", TEXT, lambda: (1, gigabytes(b"", b"x", zstd)), codec="zstandard"),
    "a snappy block": in_avro("over 64 MiB", TEXT, lambda: (1, varint(1 << 31) + bytes(4)), codec="snappy"),
    "empty elements": in_avro("1024 empty elements", record(v=NULLS), lambda: (1, long(1 << 60) + b"\0")),
    "empty elements of many records": in_avro(
        "1048576 empty elements",
        record(v=NULLS),
        lambda: (500_000, (long(1000) + b"\0") * 500_000),
        schema="{v: [int]}",
    ),
    "empty records": in_avro(
        "4194304 records", record(v="null"), lambda: (60_000_000, zstd(bytes(60_000_000))), codec="zstandard"
    ),
    "empty records in a record": in_avro(RECORD, record(v=doubling_schema("null")), lambda: (1, b"")),
    "an Avro record in itself": in_avro(NESTED, record(v=["null", "R"]), lambda: (1, b"\2" * DEEP + b"\0")),
    "an Avro schema's nesting": by_avro_schema(NESTED, nested_schema(100_000)),
    "an Avro schema's fields": by_avro_schema("100000 fields", json.dumps(doubling_schema("int"))),
    "a message": replace(in_protobuf(RECORD, "message M {}", bytes), content=lambda: varint(1 << 40)),
    "groups in groups": in_protobuf(NESTED, "message M { int32 n = 1; }", lambda: b"\x13" * DEEP),
    "a message's fields": in_protobuf(
        "100000 fields",
        doubled("", "message M{last} {{ M{this} a = 1; M{this} b = 2; }}", 60) + "message M60 {}",
        bytes,
    ),
    "a .proto file's nesting": in_protobuf(NESTED, "message M {" * 100_000, bytes),
    "brackets": in_expression(NESTED, "(" * 100_000 + "v" + ")" * 100_000),
    "prefixes": in_expression(NESTED, "not " * 100_000 + "true"),
    "cases": in_expression(NESTED, "case when true then " * 30_000),
    "a type in a cast": in_expression(NESTED, "null::int" + "[]" * 100_000),
    "a replacement": in_expression(RECORD, "replace(v, 'a', v)", LONG),
    "a pattern's replacement": in_expression(RECORD, "regexp_replace(v, 'a', v, 'g')", LONG),
    "a separator": in_expression(RECORD, "array_to_string(split(v, ''), v)", LONG),
    "calls that deepen a type": in_expression(NESTED, "v" + ".list_value()" * 50_000),
    "a pattern": in_expression("too large", "regexp_matches('', v)", r"\pL{1000}" * 1000),
    "types that double in steps": Excess("100000 parts", steps="- map: {a: $value, b: $value}\n" * 60),
    "types that deepen in steps": Excess(NESTED, steps=f'- map: "{"[" * 200}$value{"]" * 200}"\n' * 900),
    "aliases": Excess("aliases", top=doubled("a0: &a0 [x]\n", "a{this}: &a{this} [*a{last}, *a{last}]\n", 60)),
    "windows": Excess(
        "limit is 100000",
        schema="{t: timestamp}",
        source="time: t\nkey: t",
        steps="- aggregate: {n: count(*)}\n  window: {hop: 3650d, every: 1ms}",
    ),
}


@pytest.mark.parametrize("excess", EXCESSES.values(), ids=EXCESSES)
def test_input_past_a_limit_is_refused(keyline, excess):
    for name, content in (excess.files | {excess.name: excess.content()}).items():
        keyline.write(name, content)
    job = simple_job(excess.schema, excess.steps, read=excess.name, source=excess.source, top=excess.top)
    keyline.write("job.yaml", job)
    before, deadline = os.times(), time.monotonic() + TIMEOUT_SECONDS
    with (
        open(keyline.folder / "stderr", "wb") as err,
        running(keyline, "--shards", 2, "--memory", "64MiB", stdout=subprocess.DEVNULL, stderr=err) as process,
    ):
        peak = Peak(process)
        while not peak.look():
            assert peak.bytes < MOST_BYTES
            assert time.monotonic() < deadline
            time.sleep(0.01)
    after = os.times()
    assert process.returncode in (1, 2)
    assert excess.said in keyline.read("stderr")
    assert after.children_user - before.children_user < MOST_CPU_SECONDS


def test_a_record_may_have_all_of_its_limit(keyline):
    keyline.write("in.txt", b"a\n" + b"x" * (64 * MIB) + b"\nb\n" + b"y" * (64 * MIB))
    job = simple_job("", "- map: length(line)", read="in.txt")
    assert keyline.run(job).records == [1, 64 * MIB, 1, 64 * MIB]


def test_short_rows_under_a_wide_header_take_little_memory(keyline):
    keyline.write("in.csv", "v" + "," * 50_000 + "\n" + "1\n" * 20_000)
    keyline.write("job.yaml", simple_job("{v: int}", read="in.csv"))
    assert run_measured(keyline) < MOST_BYTES
    assert keyline.read("stdout") == '{"v":1}\n' * 20_000


def test_clients_past_the_limit_take_the_place_of_silent_ones(keyline):
    def allow_64_connections():
        resource.setrlimit(resource.RLIMIT_NOFILE, (128, 128))

    port = free_port()
    keyline.write("job.yaml", http_job())
    with (
        running(keyline, "--shards", 2, env={"PORT": str(port)}, preexec_fn=allow_64_connections) as process,
        contextlib.ExitStack() as stack,
    ):
        await_listener(process, port)
        wires = [stack.enter_context(contextlib.closing(Wire(port))) for _ in range(80)]
        assert wires[-1].send({"n": 1}).answer().json == {"n": 1}
        closed = select.select([wire.socket for wire in wires[:-1]], [], [], 0)[0]
        assert 16 <= len(closed) < 64
        wire = stack.enter_context(contextlib.closing(Wire(port)))
        wire.socket.sendall(raw_request("", headers=f"X: {'x' * 33_000}\r\n"))
        assert "limit of 32KiB" in wire.answer().json["error"]
