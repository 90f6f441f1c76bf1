"""Changes that come from outside the compiled rules. Rows count across all worlds."""

from typing import TYPE_CHECKING

from ecogym.jit.decorators import kernel
from ecogym.world.animals.lives import die, express_genes
from ecogym.world.building import Group, Start
from ecogym.world.codes import NOBODY, Gene, Ground, State
from ecogym.world.land.ground import nearest_footing
from ecogym.world.land.terrain import mark_steep_ground
from ecogym.world.plants import harvest, index_plants, is_standing, plot_of, remove_plant
from ecogym.world.records import Table
from ecogym.world.space.index import strike_out
from ecogym.world.state import Tables, rules_of, select

if TYPE_CHECKING:
    from ecogym.world.store import Store


@kernel
def kill(tables: Tables, rows: Table, cause: int) -> None:
    for slot in range(len(rows)):
        number, row = divmod(rows[slot], tables.animals.shape[1])
        if tables.animals[number, row].state != State.DEAD:
            die(select(tables, number), row, cause, NOBODY)


@kernel
def uproot(tables: Tables, rows: Table, regrow: bool) -> None:
    """Take plants away: for good, or so that those of a kind that regrows come back."""
    for slot in range(len(rows)):
        number, row = divmod(rows[slot], tables.plants.shape[1])
        world, plant = select(tables, number), tables.plants[number, row]
        if regrow:
            if is_standing(world.site, plant):
                harvest(world, row)
        elif plant.id != NOBODY:
            strike_out(world.plant_index, plant.x, plant.y, row)
            remove_plant(world, row)


@kernel
def reindex_plants(tables: Tables, spots: Table) -> None:
    index_plants(select(tables, 0), spots)


@kernel
def recount_plots(sites: Table, plants: Table, counts: Table) -> None:
    """Of a single world, whose `counts` are zero."""
    for row in range(sites[0].plant_count):
        plant = plants[row]
        if plant.id != NOBODY:
            counts[plot_of(sites[0], plant.kind, plant.x, plant.y)] += 1


@kernel
def flood(sites: Table, cells: Table, is_wet: Table) -> None:
    """Put the water of a single world where `is_wet`. Its regions need a survey afterwards."""
    for number in range(len(cells)):
        if is_wet[number]:
            cells[number].ground = Ground.WATER
        elif cells[number].ground != Ground.TREE:
            cells[number].ground = Ground.LAND
    mark_steep_ground(sites[0], cells)


def follow_the_water(worlds: "Store", numbers: Table) -> None:
    """After it rose or fell: plants under it die, and animals go to the nearest land."""
    worlds.build(numbers, Group.table(worlds.count, 0), Start.SURVEY)
    animals, plants, capacity = worlds.animals, worlds.tables.plants.reshape(-1), worlds.capacity
    rows = worlds.rows_in("plants", numbers)
    under = worlds.ground_under(
        rows // max(capacity.plants, 1), plants["x"][rows], plants["y"][rows]
    )
    uproot(worlds.tables, rows[under == Ground.WATER], False)
    living = worlds.living_in(numbers)
    under = worlds.ground_under(
        living // capacity.animals, animals["x"][living], animals["y"][living]
    )
    stranded = living[under != Ground.LAND]
    find_footing(worlds, stranded)
    stranded = stranded[~animals["anchored"][stranded]]
    animals["state"][stranded], animals["busy_until"][stranded] = State.WANDERING, 0
    # Their ways may now lead through water, or to a shore that is gone.
    animals["has_waypoint"][living], animals["water"]["row"][living] = False, NOBODY
    for plugin in worlds.plugins:
        plugin.on_water(worlds, numbers)


def find_footing(worlds: "Store", rows: Table) -> None:
    """Move animals that are where none can stand to the nearest land."""
    _find_footing(worlds.tables.sites, worlds.tables.cells, worlds.tables.animals, rows)


@kernel
def _find_footing(sites: Table, cells: Table, animals: Table, rows: Table) -> None:
    for slot in range(len(rows)):
        number, row = divmod(rows[slot], animals.shape[1])
        animal = animals[number, row]
        animal.x, animal.y = nearest_footing(sites[number], cells[number], animal.x, animal.y)


def express(worlds: "Store", rows: Table) -> None:
    """Hold animals' genes within their bounds, and work out again what follows from them."""
    _express(worlds.tables.species, worlds.tables.animals, rows)
    for plugin in worlds.plugins:
        plugin.on_genes(rows)


@kernel
def _express(species: Table, animals: Table, rows: Table) -> None:
    for slot in range(len(rows)):
        number, row = divmod(rows[slot], animals.shape[1])
        animal = animals[number, row]
        express_genes(animal, rules_of(species, number)[animal.species])
        spilt = max(animal.energy - animal.genes[Gene.MAX_ENERGY], 0.0)
        animal.energy -= spilt
        animal.energy_burnt += spilt
        animal.hydration = min(animal.hydration, animal.genes[Gene.MAX_HYDRATION])
        animal.urge = min(animal.urge, animal.genes[Gene.MAX_URGE])
