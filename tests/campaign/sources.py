"""The ways in which a job gets its input. Each behaves as the manual asks of a writer or a client, and no better."""

import array
import contextlib
import fcntl
import gzip
import os
import random
import socket
import termios
import time

from backports import zstd

from cli.logs import Log, append
from cli.random_jobs import Reading
from cli.serving import Wire
from kafka.broker import free_ports

# The job does not see these two. The first closes all its windows, and the second changes nothing.
LAST_LINE = b'{"t":1710000000000}\n'
PROBE = b'{"t":0}\n'
IS_DATA = "epoch_ms(t) between 1 and 1705000000000"

PACKERS = {"": bytes, ".gz": lambda data: gzip.compress(data, 1), ".zst": zstd.compress}


class Source:
    """Made before the first run, it points the job's source to itself. `feed` has a thread for as long as each run."""

    reading = Reading()
    rests_before_a_stop = False

    def __init__(self, trial, name):
        self.trial, self.name = trial, name
        self.random = random.Random(trial.random.random())
        self.entries = trial.tree["sources"][f"timed_{name}"]
        self.lines = trial.case.inputs[f"{name}.jsonl"].encode().splitlines(keepends=True)
        if trial.is_endless:
            self.lines.append(LAST_LINE)
            trial.tree["streams"][name]["steps"].insert(0, {"filter": IS_DATA})
        self.sent = 0
        self.entries["read"] = self.connect()

    def connect(self):
        """Gives the address."""
        raise NotImplementedError

    def standard_input(self):
        return None

    def feed(self, run):
        pass

    def recover(self, run):
        pass

    def has_sent_all(self):
        return self.sent == len(self.lines)

    def batches(self, run, most=8):
        """What is left, in small parts with pauses. The caller moves `sent` on."""
        until = run.is_stopping if self.rests_before_a_stop else run.is_over
        while not self.has_sent_all() and not until.wait(0 if run.is_last else self.random.uniform(0, self.trial.pace)):
            yield self.lines[self.sent : self.sent + (25 if run.is_last else self.random.randint(1, most))]

    def whole(self):
        self.sent = len(self.lines)
        return b"".join(self.lines)

    def count_in_the_job(self, sink, last_steps=()):
        """Adds a step that counts this source's records, with which a writer can tell what to send again."""
        entries = {"taken": "count(*) filter (where epoch_ms(t) > 0)", "calls": "count(*)"}
        steps = [{"aggregate": entries, "id": "taken"}, "updates", *last_steps]
        self.trial.tree["streams"]["receipts"] = {"from": f"timed_{self.name}", "steps": steps}
        self.trial.tree["sinks"]["receipts"] = {"from": "receipts"} | sink


class File(Source):
    label = "a file, perhaps compressed"

    def connect(self):
        extension = self.random.choice(list(PACKERS))
        self.trial.keyline.write(path := f"in/{self.name}.jsonl{extension}", PACKERS[extension](self.whole()))
        return path


class Pattern(Source):
    label = "many files, some compressed"
    reading = Reading(has_line_numbers=False)

    def connect(self):
        ends = sorted(self.random.choices(range(len(self.lines)), k=30)) + [len(self.lines)]
        for number, end in enumerate(ends):
            extension = self.random.choice(list(PACKERS))
            content = PACKERS[extension](b"".join(self.lines[self.sent : end]))
            self.trial.keyline.write(f"in/{self.name}-{number}.jsonl{extension}", content)
            self.sent = end
        return f"in/{self.name}-*"


class Redirected(Source):
    label = "standard input from a file"

    def connect(self):
        self.path = self.trial.keyline.write(f"in/{self.name}.jsonl", self.whole())
        return '"-"'

    def standard_input(self):
        return os.open(self.path, os.O_RDONLY)


class Followed(Source):
    label = "a followed file that is rotated"
    reading = Reading(is_endless=True, has_line_numbers=False)

    def connect(self):
        self.log = Log(self.trial.keyline, f"{self.name}.log")
        self.entries["follow"] = True
        self.may_rotate = False
        return f"logs/{self.name}.log" + self.random.choice(["", "*"])

    def feed(self, run):
        for batch in self.batches(run):
            text = b"".join(batch)
            middle = self.random.randrange(len(text))
            for half in (text[:middle], text[middle:]):
                append(self.log.path, half)
            self.sent += len(batch)
            if self.random.random() < 0.01:
                self.rotate()

    def recover(self, run):
        # Rotations from before a job's first start are no part of its input.
        self.may_rotate = self.trial.manifest() is not None
        if self.random.random() < 0.2:
            self.rotate()

    def rotate(self):
        if self.may_rotate:
            self.random.choice([self.log.rename_and_create, self.log.copy_and_truncate])()
            if self.log.count > 1 and self.random.random() < 0.5:
                self.log.compress(2)
            self.trial.figures["rotations"] += 1


