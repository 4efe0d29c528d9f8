"""Avro, Protobuf and plain numbers in topics, against Confluent's own serializers."""

import datetime as dt
import io
import json
import struct
import time
from contextlib import closing
from decimal import Decimal

import fastavro
import pytest
from confluent_kafka.schema_registry import Schema, SchemaReference, SchemaRegistryClient, header_schema_id_serializer
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufDeserializer, ProtobufSerializer
from confluent_kafka.serialization import MessageField, SerializationContext

from cli.protos import message_class
from cli.registry_server import Registry, failure
from cli.running import wait_until
from cli.schemas import logical, record
from kafka.jobs import job, live, numbered

NUMBER = record(n="long")
TOPIC_NAMES = {"subject.name.strategy.type": "TOPIC"}
PROTOS = {
    "money.proto": 'syntax = "proto3"; package shop; message Money { int64 cents = 1; }',
    "sale.proto": """syntax = "proto3"; package shop; import "money.proto"; import "google/protobuf/timestamp.proto";
        message Other { int32 n = 1; }
        message Outer { message Sale { string store = 1; Money price = 2; google.protobuf.Timestamp at = 3; } }""",
}


@pytest.fixture
def registry():
    server = Registry(first_id=7)
    server.client = SchemaRegistryClient({"url": server.url})
    yield server
    server.close()


def of_value(topic, headers=None):
    return SerializationContext(topic.name, MessageField.VALUE, headers)


def of_key(topic):
    return SerializationContext(topic.name, MessageField.KEY)


def avro_writer(registry, schema, **conf):
    return AvroSerializer(
        registry.client, schema if isinstance(schema, Schema) else json.dumps(schema), conf=TOPIC_NAMES | conf
    )


def avro_reader(registry):
    return AvroDeserializer(registry.client, conf=TOPIC_NAMES)


def form(kind, registry, more=""):
    return f'{{type: {kind}, registry: "{getattr(registry, "url", registry)}"{more}}}'


def framed(number, body):
    return b"\0" + struct.pack(">I", number) + body


def read(keyline, topic, source, steps="", schema="", rest="", **options):
    return keyline.run(job(topic, "-", steps, schema=schema, source=f"end: now\n{source}", rest=rest), **options)


def written(topic, count):
    wait_until(lambda: len(topic.messages()) >= count, pause=0.1)
    return topic.messages()


def test_avro_keys_and_values_of_several_versions(keyline, broker, registry):
    topic = broker.topic()
    key = avro_writer(registry, record("Key", id="int"))
    old = avro_writer(registry, record(qty="int", price="double"))
    new = avro_writer(registry, record(price="double", qty="long", unit=("string", {"default": "each"})))
    values = [
        old({"qty": 2, "price": 1.5}, of_value(topic)),
        new({"price": 2.5, "qty": 3, "unit": "kg"}, of_value(topic)),
    ]
    topic.send([(key({"id": n}, of_key(topic)), values[n % 2]) for n in range(3000)])
    registry.requests.clear()
    outcome = read(keyline, topic, f"format: {form('avro', registry)}", "- set: {id: $key.id}")
    rows = [{"price": 1.5, "qty": 2, "unit": "each"}, {"price": 2.5, "qty": 3, "unit": "kg"}]
    assert outcome.records == [rows[n % 2] | {"id": n} for n in range(3000)]
    assert len(registry.requests) == len(set(registry.requests)) == 5


def test_confluent_reads_the_avro_that_we_write(keyline, broker, registry):
    topic = broker.topic()
    schema = "{store: string, at: timestamp, items: [{price: 'decimal(10,2)'}]}"
    sink = f"key_format: {form('avro', registry)}\nvalue_format: {form('avro', registry)}"
    text = job("in.jsonl", topic, "- key_by: store", schema=schema, sink=sink)
    keyline.check(text)
    assert registry.requests == []
    keyline.run(text, records=[{"store": "north", "at": "2026-01-01", "items": [{"price": 1.25}]}])
    [message] = written(topic, 1)
    assert set(registry.subjects) == {f"{topic.name}-key", f"{topic.name}-value"}
    assert avro_reader(registry)(message.key(), of_key(topic)) == "north"
    assert avro_reader(registry)(message.value(), of_value(topic)) == {
        "store": "north",
        "at": dt.datetime(2026, 1, 1, tzinfo=dt.UTC),
        "items": [{"price": Decimal("1.25")}],
    }


