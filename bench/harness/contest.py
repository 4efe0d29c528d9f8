"""Pits keyline against each rival of a workload."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial

from .process import BenchError, Command
from .programs import Program, Programs, Run, generated
from .workloads import AUCTIONS, NO_CHECKPOINTS, NO_LISTENER, ONE_SHARD, Work, Workload, shrunk


@dataclass(frozen=True)
class Match:
    """Runs made in alternation: `ours[i]` just before `theirs[i]`. Without a rival, `theirs` is empty."""

    workload: Workload
    rival: str | None
    ours: list[Run]
    theirs: list[Run]


def demand(name: str, run: Run, source: str, expected: tuple[int, int]) -> None:
    if run.digest != expected:
        raise BenchError(f"(outputs, checksum) is {run.digest} from {name}, but {expected} from {source}")


@dataclass(frozen=True)
class Contest:
    programs: Programs
    outside_peers: Mapping[str, Command]
    with_flink: bool

    def check(self, workload: Workload) -> list[str]:
        """Holds every contender to the plain loop on a small input, and returns their names."""
        work = shrunk(workload.work)
        expected = self.programs.plain_digest(work)
        contenders = {"keyline": self._keyline(workload), **self._rivals(workload)}
        for name, program in contenders.items():
            demand(name, program(work), "the plain loop", expected)
        return list(contenders)

    def measure(self, workload: Workload, pairs: int) -> Iterator[Match]:
        keyline = self._keyline(workload)
        work = self._long_enough(workload)
        rivals = self._rivals(workload)
        if not rivals:
            yield Match(workload, None, [keyline(work) for _ in range(pairs)], [])
        for name, rival in rivals.items():
            their_work = replace(work, records=workload.flink_records or work.records) if name == "flink" else work
            match = Match(workload, name, [], [])
            for _ in range(pairs):
                match.ours.append(keyline(work))
                match.theirs.append(rival(their_work))
                ours = match.ours[-1] if their_work == work else keyline(their_work)
                demand("keyline", ours, name, match.theirs[-1].digest)
            yield match

    def _keyline(self, workload: Workload) -> Program:
        if NO_LISTENER in workload.goals:
            return self.programs.keyline_scraped
        return partial(self.programs.keyline, options=workload.options, checkpoints=NO_CHECKPOINTS in workload.goals)

    def _rivals(self, workload: Workload) -> dict[str, Program]:
        if ONE_SHARD in workload.goals:
            return {ONE_SHARD: partial(self.programs.keyline, options=["--shards", "1"])}
        if NO_CHECKPOINTS in workload.goals:
            return {NO_CHECKPOINTS: self.programs.keyline}
        if NO_LISTENER in workload.goals:
            return {NO_LISTENER: self.programs.keyline}
        flink: dict[str, Program] = {"flink": self.programs.flink} if self.with_flink else {}
        if workload.work.job == AUCTIONS:
            return {"duckdb": self.programs.duckdb, **flink}
        return {**{name: partial(generated, command) for name, command in self.outside_peers.items()}, **flink}

    def _long_enough(self, workload: Workload) -> Work:
        if workload.least_seconds is None:
            return workload.work
        # The trial is short, so more of it is warm-up, and it understates the rate.
        margin = 1.5
        trial = self.programs.keyline(workload.work)
        return replace(workload.work, records=round(trial.rate * workload.least_seconds * margin))
