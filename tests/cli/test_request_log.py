"""A job knows every request that it answered, however it ended."""

import contextlib
import itertools
import random
import resource
import signal
import threading
import time

import pytest

from cli.live import both_reactors, stop
from cli.runner import read_json_lines
from cli.serving import http_job, serving

NEVER = ("--checkpoint-every", "1h")
COUNTING = (
    "- key_by: 0\n- aggregate: {count: count(*)}\n  window: {trailing: 1h}\n- set: {request: $request, at: $time}"
)
AUDITED = http_job(steps=COUNTING) + "  audit: {from: main, write: out.jsonl}\n"


def finish(keyline, *arguments, status=0):
    return keyline.call("run", "job.yaml", "--until-end", *arguments, env={"PORT": "0"}, status=status)


def segments(keyline):
    return sorted(keyline.folder.glob("job.state/log-in/*"))


def audit(keyline):
    return read_json_lines(keyline.read("out.jsonl"))


def keep_asking(wire, numbers, answers):
    with contextlib.suppress(OSError, ValueError):
        while True:
            wire.send(*[{"n": next(numbers)} for _ in range(8)])
            answers.extend(wire.answer() for _ in range(8))


@both_reactors
def test_killed_under_load_it_has_every_answer_once_and_the_same(keyline, reactor):
    rng, numbers, answers = random.Random(1), itertools.count(), []
    for ending in [signal.SIGKILL] * 5 + [signal.SIGTERM, signal.SIGKILL]:
        options = ("--shards", rng.randint(1, 3), "--checkpoint-every", rng.choice(["20ms", "1h"]))
        with serving(keyline, AUDITED, *options, env=reactor) as job:
            clients = [threading.Thread(target=keep_asking, args=(job.wire(), numbers, answers)) for _ in range(4)]
            enough = len(answers) + rng.randint(100, 1000)
            for client in clients:
                client.start()
            while len(answers) < enough and job.process.poll() is None:
                time.sleep(0.005)
            job.process.send_signal(ending)
            for client in clients:
                client.join()
            assert job.process.wait() == (0 if ending == signal.SIGTERM else -ending)
    finish(keyline)
    records = audit(keyline)
    assert [record["count"] for record in records] == list(range(1, len(records) + 1))
    assert len({record["n"] for record in records}) == len({record["request"] for record in records}) == len(records)
    assert {answer.status for answer in answers} <= {200, 503}
    assert all(records[answer.json["count"] - 1] == answer.json for answer in answers if answer.status == 200)
    assert segments(keyline) == []


def test_a_checkpoint_within_a_large_request_loses_and_repeats_nothing(keyline):
    """The job cannot go on while nobody reads its output, so a stop comes in the middle of the request."""
    count = 6000
    job_text = http_job("{n: int, text: string}", sink="write: '-'")
    with serving(keyline, job_text, "--memory", "64MiB") as job:
        job.wire().send([{"n": n, "text": "x" * 1000} for n in range(count)])
        first = job.process.stdout.readline()
        job.process.send_signal(signal.SIGINT)
        time.sleep(2.5)
        before = read_json_lines((first + job.process.stdout.read()).decode())
    assert 0 < len(before) < count
    assert [record["n"] for record in before + finish(keyline).records] == list(range(count))


def test_without_a_log_request_numbers_are_still_never_reused(keyline):
    seen = []
    for _ in range(3):
        with serving(keyline, http_job(steps="- map: $request", source="durable: false"), *NEVER) as job:
            seen += [job.post({"n": 1}).json for _ in range(3)]
    assert seen == sorted(set(seen))
    assert segments(keyline) == []


def test_segments_go_once_a_checkpoint_covers_them(keyline):
    with serving(keyline, http_job(sink="write: out.jsonl"), "--checkpoint-every", "50ms") as job:
        for n in range(20):
            assert job.post({"n": n, "text": "x" * 2**20}).status == 200
        while len(segments(keyline)) > 1:
            time.sleep(0.05)
        stop(job.process)
    assert "source in: requests, at offset 20" in keyline.call("state", "job.state").out


def test_a_request_that_cannot_be_logged_is_not_answered(keyline):
    with serving(keyline, http_job(), *NEVER) as job:
        assert job.post({"n": 1}).status == 200
        resource.prlimit(job.process.pid, resource.RLIMIT_FSIZE, (1000, 1000))
        with pytest.raises(ConnectionError):
            job.post({"n": 2, "text": "x" * 2000})
        assert (job.process.wait(), b"log-in" in job.process.stderr.read()) == (1, True)
    assert finish(keyline, "--sink", "out=-").records == [{"n": 1}]


@pytest.fixture
def log(keyline):
    """Of three requests, none of which is in a checkpoint."""
    with serving(keyline, AUDITED, *NEVER) as job:
        assert [job.post({"n": n}).status for n in (100, 200, 300)] == [200] * 3
    [segment] = segments(keyline)
    return segment


@pytest.mark.parametrize(
    "tear", [lambda whole: whole[:-11], lambda whole: whole[:-20] + bytes(4096)], ids=["cut", "zeros"]
)
def test_a_torn_end_is_cut_off(keyline, log, tear):
    log.write_bytes(tear(log.read_bytes()))
    with serving(keyline, AUDITED, *NEVER) as job:
        assert job.post({"n": 400}).json["count"] == 3
    finish(keyline)
    assert [record["n"] for record in audit(keyline)] == [100, 200, 400]


@pytest.mark.parametrize("number", [b"200", b"300"], ids=["middle", "end"])
def test_damage_is_refused_until_the_source_is_reset(keyline, log, number):
    log.write_bytes(damaged := log.read_bytes().replace(number, b"201"))
    refusal = finish(keyline, status=2).err
    assert (f"{log.name} is damaged" in refusal, "--reset in" in refusal) == (True, True)
    assert log.read_bytes() == damaged
    finish(keyline, "--reset", "in")
    assert (segments(keyline), audit(keyline)) == ([], [])


@pytest.mark.usefixtures("log")
def test_what_an_edited_job_cannot_read_in_its_log_is_set_aside(keyline):
    keyline.write("job.yaml", AUDITED.replace("{n: int}", "{n: bool}"))
    finish(keyline)
    assert [reject["record"] for reject in keyline.rejects()] == ['{"n": 100}', '{"n": 200}', '{"n": 300}']
