"""Misuses of the C++ API do not compile, and its documented examples run."""

import re
import subprocess
from pathlib import Path

import pytest

from cli.runner import ROOT

EXAMPLES = ROOT / "examples"
MISUSES = Path(__file__).with_name("misuses.cc")
DOCUMENTED = re.findall(r"```cpp\n(.*?)```", (ROOT / "docs" / "library.md").read_text(), re.DOTALL)


def compile_errors(compiler, source, *options):
    command = [compiler, "-std=c++20", "-fsyntax-only", f"-I{ROOT / 'include'}", *options, source]
    return re.findall(r"\berror: (.*)", subprocess.run(command, capture_output=True, text=True, check=False).stderr)


@pytest.mark.parametrize("compiler", [("g++",), ("clang++-19", "-ferror-limit=0")], ids=["gcc", "clang"])
def test_each_misuse_gives_one_error_that_names_the_remedy(compiler):
    errors = compile_errors(compiler[0], MISUSES, *compiler[1:])
    for remedy in re.findall(r";  // (.*)", MISUSES.read_text()):
        found = next((error for error in errors if "keyline: " in error and remedy in error), None)
        assert found, remedy
        errors.remove(found)
    assert errors == []


def run_example(name, folder):
    return subprocess.run([ROOT / "build" / "examples" / name], cwd=folder, capture_output=True, text=True, check=True)


@pytest.mark.parametrize("name", ["keyed_singletons", "keys_and_state", "library_tour"])
def test_an_example_prints_what_it_should(name):
    assert run_example(name, EXAMPLES).stdout == (EXAMPLES / "expected" / f"{name}.txt").read_text()


def test_store_totals_agree_with_a_plain_loop(tmp_path):
    cents = [[i % 500 for i in range(store, 1_000_000, 100) if i % 500 > 0] for store in range(100)]
    expected = [f"{store} {sum(sales)}" for store, sales in enumerate(cents) if len(sales) == 10_000]
    assert sorted(run_example("store_totals", tmp_path).stdout.splitlines()) == sorted(expected)


@pytest.mark.parametrize("code", DOCUMENTED, ids=range(len(DOCUMENTED)))
def test_documented_code_is_part_of_an_example(code):
    assert any(" ".join(code.split()) in " ".join(path.read_text().split()) for path in EXAMPLES.glob("*.cpp"))
