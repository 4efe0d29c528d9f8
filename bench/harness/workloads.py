"""What is measured, at what size, and against which goals."""

from collections.abc import Mapping
from dataclasses import dataclass

AUCTIONS = "auctions"
MILLION = 1_000_000
MIB = 1 << 20

ONE_SHARD = "1 shard"
NO_CHECKPOINTS = "no checkpoints"
NO_LISTENER = "no listener"


@dataclass(frozen=True)
class Work:
    """One job on one input. Every program must give the same digest for it."""

    job: str
    records: int
    keys: int
    seed: int = 0


@dataclass(frozen=True)
class Workload:
    """`goals` holds, for each rival, the least ratio of keyline's rate to the rival's."""

    name: str
    work: Work
    goals: Mapping[str, float]
    options: tuple[str, ...] = ()
    flink_records: int | None = None
    memory_goal: int | None = None
    least_seconds: float | None = None


def all_workloads(lines: int, seed: int) -> list[Workload]:
    """`lines` and `seed` describe the input of F."""
    sums = Work("running-sum", 100 * MILLION, MILLION)
    auctions = Work(AUCTIONS, lines, 10_000, seed)
    budget = ("--memory", str(128 * MIB))
    two_shards = ("--shards", "2")
    a_tenth_slower = 1 / 1.1
    return [
        Workload("A", Work("chain", 400 * MILLION, 1_000), {"windflow": 4}),
        Workload("B-1k", Work("running-sum", 300 * MILLION, 1_000), {"windflow": 2}, flink_records=100 * MILLION),
        Workload("B-1M", sums, {"windflow": 8}, flink_records=40 * MILLION),
        Workload("B-20M", Work("running-sum", 40 * MILLION, 20 * MILLION), {"windflow": 6}, memory_goal=10**9),
        Workload("C-tumbling", Work("tumbling-count", 100 * MILLION, 10_000), {"windflow": 4}),
        Workload("C-hopping", Work("hopping-sum", 60 * MILLION, 10_000), {"windflow": 3}, flink_records=10 * MILLION),
        Workload("D-uniform", Work("large-state", 10 * MILLION, 5 * MILLION), {"windflow": 3, "flink": 3}, budget),
        Workload("D-zipf", Work("large-state-zipf", 10 * MILLION, 5 * MILLION), {"windflow": 10, "flink": 10}, budget),
        Workload("F-file", auctions, {"duckdb": 2.5, "flink": 30}, memory_goal=150 * MIB),
        Workload("F-ten", Work(AUCTIONS, 10, 10_000, seed), {"duckdb": 2}),
        Workload("shards-B", sums, {ONE_SHARD: 1.6}, two_shards),
        Workload("shards-F", auctions, {ONE_SHARD: 1.6}, two_shards),
        Workload("checkpoints-B", sums, {NO_CHECKPOINTS: a_tenth_slower}, least_seconds=10),
        Workload("checkpoints-F", auctions, {NO_CHECKPOINTS: a_tenth_slower}),
        Workload("metrics-F", auctions, {NO_LISTENER: 1 / 1.02}),
    ]


def shrunk(work: Work) -> Work:
    """The same job at a size that a Python loop does in about a second, yet which crosses the end of a window."""
    most = {"tumbling-count": 1_050_000, "hopping-sum": 250_000, AUCTIONS: 50_000}.get(work.job, 100_000)
    return Work(work.job, min(work.records, most), min(work.keys, max(1_000, work.keys // 100)), work.seed)
