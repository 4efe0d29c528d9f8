"""A job whose windows go by the clock. However that jumps, each record is in one window, and each window comes once."""

from collections import Counter

from campaign import faults, jobs, sources
from campaign.interposer import Interposition
from campaign.trial import Trial
from cli.random_jobs import Case
from cli.runner import json_lines

WINDOWS = {"tumbling": {"tumble": "50ms"}, "sessions": {"session": "5ms"}}


def taken_apart_again(window):
    """Gives back the records. If a window came twice, `first` would drop some."""
    steps = [{"aggregate": {"all": "list(n)"}, "window": window}, {"key_by": "$window_start"}, "first"]
    return {"from": "in", "steps": [*steps, {"flat_map": "all", "as": "n"}, {"drop": "all"}]}


class ArrivalsTrial(Trial):
    def catch_up(self):
        """A request from beyond all the jumps closes every window."""
        self.feed_the_rest(Interposition("ahead"))


class ArrivalsBench(jobs.Bench):
    trial_kind = ArrivalsTrial

    def make_case(self, count):
        tree = {
            "sources": {"timed_in": {"schema": "{t: timestamp(ms), n: int}"}},
            "streams": {"in": {"from": "timed_in", "steps": [{"drop": "t"}]}},
            "sinks": {f"out{number}": {"from": name} for number, name in enumerate(WINDOWS)},
        }
        tree["streams"] |= {name: taken_apart_again(window) for name, window in WINDOWS.items()}
        outputs = {f"{name}.jsonl": json_lines({"n": n} for n in range(count)) for name in WINDOWS}
        inputs = {"in.jsonl": json_lines({"t": 1, "n": n} for n in range(count))}
        # A record may wait in a window that a jump back has left far ahead.
        return Case(tree, inputs, outputs, set(outputs), Counter())


def case(plan, library, number):
    deck = [faults.clock_jumps] * (3 if plan.is_short else 12) + [faults.kill, faults.power_cut]
    return jobs.figures_of(ArrivalsBench(plan, library, number, sources.Http), deck)


def run(plan):
    """windows by arrival time, under a clock that jumps"""
    return jobs.summed(plan, jobs.side_by_side(plan, case, jobs.case_numbers(plan, 1, 6)), [faults.clock_jumps])
