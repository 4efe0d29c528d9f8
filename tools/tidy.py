"""Runs clang-tidy on every file that a build folder compiles, and remembers those that passed.

A file is checked again only when it, something that it includes, its flags or the checks have changed.
"""

import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

TIDY = "clang-tidy-19"
PASSED = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "keyline" / "tidy"


@cache
def digest_of(path: Path) -> bytes:
    """The same in every checkout, although the files that join a target's sources name it."""
    return hashlib.sha256(path.read_bytes().replace(bytes(Path.cwd()), b"")).digest()


def fingerprint(build: Path, command: str, source: str, checks: bytes) -> str:
    words = shlex.split(command)
    flags = words[: words.index("-MD")]
    rule = subprocess.run([*flags, "-M", source], cwd=build, capture_output=True, text=True, check=False).stdout
    inputs = [source, *rule.replace("\\\n", "").split()[1:]]
    return hashlib.sha256(
        b"".join([checks, " ".join(flags).encode(), *(digest_of(build / name) for name in inputs)])
    ).hexdigest()


def check(build: Path, entry: dict[str, str], checks: bytes) -> bool:
    stamp = PASSED / fingerprint(build, entry["command"], entry["file"], checks)
    if stamp.exists():
        return True
    tidy = subprocess.run(
        [TIDY, "--quiet", "-p", ".", entry["file"]], cwd=build, capture_output=True, text=True, check=False
    )
    if tidy.returncode == 0:
        stamp.touch()
    else:
        print(tidy.stdout or tidy.stderr, flush=True)
    return tidy.returncode == 0


def main() -> int:
    build = Path(sys.argv[1])
    PASSED.mkdir(parents=True, exist_ok=True)
    checks = subprocess.check_output([TIDY, "--version"]).split(b"\n")[0] + Path(".clang-tidy").read_bytes()
    entries = {entry["file"]: entry for entry in json.loads((build / "compile_commands.json").read_text())}
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return 0 if all(list(pool.map(lambda entry: check(build, entry, checks), entries.values()))) else 1


if __name__ == "__main__":
    sys.exit(main())