def test_avro_references_ids_in_headers_and_plain_bytes(keyline, broker, registry):
    topic = broker.topic()
    registry.add("inner", json.dumps(record("a.Inner", n="int")))
    outer = Schema(json.dumps(record("Outer", inner="a.Inner")), "AVRO", [SchemaReference("a.Inner", "inner", 1)])
    context = of_value(topic, [])
    value = avro_writer(registry, outer, **{"schema.id.serializer": header_schema_id_serializer})(
        {"inner": {"n": 0}}, context
    )
    topic.send([(avro_writer(registry, "bytes")(b"hi", of_key(topic)), value)], headers=context.headers)
    assert value == b"\0"
    outcome = read(keyline, topic, f"format: {form('avro', registry)}", "- set: {key: $key, headers: $headers}")
    assert outcome.records == [{"inner": {"n": 0}, "key": "aGk=", "headers": {}}]


def test_message_indexes_and_unknown_enum_numbers(keyline, broker, registry):
    topic = broker.topic()
    text = (
        'syntax = "proto3"; enum E { A = 0; } message First { int32 n = 1; E e = 2; } message Second { int32 m = 1; }'
    )
    assert registry.add(f"{topic.name}-value", text, "PROTOBUF") == 7
    topic.send(map(bytes.fromhex, ["00 00000007 00 0805", "00 00000007 02 02 0805", "00 00000007 00 1009"]))
    outcome = read(keyline, topic, f"format: {form('protobuf', registry)}", schema="{n: int, m: int, e: string}")
    assert outcome.records == [
        {"n": 5, "m": None, "e": "A"},
        {"n": None, "m": 5, "e": None},
        {"n": 0, "m": None, "e": "9"},
    ]


def test_protobuf_with_references_both_ways(keyline, broker, registry):
    source, sink = broker.topic(), broker.topic()
    sale = message_class(PROTOS, "shop.Outer.Sale")
    sent = sale(store="north", price={"cents": -5}, at={"seconds": 1})
    source.send(
        [(struct.pack(">q", -3), ProtobufSerializer(sale, registry.client, TOPIC_NAMES)(sent, of_value(source)))]
    )
    formats = f"key_format: int64\nvalue_format: {form('protobuf', registry, ', message: Sale')}"
    assert read(keyline, source, formats, "- set: {key: $key}").records == [
        {"store": "north", "price": {"cents": -5}, "at": "1970-01-01T00:00:01Z", "key": -3}
    ]

    for name, text in PROTOS.items():
        keyline.write(name, text)
    own = form("protobuf", registry, ", proto_file: sale.proto, message: shop.Outer.Sale")
    keyline.run(
        job(source, sink, schema="", source=f"end: now\n{formats}", sink=f"key_format: int32\nvalue_format: {own}")
    )
    [message] = written(sink, 1)
    assert message.key() == struct.pack(">i", -3)
    assert message.value()[5:] == b"\x04\x02\x00" + sent.SerializeToString()
    assert ProtobufDeserializer(sale, TOPIC_NAMES, registry.client)(message.value(), of_value(sink)) == sent
    again = read(keyline, sink, f"key_format: bytes\nvalue_format: {form('protobuf', registry, ', message: Sale')}")
    assert again.records[0]["price"] == {"cents": -5}


def test_a_protobuf_schema_is_made_for_the_records(keyline, broker, registry):
    topic = broker.topic()
    sink = f"key_format: {form('protobuf', registry)}\nvalue_format: {form('protobuf', registry)}"
    row = {"n": 0, "gone": None, "at": "1970-01-01T00:00:02Z", "parts": [{"name": "a"}]}
    schema = "{n: int, gone: float, at: timestamp, parts: [{name: string}]}"
    keyline.run(job("in.jsonl", topic, "- key_by: n + 4", schema=schema, sink=sink), records=[row])
    [message] = written(topic, 1)
    value = message_class({"v.proto": registry.entry(registry.subjects[f"{topic.name}-value"][0])["schema"]}, "Value")
    assert ProtobufDeserializer(value, TOPIC_NAMES, registry.client)(message.value(), of_value(topic)) == value(
        n=0, at={"seconds": 2}, parts=[{"name": "a"}]
    )
    source = f"format: {form('protobuf', registry)}\nkey_schema: int"
    assert read(keyline, topic, source, "- set: {key: $key}").records == [row | {"key": 4}]


