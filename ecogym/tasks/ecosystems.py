"""A batch of breeding worlds, each of which goes just as a `Simulation` of its own would."""

import itertools
import secrets
import sys
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from ecogym.deciders.decisions import decide
from ecogym.deciders.roster import Deciders, Roster, by_species
from ecogym.errors import BarrenError, EcogymError, whole_number
from ecogym.scenario.scenario import Scenario
from ecogym.scenario.species import MAX_ANIMALS
from ecogym.seeds import MAX_SEED, WORLDS_PER_RUN, episode_seed
from ecogym.settings import parse_duration
from ecogym.simulation import changing, founding
from ecogym.simulation.engine import HEADROOM, SORT_INTERVAL
from ecogym.tasks.ranges import Ranges, RangesLike, with_end
from ecogym.world.mechanisms.base import Mechanism
from ecogym.world.records import Table
from ecogym.world.store import Capacity, Store
from ecogym.world.tick import refresh, tick
from ecogym.world.unlike import UnlikeWorlds

Mix = dict[int, float]


class Ecosystems:
    """See `ecogym.make_worlds` for the arguments. A step is `decide`, `advance` and `tidy`."""

    def __init__(
        self,
        count: int,
        scenario: Scenario,
        *,
        randomise: RangesLike = None,
        deciders: Mapping[str, Deciders] | None = None,
        duration: float | str | None = None,
        threads: int = 1,
        mechanisms: Iterable[Mechanism] | None = None,
    ) -> None:
        self.count = whole_number("num_worlds", count, 1, WORLDS_PER_RUN)
        self.scenario = scenario.at(0) if scenario.changes else scenario
        if duration is not None:
            self.scenario = self.scenario.model_copy(
                update={"duration": max(parse_duration(duration), sys.float_info.min)}
            )
        self.worlds = UnlikeWorlds(
            self.scenario, self.count, Capacity(0, 0, 0, 0), threads, mechanisms
        )
        self.max_steps: int | None = None
        """If set, it takes the place of any duration."""
        self.roster = Roster()
        chosen = by_species(deciders, scenario.species)
        self.mixes = [self.enrol(chosen.get(it, "fsm")) for it in scenario.species]
        founders = (self.count * it.count for it in scenario.species.values())
        self.roster.require_room(zip(self.mixes, founders, strict=True))
        self._needed: tuple[Sequence[str], int] = ((), 0)
        self._expected: list[tuple[Sequence[str], int]] = []
        self.set_randomise(randomise)
        self.last_ticks = np.zeros(self.count, np.int64)
        self._seeds = [secrets.randbits(40) for _ in range(self.count)]
        self._episodes = [1] * self.count

    def enrol(self, deciders: Deciders) -> Mix:
        return self.roster.enrol_for(deciders, self.scenario)

    def set_randomise(self, randomise: RangesLike) -> None:
        checked = [Ranges(it, self.scenario) for it in with_end(randomise)]
        for ranges, (species, count) in itertools.product(checked, self._expected):
            self._require_founders(ranges, species, count)
        self._checked, self.ranges = checked, checked[-1]

    def require_founders(self, species: Sequence[str], count: int, *, in_each: bool = True) -> None:
        """Refuse ranges under which worlds would mostly begin with fewer than `count` of `species`.

        With `in_each`, a world that draws fewer is drawn again.
        """
        for ranges in self._checked:
            self._require_founders(ranges, species, count)
        self._expected.append((species, count))
        if in_each:
            self._needed = species, count

    def founders(self, species: Sequence[str], ranges: Ranges | None = None) -> float:
        """How many of these species a world begins with, on average."""
        return sum((ranges or self.ranges).mean(("species", it, "count")) for it in species)

    def _require_founders(self, ranges: Ranges, species: Sequence[str], count: int) -> None:
        if (founders := self.founders(species, ranges)) <= count - 1:
            names = " or ".join(species)
            if not founders:
                raise EcogymError(f"No {names} is in this world. Raise its count.")
            raise EcogymError(
                f"randomise: worlds would begin with {founders:g} of {names} on average, and "
                f"each needs {count}."
            )

    def seed(self, seed: int) -> None:
        """The next episode of world k is that of `seed` + k."""
        first = whole_number("seed", seed, 0, MAX_SEED - self.count + 1)
        self.seed_each(self.worlds.everyone, first + self.worlds.everyone)

    def seed_each(self, numbers: Table, seeds: Table) -> None:
        """The next episodes of some worlds are those of these seeds."""
        for number, seed in zip(numbers.tolist(), seeds.tolist(), strict=True):
            self._seeds[number], self._episodes[number] = seed, 0

    def next_seed(self, number: int) -> int:
        """Move one world on to its next episode, and give the seed to `begin` it with."""
        self._episodes[number] += 1
        return episode_seed(self._seeds[number], self._episodes[number] - 1)

    def begin(self, number: int, seed: int, mixes: Sequence[Mix] | None = None) -> None:
        """Replace one world by a new one."""
        world = self.ranges.make(seed, lambda it: self._found(it, seed))
        for kind, mix in enumerate(mixes or self.mixes):
            founding.hand_over(world, kind, mix)
        refresh(world, world.everyone)
        world.raise_failure()
        self.worlds.put(number, world)
        self.last_ticks[number] = self.max_steps or max(
            world.scenario.ticks_in(world.scenario.duration), 1
        )

    def _found(self, scenario: Scenario, seed: int) -> Store:
        species, count = self._needed
        if sum(scenario.species[it].count for it in species) < count:
            raise BarrenError(f"Each needs {count} of {' or '.join(species)}.")
        world = Store(scenario, 1, Capacity.of(scenario), mechanisms=self.worlds.mechanisms)
        founding.make_land(world, seed)
        changing.require_land_to_come(world)
        founding.place(world, founding.founders(world), is_start=True)
        return world

    def make_room(self) -> None:
        """For whatever the next tick adds. Rows that count across worlds may move."""
        worlds, sites = self.worlds, self.worlds.tables.sites
        if (rows := int((sites["animal_count"] + sites["unborn"]).max())) > worlds.capacity.animals:
            if (living := int(sites["animal_grid"]["count"].max())) > MAX_ANIMALS:
                raise EcogymError(
                    f"The animals have grown to {living:,}, above the limit of {MAX_ANIMALS:,}."
                )
            worlds.reserve(worlds.capacity._replace(animals=int(rows * HEADROOM)))
        worlds.prepare_tick()

    def decide(self, seated: Table) -> None:
        """For all animals but those `seated`."""
        decide(self.worlds, self.roster.policies, self._rows_used(), seated)

    def _rows_used(self) -> int:
        return int(self.worlds.tables.sites["animal_count"].sum())

    def advance(self, numbers: Table) -> None:
        """One tick of some worlds, with the changes that it brings. The dead keep their rows."""
        worlds = self.worlds
        tick(worlds, numbers, self._rows_used())
        for number in numbers.tolist() if self.scenario.changes else ():
            scenario, time = worlds.scenarios[number], worlds.tables.sites["time"][number]
            if scenario.due(time):
                world = worlds.take(number)
                changing.take_on(world, scenario.at(time))
                refresh(world, world.everyone)
                worlds.put(number, world)
        worlds.raise_failure()

    def tidy(self, numbers: Table) -> dict[int, Table]:
        """For each world whose rows moved, gives the new row of each old one."""
        due = numbers[self.worlds.tables.sites["tick"][numbers] % SORT_INTERVAL == 0]
        return {number: self.worlds.sort(number) for number in due.tolist()}

    def are_out_of_time(self) -> Table:
        over: Table = self.worlds.tables.sites["tick"] >= self.last_ticks
        return over
