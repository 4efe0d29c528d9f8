"""The rows for the runner's steps and the library's operators."""

import json
import re
from dataclasses import replace
from functools import partial
from pathlib import Path

from .. import process
from ..process import BenchError
from ..programs import BENCH
from .cases import BUDGET, LONG_KEY_BYTES, Result, Row, Site

JOBS = BENCH / "jobs/sweep"


def summary_of(messages: str, records: int) -> tuple[float, int]:
    """The seconds of the runner's job, and the entries that it spilled."""
    found = re.search(
        rf": {records:,} records in, .* in ([\d.]+) s on .*?(?:; ([\d,]+) state.*)?$", messages, re.MULTILINE
    )
    if not found or "set aside" in messages:
        raise BenchError(f"the job did not take its {records:,} records\n{messages}")
    return max(float(found[1]), 0.001), int((found[2] or "0").replace(",", ""))


def result_of(site: Site, done: process.Finished, moved_bytes: int) -> Result:
    seconds, spilled = summary_of(done.stderr, site.case.records)
    return Result(site.case.records, seconds, done.peak_bytes, moved_bytes * site.seconds_per_byte, spilled)


def run_step(program: str, job: Path, name: str, has_state: bool, site: Site) -> Result:
    case, scratch = site.case, site.scratch()
    options = ["--source", f"events={site.events}", "--sink", f"out={scratch}/out.jsonl"]
    variables = {"SPAN": case.span_ms, "HALF_SPAN": case.span_ms // 2, "RANGE": case.range_ms}
    environment = {"ROW": name, **{variable: f"{value}ms" for variable, value in variables.items()}}
    if has_state:
        (scratch / "nothing.jsonl").touch()
        options += ["--source", f"nothing={scratch}/nothing.jsonl"]
    if case.spills:
        options += ["--memory", f"{BUDGET}B"]
        padding = "x" * (LONG_KEY_BYTES - 6)
        environment |= {"KEY": f"concat(k, '{padding}')", "OTHER_KEY": f"concat(other, '{padding}')"}
    done = process.run([site.build / program, "run", job, *options], environment)
    result = result_of(site, done, site.events.stat().st_size + (scratch / "out.jsonl").stat().st_size)
    touching = case.records * site.seconds_per_record["touching"] if has_state else 0
    return replace(result, floor_seconds=result.floor_seconds + touching)


def step_rows() -> list[Row]:
    return [
        Row("step", name, partial(run_step, program, JOBS / job, name, has_state), has_state)
        for program, job, has_state in [
            ("keyline", "stateless.yaml", False),
            ("bench/sweep_runner", "call.yaml", False),
            ("keyline", "stateful.yaml", True),
        ]
        for name in re.findall(r"^  (\S+):\n    from:", (JOBS / job).read_text(), re.MULTILINE)
    ]


def run_operator(name: str, scale: float, has_state: bool, site: Site) -> Result:
    case, floor = site.case.scaled(scale), site.seconds_per_record
    done = site.library(name, case)
    figures = json.loads(done.stdout)
    floor_seconds = case.records * (floor["making"] + (floor["touching"] if has_state else 0))
    if moved_bytes := sum(path.stat().st_size for path in site.folder.glob("scratch/*.jsonl")):
        floor_seconds += moved_bytes * site.seconds_per_byte
    return Result(case.records, figures["seconds"], done.peak_bytes, floor_seconds, figures["spilled"])


def library_rows(build: Path) -> list[Row]:
    return [
        Row("library", name, partial(run_operator, name, float(scale), has_state == "1"), has_state == "1")
        for name, scale, has_state in map(str.split, process.run([build / "bench/operators"]).stdout.splitlines())
    ]
