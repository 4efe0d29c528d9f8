"""A broker of the benchmark's own, and Confluent's client to fill and read its topics."""

import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from confluent_kafka import OFFSET_BEGINNING, Consumer, Producer, TopicPartition
from confluent_kafka.admin import AdminClient
from confluent_kafka.cimpl import NewTopic

from . import process
from .process import BenchError
from .programs import BENCH

PARTITIONS = 4
VALUE = b'{"page":"/products/1234","agent":"browser","bytes":5120}'
PATIENCE_SECONDS = 60


def key_of(number: int, keys: int) -> bytes:
    return b"user-%d" % (number * 7919 % keys)


@dataclass(frozen=True)
class Broker:
    address: str

    def create(self, topic: str) -> str:
        admin = AdminClient({"bootstrap.servers": self.address})
        admin.create_topics([NewTopic(topic, PARTITIONS)])[topic].result()
        return topic

    def fill(self, topic: str, records: int, keys: int) -> str:
        producer = self._producer(linger_ms=50)
        for number in range(records):
            producer.produce(topic, VALUE, key_of(number, keys))
            if number % 50_000 == 0:
                producer.flush()
        producer.flush()
        return topic

    def last_counts(self, topic: str) -> Counter[bytes]:
        """Raises `BenchError` unless each key's committed counts are 1, 2, 3 and so on."""
        counts: Counter[bytes] = Counter()
        consumer = self._consumer(topic, "read_committed", ends=True)
        ended = 0
        while ended < PARTITIONS:
            for message in consumer.consume(10_000, 0.1):
                key, value = message.key(), message.value()
                if message.error() or key is None or value is None:
                    ended += 1
                    continue
                counts[key] += 1
                if int.from_bytes(value) != counts[key]:
                    raise BenchError(f"a count of {key!r} in {topic} is missing or repeated")
        consumer.close()
        return counts

    def paced(self, source: str, sink: str, records: int, per_second: int) -> list[list[float]]:
        """Sends records of one key each, and gives the seconds from when each was due to its count, for an uncommitted
        and for a committed reader. The clock starts once the first has its count."""
        producer = self._producer(linger_ms=0)
        with ThreadPoolExecutor() as pool:
            readers = [
                pool.submit(self._arrivals, sink, level, records) for level in ("read_uncommitted", "read_committed")
            ]
            producer.produce(source, VALUE, b"0")
            self._arrivals(sink, "read_committed", 1)
            start = time.monotonic()
            for number in range(1, records):
                time.sleep(max(0, start + number / per_second - time.monotonic()))
                producer.produce(source, VALUE, b"%d" % number)
            producer.flush()
            return [
                [at - start - n / per_second for n, at in sorted(reader.result().items())[1:]] for reader in readers
            ]

    def _arrivals(self, topic: str, level: str, records: int) -> dict[int, float]:
        consumer = self._consumer(topic, level, ends=False)
        arrivals: dict[int, float] = {}
        while len(arrivals) < records:
            message = consumer.poll(PATIENCE_SECONDS)
            if message is None:
                raise BenchError(f"no count came to {topic} for {PATIENCE_SECONDS} seconds")
            arrivals[int(message.key() or b"")] = time.monotonic()
        consumer.close()
        return arrivals

    def _producer(self, linger_ms: int) -> Producer:
        settings = {"partitioner": "murmur2_random", "linger.ms": linger_ms, "socket.nagle.disable": True}
        return Producer({"bootstrap.servers": self.address, **settings})

    def _consumer(self, topic: str, level: str, ends: bool) -> Consumer:
        settings = {"group.id": "bench", "enable.auto.commit": False, "fetch.queue.backoff.ms": 1}
        consumer = Consumer(
            {"bootstrap.servers": self.address, "isolation.level": level, "enable.partition.eof": ends, **settings}
        )
        consumer.assign([TopicPartition(topic, partition, OFFSET_BEGINNING) for partition in range(PARTITIONS)])
        return consumer


@contextmanager
def broker(folder: Path) -> Iterator[Broker]:
    tool = BENCH.parent / "tools/kafka"
    try:
        yield Broker(
            process.run([tool, "start", folder], {"KAFKA_JAVA_OPTIONS": "-XX:+UseParallelGC -Xmx1g"}).stdout.strip()
        )
    finally:
        process.run([tool, "stop", folder])
