"""Followed files are read once through rotation, whether the job runs, is stopped or is killed."""

import contextlib
import json
import os
import random
import signal
import time

import pytest

from cli.live import both_reactors, stop
from cli.logs import Log, append, await_output, catch_up, following, numbered, written
from cli.runner import json_lines
from cli.running import running

with_and_without_rotations = pytest.mark.parametrize(
    "read", ["logs/app.log", '"logs/app.log*"'], ids=["path", "pattern"]
)
running_or_not = pytest.mark.parametrize("is_running", [True, False], ids=["running", "stopped"])


@contextlib.contextmanager
def meanwhile(keyline, is_running, before, after):
    """Lets the job read `before` records, the block rotate files, and the job go on to `after`. Gives its warnings."""
    said = []
    if is_running:
        with running(keyline) as process:
            await_output(keyline, process, before)
            yield said
            await_output(keyline, process, after)
            said.append(stop(process))
    else:
        said.append(catch_up(keyline).err)
        yield said
    said.append(catch_up(keyline).err)
    said[:] = [line for text in said for line in text.splitlines() if "warning" in line and "waiting" not in line]


def renamed(log, b, c):
    log.rename()
    append(log.rotation(1), numbered(*b))
    log.add(*c)


def truncated(log, b, c):
    log.add(*b)
    log.copy_and_truncate()
    log.add(*c)


def renamed_and_compressed(log, b, c):
    renamed(log, b, c)
    log.compress()


def truncated_and_compressed(log, b, c):
    truncated(log, b, c)
    log.compress()


def renamed_twice(log, b, c):
    log.rename()
    log.add(*b)
    log.rename()
    log.compress(2)
    log.add(*c)


def truncated_twice(log, b, c):
    log.copy_and_truncate()
    truncated(log, b, c)


@with_and_without_rotations
@running_or_not
@pytest.mark.parametrize("size", [1, 3000], ids=["tiny", "long"])
@pytest.mark.parametrize(
    "rotate", [renamed, truncated, renamed_and_compressed, truncated_and_compressed, renamed_twice, truncated_twice]
)
def test_a_b_and_c_are_read_once_each(keyline, read, is_running, size, rotate):
    keyline.write("job.yaml", following(read))
    log = Log(keyline)
    log.add(*range(size))
    with meanwhile(keyline, is_running, size, 5 * size) as warnings:
        rotate(log, range(size, 2 * size), range(2 * size, 5 * size))
    assert written(keyline) == list(range(5 * size))
    assert warnings == []


@with_and_without_rotations
@pytest.mark.parametrize("is_copied", [True, False], ids=["copied", "renamed"])
def test_a_file_that_was_last_seen_empty_is_read_before_its_successors(keyline, read, is_copied):
    keyline.write("job.yaml", following(read))
    log = Log(keyline)
    catch_up(keyline)
    if is_copied:
        log.add(1)
        log.copy_and_truncate()
    else:
        log.rename_and_create()
        catch_up(keyline)
        append(log.rotation(1), numbered(1))
    log.add(2)
    log.rename_and_create()
    log.compress(2)
    log.add(3)
    catch_up(keyline)
    assert written(keyline) == [1, 2, 3]


@with_and_without_rotations
@running_or_not
def test_tiny_files_with_equal_heads_are_told_apart(keyline, read, is_running):
    keyline.write("job.yaml", following(read))
    log = Log(keyline)
    log.add(7)
    with meanwhile(keyline, is_running, 1, 4):
        renamed(log, [7], [7, 7])
    assert written(keyline) == [7, 7, 7, 7]


@running_or_not
@pytest.mark.parametrize("name", ["elsewhere.txt", "app-{}.log"])
def test_a_rotated_file_is_found_under_any_name(keyline, is_running, name):
    keyline.write("job.yaml", following())
    log = Log(keyline)
    append(log.path.with_name("app-1.log"), numbered(-1))
    log.add(1)
    with meanwhile(keyline, is_running, 1, 4):
        append(log.path.rename(log.path.with_name(name.format(2))), numbered(2))
        log.add(3)
        if "{}" in name:
            log.path.rename(log.path.with_name(name.format(3)))
        log.add(4)
    assert written(keyline) == [1, 2, 3, 4]


