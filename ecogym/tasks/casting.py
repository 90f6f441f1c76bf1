"""Which rules hold in an arena, and which kinds play which part in it."""

from collections.abc import Mapping

import numpy as np

from ecogym.deciders.decisions import OUTSIDE
from ecogym.deciders.loading import PolicyLike
from ecogym.deciders.roster import Roster, by_species
from ecogym.scenario.scenario import Scenario, ScenarioLike
from ecogym.settings import LONGEST_TIME
from ecogym.tasks.staging import Part, Role
from ecogym.world.records import Table

REGROWTH_TIME = 60.0  # s, for plants that do not regrow outside arenas
_EVERLASTING = dict.fromkeys(("life_span", "grace", "seed_interval"), LONGEST_TIME)


def home_of(species: str) -> str:
    """The simplest preset that holds everything that a species eats and flees."""
    return "meadow" if species == "rabbit" else "wildwood"


def arena_scenario(source: ScenarioLike | None, species: str) -> Scenario:
    """A scenario's rules, but with plants that stay as many as the arena placed.

    An arena draws its own land, replaces its own dead, and has no schedule of changes.
    """
    scenario = Scenario.load(home_of(species) if source is None else source)
    scenario = scenario.at(0) if scenario.changes else scenario
    plants = {
        name: {"woody": _EVERLASTING}
        if kind.woody
        else {
            "spread_rate": 0,
            "spring_rate": 0,
            "regrowth_time": REGROWTH_TIME if kind.regrowth_time is None else kind.regrowth_time,
        }
        for name, kind in scenario.plants.items()
    }
    animals = {
        name: {"dung": {"seed_chance": 0}} for name, it in scenario.species.items() if it.dung
    }
    terrain = {"lake_radius": 0, "rim": 0, "heightmap": None}
    return scenario.changed(
        plants=plants, species=animals, terrain=terrain, changes=(), restocking=False
    )


def cast_of(
    scenario: Scenario, agent: str, deciders: Mapping[str, PolicyLike], roster: Roster
) -> Table:
    """The parts, the agent's first and its mates' second. Their policies join `roster`."""
    species = scenario.species
    chosen = by_species(deciders, species)
    prey = [name for name in species if species[agent].eats.get(name)]
    kinds_in = {
        Role.AGENT: [agent],
        Role.MATE: [agent],
        Role.COMPETITOR: [agent],
        Role.PREDATOR: [name for name in species if species[name].eats.get(agent)],
        Role.PREY: prey,
        Role.FOOD: [
            plant
            for plant in scenario.plants
            if any(species[eater].eats.get(plant) for eater in (agent, *prey))
        ],
    }
    parts = []
    for role, kinds in kinds_in.items():
        for turn, name in enumerate(kinds):
            kind = list(scenario.plants if role == Role.FOOD else species).index(name)
            decides = role not in (Role.AGENT, Role.FOOD)
            decider = roster.enrol(chosen.get(name, "fsm")) if decides else OUTSIDE
            parts.append((role, kind, decider, turn, len(kinds)))
    return np.array(parts, Part.dtype)
