"""Builds the projects that `keyline generate` writes, with the compiler that built the binary."""

import json
import os
import shlex
import shutil
import subprocess

from cli.runner import BINARY


def compiler():
    command = json.loads((BINARY.parent / "compile_commands.json").read_text())[0]["command"]
    return shlex.split(command.split(" -")[0])


def build_runner(keyline, job, bodies, folder):
    """Unoptimised, to be quick. Nothing tells the build where the library is."""
    subprocess.run([keyline, "generate", job, folder], check=True)
    shutil.copy(bodies, folder / "functions.cpp")
    environment = {name: value for name, value in os.environ.items() if name != "PKG_CONFIG_PATH"}
    environment["CXX"] = shlex.join(compiler())
    for command in (["meson", "setup", "build", "--buildtype=plain", "--werror"], ["meson", "compile", "-C", "build"]):
        subprocess.run(command, cwd=folder, env=environment, check=True)
    return folder / "build" / "runner"
