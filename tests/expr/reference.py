"""Generated rows, and the same expressions over them in keyline and in DuckDB."""

import json
import math
import random
import re

import duckdb

from cli.runner import read_json_lines

FAILED = "(failed)"

INTS = [0, 1, -1, 2, 3, -3, 7, 10, 15, -25, 100, 12345, 2**31, -(2**31) - 1, 2**53 + 1, 2**63 - 1, -(2**63)]
FLOATS = [0.0, -0.0, 0.5, 1.5, -2.5, 0.1, 3.0, 1e-7, 123456.789, -1e15, 1e16, 9.3e18, 1e300, "NaN", "Infinity"]
STRINGS = [
    "",
    " ",
    "a",
    "A",
    "ab",
    "héllo",
    " a b ",
    "ÉCU ß",
    "a,b,,c",
    "日本語",
    "%a_",
    "a\nb",
    "it's",
    "null",
    "\u00a0x",
]
NUMERALS = ["12", " -7 ", "2.5", "-0.125", "1e3", "true", "f", "0x1F", "9223372036854775808", "", "x", "2026-03-01"]
DATES = ["1970-01-01", "1969-12-31", "2000-02-29", "2024-12-30", "2026-01-31", "2025-10-26", "2021-01-03", "1900-03-01"]
CLOCKS = ["00:00:00", "23:59:59.999999", "00:30:00", "01:30:00", "12:34:56.5", "10:04:11.0005"]
DOCUMENTS = [{"a": {"b": [1, "x", None]}, "c d": 2.5}, {"a": 'é"\n', "": 1}, [1, [2, 3], {"a": True}], {}, [], "a", 7]


def decimals(precision, scale):
    def make(rng):
        digits = rng.choice([0, 1, scale, scale + 1, scale + 2, precision])
        unscaled = rng.choice([rng.randrange(10**digits), 10**digits - 1, 10**digits // 2])
        return f"{rng.choice(['', '-'])}{unscaled // 10**scale}.{unscaled % 10**scale:0{scale}}"

    return make


def among(values):
    return lambda rng: rng.choice(values)


def lists(values):
    return lambda rng: rng.choices([*values, None], k=rng.randrange(4))


def record(rng):
    return {"a": rng.choice([1, 2, None]), "b": rng.choice(["x", "y z", None])}


# The names of the columns, their type in a job file and in DuckDB, and how to make a value.
COLUMNS = [
    ("i j", "int", "bigint", among(INTS)),
    ("k n", "int", "bigint", lambda rng: rng.randint(-4, 6)),
    ("f g", "float", "double", among(FLOATS)),
    ("h", "float", "double", lambda rng: rng.uniform(-100, 100)),
    ("d", "decimal(10,2)", "decimal(10,2)", decimals(10, 2)),
    ("e", "decimal(18,3)", "decimal(18,3)", decimals(18, 3)),
    ("w", "decimal(38,6)", "decimal(38,6)", decimals(38, 6)),
    ("s t", "string", "varchar", among(STRINGS)),
    ("num", "string", "varchar", among(NUMERALS)),
    ("p q", "bool", "boolean", among([True, False])),
    ("dt du", "date", "date", among(DATES)),
    ("ts tu", "timestamp", "timestamp", lambda rng: f"{rng.choice(DATES)} {rng.choice(CLOCKS)}"),
    ("js", "json", "json", among(DOCUMENTS)),
    ("l m", ["int"], "bigint[]", lists([1, 2, 3])),
    ("words", ["string"], "varchar[]", lists(STRINGS)),
    ("r u", {"a": "int", "b": "string"}, "struct(a bigint, b varchar)", record),
]


def make_rows(seed, count, groups=1):
    rng = random.Random(seed)
    return [
        {"id": number, "grp": rng.randrange(groups)}
        | {name: None if rng.random() < 0.12 else make(rng) for names, _, _, make in COLUMNS for name in names.split()}
        for number in range(count)
    ]


def load(keyline, rows):
    """Writes the rows to `in.jsonl`, and gives a DuckDB in which they are the table `input`."""
    path = keyline.write("in.jsonl", rows)
    types = {"id": "bigint", "grp": "bigint"} | {name: sql for names, _, sql, _ in COLUMNS for name in names.split()}
    # DuckDB would read the text of a decimal through a float.
    read = {name: "varchar" if sql.startswith("decimal") else sql for name, sql in types.items()}
    columns = ", ".join(f"{name}::{sql} as {name}" for name, sql in types.items())
    database = duckdb.connect(config={"threads": 1, "ieee_floating_point_ops": False})
    database.execute("set timezone = 'UTC'")
    database.execute(f"create table input as select {columns} from read_json('{path}', columns = {read})")
    database.execute("pragma disable_optimizer")
    return database


def run_streams(keyline, streams, common=()):
    """Runs each list of steps after the `common` ones, in one job. Each gives records of `id` and `v`, as a dict."""
    schema = {"id": "int", "grp": "int"} | {name: ours for names, ours, _, _ in COLUMNS for name in names.split()}
    job = {
        "on_error": "reject",
        "sources": {"in": {"read": "in.jsonl", "schema": schema}},
        "streams": {"common": {"from": "in", "steps": common}}
        | {f"s{n}": {"from": "common", "steps": steps} for n, steps in enumerate(streams)},
        "sinks": {f"o{n}": {"from": f"s{n}", "write": f"out{n}.jsonl"} for n in range(len(streams))},
    }
    keyline.run(json.dumps(job, indent=1, ensure_ascii=False))
    outputs = (read_json_lines(keyline.read(f"out{n}.jsonl")) for n in range(len(streams)))
    return [{record["id"]: record["v"] for record in output} for output in outputs]


def agree(ours, theirs):
    """Whether two values' texts are the same, but for the differences that docs/expressions.md lists."""
    if ours is None or theirs is None:
        return ours is theirs
    if all(re.fullmatch(r"-?[\d.]+e\+\d+", text) for text in (ours, theirs)):
        return math.isclose(float(ours), float(theirs), rel_tol=4e-16)
    return ours in (theirs, re.sub(r"(?<![\w.])\.(?=\d)", "0.", theirs.replace("-nan", "nan")))
