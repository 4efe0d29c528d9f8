"""A committed reader sees every result once, whatever happens to the job or the broker."""

import os
import random
import shutil
import signal
import threading
import time
from collections import defaultdict

import pytest

from cli.listening import Listener
from cli.runner import Runner, read_json_lines
from kafka.jobs import job, live, numbered

pytestmark = pytest.mark.release_only

KILLS = int(os.environ.get("KEYLINE_KILLS", "12"))
KEYS = 37
STEPS = """
    - aggregate:
        key: $key
        count: count(*)
        total: sum(n)
    - updates
"""


class Pipeline:
    """A running count and sum per key, to two topics and a file, with rejects to a third topic."""

    def __init__(self, broker, sink_properties=""):
        self.source, self.first, self.second, self.rejects = (broker.topic(count) for count in (3, 4, 1, 1))
        rest = (
            f"  second: {{from: main, write: '{self.second}'}}\n  file: {{from: main, write: out.jsonl}}\n"
            f"on_error: reject\nrejects: {self.rejects}\n"
        )
        self.text = job(self.source, self.first, STEPS, sink=sink_properties, rest=rest)
        self.producer = broker.producer()
        self.sent = 0

    def send(self, count):
        numbers = range(self.sent, self.sent + count)
        self.source.send(((str(n % KEYS), {"n": n if n % 97 else f"bad {n}"}) for n in numbers), producer=self.producer)
        self.sent += count

    def expected(self):
        results = defaultdict(list)
        for n in range(self.sent):
            if n % 97:
                earlier = results[str(n % KEYS)]
                total = n + (earlier[-1]["total"] if earlier else 0)
                earlier.append({"key": str(n % KEYS), "count": len(earlier) + 1, "total": total})
        return results

    def good(self):
        return sum(map(len, self.expected().values()))

    def finish_and_check(self, keyline):
        keyline.run(self.text, "--until-end")
        written = read_json_lines(keyline.read("out.jsonl"))
        for found in (self.first.values(self.good()), self.second.values(self.good()), written):
            by_key = defaultdict(list)
            for result in found:
                by_key[result["key"]].append(result)
            assert by_key == self.expected()
        assert self.second.values() == written
        bad = range(0, self.sent, 97)
        assert sorted(one["record"] for one in self.rejects.values(len(bad))) == sorted(
            f'{{"n": "bad {n}"}}' for n in bad
        )


def test_random_kills(keyline, broker):
    pipeline = Pipeline(broker)
    chance = random.Random(1)
    done = threading.Event()

    def trickle():
        while not done.wait(0.02):
            pipeline.send(20)

    sender = threading.Thread(target=trickle)
    sender.start()
    prepared = keyline.folder / "job.state/manifest.prepared"
    in_doubt = 0
    try:
        for kill in range(KILLS):
            with live(keyline, pipeline.text, "--checkpoint-every", "20ms", "--shards", 1 + kill % 3) as run:
                # Two kills in three fall within a commit, and the others anywhere from the start on.
                if kill % 3 != 0:
                    old = prepared.stat().st_mtime_ns if prepared.exists() else 0
                    while run.process.poll() is None and modified(prepared) in (0, old):
                        time.sleep(0.0005)
                time.sleep(chance.random() ** 3 * (0.04 if kill % 3 != 0 else 2))
                assert run.process.poll() is None, run.err
            in_doubt += prepared.exists()
    finally:
        done.set()
        sender.join()
    assert in_doubt > 0
    pipeline.finish_and_check(keyline)
    assert len(pipeline.first.messages("read_uncommitted")) > pipeline.good()


def modified(path):
    try:
        return path.stat().st_mtime_ns
    except FileNotFoundError:
        return 0


def test_a_commit_that_the_folder_missed_is_found_in_the_topic(keyline, broker):
    pipeline = Pipeline(broker)
    state = keyline.folder / "job.state"
    pipeline.send(200)
    keyline.run(pipeline.text, "--until-end", "--checkpoint-every", "1h")
    shutil.copytree(state, keyline.folder / "before")
    pipeline.send(200)
    keyline.run(pipeline.text, "--until-end", "--checkpoint-every", "1h")
    # As a crash would leave it between the broker's commit and the rename.
    (state / "manifest").rename(state / "manifest.prepared")
    shutil.copytree(keyline.folder / "before", state, dirs_exist_ok=True)
    pipeline.send(200)
    pipeline.finish_and_check(keyline)


def copy_of(keyline, tmp_path_factory):
    """Another machine, to which the state folder has been copied."""
    other = Runner(tmp_path_factory.mktemp("copy"))
    shutil.copytree(keyline.folder / "job.state", other.folder / "job.state")
    return other


