"""What the suites of job files share: their SQL, the digests of their outputs, and the table of ratios."""

import re
import tempfile
from abc import ABC, abstractmethod
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import duckdb

from . import process
from .process import BenchError
from .workloads import MIB

Digest = tuple[int, int]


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


class Suite(ABC):
    """Job files with a query each. Every run's output is compared with what DuckDB gives, and then removed."""

    RIVAL: str
    USUAL_SIZE: int
    CHECKED_SIZE: int
    MUST_BE_SMALLER = False  # Whether the goal includes less memory.

    queries: dict[str, str]

    def __init__(self, build: Path, scratch: Path, size: int, seed: int) -> None:
        self._build = build
        self._scratch = scratch
        self._size = size
        self._seed = seed
        self._database = duckdb.connect()

    @abstractmethod
    def expected(self, name: str) -> Expected: ...

    @abstractmethod
    def keyline(self, name: str, expected: Expected) -> process.Finished: ...

    @abstractmethod
    def rival(self, name: str, expected: Expected) -> process.Finished: ...

    @abstractmethod
    def goal(self, name: str) -> float: ...

    @classmethod
    def run(cls, arguments: Namespace, with_rival: bool) -> list[float]:
        """Prints a Markdown table, a row at a time, and gives its ratios."""
        build = arguments.build
        size = arguments.lines or (cls.CHECKED_SIZE if arguments.check else cls.USUAL_SIZE)
        ratios = []
        with tempfile.TemporaryDirectory(dir=build) as scratch:
            suite = cls(build, Path(scratch), size, arguments.seed)
            names = choose(arguments.names, list(suite.queries))
            engines = [suite.keyline, suite.rival] if with_rival else [suite.keyline]
            if not arguments.check:
                titles = ["keyline, s", "MiB", *([f"{cls.RIVAL}, s", "MiB", "Ratio", "Goal"] if with_rival else [])]
                print(f"| | {' | '.join(titles)} |\n|---|{'--:|' * len(titles)}")
            for name in names:
                expected = suite.expected(name)
                pairs = [
                    [engine(name, expected) for engine in engines]
                    for _ in range(1 if arguments.check else arguments.pairs)
                ]
                if arguments.check:
                    print(f"{name}: the same {expected.digest[0]} rows as from DuckDB")
                elif ratio := suite._print_row(name, pairs):
                    ratios.append(ratio)
        return ratios

    def _print_row(self, name: str, pairs: list[list[process.Finished]]) -> float | None:
        """Times are medians, and memory is the most of any run."""
        cells = [name]
        peaks = []
        ratio = None
        for runs in zip(*pairs, strict=True):
            peaks.append(max(run.peak_bytes for run in runs))
            cells += [f"{median(run.seconds for run in runs):.2f}", f"{peaks[-1] / MIB:,.0f}"]
        if len(peaks) == 2:
            ratio = median(theirs.seconds / ours.seconds for ours, theirs in pairs)
            met = ratio >= self.goal(name) and (not self.MUST_BE_SMALLER or peaks[0] < peaks[1])
            cells += [f"{ratio:.2f}", f"{self.goal(name):g}{'' if met else ', missed'}"]
        print(f"| {' | '.join(cells)} |", flush=True)
        return ratio
