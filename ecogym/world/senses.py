"""Sight and hearing. Each animal perceives its nearest food, water, mate and threat.

Sight is limited by angle and range, and blocked by hills and trees. Hearing works all round and
through anything, and finds animals and water but not plants. What cannot be walked to is ignored,
except for threats.
"""

import math

from ecogym.compiling import compiled, inlined
from ecogym.scenario.scenario import MAX_KINDS
from ecogym.world.codes import NOBODY, Gene, State
from ecogym.world.ground import can_see, cell_at, length
from ecogym.world.index import buckets_around, build_index, set_spot, slots_in
from ecogym.world.plants import is_standing
from ecogym.world.records import Table
from ecogym.world.state import Animal, Index, Percept, Site, SpeciesRules, World
from ecogym.world.terrain import WATER_TAG

DEAF = -1.0  # a hearing radius
ANY_REGION = 0
_PROP_ALERTNESS = 3.0  # m beyond its reach at which an anchored predator notices prey


@inlined
def species_tag(animal: Animal) -> int:
    return 1 << animal.species


@inlined
def _ready_tag(animal: Animal) -> int:
    return 1 << (MAX_KINDS + animal.species)


@inlined
def index_animals(world: World, spots: Table) -> None:
    count = 0
    for row in range(world.site.animal_count):
        animal = world.animals[row]
        if animal.state != State.DEAD:
            tags = species_tag(animal) | (_ready_tag(animal) if animal.ready else 0)
            height = world.species[animal.species].eye_height
            set_spot(spots[count], animal.x, animal.y, height, row, tags)
            count += 1
    build_index(world.animal_index, world.site, spots, count)


@inlined
def sense(world: World, first_row: int, end_row: int) -> None:
    """Bring the percepts of some animals up to date. Each animal writes to its own row only."""
    for row in range(first_row, end_row):
        animal = world.animals[row]
        if animal.state == State.DEAD:
            continue
        species = world.species[animal.species]
        if animal.anchored:
            _sense_as_prop(world, animal, species, row)
            continue
        region = cell_at(world.site, world.cells, animal.x, animal.y).region
        _sense_food(world, animal, species, row, region)
        _sense_water(world, animal, species, region)
        hearing = animal.genes[Gene.HEARING_RADIUS] * 1.0
        calls = _ready_tag(animal) if animal.ready else 0
        _forget(animal.mate)
        _look_for_animal(
            world, animal, row, animal.mate, calls, hearing * species.call_range, region
        )
        _forget(animal.threat)
        _look_for_animal(
            world, animal, row, animal.threat, species.threat_tags, hearing, ANY_REGION
        )


@inlined
def _sense_as_prop(world: World, animal: Animal, species: SpeciesRules, row: int) -> None:
    if species.prey_tags:
        near = species.reach + _PROP_ALERTNESS
        _forget(animal.food)
        animal.food.distance, animal.hunting = near, True
        _look_for_animal(world, animal, row, animal.food, species.prey_tags, near, ANY_REGION)


@inlined
def _sense_food(world: World, animal: Animal, species: SpeciesRules, row: int, region: int) -> None:
    food = animal.food
    if animal.state == State.GOING_TO_FOOD and food.row != NOBODY and not animal.hunting:
        # It keeps to the plant that it set out for, even if a detour takes that out of sight.
        plant = world.plants[food.row]
        if is_standing(world.site, plant) and plant.x == food.x and plant.y == food.y:
            food.distance = length(food.x - animal.x, food.y - animal.y)
            return
    _forget(food)
    if species.plant_tags:
        senses = (species.eye_height, DEAF)
        query = (species.plant_tags, NOBODY, region)
        look(world.site, world.cells, world.plant_index, animal, food, senses, query)
    hearing = animal.genes[Gene.HEARING_RADIUS] * 1.0
    animal.hunting = _look_for_animal(world, animal, row, food, species.prey_tags, hearing, region)


@inlined
def _sense_water(world: World, animal: Animal, species: SpeciesRules, region: int) -> None:
    water = animal.water
    if animal.state == State.GOING_TO_WATER and water.row != NOBODY:
        water.distance = length(water.x - animal.x, water.y - animal.y)
        return
    _forget(water)
    senses = (species.eye_height, animal.genes[Gene.HEARING_RADIUS] * 1.0)
    look(
        world.site,
        world.cells,
        world.shore_index,
        animal,
        water,
        senses,
        (WATER_TAG, NOBODY, region),
    )


@inlined
def _look_for_animal(
    world: World, animal: Animal, row: int, percept: Percept, tags: int, hearing: float, region: int
) -> bool:
    if not tags:
        return False
    senses = (world.species[animal.species].eye_height, hearing)
    query = (tags, row, region)
    found = look(world.site, world.cells, world.animal_index, animal, percept, senses, query)
    if found:
        other = world.animals[percept.row]
        percept.step_x, percept.step_y = other.step_x, other.step_y
    return found


@inlined
def _forget(percept: Percept) -> None:
    percept.row, percept.distance = NOBODY, math.inf
    percept.x = percept.y = percept.step_x = percept.step_y = 0.0


@compiled
def forget_everything(animal: Animal) -> None:
    for percept in (animal.food, animal.water, animal.mate, animal.threat):
        _forget(percept)


@compiled
def look(
    site: Site,
    cells: Table,
    index: Index,
    animal: Animal,
    percept: Percept,
    senses: tuple[float, float],
    query: tuple[int, int, int],
) -> bool:
    """Put the nearest perceived spot into `percept`, if it is nearer than what is there.

    `senses` is (eye height, hearing radius). `query` is (tags of which a spot must have one, a row
    to pass over, the region in which it must lie).
    """
    (eye_height, hearing), (tags, own_row, region) = senses, query
    x, y = animal.x, animal.y
    radius = min(max(animal.genes[Gene.VIEW_RADIUS], hearing), percept.distance)
    nearest, found = radius * radius, False
    first_row, last_row, west, east = buckets_around(index.grid, x, y, radius)
    for bucket_row in range(first_row, last_row + 1):
        first, end = slots_in(index, bucket_row, west, east)
        for slot in range(first, end):
            spot = index.spots[slot]
            east_of, north_of = spot.x - x, spot.y - y
            squared = east_of * east_of + north_of * north_of
            if not (squared < nearest) & (spot.tags & tags != 0) or spot.row == own_row:
                continue
            distance = math.sqrt(squared)
            if distance > hearing:
                ahead = east_of * animal.heading_x + north_of * animal.heading_y
                if ahead < animal.view_cosine * distance:
                    continue
                target = (spot.x * 1.0, spot.y * 1.0, spot.height * 1.0)
                if not can_see(site, cells, (x, y, eye_height), target):
                    continue
            if region == ANY_REGION or cell_at(site, cells, spot.x, spot.y).region == region:
                nearest, found = squared, True
                percept.row, percept.distance = spot.row, distance
                percept.x, percept.y = spot.x, spot.y
    return found
