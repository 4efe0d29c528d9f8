"""The sweep's tables and its plot."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..workloads import MIB, MILLION
from .cases import CASES, LARGE, USUAL, Case, Result, Row

CORES = len(os.sched_getaffinity(0))


@dataclass(frozen=True)
class Measured:
    row: Row
    results: dict[Case, Result]

    @property
    def title(self) -> str:
        return f"{self.row.group} {self.row.name}"

    @property
    def distances(self) -> Mapping[Case, float]:
        """The time against that of the plain loop, if all cores shared that. Start-up weighs on the usual size."""
        return {case: one.seconds * CORES / one.floor_seconds for case, one in self.results.items() if case != USUAL}


def worst_first(all_rows: Sequence[Measured], has_state: bool) -> list[Measured]:
    chosen = (one for one in all_rows if one.row.has_state == has_state)
    return sorted(chosen, key=lambda one: -max(one.distances.values()))


def rate_text(case: Case, result: Result) -> str:
    rate = result.records / result.seconds / MILLION
    text = f"{rate:.{0 if rate >= 10 else 1 if rate >= 1 else 2}f}"
    return f"({text})" if case.spills and not result.has_spilled else text


def cells_of(one: Measured) -> dict[str, str]:
    usual, large = one.results[USUAL], one.results[LARGE]
    spilling = [result for case, result in one.results.items() if case.spills]
    cells = {"M records/s": one.title, **{case.title: rate_text(case, result) for case, result in one.results.items()}}
    cells["MiB"] = f"{large.peak_bytes / MIB:.0f}"
    if spilling:
        cells["MiB, spilling"] = f"{max(result.peak_bytes for result in spilling) / MIB:.0f}"
    cells["Growth"] = f"{large.seconds / usual.seconds:.0f} / {large.peak_bytes / usual.peak_bytes:.1f}"
    distances = [one.distances[LARGE], max(one.distances.values())] if spilling else [one.distances[LARGE]]
    cells["Distance"] = " / ".join(f"{distance:.0f}" for distance in distances)
    return cells


def tables(all_rows: Sequence[Measured]) -> str:
    texts = []
    for has_state in (True, False):
        if rows := [cells_of(one) for one in worst_first(all_rows, has_state)]:
            lines = [f"| {' | '.join(cells)} |\n" for cells in [rows[0], *(row.values() for row in rows)]]
            texts.append("".join([lines[0], f"|---|{'--:|' * (len(rows[0]) - 1)}\n", *lines[1:]]))
    return "\n".join(texts)


def plot(all_rows: Sequence[Measured], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 11), layout="constrained")
    for axes, has_state in zip(figure.subplots(1, 2, squeeze=False)[0], (True, False), strict=True):
        rows = worst_first(all_rows, has_state)[::-1]
        for case in CASES[1:] if has_state else [LARGE]:
            colour = f"C{['even', 'zipf', 'hot'].index(case.skew)}"
            distances, titles = [one.distances[case] for one in rows], [one.title for one in rows]
            axes.plot(distances, titles, "x" if case.spills else "o", color=colour, markersize=4, label=case.title)
        axes.set(title="With state" if has_state else "Without", xlabel="times the floor", xscale="log", ymargin=0.01)
        axes.tick_params(axis="y", labelsize=8)
        axes.grid(alpha=0.3)
    figure.axes[0].legend(loc="lower right")
    figure.savefig(path, dpi=90)
