"""What each choice would aim at, with several foods to choose among."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ecogym.errors import EcogymError, whole_number
from ecogym.jit.decorators import inlined, kernel
from ecogym.sensors.base import ConfiguredSensor, bearing
from ecogym.sensors.things import (
    VALUES,
    WIDTH,
    Context,
    Sort,
    Thing,
    context_of,
    describe,
    describe_nothing,
    gather,
    pick_nearest,
    room_for_things,
    senses_of,
)
from ecogym.sensors.writing import write_bearing
from ecogym.world.animals.senses import region_of
from ecogym.world.codes import NOBODY
from ecogym.world.records import Table
from ecogym.world.state import Animal, Percept, Tables, World, select

if TYPE_CHECKING:
    from ecogym.world.store import Store

MOST_TARGETS = 16
_NO_FLAGS = np.empty(0, np.bool_)


class Targets(ConfiguredSensor):
    """The foods that an animal can choose among, and its threat, water and mate.

    Under priority actions it also brings the choice of a target and a gait: `food_0` and so on in
    place of `food`; `ahead`, `left` and `right`, which turn by 0 or 60 degrees; each of those and
    of the other choices with `creep`, `walk` and `run`; and `stay`. `Layout.actions` names them,
    as in `"food_1 run"`.

    `target_food_0` is the food of the classic layouts: the plant that the animal has set out for,
    or else the nearest plant or prey. The next nearest that it can walk to follow. Each of those,
    and `target_threat`, has the seven values of `Nearest`. `target_water` and `target_mate` have
    `ahead`, `left` and `distance`.

    Args:
        count: How many foods, from 1 to 16.
        condition: Whether it can tell how well fed or ripe a target is. If not, that reads 0.

    Example:
        >>> env = ecogym.make("WolfPriority-v0", observation=["classic", ecogym.sensors.Targets(3)])
        >>> observation, _ = env.reset(seed=0)
        >>> _ = env.step(env.layout.actions.index("food_1 creep"))
    """

    _shows_threats = True

    def __init__(self, count: int = 3, condition: bool = True) -> None:
        self.count = whole_number("count", count, 1, MOST_TARGETS)
        if condition not in (True, False):
            raise EcogymError(f"condition must be True or False, not {condition!r}.")
        self.condition = bool(condition)
        self.name = f"Targets({self.count}{'' if condition else ', condition=False'})"
        things = [*(f"food_{number}" for number in range(self.count)), "threat"]
        self.names = (
            *(f"target_{thing}_{it}" for thing in things for it in VALUES),
            *bearing("target_water"),
            *bearing("target_mate"),
        )

    def _write(self, worlds: Store, rows: Table, out: Table, at: int) -> None:
        context, found = context_of(worlds, rows), room_for_things(worlds)
        _observe(worlds.tables, rows, context, corpse_flags(worlds), self.count, found, out, at)
        if not self.condition:
            out[:, at + VALUES.index("condition") : at + (self.count + 1) * WIDTH : WIDTH] = 0


def corpse_flags(worlds: Store) -> Table:
    """Whether each animal's food is a corpse, or nothing if none can be."""
    return worlds.society.habits["sees_corpse"] if worlds.society else _NO_FLAGS


@inlined
def list_other_foods(
    world: World, row: int, context: Context, slot: int, is_corpse: bool, wanted: int, found: Table
) -> int:
    """Put the nearest but for its `food` into `found`, and count them."""
    animal = world.animals[row]
    if wanted == 0 or animal.food.row == NOBODY:
        return 0
    species = world.species[animal.species]
    senses = senses_of(world.site, animal, row, context, slot, region_of(world, animal))
    count = gather(world, animal, senses, Sort.PLANT.value, species.plant_tags, found, 0)
    count = gather(world, animal, senses, Sort.ANIMAL.value, species.prey_tags, found, count)
    sort = _sort_of_food(animal, is_corpse)
    for number in range(count):
        if found[number].row == animal.food.row and found[number].sort == sort:
            count -= 1
            found[number] = found[count]
            break
    return pick_nearest(world, animal, senses, found, count, wanted)


@inlined
def _sort_of_food(animal: Animal, is_corpse: bool) -> int:
    return (
        Sort.ANIMAL.value
        if animal.hunting
        else Sort.CORPSE.value
        if is_corpse
        else Sort.PLANT.value
    )


@inlined
def _as_thing(thing: Thing, percept: Percept, sort: int) -> bool:
    thing.x, thing.y, thing.row, thing.sort = percept.x, percept.y, percept.row, sort
    return percept.row != NOBODY


@kernel
def _observe(
    tables: Tables,
    rows: Table,
    context: Context,
    corpses: Table,
    count: int,
    found: Table,
    out: Table,
    first: int,
) -> None:
    for slot in range(len(rows)):
        number, row = divmod(rows[slot], tables.animals.shape[1])
        world, seen, spare = select(tables, number), out[slot], found[len(found) - 1]
        animal, is_corpse = world.animals[row], len(corpses) > 0 and corpses[rows[slot]]
        others = list_other_foods(world, row, context, slot, is_corpse, count - 1, found)
        for rank in range(count + 1):
            thing, is_there = spare, rank <= others
            if rank == 0:
                is_there = _as_thing(spare, animal.food, _sort_of_food(animal, is_corpse))
            elif rank == count:
                is_there = _as_thing(spare, animal.threat, Sort.ANIMAL.value)
            elif is_there:
                thing = found[rank - 1]
            if is_there:
                describe(seen, first + rank * WIDTH, world, number, context, animal, thing)
            else:
                describe_nothing(seen, first + rank * WIDTH)
        at = write_bearing(seen, first + (count + 1) * WIDTH, animal, animal.water)
        write_bearing(seen, at, animal, animal.mate)
