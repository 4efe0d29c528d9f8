"""The command line, addresses, signals and what the runner says."""

import contextlib
import gzip
import os
import pty
import re
import signal
import time

import pytest

from cli.runner import TIMEOUT_SECONDS, json_lines, simple_job

COPY = simple_job("{n: int}")
NUMBERS = [{"n": n} for n in range(3)]


def test_version_and_help(keyline):
    assert re.fullmatch(r"keyline \d+\.\d+\.\d+\n", keyline.call("--version").out)
    assert "--checkpoint-every DURATION" in keyline.call("run", "--help").out
    assert "check" in keyline.call(status=2).err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--shards 0", "from 1 to 256"),
        ("--shards -1", "--shards"),
        ("--shards 2x", "from 1 to 256"),
        ("--shards 99999999999", "from 1 to 256"),
        ("--memory 1MiB", "at least 64MiB"),
        ("--memory lots", "`2GiB`"),
        ("--state s --checkpoint-every 5", "`10s`"),
        ("--reset main.aggregate", "--state DIR"),
        ("--source in.jsonl", "NAME=ADDRESS"),
        ("--source inn=x", "did you mean `in`?"),
        ("--sink out=a --sink out=b", "more than one"),
        ("--source in=missing.jsonl", "missing.jsonl"),
        ("--source in=missing/*.jsonl", "missing/*.jsonl"),
        ("--sink out=./in.jsonl", "in.jsonl"),
        ("--fast", "--fast"),
    ],
)
def test_a_wrong_command_line_is_status_2(keyline, arguments, message):
    outcome = keyline.run(COPY, *arguments.split(), records=NUMBERS, status=2)
    assert outcome.err.startswith("error: ")
    assert message in outcome.err
    assert outcome.out == ""
    assert keyline.read("in.jsonl") == json_lines(NUMBERS)


def test_a_job_file_that_cannot_be_read(keyline):
    assert "none.yaml: No such file" in keyline.call("run", "none.yaml", status=2).err
    assert "Is a directory" in keyline.call("run", ".", status=2).err


def test_check_prints_types_and_reads_no_data(keyline):
    job = simple_job("{k: string, v: [int]}", "- key_by: k\n- aggregate: {n: count(*)}\n- final")
    job = job.replace("streams:\n", "streams:\n  spare: {from: in, steps: [aggregate: {k: max(k)}]}\n")
    outcome = keyline.check(job)
    assert outcome.out.splitlines() == [
        "in: stream of {k: string, v: [int]}",
        "spare: table of {k: string}",
        "main: stream of {n: int}, keyed by string",
    ]
    assert outcome.err == "warning: job.yaml:6: `spare` leads to no sink, so it is not run\n"


def test_the_summary_and_quiet(keyline):
    job = simple_job("{n: int, typo: int}", "- filter: n > 0", top="name: copy\non_error: reject")
    loud = keyline.run(job, "--shards", 2, records=[*NUMBERS, {"n": "x"}]).err.splitlines()
    assert "typo" in loud[0]
    assert loud[1] == "warning: 1 bad and 0 late records were set aside in copy.rejects.jsonl"
    assert re.fullmatch(r"done: 4 records in, 2 out, in [\d.]+ s on 2 shards", loud[2])
    assert keyline.run(job, "--quiet").err.splitlines() == loud[:2]


@pytest.mark.parametrize("folder", ["jobs", "jobs [old] {a,b}"])
def test_paths_are_relative_to_the_job_file_and_on_the_command_line_to_the_current_folder(keyline, folder):
    job = simple_job("{n: int}", read="in*.jsonl", top="on_error: reject\nrejects: bad.jsonl").replace('"-"', "out.csv")
    path = keyline.write(f"{folder}/job.yaml", job)
    keyline.write(f"{folder}/in.jsonl", [{"n": 1}, {"n": "x"}])
    keyline.write("in.jsonl", [{"n": 2}])
    keyline.call("run", path)
    assert keyline.read(f"{folder}/out.csv") == "n\n1\n"
    assert len(keyline.rejects(f"{folder}/bad.jsonl")) == 1
    keyline.call("run", path, "--source", "in=in.jsonl", "--sink", "out=out.jsonl")
    assert keyline.read("out.jsonl") == '{"n":2}\n'


def test_patterns_lists_and_compression(keyline):
    keyline.write("part-10.jsonl.gz", gzip.compress(b'{"n":10}\n'))
    keyline.write("part-9.jsonl", '{"n":9}')
    keyline.run(COPY, "--sink", "out=first.jsonl.zst", records=[{"n": 1}])
    assert (keyline.folder / "first.jsonl.zst").read_bytes().startswith(b"\x28\xb5\x2f\xfd")
    keyline.run(simple_job("{n: int}", read=["first.jsonl.zst", "part-*"]), "--sink", "out=all.csv.gz")
    assert gzip.decompress((keyline.folder / "all.csv.gz").read_bytes()) == b"n\n1\n9\n10\n"
    twice = keyline.run(COPY, "--source", "in=part-9.jsonl", "--source", "in=in.jsonl")
    assert twice.records == [{"n": 1}, {"n": 9}]


