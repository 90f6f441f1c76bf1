"""Fruit and leaves: what a bush offers to animals, and what that costs it."""

from ecogym.jit.decorators import compiled, inlined
from ecogym.world.mechanisms.woodland.state import KindRules, Stem, WoodyGene, WoodyRules

USUAL_FRUIT = 0.05  # m across; the size at which a fruit holds just its nutrition gene


@inlined
def fruit_energy(stem: Stem) -> float:
    genes = stem.seed.genes
    return float(
        genes[WoodyGene.FRUIT_NUTRITION] * (genes[WoodyGene.FRUIT_SIZE] / USUAL_FRUIT) ** 3
    )


@compiled
def regrow(stem: Stem, kind: KindRules, seconds: float, surplus: float) -> None:
    """Grow leaves and fruit, and drop the fruit that `surplus` energy cannot keep."""
    stem.bites = max(stem.bites - seconds / kind.woody.leaf_time, 0.0)
    if not kind.fruit.is_on or stem.growth < 1 or stem.is_starving:
        stem.fruit = 0.0
        return
    crop = stem.seed.genes[WoodyGene.FRUIT_FREQUENCY]
    stem.fruit = min(stem.fruit + crop * seconds / kind.fruit.growth_time, crop)
    cost = kind.fruit.cost * fruit_energy(stem)
    if stem.fruit * cost > surplus:
        stem.fruit = surplus / cost


@inlined
def foliage(stem: Stem, woody: WoodyRules) -> float:
    """The share of its leaves that a plant still has."""
    return 1 - woody.browsable_share * stem.bites / max(woody.mouthfuls, 1)


@inlined
def has_leaves_to_spare(stem: Stem, woody: WoodyRules) -> bool:
    return stem.growth >= 1 and stem.bites + 1 <= woody.mouthfuls


@inlined
def is_edible(stem: Stem, woody: WoodyRules) -> bool:
    return stem.fruit >= 1 or has_leaves_to_spare(stem, woody)
