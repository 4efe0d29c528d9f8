"""Watermarks of partitions, and time that passes while nothing arrives."""

import os
import signal
import time
from collections import Counter
from pathlib import Path

import pytest

from cli.listening import Listener
from kafka.jobs import job, live, numbered

pytestmark = pytest.mark.release_only

COUNT = """
    - aggregate:
        start: epoch_ms($window_start) // 1000
        count: count(*)
      window: {tumble: 10s}
"""


def windowed(topic, source="", steps=COUNT):
    return job(topic, steps=steps, schema="{n: timestamp(s)}", source="time: n\nmax_delay: 0s\n" + source)


def test_with_idle_an_empty_partition_lets_windows_close_and_then_the_clock_does(keyline, broker):
    topic = broker.topic(2)
    topic.send(numbered(1, 2, 27), partition=0)
    with live(keyline, windowed(topic, "idle: 300ms")) as run:
        assert run.until_records(1)[0] == {"start": 0, "count": 2}
        assert run.until_records(2)[1] == {"start": 20, "count": 1}
        topic.send(numbered(3, 41), partition=1)
        run.until(keyline.rejects)
        run.stop()
    (late,) = keyline.rejects()
    assert (late["kind"], late["position"]) == ("late", f"topic {topic.name}, partition 1, offset 0")


def test_without_idle_the_job_names_the_partition_that_it_waits_for(keyline, broker):
    topic = broker.topic(2)
    topic.send(numbered(1, 2, 25), partition=0)
    with live(keyline, windowed(topic)) as run:
        run.until_said(f'waiting for partition 1 of topic "{topic.name}"')
        assert run.stop().records == [] and "`idle`" in run.err
    topic.send(numbered(3, 12), partition=1)
    assert keyline.run(windowed(topic), "--until-end").records == [{"start": 0, "count": 3}]


def test_the_status_has_each_partitions_lag_and_the_one_that_time_waits_for(keyline, broker):
    topic = broker.topic(3)
    topic.send(numbered(1, 2, 25), partition=0)
    topic.send(numbered(40), partition=2)
    with live(keyline, windowed(topic), "--listen", "127.0.0.1:0") as run:
        run.until_said("waiting for partition 1")
        listener = Listener(run.err)
        watermark = listener.steps()["main.aggregate"]["watermark"]
        assert (watermark["time"], watermark["waiting_for"]) == (None, "partition 1 of source in")
        assert listener.ask("/health").status == 200
        topic.send(numbered(30), partition=1)
        run.until_records(1)
        metrics = listener.metrics()
    assert metrics["watermark_seconds", "main.aggregate"] == 25
    assert metrics["watermark_waiting_for", "main.aggregate", "in", "0"] == 1
    assert [metrics["partition_watermark_seconds", "in", number] for number in "012"] == [25, 30, 40]
    assert [metrics["partition_lag_records", "in", number] for number in "012"] == [0, 0, 0]


def test_a_record_is_late_by_its_own_partition_alone(keyline, broker):
    topic = broker.topic(2)
    topic.send(numbered(1, 50, 2), partition=0)
    topic.send(numbered(3, 4, 15), partition=1)
    found = keyline.run(windowed(topic, "end: now")).records
    assert found == [{"start": 0, "count": 3}, {"start": 10, "count": 1}, {"start": 50, "count": 1}]
    assert [one["position"] for one in keyline.rejects()] == [f"topic {topic.name}, partition 0, offset 2"]


def test_the_default_time_is_the_timestamp(keyline, broker):
    topic = broker.topic()
    topic.send_each({"value": {"n": 0}, "timestamp": seconds * 1000} for seconds in (1, 9, 10, 31))
    found = keyline.run(job(topic, steps=COUNT, source="max_delay: 5s"), "--until-end").records
    assert found == [{"start": 0, "count": 2}, {"start": 10, "count": 1}]


