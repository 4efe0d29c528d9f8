"""Misuses of the C++ API do not compile, and its documented examples run."""

import random
import re
import socketserver
import subprocess
import threading
import time
from pathlib import Path

import pytest

from cli.runner import BINARY, ROOT

EXAMPLES = ROOT / "examples"
BUILT = BINARY.parent / "examples"
MISUSES = Path(__file__).with_name("misuses.cc")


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
    return subprocess.run([BUILT / name], cwd=folder, capture_output=True, text=True, check=True)


@pytest.mark.parametrize("name", ["card_service", "embedding", "keyed_singletons", "keys_and_state", "library_tour"])
def test_an_example_prints_what_it_should(name):
    assert run_example(name, EXAMPLES).stdout == (EXAMPLES / "expected" / f"{name}.txt").read_text()


def test_store_totals_agree_with_a_plain_loop(tmp_path):
    cents = [[i % 500 for i in range(store, 1_000_000, 100) if i % 500 > 0] for store in range(100)]
    expected = [f"{store} {sum(sales)}" for store, sales in enumerate(cents) if len(sales) == 10_000]
    assert sorted(run_example("store_totals", tmp_path).stdout.splitlines()) == sorted(expected)


class Shouter(socketserver.StreamRequestHandler):
    def handle(self):
        self.wfile.write(self.rfile.readline().upper())


def test_calls_to_a_real_server_are_answered_in_order():
    questions = "".join(f"question {number}\n" for number in range(4))
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Shouter) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        command = [BUILT / "embedding", str(server.server_address[1])]
        answers = subprocess.run(command, input=questions, capture_output=True, text=True, check=True).stdout
        server.shutdown()
    assert answers == questions.upper()


def test_a_custom_sink_has_each_record_once_after_kills(tmp_path):
    count = 60_000
    balances = [0] * 100
    expected = []
    for number in range(count):
        balances[number % 100] += number + 1
        expected.append(f"{number % 100} {balances[number % 100]}")

    def committed():
        parts = sorted((tmp_path / "out").glob("*.txt"), key=lambda path: int(path.stem))
        return [line for part in parts for line in part.read_text().splitlines()]

    command = [BUILT / "exactly_once", tmp_path / "state", tmp_path / "out", str(count)]
    chance = random.Random(1)
    sizes = [0]
    for _ in range(6):
        with subprocess.Popen(command) as process:
            while process.poll() is None and len(committed()) == sizes[-1]:
                time.sleep(0.005)
            time.sleep(chance.uniform(0, 0.05))
            process.kill()
        sizes.append(len(committed()))
        assert committed() == expected[: sizes[-1]]
    assert 0 < sizes[1] < count
    subprocess.run(command, check=True)
    assert committed() == expected
    listed = subprocess.run([BINARY, "state", tmp_path / "state"], capture_output=True, text=True, check=True).stdout
    assert f"source source: at record {count}\n" in listed and "sink write_to: at transaction " in listed
