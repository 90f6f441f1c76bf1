"""Whether the savanna lasts, and what each skill of its scripts is worth, with 95% intervals."""

import argparse
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ecogym import Scenario, Simulation
from ecogym.deciders.savanna import SHIPPED, SavannaScript
from ecogym.evaluation.estimates import difference, estimate
from ecogym.rendering.plots import plot_over_time
from ecogym.runtime.files import claim_folder
from ecogym.runtime.jobs import Mapper, job_pool
from ecogym.seeds import evaluation_seed
from ecogym.world.codes import Cause, Happening

HOUR = 3600
SCRIPTS = {name: f"savanna-{name}-script" for name in ("rabbit", "wolf")}
CENSUS_TICKS = 20


class Pair(NamedTuple):
    species: str
    without: Mapping[str, Any]  # the tactics that take the skill away
    outcome: str  # what the skill should change most


# The best that the same search finds for a wolf that takes no notice of its prey's condition.
BLIND = {"weak_bonus": 0, "pounces_within": 22.5, "chases_within": 11.1, "fatigue_cost": 0.2}
BLIND |= {"waits_within": 21.8, "creeps_within": 6.5}
PAIRS = {
    "pacing": Pair("wolf", {"paces": False}, "starved"),
    "pacing-rabbits": Pair("rabbit", {"paces": False}, "killed"),
    "weak-prey": Pair("wolf", BLIND, "meals"),
    "stalking": Pair("wolf", {"stalks": False}, "meals"),
    "water": Pair("rabbit", {"remembers_water": False}, "parched"),
    "alarms": Pair("rabbit", {"heeds_within": 0}, "killed"),
    "swerving": Pair("rabbit", {"swerves_within": 0}, "killed"),
}
OUTCOMES = {
    "meals": ("happening", Happening.MEAL),
    "starved": ("cause", Cause.HUNGER),
    "parched": ("cause", Cause.THIRST),
    "killed": ("cause", Cause.PREDATION),
}


def contest(pair: Pair, seed: int) -> tuple[float, float, float]:
    """Half of a species has the skill. Gives its share after an hour, and the outcome for each
    hour that an animal lived, with the skill and without."""
    tactics = SHIPPED[SCRIPTS[pair.species]]
    sides = [
        SavannaScript("with", tactics),
        SavannaScript("without", tactics.changed(**pair.without)),
    ]
    sim = Simulation("savanna", seed, {**SCRIPTS, pair.species: dict.fromkeys(sides, 0.5)})
    worlds, (field, code) = sim.engine.worlds, OUTCOMES[pair.outcome]
    deciders = np.array([[sim.engine.roster.names.index(it.name)] for it in sides])
    counts, ticks_lived = np.zeros(2), np.zeros(2)
    for tick in range(1, sim.scenario.ticks_in(HOUR) + 1):
        sim.step()
        events = worlds.latest_events(0)
        counts += (events["decider"][events[field] == code] == deciders).sum(axis=1)
        if tick % CENSUS_TICKS == 0:
            living = (worlds.living_animals(0)["decider"] == deciders).sum(axis=1)
            ticks_lived += CENSUS_TICKS * living
    skilled, unskilled = counts / (ticks_lived * sim.scenario.tick / HOUR)
    return 100 * living[0] / living.sum(), skilled, unskilled


def compare(name: str, seeds: list[int], mapper: Mapper) -> None:
    pair = PAIRS[name]
    shares, skilled, unskilled = np.array(list(mapper(partial(contest, pair), seeds))).T[:, None]
    print(f"{name}, {len(seeds)} worlds")
    print(f"  % of the {pair.species} with the skill: {shown(estimate(shares))}")
    print(
        f"  {pair.outcome} an hour: {skilled.mean():.3g} against {unskilled.mean():.3g}, "
        f"difference {shown(difference(skilled, unskilled))}",
        flush=True,
    )


def live(deciders: Mapping[str, str], seed: int) -> tuple[dict[str, float], dict[str, Any]]:
    sim = Simulation("savanna", seed, deciders)
    assert sim.engine.worlds.climate
    droughts = winters = 0
    was = sim.engine.worlds.climate.weather[0].copy()
    while sim.time < sim.scenario.duration:
        sim.run(60)
        now = sim.engine.worlds.climate.weather[0].copy()
        droughts += was["drought"] > 0 == now["drought"]
        winters += was["winter"] > 0 == now["winter"]
        was = now
    animals, statistics = sim.animals(), sim.statistics()
    counts, deaths = statistics["history"]["populations"], statistics["species"]["rabbit"]["deaths"]
    figures = {
        "both last": all(counts[it][-1] for it in SCRIPTS),
        "whole droughts": droughts,
        "whole winters": winters,
        "% of rabbits' deaths by wolves": 100 * deaths["predation"] / sum(deaths.values()),
    }
    for name in SCRIPTS:
        genes = animals["acceleration"][animals["species"] == name]
        figures[f"mean {name}"], figures[f"fewest {name}"] = (
            np.mean(counts[name]),
            min(counts[name]),
        )
        figures[f"final acceleration of {name}"] = genes.mean() if len(genes) else np.nan
    return figures, statistics["history"]


def last(seeds: list[int], mapper: Mapper, out: Path) -> None:
    panels: dict[str, dict[str, Any]] = {name: {} for name in (*SCRIPTS, "grass")}
    for label, deciders in (("scripts", SCRIPTS), ("fsm", {})):
        worlds, histories = zip(*mapper(partial(live, deciders), seeds), strict=True)
        print(f"lasting under {label}, {len(seeds)} worlds")
        for figure in worlds[0]:
            values = np.array([[world[figure] for world in worlds]], float)
            found = shown(estimate(values, binary=figure == "both last"))
            print(f"  {figure}: {found}; from {np.nanmin(values):.3g} to {np.nanmax(values):.3g}")
        for kind, panel in panels.items():
            panel[label] = np.array([history["populations"][kind] for history in histories])
    plot_over_time(
        out / "savanna.png", f"savanna, {len(seeds)} worlds", histories[0]["time"], panels
    )
    for name, species in Scenario.load("savanna").species.items():
        print(f"bounds of acceleration of {name}: {species.genes.acceleration.bounds}", flush=True)


def shown(found: tuple[float, ...]) -> str:
    return "{:.3g} [{:.3g}, {:.3g}]".format(*found)


def main() -> None:
    known = ["lasting", *PAIRS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"of {', '.join(known)}; by default all")
    parser.add_argument("--out", type=Path, default=Path("runs/savanna"))
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--workers", type=int, default=1)
    arguments = parser.parse_args()
    for name in set(arguments.names) - set(known):
        parser.error(f"There is no experiment {name!r}.")
    seeds = [evaluation_seed(arguments.first_seed + number) for number in range(arguments.seeds)]
    with job_pool(arguments.workers) as mapper:
        for name in arguments.names or known:
            if name in PAIRS:
                compare(name, seeds, mapper)
            else:
                last(seeds, mapper, claim_folder(arguments.out, "Choose another with --out."))


if __name__ == "__main__":
    main()
