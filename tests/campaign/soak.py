"""An endless job whose keys are ever new and all expire. What it holds must not grow with its age."""

import contextlib
import os
import random
import socket
import subprocess
import time
from pathlib import Path
from statistics import mean

from campaign.part import Failure
from cli.listening import listening
from cli.live import PATIENCE_SECONDS, stop
from cli.logs import Log, append
from cli.runner import Runner, json_lines
from cli.running import MIB, Peak, allowed_bytes
from cli.serving import Wire, await_listener, free_port

MINUTES = 30
BUDGET_MIB = 64
TURN_SECONDS = 0.2
KEYS_A_TURN = 80
# How far the mean of each may rise from the first half of the settled run to the second.
MOST_GROWTH = {"memory, MiB": 1.05, "disk, MiB": 1.15, "descriptors": 1.15, "threads": 1.15}


class Traffic:
    """Each turn has a new TCP connection, a new HTTP connection and more lines in a log that is rotated."""

    def __init__(self, keyline, seed):
        self.random = random.Random(seed)
        self.tcp_port, self.http_port = free_port(), free_port()
        self.log = Log(keyline)
        self.turns = self.records = 0

    def lines(self, new, old):
        """With so many of this turn's keys, and so many of the last twenty seconds'."""
        first, now = self.turns * KEYS_A_TURN, 1_700_000_000_000 + round(self.turns * TURN_SECONDS * 1000)
        earlier = range(first - round(20 / TURN_SECONDS) * KEYS_A_TURN, first)
        keys = [*range(first, first + new), *self.random.sample(earlier, old)]
        self.records += len(keys)
        return json_lines({"id": key, "at": now} for key in keys)

    def turn(self):
        with socket.create_connection(("127.0.0.1", self.tcp_port), PATIENCE_SECONDS) as connection:
            connection.sendall(self.lines(KEYS_A_TURN, 8).encode())
            connection.shutdown(socket.SHUT_WR)
            connection.recv(1)
        append(self.log.path, self.lines(KEYS_A_TURN // 4, 2))
        if self.turns % 50 == 49:
            self.log.rename_and_create()
            self.log.rotation(4).unlink(missing_ok=True)
        with contextlib.closing(Wire(self.http_port)) as wire:
            wire.send(*[self.lines(1, 10)] * 2)
            seen = [wire.answer().json["seen"] for _ in range(2)]
        self.records += 11
        if seen != [1, 2]:
            raise Failure(f"a new key's two requests were answered with {seen}")
        self.turns += 1


def disk_bytes(folder):
    """A file with two names counts once."""
    sizes = {}
    for parent, _, names in os.walk(folder):
        for name in names:
            with contextlib.suppress(FileNotFoundError):
                status = Path(parent, name).stat()
                sizes[status.st_ino] = status.st_size
    return sum(sizes.values())


def sample(keyline, job):
    return {
        "memory, MiB": job.metrics()["memory_resident_bytes",] / MIB,
        "disk, MiB": disk_bytes(keyline.folder / "job.state") / MIB,
        "descriptors": len(os.listdir(f"/proc/{job.process.pid}/fd")),
        "threads": len(os.listdir(f"/proc/{job.process.pid}/task")),
    }


def drive(keyline, job, traffic, seconds):
    """Gives a sample for every two seconds, which are also written to `samples.jsonl`."""
    samples, started = [], time.monotonic()
    while traffic.turns * TURN_SECONDS < seconds:
        traffic.turn()
        if traffic.turns % 10 == 0:
            samples.append(sample(keyline, job))
            append(keyline.folder / "samples.jsonl", json_lines(samples[-1:]))
        time.sleep(max(0, started + traffic.turns * TURN_SECONDS - time.monotonic()))
    job.until_read(traffic.records)
    return samples


def flatness(samples):
    """The first fifth is left out, in which the state fills."""
    settled, figures = samples[len(samples) // 5 :], {}
    halves = settled[: len(settled) // 2], settled[len(settled) // 2 :]
    for name, most in MOST_GROWTH.items():
        before, after = (mean(one[name] for one in half) for half in halves)
        if after > most * before:
            raise Failure(f"{name} rose from a mean of {before:.1f} to {after:.1f}")
        figures[f"{name}: mean of each half, and peak"] = (
            f"{before:.1f}, {after:.1f}, {max(one[name] for one in samples):.1f}"
        )
    return figures


def run(plan):
    """an endless job with expiry for 30 minutes, whose memory, disk and descriptors must stay flat"""
    keyline = Runner(plan.folder)
    traffic = Traffic(keyline, plan.seed)
    text = Path(__file__).with_name("soak.yaml").read_text()
    variables = {"TCP_PORT": str(traffic.tcp_port), "HTTP_PORT": str(traffic.http_port), "PADDING": "." * 2500}
    options = ("--shards", 2, "--memory", f"{BUDGET_MIB}MiB")
    with listening(keyline, text, *options, env=variables, stdout=subprocess.DEVNULL) as job:
        try:
            await_listener(job.process, traffic.tcp_port)
            samples = drive(keyline, job, traffic, 2 if plan.is_short else MINUTES * 60 * plan.scale)
            metrics, peak = job.metrics(), Peak(job.process)
            peak.look()
            stop(job.process)
        except (AssertionError, OSError, subprocess.TimeoutExpired) as error:
            job.process.kill()
            raise Failure(f"{error!r}, and the job said: {job.process.stderr.read().decode()}") from error
    if metrics["records_in_total",] != traffic.records or keyline.rejects():
        raise Failure(f"of {traffic.records} records, {metrics['records_in_total',]} came in, or some were set aside")
    if peak.bytes > allowed_bytes(BUDGET_MIB):
        raise Failure(f"it took {peak.bytes / MIB:.0f} MiB with a budget of {BUDGET_MIB}")
    figures = {"records": traffic.records, "connections": 2 * traffic.turns, "rotations": traffic.log.count}
    if plan.is_short:
        return figures
    if not metrics["state_reads_total",]:
        raise Failure("nothing was read back from the disk, so the state never spilled")
    counters = {"checkpoints": "checkpoints_total", "entries read back from the disk": "state_reads_total"}
    return figures | {label: int(metrics[name,]) for label, name in counters.items()} | flatness(samples)
