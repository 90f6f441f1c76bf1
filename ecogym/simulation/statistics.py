"""What a simulation counts as it runs."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecogym.world.codes import CAUSES
from ecogym.world.records import Table, columns
from ecogym.world.store import Store
from ecogym.world.tallies import AT_DEATH, MEASURES, Moments, Totals, tally


class Statistics:
    def __init__(self, worlds: Store) -> None:
        self.worlds = worlds
        self.totals = Totals.table(len(worlds.scenario.species))
        self.moments = Moments.table(2, len(self.totals), len(MEASURES))
        self.census: list[list[float]] = []
        """Rows of the time, each kind's population, and each species' births so far."""

    def take_in_events(self) -> None:
        tables = self.worlds.tables
        newest = tally(
            tables.sites, tables.events[0], self.worlds.animals, self.totals, self.moments
        )
        if newest + 2 > len(self.moments):
            spare = Moments.table(len(self.moments), *self.moments.shape[1:])
            self.moments = np.concatenate([self.moments, spare], dtype=Moments.dtype)

    def animal_counts(self) -> list[int]:
        totals = self.totals
        counts = totals["arrivals"] + totals["births"] - totals["deaths"].sum(axis=1)
        return [int(count) for count in counts]

    def plant_counts(self) -> list[int]:
        kinds = self.worlds.standing_plants(0)["kind"]
        counts = np.bincount(kinds, minlength=len(self.worlds.scenario.plants))
        return [int(count) for count in counts]

    def take_census(self, time: float) -> None:
        births = self.totals["births"].tolist()
        self.census.append([time, *self.animal_counts(), *self.plant_counts(), *births])

    def retake_census(self, time: float) -> None:
        """A census of this very time must count what was added or removed after it."""
        if self.census and self.census[-1][0] == time:
            self.census.pop()
            self.take_census(time)

    def columns(self) -> dict[str, NDArray[Any]]:
        found = columns(self.totals, "totals") | columns(self.moments, "moments")
        return found | {"census": np.array(self.census, np.float64)}

    def restore(self, stored: Mapping[str, NDArray[Any]]) -> None:
        self.moments = Moments.table(max(len(stored["moments.count"]), 2), *self.moments.shape[1:])
        for name, column in (
            columns(self.totals, "totals") | columns(self.moments, "moments")
        ).items():
            column[...] = stored[name]
        width = 1 + len(self.worlds.scenario.kinds) + len(self.totals)
        self.census = stored["census"].reshape(max(len(stored["census"]), 1), width).tolist()

    def summary(self) -> dict[str, Any]:
        scenario = self.worlds.scenario
        time, *series = map(list, zip(*self.census, strict=True))
        counts = [[int(count) for count in column] for column in series]
        kinds = scenario.kinds
        living = self.worlds.living_animals(0)
        return {
            "populations": dict(
                zip(kinds, self.animal_counts() + self.plant_counts(), strict=True)
            ),
            "history": {
                "time": time,
                "populations": dict(zip(kinds, counts, strict=False)),
                "births": dict(zip(scenario.species, counts[len(kinds) :], strict=True)),
            },
            "species": {
                name: self._of_species(number, living[living["species"] == number])
                for number, name in enumerate(scenario.species)
            },
        }

    def _of_species(self, number: int, living: Table) -> dict[str, Any]:
        total = self.totals[number]
        killers = zip(self.worlds.scenario.species, total["killed_by"].tolist(), strict=False)
        return {
            "arrivals": int(total["arrivals"]),
            "births": int(total["births"]),
            "matings": int(total["matings"]),
            "deaths": dict(zip(CAUSES, total["deaths"].tolist(), strict=True)),
            "killed_by": {killer: kills for killer, kills in killers if kills},
            "distance_travelled": float(
                total["distance_of_the_dead"] + living["distance_travelled"].sum()
            ),
            "energy": {
                "arrived": float(total["energy_arrived"]),
                "eaten": float(total["energy_eaten"]),
                "burnt": float(total["energy_burnt_by_the_dead"] + living["energy_burnt"].sum()),
                "left_in_the_dead": float(total["energy_left_in_the_dead"]),
                "in_the_living": float(living["energy"].sum()),
            },
            "generations": [
                _of_generation(generation, moments)
                for generation, moments in enumerate(self.moments[:, number])
                if moments["count"][0]
            ],
        }


def _of_generation(generation: int, moments: Table) -> dict[str, Any]:
    measured = {
        name: {
            "mean": mean if count else None,
            "variance": squares / (count - 1) if count > 1 else None,
        }
        for name, (count, mean, squares) in zip(MEASURES, moments.tolist(), strict=True)
    }
    at_death = {name: measured.pop(name) for name in AT_DEATH}
    return {
        "generation": generation,
        "count": int(moments["count"][0]),
        "died": int(moments["count"][-1]),
        "traits": measured,
        "at_death": at_death,
    }
