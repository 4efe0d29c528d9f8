"""The examples do what they say."""

import pytest

from cli.runner import ROOT


@pytest.mark.parametrize("job", sorted((ROOT / "examples").glob("*.yaml")), ids=lambda path: path.stem)
def test_example(keyline, job):
    outcome = keyline.call("run", job, "--quiet")
    assert outcome.out == (job.parent / "expected" / f"{job.stem}.txt").read_text()
    assert outcome.err == ""
    if "\ntests:" in job.read_text():
        keyline.call("test", job)
