"""Agents that move the joints of embodied animals, whose goals the state machine chooses."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from ecogym.deciders.layouts import ObservationLike, animal_layout, drives_joints, require_fit
from ecogym.deciders.loading import load_policy
from ecogym.deciders.policy import Layout, Policy
from ecogym.deciders.roster import by_species
from ecogym.errors import EcogymError, choose
from ecogym.scenario.basics import DECISIONS_PER_SECOND
from ecogym.scenario.scenario import Scenario, ScenarioLike
from ecogym.sensors.base import Sensor
from ecogym.settings import fold
from ecogym.world.records import Table
from ecogym.world.store import Store

JOINTS = "joints"


class _OwnBody(Sensor):
    def __init__(self, names: Sequence[str]) -> None:
        self.names = names

    def _write(self, worlds: Store, rows: Table, out: Table, at: int) -> None:
        assert worlds.bodies
        out[:, at:] = worlds.bodies.senses(rows)

    def _measures(self) -> list[bool]:
        return [False] * len(self.names)


def rules_for(scenario: ScenarioLike, action: Any, usual: str = "") -> Scenario:
    """If any species' `action` is for joints, a tick is one decision of a gait.

    A dict has an action by species, and those that it lacks have the `usual` one.
    """
    rules = Scenario.load(scenario)
    if JOINTS not in map(
        fold, [*action.values(), usual] if isinstance(action, Mapping) else [action]
    ):
        return rules
    if not rules.has_bodies:
        raise EcogymError('No species has joints. Give one a body, as scenario="menagerie" does.')
    interval = min(round(rules.plant_step * DECISIONS_PER_SECOND), 10**6)
    return rules.changed(tick=1 / DECISIONS_PER_SECOND, plant_interval=interval)


def able_species(rules: Scenario, action: Any, usual: str = "") -> list[str]:
    """Those that can take their kind of action. The arguments are those of `rules_for`."""
    actions = dict.fromkeys(rules.species, action)
    if isinstance(action, Mapping):
        actions = dict.fromkeys(actions, usual) | by_species(action, rules.species, "action")
    return [it for it, own in actions.items() if rules.species[it].body or fold(own) != JOINTS]


def agents_layout(
    action: str, observation: ObservationLike, rules: Scenario, species: Iterable[str]
) -> Layout:
    """One for all of `species`. For joints it is that of their gait."""
    if choose("action", action, ("priority", "steering", JOINTS)) != JOINTS:
        require_fit(layout := animal_layout(action, observation), rules)
        return layout
    layout, *others = dict.fromkeys(_gait_layout(rules, name) for name in species)
    if others:
        raise EcogymError("These species' bodies have different parts. Give each its own seats.")
    if observation not in ("classic", layout):
        raise EcogymError("Agents that move joints observe what a gait does: give no observation.")
    return replace(layout, sensors=(_OwnBody(layout.observations),))


def _gait_layout(rules: Scenario, species: str) -> Layout:
    from ecogym.anatomy.body import develop
    from ecogym.anatomy.dna import load_genome
    from ecogym.creatures.senses import body_layout

    if not (body := rules.species[species].body):
        raise EcogymError(f"{species} has no body, and so no joints for a policy to move.")
    return body_layout(develop(load_genome(body)))


def cast_in(rules: Scenario, species: str, policy: Policy) -> tuple[Scenario, Policy]:
    """The scenario and the decider with which `policy` drives a species. One for joints becomes
    its gait, under the state machine."""
    if not (drives_joints(policy.layout) and rules.species[species].body):
        return rules, policy
    policy._require_layout(_gait_layout(rules, species), f"the body of {species}")
    return rules.changed(species={species: {"gait": policy}}), load_policy("fsm")
