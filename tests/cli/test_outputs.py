"""Sinks whose paths lead somewhere else, or to files that already hold something."""

import gzip
import subprocess

import pytest

from cli.live import PATIENCE_SECONDS
from cli.logs import append, catch_up, following, numbered, written
from cli.runner import simple_job
from cli.running import running


def trial(write="out.jsonl"):
    return following(write=write).replace("follow: true", "")


@pytest.mark.parametrize("write", ["out.jsonl", "out.csv", "out.jsonl.gz", "out.avro"])
def test_following_does_not_write_the_results_of_a_trial_again(keyline, write):
    keyline.write("logs/app.log", numbered(1, 2))
    keyline.run(trial(write))
    before = (keyline.folder / write).read_bytes()
    for _ in range(2):
        assert "a second time" in keyline.run(following(write=write), "--until-end", status=1).err
    assert (keyline.folder / write).read_bytes() == before


@pytest.mark.parametrize(("is_kept", "expected"), [(True, [1, 2, 1, 2]), (False, [1, 2])])
def test_a_reset_is_the_way_on_from_there(keyline, is_kept, expected):
    keyline.write("logs/app.log", numbered(1, 2))
    keyline.run(trial())
    assert "--reset out" in keyline.run(following(), "--until-end", status=1).err
    if not is_kept:
        (keyline.folder / "out.jsonl").unlink()
    keyline.run(following(), "--until-end", "--reset", "out")
    assert written(keyline) == expected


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
