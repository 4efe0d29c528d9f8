"""`bench/run sweep` has a row for every step and format."""

import importlib

import pytest
import yaml

from cli.help_pages import listed
from cli.runner import ROOT

ONLY_READ = {"regex"}


@pytest.fixture
def sweep(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "bench")
    return importlib.import_module("harness.sweep")


def test_every_step_has_a_row_that_uses_it(sweep):
    rows = {row.name for row in sweep.step_rows()}
    jobs = [yaml.safe_load(path.read_text()) for path in (ROOT / "bench/jobs/sweep").glob("*.yaml")]
    streams = {name: stream["steps"] for job in jobs for name, stream in job["streams"].items() if name in rows}
    assert [verb for verb in listed("steps") if not any(verb in step for step in streams.get(verb, []))] == []


def test_every_format_is_read_and_written(sweep):
    wanted = {f"read-{name}" for name in listed("formats")}
    wanted |= {f"write-{name}" for name in set(listed("formats")) - ONLY_READ}
    assert wanted - {row.name for row in sweep.endpoint_rows()} == set()
