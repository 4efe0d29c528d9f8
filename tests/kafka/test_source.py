"""What a topic gives, and where reading starts and ends."""

import struct
import time

import pytest
from confluent_kafka import TopicPartition
from confluent_kafka.admin import NewTopic

from cli.runner import read_json_lines
from cli.running import wait_until
from kafka.broker import PATIENCE
from kafka.jobs import job, live, numbered

pytestmark = pytest.mark.release_only


def test_keys_headers_times_and_places_reach_expressions(keyline, broker):
    topic = broker.topic(2)
    headers = [("trace", b"old"), ("none", None), ("trace", b'a"b'), ("empty", b"")]
    topic.send([("k", {"n": 1})], partition=1, timestamp=1_700_000_000_123, headers=headers)
    topic.send([("", {"n": 2}), (None, {"n": 3}), ("gone", None)], partition=1, timestamp=5)
    steps = """
        - map:
            key: $key
            value: $value
            time: $time
            place: concat($partition, '@', $offset)
            trace: $headers.trace
            all: $headers
    """
    first, *rest = keyline.run(job(topic, steps=steps, source="end: now")).records
    assert first == {
        "key": "k",
        "value": {"n": 1},
        "time": "2023-11-14T22:13:20.123Z",
        "place": "1@0",
        "trace": 'a"b',
        "all": {"none": None, "trace": 'a"b', "empty": ""},
    }
    assert [(one["key"], one["value"], one["place"], one["all"]) for one in rest] == [
        ("", {"n": 2}, "1@1", {}),
        (None, {"n": 3}, "1@2", {}),
        ("gone", None, "1@3", {}),
    ]
    assert not (keyline.folder / "job.state").exists()


def test_each_partition_keeps_its_order_through_small_queues(keyline, broker):
    topic = broker.topic(4)
    topic.send((str(n % 101), {"n": n}) for n in range(200_000))
    steps = "- aggregate:\n    key: $key\n    all: list(n)\n- final"
    found = keyline.run(job(topic, steps=steps, source="end: now"), "--memory", "64MiB", "--shards", "3").records
    assert {one["key"]: one["all"] for one in found} == {str(k): list(range(k, 200_000, 101)) for k in range(101)}


def test_an_upsert_topic_with_number_keys_is_a_table(keyline, broker):
    topic = broker.topic(2)
    topic.send(
        (struct.pack(">q", key), value) for key, value in [(7, {"n": 1}), (8, {"n": 2}), (7, None), (8, {"n": 3})]
    )
    source = "end: now\nenvelope: upsert\nkey_format: int64\nvalue_format: json"
    assert keyline.run(job(topic, steps="- set: {id: $key}\n- final", source=source)).records == [{"n": 3, "id": 8}]


def test_only_committed_records_are_read_and_a_marker_or_an_open_transaction_ends_the_topic(keyline, broker):
    topic = broker.topic(2)
    producer = broker.transaction()
    topic.send(numbered(1, 2), producer=producer, partition=0)
    producer.commit_transaction(PATIENCE)
    producer.begin_transaction()
    topic.send(numbered(3), producer=producer, partition=0)
    topic.send(numbered(4), producer=producer, partition=1)
    producer.abort_transaction(PATIENCE)
    producer.begin_transaction()
    topic.send(numbered(5), producer=producer, partition=1)

    assert keyline.run(job(topic, source="end: now")).records == numbered(1, 2)
    assert keyline.run(job(topic), "--until-end").records == numbered(1, 2)
    producer.commit_transaction(PATIENCE)
    topic.values(3)
    assert keyline.run(job(topic), "--until-end").records == numbered(5)
    assert topic.group_offsets("keyline-job") == [5, 4]


def test_a_compacted_topic_is_read_to_its_end(keyline, broker):
    topic = broker.topic(cleanup_policy="compact", segment_ms="1", min_cleanable_dirty_ratio="0")
    topic.send(zip("abab", numbered(1, 2, 3, 4)))
    time.sleep(0.05)
    topic.send([("c", {"n": 5})])
    wait_until(lambda: len(topic.messages()) == 3, pause=0.2)
    assert keyline.run(job(topic, source="end: now")).records == numbered(3, 4, 5)


def test_a_start_at_a_time_includes_the_first_record_at_that_time(keyline, broker):
    topic = broker.topic(2)
    topic.send_each({"value": {"n": n}, "timestamp": 10_000 + n, "partition": 0} for n in (-1, 0, 0, 1))
    topic.send(numbered(9), timestamp=1, partition=1)
    assert keyline.run(job(topic, source="start: 1970-01-01T00:00:10Z\nend: now")).records == numbered(0, 0, 1)


def test_the_latest_start_is_that_of_the_first_run_even_if_it_is_killed_at_once(keyline, broker):
    topic = broker.topic()
    topic.send(numbered(1))
    text = job(topic, source="start: latest")
    with live(keyline, text, "--checkpoint-every", "1h") as run:
        run.until((keyline.folder / "job.state/manifest").exists)
    topic.send(numbered(2))
    assert keyline.run(text, "--until-end").records == numbered(2)


def test_a_source_that_ends_keeps_its_end_and_then_has_finished(keyline, broker):
    topic = broker.topic(2)
    topic.send(numbered(1), partition=0)
    text = job(topic, source="end: now\nkafka: {group.id: mine}")
    assert keyline.run(text, "--state", "saved").records == numbered(1)
    topic.send(numbered(2), partition=0)
    again = keyline.run(text, "--state", "saved")
    assert again.records == [] and "already finished" in again.err
    assert topic.group_offsets("mine") == [1, 0]


