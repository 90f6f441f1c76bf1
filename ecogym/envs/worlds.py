"""Many breeding worlds with many agents each, as arrays of fixed shape."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from numpy.typing import ArrayLike, NDArray

from ecogym.deciders.layouts import ObservationLike
from ecogym.deciders.policy import Actions
from ecogym.deciders.roster import Deciders, by_species
from ecogym.envs import spaces
from ecogym.envs.display import Display
from ecogym.errors import EcogymError, choose, whole_number
from ecogym.runtime.interrupts import uninterrupted
from ecogym.scenario.scenario import Scenario, ScenarioLike
from ecogym.settings import fold
from ecogym.tasks.ecosystems import Ecosystems
from ecogym.tasks.joints import able_species, agents_layout, rules_for
from ecogym.tasks.opponents import LEARNER, Opponents, PoolLike
from ecogym.tasks.overview import overview, overview_shape
from ecogym.tasks.ranges import RangesLike
from ecogym.tasks.rewards import Reward, RewardLike
from ecogym.tasks.seats import MAX_SEATS, Seating, Seats, Turn
from ecogym.world.codes import NOBODY
from ecogym.world.mechanisms.base import Mechanism
from ecogym.world.records import Table

_ENDINGS = ("first_extinction", "last_extinction")


class SeatStep(NamedTuple):
    """One species' part of a step. Each array begins with the axes (worlds, seats).

    A seat that was `alive` in the last step has a transition in this one. It is then either still
    `alive`, or `terminated` or `truncated`, with its animal's last observation and reward. Any
    other seat is either `newborn` and `alive`, or empty: all zeros, with an id of -1.

    Attributes:
        observations: What each animal observes, as `Worlds.layouts` names it.
        masks: Which priorities are possible. Wandering always is, even in an empty seat.
        rewards: For the action that it has just taken.
        alive: It needs an action in the next step.
        newborn: It has just taken this animal, which may be of any age. Clear a network's memory
            here.
        terminated: Its animal died.
        truncated: Its animal was alive when the world ended.
        ids: Of the animals. None returns within a world's episode.
        causes: Of death, as indices into `Worlds.causes`, or -1.
        terms: The parts of each reward, as `Worlds.reward_terms` names them.
        has_mated: Since it took its seat. At the end of a life, this is a curriculum's success.

    Example:
        >>> worlds = ecogym.make_worlds("EcosystemPriority-v0", 2, seats={"rabbit": 16})
        >>> rabbits = worlds.reset(seed=0)["rabbit"]
        >>> rabbits.observations.shape, rabbits.observations[rabbits.alive].shape
        ((2, 16, 6), (32, 6))
    """

    observations: NDArray[np.float32]
    masks: NDArray[np.bool_]
    rewards: NDArray[np.float32]
    alive: NDArray[np.bool_]
    newborn: NDArray[np.bool_]
    terminated: NDArray[np.bool_]
    truncated: NDArray[np.bool_]
    ids: NDArray[np.int64]
    causes: NDArray[np.int8]
    terms: NDArray[np.float32]
    has_mated: NDArray[np.bool_]


class Worlds:
    """Many breeding worlds that step together. Make them with `ecogym.make_worlds`.

    That gives the defaults, and says more of each argument.

    Args:
        usual_action: That of the id: "priority", "steering" or "joints".
        num_worlds: How many.
        seats: By species, how many agents a world can have at once.
        scenario: A preset, a TOML file or a `Scenario`.
        action: In place of `usual_action`, for all species or in a dict by species.
        observation: A preset or a list of presets and sensors, likewise.
        reward: A name, a dict of weights or a function, likewise.
        randomise: "wild", or ranges from which each episode of each world draws.
        deciders: By species, for the animals that have no seat.
        opponents: By species, a pool from which each episode draws who plays it.
        duration: Of an episode, in seconds or as text such as "20min".
        until: "first_extinction" or "last_extinction", of the species that have seats.
        threads: The most that a step may use.
        mechanisms: Rules of your own.

    Attributes:
        num_worlds: How many there are.
        seats: For each species of agents, how many seats a world has.
        layouts: For each of those, the names of its observations and actions.
        observation_spaces: Likewise, the Gymnasium space of one seat.
        action_spaces: Likewise.
        reward_terms: Likewise, the names along the last axis of `SeatStep.terms`.
        causes: The names of the causes of death.
        state_space: The space of one world's part of `state()`.
        task_id: The id that they were made with, if it is one of the suite's.

    Example:
        >>> worlds = ecogym.make_worlds("EcosystemPriority-v0", 4, seats={"rabbit": 16})
        >>> worlds.set_randomise({"species.rabbit.count": (20, 30)})
        >>> worlds.set_opponents({"wolf": ["fsm", "random"]})
        >>> step = worlds.reset(seed=0)
        >>> step = worlds.step({"rabbit": np.ones((4, 16), int)})
        >>> step["rabbit"].rewards.shape
        (4, 16)
        >>> worlds.players(0)["rabbit"]
        'learner'
        >>> founders = worlds.scenario_of(0).species["rabbit"].count
        >>> energies = worlds.animals(0)["energy"]
        >>> picture = worlds.render(0)
    """

    def __init__(
        self,
        usual_action: str,
        num_worlds: int,
        *,
        seats: Mapping[str, int] | None = None,
        scenario: ScenarioLike = "glade",
        action: str | Mapping[str, str] | None = None,
        observation: ObservationLike | Mapping[str, ObservationLike] = "classic",
        reward: RewardLike | Mapping[str, RewardLike] = "classic",
        randomise: RangesLike = None,
        deciders: Mapping[str, Deciders] | None = None,
        opponents: Mapping[str, PoolLike] | None = None,
        duration: float | str | None = None,
        until: str = "first_extinction",
        threads: int = 1,
        mechanisms: Iterable[Mechanism] | None = None,
    ) -> None:
        action = usual_action if action is None else action
        rules = rules_for(scenario, action, usual_action)
        self._ecosystems = ecosystems = Ecosystems(
            num_worlds,
            rules,
            randomise=randomise,
            deciders=deciders,
            duration=duration,
            threads=threads,
            mechanisms=mechanisms,
        )
        self._worlds, self.num_worlds = ecosystems.worlds, ecosystems.count
        if seats is None:
            scripted = by_species(deciders, rules.species)
            free = [it for it in able_species(rules, action, usual_action) if it not in scripted]
            counts = {it: ecosystems.founders([it]) for it in free}
            seats = {name: math.ceil(count) for name, count in counts.items() if count}
        self.seats = _checked_seats(seats, rules, self.num_worlds)
        for name in self.seats:
            ecosystems.require_founders([name], 1, in_each=False)
        ecosystems.require_founders(list(self.seats), 1)
        self._ends_at_first = choose("ending", until, _ENDINGS) == _ENDINGS[0]
        self._groups: dict[str, Seats] = {}
        for name, count in self.seats.items():
            own = [
                _for_species(name, what, given, usual, self.seats, rules)
                for what, given, usual in (
                    ("action", action, usual_action),
                    ("observation", observation, "classic"),
                    ("reward", reward, "classic"),
                )
            ]
            layout = agents_layout(own[0], own[1], rules, [name])
            scheme = Reward(own[2], layout, self._worlds.declared_names)
            self._groups[name] = Seats(self._worlds, [name], count, layout, scheme)
        self._seating = Seating(ecosystems, list(self._groups.values()))
        self.layouts = {name: it.layout for name, it in self._groups.items()}
        self.observation_spaces = {
            name: spaces.observation_space(it) for name, it in self.layouts.items()
        }
        self.action_spaces = {name: spaces.action_space(it) for name, it in self.layouts.items()}
        self.reward_terms = {name: it.reward.terms for name, it in self._groups.items()}
        self.causes = self._worlds.causes
        self.state_space = gymnasium.spaces.Box(0.0, 1.0, overview_shape(rules))
        self.set_opponents(opponents)
        self._frozen: list[dict[str, int]] = [{}] * self.num_worlds
        self._is_over = np.zeros(self.num_worlds, np.bool_)
        self._open = {name: np.zeros(it.shape, np.bool_) for name, it in self._groups.items()}
        self._had_founders = {name: self._is_over.copy() for name in self.seats}
        self._reuses_seats = True
        self.task_id: str | None = None

    def __repr__(self) -> str:
        return f"<{self.num_worlds} worlds with the seats {self.seats}>"

    def set_randomise(self, randomise: RangesLike) -> None:
        """Draw later worlds from other ranges. Those under way go on as they are.

        Args:
            randomise: As for `make_worlds`, or the `randomise` of an `ecogym.Curriculum`.
        """
        self._ecosystems.set_randomise(randomise)

    def set_opponents(self, opponents: Mapping[str, PoolLike] | None) -> None:
        """Draw the players of later worlds from other pools.

        Args:
            opponents: As for `make_worlds`.
        """
        self._opponents = Opponents(opponents, self._ecosystems, list(self.seats))

    @uninterrupted
    def reset(self, seed: int | None = None) -> dict[str, SeatStep]:
        """Begin every world anew. After that, each resets itself.

        Args:
            seed: World k goes as a single world with `seed + k` would, episode after episode.
                Without one, each moves on to its next episode.

        Returns:
            A `SeatStep` for each species of agents.
        """
        if seed is not None:
            self._ecosystems.seed(seed)
        self._seating.is_whole, self._is_over[:] = False, True
        for seats in self._groups.values():
            seats.vacate(self._worlds.everyone)
        blank = [it.blank_turn() for it in self._groups.values()]
        return self._go_on(self._worlds.everyone[:0], blank)

    @uninterrupted
    def step(self, actions: Mapping[str, ArrayLike]) -> dict[str, SeatStep]:
        """Advance each world by a tick, or reset it if it ended in the last step.

        Args:
            actions: For each species, an array (worlds, seats) of priorities, or (worlds, seats,
                controls). Those of seats that are not `alive` are ignored.

        Returns:
            A `SeatStep` for each species of agents.

        Raises:
            EcogymError: If a species is unknown or missing, a shape is wrong, or a living seat's
                action is out of range or NaN. Then nothing has changed.
        """
        self._seating.require_whole()
        given = _by_seated(actions, "actions", self.seats, self._ecosystems.scenario)
        places = [it.taken() for it in self._groups.values()]
        checked = [
            self._checked(name, given, own) for name, own in zip(self.seats, places, strict=True)
        ]
        running = np.flatnonzero(~self._is_over)
        return self._go_on(running, self._seating.step(running, places, checked))

    def _checked(self, species: str, actions: Mapping[str, ArrayLike], places: Table) -> Actions:
        seats = self._groups[species]
        shape = (*seats.shape, *(self.action_spaces[species].shape or ()))
        if species not in actions:
            raise EcogymError(f"{species} has no actions. Give an array of shape {shape}.")
        try:
            if (array := np.asarray(actions[species])).shape != shape:
                raise EcogymError(f"Expected actions of shape {shape}, got {array.shape}.")
            own = array.reshape(-1, *shape[2:]).take(places, axis=0)
            return seats.layout.checked_actions(own, len(places))
        except (TypeError, ValueError, RuntimeError) as error:
            raise EcogymError(f"{species}: {error}") from error

    def _go_on(self, stepped: Table, turns: list[Turn]) -> dict[str, SeatStep]:
        beginning = np.flatnonzero(self._is_over)
        for number in beginning.tolist():
            self._begin(number)
        seated, gone = self._seating.seated(), []
        for (name, seats), own in zip(self._groups.items(), turns, strict=True):
            goes_on = (seats.rows != NOBODY) & ~own.scores.died.reshape(seats.shape)
            has_any = goes_on.any(axis=1)
            if not has_any.all():
                has_any |= seats.waiting(seated) > 0
            self._had_founders[name][beginning] = has_any[beginning]
            gone.append(~has_any & self._had_founders[name] if self._ends_at_first else ~has_any)
        is_extinct = np.any(gone, axis=0) if self._ends_at_first else np.all(gone, axis=0)
        self._is_over = is_extinct | self._ecosystems.are_out_of_time()
        step = {
            name: self._report(name, own, seated)
            for name, own in zip(self.seats, turns, strict=True)
        }
        self._seating.tidy(stepped)
        return step

    def _begin(self, number: int) -> None:
        ecosystems = self._ecosystems
        seed = ecosystems.next_seed(number)
        frozen = self._opponents.draw(seed)
        mixes = [
            {frozen[name]: 1.0} if name in frozen else mix
            for name, mix in zip(ecosystems.scenario.species, ecosystems.mixes, strict=True)
        ]
        ecosystems.begin(number, seed, mixes)
        self._frozen[number] = frozen
        for name, is_open in self._open.items():
            is_open[number] = name not in frozen

    def _report(self, species: str, turn: Turn, seated: Table) -> SeatStep:
        seats, is_over = self._groups[species], self._is_over[:, None]
        shape, acted = seats.shape, seats.rows != NOBODY
        newborn = seats.fill(self._open[species] & ~(acted | is_over), seated)
        if not self._reuses_seats:
            self._open[species] &= ~newborn
        seats.observe(np.flatnonzero(newborn), turn)
        observations, masks, scores = turn
        terminated = scores.died.reshape(shape)
        truncated = acted & is_over & ~terminated
        step = SeatStep(
            observations.reshape(*shape, -1),
            masks.reshape(*shape, -1),
            scores.rewards.astype(np.float32).reshape(shape),
            (acted | newborn) & ~(terminated | truncated),
            newborn,
            terminated,
            truncated,
            seats.ids.copy(),
            scores.causes.reshape(shape),
            scores.terms.astype(np.float32).reshape(*shape, -1),
            seats.has_mated & (acted | newborn),
        )
        seats.vacate(terminated | truncated)
        return step

    def state(self) -> NDArray[np.float32]:
        """A global state for centralised critics.

        Returns:
            An array (worlds, layers, 32, 32) of coarse maps, with rows from the south: how crowded
            each square is with each species and each kind of plant, and its share of water.
        """
        self._require_begun()
        return overview(self._worlds)

    def scenario_of(self, world: int) -> Scenario:
        """The rules of one world.

        Args:
            world: Its number.

        Returns:
            Its scenario, with what `randomise` drew for this episode.
        """
        return self._worlds.scenario_of(self._number(world))

    def players(self, world: int) -> dict[str, str]:
        """Who plays in one world's episode.

        Args:
            world: Its number.

        Returns:
            For each species with seats or opponents, "learner" or the name of a frozen policy.
        """
        frozen, names = self._frozen[self._number(world)], self._ecosystems.roster.names
        return dict.fromkeys(self.seats, LEARNER) | {it: names[own] for it, own in frozen.items()}

    def animals(self, world: int) -> dict[str, Table]:
        """The living animals of one world, with a seat or without.

        Args:
            world: Its number.

        Returns:
            The columns of `Simulation.animals`, but for `decider`, in the order of their ids.
        """
        worlds = self._worlds
        rows = worlds.living_in(np.array([self._number(world)]))
        rows = rows[worlds.animals["id"][rows].argsort()]
        return {name: column.read(rows) for name, column in worlds.animal_columns.items()}

    def render(self, world: int = 0) -> NDArray[np.uint8]:
        """Draw one world from above.

        Args:
            world: Its number.

        Returns:
            An RGB picture.
        """
        frame: NDArray[np.uint8] = Display("rgb_array", 1).show(self._worlds, self._number(world))
        return frame

    def close(self) -> None:
        """Nothing is held open. This is for code that closes every environment."""

    def _number(self, world: int) -> int:
        self._require_begun()
        return whole_number("world", world, 0, self.num_worlds - 1)

    def _require_begun(self) -> None:
        if not self._worlds.tables.sites["rows"].all():
            raise EcogymError("Call reset() first.")


def _checked_seats(seats: Mapping[str, int], rules: Scenario, worlds: int) -> dict[str, int]:
    if not (named := by_species(seats, rules.species, "seats")):
        raise EcogymError("At least one species must have seats.")
    most = MAX_SEATS // worlds
    return {name: whole_number(f"The seats of {name}", it, 1, most) for name, it in named.items()}


def _for_species(
    species: str, what: str, given: Any, usual: str, seated: Iterable[str], rules: Scenario
) -> Any:
    """An option that is given for all, or in a dict by species. A reward's weights are for all."""
    if not isinstance(given, Mapping):
        return given
    are_weights = not given or any(isinstance(it, int | float) for it in given.values())
    if what == "reward" and are_weights and not any(fold(it) in rules.species for it in given):
        return given
    return _by_seated(given, what, seated, rules).get(species, usual)


def _by_seated(table: Any, what: str, seated: Iterable[str], rules: Scenario) -> dict[str, Any]:
    named = by_species(table, rules.species, what)
    for name in named.keys() - seated:
        raise EcogymError(f"{name} has no seats, and so takes no {what}.")
    return named
