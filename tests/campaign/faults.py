"""Each fault makes one run of a trial, and gives how often it is known to have fired while the job was at work."""

import os
import resource
import time

from campaign import sinks
from campaign.interposer import CALLS, Interposition
from campaign.power_cut import PowerCut
from campaign.trial import STATE, Run


def small_number(trial, most):
    return round(most ** trial.random.random())


def await_any_moment(run):
    """Half fall in the start and the recovery. The others keep the job moving on a machine of any speed."""
    if run.trial.random.random() < 0.5:
        run.until_checkpoint()
    run.linger()


def await_firing(run, has_fired):
    run.until(has_fired, at_most=100 * run.trial.pace)
    run.linger()


def end_either_way(run):
    run.trial.random.choice([run.kill, run.kill, run.stop])()


def kill(trial):
    """kills at a random moment"""
    with Run(trial) as run:
        await_any_moment(run)
        run.kill()
    return run.is_counted_kill


def killed_at_a_call(trial, aftermath=None):
    interposition = Interposition("kill", trial.random.choice([*CALLS, "sync", "sync"]), small_number(trial, 30))
    with Run(trial, interposition=interposition, aftermath=aftermath) as run:
        await_firing(run, interposition.firings)
        run.kill()
    return run.is_counted_kill and interposition.firings() > 0


def kill_at_a_call(trial):
    """kills just before a chosen call on a file"""
    return killed_at_a_call(trial)


def stop(trial):
    """stops by SIGINT or SIGTERM"""
    with Run(trial) as run:
        await_any_moment(run)
        run.stop()
    return run.was_at_work


def pause(trial):
    """pauses by SIGSTOP"""
    pauses = 0
    with Run(trial) as run:
        for _ in range(3):
            run.linger()
            with run.paused() as is_paused:
                time.sleep(is_paused * trial.random.choice([0.01] * 10 + [0.1] * 9 + [1.2]))
                pauses += is_paused
        run.until_checkpoint()
        end_either_way(run)
    return pauses


def power_cut(trial):
    """power cuts that lost unsynced data"""
    cut, losses = PowerCut(trial.keyline.folder / "disk"), []
    killed_at_a_call(trial, lambda _: losses.append(cut.strike(trial.keyline.folder / "journal", trial.random)))
    return losses[0]


def interposed(trial, interposition, *excuses):
    with Run(trial, interposition=interposition, excuses=excuses) as run:
        await_firing(run, interposition.firings)
        run.until_checkpoint()
        end_either_way(run)
    return interposition.firings()


def full_disk(trial):
    """full disks"""
    call = trial.random.choice(["write", "write", "open", "sync"])
    return interposed(trial, Interposition("full", call, small_number(trial, 60)), "No space left on device") > 0


def failed_call(trial):
    """failed reads, writes, syncs and other calls"""
    call = trial.random.choice([*CALLS, "read", "write", "sync"])
    return interposed(trial, Interposition("fail", call, small_number(trial, 40)), "Input/output error")


def short_transfers(trial):
    """runs with short reads and writes"""
    return interposed(trial, Interposition("short", number=trial.random.randrange(1 << 30))) > 0


def clock_jumps(trial):
    """runs in which the clock jumped"""
    return interposed(trial, Interposition("jump", number=small_number(trial, 10))) > 0


def limited(trial, kind, limit, excuse):
    with Run(trial, excuses=[excuse]) as run:
        if trial.random.random() < 0.6:
            await_any_moment(run)
        if not run.has_ended():
            resource.prlimit(run.process.pid, kind, (limit, limit))
        await_firing(run, lambda: False)
        run.kill()
    return excuse in run.said


def file_size_limit(trial):
    """writes past a limit on the size of files"""
    return limited(trial, resource.RLIMIT_FSIZE, small_number(trial, 100_000), "File too large")


def few_descriptors(trial):
    """runs out of descriptors"""
    return limited(trial, resource.RLIMIT_NOFILE, trial.random.randint(4, 24), "Too many open files")


def flip(path, place, mask):
    with open(path, "r+b") as file:
        os.pwrite(file.fileno(), bytes([os.pread(file.fileno(), 1, place)[0] ^ mask]), place)


def flipped_byte(trial):
    """flipped bytes in the state folder"""
    folder = trial.keyline.folder / STATE
    # No run reads what another has left in `work`.
    files = [path for path in sorted(folder.rglob("*")) if path.is_file() and path.stat().st_size]
    if not (files := [path for path in files if path.parent.name != "work"]):
        return 0
    parent = trial.random.choice(sorted({path.parent for path in files}))
    path = trial.random.choice([path for path in files if path.parent == parent])
    size = path.stat().st_size
    damage = (path, size - 1 - trial.random.randrange(min(size, trial.random.choice([100, size]))), 1 << size % 8)
    trial.diary(f"  flipped {damage}")
    flip(*damage)
    with Run(trial, excuses=[STATE], aftermath=lambda run: run.is_refused and flip(*damage)) as run:
        run.until_checkpoint()
        run.stop()
    trial.figures["flipped bytes that were refused by name"] += run.is_refused
    return 1


def closed_pipe(trial):
    """closed pipes and connections"""
    readers = [sink for sink in trial.sinks if isinstance(sink, sinks.AtLeastOnce)]
    if not readers:
        return 0
    reader = trial.random.choice(readers)
    breaks = len(reader.stretches)
    with Run(trial, excuses=["standard output"] * isinstance(reader, sinks.Piped)) as run:
        await_any_moment(run)
        # What a reader drops unread is lost to any writer, so it reads all first, while no more can come.
        with run.paused() as is_paused:
            if is_paused:
                reader.is_to_close.set()
                run.until(lambda: not reader.is_to_close.is_set())
        is_reset = len(reader.stretches) > breaks
        run.may_be_clean = False
        await_firing(run, lambda: False)
        has_given_up = run.has_ended()
        run.kill()
    return is_reset or (isinstance(reader, sinks.Piped) and has_given_up and run.was_at_work)


def broker_pause(trial):
    """pauses of the broker"""
    with Run(trial) as run:
        run.until_checkpoint()
        run.linger()
        with trial.broker.suspended():
            is_hit = not run.has_ended()
            run.linger()
            if trial.random.random() < 0.5:
                run.kill()
        run.linger()
        run.kill()
    return is_hit


def broker_restart(trial):
    """restarts of the broker, after kill -9"""
    with Run(trial) as run:
        run.until_checkpoint()
        run.linger()
        if is_hit := not run.has_ended():
            trial.broker.kill()
            trial.broker.start()
            run.first_manifest = trial.manifest()
            run.until_checkpoint()
        end_either_way(run)
    return is_hit


KILLS = [kill, kill, kill_at_a_call, kill_at_a_call, power_cut]
OTHERS = [stop, pause, full_disk, file_size_limit, failed_call, short_transfers, flipped_byte, few_descriptors]
OTHERS += [closed_pipe, clock_jumps]
