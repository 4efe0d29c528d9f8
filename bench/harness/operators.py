"""Times each operator through both front ends, against a running aggregate on the same records."""

import json
import re
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

from . import auctions, process
from .programs import BENCH
from .workloads import MILLION

JOB = BENCH / "jobs/operators.yaml"
BASELINE = "running-aggregate"
RECORDS = 2 * MILLION
KEYS = {"1,000 keys": 1_000, "1 M keys": MILLION, "one key": 1}
LONGEST_RANGE_MS = 100_000

EVENTS = """
COPY (SELECT hash(i) % $keys AS k, hash(i + 1, 0) % $keys AS other, hash(i, 1) % 1000 AS v, i AS t FROM range($records) t(i))
TO $output (FORMAT json);
"""

# Takes the operator, the records and the keys, and gives the seconds.
FrontEnd = Callable[[str, int, int], float]


def through_runner(build: Path, folder: Path, operator: str, records: int, keys: int) -> float:
    events = folder / f"events-{records}-{keys}.jsonl"
    if not events.exists():
        auctions.duckdb(EVENTS, keys=keys, records=records, output=events)
        (folder / "nothing.jsonl").touch()
    places = ["--source", f"events={events}", "--source", f"nothing={folder}/nothing.jsonl"]
    command: process.Command = [build / "keyline", "run", JOB, "--quiet", *places, "--sink", f"out={folder}/out.jsonl"]
    (folder / "out.jsonl").unlink(missing_ok=True)
    return process.run(command, {"OPERATOR": operator, "RANGE": f"{min(keys, LONGEST_RANGE_MS)}ms"}).seconds


def through_library(build: Path, operator: str, records: int, keys: int) -> float:
    return float(
        json.loads(process.run([build / "bench/operators", operator, str(records), str(keys)]).stdout)["seconds"]
    )


def print_table(title: str, front_end: FrontEnd, operators: list[str], records: int, runs: int) -> None:
    """Growth is the time for a record under one key, against that in a run of a quarter of the size."""

    def seconds(operator: str, count: int, keys: int) -> float:
        return median(front_end(operator, count, keys) for _ in range(runs))

    print(f"\n| {title}, M records/s | {' | '.join(KEYS)} | Growth |\n|---|{'--:|' * (len(KEYS) + 1)}")
    baseline: dict[int, float] = {}
    for operator in [BASELINE, *(name for name in operators if name != BASELINE)]:
        taken = {keys: seconds(operator, records, keys) for keys in KEYS.values()}
        baseline = baseline or taken
        cells = [f"{records / taken[keys] / MILLION:.1f} ({baseline[keys] / taken[keys]:.2f})" for keys in taken]
        growth = taken[1] / seconds(operator, records // 4, 1) / 4
        print(f"| {operator} | {' | '.join(cells)} | {growth:.1f} |", flush=True)


def run(build: Path, names: list[str], runs: int, check: bool) -> None:
    """With `check`, it only shows that everything runs."""
    records, runs = (4_000, 1) if check else (RECORDS, runs)
    in_runner = re.findall(r"^  ([a-z-]+):\n    from:", JOB.read_text(), re.MULTILINE)
    in_library = process.run([build / "bench/operators"]).stdout.split()
    with tempfile.TemporaryDirectory(dir=build) as folder:
        for title, front_end, known in [
            ("Runner", partial(through_runner, build, Path(folder)), in_runner),
            ("Library", partial(through_library, build), in_library),
        ]:
            print_table(title, front_end, [name for name in known if name in names or not names], records, runs)
