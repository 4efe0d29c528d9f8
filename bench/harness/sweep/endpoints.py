"""The rows for formats and connectors. A row that writes reads JSON; one that reads decodes all, and writes nothing."""

import json
import re
import socket
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from .. import process, service
from ..process import BenchError, Command
from .cases import Result, Row, Site
from .operators import JOBS, result_of, summary_of

Entries = Mapping[str, object]

SCHEMA = {"k": "int", "other": "int", "v": "int", "t": "timestamp(ms)", "page": "string"}
READS_ALL = "k + other + v + epoch_ms(t) + length(page) < 0"
PATTERN = r"^(?<k>\d+),(?<other>\d+),(?<v>\d+),(?<t>[^,]+),(?<page>.*)$"
LINES_PER_SMALL_FILE = 200
LINES_PER_POST = 1_000
BLOCK_BYTES = 256 << 10


def job(site: Site, source: Entries, steps: Sequence[Entries], sink: Entries) -> Command:
    """The job is written as JSON, in which a field alone needs brackets to be an expression."""
    scratch = site.scratch()
    stream = {"from": "in", "steps": steps}
    whole = {"sources": {"in": source}, "streams": {"all": stream}, "sinks": {"out": {"from": "all", **sink}}}
    (scratch / "job.yaml").write_text(json.dumps(whole, default=str))
    return [site.build / "keyline", "run", scratch / "job.yaml"]


def reader(site: Site, source: Entries, never: str = READS_ALL) -> Command:
    return job(site, source, [{"filter": never}], {"write": "out.jsonl"})


def writer(site: Site, sink: Entries, steps: Sequence[Entries] = ()) -> Command:
    return job(site, {"read": site.events, "schema": SCHEMA}, steps, sink)


def with_state(site: Site, command: Command) -> Command:
    return [*command, "--state", site.folder / "scratch/state"]


@dataclass(frozen=True)
class Spelling:
    """How the records are written to a file or a topic, and read back."""

    name: str
    sink: Entries = field(default_factory=dict)
    source: Entries = field(default_factory=lambda: {"schema": SCHEMA})
    steps: Sequence[Entries] = ()
    never: str = READS_ALL
    is_topic: bool = False

    def write(self, site: Site) -> Result:
        (site.folder / self.name).unlink(missing_ok=True)
        address = str(site.folder / self.name)
        if self.is_topic:
            address = f"kafka://{site.broker().address}/{site.broker().create(f'sweep-{time.monotonic_ns()}')}"
            (site.folder / self.name).write_text(address)
        done = process.run(writer(site, {"write": address, **self.sink}, self.steps))
        return result_of(site, done, site.events.stat().st_size + self._bytes(site))

    def read(self, site: Site) -> Result:
        path = site.folder / self.name
        if not path.exists():
            self.write(site)
        place = {"read": path.read_text(), "end": "now"} if self.is_topic else {"read": path}
        done = process.run(reader(site, {**place, **self.sink, **self.source}, self.never))
        return result_of(site, done, self._bytes(site))

    def _bytes(self, site: Site) -> int:
        """Compressed files and topics count as the JSON that they stand for."""
        is_plain = not self.is_topic and not self.name.endswith((".gz", ".zst"))
        return (site.folder / self.name if is_plain else site.events).stat().st_size


def one_field(name: str, value: str, never: str, *, is_topic: bool = False) -> Spelling:
    return Spelling(f"one.{name}", {"format": name}, {}, [{"map": f"({value})"}], never, is_topic)


CSV = Spelling("bare.csv", {"format": {"type": "csv", "header": False}})
PROTOBUF = {"format": {"type": "protobuf", "proto_file": JOBS / "event.proto"}}
KEYED = {"key_format": "json", "value_format": "json"}
SPELLINGS = {
    ("format", "json"): Spelling("all.jsonl"),
    ("format", "csv"): CSV,
    ("format", "text"): one_field("text", "page", "line = ''"),
    ("format", "bytes"): one_field("bytes", "page", "data is null"),
    ("format", "avro"): Spelling("all.avro", source={}),
    ("format", "protobuf"): Spelling("all.pb", PROTOBUF, source={}),
    ("format", "keyed-lines"): Spelling(
        "keyed.tsv", KEYED, {"schema": SCHEMA, "key_schema": "int"}, [{"key_by": "(k)"}]
    ),
    ("connector", "gzip"): Spelling("all.jsonl.gz"),
    ("connector", "zstd"): Spelling("all.jsonl.zst"),
    ("kafka", "json"): Spelling("topic", {"format": "json"}, is_topic=True),
    ("kafka", "int32"): one_field("int32", "v", "value < 0", is_topic=True),
    ("kafka", "int64"): one_field("int64", "v", "value < 0", is_topic=True),
}


