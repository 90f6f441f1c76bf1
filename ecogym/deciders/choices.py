"""Priority actions that carry more than a goal: a target, a gait and a symbol to say.

They stay one `Discrete` space, with an action for each combination, which every trainer can mask.
"""

import functools
import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ecogym.jit.decorators import inlined, kernel
from ecogym.jit.intrinsics import signed, unsigned, wide
from ecogym.sensors.targets import corpse_flags, list_other_foods
from ecogym.sensors.things import WIDTH, Context, Sort, Thing, context_of, room_for_things
from ecogym.world.animals.behaviour import pace_of
from ecogym.world.animals.movement import MAX_TURN
from ecogym.world.animals.senses import point_out
from ecogym.world.codes import NOBODY, Gait, Intent, names
from ecogym.world.records import Float32, Int8, Record, Table
from ecogym.world.state import Animal, Tables, World, select

if TYPE_CHECKING:
    from ecogym.world.store import Store

CHOICES = tuple(names(Intent)[: Intent.HIDE])
HABITS = tuple(names(Intent)[Intent.HIDE : Intent.ERRAND])
GAITS = tuple(names(Gait)[Gait.CREEP :])
TURN = math.radians(60)  # of `left` and `right`
_FIRST_TARGET = 16  # among the 32 bits of an action's requirements


class Repertoire(NamedTuple):
    """What a layout's sensors add to its actions."""

    has_habits: bool = False
    targets: int = 0  # foods to choose among; with any come gaits and turns
    symbols: int = 0  # that it can say
    hears_calls: bool = False

    @property
    def is_plain(self) -> bool:
        """Whether each choice is just the `Intent` of its number."""
        return not (self.targets or self.hears_calls)


class Meaning(Record):
    intent: Int8
    target: Int8
    gait: Int8  # under STEER, USUAL stands still
    symbol: Int8
    turn: Float32  # as the steering control


@functools.cache
def choices_of(repertoire: Repertoire) -> tuple[tuple[str, ...], Table]:
    """The name and the `Meaning` of each action."""
    goals = {name: (Intent[name.upper()], 0, Gait.USUAL, 0.0) for name in CHOICES}
    if repertoire.targets:
        moves = {"wander": (Intent.WANDER, 0, 0.0)}
        moves |= {f"food_{it}": (Intent.FOOD, it, 0.0) for it in range(repertoire.targets)}
        moves |= {name: (Intent[name.upper()], 0, 0.0) for name in CHOICES[Intent.WATER :]}
        for name, turn in (("ahead", 0), ("left", TURN), ("right", -TURN)):
            moves[name] = (Intent.STEER, 0, turn / MAX_TURN)
        goals = {
            f"{name} {gait}": (intent, target, Gait[gait.upper()], turn)
            for name, (intent, target, turn) in moves.items()
            for gait in GAITS
        }
        goals["stay"] = (Intent.STEER, 0, Gait.USUAL, 0.0)
    for name in HABITS if repertoire.has_habits else ():
        goals[name] = (Intent[name.upper()], 0, Gait.USUAL, 0.0)
    rows = {
        name + (f" call_{symbol}" if symbol else ""): (intent, target, gait, symbol, turn)
        for symbol in range(repertoire.symbols + 1)
        for name, (intent, target, gait, turn) in goals.items()
    }
    return tuple(rows), np.array(list(rows.values()), Meaning.dtype)


def choose(worlds: "Store", rows: Table, repertoire: Repertoire, actions: Table) -> None:
    """Give the animals in `rows` the intents, targets, gaits and symbols of their actions."""
    meanings, context = choices_of(repertoire)[1], context_of(worlds, rows)
    found = room_for_things(worlds)
    _choose(worlds.tables, rows, actions, meanings, context, corpse_flags(worlds), found)
    if worlds.calls and repertoire.hears_calls:
        sites, animals = worlds.tables.sites, worlds.tables.animals
        _speak_and_heed(sites, animals, rows, actions, meanings, worlds.calls.voices)


