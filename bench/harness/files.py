"""Jobs from file to file in many shapes, beside DuckDB."""

import os
import re
import tempfile
from argparse import Namespace
from functools import partial
from pathlib import Path
from string import Template

import duckdb

from . import auctions, process
from .programs import BENCH
from .queries import Expected, Ratios, choose, named_sql
from .workloads import MILLION

LINES = 8 * MILLION
CHECKED_LINES = 20_000
JSON_GOAL = 2
OTHER_GOAL = 1.5

DRAW = "CREATE MACRO draw(line, field, bound) AS (hash(($seed::BIGINT << 40) + line * 64 + field) % bound::UBIGINT)::BIGINT"
SPELLINGS = {"csv": "FORMAT csv", "jsonl": "FORMAT json", "log": "FORMAT csv, HEADER false, QUOTE ''"}
COMPRESSIONS = {"gz": "gzip", "zst": "zstd"}


class Files:
    """Each run's output is compared with what is expected, and then removed."""

    def __init__(self, build: Path, scratch: Path, lines: int, seed: int) -> None:
        self._build = build
        self._output = scratch / "out"
        self._lines = lines
        self._seed = seed
        self.queries = named_sql(BENCH / "peers/duckdb/files.sql")
        self._settings = self.queries.pop("settings")
        self._database = duckdb.connect()
        self._database.execute(self._settings)

    def input_of(self, name: str) -> Path:
        """The file that the job names, made on first use."""
        file: str = re.findall(r"read: (\S+)", self._job(name).read_text())[0]
        path = self._build / f"bench-data/files-{self._lines}-lines-seed-{self._seed}" / file
        if not path.exists():
            stem, spelling, *compression = file.split(".")
            rows = named_sql(BENCH / "peers/duckdb/files-inputs.sql")[f"{stem}.{spelling}"]
            options = ", ".join([SPELLINGS[spelling], *(f"COMPRESSION {COMPRESSIONS[each]}" for each in compression)])
            path.parent.mkdir(parents=True, exist_ok=True)
            unfinished = path.with_name(f"{file}.partial")
            script = f"{DRAW}; COPY ({rows}) TO $output ({options})"
            auctions.duckdb(script, seed=self._seed, lines=self._lines, output=unfinished)
            unfinished.rename(path)
        return path

    def expected(self, name: str) -> Expected:
        return Expected.of(self._database, Template(self.queries[name]).substitute(input=f"'{self.input_of(name)}'"))

    def keyline(self, name: str, expected: Expected) -> process.Finished:
        places = ["--source", f"in={self.input_of(name)}", "--sink", f"out={self._output}"]
        done = process.run([self._build / "keyline", "run", self._job(name), "--quiet", *places])
        expected.demand(f"keyline's {name}", self._output, is_csv=self._writes_csv(name))
        self._output.unlink()
        return done

    def duckdb(self, name: str) -> process.Finished:
        options = "FORMAT csv, HEADER false" if self._writes_csv(name) else "FORMAT json"
        script = f"SET threads = $threads; {self._settings}; COPY ({self.queries[name]}) TO $output ({options})"
        threads = len(os.sched_getaffinity(0))
        done = auctions.duckdb(script, threads=threads, input=self.input_of(name), output=self._output)
        self._output.unlink()
        return done

    @staticmethod
    def _job(name: str) -> Path:
        return BENCH / f"jobs/files/{name}.yaml"

    @staticmethod
    def _writes_csv(name: str) -> bool:
        return name.endswith("-to-csv")


def run(arguments: Namespace) -> None:
    build = arguments.build
    with tempfile.TemporaryDirectory(dir=build) as scratch:
        lines = arguments.lines or (CHECKED_LINES if arguments.check else LINES)
        suite = Files(build, Path(scratch), lines, arguments.seed)
        names = choose(arguments.names, list(suite.queries))
        if arguments.check:
            for name in names:
                expected = suite.expected(name)
                suite.keyline(name, expected)
                suite.duckdb(name)
                print(f"{name}: the same {expected.digest[0]} rows as from DuckDB")
            return

        ratios = Ratios("DuckDB", arguments.pairs)
        for name in names:
            goal = JSON_GOAL if suite.input_of(name).suffix == ".jsonl" else OTHER_GOAL
            ratios.add(name, partial(suite.keyline, name, suite.expected(name)), partial(suite.duckdb, name), goal)
