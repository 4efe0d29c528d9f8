"""Each shell loads its script, and completes as a user who presses the tab key would see."""

import os
import pty
import re
import select
import subprocess

import pytest

COMPLETED = [
    ("keyline che", "keyline check"),
    ("keyline run --chec", "keyline run --checkpoint-every"),
    ("keyline run jo", "keyline run job.yaml"),
    ("keyline run --quiet --shards 2 jo", "keyline run --quiet --shards 2 job.yaml"),
    ("keyline run job.yaml --state s", "keyline run job.yaml --state saved"),
    ("keyline check job.yaml --graph m", "keyline check job.yaml --graph mermaid"),
    ("keyline check job.yaml --graph=m", "keyline check job.yaml --graph=mermaid"),
    ("keyline init job.yaml sa.", "keyline init job.yaml sa.csv"),
    ("keyline help date_tr", "keyline help date_trunc"),
    ("keyline completion z", "keyline completion zsh"),
]
ADDRESSES = [
    ("keyline run job.yaml --source in=sa.", "keyline run job.yaml --source in=sa.csv"),
    ("keyline run --source in=sa.csv jo", "keyline run --source in=sa.csv job.yaml"),
]
SHELLS = {
    "bash": (["bash", "--norc", "--noprofile"], "source _keyline", COMPLETED + ADDRESSES),
    "zsh": (["zsh", "-f"], "bindkey -e; fpath=($PWD $fpath); autoload compinit; compinit -u -D", COMPLETED),
}


def prepare(keyline, shell):
    for name in ("job.yaml", "journal.txt", "sa.csv", "saved/manifest"):
        keyline.write(name, "")
    keyline.write("_keyline", keyline.call("completion", shell).out)


def answer(terminal, typed):
    """Enters a line, and gives what the function `keyline` then prints."""
    os.write(terminal, typed.encode() + b"\n")
    seen = b""
    while not (found := re.search(rb"<<([^%\n]*)>>", seen)):
        assert select.select([terminal], [], [], 60)[0], seen
        seen += os.read(terminal, 4096)
    return found[1].decode().rstrip("/=")


@pytest.mark.parametrize("shell", SHELLS)
def test_the_tab_key(keyline, shell):
    prepare(keyline, shell)
    command, loading, cases = SHELLS[shell]
    terminal, inner = pty.openpty()
    streams = {"stdin": inner, "stdout": inner, "stderr": inner}
    env = {"PATH": os.environ["PATH"], "HOME": str(keyline.folder), "TERM": "vt100"}
    with subprocess.Popen(["setsid", "--ctty", *command], cwd=keyline.folder, env=env, **streams) as process:
        try:
            answer(terminal, f"""{loading}; keyline() {{ printf '<<%s>>' "keyline $*"; }}; keyline""")
            assert [(typed, answer(terminal, typed + "\t")) for typed, _ in cases] == cases
        finally:
            process.kill()
            os.close(terminal)
            os.close(inner)


def test_fish(keyline):
    prepare(keyline, "fish")
    env = {"PATH": os.environ["PATH"], "HOME": str(keyline.folder)}
    for typed, completed in COMPLETED:
        script = f"function keyline; end; source _keyline; complete -C '{typed}'"
        offers = subprocess.check_output(["fish", "--no-config", "-c", script], cwd=keyline.folder, env=env, text=True)
        assert offers.split()[0].rstrip("/") == completed.split()[-1], typed