def test_standard_input_keeps_the_format_of_the_jobs_own_address(keyline):
    outcome = keyline.run(simple_job("{n: int}", read="in.csv"), "--source", "in=-", stdin="n\n5\n")
    assert outcome.records == [{"n": 5}]


def test_format_options(keyline):
    source = "format: {type: csv, separator: ;, header: false, decimal_mark: ',', nulls: [NULL, '?'], encoding: latin1}"
    keyline.write("in.txt", "é;1,5\nNULL;?\n".encode("latin1"))
    outcome = keyline.run(simple_job("{s: string, x: float}", read="in.txt", source=source))
    assert outcome.records == [{"s": "é", "x": 1.5}, {"s": None, "x": None}]


def test_a_failed_job_leaves_the_earlier_output(keyline):
    keyline.run(COPY, "--sink", "out=out.jsonl", records=NUMBERS)
    keyline.run(COPY, "--sink", "out=out.jsonl", records=[{"n": 7}, {"n": "x"}], status=1)
    assert keyline.read("out.jsonl") == json_lines(NUMBERS)


@contextlib.contextmanager
def piped(keyline, job, *arguments, **streams):
    """A job on standard input that has passed on its first record."""
    keyline.write("job.yaml", job)
    with keyline.start("run", "job.yaml", "--source", "in=-", *arguments, **streams) as process:
        try:
            process.stdin.write(b'{"n":1}\n')
            process.stdin.flush()
            assert process.stdout.readline() == b'{"n":1}\n'
            yield process
        finally:
            process.kill()


@pytest.mark.threaded
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_the_job_cleanly(keyline, number):
    with piped(keyline, COPY) as process:
        process.send_signal(number)
        assert process.wait(TIMEOUT_SECONDS) == 0
        assert process.stderr.read().startswith(b"stopped: 1 record in, 1 out")


def test_a_second_signal_ends_a_job_that_cannot_stop(keyline):
    keyline.write("in.jsonl", '{"n":1}\n' * 500_000)
    keyline.write("job.yaml", COPY)
    with keyline.start("run", "job.yaml") as process:
        process.stdout.readline()
        time.sleep(0.2)
        process.send_signal(signal.SIGINT)
        time.sleep(0.3)
        process.send_signal(signal.SIGTERM)
        assert process.wait(TIMEOUT_SECONDS) == -signal.SIGTERM


def test_a_closed_pipe_ends_the_job_quietly(keyline):
    keyline.write("in.jsonl", '{"n":1}\n' * 500_000)
    keyline.write("job.yaml", COPY)
    with keyline.start("run", "job.yaml") as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.wait(TIMEOUT_SECONDS) == 0
        assert process.stderr.read() == b""


def test_a_closed_pipe_is_a_failure_if_it_leaves_a_file_unfinished(keyline):
    keyline.write("in.jsonl", '{"n":1}\n' * 500_000)
    keyline.write("job.yaml", COPY + "  file: {from: main, write: out.jsonl}\n")
    with keyline.start("run", "job.yaml") as process:
        process.stdout.close()
        assert process.wait(TIMEOUT_SECONDS) == 1
        assert b"Broken pipe" in process.stderr.read()
    assert not (keyline.folder / "out.jsonl").exists()


def test_a_terminal_shows_progress(keyline):
    ours, theirs = pty.openpty()
    with piped(keyline, COPY, stderr=theirs), open(ours, "rb", buffering=0) as terminal:
        os.close(theirs)
        assert terminal.read(100).startswith(b"\r\x1b[K1 record in, 1 out")


def test_variables_are_replaced(keyline):
    steps = """
        - filter: n >= ${LEAST}
        - set:
            s: "'${UNSET:-none}/${EMPTY:-none}/$${LEAST}'"
    """
    outcome = keyline.run(simple_job("{n: int}", steps), records=NUMBERS, env={"LEAST": "2", "EMPTY": ""})
    assert outcome.records == [{"n": 2, "s": "none/none/${LEAST}"}]


@pytest.mark.parametrize(
    ("job", "status"),
    [
        (simple_job("{n: int}", read="${HIDDEN}.jsonl"), 2),
        (simple_job("{n: int}", "- filter: n > ${HIDDEN}"), 2),
        (simple_job("{n: int}", source="zone: ${HIDDEN}"), 2),
        (simple_job("{n: int}", source="format: ${HIDDEN}"), 2),
        (simple_job("{n: int}", "- map: cast('${HIDDEN}' || n as int)"), 1),
        (simple_job("{n: int}", "- map: cast('${HIDDEN}' || n as int)", top="on_error: reject"), 0),
    ],
    ids=range(6),
)
def test_values_from_the_environment_are_never_shown(keyline, job, status):
    outcome = keyline.run(job, records=NUMBERS, env={"HIDDEN": "open+sesame"}, status=status)
    said = outcome.err + str(keyline.rejects())
    assert "${HIDDEN}" in said
    assert "sesame" not in said
    assert "`open`" not in said
    assert '"open"' not in said
