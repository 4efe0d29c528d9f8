"""Workloads A to D and F, each beside its rivals."""

from argparse import Namespace

from . import table
from .contest import Contest
from .process import BenchError
from .programs import Programs
from .workloads import MILLION, Workload, all_workloads


def answers_to(workload: Workload, name: str) -> bool:
    return f"{workload.name}-".lower().startswith(f"{name}-".lower())


def run(arguments: Namespace) -> None:
    known = all_workloads(arguments.lines or 10 * MILLION, arguments.seed)
    for name in arguments.names:
        if not any(answers_to(workload, name) for workload in known):
            raise BenchError(f"no workload is called {name}; there are {', '.join(each.name for each in known)}")
    chosen = [each for each in known if any(answers_to(each, name) for name in arguments.names)] or known

    contest = Contest(Programs(arguments.build), dict(arguments.peer), arguments.flink)
    if not arguments.check:
        table.print_header()
    for workload in chosen:
        try:
            if arguments.check:
                print(f"{workload.name}: same result as the plain loop from {', '.join(contest.check(workload))}")
            else:
                for match in contest.measure(workload, arguments.pairs):
                    table.print_row(match)
        except BenchError as error:
            raise BenchError(f"{workload.name}: {error}") from error
