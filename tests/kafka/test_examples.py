"""The README's commands for Kafka do what it says."""

import re
from collections import Counter

import pytest

from cli.runner import ROOT, read_json_lines
from kafka.broker import Topic

pytestmark = pytest.mark.release_only


def test_the_readme(keyline, broker):
    commands = re.findall(r"^tools/run run (examples/kafka/\S+)((?: --\S+)*)", (ROOT / "README.md").read_text(), re.MULTILINE)
    _, counted = (keyline.call("run", ROOT / job, *flags.split(), env={"KAFKA": broker.address}) for job, flags in commands)
    purchases = read_json_lines((ROOT / "examples/data/purchases.jsonl").read_text())
    assert {one["store"]: one["purchases"] for one in counted.records} == Counter(one["store"] for one in purchases)
    assert Topic(broker, "store-counts").values(len(purchases)) == counted.records
