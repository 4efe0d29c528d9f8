"""Times every step, format, connector and library operator, against the floor that a plain loop sets."""

import sys
import tempfile
from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path

from .. import topics
from ..process import BenchError
from . import report
from .cases import CASES, LARGE, SPILLING, USUAL, Case, Result, Row, Site
from .endpoints import endpoint_rows
from .operators import library_rows, step_rows


def choose(rows: Sequence[Row], names: Sequence[str]) -> Sequence[Row]:
    def answers_to(row: Row, name: str) -> bool:
        return name in (row.group, row.name, f"{row.group}:{row.name}")

    for name in names:
        if not any(answers_to(row, name) for row in rows):
            raise BenchError(f"nothing is called {name}; there are {', '.join(f'{r.group}:{r.name}' for r in rows)}")
    return [row for row in rows if not names or any(answers_to(row, name) for name in names)]


@contextmanager
def broker_on_demand(build: Path) -> Iterator[Callable[[], topics.Broker]]:
    with tempfile.TemporaryDirectory(dir=build) as folder, ExitStack() as stack:
        yield cache(lambda: stack.enter_context(topics.broker(Path(folder))))


@contextmanager
def site_for(build: Path, case: Case, broker: Callable[[], topics.Broker]) -> Iterator[Site]:
    with tempfile.TemporaryDirectory(dir=build) as folder:
        yield Site(build, Path(folder), case, broker)


def check(build: Path, rows: Sequence[Row], broker: Callable[[], topics.Broker]) -> None:
    with site_for(build, USUAL.scaled(0), broker) as usual, site_for(build, SPILLING.scaled(0), broker) as spilling:
        for row in rows:
            result = row.run(spilling if row.has_state else usual)
            print(f"{row.group} {row.name}: took all of {result.records:,} records")


def median_of(runs: int, row: Row, site: Site) -> Result:
    return sorted((row.measure(site) for _ in range(runs)), key=lambda result: result.seconds)[runs // 2]


def run(arguments: Namespace) -> None:
    build = arguments.build
    rows = choose([*step_rows(), *library_rows(build), *endpoint_rows()], arguments.names)
    with broker_on_demand(build) as broker:
        if arguments.check:
            # A broker takes longer to start than all the other rows to run.
            return check(build, [row for row in rows if arguments.names or row.group != "kafka"], broker)
        measured = {row: report.Measured(row, {}) for row in rows}
        for case in CASES:
            print(f"{case.title}...", file=sys.stderr, flush=True)
            with site_for(build, case.scaled(arguments.size), broker) as site:
                for row in (row for row in rows if row.has_state or case in (USUAL, LARGE)):
                    measured[row].results[case] = median_of(arguments.pairs if case == USUAL else 1, row, site)
    text = report.tables(list(measured.values()))
    (build / "sweep.md").write_text(text)
    report.plot(list(measured.values()), build / "sweep.png")
    print(f"{text}\nThese tables are in {build / 'sweep.md'}, and the plot is {build / 'sweep.png'}.")
