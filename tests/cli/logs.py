"""A log file that is rotated as logrotate does it, and a job that follows it."""

import gzip
import shutil

from cli.runner import json_lines, read_json_lines
from cli.running import wait_until


def following(read="logs/app.log", schema="{n: int}", source="", write="out.jsonl"):
    return (
        f"sources:\n  in:\n    read: {read}\n    follow: true\n    schema: {schema}\n    {source}\n"
        f"sinks:\n  out: {{from: in, write: {write}}}\n"
    )


def numbered(*numbers):
    return json_lines({"n": n} for n in numbers)


def append(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path, "ab") as file:
        file.write(text.encode() if isinstance(text, str) else text)


def written(keyline):
    """The numbers in the job's output, as far as its lines are whole."""
    text = keyline.read("out.jsonl") if (keyline.folder / "out.jsonl").exists() else ""
    return [record["n"] for record in read_json_lines(text[: text.rfind("\n") + 1])]


def await_output(keyline, process, count):
    def has_come():
        assert process.poll() is None, process.stderr.read().decode()
        return len(written(keyline)) >= count

    wait_until(has_come)


def catch_up(keyline, **options):
    return keyline.call("run", "job.yaml", "--until-end", **options)


class Log:
    def __init__(self, keyline, name="app.log"):
        self.path = keyline.folder / "logs" / name
        self.count = 0
        append(self.path, "")

    def rotation(self, age, extension=""):
        return self.path.with_name(f"{self.path.name}.{age}{extension}")

    def add(self, *numbers):
        append(self.path, numbered(*numbers))

    def shift(self):
        for age in range(self.count, 0, -1):
            for extension in ["", ".gz"]:
                if self.rotation(age, extension).exists():
                    self.rotation(age, extension).rename(self.rotation(age + 1, extension))
        self.count += 1

    def rename(self):
        self.shift()
        self.path.rename(self.rotation(1))

    def rename_and_create(self):
        self.rename()
        self.path.touch()

    def copy_and_truncate(self):
        self.shift()
        shutil.copyfile(self.path, self.rotation(1))
        self.path.write_bytes(b"")

    def compress(self, age=1):
        with open(self.rotation(age), "rb") as plain, gzip.open(self.rotation(age, ".gz"), "wb") as packed:
            shutil.copyfileobj(plain, packed)
        shutil.copystat(self.rotation(age), self.rotation(age, ".gz"))
        self.rotation(age).unlink()