def test_made_protobuf_schemas_keep_their_field_numbers(keyline, broker, registry):
    topic = broker.topic()
    for names in "abc", "cb", "b", "b", "db":
        schema = "{" + ", ".join(f"{name}: int" for name in names) + "}"
        text = job("in.jsonl", topic, schema=schema, sink=f"format: {form('protobuf', registry)}")
        keyline.run(text, records=[{"a": 1, "b": 2, "c": 3, "d": 4}])
    versions = registry.subjects[f"{topic.name}-value"]
    first = message_class({"v.proto": registry.entry(versions[0])["schema"]}, "Value")
    seen = [first.FromString(message.value()[6:]) for message in written(topic, 5)]
    assert [(one.a, one.b, one.c) for one in seen] == [(1, 2, 3), (0, 2, 3), *[(0, 2, 0)] * 3]
    assert len(versions) == 4


def test_older_protobuf_messages_are_read_as_the_latest_version(keyline, broker, registry):
    topic = broker.topic()
    template = 'syntax = "proto3"; message M {{ int32 {0} = 1; In in = 2; {1} }} message In {{ string {0} = 1; }}'
    old, new = template.format("was", ""), template.format("now", "int32 added = 3; repeated string more = 4;")
    number = registry.add(f"{topic.name}-value", old, "PROTOBUF")
    registry.add(f"{topic.name}-value", new, "PROTOBUF")
    body = message_class({"m.proto": old}, "M")(was=5, **{"in": {"was": "x"}}).SerializeToString()
    topic.send([framed(number, b"\0" + body)])
    outcome = read(keyline, topic, f"format: {form('protobuf', registry)}")
    assert outcome.records == [{"now": 5, "in": {"now": "x"}, "added": 0, "more": []}]


def test_a_map_is_no_message_to_javas_indexes_but_is_one_to_those_of_protoc(keyline, broker, registry):
    source, sink = broker.topic(), broker.topic()
    text = 'syntax = "proto3"; message Outer { map<string, int32> m = 1; message Inner { int32 n = 1; } }'
    number = registry.add(f"{source.name}-value", text, "PROTOBUF")
    source.send(framed(number, bytes.fromhex(body)) for body in ("04 00 00 0801", "04 00 02 0802"))
    keyline.write("m.proto", text)
    inner = f"format: {form('protobuf', registry, ', proto_file: m.proto, message: Inner')}"
    keyline.run(job(source, sink, source=f"end: now\nformat: {form('protobuf', registry)}", sink=inner))
    assert [one.value()[5:].hex() for one in written(sink, 2)] == ["0400000801", "0400000802"]


def test_a_decimal_that_is_the_whole_key_has_no_length(keyline, broker, registry):
    topic = broker.topic()
    number = registry.add(f"{topic.name}-key", json.dumps(logical("bytes", "decimal", precision=9, scale=2)))
    topic.send([(framed(number, b"\x07\xcf"), avro_writer(registry, NUMBER)({"n": 1}, of_value(topic)))])
    assert read(keyline, topic, f"format: {form('avro', registry)}", "- map: $key").out == "19.99\n"


def test_a_private_authority_is_trusted_once_it_is_named(keyline, broker):
    with closing(Registry(keystore=broker.folder / "keystore.pem")) as registry:
        registry.add("t-value", json.dumps(NUMBER))
        text = job(f"kafka://{broker.address}/t", schema="", source=f"format: {form('avro', registry)}")
        assert "certificate" in keyline.check(text, status=1).err
        assert "{n: int}" in keyline.check(text, env={"SSL_CERT_FILE": str(broker.certificate)}).out


def test_bare_messages_by_a_schemas_file(keyline, broker):
    source, sink = broker.topic(), broker.topic()
    body = io.BytesIO()
    fastavro.schemaless_writer(body, NUMBER, {"n": 300})
    source.send([(b"\xff\0", body.getvalue())])
    keyline.write("n.avsc", json.dumps(NUMBER))
    keyline.write("n.proto", 'syntax = "proto3"; message N { int64 n = 1; }')
    reading = "end: now\nkey_format: bytes\nvalue_format: {type: avro, schema_file: n.avsc}"
    writing = "key_format: bytes\nvalue_format: {type: protobuf, proto_file: n.proto}"
    keyline.run(job(source, sink, schema="", source=reading, sink=writing))
    assert [(one.key(), one.value()) for one in written(sink, 1)] == [(b"\xff\0", b"\x08\xac\x02")]


