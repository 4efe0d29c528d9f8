"""An HTTP source takes records from real clients, whole requests or nothing of them."""

import gzip
import json
import resource
import select
import socket
import subprocess
import threading
import time

import pytest

from cli.live import both_reactors, core_share, next_records, stop
from cli.runner import read_json_lines, simple_job
from cli.running import running
from cli.serving import http_job, raw_request, serving

TO_FILE = "write: out.jsonl"


def written(keyline):
    return read_json_lines(keyline.read("out.jsonl"))


def numbers(*values):
    return [{"n": value} for value in values]


@pytest.mark.parametrize(
    ("source", "bodies", "expected"),
    [
        (
            "schema: {n: int}",
            ['{"n":1}', '{"n":2}\n\n{"n":3}\n', '[{"n":4}, {"n":5}]', '{\n  "n": 6\n}', "", "[]", '{"n":7}\r\n'],
            numbers(*range(1, 8)),
        ),
        ("schema: {n: int}\nformat: csv", ["n,x\n1,a\n2,b", "x;n\r\nc;3\r\n", "n\n"], numbers(1, 2, 3)),
        ("format: text", ["a", "b\n", "c\n\nd", "e"], [{"line": line} for line in ["a", "b", "c", "", "d", "e"]]),
        ("format: {type: text, encoding: latin1}", [b"caf\xe9"], [{"line": "café"}]),
        ("schema: {n: int}\nformat: {type: regex, pattern: 'n=(?P<n>.*)'}", ["n=1", "n=2\nn=3"], numbers(1, 2, 3)),
        ("schema: {n: int}\nkey_format: text\nvalue_format: json", ['a\t{"n":1}', 'b\t{"n":2}\n'], numbers(1, 2)),
    ],
    ids=["json", "csv", "text", "encoding", "regex", "keyed"],
)
def test_each_body_is_read_as_a_file_would_be(keyline, source, bodies, expected):
    with serving(keyline, http_job("", source=source, sink=TO_FILE)) as job:
        wire = job.wire().send(*bodies)
        assert sum(wire.answer().json["accepted"] for _ in bodies) == len(expected)
        stop(job.process)
    assert written(keyline) == expected


def test_an_avro_file_is_a_body_and_a_reply(keyline):
    keyline.write("in.jsonl", numbers(1, 2, 3))
    convert = "sources:\n  in: {read: %s, schema: {n: int}}\nsinks:\n  out: {from: in, write: '%s'}\n"
    keyline.run(convert % ("in.jsonl", "in.avro"))
    with serving(
        keyline, http_job(steps="- filter: n = 2", source="format: avro", sink="reply: in\nformat: avro")
    ) as job:
        assert job.post(b"Obj").status == 400
        keyline.write("reply.avro", job.post((keyline.folder / "in.avro").read_bytes()).body)
    assert keyline.run(convert % ("reply.avro", "-")).records == numbers(2)


def test_nothing_is_taken_of_a_body_with_a_bad_record(keyline):
    source = "time: at\nkey: cast(k as int)"
    good = {"n": 1, "at": "2026-01-01T00:00:00Z", "k": "1"}
    bad = {
        'record 2: field "n" is int': [good, good | {"n": "x"}, good],
        "record 1: the record has no time": [{"n": 2}],
        "record 3: ": [good, good, good | {"k": "one"}],
        "never closed": f"[{json.dumps(good)}",
        "record 1: ": b"\x00\xff{",
    }
    with serving(keyline, http_job("{n: int, at: timestamp, k: string}", source=source, sink=TO_FILE)) as job:
        wire = job.wire().send(*[body for one in bad.values() for body in (one, good)])
        for cause in bad:
            refusal = wire.answer()
            assert (refusal.status, wire.answer().status) == (400, 200)
            assert cause in refusal.json["error"]
        assert "refused 5 requests" in stop(job.process)
    assert written(keyline) == [good] * len(bad)
    assert keyline.rejects() == []