def queued_bytes(descriptor, request):
    count = array.array("i", [0])
    fcntl.ioctl(descriptor, request, count)
    return count[0]


class Unacknowledged(Source):
    """After a crash it sends again what followed the last checkpoint. After a stop, nothing that the job had got."""

    def count_for_the_checkpoint(self):
        self.count_in_the_job({"write": "/dev/null"}, [{"filter": "taken < 0"}])

    def recover(self, run):
        if self.trial.is_finished:
            return
        shown = self.trial.state("taken").records if self.trial.manifest() else []
        saved = shown[0]["state"]["taken"] if shown else 0
        assert saved <= self.sent, f"the checkpoint has {saved} records of {self.sent}"
        assert saved == self.sent or not run.is_clean, f"a stop kept {saved} records of {self.sent}"
        self.sent = saved


class Piped(Unacknowledged):
    label = "standard input from a pipe"
    reading = Reading(has_line_numbers=False, has_bad_lines=False)

    def connect(self):
        self.count_for_the_checkpoint()
        return '"-"'

    def standard_input(self):
        self.outlet, self.inlet = os.pipe()
        os.set_blocking(self.inlet, False)
        return os.dup(self.outlet)

    def feed(self, run):
        # A write of this size is whole or refused.
        for batch in self.batches(run):
            with contextlib.suppress(BlockingIOError):
                os.write(self.inlet, b"".join(batch))
                self.sent += len(batch)
        os.close(self.inlet)

    def recover(self, run):
        with open(self.outlet, "rb") as unread:
            self.sent -= unread.read().count(b"\n")
        super().recover(run)


def once_listening(connect, until):
    while not until.wait(0.005):
        with contextlib.suppress(ConnectionError):
            return connect()
    raise ConnectionRefusedError


class Tcp(Unacknowledged):
    label = "TCP"
    reading = Reading(is_endless=True, has_line_numbers=False, has_bad_lines=False)
    rests_before_a_stop = True

    def connect(self):
        self.count_for_the_checkpoint()
        (self.port,) = free_ports(1)
        return f"tcp://127.0.0.1:{self.port}"

    def feed(self, run):
        with (
            contextlib.suppress(ConnectionError),
            once_listening(lambda: socket.create_connection(("127.0.0.1", self.port)), run.is_stopping) as link,
        ):
            for batch in self.batches(run):
                self.sent += len(batch)
                link.sendall(b"".join(batch))
            while queued_bytes(link, termios.TIOCOUTQ) and not run.is_over.is_set():
                time.sleep(0.002)


class Http(Source):
    """Each reply says how many records the job has had. An unanswered request may be among them, but only whole."""

    label = "HTTP with replies"
    reading = Tcp.reading

    def connect(self):
        self.count_in_the_job({"reply": f"timed_{self.name}", "timeout": "10m"})
        (self.port,) = free_ports(1)
        self.in_doubt = []  # Where each unanswered request ends.
        return f"http://127.0.0.1:{self.port}/in"

    def feed(self, run):
        with (
            contextlib.suppress(ConnectionError),
            contextlib.closing(once_listening(lambda: Wire(self.port), run.is_over)) as wire,
        ):
            taken = self.reply(wire.send(PROBE))
            assert taken in [self.sent, *self.in_doubt], f"it has {taken} records, and had answered for {self.sent}"
            self.sent, self.in_doubt = taken, []
            for batch in self.batches(run, most=16):
                middle = self.random.randrange(len(batch))
                bodies = [body for body in (batch[:middle], batch[middle:]) if body]
                self.in_doubt = [self.sent + len(bodies[0]), self.sent + len(batch)][: len(bodies)]
                wire.send(*map(b"".join, bodies))
                for _ in bodies:
                    taken = self.reply(wire)
                    assert taken == self.sent + 1, f"record {self.sent + 1} was counted as {taken}"
                    self.sent = self.in_doubt.pop(0)
                    self.trial.figures["requests answered"] += 1

    def reply(self, wire):
        answer = wire.answer()
        assert answer.status in (200, 503, 504), f"{answer.status} {answer.body}"
        # A body that is cut short is no answer.
        if answer.status != 200 or len(answer.body) < int(answer.headers["Content-Length"]):
            raise ConnectionAbortedError
        return answer.json["taken"]


class Topic(Source):
    label = "a topic"
    reading = Followed.reading

    def connect(self):
        self.topic, self.producer = self.trial.broker.topic(), self.trial.broker.producer(**{"linger.ms": 0})
        return self.topic.address

    def feed(self, run):
        for batch in self.batches(run):
            self.topic.send(map(bytes.rstrip, batch), producer=self.producer)
            self.sent += len(batch)


class TopicToItsEnd(Source):
    label = "a topic with `end: now`"
    reading = Pattern.reading

    def connect(self):
        topic = self.trial.broker.topic()
        topic.send(self.whole().splitlines())
        self.entries["end"] = "now"
        return topic.address
