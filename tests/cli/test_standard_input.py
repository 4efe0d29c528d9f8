"""Standard input as a live source."""

import os
import time

import pytest

from cli.live import SILENT_SENSOR, both_reactors, is_silent, next_lines, next_records, stop
from cli.runner import simple_job
from cli.running import running, send, wait_until

TIMED = "time: at\nmax_delay: 0s\n"
READINGS = "{sensor: string, at: timestamp(ms)}"


@both_reactors
@pytest.mark.parametrize(
    ("schema", "source", "first", "second"),
    [
        ("{n: int}", "format: json", b'{"n":1}\n', b'{"n":2}\n'),
        ("{n: int}", "format: json", b'\xef\xbb\xbf{"n":1}\r\n', b'\n{"n":2}\r\n'),
        ("{n: int}", "format: json", b'[{"n":1}\n', b',{"n":2}\n'),
        ("{n: int}", "format: json", b'{\n  "n": 1\n}\n', b'{\n  "n": 2\n}\n'),
        ("{n: int}", "format: csv", b"n\n1\n", b"2\n"),
        ("{n: int}", "format: csv", b'\xef\xbb\xbfA title\r\nx;"n"\r\n"a\r\nb";1\r\n', b"c;2\r\n"),
        ("{n: int}", "format: {type: csv, header: false}", b"1\n", b"2\n"),
        ("{n: int}", "format: {type: csv, encoding: utf-16le}", "n\n1\n".encode("utf-16le"), "2\n".encode("utf-16le")),
        ("{n: int}", "format: {type: regex, pattern: '(?P<n>.*)'}", b"1\n", b"2\n"),
        ("{n: int}", "key_format: text\nvalue_format: json", b'k\t{"n":1}\n', b'k\t{"n":2}\n'),
        ("", "format: text", b"1\n", b"2\n"),
    ],
)
def test_a_line_comes_out_before_any_more_is_piped_in(keyline, reactor, schema, source, first, second):
    steps = "" if schema else "- map:\n    n: cast(line as int)"
    keyline.write("job.yaml", simple_job(schema, steps, read="-", source=source))
    with running(keyline, env=reactor) as process:
        for n, text in enumerate([first, second], 1):
            process.stdin.write(text)
            process.stdin.flush()
            assert next_records(process) == [{"n": n}]


@both_reactors
def test_with_idle_a_session_closes_while_nothing_comes(keyline, reactor):
    keyline.write("job.yaml", simple_job(READINGS, SILENT_SENSOR, read="-", source=TIMED + "idle: 100ms"))
    with running(keyline, env=reactor) as process:
        sent = time.monotonic()
        send(process, [{"sensor": "a", "at": 1000}, {"sensor": "a", "at": 1100}], results=0)
        assert next_records(process) == [{"sensor": "a", "readings": 2}]
        assert time.monotonic() - sent >= 0.3
        send(process, [{"sensor": "a", "at": 1200}, {"sensor": "b", "at": 900_000}], results=0)
        assert next_records(process) == [{"sensor": "b", "readings": 1}]
        stop(process)
    assert [reject["kind"] for reject in keyline.rejects()] == ["late"]


def test_without_idle_time_stands_still(keyline):
    keyline.write("job.yaml", simple_job(READINGS, SILENT_SENSOR, read="-", source=TIMED))
    with running(keyline) as process:
        send(process, [{"sensor": "a", "at": 0}, {"sensor": "b", "at": 1000}], results=0)
        assert next_records(process) == [{"sensor": "a", "readings": 1}]
        assert is_silent(process, 1)
        process.stdin.close()
        assert next_records(process) == [{"sensor": "b", "readings": 1}]


def test_with_idle_a_key_expires_while_nothing_comes(keyline):
    steps = "- key_by: sensor\n- latest:\n  ttl: 300ms\n- changes\n- map: {op: op}"
    keyline.write("job.yaml", simple_job(READINGS, steps, read="-", source=TIMED + "idle: 100ms"))
    with running(keyline) as process:
        send(process, [{"sensor": "a", "at": 1000}], results=0)
        assert next_lines(process, 2) == '{"op":"c"}\n{"op":"d"}\n'


@both_reactors
@pytest.mark.parametrize("has_writer", [True, False])
def test_a_named_pipe_is_waited_for_until_its_writer_or_a_stop_comes(keyline, reactor, has_writer):
    os.mkfifo(keyline.folder / "in.jsonl")
    keyline.write("job.yaml", simple_job("{n: int}"))
    with running(keyline, "--state", "saved", env=reactor) as process:
        wait_until((keyline.folder / "saved/manifest").exists)
        assert is_silent(process)
        if has_writer:
            keyline.write("in.jsonl", [{"n": 1}])
            assert next_records(process) == [{"n": 1}]
            assert process.wait() == 0
        else:
            stop(process)
