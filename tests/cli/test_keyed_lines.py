"""Lines that carry a key, in and out."""

import pytest

from cli.runner import simple_job

WITH_KEYS = "- map: {k: $key, v: $value}"


def formats(key, value="json", key_schema=None):
    return f"key_format: {key}\nvalue_format: {value}\n" + (f"key_schema: {key_schema}\n" if key_schema else "")


def with_sink(job, entries):
    return job.replace('write: "-"}', f'write: "-", {entries}}}')


@pytest.mark.parametrize(
    ("source", "schema", "text", "expected"),
    [
        (
            formats("text"),
            "{n: int}",
            'a b\t{"n":1}\r\n\n\t{"n":2}\nc\t',
            [("a b", {"n": 1}), (None, {"n": 2}), ("c", None)],
        ),
        (formats("text", "text"), None, "\ufeffa\tx\ty\nb\t", [("a", {"line": "x\ty"}), ("b", None)]),
        (formats("text", "text", "date"), "int", "2026/1/2\t07\n", [("2026-01-02", 7)]),
        (formats("json", "json", "{id: int}"), "[int]", '{"ID":"1","x":0}\t[1]\n', [({"id": 1}, [1])]),
        (
            formats("csv", "{type: csv, separator: ;}", "{a: string, b: int}"),
            "{s: string, n: float}",
            '"x,y",1\t"p;""q";NA\nz,\t\n',
            [({"a": "x,y", "b": 1}, {"s": 'p;"q', "n": None}), ({"a": "z", "b": None}, None)],
        ),
        (
            formats("{type: regex, pattern: 'user-(?<value>\\d+)'}", "{type: regex, pattern: 'n=(?<n>\\d+)'}", "int"),
            "{n: int}",
            "user-7\tn=3\nuser-8\t\n",
            [(7, {"n": 3}), (8, None)],
        ),
        (formats("text") + "key_separator: '::'", "{s: string}", 'a:b::{"s":"::"}\n', [("a:b", {"s": "::"})]),
        (
            formats("json", key_schema="{id: int}") + "key: $key.id + n",
            "{n: int}",
            '{"id":1}\t{"n":2}',
            [(3, {"n": 2})],
        ),
    ],
)
def test_reading(keyline, source, schema, text, expected):
    keyline.write("in.tsv", text)
    outcome = keyline.run(simple_job(schema, WITH_KEYS, read="in.tsv", source=source))
    assert [(record["k"], record["v"]) for record in outcome.records] == expected


@pytest.mark.parametrize("key_schema", ["{a: int, b: string}", None])
def test_keys_are_equal_when_their_values_are(keyline, key_schema):
    spellings = ['{"a":1,"b":"é"}', '{ "b": "\\u00e9", "a": 1.0 }', '{"a":10,"b":"é"}']
    steps = "- aggregate: {k: $key, n: count(*)}\n- final"
    job = simple_job("{}", steps, read="-", source=formats("json", key_schema=key_schema)).replace("{}", "{x: int}")
    outcome = keyline.run(job, stdin="".join(key + '\t{"x":0}\n' for key in spellings))
    assert outcome.records == [{"k": {"a": 1, "b": "é"}, "n": 2}, {"k": {"a": 10, "b": "é"}, "n": 1}]


def test_bad_lines_are_set_aside_with_their_place_and_cause(keyline):
    keyline.write("in.txt", b'1\t1,a\n2 2,b\nx\t3,c\n4\ty,d\n5\t5\n\xff\t6,f\n7\t7,"g\n8\t8,h\n')
    source = formats("text", "csv", "int")
    steps = "- map: {k: $key, n: n, line: $offset}"
    job = simple_job("{n: int, s: string}", steps, read="in.txt", source=source, top="on_error: reject")
    assert keyline.run(job).records == [{"k": 1, "n": 1, "line": 1}, {"k": 8, "n": 8, "line": 8}]
    assert [(reject["position"], reject["reason"]) for reject in keyline.rejects()] == [
        ("in.txt:2", "the line has no tab after its key"),
        ("in.txt:3", 'in the key, the value is int, but holds "x"'),
        ("in.txt:4", 'field "n" is int, but holds "y"'),
        ("in.txt:5", "the row has 1 cell, but the schema has 2"),
        ("in.txt:6", "in the key, the text is not valid UTF-8"),
        ("in.txt:7", "a quote is never closed"),
    ]


