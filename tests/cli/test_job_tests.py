"""`keyline test` runs a job's tests with no connector, and says what differs."""

import json
import random
import socket

import pytest

from cli.runner import block, simple_job


def run_tests(keyline, job, tests, **options):
    keyline.write("job.yaml", job + "tests:\n" + block(tests, 2))
    before = set(keyline.folder.rglob("*"))
    outcome = keyline.call("test", "job.yaml", **options)
    assert set(keyline.folder.rglob("*")) == before
    return outcome


def one_test(given, expected, more=""):
    return f"- name: it\n  given: {{in: {given}}}\n  expect: {{out: {expected}}}\n  {more}"


@pytest.fixture
def port():
    """One that listens, so that a job cannot, and to which nothing may connect."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield server.getsockname()[1]
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_it_gives_what_a_run_does(keyline):
    rng = random.Random(1)
    records = [{"k": rng.randrange(5), "at": n + rng.randrange(9), "x": rng.random()} for n in range(300)]
    steps = "- aggregate: {k: $key, end: $window_end, x: sum(x)}\n  window: {hop: 10s, every: 4s}"
    job = simple_job("{k: int, at: timestamp(s), x: float}", steps, source="key: k\ntime: at\nmax_delay: 2s")
    written = keyline.run(job, records=records).records
    rejects = [{"kind": reject["kind"]} for reject in keyline.rejects()]
    assert written and rejects
    test = one_test(json.dumps(records), json.dumps(written), f"rejects: {json.dumps(rejects)}")
    assert run_tests(keyline, job, test + "\n" + test).out == "ok      it\nok      it\n2 passed\n"


@pytest.mark.parametrize(
    ("type_", "given", "same", "other"),
    [
        ("int", "12", "'12.0'", "13"),
        ("decimal(30,2)", "1234567890123456789012.5", "1234567890123456789012.50", "1234567890123456789012.51"),
        ("float", "1", "1.0", "1.0000001"),
        ("float", "nan", "NaN", "null"),
        ("bool", "yes", "true", "false"),
        ("string", "007", "'007'", "7"),
        ("string", "'null'", '"null"', "null"),
        ("string", "~", "null", "''"),
        ("timestamp", "2026-03-01 10:00", "2026-03-01T11:00:00+01:00", "2026-03-01 10:00:00.001"),
        ("timestamp(s)", "60", "60", "1970-01-01 00:01:01"),
        ("date('%d.%m.%Y')", "02.03.2026", "2026-03-02", "2026-02-03"),
        ("json", "{a: 1.0, b: [x]}", "{b: [x], a: 1}", "{a: '1', b: [x]}"),
        ("bytes", "AAE=", "AAE=", "AAI="),
    ],
)
def test_values_are_compared_by_type(keyline, type_, given, same, other):
    job = simple_job(json.dumps({"x": type_}))
    run_tests(keyline, job, one_test(f"[{{x: {given}}}]", f"[{{x: {same}}}]"))
    assert "`x` is" in run_tests(keyline, job, one_test(f"[{{x: {given}}}]", f"[{{x: {other}}}]"), status=1).out


@pytest.mark.parametrize(
    ("expected", "said"),
    [
        ("[{n: 1, r: {a: 5}}, {n: 2, r: {a: 7}}]", "`r.a` is 6, not 7"),
        ("[{n: 1, r: {a: 5}}, {n: 2}]", '`r` is {"a":6}, not null'),
        ("[{n: 1, r: {a: 5}}]", 'is 2, not 1\n    got      {"n":2,"r":{"a":6}}  (record 2)'),
        ("[{n: 1, r: {a: 5}}, {n: 1, r: {a: 5}}, {n: 2, r: {a: 6}}]", 'is 2, not 3\n    expected {"n":1,'),
        ("[{n: 2, r: {a: 6}}, {n: 1, r: {a: 5}}]", "in another order"),
        ("[{n: 1, r: {a: 5, b: null}}, {n: 2, r: {a: 6}}]", "no field `b`"),
        ("[{n: 1.5}]", 'field "n" is int'),
        ("[]", "is 2, not 0"),
    ],
)
def test_a_failure_says_what_differs_and_the_other_tests_run(keyline, expected, said):
    tests = one_test("[{n: 1, r: {a: 5}}, {n: 2, r: {a: 6}}]", expected) + "\n" + one_test("[]", "[]")
    out = run_tests(keyline, simple_job("{n: int, r: {a: int}}"), tests, status=1).out
    assert out.startswith("FAILED  it (job.yaml:11)\n  sink `out` differs:\n")
    assert said in out
    assert out.endswith("ok      it\n1 passed, 1 failed\n")


@pytest.mark.parametrize(
    ("tests", "said"),
    [
        ("[]", "has no `tests`"),
        ("- {name: a, given: {inn: []}, expect: {}}", "did you mean `in`?"),
        ("- {name: a, given: {}, expect: {main: []}}", "no sink `main`"),
        ("- {name: a, given: {}, expected: {}}", "no entry `expected`"),
        (one_test("{n: 1}", "[]"), "a list of records"),
        (one_test("[{$key: 1, n: 1}]", "[]"), "no `$key`"),
        (one_test("[{n: 1}]", "[{$key: 1, n: 1}]"), "no `$key`"),
        (one_test("[{$value: {}, n: 1}]", "[]"), "either fields or `$value`"),
        (one_test("[]", "[]", "rejects: [{kind: early}]"), "`bad` or `late`"),
    ],
)
def test_a_wrong_test_is_refused(keyline, tests, said):
    assert said in run_tests(keyline, simple_job("{n: int}"), tests, status=2).err


def test_a_line_that_yaml_splits_is_refused(keyline):
    job = simple_job("", source="format: text")
    assert "whole line in quotes" in run_tests(keyline, job, one_test("[box sshd: hello]", "[]"), status=2).err
    run_tests(keyline, job, one_test("['box sshd: hello']", "[{line: 'box sshd: hello'}]"))


def test_an_interval_is_expected_as_it_is_written(keyline):
    job = simple_job("{n: int}", "- map: {wait: interval (n) minutes}")
    run_tests(keyline, job, one_test("[{n: 2}]", "[{wait: '00:02:00'}]"))


def test_bad_records(keyline):
    given = "[{n: 1}, {n: x}]"
    stopped = run_tests(keyline, simple_job("{n: int}"), one_test(given, "[{n: 1}]"), status=1).out
    assert 'the job stopped: job.yaml:12: field "n" is int' in stopped
    job = simple_job("{n: int}", top="on_error: reject\nrejects: aside.jsonl")
    assert "note: job.yaml:14: set aside as bad" in run_tests(keyline, job, one_test(given, "[{n: 1}]")).out
    run_tests(keyline, job, one_test(given, "[{n: 1}]", "rejects: [{kind: bad, reason: is int}]"))
    for rejects in ("[]", "[{kind: late}]", "[{kind: bad, reason: overflow}]"):
        run_tests(keyline, job, one_test(given, "[{n: 1}]", f"rejects: {rejects}"), status=1)


@pytest.mark.parametrize(
    ("read", "source", "given"),
    [
        ("no.csv.gz", 'format: {type: csv, decimal_mark: ",", header: true}', "[{n: 1.5}, '\"2,5\"']"),
        ("no.avro", "", "[{n: 1.5}, {n: 2.5}]"),
        ("-", "format: {type: regex, pattern: 'n=(?<n>.*)'}", "[{n: 1.5}, n=2.5]"),
        ("tcp://127.0.0.1:PORT", "", "[{n: 1.5}, '{broken', {n: 2.5}]"),
        ("kafka://127.0.0.1:PORT/t", "format: {type: avro, registry: 'http://127.0.0.1:PORT'}", "[{n: 1.5}, {n: 2.5}]"),
    ],
)
def test_any_source(keyline, port, read, source, given):
    job = simple_job("{n: float}", read=read, source=source).replace("PORT", str(port))
    run_tests(keyline, job, one_test(given, "[{n: 1.5}, {n: 2.5}]"))


def test_the_variables_of_topics(keyline, port):
    job = f"""
