"""Length-delimited Protobuf files, against Python's own library."""

import datetime as dt
import io
import random

import pytest
from google.protobuf import json_format, proto

from cli.protos import message_class
from cli.runner import simple_job
from cli.schemas import EPOCH, as_json, copy_job, exact_records, random_text, random_whole

SCALARS = [
    "double",
    "float",
    "int32",
    "int64",
    "uint32",
    "uint64",
    "sint32",
    "sint64",
    "fixed32",
    "fixed64",
    "sfixed32",
    "sfixed64",
    "bool",
    "string",
    "bytes",
]
FILES = {
    "shop/money.proto": 'syntax = "proto3"; package shop; message Money { int64 cents = 1; string unit = 2; }',
    "shop/all.proto": f"""
        syntax = "proto3";
        package shop;
        import "google/protobuf/struct.proto";
        import "google/protobuf/timestamp.proto";
        import "google/protobuf/wrappers.proto";
        import "shop/money.proto";
        enum Colour {{ NONE = 0; RED = 1; BELOW = -1; }}
        message Tree {{ int32 n = 1; repeated Tree kids = 2; map<int32, Money> prices = 3; }}
        message All {{
          {" ".join(f"{kind} one_{kind} = {n + 1}; repeated {kind} many_{kind} = {n + 21};" for n, kind in enumerate(SCALARS))}
          optional int32 maybe = 40;
          Colour colour = 41;
          repeated Colour colours = 42 [packed = false];
          Money price = 43;
          repeated Money prices = 44;
          map<string, int64> counts = 45;
          oneof choice {{ string word = 46; Money sum = 47; }}
          google.protobuf.Timestamp at = 48;
          google.protobuf.Int64Value wrapped = 49;
          google.protobuf.StringValue note = 50;
          Tree tree = 51;
          google.protobuf.Struct extra = 100000;
        }}""",
}
FORMAT = "{type: protobuf, proto_file: protos/shop/all.proto, message: All}"


@pytest.fixture(scope="module")
def everything():
    return message_class(FILES, "shop.All")


def delimited(*messages):
    out = io.BytesIO()
    for message in messages:
        proto.serialize_length_prefixed(message, out)
    return out.getvalue()


def random_scalar(field, chance):
    match field.cpp_type:
        case field.CPPTYPE_DOUBLE | field.CPPTYPE_FLOAT:
            return chance.randrange(-4000, 4000) / 8
        case field.CPPTYPE_INT32 | field.CPPTYPE_INT64:
            return random_whole(chance, 32 if field.cpp_type == field.CPPTYPE_INT32 else 64)
        case field.CPPTYPE_UINT32 | field.CPPTYPE_UINT64:
            return chance.getrandbits(32 if field.cpp_type == field.CPPTYPE_UINT32 else 64)
        case field.CPPTYPE_BOOL:
            return chance.random() < 0.5
        case field.CPPTYPE_ENUM:
            return chance.choice([0, 1, -1, 77])
    return chance.randbytes(3) if field.type == field.TYPE_BYTES else random_text(chance)


def is_map(field):
    return field.message_type is not None and field.message_type.GetOptions().map_entry


def fill(message, chance, depth=0):
    message.SetInParent()
    if message.DESCRIPTOR.name == "Timestamp":
        message.seconds, message.nanos = random_whole(chance, 33), chance.randrange(1_000_000) * 1000
        return message
    if message.DESCRIPTOR.name == "Struct":
        return json_format.ParseDict({"a": [1.5, None, "x", {}], "b": {"c": True}}, message)
    for field in message.DESCRIPTOR.fields:
        for _ in range(chance.randrange(3) if depth < 4 else 0):
            place = getattr(message, field.name)
            if is_map(field):
                key, value = field.message_type.fields
                if value.message_type:
                    fill(place[random_scalar(key, chance)], chance, depth + 1)
                else:
                    place[random_scalar(key, chance)] = random_scalar(value, chance)
            elif field.message_type:
                fill(place.add() if field.is_repeated else place, chance, depth + 1)
            elif field.is_repeated:
                place.append(random_scalar(field, chance))
            else:
                setattr(message, field.name, random_scalar(field, chance))
    return message


def plain(field, value):
    if field.enum_type:
        symbol = field.enum_type.values_by_number.get(value)
        return symbol.name if symbol else str(value)
    return as_dict(value) if field.message_type else value


