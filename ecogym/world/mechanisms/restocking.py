"""Restocking: a newcomer takes the place of each animal that dies, so a task keeps its cast."""

from typing import TYPE_CHECKING

from ecogym.jit.decorators import inlined, kernel
from ecogym.jit.intrinsics import signed
from ecogym.world.animals.lives import found
from ecogym.world.chance import Purpose, key_for, uniform
from ecogym.world.codes import NOBODY, Happening
from ecogym.world.events import report
from ecogym.world.land.ground import can_stand, nearest_footing
from ecogym.world.mechanisms.plugin import Plugin
from ecogym.world.records import Table
from ecogym.world.state import Event, Tables, World, select

if TYPE_CHECKING:
    from ecogym.world.store import Capacity, Store

_HEADROOM = 1.25
_TRIES = 32  # places drawn at random, before the land nearest to the last will do


class RestockingPlugin(Plugin):
    def __init__(self, worlds: "Store") -> None:
        super().__init__()

    def room_for_tick(self, worlds: "Store") -> "Capacity":
        """Every animal may die, and so may every newborn."""
        sites = worlds.tables.sites
        rows = 2 * int((sites["animal_count"] + sites["unborn"]).max())
        if rows <= worlds.capacity.animals:
            return worlds.capacity
        return worlds.capacity._replace(animals=int(rows * _HEADROOM))

    def after_tick(self, worlds: "Store", numbers: Table) -> None:
        sites = worlds.tables.sites
        firsts = sites["next_animal_id"][numbers]
        if _restock(worlds.tables, numbers):
            has_any = sites["next_animal_id"][numbers] > firsts
            own, firsts = numbers[has_any], firsts[has_any]
            worlds.draw_for_newcomers(own, firsts, sites["next_plant_id"][own])
            worlds.call_on_arrival(own, firsts, is_start=False)


@kernel
def _restock(tables: Tables, numbers: Table) -> int:
    count = 0
    for number in numbers:
        world = select(tables, number)
        for place in range(world.site.event_count):
            if world.events[place].happening == Happening.DEATH:
                _replace(world, world.events[place])
                count += 1
    return count


@inlined
def _replace(world: World, death: Event) -> None:
    site, row = world.site, world.site.animal_count
    key, x, y = key_for(site, death.subject, Purpose.PLACEMENT), 0.0, 0.0
    for attempt in range(_TRIES):
        x = uniform(key, 2 * attempt) * site.columns * site.cell_size
        y = uniform(key, 2 * attempt + 1) * site.rows * site.cell_size
        if can_stand(site, world.cells, x, y):
            break
    x, y = nearest_footing(site, world.cells, x, y)
    site.animal_count += 1
    animal = world.animals[row]
    found(site, animal, signed(death.species), world.species[death.species], x, y)
    animal.decider = death.decider
    report(world, Happening.ARRIVAL, row, NOBODY, animal.energy)
