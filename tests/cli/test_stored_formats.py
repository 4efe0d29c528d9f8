"""State folders that earlier versions wrote are still shown and resumed."""

import shutil
from pathlib import Path

import pytest

from cli.runner import Runner, read_json_lines
from cli.save_format import all_states

pytestmark = pytest.mark.parametrize(
    "stored", sorted(Path(__file__).parent.glob("format-*")), ids=lambda path: path.name
)


def test_it_is_shown_as_it_was(keyline, stored):
    shutil.copytree(stored, keyline.folder, dirs_exist_ok=True)
    shown = dict(read_json_lines(keyline.read("shown.jsonl")))
    assert len(shown) > 5
    assert all(shown.values())
    assert all_states(keyline) == shown


def test_it_resumes_to_the_output_of_an_unbroken_run(keyline, stored):
    resumed = Runner(shutil.copytree(stored, keyline.folder / "resumed"))
    job, before, after = map(resumed.read, ["job.yaml", "before.jsonl", "after.jsonl"])
    assert "resumed and done" in resumed.run(job, "--state", "saved", "--shards", 3, stdin=after).err
    keyline.run(job, stdin=before + after)
    outputs = [path.stem for path in stored.glob("*.partial") if "rejects" not in path.name]
    assert len(outputs) == 8
    for output in outputs:
        assert resumed.read(output) == keyline.read(output) != ""
    assert (
        [reject["record"] for reject in resumed.rejects()] == [reject["record"] for reject in keyline.rejects()] != []
    )
