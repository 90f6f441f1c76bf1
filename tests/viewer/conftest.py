import pytest
from scenes import SMALL_MEADOW

import ecogym
from ecogym.recording import Recorder


@pytest.fixture(scope="session")
def odd_name():
    return '<b>&"x'


@pytest.fixture(scope="session")
def tiny(odd_name):
    """A hectare of meadow, with a species of the user's own."""
    own = {"count": 3, "eats": {"grass": 1.0}}
    return SMALL_MEADOW.scaled(area=0.4).changed(species={odd_name: own, "wolf": {"count": 2}})


@pytest.fixture(scope="session")
def recorded(tiny, tmp_path_factory):
    """The folder of a run with five snapshots, a minute apart."""
    folder = tmp_path_factory.mktemp("recorded") / "run"
    with Recorder(ecogym.Simulation(tiny, seed=2), folder, every=60) as sim:
        sim.run(240)
    return folder
