"""Builds `interposer.cpp`, and tells it what to do in one run."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

CALLS = ["open", "status", "read", "write", "sync", "truncate", "rename", "link", "remove", "mkdir"]


def build(folder):
    library = folder / "interposer.so"
    options = ["-std=c++20", "-shared", "-fPIC", "-Wall", "-Wextra", "-Werror"]
    subprocess.run(["g++", *options, Path(__file__).with_suffix(".cpp"), "-o", library], check=True)
    return library


@dataclass
class Interposition:
    """The `fault` is none, kill, fail, full, short, jump or ahead. It starts at the `call` of that kind that has the `number`."""

    fault: str
    call: str = "none"
    number: int = 1

    def prepare(self, library, folder):
        """Gives the run's environment."""
        self.journal = folder / "journal"
        self.journal.write_bytes(b"")
        variables = {"LD_PRELOAD": library, "FAULT": self.fault, "FAULT_CALL": self.call, "FAULT_NUMBER": self.number}
        # What goes through io_uring does not pass the C library.
        if self.fault in ("full", "short") or self.call in ("read", "write"):
            variables["KEYLINE_REACTOR"] = "epoll"
        return {name: str(value) for name, value in (variables | {"FAULT_FOLDER": folder}).items()}

    def firings(self):
        return self.journal.read_bytes().count(b"fired\n")