def test_a_record_that_fails_in_a_step_is_set_aside_also_when_it_is_replayed(keyline):
    job_text = http_job(steps="- key_by: 0\n- aggregate: {total: sum(n)}\n- updates", sink=TO_FILE)
    largest = 2**63 - 1
    with serving(keyline, job_text, "--checkpoint-every", "1h") as job:
        assert job.post({"n": 1}).status == 200
        alone = job.post({"n": largest})
        assert (alone.status, "main.aggregate" in alone.json["error"]) == (400, True)
        among = job.post(numbers(2, largest, 3))
        assert (among.status, among.json["accepted"], among.json["rejected"]) == (200, 2, 1)
        job.kill()
    keyline.call("run", "job.yaml", "--until-end", env={"PORT": str(job.port)})
    assert [record["total"] for record in written(keyline)] == [1, 3, 6]
    assert [reject["position"] for reject in keyline.rejects()] == ["/in, offset 1", "/in, offset 3"]


def test_a_bad_record_of_a_file_still_stops_the_job(keyline):
    keyline.write("more.jsonl", numbers("x"))
    sources = "more: {read: more.jsonl, schema: {n: int}}"
    job = http_job(sources=sources, sink="from: [main, more]\n" + TO_FILE)
    assert "more.jsonl:1" in keyline.run(job, env={"PORT": "0"}, status=1).err


def test_a_record_knows_its_request_and_never_the_token(keyline):
    steps = "- map: {request: $request, offset: $offset, partition: $partition, headers: $headers, at: epoch_ms($time)}"
    with serving(keyline, http_job(steps=steps, source="token: open-sesame", sink=TO_FILE)) as job:
        assert job.post({"n": 0}).status == 401
        assert job.post({"n": 0}, headers={"Authorization": "Bearer guess"}).status == 401
        before = time.time()
        for body in (numbers(1, 2), numbers(3)):
            assert job.post(body, "/in?x=1", {"Authorization": "Bearer open-sesame", "X-Trace": "t"}).status == 200
        after = time.time()
        job.kill()
    assert not any(b"sesame" in path.read_bytes() for path in keyline.folder.glob("job.state/log-in/*"))
    keyline.call("run", "job.yaml", "--until-end", env={"PORT": "0"})
    first, second, third = records = written(keyline)
    assert first["request"] == second["request"] < third["request"] < 2**53
    assert [(record["offset"], record["partition"]) for record in records] == [(0, 0), (1, 0), (2, 0)]
    assert (first["headers"]["x-trace"], "authorization" in first["headers"]) == ("t", False)
    assert before * 1000 - 1 <= first["at"] <= third["at"] <= after * 1000


def test_sources_share_a_listener_and_a_table_has_what_was_answered(keyline):
    sources = (
        "names: {read: 'http://127.0.0.1:${PORT}/names', schema: {n: int, name: string}, key: n, envelope: upsert}"
    )
    steps = "- lookup: names\n  on: n\n  as: found\n- map: found.name"
    with serving(keyline, http_job(steps=steps, sources=sources)) as job:
        other = job.wire()
        for n in range(50):
            assert other.send({"n": 1, "name": f"name {n}"}, path="/names").answer().status == 200
            assert job.post({"n": 1}).json == f"name {n}"
        assert job.post({"n": 1}, "/other").status == 404
        wrong = job.post(b"", method="GET")
        assert (wrong.status, wrong.headers["Allow"]) == (405, "POST")


def test_windows_of_arrival_times_close_while_nothing_comes(keyline):
    steps = "- key_by: n\n- aggregate: {count: count(*)}\n  window: {tumble: 200ms}"
    with serving(keyline, http_job(steps=steps, sink="write: '-'")) as job:
        job.post(numbers(1, 1))
        assert next_records(job.process) == [{"count": 2}]


@both_reactors
def test_bodies_come_in_chunks_after_consent_compressed_and_from_curl(keyline, reactor):
    with serving(keyline, http_job(), env=reactor) as job:
        assert job.post(iter([b'{"n"', b":", b"1}"])).json == {"n": 1}
        wire = job.wire()
        head, body = raw_request({"n": 2}, headers="Expect: 100-continue\r\n").split(b"\r\n\r\n")
        wire.socket.sendall(head + b"\r\n\r\n")
        assert wire.answer().status == 100
        wire.socket.sendall(body)
        assert wire.answer().json == {"n": 2}
        assert job.post(gzip.compress(b'{"n":3}'), headers={"Content-Encoding": "gzip"}).json == {"n": 3}
        assert job.post(b'{"n":3}', headers={"Content-Encoding": "gzip"}).status == 400
        assert job.post(b'{"n":3}', headers={"Content-Encoding": "br"}).status == 415
        curl = ["curl", "--silent", "--noproxy", "*", "--data", '{"n":4}', f"http://127.0.0.1:{job.port}/in"]
        assert subprocess.run(curl, capture_output=True, check=True).stdout == b'{"n":4}\n'


