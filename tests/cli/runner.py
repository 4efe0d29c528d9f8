"""Runs the binary that `$KEYLINE` names, in a folder of its own."""

import json
import os
import subprocess
import textwrap
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("KEYLINE", ROOT / "build" / "keyline")).resolve()
TIMEOUT_SECONDS = 300


def json_lines(records):
    """The records as the JSON format writes them."""
    return "".join(json.dumps(record, separators=(",", ":"), ensure_ascii=False) + "\n" for record in records)


def read_json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def block(text, indent):
    """The lines of a job file's part, at this depth."""
    text = textwrap.dedent(text).strip("\n")
    return textwrap.indent(text, " " * indent) + "\n" if text else ""


def simple_job(schema, steps="", *, read="in.jsonl", source="", top=""):
    """The source `in`, the stream `main` with the steps, and the sink `out` on standard output."""
    return (
        f"sources:\n  in:\n    read: {json.dumps(read)}\n"
        + (f"    schema: {schema}\n" if schema else "")
        + block(source, 4)
        + "streams:\n  main:\n    from: in\n"
        + ("    steps:\n" + block(steps, 6) if steps else "")
        + 'sinks:\n  out: {from: main, write: "-"}\n'
        + block(top, 0)
    )


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def records(self):
        return read_json_lines(self.out)


class Runner:
    def __init__(self, folder, binary=BINARY):
        self.folder = folder
        self.binary = binary

    def write(self, name, content):
        """Writes text, bytes, or a list of records as JSON Lines."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, list):
            content = json_lines(content)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def read(self, name):
        return (self.folder / name).read_bytes().decode()

    def rejects(self, name="job.rejects.jsonl"):
        return read_json_lines(self.read(name)) if (self.folder / name).exists() else []

    def start(self, *arguments, env=None, **streams):
        streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
        return subprocess.Popen(
            [self.binary, *map(str, arguments)], cwd=self.folder, env=os.environ | (env or {}), **streams
        )

    def call(self, *arguments, stdin="", env=None, status=0):
        """Runs a command to its end, and asserts its exit status."""
        with self.start(*arguments, env=env) as process:
            try:
                out, err = process.communicate(stdin.encode(), timeout=TIMEOUT_SECONDS)
            finally:
                process.kill()
        outcome = Outcome(process.returncode, out.decode(), err.decode())
        assert outcome.status == status, outcome.err
        return outcome

    def run(self, job, *arguments, records=None, **options):
        """Saves `job.yaml`, and the records as `in.jsonl`, and runs the job."""
        if records is not None:
            self.write("in.jsonl", records)
        self.write("job.yaml", job)
        return self.call("run", "job.yaml", *arguments, **options)

    def check(self, job, *arguments, **options):
        self.write("job.yaml", job)
        return self.call("check", "job.yaml", *arguments, **options)
