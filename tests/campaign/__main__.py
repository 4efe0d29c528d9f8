"""Breaks keyline on purpose, and prints the figures. With no part named it runs them all."""

import argparse
import contextlib
import shutil
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from campaign import arrivals, jobs, planted, schedules, soak
from campaign.part import Failure, Plan

PARTS = {
    "schedules": schedules.run,
    "jobs": jobs.run,
    "kafka": jobs.run_with_broker,
    "clock": arrivals.run,
    "planted": planted.run,
    "soak": soak.run,
}


def parse_arguments():
    parts = "\n".join(f"  {name:10} {part.__doc__}" for name, part in PARTS.items())
    parser = argparse.ArgumentParser(
        "tools/campaign", None, __doc__, f"parts:\n{parts}", formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", metavar="PART")
    parser.add_argument("--seed", type=int, default=1, help="picks the jobs and the faults (default: 1)")
    parser.add_argument("--short", action="store_true", help="a few seconds of each part, as tools/test runs")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the length of the long campaign")
    parser.add_argument("--case", type=int, help="runs only this case, as a failure names it")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"there is no part {min(unknown)}; choose from {', '.join(PARTS)}")
    return arguments


def command_for(name, plan, case):
    words = ["tools/campaign", name, f"--seed {plan.seed}"] + ["--short"] * plan.is_short
    return " ".join(words + [f"--scale {plan.scale}"] * (plan.scale != 1) + [f"--case {case}"] * (case is not None))


def run_part(name, arguments):
    """Gives whether it passed, and what to print."""
    folder = Path(tempfile.mkdtemp(prefix=f"keyline-{name}-")).resolve()
    plan, started = Plan(arguments.seed, arguments.short, arguments.case, arguments.scale, folder), time.monotonic()
    try:
        figures = PARTS[name](plan)
    except Failure as failure:
        repeat = command_for(name, plan, failure.case)
        return False, f"{name}: FAILED: {failure.message}\nits files are in {folder}\nto repeat it: {repeat}"
    shutil.rmtree(folder)
    lines = [
        f"  {label:56} {figure:{'>10,' if isinstance(figure, int) else '>10'}}" for label, figure in figures.items()
    ]
    return True, "\n".join([f"{name}: passed in {time.monotonic() - started:.0f} s, with seed {plan.seed}", *lines])


def main():
    arguments = parse_arguments()
    names, status = arguments.parts or list(PARTS), 0
    # The short parts spend much of their time waiting, so they run side by side.
    with ProcessPoolExecutor(len(names)) if arguments.short else contextlib.nullcontext() as pool:
        for has_passed, report in (pool.map if pool else map)(partial(run_part, arguments=arguments), names):
            print(report, file=sys.stdout if has_passed else sys.stderr, flush=True)
            status |= not has_passed
    return status


if __name__ == "__main__":
    sys.exit(main())
