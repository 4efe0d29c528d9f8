"""Every request gets exactly one response."""

import random
import select
import signal
from collections import Counter

import pytest

from cli.live import both_reactors, next_records, stop
from cli.runner import ROOT
from cli.serving import http_job, serving

on_any_shards = pytest.mark.parametrize("shards", [1, 3])
LONG = "reply: in\ntimeout: 1h"


def other_source(schema, more=""):
    return f"other: {{read: 'http://127.0.0.1:${{PORT}}/other', schema: {schema}{more}}}"


def is_waiting(job, wire):
    """The job has been through the wire's request, since it has refused a later one, and yet has not answered it."""
    return job.post("{").status == 400 and not select.select([wire.socket], [], [], 0.3)[0]


@both_reactors
@on_any_shards
@pytest.mark.parametrize("durable", ["true", "false"])
def test_pipelined_requests_get_the_responses_of_a_plain_loop(keyline, reactor, shards, durable):
    steps = """
        - filter: n <> 0
        - key_by: k
        - aggregate: {uses: count(*), last: last(n)}
        - updates
        - filter: uses % 5 <> 0
        - map: {uses: uses, big: last * 4000000000000000000}
    """
    job_text = http_job(
        "{k: int, n: int}", steps, source=f"durable: {durable}", sink=LONG + "\nstatus: case when big > 0 then 201 end"
    )
    rng, uses = random.Random(shards), Counter()
    with serving(keyline, job_text, "--shards", shards, env=reactor) as job:
        sent = [[{"k": w * 9 + rng.randrange(9), "n": rng.randrange(-1, 4)} for _ in range(400)] for w in range(4)]
        wires = [job.wire().send(*bodies) for bodies in sent]
        for wire, bodies in zip(wires, sent, strict=True):
            for body in bodies:
                answer, k, n = wire.answer(), body["k"], body["n"]
                uses[k] += n != 0
                if n == 0 or uses[k] % 5 == 0:
                    assert (answer.status, answer.body) == (204, b"")
                elif n == 3:
                    assert (answer.status, "main.map" in answer.json["error"]) == (400, True)
                else:
                    assert (answer.status, answer.json) == (200 + (n > 0), {"uses": uses[k], "big": n * 4 * 10**18})
        stop(job.process)
        assert all(wire.reader.read() == b"" for wire in wires)


@on_any_shards
@pytest.mark.parametrize("expands", [True, False], ids=["flat_map", "records"])
def test_the_first_of_several_records_answers(keyline, shards, expands):
    steps = "- flat_map: all\n  as: n\n" * expands + "- key_by: n\n- first\n- map: n"
    with serving(keyline, http_job("{all: [int], n: int}", steps), "--shards", shards) as job:
        for start in range(0, 400, 10):
            values = range(start - 1, start + 10)
            body = {"all": list(values)} if expands else [{"n": n} for n in values]
            assert job.post(body).json == (start or -1)
            assert job.post(body).status == 204
        assert "no record" in job.post("").json["error"]


def test_replies_have_the_sink_s_format_and_status(keyline):
    with serving(keyline, http_job(sink="reply: in\nformat: csv\nstatus: n")) as job:
        answer = job.post({"n": 404})
        assert (answer.status, answer.body) == (404, b"n\n404\n")
        assert answer.headers["Content-Type"].startswith("text/csv")
        assert job.post({"n": 204}).body == b""
        assert "from 200 to 599" in job.post({"n": 100}).json["error"]


def test_several_sinks_answer_one_source(keyline):
    streams = "odd: {from: in, steps: [{filter: n % 2 = 1}]}"
    job_text = (
        http_job(steps="- filter: n % 3 = 0", streams=streams) + "  refuse: {from: odd, reply: in, status: 403}\n"
    )
    with serving(keyline, job_text) as job:
        assert [job.post({"n": n}).status for n in range(6)] == [200, 403, 204, 200, 204, 403]


@on_any_shards
def test_a_request_waits_in_a_join_but_not_once_it_is_dropped(keyline, shards):
    steps = "- filter: n > 0\n- set: {asker: $request}\n- join: other\n  within: 1h\n  as: found\n  type: inner"
    job_text = http_job(
        steps=steps,
        source="key: n",
        sources=other_source("{n: int, text: string}", ", key: n"),
        sink=LONG + "\nto: asker",
    )
    with serving(keyline, job_text, "--shards", shards) as job:
        waiting = job.wire().send({"n": 1}, {"n": 0})
        assert job.post({"n": 0}).status == 204
        assert is_waiting(job, waiting)
        assert job.post([{"n": 1, "text": "first"}, {"n": 1, "text": "second"}], "/other").status == 200
        assert waiting.answer().json["found"]["text"] == "first"
        assert waiting.answer().status == 204


