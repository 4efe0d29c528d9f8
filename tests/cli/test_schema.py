"""An independent validator, given the JSON Schema, agrees with `check`."""

import functools
import json
import re
import subprocess
from typing import ClassVar

import jsonschema
import pytest
import yaml

from cli.help_pages import listed
from cli.manual import PAGES, blocks
from cli.runner import BINARY, ROOT, simple_job


class Loader(yaml.SafeLoader):
    """As editors read YAML: `on` is a word, and so is a date."""

    yaml_implicit_resolvers: ClassVar = {
        first: [(tag, pattern) for tag, pattern in resolvers if not tag.endswith((":bool", ":timestamp"))]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }


Loader.add_implicit_resolver("tag:yaml.org,2002:bool", re.compile("^(true|false)$"), "tf")


@functools.cache
def validator():
    schema = json.loads(subprocess.check_output([BINARY, "schema"]))
    jsonschema.Draft7Validator.check_schema(schema)
    return jsonschema.Draft7Validator(schema)


def faults_of(job):
    return [error.message for error in validator().iter_errors(yaml.load(job, Loader))]


def test_every_job_of_the_project_is_valid():
    jobs = [path.read_text() for folder in ("examples", "bench/jobs") for path in (ROOT / folder).rglob("*.yaml")]
    jobs += [block.text for page in PAGES for block in blocks(page) if block.is_job]
    assert len(jobs) > 25
    for job in jobs:
        assert faults_of(job) == []


@pytest.mark.parametrize(
    "parts",
    [
        {"top": "on_eror: reject"},
        {"top": "on_error: skip"},
        {"source": "max_dealy: 1s"},
        {"source": "time: at\nmax_delay: 5"},
        {"source": "format: cvs"},
        {"source": "format: {type: csv, seperator: ;}"},
        {"source": "format: {type: csv, header: never}"},
        {"source": "envelope: debesium"},
        {"steps": "- fliter: n > 0"},
        {"steps": "- finale"},
        {"steps": "- flat_map: l"},
        {"steps": "- filter: n > 0\n  drop: n"},
        {"steps": "- aggregate: {n: count(*)}\n  window: {tumbel: 1h}"},
    ],
    ids=str,
)
def test_a_typo_is_refused(keyline, parts):
    job = simple_job("{n: int, at: timestamp, l: [int]}", **parts)
    keyline.check(job, status=2)
    assert faults_of(job)


def test_a_variable_may_stand_for_any_value(keyline):
    job = simple_job(
        '{at: "${TYPE:-timestamp}"}',
        "- aggregate: {n: count(*)}\n  window:\n    tumble: ${HOURS:-1}h\n  emit: ${EMIT:-updates}\n- ${VERB:-final}",
        source="time: at\nformat:\n  type: ${FORMAT:-csv}\n  header: ${HEADER:-true}",
        top="on_error: ${ON_ERROR:-stop}",
    )
    keyline.check(job)
    assert faults_of(job) == []


def test_every_format_is_valid():
    for name in listed("formats"):
        assert faults_of(simple_job("{n: int}", source=f"key_format: {name}\nvalue_format: {{type: {name}}}")) == []