def test_a_file_that_is_made_and_rotated_between_two_looks_is_read(keyline):
    keyline.write("job.yaml", following())
    log = Log(keyline)
    log.add(1)
    catch_up(keyline)
    log.path.rename(log.path.with_name("app-1.log"))
    catch_up(keyline)
    log.add(2)
    log.path.rename(log.path.with_name("app-2.log"))
    log.add(3)
    catch_up(keyline)
    assert written(keyline) == [1, 2, 3]


def test_a_file_that_is_rotated_while_the_job_catches_up_is_read_to_its_end_first(keyline):
    keyline.write("job.yaml", following(schema="{n: int, text: string}", write="'-'"))
    log = Log(keyline)

    def add(first, end):
        append(log.path, json_lines({"n": n, "text": "x" * 1000} for n in range(first, end)))

    add(0, 30_000)
    with running(keyline, "--memory", "64MiB") as process:
        lines = [process.stdout.readline()]  # The job cannot get far while its output is not read.
        add(30_000, 35_000)
        log.rename()
        add(35_000, 35_010)
        lines += [process.stdout.readline() for _ in range(35_009)]
    assert [json.loads(line)["n"] for line in lines] == list(range(35_010))


@pytest.mark.parametrize("how", ["renamed", "moved away", "deleted"])
def test_an_old_file_may_be_written_for_a_while(keyline, how):
    keyline.write("job.yaml", following())
    log = Log(keyline)
    log.add(1)
    with meanwhile(keyline, True, 1, 3), open(log.path, "a") as writer:
        {
            "renamed": log.rename,
            "moved away": lambda: log.path.rename(keyline.folder / "old"),
            "deleted": log.path.unlink,
        }[how]()
        log.add(2)
        while len(written(keyline)) < 2:
            time.sleep(0.01)
        writer.write(numbered(3))
    assert written(keyline) == [1, 2, 3]


@with_and_without_rotations
def test_older_rotations_are_read_first_and_only_if_they_are_named(keyline, read):
    keyline.write("job.yaml", following(read))
    log = Log(keyline)
    for n in range(3):
        log.add(n)
        log.rename()
    log.compress(3)
    log.add(3)
    with meanwhile(keyline, False, 0, 0):
        log.compress(2)
        renamed(log, [4], [5])
    assert written(keyline) == ([0, 1, 2, 3, 4, 5] if "*" in read else [3, 4, 5])


@running_or_not
def test_a_copy_may_be_written_over_the_last(keyline, is_running):
    keyline.write("job.yaml", following())
    log = Log(keyline)
    for n in range(0, 6, 3):
        log.add(n)
        log.count = 0
        with meanwhile(keyline, is_running, n + 1, n + 3) as warnings:
            truncated(log, [n + 1], [n + 2])
        assert warnings == []
    assert written(keyline) == list(range(6))


@with_and_without_rotations
def test_lines_that_were_read_after_the_copy_was_made_are_not_missed_in_it(keyline, read):
    keyline.write("job.yaml", following(read))
    log = Log(keyline)
    log.add(1)
    catch_up(keyline)
    log.rotation(1).write_bytes(log.path.read_bytes())
    log.add(2)
    with meanwhile(keyline, False, 0, 0) as warnings:
        log.path.write_text(numbered(3))
    assert (written(keyline), warnings) == ([1, 2, 3], [])


@running_or_not
def test_a_truncation_without_a_copy_is_said(keyline, is_running):
    keyline.write("job.yaml", following())
    log = Log(keyline)
    log.add(1)
    with meanwhile(keyline, is_running, 1, 3) as warnings:
        log.path.write_text(numbered(2, 3))
    assert written(keyline) == [1, 2, 3]
    assert len(warnings) == 1
    assert "logs/app.log was truncated" in warnings[0]


def test_a_writer_may_keep_its_offset_through_a_truncation(keyline):
    keyline.write("job.yaml", following())
    log = Log(keyline)
    with open(log.path, "w", buffering=1) as writer:
        writer.write(numbered(*range(5000)))
        with meanwhile(keyline, True, 5000, 5001):
            log.copy_and_truncate()
            writer.write(numbered(5000))
    assert written(keyline) == list(range(5001))


def test_a_file_that_was_replaced_while_the_job_was_stopped_is_said_and_read(keyline):
    keyline.write("job.yaml", following())
    log = Log(keyline)
    log.add(1)
    with meanwhile(keyline, False, 0, 0) as warnings:
        log.path.unlink()  # Most file systems give the next file the same inode.
        log.add(2, 3)
    assert written(keyline) == [1, 2, 3]
    assert len(warnings) == 1
    assert "the rest is lost" in warnings[0]


