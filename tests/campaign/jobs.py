"""Random jobs on the real binary, broken again and again, against the plain loop."""

import contextlib
import os
import random
import shutil
import time
import traceback
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

from campaign import faults, interposer, sinks, sources
from campaign.part import Failure
from campaign.trial import Trial
from cli import plain_loop
from cli.logs import append
from cli.random_jobs import random_case
from cli.runner import Runner
from cli.running import MIB, run_measured
from kafka.broker import Broker

# A case's number picks its first source and its first sink. The lengths share no factor, so every pair comes.
SOURCES = [
    sources.Http,
    sources.Followed,
    sources.Tcp,
    sources.Piped,
    sources.Pattern,
    sources.Redirected,
    sources.File,
]
SINKS = [sinks.File, sinks.Piped, sinks.Tcp]
BROKER_SOURCES = [sources.Topic, sources.Http, sources.Topic, sources.TopicToItsEnd, sources.Followed, sources.Pattern]
TRIES_OF_A_FAULT = 3


class Bench:
    """A numbered case: one job and one input, which are run from the start as often as it takes to use all its faults."""

    trial_kind = Trial

    def __init__(self, plan, library, number, source, broker=None):
        self.random = random.Random(f"{plan.seed} {number}")
        self.folder, self.library, self.broker = plan.folder / f"case-{number}", library, broker
        self.number, self.source, self.figures, self.started = number, source, Counter(), time.monotonic()
        self.case = self.make_case(1000 if plan.is_short else 2500)

    def make_case(self, count):
        is_large = self.source is sources.File
        # Long lines let checkpoints fall within files.
        shape = {"count": count, "line_bytes": 3000 if self.source in (sources.Pattern, sources.Redirected) else 0}
        shape |= {"count": 10_000, "width": 4000} if is_large else {}
        while True:
            with contextlib.suppress(plain_loop.TooMuchWork):
                case = random_case(self.random.random(), reading=self.source.reading, **shape)
                if not is_large or self.outgrows_the_least_budget(case):
                    self.figures["jobs that outgrow a budget of 64 MiB"] += is_large
                    return case

    def outgrows_the_least_budget(self, case):
        case.write(keyline := Runner(self.folder / "trial"))
        return run_measured(keyline, "--shards", 1, "--memory", "2GiB") > 64 * MIB

    def diary(self, line):
        append(self.folder / "diary", f"{time.monotonic() - self.started:7.3f} {line}\n")

    def new_trial(self):
        shutil.rmtree(self.folder / "trial", ignore_errors=True)
        second_source = sources.Followed if self.source.reading.is_endless else sources.File
        later_sinks = self.random.choices([sinks.File, sinks.File, sinks.Tcp] + [sinks.Topic] * bool(self.broker), k=9)
        first_sink = sinks.Topic if self.broker else SINKS[self.number % len(SINKS)]
        return self.trial_kind(self, self.folder / "trial", [self.source, second_source], [first_sink, *later_sinks])

    def play(self, deck):
        """A fault that did not fire is tried again later."""
        self.random.shuffle(deck)
        tries = [(fault, TRIES_OF_A_FAULT) for fault in deck]
        while tries:
            trial = self.new_trial()
            with trial.cleanup:
                is_new = True
                while tries and (is_new or trial.is_at_work()):
                    fault, left = tries.pop()
                    self.diary(fault.__name__)
                    firings = fault(trial)
                    self.figures[fault.__doc__] += firings
                    tries[:0] = [(fault, left - 1)] * (not firings and left > 1)
                    is_new = False
                self.diary("no more faults")
                trial.finish_and_check()
            self.figures.update(["results checked", *(f"results from {one.label}" for one in trial.sources)])
            self.figures.update(f"results to {one.label}" for one in trial.sinks)
        self.figures["jobs"] += 1


def figures_of(bench, deck):
    try:
        bench.play(deck)
    except Exception as error:
        told = traceback.format_exc(limit=-3)
        bench.diary(told)
        raise Failure(f"case {bench.number}; `diary` lists its runs\n{told}", bench.number) from error
    shutil.rmtree(bench.folder)
    return bench.figures


def local_case(plan, library, number):
    deck = faults.KILLS * (1 if plan.is_short else 2) + faults.OTHERS
    return figures_of(Bench(plan, library, number, SOURCES[number % len(SOURCES)]), deck)


def case_numbers(plan, short, long):
    return [plan.case] if plan.case is not None else range(short if plan.is_short else round(long * plan.scale))


def summed(plan, each, expected):
    total = sum(each, Counter())
    if plan.case is None and (idle := [fault.__doc__ for fault in expected if not total[fault.__doc__]]):
        raise Failure(f"there were no {', and no '.join(idle)}")
    return dict(sorted(total.items()))


def side_by_side(plan, case, numbers):
    library = interposer.build(plan.folder)
    # A case mostly waits.
    with ProcessPoolExecutor(4 * len(os.sched_getaffinity(0))) as pool:
        cases = [pool.submit(case, plan, library, number) for number in numbers]
    return [case.result() for case in cases]


def run(plan):
    """random jobs over files, pipes, TCP and HTTP, with every kind of fault"""
    each = side_by_side(plan, local_case, case_numbers(plan, len(SOURCES), 70))
    return summed(plan, each, faults.KILLS + faults.OTHERS)


def run_with_broker(plan):
    """the same to and from a real broker, which is also paused and restarted"""
    library = interposer.build(plan.folder)
    (plan.folder / "broker").mkdir()
    broker = Broker(plan.folder / "broker")

    def case(number):
        deck = [faults.kill, faults.power_cut, faults.broker_pause] + [faults.broker_restart] * (number % 2 == 0)
        deck += [] if plan.is_short else faults.KILLS + faults.OTHERS
        return figures_of(Bench(plan, library, number, BROKER_SOURCES[number % len(BROKER_SOURCES)], broker), deck)

    try:
        broker.start()
        return summed(plan, map(case, case_numbers(plan, 1, len(BROKER_SOURCES))), [faults.broker_restart])
    finally:
        broker.stop()
