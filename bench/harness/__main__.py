"""The command line of bench/run."""

import argparse
import shlex
import sys
from pathlib import Path

from . import comparisons, files, kafka, latency, nexmark, service, sweep
from .process import BenchError
from .programs import BENCH

DEFAULT = "workloads"
# Each takes the options, in which `names` are those that follow its own.
SUITES = {
    DEFAULT: comparisons.run,
    "latency": latency.run,
    "files": files.run,
    "nexmark": nexmark.run,
    "kafka": kafka.run,
    "service": service.run,
    "sweep": sweep.run,
}


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def peer(text: str) -> tuple[str, list[str]]:
    name, _, command = text.partition("=")
    if not name or not command.strip():
        raise argparse.ArgumentTypeError("expected NAME=COMMAND")
    return name.lower(), shlex.split(command)


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="bench/run", description="Runs keyline and its peers in turn, and prints the ratios.", allow_abbrev=False
    )
    add = parser.add_argument
    add(
        "names",
        nargs="*",
        metavar="NAME",
        help=f"`all`, or a suite ({', '.join(SUITES)}; default: {DEFAULT}) and then any of its parts, such as B-1M",
    )
    add("--check", action="store_true", help="only check results against a plain loop, on small inputs")
    add("--peer", type=peer, action="append", default=[], metavar="NAME=COMMAND", help="an outside peer for A to E")
    add("--flink", action="store_true", help="run Flink too, which is slow")
    add("--pairs", type=positive, default=3, help="pairs of runs per comparison (default: %(default)s)")
    add("--lines", type=positive, help="size of the input of F, nexmark or files (default: the usual one)")
    add("--size", type=float, default=1, help="scales the inputs of the sweep (default: %(default)s)")
    add("--seed", type=int, default=0, help="seed of that input (default: %(default)s)")
    add("--build", type=Path, default=BENCH.parent / "build", metavar="DIR", help="where keyline's programs are")
    add("--no-build", action="store_true", help="install and build nothing first")
    return parser


def main() -> int:
    parser = make_parser()
    arguments = parser.parse_intermixed_args()
    arguments.build = arguments.build.resolve()
    chosen = arguments.names.pop(0) if arguments.names and arguments.names[0] in [*SUITES, "all"] else DEFAULT
    if chosen == "all" and arguments.names:
        parser.error("`all` takes no names")
    status = 0
    for suite in SUITES if chosen == "all" else [chosen]:
        if chosen == "all":
            print(f"\n## {suite}\n", flush=True)
        try:
            SUITES[suite](arguments)
        except BenchError as error:
            print(f"error: {suite}: {error}", file=sys.stderr)
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