@running_or_not
@pytest.mark.parametrize("size", [2, 1000], ids=["tiny", "long"])
def test_a_file_may_be_replaced_by_a_longer_copy(keyline, is_running, size):
    keyline.write("job.yaml", following())
    log = Log(keyline)
    log.add(*range(size))
    with meanwhile(keyline, is_running, size, size + 1) as warnings:
        keyline.write("next", numbered(*range(size + 1))).rename(log.path)
    assert written(keyline) == list(range(size + 1))
    assert warnings == []


def test_the_last_line_of_a_rotated_file_is_read_without_its_end_once_the_file_is_left_alone(keyline):
    keyline.write("job.yaml", following())
    log = Log(keyline)
    append(log.path, '{"n":1}\n{"n":3}')
    with meanwhile(keyline, True, 1, 3):
        log.rename()
        log.add(2)
    assert written(keyline) == [1, 2, 3]


def test_a_truncated_file_is_not_taken_for_an_older_one_that_starts_the_same(keyline):
    keyline.write("job.yaml", following())
    log = Log(keyline)
    log.add(0, 1)
    with running(keyline) as process:
        await_output(keyline, process, 2)
        log.rename_and_create()
        log.add(2)
        await_output(keyline, process, 3)
        log.compress(1)
        log.copy_and_truncate()
        append(log.path, numbered(3)[:3])
        time.sleep(0.3)
        process.send_signal(signal.SIGSTOP)
        append(log.path, numbered(3)[3:])
        log.copy_and_truncate()
        process.send_signal(signal.SIGCONT)
        await_output(keyline, process, 4)
        stop(process)
    assert written(keyline) == list(range(4))


def seeds():
    first, count = map(int, os.environ.get("KEYLINE_SEEDS", "0,3").split(","))
    return range(first, first + count)


@with_and_without_rotations
@pytest.mark.parametrize("seed", seeds())
def test_rotations_in_quick_succession_keep_the_order(keyline, read, seed):
    chance = random.Random(f"{seed} {read}")
    keyline.write("job.yaml", following(read))
    log = Log(keyline)
    log.add(0)
    with meanwhile(keyline, True, 1, 200) as warnings:
        for n in range(1, 200):
            log.add(n)
            time.sleep(chance.choice([0, 0.0002, 0.002]))
            if chance.random() < 0.2:
                chance.choice([log.rename_and_create, log.copy_and_truncate])()
                if log.count > 1 and chance.random() < 0.5:
                    log.compress(2)
    assert (written(keyline), warnings) == (list(range(200)), [])


@both_reactors
@with_and_without_rotations
@pytest.mark.parametrize("seed", seeds())
def test_random_rotations_stops_and_kills_lose_and_repeat_nothing(keyline, reactor, read, seed):
    chance = random.Random(f"{seed} {read} {reactor}")
    keyline.write("job.yaml", following(read))
    log = Log(keyline)
    catch_up(keyline)
    count = 0

    def write(path):
        nonlocal count
        size = chance.choice([1, 1, 2, 30, 2000])
        text = numbered(*range(count, count + size))
        count += size
        cut = chance.randrange(len(text))
        append(path, text[:cut])
        time.sleep(chance.choice([0, 0, 0.002]))
        append(path, text[cut:])

    def act():
        action = chance.choice(["write"] * 4 + ["rename", "truncate", "compress", "pause"])
        if action == "write":
            write(log.path)
        elif action == "rename":
            log.rename_and_create()
            if chance.random() < 0.5:
                write(log.rotation(1))
        elif action == "truncate":
            log.copy_and_truncate()
        elif action == "compress" and log.rotation(age := chance.choice([1, 2])).exists():
            log.compress(age)
        else:
            time.sleep(chance.choice([0.005, 0.05]))

    for _ in range(5):
        options = ["--checkpoint-every", "10ms", "--shards", chance.choice([1, 2, 3])]
        with running(keyline, *options, env=reactor) as process:
            write(log.path)
            await_output(keyline, process, count)
            for _ in range(chance.randrange(25)):
                act()
            assert process.poll() is None, process.stderr.read().decode()
            if chance.random() < 0.3:
                err = stop(process)
                assert "lost" not in err, err
        for _ in range(chance.randrange(6)):
            act()
    err = catch_up(keyline).err
    assert "lost" not in err, err
    assert sorted(written(keyline)) == list(range(count))
