"""`--listen`: metrics, health, the guard and the page."""

import contextlib
import json
import os
import re
import signal
import socket
import threading
import time
from collections import Counter

import pytest

from cli.browser import open_browser
from cli.listening import listening
from cli.runner import TIMEOUT_SECONDS, json_lines, simple_job
from cli.running import wait_until

COUNTS = simple_job("{k: string}", "- key_by: k\n- aggregate: {n: count(*)}\n- updates", read="-")
WINDOWS = simple_job(
    "{k: int, v: int, at: timestamp(s)}",
    """
    - filter: v % 3 <> 0
    - key_by: k
    - set: {big: v * 4000000000000000}
    - aggregate: {top: max(big)}
      window: {tumble: 1000s}
    """,
    read="-",
    source="time: at\nmax_delay: 0s",
    top="on_error: reject",
)


@pytest.mark.threaded
@pytest.mark.parametrize("shards", [1, 3])
def test_each_step_counts_what_a_plain_loop_does(keyline, shards):
    good = [{"k": n % 7, "v": n, "at": n} for n in range(1200)]
    overflowing, late = {"k": 1, "v": 5000, "at": 1200}, {"k": 1, "v": 1, "at": 5}
    kept = sum(one["v"] % 3 != 0 for one in good) + 2
    with listening(keyline, WINDOWS, "--shards", shards, "--state", "saved", "--memory", "100MiB") as job:
        job.feed(json_lines([*good, overflowing, late]) + "junk\n")
        wait_until(lambda: job.metrics()["checkpoints_total",] > 0 and job.metrics()["state_disk_bytes",] > 0)
        metrics, steps = job.metrics(), job.steps()
    flows = {
        name: (metrics["step_records_in_total", name], metrics["step_records_out_total", name])
        + tuple(metrics["step_rejects_total", name, kind] for kind in ("bad", "late"))
        for name in steps
    }
    assert flows == {
        "in": (1203, 1202, 1, 0),
        "main.filter": (1202, kept, 0, 0),
        "main.key_by": (kept, kept, 0, 0),
        "main.set": (kept, kept - 1, 1, 0),
        "main.aggregate": (kept - 1, 7, 0, 1),
        "out": (7, 7, 0, 0),
    }
    assert [step["inputs"] for step in steps.values()] == [[], [0], [1], [2], [3], [4]]
    assert (metrics["rejects_total", "bad"], metrics["rejects_total", "late"]) == (2, 1)
    assert metrics["step_state_keys", "main.aggregate"] == 7 < metrics["step_state_bytes", "main.aggregate"]
    assert metrics["watermark_seconds", "main.aggregate"] == 1200
    assert steps["main.aggregate"]["watermark"]["waiting_for"] == "source in"
    assert metrics["memory_budget_bytes",] == 100 << 20 and metrics["memory_resident_bytes",] > 1 << 20
    assert 0 < metrics["checkpoint_duration_seconds",] <= metrics["checkpoint_seconds_total",]
    buckets = [count for (name, *_), count in metrics.items() if name == "latency_seconds_bucket"]
    assert buckets == sorted(buckets) and buckets[-1] == metrics["latency_seconds_count",] > 0


def test_keys_that_are_deleted_no_longer_count_and_a_file_has_its_lag(keyline):
    text = """
        sources:
          in: {read: "-", key_format: text, value_format: json, schema: {n: int}, envelope: upsert}
          more: {read: more.jsonl, schema: {n: int}}
        sinks:
          out: {from: in, write: out.jsonl, envelope: debezium}
          copy: {from: more, write: copy.jsonl}
    """
    keyline.write("more.jsonl", [{"n": 1}])
    with listening(keyline, text) as job:
        wait_until(lambda: job.status()["sources"][1]["has_ended"])
        job.feed("".join(f'{n}\t{{"n":1}}\n' for n in range(1000)))
        job.feed("".join(f"{n}\t\n" for n in range(400, 2000)))
        job.feed('999\t{"n":2}\n')
        assert job.steps()["in"]["state"]["keys"] == 401
        assert job.metrics()["source_lag_bytes", "more"] == 0


