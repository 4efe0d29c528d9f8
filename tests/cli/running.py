"""Watches, feeds and stops jobs while they run."""

import contextlib
import re
import signal
import subprocess
import time
from pathlib import Path

from cli.runner import TIMEOUT_SECONDS, Outcome, json_lines

MIB = 1 << 20


def allowed_bytes(budget_mib):
    """The most resident memory that a budget allows."""
    return (budget_mib * 1.15 + 32) * MIB


def wait_until(condition, pause=0.01):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(pause)


@contextlib.contextmanager
def running(keyline, *arguments, **options):
    """A run of `job.yaml` that is killed at the end of the block, if it is still going."""
    with keyline.start("run", "job.yaml", *arguments, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def send(process, records, results=None):
    """Feeds standard input, and waits for that many lines of output: by default, one for each record."""
    process.stdin.write(json_lines(records).encode())
    process.stdin.flush()
    return b"".join(process.stdout.readline() for _ in range(len(records) if results is None else results)).decode()


def run_and_stop(keyline, job, records, *arguments, results=None, by=signal.SIGINT, env=None):
    """Runs a job with the state folder `saved`, and stops it once the records have given their results."""
    keyline.write("job.yaml", job)
    with running(keyline, "--state", "saved", *arguments, env=env) as process:
        out = send(process, records, results)
        process.send_signal(by)
        outcome = Outcome(process.wait(TIMEOUT_SECONDS), out, process.stderr.read().decode())
    assert outcome.status == 0, outcome.err
    return outcome


def states(keyline, step, *key, **options):
    """What `keyline state` shows of a step, in a fixed order."""
    return sorted(keyline.call("state", "saved", step, *key, **options).records, key=str)


class Peak:
    """A process's greatest resident memory. What `wait4` gives would include that of the process that started it."""

    def __init__(self, process):
        self.process = process
        self.bytes = 0

    def look(self):
        """Notes the peak so far, and says whether the process has ended."""
        if self.process.poll() is not None:
            return True
        if found := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{self.process.pid}/status").read_text()):
            self.bytes = int(found[1]) * 1024
        return False


def run_measured(keyline, *arguments):
    """Runs `job.yaml` to its end, with standard output in the file `stdout`, and gives its peak memory."""
    with (
        open(keyline.folder / "stdout", "wb") as out,
        running(keyline, *arguments, stdin=subprocess.DEVNULL, stdout=out) as process,
    ):
        peak = Peak(process)
        while not peak.look():
            time.sleep(0.005)
        assert process.returncode == 0, process.stderr.read()
    return peak.bytes


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
