"""Sinks whose paths lead somewhere else, or to files that already hold something."""

import gzip
import shutil
import subprocess

import pytest

from cli.live import PATIENCE_SECONDS
from cli.logs import append, catch_up, following, numbered, written
from cli.runner import simple_job
from cli.running import running


def test_a_job_whose_state_was_removed_appends_its_results_again(keyline):
    keyline.write("logs/app.log", numbered(1, 2))
    for _ in range(2):
        keyline.run(following(), "--until-end", "--state", "saved")
        shutil.rmtree(keyline.folder / "saved")
    assert written(keyline) == [1, 2, 1, 2]


@pytest.mark.parametrize("is_packed", [False, True])
@pytest.mark.parametrize("end", ["\n", ""])
def test_other_results_are_kept_and_their_last_line_is_ended(keyline, is_packed, end):
    name, pack, unpack = ("out.csv.gz", gzip.compress, gzip.decompress) if is_packed else ("out.csv", bytes, bytes)
    path = keyline.write(name, pack(f"n\n7{end}".encode()))
    keyline.run(following(write=name), "--until-end")
    for n in [1, 7]:
        append(keyline.folder / "logs/app.log", numbered(n))
        catch_up(keyline)
    assert unpack(path.read_bytes()) == b"n\n7\n1\n7\n"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("out.csv", "m\n7\n", "another header"),
        ("out.avro", "Obj\x01", "another header"),
        ("out.jsonl.gz", gzip.compress(b'{"n":7}\n')[:-3], "cut short"),
    ],
    ids=["csv", "avro", "gzip"],
)
def test_what_could_not_be_read_back_is_not_appended(keyline, name, content, message):
    keyline.write(name, content)
    assert message in keyline.run(following(write=name), "--until-end", status=2).err


def test_a_link_is_written_through(keyline):
    (keyline.folder / "latest.jsonl").symlink_to("out.jsonl")
    keyline.run(simple_job("{n: int}"), "--sink", "out=latest.jsonl", records=[{"n": 1}])
    assert (keyline.folder / "latest.jsonl").is_symlink()
    assert written(keyline) == [1]


def test_a_name_of_standard_output_appends_where_the_shell_does(keyline):
    (keyline.folder / "stdout").symlink_to("/proc/self/fd/1")
    keyline.write("job.yaml", simple_job("{n: int}"))
    keyline.write("in.jsonl", numbered(2))
    with (
        open(keyline.write("out.jsonl", numbered(1)), "ab") as out,
        running(keyline, "--sink", "out=stdout", stdout=out, stdin=subprocess.DEVNULL) as process,
    ):
        assert process.wait(PATIENCE_SECONDS) == 0
    assert written(keyline) == [1, 2]
