"""Lines over TCP, from real clients and to real peers."""

import contextlib
import fcntl
import itertools
import signal
import socket
import struct
import termios
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from cli.live import PATIENCE_SECONDS, SILENT_SENSOR, both_reactors, core_share, is_silent, next_records, stop
from cli.logs import append, await_output, following, numbered, written
from cli.runner import read_json_lines, simple_job
from cli.running import MIB, Peak, running, wait_until


@pytest.fixture
def reserved():
    """A socket that holds a free port, and refuses callers until it or the job listens there."""
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        holder.settimeout(PATIENCE_SECONDS)
        yield holder


def address_of(reserved):
    return f"tcp://127.0.0.1:{reserved.getsockname()[1]}"


def client_of(reserved, process):
    while True:
        assert process.poll() is None, process.stderr.read().decode()
        with contextlib.suppress(ConnectionRefusedError):
            return socket.create_connection(reserved.getsockname(), PATIENCE_SECONDS)
        time.sleep(0.01)


def reset(connection):
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    connection.close()


def listening(reserved, schema="{n: int}", steps="", source="", write='"-"'):
    return simple_job(schema, steps, read=address_of(reserved), source=source).replace('"-"', write)


@both_reactors
def test_lines_of_many_clients_are_each_read_whole_and_in_their_order(keyline, reserved, reactor):
    keyline.write("job.yaml", listening(reserved, write="out.jsonl"))
    clients, each = 60, 300
    with running(keyline, "--shards", "3", env=reactor) as process, client_of(reserved, process) as silent:
        silent.sendall(b'{"n":')
        senders = [(client_of(reserved, process), numbered(*range(n, clients * each, clients))) for n in range(clients)]
        for begin in range(0, each * 13, 257):
            for connection, text in senders:
                connection.sendall(text[:-1][begin : begin + 257].encode())
        for connection, _ in senders:
            connection.close()
        await_output(keyline, process, clients * each)
        stop(process)
    numbers = written(keyline)
    for n in range(clients):
        assert [one for one in numbers if one % clients == n] == list(range(n, clients * each, clients))
    assert [(reject["record"], reject["reason"]) for reject in keyline.rejects()] == [
        ('{"n":', "the connection was cut before this line had ended")
    ]


def test_bad_input_is_set_aside_with_its_client_and_line(keyline, reserved):
    keyline.write("job.yaml", listening(reserved, steps="- set: {n: n + 1}"))
    with running(keyline) as process, client_of(reserved, process) as client:
        client.sendall(b'nonsense\n{"n":1}\n{"n":"x"}\n{"n":9223372036854775807}\n\xff\n')
        client.sendall(b'{"n":"' + b"y" * (65 * MIB) + b'"}\n{"n":2}\n{"n":[]}\n{"n":3}\n')
        assert next_records(process, 3) == [{"n": 2}, {"n": 3}, {"n": 4}]
        place = f"127.0.0.1:{client.getsockname()[1]}"
        stop(process)
    rejects = keyline.rejects()
    assert [reject["position"] for reject in rejects] == [f"{place}:{line}" for line in [1, 3, 4, 5, 6, 8]]
    assert "64 MiB" in rejects[4]["reason"]
    assert len(rejects[4]["record"]) < 2000


def test_a_bad_record_of_a_file_still_stops_a_job_that_also_listens(keyline, reserved):
    job = listening(reserved).replace("streams:", "  file: {read: in.jsonl, schema: {n: int}}\nstreams:")
    outcome = keyline.run(job + "  other: {from: file, write: other.jsonl}\n", records=[{"n": "x"}], status=1)
    assert "in.jsonl:1" in outcome.err


def test_each_connection_has_its_own_csv_header(keyline, reserved):
    keyline.write("job.yaml", listening(reserved, source="format: csv", write="out.jsonl"))
    with running(keyline) as process:
        for text in [b"x,n\na,1\n", b"no,header\n", b'n,x\n5,"open\n', b"\xff\xfea\x00", b'n;x\n2;"a\nb"\n3;c']:
            with client_of(reserved, process) as client:
                client.sendall(text)
                client.shutdown(socket.SHUT_WR)
                assert client.recv(1) == b""
        stop(process)
    assert written(keyline) == [1, 2, 3]
    assert len(keyline.rejects()) == 3


