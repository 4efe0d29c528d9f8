"""What the suites of job files share: their SQL, the digests of their outputs, and the table of ratios."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean, median

import duckdb

from . import process
from .process import BenchError
from .workloads import MIB

Digest = tuple[int, int]
Contender = Callable[[], process.Finished]


def named_sql(path: Path) -> dict[str, str]:
    """The statements after each line `-- name: NAME`."""
    _, *parts = re.split(r"^-- name: (\S+)\n", path.read_text(), flags=re.MULTILINE)
    return {name: sql.strip().removesuffix(";") for name, sql in zip(parts[::2], parts[1::2], strict=True)}


def choose(names: Sequence[str], known: Sequence[str]) -> Sequence[str]:
    for name in names:
        if name not in known:
            raise BenchError(f"nothing is called {name}; there are {', '.join(known)}")
    return names or known


@dataclass(frozen=True)
class Expected:
    """What DuckDB gives for a query."""

    database: duckdb.DuckDBPyConnection
    columns: dict[str, str]
    digest: Digest

    @staticmethod
    def of(database: duckdb.DuckDBPyConnection, query: str) -> "Expected":
        columns = {name: kind for name, kind, *_ in database.sql(f"DESCRIBE {query}").fetchall()}
        return Expected(database, columns, _digest(database, query))

    def demand(self, engine: str, output: Path, *, is_csv: bool = False, key: str | None = None) -> None:
        """`output` is a file or a folder. With `key`, it has a table's updates, and each key's last line counts."""
        files = sorted(output.iterdir()) if output.is_dir() else [output]
        reader, options = ("csv", "header = false") if is_csv else ("json", "format = 'newline_delimited'")
        rows = f"FROM read_{reader}({list(map(str, files))}, columns = {self.columns}, {options})"
        if key:
            rows = f"""SELECT * EXCLUDE (line) FROM (SELECT *, row_number() OVER () AS line {rows})
                       QUALIFY line = max(line) OVER (PARTITION BY {key})"""
        digest = _digest(self.database, rows) if files else (0, 0)
        if digest != self.digest:
            raise BenchError(f"(outputs, checksum) is {digest} from {engine}, but {self.digest} from DuckDB")


def _digest(database: duckdb.DuckDBPyConnection, query: str) -> Digest:
    """The number of rows, and a checksum that ignores their order."""
    ((rows, checksum),) = database.sql(f"SELECT count(*), coalesce(sum(hash(r)), 0) FROM ({query}) AS r").fetchall()
    return rows, checksum


class Ratios:
    """Prints a Markdown table, a row at a time. Times are medians, and memory is the most of any run."""

    def __init__(self, rival: str | None, pairs: int) -> None:
        self._pairs = pairs
        self._ratios: list[float] = []
        titles = ["keyline, s", "CPU s", "MiB"]
        if rival:
            titles += [f"{rival}, s", "CPU s", "MiB", "Ratio", "By CPU", "Goal", "Met"]
        print(f"| | {' | '.join(titles)} |\n|---|{'--:|' * len(titles)}")

    def add(self, name: str, ours: Contender, theirs: Contender | None, goal: float, *, smaller: bool = False) -> None:
        """With `smaller`, the goal includes less memory."""
        contenders = [ours, theirs] if theirs else [ours]
        pairs = [[contender() for contender in contenders] for _ in range(self._pairs)]
        cells = [name]
        peaks = []
        for runs in zip(*pairs, strict=True):
            peaks.append(max(run.peak_bytes for run in runs))
            seconds, cpu_seconds = median(run.seconds for run in runs), median(run.cpu_seconds for run in runs)
            cells += [f"{seconds:.2f}", f"{cpu_seconds:.2f}", f"{peaks[-1] / MIB:.0f}"]
        if theirs:
            ratio = median(their.seconds / our.seconds for our, their in pairs)
            by_cpu = median(their.cpu_seconds / our.cpu_seconds for our, their in pairs)
            met = ratio >= goal and (not smaller or peaks[0] < peaks[1])
            cells += [f"{ratio:.2f}", f"{by_cpu:.2f}", f"{goal:g}", "yes" if met else "NO"]
            self._ratios.append(ratio)
        print(f"| {' | '.join(cells)} |", flush=True)

    def mean(self) -> float:
        return geometric_mean(self._ratios)
