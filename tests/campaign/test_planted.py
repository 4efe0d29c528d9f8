import pytest

from campaign.planted import PLANTS
from cli.runner import ROOT


@pytest.mark.parametrize("plant", PLANTS, ids=lambda plant: plant.name)
def test_a_planted_fault_still_fits_the_source(plant):
    assert plant.source() != (ROOT / plant.path).read_text()