@both_reactors
def test_a_session_of_arrival_times_closes_by_the_clock(keyline, reserved, reactor):
    keyline.write("job.yaml", listening(reserved, "{sensor: string}", SILENT_SENSOR))
    with running(keyline, env=reactor) as process, client_of(reserved, process) as client:
        for _ in range(2):
            sent = time.monotonic()
            client.sendall(b'{"sensor":"a"}\n' * 2)
            assert next_records(process) == [{"sensor": "a", "readings": 2}]
            assert time.monotonic() - sent >= 0.3


def test_a_record_has_the_time_of_its_arrival(keyline, reserved):
    keyline.write("job.yaml", listening(reserved, steps="- map: {at: epoch_ms($time)}"))
    with running(keyline) as process, client_of(reserved, process) as client:
        before = time.time()
        client.sendall(b"{}\n")
        assert int(before * 1000) <= next_records(process)[0]["at"] <= time.time() * 1000


def test_with_its_own_time_a_source_needs_idle_to_close_a_session(keyline, reserved):
    source = "time: at\nmax_delay: 0s\n"
    for idle in ["", "idle: 50ms"]:
        job = listening(reserved, "{sensor: string, at: timestamp(s)}", SILENT_SENSOR, source + idle)
        keyline.write("job.yaml", job)
        with running(keyline) as process, client_of(reserved, process) as client:
            if idle:
                assert next_records(process) == [{"sensor": "a", "readings": 1}]
            else:
                client.sendall(b'{"sensor":"a"}\n{"sensor":"a","at":1}\n')
                assert is_silent(process, 0.8)
            stop(process)
    assert "no time" in keyline.rejects()[0]["reason"]


@pytest.mark.release_only
def test_an_idle_listener_uses_under_a_hundredth_of_a_core(keyline, reserved):
    keyline.write("job.yaml", listening(reserved, "{sensor: string}", SILENT_SENSOR))
    with running(keyline, "--shards", "2") as process, client_of(reserved, process):
        assert core_share(process, 3) < 0.01


@both_reactors
def test_overload_stops_the_reading_and_a_stop_loses_nothing_that_was_sent(keyline, reserved, reactor):
    keyline.write("job.yaml", listening(reserved, "{n: int, pad: string}"))
    with running(keyline, env=reactor) as process, client_of(reserved, process) as client:
        client.settimeout(1)
        sent = 0
        with pytest.raises(TimeoutError):
            while sent < 20_000:
                client.sendall(b'{"n":%d,"pad":"%s"}\n' % (sent, b"x" * 10_000))
                sent += 1
        numbers = [read_json_lines(process.stdout.readline())[0]["n"] for _ in range(sent - 5)]
        process.send_signal(signal.SIGTERM)
        numbers += [record["n"] for record in read_json_lines(process.stdout.read())]
        assert process.wait() == 0
    assert numbers == list(range(sent))


@both_reactors
def test_a_stop_reads_all_that_has_arrived_however_slow_the_job_is(keyline, reserved, reactor):
    keyline.write("job.yaml", listening(reserved, "{n: int, pad: string}"))
    line = b'{"n":1,"pad":"%s"}\n' % (b"x" * 10_000)
    with running(keyline, "--checkpoint-every", "1h", env=reactor) as process, client_of(reserved, process) as client:
        client.settimeout(1)
        sent = 0
        with pytest.raises(TimeoutError):
            while True:
                sent += client.send(line[sent % len(line) :])
        unsent = struct.unpack("i", fcntl.ioctl(client, termios.TIOCOUTQ, bytes(4)))[0]
        process.send_signal(signal.SIGTERM)
        time.sleep(2.5)
        assert process.stdout.read().count(b"\n") >= (sent - unsent) // len(line)
        assert process.wait() == 0


@pytest.mark.release_only
def test_clients_that_never_end_their_lines_cost_bounded_memory(keyline, reserved):
    keyline.write("job.yaml", listening(reserved))
    with running(keyline) as process, contextlib.ExitStack() as stack:
        for _ in range(100):
            hoarder = stack.enter_context(client_of(reserved, process))
            hoarder.setblocking(False)
            with contextlib.suppress(OSError):
                hoarder.sendall(b"x" * (3 * MIB))
        with client_of(reserved, process) as client:
            client.sendall(b'{"n":1}\n')
            assert next_records(process) == [{"n": 1}]
        peak = Peak(process)
        peak.look()
        assert peak.bytes < 128 * MIB


