"""Sight and hearing. Each animal perceives its nearest food, water, mate and threat.

Sight is limited by angle and range, and blocked by hills and trees. Hearing works all round and
through anything, and finds animals and water but not plants. What cannot be walked to is ignored,
except for threats.
"""

import math
from typing import NamedTuple

import numpy as np

from ecogym.jit.decorators import compiled, inlined
from ecogym.jit.intrinsics import look_ahead, prefetch, prefetch_lines, signed, unsigned, wide
from ecogym.jit.simd import LANES, NO_LANE, alike, lanes, least, ranks, share_bits, where
from ecogym.scenario.basics import MAX_KINDS
from ecogym.world.codes import NOBODY, Claim, Gene, State
from ecogym.world.land.ground import can_see, cell_at, length, prefetch_cell
from ecogym.world.plants import is_standing
from ecogym.world.records import Table
from ecogym.world.space.index import (
    FEW_SPOTS,
    buckets_around,
    build_index,
    close_unsorted,
    row_in,
    set_slot,
    set_spot,
    slots_in,
)
from ecogym.world.state import LINES_IN_USE, Animal, Index, Percept, Site, SpeciesRules, World

DEAF = -1.0  # a hearing radius
ANY_REGION = 0
ANY_SPOT = -1  # as tags, for an index from which nothing is ever struck out
NOTHING_YET = -1
_LANE_NUMBERS = np.arange(LANES, dtype=np.int32)
_WATCH = 60.0  # m within which an anchored predator keeps track of its prey
_LONGEST_DOZE = 10**6  # ticks
_MANY = 10_000  # animals, whose land is too large for the cache
_LOOK_AHEAD = 3  # animals
_GLANCES = 6  # points along a sight line that are prefetched


class Query(NamedTuple):
    """What an animal is looking for."""

    tags: int  # a spot must have one of them
    hearing: float  # m
    region: int  # in which it must lie
    own_row: int  # in an index of animals, the one that looks


@inlined
def species_tag(animal: Animal) -> int:
    return 1 << animal.species


@inlined
def ready_tag(animal: Animal) -> int:
    return 1 << (MAX_KINDS + animal.species)


@inlined
def index_animals(world: World, spots: Table) -> None:
    index, count, are_few = world.animal_index, 0, world.site.animal_count <= FEW_SPOTS
    for row in range(world.site.animal_count):
        look_ahead(world.animals, row)
        animal = world.animals[row]
        if animal.state != State.DEAD:
            tags = species_tag(animal) | (ready_tag(animal) if animal.ready else 0)
            tags *= animal.state != State.HIDING
            height = world.species[animal.species].eye_height
            if are_few:  # they need no sorting
                set_slot(index.blocks, count, animal.x, animal.y, height, row, tags)
            else:
                set_spot(spots[count], animal.x, animal.y, height, row, tags)
            count += 1
    if are_few:
        close_unsorted(index, count)
    else:
        build_index(index, world.site, spots, count)


@inlined
def sense(world: World, first_slot: int, end_slot: int) -> None:
    """Bring the percepts of some animals up to date. Each animal writes to its own row only.

    They take turns in the order of their index, so that one finds in the cache what the last used.
    """
    is_large = world.site.animal_count > _MANY
    for slot in range(first_slot, end_slot):
        if is_large and slot + 2 * _LOOK_AHEAD < end_slot:
            later = row_in(world.animal_index, slot + 2 * _LOOK_AHEAD)
            prefetch_lines(world.animals, later, LINES_IN_USE)
            _prefetch_view(world, world.animals[row_in(world.animal_index, slot + _LOOK_AHEAD)])
        row = row_in(world.animal_index, slot)
        animal = world.animals[unsigned(row)]
        species = world.species[animal.species]
        if animal.anchored:
            if world.site.tick >= animal.dozes_until:
                _lie_in_wait(world, animal, species, row)
            continue
        region = ANY_REGION
        if not world.site.is_whole:
            region = cell_at(world.site, world.cells, animal.x, animal.y).region
        hearing = wide(animal.genes[Gene.HEARING_RADIUS])
        _sense_food(world, animal, species, Query(species.prey_tags, hearing, region, row))
        _sense_water(world, animal, Query(ANY_SPOT, hearing, region, NOBODY))
        forget(animal.mate)
        if animal.ready:
            mates = Query(ready_tag(animal), hearing * species.call_range, region, row)
            _look_for_animal(world, animal, animal.mate, mates)
        forget(animal.threat)
        threats = Query(species.threat_tags, hearing, ANY_REGION, row)
        _look_for_animal(world, animal, animal.threat, threats)


@inlined
def _prefetch_view(world: World, animal: Animal) -> None:
    """It will probably look along the same lines as in the last tick."""
    prefetch_cell(world.site, world.cells, animal.x, animal.y)
    if animal.state == State.GOING_TO_FOOD and not animal.hunting:
        prefetch(world.plants, animal.food.row)
    for last in (animal.food, animal.water):
        if last.row != NOBODY:
            east, north = (last.x - animal.x) / _GLANCES, (last.y - animal.y) / _GLANCES
            for glance in range(1, _GLANCES + 1):
                x, y = animal.x + glance * east, animal.y + glance * north
                prefetch_cell(world.site, world.cells, x, y)


@inlined
def _lie_in_wait(world: World, animal: Animal, species: SpeciesRules, row: int) -> None:
    """An anchored predator strikes at prey that may be in reach after the next tick."""
    site, food = world.site, animal.food
    forget(food)
    food.distance, animal.hunting = _WATCH, True
    _look_for_animal(world, animal, food, Query(species.prey_tags, _WATCH, ANY_REGION, row))
    ticks_away = (food.distance - species.reach) / (species.prey_speed * site.tick_length)
    if ticks_away > 1:
        animal.dozes_until = site.tick + int(min(ticks_away, _LONGEST_DOZE))
    elif food.row != NOBODY and site.time >= animal.busy_until:
        animal.claim, animal.due = Claim.PREY, True