sources:
  in: {{read: "kafka://127.0.0.1:{port}/in", schema: {{n: int}}, max_delay: 0s}}
streams:
  main:
    from: in
    steps:
      - aggregate: {{start: $window_start, n: sum(n + $offset + $partition), by: "last($headers->>'by')"}}
        window: {{tumble: 1h}}
sinks:
  out:
    from: main
    write: kafka://127.0.0.1:{port}/out
    format: {{type: avro, registry: "http://127.0.0.1:{port}"}}
    headers: {{total: n}}
rejects: kafka://127.0.0.1:{port}/rejects
"""
    given = "[{$key: a, $time: 2026-03-01 10:30, n: 10}, {$key: a, $partition: 2, $headers: {by: me}, n: 20}]"
    expected = "[{$key: a, $headers: {total: 33}, start: 2026-03-01 10:00, n: 33, by: me}]"
    run_tests(keyline, job, one_test(given, expected))
    wrong = one_test(given, expected.replace("$key: a", "$key: b"))
    assert '`$key` is "a", not "b"' in run_tests(keyline, job, wrong, status=1).out


def test_requests_and_replies(keyline, port):
    job = f"""
sources:
  in: {{read: "http://127.0.0.1:{port}/in", schema: {{n: int}}}}
streams:
  main: {{from: in, steps: [filter: n > 0, set: {{by: $headers->>'by'}}]}}
