"""Followed files: growth, new files, and what is refused."""

import gzip
import shutil
import time

import pytest

from cli.live import SILENT_SENSOR, both_reactors, core_share, is_silent, next_records, stop
from cli.logs import Log, append, await_output, catch_up, following, numbered, written
from cli.runner import Runner, json_lines, simple_job
from cli.running import running

PRINTING = following(write='"-"')


def test_a_last_line_without_its_end_is_read_at_the_end_of_input(keyline):
    assert keyline.run(simple_job("{n: int}"), records='{"n":1}\n{"n":2}').records == [{"n": 1}, {"n": 2}]


@both_reactors
def test_when_following_it_waits_for_its_rest(keyline, reactor):
    keyline.write("job.yaml", PRINTING)
    path = keyline.write("logs/app.log", '{"n":1}\n{"n":2')
    with running(keyline, env=reactor) as process:
        assert next_records(process) == [{"n": 1}]
        append(path, "3}")
        assert is_silent(process)
        append(path, '\n{"n":4')
        assert next_records(process) == [{"n": 23}]
        stop(process)
    append(path, "5}\n")
    assert catch_up(keyline).records == [{"n": 45}]
    assert catch_up(keyline).records == []
    assert "app.log at line 4 (byte 26)" in keyline.call("state", "job.state").out


@both_reactors
def test_lines_are_noticed_without_waiting_for_the_next_look(keyline, reactor):
    keyline.write("job.yaml", PRINTING)
    log = Log(keyline)
    with running(keyline, env=reactor) as process:
        start = time.monotonic()
        for n in range(200):
            if n % 4 == 0:
                log.rename()
            log.add(n)
            assert next_records(process) == [{"n": n}]
        assert time.monotonic() - start < 40  # Looks are at least a second apart.


@pytest.mark.parametrize("read", ["logs/a/app.log", '"logs/*/*.log"', "[logs/a/app.log, logs/other.log]"])
def test_a_file_that_does_not_exist_yet_is_waited_for(keyline, read):
    keyline.write("job.yaml", following(read, write='"-"'))
    assert "waiting for logs/" in catch_up(keyline).err
    with running(keyline) as process:
        assert b"waiting for logs/" in process.stderr.readline()
        append(keyline.folder / "logs/a/app.log", numbered(1))
        assert next_records(process) == [{"n": 1}]


def test_files_are_read_in_natural_order_and_all_may_grow(keyline):
    keyline.write("job.yaml", following('"logs/part-*"', source="format: json"))
    for n in [10, 1, 2]:
        keyline.write(f"logs/part-{n}", numbered(0, n))
    keyline.write("logs/part-3.gz", gzip.compress(b'{"n":3}'))
    catch_up(keyline)
    append(keyline.folder / "logs/part-1", numbered(11))
    keyline.write("logs/part-0", numbered(12))
    with running(keyline) as process:
        await_output(keyline, process, 9)
        append(keyline.folder / "logs/part-2", numbered(13))
        await_output(keyline, process, 10)
        stop(process)
    assert written(keyline) == [0, 1, 0, 2, 3, 0, 10, 11, 12, 13]


def test_a_compressed_file_may_arrive_in_pieces(keyline):
    keyline.write("job.yaml", following('"logs/*.gz"'))
    packed = gzip.compress(numbered(*range(20_000)).encode())
    path = keyline.write("logs/a.gz", packed[:9_000])
    with running(keyline) as process:
        await_output(keyline, process, 1)
        append(path, packed[9_000:20_000])
        stop(process)
    append(path, packed[20_000:])
    catch_up(keyline)
    assert written(keyline) == list(range(20_000))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_each_csv_file_has_its_own_header(keyline, encoding):
    keyline.write(
        "job.yaml",
        following(
            '"logs/app.csv*"', source="" if encoding == "utf-8" else f"format: {{type: csv, encoding: {encoding}}}"
        ),
    )
    log = Log(keyline, "app.csv")
    rest = 2 if encoding == "utf-16" else 0
    append(log.path, "x,n\na,1\n".encode(encoding))
    catch_up(keyline)
    append(log.path, "b,2\n".encode(encoding)[rest:])
    log.rename()
    append(log.path, "n;x\n3;c\n".encode(encoding))
    with running(keyline) as process:
        await_output(keyline, process, 3)
        log.copy_and_truncate()
        append(log.path, "y,x,n\nd,e,4\n".encode(encoding))
        await_output(keyline, process, 4)
        stop(process)
    assert written(keyline) == [1, 2, 3, 4]


