"""Runs jobs with `--listen`, and asks them."""

import contextlib
import http.client
import json
import re
from dataclasses import dataclass

from prometheus_client.parser import text_string_to_metric_families

from cli.runner import TIMEOUT_SECONDS
from cli.running import running, wait_until


@dataclass
class Answer:
    status: int
    headers: http.client.HTTPMessage
    text: str

    @property
    def json(self):
        return json.loads(self.text)


class Listener:
    def __init__(self, said, process=None):
        found = re.search(r"status at (http://127\.0\.0\.1:(\d+)/)", said)
        assert found, said
        self.url, self.port, self.process = found[1], int(found[2]), process

    def ask(self, path, headers=None, method="GET"):
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, TIMEOUT_SECONDS)) as connection:
            connection.request(method, path, headers=headers or {})
            response = connection.getresponse()
            return Answer(response.status, response.headers, response.read().decode())

    def status(self):
        return self.ask("/status").json

    def steps(self):
        return {step["name"]: step for step in self.status()["steps"]}

    def row(self, path):
        """None if there is none."""
        answer = self.ask("/tables/" + path)
        assert answer.status in (200, 404), answer.text
        return answer.json if answer.status == 200 else None

    def metrics(self):
        """Each sample's value, by its name without `keyline_` and the values of its labels."""
        samples = [
            one for family in text_string_to_metric_families(self.ask("/metrics").text) for one in family.samples
        ]
        values = {(one.name.removeprefix("keyline_"), *one.labels.values()): one.value for one in samples}
        assert len(values) == len(samples), "a series is there twice"
        return values

    def until_read(self, count):
        """Waits until this many records have been through the job."""

        def is_through():
            status = self.status()
            return status["records_in"] >= count and not status["is_busy"]

        wait_until(is_through)

    def feed(self, lines):
        before = self.status()["records_in"]
        self.process.stdin.write(lines.encode())
        self.process.stdin.flush()
        self.until_read(before + lines.count("\n"))


@contextlib.contextmanager
def listening(keyline, job, *arguments, **options):
    keyline.write("job.yaml", job)
    with running(keyline, "--listen", "127.0.0.1:0", *arguments, **options) as process:
        said = ""
        while "status at" not in said and (line := process.stderr.readline()):
            said += line.decode()
        yield Listener(said, process)
