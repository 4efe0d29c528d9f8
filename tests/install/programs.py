"""A program that uses the library, to be built outside the checkout."""

import subprocess
from collections import Counter

from cli.runner import ROOT

PROGRAM = ROOT / "examples/remainders.cpp"


def output(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def check_program(binary):
    counts = Counter(i * i % 7 for i in range(1_000_000))
    assert output(binary, cwd=binary.parent) == "".join(f"{key}: {count}\n" for key, count in sorted(counts.items()))
