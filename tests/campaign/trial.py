"""One random job with its sources and sinks, from its first run to the check of all that it wrote."""

import contextlib
import copy
import os
import signal
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from campaign import sinks
from cli.runner import TIMEOUT_SECONDS, Runner, read_json_lines

STATE = "disk/saved"
REJECTS = "disk/rejects/all.jsonl"


class Trial:
    """What the job writes lies in the folder `disk`, and nothing else does."""

    def __init__(self, bench, folder, source_kinds, sink_kinds):
        self.random, self.figures, self.broker = bench.random, bench.figures, bench.broker
        self.library, self.diary = bench.library, bench.diary
        self.tree = copy.deepcopy(bench.case.tree)
        self.case = replace(bench.case, tree=self.tree)
        self.keyline = Runner(folder)
        self.cleanup = contextlib.ExitStack()
        self.is_endless, self.is_finished = source_kinds[0].reading.is_endless, False
        self.pace = 0.04 if self.broker else 0.008  # The longest pause between a source's batches, in seconds.
        for part in ("out", "rejects"):
            (folder / "disk" / part).mkdir(parents=True)
        names = [name.removesuffix(".jsonl") for name in self.case.inputs]
        self.sinks = [
            kind(self, f"out{number}", output)
            for number, (kind, output) in enumerate(zip(sink_kinds, self.case.outputs, strict=False))
        ]
        self.sources = [kind(self, name) for kind, name in zip(source_kinds, names, strict=False)]
        has_topic = any(isinstance(sink, sinks.Topic) for sink in self.sinks)
        self.rejects_topic = self.broker.topic() if has_topic and self.random.random() < 0.5 else None
        self.tree["rejects"] = str(self.rejects_topic or REJECTS)
        self.keyline.write("job.yaml", self.case.job)

    def manifest(self):
        with contextlib.suppress(FileNotFoundError):
            return (self.keyline.folder / STATE / "manifest").read_bytes()

    def state(self, *step):
        return self.keyline.call("state", STATE, *step)

    def has_sent_all(self):
        return all(source.has_sent_all() for source in self.sources)

    def is_at_work(self):
        return not (self.has_sent_all() if self.is_endless else self.is_finished)

    def catch_up(self):
        with Run(self, "--until-end", is_fed=False) as run:
            run.until_end()

    def feed_the_rest(self, interposition=None):
        with Run(self, interposition=interposition, is_last=True) as run:
            if self.is_endless:
                run.until(run.has_fed)
                assert self.has_sent_all(), "the job did not take all of its input"
                run.stop()
            run.until_end()

    def finish_and_check(self):
        self.feed_the_rest()
        if self.is_endless:
            self.catch_up()
        for sink in self.sinks:
            sink.check()
        if self.rejects_topic:
            rejects = read_json_lines(sinks.committed(self.rejects_topic, self.case.rejects.total()))
        else:
            rejects = self.keyline.rejects(REJECTS)
        self.case.check_rejects(rejects, "in the rejects")


