"""The one way in which decisions enter a world: observe a batch of animals, act, set intents."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ecogym.deciders.choices import Repertoire, choose, requirements_of, spread_masks
from ecogym.deciders.heredity import draw_noise, recall, remembered
from ecogym.deciders.layouts import (
    CHOICES,
    CONTROLS,
    HABITS,
    NAVIGATING,
    PRIORITY,
    drives_joints,
    sensors_of,
    steers_freely,
)
from ecogym.deciders.navigating import navigate
from ecogym.deciders.policy import Actions, Layout, Masks, Memory, Noise, Observations, Policy
from ecogym.deciders.scripted import StateMachine
from ecogym.jit.decorators import inlined, kernel
from ecogym.jit.intrinsics import SWEEP_AHEAD, look_ahead, prefetch
from ecogym.runtime.threads import in_parallel, share
from ecogym.sensors import Calls, Targets
from ecogym.sensors.base import CompiledSensor
from ecogym.sensors.classic import Classic
from ecogym.sensors.extended import Extended
from ecogym.sensors.noise import blur
from ecogym.world.animals.needs import burn
from ecogym.world.chance import Purpose
from ecogym.world.codes import NOBODY, Intent, State
from ecogym.world.records import Table
from ecogym.world.state import Animal
from ecogym.world.store import Store

OUTSIDE = -1  # the decider of animals whose actions an environment's caller gives
NOT_STEERING = -1
TAKES_OVER = 0.5  # the value above which a control of hiding, resting or following ends steering
_STEER, _STEER_OR_FLEE = Intent.STEER.value, Intent.STEER_OR_FLEE.value
_FOR_MASKS = Classic(steers=False)
_NOBODY_SEATED = np.empty((0, 0), np.bool_)
_NO_CHOICES, _NO_CONTROLS = np.empty(0, np.int64), np.empty((0, 2), np.float32)


def observe(worlds: Store, rows: Table, layout: Layout) -> tuple[Observations, Masks]:
    observations, masks = blank_observations(len(rows), layout)
    sensors = sensors_of(layout)
    parts = worlds.parts_for(len(rows))
    if parts == 1 or not all(isinstance(it, CompiledSensor) for it in sensors):
        observe_into(worlds, rows, layout, observations, masks)
    else:
        shares = [share(len(rows), part, parts) for part in range(parts)]
        work = [(worlds, rows[own], layout, observations[own], masks[own]) for own in shares]
        in_parallel(lambda part: observe_into(*work[part]), parts)
    return observations, masks


def blank_observations(count: int, layout: Layout) -> tuple[Observations, Masks]:
    return (
        np.empty((count, len(layout.observations)), np.float32),
        np.empty((count, len(layout.actions if layout.discrete else CHOICES)), np.bool_),
    )


def observe_into(
    worlds: Store, rows: Table, layout: Layout, out: Table, masks: Table, has_classic: bool = False
) -> None:
    """With `has_classic`, the five masks and a leading classic sensor are already written."""
    sensors, at, starts = sensors_of(layout), 0, {}
    if isinstance(first := sensors[0], Classic):
        if not has_classic:
            first.write_first(worlds, rows, out, masks)
        sensors, at = sensors[1:], len(first.names)
    elif not has_classic:
        unused = np.empty((len(rows), len(_FOR_MASKS.names)), np.float32)
        _FOR_MASKS.write_first(worlds, rows, unused, masks)
    for sensor in sensors if len(rows) else ():
        sensor._write(worlds, rows, out, at)
        starts[type(sensor)], at = at, at + len(sensor.names)
    if starts and layout.discrete:
        _finish_masks(layout._repertoire, starts, out, masks)
    if worlds.is_noisy:
        blur(worlds, rows, layout._measured, out)


def _finish_masks(repertoire: Repertoire, starts: dict[Any, int], out: Table, masks: Table) -> None:
    """From the first five, and what each type of sensor has written from its start on."""
    if repertoire.has_habits:
        at = starts[Extended]
        masks[:, Intent.HIDE : Intent.ERRAND] = out[:, at : at + len(HABITS)]
    if not repertoire.is_plain:
        columns = (starts.get(Targets, NOBODY), repertoire.targets, starts.get(Calls, NOBODY))
        spread_masks(masks, out, *columns, requirements_of(repertoire))


def intend(worlds: Store, rows: Table, layout: Layout, actions: Actions) -> None:
    """Give the animals in `rows` actions that `layout` has already checked."""
    if worlds.bodies and drives_joints(layout):
        intend(worlds, rows, PRIORITY, consult(worlds, rows, StateMachine()))
        worlds.bodies.command(rows, actions)
        return
    if layout.name == NAVIGATING.name:
        navigate(worlds.tables.sites, worlds.tables.species, worlds.tables.animals, rows, actions)
        return
    repertoire = layout._repertoire
    if layout.discrete and not repertoire.is_plain:
        choose(worlds, rows, repertoire, actions)
    else:
        set_intents(worlds.animals, rows, *as_intents(layout, actions))
    if repertoire.symbols and worlds.calls and not layout.discrete:
        worlds.calls.voices["saying"][rows] = _strongest(actions[:, -repertoire.symbols :]) + 1
    if repertoire.has_habits:
        _intend_habits(worlds, rows, actions)


def _strongest(controls: Table) -> Table:
    """Which of some controls takes over in each row, or -1."""
    return np.where(controls.max(axis=1, initial=-1) > TAKES_OVER, controls.argmax(axis=1), -1)


def _intend_habits(worlds: Store, rows: Table, actions: Actions) -> None:
    """After the choices, or the throttle and turn, have been set."""
    if worlds.society is not None:
        worlds.animals["deliberate"][rows] = True
    if actions.ndim == 2:
        urges = _strongest(actions[:, len(CONTROLS) : len(CONTROLS) + len(HABITS)])
        worlds.animals["intent"][rows[urges >= 0]] = Intent.HIDE + urges[urges >= 0]
    hiding = rows[worlds.animals["intent"][rows] == Intent.HIDE]
    if worlds.society is not None:
        hiding = hiding[worlds.society.habits["refuge"]["row"][hiding] == NOBODY]
    worlds.animals["intent"][hiding] = Intent.WANDER  # so that no reward takes it for an escape


def as_intents(layout: Layout, actions: Actions) -> tuple[Table, Table, int]:
    """Choices, controls, and how to steer by the latter: one form for every layout."""
    if layout.discrete:
        return actions, _NO_CONTROLS, NOT_STEERING
    return _NO_CHOICES, actions, _STEER if steers_freely(layout) else _STEER_OR_FLEE


def decide(
    worlds: Store, policies: Sequence[Policy], most_rows: int, seated: Table = _NOBODY_SEATED
) -> None:
    """Call each policy once, on all of its animals but those `seated`, a flag for each row.

    If one fails, no intent has changed.
    """
    rows = np.empty((len(policies), most_rows), np.int64)
    counts = np.zeros(len(policies), np.int64)
    _group_by_decider(worlds.tables.sites, worlds.tables.animals, seated, rows, counts)
    decisions, kept, changes = [], {}, []
    for decider, (policy, count) in enumerate(zip(policies, counts.tolist(), strict=True)):
        own = rows[decider, :count]
        if policy.memory_size and (count or decider in worlds.memories):  # its young may be unborn
            kept[decider] = remembered(worlds, own, decider, policy, with_sires=policy._inherits)
        if count and policy.memory_size:
            memory = kept[decider].values, kept[decider].slots[:count]
            given = _question(worlds, own, policy)
            actions, changed = policy._decide_from(*given, memory, worlds.parts_for(count))
            decisions.append((own, policy, actions))
            changes.append((*memory, changed))
        elif count:
            decisions.append((own, policy, consult(worlds, own, policy)))
    for batch, policy, actions in decisions:
        intend(worlds, batch, policy.layout, actions)
        if policy._upkeep:
            _charge(worlds.tables.sites, worlds.tables.animals, batch, policy._upkeep)
    for table, slots, changed in changes:
        table[slots, : changed.shape[1]] = changed
    worlds.memories.replace(kept)


def consult(worlds: Store, rows: Table, policy: Policy, memory: Memory | None = None) -> Actions:
    """What `policy` would have the animals in `rows` do. It changes only a given `memory`,
    and without one reads the world's."""
    if memory is None and policy.memory_size and len(rows):
        memory = recall(worlds, rows, int(worlds.animals["decider"][rows[0]]), policy)
    return policy._checked_decision(*_question(worlds, rows, policy), memory)


