"""How to run each contender."""

import json
import os
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from . import auctions, plain, process
from .process import BenchError, Command, Finished
from .scraper import scraped_address
from .workloads import AUCTIONS, Work

BENCH = Path(__file__).resolve().parent.parent


@dataclass(frozen=True)
class Run:
    """`rate` is in records per second; `digest` is the number of outputs and their checksum."""

    seconds: float
    rate: float
    peak_bytes: int
    digest: tuple[int, int]


Program = Callable[[Work], Run]


def flink_command(program: str) -> Command:
    target = BENCH / "peers/flink/target"
    classes = f"{target}/classes:{target}/dependency/*"
    return ["java", "-XX:+UseParallelGC", "-classpath", classes, f"keyline.bench.{program}"]


def generated(command: Command, work: Work, options: Command = ()) -> Run:
    """Runs one of the jobs A to D in a program that follows the protocol of bench/README.md."""
    done = process.run([*command, work.job, str(work.records), str(work.keys), *options])
    try:
        report = json.loads(done.stdout)
        digest = report["outputs"], report["checksum"]
        return Run(report["seconds"], work.records / report["seconds"], done.peak_bytes, digest)
    except (ValueError, KeyError, TypeError) as error:
        raise BenchError(f"{command[0]} printed {done.stdout!r}, not seconds, outputs and checksum") from error


class Programs:
    """The contenders that the repository holds. Inputs and scratch files go under `build`."""

    def __init__(self, build: Path) -> None:
        self._build = build
        self._data = build / "bench-data"
        self._data.mkdir(parents=True, exist_ok=True)

    def keyline(self, work: Work, options: Command = (), checkpoints: bool = False) -> Run:
        if checkpoints:
            with tempfile.TemporaryDirectory(dir=self._data) as scratch:
                return self.keyline(work, [*options, "--state", Path(scratch, "state")])
        if work.job != AUCTIONS:
            return generated([self._build / "bench/workloads"], work, options)
        runner: Command = [self._build / "keyline", "run", BENCH / "jobs/auctions.yaml", "--quiet", *options]
        return self._on_file(
            work, lambda bids, out: process.run([*runner, "--source", f"bids={bids}", "--sink", f"out={out}"])
        )

    def keyline_scraped(self, work: Work) -> Run:
        auctions.bids(work, self._data)
        with scraped_address() as address:
            return self.keyline(work, ["--listen", address])

    def duckdb(self, work: Work) -> Run:
        script = "SET threads = $threads;\n" + (BENCH / "peers/duckdb/auctions.sql").read_text()
        threads = len(os.sched_getaffinity(0))
        return self._on_file(work, lambda bids, out: auctions.duckdb(script, threads=threads, input=bids, output=out))

    def flink(self, work: Work) -> Run:
        if work.job != AUCTIONS:
            return generated(flink_command("Workloads"), work)
        return self._on_file(work, lambda bids, out: process.run([*flink_command("Auctions"), bids, out]))

    def plain_digest(self, work: Work) -> tuple[int, int]:
        if work.job != AUCTIONS:
            return plain.digest(work)
        with tempfile.NamedTemporaryFile(dir=self._data) as out:
            plain.auctions(auctions.bids(work, self._data), Path(out.name))
            return auctions.digest(Path(out.name))

    def _on_file(self, work: Work, run: Callable[[Path, Path], Finished]) -> Run:
        with tempfile.TemporaryDirectory(dir=self._data) as scratch:
            out = Path(scratch, "out.jsonl")
            done = run(auctions.bids(work, self._data), out)
            return Run(done.seconds, work.records / done.seconds, done.peak_bytes, auctions.digest(out))
