"""Eating fruit and leaves, and spreading the fruit's seeds in dung."""

from ecogym.jit.decorators import compiled, inlined
from ecogym.jit.intrinsics import wide
from ecogym.world.animals.feeding import eat, within_reach
from ecogym.world.animals.senses import forget
from ecogym.world.chance import Purpose, branch, key_for, uniform
from ecogym.world.codes import NOBODY, Gene
from ecogym.world.mechanisms.society.state import DungRules, Habits
from ecogym.world.mechanisms.woodland.fruit import fruit_energy, is_edible
from ecogym.world.mechanisms.woodland.seeding import sprout
from ecogym.world.mechanisms.woodland.state import WOODY_GENE_COUNT, Flora, Seed
from ecogym.world.plants import is_standing
from ecogym.world.space.index import strike_out
from ecogym.world.state import World


@compiled
def browse(world: World, flora: Flora, habits: Habits, row: int) -> None:
    """Take a fruit, or else a mouthful of leaves."""
    animal = world.animals[row]
    species, plant_row = world.species[animal.species], animal.food.row
    plant, stem = world.plants[plant_row], flora.stems[plant_row]
    woody, x, y = flora.kinds[plant.kind].woody, wide(plant.x), wide(plant.y)
    if not (is_standing(world.site, plant) and is_edible(stem, woody)):
        forget(animal.food)
        return
    if not within_reach(world.site, world.cells, animal, x, y, species.reach):
        return
    if stem.fruit >= 1:
        stem.fruit -= 1
        energy = fruit_energy(stem)
        _swallow(habits, stem.seed, plant.kind, plant.id)
    else:
        stem.bites += 1
        energy = world.plant_kinds[plant.kind].nutrition
    if not is_edible(stem, woody):
        strike_out(world.plant_index, plant.x, plant.y, plant_row)
    eat(world, row, energy * species.plant_yield[plant.kind], NOBODY)


@inlined
def _swallow(habits: Habits, seed: Seed, kind: int, parent: int) -> None:
    """The gut keeps the last two seeds, if they are of one kind."""
    is_second = habits.seed_count > 0 and habits.seed_kind == kind
    _copy(habits.last_seed if is_second else seed, habits.seed_before)
    _copy(seed, habits.last_seed)
    habits.last_seed.parent, habits.seed_kind, habits.seed_count = parent, kind, 1 + is_second


@compiled
def _copy(seed: Seed, into: Seed) -> None:
    into.parent, into.generation = seed.parent, seed.generation
    for gene in range(WOODY_GENE_COUNT):
        into.genes[gene] = seed.genes[gene]


@compiled
def drop_dung(world: World, flora: Flora, habits: Habits, dung: DungRules, row: int) -> None:
    animal = world.animals[row]
    burnt = animal.energy_burnt - habits.burnt_at_dropping
    if burnt < dung.after_burning * animal.genes[Gene.MAX_ENERGY]:
        return
    key = key_for(world.site, animal.id, Purpose.DUNG)
    if habits.seed_count > 0 and uniform(key, 0) < dung.seed_chance:
        seeds, kind = (habits.last_seed, habits.seed_before), habits.seed_kind
        sprout(world, flora, kind, animal.x, animal.y, seeds, seeds[0].parent, branch(key, 1))
    habits.burnt_at_dropping, habits.seed_count = animal.energy_burnt, 0
