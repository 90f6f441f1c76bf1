"""What habits add to the core's percepts, and take from them."""

from ecogym.jit.decorators import inlined, kernel
from ecogym.world.codes import State
from ecogym.world.mechanisms.society.bodies import dim_sight
from ecogym.world.mechanisms.society.burrows import find_refuge
from ecogym.world.mechanisms.society.corpses import index_corpses, look_for_corpse
from ecogym.world.mechanisms.society.courtship import pick_mate
from ecogym.world.mechanisms.society.herds import find_herd
from ecogym.world.mechanisms.society.packs import heed_leader
from ecogym.world.mechanisms.society.state import Society, select_society
from ecogym.world.records import Table
from ecogym.world.state import Index, Tables, World, select


@kernel
def perceive(
    tables: Tables, spots: Table, numbers: Table, society: Society, starts: Table, blocks: Table
) -> None:
    """`starts` and `blocks` are room for an index of one world's corpses."""
    for number in numbers:
        corpses = Index(society.commons[number, 0].corpse_grid, starts, blocks)
        _perceive(select(tables, number), select_society(society, number), corpses, spots)


@inlined
def _perceive(world: World, society: Society, corpses: Index, spots: Table) -> None:
    index_corpses(world.site, society, corpses, spots)
    for row in range(world.site.animal_count):
        animal, habits = world.animals[row], society.habits[row]
        if animal.state == State.DEAD or animal.anchored:
            continue
        rules = society.rules[animal.species]
        if rules.corpse_tags:
            look_for_corpse(world, corpses, animal, habits, rules.corpse_tags)
        if habits.asleep or habits.vigour < 1:
            dim_sight(animal, habits)
        if animal.ready:
            pick_mate(world, society, row, spots)
        if rules.burrows.is_on:
            find_refuge(world, society.burrows, animal, habits, rules.burrows)
        if rules.herds.is_on:
            find_herd(world, habits, row, spots)
    for row in range(world.site.animal_count):  # now that every leader has its percepts
        animal = world.animals[row]
        if society.rules[animal.species].packs.is_on and animal.state != State.DEAD:
            heed_leader(world, society.habits[row], society.rules[animal.species].packs, row)