@pytest.mark.parametrize(
    ("read", "source", "message"),
    [
        ("tcp://192.0.2.1:9000", "", "`open: true`"),
        ("tcp://127.0.0.1", "", "needs a host and a port"),
        (["tcp://127.0.0.1:1", "in.jsonl"], "", "one address"),
        ("tcp://127.0.0.1:1", "format: avro", "has none"),
        ("tcp://127.0.0.1:1", "format: {type: csv, encoding: utf-16}", "UTF-8"),
        ("tcp://127.0.0.1:1", "follow: true", "only files"),
        ("tcp://127.0.0.1:1", "time: at", "needs `max_delay`"),
    ],
)
def test_what_cannot_work_is_refused(keyline, read, source, message):
    job = simple_job("{sensor: string, at: timestamp}", SILENT_SENSOR, read=read, source=source)
    assert message in keyline.check(job, status=2).err


def test_an_open_address_passes_the_check_and_a_port_in_use_is_refused(keyline, reserved):
    assert "stream of" in keyline.check(simple_job("{n: int}", read="tcp://192.0.2.1:9000", source="open: true")).out
    reserved.listen()
    assert "cannot listen at" in keyline.run(listening(reserved), status=2).err


def sending(reserved, sink=""):
    return f"sources:\n  in: {{read: in.jsonl, schema: {{n: int}}}}\nsinks:\n  out: {{from: in, write: '{address_of(reserved)}'{sink}}}\n"


def accept(reserved):
    connection = reserved.accept()[0]
    connection.settimeout(PATIENCE_SECONDS)
    return connection


def received(connection):
    with connection, connection.makefile() as text:
        return text.read()


@both_reactors
def test_a_sink_waits_for_its_peer_and_says_so(keyline, reserved, reactor):
    keyline.write("job.yaml", sending(reserved))
    keyline.write("in.jsonl", numbered(*range(100_000)))
    with running(keyline, env=reactor) as process:
        assert f"waiting for {address_of(reserved)}" in process.stderr.readline().decode()
        reserved.listen()
        assert received(accept(reserved)) == numbered(*range(100_000))
        assert process.wait(PATIENCE_SECONDS) == 0


@both_reactors
@pytest.mark.parametrize("count", [2_000, 300_000])
def test_what_a_broken_connection_held_is_sent_again_after_a_header(keyline, reserved, reactor, count):
    keyline.write("job.yaml", sending(reserved, ", format: csv"))
    keyline.write("in.jsonl", numbered(*range(count)))
    reserved.listen()
    with running(keyline, env=reactor) as process:
        texts = []
        for _ in range(2):
            with accept(reserved) as connection:
                texts.append(connection.recv(1000, socket.MSG_WAITALL).decode())
                connection.recv(1, socket.MSG_PEEK)
        texts.append(received(accept(reserved)))
        assert process.wait(PATIENCE_SECONDS) == 0
    assert all(text.startswith("n\n") for text in texts)
    assert {int(line) for text in texts for line in text.split("\n")[1:-1]} == set(range(count))


def test_all_that_lay_in_the_grown_buffer_of_a_fast_peer_is_sent_again(keyline, reserved):
    keyline.write("job.yaml", simple_job("", read="-", source="format: text").replace('"-"}', '"-", format: text}'))
    reserved.listen()
    lines = (b"%09d%s\n" % (n, b"x" * 99_990) for n in itertools.count())
    with (
        running(keyline, "--sink", f"out={address_of(reserved)}") as process,
        ThreadPoolExecutor() as pool,
        accept(reserved) as first,
    ):
        # A low-water mark makes Linux grow the buffer as it does for a fast reader.
        first.setsockopt(socket.SOL_SOCKET, socket.SO_RCVLOWAT, 14 * MIB)
        pool.submit(lambda: (process.stdin.writelines(itertools.islice(lines, 400)), process.stdin.close()))
        assert b"takes nothing" in process.stderr.readline()
        reset(first)
        assert [int(line[:9]) for line in received(accept(reserved)).splitlines()] == list(range(400))
        assert process.wait(PATIENCE_SECONDS) == 0


