"""Litters of varying size, the four crossovers, twins, and the habits that a life begins with."""

from ecogym.jit.decorators import compiled, inlined
from ecogym.world.animals.breeding import begin_child, deliver, mutation
from ecogym.world.animals.senses import forget
from ecogym.world.chance import Purpose, branch, gaussian, key_for, uniform
from ecogym.world.codes import GENE_COUNT, NOBODY
from ecogym.world.genes import founding_value, inherited_value
from ecogym.world.mechanisms.society.bodies import take_stock
from ecogym.world.mechanisms.society.state import (
    TRAIT_COUNT,
    Crossover,
    HabitRules,
    Habits,
    Society,
)
from ecogym.world.mechanisms.woodland.state import WOODY_GENE_COUNT
from ecogym.world.state import Animal, Site, SpeciesRules, World

_GENOME_LENGTH = GENE_COUNT + TRAIT_COUNT
_FOUNDER_REST = 0.5  # founders start with from this share of rest to full


@compiled
def bear_litter(world: World, society: Society, row: int) -> None:
    site, mother, hers = world.site, world.animals[row], society.habits[row]
    species, rules = world.species[mother.species], society.rules[mother.species]
    litter_key = key_for(site, mother.id, Purpose.LITTER)
    litter, twins = _litter_size(species, rules, litter_key), rules.breeding.twins
    mother.pregnant = False
    affordable = mother.energy / (litter + 1)
    for young in range(litter):
        child_row, key = site.animal_count, begin_child(world, mother)
        child, habits = world.animals[child_row], society.habits[child_row]
        cross = branch(litter_key, 1 + (young // 2 if twins else young))
        for gene in range(_GENOME_LENGTH):
            his = _fathers_share(rules.breeding.method, mother.sire.share, gene, cross)
            his = 1 - his if twins and young % 2 == 1 else his
            draws = branch(branch(key, 0), gene)
            if gene < GENE_COUNT:
                value = his * mother.sire.genes[gene] + (1 - his) * mother.genes[gene]
                child.genes[gene] = value * mutation(species, gene, draws)
            else:
                trait = gene - GENE_COUNT
                value = his * hers.sire_genes[trait] + (1 - his) * hers.genes[trait]
                rule = society.ranges[mother.species, trait]
                habits.genes[trait] = inherited_value(rule, value, species.mutation_chance, draws)
        deliver(world, row, key, affordable)
        _begin_habits(site, child, habits, rules, child_row)
        habits.has_home, habits.home_x, habits.home_y = hers.has_home, hers.home_x, hers.home_y
        if rules.packs.is_on:
            habits.leader = hers.leader


@inlined
def _litter_size(species: SpeciesRules, rules: HabitRules, key: int) -> int:
    breeding = rules.breeding
    drawn = round(rules.usual_litter + breeding.litter_deviation * gaussian(key, 0))
    return min(max(drawn, breeding.smallest_litter), species.litter)


@compiled
def _fathers_share(method: int, seniority: float, gene: int, key: int) -> float:
    """Of one gene. Under uniform crossover, `seniority` is the chance that it is his."""
    if method == Crossover.UNIFORM:
        return 1.0 if uniform(key, gene) < seniority else 0.0
    if method == Crossover.ONE_POINT:
        cut = 1 + int(uniform(key, 0) * (GENE_COUNT - 1))  # every species has genes on both sides
        return 1.0 if (gene < cut) == (uniform(key, 1) < 0.5) else 0.0
    return 0.5 if method == Crossover.AVERAGE else uniform(key, gene)


@compiled
def found_habits(world: World, society: Society, row: int) -> None:
    site, animal, habits = world.site, world.animals[row], society.habits[row]
    rules, key = society.rules[animal.species], key_for(site, animal.id, Purpose.HABITS)
    for trait in range(TRAIT_COUNT):
        rule = society.ranges[animal.species, trait]
        habits.genes[trait] = founding_value(rule, branch(key, 2 + trait))
    if rules.childhood.is_on:
        animal.age = max(animal.age, rules.childhood.duration)
    _begin_habits(site, animal, habits, rules, row)
    if rules.sleep.is_on:
        habits.rested = 1 - (1 - _FOUNDER_REST) * uniform(key, 1)


@compiled
def _begin_habits(site: Site, animal: Animal, habits: Habits, rules: HabitRules, row: int) -> None:
    """Clear a row for a new animal, all but its genes."""
    habits.female = uniform(key_for(site, animal.id, Purpose.HABITS), 0) < 0.5
    habits.asleep = habits.was_asleep = habits.collapsed = False
    habits.has_home = habits.sees_corpse = False
    habits.grown = habits.rested = habits.stature = habits.vigour = 1.0
    habits.top_speed, habits.adult_upkeep = animal.max_speed, animal.upkeep
    habits.leader, habits.pack_size, habits.seed_count, habits.seed_kind = row, 1, 0, 0
    habits.home_x = habits.home_y = habits.burnt_at_dropping = 0.0
    habits.settles_at = habits.truce_until = 0.0
    forget(habits.refuge)
    forget(habits.guide)
    for trait in range(TRAIT_COUNT):
        habits.sire_genes[trait] = 0.0
    for seed in (habits.last_seed, habits.seed_before):
        seed.parent, seed.generation = NOBODY, 0
        for gene in range(WOODY_GENE_COUNT):
            seed.genes[gene] = 0.0
    take_stock(animal, habits, rules)
