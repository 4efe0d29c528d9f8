"""The Nexmark queries as job files, held to DuckDB's results and timed beside Flink SQL."""

import json
import os
import shutil
from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from statistics import geometric_mean

from . import process
from .programs import BENCH, flink_command
from .queries import Expected, Suite, named_sql
from .workloads import MILLION

WARM_UP_SHARE = 15  # Flink first runs the query on this many times fewer events.
FEW_EVENTS = 1_000
LABELS = 10_000
MEAN_GOAL = 10
LEAST_GOAL = 3

CSV_QUERY = "q10"
LABELS_QUERY = "q13"
# The queries that give a changing table, each with its key.
TABLES = {
    "q4": "category",
    "q9": "id",
    "q15": "bid_day",
    "q16": "channel, bid_day",
    "q17": "auction, bid_day",
    "q18": "bidder, auction",
    "q19": "auction, place",
}


def make_events(build: Path, count: int, seed: int) -> Path:
    """A folder that is made on first use. Flink reads a file with one task, so there is a file for each core."""
    files = len(os.sched_getaffinity(0))
    folder = build / f"bench-data/nexmark-{count}-events-{files}-files-seed-{seed}"
    if not folder.exists():
        partial_folder = folder.with_suffix(".partial")
        partial_folder.mkdir(parents=True, exist_ok=True)
        paths = [partial_folder / f"{number:03}.jsonl" for number in range(files)]
        process.run([build / "bench/nexmark_events", str(count), str(seed), *paths])
        partial_folder.rename(folder)
    return folder


class Nexmark(Suite):
    RIVAL = "Flink"
    USUAL_SIZE = 2 * MILLION
    CHECKED_SIZE = 120_000  # Twelve seconds, so that a window closes before input ends.
    MUST_BE_SMALLER = True

    def __init__(self, build: Path, scratch: Path, size: int, seed: int) -> None:
        super().__init__(build, scratch, size, seed)
        self._events = make_events(build, size, seed)
        self._labels = scratch / "labels.csv"
        self._labels.write_text("id,label\n" + "".join(f"{number},label-{number}\n" for number in range(LABELS)))
        self.queries = named_sql(BENCH / "peers/duckdb/nexmark.sql")
        load = self.queries.pop("load").replace("$events", f"'{self._events}/*'")
        self._database.execute(load.replace("$labels", f"'{self._labels}'"))

    def goal(self, name: str) -> float:
        return LEAST_GOAL

    def expected(self, name: str) -> Expected:
        return Expected.of(self._database, self.queries[name])

    def keyline(self, name: str, expected: Expected) -> process.Finished:
        output = self._scratch / "out"
        places = ["--source", f"events={self._events}/*", "--sink", f"out={output}"]
        if name == LABELS_QUERY:
            places += ["--source", f"labels={self._labels}"]
        done = process.run([self._build / "keyline", "run", BENCH / f"jobs/nexmark/{name}.yaml", "--quiet", *places])
        expected.demand(f"keyline's {name}", output, is_csv=name == CSV_QUERY, key=TABLES.get(name))
        output.unlink()
        return done

    def rival(self, name: str, expected: Expected) -> process.Finished:
        query = named_sql(BENCH / "peers/flink/nexmark.sql")[name]
        spelling = "csv" if name == CSV_QUERY else "upsert-json" if name in TABLES else "json"
        output = self._scratch / "flink/out"
        rehearsals = [
            make_events(self._build, count, self._seed) for count in (self._size // WARM_UP_SHARE, FEW_EVENTS)
        ]
        done = process.run(
            [*flink_command("Nexmark"), query, spelling, self._labels, output, *rehearsals, self._events]
        )
        expected.demand(f"Flink's {name}", output, is_csv=name == CSV_QUERY, key=TABLES.get(name))
        shutil.rmtree(output.parent)
        return replace(done, **json.loads(done.stdout))


def run(arguments: Namespace) -> None:
    if ratios := Nexmark.run(arguments, with_rival=arguments.flink):
        print(f"\nThe geometric mean is {geometric_mean(ratios):.1f}x, and the goal {MEAN_GOAL}x.")
