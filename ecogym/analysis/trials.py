"""How the brains of a recorded run behave: samples of them, each alone in the same arenas."""

from __future__ import annotations

import copy
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ecogym.analysis.folders import open_run
from ecogym.analysis.history import Series, spaced
from ecogym.deciders.decisions import consult
from ecogym.deciders.heredity import recall
from ecogym.deciders.layouts import GivenSensors
from ecogym.deciders.policy import Memory
from ecogym.errors import EcogymError, choose, whole_number
from ecogym.evaluation.estimates import Estimate, difference
from ecogym.recording.reader import Recording
from ecogym.runtime.files import PathLike
from ecogym.seeds import evaluation_seed
from ecogym.settings import parse_duration
from ecogym.simulation.minds import brains_in
from ecogym.simulation.simulation import Simulation
from ecogym.tasks.arena import Arena, ArenaLike
from ecogym.tasks.arenas import Arenas
from ecogym.world.codes import NOBODY, Cause
from ecogym.world.mechanisms.base import AbsentMechanism
from ecogym.world.records import Table

if TYPE_CHECKING:
    from ecogym.deciders.brains import Brains

ARENA = Arena(
    **{"size": 100, "hills": 8, "water_level": 0.3, "food": 40, "prey": 20, "posts": False},
    **{"mates_move": True, "predators_move": True, "energy": 0.8, "hydration": 0.8},
)


@dataclass(frozen=True)
class Behaviour:
    """What sampled brains did in their trials.

    Attributes:
        times: The simulated seconds of each snapshot in which there were any.
        generations: The mean generation of each sample.
        measures: Arrays by snapshot and by arena. They are `life_span` in seconds, `killed`,
            `meals`, `drinks`, `matings`, and in m/s `speed_from_threats` and `speed_to_food`. A
            speed is NaN if the animal never perceived such a thing.
    """

    times: Series
    generations: Series
    measures: dict[str, Series]

    def change(self, measure: str, since: int = 0, until: int = -1) -> Estimate:
        """Compare two samples, arena by arena.

        Args:
            measure: One of `measures`.
            since: The earlier one's place in `times`.
            until: The later one's.

        Returns:
            The mean difference, and the low and high ends of its 95% interval.

        Example:
            >>> from ecogym.analysis import behaviour
            >>> from ecogym.recording import Recorder
            >>> with Recorder(ecogym.Simulation("glade", 0, {"rabbit": "brains"}), "run") as sim:
            ...     sim.run(10)
            >>> mean, low, high = behaviour("run", "rabbit", trials=8).change("life_span")
        """
        values, count = self.measures[choose("measure", measure, self.measures)], len(self.times)
        ends = {"until": until, "since": since}.items()
        return difference(*(values[[whole_number(*it, -count, count - 1)]] for it in ends))


def behaviour(
    run: Recording | PathLike,
    species: str,
    *,
    decider: str | None = None,
    trials: int = 200,
    duration: float | str = 300,
    most_snapshots: int = 11,
    arena: ArenaLike | None = None,
) -> Behaviour:
    """Put brains from a run's snapshots through fixed trials.

    Each gets an average founder's body, under the rules with which the run ended. All the other
    animals of an arena follow `fsm`. So only the brains differ between snapshots.

    Args:
        run: A `Recording` or its folder.
        species: One that has had `Brains`.
        decider: Their name, if it has had several.
        trials: How many arenas, each with one brain.
        duration: The longest that a trial lasts.
        most_snapshots: How many to sample, evenly spaced.
        arena: By default 100 m across, with two of any predators that the run had.

    Returns:
        The measures of every trial.

    Example:
        >>> from ecogym.analysis import behaviour
        >>> from ecogym.recording import Recorder
        >>> with Recorder(ecogym.Simulation("glade", 0, {"rabbit": "brains"}), "run") as sim:
        ...     sim.run(10)
        >>> behaviour("run", "rabbit", trials=8).measures["life_span"].shape
        (2, 8)
    """
    recording, count = open_run(run), whole_number("trials", trials, 1, 100_000)
    last = recording._latest()
    species, ticks = choose("species", species, last.scenario.species), parse_duration(duration)
    ticks = max(last.scenario.ticks_in(ticks), 1)
    samples: dict[str, list[tuple[float, float, Brains, Memory]]] = {}
    for index in spaced(len(recording.times), most_snapshots):
        world = recording.snapshot(index)
        for number, brains in brains_in(world.engine):
            if len(rows := _sample(world, species, number, count)):
                generation = float(world.engine.worlds.animals["generation"][rows].mean())
                memory = recall(world.engine.worlds, rows, number, brains)
                sample = (world.time, generation, brains, brains._awakened(memory))
                samples.setdefault(world.engine.roster.names[number], []).append(sample)
    if not samples:
        raise EcogymError(f"No {species} has Brains in the snapshots of {recording.path}.")
    if decider is None and len(samples) > 1:
        raise EcogymError(f"Give decider: {species} has had {' and '.join(samples)}.")
    chosen = samples[choose("decider", decider or next(iter(samples)), samples)]
    GivenSensors.require_all(chosen[0][2].layout, recording.path, "Recording")
    results = [_tried(_arenas(last, species, it[2], count, arena), *it[2:], ticks) for it in chosen]
    return Behaviour(
        np.array([it[0] for it in chosen]),
        np.array([it[1] for it in chosen]),
        {name: np.array([it[name] for it in results], float) for name in results[0]},
    )


