"""Deals seeds to the program that plays simulated schedules, which is built beside the runner."""

import os
import re
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from campaign.part import Failure
from cli.runner import BINARY

BUILD = BINARY.parent
TARGET = "tests/campaign/schedules"
SEEDS_A_SLICE = 2000
KIND = "jobs with "
# Each of these has to have happened.
FIGURES = [
    "schedules",
    "runs",
    "runs resumed from a checkpoint",
    "checkpoints",
    "entries read from the store",
    "kills",
    "crashes at a call of the disk",
    "stops",
    "stops at a bad record",
    "stalls",
    "power cuts",
    "unsynced files lost",
    "unsynced files torn",
    "unsynced names lost",
    "full disks",
    "failed reads",
    "failed writes",
    "failed syncs",
    "failed calls of the store",
    "other failed calls",
    "short reads",
    "short writes",
    "flipped bytes",
    "jumps of the clock",
]


def seeds_of(plan, count):
    first = plan.seed * 10**9
    return range(first, first + count)


def play(seeds, program=BUILD / TARGET):
    """How often each thing happened. The `case` of a failure is its seed."""
    environment = os.environ | {"KEYLINE_SEEDS": f"{seeds.start},{len(seeds)}"}
    done = subprocess.run([program], env=environment, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode != 0:
        seed = re.search(r"^seed (\d+) has failed", done.stderr, re.MULTILINE)
        raise Failure(done.stderr.strip() or f"{program} ended with {done.returncode}", seed and int(seed[1]))
    return Counter({name: int(count) for count, name in (line.split("\t") for line in done.stdout.splitlines())})


def run(plan):
    """random jobs over the core's operators in the simulator, with every kind of fault"""
    if plan.case is not None:
        return dict(play(range(plan.case, plan.case + 1)))
    seeds = seeds_of(plan, 500 if plan.is_short else round(100_000 * plan.scale))
    slices = [seeds[start : start + SEEDS_A_SLICE] for start in range(0, len(seeds), SEEDS_A_SLICE)]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        total = sum(pool.map(play, slices), Counter())
    if idle := [name for name in FIGURES if not total[name]]:
        raise Failure(f"there were no {', and no '.join(idle)}")
    rarest = min((name for name in total if name.startswith(KIND)), key=total.get)
    return {name: total[name] for name in FIGURES} | {f"{rarest}, the rarest step": total[rarest]}
