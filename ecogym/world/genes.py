"""Genes that vary by shares of their range: those of woody plants, and those of habits."""

from ecogym.jit.decorators import compiled, inlined
from ecogym.world.chance import gaussian, uniform
from ecogym.world.records import Float64, Record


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