def _sample(world: Simulation, species: str, decider: int, count: int) -> Table:
    """Rows at random. None is taken twice until all have been."""
    rows = world.engine.living(world.engine.species_number(species))
    rows = rows[world.engine.worlds.animals["decider"][rows] == decider]
    return np.resize(np.random.default_rng(0).permutation(rows), count if len(rows) else 0)


def _arenas(
    last: Simulation, species: str, brains: Brains, count: int, arena: ArenaLike | None
) -> Arenas:
    rules, counted = last.scenario, last.statistics()["species"]
    if arena is None:
        hunters = [name for name, it in rules.species.items() if it.eats.get(species)]
        arena = ARENA.changed(predators=2 * any(counted[it]["arrivals"] for it in hunters))
    mechanisms = [it for it in last.engine.worlds.mechanisms if not isinstance(it, AbsentMechanism)]
    arenas = Arenas(
        count,
        species,
        "priority" if brains.layout.discrete else "steering",
        observation=brains.layout,
        arena=arena,
        until="death",
        scenario=rules,
        mechanisms=copy.deepcopy(mechanisms),
    )
    arenas.seed(arenas.worlds.everyone, [evaluation_seed(it) for it in range(count)])
    arenas.reset(arenas.worlds.everyone)
    return arenas


def _tried(arenas: Arenas, brains: Brains, memory: Memory, ticks: int) -> dict[str, Table]:
    running, tick = arenas.worlds.everyone, arenas.worlds.scenario.tick
    counts = {name: np.zeros(arenas.count) for name in ("eaten", "drunk", "mated")}
    metres, seconds = ({it: np.zeros(arenas.count) for it in ("threat", "food")} for _ in range(2))
    actions = consult(arenas.worlds, arenas.agents, brains, memory)
    for _ in range(ticks):
        before = arenas.worlds.animals[arenas.agents[running]]
        ended = arenas.step(running, actions)[-1][running]
        after = arenas.worlds.animals[arenas.agents[running]]
        for name, total in counts.items():
            total[running] += arenas.outcomes[name][running] > 0
        for name in metres:
            thing, is_perceived = before[name], before[name]["row"] != NOBODY
            gaps = (np.hypot(thing["x"] - it["x"], thing["y"] - it["y"]) for it in (before, after))
            metres[name][running] += np.subtract(*gaps) * is_perceived
            seconds[name][running] += tick * is_perceived
        if ended.any():
            running, memory = running[~ended], memory[~ended]
        if not len(running):
            break
        actions[running] = consult(arenas.worlds, arenas.agents[running], brains, memory)
    nearing = {it: metres[it] / np.where(seconds[it], seconds[it], np.nan) for it in metres}
    return {
        "life_span": arenas.episodes["steps"] * tick,
        "killed": arenas.outcomes["cause"] == Cause.PREDATION,
        **dict(zip(("meals", "drinks", "matings"), counts.values(), strict=True)),
        "speed_from_threats": -nearing["threat"],
        "speed_to_food": nearing["food"],
    }
