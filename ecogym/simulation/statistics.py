"""What a simulation counts as it runs."""

import copy
from collections.abc import Mapping
from typing import Any

import numpy as np

from ecogym.world.codes import CAUSES
from ecogym.world.columns import of_worlds
from ecogym.world.records import Table, columns
from ecogym.world.store import Store
from ecogym.world.tallies import AT_DEATH, MEASURES, Moments, Totals, tally, tally_column


class Statistics:
    def __init__(self, worlds: Store) -> None:
        self.worlds = worlds
        species, declared = len(worlds.scenario.species), worlds.declared
        self.totals = Totals.table(species)
        self.moments = Moments.table(2, species, len(MEASURES))
        self.census: list[list[float]] = []
        """Rows of the time, each kind's population, and each species' births so far."""
        # What users' mechanisms add:
        self._deaths = np.zeros((species, len(worlds.causes) - len(CAUSES)), np.int64)
        self._moments = {name: Moments.table(2, species) for name in worlds.declared_names}
        self._sums: dict[str, list[Table]] = {name: [] for it in declared for name in it.columns}
        """Of each column over each species, at each census."""
        self._of_world: dict[str, list[float]] = {name: [] for name in of_worlds(worlds)}

    def take_in_events(self) -> None:
        worlds = self.worlds
        sites, events = worlds.tables.sites, worlds.tables.events[0]
        newest = tally(sites, events, worlds.animals, self.totals, self.moments, self._deaths)
        for name, moments in self._moments.items():
            is_column = name in self._sums
            values = worlds.added[f"columns.{name}" if is_column else f"genes.{name}"].table[0]
            tally_column(sites, events, values, moments, is_column)
        if newest + 2 > len(self.moments):
            self._make_room(2 * len(self.moments))

    def _make_room(self, generations: int) -> None:
        def longer(moments: Table) -> Table:
            spare = Moments.table(generations - len(moments), *moments.shape[1:])
            return np.concatenate([moments, spare], dtype=Moments.dtype)

        self._moments = {name: longer(moments) for name, moments in self._moments.items()}
        self.moments = longer(self.moments)

    def animal_counts(self) -> list[int]:
        totals = self.totals
        deaths = totals["deaths"].sum(axis=1) + self._deaths.sum(axis=1)
        return [int(count) for count in totals["arrivals"] + totals["births"] - deaths]

    def plant_counts(self) -> list[int]:
        kinds = self.worlds.standing_plants(0)["kind"]
        counts = np.bincount(kinds, minlength=len(self.worlds.scenario.plants))
        return [int(count) for count in counts]

    def take_census(self, time: float) -> None:
        births = self.totals["births"].tolist()
        self.census.append([time, *self.animal_counts(), *self.plant_counts(), *births])
        worlds = self.worlds
        for name, sums in self._sums.items():
            rows = worlds.living_rows(0)
            values = worlds.animal_columns[name].read(rows).astype(np.float64)
            sums.append(np.bincount(worlds.animals["species"][rows], values, len(self.totals)))
        for name, column in of_worlds(worlds).items():
            self._of_world[name].append(float(column.read(worlds.everyone)[0]))

    def retake_census(self, time: float) -> None:
        """A census of this very time must count what was added or removed after it."""
        if self.census and self.census[-1][0] == time:
            self.census.pop()
            for sums in self._sums.values():
                sums.pop()
            for values in self._of_world.values():
                values.pop()
            self.take_census(time)

    def _tables(self) -> dict[str, Table]:
        found = columns(self.totals, "totals") | columns(self.moments, "moments")
        for number, cause in enumerate(self.worlds.causes[len(CAUSES) :]):
            found[f"deaths.{cause}"] = self._deaths[:, number]
        for name, moments in self._moments.items():
            found |= columns(moments, f"moments.{name}")
        return found

    def columns(self) -> dict[str, Table]:
        sums = {f"census.{name}": np.array(it, np.float64) for name, it in self._sums.items()}
        sums |= {f"census.world.{name}": np.array(it) for name, it in self._of_world.items()}
        return self._tables() | {"census": np.array(self.census, np.float64)} | sums

    def restore(self, stored: Mapping[str, Table]) -> None:
        """Into new statistics. What `stored` lacks stays zero."""
        self._make_room(max(len(stored["moments.count"]), 2))
        for name, column in self._tables().items():
            column[...] = stored.get(name, 0)
        width = 1 + len(self.worlds.scenario.kinds) + len(self.totals)
        self.census = stored["census"].reshape(max(len(stored["census"]), 1), width).tolist()
        shape = (len(self.census), len(self.totals))
        for name in self._sums:
            self._sums[name] = list(stored.get(f"census.{name}", np.zeros(shape)).reshape(shape))
        for name in self._of_world:
            series = stored.get(f"census.world.{name}", np.zeros(shape[0]))
            self._of_world[name] = series.reshape(shape[0]).tolist()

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
                **({"means": self._means(counts)} if self._sums else {}),
                **({"world": copy.deepcopy(self._of_world)} if self._of_world else {}),
            },
            "species": {
                name: self._of_species(number, living[living["species"] == number])
                for number, name in enumerate(scenario.species)
            },
        }

    def _means(self, populations: list[list[int]]) -> dict[str, dict[str, list[float | None]]]:
        """Of mechanisms' columns among the living, by column and species, at each census."""
        return {
            name: {
                species: [
                    float(total[number]) / count if count else None
                    for total, count in zip(sums, populations[number], strict=True)
                ]
                for number, species in enumerate(self.worlds.scenario.species)
            }
            for name, sums in self._sums.items()
        }

    def _of_species(self, number: int, living: Table) -> dict[str, Any]:
        total = self.totals[number]
        killers = zip(self.worlds.scenario.species, total["killed_by"].tolist(), strict=False)
        deaths = total["deaths"].tolist() + self._deaths[number].tolist()
        return {
            "arrivals": int(total["arrivals"]),
            "births": int(total["births"]),
            "matings": int(total["matings"]),
            "deaths": dict(zip(self.worlds.causes, deaths, strict=True)),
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
                self._of_generation(generation, number)
                for generation in np.flatnonzero(self.moments["count"][:, number, 0]).tolist()
            ],
        }

    def _of_generation(self, generation: int, species: int) -> dict[str, Any]:
        core = self.moments[generation, species]
        moments = dict(zip(MEASURES, core.tolist(), strict=True))
        moments |= {name: it[generation, species].tolist() for name, it in self._moments.items()}
        measured = {
            name: {
                "mean": mean if count else None,
                "variance": squares / (count - 1) if count > 1 else None,
            }
            for name, (count, mean, squares) in moments.items()
        }
        at_death = {name: measured.pop(name) for name in (*AT_DEATH, *self._sums)}
        return {
            "generation": generation,
            "count": int(core["count"][0]),
            "died": int(core["count"][-1]),
            "traits": measured,
            "at_death": at_death,
        }
