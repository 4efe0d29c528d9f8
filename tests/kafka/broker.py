"""A real broker, and an independent client for it."""

import itertools
import json
import os
import random
import signal
import socket
import subprocess
from contextlib import closing, contextmanager

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewPartitions, NewTopic

from cli.runner import ROOT
from cli.running import wait_until

PATIENCE = 60
USER, PASSWORD = "ada", "correct-horse-battery"


def free_ports(count):
    """Consecutive ones, below those that the kernel hands out."""
    while True:
        first = random.SystemRandom().randrange(20000, 32000)
        try:
            for port in range(first, first + count):
                socket.create_server(("127.0.0.1", port)).close()
        except OSError:
            continue
        return range(first, first + count)


def encode(value):
    if value is None or isinstance(value, bytes):
        return value
    return (value if isinstance(value, str) else json.dumps(value)).encode()


class Broker:
    """One node, which listens in plain text, with TLS, and with SASL over TLS."""

    def __init__(self, folder):
        self.folder = folder
        self.numbers = itertools.count()
        plain, controller, tls, sasl = free_ports(4)
        self.address, self.tls_address, self.sasl_address = (f"127.0.0.1:{port}" for port in (plain, tls, sasl))
        self.certificate = folder / "certificate.pem"
        key = folder / "key.pem"
        request = "openssl req -x509 -newkey rsa:2048 -noenc -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
        subprocess.run([*request.split(), "-keyout", key, "-out", self.certificate], check=True, capture_output=True)
        (folder / "keystore.pem").write_text(key.read_text() + self.certificate.read_text())
        (folder / "port").write_text(str(plain))
        login = f'org.apache.kafka.common.security.plain.PlainLoginModule required user_{USER}="{PASSWORD}";'
        (folder / "extra.properties").write_text(
            f"listeners=PLAINTEXT://{self.address},CONTROLLER://127.0.0.1:{controller},"
            f"SSL://{self.tls_address},SASL_SSL://{self.sasl_address}\n"
            f"ssl.keystore.type=PEM\nssl.keystore.location={folder}/keystore.pem\n"
            f"sasl.enabled.mechanisms=PLAIN\nlistener.name.sasl_ssl.plain.sasl.jaas.config={login}\n"
            "log.cleaner.backoff.ms=200\ntransaction.abort.timed.out.transaction.cleanup.interval.ms=500\n"
            # So that a node which was killed may register again at once.
            "broker.session.timeout.ms=4000\nbroker.heartbeat.interval.ms=500\n"
        )
        self.settings = {"bootstrap.servers": self.address, "log_level": 0, "reconnect.backoff.max.ms": 200}

    def start(self):
        printed = subprocess.check_output([ROOT / "tools/kafka", "start", self.folder], text=True)
        assert printed == self.address + "\n"
        self.admin = AdminClient(self.settings)

    def stop(self):
        subprocess.run([ROOT / "tools/kafka", "stop", self.folder], check=True)

    def signal(self, number):
        os.kill(int((self.folder / "pid").read_text()), number)

    def kill(self):
        self.signal(signal.SIGKILL)
        self.stop()

    @contextmanager
    def suspended(self):
        self.signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self.signal(signal.SIGCONT)

    def topic(self, partitions=1, **config):
        """A new one. Underscores in the names of settings stand for dots."""
        name = f"t{next(self.numbers)}"
        config = {key.replace("_", "."): value for key, value in config.items()}
        self.admin.create_topics([NewTopic(name, partitions, config=config)])[name].result(PATIENCE)
        return Topic(self, name).having(partitions)

    def producer(self, **settings):
        return Producer(self.settings | {"enable.idempotence": True, "partitioner": "murmur2_random"} | settings)

    def transaction(self):
        """A producer that has begun one."""
        producer = self.producer(**{"transactional.id": f"test{next(self.numbers)}"})
        producer.init_transactions(PATIENCE)
        producer.begin_transaction()
        return producer

    def consumer(self, **settings):
        quick = {
            "group.id": "reader",
            "enable.auto.commit": False,
            "enable.partition.eof": True,
            "fetch.wait.max.ms": 10,
        }
        return closing(Consumer(self.settings | quick | settings))


class Topic:
    def __init__(self, broker, name):
        self.broker = broker
        self.name = name
        self.address = f"kafka://{broker.address}/{name}"

    def __str__(self):
        return self.address

    def partitions(self):
        return len(self.broker.admin.list_topics(self.name, PATIENCE).topics[self.name].partitions)

    def having(self, partitions):
        wait_until(lambda: self.partitions() == partitions)
        return self

    def grow(self, partitions):
        self.broker.admin.create_partitions([NewPartitions(self.name, partitions)])[self.name].result(PATIENCE)
        self.having(partitions)

    def send(self, values, *, producer=None, **same):
        """Values, or pairs of key and value, with the same partition, timestamp or headers."""
        self.send_each(
            (same | (dict(zip(("key", "value"), one)) if isinstance(one, tuple) else {"value": one}) for one in values),
            producer,
        )

    def send_each(self, messages, producer=None):
        producer = self.broker.producer() if producer is None else producer
        failures = []
        for number, message in enumerate(messages, 1):
            encoded = message | {"key": encode(message.get("key")), "value": encode(message.get("value"))}
            producer.produce(self.name, **encoded, on_delivery=lambda error, _: error and failures.append(error))
            if number % 50_000 == 0:
                producer.flush(PATIENCE)
        assert producer.flush(PATIENCE) == 0 and not failures

    def messages(self, isolation="read_committed"):
        """All that a reader can see now, partition by partition."""
        unfinished = set(range(self.partitions()))
        found = []
        with self.broker.consumer(**{"isolation.level": isolation, "queued.min.messages": 10_000_000}) as consumer:
            consumer.assign([TopicPartition(self.name, partition, OFFSET_BEGINNING) for partition in unfinished])
            while unfinished:
                message = consumer.poll(PATIENCE)
                if message.error() is None:
                    found.append(message)
                else:
                    assert message.error().code() == KafkaError._PARTITION_EOF, message.error()
                    unfinished.discard(message.partition())
        return sorted(found, key=lambda message: message.partition())

    def pairs(self, at_least=0):
        """Keys as bytes, and values as JSON. It waits for that many, since a commit takes a moment to show."""
        found = []

        def look():
            found[:] = [(one.key(), one.value() and json.loads(one.value())) for one in self.messages()]
            return len(found) >= at_least

        wait_until(look, pause=0.1)
        return found

    def values(self, at_least=0):
        return [value for _, value in self.pairs(at_least)]

    def group_offsets(self, group):
        with self.broker.consumer(**{"group.id": group}) as consumer:
            asked = [TopicPartition(self.name, partition) for partition in range(self.partitions())]
            return [found.offset for found in consumer.committed(asked, PATIENCE)]
