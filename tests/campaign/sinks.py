"""The ways in which a job's output is taken, each with the check of its guarantee."""

import contextlib
import gzip
import os
import select
import socket
import struct
import threading
import time
from collections import Counter

from backports import zstd

UNPACKERS = {"": bytes, ".gz": gzip.decompress, ".zst": zstd.decompress}


class Sink:
    """Made before the first run, it points the job's sink to itself. `collect` has a thread for as long as each run."""

    def __init__(self, trial, sink, output):
        self.trial, self.output = trial, output
        self.wanted = trial.case.outputs[output]
        trial.tree["sinks"][sink]["write"] = self.connect()

    def connect(self):
        """Gives the address."""
        raise NotImplementedError

    def standard_output(self):
        return None

    def collect(self, run):
        pass

    def recover(self, run):
        pass

    def check(self):
        raise NotImplementedError


class File(Sink):
    label = "a file, perhaps compressed"

    def connect(self):
        self.extension = self.trial.random.choice(list(UNPACKERS))
        self.path = f"disk/out/{self.output}{self.extension}"
        return self.path

    def check(self):
        content = UNPACKERS[self.extension]((self.trial.keyline.folder / self.path).read_bytes())
        self.trial.case.check(self.output, content.decode(), f"in {self.path}")


def committed(topic, count):
    """The topic's values as lines. A commit takes a moment to show."""
    deadline = time.monotonic() + 20
    while len(messages := topic.messages()) < count and time.monotonic() < deadline:
        time.sleep(0.1)
    return "".join(message.value().decode() + "\n" for message in messages)


class Topic(Sink):
    label = "a topic"

    def connect(self):
        self.partitions = self.trial.random.choice([1, 1, 3])
        self.topic = self.trial.broker.topic(self.partitions)
        return self.topic.address

    def check(self):
        text = committed(self.topic, self.wanted.count("\n"))
        self.trial.case.check(self.output, text, f"in {self.topic}", in_any_order=self.partitions > 1)


class AtLeastOnce(Sink):
    """What comes between two breaks is an unbroken stretch of the output, and starts no later than the last one ended."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.stretches = [bytearray()]
        self.is_to_close = threading.Event()

    def take(self, descriptor):
        """Reads to the end, or until it is to close and has read all that there is."""
        while True:
            is_to_close = self.is_to_close.is_set()
            if select.select([descriptor], [], [], 0.02)[0]:
                if not (received := os.read(descriptor, 1 << 20)):
                    return
                self.stretches[-1] += received
            elif is_to_close:
                return

    def mark_a_break(self):
        del self.stretches[-1][self.stretches[-1].rfind(b"\n") + 1 :]
        self.stretches.append(bytearray())

    def recover(self, run):
        if not run.is_clean:
            self.mark_a_break()

    def check(self):
        wanted, reached = b"\n" + self.wanted.encode(), 0
        if len(self.stretches) == 1:
            self.trial.case.check(self.output, self.stretches[0].decode(), f"on {self.label}")
        elif self.output in self.trial.case.unordered:
            got, lines = Counter(b"".join(self.stretches).splitlines()), Counter(wanted[1:].splitlines())
            assert got >= lines and got.keys() == lines.keys(), f"{self.label} lacks lines, or has wrong ones"
        else:
            for number, stretch in enumerate(self.stretches):
                start = wanted.rfind(b"\n" + stretch, 0, reached + 1 + len(stretch))
                if start < 0:
                    self.trial.keyline.write("stretch", bytes(stretch))
                    self.trial.keyline.write("wanted", self.wanted)
                assert start >= 0, f"on {self.label}, `stretch` {number} is wrong, or follows a gap at byte {reached}"
                reached = max(reached, start + len(stretch))
            assert reached == len(wanted) - 1, f"{self.label} got {reached} bytes of {len(wanted) - 1}"


class Piped(AtLeastOnce):
    label = "standard output"

    def connect(self):
        return '"-"'

    def standard_output(self):
        self.outlet, inlet = os.pipe()
        return inlet

    def collect(self, run):
        self.take(self.outlet)
        os.close(self.outlet)
        self.is_to_close.clear()


class Tcp(AtLeastOnce):
    label = "TCP"

    def connect(self):
        self.listener = self.trial.cleanup.enter_context(socket.create_server(("127.0.0.1", 0)))
        return f"tcp://127.0.0.1:{self.listener.getsockname()[1]}"

    def collect(self, run):
        while True:
            is_over = run.is_over.is_set()
            if select.select([self.listener], [], [], 0 if is_over else 0.01)[0]:
                self.serve()
            elif is_over:
                return
            else:
                self.is_to_close.clear()

    def serve(self):
        with self.listener.accept()[0] as link:
            with contextlib.suppress(ConnectionResetError):
                self.take(link.fileno())
            if self.is_to_close.is_set():
                link.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
                self.mark_a_break()
                self.trial.figures["connections reset by the peer"] += 1
        self.is_to_close.clear()
