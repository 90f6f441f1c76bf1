"""A batch of arenas with one agent in each. The single and the vector env both stand on this."""

import math
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ecogym.deciders.decisions import as_intents, decide, observe
from ecogym.deciders.layouts import CHOICES, animal_layout, is_extended, is_rich
from ecogym.deciders.loading import PolicyLike
from ecogym.deciders.observing import observe_rich
from ecogym.deciders.policy import Actions, Masks, Observations
from ecogym.deciders.roster import Roster
from ecogym.errors import EcogymError, choose, whole_number
from ecogym.runtime.interrupts import uninterrupted
from ecogym.runtime.threads import in_parallel, share
from ecogym.scenario.basics import PLOT_SIZE
from ecogym.scenario.scenario import ScenarioLike
from ecogym.tasks.arena import FIELDS, Arena, ArenaLike
from ecogym.tasks.casting import arena_scenario, cast_of
from ecogym.tasks.rewards import Outcome, Reward, RewardLike
from ecogym.tasks.staging import AGENT, Episode, draw_stage, ready_cast
from ecogym.tasks.stepping import step_arenas
from ecogym.world.building import Group
from ecogym.world.codes import NOBODY
from ecogym.world.records import Table
from ecogym.world.store import WORLDS_PER_THREAD, Capacity, Store

MAX_ARENAS = 2**20
MOST_FLOODS = 100  # draws in a row
NO_ARENAS = np.empty(0, np.int64)


Step: TypeAlias = tuple[
    Observations, Masks, NDArray[np.float64], NDArray[np.float64], NDArray[np.bool_]
]
"""Observations, masks, rewards, their terms, and which episodes ended, with a row for each arena.

For an arena that did not step the last three are zero. The first two hold if it was reset.
"""