@kernel
def _choose(
    tables: Tables,
    rows: Table,
    actions: Table,
    meanings: Table,
    context: Context,
    corpses: Table,
    found: Table,
) -> None:
    for slot in range(len(rows)):
        number, row = divmod(rows[slot], tables.animals.shape[1])
        world, meaning = select(tables, number), meanings[actions[slot]]
        animal, target = world.animals[row], signed(meaning.target)
        animal.intent, animal.gait = meaning.intent, meaning.gait
        animal.throttle, animal.turn = 0.0, meaning.turn
        if meaning.intent == Intent.STEER:
            animal.throttle = 2 * pace_of(animal, world.species[animal.species], 0.0) - 1
        if target:
            is_corpse = len(corpses) > 0 and corpses[rows[slot]]
            if list_other_foods(world, row, context, slot, is_corpse, target, found) < target:
                animal.intent = Intent.WANDER  # as for any goal that it does not perceive
                continue
            _aim_at(world, animal, found[target - 1])
            if is_corpse:
                corpses[rows[slot]] = False


@inlined
def _aim_at(world: World, animal: Animal, thing: Thing) -> None:
    point_out(animal.food, animal, thing.row, wide(thing.x), wide(thing.y))
    animal.hunting = thing.sort == Sort.ANIMAL
    if animal.hunting:
        prey = world.animals[unsigned(thing.row)]
        animal.food.step_x, animal.food.step_y = prey.step_x, prey.step_y
    else:
        animal.has_waypoint = False


@kernel
def _speak_and_heed(
    sites: Table, animals: Table, rows: Table, actions: Table, meanings: Table, voices: Table
) -> None:
    """One that flees on a warning alone flees from what the caller perceived."""
    for slot in range(len(rows)):
        number, row = divmod(rows[slot], animals.shape[1])
        animal, voice = animals[number, row], voices[rows[slot]]
        voice.saying = meanings[actions[slot]].symbol
        now, heard = sites[number].time, voice.kin
        # Or else chatter would cut every meal short, though its food has already been counted.
        is_alarm = heard.danger_x != heard.x or heard.danger_y != heard.y
        is_warned = now < heard.fades_at and (is_alarm or now > animal.busy_until)
        if is_warned and animal.intent == Intent.FLEE and animal.threat.row == NOBODY:
            point_out(animal.threat, animal, row, wide(heard.danger_x), wide(heard.danger_y))


@functools.cache
def requirements_of(repertoire: Repertoire) -> Table:
    """For each action, a bit for its `Intent` and one for its target."""
    meanings = choices_of(repertoire)[1]
    intents, targets = (meanings[it].astype(np.uint32) for it in ("intent", "target"))
    bits: Table = (1 << intents | 1 << (_FIRST_TARGET + targets)).astype(np.uint32)
    return bits


@kernel
def spread_masks(
    masks: Table, seen: Table, targets_at: int, targets: int, calls_at: int, requirements: Table
) -> None:
    """Turn masks that begin with one for each `Intent` into one for each of `requirements`.

    The values of `Targets` and `Calls` begin at those columns of `seen`, or at NOBODY.
    """
    for slot in range(len(masks)):
        mask, met = masks[slot], 1 << Intent.STEER.value | 1 << _FIRST_TARGET
        for intent in range(min(len(mask), Intent.ERRAND.value)):
            met |= (1 << intent) if mask[intent] else 0
        if calls_at != NOBODY and seen[slot, calls_at] > 0:
            met |= 1 << Intent.FLEE.value
        for target in range(1, targets):
            met |= (seen[slot, targets_at + target * WIDTH] > 0) << (_FIRST_TARGET + target)
        unmet = np.uint32(~met)
        for action in range(unsigned(len(requirements))):
            mask[action] = np.uint32(requirements[action] & unmet) == 0
