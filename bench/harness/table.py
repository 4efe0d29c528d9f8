"""Prints measurements as a Markdown table, a row at a time."""

from collections.abc import Sequence
from statistics import median

from .contest import Match
from .programs import Run
from .workloads import MIB, MILLION

COLUMNS = (
    ("Workload", 13),
    ("M/s", 7),
    ("Seconds", 7),
    ("MiB", 5),
    ("Against", 14),
    ("M/s", 7),
    ("Seconds", 7),
    ("MiB", 5),
    ("Ratio", 7),
    ("Goal", 16),
    ("Met", 3),
)


def print_header() -> None:
    _print_cells([title for title, _ in COLUMNS])
    _print_cells(["-" * width for _, width in COLUMNS])


def print_row(match: Match) -> None:
    ratio_cell = ""
    goals: dict[str, bool] = {}
    if match.rival is not None:
        ratio = median(ours.rate / theirs.rate for ours, theirs in zip(match.ours, match.theirs, strict=True))
        ratio_cell = f"{ratio:.2f}x"
        if least := match.workload.goals.get(match.rival):
            goals[f"{least:.2g}x"] = ratio >= least
    if most := match.workload.memory_goal:
        goals[f"< {most / MIB:.0f} MiB"] = _peak(match.ours) < most
    met = ("yes" if all(goals.values()) else "NO") if goals else ""
    measured = [*_figures(match.ours), match.rival or "", *_figures(match.theirs)]
    _print_cells([match.workload.name, *measured, ratio_cell, ", ".join(goals), met])


def _peak(runs: Sequence[Run]) -> int:
    return max(run.peak_bytes for run in runs)


def _figures(runs: Sequence[Run]) -> list[str]:
    if not runs:
        return ["", "", ""]
    rate = median(run.rate for run in runs) / MILLION
    return [f"{rate:.2f}", f"{median(run.seconds for run in runs):.3f}", f"{_peak(runs) / MIB:.0f}"]


def _print_cells(cells: Sequence[str]) -> None:
    padded = (cell.ljust(width) for cell, (_, width) in zip(cells, COLUMNS, strict=True))
    print("|", " | ".join(padded), "|", flush=True)
