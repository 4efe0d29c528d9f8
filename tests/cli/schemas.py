"""What the tests of Avro, Protobuf and the registry share."""

import base64
import datetime as dt
import json
import uuid
from decimal import Decimal

from cli.runner import simple_job

EPOCH = dt.datetime(1970, 1, 1, tzinfo=dt.UTC)


def record(name="R", /, **fields):
    """A field is its type, or a tuple of that and its other attributes."""
    pairs = {key: value if isinstance(value, tuple) else (value, {}) for key, value in fields.items()}
    return {
        "type": "record",
        "name": name,
        "fields": [{"name": key, "type": kind, **more} for key, (kind, more) in pairs.items()],
    }


def logical(kind, name, /, **more):
    return {"type": kind, "logicalType": name, **more}


def copy_job(read="in.avro", write="out.avro", source="", sink="", schema=""):
    job = simple_job(schema, read=read, source=source)
    return job.replace('write: "-"', f"write: {write}" + (f", format: {sink}" if sink else ""))


def time_text(moment):
    digits = "seconds" if moment.microsecond == 0 else "microseconds" if moment.microsecond % 1000 else "milliseconds"
    return moment.isoformat(timespec=digits).replace("+00:00", "Z")


def as_json(value):
    """What JSON output holds for a value of Python's, if its numbers are read as decimals."""
    match value:
        case dict():
            return {str(key): as_json(item) for key, item in value.items()}
        case list():
            return [as_json(item) for item in value]
        case bytes():
            return base64.b64encode(value).decode()
        case float():
            return Decimal(repr(value))
        case dt.datetime():
            return time_text(value)
        case dt.date() | uuid.UUID():
            return str(value)
    return value


def exact_records(outcome):
    return [json.loads(line, parse_float=Decimal) for line in outcome.out.split("\n")[:-1]]


def random_text(chance):
    return "".join(chance.choices('ab "\\\n\0é€😀', k=chance.choice([0, 1, 3, 9, 200])))


def random_whole(chance, bits):
    return chance.randrange(-(1 << (size := chance.randrange(bits))), 1 << size)
