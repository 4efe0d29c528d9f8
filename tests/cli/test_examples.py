"""The examples and the jobs in the reference do what they say."""

import re

import pytest

from cli.runner import ROOT

REFERENCE = (ROOT / "docs" / "job-file.md").read_text()
DOCUMENTED = re.findall(r"```yaml\n(.*?)```.*?```json\n(.*?)```.*?```json\n(.*?)```", REFERENCE, re.DOTALL)


@pytest.mark.parametrize("job", sorted((ROOT / "examples").glob("*.yaml")), ids=lambda path: path.stem)
def test_example(keyline, job):
    outcome = keyline.call("run", job, "--quiet")
    assert outcome.out == (job.parent / "expected" / f"{job.stem}.txt").read_text()
    assert outcome.err == ""


def test_every_job_in_the_reference_has_its_input_and_output():
    assert len(DOCUMENTED) == REFERENCE.count("```yaml") > 0


@pytest.mark.parametrize(("job", "given", "written"), DOCUMENTED, ids=range(len(DOCUMENTED)))
def test_job_in_the_reference(keyline, job, given, written):
    assert keyline.run(job, stdin=given).out == written


def test_the_error_in_the_reference(keyline):
    keyline.write("orders.jsonl", [{"customer": "ben", "amount": 5}, {"customer": "ada", "amount": "12x"}])
    outcome = keyline.run(DOCUMENTED[0][0], "--source", "orders=orders.jsonl", status=1)
    assert f"```text\n{outcome.err}```" in REFERENCE
