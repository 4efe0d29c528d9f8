"""The example service under wrk, with and without its log, beside nginx with a fixed reply."""

import contextlib
import http.client
import json
import os
import re
import resource
import socket
import subprocess
import tempfile
import time
from argparse import Namespace
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import IO

from . import process
from .process import BenchError, Command
from .programs import BENCH

JOB = BENCH.parent / "examples/http/card-uses.yaml"
SCRIPT = BENCH / "peers/nginx/uses.lua"
CORES = len(os.sched_getaffinity(0))
FEW, MANY = 64, 5_000
SECONDS = 5
GOAL = 0.8


@dataclass(frozen=True)
class Load:
    requests: int
    per_second: float
    p50_us: int
    p99_us: int
    syncs: int | None


@dataclass(frozen=True)
class Server:
    port: int
    count_syncs: Callable[[], int | None] = lambda: None


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def ask(port: int, method: str, path: str, body: str | None = None) -> str:
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, timeout=30)) as client:
        client.request(method, path, body)
        return client.getresponse().read().decode()


@contextlib.contextmanager
def listening(
    command: Command, port: int, environment: Mapping[str, str], messages: IO[str] | None = None
) -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen(command, env={**os.environ, **environment}, stderr=messages) as server:
        try:
            while server.poll() is None:
                with contextlib.suppress(ConnectionRefusedError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.01)
            else:
                raise BenchError(f"{command[0]} ended with status {server.returncode}")
            yield server
        finally:
            server.terminate()


@contextlib.contextmanager
def nginx(folder: Path) -> Iterator[Server]:
    port = free_port()
    settings = (BENCH / "peers/nginx/nginx.conf").read_text().replace("PORT", str(port)).replace("CORES", str(CORES))
    (folder / "nginx.conf").write_text(settings)
    program = BENCH.parent / "build-nginx/usr/sbin/nginx"
    with listening([program, "-p", folder, "-e", "stderr", "-c", "nginx.conf"], port, {}):
        yield Server(port)


@contextlib.contextmanager
def keyline(build: Path, folder: Path, *, durable: bool) -> Iterator[Server]:
    port, status_port = free_port(), free_port()

    def count_syncs() -> int | None:
        found = re.search(r"^keyline_source_syncs_total\S* (\d+)", ask(status_port, "GET", "/metrics"), re.MULTILINE)
        return int(found[1]) if found else None

    command: Command = [build / "keyline", "run", JOB, "--quiet", "--state", folder / "state"]
    environment = {"PORT": str(port), "DURABLE": str(durable).lower()}
    with listening([*command, "--listen", f"127.0.0.1:{status_port}"], port, environment):
        uses = [json.loads(ask(port, "POST", "/uses", '{"card": 1, "amount": 2.5}')) for _ in range(3)]
        if uses != [{"card": 1, "uses": n, "spent": 2.5 * n, "allowed": n <= 2} for n in (1, 2, 3)]:
            raise BenchError(f"the service answered {uses}")
        yield Server(port, count_syncs)


def load(server: Server, connections: int, seconds: int) -> Load:
    options = [f"--threads={CORES}", f"--connections={connections}", f"--duration={seconds}s", "--timeout=30s"]
    output = process.run(["wrk", *options, f"--script={SCRIPT}", f"http://127.0.0.1:{server.port}/uses"]).stdout
    requests, micros, errors, p50, p99 = map(int, output.splitlines()[-1].split())
    if errors != 0 or requests == 0:
        raise BenchError(f"wrk counted {errors} errors in {requests} requests\n{output}")
    return Load(requests, requests / micros * 1e6, p50, p99, server.count_syncs())


def measure(build: Path, name: str, connections: int, seconds: int) -> Load:
    # The log is synced, so its folder is on the build's disk rather than in memory.
    with tempfile.TemporaryDirectory(dir=build) as text:
        folder = Path(text)
        with nginx(folder) if name == "nginx" else keyline(build, folder, durable=name == "durable") as server:
            return load(server, connections, seconds)


def print_row(name: str, connections: int, loads: list[Load], peers: list[Load]) -> None:
    ratio = median(own.per_second / peer.per_second for own, peer in zip(loads, peers, strict=True))
    goal = f", goal {GOAL:.0%}" if (name, connections) == ("not durable", FEW) else ""
    syncs = [one.syncs / one.requests for one in loads if one.syncs is not None]
    print(
        f"| {name} | {connections:,} | {median(one.per_second for one in loads):,.0f} | {ratio:.0%}{goal} "
        f"| {median(one.p50_us for one in loads):,.0f} | {median(one.p99_us for one in loads):,.0f} "
        f"| {f'{median(syncs):.3f}' if syncs else ''} |",
        flush=True,
    )


def run(arguments: Namespace) -> None:
    build, names = arguments.build, arguments.names
    if not all(name.isdecimal() for name in names):
        raise BenchError("it takes only numbers of connections")
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    servers = ["nginx", "not durable", "durable"]
    if arguments.check:
        for name in servers:
            print(f"{name}: answered all of {measure(build, name, FEW, 1).requests:,} requests")
        return
    print("| Server | Connections | Requests a second | Of nginx's | p50, µs | p99, µs | Syncs per request |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for connections in [int(name) for name in names] or [FEW, MANY]:
        rounds = [[measure(build, name, connections, SECONDS) for name in servers] for _ in range(arguments.pairs)]
        for name, loads in zip(servers, zip(*rounds, strict=True), strict=True):
            print_row(name, connections, list(loads), [one[0] for one in rounds])
