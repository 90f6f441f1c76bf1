"""What one step meant for an animal, and the rewards that are made of that."""

from collections.abc import Callable, Mapping, Sequence
from enum import IntEnum
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ecogym.deciders.layouts import drives_joints
from ecogym.deciders.policy import Layout
from ecogym.errors import EcogymError, choose
from ecogym.jit.decorators import compiled, inlined
from ecogym.scenario.basics import MAX_KINDS
from ecogym.settings import fold, fold_keys
from ecogym.world.animals.needs import can_flee, energy_share, hydration_share
from ecogym.world.codes import NOBODY, Gene, Happening, Intent
from ecogym.world.land.ground import length
from ecogym.world.records import Flag, Float32, Int8, Int16, Record, Table
from ecogym.world.state import Animal, Event, Site
from ecogym.world.store import Store

# Atterfors et al. (2021), section 3.2.3 and appendix C.
NOT_FLEEING = -1.0
MATING = 2.0
DYING = -1.0
NOURISHMENT = 0.1  # for filling a whole store
EFFORT = -0.0025  # for standing still, and for the sharpest turn

THRIVE = {"eaten": 1.0, "drunk": 1.0, "mated": 2.0, "not_fleeing": -0.1, "died": -1.0}
"""The weights of `reward="thrive"`, which pays at once for each thing that a population needs."""
WALKING = {
    "progress": 1.0,
    "fallen": -1.0,
    "eaten": 30.0,
    "drunk": 30.0,
    "mated": 60.0,
    "died": -30.0,
}
"""Of "classic" for joints. The first two are paid in each step, of which a second has 30."""


class Outcome(Record):
    threatened: Flag  # it perceived a predator when it chose its action
    not_fleeing: Flag  # it was threatened, and chose another priority than fleeing or hiding
    mated: Flag
    died: Flag
    cause: Int8  # of death: an index into `ecogym.CAUSES` and then mechanisms' causes, or -1
    species: Int8  # an index into the scenario's species
    children: Int16  # born to it in this step, as mother or father
    eaten: Float32  # as a share of a full store
    wasted: Float32  # food that it took and had no room for
    burnt: Float32  # energy that it spent on living, moving and calling
    drunk: Float32
    energy: Float32  # shares of a full store, after the step
    hydration: Float32
    throttle: Float32  # 0 unless it steers
    turn: Float32
    distance: Float32  # m moved
    age_limit: Float32  # in decisions


class Scheme(IntEnum):
    PRIORITY = 0
    STEERING = 1
    OFFSPRING = 2
    CUSTOM = 3


TERMS = {
    Scheme.PRIORITY: ("not_fleeing", "needs", "mating"),
    Scheme.STEERING: ("eating", "drinking", "locomotion", "rotation", "dying", "mating"),
    Scheme.OFFSPRING: ("offspring",),
    Scheme.CUSTOM: ("custom",),
}

RewardFunction: TypeAlias = Callable[[Any], ArrayLike]
"""From a NumPy record array of `Outcome`, a row per animal, to a reward for each."""


RewardLike: TypeAlias = str | Mapping[str, float] | RewardFunction
_LARGEST_WEIGHT = 1e9


class Reward:
    """A reward's name, a weight for each of some fields of `Outcome`, or a function.

    The last two also see `columns`, which are those that users' mechanisms declare.
    """

    def __init__(self, reward: RewardLike, layout: Layout, columns: Sequence[str] = ()) -> None:
        if drives_joints(layout):
            columns = [*columns, "progress", "fallen"]
            reward = WALKING if fold(reward) == "classic" else reward
        self._columns = [it for it in columns if it not in (Outcome.dtype.names or ())]
        if not (callable(reward) or (isinstance(reward, Mapping) and reward)):
            name = choose("reward", reward, ("classic", "thrive", "offspring"))
            reward = THRIVE if name == "thrive" else name
        self._function = reward if callable(reward) else None
        self._weights = (
            _checked_weights(reward, self._columns) if isinstance(reward, Mapping) else {}
        )
        self._shared = 0.0 if "shared" in columns else _take_shared(self._weights)
        if callable(reward) or self._weights:
            scheme = Scheme.CUSTOM
        elif reward == "offspring":
            scheme = Scheme.OFFSPRING
        else:
            scheme = Scheme.PRIORITY if layout.discrete else Scheme.STEERING
        self.scheme = scheme.value
        self.terms = tuple(self._weights) or TERMS[scheme]
        self.is_classic = scheme in (Scheme.PRIORITY, Scheme.STEERING)
        self.is_custom = scheme == Scheme.CUSTOM

    def custom_terms(self, outcomes: Table, worlds: Store, rows: Table) -> NDArray[np.float64]:
        """(animals, terms), for a reward that `score` does not know. `rows` are the animals'."""
        if self._columns:
            arrays = {name: outcomes[name] for name in Outcome.dtype.names or ()}
            arrays |= {name: worlds.animal_columns[name].read(rows) for name in self._columns}
            outcomes = np.rec.fromarrays(
                list(arrays.values()), [(name, it.dtype) for name, it in arrays.items()]
            )
        if self._function is None:
            terms = np.stack(
                [outcomes[name] * weight for name, weight in self._weights.items()],
                1,
                dtype=np.float64,
            )
            if self._shared:
                teams = rows // worlds.capacity.animals * MAX_KINDS + outcomes["species"]
                terms += self._shared * (_means_of(teams, terms) - terms)
            return terms
        name = getattr(self._function, "__name__", repr(self._function))
        try:
            rewards = np.array(self._function(outcomes.copy().view(np.recarray)), np.float64)
        except (AttributeError, TypeError) as error:
            fields = ", ".join(f"{it} ({outcomes[it].dtype})" for it in outcomes.dtype.names or ())
            raise EcogymError(
                f"The reward function {name} failed: {error!r}. The outcomes are {fields}. "
                "A flag becomes a number by multiplication, as in -1.0 * outcomes.died."
            ) from error
        if rewards.shape != outcomes.shape:
            raise EcogymError(
                f"The reward function {name} must give an array of shape {outcomes.shape}, "
                f"not {rewards.shape}."
            )
        if not np.isfinite(rewards).all():
            raise EcogymError(f"The reward function {name} gave NaN or infinity.")
        return rewards[:, None]