def test_a_peer_that_ends_its_side_and_dies_with_records_unread_gets_them_again(keyline, reserved):
    keyline.write("job.yaml", following(write=f"'{address_of(reserved)}'"))
    append(keyline.folder / "logs/app.log", numbered(1))
    reserved.listen()
    with running(keyline):
        with accept(reserved) as connection:
            connection.recv(1, socket.MSG_PEEK)
            connection.shutdown(socket.SHUT_WR)
            time.sleep(0.2)
        append(keyline.folder / "logs/app.log", numbered(2))
        with accept(reserved) as connection, connection.makefile() as text:
            assert text.readline() + text.readline() == numbered(1, 2)


def test_a_peer_that_takes_nothing_holds_the_job_back_and_is_named(keyline, reserved):
    keyline.write(
        "job.yaml", "sources:\n  in: {read: in.txt, format: text}\nsinks:\n  out: {from: in, write: out.csv}\n"
    )
    text = ("x" * 999 + "\n") * 20_000
    keyline.write("in.txt", text)
    reserved.listen()
    with running(keyline, "--sink", f"out={address_of(reserved)}") as process:
        assert b"takes nothing" in process.stderr.readline()
        assert received(accept(reserved)) == "line\n" + text
        assert process.wait(PATIENCE_SECONDS) == 0


def test_a_peer_that_only_reads_is_not_taken_for_gone(keyline, reserved):
    keyline.write("job.yaml", following(write=f"'{address_of(reserved)}'"))
    reserved.listen()
    with running(keyline) as process:
        connection = accept(reserved)
        connection.sendall(b"hello\n")
        connection.shutdown(socket.SHUT_WR)
        with connection, connection.makefile() as text:
            for n in range(3):
                time.sleep(0.05)
                append(keyline.folder / "logs/app.log", numbered(n))
                assert text.readline() == numbered(n)
        stop(process)


def test_a_record_for_a_peer_that_has_left_reaches_the_next(keyline, reserved):
    keyline.write("job.yaml", following(write=f"'{address_of(reserved)}'"))
    reserved.listen()
    with running(keyline):
        for n in range(3):
            append(keyline.folder / "logs/app.log", numbered(n))
            with accept(reserved) as connection, connection.makefile() as text:
                assert text.readline() == numbered(n)
            time.sleep(0.2)


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_what_an_absent_peer_is_owed_is_kept_for_the_next_run(keyline, reserved, ending):
    keyline.write("job.yaml", following(write=f"'{address_of(reserved)}'"))
    count = 100_000 if ending == signal.SIGTERM else 10
    keyline.write("logs/app.log", numbered(*range(count)))
    with running(keyline, "--checkpoint-every", "10ms") as process:
        assert b"waiting for" in process.stderr.readline()
        if ending == signal.SIGKILL:
            wait_until(lambda: "still to send" in keyline.call("state", "job.state").out)
        process.send_signal(ending)
        assert process.wait(PATIENCE_SECONDS) == (0 if ending == signal.SIGTERM else -ending)
    reserved.listen()
    with running(keyline, "--until-end") as process:
        assert received(accept(reserved)) == numbered(*range(count))
        assert process.wait(PATIENCE_SECONDS) == 0


def test_a_job_that_ends_fails_if_it_is_stopped_before_its_peer_has_come(keyline, reserved):
    keyline.write("job.yaml", sending(reserved))
    keyline.write("in.jsonl", numbered(1))
    with running(keyline) as process:
        assert b"waiting for" in process.stderr.readline()
        process.send_signal(signal.SIGINT)
        assert process.wait(PATIENCE_SECONDS) == 1
        assert b"before this peer had taken all records" in process.stderr.read()


def test_every_record_arrives_through_kills_and_resets(keyline, reserved):
    count = 200_000
    keyline.write("job.yaml", sending(reserved))
    keyline.write("in.jsonl", numbered(*range(count)))
    reserved.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 16)
    reserved.listen()
    texts = []
    options = ["--state", "saved", "--checkpoint-every", "5ms"]
    with running(keyline, *options) as process:
        connection = accept(reserved)
        texts.append(connection.recv(50_000, socket.MSG_WAITALL).decode())
        reset(connection)
        connection = accept(reserved)
        start = connection.recv(600_000, socket.MSG_WAITALL).decode()
    texts.append(start + received(connection))
    with running(keyline, *options) as process:
        texts.append(received(accept(reserved)))
        assert process.wait(PATIENCE_SECONDS) == 0
    assert {line + "\n" for text in texts for line in text.split("\n")[:-1]} == {numbered(n) for n in range(count)}