class Arenas:
    """See `ecogym.envs.animal.AnimalEnv` for the arguments."""

    def __init__(
        self,
        count: int,
        species: str,
        action: str,
        *,
        observation: str = "classic",
        reward: RewardLike = "classic",
        arena: ArenaLike = "classic",
        until: str | None = None,
        scenario: ScenarioLike | None = None,
        deciders: Mapping[str, PolicyLike] | None = None,
        threads: int = 1,
    ) -> None:
        self.count = whole_number("num_envs", count, 1, MAX_ARENAS)
        self.action = action
        self.layout = animal_layout(action, observation)
        if is_extended(self.layout):
            raise EcogymError(
                "An arena has nowhere to hide and nobody to follow. The extended layouts are for "
                "EcosystemPriority-v0 and EcosystemSteering-v0."
            )
        self._is_rich = is_rich(self.layout)
        self.reward = Reward(reward, self.layout)
        if until is None:
            until = "mating" if self.reward.is_classic else "death"
        self.ends_at_mating = choose("ending", until, ("mating", "death")) == "mating"
        rules = arena_scenario(scenario, species)
        self.species = choose("species", species, rules.species)
        self._roster = Roster()
        self._cast = cast_of(rules, self.species, deciders or {}, self._roster)
        self.worlds = Store(rules, self.count, Capacity(0, 0, 0, 0), threads)
        sites = self.worlds.tables.sites
        sites["keeps_young"], sites["columns"], sites["rows"] = False, 0, 0
        sites["landscape"]["smallest_region"] = math.inf  # so that everything can be reached
        self.episodes = Episode.table(self.count)
        self.settings = np.zeros((len(FIELDS), self.count))
        """What was drawn for each field of `Arena`, in each arena."""
        self.outcomes = Outcome.table(self.count)
        self._groups = Group.table(self.count, len(self._cast))
        self._has_movers = False
        self.set_arena(arena)

    @uninterrupted
    def set_arena(self, arena: ArenaLike) -> None:
        """Draw later episodes from `arena`. Those under way go on as they are."""
        arena = Arena.load(arena, self.action)
        rules = self.worlds.scenario
        hunts = any(rules.species[self.species].eats.get(prey) for prey in rules.species)
        prey = arena.prey[1] if hunts else 0
        cells = math.ceil(arena.size[1] / rules.terrain.cell_size) + 1
        plots = math.ceil(cells * rules.terrain.cell_size / PLOT_SIZE)
        extras = prey + arena.mates[1] + arena.competitors[1] + arena.predators[1]
        # Beside the agent's row there is one in which a newborn is made before it leaves.
        self.worlds.reserve(Capacity(cells**2, plots**2, arena.food[1], extras + 2))
        self.agents = self.worlds.everyone * self.worlds.capacity.animals + AGENT
        self.arena, self._ranges = arena, arena.ranges()
        self._has_movers |= bool(
            prey + arena.competitors[1] + arena.mates_move[1] + arena.predators_move[1]
        )

    def seed(self, numbers: Table, seeds: Any) -> None:
        """Start the sequence of episodes of some arenas anew."""
        self.episodes["seed"][numbers] = seeds
        self.episodes["number"][numbers] = 0

    def reset(self, numbers: Table) -> None:
        self._in_shares(self._reset, numbers)

    def _reset(self, numbers: Table, thread: int) -> None:
        worlds, tables = self.worlds, self.worlds.tables
        self._draw(numbers)
        unbuilt, floods = numbers, []
        while (flooded := worlds.build(unbuilt, self._groups, thread=thread)) != NOBODY:
            floods.append(flooded)
            if floods.count(flooded) == MOST_FLOODS:
                raise EcogymError("These arenas have no land. Make them larger, or less wet.")
            unbuilt = unbuilt[np.flatnonzero(unbuilt == flooded)[0] :]
            self._draw(unbuilt[:1])  # a small arena can lie wholly in a lake
        ready_cast(
            tables.species, tables.sites, tables.animals, self.settings, numbers, self._ranges
        )
        worlds.refresh(numbers, thread)

    def _draw(self, numbers: Table) -> None:
        sites = self.worlds.tables.sites
        draw_stage(
            sites, self.episodes, self.settings, numbers, self._ranges, self._cast, self._groups
        )

    def step(self, numbers: Table, actions: Actions, beginning: Table = NO_ARENAS) -> Step:
        """Advance the arenas `numbers`, and meanwhile reset the others that are `beginning`.

        `actions`, already checked, has a row for every arena.
        """
        worlds, reward, count = self.worlds, self.reward, self.count
        if self._has_movers:
            decide(worlds, self._roster.policies, len(worlds.animals))
        intents = as_intents(self.layout, actions)
        task = (self.outcomes, self.episodes, reward.scheme, self.ends_at_mating)
        observations, _, rewards, terms, _ = results = (
            np.empty((count, len(self.layout.observations)), np.float32),
            np.empty((count, len(CHOICES)), np.bool_),
            np.zeros(count),
            np.zeros((count, len(reward.terms))),
            np.zeros(count, np.bool_),
        )

        def advance(stepping: Table, fresh: Table, thread: int) -> None:
            if len(fresh):
                self._reset(fresh, thread)
            step_arenas(
                worlds.tables, worlds.scratch[thread], stepping, fresh, intents, task, results
            )

        self._in_shares(advance, numbers, beginning)
        if self._is_rich:
            observe_rich(worlds.tables, self.agents, not self.layout.discrete, observations)
        if reward.is_custom and len(numbers):
            terms[numbers] = reward.custom_terms(self.outcomes[numbers])
            terms.sum(axis=1, out=rewards)
        return results

    def observe(self, numbers: Table | None = None) -> tuple[Observations, Masks]:
        rows = self.agents if numbers is None else self.agents[numbers]
        return observe(self.worlds, rows, self.layout)

    def _in_shares(self, work: Callable[..., None], *lists: Table) -> None:
        """Call `work` on each thread, with a share of each list and the thread's number."""
        parts = min(self.worlds.threads, len(lists[0]) // WORLDS_PER_THREAD)
        if parts > 1:
            in_parallel(
                lambda part: work(*(it[share(len(it), part, parts)] for it in lists), part), parts
            )
        else:
            work(*lists, 0)
