import numpy as np
import pytest
from scenes import SMALL_MEADOW

import ecogym
from ecogym.jit.intrinsics import CACHE_LINE
from ecogym.scenario.terrain import MAX_CELLS
from ecogym.world.store import Capacity


def test_a_meadow_of_a_million_animals_is_accepted():
    capacity = Capacity.of(ecogym.Scenario.load("meadow").scaled(area=1e6 / 650))
    assert capacity.animals > 1_000_000


def test_an_int32_can_number_the_cells_of_any_world():
    """Runs of land, shores and trees are all numbered so."""
    assert np.iinfo(np.int32).max > MAX_CELLS


def test_a_growing_world_keeps_its_large_tables_and_its_future(monkeypatch):
    control = ecogym.Simulation(SMALL_MEADOW)
    control.spawn("rabbit", 500), control.run(60)
    monkeypatch.setattr("ecogym.world.records.LARGE_TABLE", 10_000)
    world = ecogym.Simulation(SMALL_MEADOW)
    before = world.engine.worlds.tables
    world.spawn("rabbit", 500), world.run(60)
    after = world.engine.worlds.tables
    assert after.cells is before.cells
    assert after.animals is not before.animals
    assert after.animals.ctypes.data % CACHE_LINE == 0
    assert world.digest() == control.digest()


def test_a_failed_change_leaves_large_tables_as_they_were(monkeypatch):
    def fail(*_):
        raise MemoryError

    monkeypatch.setattr("ecogym.world.records.LARGE_TABLE", 10_000)
    monkeypatch.setattr("ecogym.world.editing.reindex_plants", fail)
    world = ecogym.Simulation(SMALL_MEADOW)
    before = world.digest()
    with pytest.raises(MemoryError):
        world.change(terrain={"water_level": 0.5})
    assert world.digest() == before
