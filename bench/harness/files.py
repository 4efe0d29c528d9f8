"""Jobs from file to file in many shapes, beside DuckDB."""

import os
import re
from argparse import Namespace
from pathlib import Path
from string import Template

from . import auctions, process
from .programs import BENCH
from .queries import Expected, Suite, named_sql
from .workloads import MILLION

JSON_GOAL = 2
OTHER_GOAL = 1.5

DRAW = "CREATE MACRO draw(line, field, bound) AS (hash(($seed::BIGINT << 40) + line * 64 + field) % bound::UBIGINT)::BIGINT"
SPELLINGS = {"csv": "FORMAT csv", "jsonl": "FORMAT json", "log": "FORMAT csv, HEADER false, QUOTE ''"}
COMPRESSIONS = {"gz": "gzip", "zst": "zstd"}


class Files(Suite):
    RIVAL = "DuckDB"
    USUAL_SIZE = 8 * MILLION
    CHECKED_SIZE = 20_000

    def __init__(self, build: Path, scratch: Path, size: int, seed: int) -> None:
        super().__init__(build, scratch, size, seed)
        self._output = scratch / "out"
        self.queries = named_sql(BENCH / "peers/duckdb/files.sql")
        self._settings = self.queries.pop("settings")
        self._database.execute(self._settings)

    def goal(self, name: str) -> float:
        return JSON_GOAL if self.input_of(name).suffix == ".jsonl" else OTHER_GOAL

    def input_of(self, name: str) -> Path:
        """The file that the job names, made on first use."""
        file: str = re.findall(r"read: (\S+)", self._job(name).read_text())[0]
        path = self._build / f"bench-data/files-{self._size}-lines-seed-{self._seed}" / file
        if not path.exists():
            stem, spelling, *compression = file.split(".")
            rows = named_sql(BENCH / "peers/duckdb/files-inputs.sql")[f"{stem}.{spelling}"]
            options = ", ".join([SPELLINGS[spelling], *(f"COMPRESSION {COMPRESSIONS[each]}" for each in compression)])
            path.parent.mkdir(parents=True, exist_ok=True)
            unfinished = path.with_name(f"{file}.partial")
            script = f"{DRAW}; COPY ({rows}) TO $output ({options})"
            auctions.duckdb(script, seed=self._seed, lines=self._size, output=unfinished)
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

    def rival(self, name: str, expected: Expected) -> process.Finished:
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
    Files.run(arguments, with_rival=True)
