"""Fixtures for the tests that drive the `keyline` binary."""

from pathlib import Path

import pytest

from cli.runner import Runner


@pytest.fixture
def keyline(tmp_path: Path) -> Runner:
    return Runner(tmp_path)
