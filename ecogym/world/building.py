"""Building worlds, and placing animals and plants in them."""

import math
from enum import IntEnum

from ecogym.jit.decorators import allocating, allocating_kernel, compiled
from ecogym.jit.intrinsics import signed, wide
from ecogym.world.animals.lives import found
from ecogym.world.chance import Purpose, branch, key_for, uniform
from ecogym.world.codes import NOBODY, Gene, Happening, State
from ecogym.world.events import report
from ecogym.world.land.ground import nearest_footing
from ecogym.world.land.placement import scatter
from ecogym.world.land.regions import is_open, survey
from ecogym.world.land.terrain import shape_land
from ecogym.world.plants import add_plant, index_plants
from ecogym.world.records import Flag, Float64, Int16, Int32, Int64, Record, Table
from ecogym.world.state import Scratch, Tables, World, select


class Group(Record):
    """Some plants or animals to place."""

    kind: Int32
    is_plant: Flag
    anchored: Flag
    decider: Int16
    count: Int64
    clustering: Float64
    ring: Float64  # m; if this is not negative, they stand evenly round (x, y) at this distance
    x: Float64
    y: Float64
    first_angle: Float64  # rad


class Start(IntEnum):
    """How much of a world is made anew. Each does what those before it do, too."""

    NOTHING = 0  # the groups are added to what is there
    SURVEY = 1  # its regions and shores are worked out again
    EMPTY = 2  # its animals and plants go, and its clock is set back
    HEIGHTMAP = 3  # its land is shaped from the levels that its cells' heights hold
    NOISE = 4  # or from noise


@allocating_kernel
def build_worlds(
    tables: Tables, scratch: Scratch, numbers: Table, groups: Table, start: int
) -> int:
    """Place `groups[number]` in each world. Stops at a world that has no land, and gives its
    number; or else gives NOBODY."""
    new_land, afresh = start >= Start.HEIGHTMAP, start >= Start.EMPTY
    for number in numbers:
        world = select(tables, number)
        site = world.site
        if new_land:
            shape_land(site, world.cells, start == Start.HEIGHTMAP)
        if afresh:
            _empty(world)
        if start >= Start.SURVEY:
            is_plain = site.landscape.height_multiplier == 0 and site.landscape.tree_density == 0
            site.is_open = (new_land and is_plain) or is_open(site, world.cells)
            if not survey(site, world.cells, world.shore_index, scratch.spots):
                return int(number)
        plants_before = site.next_plant_id
        for slot in range(groups.shape[1]):
            if groups[number, slot].count > 0:
                _place(world, groups[number, slot])
        if afresh or site.next_plant_id != plants_before:
            index_plants(world, scratch.spots)
    return NOBODY


@compiled
def _empty(world: World) -> None:
    site = world.site
    site.tick = site.event_count = site.animal_count = site.unborn = site.plant_count = 0
    site.next_animal_id = site.next_plant_id = 0
    site.time, site.first_free_plant = 0.0, NOBODY
    for plot in range(len(world.plot_counts)):
        world.plot_counts[plot] = 0


@allocating
def _place(world: World, group: Group) -> None:
    site = world.site
    key = key_for(site, site.next_animal_id + site.next_plant_id, Purpose.PLACEMENT)
    scattered = 0 if group.ring >= 0 else group.count
    points = scatter(site, world.cells, scattered, group.clustering, key)
    x = y = 0.0
    for member in range(group.count):
        if scattered:
            x, y = wide(points[member, 0]), wide(points[member, 1])
        elif group.ring > 0 or member == 0:
            angle = group.first_angle + 2 * math.pi * member / group.count
            x, y = group.x + group.ring * math.cos(angle), group.y + group.ring * math.sin(angle)
            x, y = nearest_footing(site, world.cells, x, y)
        if group.is_plant:
            age = 2 * world.plant_kinds[group.kind].ripening_time * uniform(branch(key, 0), member)
            add_plant(world, signed(group.kind), x, y, site.time - age)
        else:
            _add_founder(world, group, x, y)


@compiled
def _add_founder(world: World, group: Group, x: float, y: float) -> None:
    row = world.site.animal_count
    world.site.animal_count += 1
    animal = world.animals[row]
    found(world.site, animal, signed(group.kind), world.species[group.kind], x, y)
    animal.decider = group.decider
    if group.anchored:
        animal.anchored = animal.ready = True
        animal.state, animal.urge = State.WAITING, animal.genes[Gene.MAX_URGE]
    report(world, Happening.ARRIVAL, row, NOBODY, animal.energy)
