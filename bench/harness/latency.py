"""Workload E: the latency of a running sum at each offered load, beside the peers."""

import argparse
import json
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median

from . import plain, process
from .process import BenchError, Command
from .programs import flink_command, generated
from .workloads import Work

RATES = (1_000, 10_000, 100_000, 1_000_000, 3_000_000, 10_000_000)
KEYS = 1_000
SECONDS = 1.5
# Flink has to compile first, and checkpoints come once a second.
LONG_SECONDS = 6
PERCENTILES = ("p50", "p99")


@dataclass(frozen=True)
class Contender:
    run: Callable[[Command], process.Finished]
    job: str = "paced-sum"
    seconds: float = SECONDS
    rates: tuple[int, ...] = RATES


def _contenders(build: Path, peers: Mapping[str, Command], with_flink: bool) -> dict[str, Contender]:
    def started(command: Command, arguments: Command) -> process.Finished:
        return process.run([*command, *arguments])

    def with_checkpoints(arguments: Command) -> process.Finished:
        with tempfile.TemporaryDirectory(dir=build) as scratch:
            return keyline([*arguments, "--state", Path(scratch, "state")])

    keyline = partial(started, [build / "bench/workloads"])
    contenders = {
        "keyline": Contender(keyline),
        "keyline, checkpoints": Contender(with_checkpoints, seconds=LONG_SECONDS, rates=RATES[2:4]),
        "keyline, pushed": Contender(keyline, job="pushed-sum"),
        **{name: Contender(partial(started, command)) for name, command in peers.items()},
    }
    if with_flink:
        flink = partial(started, flink_command("Paced"))
        contenders["flink"] = Contender(flink, seconds=LONG_SECONDS, rates=RATES[:4])
    return contenders


def _measure(name: str, contender: Contender, rate: int, work: Work, expected: tuple[int, int]) -> list[float]:
    report = json.loads(contender.run([contender.job, str(work.records), str(work.keys), "--rate", str(rate)]).stdout)
    if (report["outputs"], report["checksum"]) != expected:
        raise BenchError(f"{name} gave {report}, but workload B's outputs and checksum are {expected}")
    return [report[percentile] for percentile in PERCENTILES]


def _plot(results: Mapping[str, Mapping[int, list[float]]], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 3.6), layout="constrained")
    for column, axes in enumerate(figure.subplots(1, len(PERCENTILES), sharey=True, squeeze=False)[0]):
        for name, by_rate in results.items():
            axes.loglog(list(by_rate), [figures[column] for figures in by_rate.values()], marker="o", label=name)
        axes.set(title=f"{PERCENTILES[column]} latency in µs", xlabel="records offered a second")
        axes.grid(alpha=0.3)
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    figure.savefig(path, dpi=110)


def run(arguments: argparse.Namespace) -> None:
    build = arguments.build
    contenders = _contenders(build, dict(arguments.peer), arguments.flink)
    if arguments.check:
        small = Work("running-sum", 10_000, KEYS)
        for name, contender in contenders.items():
            _measure(name, contender, 100_000, small, plain.digest(small))
        print(f"E: same result as the plain loop from {'; '.join(contenders)}")
        return

    def measure(name: str, rate: int) -> list[float]:
        work = Work("running-sum", round(rate * contenders[name].seconds), KEYS)
        return _measure(name, contenders[name], rate, work, generated([build / "bench/workloads"], work).digest)

    results: dict[str, dict[int, list[float]]] = {name: {} for name in contenders}
    print(f"| Records/s; p50 / p99 in µs | {' | '.join(contenders)} |\n|--:|{'--:|' * len(contenders)}")
    for rate in RATES:
        taking_part = [name for name, one in contenders.items() if rate in one.rates]
        rounds = [{name: measure(name, rate) for name in taking_part} for _ in range(arguments.pairs)]
        for name in taking_part:
            results[name][rate] = [median(column) for column in zip(*(one[name] for one in rounds), strict=True)]
        cells = (" / ".join(f"{value:,.1f}" for value in results[name].get(rate, [])) for name in contenders)
        print(f"| {rate:,} | {' | '.join(cells)} |", flush=True)
    _plot(results, build / "latency.png")
    print(f"The plot is {build / 'latency.png'}.")