sinks:
  out: {{from: main, reply: in, status: 200 + n}}
"""
    given = "[{n: 0}, {n: x}, {n: 1, $headers: {by: me}}]"
    run_tests(keyline, job, one_test(given, "[{n: 1, by: me, $status: 201}]", "rejects: [{kind: bad}]"))
    wrong = run_tests(keyline, job, one_test(given, "[{n: 1, by: me, $status: 200}]"), status=1)
    assert "`$status` is 201, not 200" in wrong.out


def test_envelopes(keyline):
    keyed = "key_format: json, value_format: json, envelope: upsert"
    job = f"""
sources:
  rows: {{read: rows, {keyed}, key_schema: int, schema: {{id: int, n: int}}}}
  events: {{read: events, envelope: debezium, schema: {{id: int, n: int}}, key: id}}
sinks:
  as_events: {{from: rows, write: a, envelope: debezium}}
  as_rows: {{from: events, write: b, {keyed}}}
"""
    rows = "[{$key: 1, id: 1, n: 5}, {$key: 1, $value: null}]"
    events = "[{op: c, after: {id: 1, n: 5}}, {op: d, before: {id: 1, n: 5}}]"
    test = (
        f"- name: it\n  given: {{rows: {rows}, events: {events}}}\n  expect: {{as_rows: {rows}, as_events: {events}}}"
    )
    run_tests(keyline, job, test)


def test_sources_come_in_the_order_given_but_tables_first(keyline):
    job = """
sources:
  a: {read: a, schema: {k: int}, key: k}
  b: {read: b, schema: {k: int}, key: k}
  names: {read: c, schema: {k: int, name: string}, key: k, envelope: upsert}
streams:
  named:
    from: [a, b]
    steps:
      - {lookup: names, as: row}
      - map: row.name
  listed:
    from: named
    steps: [key_by: 1, aggregate: {all: list($value)}, final]
sinks:
  each: {from: named, write: each}
  all: {from: listed, write: all}
"""
    tests = """
- name: it
  given: {b: [{k: 1}, {k: 2}], a: [{k: 3}], names: [{k: 1, name: x}, {k: 2, name: y}, {k: 3, name: z}]}
  expect: {all: [{all: [x, y, z]}], each: [z, x, y]}
"""
    run_tests(keyline, job, tests)


def test_a_secret_is_not_shown(keyline):
    job = simple_job("{n: int}", "- map:\n    token: >-\n      '${TOKEN}'\n    nothing: null")
    out = run_tests(keyline, job, one_test("[{n: 1}]", "[{token: x}]"), env={"TOKEN": "hunter2"}, status=1).out
    assert '`token` is "${TOKEN}", not "x"' in out
