"""What `keyline generate` writes, and what the stock binary makes of a job with C++ functions."""

import subprocess

import pytest

from cli.projects import compiler
from cli.runner import ROOT, simple_job

EXAMPLE = ROOT / "examples/functions/credits.yaml"
DECLARED = (ROOT / "tests/cli/functions/functions.yaml").read_text()


def function(inputs="[{name: x, type: {n: int}}]", output="{type: int}", operator="map", name="f"):
    return f"  {name}: {{operator: {operator}, inputs: {inputs}{output and f', output: {output}'}}}\n"


def generate(keyline, job, **options):
    keyline.write("job.yaml", job)
    return keyline.call("generate", "job.yaml", "project", **options)


def test_the_declarations(keyline):
    keyline.call("generate", EXAMPLE, "project")
    header = keyline.read("project/generated/functions.hpp")
    assert "\nCredit coupon_to_credit(std::optional<std::string> user_id, Coupon coupon);\n" in header
    assert (
        f"\n{header[header.index('struct') : header.rindex(';') + 1]}\n```" in (ROOT / "docs/functions.md").read_text()
    )


def test_the_empty_bodies_compile(keyline):
    assert "warning" not in generate(keyline, DECLARED).err
    options = ["-std=gnu++20", "-Wall", "-Werror", "-fsyntax-only", f"-I{ROOT}/include"]
    subprocess.run([*compiler(), *options, keyline.folder / "project/functions.cpp"], check=True)


def test_generating_again_keeps_the_code_and_says_what_is_missing(keyline):
    generate(keyline, "functions:\n" + function() + function(name="g"))
    mine = {name: keyline.read(name) + "\n\n" for name in ("project/functions.cpp", "project/meson.build")}
    for name, text in mine.items():
        keyline.write(name, text)
    said = generate(
        keyline, "functions:\n" + function() + function(name="g", output="{type: bool}") + function(name="h")
    ).err
    assert {name: keyline.read(name) for name in mine} == mine
    assert "`f`" not in said
    assert "`g` has changed" in said and "bool g(GX x)" in said
    assert "`h` has no body yet" in said and "std::int64_t h(HX x) {" in said


def test_it_overwrites_no_file_of_another(keyline):
    keyline.write("project/generated/main.cpp", "mine")
    assert "main.cpp is in the way" in generate(keyline, DECLARED, status=2).err
    assert [path.read_text() for path in (keyline.folder / "project").rglob("*.*")] == ["mine"]
    assert "Not a directory" in keyline.call("generate", "job.yaml", "job.yaml", status=2).err


@pytest.mark.parametrize(
    ("job", "message"),
    [
        ("types: {a: int}", "needs `functions`"),
        ("functions:\n" + function(name="a-b") + function(name="aB"), "`a-b` and `aB` would both be `a_b`"),
        ("types: {a-b: int, a_b: int}\nfunctions:\n" + function(), "would both be `AB`"),
        ("functions:\n" + function("[{name: x, type: {a b: int, a_b: int}}]"), "would both be `a_b`"),
        ("functions:\n" + function("[{name: x, type: int}, {name: X, type: int, kind: key}]"), "would both be `x`"),
        ("functions:\n" + function("[{name: x, type: {'%': int}}]"), "`%` has no letter or digit"),
    ],
)
def test_what_cannot_be_generated(keyline, job, message):
    assert message in generate(keyline, job, status=2).err
    assert not (keyline.folder / "project").exists()


def test_the_stock_binary_checks_a_job_and_says_how_to_run_it(keyline):
    checked = keyline.call("check", EXAMPLE)
    assert "credits: stream of {expires: date, member: string, amount: decimal(10,2)}, keyed by date" in checked.out
    for said in (checked.err, *(keyline.call(command, EXAMPLE, status=2).err for command in ("run", "test"))):
        assert f"keyline generate {EXAMPLE} DIR" in said


KEY_VALUE = "{type: key-value, properties: {key: {type: int}, value: {type: int}}}"


@pytest.mark.parametrize(
    ("declared", "steps", "message"),
    [
        (function(operator="flat_map"), "", "did you mean `flat-map`?"),
        (function(output=""), "", "function `f` needs `output`"),
        (function(operator="filter", output=KEY_VALUE), "", "a `filter` gives a `bool`"),
        (function(output="{type: key-value}"), "", "`key-value` and `properties` go together"),
        (function("[{name: k, type: int, kind: key}]"), "", "no input takes the value"),
        (function("[{name: a, type: int}, {name: b, type: int}]"), "", "a second input for the value"),
        (function("[{name: a, type: int, kind: row}]"), "", "`kind` cannot be `row`"),
        (function("[{name: a, type: [int]?}]"), "", 'in quotes, as `"[int]?"`'),
        (function(name="ff"), "", "there is no function `f`"),
        (function("[{name: x, type: {m: int?}}]"), "", "takes `x.m`, but the records have no such field"),
        (function("[{name: x, type: {n: string}}]"), "", "takes `x.n` as string, but gets int"),
        (function("[{name: x, type: {n: int}}, {name: k, type: date, kind: key}]"), "- key_by: n\n", "`k` as date"),
        (function(operator="flat-map"), "- latest\n", "`call` needs a stream here"),
        (function(output=KEY_VALUE), "- latest\n", "`call` needs a stream here"),
    ],
)
def test_mistakes(keyline, declared, steps, message):
    job = simple_job("{n: int}", steps + "- call: f", top="functions:\n" + declared)
    assert message in keyline.check(job, status=2).err