def read_regex(site: Site) -> Result:
    return replace(CSV, source={"schema": SCHEMA, "format": {"type": "regex", "pattern": PATTERN}}).read(site)


def read_small_files(site: Site) -> Result:
    folder = site.folder / "small"
    if not folder.exists():
        folder.mkdir()
        process.run(["split", f"--lines={LINES_PER_SMALL_FILE}", site.events, f"{folder}/"])
    done = process.run(reader(site, {"read": folder / "*", "schema": SCHEMA}))
    return result_of(site, done, site.events.stat().st_size)


def read_followed(site: Site) -> Result:
    command = with_state(site, reader(site, {"read": site.events, "follow": True, "schema": SCHEMA}))
    return result_of(site, process.run([*command, "--until-end"]), site.events.stat().st_size)


def read_pipe(site: Site) -> Result:
    command = reader(site, {"read": "-", "schema": SCHEMA})
    done = process.run(["sh", "-c", 'cat "$0" | "$@"', site.events, *command])
    return result_of(site, done, site.events.stat().st_size)


def write_pipe(site: Site) -> Result:
    done = process.run(["sh", "-c", '"$@" | wc --bytes', "sh", *writer(site, {"write": "-"})])
    return result_of(site, done, site.events.stat().st_size + int(done.stdout))


def receive_all(connection: socket.socket) -> int:
    block, total = bytearray(BLOCK_BYTES), 0
    while size := connection.recv_into(block):
        total += size
    return total


def write_tcp(site: Site) -> Result:
    def accept() -> int:
        with listener.accept()[0] as connection:
            return receive_all(connection)

    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor() as pool:
        listener.settimeout(30)
        received = pool.submit(accept)
        done = process.run(writer(site, {"write": f"tcp://127.0.0.1:{listener.getsockname()[1]}"}))
        return result_of(site, done, site.events.stat().st_size + received.result())


def serve(site: Site, command: Command, port: int, sent: bytes, records: int) -> Result:
    """Sends all on one connection, and times that until the job has closed it."""
    log = site.folder / "scratch/log"
    with log.open("w") as messages, service.listening(with_state(site, command), port, {}, messages) as server:
        with socket.create_connection(("127.0.0.1", port), timeout=60) as client, ThreadPoolExecutor() as pool:
            start = time.perf_counter()
            received = pool.submit(receive_all, client)
            client.sendall(sent)
            client.shutdown(socket.SHUT_WR)
            moved_bytes = len(sent) + received.result()
            seconds = time.perf_counter() - start
        peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{server.pid}/status").read_text())
    if not peak:
        raise BenchError(f"the job ended too soon\n{log.read_text()}")
    summary_of(log.read_text(), records)
    return Result(records, seconds, int(peak[1]) << 10, moved_bytes * site.seconds_per_byte)


def read_tcp(site: Site) -> Result:
    port = service.free_port()
    command = reader(site, {"read": f"tcp://127.0.0.1:{port}", "schema": SCHEMA})
    return serve(site, command, port, site.events.read_bytes(), site.case.records)


def read_http(site: Site, *, durable: bool = False, replies: bool = False) -> Result:
    """The requests are pipelined. Where each has one record and a reply, there are a tenth as many records."""
    port = service.free_port()
    source = {"read": f"http://127.0.0.1:{port}/in", "schema": SCHEMA, "durable": durable}
    command = job(site, source, [], {"reply": "in"}) if replies else reader(site, source)
    lines = site.events.read_bytes().splitlines(keepends=True)
    lines, step = (lines[: len(lines) // 10], 1) if replies else (lines, LINES_PER_POST)
    bodies = (b"".join(lines[first : first + step]) for first in range(0, len(lines), step))
    posts = (b"POST /in HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: %d\r\n\r\n%b" % (len(b), b) for b in bodies)
    return serve(site, command, port, b"".join(posts), len(lines))


CONNECTORS: dict[str, Callable[[Site], Result]] = {
    "read-small-files": read_small_files,
    "read-followed": read_followed,
    "read-stdin": read_pipe,
    "write-stdout": write_pipe,
    "read-tcp": read_tcp,
    "write-tcp": write_tcp,
    "read-http": read_http,
    "read-http-durable": partial(read_http, durable=True),
    "reply-http": partial(read_http, replies=True),
}


def endpoint_rows() -> list[Row]:
    rows = [Row("format", "read-regex", read_regex), *(Row("connector", *each) for each in CONNECTORS.items())]
    for (group, name), spelling in SPELLINGS.items():
        rows += [Row(group, f"write-{name}", spelling.write), Row(group, f"read-{name}", spelling.read)]
    return rows
