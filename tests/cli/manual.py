"""Reads the examples of a page of Markdown, and plays them as a reader would. CONTRIBUTING.md lists the kinds."""

import contextlib
import os
import re
import shlex
import shutil
import signal
import socket
import subprocess
import textwrap
from dataclasses import dataclass

from cli.runner import BINARY, ROOT, TIMEOUT_SECONDS

PAGES = sorted([*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md")])
WITH_KEYLINE = os.environ | {"PATH": f"{BINARY.parent}:{os.environ['PATH']}"}
NEXT_COMMAND = "\x1e"


@dataclass
class Block:
    place: str
    language: str
    marks: dict
    text: str

    @property
    def is_job(self):
        return self.language == "yaml" and all(
            re.search(f"^{name}:", self.text, re.MULTILINE) for name in ("sources", "sinks")
        )


def blocks(page, text=None):
    text = text or page.read_text()
    for found in re.finditer(r"^ *```(\w*)(.*)\n((?s:.*?))^ *```$", text, re.MULTILINE):
        line = text.count("\n", 0, found.start()) + 1
        marks = dict(mark.split("=") for mark in found[2].split())
        yield Block(f"{page.relative_to(ROOT)}:{line}", found[1], marks, textwrap.dedent(found[3]))


def with_free_ports(text):
    port = re.compile(r"(127\.0\.0\.1:|localhost:|PORT=)(\d+)")
    with contextlib.ExitStack() as held:
        free = {
            number: held.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
            for _, number in port.findall(text)
        }
    return port.sub(lambda found: f"{found[1]}{free[found[2]]}", text)


def commands(block):
    """Those of a `console` block, each with what it prints."""
    found = re.findall(r"^\$ ((?:.*\\\n)*.*(?:\n> .*)*)\n((?:(?!\$ ).*\n)*)", block.text, re.MULTILINE)
    return [(command.replace("\n> ", "\n"), shown) for command, shown in found]


def matches(shown, printed):
    """`...` stands for any text, and times and counts of shards and checkpoints may differ."""
    timing = re.compile(r"in [\d.]+ s on \d+ shards?(, with \d+ checkpoints?)?")
    pattern = ".*".join(map(re.escape, timing.sub("", shown).split("...")))
    return re.fullmatch(pattern, timing.sub("", printed), re.DOTALL) is not None


def play(session, folder):
    """Saves the files and types the commands of some blocks, in one shell. Gives each command that printed otherwise."""
    shutil.copytree(ROOT / "examples", folder / "examples")
    script, expected = [], []
    for block in session:
        for mark, redirection in (("file", ">"), ("append", ">>")):
            if mark in block.marks:
                script.append(f"printf %s {shlex.quote(block.text)} {redirection} {block.marks[mark]}")
        for command, shown in commands(block) if block.language == "console" else []:
            # A command that shows no output has to succeed.
            script += [f"echo -n {NEXT_COMMAND}", command, *([] if shown else ["(($? == 0)) || echo it failed"])]
            expected.append((block.place, command, shown))
    transcript = folder / ".transcript"
    with (
        transcript.open("w") as out,
        subprocess.Popen(
            ["bash", "-c", "\n".join(script)],
            cwd=folder,
            env=WITH_KEYLINE,
            stdin=subprocess.DEVNULL,
            stdout=out,
            stderr=out,
            start_new_session=True,
        ) as shell,
    ):
        try:
            shell.wait(TIMEOUT_SECONDS)
        finally:
            # The shell's group has only the jobs that the page left running.
            with contextlib.suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)
    printed = transcript.read_text().split(NEXT_COMMAND)[1:]
    return [
        f"{place}: $ {command}\n{text}"
        for (place, command, shown), text in zip(expected, printed, strict=True)
        if not matches(shown, text)
    ]
