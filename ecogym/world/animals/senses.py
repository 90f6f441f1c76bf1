"""Sight and hearing. Each animal perceives its nearest food, water, mate and threat.

Sight is limited by angle and range, and blocked by hills and trees. Hearing works all round and
through anything, and finds animals and water but not plants. What cannot be walked to is ignored,
except for threats. The night shortens sight, and stealth the ranges at which one is found.
"""

import math
from typing import NamedTuple

from ecogym.jit.decorators import compiled, inlined
from ecogym.jit.intrinsics import (
    look_ahead,
    prefetch,
    prefetch_line,
    prefetch_lines,
    signed,
    unsigned,
    wide,
)
from ecogym.jit.simd import (
    LANE_NUMBERS,
    LANES,
    NO_LANE,
    alike,
    lanes,
    least,
    lower,
    ranks,
    share_bits,
    where,
)
from ecogym.scenario.basics import MAX_KINDS
from ecogym.world.codes import NOBODY, Claim, Gene, State
from ecogym.world.land.ground import can_see, cell_at, length, prefetch_cell, prefetch_way
from ecogym.world.plants import is_standing
from ecogym.world.records import Int32, Record, Table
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
_WATCH = 60.0  # m within which an anchored predator keeps track of its prey
_LONGEST_DOZE = 10**6  # ticks
_MANY = 10_000  # animals, whose land is too large for the cache
_LOOK_AHEAD = 3  # animals
BATCH = 32  # animals that look for plants and water together
_LINE_OF_ROWS = 2  # of the cache, in a block of an index


class Query(NamedTuple):
    """What an animal is looking for."""

    tags: int  # a spot must have one of them
    sight: float  # m
    hearing: float
    region: int  # in which it must lie
    own_row: int  # in an index of animals, the one that looks
    is_evaded: bool  # whether stealth works against it


class Look(Record):
    """An animal's search of an index, and the last spot that it has come to."""

    row: Int32  # the animal's
    rank: Int32  # these two are as `next_in_range` gives them
    block: Int32


def look_table() -> Table:
    """Room for a batch's looks for plants, for water and for prey."""
    return Look.table(3, BATCH)


@inlined
def sight_of(site: Site, animal: Animal) -> float:
    return wide(animal.genes[Gene.VIEW_RADIUS]) * (1 - site.darkness)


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
def sense(world: World, looks: Table, first_slot: int, end_slot: int) -> None:
    """Bring the percepts of some animals up to date. Each animal writes to its own row only.

    They go in the order of their index, so that one finds in the cache what the last used. Plants
    and water are sought for a batch at a time: the processor then overlaps the animals' searches,
    and loads their sight lines meanwhile.
    """
    for_plants, for_water, for_prey = looks[0], looks[1], looks[2]
    for first in range(first_slot, end_slot, BATCH):
        grazers = drinkers = hunters = 0
        for slot in range(first, min(first + BATCH, end_slot)):
            if world.site.animal_count > _MANY and slot + 2 * _LOOK_AHEAD < end_slot:
                _prefetch_after(world, slot)
            row = row_in(world.animal_index, slot)
            animal = world.animals[unsigned(row)]
            species = world.species[animal.species]
            if animal.anchored:
                if world.site.tick >= animal.dozes_until:
                    hunters = _begin_look(for_prey, hunters, row, True)
                continue
            if not _keeps_to_plant(world, animal):
                forget(animal.food)
                animal.hunting = False
                grazers = _begin_look(for_plants, grazers, row, species.plant_tags != 0)
                hunters = _begin_look(for_prey, hunters, row, species.prey_tags != 0)
            if not _keeps_to_water(animal):
                forget(animal.water)
                drinkers = _begin_look(for_water, drinkers, row, True)
            _sense_mate_and_threat(world, animal, species, row)
        while grazers or drinkers:
            grazers = _pick_spots(world, world.plant_index, for_plants, grazers, False)
            drinkers = _pick_spots(world, world.shore_index, for_water, drinkers, True)
            grazers = _check_spots(world, world.plant_index, for_plants, grazers, False)
            drinkers = _check_spots(world, world.shore_index, for_water, drinkers, True)
        for turn in range(hunters):
            _sense_prey(world, signed(for_prey[turn].row))


@inlined
def _prefetch_after(world: World, slot: int) -> None:
    later = row_in(world.animal_index, slot + 2 * _LOOK_AHEAD)
    prefetch_lines(world.animals, later, LINES_IN_USE)
    soon = world.animals[row_in(world.animal_index, slot + _LOOK_AHEAD)]
    prefetch_cell(world.site, world.cells, soon.x, soon.y)
    prefetch(world.plants, soon.food.row * (soon.state == State.GOING_TO_FOOD))