def test_a_window_answers_and_the_rest_time_out(keyline):
    steps = "- key_by: n\n- aggregate: {asker: min($request), count: count(*)}\n  window: {session: 100ms}"
    with serving(keyline, http_job(steps=steps, sink="reply: in\nto: asker\ntimeout: 2s")) as job:
        wire = job.wire().send({"n": 1}, {"n": 1})
        assert wire.answer().json["count"] == 2
        late = wire.answer()
        assert (late.status, "unknown" in late.json["error"]) == (504, True)


def test_a_request_leaves_by_a_sink_and_its_answer_comes_by_another_source(keyline):
    sink = "from: other\nto: asker\n" + LONG
    job_text = http_job(steps="- filter: n > 0\n- map: $request", sources=other_source("{asker: int}"), sink=sink)
    with serving(keyline, job_text + "  asks: {from: main, write: '-'}\n") as job:
        assert job.post({"n": 0}).status == 204
        waiting = job.wire().send({"n": 1})
        [asker] = next_records(job.process)
        assert job.post([{"asker": nobody} for nobody in (None, -1, asker + 1, 2**63 - 1)], "/other").status == 200
        assert is_waiting(job, waiting)
        job.post({"asker": asker}, "/other")
        assert waiting.answer().json == {"asker": asker}


@on_any_shards
@pytest.mark.parametrize("waits_for", ["a lookup", "time order"])
def test_a_request_that_has_waited_is_then_answered_dropped_or_failed(keyline, shards, waits_for):
    timed = "key: 0, time: at, max_delay: 0s"
    schema = "{n: int, at: timestamp(s)}"
    last = "{filter: n > 0}, {map: n * 4000000000000000000}"
    if waits_for == "a lookup":
        other = other_source(schema, f", envelope: upsert, {timed}")
        stream = f"later: {{from: in, steps: [{{lookup: other, as: row, as_of: time}}, {last}]}}"
    else:
        other = other_source(schema, f", {timed}")
        stream = f"later: {{from: [in, other], steps: [latest, updates, {last}]}}"
    job_text = http_job(
        schema, source=timed.replace(", ", "\n"), sources=other, streams=stream, sink="from: later\n" + LONG
    )
    with serving(keyline, job_text, "--shards", shards) as job:
        waiting = job.wire().send(*[{"n": n, "at": 10 + n} for n in (0, 1, 3)], {"n": 1, "at": 30})
        assert is_waiting(job, waiting)
        job.post({"n": 2, "at": 20}, "/other")
        assert [waiting.answer().status for _ in range(3)] == [204, 200, 400]
        job.process.send_signal(signal.SIGTERM)
        assert "stopped" in waiting.answer().json["error"]
        assert job.process.wait() == 0


def test_a_file_stands_in_for_requests(keyline):
    job = http_job(steps="- set: {request: $request}")
    outcome = keyline.run(job, "--source", "in=in.jsonl", records=[{"n": 5}, {"n": 6}], env={"PORT": "1"})
    assert outcome.records == [{"n": 5, "request": 1}, {"n": 6, "request": 2}]


def test_a_job_with_replies_has_tests(keyline):
    tests = "tests:\n  - {name: one, given: {in: [{n: 404}]}, expect: {out: [{n: 404, $status: %d}]}}\n"
    for expected, status in ((404, 0), (200, 1)):
        keyline.write("job.yaml", http_job(sink="reply: in\nstatus: n") + tests % expected)
        keyline.call("test", "job.yaml", env={"PORT": "1"}, status=status)


def test_the_example_service(keyline):
    with serving(keyline, ROOT / "examples" / "http" / "card-uses.yaml") as job:
        answers = [job.post({"card": card, "amount": 2.5}, "/uses").json for card in (1, 1, 9, 1)]
        assert answers[-1] == {"card": 1, "uses": 3, "spent": 7.5, "allowed": False}
        assert [(answer["uses"], answer["allowed"]) for answer in answers[:3]] == [(1, True), (2, True), (1, True)]
