"""The state of a batch of worlds, as plain tables. Lengths are in metres and times in seconds."""

from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ecogym.jit.decorators import inlined, pasted
from ecogym.jit.simd import LANES
from ecogym.scenario.basics import MAX_KINDS
from ecogym.world.codes import GENE_COUNT
from ecogym.world.records import Flag, Float32, Float64, Int8, Int16, Int32, Int64, Record, Table

Genome = Annotated[NDArray[Any], (np.float32, (GENE_COUNT,))]
PerKind = Annotated[NDArray[Any], (np.float64, (MAX_KINDS,))]


class Percept(Record):
    """The nearest thing of one sort that an animal perceives."""

    row: Int32  # NOBODY if there is none
    x: Float32
    y: Float32
    distance: Float32
    step_x: Float32  # how far it moved in the last tick
    step_y: Float32


class Sire(Record):
    """What the other parent left with a pregnant animal."""

    id: Int64
    row: Int32
    generation: Int32
    decider: Int16
    share: Float32  # the chance that a gene is his: his part of the parents' summed ages
    genes: Genome


class Animal(Record):
    id: Int64  # never used twice in a world
    x: Float64
    y: Float64
    state: Int8  # a State; a dead animal keeps its row until the rows are next sorted
    intent: Int8
    claim: Int8
    species: Int8
    decider: Int16
    anchored: Flag  # a prop in an arena: it stands still, needs nothing and is always ready to mate
    pregnant: Flag
    ready: Flag  # to mate
    due: Flag  # has something to settle in this tick
    hunting: Flag  # whether `food` is an animal rather than a plant
    has_waypoint: Flag
    deliberate: Flag  # its decider could have chosen to hide, rest or follow
    errand_state: Int8
    gait: Int8  # a Gait, chosen for this tick only
    dozes_until: Int32  # a tick; an anchored predator need not look before then
    throttle: Float32  # -1 to 1, under steering
    turn: Float32
    step_x: Float32  # how far it moved in the last tick
    step_y: Float32
    muffled: Float32  # the share of a hearer's range that its stealth takes away
    heading_x: Float64  # a unit vector
    heading_y: Float64

    energy: Float64
    hydration: Float64
    urge: Float64
    age: Float64

    genes: Genome
    max_speed: Float32
    view_cosine: Float32  # of half the view angle
    upkeep: Float32  # energy per second at rest

    food: Percept
    water: Percept
    mate: Percept
    threat: Percept
    concealed: Float32  # as `muffled`, of a watcher's range

    busy_until: Float64
    baffled_until: Float64  # having found no way to its goal, it wanders until then
    gives_birth_at: Float64
    waypoint_x: Float64
    waypoint_y: Float64
    distance_travelled: Float64
    energy_burnt: Float64

    born_at: Float64
    generation: Int32
    children: Int32
    mother: Int64
    father: Int64
    sire: Sire
    errand: Percept  # a place to go that is none of the four above
    errand_pace: Float32  # as a share of top speed


ZERO_WHILE_OFF = (
    *("animals.gait", "animals.muffled", "animals.concealed"),
    *("sites.has_stealth", "sites.darkness", "sites.cold", "sites.dormancy"),
)
"""Columns that only mechanisms set. While they are zero, saves and digests leave them out."""

LINES_IN_USE = 5  # of the cache: those of an animal's or a site's row that every tick reads


class Plant(Record):
    id: Int64  # NOBODY in a free row
    appears_at: Float64  # in the future while it regrows
    x: Float32
    y: Float32
    kind: Int32
    next_free: Int32


class Cell(Record):
    height: Float32  # at its centre
    region: Int16  # cells of LAND that can be walked between share this; 0 elsewhere
    ground: Int8


class Event(Record):
    """One thing that happened to `subject` in the last tick.

    happening  other            second  amount
    ARRIVAL                             its energy
    BIRTH      mother           father  its energy, which the mother gave
    DEATH      killer, if any           the energy that it had left
    MEAL       prey, if any             the energy gained
    DRINK                               the hydration gained
    MATING     partner
    """

    happening: Int8
    cause: Int8  # of a death
    species: Int8
    decider: Int16  # this and the next five describe the subject
    generation: Int32
    children: Int32
    age: Float32
    x: Float32
    y: Float32
    subject_row: Int32
    other_row: Int32
    second_row: Int32
    subject: Int64
    other: Int64
    second: Int64
    amount: Float64
    waste: Float64  # of a meal, the energy for which there was no room


class Spot(Record):
    """Something to put into a spatial index."""

    x: Float32
    y: Float32
    height: Float32  # above the ground
    row: Int32
    tags: Int64  # bits that say what it is


class Block(Record):
    """Eight spots of an index, field by field, so that a query can test them all at once."""

    x: Annotated[NDArray[Any], (np.float32, (LANES,))]
    y: Annotated[NDArray[Any], (np.float32, (LANES,))]
    tags: Annotated[NDArray[Any], (np.int64, (LANES,))]  # 0 in a lane that holds nothing
    row: Annotated[NDArray[Any], (np.int32, (LANES,))]
    height: Annotated[NDArray[Any], (np.float32, (LANES,))]


class Grid(Record):
    """The shape of a spatial index."""

    count: Int64
    columns: Int64
    rows: Int64
    per_metre_x: Float64
    per_metre_y: Float64


