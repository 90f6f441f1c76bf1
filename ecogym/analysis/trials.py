"""How the brains of a recorded run behave: samples of them, each alone in the same arenas."""

from __future__ import annotations

import copy
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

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
from ecogym.runtime.progress import progress as reporting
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

TRIALS, SECONDS, SNAPSHOTS = 200, 300, 11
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
    trials: int = TRIALS,
    duration: float | str = SECONDS,
    most_snapshots: int = SNAPSHOTS,
    arena: ArenaLike | None = None,
    progress: bool = False,
) -> Behaviour:
    """Put brains from a run's snapshots through fixed trials.

    Each gets an average founder's body, under the rules with which the run ended. All the other
    animals of an arena follow `fsm`. So only the brains differ between snapshots. They cost no
    upkeep there, and a mechanism of your own holds only if the `Recording` has been given it.

    Args:
        run: A `Recording` or its folder.
        species: One that has had `Brains`.
        decider: Their name, if it has had several.
        trials: How many arenas, each with one brain.
        duration: The longest that a trial lasts.
        most_snapshots: How many to sample, evenly spaced.
        arena: By default 100 m across, with two of any predators that the run had.
        progress: Whether to show it on stderr.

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
    species, seconds = (
        choose("species", species, recording.scenario.species),
        parse_duration(duration),
    )
    if not (found := samples_of(recording, species, count, most_snapshots)):
        raise EcogymError(f"No {species} has Brains in the snapshots of {recording.path}.")
    if decider is None and len(found) > 1:
        raise EcogymError(f"Give decider: {species} has had {' and '.join(found)}.")
    chosen = found[choose("decider", decider or next(iter(found)), found)]
    return tried(recording, species, chosen, seconds, arena, progress)


class Sample(NamedTuple):
    time: float
    generation: float
    brains: Brains
    memory: Memory


def samples_of(
    recording: Recording, species: str, count: int = TRIALS, most_snapshots: int = SNAPSHOTS
) -> dict[str, list[Sample]]:
    """By the name of their decider."""
    found: dict[str, list[Sample]] = {}
    for world in map(recording.snapshot, spaced(len(recording.times), most_snapshots)):
        for number, brains in brains_in(world.engine):
            if len(rows := _drawn(world, species, number, count)):
                generation = float(world.engine.worlds.animals["generation"][rows].mean())
                memory = brains._awakened(recall(world.engine.worlds, rows, number, brains))
                own = found.setdefault(world.engine.roster.names[number], [])
                own.append(Sample(world.time, generation, brains, memory))
    return found


def tried(
    recording: Recording,
    species: str,
    samples: list[Sample],
    seconds: float = SECONDS,
    arena: ArenaLike | None = None,
    progress: bool = False,
) -> Behaviour:
    GivenSensors.require_all(samples[0].brains.layout, recording.path, "Recording")
    last, results = recording._latest(), []
    with reporting(f"Trying the brains of {species}", len(samples), show=progress) as say:
        for done, (*_, brains, memory) in enumerate(samples, 1):
            arenas = _arenas(last, species, brains, len(memory), arena)
            results.append(_played(arenas, brains, memory, max(last.scenario.ticks_in(seconds), 1)))
            say(done)
    return Behaviour(
        np.array([it.time for it in samples]),
        np.array([it.generation for it in samples]),
        {name: np.array([it[name] for it in results], float) for name in results[0]},
    )


def _drawn(world: Simulation, species: str, decider: int, count: int) -> Table:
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


def _played(arenas: Arenas, brains: Brains, memory: Memory, ticks: int) -> dict[str, Table]:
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
