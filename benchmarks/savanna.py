"""Whether the savanna lasts, and what each skill of its scripts is worth."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
from experiments import HOUR, Experiment, Figures, Setting

from ecogym import Scenario, Simulation
from ecogym.deciders.savanna import SHIPPED, SavannaScript
from ecogym.world.codes import Cause, Gene, Happening

SCRIPTS = {name: f"savanna-{name}-script" for name in ("rabbit", "wolf")}
CENSUS_TICKS = 20
OUTCOMES = {
    "meals": ("happening", Happening.MEAL),
    "starved": ("cause", Cause.HUNGER),
    "dead of thirst": ("cause", Cause.THIRST),
    "killed": ("cause", Cause.PREDATION),
}
# The best that the same search finds for a wolf that takes no notice of its prey's condition.
BLIND = {"weak_bonus": 0, "pounces_within": 17.8, "chases_within": 10.6, "fatigue_cost": 3.3}
BLIND |= {"waits_within": 13.1, "creeps_within": 19.5}
# And for one that charges at once.
CHARGING = {"stalks": False, "chases_within": 7.9, "weak_bonus": 24.8, "fatigue_cost": 7.9}


def under(*labels: str) -> dict[str, Setting]:
    savanna = Scenario.load("savanna")
    return {it: Setting(savanna, SCRIPTS if it == "scripts" else {}) for it in labels}


def run_lasting(sim: Simulation) -> Figures:
    ended, before = {"drought": 0, "winter": 0}, sim.weather()
    while sim.time < sim.scenario.duration:
        sim.run(60)
        now = sim.weather()
        ended, before = {it: n + (before[it] > 0 == now[it]) for it, n in ended.items()}, now
    statistics = sim.statistics()
    counts, deaths = statistics["history"]["populations"], statistics["species"]["rabbit"]["deaths"]
    return {
        "both last": all(counts[it][-1] for it in SCRIPTS),
        **{f"whole {name}s": count for name, count in ended.items()},
        **{f"mean {it}": float(np.mean(counts[it])) for it in SCRIPTS},
        **{f"fewest {it}": min(counts[it]) for it in SCRIPTS},
        "% of rabbits' deaths that wolves cause": 100 * deaths["predation"] / sum(deaths.values()),
        **_accelerations(sim),
    }


def run_for_long(sim: Simulation) -> Figures:
    figures: Figures = {}
    for _ in range(3):
        sim.run(5 * HOUR)
        figures |= _accelerations(sim)
    return figures | {"both last": all(sim.populations()[it] for it in SCRIPTS)}


def _accelerations(sim: Simulation) -> Figures:
    animals = sim.animals()
    genes = {it: animals["acceleration"][animals["species"] == it] for it in SCRIPTS}
    return {
        f"acceleration of {name} at {sim.time / HOUR:g} h": own.mean() if len(own) else np.nan
        for name, own in genes.items()
    }


def run_contest(species: str, without: Mapping[str, Any], outcome: str, sim: Simulation) -> Figures:
    """Half of a species loses a skill. An outcome is counted for each hour that an animal lives.

    Meals are for each hour of hunger, as a wolf that hunts better is only sated sooner.
    """
    tactics = SHIPPED[SCRIPTS[species]]
    sides = [SavannaScript("with", tactics), SavannaScript("without", tactics.changed(**without))]
    sim.set_decider(species, dict.fromkeys(sides, 0.5))
    worlds, (field, code) = sim.engine.worlds, OUTCOMES[outcome]
    deciders = np.array([[sim.engine.roster.names.index(it.name)] for it in sides])
    counts, ticks_lived = np.zeros(2), np.zeros(2)
    for tick in range(1, sim.scenario.ticks_in(HOUR) + 1):
        sim.step()
        events = worlds.latest_events(0)
        counts += (events["decider"][events[field] == code] == deciders).sum(axis=1)
        if tick % CENSUS_TICKS == 0:
            animals = worlds.living_animals(0)
            is_own = animals["decider"] == deciders
            shares = animals["energy"] / animals["genes"][:, Gene.MAX_ENERGY]
            counted = (shares < tactics.hungry_below) | (outcome != "meals")
            living = is_own.sum(axis=1)
            ticks_lived += CENSUS_TICKS * (is_own & counted).sum(axis=1)
    skilled, unskilled = counts / (ticks_lived * sim.scenario.tick / HOUR)
    return {
        f"% of the {species} with the skill": 100 * living[0] / living.sum(),
        f"{outcome} an hour, with it": skilled,
        "without it": unskilled,
        "with less without": skilled - unskilled,
    }


def _pair(species: str, without: Mapping[str, Any], outcome: str) -> Experiment:
    return Experiment(partial(under, "scripts"), partial(run_contest, species, without, outcome))


EXPERIMENTS = {
    "savanna": Experiment(partial(under, "scripts", "fsm"), run_lasting),
    "savanna-long": Experiment(partial(under, "fsm"), run_for_long),
    "pacing-wolves": _pair("wolf", {"paces": False}, "starved"),
    "pacing-rabbits": _pair("rabbit", {"paces": False}, "killed"),
    "weak-prey": _pair("wolf", BLIND, "meals"),
    "stalking": _pair("wolf", CHARGING, "meals"),
    "remembering": _pair("rabbit", {"remembers_water": False}, "dead of thirst"),
    "alarms": _pair("rabbit", {"heeds_within": 0}, "killed"),
    "swerving": _pair("rabbit", {"swerves_within": 0}, "killed"),
}
