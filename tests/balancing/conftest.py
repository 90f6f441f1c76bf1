import pytest

from ecogym import Scenario


@pytest.fixture(scope="session")
def paddock():
    """Three rabbits that never breed, and that die of age long before the minute is over."""
    genes = {"age_limit": {"mean": 20, "low": 10, "high": 90}, "max_urge": 1000}
    table = {
        "duration": 60,
        "tick": 2,
        "terrain": {"width": 50, "depth": 50, "water_level": 0, "tree_density": 0},
        "plants": {"clover": {"count": 300, "regrowth_time": 5}},
        "species": {"rabbit": {"count": 3, "eats": {"clover": 1}, "genes": genes}},
    }
    return Scenario.parse(table, "paddock")


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch, paddock):
    monkeypatch.chdir(tmp_path)
    paddock.save("paddock.toml")


@pytest.fixture
def _no_plots(monkeypatch):
    """Drawing takes longer than these searches."""
    for name in ("plot_fitness", "plot_values"):
        monkeypatch.setattr(f"ecogym.balancing.search.{name}", lambda *_: None)