@inlined
def _sense_mate_and_threat(world: World, animal: Animal, species: SpeciesRules, row: int) -> None:
    sight, hearing = sight_of(world.site, animal), wide(animal.genes[Gene.HEARING_RADIUS])
    forget(animal.mate)
    if animal.ready:
        call = hearing * species.call_range
        mates = Query(ready_tag(animal), sight, call, region_of(world, animal), row, False)
        _look_for_animal(world, animal, animal.mate, mates)
    forget(animal.threat)
    threats = Query(species.threat_tags, sight, hearing, ANY_REGION, row, True)
    _look_for_animal(world, animal, animal.threat, threats)


@inlined
def _sense_prey(world: World, row: int) -> None:
    """After plants, as prey counts only if it is nearer."""
    animal = world.animals[unsigned(row)]
    species = world.species[animal.species]
    hearing, region = wide(animal.genes[Gene.HEARING_RADIUS]), region_of(world, animal)
    if animal.anchored:
        forget(animal.food)
        animal.food.distance, hearing, region = _WATCH, _WATCH, ANY_REGION
    sight = sight_of(world.site, animal)
    prey = Query(species.prey_tags, sight, hearing, region, row, not animal.anchored)
    animal.hunting = _look_for_animal(world, animal, animal.food, prey) | animal.anchored
    if animal.anchored:
        _lie_in_wait(world.site, animal, species)


@inlined
def region_of(world: World, animal: Animal) -> int:
    if world.site.is_whole:
        return ANY_REGION
    return signed(cell_at(world.site, world.cells, animal.x, animal.y).region)


@inlined
def _begin_look(looks: Table, count: int, row: int, is_wanted: bool) -> int:
    """Add a look to the first `count`, if it is wanted. Gives their new number."""
    new = looks[unsigned(count)]
    new.row, new.rank, new.block = row, NOTHING_YET, 0
    return count + is_wanted


@inlined
def _pick_spots(world: World, index: Index, looks: Table, count: int, is_water: bool) -> int:
    """Move each look on to its next spot in range. Keeps those that have one, and counts them."""
    kept = 0
    for turn in range(unsigned(count)):
        old, new = looks[turn], looks[unsigned(kept)]
        animal = world.animals[unsigned(old.row)]
        query = _query(world, animal, is_water, signed(ANY_REGION))
        radius = max(query.sight, query.hearing)
        rank, number = next_in_range(index, animal, query, radius, _spot_of(old))
        new.row, new.rank, new.block = old.row, rank, number
        kept += rank != NO_LANE  # an `if` would have to wait for the search, and often guess wrong
        prefetch_line(index.blocks, number, _LINE_OF_ROWS)
    if not world.site.is_open:
        for turn in range(unsigned(kept)):
            _prefetch_sight_line(world, index, looks[turn])
    return kept


@inlined
def _prefetch_sight_line(world: World, index: Index, picked: Look) -> None:
    animal = world.animals[unsigned(picked.row)]
    block, lane = index.blocks[unsigned(picked.block)], unsigned(picked.rank % LANES)
    x, y = wide(block.x[lane]), wide(block.y[lane])
    prefetch_way(world.site, world.cells, animal.x, animal.y, x, y)


@inlined
def _check_spots(world: World, index: Index, looks: Table, count: int, is_water: bool) -> int:
    """End each look whose spot is perceived. Keeps the others, and counts them."""
    kept = 0
    for turn in range(unsigned(count)):
        old, new = looks[turn], looks[unsigned(kept)]
        animal = world.animals[unsigned(old.row)]
        query = _query(world, animal, is_water, region_of(world, animal))
        percept = animal.water if is_water else animal.food
        if not _perceive(world, index, animal, percept, query, _spot_of(old)):
            new.row, new.rank, new.block = old.row, old.rank, old.block
            kept += 1
    return kept


@inlined
def _spot_of(picked: Look) -> tuple[int, int]:
    return signed(picked.rank), signed(picked.block)


@inlined
def _query(world: World, animal: Animal, is_water: bool, region: int) -> Query:
    sight, hearing = sight_of(world.site, animal), wide(animal.genes[Gene.HEARING_RADIUS])
    if is_water:
        return Query(ANY_SPOT, sight, hearing, region, NOBODY, False)
    return Query(world.species[animal.species].plant_tags, sight, DEAF, region, NOBODY, False)


