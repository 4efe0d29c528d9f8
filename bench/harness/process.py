"""Runs one process and measures it."""

import os
import shlex
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

Command = Sequence[str | Path]


class BenchError(Exception):
    """A program failed, or gave a wrong result."""


@dataclass(frozen=True)
class Finished:
    stdout: str
    seconds: float
    peak_bytes: int
    cpu_seconds: float
    stderr: str


def run(command: Command, environment: Mapping[str, str] | None = None) -> Finished:
    # A child's peak memory starts at its parent's, so a small parent, GNU time, stands between it and Python.
    with tempfile.NamedTemporaryFile("r") as figures:
        timed = ["time", "--format=%M %U %S", f"--output={figures.name}", *command]
        start = time.perf_counter()
        done = subprocess.run(
            timed,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=False,
            env={**os.environ, **(environment or {})},
        )
        seconds = time.perf_counter() - start
        if done.returncode != 0:
            raise BenchError(f"{shlex.join(map(str, command))} ended with status {done.returncode}\n{done.stderr}")
        peak_kib, user, system = figures.read().split()
        return Finished(done.stdout, seconds, int(peak_kib) * 1024, float(user) + float(system), done.stderr)
