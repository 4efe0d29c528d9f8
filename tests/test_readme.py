"""The README's first command and its program give what it says."""

import re
import subprocess
from collections import Counter

from cli.runner import ROOT

README = (ROOT / "README.md").read_text()


def block(language):
    return re.search(f"```{language}\n(.*?)```", README, re.DOTALL)[1]


def test_the_first_command():
    command = re.search("^tools/run .*", README, re.MULTILINE)[0]
    printed = subprocess.check_output(["bash", "-c", command], cwd=ROOT, text=True)
    assert printed == (ROOT / "examples/expected/store-revenue.txt").read_text()


def test_the_program(tmp_path):
    assert block("cpp") == (ROOT / "examples/remainders.cpp").read_text()
    counts = Counter(i * i % 7 for i in range(1_000_000))
    printed = subprocess.check_output([ROOT / "build/examples/remainders"], cwd=tmp_path, text=True)
    assert printed == "".join(f"{remainder}: {count}\n" for remainder, count in sorted(counts.items()))