def _checked_weights(weights: Mapping[str, float], columns: Sequence[str]) -> dict[str, float]:
    fields = [name for name in Outcome.dtype.names or () if name not in ("cause", "species")]
    fields += [*columns, "thrive", "shared"]
    for name, weight in weights.items():
        if not (isinstance(weight, Real) and abs(weight) <= _LARGEST_WEIGHT):
            raise EcogymError(
                f"The reward's weight for {name} must be a number within ±{_LARGEST_WEIGHT:g}, "
                f"not {weight!r}."
            )
    folded: Any = fold_keys(weights)
    terms = {choose("reward term", name, fields): float(weight) for name, weight in folded.items()}
    if "thrive" in terms and "thrive" not in columns:  # it stands for all of its own terms
        scale = terms.pop("thrive")
        terms = {name: scale * weight for name, weight in THRIVE.items()} | terms
    return terms


def _take_shared(weights: dict[str, float]) -> float:
    """Remove "shared" from `weights`: how much of each term is its team's mean."""
    if "shared" not in weights:
        return 0.0
    if not 0 <= (shared := weights.pop("shared")) <= 1:
        raise EcogymError(f'The reward\'s "shared" must be from 0 to 1, not {shared:g}.')
    if not weights:
        raise EcogymError('The reward has nothing to share. Add a term, such as "eaten".')
    return shared


def _means_of(teams: Table, terms: Table) -> Table:
    """For each row of `terms`, the mean over the rows of its team."""
    totals = np.stack([np.bincount(teams, it) for it in terms.T], 1)
    means: Table = totals[teams] / np.bincount(teams)[teams, None]
    return means


@inlined
def open_outcome(outcome: Outcome, animal: Animal) -> None:
    """Before the tick, once the animal has its intent."""
    outcome.threatened = can_flee(animal)
    stays = (animal.intent != Intent.FLEE) & (animal.intent != Intent.HIDE)
    outcome.not_fleeing = outcome.threatened & stays & (animal.intent < Intent.STEER)
    outcome.mated = outcome.died = False
    outcome.cause, outcome.species, outcome.children = NOBODY, animal.species, 0
    outcome.eaten = outcome.wasted = outcome.drunk = 0.0
    outcome.burnt = animal.energy_burnt  # until `close_outcome` takes the difference
    outcome.throttle, outcome.turn = animal.throttle, animal.turn


@compiled
def credit(outcome: Outcome, animal: Animal, event: Event) -> None:
    """Add to an animal's outcome what `event` means for it, if anything."""
    if event.happening == Happening.BIRTH:
        is_living_father = (event.second == animal.id) & (event.second_row != NOBODY)
        outcome.children += (event.other == animal.id) | is_living_father
    elif event.happening == Happening.MATING:
        outcome.mated |= (event.subject == animal.id) | (event.other == animal.id)
    elif event.subject != animal.id:
        return
    elif event.happening == Happening.MEAL:
        outcome.eaten += event.amount / animal.genes[Gene.MAX_ENERGY]
        outcome.wasted += event.waste / animal.genes[Gene.MAX_ENERGY]
    elif event.happening == Happening.DRINK:
        outcome.drunk += event.amount / animal.genes[Gene.MAX_HYDRATION]
    elif event.happening == Happening.DEATH:
        outcome.died, outcome.cause = True, event.cause


@inlined
def close_outcome(outcome: Outcome, site: Site, animal: Animal) -> None:
    """After the tick."""
    outcome.energy, outcome.hydration = energy_share(animal), hydration_share(animal)
    burnt = np.float32(animal.energy_burnt) - outcome.burnt
    outcome.burnt = burnt / animal.genes[Gene.MAX_ENERGY]
    outcome.distance = length(animal.step_x, animal.step_y)
    outcome.age_limit = animal.genes[Gene.AGE_LIMIT] / site.tick_length


@inlined
def score(outcome: Outcome, scheme: int, terms: Table) -> float:
    """Write each term of the reward, in the order of `TERMS`, and give their sum."""
    if scheme == Scheme.PRIORITY:
        hunger, thirst = 1.0 - outcome.energy, 1.0 - outcome.hydration
        terms[0] = NOT_FLEEING if outcome.not_fleeing else 0.0
        terms[1] = -(hunger + thirst) / outcome.age_limit
        terms[2] = MATING * outcome.mated
    elif scheme == Scheme.STEERING:
        terms[0] = NOURISHMENT * outcome.eaten
        terms[1] = NOURISHMENT * outcome.drunk
        terms[2] = EFFORT * (0.5 - 0.5 * outcome.throttle)
        terms[3] = EFFORT * abs(outcome.turn)
        terms[4] = DYING if outcome.died else 0.0
        terms[5] = MATING * outcome.mated
    else:
        terms[0] = outcome.children if scheme == Scheme.OFFSPRING else 0.0
    total = 0.0
    for term in range(len(terms)):
        total += terms[term]
    return total
