"""The command line of bench/run."""

import argparse
import shlex
import sys
from pathlib import Path

from . import files, kafka, latency, nexmark, operators, service, table
from .contest import Contest
from .process import BenchError
from .programs import BENCH, Programs
from .workloads import MILLION, Workload, all_workloads

SUITES = {"operators": operators.run, "kafka": kafka.run, "service": service.run}
# These take all the options.
JOB_SUITES = {"nexmark": nexmark.run, "files": files.run, "latency": latency.run}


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
        metavar="WORKLOAD",
        help=f"a workload (B-1M) or a group (B); default: all. Or one suite: {', '.join(SUITES | JOB_SUITES)}",
    )
    add("--check", action="store_true", help="only check results against a plain loop, on small inputs")
    add("--peer", type=peer, action="append", default=[], metavar="NAME=COMMAND", help="an outside peer for A to E")
    add("--flink", action="store_true", help="run Flink too, which is slow")
    add("--pairs", type=positive, default=3, help="pairs of runs per comparison (default: %(default)s)")
    add("--lines", type=positive, help="size of the input of F, nexmark or files (default: the usual one)")
    add("--seed", type=int, default=0, help="seed of that input (default: %(default)s)")
    add("--build", type=Path, default=BENCH.parent / "build", metavar="DIR", help="where keyline's programs are")
    add("--no-build", action="store_true", help="install and build nothing first")
    return parser


def answers_to(workload: Workload, name: str) -> bool:
    return f"{workload.name}-".lower().startswith(f"{name}-".lower())


def run_suite(arguments: argparse.Namespace) -> int:
    try:
        if arguments.names[0] in JOB_SUITES:
            JOB_SUITES[arguments.names[0]](arguments)
        else:
            SUITES[arguments.names[0]](arguments.build.resolve(), arguments.names[1:], arguments.pairs, arguments.check)
    except BenchError as error:
        print(f"error: {arguments.names[0]}: {error}", file=sys.stderr)
        return 1
    return 0


def main() -> int:
    parser = make_parser()
    arguments = parser.parse_intermixed_args()
    if arguments.names and arguments.names[0] in SUITES | JOB_SUITES:
        return run_suite(arguments)
    known = all_workloads(arguments.lines or 10 * MILLION, arguments.seed)
    for name in arguments.names:
        if not any(answers_to(workload, name) for workload in known):
            parser.error(f"no workload is called {name}; there are {', '.join(workload.name for workload in known)}")
    chosen = [each for each in known if any(answers_to(each, name) for name in arguments.names)] or known

    contest = Contest(Programs(arguments.build.resolve()), dict(arguments.peer), arguments.flink)
    if not arguments.check:
        table.print_header()
    status = 0
    for workload in chosen:
        try:
            if arguments.check:
                print(f"{workload.name}: same result as the plain loop from {', '.join(contest.check(workload))}")
            else:
                for match in contest.measure(workload, arguments.pairs):
                    table.print_row(match)
        except BenchError as error:
            print(f"error: {workload.name}: {error}", file=sys.stderr)
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