def test_a_watermark_names_the_source_that_is_furthest_behind(keyline):
    text = """
        sources:
          piped: {read: "-", schema: {at: timestamp(s)}, time: at, max_delay: 5s}
          other: {read: other.jsonl, schema: {at: timestamp(s)}, time: at, max_delay: 0s}
        streams:
          both: {from: [piped, other], steps: [{aggregate: {n: count(*)}, window: {tumble: 10s}}]}
        sinks:
          out: {from: both, write: "-"}
    """
    os.mkfifo(keyline.folder / "other.jsonl")
    with open(keyline.folder / "other.jsonl", "r+b", buffering=0) as other, listening(keyline, text) as job:

        def awaited():
            watermark = job.steps()["both.aggregate"]["watermark"]
            return watermark["source"], watermark["time"]

        job.feed('{"at": 50}\n')
        assert awaited() == ("other", None)
        other.write(b'{"at": 30}\n')
        job.until_read(2)
        assert awaited() == ("other", "1970-01-01T00:00:30Z")
        other.write(b'{"at": 70}\n')
        job.until_read(3)
        assert awaited() == ("piped", "1970-01-01T00:00:45Z")


def test_names_stay_text_and_values_from_the_environment_are_not_shown(keyline):
    name = 'a"b\\c\n<é>'
    text = simple_job("{k: string}", "- key_by: k\n- aggregate: {n: count(*)}\n  id: ${STEP}\n- updates", read="-")
    with listening(keyline, text + f"name: {json.dumps(name)}", env={"STEP": "hunter2"}) as job:
        assert job.metrics()["job_info", name] == 1 and job.status()["name"] == name
        assert "${STEP}" in job.steps()
        for path in ("/metrics", "/status", "/tables", "/tables/none/1"):
            assert "hunter2" not in job.ask(path).text


@pytest.mark.release_only
def test_health_fails_while_a_sink_holds_the_job_up(keyline):
    records = [{"k": f"key {n}"} for n in range(200_000)]
    keyline.write("in.jsonl", records)
    with listening(keyline, COUNTS.replace('read: "-"', "read: in.jsonl")) as job:
        assert job.ask("/health").json == job.ask("/healthz").json == {"status": "ok", "troubles": []}
        wait_until(lambda: job.ask("/health").status == 503, pause=0.2)
        assert "to sink `out`" in job.ask("/healthz").text and job.metrics()["healthy",] == 0
        assert job.row("main/key%200") == {"n": 1}
        assert job.process.stdout.read(200_000)
        wait_until(lambda: job.ask("/health").status == 200)


@pytest.mark.threaded
def test_silent_clients_and_many_askers_hold_up_no_one_and_the_job_still_stops(keyline):
    with listening(keyline, COUNTS, "--shards", 2) as job, contextlib.ExitStack() as stack:
        for start in (b"", b"GET /metr", b"GET /metrics HTTP/1.1\r\nHost: localhost\r\n\r\n" * 2000):
            stack.enter_context(socket.create_connection(("127.0.0.1", job.port))).sendall(start)
        job.feed('{"k": "a"}\n')
        seen = [[] for _ in range(6)]
        askers = [
            threading.Thread(target=lambda own=own: own.extend(job.row("main/a")["n"] for _ in range(30)))
            for own in seen
        ]
        for asker in askers:
            asker.start()
        for _ in range(30):
            job.feed('{"k": "a"}\n')
        for asker in askers:
            asker.join()
        assert all(len(own) == 30 and own == sorted(own) for own in seen) and job.row("main/a") == {"n": 31}
        job.process.send_signal(signal.SIGINT)
        assert job.process.wait(TIMEOUT_SECONDS) == 0