def test_a_body_over_the_limit_is_refused_before_it_is_sent(keyline):
    with serving(keyline, http_job()) as job:
        wire = job.wire()
        wire.socket.sendall(f"POST /in HTTP/1.1\r\nHost: test\r\nContent-Length: {(64 << 20) + 1}\r\n\r\n".encode())
        refusal = wire.answer()
        assert (refusal.status, "64MiB" in refusal.json["error"]) == (413, True)
        assert job.post(gzip.compress(b" " * (65 << 20), 1), headers={"Content-Encoding": "gzip"}).status == 413
        assert job.post({"n": 1}).status == 200


@pytest.mark.parametrize("form", ["lines", "array"])
def test_a_large_body_is_taken_whole_or_not_at_all(keyline, form):
    records = numbers(*range(60_000))
    spell = json.dumps if form == "array" else list
    with serving(keyline, http_job(steps="- set: {offset: $offset}", sink=TO_FILE)) as job:
        assert "record 60001" in job.post(spell([*records, {"n": "x"}])).json["error"]
        assert job.post(spell(records)).json == {"accepted": len(records)}
        stop(job.process)
    assert written(keyline) == [{"n": n, "offset": n} for n in range(len(records))]


@both_reactors
def test_slow_silent_and_vanishing_clients_hold_up_nobody(keyline, reactor):
    with serving(keyline, http_job(), env=reactor) as job:
        job.wire()
        slow = job.wire()
        deaf = job.wire().send(*numbers(*range(2000)))
        for n, byte in enumerate(raw_request({"n": -1})):
            slow.socket.sendall(bytes([byte]))
            gone = job.wire().send({"n": n})
            gone.socket.sendall(raw_request({"n": n})[:-3])
            gone.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, b"\1\0\0\0\0\0\0\0")
            gone.close()
            assert job.post({"n": n}).json == {"n": n}
        assert slow.answer().json == {"n": -1}
        assert [deaf.answer().json for _ in range(2000)] == numbers(*range(2000))
        stop(job.process)


@pytest.mark.parametrize("durable", ["true", "false"])
def test_overload_pushes_back_and_drops_nothing(keyline, durable):
    """Nobody reads the job's output at first, so it cannot take the 150 MB that it is offered."""
    count, text = 1500, "x" * 100_000
    job_text = http_job("{n: int, text: string}", source=f"durable: {durable}", sink="write: '-'")
    with serving(keyline, job_text, "--memory", "64MiB") as job:
        wire, sent = job.wire(), []
        sender = threading.Thread(target=lambda: [sent.append(wire.send({"n": n, "text": text})) for n in range(count)])
        sender.start()
        seen = None
        while seen != len(sent):
            seen = len(sent)
            time.sleep(0.7)
        assert len(sent) < count // 3
        assert not select.select([wire.socket], [], [], 0)[0]
        assert [json.loads(job.process.stdout.readline())["n"] for _ in range(count)] == list(range(count))
        assert {wire.answer().status for _ in range(count)} == {200}
        sender.join()


@both_reactors
def test_five_thousand_connections(keyline, reactor):
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    if most < 8000:
        pytest.skip("too few descriptors are allowed")
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    with serving(keyline, http_job(), env=reactor) as job:
        wires = [job.wire() for _ in range(5000)]
        for n, wire in enumerate(wires):
            wire.send({"n": n})
        assert [wire.answer().json for wire in wires] == numbers(*range(5000))
        stop(job.process)


@pytest.mark.release_only
def test_an_idle_job_rests(keyline):
    with serving(keyline, http_job(steps="- key_by: n\n- aggregate: {c: count(*)}\n  window: {trailing: 5m}")) as job:
        job.post({"n": 1})
        time.sleep(1.5)
        assert core_share(job.process) < 0.01


