"""Genes that vary by shares of their range, as those of every mechanism do, and crossover."""

from enum import IntEnum

from ecogym.jit.decorators import compiled, inlined
from ecogym.world.chance import Purpose, branch, gaussian, key_for, uniform
from ecogym.world.codes import GENE_COUNT
from ecogym.world.records import Float64, Record
from ecogym.world.state import Animal, Site


class Crossover(IntEnum):
    UNIFORM = 0
    ONE_POINT = 1
    AVERAGE = 2
    WEIGHTED_AVERAGE = 3


class GeneRange(Record):
    """See `ecogym.scenario.genes.RangedGene`. All zero for a gene that a kind lacks."""

    mean: Float64
    deviation: Float64
    mutation: Float64
    low: Float64
    high: Float64


@inlined
def bounded(gene: GeneRange, value: float) -> float:
    return min(max(value, gene.low), gene.high)


@compiled
def founding_value(gene: GeneRange, key: int) -> float:
    return bounded(gene, gene.mean + gene.deviation * (gene.high - gene.low) * gaussian(key, 0))


@compiled
def inherited_value(gene: GeneRange, value: float, mutation_chance: float, key: int) -> float:
    if uniform(key, 1) < mutation_chance:
        value += gene.mutation * (gene.high - gene.low) * gaussian(key, 2)
    return bounded(gene, value)


@compiled
def crossed_share(
    site: Site, mother: Animal, method: int, twins: bool, young: int, gene: int
) -> float:
    """The father's share of one gene, in the child that is number `young` in its litter.

    Genes are numbered along the genome, the core's first. A second twin gets what the first did
    not.
    """
    key = branch(key_for(site, mother.id, Purpose.LITTER), 1 + (young // 2 if twins else young))
    if method == Crossover.UNIFORM:
        his = 1.0 if uniform(key, gene) < mother.sire.share else 0.0
    elif method == Crossover.ONE_POINT:
        cut = 1 + int(uniform(key, 0) * (GENE_COUNT - 1))  # every species has genes on both sides
        his = 1.0 if (gene < cut) == (uniform(key, 1) < 0.5) else 0.0
    else:
        his = 0.5 if method == Crossover.AVERAGE else uniform(key, gene)
    return 1 - his if twins and young % 2 == 1 else his
