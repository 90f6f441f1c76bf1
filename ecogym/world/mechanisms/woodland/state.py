"""The tables of woody plants. Each is also a `Plant`, in the row of the same number."""

from enum import IntEnum
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ecogym.jit.decorators import inlined
from ecogym.world.codes import names
from ecogym.world.records import Flag, Float32, Float64, Int32, Int64, Record, Table
from ecogym.world.rules import fill_features, gene_ranges
from ecogym.world.state import rules_of

if TYPE_CHECKING:
    from ecogym.world.store import Store

SAMPLES = 64  # points that stand for a crown, or for a plant's roots


class WoodyGene(IntEnum):
    HEIGHT = 0
    THICKNESS = 1
    LEAFINESS = 2
    FRUIT_FREQUENCY = 3
    FRUIT_SIZE = 4
    FRUIT_NUTRITION = 5
    SHARING = 6
    SEED_WEIGHT = 7


WOODY_GENE_COUNT = len(WoodyGene)
WOODY_GENE_NAMES = names(WoodyGene)


class Seed(Record):
    """What a plant hands on."""

    genes: Annotated[NDArray[Any], (np.float32, (WOODY_GENE_COUNT,))]
    parent: Int64
    generation: Int32


class Stem(Record):
    seed: Seed  # from which it grew
    growth: Float32  # its size, as a share of an adult's
    fruit: Float32  # the fraction is one that is still growing
    bites: Float32  # mouthfuls of leaves that are missing
    light: Float32  # its income, after sharing
    soil: Float32
    upkeep: Float32  # the cost of its trunk and crown
    starved_for: Float32  # s
    is_starving: Flag


class Disc(Record):
    """A plant's footprint. These lie in the order of their index, so neighbours are near."""

    x: Float32
    y: Float32
    crown: Float32  # radii
    roots: Float32
    top: Float32  # above the lowest land
    row: Int32
    light: Float32  # its own income
    soil: Float32
    light_gained: Float32  # by sharing; negative if it gave more than it got
    soil_gained: Float32
    light_needed: Float32  # so as not to starve; only under `share_by_need`
    soil_needed: Float32
    foliage: Float32  # the share of its leaves that is not eaten
    sharing: Float32  # negative for a kind whose roots are not joined
    id: Int64


class WoodlandRules(Record):
    """See `ecogym.scenario.woody`, as for the next two."""

    light: Float64
    soil: Float64
    trunk_cost: Float64
    leaf_cost: Float64
    crown_depth: Float64
    least_light: Float64
    least_soil: Float64
    root_reach: Float64
    share_by_need: Flag


class WoodyRules(Record):
    is_on: Flag
    life_span: Float64
    childhood: Float64
    grace: Float64
    seed_interval: Float64
    mutation_chance: Float64
    least_slenderness: Float64
    most_slenderness: Float64
    least_crown: Float64
    most_crown: Float64
    mouthfuls: Int64
    browsable_share: Float64
    leaf_time: Float64


class FruitRules(Record):
    is_on: Flag
    growth_time: Float64
    cost: Float64


class Switched(Record):
    is_on: Flag


class KindRules(Record):
    woody: WoodyRules
    fruit: FruitRules
    roots: Switched
    seeds: Switched


class Flora(NamedTuple):
    """Each table has a leading axis of worlds, which `select_flora` takes away."""

    kinds: Table  # KindRules
    ranges: Table  # GeneRange, by kind and gene
    stems: Table  # Stem


def flora_of(worlds: "Store", stems: Table) -> Flora:
    scenario = worlds.scenario
    kinds = KindRules.table(len(scenario.plants))
    for row, kind in zip(kinds, scenario.plants.values(), strict=True):
        fill_features(row, kind)
    ranges = gene_ranges(scenario, list(scenario.plants), WOODY_GENE_NAMES)
    return Flora(worlds.add_rules("woody", kinds), worlds.add_rules("woody_genes", ranges), stems)


@inlined
def select_flora(flora: Flora, number: int) -> Flora:
    return Flora(rules_of(flora.kinds, number), rules_of(flora.ranges, number), flora.stems[number])


class Canopy(NamedTuple):
    """What the competition for light and soil needs. All but the first two is working memory."""

    woodland: Table  # one WoodlandRules, read through `rules_of`
    soil: Table  # float32, by world and cell
    grid: Table  # one Grid
    starts: Table
    blocks: Table
    discs: Table  # Disc
    shaded: Table  # uint8, for each disc and sample: 1 if a taller crown covers it
    rivals: Table  # uint16, likewise: how many other plants have roots there
