"""A program outside the project builds against libkeyline.a, found by pkg-config."""

import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


def output(command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


@pytest.mark.parametrize("installed", [False, True])
def test_the_example_builds_and_runs(tmp_path, installed):
    search = ROOT / "build/meson-uninstalled"
    moved = []
    if installed:
        output(["meson", "install", "-C", ROOT / "build", "--no-rebuild", "--destdir", tmp_path / "root"])
        search = next((tmp_path / "root").rglob("keyline.pc")).parent
        moved = [f"--define-variable=prefix={tmp_path}/root/usr/local"]
    flags = output(
        ["pkg-config", *moved, "--cflags", "--libs", "keyline"], env=os.environ | {"PKG_CONFIG_PATH": search}
    )
    program = tmp_path / "program"
    output(["g++", "-std=c++20", ROOT / "examples/store_totals.cpp", *flags.split(), "-o", program])

    # Only store 0 has sales of no cents, so all others reach 10,000 sales.
    expected = {f"{store} {sum(i % 500 for i in range(store, 1_000_000, 100))}" for store in range(1, 100)}
    assert set(output([program], cwd=tmp_path).splitlines()) == expected
