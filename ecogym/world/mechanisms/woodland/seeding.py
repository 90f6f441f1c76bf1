"""How a woody plant begins: as a founder, or from a seed."""

import math

import numpy as np

from ecogym.jit.decorators import compiled, inlined
from ecogym.jit.intrinsics import wide
from ecogym.world.chance import Purpose, branch, gaussian, key_for, uniform
from ecogym.world.codes import NOBODY
from ecogym.world.genes import bounded, founding_value, inherited_value
from ecogym.world.land.ground import can_stand
from ecogym.world.mechanisms.woodland.fruit import USUAL_FRUIT
from ecogym.world.mechanisms.woodland.state import (
    WOODY_GENE_COUNT,
    Flora,
    KindRules,
    Seed,
    Stem,
    WoodyGene,
    WoodyRules,
)
from ecogym.world.plants import add_plant
from ecogym.world.records import Table
from ecogym.world.state import World

SEEDLING = 0.2  # its size, as a share of an adult's
USUAL_SEED = 20.0  # g; the weight at which a seed flies just `seed_range`


@inlined
def growth_at(woody: WoodyRules, age: float) -> float:
    return min(SEEDLING + (1 - SEEDLING) * age / woody.childhood, 1.0)


@compiled
def found_stem(world: World, flora: Flora, row: int) -> None:
    """Give a plant that was just placed its genes, and an age within its life span."""
    plant, stem = world.plants[row], flora.stems[row]
    woody, key = flora.kinds[plant.kind].woody, key_for(world.site, plant.id, Purpose.SEEDING)
    for gene in range(WOODY_GENE_COUNT):
        stem.seed.genes[gene] = founding_value(flora.ranges[plant.kind, gene], branch(key, gene))
    stem.seed.parent, stem.seed.generation = NOBODY, 0
    age = woody.life_span * uniform(key, WOODY_GENE_COUNT)
    plant.appears_at = world.site.time - age
    _begin(stem, woody, flora.ranges[plant.kind], age)


@compiled
def scatter_seeds(world: World, flora: Flora, row: int, seconds: float) -> None:
    """A bush gives up a fruit for each seed."""
    plant, stem = world.plants[row], flora.stems[row]
    kind, key = flora.kinds[plant.kind], key_for(world.site, plant.id, Purpose.SPREADING)
    seeds = int(seconds / kind.woody.seed_interval + uniform(key, 0))
    if kind.fruit.is_on:
        seeds = min(seeds, int(stem.fruit))
        stem.fruit -= seeds
    flight = world.plant_kinds[plant.kind].seed_range * _lightness(stem, kind)
    for seed in range(seeds):
        own = branch(key, seed + 1)
        x, y = plant.x + flight * gaussian(own, 0), plant.y + flight * gaussian(own, 1)
        sprout(world, flora, plant.kind, x, y, (stem.seed, stem.seed), plant.id, branch(own, 2))


@inlined
def _lightness(stem: Stem, kind: KindRules) -> float:
    genes = stem.seed.genes
    by_fruit = USUAL_FRUIT / genes[WoodyGene.FRUIT_SIZE] if kind.fruit.is_on else 1.0
    return float(
        by_fruit * (USUAL_SEED / genes[WoodyGene.SEED_WEIGHT] if kind.seeds.is_on else 1.0)
    )


@compiled
def sprout(
    world: World,
    flora: Flora,
    kind: int,
    x: float,
    y: float,
    sources: tuple[Seed, Seed],
    parent: int,
    key: int,
) -> None:
    """A seedling with each gene from either source, unless it fell in water or off the land."""
    x, y = wide(np.float32(x)), wide(np.float32(y))  # as a plant stores them
    if not can_stand(world.site, world.cells, x, y):
        return
    stem, woody = (
        flora.stems[add_plant(world, kind, x, y, world.site.time)],
        flora.kinds[kind].woody,
    )
    for gene in range(WOODY_GENE_COUNT):
        draws = branch(key, gene)
        value = wide(sources[int(uniform(draws, 0) < 0.5)].genes[gene])
        rule = flora.ranges[kind, gene]
        stem.seed.genes[gene] = inherited_value(rule, value, woody.mutation_chance, draws)
    stem.seed.parent = parent
    stem.seed.generation = max(sources[0].generation, sources[1].generation) + 1
    _begin(stem, woody, flora.ranges[kind], 0.0)


@compiled
def _begin(stem: Stem, woody: WoodyRules, ranges: Table, age: float) -> None:
    """Hold height and crown in proportion, as far as their own bounds allow."""
    genes = stem.seed.genes
    thickness, height = wide(genes[WoodyGene.THICKNESS]), wide(genes[WoodyGene.HEIGHT])
    height = min(
        max(height, woody.least_slenderness * thickness), woody.most_slenderness * thickness
    )
    genes[WoodyGene.HEIGHT] = height = bounded(ranges[WoodyGene.HEIGHT], height)
    bulk, crown = math.sqrt(height * thickness), wide(genes[WoodyGene.LEAFINESS])
    crown = min(max(crown, woody.least_crown * bulk), woody.most_crown * bulk)
    genes[WoodyGene.LEAFINESS] = bounded(ranges[WoodyGene.LEAFINESS], crown)
    stem.growth, stem.is_starving = growth_at(woody, age), False
    stem.fruit = stem.bites = stem.light = stem.soil = stem.upkeep = stem.starved_for = 0.0
