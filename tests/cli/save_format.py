"""Makes the saved state in a `format-N` folder, from its job and input. Run it once, when that format is new:

cd tests && python -m cli.save_format cli/format-1
"""

import json
import shutil
import sys
from pathlib import Path

from cli.runner import Runner, read_json_lines
from cli.running import run_and_stop, states

GIVEN = {".gitignore", "job.yaml", "before.jsonl", "after.jsonl"}


def all_states(keyline):
    lines = keyline.call("state", "saved").out.splitlines()
    steps = [line.removeprefix("step ").partition(":")[0] for line in lines if line.startswith("step ")]
    return {step: states(keyline, step) for step in steps}


def save(folder):
    for path in folder.iterdir():
        if path.name not in GIVEN:
            shutil.rmtree(path) if path.is_dir() else path.unlink()
    keyline = Runner(folder)
    run_and_stop(keyline, keyline.read("job.yaml"), read_json_lines(keyline.read("before.jsonl")), "--shards", 2)
    shutil.rmtree(folder / "saved" / "work", ignore_errors=True)
    keyline.write("shown.jsonl", "".join(json.dumps(step) + "\n" for step in all_states(keyline).items()))


if __name__ == "__main__":
    save(Path(sys.argv[1]))