@inlined
def _sense_food(world: World, animal: Animal, species: SpeciesRules, prey: Query) -> None:
    food = animal.food
    if animal.state == State.GOING_TO_FOOD and food.row != NOBODY and not animal.hunting:
        # It keeps to the plant that it set out for, even if a detour takes that out of sight.
        plant = world.plants[food.row]
        if is_standing(world.site, plant) and plant.x == food.x and plant.y == food.y:
            food.distance = length(food.x - animal.x, food.y - animal.y)
            return
    forget(food)
    if species.plant_tags:
        plants = Query(species.plant_tags, DEAF, prey.region, NOBODY)
        look(world, world.plant_index, animal, food, plants)
    animal.hunting = _look_for_animal(world, animal, food, prey)


@inlined
def _sense_water(world: World, animal: Animal, shores: Query) -> None:
    water = animal.water
    if animal.state == State.GOING_TO_WATER and water.row != NOBODY:
        water.distance = length(water.x - animal.x, water.y - animal.y)
        return
    forget(water)
    look(world, world.shore_index, animal, water, shores)


@inlined
def _look_for_animal(world: World, animal: Animal, percept: Percept, query: Query) -> bool:
    if not query.tags:
        return False
    found = look(world, world.animal_index, animal, percept, query)
    if found:
        other = world.animals[percept.row]
        percept.step_x, percept.step_y = other.step_x, other.step_y
    return found


@inlined
def forget(percept: Percept) -> None:
    percept.row, percept.distance = NOBODY, math.inf
    percept.x = percept.y = percept.step_x = percept.step_y = 0.0


@inlined
def point_out(percept: Percept, animal: Animal, row: int, x: float, y: float) -> None:
    """Have an animal perceive something that stands still."""
    percept.row, percept.distance = row, length(x - animal.x, y - animal.y)
    percept.x, percept.y, percept.step_x, percept.step_y = x, y, 0.0, 0.0


@compiled
def forget_everything(animal: Animal) -> None:
    for percept in (animal.food, animal.water, animal.mate, animal.threat, animal.errand):
        forget(percept)


@inlined
def look(world: World, index: Index, animal: Animal, percept: Percept, query: Query) -> bool:
    """Put the nearest perceived spot into `percept`, if it is nearer than what is there."""
    site, cells, hearing = world.site, world.cells, query.hearing
    eye_height = world.species[animal.species].eye_height
    radius = min(max(wide(animal.genes[Gene.VIEW_RADIUS]), hearing), wide(percept.distance))
    rank, number = NOTHING_YET, 0
    while True:
        rank, number = next_in_range(index, animal, query, radius, (rank, number))
        if rank == NO_LANE:
            return False
        block, lane = index.blocks[unsigned(number)], unsigned(rank % LANES)
        x, y = wide(block.x[lane]), wide(block.y[lane])
        distance = length(x - animal.x, y - animal.y)
        eye, target = (animal.x, animal.y, eye_height), (x, y, wide(block.height[lane]))
        if is_perceived(site, cells, query, eye, target, distance):
            percept.row, percept.distance, percept.x, percept.y = block.row[lane], distance, x, y
            return True


@inlined
def is_perceived(
    site: Site,
    cells: Table,
    query: Query,
    eye: tuple[float, float, float],
    target: tuple[float, float, float],
    distance: float,
) -> bool:
    """Whether a spot in range lies in the wanted region, and is heard or in plain sight."""
    region = query.region
    if region != ANY_REGION and cell_at(site, cells, target[0], target[1]).region != region:
        return False
    return site.is_open or distance <= query.hearing or can_see(site, cells, eye, target)


@inlined
def next_in_range(
    index: Index, animal: Animal, query: Query, radius: float, after: tuple[int, int]
) -> tuple[int, int]:
    """The nearest spot in earshot or in the view cone that comes `after` another, each as its
    rank (see `ranks`) and its block."""
    tags, hearing, _, own_row = query
    # Squares that keep their sign spare every spot a square root.
    cone, earshot = animal.view_cosine * abs(animal.view_cosine), hearing * abs(hearing)
    best, best_numbers = alike(NO_LANE), alike(0)  # of each lane
    first_row, last_row, west, east = buckets_around(index.grid, animal.x, animal.y, radius)
    for bucket_row in range(first_row, last_row + 1):
        first, end = slots_in(index, bucket_row, west, east)
        for number in range(first // LANES, (end + LANES - 1) // LANES):
            block = index.blocks[unsigned(number)]
            east_of, north_of = lanes(block.x) - animal.x, lanes(block.y) - animal.y
            squared = east_of * east_of + north_of * north_of
            ahead = east_of * animal.heading_x + north_of * animal.heading_y
            noticed = (squared <= earshot) | (ahead * abs(ahead) >= squared * cone)
            rank = ranks(squared)
            counts = noticed & (squared <= radius * radius) & (rank < best)
            counts &= rank > after[0] - (number > after[1])
            # Tags and rows have cache lines of their own, and so are read only if they matter.
            if tags == ANY_SPOT:
                counts &= lanes(_LANE_NUMBERS) < index.grid.count - number * LANES
            else:
                counts &= share_bits(block.tags, signed(tags))
            if own_row != NOBODY:
                counts &= lanes(block.row) != own_row
            best = where(counts, rank, best)
            best_numbers = where(counts, alike(number), best_numbers)
    lowest = least(best)
    return lowest, least(where(best <= lowest, best_numbers, alike(NO_LANE)))