def test_a_suspended_process_is_fenced_by_its_successor(keyline, broker, tmp_path_factory):
    pipeline = Pipeline(broker)
    pipeline.send(500)
    keyline.run(pipeline.text, "--until-end")
    with live(keyline, pipeline.text, "--checkpoint-every", "1h") as old:
        pipeline.send(500)
        old.until(lambda: len(pipeline.second.messages("read_uncommitted")) == pipeline.good())
        old.process.send_signal(signal.SIGSTOP)
        other = copy_of(keyline, tmp_path_factory)
        # The successor takes the very file, and the old process keeps only what it has open.
        shutil.copy(keyline.folder / "out.jsonl", other.folder)
        with live(other, pipeline.text, "--checkpoint-every", "50ms") as new:
            pipeline.send(500)
            new.until(lambda: len(pipeline.second.values()) == pipeline.good())
            old.process.send_signal(signal.SIGCONT)
            pipeline.send(500)
            old.process.send_signal(signal.SIGINT)
            assert "another process has taken over this job" in old.end(1).err
            assert "the state folder is stale" in keyline.run(pipeline.text, status=2).err
            pipeline.send(500)
            new.until(lambda: len(pipeline.second.values()) == pipeline.good())
            new.stop()
    pipeline.finish_and_check(other)


def test_stale_diverged_and_foreign_folders_are_refused_until_the_sink_is_reset(keyline, broker, tmp_path_factory):
    source, sink = broker.topic(), broker.topic()
    text = job(source, sink)
    source.send(numbered(1))
    keyline.run(text, "--until-end")
    stale = copy_of(keyline, tmp_path_factory)
    source.send(numbered(2))
    keyline.run(text, "--until-end")
    err = stale.run(text, "--until-end", status=2).err
    assert "the state folder is stale" in err and "--reset out" in err

    fresh = Runner(tmp_path_factory.mktemp("fresh"))
    assert "the state folder is foreign" in fresh.run(text, "--until-end", status=2).err
    assert sink.values(2) == numbered(1, 2)
    fresh.run(text, "--until-end", "--reset", "out")
    assert sink.values(4) == numbered(1, 2, 1, 2)
    assert "the state folder is foreign" in keyline.run(text, "--until-end", status=2).err


def test_outages_are_reported_and_waited_out_and_an_absent_broker_is_one_message(keyline, broker, tmp_path_factory):
    patient = Pipeline(broker)
    hasty = Pipeline(broker, "kafka: {transaction.timeout.ms: 4000}")
    other, third = (Runner(tmp_path_factory.mktemp("other")) for _ in range(2))
    piped = broker.topic()
    with (
        live(keyline, patient.text, "--checkpoint-every", "50ms") as first,
        live(other, hasty.text, "--checkpoint-every", "1h", "--listen", "127.0.0.1:0") as second,
        live(third, job("-", piped), "--state", "saved", "--checkpoint-every", "50ms") as stopped,
    ):
        # A job that is still starting does not wait for a broker.
        stopped.until((third.folder / "saved/manifest").exists)
        # A transaction is lost only if one is open just then, which may take several kills.
        for outages, end in enumerate([broker.kill, broker.stop] + [broker.kill] * 6):
            if outages >= 2 and Listener(second.err).status()["restarts"] > 0:
                break
            patient.send(2000)
            hasty.send(2000)
            first.until(lambda: len(patient.second.messages("read_uncommitted")) >= patient.good())
            second.until(lambda: len(hasty.second.messages("read_uncommitted")) >= hasty.good())
            waits = first.err.count("warning: waiting for Kafka")
            try:
                end()
                first.until(lambda waits=waits: first.err.count("warning: waiting for Kafka") > waits)
                second.until(lambda: Listener(second.err).ask("/health").status == 503)
                if stopped.process.poll() is None:
                    check_start_and_stop_without_a_broker(Runner(tmp_path_factory.mktemp("late")), patient, stopped)
            finally:
                broker.start()
            first.until(lambda waits=waits: first.err.count("no longer waiting for Kafka") > waits)
            first.until(lambda: len(patient.second.values()) == patient.good())
            second.until(lambda: len(hasty.second.values()) == hasty.good())
            second.until(lambda: Listener(second.err).ask("/health").status == 200)
        assert Listener(second.err).status()["restarts"] > 0
        first.stop()
        assert "going on from the last checkpoint" in second.stop().err
    patient.finish_and_check(keyline)
    hasty.finish_and_check(other)
    assert piped.values() == []


def test_a_job_goes_on_after_its_first_commit_was_held_up(keyline, broker):
    source, sink = broker.topic(), broker.topic()
    source.send(numbered(1))
    with live(keyline, job(source, sink), "--checkpoint-every", "2s") as run:
        run.until(lambda: sink.messages("read_uncommitted"))
        with broker.suspended():
            time.sleep(4.2)
        assert sink.values(1) == numbered(1)
        source.send(numbered(2))
        assert sink.values(2) == numbered(1, 2)


def check_start_and_stop_without_a_broker(keyline, pipeline, running):
    running.process.stdin.write(b'{"n": 1}\n')
    running.process.stdin.flush()
    running.until_said("waiting for Kafka")
    running.process.send_signal(signal.SIGINT)

    error, remedy = keyline.run(pipeline.text, status=1).err.splitlines()
    assert "no broker answers" in error and "Connection refused" in error and "help:" in remedy

    assert "the next run goes on from the last checkpoint" in running.end(1).err
    assert running.keyline.call("state", "saved").out.startswith("checkpoint 0\n")
