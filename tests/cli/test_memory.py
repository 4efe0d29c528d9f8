"""State far beyond the budget gives the right answer inside it, and what is no longer needed is given back."""

import contextlib
import os
import time
from pathlib import Path

import pytest

from cli.runner import TIMEOUT_SECONDS, read_json_lines, simple_job
from cli.running import MIB, Peak, allowed_bytes, run_and_stop, run_measured, running, states, wait_until

pytestmark = pytest.mark.release_only

PAD = "-" * 193
EVERY = 997
FIRST_ID = 1_000_000


def ids(count, step=1):
    return range(FIRST_ID, FIRST_ID + count, step)


def csv_of(*ranges):
    return "id\n" + "".join("\n".join(map(str, numbers)) + "\n" for numbers in ranges)


def check_within(keyline, budget, shards, steps, ranges, expected, source="key: id"):
    keyline.write("in.csv", csv_of(*ranges))
    keyline.write("job.yaml", simple_job("{id: int}", steps, read="in.csv", source=source))
    peak = run_measured(keyline, "--memory", f"{budget}MiB", "--shards", shards)
    assert read_json_lines(keyline.read("stdout")) == expected
    assert peak <= allowed_bytes(budget)


@pytest.mark.parametrize("shards", [1, 16])
@pytest.mark.parametrize(
    ("key", "count"), [("id", 3_000_000), (f"id::string || '{PAD}'", 700_000)], ids=["int", "long"]
)
def test_many_keys(keyline, key, count, shards):
    steps = "- aggregate: {n: count(*), id: max(id)}\n- filter: n > 1\n- final"
    expected = [{"n": 2, "id": number} for number in ids(count, EVERY)]
    check_within(keyline, 64, shards, steps, [ids(count), ids(count, EVERY)], expected, f"key: {key}")


@pytest.mark.parametrize("shards", [1, 16])
def test_five_million_values_of_200_bytes_in_128_mib(keyline, shards):
    steps = f"""
    - state: {{value: string}}
      update:
        value: id::string || '{PAD}'
      set: {{old: $old.value}}
    - filter: old is not null
    """
    expected = [{"id": number, "old": f"{number}{PAD}"} for number in ids(5_000_000, EVERY)]
    check_within(keyline, 128, shards, steps, [ids(5_000_000), ids(5_000_000, EVERY)], expected)


def test_a_million_elements_under_one_key(keyline):
    steps = f"""
    - aggregate:
        texts: count(distinct id::string || '{PAD}')
        numbers: count(distinct id)
        size: len(list(id))
        middle: list(id)[500001]
    - final
    """
    expected = [{"texts": 1_000_000, "numbers": 1_000_000, "size": 1_010_000, "middle": FIRST_ID + 500_000}]
    check_within(keyline, 64, 2, steps, [ids(1_000_000), ids(1_000_000, 100)], expected, source="")


def test_memory_stays_flat_behind_a_stalled_reader(keyline):
    def is_idle():
        def ticks():
            return Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()[11:13]

        before = ticks()
        time.sleep(0.3)
        return ticks() == before

    keyline.write("in.csv", csv_of(ids(2_000_000)))
    keyline.write("job.yaml", simple_job("{id: int}", f"- set:\n    pad: id::string || '{PAD}'", read="in.csv"))
    with running(keyline, "--memory", "64MiB", "--shards", 4) as process:
        lines = process.stdout.readline().count(b"\n")
        wait_until(is_idle)
        peak = Peak(process)
        assert not peak.look()
        assert peak.bytes <= allowed_bytes(64)
        while block := process.stdout.read(MIB):
            lines += block.count(b"\n")
        assert process.wait(TIMEOUT_SECONDS) == 0
    assert lines == 2_000_000


def test_without_a_state_folder_a_kill_leaves_nothing_behind(keyline):
    def spilled_bytes():
        total = 0
        for link in Path(f"/proc/{process.pid}/fd").iterdir():
            with contextlib.suppress(FileNotFoundError):
                total += link.stat().st_size if os.readlink(link).startswith(f"{temporary}/") else 0
        return total

    temporary = keyline.folder / "tmp"
    temporary.mkdir()
    steps = f"- aggregate:\n    text: first(id::string || '{PAD}')\n- final"
    keyline.write("job.yaml", simple_job("{id: int}", steps, read="-", source="key: id\nformat: csv"))
    with running(keyline, "--memory", "64MiB", env={"TMPDIR": str(temporary)}) as process:
        process.stdin.write(csv_of(ids(600_000)).encode())
        process.stdin.flush()
        wait_until(lambda: spilled_bytes() > MIB)
    assert list(temporary.iterdir()) == []


EXPIRING = f"""
- aggregate:
    texts: count(distinct sha256(id::string) || '{PAD}')
  ttl: TTL
- changes
- filter: false
"""
TIMED = "key: id // 50\ntime: epoch_ms(id)\nmax_delay: 0s"


def test_ttl_gives_memory_back(keyline):
    keyline.write("in.csv", csv_of(ids(600_000)))
    peaks = {}
    for ttl in ("1d", "10s"):
        keyline.write("job.yaml", simple_job("{id: int}", EXPIRING.replace("TTL", ttl), read="in.csv", source=TIMED))
        peaks[ttl] = run_measured(keyline, "--memory", "2GiB", "--shards", 2)
    assert peaks["1d"] - peaks["10s"] > 600_000 * 200


def test_ttl_gives_disk_back(keyline):
    def stop_after(numbers):
        run_and_stop(keyline, job, [{"id": number} for number in numbers], "--memory", "64MiB", results=1)
        files = (path.stat() for path in (keyline.folder / "saved").rglob("*"))
        return sum({status.st_ino: status.st_size for status in files}.values())

    job = simple_job("{id: int}", EXPIRING.replace("TTL", "1h"), read="-", source=TIMED)
    job = job.replace("streams:\n", "streams:\n  marks: {from: in, steps: [{filter: id % 1000000 = 300000}]}\n")
    job = job.replace('write: "-"', "write: out.jsonl") + '  echo: {from: marks, write: "-"}\n'
    full = stop_after(ids(300_001))
    assert full > 300_000 * 32
    assert stop_after([9_300_000]) < full / 4
    assert states(keyline, "main.aggregate") == [{"key": 9_300_000 // 50, "state": {"texts": 1}}]
