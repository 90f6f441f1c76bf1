"""What habits add to the animals' pedigree, and the pedigree of woody plants."""

import numpy as np

from ecogym.recording.parquet import Named
from ecogym.simulation.ecology_views import gene_columns
from ecogym.world.ecology import Ecology
from ecogym.world.mechanisms.society.state import HABIT_GENE_NAMES, Habits
from ecogym.world.mechanisms.woodland.state import WOODY_GENE_NAMES, Stem
from ecogym.world.records import Table
from ecogym.world.state import Plant
from ecogym.world.store import Store


def habit_columns(worlds: Store, species: Table, raw: bytes) -> dict[str, Table | Named]:
    """From the rows of habits that were copied for some animals."""
    assert worlds.society
    habits, scenario = np.frombuffer(raw, Habits.dtype), worlds.scenario
    has_sexes = worlds.society.rules["breeding"]["sexes"][species]
    kinds = list(scenario.species)
    return {
        "sex": Named(np.where(has_sexes, habits["female"], -1), ("male", "female")),
        **gene_columns(scenario, kinds, species, HABIT_GENE_NAMES, habits["genes"]),
    }


class Seedlings:
    """The woody plants that have come up since the last part was written."""

    def __init__(self, worlds: Store) -> None:
        assert isinstance(worlds, Ecology)
        self._worlds = worlds
        self._ids_taken = worlds.tables.sites["next_plant_id"].item()
        self.clear()

    def clear(self) -> None:
        self._plants, self._stems = bytearray(), bytearray()

    @property
    def size(self) -> int:
        return len(self._plants) + len(self._stems)

    def take_latest(self) -> None:
        if self._worlds.tables.sites["next_plant_id"].item() > self._ids_taken:
            self.take(self._ids_taken)

    def take(self, since: int) -> None:
        """Enter those with an id of at least `since`."""
        tables, flora = self._worlds.tables, self._worlds.flora
        plants = tables.plants[0, : tables.sites["plant_count"].item()]
        rows = np.flatnonzero(plants["id"] >= since)
        rows = rows[flora.kinds["woody"]["is_on"][plants["kind"][rows]]]
        rows = rows[np.argsort(plants["id"][rows])]
        self._plants += plants.take(rows).tobytes()
        self._stems += flora.stems.take(rows).tobytes()
        self._ids_taken = tables.sites["next_plant_id"].item()

    def columns(self) -> dict[str, Table | Named]:
        plants, scenario = np.frombuffer(bytes(self._plants), Plant.dtype), self._worlds.scenario
        seeds, kinds = np.frombuffer(bytes(self._stems), Stem.dtype)["seed"], list(scenario.plants)
        return {
            "id": plants["id"],
            "kind": Named(plants["kind"], kinds),
            "parent": seeds["parent"],
            "born_at": plants["appears_at"],
            "generation": seeds["generation"],
            "x": plants["x"],
            "y": plants["y"],
            **gene_columns(scenario, kinds, plants["kind"], WOODY_GENE_NAMES, seeds["genes"]),
        }