def test_the_culprit_is_underlined_in_its_line(keyline):
    job = simple_job("{n: int}", read="-", source=formats("text") + "key_separator: '|'")
    lines = keyline.run(job, stdin='abc|{"n":12.5}\n', status=1).err.splitlines()
    assert lines[2].index("^^^^") == lines[1].index("12.5")


@pytest.mark.parametrize(
    ("sink", "expected"),
    [
        ("key_format: text, value_format: json", 'a,b\t{"k":"a,b","n":1}\n\t{"k":null,"n":2}\n'),
        ("key_format: json, value_format: csv, key_separator: ' => '", '"a,b" => "a,b",1\n => ,2\n'),
        ("key_format: csv, value_format: json, envelope: upsert", '"a,b"\t{"k":"a,b","n":1}\n\t{"k":null,"n":2}\n'),
    ],
)
def test_writing(keyline, sink, expected):
    job = with_sink(simple_job("{k: string, n: int}", source="key: k"), sink)
    assert keyline.run(job, records=[{"k": "a,b", "n": 1}, {"n": 2}]).out == expected


@pytest.mark.parametrize(
    ("key", "value", "cause"),
    [
        ("a::b", "x", "separates"),
        ("a:", "x", "separates"),
        ("a\nb", "x", "key holds a line break"),
        ("", "x", "key is empty"),
        ("a", "x\ny", "value holds a line break"),
        ("a", "x\r", "value holds a line break"),
        ("a", "", "tombstone"),
    ],
)
def test_what_would_break_a_line_is_a_bad_record(keyline, key, value, cause):
    job = simple_job("{k: string, v: string}", "- map: v", source="key: k", top="on_error: reject")
    job = with_sink(job, "key_format: text, value_format: text, key_separator: '::'")
    records = [{"k": ":p", "v": "q::"}, {"k": key, "v": value}, {"k": "r"}]
    assert keyline.run(job, records=records).out == ":p::q::\nr::\n"
    [reject] = keyline.rejects()
    assert cause in reject["reason"]


@pytest.mark.parametrize(
    ("source", "sink", "message"),
    [
        ("key_format: text", "", "`key_format` needs `value_format`"),
        ("value_format: json", "", "`value_format` needs `key_format`"),
        (formats("text") + "format: json", "", "cannot stand beside `format`"),
        ("key_schema: int", "", "only under `key_format`"),
        ("key_separator: ','", "", "lines that carry a key"),
        (formats("csv"), "", "needs `key_schema`"),
        (formats("text", key_schema="[int]"), "", "in the key, the format text reads one plain value"),
        (formats("text", "{type: csv, header: true}"), "", "remove `header`"),
        ("envelope: upsret", "", "`upsert`"),
        ("envelope: upsert", "", "a table needs keys"),
        ("envelope: debezium\nkey: n", "", "`- final` for each key's last row, `- updates`"),
        ("envelope: upsert\nkey: n", "envelope: none", "`envelope: upsert` or `envelope: debezium`"),
        ("key: n", "envelope: upsert", "only under `key_format`"),
        ("", "key_format: text, value_format: json, envelope: upsert", "has no keys"),
        ("key: n", "key_format: regex, value_format: json", "only for reading"),
        ("format: {type: json, decimals: text}", "", "about Debezium"),
    ],
)
def test_mistakes(keyline, source, sink, message):
    job = simple_job("{n: int}", source=source)
    assert message in keyline.check(with_sink(job, sink) if sink else job, status=2).err
