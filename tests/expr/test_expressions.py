"""Generated expressions give what DuckDB gives, and fail where it does."""

import random
import re

import pytest

from expr.forms import FORMS, fill
from expr.reference import FAILED, agree, load, make_rows, run_streams

# DuckDB may evaluate both sides of these, and so fail where keyline does not.
NARROWS = re.compile(r"\b(and|or)\b")


def differences(keyline, rows, expressions):
    database = load(keyline, rows)
    streams = [[{"map": {"id": "(id)", "v": f"({ours})::string"}}] for ours, _ in expressions]
    found = []
    for (ours, theirs), got in zip(expressions, run_streams(keyline, streams), strict=True):
        expected = database.execute(f"select try([({theirs})::varchar]) from input order by id").fetchall()
        for row, (wrapped,) in zip(rows, expected, strict=True):
            value, wanted = got.get(row["id"], FAILED), wrapped[0] if wrapped else FAILED
            if not agree(value, wanted) and not (wanted == FAILED and NARROWS.search(ours)):
                read = {name: row[name] for name in re.findall(r"\w+", ours) if name in row}
                found.append(f"{ours} with {read} gives {value!r}, not {wanted!r}")
                break
    return "\n".join(found)


@pytest.mark.parametrize("result", FORMS)
def test_every_form_over_plain_fields(keyline, result):
    rng = random.Random(result)
    expressions = [fill(form, rng, depth=0) for form in FORMS[result] for _ in range(2)]
    found = differences(keyline, make_rows(result, 150), expressions)
    assert not found, found


@pytest.mark.parametrize("seed", range(4))
def test_nested_forms(keyline, seed):
    rng = random.Random(seed)
    forms = [form for forms in FORMS.values() for form in forms]
    expressions = [fill(rng.choice(forms), rng, depth=2) for _ in range(120)]
    found = differences(keyline, make_rows(seed, 60), expressions)
    assert not found, found
