"""Stopping and resuming, and what a job refuses to resume from."""

import re
import resource
import shutil
import signal

import pytest

from cli.runner import TIMEOUT_SECONDS, json_lines, read_json_lines, simple_job
from cli.running import contents, run_and_stop, running, send, states, wait_until

WINDOWS = """
sources:
  in:
    read: "-"
    schema: {who: string, at: timestamp(s)}
    time: at
    max_delay: 0s
streams:
  main:
    from: in
    steps:
      - aggregate: {people: count(distinct who)}
        window: {tumble: 10s}
sinks:
  out: {from: main, write: out.jsonl}
  echo: {from: in, write: "-"}
"""

# Standard input keeps it going when the file has been read.
TWO_SOURCES = """
sources:
  file: {read: in.jsonl, schema: {k: int}, key: k}
  in: {read: "-", schema: {k: int}}
streams:
  main:
    from: file
    steps:
      - aggregate: {k: $key, n: count(*)}
      - updates
sinks:
  out: {from: main, write: out.jsonl}
  echo: {from: in, write: "-"}
"""
COUNTS = [{"k": 1, "n": 1}, {"k": 2, "n": 1}, {"k": 1, "n": 2}]


def visits(*pairs):
    return [{"who": who, "at": at} for who, at in pairs]


@pytest.mark.parametrize("by", [signal.SIGKILL, signal.SIGINT, signal.SIGTERM], ids=lambda number: number.name)
@pytest.mark.threaded
def test_windows_sets_and_the_watermark_survive(keyline, by):
    keyline.write("job.yaml", WINDOWS)
    with running(keyline, "--state", "saved", "--checkpoint-every", "20ms", "--shards", 3) as process:
        send(process, visits(("x", 1), ("y", 2), ("x", 12)))
        if by == signal.SIGKILL:
            wait_until(lambda: "00:00:12Z" in keyline.call("state", "saved").out)
        process.send_signal(by)
        assert process.wait(TIMEOUT_SECONDS) == (-by if by == signal.SIGKILL else 0)
        assert by == signal.SIGKILL or process.stderr.read().startswith(b"stopped: 3 records in")
    assert not (keyline.folder / "out.jsonl").exists()
    outcome = keyline.run(WINDOWS, "--state", "saved", "--shards", 2, stdin=json_lines(visits(("z", 3), ("y", 13))))
    assert "resumed and done: 2 records in" in outcome.err
    assert read_json_lines(keyline.read("out.jsonl")) == [{"people": 2}, {"people": 2}]
    assert [reject["kind"] for reject in keyline.rejects()] == ["late"]


def test_a_count_goes_on_after_a_filter_and_a_sink_are_added(keyline):
    steps = "- aggregate: {n: count(*)}\n- updates"
    run_and_stop(keyline, simple_job("{v: int}", steps, read="-"), [{"v": 1}] * 3)
    edited = simple_job("{v: int}", "- filter: v > 0\n" + steps, read="-") + "  copy: {from: main, write: copy.jsonl}\n"
    assert keyline.run(edited, "--state", "saved", stdin='{"v":1}\n').records == [{"n": 4}]
    assert keyline.read("copy.jsonl") == '{"n":4}\n'


def stop_when_the_file_is_read(keyline):
    keyline.write("job.yaml", TWO_SOURCES)
    keyline.write("in.jsonl", [{"k": 1}, {"k": 2}, {"k": 1}])
    with running(keyline, "--state", "saved", "--checkpoint-every", "20ms") as process:
        send(process, [{"k": 0}])
        wait_until(lambda: "read to the end" in keyline.call("state", "saved").out)
        process.terminate()
        assert process.wait(TIMEOUT_SECONDS) == 0


def replace_in(name, old, new):
    def change(folder):
        content = (folder / name).read_bytes()
        assert old in content
        (folder / name).write_bytes(content.replace(old, new))

    return change


