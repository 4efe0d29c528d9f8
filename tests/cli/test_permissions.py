"""State and rejects are for their owner only, whatever the umask. Output follows the umask."""

import contextlib
import os
import stat
from pathlib import Path

import pytest

from cli.runner import simple_job
from cli.running import running, wait_until
from cli.serving import http_job, serving


@pytest.fixture(autouse=True)
def no_umask():
    before = os.umask(0)
    yield
    os.umask(before)


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


def last_checkpoint(state):
    manifest = state / "manifest"
    return manifest.exists() and manifest.read_bytes()


@pytest.mark.parametrize("are_there", [False, True])
def test_the_state_folder_and_the_rejects(keyline, are_there):
    state, rejects = keyline.folder / "job.state", keyline.folder / "job.rejects.jsonl"
    if are_there:
        state.mkdir()
        rejects.touch()
    steps = "- set: {n: n + 1}\n- key_by: n\n- aggregate: {c: count(*)}\n- updates"
    for _ in range(2):
        with serving(keyline, http_job(steps=steps, sink="write: out.jsonl"), "--checkpoint-every", "10ms") as job:
            before = last_checkpoint(state)
            job.post([{"n": 1}, {"n": 2**63 - 1}])
            wait_until(lambda: last_checkpoint(state) != before and any(state.glob("store-*/*.sst")))  # noqa: B023
            wait_until(lambda: rejects.exists() and rejects.stat().st_size > 0)
            job.kill()
        paths = [state, rejects, *state.rglob("*")]
        assert {"manifest", "work", "log-in", "CURRENT", "LOCK"} <= {path.name for path in paths}
        assert any(path.suffix == ".sst" for path in paths)
        assert [path for path in paths if mode_of(path) != (0o700 if path.is_dir() else 0o600)] == []
    assert mode_of(keyline.folder / "out.jsonl") == 0o666


@pytest.mark.release_only
def test_state_that_spills_without_a_folder(keyline):
    steps = f"- key_by: n::string || '{'-' * 500}'\n- aggregate: {{c: count(*)}}\n- final"
    keyline.write("job.yaml", simple_job("{n: int}", steps, read="-"))
    with running(keyline, "--memory", "64MiB", env={"TMPDIR": str(keyline.folder)}) as process:
        process.stdin.write(b"".join(b'{"n":%d}\n' % n for n in range(200_000)))
        process.stdin.flush()
        modes = []

        def has_spilled():
            for descriptor in Path(f"/proc/{process.pid}/fd").iterdir():
                with contextlib.suppress(FileNotFoundError):
                    if descriptor.readlink().name.startswith("keyline-"):
                        modes.append(mode_of(descriptor))
            return modes

        wait_until(has_spilled)
        assert set(modes) == {0o600}
