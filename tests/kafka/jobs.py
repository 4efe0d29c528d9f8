"""Writes jobs over topics, and watches them run."""

import contextlib
import json
import signal

from cli.runner import TIMEOUT_SECONDS, Outcome, block, read_json_lines
from cli.running import running, wait_until


def job(read, write="-", steps="", *, schema="{n: int}", source="", sink="", rest=""):
    """The source `in`, the stream `main` and the sink `out`. `rest` follows, so it may start with more sinks."""
    return (
        f"sources:\n  in:\n    read: {json.dumps(str(read))}\n"
        + (f"    schema: {schema}\n" if schema else "")
        + block(source, 4)
        + "streams:\n  main:\n    from: in\n"
        + ("    steps:\n" + block(steps, 6) if steps else "")
        + f"sinks:\n  out:\n    from: main\n    write: {json.dumps(str(write))}\n"
        + block(sink, 4)
        + rest
    )


def numbered(*numbers):
    return [{"n": number} for number in numbers]


class Live:
    """A running job, whose standard output and error go to files."""

    def __init__(self, keyline, process):
        self.keyline = keyline
        self.process = process

    @property
    def records(self):
        text = self.keyline.read("stdout")
        return read_json_lines(text[: text.rfind("\n") + 1])

    @property
    def err(self):
        return self.keyline.read("stderr")

    def until(self, condition):
        def holds():
            was_running = self.process.poll() is None
            met = condition()
            assert met or was_running, self.err
            return met

        wait_until(holds, pause=0.05)

    def until_records(self, count):
        self.until(lambda: len(self.records) >= count)
        return self.records

    def until_said(self, text):
        self.until(lambda: text in self.err)

    def end(self, status):
        outcome = Outcome(self.process.wait(TIMEOUT_SECONDS), self.keyline.read("stdout"), self.err)
        assert outcome.status == status, outcome.err
        return outcome

    def stop(self, status=0):
        self.process.send_signal(signal.SIGINT)
        return self.end(status)


@contextlib.contextmanager
def live(keyline, text, *arguments, **options):
    keyline.write("job.yaml", text)
    with (
        open(keyline.folder / "stdout", "wb") as out,
        open(keyline.folder / "stderr", "wb") as err,
        running(keyline, *arguments, stdout=out, stderr=err, **options) as process,
    ):
        yield Live(keyline, process)