class Run:
    """One process, on random shards and with a random budget. The block has to end it, or see it end.

    It may fail only with a message that has one of its `excuses`. `aftermath` is called before the writers look at what is left.
    """

    def __init__(self, trial, *arguments, interposition=None, excuses=(), aftermath=None, is_last=False, is_fed=True):
        self.trial, self.excuses, self.aftermath, self.is_last = trial, excuses, aftermath, is_last
        self.is_stopping, self.is_over = threading.Event(), threading.Event()
        self.may_be_killed = interposition is not None and interposition.fault == "kill"
        self.may_be_clean = True
        self.first_manifest = trial.manifest()
        pick = trial.random.choice
        arguments += ("--state", STATE, "--quiet", "--checkpoint-every", f"{pick([1, 5, 30])}ms")
        arguments += ("--shards", pick([1, 2, 2, 3, 5, 8]), "--memory", pick(["64MiB", "64MiB", "80MiB", "1GiB"]))
        env = pick([{}, {"KEYLINE_REACTOR": "epoll"}])
        if interposition:
            env |= interposition.prepare(trial.library, trial.keyline.folder)
        trial.diary(f"  {' '.join(map(str, arguments))} {env.get('KEYLINE_REACTOR', '')} {interposition or ''}")
        self.start(arguments, env)
        self.threads = ThreadPoolExecutor(len(trial.sources) + len(trial.sinks))
        self.feeders = {source: self.threads.submit(source.feed, self) for source in trial.sources if is_fed}
        self.collectors = [self.threads.submit(sink.collect, self) for sink in trial.sinks]

    def start(self, arguments, env):
        ends = {
            "stdin": self.trial.sources[0].standard_input(),
            "stdout": self.trial.sinks[0].standard_output(),
        }
        streams = {name: subprocess.DEVNULL if end is None else end for name, end in ends.items()}
        self.process = self.trial.keyline.start("run", "job.yaml", *arguments, env=env, **streams)
        for end in filter(None, ends.values()):
            os.close(end)

    def has_ended(self):
        return self.process.poll() is not None

    def has_fed(self):
        return all(feeder.done() for feeder in self.feeders.values())

    def has_checkpoint(self):
        return self.trial.manifest() != self.first_manifest

    def until(self, condition, at_most=None):
        """Or until the process ends. Without a limit of its own, it takes a long wait for a hang."""
        started = time.monotonic()
        manifest, deadline = self.trial.manifest(), started + TIMEOUT_SECONDS
        while not self.has_ended() and not condition():
            waited = time.monotonic() - started
            if at_most is not None and waited > at_most:
                return
            if time.monotonic() > deadline:
                assert manifest != self.trial.manifest() and not self.trial.is_endless, "the job hangs"
                manifest, deadline = self.trial.manifest(), time.monotonic() + TIMEOUT_SECONDS
            time.sleep(0.001 + min(waited / 20, 0.05))

    def until_end(self, at_most=None):
        self.until(lambda: False, at_most)

    def until_checkpoint(self):
        """An endless job that has been sent all may have nothing to save."""
        self.until(lambda: self.has_checkpoint() or (self.trial.is_endless and self.has_fed()))

    def linger(self):
        self.until_end(self.trial.random.uniform(0, self.trial.random.choice([2, 5, 20]) * self.trial.pace))

    def kill(self):
        self.may_be_killed = True
        self.process.kill()

    def stop(self):
        self.is_stopping.set()
        resting = [feeder for source, feeder in self.feeders.items() if source.rests_before_a_stop]
        self.until(lambda: all(feeder.done() for feeder in resting) and self.handles_signals())
        self.process.send_signal(self.trial.random.choice([signal.SIGINT, signal.SIGTERM]))
        self.until_end()

    def status_line(self, name):
        with open(f"/proc/{self.process.pid}/status") as lines:
            return next(line.split()[1] for line in lines if line.startswith(name))

    def handles_signals(self):
        return int(self.status_line("SigCgt:"), 16) >> (signal.SIGTERM - 1) & 1

    @contextlib.contextmanager
    def paused(self):
        """Gives whether the process was still there to be paused."""
        self.process.send_signal(signal.SIGSTOP)
        self.until(lambda: self.status_line("State:") == "T")
        yield not self.has_ended()
        self.process.send_signal(signal.SIGCONT)

    def __enter__(self):
        return self

    def __exit__(self, kind, *_):
        if kind:
            self.process.kill()
        self.status = self.process.wait(TIMEOUT_SECONDS)
        self.is_stopping.set()
        self.is_over.set()
        with self.process.stderr:
            self.said = self.process.stderr.read().decode(errors="replace")
        self.trial.diary(f"  status {self.status} {self.said}".rstrip())
        self.threads.shutdown()
        for work in (*self.feeders.values(), *self.collectors):
            work.result()
        if not kind:
            self.judge()

    def judge(self):
        trial, is_killed = self.trial, self.status == -signal.SIGKILL and self.may_be_killed
        self.is_refused = self.status in (1, 2) and any(excuse in self.said for excuse in self.excuses)
        assert self.status == 0 or is_killed or self.is_refused, f"status {self.status}: {self.said}"
        assert " lost" not in self.said, self.said
        self.is_clean = self.status == 0 and self.may_be_clean
        moment = self.moment() if is_killed else None
        if self.aftermath:
            self.aftermath(self)
        trial.is_finished = not trial.is_endless and trial.manifest() is not None and "finished" in trial.state().out
        self.was_at_work = trial.is_at_work()
        for connector in (*trial.sources, *trial.sinks):
            connector.recover(self)
        self.is_counted_kill = is_killed and self.was_at_work
        if self.is_counted_kill:
            trial.figures.update(["kills", moment])

    def moment(self):
        """When the process died, by what it left."""
        names = [path.name for path in (self.trial.keyline.folder / STATE).glob("*")]
        if any(name.startswith("manifest.") or ".tmp" in name for name in names) or str(names).count("store-") > 1:
            return "kills that left a checkpoint half made"
        return "kills between checkpoints" if self.has_checkpoint() else "kills before the run's first checkpoint"
