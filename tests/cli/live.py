"""What the tests of endless sources share."""

import os
import select
import signal
import time
from pathlib import Path

import pytest

from cli.runner import read_json_lines

PATIENCE_SECONDS = 60

both_reactors = pytest.mark.parametrize("reactor", [{}, {"KEYLINE_REACTOR": "epoll"}], ids=["uring", "epoll"])

SILENT_SENSOR = """
    - key_by: sensor
    - aggregate: {sensor: $key, readings: count(*)}
      window: {session: 300ms}
"""


def next_lines(process, count=1):
    """That many lines of standard output. It reads no further."""
    text = b""
    while text.count(b"\n") < count:
        assert select.select([process.stdout], [], [], PATIENCE_SECONDS)[0], f"only this came: {text}"
        byte = os.read(process.stdout.fileno(), 1)
        assert byte, process.stderr.read().decode()
        text += byte
    return text.decode()


def next_records(process, count=1):
    return read_json_lines(next_lines(process, count))


def is_silent(process, seconds=0.3):
    return not select.select([process.stdout], [], [], seconds)[0]


def stop(process):
    """Stops a job cleanly, and gives the rest of its standard error."""
    process.send_signal(signal.SIGINT)
    status = process.wait(PATIENCE_SECONDS)
    err = process.stderr.read().decode()
    assert status == 0, err
    return err


def core_share(process, seconds=2):
    """How much of a core the process uses over that time."""

    def used():
        return sum(int(path.read_text().split()[0]) for path in Path(f"/proc/{process.pid}/task").glob("*/schedstat"))

    before = used()
    time.sleep(seconds)
    return (used() - before) / 1e9 / seconds
