"""The cases of the sweep, their records, and the floor that a plain loop sets for each."""

import json
import shutil
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from .. import auctions, process
from ..topics import Broker
from ..workloads import MIB

USUAL_RECORDS = 100_000
SPILLED_RECORDS = 75_000
MOST_DOUBLINGS = 4
LEAST_RECORDS = 2_000
BUDGET = 64 * MIB
# Long keys overfill the least budget within a second. Short ones would take ten times as many records.
LONG_KEY_BYTES = 400

KEY_OF = {
    "even": "hash(i) % $keys",
    "zipf": "floor(pow(1 + hash(i) / 2 ** 64 * (pow($keys + 1, 0.01) - 1), 100))::BIGINT - 1",
    "hot": "if(hash(i, 2) % 2 = 0, 0, hash(i) % $keys)",
}
EVENTS = """
COPY (SELECT {key} AS k, hash(i + 1, 0) % $keys AS other, (hash(i, 1) >> 32) % 1000 AS v, 1767225600000 + i AS t,
             '/products/' || hash(i, 3) % 100000 AS page
      FROM range($records) t(i))
TO $output (FORMAT json);
"""


@dataclass(frozen=True)
class Case:
    """A record has a key, a second one that is even, a value below 1,000, and a time that rises by a millisecond."""

    title: str
    records: int
    keys: int
    skew: str = "even"
    spills: bool = False

    @property
    def span_ms(self) -> int:
        """The size of windows, the time to live, and the watermark's delay. So state grows with the case."""
        return min(self.keys, self.records) // 2 * 2

    @property
    def range_ms(self) -> int:
        """A join's range and a session's gap, within which a record has about one other of its key."""
        return {"even": self.span_ms, "zipf": 100, "hot": 4}[self.skew]

    def scaled(self, by: float) -> "Case":
        by = max(by, LEAST_RECORDS / self.records)
        return replace(self, records=round(self.records * by), keys=round(self.keys * by))


USUAL = Case("Usual", USUAL_RECORDS, USUAL_RECORDS // 10)
LARGE = replace(USUAL.scaled(10), title="10x")
SPILLING = Case("Spilling", SPILLED_RECORDS, SPILLED_RECORDS, spills=True)
CASES = (
    USUAL,
    LARGE,
    replace(LARGE, title="Zipf", skew="zipf"),
    replace(LARGE, title="Hot", skew="hot"),
    SPILLING,
    # Among fewer keys, Zipf's law would draw too few different ones to spill.
    replace(SPILLING, title="Spilling, Zipf", skew="zipf", keys=400 * SPILLED_RECORDS),
    replace(SPILLING, title="Spilling, hot", skew="hot"),
)


@dataclass(frozen=True)
class Result:
    records: int
    seconds: float
    peak_bytes: int
    # What one core takes for the plain loop.
    floor_seconds: float
    spilled_entries: int = 0

    @property
    def has_spilled(self) -> bool:
        return self.spilled_entries >= self.records // 10


@dataclass
class Site:
    """One case, with a folder for the files that its runs share."""

    build: Path
    folder: Path
    case: Case
    broker: Callable[[], Broker]

    @cached_property
    def events(self) -> Path:
        path = self.folder / "events.jsonl"
        script = EVENTS.format(key=KEY_OF[self.case.skew])
        auctions.duckdb(script, keys=self.case.keys, records=self.case.records, output=path)
        return path

    @cached_property
    def seconds_per_byte(self) -> float:
        """To read a byte from the page cache, or to write one there."""
        with self.events.open("rb") as source, (self.folder / "copy").open("wb") as copy:
            start = time.perf_counter()
            shutil.copyfileobj(source, copy, 256 << 10)
            seconds = time.perf_counter() - start
        (self.folder / "copy").unlink()
        return seconds / self.events.stat().st_size / 2

    @cached_property
    def seconds_per_record(self) -> dict[str, float]:
        """For `making` a record, and for `touching` its key's state."""
        figures: dict[str, float] = json.loads(self.library("floor", self.case).stdout)
        return figures

    @cached_property
    def doubled(self) -> "Site":
        (self.folder / "doubled").mkdir()
        return replace(self, folder=self.folder / "doubled", case=self.case.scaled(2))

    def scratch(self) -> Path:
        """An empty folder, until the next call."""
        path = self.folder / "scratch"
        shutil.rmtree(path, ignore_errors=True)
        path.mkdir()
        return path

    def library(self, row: str, case: Case) -> process.Finished:
        key_bytes, budget = (LONG_KEY_BYTES, BUDGET) if case.spills else (8, 0)
        numbers = (case.records, case.keys, case.skew, key_bytes, case.span_ms, case.range_ms, budget)
        return process.run([self.build / "bench/operators", row, *map(str, numbers), self.scratch()])


@dataclass(frozen=True)
class Row:
    group: str
    name: str
    run: Callable[[Site], Result]
    has_state: bool = False

    def measure(self, site: Site, doublings: int = MOST_DOUBLINGS) -> Result:
        """Where the case should spill, it is doubled until it does."""
        result = self.run(site)
        if site.case.spills and not result.has_spilled and doublings != 0:
            return self.measure(site.doubled, doublings - 1)
        return result
