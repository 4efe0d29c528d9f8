"""What a job writes to topics."""

import json
import signal

import pytest

from cli.runner import json_lines
from kafka.jobs import job, live, numbered

pytestmark = pytest.mark.release_only

SCHEMA = "{k: string, n: int}"


def test_keys_go_to_the_partitions_that_java_gives_them(keyline, broker):
    sink, reference = broker.topic(6), broker.topic(6)
    keys = ["cart-1", "", *(f"key-{n}" for n in range(200))]
    keyline.run(job("in.jsonl", sink, schema=SCHEMA, source="key: k"), records=[{"k": k} for k in [*keys, None]])
    reference.send((key, None) for key in keys)
    sink.values(len(keys) + 1)
    found = {message.key(): message.partition() for message in sink.messages()}
    assert found[b"cart-1"] == 3 and found.pop(None) in range(6)
    assert found == {message.key(): message.partition() for message in reference.messages()}


def test_headers_are_computed_or_passed_on(keyline, broker):
    source, computed, passed = broker.topic(), broker.topic(), broker.topic()
    source.send(numbered(7), headers=[("trace", b"x"), ("none", None)])
    source.send(numbered(8))
    headers = "headers:\n  twice: n * 2\n  trace: $headers->>'trace'"
    rest = f"  copy: {{from: in, write: '{passed}', headers: $headers}}\n"
    keyline.run(job(source, computed, sink=headers, rest=rest), "--until-end")
    assert computed.values(2) == passed.values(2) == numbered(7, 8)
    assert [one.headers() for one in computed.messages()] == [
        [("twice", b"14"), ("trace", b"x")],
        [("twice", b"16"), ("trace", None)],
    ]
    assert [one.headers() for one in passed.messages()] == [[("trace", b"x"), ("none", None)], None]


def test_a_table_is_written_as_upserts_and_as_debezium_events(keyline, broker):
    source, upserts, events = broker.topic(), broker.topic(), broker.topic()
    source.send([("a", {"n": 1}), ("a", {"n": 2}), ("a", None), ("b", None)])
    rest = f"  events: {{from: in, write: '{events}', envelope: debezium}}\n"
    sink = "envelope: upsert\nheaders: {n: n}"
    keyline.run(job(source, upserts, source="envelope: upsert", sink=sink, rest=rest), "--until-end")
    assert upserts.pairs(3) == [(b"a", {"n": 1}), (b"a", {"n": 2}), (b"a", None)]
    assert [one.headers() for one in upserts.messages()] == [[("n", b"1")], [("n", b"2")], [("n", None)]]
    assert events.pairs(3) == [
        (b"a", {"before": None, "after": {"n": 1}, "op": "c"}),
        (b"a", {"before": {"n": 1}, "after": {"n": 2}, "op": "u"}),
        (b"a", {"before": {"n": 2}, "after": None, "op": "d"}),
    ]


def test_rejects_go_to_a_topic_even_if_they_are_too_large_for_it(keyline, broker):
    sink, rejects = broker.topic(), broker.topic()
    records = [{"k": "small"}, {"n": "x"}, {"k": "y" * 2_000_000}]
    text = job("in.jsonl", sink, schema=SCHEMA, rest=f"on_error: reject\nrejects: {rejects}\n")
    assert f"2 bad and 0 late records were set aside in {rejects}" in keyline.run(text, records=records).err
    assert sink.values(1) == [{"k": "small", "n": None}]
    undecodable, large = rejects.values(2)
    assert (undecodable["position"], json.loads(undecodable["record"])) == ("in.jsonl:2", {"n": "x"})
    assert "message.max.bytes" in large["reason"] and large["record"].startswith('{"k":"yyy')


def test_output_shows_to_committed_readers_only_at_a_checkpoint(keyline, broker):
    source, sink = broker.topic(), broker.topic()
    source.send(numbered(1))
    with live(keyline, job(source, sink), "--checkpoint-every", "1h") as run:
        run.until(lambda: sink.messages("read_uncommitted"))
        assert sink.messages() == []
        run.stop()
    assert sink.values(1) == numbered(1)


def test_a_job_without_state_writes_all_or_nothing(keyline, broker):
    sink = broker.topic()
    good = numbered(*range(300_000))
    keyline.run(job("in.jsonl", sink), "--memory", "64MiB", records=[*good, {"n": "x"}], status=1)
    assert sink.messages("read_uncommitted") != []
    keyline.run(job("in.jsonl", sink), records=good[:3])
    assert sink.values(3) == good[:3]


def test_standard_input_without_state_is_written_as_it_comes(keyline, broker):
    sink = broker.topic()
    with live(keyline, job("-", sink)) as run:
        run.process.stdin.write(json_lines(numbered(1)).encode())
        run.process.stdin.flush()
        assert sink.values(1) == numbered(1)
        run.process.send_signal(signal.SIGINT)
        run.end(0)


def test_a_record_that_the_broker_refuses_fails_the_job_and_commits_nothing(keyline, broker):
    sink = broker.topic(cleanup_policy="compact")
    err = keyline.run(job("in.jsonl", sink), "--state", "saved", records=numbered(1), status=1).err
    assert f'a record for topic "{sink.name}" failed' in err and "needs a key" in err
    assert keyline.call("state", "saved").out.startswith("checkpoint 0\n")


def test_a_raised_limit_on_messages_holds_for_all_sinks_and_on_resuming(keyline, broker):
    source, first, second = (broker.topic(max_message_bytes="4000000") for _ in range(3))
    limit = "kafka: {message.max.bytes: 4000000}"
    text = job(source, first, schema=SCHEMA, source=limit, sink=limit, rest=f"  copy: {{from: in, write: '{second}'}}")
    rows = [{"k": "x" * 2_000_000, "n": n} for n in range(2)]
    for row in rows:
        source.send([row], producer=broker.producer(**{"message.max.bytes": 4_000_000}))
        keyline.run(text, "--until-end")
    assert first.values(2) == second.values(2) == rows


def test_numbers_in_headers_keep_their_digits(keyline, broker):
    sink = broker.topic()
    keyline.write("in.jsonl", '{"h": {"big": 123456789012345678901234, "in": [1.50], "t": true, "\\u00e9": "\\n"}}')
    keyline.run(job("in.jsonl", sink, schema="{h: json}", sink="headers: h"))
    sink.values(1)
    expected = [("big", b"123456789012345678901234"), ("in", b"[1.50]"), ("t", b"true"), ("é", b"\n")]
    assert sink.messages()[0].headers() == expected


def test_binary_headers_are_passed_on_as_they_came(keyline, broker):
    source, computed, passed = broker.topic(), broker.topic(), broker.topic()
    headers = [("all", bytes(range(256))), ("text", "é\U0010ffff".encode())]
    source.send(numbered(1), headers=headers)
    sink = "headers:\n  all: $headers->>'all'\n  text: $headers->>'text'"
    rest = f"  copy: {{from: in, write: '{passed}', headers: $headers}}\n"
    keyline.run(job(source, computed, source="end: now", sink=sink, rest=rest))
    assert computed.values(1) == passed.values(1)
    assert computed.messages()[0].headers() == passed.messages()[0].headers() == headers