def as_dict(message):
    match message.DESCRIPTOR.name:
        case "Timestamp":
            return EPOCH + dt.timedelta(seconds=message.seconds, microseconds=message.nanos // 1000)
        case "Int64Value" | "StringValue":
            return message.value
        case "Struct":
            return json_format.MessageToDict(message)
    result = {}
    for field in message.DESCRIPTOR.fields:
        value = getattr(message, field.name)
        if is_map(field):
            result[field.name] = {key: plain(field.message_type.fields[1], value[key]) for key in value}
        elif field.is_repeated:
            result[field.name] = [plain(field, item) for item in value]
        else:
            result[field.name] = (
                None if field.has_presence and not message.HasField(field.name) else plain(field, value)
            )
    return result


def run_on(keyline, content, schema="", *, top="", **options):
    for name, text in FILES.items():
        keyline.write(f"protos/{name}", text)
    keyline.write("in.bin", content)
    return keyline.run(simple_job(schema, read="in.bin", source=f"format: {FORMAT}", top=top), **options)


def sized(body):
    assert len(body) < 1 << 21
    return bytes([len(body) & 127 | 128, len(body) >> 7 & 127 | 128, len(body) >> 14]) + body


@pytest.mark.parametrize("seed", range(3))
def test_random_messages_agree_with_pythons_library(keyline, everything, seed):
    chance = random.Random(seed)
    messages = [everything()] + [fill(everything(), chance) for _ in range(200)]
    assert exact_records(run_on(keyline, delimited(*messages))) == as_json([as_dict(one) for one in messages])
    keyline.run(copy_job("in.bin", "out.bin", f"format: {FORMAT}", FORMAT))
    with open(keyline.folder / "out.bin", "rb") as file:
        assert list(iter(lambda: proto.parse_length_prefixed(everything, file), None)) == messages


def test_messages_that_are_joined_merge(keyline, everything):
    chance = random.Random(7)
    bodies = [b"".join(fill(everything(), chance).SerializeToString() for _ in range(3)) for _ in range(50)]
    outcome = run_on(keyline, b"".join(map(sized, bodies)))
    assert exact_records(outcome) == as_json([as_dict(everything.FromString(body)) for body in bodies])


def test_a_declared_schema_picks_and_converts(keyline, everything):
    message = everything(colour=77, one_uint64=5, counts={"a": 1, "b": 2}, price={"cents": 3}, colours=[1])
    schema = "{colour: int, ONE_UINT64: int, counts: {b: float}, price: json, colours: [int], other: int}"
    outcome = run_on(keyline, delimited(message), schema)
    assert outcome.out == (
        '{"colour":77,"ONE_UINT64":5,"counts":{"b":2.0},"price":{"cents":3,"unit":""},"colours":[1],"other":null}\n'
    )
    assert 'had the field "other"' in outcome.err
    listed = run_on(keyline, delimited(everything(counts={"a": 1})), "{counts: [{key: string, value: int}]}")
    assert listed.records == [{"counts": [{"key": "a", "value": 1}]}]


def test_proto2_has_defaults_groups_and_required_fields(keyline):
    text = """message Old { required int32 id = 1; optional string unit = 2 [default = "each"]; optional int32 n = 3;
                            repeated group Part = 4 { optional int32 size = 5; } }"""
    old = message_class({"old.proto": 'syntax = "proto2"; ' + text}, "Old")
    keyline.write("old.proto", text)
    keyline.write("in.bin", delimited(old(id=0, part=[{"size": 2}])))
    form = "{type: protobuf, proto_file: old.proto}"
    outcome = keyline.run(simple_job("", read="in.bin", source=f"format: {form}"), "--quiet")
    assert (outcome.records, outcome.err) == ([{"id": 0, "unit": "each", "n": None, "part": [{"size": 2}]}], "")
    keyline.run(copy_job("in.bin", "out.bin", f"format: {form}", form))
    assert (keyline.folder / "out.bin").read_bytes() == delimited(old(id=0, unit="each", part=[{"size": 2}]))
    assert 'needs the field "id"' in keyline.check(copy_job("in.jsonl", schema="{n: int}", sink=form), status=2).err


def test_confluents_and_googles_own_imports_need_no_files(keyline):
    keyline.write(
        "a.proto",
        """syntax = "proto3"; import "confluent/meta.proto"; import "confluent/type/decimal.proto";
        import "google/type/date.proto";
        message A { confluent.type.Decimal price = 1 [(confluent.field_meta) = { doc: "net" }]; google.type.Date day = 2; }""",
    )
    body = bytes.fromhex("0a06 0a02ff06 1802  1207 08ea0f 1003 1801")
    keyline.write("in.bin", bytes([len(body)]) + body)
    form = "{type: protobuf, proto_file: a.proto}"
    schema = "{price: 'decimal(5,2)', day: date}"
    assert (
        keyline.run(simple_job(schema, read="in.bin", source=f"format: {form}")).out
        == '{"price":-2.50,"day":"2026-03-01"}\n'
    )
    keyline.run(copy_job("in.bin", "out.bin", f"format: {form}", form))
    assert (keyline.folder / "out.bin").read_bytes() == bytes([len(body)]) + body


def nested_trees(depth):
    body = b""
    for _ in range(depth):
        body = b"\x12" + sized(body)
    return b"\x9a\x03" + sized(body)


@pytest.mark.parametrize(
    ("body", "said"),
    [
        (b"\x18", "ends too early"),
        (b"\x1a\x00", "field 3 (one_int32) holds no int32"),
        (b"\x72\x01\xff", 'field "one_string" is not valid UTF-8'),
        (b"\x72\xff\xff\xff\xff\x7f", "over the limit of 64 MiB"),
        (b"\x00\x00", "impossible number"),
        (b"\xfb\x07" * 5000, "nested more than 256"),
        (nested_trees(1000), "nested more than 256"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_message_leaves_its_neighbours_alone(keyline, body, said):
    outcome = run_on(keyline, sized(b"\x18\x01") + sized(body) + sized(b"\x18\x03"), top="on_error: reject")
    assert [one["one_int32"] for one in outcome.records] == [1, 3]
    [reject] = keyline.rejects()
    assert reject["position"] == "in.bin:2"
    assert said in reject["reason"]


def test_lengths_that_lie(keyline):
    assert "in the middle of this record" in run_on(keyline, sized(b"\x18\x01")[:-1], status=1).err
    assert "limit of 64 MiB" in run_on(keyline, b"\xff\xff\xff\x7f", status=1).err


def test_changed_bytes_never_crash_the_reader(keyline, everything):
    chance = random.Random(1)
    bodies = [bytearray(fill(everything(), chance).SerializeToString()) for _ in range(500)]
    for body in bodies:
        body[chance.randrange(len(body))] = chance.randrange(256)
    outcome = run_on(keyline, b"".join(sized(bytes(body)) for body in bodies), top="on_error: reject")
    assert len(exact_records(outcome)) + keyline.read("job.rejects.jsonl").count("\n") == len(bodies)


@pytest.mark.parametrize(
    ("text", "options", "said"),
    [
        ("message A { int32 n = 1 }", "", 'a.proto:1:44: Expected ";"'),
        ("message A { B b = 1; }", "", '"B" is not defined'),
        ('import "b.proto"; message A {}', "", "b.proto cannot be found"),
        ('import "a.proto"; message A {}', "", "imports itself"),
        ("message A {} message B {}", ", message: C", "no message `C`; there are: A, B"),
        ("message A {" * 300, "", "nested more than 256"),
    ],
    ids=range(6),
)
def test_a_wrong_proto_file_is_refused(keyline, text, options, said):
    keyline.write("a.proto", 'syntax = "proto3"; ' + text)
    job = simple_job("", source=f"format: {{type: protobuf, proto_file: a.proto{options}}}")
    assert said in keyline.check(job, status=2).err


@pytest.mark.parametrize(
    ("schema", "row", "status", "said"),
    [
        ("{nothing: int}", {}, 2, 'has no field "nothing"'),
        ("{price: int}", {}, 2, "but shop.Money in the message"),
        ("{one_uint32: int}", {"one_uint32": -1}, 1, "holds -1, which cannot be written as uint32"),
        ("{colour: string}", {"colour": "PINK"}, 1, "holds PINK, which cannot be written as shop.Colour"),
        ("{many_bool: [bool]}", {"many_bool": [None]}, 1, "holds null"),
        ("{word: string, sum: {cents: int}}", {"word": "a", "sum": {}}, 1, "oneof"),
    ],
)
def test_a_sink_loses_nothing_to_its_message(keyline, schema, row, status, said):
    run_on(keyline, b"")
    assert said in keyline.run(copy_job("in.jsonl", "out.bin", "", FORMAT, schema), records=[row], status=status).err
