"""The played power cut destroys data, so it must stay where it belongs."""

import random

import pytest

from campaign import interposer
from campaign.interposer import Interposition
from campaign.power_cut import PowerCut
from cli.runner import Runner, simple_job
from cli.running import contents

pytestmark = pytest.mark.release_only


def test_it_takes_only_what_is_unsynced_and_in_its_own_folder(tmp_path):
    neighbour = Runner(tmp_path).write("neighbour", "not to be touched")
    keyline = Runner(tmp_path / "trial")
    disk = keyline.folder / "disk"
    disk.mkdir(parents=True)
    cut, interposition = PowerCut(disk), Interposition("none")
    env = interposition.prepare(interposer.build(tmp_path), keyline.folder)
    keyline.run(simple_job("{n: int}"), "--state", "disk/saved", "--sink", "out=disk/out", records=[{"n": 1}], env=env)
    synced = contents(disk)
    assert neighbour.stat().st_nlink == 1
    keyline.write("disk/saved/unsynced", "to be lost")
    assert cut.strike(interposition.journal, random.Random(1))
    after = contents(disk)
    assert after.items() >= synced.items()
    assert b"to be lost" not in after.values()
    assert neighbour.read_text() == "not to be touched"
