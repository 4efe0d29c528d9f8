"""Logins, and what a job says when it cannot reach or use a topic."""

import time

import pytest

from kafka.broker import PASSWORD, USER
from kafka.jobs import job, numbered

pytestmark = pytest.mark.release_only

NOWHERE = "kafka://127.0.0.1:1"  # Only ever checked.


def secured(broker, topic, sink, with_login, password="${PASSWORD}", trusted=True):
    address = broker.sasl_address if with_login else broker.tls_address
    properties = f"kafka:\n  security.protocol: {'sasl_ssl' if with_login else 'ssl'}\n"
    if trusted:
        properties += f"  ssl.ca.location: {broker.certificate}\n"
    if with_login:
        properties += f"  sasl.mechanism: PLAIN\n  sasl.username: {USER}\n  sasl.password: {password}\n"
    read, write = (f"kafka://{address}/{one.name}" for one in (topic, sink))
    return job(read, write, source=properties, sink=properties)


def one_quick_error(keyline, text, status, **options):
    start = time.monotonic()
    err = keyline.run(text, "--until-end", status=status, **options).err
    assert time.monotonic() - start < 30
    assert [line.split(":")[0] for line in err.splitlines()] == ["error", "  help"], err
    assert not (keyline.folder / "job.state").exists()
    return err


@pytest.mark.parametrize("with_login", [False, True])
def test_tls_and_sasl_work_and_leave_no_secret_behind(keyline, broker, with_login):
    topic, sink = broker.topic(), broker.topic()
    topic.send(numbered(*range(30_000)))
    text = secured(broker, topic, sink, with_login)
    outcome = keyline.run(text, "--until-end", "--memory", "64MiB", env={"PASSWORD": PASSWORD})
    assert sink.values(30_000) == numbered(*range(30_000))
    saved = b"".join(path.read_bytes() for path in (keyline.folder / "job.state").rglob("*") if path.is_file())
    assert PASSWORD not in outcome.err and PASSWORD.encode() not in saved


def test_a_failed_login_and_an_untrusted_broker_are_each_one_message(keyline, broker):
    topic = broker.topic()
    err = one_quick_error(keyline, secured(broker, topic, topic, True, password="wrong-password"), 2)
    assert "the login failed" in err and broker.sasl_address in err and "wrong-password" not in err
    assert "TLS failed" in one_quick_error(keyline, secured(broker, topic, topic, False, trusted=False), 2)


def test_a_missing_topic_is_one_message_and_is_not_created(keyline, broker):
    missing = f"kafka://{broker.address}/missing"
    assert 'the topic "missing" does not exist' in one_quick_error(keyline, job(missing), 2)
    text = job(broker.topic(), missing, sink="kafka: {allow.auto.create.topics: false}")
    assert 'the topic "missing" does not exist' in one_quick_error(keyline, text, 2)
    assert "missing" not in broker.admin.list_topics().topics


WINDOW = "- aggregate: {n: count(*)}\n  window: {tumble: 1m}"


@pytest.mark.parametrize(
    "text, said",
    [
        (job("kafka://host/topic"), "needs a host and a port"),
        (job(NOWHERE), "names no topic"),
        (job(NOWHERE + "/a b"), "letters, digits"),
        (job("kafka://ada:hunter22@host:1/t"), "holds no login"),
        (job(NOWHERE + "/t", source="kafka: {sasl.password: hunter22, colour: red}"), "refuses the property `colour`"),
        (job(NOWHERE + "/t", source="kafka: {sasl.password: hunter22, acks: [1]}"), "`NAME: VALUE`"),
        (job(NOWHERE + "/t", source="kafka: {enable.auto.commit: true}"), "not the job's to set"),
        (job(NOWHERE + "/t", source="start: soon"), "`earliest`, `latest` or a time"),
        (job(NOWHERE + "/t", source="end: later"), "it is `now`"),
        (job(NOWHERE + "/t", source="idle: 1s"), "add `max_delay`"),
        (job(NOWHERE + "/t", steps=WINDOW), "never ends and feeds a window, so it needs `max_delay`"),
        (job(NOWHERE + "/t", steps="- latest\n- final"), "`final` waits for the end of input"),
        (job("in.jsonl", source="start: latest"), "only for a topic"),
        (job("in.jsonl", NOWHERE + "/t", sink="headers: n"), "a record or a JSON object"),
        (job("in.jsonl", NOWHERE + "/t", rest="  two: {from: in, write: 'kafka://other:1/t'}\n"), "one cluster"),
        (
            f"sources:\n  in: {{read: '{NOWHERE}/t', kafka: {{sasl.password: hunter22}}, colour: red}}\nsinks: {{}}\n",
            "has no entry `colour`",
        ),
    ],
    ids=lambda value: value if len(value) < 60 else "",
)
def test_check_refuses_without_a_broker_and_shows_no_secret(keyline, text, said):
    err = keyline.check(text, status=2).err
    assert said in err and "hunter22" not in err


def test_a_job_for_topics_can_be_tried_on_files(keyline):
    source = "end: now\nkafka: {client.id: x}"
    text = job(NOWHERE + "/a", NOWHERE + "/b", "- set: {h: $headers}", source=source, sink="headers: {n: n}")
    found = keyline.run(text, "--source", "in=in.jsonl", "--sink", "out=-", records=numbered(1)).records
    assert found == [{"n": 1, "h": None}]
