"""Help has an example that works for everything, and the files that are made from it suit their readers."""

import json
import re
import shutil
import subprocess

import pytest

from cli.help_pages import help_text, listed, page, terms, verbatim
from cli.manual import WITH_KEYLINE
from cli.runner import ROOT, simple_job

LESSONS = [(name, kind) for kind in ("step", "format", "type") for name in listed(f"{kind}s")]


@pytest.mark.parametrize("command", listed("commands"))
def test_the_examples_of_a_command_succeed(keyline, command):
    shutil.copytree(ROOT / "examples", keyline.folder, dirs_exist_ok=True)
    script = verbatim(page(command, "command")["Examples"])
    assert f"keyline {command}" in script
    subprocess.run(["bash", "-euo", "pipefail", "-c", script], cwd=keyline.folder, env=WITH_KEYLINE, check=True)
    assert help_text(command).startswith(keyline.call(command, "--help").out)


@pytest.mark.parametrize(("name", "kind"), LESSONS)
def test_the_example_of_a_step_format_or_type(keyline, name, kind):
    sections = page(name, kind)
    assert "Example" in sections, "add a lesson to src/cli/help"
    job = verbatim(sections["Example"])
    assert kind == "type" or re.search(rf"\b{name}\b", job) or name == "json"
    if "Given" in sections:
        outcome = keyline.run(job, "--quiet", stdin=verbatim(sections["Given"]))
        assert (outcome.out, outcome.err) == (verbatim(sections["It writes"]), "")
    elif name == "call":
        assert "needs a runner of its own" in keyline.check(job).err
    else:
        assert keyline.check(job).err == ""


@pytest.mark.parametrize(("kind", "steps"), [("function", "- map: {}"), ("aggregate", "- aggregate: {}\n- final")])
def test_the_example_of_every_function_is_true(keyline, kind, steps):
    examples = {}
    for name in listed(f"{kind}s"):
        (examples[f"of {name}"],) = (text.strip() for title, text in page(name, kind).items() if "Example" in title)
    job = simple_job("{x: int}", steps.format(json.dumps(examples, ensure_ascii=False)))
    outcome = keyline.run(job, records=[{"x": 1}, {"x": 2}, {"x": 2}, {"x": None}])
    assert outcome.records[0] == dict.fromkeys(examples, True)


def test_the_example_of_tests_passes(keyline):
    keyline.write("job.yaml", verbatim(page("tests", "entry of a job")["Example"]))
    assert keyline.call("test", "job.yaml").out.endswith("1 passed\n")


def test_a_name_finds_all_that_has_it():
    assert re.findall(r"^first \((\w+)\)", help_text("first"), re.MULTILINE) == ["step", "aggregate"]
    assert help_text("CEILING") == help_text("ceil")
    assert "`keyline help sources`" in help_text("max_delay")


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("help date_trunk", "date_trunc"),
        ("help agregate", "aggregate"),
        ("chek j", "check"),
        ("run j --shard=2", "--shards"),
    ],
)
def test_a_typo_gets_the_nearest_name(keyline, typed, meant):
    assert f"did you mean `{meant}`?" in keyline.call(*typed.split(), status=2).err


def test_the_man_page_has_everything_and_no_warning(keyline):
    groff = ["groff", "-k", "-man", "-ww", "-Tutf8", "-P-cbou", "-rLL=120n"]
    shown = subprocess.run(groff, input=keyline.call("help", "--man").out, capture_output=True, text=True, check=True)
    assert shown.stderr == ""
    for chapter in ("commands", "steps", "functions", "aggregates", "formats", "types"):
        assert set(listed(chapter)) <= set(re.findall(r"^   (\S.*)", shown.stdout, re.MULTILINE))
    for line in page("regex", "format")["Example"].splitlines() + terms(page("run", "command")["Options"]):
        assert line.strip() in shown.stdout
