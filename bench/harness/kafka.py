"""A keyed count from topic to topic, exactly once, beside Kafka Streams on the same broker."""

import json
import signal
import subprocess
import tempfile
import time
from argparse import Namespace
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from . import process, topics
from .process import BenchError, Command
from .programs import BENCH
from .topics import Broker
from .workloads import MIB, MILLION

RECORDS = 8 * MILLION
KEYS = 10_000
PACED_PER_SECOND = 1_000
PACED_SECONDS = 15


@dataclass(frozen=True)
class Task:
    broker: Broker
    source: str
    sink: str
    records: int
    commit_ms: int
    state: Path


@dataclass(frozen=True)
class Run:
    seconds: float
    cpu_seconds: float
    peak_bytes: int


def keyline(build: Path, task: Task) -> Command:
    source, sink = (f"kafka://{task.broker.address}/{topic}" for topic in (task.source, task.sink))
    job: Command = [build / "keyline", "run", BENCH / "jobs/keyed-count.yaml", "--quiet", "--state", task.state]
    return [*job, "--source", f"records={source}", "--sink", f"out={sink}", "--checkpoint-every", f"{task.commit_ms}ms"]


def streams(classes: Path, task: Task, linger_ms: int) -> Command:
    java = ["java", "-XX:+UseParallelGC", "-Xmx512m", "-classpath", f"{classes}:{streams_jars()}", "KeyedCount"]
    numbers = (task.records, task.commit_ms, linger_ms)
    return [*java, task.broker.address, task.source, task.sink, *map(str, numbers), task.state]


def streams_jars() -> str:
    return process.run([BENCH.parent / "tools/jars", BENCH.parent / "tools/streams"]).stdout.strip()


def drain(task: Task, command: Command, keys: int) -> Run:
    """keyline's figures are those of its whole process. Kafka Streams prints its own, from its first record on."""
    done = process.run(command)
    figures = json.loads(done.stdout) if done.stdout else {"seconds": done.seconds, "cpu_seconds": done.cpu_seconds}
    expected = Counter(topics.key_of(number, keys) for number in range(task.records))
    if task.broker.last_counts(task.sink) != expected:
        raise BenchError(f"{command[0]} wrote the wrong counts")
    return Run(figures["seconds"], figures["cpu_seconds"], done.peak_bytes)


def print_rates(runs: dict[str, list[Run]], records: int) -> None:
    print("| Keyed count | M records/s | M records a CPU second | MiB |\n|---|--:|--:|--:|")
    for name, own in runs.items():
        rate, per_cpu = (
            records / MILLION / median(getattr(run, by) for run in own) for by in ("seconds", "cpu_seconds")
        )
        print(f"| {name} | {rate:.2f} | {per_cpu:.2f} | {max(run.peak_bytes for run in own) / MIB:.0f} |")
    ratios = [
        median(getattr(theirs, by) / getattr(ours, by) for ours, theirs in zip(*runs.values(), strict=True))
        for by in ("seconds", "cpu_seconds", "peak_bytes")
    ]
    print("| ratio (goal) | {:.1f} (2) | {:.1f} (5) | {:.1f} (5) |".format(*ratios), flush=True)


def print_latency(name: str, task: Task, command: Command) -> None:
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as engine:
        try:
            delays = task.broker.paced(task.source, task.sink, task.records, PACED_PER_SECOND)
        finally:
            engine.send_signal(signal.SIGINT)
    # The first third warms the engine up.
    settled = [sorted(each[len(each) // 3 :]) for each in delays]
    cells = [f"{each[len(each) // 2] * 1000:.1f} / {each[len(each) * 99 // 100] * 1000:.1f}" for each in settled]
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def run(arguments: Namespace) -> None:
    build = arguments.build
    records, pairs, paced = (
        (20_000, 1, 300) if arguments.check else (RECORDS, arguments.pairs, PACED_PER_SECOND * PACED_SECONDS)
    )
    with tempfile.TemporaryDirectory(dir=build) as scratch, topics.broker(Path(scratch, "broker")) as broker:
        folder = Path(scratch)
        process.run(["javac", "-classpath", streams_jars(), "-d", folder, BENCH / "peers/streams/KeyedCount.java"])

        def new_task(source: str, count: int, commit_ms: int) -> Task:
            sink = broker.create(f"counts-{time.monotonic_ns()}")
            return Task(broker, source, sink, count, commit_ms, folder / sink)

        source = broker.fill(broker.create("records"), records, KEYS)
        runs: dict[str, list[Run]] = {"keyline": [], "Kafka Streams": []}
        for _ in range(pairs):
            task = new_task(source, records, 1000)
            runs["keyline"].append(drain(task, [*keyline(build, task), "--until-end"], KEYS))
            task = new_task(source, records, 1000)
            runs["Kafka Streams"].append(drain(task, streams(folder, task, 100), KEYS))
        print_rates(runs, records)

        print("\n| Latency in ms, p50 / p99 | Uncommitted reader | Committed reader |\n|---|--:|--:|")
        engines: dict[str, Callable[[Task], Command]] = {
            "keyline": lambda task: keyline(build, task),
            "Kafka Streams": lambda task: streams(folder, task, 0),
        }
        for name, command in engines.items():
            task = new_task(broker.create(f"paced-{time.monotonic_ns()}"), paced + 1, 100)
            print_latency(name, task, command(task))