def test_debeziums_events_in_avro(keyline, broker, registry):
    topic = broker.topic()
    row = record("Value", id="int", price=logical("bytes", "decimal", precision=5, scale=2))
    key = avro_writer(registry, record("Key", id="int"))
    event = avro_writer(registry, record("Envelope", before=["null", row], after=["null", "Value"], op="string"))
    one, two = ({"id": n, "price": Decimal("19.99")} for n in (1, 2))
    changes = [(1, {"before": None, "after": one, "op": "c"}), (2, {"before": None, "after": two, "op": "r"})]
    changes += [(1, {"before": one, "after": None, "op": "d"}), (1, None)]
    topic.send([(key({"id": n}, of_key(topic)), event(change, of_value(topic))) for n, change in changes])
    outcome = read(keyline, topic, f"format: {form('avro', registry)}\nenvelope: debezium", "- final")
    assert outcome.records == [{"id": 2, "price": 19.99}]
    assert "no record" not in outcome.err


def test_unknown_ids_and_missing_frames_are_bad_records(keyline, broker, registry):
    topic = broker.topic()
    good = avro_writer(registry, NUMBER)({"n": 1}, of_value(topic))
    unknown = framed(99, b"\2"), framed(2**31, b"\2")
    topic.send([(b"\0\0\0\1", value) for value in (*unknown, b"{}", good + b"\0", good)] + [(b"1", good)])
    formats = f"key_format: int32\nvalue_format: {form('avro', registry)}"
    assert read(keyline, topic, formats, rest="on_error: reject").records == numbered(1)
    said = [
        "no schema with the id 99",
        "no schema with",
        "no schema id",
        "bytes after its end",
        "in the key, an int32 has 4 bytes",
    ]
    assert [part in one["reason"] for part, one in zip(said, keyline.rejects(), strict=True)] == [True] * 5


def test_an_outage_is_waited_out_and_the_job_can_be_stopped(keyline, broker, registry):
    topic = broker.topic()
    versions = [avro_writer(registry, record(f"R{n}", n="long"))({"n": n}, of_value(topic)) for n in range(3)]
    text = job(topic, source=f"format: {form('avro', registry)}", rest="on_error: reject")
    with live(keyline, text) as running:
        topic.send(versions[:1])
        running.until_records(1)
        registry.outage = failure(50301, "Unavailable")
        topic.send(versions[1:2])
        running.until_said("does not answer: HTTP 503")
        assert running.stop().records == numbered(0)
    registry.outage = None
    with live(keyline, text) as running:
        running.until_records(1)
        registry.outage = 404, {"message": "no route"}
        topic.send(versions[2:])
        running.until_said("does not answer: HTTP 404")
        registry.outage = 200, {}
        asked = len(registry.requests)
        running.until(lambda: len(registry.requests) >= asked + 2)
        registry.outage = None
        assert running.until_records(2) == numbered(1, 2)
    assert keyline.rejects() == []


def test_an_absent_registry_is_one_message_at_the_start(keyline, broker):
    topic = broker.topic()
    gone = Registry()
    gone.close()
    avro = form("avro", gone)
    keyline.write("in.jsonl", "")
    for text in [
        job(topic, schema="", source=f"format: {avro}"),
        job(topic, source=f"key_format: text\nvalue_format: {avro}"),
        job("in.jsonl", topic, sink=f"format: {avro}"),
    ]:
        began = time.monotonic()
        assert keyline.run(text, status=1).err.count(f"the schema registry {gone.url} does not answer") == 1
        assert time.monotonic() - began < 30


def test_a_login_is_used_and_never_shown_or_stored(keyline, broker, registry):
    topic = broker.topic()
    registry.login = "ada:open/sesame+1"

    def writing(password, more=""):
        address = registry.url.replace("//", f"//ada:{password}@")
        return job("in.jsonl", topic, sink=f"format: {form('avro', address, more)}")

    said = keyline.run(writing("open/sesame+1"), "--state", "saved", records=numbered(1)).err
    assert len(written(topic, 1)) == 1
    said += keyline.run(writing("shut-sesame"), status=2).err
    assert "refused the login" in said
    said += keyline.check(writing("open/sesame+1", ", mistake: 1"), status=2).err
    said += keyline.check(writing("open/sesame+1")).out
    assert "sesame" not in said
    assert all(b"sesame" not in path.read_bytes() for path in (keyline.folder / "saved").rglob("*") if path.is_file())


def test_a_missing_subject_and_an_incompatible_schema(keyline, broker, registry):
    topic = broker.topic()
    avro = f"format: {form('avro', registry)}"
    assert f"no subject {topic.name}-value" in keyline.check(job(topic, schema="", source=avro), status=2).err
    registry.frozen.add(f"{topic.name}-value")
    assert "is incompatible" in keyline.run(job("in.jsonl", topic, sink=avro), records=numbered(1), status=2).err
    assert topic.messages() == []