@pytest.mark.parametrize("shards", [1, 3])
def test_a_backlog_is_not_idle_and_a_partition_that_runs_ahead_loses_nothing(keyline, broker, shards):
    topic = broker.topic(3)
    times = [[n // 2000 for n in range(250_000)], [200 + n // 2000 for n in range(250_000)], list(range(0, 350, 7))]
    for partition, some in enumerate(times):
        # A fetch gives one batch, so the second partition gets far ahead before the first has been read.
        producer = broker.producer(**{"linger.ms": 5000, "batch.num.messages": 10_000 if partition else 2000})
        topic.send((b'{"n":%d}' % n for n in [*some, 1000]), producer=producer, partition=partition)
    # The fetches are small and take turns, so each partition is silent for longer than `idle`.
    source = "idle: 1ms\nkafka: {max.partition.fetch.bytes: 1, debug: topic}"
    expected = Counter(n // 10 * 10 for some in times for n in some)
    outcome = keyline.run(windowed(topic, source), "--until-end", "--memory", "64MiB", "--shards", shards)
    assert outcome.records == [{"start": start, "count": count} for start, count in sorted(expected.items())]
    assert keyline.rejects() == []
    assert outcome.err.count(f"Start consuming {topic.name} [1]") > 1, "it was never paused"


def test_a_process_that_was_suspended_does_not_take_its_partitions_for_idle(keyline, broker):
    topic = broker.topic(2)
    topic.send(numbered(1, 12, 95), partition=0)
    topic.send(numbered(2, 13), partition=1)
    with live(keyline, windowed(topic, "idle: 2s")) as run:
        run.until_records(1)
        run.process.send_signal(signal.SIGSTOP)
        topic.send(numbered(14, 96), partition=1)
        time.sleep(2.2)
        run.process.send_signal(signal.SIGCONT)
        assert run.until_records(2)[:2] == [{"start": 0, "count": 2}, {"start": 10, "count": 3}]


def test_timers_fire_among_the_records_of_a_lone_partition_as_they_do_for_a_file(keyline, broker):
    topic = broker.topic()
    topic.send(numbered(10, 30, 12, 31, 90))
    text = windowed(topic).replace("tumble: 10s", "session: 5s")
    assert keyline.run(text, "--until-end").records == [{"start": 10, "count": 1}, {"start": 30, "count": 2}]
    assert [reject["position"] for reject in keyline.rejects()] == [f"topic {topic.name}, partition 0, offset 2"]


def test_sessions_and_a_join_of_two_topics_follow_the_slowest_partition(keyline, broker):
    left, right = broker.topic(2), broker.topic(2)
    for topic, partition, times in [
        (left, 0, (1, 3, 100)),
        (left, 1, (20, 100)),
        (right, 0, (100,)),
        (right, 1, (2, 100)),
    ]:
        topic.send((("k" if n < 100 else topic.name, {"n": n}) for n in times), partition=partition)
    steps = """
        - join: other
          as: match
          type: left
          within: 5s
        - aggregate:
            start: epoch_ms($window_start) // 1000
            count: count(*)
            matched: count(match)
          window: {session: 5s}
    """
    other = f"  other: {{read: '{right}', schema: {{n: timestamp(s)}}, time: n, max_delay: 0s}}\n"
    text = windowed(left, steps=steps).replace("sources:\n", "sources:\n" + other)
    found = keyline.run(text, "--until-end").records
    assert found == [{"start": 2, "count": 2, "matched": 2}, {"start": 20, "count": 1, "matched": 0}]
    assert keyline.rejects() == []


def test_keys_expire_while_nothing_arrives_if_time_may_move_on(keyline, broker):
    topic = broker.topic(2)
    topic.send([("a", {"n": 1})])
    steps = "- latest:\n  ttl: 500ms\n- changes"
    with live(keyline, job(topic, steps=steps, source="max_delay: 0s\nidle: 100ms")) as run:
        assert [change["op"] for change in run.until_records(2)] == ["c", "d"]


def test_an_idle_job_takes_no_checkpoints_and_under_a_hundredth_of_a_core(keyline, broker):
    topic, sink = broker.topic(3), broker.topic()
    topic.send(numbered(1, 1000))

    def cpu_seconds(process):
        threads = Path(f"/proc/{process.pid}/task").glob("*/schedstat")
        return sum(int(path.read_text().split()[0]) for path in threads) / 1e9

    with live(keyline, windowed(topic, "idle: 100ms"), "--sink", f"out={sink}", "--checkpoint-every", "100ms") as run:
        sink.values(1)
        time.sleep(1)
        manifest = keyline.folder / "job.state/manifest"
        before = cpu_seconds(run.process), os.stat(manifest).st_mtime_ns
        time.sleep(3)
        assert cpu_seconds(run.process) - before[0] < 0.03
        assert os.stat(manifest).st_mtime_ns == before[1]
