"""The one test of Kafka that builds with sanitizers run too."""

from kafka.jobs import job, numbered


def test_a_keyed_count_goes_from_topic_to_topic_and_resumes(keyline, broker):
    source, sink = broker.topic(3), broker.topic(2)
    steps = "- aggregate: {total: sum(n)}"
    text = job(source, sink, steps, source="max_delay: 1h\nidle: 1m", sink="envelope: upsert")
    source.send(zip("abab", numbered(1, 2, 3, 4)))
    assert "stopped: 4 records in, 4 out" in keyline.run(text, "--until-end").err
    source.send(zip("ac", numbered(5, 6)))
    assert "resumed and stopped: 2 records in, 2 out" in keyline.run(text, "--until-end").err

    totals = {}
    for key, value in sink.pairs(6):
        totals.setdefault(key, []).append(value["total"])
    assert totals == {b"a": [1, 4, 9], b"b": [2, 6], b"c": [6]}
    listed = keyline.call("state", "job.state").out
    assert f"source in: topic {source.name}, at offsets" in listed and f"sink out: topic {sink.name}" in listed
