"""`call` gives what a plain loop gives, in a runner that is generated and built outside the checkout."""

import json
import random
from collections import Counter

import pytest

from cli.projects import build_runner
from cli.runner import BINARY, ROOT, Runner, simple_job

pytestmark = pytest.mark.xdist_group("functions")

FOLDER = ROOT / "tests/cli/functions"
DECLARED = (FOLDER / "functions.yaml").read_text()
REJECTING = DECLARED + "on_error: reject\n"
NUMBERS = random.Random(1).choices(range(40), k=5000)
EVERYTHING = {
    "flag": True,
    "count": -(2**63),
    "ratio": 0.1,
    "money": 10**34 - 1,
    "text": 'ä "b"',
    "data": "/wAB",
    "extra": {"a": [1, None]},
    "day": "1969-12-31",
    "at": "2026-01-01T00:00:10.000001Z",
    "flags": [True, False, True],
    "grid": [[1], [], [2, 3]],
    "items": [{"sku": "a", "price": -0.25, "tags": ["x", None]}],
    "place": {"city": "Oslo", "spot": {"x": 1.5, "y": None}},
    "best": {"sku": "b", "price": 7.75, "tags": []},
    "scores": [4],
    "note": "hello",
}


@pytest.fixture(scope="module")
def binary(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project") / "with a space"
    return build_runner(BINARY, FOLDER / "functions.yaml", FOLDER / "functions.cpp", folder)


@pytest.fixture
def runner(binary, tmp_path):
    return Runner(tmp_path, binary)


def run_numbers(runner, steps, numbers=NUMBERS, *arguments, top=REJECTING, **options):
    job = simple_job("{other: string, N: int, k: int}", steps, top=top)
    records = [{"other": "x", "N": n, "k": i % 7} for i, n in enumerate(numbers)]
    return runner.run(job, *arguments, records=records, **options)


def run_everything(runner, function, records):
    job = simple_job("everything", f"- call: {function}", top=REJECTING)
    return runner.run(job, records=records).out


def exactly(text):
    """Whole numbers stay exact, though a decimal writes them with `.0000`."""
    return [json.loads(line.replace(".0000,", ",")) for line in text.splitlines()]


def test_every_type_goes_in_and_comes_back(runner):
    records = [EVERYTHING, EVERYTHING | {"best": None, "scores": None, "note": None, "flags": [], "items": []}] * 700
    assert exactly(run_everything(runner, "same", records)) == records
    assert runner.rejects() == []


def test_null_in_a_plain_field_is_a_bad_record(runner):
    nulls = [{name: None} for name in EVERYTHING if name not in ("best", "scores", "note")]
    nulls += [{"flags": [True, None]}, {"grid": [[1], None]}, {"scores": [None]}]
    assert exactly(run_everything(runner, "same", [EVERYTHING | null for null in nulls] + [EVERYTHING])) == [EVERYTHING]
    assert [reject["reason"] for reject in runner.rejects()] == [
        f'`call: same`: field "{name}" is null or missing; put `?` after its type if it may be' for (name,) in nulls
    ]


def test_a_result_that_does_not_fit_its_type_is_a_bad_record(runner):
    out = run_everything(runner, "spoil", [EVERYTHING | {"count": count} for count in range(1, 8)])
    assert '"extra":[1,2],' in out and len(out.splitlines()) == 1
    causes = ['"text": a string is not UTF-8', '"extra"', '"price": a number is too large for decimal(10,2)']
    causes += ['"day": a time is outside', "a decimal is out of range", "no std::exception"]
    for cause, reject in zip(causes, runner.rejects(), strict=True):
        assert cause in reject["reason"]


def test_odd_names_reach_their_fields(runner):
    names = ["new", "errno", "userId", "_id", "id", "2nd", "größe", "名前", "std", 'a"b\\??/\n*/ c']
    fields = {name: 2**i for i, name in enumerate(names)}
    outcome = runner.run(simple_job("名前", "- call: delete", top=DECLARED), records=[{"名前": fields}])
    assert outcome.records == [{"名前": fields | {"new": 1022}}]


def test_inputs_are_widened_and_decimals_are_exact(runner):
    orders = [
        {"items": [{"sku": "a", "price": price, "tags": []} for price in prices]} for prices in ([0.1, 0.2], [99, 1.26])
    ]
    outcome = runner.run(simple_job("{items: [item]}", "- call: total", top=DECLARED), records=orders)
    assert outcome.out == '{"sum":-0.200,"tenth":0.03,"is_large":false}\n{"sum":99.760,"tenth":10.03,"is_large":true}\n'


@pytest.mark.parametrize("shards", [1, 3])
@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ("- call: is-odd", [{"other": "x", "N": n, "k": i % 7} for i, n in enumerate(NUMBERS) if n % 2]),
        ("- call: is-odd\n- map: k", [i % 7 for i, n in enumerate(NUMBERS) if n % 2]),
        ("- call: halve", [{"n": n // 2} for n in NUMBERS if n % 2 == 0]),
        ("- call: square", [{"n": n * n} for n in NUMBERS if n != 13]),
        ('- call: count-to\n- map: "[n, $index]"', [[i + 1] * 2 for n in NUMBERS if n != 13 for i in range(n)]),
    ],
    ids=range(5),
)
def test_each_operator(runner, steps, expected, shards):
    assert run_numbers(runner, steps, NUMBERS, "--shards", shards).records == expected
    throws = "square" in steps or "count-to" in steps
    assert len(runner.rejects()) == (NUMBERS.count(13) if throws else 0)


def test_a_throw_stops_the_job_at_its_record(runner):
    outcome = run_numbers(runner, "- call: square", [2, 13, 3], top=DECLARED, status=1)
    assert "in.jsonl:2" in outcome.err and "`call: square`: 13 is unlucky" in outcome.err


def test_the_last_key_that_was_set_is_carried_along_a_chain(runner):
    calls = ["by-last-digit", "is-odd", "square", "count-to", "halve", "add-key", "by-digits"]
    steps = "".join(f"- call: {name}\n" for name in calls) + '- map: "[$key.digit, $key.old, $value]"'
    numbers = range(30)
    expected = [
        [int(digit), None if n % 10 == 3 else n % 10, i // 2 + n % 10]
        for n in numbers
        if n % 2 and n != 13 and n % 10 != 7
        for i in range(2, n * n + 1, 2)
        for digit in str(i // 2 + n % 10)
    ]
    assert run_numbers(runner, steps, numbers).records == expected


def test_a_record_with_no_key_gives_an_empty_one(runner):
    assert run_numbers(runner, "- call: add-key", [5]).records == [{"n": 4}]


def test_a_new_key_groups_the_records(runner):
    steps = "- call: by-last-digit\n- aggregate: {digit: $key, n: count(*)}\n- final"
    counts = sorted(Counter(n % 10 for n in NUMBERS).items())
    assert run_numbers(runner, steps, NUMBERS, "--shards", 3).records == [{"digit": d, "n": n} for d, n in counts]


@pytest.mark.parametrize("end", ["- changes", "- final", "- key_by: n % 3\n- aggregate: {s: sum(n)}\n- changes"])
@pytest.mark.parametrize(
    ("name", "same"),
    [
        ("is-odd", "- filter: n % 2 = 1"),
        ("halve", "- filter: n % 2 = 0\n- map: {n: n // 2}"),
        ("square", "- map: {n: n * n}"),
    ],
)
def test_on_a_table_it_does_what_the_built_in_steps_do(runner, name, same, end):
    numbers = [n for n in NUMBERS[:1500] if n != 13]
    table = "- key_by: k\n- map: {n: N}\n- latest\n"
    expected = run_numbers(runner, f"{table}{same}\n{end}", numbers).out
    assert run_numbers(runner, f"{table}- call: {name}\n{end}", numbers).out == expected != ""


def test_rows_that_never_change_serve_as_a_stream(runner):
    assert run_numbers(runner, "- first\n- call: count-to", [2, 5]).records == [{"n": 1}, {"n": 2}]


@pytest.mark.parametrize("command", ["run", "check"])
@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("number: {n: int}", "number: {n: int?}", "has the function `square` as `map({n: int}) -> {n: int}`, but"),
        ("square:\n    operator: map", "square:\n    operator: flat-map", "the job declares `flat-map({n: int})"),
        ("square", "cube", "was built without the function `cube`"),
    ],
)
def test_a_runner_refuses_other_signatures(runner, command, old, new, message):
    runner.write("job.yaml", simple_job("{n: int}", "- call: square", top=DECLARED).replace(old, new))
    assert message in runner.call(command, "job.yaml", status=2).err


def test_a_runner_generates_with_the_library_that_it_was_built_with(runner):
    runner.call("generate", FOLDER / "functions.yaml", "again")
    assert f"{BINARY.parent}/meson-uninstalled" in runner.read("again/generated/meson.build")
