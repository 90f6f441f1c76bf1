"""The one way in which decisions enter a world: observe a batch of animals, act, set intents."""

from collections.abc import Sequence

import numpy as np

from ecogym.compiling import kernel
from ecogym.deciders.layouts import CHOICES, is_rich
from ecogym.deciders.observing import observe_classic, observe_rich
from ecogym.deciders.policy import Actions, Layout, Masks, Observations, Policy
from ecogym.world.batch import Worlds
from ecogym.world.chance import Purpose, key_for, uniform
from ecogym.world.codes import Intent, State
from ecogym.world.records import Table
from ecogym.world.threads import in_parallel, share

OUTSIDE = -1  # the decider of animals whose actions an environment's caller gives


def observe(worlds: Worlds, rows: Table, layout: Layout) -> tuple[Observations, Masks]:
    observations = np.empty((len(rows), len(layout.observations)), np.float32)
    masks = np.empty((len(rows), len(CHOICES)), np.bool_)
    if (parts := worlds.parts_for(len(rows))) == 1:
        _observe_into(worlds, rows, layout, observations, masks)
    else:
        shares = [share(len(rows), part, parts) for part in range(parts)]
        work = [(worlds, rows[own], layout, observations[own], masks[own]) for own in shares]
        in_parallel(lambda part: _observe_into(*work[part]), parts)
    return observations, masks


def _observe_into(worlds: Worlds, rows: Table, layout: Layout, out: Table, masks: Table) -> None:
    observe_classic(worlds.tables.species, worlds.animals, rows, not layout.discrete, out, masks)
    if is_rich(layout):
        observe_rich(worlds.tables, rows, not layout.discrete, out)


def intend(worlds: Worlds, rows: Table, layout: Layout, actions: Actions) -> None:
    """Give the animals in `rows` actions that `layout` has already checked."""
    if layout.discrete:
        _set_choices(worlds.animals, rows, actions)
    else:
        intent = Intent.STEER if is_rich(layout) else Intent.STEER_OR_FLEE
        _set_controls(worlds.animals, rows, actions, intent.value)


def decide(worlds: Worlds, policies: Sequence[Policy], most_rows: int) -> None:
    """Call each policy once, on all of its animals. If one fails, no intent has changed."""
    rows = np.empty((len(policies), most_rows), np.int64)
    counts = np.zeros(len(policies), np.int64)
    _group_by_decider(worlds.tables.sites, worlds.tables.animals, rows, counts)
    decisions = [
        (own[:count], policy.layout, consult(worlds, own[:count], policy))
        for policy, own, count in zip(policies, rows, counts.tolist(), strict=True)
        if count
    ]
    for batch, layout, actions in decisions:
        intend(worlds, batch, layout, actions)


def consult(worlds: Worlds, rows: Table, policy: Policy) -> Actions:
    """What `policy` would have the animals in `rows` do."""
    observations, masks = observe(worlds, rows, policy.layout)
    noise = None
    if policy.stochastic:
        noise = np.empty((len(rows), len(policy.layout.actions)))
        _draw_noise(worlds.tables.sites, worlds.tables.animals, rows, noise)
    return policy.checked_decision(observations, masks if policy.layout.discrete else None, noise)


@kernel
def _group_by_decider(sites: Table, animals: Table, rows: Table, counts: Table) -> None:
    for number in range(len(sites)):
        for row in range(sites[number].animal_count):
            animal = animals[number, row]
            if animal.state != State.DEAD and animal.decider != OUTSIDE and not animal.anchored:
                rows[animal.decider, counts[animal.decider]] = number * animals.shape[1] + row
                counts[animal.decider] += 1


@kernel
def _draw_noise(sites: Table, animals: Table, rows: Table, noise: Table) -> None:
    for slot in range(len(rows)):
        number, row = divmod(rows[slot], animals.shape[1])
        key = key_for(sites[number], animals[number, row].id, Purpose.DECIDING)
        for column in range(noise.shape[1]):
            noise[slot, column] = uniform(key, column)


@kernel
def _set_choices(animals: Table, rows: Table, choices: Table) -> None:
    for slot in range(len(rows)):
        animals[rows[slot]].intent = choices[slot]


@kernel
def _set_controls(animals: Table, rows: Table, controls: Table, intent: int) -> None:
    for slot in range(len(rows)):
        animal = animals[rows[slot]]
        animal.intent, animal.throttle, animal.turn = intent, controls[slot, 0], controls[slot, 1]