class Landscape(Record):
    """How a world's land is made. See `ecogym.scenario.terrain.Terrain`."""

    seed: Int64
    scale: Float64
    octaves: Int64
    persistence: Float64
    lacunarity: Float64
    height_multiplier: Float64
    water_level: Float64
    lake_radius: Float64
    rim: Float64
    max_slope: Float64
    tree_density: Float64
    tree_clustering: Float64
    ponds: Int64  # dug in addition to the water that the level gives
    smallest_region: Float64  # m²; smaller ones are cut off, unless they are the largest


class Site(Record):
    """Everything of which a world has just one."""

    seed: Int64
    tick: Int64
    time: Float64
    tick_length: Float64
    columns: Int64
    rows: Int64
    cell_size: Float64
    cells_per_metre: Float64
    tree_height: Float64
    plant_interval: Int64
    is_open: Flag  # flat and treeless, so that nothing can block a view
    is_whole: Flag  # all of its land is one region
    keeps_young: Flag  # in an arena the newborn leave at once
    has_stealth: Flag
    darkness: Float32  # the share of sight that the night takes
    cold: Float32  # the share that the season adds to upkeep
    dormancy: Float32  # and that it takes from herbs' growth

    animal_count: Int64  # rows in use, the dead included
    unborn: Int64  # at least as many as are now being carried
    next_animal_id: Int64
    plant_count: Int64  # rows in use, free ones included
    next_plant_id: Int64
    first_free_plant: Int64
    event_count: Int64

    animal_grid: Grid
    plant_grid: Grid
    shore_grid: Grid
    landscape: Landscape


class SpeciesRules(Record):
    """See `ecogym.scenario.species.Species`."""

    plant_tags: Int64  # a bit for each kind of plant that it eats
    prey_tags: Int64  # and for each species that it hunts
    threat_tags: Int64  # and for each that hunts it
    prey_speed: Float64  # that none of its prey can exceed
    resting_cost: Float64
    moving_cost: Float64
    sight_cost: Float64
    hearing_cost: Float64
    squared_sight_cost: Float64  # these three are zero without effort
    squared_hearing_cost: Float64
    muscle_cost: Float64  # for each unit of size and of the cube of `acceleration`
    resting_thirst: Float64
    moving_thirst: Float64
    full_at: Float64
    thrives_at: Float64
    eye_height: Float64
    reach: Float64
    pace: Float64
    call_range: Float64
    meat: Float64
    agility: Float64
    eating_time: Float64
    drinking_time: Float64
    mating_time: Float64
    recovery_time: Float64
    gestation: Float64
    litter: Int64  # the largest, where litters vary
    birth_energy: Float64
    mutation_chance: Float64
    gene_mean: Genome
    gene_deviation: Genome
    gene_mutation: Genome
    gene_low: Genome
    gene_high: Genome
    plant_yield: PerKind
    prey_yield: PerKind


class PlantRules(Record):
    """See `ecogym.scenario.plants.PlantKind`."""

    nutrition: Float64
    unripe_share: Float64
    ripening_time: Float64
    is_woody: Flag
    regrows: Flag
    regrowth_time: Float64
    spread_rate: Float64
    spring_rate: Float64
    seed_range: Float64
    plot_limit: Int64
    height: Float64


class Queued(Record):
    """An entry of a priority queue."""

    priority: Float64
    item: Int64


class Tables(NamedTuple):
    """W worlds. The first two tables are read through `rules_of`. The others have a leading axis
    of W, and spare rows."""

    species: Table  # SpeciesRules
    plant_kinds: Table  # PlantRules
    sites: Table  # Site
    cells: Table  # Cell, row by row from the south-west corner
    animals: Table  # Animal
    plants: Table  # Plant
    plot_counts: Table  # int32, plants in each plot, kind by kind
    events: Table  # Event
    animal_starts: Table  # int32, the slot at which each bucket of the index begins
    animal_blocks: Table  # Block, bucket by bucket
    plant_starts: Table
    plant_blocks: Table
    shore_starts: Table
    shore_blocks: Table


class Index(NamedTuple):
    grid: Grid
    starts: Table
    blocks: Table


class World(NamedTuple):
    """One world's view of the tables. The rules are written against this."""

    species: Table
    plant_kinds: Table
    site: Site
    cells: Table
    animals: Table
    plants: Table
    plot_counts: Table
    events: Table
    animal_index: Index
    plant_index: Index
    shore_index: Index


class Scratch(NamedTuple):
    """One thread's working memory. Nothing in it outlasts the function that uses it."""

    spots: Table  # Spot, on their way into an index
    queue: Table  # Queued
    nodes: Table  # paths.Node
    looks: Table  # senses.Look


@pasted
def rules_of(rules: Table, number: int) -> Table:
    """One world's part of a table of rules. Its leading axis is 1 if all worlds share them."""
    own: Table = rules[min(number, len(rules) - 1)]
    return own


@inlined
def settings_of(rules: Table, number: int) -> Any:
    """Likewise of a table from `Store.add_settings`, which has one row for a world."""
    return rules[min(number, len(rules) - 1), 0]


@pasted
def select(tables: Tables, number: int) -> World:
    site = tables.sites[number]
    return World(
        rules_of(tables.species, number),
        rules_of(tables.plant_kinds, number),
        site,
        tables.cells[number],
        tables.animals[number],
        tables.plants[number],
        tables.plot_counts[number],
        tables.events[number],
        Index(site.animal_grid, tables.animal_starts[number], tables.animal_blocks[number]),
        Index(site.plant_grid, tables.plant_starts[number], tables.plant_blocks[number]),
        Index(site.shore_grid, tables.shore_starts[number], tables.shore_blocks[number]),
    )
