"""The one way in which decisions enter a world: observe a batch of animals, act, set intents."""

from collections.abc import Sequence

import numpy as np

from ecogym.deciders.layouts import CHOICES, NAVIGATING, is_extended, is_rich
from ecogym.deciders.navigating import navigate, observe_navigating
from ecogym.deciders.observing import observe_classic, observe_rich
from ecogym.deciders.policy import Actions, Layout, Masks, Memory, Observations, Policy
from ecogym.jit.decorators import inlined, kernel
from ecogym.jit.intrinsics import SWEEP_AHEAD, look_ahead, prefetch
from ecogym.runtime.threads import in_parallel, share
from ecogym.world.chance import Purpose, key_for, uniform
from ecogym.world.codes import Intent, State
from ecogym.world.records import Table
from ecogym.world.state import Animal
from ecogym.world.store import Store

OUTSIDE = -1  # the decider of animals whose actions an environment's caller gives
NOT_STEERING = -1
_STEER, _STEER_OR_FLEE = Intent.STEER.value, Intent.STEER_OR_FLEE.value
_NO_CHOICES, _NO_CONTROLS = np.empty(0, np.int64), np.empty((0, 2), np.float32)


def observe(worlds: Store, rows: Table, layout: Layout) -> tuple[Observations, Masks]:
    observations = np.empty((len(rows), len(layout.observations)), np.float32)
    masks = np.empty((len(rows), len(layout.actions if layout.discrete else CHOICES)), np.bool_)
    if (parts := worlds.parts_for(len(rows))) == 1:
        _observe_into(worlds, rows, layout, observations, masks)
    else:
        shares = [share(len(rows), part, parts) for part in range(parts)]
        work = [(worlds, rows[own], layout, observations[own], masks[own]) for own in shares]
        in_parallel(lambda part: _observe_into(*work[part]), parts)
    return observations, masks


def _observe_into(worlds: Store, rows: Table, layout: Layout, out: Table, masks: Table) -> None:
    tables, navigates = worlds.tables, layout.name == NAVIGATING.name
    steers = not (layout.discrete or navigates)
    observe_classic(tables.species, worlds.animals, rows, steers, out, masks)
    if navigates:
        observe_navigating(tables.sites, tables.animals, rows, out)
    elif is_rich(layout):
        observe_rich(tables, rows, steers, out)
        if is_extended(layout):
            from ecogym.deciders.extended import observe_extended

            observe_extended(worlds, rows, out, masks)


def intend(worlds: Store, rows: Table, layout: Layout, actions: Actions) -> None:
    """Give the animals in `rows` actions that `layout` has already checked."""
    if layout.name == NAVIGATING.name:
        navigate(worlds.tables.sites, worlds.tables.species, worlds.tables.animals, rows, actions)
        return
    set_intents(worlds.animals, rows, *as_intents(layout, actions))
    if is_extended(layout):
        from ecogym.deciders.extended import intend_habits

        intend_habits(worlds, rows, actions)


def as_intents(layout: Layout, actions: Actions) -> tuple[Table, Table, int]:
    """Choices, controls, and how to steer by the latter: one form for every layout."""
    if layout.discrete:
        return actions, _NO_CONTROLS, NOT_STEERING
    return _NO_CHOICES, actions, _STEER if is_rich(layout) else _STEER_OR_FLEE


def decide(worlds: Store, policies: Sequence[Policy], most_rows: int) -> None:
    """Call each policy once, on all of its animals. If one fails, no intent has changed."""
    rows = np.empty((len(policies), most_rows), np.int64)
    counts = np.zeros(len(policies), np.int64)
    _group_by_decider(worlds.tables.sites, worlds.tables.animals, rows, counts)
    decisions, remembered = [], {}
    for decider, (policy, count) in enumerate(zip(policies, counts.tolist(), strict=True)):
        if count:
            own, memory = rows[decider, :count], None
            if policy.memory_size:
                remembered[decider] = _, memory = recall(worlds, own, decider, policy)
            decisions.append((own, policy.layout, _ask(worlds, own, policy, memory)))
    for batch, layout, actions in decisions:
        intend(worlds, batch, layout, actions)
    worlds.memories.replace(remembered)


def consult(worlds: Store, rows: Table, policy: Policy, memory: Memory | None = None) -> Actions:
    """What `policy` would have the animals in `rows` do. It changes only a given `memory`,
    and without one reads the world's."""
    if memory is None and policy.memory_size and len(rows):
        memory = recall(worlds, rows, int(worlds.animals["decider"][rows[0]]), policy)[1]
    return _ask(worlds, rows, policy, memory)


def recall(worlds: Store, rows: Table, decider: int, policy: Policy) -> tuple[Table, Memory]:
    numbers = rows // worlds.capacity.animals
    lives = worlds.animals["id"][rows] * worlds.count + numbers
    memory = worlds.memories.recall(decider, lives, policy.memory_size)
    memory[worlds.tables.sites["tick"][numbers] == 0] = 0  # a new episode uses the same ids again
    return lives, memory


def _ask(worlds: Store, rows: Table, policy: Policy, memory: Memory | None) -> Actions:
    observations, masks = observe(worlds, rows, policy.layout)
    noise = None
    if policy.stochastic:
        noise = np.empty((len(rows), len(policy.layout.actions)))
        _draw_noise(worlds.tables.sites, worlds.tables.animals, rows, noise)
    allowed = masks if policy.layout.discrete else None
    return policy._checked_decision(observations, allowed, noise, memory)


@kernel
def _group_by_decider(sites: Table, animals: Table, rows: Table, counts: Table) -> None:
    for number in range(len(sites)):
        for row in range(sites[number].animal_count):
            look_ahead(animals[number], row)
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
def set_intents(
    animals: Table, rows: Table, choices: Table, controls: Table, steering: int
) -> None:
    for slot in range(len(rows)):
        prefetch(animals, rows[min(slot + SWEEP_AHEAD, len(rows) - 1)])
        set_intent(animals[rows[slot]], slot, choices, controls, steering)


@inlined
def set_intent(animal: Animal, slot: int, choices: Table, controls: Table, steering: int) -> None:
    if steering == NOT_STEERING:
        animal.intent = choices[slot]
    else:
        animal.intent, animal.throttle, animal.turn = steering, controls[slot, 0], controls[slot, 1]