def test_a_bad_record_has_its_file_and_line_after_a_restart(keyline):
    keyline.write("job.yaml", following())
    log = Log(keyline)
    log.add(1, 2)
    catch_up(keyline)
    log.add(3, "x")
    log.rename()
    assert "logs/app.log.1:4: " in catch_up(keyline, status=1).err


@both_reactors
def test_with_idle_a_session_closes_while_the_file_is_quiet(keyline, reactor):
    source = "follow: true\ntime: at\nmax_delay: 0s\nidle: 50ms"
    keyline.write("job.yaml", simple_job("{sensor: string, at: timestamp(ms)}", SILENT_SENSOR, source=source))
    keyline.write("in.jsonl", json_lines({"sensor": "a", "at": n // 100} for n in range(100_000)))
    with running(keyline, env=reactor) as process:
        assert next_records(process) == [{"sensor": "a", "readings": 100_000}]
        assert "late" not in stop(process)


@pytest.mark.release_only
def test_an_idle_job_uses_under_a_hundredth_of_a_core(keyline):
    source = "follow: true\ntime: at\nmax_delay: 0s\nidle: 50ms"
    keyline.write("job.yaml", simple_job("{sensor: string, at: timestamp(ms)}", SILENT_SENSOR, source=source))
    keyline.write("in.jsonl", [{"sensor": "a", "at": 0}])
    with running(keyline, "--shards", "2") as process:
        next_records(process)
        assert core_share(process, 3) < 0.01


def test_more_files_than_stay_open_are_followed_and_forgotten_when_they_go(keyline):
    keyline.write("job.yaml", following('"logs/*.log"'))
    paths = [keyline.write(f"logs/{n}.log", numbered(n)) for n in range(400)]
    with running(keyline) as process:
        await_output(keyline, process, 400)
        for n, path in enumerate(paths):
            append(path, numbered(400 + n))
        await_output(keyline, process, 800)
        stop(process)
    assert sorted(written(keyline)) == list(range(800))
    manifest = keyline.folder / "job.state" / "manifest"
    before = manifest.stat().st_size
    for path in paths[1:]:
        path.unlink()
    catch_up(keyline)
    assert manifest.stat().st_size < before / 20


def test_a_job_goes_on_where_its_whole_folder_is_copied(keyline, tmp_path_factory):
    keyline.write("job.yaml", following())
    log = Log(keyline)
    log.add(1)
    catch_up(keyline)
    log.rename()
    log.add(2)
    catch_up(keyline)
    moved = Runner(shutil.copytree(keyline.folder, tmp_path_factory.mktemp("moved") / "job"))
    append(moved.folder / "logs/app.log", numbered(3))
    assert "warning" not in catch_up(moved).err
    assert written(moved) == [1, 2, 3]


def test_the_jobs_own_rejects_are_not_read(keyline):
    keyline.write("job.yaml", following('"*.jsonl"', write='"-"') + "on_error: reject\n")
    keyline.write("in.jsonl", numbered(1, "x"))
    assert catch_up(keyline).records == [{"n": 1}]
    assert catch_up(keyline).records == []
    assert len(keyline.rejects()) == 1


@pytest.mark.parametrize(
    ("job", "message"),
    [
        (following('"*.{csv,jsonl}"', source="format: json"), "out.jsonl: the job reads this file"),
        (following("out.jsonl"), "out.jsonl: the job reads this file"),
        (following("app.log.xz"), "only `.gz` and `.zst`"),
        (following("."), "this is a folder"),
        (following("/dev/null"), "cannot be followed"),
        (following('"-"'), "only files can be followed"),
        (following(source="open: true"), "`open` is only for"),
        (
            simple_job("{sensor: string, at: timestamp}", SILENT_SENSOR, source="follow: true\ntime: at"),
            "never ends and feeds a window, so it needs `max_delay`",
        ),
        (simple_job("{n: int}", "- latest\n- final", source="follow: true\nkey: n"), "without `follow`"),
    ],
)
def test_what_cannot_work_is_refused(keyline, job, message):
    assert message in keyline.run(job, status=2).err


def test_another_path_is_refused_on_resuming(keyline):
    keyline.run(following(), "--until-end")
    assert "but was reading ../logs/app.log" in keyline.run(following("other.log"), "--until-end", status=2).err