def _question(
    worlds: Store, rows: Table, policy: Policy
) -> tuple[Observations, Masks | None, Noise | None]:
    observations, masks = observe(worlds, rows, policy.layout)
    return observations, masks if policy.layout.discrete else None, noise_for(worlds, rows, policy)


def noise_for(worlds: Store, rows: Table, policy: Policy) -> Noise | None:
    """The random numbers of the animals in `rows` for this tick, if `policy` needs any."""
    if not policy.stochastic:
        return None
    return draw_noise(worlds, rows, len(policy.layout.actions), Purpose.DECIDING)


@kernel
def _group_by_decider(
    sites: Table, animals: Table, seated: Table, rows: Table, counts: Table
) -> None:
    for number in range(len(sites)):
        for row in range(sites[number].animal_count):
            if len(seated) and seated[number, row]:
                continue
            look_ahead(animals[number], row)
            animal = animals[number, row]
            if animal.state != State.DEAD and animal.decider != OUTSIDE and not animal.anchored:
                rows[animal.decider, counts[animal.decider]] = number * animals.shape[1] + row
                counts[animal.decider] += 1


@kernel
def _charge(sites: Table, animals: Table, rows: Table, upkeep: float) -> None:
    for slot in range(len(rows)):
        number, row = divmod(rows[slot], animals.shape[1])
        burn(animals[number, row], upkeep * sites[number].tick_length)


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