def flip_a_bit(pattern):
    def change(folder):
        path = min(folder.glob(pattern))
        content = bytearray(path.read_bytes())
        content[len(content) // 2] ^= 1
        path.write_bytes(content)

    return change


REFUSALS = {
    "changed step": (replace_in("job.yaml", b"count(*)", b"sum(k)"), 'step "main.aggregate" has changed'),
    "added ttl": (replace_in("job.yaml", b"- updates", b"  ttl: 1h\n      - changes"), '"main.aggregate" has changed'),
    "renamed step": (replace_in("job.yaml", b"main", b"other"), '"main.aggregate" has saved state, but is not in'),
    "other input": (replace_in("job.yaml", b"read: in.jsonl", b"read: [in.jsonl, more.jsonl]"), 'source "file" now'),
    "changed input": (replace_in("in.jsonl", b"2", b"3"), 'input in.jsonl of source "file"'),
    "changed output": (replace_in("out.jsonl.partial", b"2", b"3"), "out.jsonl"),
    "lost output": (lambda folder: (folder / "out.jsonl.partial").unlink(), "out.jsonl"),
    "damaged manifest": (flip_a_bit("saved/manifest"), "saved: the checkpoint is damaged"),
    "damaged store": (flip_a_bit("saved/store-*/*.sst"), "saved: the checkpoint is damaged"),
    "lost store": (lambda folder: shutil.rmtree(min(folder.glob("saved/store-*"))), "saved: the checkpoint is damaged"),
    "newer format": (replace_in("saved/manifest", b"keyline state 1", b"keyline state 2"), "format 2, which is newer"),
}


@pytest.mark.parametrize(("change", "cause"), REFUSALS.values(), ids=REFUSALS)
def test_a_refusal_names_its_cause_and_alters_nothing(keyline, change, cause):
    stop_when_the_file_is_read(keyline)
    keyline.write("more.jsonl", [{"k": 3}])
    change(keyline.folder)
    before = contents(keyline.folder)
    message = keyline.call("run", "job.yaml", "--state", "saved", status=2).err
    assert cause in message
    assert "help: " in message
    assert contents(keyline.folder) == before


def test_a_second_process_is_refused_and_the_first_goes_on(keyline):
    job = simple_job("{v: int}", "- aggregate: {n: count(*)}\n- updates", read="-")
    keyline.write("job.yaml", job)
    with running(keyline, "--state", "saved", "--checkpoint-every", "1h") as first:
        send(first, [{"v": 1}])
        before = contents(keyline.folder)
        assert "saved: the state folder is locked" in keyline.run(job, "--state", "saved", status=2).err
        assert contents(keyline.folder) == before
        assert send(first, [{"v": 1}]) == '{"n":2}\n'


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ([], COUNTS),
        (["file"], [*COUNTS, {"k": 1, "n": 3}, {"k": 2, "n": 2}, {"k": 1, "n": 4}]),
        (["file", "main.aggregate"], COUNTS + COUNTS),
        (["file", "main.aggregate", "out"], COUNTS),
        (["out"], []),
    ],
)
def test_reset_drops_only_what_it_names(keyline, names, expected):
    stop_when_the_file_is_read(keyline)
    keyline.run(TWO_SOURCES, "--state", "saved", *(f"--reset={name}" for name in names))
    assert read_json_lines(keyline.read("out.jsonl")) == expected


def test_a_reset_of_an_unknown_name_is_refused(keyline):
    stop_when_the_file_is_read(keyline)
    refusal = keyline.run(TWO_SOURCES, "--state", "saved", "--reset", "main.agregate", status=2).err
    assert 'did you mean "main.aggregate"?' in refusal
    assert len(states(keyline, "main.aggregate")) == 2


@pytest.mark.parametrize(("ending", "culprit"), [("- updates", "out.jsonl"), ("- updates\n- filter: n > 1", "saved/")])
def test_a_full_disk_stops_the_job_and_it_resumes_whole(keyline, ending, culprit):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    steps = "- aggregate: {n: count(*), hash: sha256(first(k)::string), kept: max(sha256(k::string))}\n" + ending
    job = simple_job("{k: int}", steps, source="key: k")
    unbroken = keyline.run(job, records=[{"k": k % 40_000} for k in range(40_050)]).out
    # Standard input stays open, so that the job cannot finish before it has saved its state.
    job = job.replace("sources:\n", 'sources:\n  open: {read: "-", format: text}\n')
    keyline.write("job.yaml", job + '  echo: {from: open, write: "-"}\n')
    arguments = ("--state", "saved", "--checkpoint-every", "5ms", "--sink", "out=out.jsonl")
    with running(keyline, *arguments, preexec_fn=limit_files) as process:
        assert process.wait(TIMEOUT_SECONDS) == 1
        assert re.search(f"{culprit}.*File too large", process.stderr.read().decode())
    keyline.call("run", "job.yaml", *arguments)
    assert keyline.read("out.jsonl") == unbroken


def test_a_disk_that_is_full_at_a_restart_is_named_as_the_cause(keyline):
    job = simple_job("{k: int}", "- aggregate: {n: count(*)}\n- updates", read="-", source="key: k")
    run_and_stop(keyline, job, [{"k": 1}])
    with running(
        keyline, "--state", "saved", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
    ) as process:
        assert re.search("saved/work.*File too large", process.communicate(b'{"k":1}\n')[1].decode())
    assert run_and_stop(keyline, job, [{"k": 1}]).records == [{"n": 2}]