@inlined
def _lie_in_wait(site: Site, animal: Animal, species: SpeciesRules) -> None:
    """An anchored predator strikes at prey that may be in reach after the next tick."""
    food = animal.food
    ticks_away = (food.distance - species.reach) / (species.prey_speed * site.tick_length)
    if ticks_away > 1:
        animal.dozes_until = site.tick + int(min(ticks_away, _LONGEST_DOZE))
    elif food.row != NOBODY and site.time >= animal.busy_until:
        animal.claim, animal.due = Claim.PREY, True


@inlined
def _keeps_to_plant(world: World, animal: Animal) -> bool:
    """It keeps to the plant that it set out for, even if a detour takes that out of sight."""
    food = animal.food
    if animal.state == State.GOING_TO_FOOD and food.row != NOBODY and not animal.hunting:
        plant = world.plants[food.row]
        if is_standing(world.site, plant) and plant.x == food.x and plant.y == food.y:
            food.distance = length(food.x - animal.x, food.y - animal.y)
            return True
    return False


@inlined
def _keeps_to_water(animal: Animal) -> bool:
    water = animal.water
    if animal.state == State.GOING_TO_WATER and water.row != NOBODY:
        water.distance = length(water.x - animal.x, water.y - animal.y)
        return True
    return False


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
    radius = min(max(query.sight, query.hearing), wide(percept.distance))
    rank, number = NOTHING_YET, 0
    while True:
        rank, number = next_in_range(index, animal, query, radius, (rank, number))
        if rank == NO_LANE:
            return False
        if _perceive(world, index, animal, percept, query, (rank, number)):
            return True


@inlined
def _perceive(
    world: World,
    index: Index,
    animal: Animal,
    percept: Percept,
    query: Query,
    spot: tuple[int, int],
) -> bool:
    """Put a spot that `next_in_range` gave into `percept`, unless it is hidden or out of reach."""
    block, lane = index.blocks[unsigned(spot[1])], unsigned(spot[0] % LANES)
    x, y = wide(block.x[lane]), wide(block.y[lane])
    distance = length(x - animal.x, y - animal.y)
    target = (x, y, wide(block.height[lane]))
    if not is_perceived(world, animal, query, target, block.row[lane], distance):
        return False
    percept.row, percept.distance, percept.x, percept.y = block.row[lane], distance, x, y
    return True


@inlined
def is_perceived(
    world: World,
    animal: Animal,
    query: Query,
    target: tuple[float, float, float],
    row: int,
    distance: float,
) -> bool:
    """Whether a spot in range lies in the wanted region, and is heard or in plain sight."""
    site, cells, region, hearing = world.site, world.cells, query.region, query.hearing
    if region != ANY_REGION and cell_at(site, cells, target[0], target[1]).region != region:
        return False
    if query.is_evaded and site.has_stealth:
        other = world.animals[unsigned(row)]
        hearing = min(hearing, hearing * (1 - other.muffled))  # the deaf stay deaf
        stands_out = distance <= query.sight * (1 - other.concealed)
        is_faced = is_in_cone(animal, target[0] - animal.x, target[1] - animal.y, distance)
        if distance > hearing and not (stands_out and is_faced):
            return False
    eye = (animal.x, animal.y, world.species[animal.species].eye_height)
    return site.is_open or distance <= hearing or can_see(site, cells, eye, target)


@inlined
def is_in_cone(animal: Animal, east: float, north: float, distance: float) -> bool:
    ahead = east * animal.heading_x + north * animal.heading_y
    return (ahead >= distance * animal.view_cosine) | (animal.view_cosine <= -1)


@inlined
def next_in_range(
    index: Index, animal: Animal, query: Query, radius: float, after: tuple[int, int]
) -> tuple[int, int]:
    """The nearest spot in earshot or in the view cone that comes `after` another, each as its
    rank (see `ranks`) and its block."""
    tags, hearing, own_row = query.tags, query.hearing, query.own_row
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
            counts = noticed & (squared <= radius * radius)
            counts &= rank > after[0] - (number > after[1])
            # Tags and rows have cache lines of their own, and so are read only if they matter.
            if tags == ANY_SPOT:
                counts &= lanes(LANE_NUMBERS) < index.grid.count - number * LANES
            else:
                counts &= share_bits(block.tags, signed(tags))
            if own_row != NOBODY:
                counts &= lanes(block.row) != own_row
            # Were `best` a part of `counts`, each block would have to wait for the one before.
            rank = where(counts, rank, alike(NO_LANE))
            best_numbers = where(rank < best, alike(number), best_numbers)
            best = lower(rank, best)
    lowest = least(best)
    return lowest, least(where(best <= lowest, best_numbers, alike(NO_LANE)))