def test_a_busy_port_is_refused_before_anything_is_made(keyline):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        assert address in keyline.run(COUNTS, "--listen", address, "--state", "saved", status=2).err
    assert [path.name for path in keyline.folder.iterdir()] == ["job.yaml"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("--listen 192.0.2.1:0", "is not loopback"),
        ("--listen 8080", "needs a host and a port"),
        ("--listen-open", "without a listener"),
        ("--listen 127.0.0.1:0 --listen-token-file none", "cannot read"),
        ("--listen 127.0.0.1:0 --listen-token-file blank", "a token is"),
        ("--listen 127.0.0.1:0 --listen-token-file token --listen-open", "also has a token"),
    ],
)
def test_a_listener_that_is_unsafe_or_unclear_is_refused(keyline, arguments, words):
    keyline.write("blank", " \n")
    keyline.write("token", "sesame\n")
    assert words in keyline.run(COUNTS, *arguments.split(), status=2).err


@pytest.mark.parametrize("is_in_file", [False, True])
def test_with_a_token_only_the_empty_page_is_open(keyline, is_in_file):
    keyline.write("token", "sesame\n")
    arguments, env = (["--listen-token-file", "token"], {}) if is_in_file else ([], {"KEYLINE_LISTEN_TOKEN": "sesame"})
    with listening(keyline, COUNTS, *arguments, env=env) as job:
        for path in ("/metrics", "/health", "/status", "/tables", "/tables/main/a"):
            assert job.ask(path).status == job.ask(path, {"Authorization": "Bearer sesam"}).status == 401
        assert job.ask("/status", {"Authorization": "Bearer sesame", "Host": "jobs.example"}).status == 200
        assert job.ask("/").status == 200


def test_a_page_from_elsewhere_reads_nothing(keyline):
    with listening(keyline, COUNTS) as job:
        for host in ("localhost", f"localhost:{job.port}", f"[::1]:{job.port}"):
            assert job.ask("/status", {"Host": host}).status == 200
        for headers in ({"Host": f"127.0.0.1.site.example:{job.port}"}, {"Origin": "https://site.example"}):
            assert job.ask("/status", headers).status == 403
        assert "Access-Control-Allow-Origin" not in job.ask("/status", {"Origin": "http://localhost:1"}).headers
        assert Counter(job.ask("/status", method=verb).status for verb in ("HEAD", "POST", "PUT")) == {200: 1, 405: 2}
        assert job.ask("/other").status == 404
        page = job.ask("/")
    assert "default-src 'none'" in page.headers["Content-Security-Policy"]
    assert not re.search(r"(src|href)=.(https?:)?//", page.text)


@pytest.mark.release_only
def test_the_page_shows_a_live_job_and_says_when_it_has_gone(keyline):
    name = "<img src=x>&amp;"
    text = COUNTS + f"name: {json.dumps(name)}\non_error: reject"
    with open_browser() as browser, listening(keyline, text, env={"KEYLINE_LISTEN_TOKEN": "sesame"}) as job:

        def shown(selector):
            return browser.execute_script("return document.querySelector(arguments[0]).innerText", selector)

        def send_until(condition):
            while not condition():
                job.process.stdin.write(b'{"k": "<b>"}\n')
                job.process.stdin.flush()
                assert job.process.stdout.readline()
                time.sleep(0.05)

        browser.get(job.url)
        wait_until(lambda: shown("#phase") == "locked")
        browser.find_element("id", "token").send_keys("sesame\n")
        job.process.stdin.write(b"junk\n")
        send_until(lambda: re.search(r"main\.aggregate\s+aggregate\s+[1-9][\d.]*/s.*1 key", shown("#steps"), re.DOTALL))
        assert (shown("#name"), shown("#phase")) == (name, "running") and "1 bad" in shown("#steps")
        assert len(browser.find_elements("css selector", "#lines path")) == 4
        assert "median" in shown("#latency")
        browser.find_element("id", "key").send_keys("<b>\n")
        wait_until(lambda: shown("#row").startswith('{"n":'))
        assert [entry for entry in browser.get_log("browser") if "401" not in entry["message"]] == []

        job.process.kill()
        wait_until(lambda: shown("#phase") == "no answer")
        assert "has ended" in shown("#notices") and "/s" not in shown("#steps")
