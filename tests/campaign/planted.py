"""Shows that the campaign can fail. Each fault is planted in a copy of one source file, which is linked aside."""

import json
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass

from campaign import schedules
from campaign.part import Failure
from campaign.schedules import BUILD
from cli.runner import ROOT

MOST_SCHEDULES = 20_000
MOST_JOBS = 12


def catch_by_schedules(plan, build):
    seeds = schedules.seeds_of(plan, MOST_SCHEDULES)
    program = build(schedules.TARGET)
    try:
        schedules.play(seeds, program)
    except Failure as failure:
        if failure.case is None:
            raise
        seed = failure.case
    else:
        return None
    schedules.play(range(seed, seed + 1))  # Without the fault it passes.
    return f"schedule {seeds.index(seed) + 1:,}"


def catch_by_jobs(plan, build):
    environment = os.environ | {"KEYLINE": str(build("keyline")), "TMPDIR": str(plan.folder)}
    for number in range(MOST_JOBS):
        command = [sys.executable, "-m", "campaign", "jobs", "--short", f"--seed={plan.seed}", f"--case={number}"]
        done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
        if "jobs: FAILED" in done.stderr:
            return f"job {number + 1}"
    return None


@dataclass(frozen=True)
class Plant:
    name: str
    path: str
    right: str
    wrong: str
    catch: Callable = catch_by_schedules

    def source(self):
        text = (ROOT / self.path).read_text()
        if text.count(self.right) != 1:
            raise Failure(f"{self.path} must hold `{self.right}` once; update the plant `{self.name}` in {__file__}")
        return text.replace(self.right, self.wrong)


PLANTS = [
    Plant("a sink is not synced", "src/connector/file_sink.cpp", "file_->sync();", ""),
    Plant(
        "the manifest's rename is not synced",
        "src/checkpoint/state_folder.cpp",
        "only once the folder is synced.\n    files_.sync_folder(folder_);",
        "",
    ),
    Plant(
        "a sink is not cut back at recovery",
        "src/connector/file_sink.cpp",
        "file_->truncate(length_);",
        "if (length_ == 0) file_->truncate(0);",
    ),
    Plant(
        "an eviction after the barrier reaches the snapshot",
        "src/state/keeper.cpp",
        "table.kind().space.is_frozen() || ",
        "",
    ),
    Plant(
        "a merge ignores the frontier", "src/dataflow/exchange/inbox.cpp", "batch.frontier <= out.frontier;", "true;"
    ),
    Plant(
        "a failed read is taken for a new key",
        "src/state/keeper.cpp",
        "timed(0);",
        "try { timed(0); } catch (const Error&) {}",
    ),
    Plant("timers are not saved", "src/dataflow/keyed/timed.cpp", " queue_.store_all();", ""),
    Plant(
        "the store's checksum is not verified",
        "src/checkpoint/state_folder.cpp",
        'refuse(" fails its checksum");',
        "{}",
    ),
    Plant("a wake-up is lost", "src/state/storage.cpp", "shards_[0].notify();", "{}"),
    Plant(
        "the real file system syncs no file", "src/runtime/file_system.cpp", "fdatasync(descriptor)", "0", catch_by_jobs
    ),
]


def run_in_build(words):
    done = subprocess.run(words, cwd=BUILD, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise Failure(f"{shlex.join(map(str, words))}\n{done.stdout}{done.stderr}")
    return done.stdout


def compile_with(plant, folder):
    """With the build's own command, and together with the files that it compiles as one with the plant's."""
    source, copy, compiled = folder / "planted.cpp", folder / "unit.cpp", folder / "planted.o"
    entries = json.loads((BUILD / "compile_commands.json").read_text())
    inclusion = re.compile(rf"<\S*/{re.escape(plant.path)}>")
    entry = next(one for one in entries if inclusion.search((BUILD / one["file"]).read_text()))
    source.write_text(plant.source())
    copy.write_text(inclusion.sub(f"<{source}>", (BUILD / entry["file"]).read_text()))
    instead = {entry["file"]: copy, entry["output"]: compiled, entry["output"] + ".d": folder / "planted.d"}
    run_in_build([instead.get(word, word) for word in shlex.split(entry["command"])])
    return compiled


def link_with(compiled, target):
    """The object comes before the archives, so the linker has no use for the one that it replaces."""
    words = shlex.split(run_in_build(["ninja", "-t", "commands", "-s", target]))
    place, program = words.index("-o") + 1, compiled.with_name(os.path.basename(target))
    run_in_build([*words[:place], program, compiled, *words[place + 1 :]])
    return program


def catch(plan, number):
    plant = PLANTS[number]
    compiled = compile_with(plant, plan.folder)
    if caught := plant.catch(plan, lambda target: link_with(compiled, target)):
        return caught
    raise Failure(f"the campaign does not notice that {plant.name}", number)


def run(plan):
    """faults planted in copies of the engine, each of which has to be caught"""
    numbers = [plan.case] if plan.case is not None else range(1 if plan.is_short else len(PLANTS))
    return {PLANTS[number].name: catch(plan, number) for number in numbers}
