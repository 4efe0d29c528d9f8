"""Random jobs give the plain loop's bytes on any number of shards."""

import os
import time

import pytest

from cli.random_jobs import random_case
from cli.runner import TIMEOUT_SECONDS

SEEDS = range(int(os.environ.get("KEYLINE_RANDOM_JOBS", "48")))


@pytest.mark.parametrize("seed", [pytest.param(s, marks=[pytest.mark.threaded] if s < 8 else []) for s in SEEDS])
def test_output_is_the_plain_loops(keyline, seed):
    case = random_case(seed)
    case.write(keyline)
    rejects = set()
    for shards in (1, 2 + seed % 3, 5 + seed % 4):
        keyline.call("run", "job.yaml", "--shards", shards)
        case.check_files(keyline, f"on {shards} shards")
        # The rejects of different sources are in no fixed order, nor are those of timers among those of records.
        found = sorted(keyline.rejects(), key=lambda reject: reject["record"] is None)
        places = [reject["position"] for reject in found] if len(case.inputs) == 1 else []
        # A timer's result counts as from whichever source moved the watermark last.
        rejects.add((*places, *sorted(str(reject | {"source": None}) for reject in found)))
    assert len(rejects) == 1, case.job


@pytest.mark.release_only
@pytest.mark.parametrize("seed", range(1000, 1004))
def test_a_slow_reader_changes_nothing(keyline, seed):
    case = random_case(seed, count=20_000)
    case.write(keyline)
    slow = max(case.outputs, key=lambda name: len(case.outputs[name]))
    sink = f"out{list(case.outputs).index(slow)}=-"
    with keyline.start("run", "job.yaml", "--quiet", "--shards", 2 + seed % 7, "--sink", sink) as process:
        time.sleep(0.2)
        received = b""
        while block := process.stdout.read(32 << 10):
            received += block
            time.sleep(0.005)
        assert process.wait(TIMEOUT_SECONDS) == 0, process.stderr.read()
    for name in case.outputs:
        case.check(name, received.decode() if name == slow else keyline.read(name), "with a slow reader")


def test_the_jobs_cover_what_they_are_meant_to():
    cases = [random_case(seed, count=500) for seed in range(48)]
    parts = "flat_map tumble hop: session trailing count: emit until first: latest updates changes final state ttl"
    parts += " lookup as_of on: forever before: inner left outer distinct $key out1 timed_more top:"
    for part in [*parts.split(), "from:\n", "cast(s as int)"]:
        assert sum(part in case.job for case in cases) >= 3, part
    for kind in ("bad", "late"):
        assert sum(kind in case.rejects for case in cases) >= 3, kind