def test_a_port_that_is_taken_is_refused_but_check_binds_nothing(keyline):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        env = {"PORT": str(taken.getsockname()[1])}
        keyline.check(http_job(), env=env)
        assert env["PORT"] in keyline.run(http_job(), env=env, status=2).err
    assert not (keyline.folder / "job.state").exists()


@pytest.mark.parametrize("guard", ["token: t", "open: true"])
def test_a_listener_beyond_loopback_needs_a_guard(keyline, guard):
    def beyond_loopback(**parts):
        return http_job(**parts).replace("127.0.0.1:${PORT}", "0.0.0.0:8080")

    assert "`open: true`" in keyline.check(beyond_loopback(), status=2).err
    keyline.check(beyond_loopback(source=guard))


OTHER = "other: {read: 'http://127.0.0.1:1/%s', schema: {n: int}%s}"
BOTH = "from: [main, other]\n" + TO_FILE


@pytest.mark.parametrize(
    ("job", "message"),
    [
        (http_job(sink="format: json"), "needs `write`"),
        (http_job(sink="reply: in\nwrite: x"), "cannot stand beside `reply`"),
        (http_job(sink="reply: inn"), "did you mean `in`"),
        (http_job(sink="write: x\nstatus: 200"), "only for a sink with `reply`"),
        (http_job(sink="reply: in\nstatus: \"'ok'\""), "`status` is int"),
        (http_job(sink="reply: in\ntimeout: 0s"), "more than 0"),
        (http_job(sink="write: http://127.0.0.1:1/x"), "use `reply`"),
        (http_job(steps="- aggregate: {c: count(*)}\n  window: {tumble: 1s}", source="key: n"), "with `to`"),
        (http_job(steps="- aggregate: {c: count(*)}", source="key: n"), "`- updates`"),
        (http_job(source="token: a b"), "a token is"),
        (http_job(sources="f: {read: f, schema: {n: int}}", sink="reply: f"), "no requests to answer"),
        (http_job(sources="f: {read: f, schema: {n: int}, durable: true}"), "only for an HTTP source"),
        (http_job(sources=OTHER % ("in", ""), sink=BOTH), "a path of its own"),
        (http_job(sources=OTHER % ("x", ", token: t"), sink=BOTH), "a port of its own"),
        (http_job(sources=OTHER % ("x?y", ""), sink=BOTH), "no query"),
        (http_job(sources=OTHER % ("x", ""), sink="reply: other"), "leads to no sink"),
    ],
    ids=lambda value: None if "\n" not in value else "",
)
def test_mistakes(keyline, job, message):
    assert message in keyline.check(job, env={"PORT": "1"}, status=2).err


@pytest.mark.parametrize("address", ["http://127.0.0.1:0/events", "tcp://127.0.0.1:0"])
def test_a_job_says_where_it_listens(keyline, address):
    keyline.write("job.yaml", simple_job("{n: int}", read=address))
    with running(keyline) as process:
        said, port = process.stderr.readline().decode().rsplit(":", 1)
        assert said == "source in is listening at 127.0.0.1"
        socket.create_connection(("127.0.0.1", int(port))).close()


def test_a_token_beside_a_mistake_is_not_shown(keyline):
    job = 'sources:\n  in: {read: "http://127.0.0.1:1/x", token: open-sesame, shema: {n: int}}\nsinks: {}\n'
    said = keyline.check(job, status=2).err
    assert "shema" in said and "sesame" not in said


def test_an_aggregates_row_keeps_the_headers_that_it_was_made_with(keyline):
    steps = "- aggregate: {c: count(*), by: $headers ->> 'x-by'}\n- changes"
    names = ["a" * 100, "b", None]
    for name in names:
        with serving(keyline, http_job(steps=steps, source="key: n", sink=TO_FILE)) as job:
            job.post({"n": 1}, headers={"X-By": name} if name else {})
            stop(job.process)
    rows = [{"c": count, "by": name} for count, name in enumerate(names, 1)]
    assert [(change["before"], change["after"]) for change in written(keyline)] == list(zip([None, *rows], rows))
