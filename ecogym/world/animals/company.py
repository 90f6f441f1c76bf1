"""Who is near an animal."""

from ecogym.jit.decorators import compiled, inlined
from ecogym.jit.intrinsics import wide
from ecogym.world.animals.senses import species_tag
from ecogym.world.codes import Gene, State
from ecogym.world.records import Table
from ecogym.world.space.index import buckets_around, locate, slots_in
from ecogym.world.state import Animal, Index, World


@inlined
def sensory_radius(animal: Animal) -> float:
    return wide(max(animal.genes[Gene.VIEW_RADIUS], animal.genes[Gene.HEARING_RADIUS]))


@inlined
def list_kin(world: World, animal: Animal, radius: float, found: Table) -> int:
    """List the others of its species within `radius`, as `list_near` does."""
    return list_near(
        world.animal_index, world.animals, animal, animal, radius, species_tag(animal), found
    )


@compiled
def list_near(
    index: Index,
    animals: Table,
    centre: Animal,
    but: Animal,
    radius: float,
    tags: int,
    found: Table,
) -> int:
    """Put the rows of the living with any of `tags` into `found`, a table of `Spot`, and count
    them. Animals in burrows are not among them."""
    count = 0
    first_row, last_row, west, east = buckets_around(index.grid, centre.x, centre.y, radius)
    for bucket_row in range(first_row, last_row + 1):
        first, end = slots_in(index, bucket_row, west, east)
        for slot in range(first, end):
            number, lane = locate(slot)
            block = index.blocks[number]
            apart = (block.x[lane] - centre.x) ** 2 + (block.y[lane] - centre.y) ** 2
            if (block.tags[lane] & tags != 0) & (apart <= radius * radius):
                other = animals[block.row[lane]]
                found[count].row = block.row[lane]
                count += (other.id != but.id) & (other.state != State.DEAD)
    return count
