"""The README's commands for Kafka, and the library's example, do what they say."""

import re
import subprocess
from collections import Counter

import pytest

from cli.runner import BINARY, ROOT, read_json_lines
from kafka.broker import Topic

pytestmark = pytest.mark.release_only


def test_the_readme(keyline, broker):
    commands = re.findall(
        r"^tools/run run (examples/kafka/\S+)((?: --\S+)*)", (ROOT / "README.md").read_text(), re.MULTILINE
    )
    _, counted = (
        keyline.call("run", ROOT / job, *flags.split(), env={"KAFKA": broker.address}) for job, flags in commands
    )
    purchases = read_json_lines((ROOT / "examples/data/purchases.jsonl").read_text())
    assert {one["store"]: one["purchases"] for one in counted.records} == Counter(one["store"] for one in purchases)
    assert Topic(broker, "store-counts").values(len(purchases)) == counted.records


def test_the_library(tmp_path, broker):
    sales, totals, minutes = broker.topic(2), broker.topic(), broker.topic()

    def run(*some):
        sales.send_each(
            {"key": key, "value": {"cents": cents}, "timestamp": seconds * 1000, "partition": "ab".index(key)}
            for key, cents, seconds in some
        )
        program = BINARY.parent / "examples/topic_totals"
        subprocess.run([program, broker.address, sales.name, totals.name, minutes.name], cwd=tmp_path, check=True)

    run(("a", 1, 10), ("a", 2, 200), ("b", 5, 20))
    run(("b", 6, 30), ("b", 7, 70))
    assert sorted(totals.pairs(5)) == [(b"a", 1), (b"a", 3), (b"b", 5), (b"b", 11), (b"b", 18)]
    assert [(key, window["value"]) for key, window in minutes.pairs(2)] == [(b"a", 1), (b"b", 2)]
