"""`keyline init` on topics."""

import json
import struct

import pytest
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.serialization import MessageField, SerializationContext

from cli.registry_server import Registry
from cli.schemas import record

CREATED = {"before": None, "after": {"id": 1}, "op": "c"}


@pytest.mark.parametrize(
    ("messages", "records", "entry"),
    [
        ([("a", {"n": 1}), ("a", {"n": 1.5}), ("a", None)], [{"n": 1}, {"n": 1.5}, None], "format: json"),
        ([(struct.pack(">q", -1), {"n": 1})], [{"n": 1}], "key_format: int64"),
        ([("a", "some words")], [{"line": "some words"}], "format: text"),
        ([({"id": 1}, CREATED)], [CREATED], "key_format: json"),
        ([CREATED], [CREATED], "key: id"),
    ],
)
def test_the_job_for_a_topic_passes_its_records_and_ends(keyline, broker, messages, records, entry):
    topic = broker.topic(partitions=2)
    topic.send(messages)
    job = keyline.call("init", topic).out
    assert entry in job
    assert keyline.run(job).records == records


def test_an_empty_topic(keyline, broker):
    assert "no record to learn from" in keyline.call("init", broker.topic(), status=2).err


def test_a_registry_and_no_secret_in_the_job(keyline, broker):
    topic, registry = broker.topic(), Registry()
    try:
        client = SchemaRegistryClient({"url": registry.url})
        write = AvroSerializer(client, json.dumps(record(n="long")), conf={"subject.name.strategy.type": "TOPIC"})
        topic.send([write({"n": 7}, SerializationContext(topic.name, MessageField.VALUE))])
        assert "--registry URL" in keyline.call("init", topic, status=2).err
        address = registry.url.replace("://", "://ada:hunter2@")
        job = keyline.call("init", topic, "--registry", address, "--kafka", "sasl.password=hunter2").out
        assert "hunter2" not in job
        secrets = {"REGISTRY_LOGIN": "ada:hunter2", "SASL_PASSWORD": "hunter2"}
        assert keyline.run(job, env=secrets).records == [{"n": 7}]
    finally:
        registry.close()
