"""Jobs whose state is several times their budget are killed at random, and still write what an unbroken run does."""

import gzip
import random
import re
import shutil
import signal
import time

import pytest

from cli.runner import TIMEOUT_SECONDS, simple_job
from cli.running import MIB, Peak, allowed_bytes, run_measured, running, wait_until

pytestmark = pytest.mark.release_only

RECORDS = 300_000
KEYS = 200_000
KILLS = 50
# It makes states large without making the files so.
WIDE = f"(who || '{'-' * 700}')"

JOBS = {
    "running": (
        "in.jsonl",
        "out.jsonl.gz",
        f"""
        - aggregate:
            k: $key
            n: count(*)
            mean: avg(v / 7)
            first: substr(first({WIDE}), 1, 9)
        - updates
        """,
    ),
    "windows": (
        "in.csv",
        "out.csv",
        f"""
        - aggregate:
            k: $key
            start: $window_start
            sum: sum(v)
            last: substr(max({WIDE}), 1, 9)
          window: {{hop: 200000s, every: 50000s}}
        """,
    ),
    "collections": (
        "in.jsonl.gz",
        "out.jsonl",
        f"""
        - key_by: k % 3000
        - aggregate:
            k: $key
            people: count(distinct {WIDE})
            values: list(distinct v)
            all: list(who)
          window: {{tumble: 180000s}}
        """,
    ),
    "ttl": (
        "in.csv.gz",
        "out.csv.gz",
        f"""
        - state: {{previous: string}}
          update:
            previous: {WIDE}
          set:
            previous: substr($old.previous, 1, 9)
          ttl: 230000s
        - key_by: k % 50000
        - aggregate: {{seen: count(distinct previous), sum: sum(v)}}
          ttl: 60000s
        - changes
        - map: {{k: $key, op: op, before: before.sum, seen: after.seen}}
        """,
    ),
}


def write_input(keyline, name, seed):
    """One record a second, of which a few are bad and a few are far behind."""
    draw = random.Random(seed).randrange
    is_csv = ".csv" in name
    line = "{},u{},{},{}\n" if is_csv else '{{"k":{},"who":"u{}","v":"{}","at":{}}}\n'
    lines = [
        line.format(draw(KEYS), draw(10**7), draw(1000) or "x", second if draw(500) else second // 2)
        for second in range(RECORDS)
    ]
    content = (("k,who,v,at\n" if is_csv else "") + "".join(lines)).encode()
    keyline.write(name, gzip.compress(content, 1) if name.endswith(".gz") else content)


def take_results(keyline, output):
    """The text of the output and of the rejects, whose files it removes."""
    texts = []
    for path in (keyline.folder / output, keyline.folder / "job.rejects.jsonl"):
        texts.append(gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes())
        path.unlink()
    return texts


def interrupt(keyline, choose, by):
    """Signals a run at a random moment. Gives whether it had finished, and its share of the allowed memory."""
    manifest = keyline.folder / "saved" / "manifest"
    budget = choose.choice([64, 64, 80])
    options = ("--shards", choose.choice([1, 2, 3, 5, 8]), "--memory", f"{budget}MiB")
    saved = manifest.read_bytes() if manifest.exists() else None
    with running(
        keyline, "--state", "saved", "--checkpoint-every", f"{choose.choice([5, 50, 200])}ms", *options
    ) as job:
        peak = Peak(job)
        # Waiting for a checkpoint keeps the job moving on a machine of any speed. Other kills land in recovery.
        if by != signal.SIGKILL or choose.random() < 0.3:
            wait_until(lambda: peak.look() or (manifest.exists() and manifest.read_bytes() != saved), 0.002)
        time.sleep(choose.uniform(0, choose.choice([0.02, 0.1, 0.3])))
        peak.look()
        job.send_signal(by)
        assert job.wait(TIMEOUT_SECONDS) in (0, -signal.SIGKILL), job.stderr.read()
    return job.returncode == 0 and "finished" in keyline.call("state", "saved").out, peak.bytes / allowed_bytes(budget)


def line_reached(keyline):
    if not (keyline.folder / "saved" / "manifest").exists():
        return 0
    found = re.search(r"at line (\d+)", keyline.call("state", "saved").out)
    return int(found[1]) if found else 0


@pytest.mark.parametrize("name", JOBS)
def test_the_output_is_that_of_an_unbroken_run(keyline, name):
    source, output, steps = JOBS[name]
    write_input(keyline, source, name)
    options = {"read": source, "source": "key: k\ntime: at\nmax_delay: 10s", "top": "on_error: reject"}
    job = simple_job("{k: int, who: string, v: int, at: timestamp(s)}", steps, **options)
    keyline.write("job.yaml", job.replace('write: "-"', f"write: {output}"))
    # Since the state takes this much when it may, the runs that stay near their budgets must be spilling.
    assert run_measured(keyline, "--shards", 1, "--memory", "2GiB") > 2 * 64 * MIB
    unbroken = take_results(keyline, output)
    assert b'"bad"' in unbroken[1]
    assert "window" not in steps or b'"late"' in unbroken[1]

    choose = random.Random(name)
    kills, lines, shares = 0, set(), []
    while kills < KILLS:
        is_finished = False
        while kills < KILLS and not is_finished:
            by = choose.choice([signal.SIGKILL] * 14 + [signal.SIGINT, signal.SIGTERM])
            is_finished, share = interrupt(keyline, choose, by)
            shares.append(share)
            kills += by == signal.SIGKILL and not is_finished
            lines.add(line_reached(keyline))
        shares.append(run_measured(keyline, "--state", "saved", "--shards", 2, "--memory", "64MiB") / allowed_bytes(64))
        assert [got == wanted for got, wanted in zip(take_results(keyline, output), unbroken, strict=True)] == [
            True
        ] * 2
        shutil.rmtree(keyline.folder / "saved")
    assert len(lines) > 5
    assert max(lines) > RECORDS / 2
    assert max(shares) <= 1
