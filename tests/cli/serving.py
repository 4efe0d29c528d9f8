"""Runs a job that listens for HTTP, and talks to it with Python's client or with raw sockets."""

import contextlib
import http.client
import json
import socket
import time
from dataclasses import dataclass

from cli.live import PATIENCE_SECONDS
from cli.runner import block, json_lines


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def http_job(schema="{n: int}", steps="", *, source="", sink="reply: in", sources="", streams=""):
    """The source `in` at /in, the stream `main` with the steps, and the sink `out`."""
    return (
        "sources:\n  in:\n    read: http://127.0.0.1:${PORT}/in\n"
        + (f"    schema: {schema}\n" if schema else "")
        + block(source, 4)
        + block(sources, 2)
        + "streams:\n  main:\n    from: in\n"
        + ("    steps:\n" + block(steps, 6) if steps else "")
        + block(streams, 2)
        + "sinks:\n  out:\n"
        + ("" if "from:" in sink else "    from: main\n")
        + block(sink, 4)
    )


def as_bytes(body):
    if isinstance(body, dict):
        body = json.dumps(body)
    elif isinstance(body, list):
        body = json_lines(body)
    return body.encode() if isinstance(body, str) else body


def raw_request(body, path="/in", headers=""):
    body = as_bytes(body)
    return f"POST {path} HTTP/1.1\r\nHost: test\r\n{headers}Content-Length: {len(body)}\r\n\r\n".encode() + body


@dataclass
class Answer:
    status: int
    body: bytes
    headers: http.client.HTTPMessage

    @property
    def json(self):
        return json.loads(self.body)


class Wire:
    """A raw connection, on which requests may be pipelined."""

    def __init__(self, port):
        self.socket = socket.create_connection(("127.0.0.1", port), PATIENCE_SECONDS)
        self.reader = self.socket.makefile("rb")

    def send(self, *bodies, path="/in"):
        self.socket.sendall(b"".join(raw_request(body, path) for body in bodies))
        return self

    def answer(self):
        line = self.reader.readline()
        if not line:
            raise ConnectionResetError
        headers = http.client.parse_headers(self.reader)
        return Answer(int(line.split()[1]), self.reader.read(int(headers.get("Content-Length", 0))), headers)

    def close(self):
        self.reader.close()
        self.socket.close()


class Served:
    def __init__(self, process, port, cleanup):
        self.process = process
        self.port = port
        self.cleanup = cleanup
        self.client = cleanup.enter_context(
            contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, timeout=PATIENCE_SECONDS))
        )

    def post(self, body, path="/in", headers=None, method="POST"):
        self.client.request(method, path, as_bytes(body), headers or {})
        response = self.client.getresponse()
        return Answer(response.status, response.read(), response.headers)

    def wire(self):
        return self.cleanup.enter_context(contextlib.closing(Wire(self.port)))

    def kill(self):
        self.process.kill()
        self.process.wait()


def await_listener(process, port):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            return socket.create_connection(("127.0.0.1", port)).close()
        except ConnectionRefusedError:
            assert process.poll() is None, process.stderr.read().decode()
            assert time.monotonic() < deadline
            time.sleep(0.01)


@contextlib.contextmanager
def serving(keyline, job, *arguments, env=None):
    """Runs the job, which is its text or its path, on two shards unless the arguments say otherwise."""
    path = keyline.write("job.yaml", job) if isinstance(job, str) else job
    shards = () if "--shards" in arguments else ("--shards", 2)
    port = free_port()
    with contextlib.ExitStack() as cleanup:
        process = keyline.start("run", path, *shards, *arguments, env={"PORT": str(port)} | (env or {}))
        cleanup.enter_context(process)
        cleanup.callback(process.kill)
        await_listener(process, port)
        yield Served(process, port, cleanup)
