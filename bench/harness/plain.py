"""Every job as a plain loop: the reference for small inputs. bench/workloads/records.hpp defines the records."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from .workloads import Work

MASK = (1 << 64) - 1
RECORDS_PER_SECOND = 100_000
FIRST_SECOND = 60

Outputs = Iterator[tuple[int, int]]


def splitmix64(index: int) -> int:
    bits = (index + 0x9E3779B97F4A7C15) & MASK
    bits = ((bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9) & MASK
    bits = ((bits ^ (bits >> 27)) * 0x94D049BB133111EB) & MASK
    return bits ^ (bits >> 31)


def uniform_keys(work: Work) -> Iterator[int]:
    return (splitmix64(index) % work.keys for index in range(work.records))


def zipf_keys(work: Work) -> Iterator[int]:
    def key_at(offset: int) -> int:
        x = 1 + offset / 2**32
        x5 = x * x * x * x * x
        x25 = x5 * x5 * x5 * x5 * x5
        return int(x25 * x25 * x25 * x25) - 1

    span = 0
    for bit in reversed(range(30)):
        if key_at(span | 1 << bit) < work.keys:
            span |= 1 << bit
    return (key_at((splitmix64(index) >> 32) * span >> 32) for index in range(work.records))


def chain(keys: Iterator[int]) -> Outputs:
    for index, key in enumerate(keys):
        value = index % 1000 * 3 + 1
        if value % 2 == 0:
            yield key, value + key


def running_sum(keys: Iterator[int]) -> Outputs:
    sums = Counter[int]()
    for key in keys:
        sums[key] += key % 1000 + 1
        yield key, sums[key]


def tumbling_count(keys: Iterator[int]) -> Outputs:
    counts = Counter((key, (FIRST_SECOND + index // RECORDS_PER_SECOND) // 10) for index, key in enumerate(keys))
    return ((key, count) for (key, _), count in counts.items())


def hopping_sum(keys: Iterator[int]) -> Outputs:
    seconds = Counter[tuple[int, int]]()
    for index, key in enumerate(keys):
        seconds[key, FIRST_SECOND + index // RECORDS_PER_SECOND] += index % 1000
    windows = Counter[tuple[int, int]]()
    for (key, second), total in seconds.items():
        for start in range(second - 59, second + 1):
            windows[key, start] += total
    return ((key, total) for (key, _), total in windows.items())


def large_state(keys: Iterator[int]) -> Outputs:
    states: defaultdict[int, list[int]] = defaultdict(lambda: [0] * 8)
    for key in keys:
        state = states[key]
        state[0] += 1
        state[1 + state[0] % 7] += key % 1000 + 1
        yield key, sum(state)


JOBS: dict[str, Callable[[Work], Outputs]] = {
    "chain": lambda work: chain(uniform_keys(work)),
    "running-sum": lambda work: running_sum(uniform_keys(work)),
    "tumbling-count": lambda work: tumbling_count(uniform_keys(work)),
    "hopping-sum": lambda work: hopping_sum(uniform_keys(work)),
    "large-state": lambda work: large_state(uniform_keys(work)),
    "large-state-zipf": lambda work: large_state(zipf_keys(work)),
}


@cache
def digest(work: Work) -> tuple[int, int]:
    """The number of outputs and the checksum of one of the jobs A to D."""
    terms = [key * 31 + result for key, result in JOBS[work.job](work)]
    return len(terms), sum(terms) & MASK


def auctions(bids: Path, output: Path) -> None:
    prices: defaultdict[tuple[int, int], list[int]] = defaultdict(list)
    with bids.open() as lines:
        for bid in map(json.loads, lines):
            if bid["price"] >= 10_000:
                prices[bid["auction"], bid["date_time"] // 10_000].append(bid["price"])
    with output.open("w") as out:
        for (auction, slot), group in prices.items():
            start = datetime.fromtimestamp(slot * 10, UTC).isoformat()
            row = {"auction": auction, "window_start": start, "bids": len(group), "highest": max(group)}
            print(json.dumps(row), file=out)
