"""A batch of arenas with one agent in each. The single and the vector env both stand on this."""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ecogym.deciders.choices import Repertoire
from ecogym.deciders.decisions import (
    as_intents,
    blank_observations,
    decide,
    intend,
    observe,
    observe_into,
)
from ecogym.deciders.layouts import ObservationLike, animal_layout, is_extended, require_fit
from ecogym.deciders.loading import PolicyLike
from ecogym.deciders.policy import Actions, Masks, Observations
from ecogym.deciders.roster import Roster
from ecogym.errors import EcogymError, choose, whole_number
from ecogym.runtime.interrupts import uninterrupted
from ecogym.runtime.threads import in_parallel, share
from ecogym.scenario.basics import PLOT_SIZE
from ecogym.scenario.scenario import ScenarioLike
from ecogym.sensors.classic import Classic
from ecogym.tasks.arena import FIELDS, Arena, ArenaLike
from ecogym.tasks.casting import arena_scenario, cast_of
from ecogym.tasks.outcomes import open_outcomes
from ecogym.tasks.rewards import Outcome, Reward, RewardLike
from ecogym.tasks.staging import AGENT, Episode, Setting, draw_stage, ready_cast
from ecogym.tasks.stepping import CLOSING, OPENING, WHOLE_STEP, step_arenas
from ecogym.world.building import Group, Start
from ecogym.world.codes import NOBODY
from ecogym.world.mechanisms.base import Mechanism
from ecogym.world.records import Table
from ecogym.world.store import WORLDS_PER_THREAD, Capacity, Store
from ecogym.world.tick import refresh, tick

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
        observation: ObservationLike = "classic",
        reward: RewardLike = "classic",
        arena: ArenaLike = "classic",
        until: str | None = None,
        scenario: ScenarioLike | None = None,
        deciders: Mapping[str, PolicyLike] | None = None,
        threads: int = 1,
        mechanisms: Iterable[Mechanism] | None = None,
    ) -> None:
        self.count = whole_number("num_envs", count, 1, MAX_ARENAS)
        self.action = action
        self.layout = animal_layout(action, observation)
        rules = arena_scenario(scenario, species)
        require_fit(self.layout, rules)
        if is_extended(self.layout) and not rules.has_society:
            raise EcogymError(
                "This arena has nowhere to hide and nobody to follow. The extended layouts are for "
                'a scenario whose animals have habits, as with scenario="valley".'
            )
        self.worlds = Store(rules, self.count, Capacity(0, 0, 0, 0), threads, mechanisms)
        self.reward = Reward(reward, self.layout, self.worlds.declared_names)
        self._is_plain = self.layout._repertoire == Repertoire()
        self._classic = Classic(steers=not self.layout.discrete)
        self._begins_classic = isinstance(self.layout.sensors[0], Classic)
        if until is None:
            until = "mating" if self.reward.is_classic else "death"
        self.ends_at_mating = choose("ending", until, ("mating", "death")) == "mating"
        self.species = choose("species", species, rules.species)
        self.roster = Roster()
        self._cast = cast_of(rules, self.species, deciders or {}, self.roster)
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
        self.worlds.raise_failure()

    def _reset(self, numbers: Table, thread: int) -> None:
        worlds, tables = self.worlds, self.worlds.tables
        self._draw(numbers)
        unbuilt, floods = numbers, []
        while (flooded := worlds.build(unbuilt, self._groups, Start.NOISE, thread)) != NOBODY:
            floods.append(flooded)
            if floods.count(flooded) == MOST_FLOODS:
                raise EcogymError("These arenas have no land. Make them larger, or less wet.")
            unbuilt = unbuilt[np.flatnonzero(unbuilt == flooded)[0] :]
            self._draw(unbuilt[:1])  # a small arena can lie wholly in a lake
        ready_cast(
            tables.species[0], tables.sites, tables.animals, self.settings, numbers, self._ranges
        )
        if worlds.plugins:
            for plugin in worlds.plugins:
                plugin.on_reset(numbers)
            worlds.survey_land(numbers)
            zeros = np.zeros(len(numbers), np.int64)
            self._welcome(numbers, zeros, zeros, is_start=True)
        refresh(worlds, numbers, thread)

    def _welcome(
        self, numbers: Table, first_animals: Table, first_plants: Table, *, is_start: bool = False
    ) -> None:
        """Let mechanisms set up newcomers. The agent's mates are of the other sex."""
        worlds = self.worlds
        worlds.draw_for_newcomers(numbers, first_animals, first_plants)
        if worlds.society:
            is_female = worlds.society.tables.habits["female"]
            after_agent = np.arange(is_female.shape[1]) - AGENT
            is_mate = (after_agent > 0) & (
                after_agent <= self.settings[Setting.MATES, numbers, None]
            )
            other_sex = ~is_female[numbers, AGENT, None]
            is_female[numbers] = np.where(is_mate, other_sex, is_female[numbers])
        worlds.call_on_arrival(numbers, first_animals, is_start=is_start)

    def _draw(self, numbers: Table) -> None:
        sites = self.worlds.tables.sites
        draw_stage(
            sites, self.episodes, self.settings, numbers, self._ranges, self._cast, self._groups
        )

    def step(self, numbers: Table, actions: Actions, beginning: Table = NO_ARENAS) -> Step:
        """Advance the arenas `numbers`, and meanwhile reset the others that are `beginning`.

        `actions`, already checked, has a row for every arena.
        """
        worlds, layout, reward, count = self.worlds, self.layout, self.reward, self.count
        if worlds.plugins:
            worlds.prepare_tick()
        if self._has_movers:
            decide(worlds, self.roster.policies, len(worlds.animals))
        intents = as_intents(layout, actions)
        task = (self.outcomes, self.episodes, reward.scheme, self.ends_at_mating)
        observations, masks = blank_observations(count, layout)
        classic = observations  # which the compiled step writes, as far as it knows them
        if not self._begins_classic:
            classic = np.empty((count, len(self._classic.names)), np.float32)
        rewards, terms = np.zeros(count), np.zeros((count, len(reward.terms)))
        results = (classic, masks, rewards, terms, ended := np.zeros(count, np.bool_))

        def run(stepping: Table, fresh: Table, thread: int, stages: int = WHOLE_STEP) -> None:
            if len(fresh):
                self._reset(fresh, thread)
            scratch = worlds.scratch[thread]
            step_arenas(worlds.tables, scratch, stepping, fresh, intents, task, results, stages)

        if worlds.plugins or not self._is_plain:
            self._step_with_mechanisms(run, numbers, beginning, actions)
        else:
            self._in_shares(run, numbers, beginning)
        if len(layout.sensors) > self._begins_classic or worlds.is_noisy:
            observe_into(worlds, self.agents, layout, observations, masks, has_classic=True)
        if reward.is_custom and len(numbers):
            agents = self.agents[numbers]
            terms[numbers] = reward.custom_terms(self.outcomes[numbers], worlds, agents)
            terms.sum(axis=1, out=rewards)
        return observations, masks, rewards, terms, ended

    def _step_with_mechanisms(
        self, run: Callable[..., None], numbers: Table, beginning: Table, actions: Actions
    ) -> None:
        worlds, sites = self.worlds, self.worlds.tables.sites
        if len(numbers):
            next_ids = sites["next_animal_id"][numbers]
            run(numbers, NO_ARENAS, 0, OPENING)
            if not self._is_plain:  # the compiled step knows only the five choices and steering
                agents, outcomes = self.agents[numbers], self.outcomes[numbers]
                intend(worlds, agents, self.layout, actions[numbers])
                open_outcomes(worlds, agents, outcomes)
                self.outcomes[numbers] = outcomes
            if (replaced := sites["next_animal_id"][numbers] > next_ids).any():
                own = numbers[replaced]
                self._welcome(own, next_ids[replaced], sites["next_plant_id"][own])
            tick(worlds, numbers, 0)
        run(numbers, beginning, 0, CLOSING)
        worlds.raise_failure()

    def observe(self, numbers: Table | None = None) -> tuple[Observations, Masks]:
        rows = self.agents if numbers is None else self.agents[numbers]
        return observe(self.worlds, rows, self.layout)

    def _in_shares(self, work: Callable[..., None], *lists: Table) -> None:
        """Call `work` on each thread, with a share of each list and the thread's number."""
        parts = min(self.worlds.threads, len(lists[0]) // WORLDS_PER_THREAD)
        if parts > 1 and not self.worlds.plugins:
            in_parallel(
                lambda part: work(*(it[share(len(it), part, parts)] for it in lists), part), parts
            )
        else:
            work(*lists, 0)