def test_a_partition_added_while_running_or_stopped_is_read_from_its_beginning(keyline, broker):
    topic = broker.topic()
    text = job(topic, source="start: latest")
    with live(keyline, text) as run:
        run.until((keyline.folder / "job.state/manifest").exists)
        topic.grow(2)
        topic.send(numbered(1, 2), partition=1)
        run.until_records(2)
        run.until(lambda: topic.group_offsets("keyline-job") == [0, 2])
        assert run.stop().records == numbered(1, 2)
    topic.grow(3)
    topic.send(numbered(3, 4), partition=2)
    assert keyline.run(text, "--until-end").records == numbered(3, 4)


def test_records_that_retention_removed_unread_are_an_error_with_a_way_on(keyline, broker):
    topic = broker.topic()
    topic.send(numbered(0))
    keyline.run(job(topic), "--until-end")
    topic.send(numbered(1, 2, 3))
    for done in broker.admin.delete_records([TopicPartition(topic.name, 0, 3)]).values():
        done.result(PATIENCE)

    err = keyline.run(job(topic), "--until-end", status=2).err
    assert "retention" in err and "at offset 1" in err and "now starts at 3" in err and "auto.offset.reset" in err
    assert keyline.run(job(topic, source="kafka: {auto.offset.reset: earliest}"), "--until-end").records == numbered(3)


def test_a_topic_that_was_made_anew_is_refused_even_if_it_is_longer(keyline, broker):
    topic = broker.topic()
    topic.send(numbered(0, 1), timestamp=1000)
    keyline.run(job(topic), "--until-end")
    assert keyline.run(job(topic), "--until-end").records == []
    broker.admin.delete_topics([topic.name])[topic.name].result(PATIENCE)
    broker.admin.create_topics([NewTopic(topic.name, 1)])[topic.name].result(PATIENCE)
    topic.having(1).send(numbered(2, 3, 4), timestamp=2000)

    assert "another record at offset 1" in keyline.run(job(topic), "--until-end", status=2).err
    anew = job(topic, source="kafka: {auto.offset.reset: earliest}")
    assert keyline.run(anew, "--until-end").records == numbered(2, 3, 4)


def test_a_record_that_was_damaged_on_the_brokers_disk_stops_the_job(keyline, broker):
    topic = broker.topic()
    topic.send(numbered(1234567))
    [log] = broker.folder.glob(f"**/{topic.name}-0/*.log")
    with open(log, "r+b") as file:
        file.seek(file.read().index(b"1234567"))
        file.write(b"9")
    outcome = keyline.run(job(topic, source="end: now"), status=1)
    assert "CRC" in outcome.err and outcome.out == ""


def test_a_topic_that_is_deleted_ends_the_job(keyline, broker):
    topic = broker.topic()
    topic.send(numbered(1))
    with live(keyline, job(topic)) as run:
        run.until_records(1)
        broker.admin.delete_topics([topic.name])[topic.name].result(PATIENCE)
        assert f'the topic "{topic.name}" has been deleted' in run.end(1).err


def test_an_endless_job_appends_to_its_files_and_refuses_another_topic(keyline, broker):
    topic, other = broker.topic(), broker.topic()
    keyline.write("out.jsonl", numbered(0))
    topic.send(numbered(1))
    with live(keyline, job(topic, "out.jsonl"), "--checkpoint-every", "1h") as run:
        run.until(lambda: keyline.read("out.jsonl").count("\n") == 2)
    topic.send(numbered(2))
    keyline.run(job(topic, "out.jsonl"), "--until-end")
    assert read_json_lines(keyline.read("out.jsonl")) == numbered(0, 1, 2)
    assert not (keyline.folder / "out.jsonl.partial").exists()

    other.send(numbered(3))
    err = keyline.run(job(other, "out.jsonl"), "--until-end", status=2).err
    assert f"from `topic {topic.name}` to `topic {other.name}`" in err and "--reset in" in err
    keyline.run(job(other, "out.jsonl"), "--until-end", "--reset", "in")
    assert read_json_lines(keyline.read("out.jsonl")) == numbered(0, 1, 2, 3)


def test_a_bad_record_is_named_by_partition_and_offset(keyline, broker):
    topic = broker.topic(2)
    topic.send([{"n": 1}, {"n": "x"}], partition=1)
    err = keyline.run(job(topic), "--until-end", status=1).err
    assert f"topic {topic.name}, partition 1, offset 1" in err and '{"n": "x"}' in err and "on_error: reject" in err


def test_a_lookup_reads_its_topic_to_the_present_end_first(keyline, broker):
    table, stream = broker.topic(3), broker.topic()
    table.send([*((str(n), {"n": n}) for n in range(100_000)), ("z", {"n": -1})])
    stream.send([("z", {"n": 0})])
    text = job(stream, steps="- lookup: rows\n  as: row").replace(
        "sources:\n", f"sources:\n  rows: {{read: '{table}', schema: {{n: int}}, envelope: upsert}}\n"
    )
    assert keyline.run(text, "--until-end").records == [{"n": 0, "row": {"n": -1}}]


@pytest.mark.release_only
def test_a_message_that_unpacks_past_the_limit_is_a_bad_record(keyline, broker):
    topic = broker.topic()
    producer = broker.producer(**{"compression.type": "zstd", "message.max.bytes": 100 << 20})
    topic.send([{"n": 1}, b'{"n":2}' + b" " * (64 << 20), {"n": 3}], producer=producer)
    outcome = keyline.run(job(topic, source="end: now", rest="on_error: reject"))
    assert outcome.records == numbered(1, 3)
    assert ["over the limit of 64 MiB" in reject["reason"] for reject in keyline.rejects()] == [True]
