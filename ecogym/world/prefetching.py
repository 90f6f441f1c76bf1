"""Loading a small world into the processor's cache, while an earlier one has its turn."""

from ecogym.jit.decorators import inlined
from ecogym.jit.intrinsics import CACHE_LINE, prefetch, prefetch_lines
from ecogym.jit.simd import LANES
from ecogym.world.animals.behaviour import prefetch_move
from ecogym.world.codes import State
from ecogym.world.state import LINES_IN_USE, Block, Plant, World

BLOCK_LINES = Block.dtype.itemsize // CACHE_LINE
_START_LINES = 4  # of the buckets of a long shore
_PLANT_BYTES = Plant.dtype.itemsize


@inlined
def prefetch_animals(world: World) -> None:
    for row in range(world.site.animal_count):
        prefetch_lines(world.animals, row, LINES_IN_USE)


@inlined
def prefetch_whole_indexes(world: World) -> None:
    site = world.site
    prefetch_lines(world.animal_index.blocks, 0, BLOCK_LINES * (site.animal_count // LANES + 1))
    prefetch_lines(world.plant_index.blocks, 0, BLOCK_LINES * (site.plant_grid.count // LANES + 1))
    for number in range(site.shore_grid.count // LANES + 1):
        prefetch(world.shore_index.blocks, number)
    prefetch_lines(world.shore_index.starts, 0, _START_LINES)
    if (site.tick + 1) % site.plant_interval == 0:
        prefetch_lines(world.plants, 0, site.plant_count * _PLANT_BYTES // CACHE_LINE)


@inlined
def prefetch_all_surroundings(world: World) -> None:
    for row in range(world.site.animal_count):
        animal = world.animals[row]
        prefetch_move(world.site, world.cells, animal)
        prefetch(world.plants, animal.food.row * (animal.state == State.GOING_TO_FOOD))
