"""The dead lie for a while, and feed their killer, its pack and scavengers."""

import math

from ecogym.jit.decorators import compiled, inlined
from ecogym.jit.intrinsics import wide
from ecogym.world.animals.feeding import eat, within_reach
from ecogym.world.animals.senses import Query, forget, look, sight_of
from ecogym.world.codes import NOBODY, Gene
from ecogym.world.land.ground import cell_at
from ecogym.world.mechanisms.society.state import Habits, Society
from ecogym.world.records import Table
from ecogym.world.space.index import build_index, set_spot
from ecogym.world.state import Animal, Index, Site, SpeciesRules, World

MOUTHFUL = 0.25  # the share of a full store that one meal from a corpse can fill
_SCRAPS = 1e-6  # energy


@inlined
def meat_of(animal: Animal, habits: Habits, species: SpeciesRules) -> float:
    return float(species.meat * animal.genes[Gene.SIZE] * habits.stature)


@compiled
def leave_corpse(site: Site, society: Society, animal: Animal, meat: float) -> int:
    """Gives its row."""
    row: int = society.commons[0].corpse_count
    society.commons[0].corpse_count += 1
    corpse = society.corpses[row]
    corpse.x, corpse.y, corpse.species, corpse.meat = animal.x, animal.y, animal.species, meat
    corpse.rots_at = site.time + society.rules[animal.species].corpse.lasts
    return row


@compiled
def scavenge(world: World, society: Society, row: int) -> None:
    animal = world.animals[row]
    corpse, reach = society.corpses[animal.food.row], world.species[animal.species].reach
    x, y = wide(corpse.x), wide(corpse.y)
    if corpse.meat > _SCRAPS and within_reach(world.site, world.cells, animal, x, y, reach):
        share = society.rules[animal.species].corpse_yield[corpse.species]
        feed_on(world, society, row, animal.food.row, share, NOBODY)


@compiled
def feed_on(
    world: World, society: Society, row: int, corpse_row: int, share: float, prey_row: int
) -> None:
    """Take a mouthful, of whose energy the eater gains `share`."""
    animal, corpse = world.animals[row], society.corpses[corpse_row]
    store = animal.genes[Gene.MAX_ENERGY]
    gained = min(corpse.meat * share, MOUTHFUL * store, store - animal.energy)
    corpse.meat -= gained / share
    eat(world, row, gained, prey_row)


@compiled
def index_corpses(site: Site, society: Society, index: Index, spots: Table) -> None:
    """Clear away what has rotted or been eaten, and index the rest."""
    kept = 0
    for row in range(society.commons[0].corpse_count):
        corpse = society.corpses[row]
        if corpse.meat > _SCRAPS and site.time < corpse.rots_at:
            set_spot(spots[kept], corpse.x, corpse.y, 0.0, kept, 1 << corpse.species)
            society.corpses[kept] = corpse
            kept += 1
    society.commons[0].corpse_count = kept
    build_index(index, site, spots, kept)


@compiled
def look_for_corpse(world: World, index: Index, animal: Animal, habits: Habits, tags: int) -> None:
    """It is seen, or smelt within earshot. It wins over any prey, and over a farther plant."""
    food, distance = animal.food, animal.food.distance
    if animal.hunting:
        food.distance = math.inf
    region = cell_at(world.site, world.cells, animal.x, animal.y).region
    hearing = wide(animal.genes[Gene.HEARING_RADIUS])
    query = Query(tags, sight_of(world.site, animal), hearing, region, NOBODY, False)
    if look(world, index, animal, food, query):
        habits.sees_corpse, animal.hunting, food.step_x, food.step_y = True, False, 0.0, 0.0
    else:
        food.distance = distance


@inlined
def overlook_corpse(animal: Animal, habits: Habits) -> None:
    """Forget a corpse before the next sensing, which would take its row for that of a plant."""
    if habits.sees_corpse:
        forget(animal.food)
        habits.sees_corpse = False
