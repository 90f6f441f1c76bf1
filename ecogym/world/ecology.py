"""One world with woody plants, animals' habits, or both. Its tick wraps the core's phases."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecogym.errors import EcogymError
from ecogym.scenario.plants import MAX_PLANTS
from ecogym.scenario.scenario import Scenario
from ecogym.world.codes import NOBODY
from ecogym.world.land.maps import noise_map
from ecogym.world.mechanisms.society.contests import settle_contests
from ecogym.world.mechanisms.society.intents import interpret_intents
from ecogym.world.mechanisms.society.perception import perceive
from ecogym.world.mechanisms.society.state import lying_corpses
from ecogym.world.mechanisms.society.storage import make_society
from ecogym.world.mechanisms.society.upkeep import tidy_up
from ecogym.world.mechanisms.woodland.season import pass_season
from ecogym.world.mechanisms.woodland.state import WoodyGene
from ecogym.world.mechanisms.woodland.storage import make_canopy, make_flora
from ecogym.world.records import Table, columns, grown
from ecogym.world.space.index import index_tables
from ecogym.world.store import Capacity, Store
from ecogym.world.tick import Phase

_HEADROOM = 1.25
_NO_FOUNDERS = 2**62


class Ecology(Store):
    """Of the two, one that the scenario leaves off is never compiled or run."""

    def __init__(
        self, scenario: Scenario, count: int, capacity: Capacity, threads: int = 1
    ) -> None:
        assert count == 1
        super().__init__(scenario, count, capacity, threads)
        if scenario.has_society:
            self.society = make_society(scenario, capacity.animals)
        self.has_flora = scenario.woodland is not None
        self.flora = make_flora(scenario, capacity.plants * self.has_flora)
        self._corpse_index = index_tables(0)
        self._lay_soil(np.zeros((0, 0), np.float32))
        woody = [kind.woody for kind in scenario.plants.values() if kind.woody]
        self._most_seeds = max(
            (scenario.plant_step // it.seed_interval + 1 for it in woody), default=0
        )
        self._most_herbs = scenario.most_plants - sum(
            kind.count for kind in scenario.plants.values() if kind.woody
        )

    def tick(self, rows: int) -> None:
        tables, spots = self.tables, self.scratch[0].spots
        self._run(Phase.CLOCK)
        if self.society:
            interpret_intents(tables.sites, tables.species, self.animals, self.society)
        self._share_out(Phase.ACT, rows)
        if self.society:
            settle_contests(tables, self.scratch[0], self.society, self.flora)
        self._run(Phase.SETTLE)
        if self.society:
            tidy_up(tables, spots, self.society, self.flora, _NO_FOUNDERS, True)
        if self.has_flora and tables.sites["tick"][0] % self.scenario.plant_interval == 0:
            pass_season(
                tables, spots, self.flora, self.canopy, _NO_FOUNDERS, self.scenario.plant_step
            )
        self._sense(rows)

    def _sense(self, rows: int) -> None:
        self._run(Phase.INDEX)
        self._share_out(Phase.SENSE, rows)
        if self.society:
            perceive(self.tables, self.scratch[0].spots, self.society, *self._corpse_index)

    def build(
        self, numbers: Table, groups: Table, *, new_land: bool = True, thread: int = 0
    ) -> int:
        if (landless := super().build(numbers, groups, new_land=new_land)) == NOBODY:
            self._survey_soil()
            self._take_in_founders(0, 0)
        return landless

    def add(self, numbers: Table, groups: Table, thread: int = 0) -> None:
        site = self.tables.sites[0]
        first_row, first_plant = int(site["animal_count"]), int(site["next_plant_id"])
        super().add(numbers, groups)
        self._take_in_founders(first_row, first_plant)

    def _take_in_founders(self, first_row: int, first_plant: int) -> None:
        tables, spots = self.tables, self.scratch[0].spots
        if self.society:
            tidy_up(tables, spots, self.society, self.flora, first_row, False)
        if self.has_flora and tables.sites["next_plant_id"][0] > first_plant:
            pass_season(tables, spots, self.flora, self.canopy, first_plant, 0.0)

    def refresh(self, numbers: Table, thread: int = 0) -> None:
        self._take_in_founders(_NO_FOUNDERS, _NO_FOUNDERS)
        self._sense(0)

    def sort(self) -> Table:
        new_rows = super().sort()
        if self.society:
            habits, living = self.society.habits, np.flatnonzero(new_rows != NOBODY)
            moved = habits[living]
            moved["leader"] = new_rows[moved["leader"]]
            habits[new_rows[living]] = moved
        return new_rows

    def crowns(self, number: int) -> Table:
        if not self.has_flora:
            return super().crowns(number)
        rows = self.standing_rows(0)
        stems, kinds = self.flora.stems.take(rows), self.tables.plants["kind"][0, rows]
        radii = stems["growth"] * stems["seed"]["genes"][:, WoodyGene.LEAFINESS]
        return np.where(self.flora.kinds["woody"]["is_on"][kinds], radii, 0)

    def _survey_soil(self) -> None:
        if self.scenario.woodland:
            self._lay_soil(noise_map(self.tables.sites[0], self.scenario.woodland.soil_map))

    def _lay_soil(self, soil: Table) -> None:
        self.canopy = make_canopy(self.scenario, len(self.flora.stems), soil)

    def prepare_tick(self, rows: int) -> None:
        """For every corpse and seedling that the next tick could bring."""
        site = self.tables.sites[0]
        if self.society:
            self._reserve_corpses(
                int(self.society.commons["corpse_count"][0]) + self.capacity.animals
            )
        if self.has_flora:
            plants = int(site["plant_count"])
            if plants > MAX_PLANTS:
                raise EcogymError(
                    f"The plants have grown to {plants:,}, above the limit of {MAX_PLANTS:,}. "
                    "Make the world smaller, or the woodland's costs higher."
                )
            is_season = (site["tick"] + 1) % self.scenario.plant_interval == 0
            plants += rows + is_season * int((plants + rows) * self._most_seeds + self._most_herbs)
            if plants > self.capacity.plants:
                self.reserve(self.capacity._replace(plants=int(plants * _HEADROOM)))

    def _reserve_corpses(self, count: int) -> None:
        if self.society and count > len(self.society.corpses):
            count = int(count * _HEADROOM)
            self.society, self._corpse_index, self.scratch[0] = (
                self.society._replace(corpses=grown(self.society.corpses, count)),
                index_tables(count),
                self.scratch[0]._replace(spots=grown(self.scratch[0].spots, count)),
            )

    def _grow(self, capacity: Capacity) -> None:
        super()._grow(capacity)
        if self.society:
            habits, spots = self.society.habits, self.scratch[0].spots
            self.society = self.society._replace(habits=grown(habits, self.capacity.animals))
            self.scratch[0] = self.scratch[0]._replace(
                spots=grown(spots, len(self.society.corpses))
            )
        if self.has_flora and self.capacity.plants > len(self.flora.stems):
            self.flora = self.flora._replace(stems=grown(self.flora.stems, self.capacity.plants))
            self._lay_soil(self.canopy.soil)

    def columns(self) -> dict[str, NDArray[Any]]:
        found, site, society = super().columns(), self.tables.sites[0], self.society
        if society:
            found |= columns(society.commons, "commons") | columns(society.burrows, "burrows")
            found |= columns(society.habits[: site["animal_count"]], "habits")
            found |= columns(lying_corpses(society), "corpses")
        if self.has_flora:
            found |= columns(self.flora.stems[: site["plant_count"]], "stems")
        return found

    def restore(self, stored: Mapping[str, NDArray[Any]]) -> None:
        self.reserve(self.capacity._replace(plants=stored["plants.id"].shape[1]))
        if self.society:
            self._reserve_corpses(len(stored["corpses.meat"]))
            self.society.commons["corpse_count"] = len(stored["corpses.meat"])
        super().restore(stored)
        self._survey_soil()
